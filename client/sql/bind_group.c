/* GROUP BY, aggregates and HAVING. */
#include "functions/function.h"
#include "sql/binder.h"

static bool aggregates(const gf_sql_select *select)
{
    const gf_ast_query *query = select->query;
    for (size_t i = 0; i < select->terms.count; i++)
        if (((const gf_sql_term *)select->terms.items[i])->expr->has_reductions)
            return true;
    return query->group_by_all || query->group_by.count > 0 || query->having;
}

static bool is_key(const gf_sql_select *select, const gf_expr *expr)
{
    for (size_t i = 0; i < select->keys.count; i++)
        if (gf_expr_equal(select->keys.items[i], expr))
            return true;
    return false;
}

static gf_status bind_key(gf_binder *binder, const gf_sql_select *select, const gf_ast_expr *node,
                          gf_expr **out)
{
    size_t position = 0;
    GF_TRY(gf_bind_position(binder, select, node, &position));
    if (position == GF_NOT_FOUND)
        return gf_bind_row_expr(binder, &select->scope, node, "GROUP BY", out);
    *out = ((const gf_sql_term *)select->terms.items[position])->expr;
    if ((*out)->has_reductions)
        return gf_binder_fail(binder, node->at, GF_INVALID, "an aggregate is not allowed in GROUP BY");
    return GF_OK;
}

static gf_status bind_keys(gf_binder *binder, gf_sql_select *select)
{
    const gf_ast_query *query = select->query;
    for (size_t i = 0; query->group_by_all && i < select->output_count; i++) {
        const gf_expr *output = ((const gf_sql_term *)select->terms.items[i])->expr;
        if (output->has_columns && !output->has_reductions)
            GF_TRY(gf_binder_add(binder, &select->keys, output));
    }
    for (size_t i = 0; i < query->group_by.count; i++) {
        gf_expr *key = NULL;
        GF_TRY(bind_key(binder, select, ((const gf_ast_item *)query->group_by.items[i])->expr, &key));
        GF_TRY(gf_binder_add(binder, &select->keys, key));
    }
    return GF_OK;
}

/* In `SELECT sum(x) AS x ... HAVING x > 0`, x was taken for the column, which grouping puts out of reach.
 * Such a column gives way to the alias of its name. */
static gf_status prefer_aliases(gf_binder *binder, const gf_sql_select *select, const char *at,
                                gf_expr **expr)
{
    const gf_expr *node = *expr;
    if (!node->has_columns || is_key(select, node))
        return GF_OK;
    if (node->kind == GF_EXPR_COLUMN) {
        const gf_sql_term *alias = gf_scope_find_alias(&select->scope, node->name);
        *expr = alias ? alias->expr : *expr;
        return gf_binder_charge(binder, at, *expr);
    }
    if (gf_function_reduces(node->function))
        return GF_OK;

    gf_expr **args = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &args, node->arg_count));
    for (size_t i = 0; i < node->arg_count; i++) {
        args[i] = node->args[i];
        GF_TRY(prefer_aliases(binder, select, at, &args[i]));
    }
    gf_status status =
        gf_expr_typed_call(binder->ctx, node->function, node->type, args, node->arg_count, expr);
    return gf_binder_adopt(binder, at, status, expr);
}

static gf_status group_terms(gf_binder *binder, const gf_sql_select *select, gf_sql_list terms, gf_plan **out)
{
    gf_named_expr *columns = NULL;
    GF_TRY(gf_binder_name_terms(binder, terms, &columns));
    return gf_plan_group_by(binder->ctx, select->plan, (gf_expr **)select->keys.items, select->keys.count,
                            columns, terms.count, out);
}

/* Finds the term that made grouping fail, by trying each alone. */
static gf_status blame_term(gf_binder *binder, const gf_sql_select *select, gf_sql_list terms,
                            gf_status status)
{
    for (size_t i = 0; status == GF_INVALID && i < terms.count; i++) {
        GF_AUTO gf_plan *unused = NULL;
        gf_status alone = group_terms(binder, select, (gf_sql_list){&terms.items[i], 1}, &unused);
        GF_TRY(gf_sql_blame(binder->ctx, binder->statement, ((gf_sql_term *)terms.items[i])->at, alone));
    }
    return gf_sql_blame(binder->ctx, binder->statement, select->query->at, status);
}

/* The projection that comes with the aggregate is taken apart, so that HAVING can go between the two: an
 * output must not fail on a group that HAVING drops. */
static gf_status aggregate(gf_binder *binder, gf_sql_select *select, gf_sql_list terms)
{
    gf_plan *projection = NULL;
    gf_status status = group_terms(binder, select, terms, &projection);
    if (status != GF_OK)
        return blame_term(binder, select, terms, status);
    GF_TRY(gf_binder_adopt(binder, select->query->at, GF_OK, &projection));
    select->plan = projection->inputs[0];
    for (size_t i = 0; i < terms.count; i++)
        ((gf_sql_term *)terms.items[i])->expr = projection->exprs[i];
    return GF_OK;
}

gf_status gf_bind_grouping(gf_binder *binder, gf_sql_select *select)
{
    if (!aggregates(select))
        return GF_OK;
    GF_TRY(bind_keys(binder, select));

    const gf_ast_expr *condition = select->query->having;
    gf_sql_term having = {.at = condition ? condition->start : NULL, .name = "having"};
    gf_sql_list terms = select->terms;
    if (condition) {
        GF_TRY(gf_bind_expr(binder, &select->scope, condition, &having.expr));
        GF_TRY(gf_binder_add(binder, &terms, &having));
    }
    for (size_t i = select->output_count; i < terms.count; i++) {
        gf_sql_term *term = terms.items[i];
        GF_TRY(prefer_aliases(binder, select, term->at, &term->expr));
    }
    GF_TRY(aggregate(binder, select, terms));
    gf_sql_list conditions = {(void **)&having.expr, condition ? 1 : 0};
    return gf_binder_filter(binder, having.at, conditions, &select->plan);
}
