/* The states of every reduction but selections, for groups numbered from zero. */
#pragma once

#include "aggregate/layout.h"
#include "column/batch.h"

enum { GF_WINDOW_COPIES = 8 };

/* So few int32 values cannot overflow a 64-bit sum. */
#define GF_MAX_UNCHECKED_ROWS ((uint64_t)1 << 31)

typedef struct gf_states {
    const gf_aggregate_layout *layout;
    size_t capacity; /* in slots */
    gf_state_field *fields;
    void *memory;
    gf_arena *strings;
    /* See update.c for the rest. */
    uint64_t rows_added;
    bool counts_rows;
    size_t groups_counted;
    struct gf_states *window;
    size_t window_first, window_used; /* in groups */
} gf_states;

/* The layout must outlive it. */
GF_CHECKED gf_status gf_states_new(gf_ctx *ctx, const gf_aggregate_layout *layout, gf_states **out);
/* Makes room for this many groups. */
GF_CHECKED gf_status gf_states_reserve(gf_ctx *ctx, gf_states *states, size_t groups);

/* The first of a few groups, past those reserved, for rows whose results nobody wants. */
enum { GF_DISCARD_GROUPS = 8 };
uint32_t gf_states_discard_group(const gf_states *states);

/* Adds each input row to its group. `group_count` is how many have had a row, these included. */
GF_CHECKED gf_status gf_states_update(gf_ctx *ctx, gf_states *states, gf_batch *inputs,
                                      const uint32_t *groups, size_t group_count);
gf_fold_call gf_states_fold_call(gf_states *states, const gf_reduction *reduction, const gf_batch *batch,
                                 const uint32_t *slots, const gf_vector *inputs);
/* Merges each state row into its group. */
GF_CHECKED gf_status gf_states_merge(gf_ctx *ctx, gf_states *states, gf_batch *rows, const uint32_t *groups);

/* Must come between the last update and the first of the two calls below. */
GF_CHECKED gf_status gf_states_settle(gf_ctx *ctx, gf_states *states);
/* One field of the groups from `first` on. */
GF_CHECKED gf_status gf_states_field(gf_ctx *ctx, const gf_states *states, size_t field, size_t first,
                                     size_t count, gf_arena *scratch, gf_vector *out);
/* One reduction's results for the groups from `first` on. */
GF_CHECKED gf_status gf_states_finish(gf_ctx *ctx, const gf_states *states, const gf_reduction *reduction,
                                      size_t first, size_t count, gf_arena *scratch, gf_vector *out);
