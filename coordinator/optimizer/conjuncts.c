#include "optimizer/conjuncts.h"

#include "plan/prune.h"

gf_status gf_conjuncts_new(gf_rewriter *rewriter, size_t capacity, gf_conjuncts *out)
{
    out->count = 0;
    GF_TRY(GF_SCRATCH(rewriter, &out->exprs, capacity));
    return GF_SCRATCH(rewriter, &out->origins, capacity);
}

void gf_conjuncts_add(gf_conjuncts *list, gf_expr *expr, size_t origin)
{
    list->exprs[list->count] = expr;
    list->origins[list->count++] = origin;
}

typedef struct {
    gf_rewriter *rewriter;
    gf_memo seen;
    gf_conjuncts list;
    size_t capacity;
} conjunct_splitter;

static gf_status grow(conjunct_splitter *splitter)
{
    gf_conjuncts old = splitter->list;
    splitter->capacity = 2 * splitter->capacity + 8;
    GF_TRY(gf_conjuncts_new(splitter->rewriter, splitter->capacity, &splitter->list));
    for (size_t i = 0; i < old.count; i++)
        gf_conjuncts_add(&splitter->list, old.exprs[i], old.origins[i]);
    return GF_OK;
}

static gf_status split(conjunct_splitter *splitter, gf_expr *expr, size_t origin)
{
    gf_expr *earlier = NULL;
    GF_TRY(gf_find_equal(splitter->rewriter, &splitter->seen, expr, &earlier));
    if (earlier)
        return GF_OK;
    if (gf_role_of(expr) == GF_ROLE_AND) {
        for (size_t i = 0; i < expr->arg_count; i++)
            GF_TRY(split(splitter, expr->args[i], origin));
        return GF_OK;
    }
    if (splitter->list.count == splitter->capacity)
        GF_TRY(grow(splitter));
    gf_conjuncts_add(&splitter->list, expr, origin);
    return GF_OK;
}

gf_status gf_conjuncts_split(gf_rewriter *rewriter, const gf_plan *filter, const gf_conjuncts *later,
                             gf_conjuncts *out)
{
    conjunct_splitter splitter = {rewriter};
    gf_status status = split(&splitter, filter->exprs[0], filter->depth);
    for (size_t i = 0; i < later->count && status == GF_OK; i++)
        status = split(&splitter, later->exprs[i], later->origins[i]);
    gf_memo_free(&splitter.seen);
    *out = splitter.list;
    return status;
}

gf_status gf_conjunction_of(gf_rewriter *rewriter, gf_expr *const *exprs, size_t count, gf_expr **out)
{
    *out = exprs[0];
    return count == 1 ? GF_OK : gf_condition_of(rewriter, GF_ROLE_AND, exprs, count, out);
}

/* Comparisons of plain columns go first, so that dearer conjuncts see fewer rows. */
static gf_status order_by_cost(gf_rewriter *rewriter, const gf_conjuncts *list, gf_conjuncts *out)
{
    gf_conjuncts dear;
    GF_TRY(gf_conjuncts_new(rewriter, list->count, out));
    GF_TRY(gf_conjuncts_new(rewriter, list->count, &dear));
    for (size_t i = 0; i < list->count; i++) {
        bool is_cheap = !list->exprs[i]->can_fail && gf_predicate_can_prune(list->exprs[i]);
        gf_conjuncts_add(is_cheap ? out : &dear, list->exprs[i], list->origins[i]);
    }
    for (size_t i = 0; i < dear.count; i++)
        gf_conjuncts_add(out, dear.exprs[i], dear.origins[i]);
    return GF_OK;
}

/* The end of the run that can share a filter with `first`. An AND does not spare its right side the rows
 * on which its left side is null, as a filter below would. */
static size_t end_of_filter(const gf_conjuncts *list, size_t first, bool any_can_fail)
{
    size_t lowest_origin = list->origins[first];
    size_t end = first + 1;
    for (; end < list->count; end++) {
        if ((any_can_fail || list->exprs[end]->can_fail) && list->origins[end] > lowest_origin)
            break;
        lowest_origin = GF_MIN(lowest_origin, list->origins[end]);
    }
    return end;
}

gf_status gf_conjuncts_apply(gf_rewriter *rewriter, const gf_conjuncts *list, gf_plan *input, gf_plan **out)
{
    /* A projection computes a column when it is first read, so there even reading one can fail. */
    bool any_can_fail = input->kind == GF_PLAN_PROJECT || input->kind == GF_PLAN_SLICE;
    gf_conjuncts ordered = *list;
    if (list->count > 1 && !any_can_fail)
        GF_TRY(order_by_cost(rewriter, list, &ordered));

    *out = input;
    for (size_t first = 0, end = 0; first < ordered.count; first = end) {
        end = end_of_filter(&ordered, first, any_can_fail);
        gf_expr *predicate = NULL;
        GF_TRY(gf_conjunction_of(rewriter, ordered.exprs + first, end - first, &predicate));
        GF_TRY(gf_plan_filter(rewriter->ctx, *out, predicate, out));
        GF_TRY(gf_rewriter_adopt(rewriter, *out));
    }
    return GF_OK;
}
