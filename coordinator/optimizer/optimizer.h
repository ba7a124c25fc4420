/* Rewrites a plan into a cheaper one with the same columns, rows and row order. It may remove an error,
 * and never introduces one. */
#pragma once

#include "plan/plan.h"

GF_CHECKED gf_status gf_optimize(gf_ctx *ctx, const gf_plan *plan, gf_plan **out);
