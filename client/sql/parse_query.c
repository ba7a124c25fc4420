/* SELECT and its clauses. */
#include "sql/parser.h"

gf_status gf_parse_alias(gf_parser *parser, const char **out)
{
    if (gf_parser_accept(parser, "AS")) {
        const gf_token *token = gf_parser_peek(parser, 0);
        bool is_text = token->kind == GF_TOKEN_STRING && token->text[0] != '\0';
        if (token->kind != GF_TOKEN_WORD && token->kind != GF_TOKEN_QUOTED && !is_text)
            return gf_parser_unexpected(parser, "a name after AS");
    } else if (!gf_parser_sees_bare_alias(parser)) {
        return GF_OK;
    }
    *out = gf_parser_take(parser)->text;
    return GF_OK;
}

gf_status gf_parse_column_list(gf_parser *parser, gf_sql_list *columns)
{
    GF_TRY(gf_parser_expect(parser, "("));
    do {
        if (!gf_parser_sees_name(parser))
            return gf_parser_unexpected(parser, "a column name");
        const gf_token *token = gf_parser_take(parser);
        gf_ast_expr *column = NULL;
        GF_TRY(gf_parser_node(parser, GF_AST_COLUMN, token->at, token->text, &column));
        GF_TRY(gf_parser_add(parser, columns, column));
    } while (gf_parser_accept(parser, ","));
    return gf_parser_expect(parser, ")");
}

static gf_status parse_exclusions(gf_parser *parser, gf_ast_expr *star)
{
    bool is_list = gf_parser_accept(parser, "(");
    do {
        gf_ast_expr *column = NULL;
        GF_TRY(gf_parse_column(parser, &column));
        GF_TRY(gf_parser_attach(parser, star, column));
    } while (is_list && gf_parser_accept(parser, ","));
    return is_list ? gf_parser_expect(parser, ")") : GF_OK;
}

static gf_status parse_select_item(gf_parser *parser, gf_ast_item *item)
{
    const gf_token *first = gf_parser_peek(parser, 0);
    gf_parser after_name = *parser;
    gf_parser_take(&after_name);
    bool qualified = gf_parser_sees_name(parser) && gf_parser_accept(&after_name, ". *");
    if (qualified) {
        *parser = after_name;
    } else if (!gf_parser_accept(parser, "*")) {
        GF_TRY(gf_parse_expr(parser, &item->expr));
        return gf_parse_alias(parser, &item->alias);
    }
    GF_TRY(gf_parser_node(parser, GF_AST_STAR, first->at, NULL, &item->expr));
    item->expr->table = qualified ? first->text : NULL;
    return gf_parser_accept(parser, "EXCLUDE") ? parse_exclusions(parser, item->expr) : GF_OK;
}

static gf_status parse_group_item(gf_parser *parser, gf_ast_item *item)
{
    if (gf_parser_sees(parser, "ROLLUP (") || gf_parser_sees(parser, "CUBE (") ||
        gf_parser_sees(parser, "GROUPING SETS"))
        return gf_parser_unexpected(parser, "an expression");
    return gf_parse_expr(parser, &item->expr);
}

static gf_sort_order parse_direction(gf_parser *parser)
{
    gf_sort_order order = {.descending = gf_parser_accept(parser, "DESC")};
    if (!order.descending)
        gf_parser_accept(parser, "ASC");
    order.nulls_first = gf_parser_accept(parser, "NULLS FIRST");
    if (!order.nulls_first)
        gf_parser_accept(parser, "NULLS LAST");
    return order;
}

static gf_status parse_order_item(gf_parser *parser, gf_ast_item *item)
{
    GF_TRY(gf_parse_expr(parser, &item->expr));
    item->order = parse_direction(parser);
    return GF_OK;
}

/* Lets a list end in a comma. */
static bool sees_end_of_list(const gf_parser *parser)
{
    static const char *const endings[] = {"FROM", "HAVING", "ORDER BY", "LIMIT", ")", ";"};
    for (size_t i = 0; i < GF_COUNT(endings); i++)
        if (gf_parser_sees(parser, endings[i]))
            return true;
    return gf_parser_peek(parser, 0)->kind == GF_TOKEN_END;
}

static gf_status parse_items(gf_parser *parser, gf_status (*parse_item)(gf_parser *, gf_ast_item *),
                             size_t max_count, gf_sql_list *items)
{
    do {
        if (items->count == max_count)
            return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_INVALID,
                                  "the clause has more than %zu items", max_count);
        gf_ast_item *item = NULL;
        GF_TRY(GF_PARSER_NEW(parser, &item));
        GF_TRY(parse_item(parser, item));
        GF_TRY(gf_parser_add(parser, items, item));
    } while (gf_parser_accept(parser, ",") && !sees_end_of_list(parser));
    return GF_OK;
}

static gf_status parse_named_query(gf_parser *parser, gf_ast_source **out)
{
    if (!gf_parser_sees_name(parser) || gf_parser_sees(parser, "RECURSIVE"))
        return gf_parser_unexpected(parser, "a name for the query");
    GF_TRY(gf_parser_count_table(parser));
    const gf_token *name = gf_parser_take(parser);
    GF_TRY(GF_PARSER_NEW(parser, out));
    gf_ast_source *source = *out;
    *source = (gf_ast_source){.kind = GF_AST_SUBQUERY, .at = name->at, .alias = name->text};
    if (gf_parser_sees(parser, "("))
        GF_TRY(gf_parse_column_list(parser, &source->column_aliases));
    GF_TRY(gf_parser_expect(parser, "AS"));
    /* Tuning hints: they cannot change a result. */
    if (!gf_parser_accept(parser, "MATERIALIZED"))
        gf_parser_accept(parser, "NOT MATERIALIZED");
    GF_TRY(gf_parser_expect(parser, "("));
    GF_TRY(gf_parse_query(parser, &source->query));
    return gf_parser_expect(parser, ")");
}

/* Items with commas between them, if the keyword comes next. */
static gf_status parse_sources(gf_parser *parser, const char *keyword,
                               gf_status (*parse_one)(gf_parser *, gf_ast_source **), gf_sql_list *sources)
{
    for (const char *separator = keyword; gf_parser_accept(parser, separator); separator = ",") {
        gf_ast_source *source = NULL;
        GF_TRY(parse_one(parser, &source));
        GF_TRY(gf_parser_add(parser, sources, source));
    }
    return GF_OK;
}

static gf_status parse_clause(gf_parser *parser, const char *keyword, gf_ast_expr **out)
{
    return gf_parser_accept(parser, keyword) ? gf_parse_expr(parser, out) : GF_OK;
}

static gf_status refuse_statement(gf_parser *parser)
{
    static const char *const statements[] = {"ALTER",   "COPY",   "CREATE", "DELETE", "DESCRIBE", "DROP",
                                             "EXPLAIN", "INSERT", "SET",    "SHOW",   "UPDATE"};
    for (size_t i = 0; i < GF_COUNT(statements); i++)
        if (gf_parser_sees(parser, statements[i]))
            return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
                                  "%s is not supported; only SELECT is", statements[i]);
    if (gf_parser_sees(parser, "("))
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
                              "parentheses around a whole query are not supported");
    return gf_parser_unexpected(parser, "SELECT");
}

static gf_status parse_select(gf_parser *parser, gf_ast_query *query)
{
    query->at = gf_parser_peek(parser, 0)->at;
    if (!gf_parser_accept(parser, "SELECT"))
        return refuse_statement(parser);
    query->distinct = gf_parser_accept(parser, "DISTINCT");
    if (!query->distinct)
        gf_parser_accept(parser, "ALL");
    GF_TRY(parse_items(parser, parse_select_item, SIZE_MAX, &query->select));
    GF_TRY(parse_sources(parser, "FROM", gf_parse_source, &query->from));
    GF_TRY(parse_clause(parser, "WHERE", &query->where));
    query->group_by_all = gf_parser_accept(parser, "GROUP BY ALL");
    if (!query->group_by_all && gf_parser_accept(parser, "GROUP BY"))
        GF_TRY(parse_items(parser, parse_group_item, GF_SQL_MAX_KEYS, &query->group_by));
    return parse_clause(parser, "HAVING", &query->having);
}

static gf_status parse_order_and_limit(gf_parser *parser, gf_ast_query *query)
{
    query->order_by_all = gf_parser_accept(parser, "ORDER BY ALL");
    if (query->order_by_all)
        query->order_of_all = parse_direction(parser);
    else if (gf_parser_accept(parser, "ORDER BY"))
        GF_TRY(parse_items(parser, parse_order_item, GF_SQL_MAX_KEYS, &query->order_by));

    GF_TRY(parse_clause(parser, "OFFSET", &query->offset));
    if (!gf_parser_accept(parser, "LIMIT ALL"))
        GF_TRY(parse_clause(parser, "LIMIT", &query->limit));
    return query->offset ? GF_OK : parse_clause(parser, "OFFSET", &query->offset);
}

gf_status gf_parse_query(gf_parser *parser, gf_ast_query **out)
{
    GF_TRY(gf_parser_descend(parser));
    GF_TRY(GF_PARSER_NEW(parser, out));
    GF_TRY(parse_sources(parser, "WITH", parse_named_query, &(*out)->with));
    GF_TRY(parse_select(parser, *out));
    GF_TRY(parse_order_and_limit(parser, *out));
    gf_parser_ascend(parser);
    return GF_OK;
}
