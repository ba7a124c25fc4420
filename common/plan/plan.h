/* The typed logical plan that every front end builds: immutable, shared nodes.
 * Constructors bind the expressions that they are given, so a wrong name or type fails at the call. */
#pragma once

#include "plan/expr.h"

/* The numbers travel in messages: append only. */
typedef enum {
    GF_PLAN_UNIT,      /* one row and no columns */
    GF_PLAN_SCAN,      /* files; exprs: at most one predicate, which only prunes and filters nothing */
    GF_PLAN_FRAME,     /* blocks on workers; exprs as for a scan */
    GF_PLAN_FILTER,    /* exprs: the predicate */
    GF_PLAN_PROJECT,   /* exprs: one per column */
    GF_PLAN_AGGREGATE, /* exprs: `key_count` keys, then reductions over elementwise arguments */
    GF_PLAN_JOIN,      /* exprs: `key_count` left keys, then as many right ones, of the same types */
    GF_PLAN_SORT,      /* exprs: the keys; keeps the first `limit` rows */
    GF_PLAN_SLICE,
    GF_PLAN_KIND_COUNT,
} gf_plan_kind;

typedef enum { GF_JOIN_INNER, GF_JOIN_LEFT } gf_join_kind;

typedef struct {
    bool descending, nulls_first;
} gf_sort_order;

#define GF_NO_LIMIT UINT64_MAX

/* Plans are walked recursively, so deeper ones are refused. */
enum { GF_MAX_PLAN_DEPTH = 1000 };

typedef struct gf_plan {
    gf_plan_kind kind;
    gf_schema *schema;
    size_t input_count, depth;
    struct gf_plan *inputs[2];
    size_t expr_count, key_count;
    gf_expr **exprs;
    gf_sort_order *orders;
    gf_join_kind join;
    int64_t offset; /* of a slice; negative counts from the end */
    uint64_t limit; /* of a slice or a sort */
    /* A scan's gf_listing or a frame's gf_grid, of whose columns `schema` is a subset. Workers get NULL:
     * their tasks say what to read. */
    void *source;
} gf_plan;

GF_CHECKED gf_status gf_plan_unit(gf_ctx *ctx, gf_plan **out);
/* A scan or a frame. `prune` may be NULL. */
GF_CHECKED gf_status gf_plan_source(gf_ctx *ctx, gf_plan_kind kind, const void *source,
                                    const gf_schema *schema, const gf_expr *prune, gf_plan **out);
GF_CHECKED gf_status gf_plan_filter(gf_ctx *ctx, const gf_plan *input, const gf_expr *predicate,
                                    gf_plan **out);
GF_CHECKED gf_status gf_plan_project(gf_ctx *ctx, const gf_plan *input, const gf_named_expr *columns,
                                     size_t count, gf_plan **out);
/* `columns` holds the keys, then direct calls of reductions. Null is a key like any other. Without keys
 * there is exactly one row. */
GF_CHECKED gf_status gf_plan_aggregate(gf_ctx *ctx, const gf_plan *input, const gf_named_expr *columns,
                                       size_t key_count, size_t count, gf_plan **out);
/* The left columns, then the right ones; their names must differ. Null keys match nothing. */
GF_CHECKED gf_status gf_plan_join(gf_ctx *ctx, const gf_plan *left, const gf_plan *right, gf_join_kind kind,
                                  gf_expr *const *left_keys, gf_expr *const *right_keys, size_t key_count,
                                  gf_plan **out);
GF_CHECKED gf_status gf_plan_sort(gf_ctx *ctx, const gf_plan *input, gf_expr *const *keys,
                                  const gf_sort_order *orders, size_t count, uint64_t limit, gf_plan **out);
GF_CHECKED gf_status gf_plan_slice(gf_ctx *ctx, const gf_plan *input, int64_t offset, uint64_t limit,
                                   gf_plan **out);

/* An aggregate under a projection. `outputs` are any expressions over the keys and reductions, such as
 * max(a) - min(b); a column that is under neither is GF_INVALID. The result has the outputs alone. */
GF_CHECKED gf_status gf_plan_group_by(gf_ctx *ctx, const gf_plan *input, gf_expr *const *keys,
                                      size_t key_count, const gf_named_expr *outputs, size_t output_count,
                                      gf_plan **out);
/* The same node over other inputs and, unless `exprs` is NULL, with as many other expressions. */
GF_CHECKED gf_status gf_plan_rebuild(gf_ctx *ctx, const gf_plan *plan, gf_plan *const *inputs,
                                     gf_expr *const *exprs, gf_plan **out);

/* The source at the end of the leftmost inputs. */
const gf_plan *gf_plan_leaf(const gf_plan *plan);
/* The column below a chain of projections that comes out of it as this one, or GF_NOT_FOUND. */
size_t gf_plan_trace_column(const gf_plan *node, size_t column);
/* Whether the node is a projection with whole-column functions. */
bool gf_plan_needs_whole_columns(const gf_plan *node);

/* One line for this node alone, without a newline. */
GF_CHECKED gf_status gf_plan_format_node(gf_ctx *ctx, const gf_plan *plan, gf_text *text);
/* The indented tree. */
GF_CHECKED gf_status gf_plan_format(gf_ctx *ctx, const gf_plan *plan, gf_text *text);
