/* Moves each conjunct of a filter as far towards the sources as it can go.
 *
 * One that can fail may only move where it meets the same values as before: never past an earlier conjunct,
 * and never below a join that would have dropped rows. */
#include "optimizer/conjuncts.h"
#include "optimizer/rules.h"
#include "plan/prune.h"

static const gf_conjuncts no_conjuncts = {0};

/* `node` filtered by `pending`. */
static gf_status push(gf_rewriter *rewriter, gf_plan *node, const gf_conjuncts *pending, gf_plan **out);

/* Where the conjuncts that arrive at a node go. */
typedef struct {
    gf_conjuncts above, below[2];
} routes;

static gf_status new_routes(gf_rewriter *rewriter, size_t capacity, routes *out)
{
    GF_TRY(gf_conjuncts_new(rewriter, capacity, &out->above));
    GF_TRY(gf_conjuncts_new(rewriter, capacity, &out->below[0]));
    return gf_conjuncts_new(rewriter, capacity, &out->below[1]);
}

static gf_status follow_routes(gf_rewriter *rewriter, gf_plan *node, const routes *to, gf_plan **out)
{
    gf_plan *inputs[2] = {0};
    for (size_t i = 0; i < node->input_count; i++)
        GF_TRY(push(rewriter, node->inputs[i], &to->below[i], &inputs[i]));
    GF_TRY(gf_node_with(rewriter, node, inputs, NULL, &node));
    return gf_conjuncts_apply(rewriter, &to->above, node, out);
}

static gf_status start_afresh_below(gf_rewriter *rewriter, gf_plan *node, gf_plan **out)
{
    return follow_routes(rewriter, node, &(routes){0}, out);
}

static bool same_filters(const gf_plan *a, const gf_plan *b)
{
    for (; a != b; a = a->inputs[0], b = b->inputs[0])
        if (a->kind != GF_PLAN_FILTER || b->kind != GF_PLAN_FILTER ||
            !gf_expr_equal(a->exprs[0], b->exprs[0]))
            return false;
    return true;
}

static gf_status push_with_filter(gf_rewriter *rewriter, gf_plan *filter, const gf_conjuncts *pending,
                                  gf_plan **out)
{
    gf_conjuncts all;
    GF_TRY(gf_conjuncts_split(rewriter, filter, pending, &all));
    GF_TRY(push(rewriter, filter->inputs[0], &all, out));
    if (same_filters(*out, filter))
        *out = filter;
    return GF_OK;
}

/* A source's predicate only skips whole blocks, so the filter stays. */
static gf_status push_into_source(gf_rewriter *rewriter, gf_plan *source, const gf_conjuncts *pending,
                                  gf_plan **out)
{
    gf_conjuncts prunable;
    GF_TRY(gf_conjuncts_new(rewriter, pending->count, &prunable));
    for (size_t i = 0; i < pending->count; i++)
        if (gf_predicate_can_prune(pending->exprs[i]))
            gf_conjuncts_add(&prunable, pending->exprs[i], pending->origins[i]);

    gf_expr *predicate = NULL;
    if (prunable.count > 0)
        GF_TRY(gf_conjunction_of(rewriter, prunable.exprs, prunable.count, &predicate));
    if (predicate && !(source->expr_count > 0 && gf_expr_equal(source->exprs[0], predicate))) {
        GF_TRY(
            gf_plan_source(rewriter->ctx, source->kind, source->source, source->schema, predicate, &source));
        GF_TRY(gf_rewriter_adopt(rewriter, source));
    }
    return gf_conjuncts_apply(rewriter, pending, source, out);
}

static gf_status route_through_projection(gf_rewriter *rewriter, const gf_plan *projection,
                                          const gf_conjuncts *pending, routes *to)
{
    gf_expr **inlined = NULL;
    GF_TRY(gf_inline_columns(rewriter, projection->schema, projection->exprs, pending->exprs, pending->count,
                             &inlined));
    /* Nothing overtakes: a conjunct that is safe here may yet inline a call that can fail further down. */
    for (size_t i = 0; i < pending->count; i++) {
        if (inlined[i] && to->above.count == 0)
            gf_conjuncts_add(&to->below[0], inlined[i], pending->origins[i]);
        else
            gf_conjuncts_add(&to->above, pending->exprs[i], pending->origins[i]);
    }
    return GF_OK;
}

/* Whether no condition can tell equal keys apart, as `1 / key > 0` does with 0.0 and -0.0. */
static bool equal_means_identical(const gf_expr *key)
{
    return !gf_type_is_float(key->type);
}

static gf_status route_through_keys(gf_rewriter *rewriter, const gf_plan *aggregate,
                                    const gf_conjuncts *pending, routes *to)
{
    gf_expr **keys = NULL;
    GF_TRY(GF_SCRATCH(rewriter, &keys, aggregate->expr_count));
    for (size_t i = 0; i < aggregate->key_count; i++)
        keys[i] = equal_means_identical(aggregate->exprs[i]) ? aggregate->exprs[i] : NULL;
    gf_expr **inlined = NULL;
    GF_TRY(gf_inline_columns(rewriter, aggregate->schema, keys, pending->exprs, pending->count, &inlined));
    for (size_t i = 0; i < pending->count; i++) {
        if (inlined[i] && !(pending->exprs[i]->can_fail && to->above.count > 0))
            gf_conjuncts_add(&to->below[0], inlined[i], pending->origins[i]);
        else
            gf_conjuncts_add(&to->above, pending->exprs[i], pending->origins[i]);
    }
    return GF_OK;
}

static gf_status keep_if_within(gf_rewriter *rewriter, void *schema, gf_expr *expr, gf_expr **out)
{
    (void)rewriter;
    *out = expr->kind == GF_EXPR_COLUMN && gf_schema_find(schema, expr->name) == GF_NOT_FOUND ? NULL : expr;
    return GF_OK;
}

/* Each conjunct that reads nothing but one side's key columns, said of the other side's keys. */
static gf_status mirror_across_keys(gf_rewriter *rewriter, const gf_plan *join, size_t side,
                                    const gf_conjuncts *pending, gf_expr ***out)
{
    const gf_schema *schema = join->inputs[side]->schema;
    gf_expr *const *keys = join->exprs + side * join->key_count;
    gf_expr *const *other_keys = join->exprs + (1 - side) * join->key_count;
    gf_expr **equals = NULL;
    GF_TRY(GF_SCRATCH(rewriter, &equals, schema->width));
    for (size_t i = 0; i < join->key_count; i++)
        if (keys[i]->kind == GF_EXPR_COLUMN && equal_means_identical(keys[i]))
            equals[gf_schema_find(schema, keys[i]->name)] = other_keys[i];
    return gf_inline_columns(rewriter, schema, equals, pending->exprs, pending->count, out);
}

static gf_status route_through_join(gf_rewriter *rewriter, const gf_plan *join, const gf_conjuncts *pending,
                                    routes *to)
{
    gf_expr **within[2], **mirrored[2];
    for (size_t side = 0; side < 2; side++) {
        GF_TRY(gf_rewrite_exprs(rewriter, keep_if_within, join->inputs[side]->schema, pending->exprs,
                                pending->count, &within[side]));
        GF_TRY(mirror_across_keys(rewriter, join, side, pending, &mirrored[side]));
    }
    bool is_inner = join->join == GF_JOIN_INNER;
    for (size_t i = 0; i < pending->count; i++) {
        size_t side = within[0][i] ? 0 : 1;
        bool sees_same_rows = !is_inner && to->above.count == 0;
        if (!within[side][i] || (side == 1 && !is_inner) ||
            (pending->exprs[i]->can_fail && !sees_same_rows)) {
            gf_conjuncts_add(&to->above, pending->exprs[i], pending->origins[i]);
            continue;
        }
        gf_conjuncts_add(&to->below[side], pending->exprs[i], pending->origins[i]);
        if (mirrored[side][i] && !mirrored[side][i]->can_fail)
            gf_conjuncts_add(&to->below[1 - side], mirrored[side][i], pending->origins[i]);
    }
    return GF_OK;
}

/* Describes a left row that found no match: every column of the right side is null. */
static bool look_up_unmatched(void *right_schema, const char *column, gf_type type, gf_statistics *out)
{
    (void)type;
    *out = (gf_statistics){.min.is_null = true, .max.is_null = true, .rows = 1, .null_count = 1};
    return gf_schema_find(right_schema, column) != GF_NOT_FOUND;
}

/* A left join is an inner join if its unmatched rows are all filtered out. */
static gf_status tighten_left_join(gf_rewriter *rewriter, gf_plan *join, const gf_conjuncts *pending,
                                   gf_plan **out)
{
    *out = join;
    for (size_t i = 0; i < pending->count; i++) {
        if (gf_predicate_may_match(pending->exprs[i], look_up_unmatched, join->inputs[1]->schema))
            continue;
        GF_TRY(gf_plan_join(rewriter->ctx, join->inputs[0], join->inputs[1], GF_JOIN_INNER, join->exprs,
                            join->exprs + join->key_count, join->key_count, out));
        return gf_rewriter_adopt(rewriter, *out);
    }
    return GF_OK;
}

static gf_status push_through(gf_rewriter *rewriter, gf_plan *node, const gf_conjuncts *pending,
                              gf_plan **out)
{
    routes to;
    GF_TRY(new_routes(rewriter, pending->count, &to));
    if (node->kind == GF_PLAN_JOIN) {
        if (node->join == GF_JOIN_LEFT)
            GF_TRY(tighten_left_join(rewriter, node, pending, &node));
        GF_TRY(route_through_join(rewriter, node, pending, &to));
    } else if (gf_is_elementwise_projection(node)) {
        GF_TRY(route_through_projection(rewriter, node, pending, &to));
    } else if (node->kind == GF_PLAN_AGGREGATE && node->key_count > 0) {
        GF_TRY(route_through_keys(rewriter, node, pending, &to));
    } else if (node->kind == GF_PLAN_SORT && node->limit == GF_NO_LIMIT) {
        to.below[0] = *pending;
    } else {
        to.above = *pending;
    }
    return follow_routes(rewriter, node, &to, out);
}

static gf_status push(gf_rewriter *rewriter, gf_plan *node, const gf_conjuncts *pending, gf_plan **out)
{
    if (node->kind == GF_PLAN_FILTER)
        return push_with_filter(rewriter, node, pending, out);
    if (pending->count == 0 || gf_plan_uses_of(&rewriter->uses, node) > 1) {
        GF_TRY(gf_rewrite_once(rewriter, start_afresh_below, node, &node));
        return gf_conjuncts_apply(rewriter, pending, node, out);
    }
    if (node->kind == GF_PLAN_SCAN || node->kind == GF_PLAN_FRAME)
        return push_into_source(rewriter, node, pending, out);
    return push_through(rewriter, node, pending, out);
}

gf_status gf_push_predicates(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    GF_TRY(gf_plan_uses_count(rewriter->ctx, &rewriter->uses, plan));
    return push(rewriter, plan, &no_conjuncts, out);
}
