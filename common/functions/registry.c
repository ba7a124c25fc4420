#include "functions/kernel.h"

static const gf_function_family *const families[] = {
    &gf_comparison_functions,  &gf_logic_functions,        &gf_arithmetic_functions, &gf_sum_functions,
    &gf_moment_functions,      &gf_extreme_functions,      &gf_selection_functions,  &gf_cast_functions,
    &gf_conditional_functions, &gf_membership_functions,   &gf_temporal_functions,   &gf_math_functions,
    &gf_string_functions,      &gf_whole_column_functions,
};

const gf_function *gf_function_find(const char *name)
{
    for (size_t i = 0; i < GF_COUNT(families); i++)
        for (size_t j = 0; j < families[i]->count; j++)
            if (!strcmp(families[i]->functions[j].name, name))
                return &families[i]->functions[j];
    return NULL;
}

const gf_function *gf_function_at(size_t index)
{
    for (size_t i = 0; i < GF_COUNT(families); i++) {
        if (index < families[i]->count)
            return &families[i]->functions[index];
        index -= families[i]->count;
    }
    return NULL;
}
