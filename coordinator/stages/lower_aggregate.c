/* An aggregate runs in place if each group's rows are already in one task. Otherwise each thread
 * pre-aggregates, and the states are shuffled by key and merged. */
#include "functions/reducer.h"
#include "stages/lower.h"
#include "stages/tasks.h"

#define GROUPS_PER_ROW 0.01

static bool is_order_sensitive(const gf_expr *expr)
{
    return expr->kind == GF_EXPR_CALL && expr->function->flags & GF_ORDER_SENSITIVE;
}

/* An expression that rises in the rows' order. */
static gf_status row_position(gf_ctx *ctx, gf_job *job, gf_flow **flow, gf_expr **out)
{
    const gf_schema *order = (*flow)->order;
    if (order->width == 1)
        return gf_expr_column(ctx, order->fields[0].name, order->fields[0].type, out);
    GF_TRY(gf_flow_restore_order(ctx, job, flow, GF_NO_LIMIT));
    return gf_expr_ordinal(ctx, out);
}

static gf_status add_column(gf_ctx *ctx, gf_column_list *list, const char *name, const gf_expr *expr,
                            gf_expr *position)
{
    GF_AUTO gf_expr *placed = NULL;
    if (is_order_sensitive(expr))
        GF_TRY(gf_expr_typed_call(ctx, expr->function, expr->type, (gf_expr *[]){expr->args[0], position}, 2,
                                  &placed));
    return gf_column_list_add(ctx, list, name, placed ? placed : expr);
}

/* The node over the flow's plan. If order is observed, each group's first position becomes the flow's
 * order column. */
static gf_status make_step(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow *flow,
                           gf_expr *position, gf_plan **out)
{
    GF_AUTO gf_column_list *list = NULL;
    GF_TRY(gf_column_list_new(ctx, &list));
    for (size_t i = 0; i < node->expr_count; i++)
        GF_TRY(add_column(ctx, list, node->schema->fields[i].name, node->exprs[i], position));
    gf_clear(&flow->order);
    GF_TRY(gf_schema_new(ctx, &flow->order));
    if (observed) {
        GF_AUTO gf_expr *first_position = NULL;
        const char *name = NULL;
        GF_TRY(gf_expr_call(ctx, "min", &position, 1, &first_position));
        GF_TRY(gf_flow_name_order_column(ctx, job, flow, &name));
        GF_TRY(gf_column_list_add(ctx, list, name, first_position));
    }
    return gf_plan_aggregate(ctx, flow->plan, list->columns, node->key_count, list->count, out);
}

static bool is_partitioned_for(const gf_flow *flow, const gf_plan *node)
{
    for (size_t p = 0; flow->partition_keys && p < flow->partition_keys->width; p++) {
        bool is_key = false;
        for (size_t k = 0; k < node->key_count; k++)
            is_key |= node->exprs[k]->kind == GF_EXPR_COLUMN &&
                      strcmp(node->exprs[k]->name, flow->partition_keys->fields[p].name) == 0;
        if (!is_key)
            return false;
    }
    return flow->partition_keys && node->key_count > 0;
}

/* Runs a flow that ends in an aggregate as a pre-aggregation, and replaces it with one that merges. */
static gf_status shuffle_states(gf_ctx *ctx, gf_job *job, gf_flow **flow, double input_rows)
{
    const gf_plan *step = (*flow)->plan;
    size_t partitions = step->key_count > 0 ? gf_partition_count(job, input_rows) : 1;
    GF_AUTO gf_shuffle *shuffle = NULL;
    GF_AUTO gf_flow *merging = NULL;
    gf_plan *merge = NULL;
    GF_TRY(gf_execute_shuffle(ctx, job, *flow, GF__SINK__PRE_AGGREGATE, partitions, NULL, &shuffle));
    GF_TRY(gf_flow_from_shuffle(ctx, shuffle, step->inputs[0]->schema, &merging));
    GF_TRY(gf_plan_rebuild(ctx, step, &merging->plan, NULL, &merge));
    gf_flow_advance(merging, &merge, step->key_count > 0 ? merging->rows : 1);
    merging->merges_shuffle = true;
    gf_replace(&merging->order, GF_MOVE((*flow)->order));
    gf_replace(flow, GF_MOVE(merging));
    return GF_OK;
}

static gf_status note_group_keys(gf_ctx *ctx, gf_flow *flow, const gf_plan *node)
{
    gf_clear(&flow->partition_keys);
    GF_TRY(gf_schema_new(ctx, &flow->partition_keys));
    for (size_t k = 0; k < node->key_count; k++)
        GF_TRY(gf_schema_add(ctx, flow->partition_keys, node->schema->fields[k].name,
                             node->schema->fields[k].type));
    return GF_OK;
}

static bool only_counts_distinct(const gf_plan *node)
{
    if (node->expr_count != node->key_count + 1)
        return false;
    const gf_expr *call = node->exprs[node->key_count];
    return call->function->shape == GF_SELECTION && call->function->reducer(call)->distinct;
}

/* Grouping by the value as well spreads the work over all workers, however few keys there are. */
static gf_status count_distinct_in_two_steps(gf_ctx *ctx, const gf_plan *node, gf_plan **out)
{
    size_t keys = node->key_count;
    const gf_field *fields = node->schema->fields;
    GF_AUTO gf_column_list *inner = NULL;
    GF_AUTO gf_column_list *outer = NULL;
    GF_AUTO gf_plan *pairs = NULL;
    GF_TRY(gf_column_list_new(ctx, &inner));
    for (size_t i = 0; i <= keys; i++)
        GF_TRY(gf_column_list_add(ctx, inner, fields[i].name,
                                  i < keys ? node->exprs[i] : node->exprs[i]->args[0]));
    GF_TRY(gf_plan_aggregate(ctx, node->inputs[0], inner->columns, keys + 1, keys + 1, &pairs));

    GF_AUTO gf_expr *value = NULL;
    GF_AUTO gf_expr *count = NULL;
    GF_TRY(gf_expr_column(ctx, fields[keys].name, GF_TYPE(NULL), &value));
    GF_TRY(gf_expr_call(ctx, "count", &value, 1, &count));
    GF_TRY(gf_column_list_new(ctx, &outer));
    GF_TRY(gf_column_list_add_fields(ctx, outer, fields, keys));
    GF_TRY(gf_column_list_add(ctx, outer, fields[keys].name, count));
    return gf_plan_aggregate(ctx, pairs, outer->columns, keys, keys + 1, out);
}

gf_status gf_lower_aggregate(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed, gf_flow **out)
{
    GF_AUTO gf_plan *step = NULL;
    if (only_counts_distinct(node)) {
        GF_TRY(count_distinct_in_two_steps(ctx, node, &step));
        return gf_lower(ctx, job, step, observed, out);
    }
    observed &= node->key_count > 0;
    bool needs_positions = observed;
    for (size_t i = node->key_count; i < node->expr_count; i++)
        needs_positions |= is_order_sensitive(node->exprs[i]);

    GF_AUTO gf_expr *position = NULL;
    GF_TRY(gf_lower(ctx, job, node->inputs[0], needs_positions, out));
    if (needs_positions)
        GF_TRY(row_position(ctx, job, out, &position));
    GF_TRY(make_step(ctx, job, node, observed, *out, position, &step));
    double input_rows = (*out)->rows;
    bool in_place = gf_flow_is_one_task(job, *out) || is_partitioned_for(*out, node);
    gf_flow_advance(*out, &step, node->key_count > 0 ? input_rows * GROUPS_PER_ROW : 1);
    if (!in_place)
        GF_TRY(shuffle_states(ctx, job, out, input_rows));
    return note_group_keys(ctx, *out, node);
}
