/* The rules, each a gf_rule in the file of its name. README.md gives their order and their reasons. */
#pragma once

#include "optimizer/rewriter.h"

GF_CHECKED gf_status gf_fold_constants(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
GF_CHECKED gf_status gf_push_predicates(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
GF_CHECKED gf_status gf_push_limits(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
GF_CHECKED gf_status gf_share_reductions(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
GF_CHECKED gf_status gf_push_projections(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
GF_CHECKED gf_status gf_merge_projections(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
GF_CHECKED gf_status gf_share_subexpressions(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);
