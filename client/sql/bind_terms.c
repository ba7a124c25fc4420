/* The select list, and ORDER BY, which refers to it or extends it. */
#include <stdlib.h>
#include <strings.h>

#include "sql/binder.h"

static gf_status add_term(gf_binder *binder, gf_sql_select *select, gf_sql_term term)
{
    gf_sql_term *added = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &added, 1));
    *added = term;
    if (term.aliased)
        GF_TRY(gf_scope_add_alias(binder, &select->scope, added));
    return gf_binder_add(binder, &select->terms, added);
}

typedef int (*name_comparison)(const char *a, const char *b);

/* An unqualified name excludes that column of every table. Gives whether any went. */
static bool exclude(const gf_ast_expr *exclusion, name_comparison compare, gf_sql_list *columns)
{
    size_t count = columns->count;
    columns->count = 0;
    for (size_t i = 0; i < count; i++) {
        gf_sql_column *column = columns->items[i];
        if (compare(exclusion->name, column->name) != 0 ||
            (exclusion->table && strcasecmp(exclusion->table, column->table) != 0))
            columns->items[columns->count++] = column;
    }
    return columns->count < count;
}

static gf_status list_star_columns(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *star,
                                   gf_sql_list *columns)
{
    for (size_t i = 0; i < scope->columns.count; i++) {
        const gf_sql_column *column = scope->columns.items[i];
        if (star->table ? !strcasecmp(star->table, column->table) : column->unqualified != NULL)
            GF_TRY(gf_binder_add(binder, columns, column));
    }
    if (columns->count > 0)
        return GF_OK;
    return star->table ? gf_scope_unknown(binder, scope, star)
                       : gf_binder_fail(binder, star->at, GF_INVALID, "* needs a FROM clause with columns");
}

static gf_status expand_star(gf_binder *binder, gf_sql_select *select, const gf_ast_expr *star)
{
    gf_sql_list columns = {0};
    GF_TRY(list_star_columns(binder, &select->scope, star, &columns));
    for (size_t i = 0; i < star->args.count; i++) {
        const gf_ast_expr *exclusion = star->args.items[i];
        if (!exclude(exclusion, strcmp, &columns) && !exclude(exclusion, strcasecmp, &columns))
            return gf_scope_unknown(binder, &(gf_sql_scope){.columns = columns}, exclusion);
    }
    for (size_t i = 0; i < columns.count; i++) {
        const gf_sql_column *column = columns.items[i];
        gf_sql_term term = {.at = star->at, .name = column->name};
        GF_TRY(gf_binder_field(binder, star->at, (star->table ? column : column->unqualified)->field,
                               &term.expr));
        GF_TRY(gf_binder_charge(binder, star->at, term.expr));
        GF_TRY(add_term(binder, select, term));
    }
    return GF_OK;
}

/* A column keeps its table's spelling, however the query wrote it. */
static gf_status name_term(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                           const char **out)
{
    if (node->kind != GF_AST_COLUMN)
        return gf_ast_default_name(binder->ctx, binder->arena, node, out);
    gf_sql_column *column = NULL;
    if (node->table || !gf_scope_find_alias(scope, node->name))
        GF_TRY(gf_scope_find_column(binder, scope, node, &column));
    *out = column ? column->name : node->name;
    return GF_OK;
}

static gf_status bind_term(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_item *item,
                           gf_sql_term *out)
{
    *out = (gf_sql_term){.at = item->expr->start, .name = item->alias, .aliased = item->alias != NULL};
    GF_TRY(gf_bind_expr(binder, scope, item->expr, &out->expr));
    return item->alias ? GF_OK : name_term(binder, scope, item->expr, &out->name);
}

gf_status gf_bind_select_list(gf_binder *binder, gf_sql_select *select)
{
    for (size_t i = 0; i < select->query->select.count; i++) {
        const gf_ast_item *item = select->query->select.items[i];
        gf_sql_term term = {0};
        if (item->expr->kind == GF_AST_STAR) {
            GF_TRY(expand_star(binder, select, item->expr));
        } else {
            GF_TRY(bind_term(binder, &select->scope, item, &term));
            GF_TRY(add_term(binder, select, term));
        }
    }
    select->output_count = select->terms.count;
    if (select->output_count == 0)
        return gf_binder_fail(binder, select->query->at, GF_INVALID, "EXCLUDE leaves nothing to select");
    return GF_OK;
}

gf_status gf_bind_position(gf_binder *binder, const gf_sql_select *select, const gf_ast_expr *node,
                           size_t *out)
{
    *out = GF_NOT_FOUND;
    if (node->kind != GF_AST_NUMBER)
        return GF_OK;
    char *end = NULL;
    long long position = strtoll(node->name, &end, 10);
    if (*end != '\0' || position < 1 || (size_t)position > select->output_count)
        return gf_binder_fail(binder, node->at, GF_INVALID,
                              "a number here is a position in the select list, from 1 to %zu",
                              select->output_count);
    *out = (size_t)position - 1;
    return GF_OK;
}

static size_t find_equal_term(const gf_sql_select *select, const gf_expr *expr)
{
    for (size_t i = 0; i < select->terms.count; i++)
        if (gf_expr_equal(((const gf_sql_term *)select->terms.items[i])->expr, expr))
            return i;
    return GF_NOT_FOUND;
}

/* In ORDER BY a name alone means a result column before an input column: the latest alias, or else the only
 * output of that name. */
static size_t find_named_output(const gf_sql_select *select, const char *name, name_comparison compare)
{
    size_t found = GF_NOT_FOUND;
    bool ambiguous = false;
    for (size_t i = select->output_count; i-- > 0;) {
        const gf_sql_term *term = select->terms.items[i];
        if (compare(term->name, name) != 0)
            continue;
        if (term->aliased)
            return i;
        if (found != GF_NOT_FOUND)
            ambiguous |= !gf_expr_equal(((const gf_sql_term *)select->terms.items[found])->expr, term->expr);
        found = i;
    }
    return ambiguous ? GF_NOT_FOUND : found;
}

static gf_status bind_sort_key(gf_binder *binder, gf_sql_select *select, const gf_ast_item *item, size_t *out)
{
    const gf_ast_expr *node = item->expr;
    if (node->kind == GF_AST_STRING)
        return gf_binder_fail(binder, node->at, GF_INVALID,
                              "ORDER BY a string sorts nothing; a name takes double quotes");
    GF_TRY(gf_bind_position(binder, select, node, out));
    if (node->kind == GF_AST_COLUMN && !node->table) {
        *out = find_named_output(select, node->name, strcmp);
        if (*out == GF_NOT_FOUND)
            *out = find_named_output(select, node->name, strcasecmp);
    }
    if (*out != GF_NOT_FOUND)
        return GF_OK;

    gf_sql_term term = {0};
    GF_TRY(bind_term(binder, &select->scope, item, &term));
    *out = find_equal_term(select, term.expr);
    if (*out != GF_NOT_FOUND)
        return GF_OK;
    *out = select->terms.count;
    return add_term(binder, select, term);
}

gf_status gf_bind_order_by(gf_binder *binder, gf_sql_select *select)
{
    const gf_ast_query *query = select->query;
    select->sort_count = query->order_by_all ? select->output_count : query->order_by.count;
    GF_TRY(GF_BINDER_NEW(binder, &select->sort_terms, select->sort_count));
    GF_TRY(GF_BINDER_NEW(binder, &select->sort_orders, select->sort_count));
    for (size_t i = 0; i < select->sort_count; i++) {
        const gf_ast_item *item = query->order_by_all ? NULL : query->order_by.items[i];
        select->sort_orders[i] = item ? item->order : query->order_of_all;
        select->sort_terms[i] = i;
        if (item)
            GF_TRY(bind_sort_key(binder, select, item, &select->sort_terms[i]));
    }
    return GF_OK;
}
