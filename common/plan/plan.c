#include "plan/plan.h"

#include "functions/function.h"

static void destroy_plan(void *object)
{
    gf_plan *plan = object;
    gf_unref(plan->schema);
    gf_unref(plan->inputs[0]);
    gf_unref(plan->inputs[1]);
    gf_unref_all(plan->exprs, plan->expr_count);
    gf_unref(plan->orders);
    gf_unref(plan->source);
}

static gf_status new_plan(gf_ctx *ctx, gf_plan_kind kind, const gf_plan *left, const gf_plan *right,
                          size_t expr_count, gf_plan **out)
{
    size_t depth = 1 + GF_MAX(left ? left->depth : 0, right ? right->depth : 0);
    if (depth > GF_MAX_PLAN_DEPTH)
        return gf_fail(ctx, GF_INVALID, "a query has more than %d steps; persist a frame along the way",
                       GF_MAX_PLAN_DEPTH);
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(GF_NEW(ctx, &plan, destroy_plan));
    *plan = (gf_plan){.kind = kind,
                      .input_count = (size_t)(left != NULL) + (right != NULL),
                      .depth = depth,
                      .inputs = {gf_ref(left), gf_ref(right)},
                      .expr_count = expr_count,
                      .limit = GF_NO_LIMIT};
    GF_TRY(GF_ZEROED(ctx, &plan->exprs, expr_count));
    *out = GF_MOVE(plan);
    return GF_OK;
}

/* Binds an expression that gives a value for each row; `place` is for errors. */
static gf_status bind_rowwise(gf_ctx *ctx, const gf_expr *expr, const gf_schema *schema, const char *place,
                              gf_expr **out)
{
    if (expr->has_reductions)
        return gf_fail(ctx, GF_INVALID, "an aggregate function cannot be used in %s", place);
    if (expr->has_whole_column_calls)
        return gf_fail(ctx, GF_UNSUPPORTED,
                       "a whole-column function cannot be used in %s; select it as a column first", place);
    GF_TRY(gf_expr_bind(ctx, expr, schema, out));
    if ((*out)->kind == GF_EXPR_COLUMN)
        GF_TRY(gf_field_require_storage(ctx, &(gf_field){(*out)->name, (*out)->type}));
    return GF_OK;
}

/* Replaces the bound expression at `slot` with one of this type. A value that does not fit becomes null:
 * as a join key it equals nothing on the other side. */
static gf_status convert(gf_ctx *ctx, gf_expr **slot, gf_type type, const gf_schema *schema)
{
    if (gf_type_equal((*slot)->type, type))
        return GF_OK;
    GF_AUTO gf_expr *cast = NULL;
    GF_TRY(gf_expr_cast(ctx, *slot, type, false, &cast));
    gf_clear(slot);
    return gf_expr_bind(ctx, cast, schema, slot);
}

static gf_status bind_predicate(gf_ctx *ctx, const gf_expr *predicate, const gf_schema *schema,
                                gf_expr **slot)
{
    GF_TRY(bind_rowwise(ctx, predicate, schema, "a filter", slot));
    if ((*slot)->type.id != GF_TYPE_BOOL && (*slot)->type.id != GF_TYPE_NULL)
        return gf_fail(ctx, GF_INVALID, "a filter needs a condition, not a value of type %s",
                       gf_type_name((*slot)->type).text);
    return convert(ctx, slot, GF_TYPE(BOOL), schema);
}

gf_status gf_plan_unit(gf_ctx *ctx, gf_plan **out)
{
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, GF_PLAN_UNIT, NULL, NULL, 0, &plan));
    GF_TRY(gf_schema_new(ctx, &plan->schema));
    *out = GF_MOVE(plan);
    return GF_OK;
}

gf_status gf_plan_source(gf_ctx *ctx, gf_plan_kind kind, const void *source, const gf_schema *schema,
                         const gf_expr *prune, gf_plan **out)
{
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, kind, NULL, NULL, prune != NULL, &plan));
    plan->source = gf_ref(source);
    plan->schema = gf_ref(schema);
    if (prune)
        GF_TRY(bind_predicate(ctx, prune, schema, &plan->exprs[0]));
    *out = GF_MOVE(plan);
    return GF_OK;
}

gf_status gf_plan_filter(gf_ctx *ctx, const gf_plan *input, const gf_expr *predicate, gf_plan **out)
{
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, GF_PLAN_FILTER, input, NULL, 1, &plan));
    plan->schema = gf_ref(input->schema);
    GF_TRY(bind_predicate(ctx, predicate, input->schema, &plan->exprs[0]));
    *out = GF_MOVE(plan);
    return GF_OK;
}

gf_status gf_plan_project(gf_ctx *ctx, const gf_plan *input, const gf_named_expr *columns, size_t count,
                          gf_plan **out)
{
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, GF_PLAN_PROJECT, input, NULL, count, &plan));
    GF_TRY(gf_schema_new(ctx, &plan->schema));
    for (size_t i = 0; i < count; i++) {
        if (columns[i].expr->has_reductions)
            return gf_fail(ctx, GF_INVALID, "column \"%s\" uses an aggregate function outside a group-by",
                           columns[i].name);
        GF_TRY(gf_expr_bind(ctx, columns[i].expr, input->schema, &plan->exprs[i]));
        GF_TRY(gf_schema_add(ctx, plan->schema, columns[i].name, plan->exprs[i]->type));
    }
    *out = GF_MOVE(plan);
    return GF_OK;
}

static gf_status bind_reduction(gf_ctx *ctx, const gf_named_expr *column, const gf_schema *schema,
                                gf_expr **out)
{
    const gf_expr *call = column->expr;
    if (call->kind != GF_EXPR_CALL || !gf_function_reduces(call->function))
        return gf_fail(ctx, GF_INVALID, "column \"%s\" is neither a key nor an aggregate", column->name);
    if (call->has_whole_column_calls)
        return gf_fail(ctx, GF_UNSUPPORTED,
                       "a whole-column function cannot be used inside %s; select it as a column first",
                       call->function->name);
    return gf_expr_bind(ctx, call, schema, out);
}

gf_status gf_plan_aggregate(gf_ctx *ctx, const gf_plan *input, const gf_named_expr *columns, size_t key_count,
                            size_t count, gf_plan **out)
{
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, GF_PLAN_AGGREGATE, input, NULL, count, &plan));
    GF_TRY(gf_schema_new(ctx, &plan->schema));
    plan->key_count = key_count;
    for (size_t i = 0; i < count; i++) {
        if (i < key_count)
            GF_TRY(bind_rowwise(ctx, columns[i].expr, input->schema, "a group key", &plan->exprs[i]));
        else
            GF_TRY(bind_reduction(ctx, &columns[i], input->schema, &plan->exprs[i]));
        GF_TRY(gf_schema_add(ctx, plan->schema, columns[i].name, plan->exprs[i]->type));
    }
    *out = GF_MOVE(plan);
    return GF_OK;
}

static gf_status bind_key_pair(gf_ctx *ctx, gf_plan *join, size_t index, const gf_expr *left,
                               const gf_expr *right)
{
    gf_expr **slots[2] = {&join->exprs[index], &join->exprs[join->key_count + index]};
    GF_TRY(bind_rowwise(ctx, left, join->inputs[0]->schema, "a join key", slots[0]));
    GF_TRY(bind_rowwise(ctx, right, join->inputs[1]->schema, "a join key", slots[1]));
    gf_type common;
    if (!gf_type_common((*slots[0])->type, (*slots[1])->type, &common))
        return gf_fail(ctx, GF_INVALID, "cannot join a key of type %s with one of type %s",
                       gf_type_name((*slots[0])->type).text, gf_type_name((*slots[1])->type).text);
    for (size_t side = 0; side < 2; side++)
        GF_TRY(convert(ctx, slots[side], common, join->inputs[side]->schema));
    return GF_OK;
}

gf_status gf_plan_join(gf_ctx *ctx, const gf_plan *left, const gf_plan *right, gf_join_kind kind,
                       gf_expr *const *left_keys, gf_expr *const *right_keys, size_t key_count, gf_plan **out)
{
    if (key_count == 0)
        return gf_fail(ctx, GF_UNSUPPORTED, "a join needs at least one pair of keys");
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, GF_PLAN_JOIN, left, right, 2 * key_count, &plan));
    plan->key_count = key_count;
    plan->join = kind;
    for (size_t i = 0; i < key_count; i++)
        GF_TRY(bind_key_pair(ctx, plan, i, left_keys[i], right_keys[i]));
    GF_TRY(gf_schema_new(ctx, &plan->schema));
    for (size_t side = 0; side < 2; side++) {
        const gf_schema *schema = plan->inputs[side]->schema;
        for (size_t i = 0; i < schema->width; i++)
            GF_TRY(gf_schema_add(ctx, plan->schema, schema->fields[i].name, schema->fields[i].type));
    }
    *out = GF_MOVE(plan);
    return GF_OK;
}

gf_status gf_plan_sort(gf_ctx *ctx, const gf_plan *input, gf_expr *const *keys, const gf_sort_order *orders,
                       size_t count, uint64_t limit, gf_plan **out)
{
    if (count == 0)
        return gf_fail(ctx, GF_INVALID, "a sort needs at least one key");
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(new_plan(ctx, GF_PLAN_SORT, input, NULL, count, &plan));
    plan->schema = gf_ref(input->schema);
    plan->key_count = count;
    plan->limit = limit;
    GF_TRY(GF_ARRAY(ctx, &plan->orders, count));
    memcpy(plan->orders, orders, count * sizeof *orders);
    for (size_t i = 0; i < count; i++)
        GF_TRY(bind_rowwise(ctx, keys[i], input->schema, "a sort key", &plan->exprs[i]));
    *out = GF_MOVE(plan);
    return GF_OK;
}

gf_status gf_plan_slice(gf_ctx *ctx, const gf_plan *input, int64_t offset, uint64_t limit, gf_plan **out)
{
    GF_TRY(new_plan(ctx, GF_PLAN_SLICE, input, NULL, 0, out));
    (*out)->schema = gf_ref(input->schema);
    (*out)->offset = offset;
    (*out)->limit = limit;
    return GF_OK;
}

static gf_status rebuild_named(gf_ctx *ctx, const gf_plan *plan, const gf_plan *input, gf_expr *const *exprs,
                               gf_plan **out)
{
    GF_AUTO gf_named_expr *columns = NULL;
    GF_TRY(GF_ARRAY(ctx, &columns, plan->expr_count));
    for (size_t i = 0; i < plan->expr_count; i++)
        columns[i] = (gf_named_expr){plan->schema->fields[i].name, exprs[i]};
    if (plan->kind == GF_PLAN_PROJECT)
        return gf_plan_project(ctx, input, columns, plan->expr_count, out);
    return gf_plan_aggregate(ctx, input, columns, plan->key_count, plan->expr_count, out);
}

gf_status gf_plan_rebuild(gf_ctx *ctx, const gf_plan *plan, gf_plan *const *inputs, gf_expr *const *exprs,
                          gf_plan **out)
{
    exprs = exprs ? exprs : plan->exprs;
    switch (plan->kind) {
    case GF_PLAN_SCAN:
    case GF_PLAN_FRAME:
        return gf_plan_source(ctx, plan->kind, plan->source, plan->schema, plan->expr_count ? exprs[0] : NULL,
                              out);
    case GF_PLAN_FILTER:
        return gf_plan_filter(ctx, inputs[0], exprs[0], out);
    case GF_PLAN_PROJECT:
    case GF_PLAN_AGGREGATE:
        return rebuild_named(ctx, plan, inputs[0], exprs, out);
    case GF_PLAN_JOIN:
        return gf_plan_join(ctx, inputs[0], inputs[1], plan->join, exprs, exprs + plan->key_count,
                            plan->key_count, out);
    case GF_PLAN_SORT:
        return gf_plan_sort(ctx, inputs[0], exprs, plan->orders, plan->key_count, plan->limit, out);
    case GF_PLAN_SLICE:
        return gf_plan_slice(ctx, inputs[0], plan->offset, plan->limit, out);
    default:
        return gf_plan_unit(ctx, out);
    }
}

bool gf_plan_needs_whole_columns(const gf_plan *node)
{
    for (size_t i = 0; i < node->expr_count; i++)
        if (node->exprs[i]->has_whole_column_calls)
            return true;
    return false;
}

const gf_plan *gf_plan_leaf(const gf_plan *plan)
{
    while (plan->input_count > 0)
        plan = plan->inputs[0];
    return plan;
}

size_t gf_plan_trace_column(const gf_plan *node, size_t column)
{
    for (; node->kind == GF_PLAN_PROJECT; node = node->inputs[0]) {
        if (node->exprs[column]->kind != GF_EXPR_COLUMN)
            return GF_NOT_FOUND;
        column = gf_schema_find(node->inputs[0]->schema, node->exprs[column]->name);
    }
    return column;
}
