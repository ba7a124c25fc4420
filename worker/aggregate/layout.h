/* How an aggregate node's inputs and states are arranged. Both sides of a shuffle derive the same one.
 *
 * An *input row* holds the keys, the arguments of selections, then the other arguments, each once.
 * A *state row* holds the first two of those, then every field. Grouping by the selections' arguments as
 * well as the keys shrinks a column with few distinct values to counts before it is shuffled. */
#pragma once

#include "functions/reducer.h"
#include "plan/plan.h"

enum { GF_ROWS_FIELD = 0, GF_MAX_REDUCTION_ARGS = 2 };

#define GF_RARE_FIELD SIZE_MAX

typedef struct {
    const gf_expr *call;
    const gf_reducer *reducer;
    bool is_selection;
    bool is_summed_word; /* done with its neighbours, by word_sums.h */
    size_t arg_count;
    size_t args[GF_MAX_REDUCTION_ARGS]; /* columns of an input row */
    size_t skipped_field;               /* counts its rows that had a null; the reducer's fields follow */
} gf_reduction;

static inline bool gf_reduction_has_fields(const gf_reduction *reduction)
{
    return reduction->skipped_field != GF_ROWS_FIELD;
}

typedef struct {
    size_t key_count, state_key_count;
    size_t input_count;
    gf_expr **inputs; /* borrowed from the node */
    size_t reduction_count;
    gf_reduction *reductions;
    size_t field_count;
    /* A group's often-used fields are interleaved in a row, so that its reductions share cache lines. */
    size_t row_bytes;
    size_t *offsets; /* per field: its place in the row, or GF_RARE_FIELD */
    bool sums_words; /* for any reduction */
    gf_type *types;  /* of a state row */
    gf_schema *input_schema, *state_schema;
} gf_aggregate_layout;

GF_CHECKED gf_status gf_aggregate_layout_new(gf_ctx *ctx, const gf_plan *node, gf_aggregate_layout **out);
