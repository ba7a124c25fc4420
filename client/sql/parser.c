#include "sql/parser.h"

#include <strings.h>

enum { SHOWN_TOKEN_BYTES = 40 };

/* Never a name unless quoted. */
static const char *const reserved_words[] = {
    "ALL",      "AND",     "ANY",   "AS",        "ASC",    "BETWEEN", "CASE",  "CAST",    "CROSS",  "DESC",
    "DISTINCT", "ELSE",    "END",   "EXCEPT",    "EXISTS", "FALSE",   "FETCH", "FROM",    "FULL",   "GROUP",
    "HAVING",   "IN",      "INNER", "INTERSECT", "INTO",   "IS",      "JOIN",  "LATERAL", "LEFT",   "LIKE",
    "LIMIT",    "NATURAL", "NOT",   "NULL",      "OFFSET", "ON",      "OR",    "ORDER",   "OUTER",  "QUALIFY",
    "RIGHT",    "SELECT",  "THEN",  "TRUE",      "UNION",  "USING",   "WHEN",  "WHERE",   "WINDOW", "WITH",
};

/* How unsupported syntax begins. None of it can be taken for an alias, and an error there names it. */
static const struct {
    const char *phrase, *feature;
} unsupported_syntax[] = {
    {"( SELECT", "a subquery in an expression"},
    {"( WITH", "a subquery in an expression"},
    {"EXISTS", "EXISTS"},
    {"ANY", "ANY"},
    {"ALL (", "a comparison with ALL"},
    {"OVER", "a window function (OVER)"},
    {"WINDOW", "WINDOW"},
    {"QUALIFY", "QUALIFY"},
    {"UNION", "UNION"},
    {"INTERSECT", "INTERSECT"},
    {"EXCEPT", "EXCEPT"},
    {"MINUS", "MINUS"},
    {"FULL", "FULL JOIN"},
    {"CROSS", "CROSS JOIN"},
    {"NATURAL", "NATURAL JOIN"},
    {"ANTI", "ANTI JOIN"},
    {"LEFT ANTI", "ANTI JOIN"},
    {"SEMI", "SEMI JOIN"},
    {"LEFT SEMI", "SEMI JOIN"},
    {"ASOF", "ASOF JOIN"},
    {"POSITIONAL", "POSITIONAL JOIN"},
    {"LATERAL", "LATERAL"},
    {"VALUES (", "VALUES"},
    {"PIVOT", "PIVOT"},
    {"UNPIVOT", "UNPIVOT"},
    {"TABLESAMPLE", "TABLESAMPLE"},
    {"USING SAMPLE", "USING SAMPLE"},
    {"RECURSIVE", "WITH RECURSIVE"},
    {"ON (", "DISTINCT ON"},
    {"ROLLUP (", "ROLLUP"},
    {"WITH ROLLUP", "ROLLUP"},
    {"CUBE (", "CUBE"},
    {"WITH CUBE", "CUBE"},
    {"GROUPING SETS", "GROUPING SETS"},
    {"CLUSTER BY", "CLUSTER BY"},
    {"DISTRIBUTE BY", "DISTRIBUTE BY"},
    {"SORT BY", "SORT BY"},
    {"FETCH", "FETCH (use LIMIT)"},
    {"INTO", "SELECT INTO"},
    {"REPLACE (", "* REPLACE"},
    {"RENAME (", "* RENAME"},
    {"ILIKE", "ILIKE"},
    {"NOT ILIKE", "ILIKE"},
    {"RLIKE", "RLIKE"},
    {"NOT RLIKE", "RLIKE"},
    {"REGEXP", "REGEXP"},
    {"NOT REGEXP", "REGEXP"},
    {"SIMILAR TO", "SIMILAR TO"},
    {"NOT SIMILAR TO", "SIMILAR TO"},
    {"GLOB", "GLOB"},
    {"ESCAPE", "LIKE with ESCAPE"},
    {"COLLATE", "COLLATE"},
    {"AT TIME ZONE", "AT TIME ZONE"},
    {"IGNORE NULLS", "IGNORE NULLS"},
    {"RESPECT NULLS", "RESPECT NULLS"},
    {"[", "a list or a subscript"},
    {"{", "a struct"},
    {"?", "a parameter"},
    {"$", "a parameter"},
    {"&", "the operator &"},
    {"|", "the operator |"},
    {"~", "the operator ~"},
    {"<<", "the operator <<"},
    {">>", "the operator >>"},
    {"->", "the operator ->"},
    {"<=>", "the operator <=> (use IS NOT DISTINCT FROM)"},
};

const gf_token *gf_parser_peek(const gf_parser *parser, size_t ahead)
{
    return parser->tokens.items[GF_MIN(parser->next + ahead, parser->tokens.count - 1)];
}

const gf_token *gf_parser_take(gf_parser *parser)
{
    const gf_token *token = gf_parser_peek(parser, 0);
    parser->next += token->kind != GF_TOKEN_END;
    return token;
}

/* The number of tokens in the phrase if they come next, else zero. */
static size_t match(const gf_parser *parser, const char *phrase)
{
    for (size_t count = 1;; count++) {
        const gf_token *token = gf_parser_peek(parser, count - 1);
        size_t length = strcspn(phrase, " ");
        if (token->kind != GF_TOKEN_WORD && token->kind != GF_TOKEN_SYMBOL)
            return 0;
        if (strncasecmp(token->text, phrase, length) != 0 || token->text[length] != '\0')
            return 0;
        if (phrase[length] == '\0')
            return count;
        phrase += length + 1;
    }
}

bool gf_parser_sees(const gf_parser *parser, const char *phrase)
{
    return match(parser, phrase) > 0;
}

bool gf_parser_accept(gf_parser *parser, const char *phrase)
{
    size_t count = match(parser, phrase);
    parser->next += count;
    return count > 0;
}

gf_status gf_parser_expect(gf_parser *parser, const char *phrase)
{
    return gf_parser_accept(parser, phrase) ? GF_OK : gf_parser_unexpected(parser, phrase);
}

bool gf_parser_sees_query(const gf_parser *parser)
{
    return gf_parser_sees(parser, "( SELECT") || gf_parser_sees(parser, "( WITH");
}

static const char *unsupported_feature(const gf_parser *parser)
{
    for (size_t i = 0; i < GF_COUNT(unsupported_syntax); i++)
        if (gf_parser_sees(parser, unsupported_syntax[i].phrase))
            return unsupported_syntax[i].feature;
    return NULL;
}

bool gf_parser_complain(gf_parser *parser, const char *wanted)
{
    const gf_token *token = gf_parser_peek(parser, 0);
    const char *feature = unsupported_feature(parser);
    size_t length = (size_t)(token->end - token->at);
    if (feature)
        gf_ctx_set_message(parser->ctx, "%s is not supported", feature);
    else if (token->kind == GF_TOKEN_END)
        gf_ctx_set_message(parser->ctx, "expected %s, but the query ends", wanted);
    else if (token->kind == GF_TOKEN_STRING || token->kind == GF_TOKEN_QUOTED || length > SHOWN_TOKEN_BYTES)
        gf_ctx_set_message(parser->ctx, "expected %s", wanted);
    else
        gf_ctx_set_message(parser->ctx, "expected %s, but found \"%s\"", wanted, token->text);
    gf_sql_point(parser->ctx, parser->statement, token->at);
    return feature != NULL;
}

bool gf_parser_sees_name(const gf_parser *parser)
{
    const gf_token *token = gf_parser_peek(parser, 0);
    if (token->kind != GF_TOKEN_WORD)
        return token->kind == GF_TOKEN_QUOTED;
    for (size_t i = 0; i < GF_COUNT(reserved_words); i++)
        if (!strcasecmp(token->text, reserved_words[i]))
            return false;
    return true;
}

bool gf_parser_sees_bare_alias(const gf_parser *parser)
{
    return gf_parser_sees_name(parser) && !unsupported_feature(parser);
}

gf_status gf_parser_descend(gf_parser *parser)
{
    if (++parser->nesting > GF_SQL_MAX_NESTING)
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_INVALID,
                              "the query is nested more than %d levels deep", GF_SQL_MAX_NESTING);
    return GF_OK;
}

void gf_parser_ascend(gf_parser *parser)
{
    parser->nesting--;
}

gf_status gf_parser_count_table(gf_parser *parser)
{
    if (++parser->table_count > GF_SQL_MAX_TABLES)
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_INVALID,
                              "the query names more than %d tables", GF_SQL_MAX_TABLES);
    return GF_OK;
}

gf_status gf_parser_add(gf_parser *parser, gf_sql_list *list, const void *item)
{
    return gf_sql_list_add(parser->ctx, parser->statement->arena, list, item);
}

gf_status gf_parser_node(gf_parser *parser, gf_ast_kind kind, const char *at, const char *name,
                         gf_ast_expr **out)
{
    GF_TRY(GF_PARSER_NEW(parser, out));
    **out = (gf_ast_expr){.kind = kind, .at = at, .start = at, .end = at, .name = name};
    return GF_OK;
}

gf_status gf_parser_attach(gf_parser *parser, gf_ast_expr *node, const gf_ast_expr *arg)
{
    node->depth = GF_MAX(node->depth, arg->depth + 1);
    if (node->depth > GF_SQL_MAX_CHAIN)
        return gf_parser_fail(parser, node->at, GF_INVALID, "the expression chains more than %d operations",
                              GF_SQL_MAX_CHAIN);
    return gf_parser_add(parser, &node->args, arg);
}

static gf_status expect_end(gf_parser *parser, const char *wanted)
{
    return gf_parser_peek(parser, 0)->kind == GF_TOKEN_END ? GF_OK : gf_parser_unexpected(parser, wanted);
}

gf_status gf_sql_parse_query(gf_ctx *ctx, const gf_sql_statement *statement, gf_ast_query **out)
{
    gf_parser parser = {.ctx = ctx, .statement = statement};
    GF_TRY(gf_sql_tokenize(ctx, statement, &parser.tokens));
    GF_TRY(gf_parse_query(&parser, out));
    bool terminated = false;
    while (gf_parser_accept(&parser, ";"))
        terminated = true;
    const gf_token *rest = gf_parser_peek(&parser, 0);
    if (terminated && rest->kind != GF_TOKEN_END)
        return gf_parser_fail(&parser, rest->at, GF_UNSUPPORTED, "more than one statement is not supported");
    return expect_end(&parser, "the end of the query");
}

gf_status gf_sql_parse_expression(gf_ctx *ctx, const gf_sql_statement *statement, gf_ast_expr **out)
{
    gf_parser parser = {.ctx = ctx, .statement = statement};
    GF_TRY(gf_sql_tokenize(ctx, statement, &parser.tokens));
    GF_TRY(gf_parse_expr(&parser, out));
    return expect_end(&parser, "the end of the expression");
}
