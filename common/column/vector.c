#include "column/column.h"

size_t gf_vector_item_bytes(const gf_vector *vector)
{
    return vector->dictionary ? sizeof(uint32_t) : gf_kind_bytes(vector->kind);
}

gf_status gf_vector_take(gf_ctx *ctx, const gf_vector *vector, const uint32_t *picks, size_t count,
                         gf_arena *scratch, gf_vector *out)
{
    void *data = NULL;
    uint8_t *valid = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, count, gf_vector_item_bytes(vector), &data));
    gf_gather(gf_vector_item_bytes(vector), vector->data, picks, count, data);
    if (vector->valid) {
        GF_TRY(GF_ARENA(ctx, scratch, &valid, count));
        gf_gather(1, vector->valid, picks, count, valid);
    }
    *out = (gf_vector){vector->kind, data, valid, vector->dictionary};
    return GF_OK;
}

enum { NULLS_UNKNOWN, NO_NULLS, SEVERAL_NULLS, FIRST_NULL_CODE };

/* Threads may race to fill the cache, with the same answer. */
static size_t null_entries(const gf_column *dictionary)
{
    atomic_size_t *cache = &((gf_column *)dictionary)->null_entries;
    size_t known = atomic_load_explicit(cache, memory_order_relaxed);
    if (known != NULLS_UNKNOWN)
        return known;
    const uint8_t *valid = dictionary->valid, *first = valid ? memchr(valid, 0, dictionary->rows) : NULL;
    if (!first)
        known = NO_NULLS;
    else
        known = memrchr(valid, 0, dictionary->rows) == first ? FIRST_NULL_CODE + (size_t)(first - valid)
                                                             : SEVERAL_NULLS;
    atomic_store_explicit(cache, known, memory_order_relaxed);
    return known;
}

/* Returns whether all differ. */
GF_INLINE bool mark_other_codes(const uint32_t *restrict codes, uint32_t code, size_t rows,
                                uint8_t *restrict mask)
{
    uint8_t all = 1;
    for (size_t i = 0; i < rows; i++)
        all &= mask[i] = codes[i] != code;
    return all;
}
GF_PER_CPU(bool, mark_other_codes,
           (const uint32_t *restrict codes, uint32_t code, size_t rows, uint8_t *restrict mask),
           (codes, code, rows, mask))

gf_status gf_vector_validity(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch,
                             const uint8_t **out)
{
    const gf_column *dictionary = vector->dictionary;
    size_t nulls = dictionary ? null_entries(dictionary) : NO_NULLS;
    *out = vector->valid;
    if (nulls == NO_NULLS)
        return GF_OK;
    uint8_t *valid = NULL;
    GF_TRY(GF_ARENA(ctx, scratch, &valid, rows));
    if (nulls == SEVERAL_NULLS)
        gf_look_up(ctx->cpu, 1, dictionary->valid, dictionary->rows, vector->data, rows, valid);
    else if (GF_PICK(ctx->cpu, mark_other_codes)(vector->data, (uint32_t)(nulls - FIRST_NULL_CODE), rows,
                                                 valid))
        return GF_OK;
    *out = valid;
    return GF_OK;
}

gf_status gf_vector_flatten(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch,
                            gf_vector *out)
{
    const gf_column *dictionary = vector->dictionary;
    if (!dictionary) {
        *out = *vector;
        return GF_OK;
    }
    void *data = NULL;
    const uint8_t *valid = NULL;
    GF_TRY(gf_vector_validity(ctx, vector, rows, scratch, &valid));
    GF_TRY(gf_arena_alloc(ctx, scratch, rows, dictionary->item_bytes, &data));
    gf_look_up(ctx->cpu, dictionary->item_bytes, dictionary->data, dictionary->rows, vector->data, rows,
               data);
    *out = (gf_vector){vector->kind, data, valid};
    return GF_OK;
}

gf_vector gf_vector_skip(const gf_vector *vector, size_t rows)
{
    gf_vector rest = *vector;
    rest.data = (const char *)vector->data + rows * gf_vector_item_bytes(vector);
    rest.valid = vector->valid ? vector->valid + rows : NULL;
    return rest;
}

gf_value gf_vector_value(const gf_vector *vector, size_t row)
{
    if (vector->dictionary)
        return gf_column_value(vector->dictionary, ((const uint32_t *)vector->data)[row]);
    if (vector->valid && !vector->valid[row])
        return (gf_value){.is_null = true};
    return gf_value_load(vector->kind, vector->data, row);
}
