/* Turns flows into grids, sharing the blocks of columns that pass through unchanged. */
#pragma once

#include "stages/execute.h"

/* `sink` is COLLECT or PERSIST. */
GF_CHECKED gf_status gf_materialize(gf_ctx *ctx, gf_job *job, gf_flow *flow, Gf__Sink sink, gf_grid **out);
/* Replaces the flow with one that reads its rows back, and has the same order columns. */
GF_CHECKED gf_status gf_flow_pause(gf_ctx *ctx, gf_job *job, gf_flow **flow);
/* Brings a small result to the coordinator as one block, which has no rows if the job only pretends. */
GF_CHECKED gf_status gf_fetch_flow(gf_ctx *ctx, gf_job *job, gf_flow **flow, gf_block **out);

/* The generic fallback for a projection that needs whole columns: those columns go to one worker, and the
 * results are cut into the input's bands again, as a new column group. */
GF_CHECKED gf_status gf_gather_columns(gf_ctx *ctx, gf_job *job, const gf_grid *input,
                                       const gf_plan *projection, gf_grid **out);

/* Persists a grid with at most `group_width` columns to a group, and a band's groups on different workers. */
GF_CHECKED gf_status gf_spread(gf_ctx *ctx, gf_job *job, const gf_grid *grid, size_t group_width,
                               gf_grid **out);

/* The grid's columns that the schema names, in its order. */
GF_CHECKED gf_status gf_select_columns(gf_ctx *ctx, const gf_grid *grid, const gf_schema *schema,
                                       gf_grid **out);
