#include "column/statistics.h"

#include "column/order.h"

typedef struct {
    const gf_column *column;
    gf_arena *scratch;
    gf_statistics result;
    gf_key_bounds bounds;
    uint64_t last_key;
} survey;

static bool ascends(survey *self, const uint64_t *keys, size_t first, size_t rows)
{
    bool is_string = gf_type_kind(self->column->type) == GF_STR;
    for (size_t i = 0; i < rows; self->last_key = keys[i++]) {
        if (keys[i] < self->last_key)
            return false;
        if (!is_string || keys[i] > self->last_key || !gf_string_key_continues(keys[i]))
            continue;
        gf_value before = gf_column_value(self->column, first + i - 1);
        gf_value here = gf_column_value(self->column, first + i);
        if (gf_string_compare(&before.s, &here.s) > 0)
            return false;
    }
    return true;
}

static void offer_string(gf_value *bound, const gf_string *string, int direction)
{
    if (bound->is_null ||
        (!gf_string_equal(string, &bound->s) && gf_string_compare(string, &bound->s) * direction > 0))
        *bound = (gf_value){.s = *string};
}

/* Only rows whose keys touch the bounds can be extremes. */
static void cover_strings(survey *self, const gf_vector *vector, const gf_vector *keys, size_t rows)
{
    const uint64_t *key = keys->data;
    const gf_key_bounds bounds = self->bounds;
    for (size_t i = 0; i < rows; i++) {
        if ((key[i] != bounds.low && key[i] != bounds.high) || (keys->valid && !keys->valid[i]))
            continue;
        gf_value value = gf_vector_value(vector, i);
        offer_string(&self->result.min, &value.s, -1);
        offer_string(&self->result.max, &value.s, 1);
    }
}

static gf_status survey_rows(gf_ctx *ctx, survey *self, size_t first, size_t rows)
{
    gf_vector vector, keys;
    GF_TRY(gf_column_read(ctx, self->column, first, rows, self->scratch, &vector));
    if (vector.kind == GF_STR || self->result.sorted)
        GF_TRY(gf_order_keys(ctx, &vector, rows, self->scratch, &keys));
    else
        GF_TRY(gf_vector_flatten(ctx, &vector, rows, self->scratch, &keys));
    gf_key_bounds_cover(ctx->cpu, &self->bounds, &keys, rows);
    if (vector.kind == GF_STR)
        cover_strings(self, &vector, &keys, rows);
    if (keys.valid)
        self->result.null_count += (int64_t)(rows - gf_mask_count(ctx->cpu, keys.valid, rows));
    self->result.sorted =
        self->result.sorted && !self->result.null_count && ascends(self, keys.data, first, rows);
    return GF_OK;
}

gf_status gf_column_statistics(gf_ctx *ctx, const gf_column *column, gf_statistics *out)
{
    GF_AUTO gf_arena *scratch = NULL;
    GF_TRY(gf_arena_new(ctx, &scratch));
    survey self = {column,
                   scratch,
                   {.min.is_null = true, .max.is_null = true, .rows = column->rows, .sorted = true},
                   GF_NO_BOUNDS};
    for (size_t first = 0; first < column->rows; first += GF_BATCH_ROWS) {
        gf_arena_reset(scratch);
        GF_TRY(survey_rows(ctx, &self, first, GF_MIN(column->rows - first, GF_BATCH_ROWS)));
    }
    gf_kind kind = gf_type_kind(column->type);
    if (kind != GF_STR && self.bounds.low <= self.bounds.high) {
        self.result.min = gf_order_key_value(kind, self.bounds.low);
        self.result.max = gf_order_key_value(kind, self.bounds.high);
    }
    *out = self.result;
    return GF_OK;
}
