/* Expressions: from the syntax tree to calls of the registry's functions. */
#include <errno.h>
#include <stdlib.h>

#include "sql/binder.h"

enum { MAX_NODE_CHECKS = 1000000 };

typedef struct {
    gf_binder *binder;
    const gf_sql_scope *scope;
    bool checks_each_node;
} translation;

static gf_status translate(const translation *task, const gf_ast_expr *node, gf_expr **out);

static gf_status make_string(gf_binder *binder, const char *text, gf_expr **out)
{
    gf_value value = {.s = gf_string_of(text, strlen(text))};
    return gf_binder_literal(binder, GF_TYPE(STRING), value, true, out);
}

static gf_status make_cast(gf_binder *binder, const char *at, gf_expr *arg, gf_type type, bool strict,
                           gf_expr **out)
{
    return gf_binder_adopt(binder, at, gf_expr_cast(binder->ctx, arg, type, strict, out), out);
}

/* Through the engine's cast, because strtod follows the locale. */
static gf_status make_float(gf_binder *binder, const gf_ast_expr *node, gf_expr **out)
{
    gf_expr *expr = NULL;
    GF_TRY(make_string(binder, node->name, &expr));
    GF_TRY(make_cast(binder, node->at, expr, GF_TYPE(FLOAT64), true, &expr));
    GF_TRY(gf_binder_evaluate(binder, node->at, expr, &expr));
    return gf_binder_literal(binder, GF_TYPE(FLOAT64), expr->value, true, out);
}

static gf_status make_number(gf_binder *binder, const gf_ast_expr *node, gf_expr **out)
{
    if (strpbrk(node->name, ".eE"))
        return make_float(binder, node, out);
    errno = 0;
    gf_value value = {.i = strtoll(node->name, NULL, 10)};
    if (errno == 0)
        return gf_binder_literal(binder, GF_TYPE(INT64), value, true, out);
    errno = 0;
    value.u = strtoull(node->name, NULL, 10);
    if (errno == 0 && node->name[0] != '-')
        return gf_binder_literal(binder, GF_TYPE(UINT64), value, false, out);
    return gf_binder_fail(binder, node->at, GF_INVALID,
                          "this integer does not fit in 64 bits; add .0 to make it a float");
}

static gf_status make_duration(gf_binder *binder, const gf_ast_expr *interval, gf_expr **out)
{
    return gf_binder_literal(binder, GF_TEMPORAL(DURATION, MICRO), interval->value, false, out);
}

static bool has_months(const gf_ast_expr *node)
{
    return node->kind == GF_AST_INTERVAL && node->months != 0;
}

/* Whether this is x + months, x - months or months + x. */
static bool shifts_by_months(const gf_ast_expr *node)
{
    if (node->kind != GF_AST_OPERATOR)
        return false;
    if (!strcmp(node->name, "add"))
        return has_months(node->args.items[0]) || has_months(node->args.items[1]);
    return !strcmp(node->name, "subtract") && has_months(node->args.items[1]);
}

/* Months first and then the rest, even if that is zero: adding it turns a date into a timestamp, as any
 * other interval does. */
static gf_status translate_month_shift(const translation *task, const gf_ast_expr *node, gf_expr **out)
{
    gf_binder *binder = task->binder;
    size_t side = has_months(node->args.items[1]);
    const gf_ast_expr *interval = node->args.items[side];
    gf_value months = {.i = strcmp(node->name, "add") == 0 ? interval->months : -interval->months};

    gf_expr *args[2] = {0};
    GF_TRY(translate(task, node->args.items[1 - side], &args[0]));
    GF_TRY(gf_binder_literal(binder, GF_TYPE(INT64), months, true, &args[1]));
    GF_TRY(gf_binder_call(binder, node->at, "add_months", args, 2, &args[0]));
    GF_TRY(make_duration(binder, interval, &args[1]));
    return gf_binder_call(binder, node->at, node->name, args, 2, out);
}

static gf_status make_between(gf_binder *binder, const char *at, gf_expr **args, gf_expr **out)
{
    gf_expr *bounds[2] = {0};
    GF_TRY(gf_binder_call(binder, at, "greater_equal", (gf_expr *[]){args[0], args[1]}, 2, &bounds[0]));
    GF_TRY(gf_binder_call(binder, at, "less_equal", (gf_expr *[]){args[0], args[2]}, 2, &bounds[1]));
    return gf_binder_call(binder, at, "and", bounds, 2, out);
}

static gf_status make_switch(gf_binder *binder, const gf_ast_expr *node, gf_expr **args, gf_expr **out)
{
    for (size_t i = 1; i + 1 < node->args.count; i += 2)
        GF_TRY(gf_binder_call(binder, node->at, "equal", (gf_expr *[]){args[0], args[i]}, 2, &args[i]));
    return gf_binder_call(binder, node->at, "case_when", args + 1, node->args.count - 1, out);
}

/* DATE '...' and its like are evaluated now, so that a wrong one is shown in its place. */
static gf_status make_written_cast(gf_binder *binder, const gf_ast_expr *node, gf_expr *arg, gf_expr **out)
{
    GF_TRY(make_cast(binder, node->at, arg, node->type, !node->lenient, out));
    bool is_temporal = node->type.id == GF_TYPE_DATE || node->type.unit != GF_UNIT_NONE;
    return is_temporal && arg->kind == GF_EXPR_LITERAL ? gf_binder_evaluate(binder, node->at, *out, out)
                                                       : GF_OK;
}

static gf_status translate_compound(const translation *task, const gf_ast_expr *node, gf_expr **out)
{
    gf_binder *binder = task->binder;
    if (shifts_by_months(node))
        return translate_month_shift(task, node, out);

    gf_expr **args = NULL, *filter = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &args, node->args.count));
    for (size_t i = 0; i < node->args.count; i++)
        GF_TRY(translate(task, node->args.items[i], &args[i]));
    if (node->filter)
        GF_TRY(translate(task, node->filter, &filter));

    switch (node->kind) {
    case GF_AST_CALL:
        return gf_bind_call(binder, node, args, filter, out);
    case GF_AST_CAST:
        return make_written_cast(binder, node, args[0], out);
    case GF_AST_BETWEEN:
        return make_between(binder, node->at, args, out);
    case GF_AST_SWITCH:
        return make_switch(binder, node, args, out);
    default:
        return gf_binder_call(binder, node->at, node->name, args, node->args.count, out);
    }
}

static gf_status translate_node(const translation *task, const gf_ast_expr *node, gf_expr **out)
{
    gf_binder *binder = task->binder;
    switch (node->kind) {
    case GF_AST_COLUMN:
        return gf_scope_resolve(binder, task->scope, node, out);
    case GF_AST_NUMBER:
        return make_number(binder, node, out);
    case GF_AST_STRING:
        return make_string(binder, node->name, out);
    case GF_AST_CONSTANT:
        return gf_binder_literal(binder, node->type, node->value, false, out);
    case GF_AST_INTERVAL:
        if (has_months(node))
            return gf_binder_fail(
                binder, node->at, GF_UNSUPPORTED,
                "an interval of months or years is not supported here; it can be added to or "
                "subtracted from a date or timestamp");
        return make_duration(binder, node, out);
    default:
        return translate_compound(task, node, out);
    }
}

static gf_status check_types(const translation *task, const gf_expr *expr)
{
    GF_AUTO gf_expr *bound = NULL;
    return gf_expr_bind(task->binder->ctx, expr, task->scope->schema, &bound);
}

static gf_status translate(const translation *task, const gf_ast_expr *node, gf_expr **out)
{
    GF_TRY(translate_node(task, node, out));
    if (!task->checks_each_node)
        return GF_OK;
    return gf_sql_blame(task->binder->ctx, task->binder->statement, node->at, check_types(task, *out));
}

gf_status gf_bind_expr(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node, gf_expr **out)
{
    translation task = {binder, scope, .checks_each_node = false};
    GF_TRY(translate(&task, node, out));
    size_t nodes_before = binder->expr_nodes;
    GF_TRY(gf_binder_charge(binder, node->at, *out));
    gf_status status = scope->schema ? check_types(&task, *out) : GF_OK;
    if (status != GF_INVALID && status != GF_UNSUPPORTED && status != GF_COMPUTE)
        return status;
    /* Checking every node takes quadratic time, so it is done only to find where an error is, and not in
     * a huge expression. */
    if ((binder->expr_nodes - nodes_before) * (*out)->depth > MAX_NODE_CHECKS)
        return gf_sql_blame(binder->ctx, binder->statement, node->start, status);
    task.checks_each_node = true;
    return translate(&task, node, out);
}

gf_status gf_bind_row_expr(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                           const char *clause, gf_expr **out)
{
    GF_TRY(gf_bind_expr(binder, scope, node, out));
    if ((*out)->has_reductions)
        return gf_binder_fail(binder, node->start, GF_INVALID, "an aggregate is not allowed in %s%s", clause,
                              strcmp(clause, "WHERE") == 0 ? "; use HAVING" : "");
    return GF_OK;
}
