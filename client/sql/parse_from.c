/* What FROM names: tables, files, subqueries and joins. */
#include <strings.h>

#include "sql/parser.h"

static const struct {
    const char *phrase;
    gf_ast_join_kind kind;
} join_words[] = {
    {"JOIN", GF_AST_INNER},           {"INNER JOIN", GF_AST_INNER}, {"LEFT JOIN", GF_AST_LEFT},
    {"LEFT OUTER JOIN", GF_AST_LEFT}, {"RIGHT JOIN", GF_AST_RIGHT}, {"RIGHT OUTER JOIN", GF_AST_RIGHT},
};

static gf_status parse_pattern(gf_parser *parser, gf_ast_source *source)
{
    gf_token_kind kind = gf_parser_peek(parser, 0)->kind;
    if (kind != GF_TOKEN_STRING && kind != GF_TOKEN_QUOTED)
        return gf_parser_unexpected(parser, "a path in single quotes");
    source->kind = GF_AST_FILES;
    return gf_parser_add(parser, &source->patterns, gf_parser_take(parser)->text);
}

static gf_status parse_read_option(gf_parser *parser)
{
    const gf_token *option = gf_parser_peek(parser, 0);
    if (option->kind != GF_TOKEN_WORD)
        return gf_parser_unexpected(parser, "an option; several paths go in brackets, as ['a', 'b']");
    if (!gf_parser_accept(parser, "union_by_name"))
        return gf_parser_fail(parser, option->at, GF_UNSUPPORTED,
                              "the option %s of read_parquet is not supported", option->text);
    if (!gf_parser_accept(parser, ":=") && !gf_parser_accept(parser, "=>"))
        GF_TRY(gf_parser_expect(parser, "="));
    if (!gf_parser_accept(parser, "TRUE"))
        return gf_parser_fail(parser, option->at, GF_UNSUPPORTED,
                              "union_by_name can only be true: files are always matched by column name");
    return GF_OK;
}

static gf_status parse_read_parquet(gf_parser *parser, gf_ast_source *source)
{
    bool is_list = gf_parser_accept(parser, "[");
    do {
        GF_TRY(parse_pattern(parser, source));
    } while (is_list && gf_parser_accept(parser, ",") && !gf_parser_sees(parser, "]"));
    if (is_list)
        GF_TRY(gf_parser_expect(parser, "]"));
    while (gf_parser_accept(parser, ","))
        GF_TRY(parse_read_option(parser));
    return gf_parser_expect(parser, ")");
}

static bool names_parquet_file(const gf_token *token)
{
    const char *extension = strrchr(token->text, '.');
    return token->kind == GF_TOKEN_QUOTED && extension && !strcasecmp(extension, ".parquet");
}

static gf_status parse_table(gf_parser *parser, gf_ast_source *source)
{
    if (!gf_parser_sees_name(parser) || gf_parser_sees(parser, "VALUES ("))
        return gf_parser_unexpected(parser, "a table, a subquery or a path in single quotes");
    source->kind = GF_AST_TABLE;
    source->name = gf_parser_take(parser)->text;
    if (gf_parser_sees(parser, "("))
        return gf_parser_fail(parser, source->at, GF_UNSUPPORTED,
                              "the table function %s is not supported; only read_parquet is", source->name);
    if (gf_parser_sees(parser, ".") || gf_parser_sees(parser, "/") || gf_parser_sees(parser, "*"))
        return gf_parser_fail(parser, source->at, GF_INVALID,
                              "a table's name has one part, and a path needs single quotes");
    return GF_OK;
}

static gf_status parse_relation(gf_parser *parser, gf_ast_source **out)
{
    const gf_token *first = gf_parser_peek(parser, 0);
    GF_TRY(gf_parser_count_table(parser));
    if (!gf_parser_sees_query(parser) && gf_parser_accept(parser, "(")) {
        GF_TRY(gf_parse_source(parser, out));
        return gf_parser_expect(parser, ")");
    }
    GF_TRY(GF_PARSER_NEW(parser, out));
    gf_ast_source *source = *out;
    source->at = first->at;
    if (gf_parser_accept(parser, "(")) {
        source->kind = GF_AST_SUBQUERY;
        GF_TRY(gf_parse_query(parser, &source->query));
        GF_TRY(gf_parser_expect(parser, ")"));
    } else if (first->kind == GF_TOKEN_STRING || names_parquet_file(first)) {
        GF_TRY(parse_pattern(parser, source));
    } else if (gf_parser_accept(parser, "read_parquet (") || gf_parser_accept(parser, "parquet_scan (")) {
        GF_TRY(parse_read_parquet(parser, source));
    } else {
        GF_TRY(parse_table(parser, source));
    }
    GF_TRY(gf_parse_alias(parser, &source->alias));
    if (source->alias && gf_parser_sees(parser, "("))
        return gf_parse_column_list(parser, &source->column_aliases);
    return GF_OK;
}

static bool accept_join(gf_parser *parser, gf_ast_join_kind *kind)
{
    for (size_t i = 0; i < GF_COUNT(join_words); i++) {
        if (gf_parser_accept(parser, join_words[i].phrase)) {
            *kind = join_words[i].kind;
            return true;
        }
    }
    return false;
}

static gf_status parse_join_condition(gf_parser *parser, gf_ast_source *join)
{
    if (gf_parser_accept(parser, "ON"))
        return gf_parse_expr(parser, &join->on);
    if (gf_parser_accept(parser, "USING"))
        return gf_parse_column_list(parser, &join->using);
    return gf_parser_unexpected(parser, "ON or USING");
}

gf_status gf_parse_source(gf_parser *parser, gf_ast_source **out)
{
    GF_TRY(parse_relation(parser, out));
    for (;;) {
        gf_ast_source join = {.kind = GF_AST_JOIN, .at = gf_parser_peek(parser, 0)->at, .left = *out};
        if (!accept_join(parser, &join.join))
            return GF_OK;
        GF_TRY(parse_relation(parser, &join.right));
        GF_TRY(parse_join_condition(parser, &join));
        GF_TRY(GF_PARSER_NEW(parser, out));
        **out = join;
    }
}
