/* What the rules share: ownership, and walks that visit a shared node once.
 *
 * Everything that a rule makes belongs to the rewriter, so here every pointer is borrowed, results
 * included. A rewrite that changes nothing gives back the pointer that it was given. */
#pragma once

#include "base/arena.h"
#include "base/memo.h"
#include "functions/function.h"
#include "plan/uses.h"

/* Lasts for one run of one rule. */
typedef struct {
    gf_ctx *ctx;
    gf_arena *arena;
    gf_memo rewritten; /* plan nodes and what they became */
    gf_plan_uses uses; /* for a rule that carries something down the plan, and must stop at shared nodes */
} gf_rewriter;

typedef gf_status (*gf_rule)(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out);

/* Unlike the rest of this header, `out` is owned. It is `plan` if the rule changed nothing. */
GF_CHECKED gf_status gf_rule_apply(gf_ctx *ctx, gf_rule rule, const gf_plan *plan, gf_plan **out);

/* Takes over a reference, even on failure. */
GF_CHECKED gf_status gf_rewriter_adopt(gf_rewriter *rewriter, const void *owned);

#define GF_SCRATCH(rewriter, out, count) GF_ARENA_ZEROED((rewriter)->ctx, (rewriter)->arena, out, count)

/* Plans */

/* gf_plan_rebuild, unless the inputs and expressions (NULL keeps them) are the node's own. */
GF_CHECKED gf_status gf_node_with(gf_rewriter *rewriter, gf_plan *node, gf_plan *const *inputs,
                                  gf_expr *const *exprs, gf_plan **out);
/* Applies `step` to each node, after its inputs. */
GF_CHECKED gf_status gf_rewrite_upwards(gf_rewriter *rewriter, gf_rule step, gf_plan *plan, gf_plan **out);
/* Whether the node is a projection in which each row depends only on the same row of the input. */
bool gf_is_elementwise_projection(const gf_plan *node);

/* Applies `rule` the first time, and recalls its result after that. */
GF_CHECKED gf_status gf_rewrite_once(gf_rewriter *rewriter, gf_rule rule, gf_plan *node, gf_plan **out);

/* Expressions */

/* Replaces an expression with one of the same type, or with NULL to give up on all that contain it. */
typedef gf_status (*gf_expr_step)(gf_rewriter *rewriter, void *state, gf_expr *expr, gf_expr **out);

/* Inlining stops here: each level is bound again by every later rewrite, and a predicate that is inlined
 * computes its columns a second time. */
enum { GF_MAX_INLINED_DEPTH = 32 };

/* Applies `step` to each distinct call, after its arguments, and to each use of a leaf. A call that would
 * grow deeper than GF_MAX_INLINED_DEPTH is given up. `*out` is an array of `count`. */
GF_CHECKED gf_status gf_rewrite_exprs(gf_rewriter *rewriter, gf_expr_step step, void *state,
                                      gf_expr *const *exprs, size_t count, gf_expr ***out);
/* Replaces each column of `schema` with its entry in `definitions`. An expression becomes NULL if it has
 * another column, or one whose entry is NULL, or if it grows too deep. */
GF_CHECKED gf_status gf_inline_columns(gf_rewriter *rewriter, const gf_schema *schema,
                                       gf_expr *const *definitions, gf_expr *const *exprs, size_t count,
                                       gf_expr ***out);
/* Adds the times that the expressions read each column of `schema` to `reads`. */
GF_CHECKED gf_status gf_count_reads(gf_rewriter *rewriter, const gf_schema *schema, gf_expr *const *exprs,
                                    size_t count, size_t *reads);
/* The first equal expression that `seen` was offered. It is NULL, and `expr` is added, if there is none. */
GF_CHECKED gf_status gf_find_equal(gf_rewriter *rewriter, gf_memo *seen, gf_expr *expr, gf_expr **out);

GF_CHECKED gf_status gf_column_of(gf_rewriter *rewriter, const gf_field *field, gf_expr **out);
GF_CHECKED gf_status gf_literal_of(gf_rewriter *rewriter, gf_type type, gf_value value, gf_expr **out);
/* A boolean call of the function that has this role. */
GF_CHECKED gf_status gf_condition_of(gf_rewriter *rewriter, gf_role role, gf_expr *const *args, size_t count,
                                     gf_expr **out);

static inline gf_role gf_role_of(const gf_expr *expr)
{
    return expr->kind == GF_EXPR_CALL ? expr->function->role : GF_ROLE_NONE;
}
