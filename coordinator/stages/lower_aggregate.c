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

/* Replaces the flow that made the shuffle with one that merges it. */
static gf_status merge_states(gf_ctx *ctx, gf_flow **flow, const gf_shuffle *shuffle)
{
    const gf_plan *step = (*flow)->plan;
    GF_AUTO gf_flow *merging = NULL;
    gf_plan *merge = NULL;
    GF_TRY(gf_flow_from_shuffle(ctx, shuffle, step->inputs[0]->schema, &merging));
    GF_TRY(gf_plan_rebuild(ctx, step, &merging->plan, NULL, &merge));
    gf_flow_advance(merging, &merge, step->key_count > 0 ? merging->rows : 1);
    merging->merges_shuffle = true;
    gf_replace(&merging->order, GF_MOVE((*flow)->order));
    gf_replace(flow, GF_MOVE(merging));
    return GF_OK;
}

/* A flow of one row, for an aggregate without keys whose results the coordinator has found. */
static gf_status flow_of_results(gf_ctx *ctx, const gf_column_list *results, gf_flow **flow)
{
    GF_AUTO gf_plan *unit = NULL;
    gf_clear(flow);
    GF_TRY(gf_plan_unit(ctx, &unit));
    GF_TRY(gf_flow_new(ctx, unit, flow));
    return gf_flow_project(ctx, *flow, results->columns, results->count);
}

static gf_status add_result(gf_ctx *ctx, gf_column_list *results, const gf_field *field, gf_value value)
{
    GF_AUTO gf_expr *literal = NULL;
    GF_TRY(gf_expr_literal(ctx, field->type, value, false, &literal));
    return gf_column_list_add(ctx, results, field->name, literal);
}

static gf_status reduce_alone(gf_ctx *ctx, gf_job *job, const gf_plan *stored, const gf_field *field,
                              gf_expr *call, gf_column_list *results)
{
    GF_AUTO gf_plan *alone = NULL;
    GF_AUTO gf_block *block = NULL;
    gf_value value;
    if (call->function->reducer(call)->pick) {
        GF_TRY(gf_find_quantile(ctx, job, stored, call, &value));
    } else {
        GF_TRY(gf_plan_aggregate(ctx, stored, &(gf_named_expr){field->name, call}, 0, 1, &alone));
        GF_TRY(gf_fetch_plan(ctx, job, alone, &block));
        value = gf_column_value(block->columns[0], 0);
    }
    return add_result(ctx, results, field, value);
}

/* For selections of whole columns with many distinct values: the input is stored where it is read, and each
 * reduction then distributes in its own way. */
static gf_status reduce_one_by_one(gf_ctx *ctx, gf_job *job, const gf_plan *node, gf_flow **flow)
{
    GF_AUTO gf_plan *stored = NULL;
    GF_AUTO gf_column_list *results = NULL;
    GF_TRY(gf_flow_store_in_order(ctx, job, flow, node->inputs[0]->schema));
    GF_TRY(gf_plan_source(ctx, GF_PLAN_FRAME, (*flow)->grid, (*flow)->grid->schema, NULL, &stored));
    GF_TRY(gf_column_list_new(ctx, &results));
    for (size_t i = 0; i < node->expr_count; i++)
        GF_TRY(reduce_alone(ctx, job, stored, &node->schema->fields[i], node->exprs[i], results));
    return flow_of_results(ctx, results, flow);
}

static bool only_counts_known_rows(const gf_plan *node, const gf_flow *flow)
{
    bool only_counts = node->key_count == 0 && flow->keeps_source_rows;
    for (size_t i = 0; only_counts && i < node->expr_count; i++)
        only_counts = node->exprs[i]->arg_count == 0;
    return only_counts;
}

static gf_status report_known_rows(gf_ctx *ctx, const gf_plan *node, gf_flow **flow)
{
    GF_AUTO gf_column_list *results = NULL;
    GF_TRY(gf_column_list_new(ctx, &results));
    for (size_t i = 0; i < node->expr_count; i++)
        GF_TRY(add_result(ctx, results, &node->schema->fields[i], (gf_value){.u = (uint64_t)(*flow)->rows}));
    return flow_of_results(ctx, results, flow);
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

static gf_status aggregate_flow(gf_ctx *ctx, gf_job *job, const gf_plan *node, bool observed,
                                gf_expr *position, gf_flow **flow)
{
    GF_AUTO gf_flow *input = GF_MOVE(*flow);
    GF_AUTO gf_plan *step = NULL;
    GF_TRY(gf_flow_copy(ctx, input, flow));
    GF_TRY(make_step(ctx, job, node, observed, *flow, position, &step));
    gf_flow_advance(*flow, &step, node->key_count > 0 ? input->rows * GROUPS_PER_ROW : 1);
    if (gf_flow_is_one_task(job, input) || is_partitioned_for(input, node))
        return note_group_keys(ctx, *flow, node);

    /* Without keys there is one partition, which is no place for a column unless it shrinks to counts. */
    GF_AUTO gf_shuffle *shuffle = NULL;
    size_t partitions = node->key_count > 0 ? gf_partition_count(job, input->rows) : 1;
    (*flow)->must_shrink = node->key_count == 0;
    GF_TRY(gf_execute_shuffle(ctx, job, *flow, GF__SINK__PRE_AGGREGATE, partitions, NULL, &shuffle));
    if ((*flow)->must_shrink && shuffle->unfolded_rows > 0) {
        gf_clear(&shuffle);
        gf_replace(flow, GF_MOVE(input));
        return reduce_one_by_one(ctx, job, node, flow);
    }
    GF_TRY(merge_states(ctx, flow, shuffle));
    return note_group_keys(ctx, *flow, node);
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
    if (only_counts_known_rows(node, *out))
        return report_known_rows(ctx, node, out);
    if (needs_positions)
        GF_TRY(row_position(ctx, job, out, &position));
    return aggregate_flow(ctx, job, node, observed, position, out);
}
