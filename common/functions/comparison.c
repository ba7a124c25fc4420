/* Comparison operators, and tests for null and NaN. */
#include "functions/binding.h"
#include "functions/compare.h"
#include "functions/kernel.h"

static gf_status compare(gf_ctx *ctx, gf_kernel_call *call)
{
    gf_compare(ctx->cpu, call->expr->function->role, &call->args[0], &call->args[1],
               gf_argument_is_scalar(call->expr, 1), call->rows, call->result);
    return GF_OK;
}
GF_ONLY_KERNEL(compare)

static gf_status not_distinct(gf_ctx *ctx, gf_kernel_call *call)
{
    const uint8_t *left = call->args[0].valid, *right = call->args[1].valid;
    uint8_t *restrict out = call->result;
    size_t rows = call->rows;
    gf_compare(ctx->cpu, GF_ROLE_EQUAL, &call->args[0], &call->args[1], gf_argument_is_scalar(call->expr, 1),
               rows, out);

    if (left && right) {
        for (size_t i = 0; i < rows; i++)
            out[i] = (out[i] & left[i] & right[i]) | ((left[i] | right[i]) ^ 1);
    } else {
        gf_mask_and(out, left ? left : right, rows);
    }
    return GF_OK;
}
GF_ONLY_KERNEL(not_distinct)

GF_INLINE gf_status test_null(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const uint8_t *valid = call->args[0].valid;
    uint8_t *restrict out = call->result;
    uint8_t wants_null = call->expr->function->role == GF_ROLE_IS_NULL;
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        out[i] = (valid ? valid[i] : 1) ^ wants_null;
    return GF_OK;
}
GF_KERNEL_PER_CPU(test_null)

static gf_status is_nan(gf_ctx *ctx, gf_kernel_call *call)
{
    static const float narrow = __builtin_nanf("");
    static const double wide = __builtin_nan("");
    gf_kind kind = call->args[0].kind;
    gf_vector nan = {.kind = kind, .data = kind == GF_F32 ? (const void *)&narrow : &wide};
    gf_compare(ctx->cpu, GF_ROLE_EQUAL, call->args, &nan, true, call->rows, call->result);
    return GF_OK;
}
GF_ONLY_KERNEL(is_nan)

static gf_status bind_test_null(gf_ctx *ctx, gf_binding *binding)
{
    (void)ctx;
    binding->type = GF_TYPE(BOOL);
    return GF_OK;
}

static gf_status bind_is_nan(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(gf_bind_floats(ctx, binding));
    binding->type = GF_TYPE(BOOL);
    return GF_OK;
}

#define COMPARISON(function_name, operator_symbol, ROLE, relation) \
    { \
        .name = (function_name), \
        .summary = "Whether a " relation " b. NaN equals itself and is above all else.", \
        .symbol = (operator_symbol), .min_args = 2, .max_args = 2, .shape = GF_ELEMENTWISE, \
        .role = GF_ROLE_##ROLE, .flags = GF_TAKES_SCALARS, .bind = gf_bind_comparison, \
        .kernel = compare_kernel \
    }

static const gf_function functions[] = {
    COMPARISON("equal", "=", EQUAL, "equals"),
    COMPARISON("not_equal", "<>", NOT_EQUAL, "differs from"),
    COMPARISON("less", "<", LESS, "is below"),
    COMPARISON("less_equal", "<=", LESS_EQUAL, "is at most"),
    COMPARISON("greater", ">", GREATER, "is above"),
    COMPARISON("greater_equal", ">=", GREATER_EQUAL, "is at least"),
    {.name = "not_distinct",
     .summary = "Whether a equals b or both are null. Never null.",
     .symbol = "IS NOT DISTINCT FROM",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS | GF_TAKES_SCALARS,
     .bind = gf_bind_comparison,
     .kernel = not_distinct_kernel},
    {.name = "is_null",
     .summary = "Whether the value is null.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_IS_NULL,
     .flags = GF_SEES_NULLS,
     .bind = bind_test_null,
     .kernel = test_null_kernel},
    {.name = "is_not_null",
     .summary = "Whether the value is not null.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_IS_NOT_NULL,
     .flags = GF_SEES_NULLS,
     .bind = bind_test_null,
     .kernel = test_null_kernel},
    {.name = "is_nan",
     .summary = "Whether the number is NaN.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_ELEMENTWISE,
     .bind = bind_is_nan,
     .kernel = is_nan_kernel},
};

const gf_function_family gf_comparison_functions = {functions, GF_COUNT(functions)};
