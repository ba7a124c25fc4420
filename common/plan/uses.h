/* Which costly nodes a plan uses more than once.
 *
 * A plan is a graph, with up to exponentially many paths. Joins, aggregates, sorts and gathers are worth
 * computing only once, so the optimizer stops at a shared one and the stage planner keeps its result.
 * Other nodes are specialised, and run, for each use. */
#pragma once

#include "base/memo.h"
#include "plan/plan.h"

/* Starts as {0}. */
typedef struct {
    gf_memo counts;
    bool has_shared_nodes;
} gf_plan_uses;

GF_CHECKED gf_status gf_plan_uses_count(gf_ctx *ctx, gf_plan_uses *uses, const gf_plan *plan);
/* How many paths lead to a costly node from the nearest ones above it; 1 for other nodes. */
size_t gf_plan_uses_of(const gf_plan_uses *uses, const gf_plan *node);
void gf_plan_uses_free(gf_plan_uses *uses);
