/* Groups and their states, for rows whose leading columns are the keys. Without keys there is one group. */
#pragma once

#include "aggregate/states.h"
#include "keys/key_index.h"

typedef struct {
    gf_key_table *table;
    gf_key_index *index;
    gf_states *states;
    size_t count;
    uint32_t ids[GF_BATCH_ROWS]; /* the last batch's groups */
} gf_groups;

GF_CHECKED gf_status gf_groups_new(gf_ctx *ctx, const gf_aggregate_layout *layout, size_t key_count,
                                   gf_groups **out);
/* Fills `ids`, and makes states for the groups that are new. */
GF_CHECKED gf_status gf_groups_assign(gf_ctx *ctx, gf_groups *groups, gf_batch *batch);
/* One key of the groups from `first` on. */
gf_vector gf_groups_key(const gf_groups *groups, size_t key, size_t first);
