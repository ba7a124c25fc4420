/* Three-valued and, or and not. */
#include "functions/binding.h"
#include "functions/kernel.h"

/* One false argument of `and`, or true one of `or`, settles a row, whatever nulls the others hold. */
GF_INLINE gf_status combine(gf_ctx *ctx, gf_kernel_call *call)
{
    size_t rows = call->rows;
    uint8_t flip = call->expr->function->role == GF_ROLE_AND;
    uint8_t *restrict settled = memset(call->result, 0, rows);
    for (size_t arg = 0; arg < call->expr->arg_count; arg++) {
        const uint8_t *values = call->args[arg].data, *valid = call->args[arg].valid;
        for (size_t i = 0; i < rows; i++)
            settled[i] |= (values[i] ^ flip) & (valid ? valid[i] : 1);
        GF_TRY(gf_call_restrict_validity(ctx, call, valid));
    }
    if (call->valid) {
        uint8_t *valid;
        GF_TRY(gf_call_own_validity(ctx, call, &valid));
        gf_mask_or(valid, settled, rows);
    }
    for (size_t i = 0; flip && i < rows; i++)
        settled[i] ^= 1;
    return GF_OK;
}
GF_KERNEL_PER_CPU(combine)

GF_INLINE gf_status invert(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const uint8_t *values = call->args[0].data;
    uint8_t *restrict out = call->result;
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        out[i] = !values[i];
    return GF_OK;
}
GF_KERNEL_PER_CPU(invert)

static gf_status bind_logic(gf_ctx *ctx, gf_binding *binding)
{
    return gf_bind_signature(ctx, binding, GF_TYPE(BOOL), GF_TYPE(BOOL));
}

static const gf_function functions[] = {
    {.name = "and",
     .summary = "False if any argument is; otherwise null if any is; otherwise true.",
     .symbol = "AND",
     .min_args = 2,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_AND,
     .flags = GF_SEES_NULLS,
     .reach = GF_REACH_UNTIL_FALSE,
     .bind = bind_logic,
     .kernel = combine_kernel},
    {.name = "or",
     .summary = "True if any argument is; otherwise null if any is; otherwise false.",
     .symbol = "OR",
     .min_args = 2,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_OR,
     .flags = GF_SEES_NULLS,
     .reach = GF_REACH_UNTIL_TRUE,
     .bind = bind_logic,
     .kernel = combine_kernel},
    {.name = "not",
     .summary = "The opposite truth value.",
     .symbol = "NOT",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_NOT,
     .bind = bind_logic,
     .kernel = invert_kernel},
};

const gf_function_family gf_logic_functions = {functions, GF_COUNT(functions)};
