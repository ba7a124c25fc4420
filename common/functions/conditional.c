/* Functions that pick one of their arguments for each row. They start from one argument and lay the others
 * over it, without branches. */
#include "functions/binding.h"
#include "functions/compare.h"
#include "functions/kernel.h"

#define OVERLAY(T) \
    GF_INLINE void overlay_##T(const uint8_t *restrict mask, const T *restrict values, size_t rows, \
                               T *restrict out) \
    { \
        for (size_t i = 0; i < rows; i++) \
            out[i] ^= (out[i] ^ values[i]) & (T)(0 - (T)mask[i]); \
    }
OVERLAY(uint8_t)
OVERLAY(uint16_t)
OVERLAY(uint32_t)
OVERLAY(uint64_t)

GF_INLINE void overlay_strings(const uint8_t *mask, const gf_string *values, size_t rows, gf_string *out)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = *(mask[i] ? &values[i] : &out[i]);
}

/* Copies the rows of `source` that `mask` marks into the result. `valid` is the result's validity, or NULL if
 * no argument has one. */
GF_INLINE void overlay(gf_kernel_call *call, const uint8_t *mask, const gf_vector *source, uint8_t *valid)
{
    size_t rows = call->rows;
    switch (gf_kind_bytes(source->kind)) {
    case 1:
        overlay_uint8_t(mask, source->data, rows, call->result);
        break;
    case 2:
        overlay_uint16_t(mask, source->data, rows, call->result);
        break;
    case 4:
        overlay_uint32_t(mask, source->data, rows, call->result);
        break;
    case 8:
        overlay_uint64_t(mask, source->data, rows, call->result);
        break;
    default:
        overlay_strings(mask, source->data, rows, call->result);
    }
    if (valid && source->valid)
        overlay_uint8_t(mask, source->valid, rows, valid);
    else if (valid)
        gf_mask_or(valid, mask, rows);
}
GF_PER_CPU(void, overlay,
           (gf_kernel_call * call, const uint8_t *mask, const gf_vector *source, uint8_t *valid),
           (call, mask, source, valid))

/* Starts the result as a copy of `source`. *valid is its validity, if `nullable`. */
static gf_status start_from(gf_ctx *ctx, gf_kernel_call *call, const gf_vector *source, bool nullable,
                            uint8_t **valid)
{
    memcpy(call->result, source->data, call->rows * gf_kind_bytes(source->kind));
    call->valid = source->valid;
    *valid = NULL;
    return nullable ? gf_call_own_validity(ctx, call, valid) : GF_OK;
}

static bool is_branch_value(size_t index, size_t count)
{
    return index % 2 == 1 || index == count - 1;
}

static gf_status case_when(gf_ctx *ctx, gf_kernel_call *call)
{
    size_t rows = call->rows, count = call->expr->arg_count;
    bool nullable = false;
    for (size_t i = 0; i < count; i++)
        nullable |= is_branch_value(i, count) && call->args[i].valid;
    uint8_t *valid, *holds;
    GF_TRY(start_from(ctx, call, &call->args[count - 1], nullable, &valid));
    GF_TRY(GF_ARENA(ctx, call->scratch, &holds, rows));
    for (size_t branch = count / 2; branch-- > 0;) {
        const uint8_t *condition = call->args[2 * branch].data, *known = call->args[2 * branch].valid;
        gf_mask_copy(known, rows, holds);
        gf_mask_and(holds, condition, rows);
        GF_PICK(ctx->cpu, overlay)(call, holds, &call->args[2 * branch + 1], valid);
    }
    return GF_OK;
}
GF_ONLY_KERNEL(case_when)

static gf_status coalesce(gf_ctx *ctx, gf_kernel_call *call)
{
    size_t last = 0;
    while (last + 1 < call->expr->arg_count && call->args[last].valid)
        last++;
    uint8_t *valid;
    GF_TRY(start_from(ctx, call, &call->args[last], call->args[last].valid != NULL, &valid));
    while (last-- > 0)
        GF_PICK(ctx->cpu, overlay)(call, call->args[last].valid, &call->args[last], valid);
    return GF_OK;
}
GF_ONLY_KERNEL(coalesce)

static gf_status nullif(gf_ctx *ctx, gf_kernel_call *call)
{
    size_t rows = call->rows;
    uint8_t *unused, *differs;
    GF_TRY(start_from(ctx, call, call->args, false, &unused));
    GF_TRY(GF_ARENA(ctx, call->scratch, &differs, rows));
    gf_compare(ctx->cpu, GF_ROLE_NOT_EQUAL, &call->args[0], &call->args[1],
               gf_argument_is_scalar(call->expr, 1), rows, differs);
    gf_mask_or_not(differs, call->args[1].valid, rows);
    return gf_call_restrict_validity(ctx, call, differs);
}
GF_ONLY_KERNEL(nullif)

static gf_status pick_extreme(gf_ctx *ctx, gf_kernel_call *call, gf_role beats)
{
    size_t rows = call->rows;
    uint8_t *valid, *wins;
    GF_TRY(start_from(ctx, call, call->args, call->args[0].valid != NULL, &valid));
    GF_TRY(GF_ARENA(ctx, call->scratch, &wins, rows));
    gf_vector best = {.kind = call->args[0].kind, .data = call->result};
    for (size_t arg = 1; arg < call->expr->arg_count; arg++) {
        gf_compare(ctx->cpu, beats, &call->args[arg], &best, false, rows, wins);
        gf_mask_or_not(wins, valid, rows);
        gf_mask_and(wins, call->args[arg].valid, rows);
        GF_PICK(ctx->cpu, overlay)(call, wins, &call->args[arg], valid);
    }
    return GF_OK;
}

static gf_status least(gf_ctx *ctx, gf_kernel_call *call)
{
    return pick_extreme(ctx, call, GF_ROLE_LESS);
}
GF_ONLY_KERNEL(least)

static gf_status greatest(gf_ctx *ctx, gf_kernel_call *call)
{
    return pick_extreme(ctx, call, GF_ROLE_GREATER);
}
GF_ONLY_KERNEL(greatest)

static gf_status bind_case_when(gf_ctx *ctx, gf_binding *binding)
{
    if (binding->arg_count % 2 == 0)
        return gf_fail(ctx, GF_INVALID,
                       "case_when takes pairs of a condition and a value, then one more value");
    for (size_t i = 0; i + 1 < binding->arg_count; i += 2)
        GF_TRY(gf_bind_argument(ctx, binding, i, GF_TYPE(BOOL)));
    return gf_bind_common_among(ctx, binding, is_branch_value);
}

static gf_status bind_nullif(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(gf_bind_comparison(ctx, binding));
    binding->type = binding->arg_types[0];
    return GF_OK;
}

static const gf_function functions[] = {
    {.name = "case_when",
     .summary = "The value after the first true condition, or else the last argument.",
     .min_args = 3,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS,
     .reach = GF_REACH_BRANCHES,
     .bind = bind_case_when,
     .kernel = case_when_kernel},
    {.name = "coalesce",
     .summary = "The first argument that is not null.",
     .min_args = 1,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS,
     .reach = GF_REACH_UNTIL_VALID,
     .bind = gf_bind_common,
     .kernel = coalesce_kernel},
    {.name = "nullif",
     .summary = "Null where a equals b, and a elsewhere.",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS | GF_TAKES_SCALARS,
     .bind = bind_nullif,
     .kernel = nullif_kernel},
    {.name = "least",
     .summary = "The smallest argument that is not null.",
     .min_args = 1,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS,
     .bind = gf_bind_common,
     .kernel = least_kernel},
    {.name = "greatest",
     .summary = "The largest argument that is not null.",
     .min_args = 1,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS,
     .bind = gf_bind_common,
     .kernel = greatest_kernel},
};

const gf_function_family gf_conditional_functions = {functions, GF_COUNT(functions)};
