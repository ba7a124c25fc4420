/* The syntax tree. It lives in the statement's arena, and every `at` points into the statement's text. */
#pragma once

#include "plan/plan.h"
#include "sql/statement.h"

typedef enum {
    GF_AST_COLUMN,   /* `table`.`name` */
    GF_AST_STAR,     /* `table`.*; args: the columns of EXCLUDE */
    GF_AST_NUMBER,   /* `name` holds the digits and any sign */
    GF_AST_STRING,   /* `name` holds the contents */
    GF_AST_CONSTANT, /* `type` and `value`: TRUE, FALSE, NULL */
    GF_AST_INTERVAL, /* `months`, and microseconds in `value` */
    GF_AST_OPERATOR, /* `name` is the registry's */
    GF_AST_CALL,     /* `name` is the user's, in lower case */
    GF_AST_CAST,     /* to `type` */
    GF_AST_BETWEEN,  /* args: value, lower, upper */
    GF_AST_SWITCH,   /* CASE with an operand; args: operand, then match and result in turn, then else */
} gf_ast_kind;

typedef struct gf_ast_expr {
    gf_ast_kind kind;
    const char *at;          /* where errors point: for an operator, at its symbol */
    const char *start, *end; /* all of its text, if it was written as such */
    size_t depth;
    const char *table, *name;
    const char *symbol; /* of an infix operator, as written */
    gf_sql_list args;   /* gf_ast_expr */
    gf_type type;
    gf_value value;
    int64_t months;
    bool lenient;  /* TRY_CAST */
    bool distinct; /* f(DISTINCT x) */
    struct gf_ast_expr *filter;
} gf_ast_expr;

/* An item of SELECT, GROUP BY or ORDER BY. */
typedef struct {
    gf_ast_expr *expr;
    const char *alias;
    gf_sort_order order;
} gf_ast_item;

typedef enum { GF_AST_TABLE, GF_AST_FILES, GF_AST_SUBQUERY, GF_AST_JOIN } gf_ast_source_kind;
typedef enum { GF_AST_INNER, GF_AST_LEFT, GF_AST_RIGHT } gf_ast_join_kind;

typedef struct gf_ast_query gf_ast_query;

/* Something that FROM names, or the query of a WITH name. */
typedef struct gf_ast_source {
    gf_ast_source_kind kind;
    const char *at;
    const char *alias;
    gf_sql_list column_aliases; /* GF_AST_COLUMN nodes */
    const char *name;           /* of a table */
    gf_sql_list patterns;       /* char */
    gf_ast_query *query;
    gf_ast_join_kind join;
    struct gf_ast_source *left, *right;
    gf_ast_expr *on;
    gf_sql_list using; /* GF_AST_COLUMN nodes */
} gf_ast_source;

struct gf_ast_query {
    const char *at;
    gf_sql_list with; /* gf_ast_source */
    bool distinct;
    gf_sql_list select; /* gf_ast_item */
    gf_sql_list from;   /* gf_ast_source */
    gf_ast_expr *where, *having;
    gf_sql_list group_by, order_by; /* gf_ast_item */
    bool group_by_all, order_by_all;
    gf_sort_order order_of_all;
    gf_ast_expr *limit, *offset;
};

GF_CHECKED gf_status gf_sql_parse_query(gf_ctx *ctx, const gf_sql_statement *statement, gf_ast_query **out);
GF_CHECKED gf_status gf_sql_parse_expression(gf_ctx *ctx, const gf_sql_statement *statement,
                                             gf_ast_expr **out);

/* The name of a result column that has no alias. */
GF_CHECKED gf_status gf_ast_default_name(gf_ctx *ctx, gf_arena *arena, const gf_ast_expr *node,
                                         const char **out);
