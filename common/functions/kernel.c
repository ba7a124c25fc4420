#include "functions/kernel.h"

#include "functions/cast.h"

gf_status gf_call_own_validity(gf_ctx *ctx, gf_kernel_call *call, uint8_t **out)
{
    GF_TRY(GF_ARENA(ctx, call->scratch, out, call->rows));
    gf_mask_copy(call->valid, call->rows, *out);
    call->valid = *out;
    return GF_OK;
}

gf_status gf_call_restrict_validity(gf_ctx *ctx, gf_kernel_call *call, const uint8_t *valid)
{
    const uint8_t *before = call->valid;
    if (!valid || !before || valid == before) {
        call->valid = valid ? valid : before;
        return GF_OK;
    }
    uint8_t *both;
    GF_TRY(gf_call_own_validity(ctx, call, &both));
    gf_mask_and(both, valid, call->rows);
    return GF_OK;
}

gf_status gf_string_check_length(gf_ctx *ctx, size_t bytes)
{
    if (bytes > UINT32_MAX)
        return gf_fail(ctx, GF_UNSUPPORTED, "a string of %zu bytes is over the limit of 4 GiB", bytes);
    return GF_OK;
}

gf_status gf_call_fail_overflow(gf_ctx *ctx, const gf_kernel_call *call, size_t row)
{
    const gf_expr *expr = call->expr;
    const char *symbol = expr->arg_count == 2 ? expr->function->symbol : NULL;
    GF_AUTO_TEXT gf_text text = {0};
    if (!symbol)
        GF_TRY(gf_text_printf(ctx, &text, "%s(", expr->function->name));
    for (size_t i = 0; i < expr->arg_count; i++) {
        if (i > 0)
            GF_TRY(symbol ? gf_text_printf(ctx, &text, " %s ", symbol) : gf_text_printf(ctx, &text, ", "));
        gf_value value = gf_vector_value(&call->args[i], gf_argument_is_scalar(expr, i) ? 0 : row);
        GF_TRY(gf_value_format(ctx, expr->args[i]->type, value, &text));
    }
    return gf_fail(ctx, GF_COMPUTE, "overflow: %s%s does not fit %s", text.data, symbol ? "" : ")",
                   gf_type_name(expr->type).text);
}

bool gf_always(const gf_expr *call)
{
    (void)call;
    return true;
}

bool gf_unless_float(const gf_expr *call)
{
    return !gf_type_is_float(call->type);
}
