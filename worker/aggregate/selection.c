#include "aggregate/selection.h"

#include "column/order.h"
#include "keys/key_index.h"

struct gf_selection {
    const gf_reduction *reduction;
    /* For a distinct count: the pairs of group and value. */
    gf_key_table *pairs;
    gf_key_index *index;
    /* For the others: each value that is not null, and its group. */
    size_t count, expected_rows;
    gf_weighted *values;
    uint32_t *groups;
    uint64_t *ends; /* once settled: how many values the groups up to each one have */
};

static void destroy_selection(void *object)
{
    gf_selection *self = object;
    gf_unref(self->pairs);
    gf_unref(self->index);
    gf_unref(self->values);
    gf_unref(self->groups);
    gf_unref(self->ends);
}

gf_status gf_selection_new(gf_ctx *ctx, const gf_reduction *reduction, size_t expected_rows,
                           gf_selection **out)
{
    GF_AUTO gf_selection *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_selection));
    *self = (gf_selection){reduction, .expected_rows = expected_rows};
    if (reduction->reducer->distinct) {
        GF_TRY(gf_key_table_new(ctx, (gf_type[]){GF_TYPE(UINT32), reduction->call->args[0]->type}, 2,
                                &self->pairs));
        GF_TRY(gf_key_index_new(ctx, self->pairs, true, &self->index));
    }
    *out = GF_MOVE(self);
    return GF_OK;
}

gf_status gf_selection_add(gf_ctx *ctx, gf_selection *self, const gf_vector *values, const uint64_t *weights,
                           const uint32_t *groups, size_t rows, gf_arena *scratch)
{
    if (self->pairs) {
        uint32_t ids[GF_BATCH_ROWS];
        return gf_key_index_look_up(ctx, self->index, (gf_vector[]){{GF_U32, groups}, *values}, rows, scratch,
                                    ids);
    }
    gf_vector keys;
    GF_TRY(gf_order_keys(ctx, values, rows, scratch, &keys));
    GF_TRY(GF_RESERVE(ctx, &self->values, GF_MAX(self->count + rows, self->expected_rows)));
    GF_TRY(GF_RESERVE(ctx, &self->groups, GF_MAX(self->count + rows, self->expected_rows)));
    gf_weighted *kept = self->values + self->count;
    uint32_t *kept_groups = self->groups + self->count;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        kept[count] = (gf_weighted){((const uint64_t *)keys.data)[i], weights ? weights[i] : 1};
        kept_groups[count] = groups[i];
        count += keys.valid ? keys.valid[i] : 1;
    }
    self->count += count;
    return GF_OK;
}

static void count_pairs(gf_selection *self)
{
    const uint32_t *groups = self->pairs->keys[0]->data;
    gf_vector values = gf_builder_vector(self->pairs->keys[1]);
    bool has_nulls = values.dictionary ? values.dictionary->valid : values.valid;
    for (size_t i = 0; i < self->pairs->count; i++)
        self->ends[groups[i]] += !has_nulls || !gf_vector_value(&values, i).is_null;
}

/* A counting sort of the values by group. */
static gf_status group_values(gf_ctx *ctx, gf_selection *self, size_t group_count)
{
    uint64_t *ends = self->ends;
    if (group_count == 1) {
        ends[0] = self->count;
        return GF_OK;
    }
    gf_weighted *grouped = NULL;
    GF_TRY(GF_ARRAY(ctx, &grouped, self->count));
    const gf_weighted *values = self->values;
    const uint32_t *groups = self->groups;
    const size_t count = self->count;
    for (size_t i = 0; i < count; i++)
        ends[groups[i] + 1]++;
    for (size_t g = 1; g < group_count; g++)
        ends[g] += ends[g - 1];
    for (size_t i = 0; i < count; i++)
        grouped[ends[groups[i]]++] = values[i];
    gf_replace(&self->values, grouped);
    return GF_OK;
}

gf_status gf_selection_settle(gf_ctx *ctx, gf_selection *self, size_t group_count)
{
    GF_TRY(GF_ZEROED(ctx, &self->ends, group_count + 1));
    if (!self->pairs)
        return group_values(ctx, self, group_count);
    count_pairs(self);
    for (size_t g = 1; g < group_count; g++)
        self->ends[g] += self->ends[g - 1];
    return GF_OK;
}

gf_status gf_selection_finish(gf_ctx *ctx, gf_selection *self, size_t first, size_t count, gf_arena *scratch,
                              gf_vector *out)
{
    const gf_reduction *reduction = self->reduction;
    gf_kind kind = gf_type_kind(reduction->call->type);
    void *results = NULL;
    uint8_t *valid = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, count, gf_kind_bytes(kind), &results));
    GF_TRY(GF_ARENA(ctx, scratch, &valid, count));
    for (size_t i = 0; i < count; i++) {
        uint64_t start = first + i > 0 ? self->ends[first + i - 1] : 0, size = self->ends[first + i] - start;
        gf_value result = {.is_null = !self->pairs, .u = size};
        if (!self->pairs && size > 0)
            result = reduction->reducer->pick(reduction->call, self->values + start, size);
        gf_value_store(kind, result, results, i);
        valid[i] = !result.is_null;
    }
    *out = (gf_vector){kind, results, valid};
    return GF_OK;
}
