#include "column/column.h"

static void destroy_column(void *object)
{
    gf_column *column = object;
    gf_unref(column->dictionary);
    gf_unref(column->data_owner);
    gf_unref(column->valid_owner);
    gf_unref(column->string_owner);
    gf_unref(column->hashes);
}

gf_status gf_column_shell(gf_ctx *ctx, gf_type type, size_t rows, gf_column **out)
{
    GF_TRY(GF_NEW(ctx, out, destroy_column));
    (*out)->type = type;
    (*out)->rows = rows;
    (*out)->item_bytes = gf_kind_bytes(gf_type_kind(type));
    return GF_OK;
}

static gf_status add_buffers(gf_ctx *ctx, gf_column *column, bool nullable)
{
    GF_TRY(gf_alloc(ctx, column->rows, column->item_bytes, &column->data_owner));
    column->data = column->data_owner;
    if (nullable)
        GF_TRY(gf_alloc(ctx, column->rows, 1, &column->valid_owner));
    column->valid = column->valid_owner;
    return GF_OK;
}

gf_status gf_column_new(gf_ctx *ctx, gf_type type, size_t rows, bool nullable, gf_column **out)
{
    GF_AUTO gf_column *column = NULL;
    GF_TRY(gf_column_shell(ctx, type, rows, &column));
    GF_TRY(add_buffers(ctx, column, nullable));
    *out = GF_MOVE(column);
    return GF_OK;
}

/* Stored as `model` is, without buffers yet. */
static gf_status shell_like(gf_ctx *ctx, const gf_column *model, size_t rows, gf_column **out)
{
    GF_TRY(gf_column_shell(ctx, model->type, rows, out));
    (*out)->item_bytes = model->item_bytes;
    (*out)->base = model->base;
    (*out)->dictionary = gf_ref(model->dictionary);
    (*out)->string_owner = gf_ref(model->string_owner);
    return GF_OK;
}

static void *item_at(const gf_column *column, size_t row)
{
    return column->data ? (char *)column->data + row * column->item_bytes : NULL;
}

static gf_status new_view(gf_ctx *ctx, const gf_column *column, size_t first, size_t rows, gf_column **out)
{
    GF_TRY(shell_like(ctx, column, rows, out));
    (*out)->data = item_at(column, first);
    (*out)->valid = column->valid ? column->valid + first : NULL;
    (*out)->data_owner = gf_ref(column->data_owner);
    (*out)->valid_owner = gf_ref(column->valid_owner);
    return GF_OK;
}

gf_status gf_column_slice(gf_ctx *ctx, const gf_column *column, size_t first, size_t rows, gf_column **out)
{
    if (first > 0 || rows < column->rows)
        return new_view(ctx, column, first, rows, out);
    *out = gf_ref(column);
    return GF_OK;
}

gf_status gf_column_with_dictionary(gf_ctx *ctx, const gf_column *codes, const gf_column *dictionary,
                                    gf_column **out)
{
    GF_TRY(new_view(ctx, codes, 0, codes->rows, out));
    (*out)->type = dictionary ? dictionary->type : GF_TYPE(UINT32);
    gf_replace(&(*out)->dictionary, gf_ref(dictionary));
    return GF_OK;
}

gf_status gf_column_take(gf_ctx *ctx, const gf_column *column, const uint32_t *picks, size_t count,
                         gf_column **out)
{
    GF_AUTO gf_column *taken = NULL;
    GF_TRY(shell_like(ctx, column, count, &taken));
    GF_TRY(add_buffers(ctx, taken, column->valid != NULL));
    gf_gather(column->item_bytes, column->data, picks, count, taken->data);
    if (column->valid)
        gf_gather(1, column->valid, picks, count, taken->valid);
    *out = GF_MOVE(taken);
    return GF_OK;
}

#define WIDEN(FROM, TO) \
    case sizeof(FROM) * 16 + sizeof(TO): \
        for (size_t i = 0; i < rows; i++) \
            ((TO *)out)[i] = (TO)((TO)base + ((const FROM *)in)[i]); \
        break;
#define FILL(TO) \
    case sizeof(TO): \
        for (size_t i = 0; i < rows; i++) \
            ((TO *)out)[i] = (TO)base; \
        break;

GF_INLINE void widen(const void *restrict in, size_t in_bytes, uint64_t base, size_t rows, void *restrict out,
                     size_t out_bytes)
{
    switch (in_bytes * 16 + out_bytes) {
        FILL(uint8_t)
        FILL(uint16_t)
        FILL(uint32_t)
        FILL(uint64_t)
        WIDEN(uint8_t, uint16_t)
        WIDEN(uint8_t, uint32_t)
        WIDEN(uint8_t, uint64_t)
        WIDEN(uint16_t, uint32_t)
        WIDEN(uint16_t, uint64_t)
        WIDEN(uint32_t, uint64_t)
    default:
        __builtin_unreachable();
    }
}
GF_PER_CPU(void, widen,
           (const void *restrict in, size_t in_bytes, uint64_t base, size_t rows, void *restrict out,
            size_t out_bytes),
           (in, in_bytes, base, rows, out, out_bytes))

gf_status gf_column_read(gf_ctx *ctx, const gf_column *column, size_t first, size_t rows, gf_arena *scratch,
                         gf_vector *out)
{
    gf_kind kind = gf_type_kind(column->type);
    size_t wide_bytes = column->dictionary ? sizeof(uint32_t) : gf_kind_bytes(kind);
    void *data = item_at(column, first);
    if (column->item_bytes < wide_bytes) {
        const void *narrow = data;
        GF_TRY(gf_arena_alloc(ctx, scratch, rows, wide_bytes, &data));
        GF_PICK(ctx->cpu, widen)(narrow, column->item_bytes, column->base, rows, data, wide_bytes);
    }
    *out = (gf_vector){kind, data, column->valid ? column->valid + first : NULL, column->dictionary};
    return GF_OK;
}

static gf_status look_up_codes(gf_ctx *ctx, const gf_column *column, gf_column **out)
{
    GF_AUTO gf_arena *scratch = NULL;
    gf_vector codes;
    GF_TRY(gf_arena_new(ctx, &scratch));
    GF_TRY(gf_column_read(ctx, column, 0, column->rows, scratch, &codes));
    GF_TRY(gf_column_take(ctx, column->dictionary, codes.data, column->rows, out));
    (*out)->type = column->type;
    return GF_OK;
}

gf_status gf_column_decode(gf_ctx *ctx, const gf_column *column, gf_column **out)
{
    if (gf_column_is_plain(column))
        return gf_column_slice(ctx, column, 0, column->rows, out);
    if (column->dictionary)
        return look_up_codes(ctx, column, out);
    GF_TRY(gf_column_new(ctx, column->type, column->rows, false, out));
    GF_PICK(ctx->cpu, widen)
    (column->data, column->item_bytes, column->base, column->rows, (*out)->data, (*out)->item_bytes);
    (*out)->valid = column->valid;
    (*out)->valid_owner = gf_ref(column->valid_owner);
    return GF_OK;
}

gf_vector gf_column_vector(const gf_column *column)
{
    return (gf_vector){gf_type_kind(column->type), column->data, column->valid};
}

gf_value gf_column_value(const gf_column *column, size_t row)
{
    if (column->valid && !column->valid[row])
        return (gf_value){.is_null = true};
    gf_kind kind = gf_type_kind(column->type);
    if (gf_column_is_plain(column))
        return gf_value_load(kind, column->data, row);
    uint64_t stored = 0;
    if (column->item_bytes > 0)
        memcpy(&stored, item_at(column, row), column->item_bytes);
    stored += column->base;
    return column->dictionary ? gf_column_value(column->dictionary, stored) : gf_value_load(kind, &stored, 0);
}

bool gf_column_is_plain(const gf_column *column)
{
    return !column->dictionary && column->item_bytes == gf_kind_bytes(gf_type_kind(column->type));
}

size_t gf_column_bytes(const gf_column *column)
{
    size_t bytes = column->rows * (column->item_bytes + (column->valid != NULL));
    if (!column->string_owner)
        return bytes;
    const gf_string *strings = column->data;
    for (size_t i = 0; i < column->rows; i++)
        bytes += strings[i].length > GF_STRING_INLINE_BYTES ? strings[i].length : 0;
    return bytes;
}
