/* The conditions of filters, taken apart at each AND and put together again. */
#pragma once

#include "optimizer/rewriter.h"

/* In the order in which they apply, which matters: `s <> '' AND cast(s AS int64) > 0` must not fail. */
typedef struct {
    size_t count;
    gf_expr **exprs;
    size_t *origins; /* the depth of the filter that each came from; lower filters apply first */
} gf_conjuncts;

/* An empty list with room for `capacity`. */
GF_CHECKED gf_status gf_conjuncts_new(gf_rewriter *rewriter, size_t capacity, gf_conjuncts *out);
void gf_conjuncts_add(gf_conjuncts *list, gf_expr *expr, size_t origin);
/* The filter's own, then `later`, without repeats. */
GF_CHECKED gf_status gf_conjuncts_split(gf_rewriter *rewriter, const gf_plan *filter,
                                        const gf_conjuncts *later, gf_conjuncts *out);
/* The AND of one or more expressions. */
GF_CHECKED gf_status gf_conjunction_of(gf_rewriter *rewriter, gf_expr *const *exprs, size_t count,
                                       gf_expr **out);
/* `input` under as few filters as keep each conjunct that can fail from seeing new rows. */
GF_CHECKED gf_status gf_conjuncts_apply(gf_rewriter *rewriter, const gf_conjuncts *list, gf_plan *input,
                                        gf_plan **out);
