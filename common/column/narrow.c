#include "column/narrow.h"

#include "column/order.h"

#define NARROW(FROM, TO) \
    case sizeof(FROM) * 16 + sizeof(TO): \
        for (size_t i = 0; i < rows; i++) \
            ((TO *)out)[i] = (TO)(((const FROM *)in)[i] - (FROM)base); \
        break;

GF_INLINE void narrow(const void *restrict in, size_t in_bytes, uint64_t base, size_t rows,
                      void *restrict out, size_t out_bytes)
{
    switch (in_bytes * 16 + out_bytes) {
        NARROW(uint16_t, uint8_t)
        NARROW(uint32_t, uint8_t)
        NARROW(uint32_t, uint16_t)
        NARROW(uint64_t, uint8_t)
        NARROW(uint64_t, uint16_t)
        NARROW(uint64_t, uint32_t)
    default: /* a constant needs no bytes */
        break;
    }
}
GF_PER_CPU(void, narrow,
           (const void *restrict in, size_t in_bytes, uint64_t base, size_t rows, void *restrict out,
            size_t out_bytes),
           (in, in_bytes, base, rows, out, out_bytes))

static size_t bytes_for(uint64_t largest)
{
    if (largest > UINT32_MAX)
        return sizeof(uint64_t);
    if (largest > UINT16_MAX)
        return sizeof(uint32_t);
    return largest > UINT8_MAX ? sizeof(uint16_t) : largest > 0;
}

/* The bytes an item needs as an offset from `base`. */
static size_t measure(gf_cpu cpu, const gf_column *column, uint64_t *base)
{
    if (column->dictionary)
        return bytes_for(GF_MAX(column->dictionary->rows, 2) - 1);
    gf_vector vector = gf_column_vector(column);
    if (!gf_column_is_plain(column) || !gf_kind_is_integer(vector.kind))
        return column->item_bytes;
    gf_key_bounds bounds = GF_NO_BOUNDS;
    gf_key_bounds_cover(cpu, &bounds, &vector, column->rows);
    if (bounds.low > bounds.high)
        return 0;
    *base = gf_order_key_value(vector.kind, bounds.low).u;
    return bytes_for(bounds.high - bounds.low);
}

gf_status gf_column_narrow(gf_ctx *ctx, gf_column **slot)
{
    const gf_column *wide = *slot;
    uint64_t base = 0;
    size_t item_bytes = measure(ctx->cpu, wide, &base);
    if (item_bytes >= wide->item_bytes)
        return GF_OK;
    GF_AUTO gf_column *column = NULL;
    GF_TRY(gf_column_shell(ctx, wide->type, wide->rows, &column));
    GF_TRY(gf_alloc(ctx, wide->rows, item_bytes, &column->data_owner));
    column->data = column->data_owner;
    column->item_bytes = item_bytes;
    column->base = base;
    column->valid = wide->valid;
    column->valid_owner = gf_ref(wide->valid_owner);
    column->dictionary = gf_ref(wide->dictionary);
    GF_PICK(ctx->cpu, narrow)(wide->data, wide->item_bytes, base, wide->rows, column->data, item_bytes);
    gf_replace(slot, GF_MOVE(column));
    return GF_OK;
}

gf_status gf_block_narrow(gf_ctx *ctx, gf_block *block)
{
    for (size_t i = 0; i < block->width; i++)
        GF_TRY(gf_column_narrow(ctx, &block->columns[i]));
    return GF_OK;
}
