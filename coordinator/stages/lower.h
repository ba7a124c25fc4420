/* Turns a plan into flows, running the stages below each exchange as it goes.
 *
 * Row order is kept only where it is `observed`: under a slice, first, last or a whole-column function.
 * There groups follow first appearance, joins follow left row then right row, and sorts are stable. */
#pragma once

#include "stages/materialize.h"

/* The flow has the node's columns, then its order columns, which it has only if order is observed. */
GF_CHECKED gf_status gf_lower(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out);

/* The parts of gf_lower, a file each. They may leave more columns than the node has. */
GF_CHECKED gf_status gf_lower_aggregate(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed,
                                        gf_flow **out);
GF_CHECKED gf_status gf_lower_join(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed,
                                   gf_flow **out);
GF_CHECKED gf_status gf_lower_sort(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed,
                                   gf_flow **out);

/* A stable sort that keeps the first `limit` rows. */
GF_CHECKED gf_status gf_flow_sort(gf_ctx *ctx, gf_job *job, gf_flow **flow, gf_expr *const *keys,
                                  const gf_sort_order *orders, size_t count, uint64_t limit);
/* Whether statistics show that the flow's rows are already as the sort would leave them. */
bool gf_flow_is_sorted(const gf_flow *flow, const gf_plan *sort);
/* Before a top-k of a grid, leaves out the bands that statistics show cannot be in the result. */
GF_CHECKED gf_status gf_flow_drop_beaten_bands(gf_ctx *ctx, gf_flow *flow, const gf_plan *sort);
/* Before a top-k of files, restricts the flow to the rows that can be in the result, if that pays. */
GF_CHECKED gf_status gf_flow_keep_contenders(gf_ctx *ctx, gf_job *job, gf_flow *flow, const gf_plan *sort);
/* Sorts by the order columns, if there are any. Rows past `limit` may be dropped. */
GF_CHECKED gf_status gf_flow_restore_order(gf_ctx *ctx, gf_job *job, gf_flow **flow, uint64_t limit);
/* For a flow whose rows are in order. */
GF_CHECKED gf_status gf_flow_slice(gf_ctx *ctx, gf_job *job, gf_flow **flow, int64_t offset, uint64_t limit);
/* Sets the partition keys to these expressions, if all are columns. */
GF_CHECKED gf_status gf_flow_note_partitioning(gf_ctx *ctx, gf_flow *flow, gf_expr *const *keys,
                                               size_t count);
/* Leaves a flow that only reads a grid of these columns, with its rows in order. */
GF_CHECKED gf_status gf_flow_store_in_order(gf_ctx *ctx, gf_job *job, gf_flow **flow,
                                            const gf_schema *schema);

/* gf_fetch_flow for a whole plan. */
GF_CHECKED gf_status gf_fetch_plan(gf_ctx *ctx, gf_job *job, const gf_plan *plan, gf_block **out);
/* The result of a quantile's call over a frame node. */
GF_CHECKED gf_status gf_find_quantile(gf_ctx *ctx, gf_job *job, const gf_plan *stored, const gf_expr *call,
                                      gf_value *out);
