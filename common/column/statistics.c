#include "column/statistics.h"

#include "column/order.h"

typedef struct {
    gf_statistics result;
    gf_key_bounds bounds;  /* of numbers, */
    uint64_t last_key;     /* and the last one's key */
    uint8_t *used_entries; /* of a small dictionary, whose bounds are taken at the end */
} survey;

static void cover_strings(gf_statistics *result, const gf_vector *flat, size_t rows)
{
    const gf_string *strings = flat->data;
    for (size_t i = 0; i < rows; i++) {
        if (flat->valid && !flat->valid[i])
            continue;
        if (result->max.is_null || gf_string_compare(&strings[i], &result->max.s) >= 0) {
            result->max = (gf_value){.s = strings[i]};
            result->min = result->min.is_null ? result->max : result->min;
            continue;
        }
        result->sorted = false;
        if (gf_string_compare(&strings[i], &result->min.s) < 0)
            result->min.s = strings[i];
    }
}

static gf_status cover_numbers(gf_ctx *ctx, survey *self, const gf_vector *flat, size_t rows,
                               gf_arena *scratch)
{
    gf_key_bounds_cover(ctx->cpu, &self->bounds, flat, rows);
    if (!self->result.sorted)
        return GF_OK;
    gf_vector keys;
    GF_TRY(gf_order_keys(ctx, flat, rows, scratch, &keys));
    const uint64_t *key = keys.data;
    bool ascends = key[0] >= self->last_key;
    for (size_t i = 1; i < rows; i++)
        ascends &= key[i] >= key[i - 1];
    self->result.sorted = ascends;
    self->last_key = key[rows - 1];
    return GF_OK;
}

static gf_status cover(gf_ctx *ctx, survey *self, gf_vector vector, size_t rows, gf_arena *scratch)
{
    GF_TRY(gf_vector_flatten(ctx, &vector, rows, scratch, &vector));
    if (vector.kind != GF_STR)
        return cover_numbers(ctx, self, &vector, rows, scratch);
    cover_strings(&self->result, &vector, rows);
    return GF_OK;
}

static gf_status survey_rows(gf_ctx *ctx, survey *self, const gf_vector *vector, size_t rows,
                             gf_arena *scratch)
{
    const uint8_t *valid = NULL;
    GF_TRY(gf_vector_validity(ctx, vector, rows, scratch, &valid));
    self->result.null_count += valid ? (int64_t)(rows - gf_mask_count(ctx->cpu, valid, rows)) : 0;
    self->result.sorted &= self->result.null_count == 0;
    if (!self->used_entries || self->result.sorted)
        return cover(ctx, self, *vector, rows, scratch);
    uint8_t *restrict used = self->used_entries;
    const uint32_t *codes = vector->data;
    for (size_t i = 0; i < rows; i++)
        used[codes[i]] = 1;
    return GF_OK;
}

static gf_status cover_used_entries(gf_ctx *ctx, survey *self, const gf_column *dictionary, gf_arena *scratch)
{
    gf_vector entries = gf_column_vector(dictionary);
    for (size_t i = 0; entries.valid && i < dictionary->rows; i++)
        self->used_entries[i] &= entries.valid[i];
    entries.valid = self->used_entries;
    return cover(ctx, self, entries, dictionary->rows, scratch);
}

gf_status gf_column_statistics(gf_ctx *ctx, const gf_column *column, gf_statistics *out)
{
    GF_AUTO gf_arena *scratch = NULL;
    GF_AUTO uint8_t *used = NULL;
    GF_TRY(gf_arena_new(ctx, &scratch));
    if (column->dictionary && column->dictionary->rows < column->rows)
        GF_TRY(GF_ZEROED(ctx, &used, column->dictionary->rows));
    survey self = {{.min.is_null = true, .max.is_null = true, .rows = column->rows, .sorted = true},
                   GF_NO_BOUNDS,
                   .used_entries = used};
    for (size_t first = 0; first < column->rows; first += GF_BATCH_ROWS) {
        size_t rows = GF_MIN(column->rows - first, GF_BATCH_ROWS);
        gf_vector vector;
        gf_arena_reset(scratch);
        GF_TRY(gf_column_read(ctx, column, first, rows, scratch, &vector));
        GF_TRY(survey_rows(ctx, &self, &vector, rows, scratch));
    }
    if (used && !self.result.sorted)
        GF_TRY(cover_used_entries(ctx, &self, column->dictionary, scratch));
    if (self.bounds.low <= self.bounds.high) {
        self.result.min = gf_order_key_value(gf_type_kind(column->type), self.bounds.low);
        self.result.max = gf_order_key_value(gf_type_kind(column->type), self.bounds.high);
    }
    *out = self.result;
    return GF_OK;
}
