/* What operators work on: literals, columns, calls, CASE and CAST. */
#include "sql/parser.h"

static gf_status parse_token(gf_parser *parser, gf_ast_kind kind, gf_ast_expr **out)
{
    const gf_token *token = gf_parser_take(parser);
    return gf_parser_node(parser, kind, token->at, token->text, out);
}

/* Function names and date parts are ASCII, and must not depend on the locale. */
static gf_status parse_lowered(gf_parser *parser, gf_ast_kind kind, gf_ast_expr **out)
{
    const gf_token *token = gf_parser_take(parser);
    char *name = NULL;
    GF_TRY(gf_arena_strndup(parser->ctx, parser->statement->arena, token->text, strlen(token->text), &name));
    for (char *c = name; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c = (char)(*c - 'A' + 'a');
    return gf_parser_node(parser, kind, token->at, name, out);
}

static gf_status make_null(gf_parser *parser, const char *at, gf_ast_expr **out)
{
    GF_TRY(gf_parser_node(parser, GF_AST_CONSTANT, at, NULL, out));
    (*out)->value.is_null = true;
    return GF_OK;
}

gf_status gf_parse_column(gf_parser *parser, gf_ast_expr **out)
{
    if (!gf_parser_sees_name(parser))
        return gf_parser_unexpected(parser, "a column name");
    GF_TRY(parse_token(parser, GF_AST_COLUMN, out));
    if (!gf_parser_accept(parser, "."))
        return GF_OK;
    gf_token_kind kind = gf_parser_peek(parser, 0)->kind;
    if (kind != GF_TOKEN_WORD && kind != GF_TOKEN_QUOTED)
        return gf_parser_unexpected(parser, "a column name");
    (*out)->table = (*out)->name;
    (*out)->name = gf_parser_take(parser)->text;
    return GF_OK;
}

static gf_status parse_case(gf_parser *parser, const char *at, gf_ast_expr **out)
{
    bool has_operand = !gf_parser_sees(parser, "WHEN");
    GF_TRY(gf_parser_node(parser, has_operand ? GF_AST_SWITCH : GF_AST_OPERATOR, at, "case_when", out));
    if (has_operand)
        GF_TRY(gf_parse_argument(parser, *out));
    GF_TRY(gf_parser_expect(parser, "WHEN"));
    do {
        GF_TRY(gf_parse_argument(parser, *out));
        GF_TRY(gf_parser_expect(parser, "THEN"));
        GF_TRY(gf_parse_argument(parser, *out));
    } while (gf_parser_accept(parser, "WHEN"));

    gf_ast_expr *otherwise = NULL;
    GF_TRY(gf_parser_accept(parser, "ELSE") ? gf_parse_expr(parser, &otherwise)
                                            : make_null(parser, at, &otherwise));
    GF_TRY(gf_parser_attach(parser, *out, otherwise));
    return gf_parser_expect(parser, "END");
}

static gf_status parse_cast(gf_parser *parser, const char *at, bool lenient, gf_ast_expr **out)
{
    GF_TRY(gf_parser_node(parser, GF_AST_CAST, at, NULL, out));
    (*out)->lenient = lenient;
    GF_TRY(gf_parse_argument(parser, *out));
    GF_TRY(gf_parser_expect(parser, "AS"));
    GF_TRY(gf_parse_type(parser, &(*out)->type));
    return gf_parser_expect(parser, ")");
}

static gf_status parse_extract(gf_parser *parser, const char *at, gf_ast_expr **out)
{
    gf_token_kind kind = gf_parser_peek(parser, 0)->kind;
    if (kind != GF_TOKEN_WORD && kind != GF_TOKEN_STRING)
        return gf_parser_unexpected(parser, "a date part, such as YEAR");
    gf_ast_expr *part = NULL;
    GF_TRY(parse_lowered(parser, GF_AST_STRING, &part));
    GF_TRY(gf_parser_node(parser, GF_AST_CALL, at, "date_part", out));
    GF_TRY(gf_parser_attach(parser, *out, part));
    GF_TRY(gf_parser_expect(parser, "FROM"));
    GF_TRY(gf_parse_argument(parser, *out));
    return gf_parser_expect(parser, ")");
}

/* The sorted expression becomes the first argument: percentile_cont(0.5) ... x is percentile_cont(x, 0.5). */
static gf_status parse_within_group(gf_parser *parser, gf_ast_expr *call)
{
    GF_TRY(gf_parser_expect(parser, "( ORDER BY"));
    GF_TRY(gf_parse_argument(parser, call));
    if (gf_parser_sees(parser, "DESC"))
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
                              "DESC is not supported in WITHIN GROUP");
    gf_parser_accept(parser, "ASC");
    void *fraction = call->args.items[0];
    call->args.items[0] = call->args.items[1];
    call->args.items[1] = fraction;
    return gf_parser_expect(parser, ")");
}

static gf_status parse_call_arguments(gf_parser *parser, gf_ast_expr *call)
{
    if (gf_parser_accept(parser, ")") || (!strcmp(call->name, "count") && gf_parser_accept(parser, "* )")))
        return GF_OK;
    call->distinct = gf_parser_accept(parser, "DISTINCT");
    if (!call->distinct)
        gf_parser_accept(parser, "ALL");
    do {
        GF_TRY(gf_parse_argument(parser, call));
    } while (gf_parser_accept(parser, ","));
    if (gf_parser_sees(parser, "ORDER BY"))
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
                              "ORDER BY is not supported inside a call");
    return gf_parser_expect(parser, ")");
}

static gf_status parse_call(gf_parser *parser, gf_ast_expr **out)
{
    GF_TRY(parse_lowered(parser, GF_AST_CALL, out));
    gf_ast_expr *call = *out;
    GF_TRY(gf_parser_expect(parser, "("));
    GF_TRY(parse_call_arguments(parser, call));

    bool is_percentile = !strcmp(call->name, "percentile_cont") || !strcmp(call->name, "percentile_disc");
    if (is_percentile && call->args.count == 1) {
        GF_TRY(gf_parser_expect(parser, "WITHIN GROUP"));
        GF_TRY(parse_within_group(parser, call));
    }
    if (gf_parser_sees(parser, "WITHIN GROUP"))
        return gf_parser_fail(
            parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
            "WITHIN GROUP is supported only after percentile_cont(q) or percentile_disc(q)");
    if (!gf_parser_accept(parser, "FILTER ("))
        return GF_OK;
    gf_parser_accept(parser, "WHERE");
    GF_TRY(gf_parse_expr(parser, &call->filter));
    call->depth = GF_MAX(call->depth, call->filter->depth + 1);
    return gf_parser_expect(parser, ")");
}

static bool sees_typed_literal(const gf_parser *parser)
{
    static const char *const types[] = {"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "DATETIME"};
    if (gf_parser_peek(parser, 1)->kind != GF_TOKEN_STRING)
        return gf_parser_sees(parser, "TIMESTAMP WITH") || gf_parser_sees(parser, "TIMESTAMP WITHOUT");
    for (size_t i = 0; i < GF_COUNT(types); i++)
        if (gf_parser_sees(parser, types[i]))
            return true;
    return false;
}

static gf_status parse_typed_literal(gf_parser *parser, const char *at, gf_ast_expr **out)
{
    GF_TRY(gf_parser_node(parser, GF_AST_CAST, at, NULL, out));
    GF_TRY(gf_parse_type(parser, &(*out)->type));
    if (gf_parser_peek(parser, 0)->kind != GF_TOKEN_STRING)
        return gf_parser_unexpected(parser, "a string");
    gf_ast_expr *text = NULL;
    GF_TRY(parse_token(parser, GF_AST_STRING, &text));
    return gf_parser_attach(parser, *out, text);
}

/* Otherwise the word is the name of a column. */
static bool sees_interval(const gf_parser *parser)
{
    if (!gf_parser_sees(parser, "INTERVAL"))
        return false;
    bool negative = gf_parser_sees(parser, "INTERVAL -");
    gf_token_kind kind = gf_parser_peek(parser, negative ? 2 : 1)->kind;
    return kind == GF_TOKEN_STRING || kind == GF_TOKEN_NUMBER || gf_parser_sees(parser, "INTERVAL (");
}

static gf_status parse_parenthesized(gf_parser *parser, gf_ast_expr **out)
{
    GF_TRY(gf_parse_expr(parser, out));
    if (gf_parser_sees(parser, ","))
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
                              "a row value such as (a, b) is not supported");
    return gf_parser_expect(parser, ")");
}

static gf_status parse_named(gf_parser *parser, gf_ast_expr **out)
{
    const gf_token *following = gf_parser_peek(parser, 1);
    bool is_call = following->kind == GF_TOKEN_SYMBOL && !strcmp(following->text, "(");
    if (gf_parser_sees(parser, "LEFT (") || gf_parser_sees(parser, "RIGHT ("))
        return parse_call(parser, out);
    if (!gf_parser_sees_name(parser))
        return gf_parser_unexpected(parser, "an expression");
    return is_call ? parse_call(parser, out) : gf_parse_column(parser, out);
}

gf_status gf_parse_operand(gf_parser *parser, gf_ast_expr **out)
{
    const gf_token *token = gf_parser_peek(parser, 0);
    if (token->kind == GF_TOKEN_NUMBER)
        return parse_token(parser, GF_AST_NUMBER, out);
    if (token->kind == GF_TOKEN_STRING)
        return parse_token(parser, GF_AST_STRING, out);
    if (gf_parser_accept(parser, "NULL"))
        return make_null(parser, token->at, out);
    bool is_true = gf_parser_accept(parser, "TRUE");
    if (is_true || gf_parser_accept(parser, "FALSE")) {
        GF_TRY(gf_parser_node(parser, GF_AST_CONSTANT, token->at, NULL, out));
        (*out)->type = GF_TYPE(BOOL);
        (*out)->value.u = is_true;
        return GF_OK;
    }
    if (!gf_parser_sees_query(parser) && gf_parser_accept(parser, "("))
        return parse_parenthesized(parser, out);
    if (gf_parser_accept(parser, "CASE"))
        return parse_case(parser, token->at, out);
    bool lenient = gf_parser_accept(parser, "TRY_CAST (");
    if (lenient || gf_parser_accept(parser, "CAST ("))
        return parse_cast(parser, token->at, lenient, out);
    if (gf_parser_accept(parser, "EXTRACT ("))
        return parse_extract(parser, token->at, out);
    if (sees_typed_literal(parser))
        return parse_typed_literal(parser, token->at, out);
    if (sees_interval(parser)) {
        GF_TRY(parse_token(parser, GF_AST_INTERVAL, out));
        return gf_parse_interval(parser, *out);
    }
    return parse_named(parser, out);
}
