/* The plan's constructors, with results that the arena keeps and errors that point at the text. */
#include "sql/binder.h"

#include "functions/evaluator.h"

gf_status gf_binder_adopt(gf_binder *binder, const char *at, gf_status status, void *slot)
{
    GF_TRY(gf_sql_blame(binder->ctx, binder->statement, at, status));
    GF_AUTO void *object = *(void **)slot;
    return gf_arena_keep(binder->ctx, binder->arena, object);
}

gf_status gf_binder_add(gf_binder *binder, gf_sql_list *list, const void *item)
{
    return gf_sql_list_add(binder->ctx, binder->arena, list, item);
}

/* Stops counting, and gives false, once the statement is over its limit. */
static bool count_nodes(gf_binder *binder, const gf_expr *expr)
{
    for (size_t i = 0; i < expr->arg_count; i++)
        if (!count_nodes(binder, expr->args[i]))
            return false;
    return ++binder->expr_nodes <= GF_SQL_MAX_EXPR_NODES;
}

gf_status gf_binder_charge(gf_binder *binder, const char *at, const gf_expr *expr)
{
    if (!count_nodes(binder, expr))
        return gf_binder_fail(binder, at, GF_INVALID,
                              "the query has more than %d terms once its aliases and stars are written out",
                              GF_SQL_MAX_EXPR_NODES);
    return GF_OK;
}

gf_status gf_binder_field(gf_binder *binder, const char *at, const char *field, gf_expr **out)
{
    return gf_binder_adopt(binder, at, gf_expr_column(binder->ctx, field, GF_TYPE(NULL), out), out);
}

gf_status gf_binder_literal(gf_binder *binder, gf_type type, gf_value value, bool untyped, gf_expr **out)
{
    gf_status status = gf_expr_literal(binder->ctx, type, value, untyped, out);
    return gf_binder_adopt(binder, binder->statement->text, status, out);
}

gf_status gf_binder_call(gf_binder *binder, const char *at, const char *function, gf_expr *const *args,
                         size_t count, gf_expr **out)
{
    return gf_binder_adopt(binder, at, gf_expr_call(binder->ctx, function, args, count, out), out);
}

gf_status gf_binder_conjunction(gf_binder *binder, const char *at, gf_sql_list conditions, gf_expr **out)
{
    if (conditions.count != 1)
        return gf_binder_call(binder, at, "and", (gf_expr **)conditions.items, conditions.count, out);
    *out = conditions.items[0];
    return GF_OK;
}

gf_status gf_binder_null_unless(gf_binder *binder, const char *at, gf_expr *condition, gf_expr *value,
                                gf_expr **out)
{
    gf_expr *args[] = {condition, value, NULL};
    GF_TRY(gf_binder_literal(binder, GF_TYPE(NULL), (gf_value){.is_null = true}, false, &args[2]));
    return gf_binder_call(binder, at, "case_when", args, GF_COUNT(args), out);
}

gf_status gf_binder_evaluate(gf_binder *binder, const char *at, const gf_expr *expr, gf_expr **out)
{
    GF_AUTO gf_schema *no_columns = NULL;
    gf_expr *bound = NULL;
    GF_TRY(gf_schema_new(binder->ctx, &no_columns));
    GF_TRY(gf_binder_adopt(binder, at, gf_expr_bind(binder->ctx, expr, no_columns, &bound), &bound));
    return gf_binder_adopt(binder, at, gf_expr_fold(binder->ctx, bound, out), out);
}

gf_status gf_binder_filter(gf_binder *binder, const char *at, gf_sql_list conditions, gf_plan **plan)
{
    if (conditions.count == 0)
        return GF_OK;
    gf_expr *predicate = NULL;
    GF_TRY(gf_binder_conjunction(binder, at, conditions, &predicate));
    return gf_binder_adopt(binder, at, gf_plan_filter(binder->ctx, *plan, predicate, plan), plan);
}

static bool changes_nothing(const gf_schema *schema, const gf_named_expr *columns, size_t count)
{
    if (count != schema->width)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *field = schema->fields[i].name;
        if (columns[i].expr->kind != GF_EXPR_COLUMN || strcmp(columns[i].expr->name, field) != 0 ||
            strcmp(columns[i].name, field) != 0)
            return false;
    }
    return true;
}

gf_status gf_binder_project(gf_binder *binder, const char *at, const gf_named_expr *columns, size_t count,
                            gf_plan **plan)
{
    if (changes_nothing((*plan)->schema, columns, count))
        return GF_OK;
    return gf_binder_adopt(binder, at, gf_plan_project(binder->ctx, *plan, columns, count, plan), plan);
}
