/* The cursor over tokens, and the parts of the grammar that the parser's files share. */
#pragma once

#include "sql/ast.h"
#include "sql/lexer.h"

/* These keep every recursive walk, here and of the plan, within a thread's stack. */
enum { GF_SQL_MAX_NESTING = 200, GF_SQL_MAX_CHAIN = 450, GF_SQL_MAX_TABLES = 256 };
/* Of GROUP BY and of ORDER BY, each of whose items is compared with the others. */
enum { GF_SQL_MAX_KEYS = 1000 };

typedef struct {
    gf_ctx *ctx;
    const gf_sql_statement *statement;
    gf_sql_list tokens;
    size_t next;
    size_t nesting, table_count;
} gf_parser;

#define gf_parser_fail(parser, at, status, ...) \
    gf_sql_fail((parser)->ctx, (parser)->statement, at, status, __VA_ARGS__)
#define GF_PARSER_NEW(parser, out) GF_ARENA_ZEROED((parser)->ctx, (parser)->statement->arena, out, 1)

/* Past the end, both keep giving GF_TOKEN_END. */
const gf_token *gf_parser_peek(const gf_parser *parser, size_t ahead);
const gf_token *gf_parser_take(gf_parser *parser);

/* A phrase is keywords (in any case) and symbols with one space between them, as "ORDER BY" or "( *". */
bool gf_parser_sees(const gf_parser *parser, const char *phrase);
bool gf_parser_accept(gf_parser *parser, const char *phrase);
GF_CHECKED gf_status gf_parser_expect(gf_parser *parser, const char *phrase);
bool gf_parser_sees_query(const gf_parser *parser);

/* Records an error about the next token: that the feature it begins is not supported, if that is so, or else
 * what was wanted instead. Tells which. */
bool gf_parser_complain(gf_parser *parser, const char *wanted);
#define gf_parser_unexpected(parser, wanted) \
    (gf_parser_complain(parser, wanted) ? GF_UNSUPPORTED : GF_INVALID)

/* Whether the next token can name a column or a table, and whether it can be an alias without AS. */
bool gf_parser_sees_name(const gf_parser *parser);
bool gf_parser_sees_bare_alias(const gf_parser *parser);

/* Every recursive rule is bracketed by these. */
GF_CHECKED gf_status gf_parser_descend(gf_parser *parser);
void gf_parser_ascend(gf_parser *parser);

/* Counts one more table or WITH query towards GF_SQL_MAX_TABLES. */
GF_CHECKED gf_status gf_parser_count_table(gf_parser *parser);

GF_CHECKED gf_status gf_parser_add(gf_parser *parser, gf_sql_list *list, const void *item);
GF_CHECKED gf_status gf_parser_node(gf_parser *parser, gf_ast_kind kind, const char *at, const char *name,
                                    gf_ast_expr **out);
/* Adds an argument, refusing a tree that grows too deep. */
GF_CHECKED gf_status gf_parser_attach(gf_parser *parser, gf_ast_expr *node, const gf_ast_expr *arg);

/* parse_operator.c */
GF_CHECKED gf_status gf_parse_expr(gf_parser *parser, gf_ast_expr **out);
/* Parses an expression and attaches it to `node`. */
GF_CHECKED gf_status gf_parse_argument(gf_parser *parser, gf_ast_expr *node);

/* parse_operand.c */
GF_CHECKED gf_status gf_parse_operand(gf_parser *parser, gf_ast_expr **out);
GF_CHECKED gf_status gf_parse_column(gf_parser *parser, gf_ast_expr **out);

/* parse_type.c */
GF_CHECKED gf_status gf_parse_type(gf_parser *parser, gf_type *out);
/* What follows the word INTERVAL. */
GF_CHECKED gf_status gf_parse_interval(gf_parser *parser, gf_ast_expr *node);

/* parse_query.c */
GF_CHECKED gf_status gf_parse_query(gf_parser *parser, gf_ast_query **out);
/* Leaves `out` alone if there is none. */
GF_CHECKED gf_status gf_parse_alias(gf_parser *parser, const char **out);
/* Unqualified names in parentheses. */
GF_CHECKED gf_status gf_parse_column_list(gf_parser *parser, gf_sql_list *columns);

/* parse_from.c */
GF_CHECKED gf_status gf_parse_source(gf_parser *parser, gf_ast_source **out);
