#include "sql/sql.h"

#include "sql/binder.h"

gf_status gf_sql_plan(gf_ctx *ctx, const gf_sql_catalog *catalog, const char *text, gf_plan **out)
{
    GF_AUTO gf_arena *arena = NULL;
    GF_TRY(gf_arena_new(ctx, &arena));
    gf_sql_statement statement = {text, arena};
    gf_binder binder = {.ctx = ctx, .statement = &statement, .arena = arena, .catalog = catalog};

    gf_ast_query *query = NULL;
    gf_plan *plan = NULL;
    GF_TRY(gf_sql_parse_query(ctx, &statement, &query));
    GF_TRY(gf_bind_query(&binder, query, &plan));
    *out = gf_ref(plan);
    return GF_OK;
}

gf_status gf_sql_expression(gf_ctx *ctx, const char *text, gf_expr **out)
{
    GF_AUTO gf_arena *arena = NULL;
    GF_TRY(gf_arena_new(ctx, &arena));
    gf_sql_statement statement = {text, arena};
    gf_binder binder = {.ctx = ctx, .statement = &statement, .arena = arena};

    gf_ast_expr *node = NULL;
    gf_expr *expr = NULL;
    GF_TRY(gf_sql_parse_expression(ctx, &statement, &node));
    GF_TRY(gf_bind_expr(&binder, &(gf_sql_scope){0}, node, &expr));
    *out = gf_ref(expr);
    return GF_OK;
}
