/* Expressions: immutable, shared trees that name their columns. */
#pragma once

#include "base/text.h"
#include "column/schema.h"

typedef struct gf_function gf_function;

typedef enum {
    GF_EXPR_COLUMN,
    GF_EXPR_LITERAL,
    GF_EXPR_CALL,
    GF_EXPR_ORDINAL, /* gf_batch's ordinal of each row, as int64; only the stage planner adds it */
} gf_expr_kind;

/* Trees are walked recursively, so deeper ones are refused. */
enum { GF_MAX_EXPR_DEPTH = 1000 };

typedef struct gf_expr {
    gf_expr_kind kind;
    gf_type type; /* of a literal or a cast from the start; of anything else once bound */
    char *name;   /* of a column */
    gf_value value;
    char *value_bytes; /* keeps a long string literal */
    bool
        untyped; /* a literal as users write it (1, 2.5, 'x'), which takes a type that suits its neighbours */
    const gf_function *function;
    size_t arg_count;
    struct gf_expr **args;
    /* Derived, for the whole tree: */
    size_t depth;
    uint64_t hash; /* equal for trees that gf_expr_equal accepts */
    bool has_columns, has_reductions, has_whole_column_calls, can_fail;
} gf_expr;

typedef struct {
    const char *name;
    gf_expr *expr;
} gf_named_expr;

/* Pass GF_TYPE(NULL) if the type is not known yet. */
GF_CHECKED gf_status gf_expr_column(gf_ctx *ctx, const char *name, gf_type type, gf_expr **out);
GF_CHECKED gf_status gf_expr_literal(gf_ctx *ctx, gf_type type, gf_value value, bool untyped, gf_expr **out);
GF_CHECKED gf_status gf_expr_ordinal(gf_ctx *ctx, gf_expr **out);
/* An unbound call. An unknown name (with a suggestion) or a wrong number of arguments is GF_INVALID. */
GF_CHECKED gf_status gf_expr_call(gf_ctx *ctx, const char *function, gf_expr *const *args, size_t count,
                                  gf_expr **out);
/* A strict cast fails on a value that does not fit; a lenient one gives null. */
GF_CHECKED gf_status gf_expr_cast(gf_ctx *ctx, gf_expr *arg, gf_type type, bool strict, gf_expr **out);
/* A call of a known type, unchecked: for binding, decoding and rewrites that keep types. */
GF_CHECKED gf_status gf_expr_typed_call(gf_ctx *ctx, const gf_function *function, gf_type type,
                                        gf_expr *const *args, size_t count, gf_expr **out);

/* Resolves columns (by exact name) and types, and makes implicit casts explicit. Binding a bound tree to
 * the same columns changes nothing, and subtrees that were shared stay shared. */
GF_CHECKED gf_status gf_expr_bind(gf_ctx *ctx, const gf_expr *expr, const gf_schema *schema, gf_expr **out);

bool gf_expr_equal(const gf_expr *a, const gf_expr *b);
/* As SQL-like text, for explain and for default column names. */
GF_CHECKED gf_status gf_expr_format(gf_ctx *ctx, const gf_expr *expr, gf_text *text);
