#include "aggregate/groups.h"

static void destroy_groups(void *object)
{
    gf_groups *groups = object;
    gf_unref(groups->table);
    gf_unref(groups->index);
    gf_unref(groups->states);
}

gf_status gf_groups_new(gf_ctx *ctx, const gf_aggregate_layout *layout, size_t key_count, gf_groups **out)
{
    GF_AUTO gf_groups *groups = NULL;
    GF_TRY(GF_NEW(ctx, &groups, destroy_groups));
    groups->count = key_count == 0;
    GF_TRY(gf_key_table_new(ctx, layout->types, key_count, &groups->table));
    GF_TRY(gf_key_index_new(ctx, groups->table, true, &groups->index));
    GF_TRY(gf_states_new(ctx, layout, &groups->states));
    GF_TRY(gf_states_reserve(ctx, groups->states, groups->count));
    *out = GF_MOVE(groups);
    return GF_OK;
}

gf_status gf_groups_assign(gf_ctx *ctx, gf_groups *groups, gf_batch *batch)
{
    if (groups->table->key_count == 0)
        return GF_OK;
    GF_TRY(gf_batch_load(ctx, batch, groups->table->key_count));
    GF_TRY(
        gf_key_index_look_up(ctx, groups->index, batch->columns, batch->rows, batch->scratch, groups->ids));
    groups->count = groups->table->count;
    return gf_states_reserve(ctx, groups->states, groups->count);
}

gf_vector gf_groups_key(const gf_groups *groups, size_t key, size_t first)
{
    gf_vector all = gf_builder_vector(groups->table->keys[key]);
    return gf_vector_skip(&all, first);
}
