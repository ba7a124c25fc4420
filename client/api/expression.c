#include "api/expression.h"

#include <stdarg.h>

#include "base/utf8.h"
#include "sql/sql.h"

/* Immutable and reference-counted, outside any session's budget. */
struct gf_expression {
    gf_expr *tree;
    char *alias;
    gf_error *error;
};

static const gf_expression out_of_memory = {.error = (gf_error *)&gf_error_out_of_memory};

static void destroy_expression(void *object)
{
    gf_expression *expression = object;
    gf_unref(expression->tree);
    gf_unref(expression->alias);
    gf_error_free(expression->error);
}

/* Takes over what a constructor made, or carries its failure. */
static gf_expression *wrap(gf_ctx *ctx, gf_status status, gf_expr *tree, char *alias)
{
    gf_expression parts = {tree, alias, gf_error_from(ctx, status)};
    gf_expression *expression;
    if (GF_NEW(ctx, &expression, destroy_expression) != GF_OK) {
        destroy_expression(&parts);
        return (gf_expression *)&out_of_memory;
    }
    *expression = parts;
    return expression;
}

gf_expression *gf_expression_copy(const gf_expression *expression)
{
    return expression == &out_of_memory ? (gf_expression *)expression : gf_ref(expression);
}

void gf_expression_free(gf_expression *expression)
{
    if (expression != &out_of_memory)
        gf_unref(expression);
}

void gf_expression_free_all(gf_expression *const *expressions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gf_expression_free(expressions[i]);
}

gf_status gf_expression_tree(gf_ctx *ctx, const gf_expression *expression, gf_expr **out)
{
    if (!expression)
        return gf_fail(ctx, GF_INVALID, "an expression is NULL");
    if (expression->error)
        GF_TRY(gf_error_raise(ctx, expression->error));
    *out = expression->tree;
    return GF_OK;
}

gf_status gf_expression_trees(gf_ctx *ctx, gf_expression *const *expressions, size_t count, gf_expr **out)
{
    for (size_t i = 0; i < count; i++)
        GF_TRY(gf_expression_tree(ctx, expressions[i], &out[i]));
    return GF_OK;
}

static gf_status name_column(gf_ctx *ctx, gf_arena *arena, const gf_expression *expression, const char **out)
{
    if (expression->alias || expression->tree->kind == GF_EXPR_COLUMN) {
        *out = expression->alias ? expression->alias : expression->tree->name;
        return GF_OK;
    }
    GF_AUTO_TEXT gf_text text = {0};
    GF_TRY(gf_expr_format(ctx, expression->tree, &text));
    GF_TRY(gf_arena_keep(ctx, arena, text.data));
    *out = text.data;
    return GF_OK;
}

gf_status gf_expression_columns(gf_ctx *ctx, gf_arena *arena, gf_expression *const *expressions, size_t count,
                                gf_named_expr *out)
{
    for (size_t i = 0; i < count; i++) {
        GF_TRY(gf_expression_tree(ctx, expressions[i], &out[i].expr));
        GF_TRY(name_column(ctx, arena, expressions[i], &out[i].name));
    }
    return GF_OK;
}

gf_expression *gf_col(const char *name)
{
    gf_ctx ctx = {0};
    gf_expr *tree = NULL;
    gf_status status = gf_expr_column(&ctx, name, GF_TYPE(NULL), &tree);
    return wrap(&ctx, status, tree, NULL);
}

static gf_expression *literal(gf_type type, gf_value value, bool untyped)
{
    gf_ctx ctx = {0};
    gf_expr *tree = NULL;
    gf_status status = gf_expr_literal(&ctx, type, value, untyped, &tree);
    return wrap(&ctx, status, tree, NULL);
}

gf_expression *gf_lit_int(int64_t value)
{
    return literal(GF_TYPE(INT64), (gf_value){.i = value}, true);
}

gf_expression *gf_lit_float(double value)
{
    return literal(GF_TYPE(FLOAT64), (gf_value){.f = value}, true);
}

gf_expression *gf_lit_string(const char *value)
{
    if (!gf_utf8_is_valid(GF_CPU_BASE, value, strlen(value))) {
        gf_ctx ctx = {0};
        return wrap(&ctx, gf_fail(&ctx, GF_INVALID, "a string literal is not valid UTF-8"), NULL, NULL);
    }
    return literal(GF_TYPE(STRING), (gf_value){.s = gf_string_of(value, strlen(value))}, true);
}

gf_expression *gf_lit_bool(bool value)
{
    return literal(GF_TYPE(BOOL), (gf_value){.u = value}, false);
}

gf_expression *gf_lit_null(void)
{
    return literal(GF_TYPE(NULL), (gf_value){.is_null = true}, false);
}

static gf_status make_call(gf_ctx *ctx, const char *function, gf_expression *const *args, size_t count,
                           gf_expr **out)
{
    GF_AUTO gf_expr **trees = NULL;
    GF_TRY(GF_ARRAY(ctx, &trees, count));
    GF_TRY(gf_expression_trees(ctx, args, count, trees));
    return gf_expr_call(ctx, function, trees, count, out);
}

gf_expression *gf_call_array(const char *function, gf_expression *const *args, size_t count)
{
    gf_ctx ctx = {0};
    gf_expr *tree = NULL;
    gf_status status = make_call(&ctx, function, args, count, &tree);
    gf_expression_free_all(args, count);
    return wrap(&ctx, status, tree, NULL);
}

gf_expression *gf_call(const char *function, ...)
{
    gf_ctx ctx = {0};
    GF_AUTO gf_expression **args = NULL;
    size_t count = 0;
    gf_status status = GF_OK;
    va_list list;
    va_start(list, function);
    for (gf_expression *arg; (arg = va_arg(list, gf_expression *));) {
        if (status == GF_OK)
            status = GF_RESERVE(&ctx, &args, count + 1);
        if (status == GF_OK)
            args[count++] = arg;
        else
            gf_expression_free(arg);
    }
    va_end(list);
    if (status == GF_OK)
        return gf_call_array(function, args, count);
    gf_expression_free_all(args, count);
    return wrap(&ctx, status, NULL, NULL);
}

/* The reverse of gf_type_name: tries each type's own name, so that spellings are kept in one place. */
static gf_status parse_type(gf_ctx *ctx, const char *name, gf_type *out)
{
    gf_type type = {0};
    const char *zone = strstr(name, ", ");
    if (zone)
        snprintf(type.zone, sizeof type.zone, "%.*s", (int)strcspn(zone + 2, "]"), zone + 2);
    for (type.id = 0; type.id < GF_TYPE_COUNT; type.id++) {
        if (zone && type.id != GF_TYPE_TIMESTAMP)
            continue;
        bool has_unit =
            type.id == GF_TYPE_TIME || type.id == GF_TYPE_TIMESTAMP || type.id == GF_TYPE_DURATION;
        gf_unit last = has_unit ? GF_UNIT_NANO : GF_UNIT_NONE;
        for (type.unit = has_unit ? GF_UNIT_MILLI : GF_UNIT_NONE; type.unit <= last; type.unit++) {
            if (strcmp(gf_type_name(type).text, name) == 0) {
                *out = type;
                return GF_OK;
            }
        }
    }
    return gf_fail(ctx, GF_INVALID,
                   "unknown type \"%s\"; types are spelled like int32, float64, string and timestamp[us]",
                   name);
}

static gf_status make_cast(gf_ctx *ctx, const gf_expression *value, const char *name, bool strict,
                           gf_expr **out)
{
    gf_expr *arg;
    gf_type type;
    GF_TRY(gf_expression_tree(ctx, value, &arg));
    GF_TRY(parse_type(ctx, name, &type));
    return gf_expr_cast(ctx, arg, type, strict, out);
}

static gf_expression *cast(gf_expression *value, const char *type, bool strict)
{
    gf_ctx ctx = {0};
    gf_expr *tree = NULL;
    gf_status status = make_cast(&ctx, value, type, strict, &tree);
    gf_expression_free(value);
    return wrap(&ctx, status, tree, NULL);
}

gf_expression *gf_cast(gf_expression *value, const char *type)
{
    return cast(value, type, true);
}

gf_expression *gf_try_cast(gf_expression *value, const char *type)
{
    return cast(value, type, false);
}

gf_expression *gf_alias(gf_expression *value, const char *name)
{
    gf_ctx ctx = {0};
    gf_expr *tree = NULL;
    char *alias = NULL;
    gf_status status = gf_expression_tree(&ctx, value, &tree);
    if (status == GF_OK)
        status = gf_strdup(&ctx, name, &alias);
    gf_expression *named = wrap(&ctx, status, gf_ref(tree), alias);
    gf_expression_free(value);
    return named;
}

gf_expression *gf_parse(const char *sql)
{
    gf_ctx ctx = {0};
    gf_expr *tree = NULL;
    gf_status status = gf_sql_expression(&ctx, sql, &tree);
    return wrap(&ctx, status, tree, NULL);
}
