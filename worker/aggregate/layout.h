/* How an aggregate node's inputs and states are arranged. Both sides of a shuffle derive the same one.
 *
 * An *input row* holds the keys, the arguments of selections, then the other arguments, each once.
 * A *state row* holds the first two of those, then every field. Grouping by the selections' arguments as
 * well as the keys shrinks a column with few distinct values to counts before it is shuffled. */
#pragma once

#include "functions/reducer.h"
#include "plan/plan.h"

enum { GF_ROWS_FIELD = 0, GF_MAX_REDUCTION_ARGS = 2 };

typedef struct {
    const gf_expr *call;
    const gf_reducer *reducer;
    bool is_selection;
    size_t arg_count;
    size_t args[GF_MAX_REDUCTION_ARGS]; /* columns of an input row */
    size_t skipped_field;               /* counts its rows that had a null; the reducer's fields follow */
} gf_reduction;

typedef struct {
    size_t key_count, state_key_count;
    size_t input_count;
    gf_expr **inputs; /* borrowed from the node */
    size_t reduction_count;
    gf_reduction *reductions;
    size_t field_count;
    bool *is_rare;  /* per field */
    gf_type *types; /* of a state row */
    gf_schema *input_schema, *state_schema;
} gf_aggregate_layout;

GF_CHECKED gf_status gf_aggregate_layout_new(gf_ctx *ctx, const gf_plan *node, gf_aggregate_layout **out);
