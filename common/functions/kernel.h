/* What the files of scalar functions share. */
#pragma once

#include "functions/function.h"
#include "functions/masks.h"

extern const gf_function_family gf_sum_functions, gf_moment_functions, gf_extreme_functions,
    gf_selection_functions, gf_arithmetic_functions, gf_cast_functions, gf_comparison_functions,
    gf_conditional_functions, gf_logic_functions, gf_math_functions, gf_membership_functions,
    gf_string_functions, gf_temporal_functions, gf_whole_column_functions;

/* Defines name_kernel, the registry's picker for a kernel that serves every type and CPU level. */
#define GF_ONLY_KERNEL(name) \
    static gf_kernel name##_kernel(const gf_expr *call, gf_cpu cpu) \
    { \
        (void)call; \
        (void)cpu; \
        return name; \
    }

/* The same for a GF_INLINE kernel, which is compiled once per CPU level. */
#define GF_KERNEL_PER_CPU(name) \
    GF_PER_CPU(gf_status, name, (gf_ctx * ctx, gf_kernel_call * call), (ctx, call)) \
    static gf_kernel name##_kernel(const gf_expr *call, gf_cpu cpu) \
    { \
        (void)call; \
        return GF_PICK(cpu, name); \
    }

static inline bool gf_row_is_valid(const uint8_t *valid, size_t row)
{
    return !valid || valid[row];
}

/* Whether a failure in this row counts. */
static inline bool gf_row_matters(const gf_kernel_call *call, size_t row)
{
    return gf_row_is_valid(call->valid, row) && (!call->needed || call->needed[row]);
}

/* Gives the call a copy of its validity that the kernel may change. */
GF_CHECKED gf_status gf_call_own_validity(gf_ctx *ctx, gf_kernel_call *call, uint8_t **out);
/* Makes the result null wherever `valid` (which may be NULL) says so. */
GF_CHECKED gf_status gf_call_restrict_validity(gf_ctx *ctx, gf_kernel_call *call, const uint8_t *valid);
/* GF_COMPUTE, naming the function and the arguments of this row. */
GF_CHECKED gf_status gf_call_fail_overflow(gf_ctx *ctx, const gf_kernel_call *call, size_t row);

GF_CHECKED gf_status gf_string_check_length(gf_ctx *ctx, size_t bytes);

/* For `can_fail`. */
bool gf_always(const gf_expr *call);
bool gf_unless_float(const gf_expr *call);
