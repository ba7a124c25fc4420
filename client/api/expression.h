/* The public expression: an unbound tree with an optional name, or the error that building it met. */
#pragma once

#include "api/error.h"
#include "base/arena.h"
#include "plan/expr.h"

/* The tree, borrowed, or else the error that the expression carries. */
GF_CHECKED gf_status gf_expression_tree(gf_ctx *ctx, const gf_expression *expression, gf_expr **out);
/* The same for several; `out` has room for `count`. */
GF_CHECKED gf_status gf_expression_trees(gf_ctx *ctx, gf_expression *const *expressions, size_t count,
                                         gf_expr **out);
/* The trees with the names of their columns, which are borrowed or live in `arena`. */
GF_CHECKED gf_status gf_expression_columns(gf_ctx *ctx, gf_arena *arena, gf_expression *const *expressions,
                                           size_t count, gf_named_expr *out);
void gf_expression_free_all(gf_expression *const *expressions, size_t count);
