/* The function registry: one entry serves every front end, the optimizer and the workers. */
#pragma once

#include "column/column.h"
#include "plan/expr.h"

/* How a function distributes. There is no default: gathering is never an accident. */
typedef enum {
    GF_ELEMENTWISE = 1, /* fused, batch by batch */
    GF_REDUCTION,       /* partial states, merged */
    GF_SELECTION,       /* a reduction that needs each distinct value of a group */
    GF_WHOLE,           /* one result a row, from the whole column: gathered to one worker */
} gf_shape;

/* What the optimizer may know of a function; it never looks at names. The arguments of a comparison have one
 * type, except that int64 and uint64 may meet. */
typedef enum {
    GF_ROLE_NONE,
    GF_ROLE_AND,
    GF_ROLE_OR,
    GF_ROLE_NOT,
    GF_ROLE_EQUAL,
    GF_ROLE_NOT_EQUAL,
    GF_ROLE_LESS,
    GF_ROLE_LESS_EQUAL,
    GF_ROLE_GREATER,
    GF_ROLE_GREATER_EQUAL,
    GF_ROLE_IS_IN,
    GF_ROLE_IS_NULL,
    GF_ROLE_IS_NOT_NULL,
    GF_ROLE_CAST, /* strict or lenient; the target is the call's type */
} gf_role;

enum {
    GF_SEES_NULLS = 1, /* otherwise a null argument gives null, or is skipped by a reduction */
    /* A reduction to which the stage planner adds each row's ordinal as a last argument. */
    GF_ORDER_SENSITIVE = 2,
    GF_TAKES_SCALARS = 4, /* see gf_argument_is_scalar */
};

/* Which rows reach each argument. The others cannot fail in it, and if there are only others the kernel
 * gets zeros in its place. */
typedef enum {
    GF_REACH_ALL,
    GF_REACH_UNTIL_FALSE,
    GF_REACH_UNTIL_TRUE,
    GF_REACH_UNTIL_VALID,
    GF_REACH_BRANCHES, /* condition, value, ..., otherwise */
} gf_reach;

#define GF_VARIADIC SIZE_MAX

/* `bind` sees bound arguments. It sets the result's type, and changes those of `arg_types` that need a cast.
 */
typedef struct {
    const gf_function *function;
    size_t arg_count;
    gf_expr *const *args;
    gf_type *arg_types;
    gf_type type;
} gf_binding;

/* One run of a kernel. Arguments are flat; a literal comes repeated for every row. */
typedef struct {
    const gf_expr *expr;
    size_t rows;
    const gf_vector *args;
    void *result; /* room for `rows` values, and slack */
    /* The result's validity. It starts as the arguments' combined (NULL with GF_SEES_NULLS); a kernel
     * changes it by pointing it at other bytes. */
    const uint8_t *valid;
    /* Rows whose result someone uses, or NULL for all. Only valid, needed rows may fail. */
    const uint8_t *needed;
    const void *prepared; /* what `prepare` made */
    gf_arena *scratch;
} gf_kernel_call;

typedef gf_status (*gf_kernel)(gf_ctx *ctx, gf_kernel_call *call);

typedef struct gf_reducer gf_reducer;

struct gf_function {
    const char *name;
    const char *summary;
    const char *symbol; /* for printing, if it is an operator */
    size_t min_args, max_args;
    gf_shape shape;
    gf_role role;
    unsigned flags;
    gf_reach reach;
    gf_status (*bind)(gf_ctx *ctx, gf_binding *binding);
    /* Whether some values make this bound call fail. NULL means never. */
    bool (*can_fail)(const gf_expr *call);
    /* Picked once per plan: a kernel for elementwise and whole-column shapes, a reducer for the others. */
    gf_kernel (*kernel)(const gf_expr *call, gf_cpu cpu);
    const gf_reducer *(*reducer)(const gf_expr *call);
    /* Optional: works out, once, what the kernel needs from literal arguments. */
    gf_status (*prepare)(gf_ctx *ctx, const gf_expr *call, gf_arena *arena, const void **out);
};

/* A file's functions. */
typedef struct {
    const gf_function *functions;
    size_t count;
} gf_function_family;

/* NULL if there is none of that name. */
const gf_function *gf_function_find(const char *name);
/* Every function in turn; NULL past the last. */
const gf_function *gf_function_at(size_t index);

static inline bool gf_function_reduces(const gf_function *function)
{
    return function->shape == GF_REDUCTION || function->shape == GF_SELECTION;
}

/* Whether the kernel gets a single row for this argument, in place of a repeated literal. */
static inline bool gf_argument_is_scalar(const gf_expr *call, size_t index)
{
    const gf_expr *arg = call->args[index];
    return (call->function->flags & GF_TAKES_SCALARS) && index > 0 && arg->kind == GF_EXPR_LITERAL &&
           !arg->value.is_null;
}

/* GF_INVALID, saying that the function does not take arguments of these types. */
GF_CHECKED gf_status gf_binding_refuse(gf_ctx *ctx, const gf_binding *binding);
