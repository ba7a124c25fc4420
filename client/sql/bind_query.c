/* A query's clauses, in the order in which they run. */
#include <strings.h>

#include "sql/binder.h"

/* `first` is where this WITH's own names start among those in sight. */
static gf_status bind_named_query(gf_binder *binder, const gf_ast_source *source, size_t first)
{
    for (size_t i = first; i < binder->named_queries.count; i++) {
        const gf_sql_named_query *earlier = binder->named_queries.items[i];
        if (!strcasecmp(earlier->source->alias, source->alias))
            return gf_binder_fail(binder, source->at, GF_INVALID, "WITH names \"%s\" twice", source->alias);
    }
    gf_sql_named_query *named = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &named, 1));
    named->source = source;
    GF_TRY(gf_bind_query(binder, source->query, &named->plan));
    GF_TRY(gf_bind_column_aliases(binder, source, &named->plan));
    return gf_binder_add(binder, &binder->named_queries, named);
}

static gf_status bind_from(gf_binder *binder, const gf_ast_query *query, gf_sql_list *relations)
{
    gf_sql_relation *relation = NULL;
    for (size_t i = 0; i < query->from.count; i++) {
        GF_TRY(gf_bind_source(binder, query->from.items[i], &relation));
        GF_TRY(gf_binder_add(binder, relations, relation));
    }
    if (relation)
        return GF_OK;
    GF_TRY(GF_BINDER_NEW(binder, &relation, 1));
    GF_TRY(gf_binder_adopt(binder, query->at, gf_plan_unit(binder->ctx, &relation->plan), &relation->plan));
    return gf_binder_add(binder, relations, relation);
}

/* WHERE may use aliases and supply join keys, so the select list is bound before the joins are made. */
static gf_status bind_rows(gf_binder *binder, gf_sql_select *select)
{
    const gf_ast_query *query = select->query;
    gf_sql_list relations = {0};
    gf_expr *condition = NULL;
    GF_TRY(bind_from(binder, query, &relations));
    GF_TRY(gf_bind_joint_scope(binder, relations, &select->scope));
    GF_TRY(gf_bind_select_list(binder, select));
    if (query->where)
        GF_TRY(gf_bind_row_expr(binder, &select->scope, query->where, "WHERE", &condition));
    const char *at = query->where ? query->where->start : query->at;
    return gf_bind_inner_joins(binder, at, relations, condition, &select->plan);
}

/* The plan's first `count` columns, as they are. */
static gf_status leading_columns(gf_binder *binder, const gf_sql_select *select, size_t count,
                                 gf_named_expr **out)
{
    GF_TRY(GF_BINDER_NEW(binder, out, count));
    for (size_t i = 0; i < count; i++) {
        gf_named_expr *column = &(*out)[i];
        column->name = select->plan->schema->fields[i].name;
        GF_TRY(gf_binder_field(binder, select->query->at, column->name, &column->expr));
    }
    return GF_OK;
}

/* A sort key that is not selected is taken from the first of the equal rows. */
static gf_status bind_distinct(gf_binder *binder, gf_sql_select *select)
{
    const char *at = select->query->at;
    gf_named_expr *columns = NULL;
    GF_TRY(leading_columns(binder, select, select->terms.count, &columns));
    for (size_t i = select->output_count; i < select->terms.count; i++)
        GF_TRY(gf_binder_call(binder, at, "first", (gf_expr *[]){columns[i].expr}, 1, &columns[i].expr));
    gf_status status = gf_plan_aggregate(binder->ctx, select->plan, columns, select->output_count,
                                         select->terms.count, &select->plan);
    return gf_binder_adopt(binder, at, status, &select->plan);
}

/* Leaves `out` alone if the clause is absent or null. */
static gf_status bind_row_count(gf_binder *binder, const gf_ast_expr *node, const char *clause, uint64_t *out)
{
    if (!node)
        return GF_OK;
    gf_expr *count = NULL;
    GF_TRY(gf_bind_expr(binder, &(gf_sql_scope){0}, node, &count));
    if (!count->has_columns && !count->has_reductions && !count->has_whole_column_calls)
        GF_TRY(gf_binder_evaluate(binder, node->at, count, &count));
    if (count->kind == GF_EXPR_LITERAL && count->value.is_null)
        return GF_OK;
    if (count->kind != GF_EXPR_LITERAL || !gf_type_is_integer(count->type) || count->value.i < 0)
        return gf_binder_fail(binder, node->start, GF_INVALID,
                              "%s takes a constant whole number that is not negative", clause);
    *out = count->value.u;
    return GF_OK;
}

static gf_status bind_sort(gf_binder *binder, gf_sql_select *select, uint64_t limit)
{
    const char *at = select->query->at;
    gf_expr **keys = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &keys, select->sort_count));
    for (size_t i = 0; i < select->sort_count; i++)
        GF_TRY(
            gf_binder_field(binder, at, select->plan->schema->fields[select->sort_terms[i]].name, &keys[i]));
    gf_status status = gf_plan_sort(binder->ctx, select->plan, keys, select->sort_orders, select->sort_count,
                                    limit, &select->plan);
    return gf_binder_adopt(binder, at, status, &select->plan);
}

static gf_status bind_order_and_limit(gf_binder *binder, gf_sql_select *select)
{
    uint64_t limit = GF_NO_LIMIT, offset = 0;
    GF_TRY(bind_row_count(binder, select->query->limit, "LIMIT", &limit));
    GF_TRY(bind_row_count(binder, select->query->offset, "OFFSET", &offset));
    bool sorts = select->sort_count > 0;
    if (sorts)
        GF_TRY(bind_sort(binder, select, limit == GF_NO_LIMIT ? limit : offset + limit));
    if (offset == 0 && (sorts || limit == GF_NO_LIMIT))
        return GF_OK;
    gf_status status = gf_plan_slice(binder->ctx, select->plan, (int64_t)offset, limit, &select->plan);
    return gf_binder_adopt(binder, select->query->at, status, &select->plan);
}

static gf_status bind_select(gf_binder *binder, gf_sql_select *select)
{
    const char *at = select->query->at;
    gf_named_expr *columns = NULL;
    GF_TRY(bind_rows(binder, select));
    GF_TRY(gf_bind_order_by(binder, select));
    GF_TRY(gf_bind_grouping(binder, select));
    GF_TRY(gf_binder_name_terms(binder, select->terms, &columns));
    GF_TRY(gf_binder_project(binder, at, columns, select->terms.count, &select->plan));
    if (select->query->distinct)
        GF_TRY(bind_distinct(binder, select));
    GF_TRY(bind_order_and_limit(binder, select));
    GF_TRY(leading_columns(binder, select, select->output_count, &columns));
    return gf_binder_project(binder, at, columns, select->output_count, &select->plan);
}

gf_status gf_bind_query(gf_binder *binder, const gf_ast_query *query, gf_plan **out)
{
    size_t outer_names = binder->named_queries.count;
    for (size_t i = 0; i < query->with.count; i++)
        GF_TRY(bind_named_query(binder, query->with.items[i], outer_names));
    gf_sql_select select = {.query = query};
    GF_TRY(bind_select(binder, &select));
    binder->named_queries.count = outer_names;
    *out = select.plan;
    return GF_OK;
}
