/* Functions whose result for a row depends on other rows. Their one batch holds the whole frame. */
#include "functions/binding.h"
#include "functions/kernel.h"

static gf_status fail_sum(gf_ctx *ctx, const gf_kernel_call *call, size_t row)
{
    return gf_fail(ctx, GF_COMPUTE, "overflow: cum_sum does not fit %s at row %zu",
                   gf_type_name(call->expr->type).text, row + 1);
}

#define CUMULATE_INTEGERS(name, T) \
    static gf_status name(gf_ctx *ctx, gf_kernel_call *call) \
    { \
        const T *values = call->args[0].data; \
        T total = 0; \
        for (size_t i = 0; i < call->rows; i++) { \
            if (gf_row_is_valid(call->valid, i) && __builtin_add_overflow(total, values[i], &total)) \
                return fail_sum(ctx, call, i); \
            ((T *)call->result)[i] = total; \
        } \
        return GF_OK; \
    }
CUMULATE_INTEGERS(cumulate_signed, int64_t)
CUMULATE_INTEGERS(cumulate_unsigned, uint64_t)

static gf_status cumulate_floats(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const double *values = call->args[0].data;
    double *out = call->result, total = 0;
    for (size_t i = 0; i < call->rows; i++) {
        total += gf_row_is_valid(call->valid, i) ? values[i] : 0;
        out[i] = total;
    }
    return GF_OK;
}

static gf_kernel cum_sum_kernel(const gf_expr *call, gf_cpu cpu)
{
    (void)cpu;
    if (gf_type_is_float(call->type))
        return cumulate_floats;
    return call->type.id == GF_TYPE_UINT64 ? cumulate_unsigned : cumulate_signed;
}

static gf_status bind_cum_sum(gf_ctx *ctx, gf_binding *binding)
{
    gf_type *type = &binding->arg_types[0];
    if (gf_type_is_float(*type))
        *type = GF_TYPE(FLOAT64);
    else if (type->id == GF_TYPE_BOOL)
        *type = GF_TYPE(INT64);
    else if (type->id != GF_TYPE_UINT64 && type->id != GF_TYPE_DURATION)
        GF_TRY(gf_bind_argument(ctx, binding, 0, GF_TYPE(INT64)));
    binding->type = *type;
    return GF_OK;
}

/* Gathers a batch at a time from the end, since positions are 32-bit and a frame may be longer. */
static void reverse_items(size_t item_bytes, const void *items, size_t rows, void *out)
{
    uint32_t picks[GF_BATCH_ROWS];
    for (size_t done = 0; done < rows; done += GF_BATCH_ROWS) {
        size_t count = GF_MIN(rows - done, GF_BATCH_ROWS);
        for (size_t i = 0; i < count; i++)
            picks[i] = (uint32_t)(count - 1 - i);
        gf_gather(item_bytes, (const char *)items + (rows - done - count) * item_bytes, picks, count,
                  (char *)out + done * item_bytes);
    }
}

static gf_status reverse(gf_ctx *ctx, gf_kernel_call *call)
{
    const gf_vector *column = call->args;
    reverse_items(gf_kind_bytes(column->kind), column->data, call->rows, call->result);
    if (!column->valid)
        return GF_OK;
    uint8_t *valid;
    GF_TRY(GF_ARENA(ctx, call->scratch, &valid, call->rows));
    reverse_items(1, column->valid, call->rows, valid);
    call->valid = valid;
    return GF_OK;
}
GF_ONLY_KERNEL(reverse)

static const gf_function functions[] = {
    {.name = "cum_sum",
     .summary = "The sum of this row and those before it. A null row stays null and adds nothing.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_WHOLE,
     .bind = bind_cum_sum,
     .can_fail = gf_unless_float,
     .kernel = cum_sum_kernel},
    {.name = "reverse",
     .summary = "The column with its rows in the opposite order.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_WHOLE,
     .flags = GF_SEES_NULLS,
     .bind = gf_bind_common,
     .kernel = reverse_kernel},
};

const gf_function_family gf_whole_column_functions = {functions, GF_COUNT(functions)};
