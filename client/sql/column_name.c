/* Names for result columns that have no alias: DuckDB's for calls and arithmetic, else the text as written.
 */
#include "sql/ast.h"

static gf_status append_name(gf_ctx *ctx, const gf_ast_expr *node, gf_text *text);

static gf_status append_arguments(gf_ctx *ctx, const gf_ast_expr *node, gf_text *text)
{
    for (size_t i = 0; i < node->args.count; i++) {
        if (i > 0)
            GF_TRY(node->symbol ? gf_text_printf(ctx, text, " %s ", node->symbol)
                                : gf_text_printf(ctx, text, ", "));
        GF_TRY(append_name(ctx, node->args.items[i], text));
    }
    return gf_text_printf(ctx, text, ")");
}

static gf_status append_call(gf_ctx *ctx, const gf_ast_expr *node, gf_text *text)
{
    bool counts_rows = node->args.count == 0 && !strcmp(node->name, "count");
    GF_TRY(gf_text_printf(ctx, text, "%s(%s", counts_rows ? "count_star" : node->name,
                          node->distinct ? "DISTINCT " : ""));
    GF_TRY(append_arguments(ctx, node, text));
    if (!node->filter)
        return GF_OK;
    GF_TRY(gf_text_printf(ctx, text, " FILTER (WHERE "));
    GF_TRY(append_name(ctx, node->filter, text));
    return gf_text_printf(ctx, text, ")");
}

/* On one line, with single spaces. */
static gf_status append_source(gf_ctx *ctx, const gf_ast_expr *node, gf_text *text)
{
    bool after_space = false;
    for (const char *c = node->start; c < node->end; c++) {
        bool is_space = (unsigned char)*c <= ' ';
        if (!is_space || !after_space)
            GF_TRY(gf_text_append(ctx, text, is_space ? " " : c, 1));
        after_space = is_space;
    }
    return GF_OK;
}

static gf_status append_name(gf_ctx *ctx, const gf_ast_expr *node, gf_text *text)
{
    if (node->kind == GF_AST_CALL)
        return append_call(ctx, node, text);
    if (node->kind == GF_AST_STRING)
        return gf_text_printf(ctx, text, "'%s'", node->name);
    if (node->kind == GF_AST_COLUMN && !node->table)
        return gf_text_printf(ctx, text, "%s", node->name);
    if (!node->symbol)
        return append_source(ctx, node, text);
    GF_TRY(gf_text_printf(ctx, text, "("));
    return append_arguments(ctx, node, text);
}

gf_status gf_ast_default_name(gf_ctx *ctx, gf_arena *arena, const gf_ast_expr *node, const char **out)
{
    GF_AUTO_TEXT gf_text text = {0};
    GF_TRY(append_name(ctx, node, &text));
    GF_TRY(gf_arena_keep(ctx, arena, text.data));
    *out = text.data;
    return GF_OK;
}
