/* The operators and sinks, one file each. Their plan nodes and shares must outlive them.
 * Those that need all their input work on one task's rows; the stage planner makes that enough. */
#pragma once

#include "operators/join_table.h"
#include "pipeline/operator.h"
#include "plan/plan.h"
#include "store/store.h"

GF_CHECKED gf_status gf_filter_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out);
GF_CHECKED gf_status gf_project_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out);
/* A projection with whole-column functions. */
GF_CHECKED gf_status gf_whole_columns_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out);
/* Passes a task's first `node->limit` rows. */
GF_CHECKED gf_status gf_limit_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out);
GF_CHECKED gf_status gf_sort_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out);
/* With `merges_shuffle`, it takes what gf_pre_aggregate_new wrote instead of the node's input. */
GF_CHECKED gf_status gf_aggregate_new(gf_ctx *ctx, const gf_plan *node, bool merges_shuffle,
                                      gf_operator **out);
GF_CHECKED gf_status gf_join_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out);
/* Sets the table that a join probes, before its first row and between tasks. */
GF_CHECKED gf_status gf_join_use_table(gf_ctx *ctx, gf_operator *join, gf_join_table *table);

GF_CHECKED gf_status gf_collect_new(gf_ctx *ctx, const gf_schema *schema, const Gf__Stage *stage,
                                    gf_share *share, gf_operator **out);
/* Partitions by the keys of a sort node: by range if there are `splitters`, else by hash. */
GF_CHECKED gf_status gf_shuffle_new(gf_ctx *ctx, const gf_plan *node, const gf_block *splitters,
                                    size_t partitions, gf_share *share, gf_operator **out);
GF_CHECKED gf_status gf_pre_aggregate_new(gf_ctx *ctx, const gf_plan *node, const Gf__Stage *stage,
                                          gf_share *share, gf_operator **out);
