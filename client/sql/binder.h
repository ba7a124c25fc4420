/* From the syntax tree to plans.
 *
 * Every expression and plan made here is kept by the statement's arena, so all pointers are borrowed.
 * Expressions stay unbound until a plan takes them; they are bound early only to place errors. */
#pragma once

#include "base/memo.h"
#include "sql/ast.h"
#include "sql/sql.h"

/* Aliases, BETWEEN and WITH share trees, which later passes may walk once per use. These bound the number
 * of nodes with every use written out. */
enum { GF_SQL_MAX_EXPR_NODES = 1000000, GF_SQL_MAX_PLAN_NODES = 4000 };

typedef struct {
    gf_ctx *ctx;
    const gf_sql_statement *statement;
    gf_arena *arena;
    const gf_sql_catalog *catalog;
    gf_sql_list named_queries; /* gf_sql_named_query: those in sight, innermost last */
    size_t expr_nodes;
} gf_binder;

typedef struct {
    const gf_ast_source *source;
    gf_plan *plan;
} gf_sql_named_query;

/* A column as the query sees it. */
typedef struct gf_sql_column {
    const char *table; /* one pointer for all the columns of a table */
    const char *name;
    const char *field; /* its name in the plan, which differs if a join found `name` taken */
    /* What `name` alone and * mean: itself, unless USING merged it with the other side's column. Then the
     * right one has NULL. */
    const struct gf_sql_column *unqualified;
} gf_sql_column;

/* A plan with one gf_sql_column for each field. */
typedef struct {
    const char *at;
    gf_plan *plan;
    gf_sql_list columns;
} gf_sql_relation;

/* An expression of the select list, or one that sorts or filters beside them. */
typedef struct {
    const char *at, *name;
    bool aliased;
    gf_expr *expr;
} gf_sql_term;

/* What names mean in a clause. */
typedef struct {
    gf_sql_list columns; /* gf_sql_column */
    gf_sql_list aliases; /* gf_sql_term; a column of the same name wins */
    /* The same two by name, so that wide queries stay linear. NULL while empty. */
    gf_memo *column_index, *alias_index;
    const gf_schema *schema; /* of the columns' fields. If NULL, names are taken as written, unchecked. */
} gf_sql_scope;

#define gf_binder_fail(binder, at, status, ...) \
    gf_sql_fail((binder)->ctx, (binder)->statement, at, status, __VA_ARGS__)
#define GF_BINDER_NEW(binder, out, count) GF_ARENA_ZEROED((binder)->ctx, (binder)->arena, out, count)

/* binder.c */
/* Takes the result of a constructor: hands the object at `slot` to the arena, or points the error at `at`. */
GF_CHECKED gf_status gf_binder_adopt(gf_binder *binder, const char *at, gf_status status, void *slot);
GF_CHECKED gf_status gf_binder_add(gf_binder *binder, gf_sql_list *list, const void *item);
/* Counts the expression towards GF_SQL_MAX_EXPR_NODES. */
GF_CHECKED gf_status gf_binder_charge(gf_binder *binder, const char *at, const gf_expr *expr);
GF_CHECKED gf_status gf_binder_field(gf_binder *binder, const char *at, const char *field, gf_expr **out);
GF_CHECKED gf_status gf_binder_literal(gf_binder *binder, gf_type type, gf_value value, bool untyped,
                                       gf_expr **out);
GF_CHECKED gf_status gf_binder_call(gf_binder *binder, const char *at, const char *function,
                                    gf_expr *const *args, size_t count, gf_expr **out);
/* The AND of one or more gf_expr items. */
GF_CHECKED gf_status gf_binder_conjunction(gf_binder *binder, const char *at, gf_sql_list conditions,
                                           gf_expr **out);
/* `value` where the condition is true, and null elsewhere. */
GF_CHECKED gf_status gf_binder_null_unless(gf_binder *binder, const char *at, gf_expr *condition,
                                           gf_expr *value, gf_expr **out);
/* The literal that an expression without columns comes to. */
GF_CHECKED gf_status gf_binder_evaluate(gf_binder *binder, const char *at, const gf_expr *expr,
                                        gf_expr **out);
/* These two replace *plan, unless they would change nothing. */
GF_CHECKED gf_status gf_binder_filter(gf_binder *binder, const char *at, gf_sql_list conditions,
                                      gf_plan **plan);
GF_CHECKED gf_status gf_binder_project(gf_binder *binder, const char *at, const gf_named_expr *columns,
                                       size_t count, gf_plan **plan);

/* scope.c */
GF_CHECKED gf_status gf_scope_add_columns(gf_binder *binder, gf_sql_scope *scope, gf_sql_list columns);
GF_CHECKED gf_status gf_scope_add_alias(gf_binder *binder, gf_sql_scope *scope, const gf_sql_term *alias);
/* The column that a GF_AST_COLUMN node names: NULL if there is none, an error if there are several. */
GF_CHECKED gf_status gf_scope_find_column(gf_binder *binder, const gf_sql_scope *scope,
                                          const gf_ast_expr *node, gf_sql_column **out);
/* The latest alias of that name, or NULL. */
const gf_sql_term *gf_scope_find_alias(const gf_sql_scope *scope, const char *name);
/* Records the error for a column, or a star's table, that was not found. */
void gf_scope_report_unknown(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node);
#define gf_scope_unknown(...) (gf_scope_report_unknown(__VA_ARGS__), GF_INVALID)
GF_CHECKED gf_status gf_scope_resolve(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                                      gf_expr **out);

/* Hands out unique names: a, a_1, a_2. Starts as {0}. */
typedef struct {
    gf_schema *schema;
    gf_sql_list repeats; /* size_t, per field: the last suffix that it was given */
} gf_sql_names;

/* Adds a field named `wanted`, with a suffix if that is taken. */
GF_CHECKED gf_status gf_names_claim(gf_binder *binder, gf_sql_names *names, const char *wanted, gf_type type,
                                    const char **out);
/* One uniquely named column for each gf_sql_term. */
GF_CHECKED gf_status gf_binder_name_terms(gf_binder *binder, gf_sql_list terms, gf_named_expr **out);

/* bind_expr.c */
GF_CHECKED gf_status gf_bind_expr(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                                  gf_expr **out);
/* The same for a clause that allows no aggregates. */
GF_CHECKED gf_status gf_bind_row_expr(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                                      const char *clause, gf_expr **out);

/* bind_call.c */
/* `args` are the node's own, and may be changed. `filter` may be NULL. */
GF_CHECKED gf_status gf_bind_call(gf_binder *binder, const gf_ast_expr *node, gf_expr **args, gf_expr *filter,
                                  gf_expr **out);

/* bind_from.c */
GF_CHECKED gf_status gf_bind_source(gf_binder *binder, const gf_ast_source *source, gf_sql_relation **out);
/* Renames the first columns, as `AS t (a, b)` asks. */
GF_CHECKED gf_status gf_bind_column_aliases(gf_binder *binder, const gf_ast_source *source, gf_plan **plan);

/* bind_join.c */
/* Fills an empty scope from relations that are about to be joined, renaming fields that clash. */
GF_CHECKED gf_status gf_bind_joint_scope(gf_binder *binder, gf_sql_list relations, gf_sql_scope *scope);
/* Inner joins on the equalities in `condition` (which may be NULL), filtered by the rest of it. */
GF_CHECKED gf_status gf_bind_inner_joins(gf_binder *binder, const char *at, gf_sql_list relations,
                                         gf_expr *condition, gf_plan **out);
GF_CHECKED gf_status gf_bind_join(gf_binder *binder, const gf_ast_source *join, gf_sql_relation *out);

/* One SELECT, clause by clause. */
typedef struct {
    const gf_ast_query *query;
    gf_sql_scope scope;
    gf_sql_list terms; /* gf_sql_term: `output_count` results, then what only ORDER BY needs */
    size_t output_count;
    gf_sql_list keys; /* gf_expr, of GROUP BY */
    size_t sort_count;
    size_t *sort_terms; /* positions in `terms` */
    gf_sort_order *sort_orders;
    gf_plan *plan;
} gf_sql_select;

/* bind_terms.c */
/* Fills the outputs, and adds their aliases to the scope. */
GF_CHECKED gf_status gf_bind_select_list(gf_binder *binder, gf_sql_select *select);
GF_CHECKED gf_status gf_bind_order_by(gf_binder *binder, gf_sql_select *select);
/* The index of the output that a number in GROUP BY or ORDER BY stands for, else GF_NOT_FOUND. */
GF_CHECKED gf_status gf_bind_position(gf_binder *binder, const gf_sql_select *select, const gf_ast_expr *node,
                                      size_t *out);

/* bind_group.c */
/* If the query aggregates, adds that and HAVING to the plan, and restates the terms over the result. */
GF_CHECKED gf_status gf_bind_grouping(gf_binder *binder, gf_sql_select *select);

/* bind_query.c */
GF_CHECKED gf_status gf_bind_query(gf_binder *binder, const gf_ast_query *query, gf_plan **out);
