#include "plan/expr.h"

#include "functions/function.h"

static void destroy_expr(void *object)
{
    gf_expr *expr = object;
    gf_unref(expr->name);
    gf_unref(expr->value_bytes);
    gf_unref_all(expr->args, expr->arg_count);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = mix(hash, (uint8_t)bytes[i]);
    return hash;
}

static gf_status new_expr(gf_ctx *ctx, gf_expr_kind kind, gf_type type, gf_expr **out)
{
    GF_TRY(GF_NEW(ctx, out, destroy_expr));
    **out = (gf_expr){.kind = kind, .type = type, .depth = 1, .hash = mix(kind, type.id * 256U + type.unit)};
    return GF_OK;
}

gf_status gf_expr_column(gf_ctx *ctx, const char *name, gf_type type, gf_expr **out)
{
    GF_AUTO gf_expr *expr = NULL;
    GF_TRY(new_expr(ctx, GF_EXPR_COLUMN, type, &expr));
    GF_TRY(gf_strdup(ctx, name, &expr->name));
    expr->hash = mix_bytes(expr->hash, name, strlen(name));
    expr->has_columns = true;
    *out = GF_MOVE(expr);
    return GF_OK;
}

gf_status gf_expr_literal(gf_ctx *ctx, gf_type type, gf_value value, bool untyped, gf_expr **out)
{
    GF_AUTO gf_expr *expr = NULL;
    GF_TRY(new_expr(ctx, GF_EXPR_LITERAL, type, &expr));
    expr->untyped = untyped;
    if (value.is_null || type.id == GF_TYPE_NULL) {
        expr->value.is_null = true;
    } else if (gf_type_kind(type) == GF_STR) {
        GF_TRY(GF_ARRAY(ctx, &expr->value_bytes, value.s.length));
        memcpy(expr->value_bytes, gf_string_data(&value.s), value.s.length);
        expr->value.s = gf_string_of(expr->value_bytes, value.s.length);
        expr->hash = mix_bytes(expr->hash, expr->value_bytes, value.s.length);
    } else {
        expr->value.u = value.u;
        expr->hash = mix(expr->hash, value.u);
    }
    *out = GF_MOVE(expr);
    return GF_OK;
}

gf_status gf_expr_ordinal(gf_ctx *ctx, gf_expr **out)
{
    GF_TRY(new_expr(ctx, GF_EXPR_ORDINAL, GF_TYPE(INT64), out));
    (*out)->has_columns = true; /* it differs from row to row, so it must not be folded */
    return GF_OK;
}

static void add_argument(gf_expr *call, const gf_expr *arg)
{
    call->args[call->arg_count++] = gf_ref(arg);
    call->depth = GF_MAX(call->depth, arg->depth + 1);
    call->hash = mix(call->hash, arg->hash);
    call->has_columns |= arg->has_columns;
    call->has_reductions |= arg->has_reductions;
    call->has_whole_column_calls |= arg->has_whole_column_calls;
    call->can_fail |= arg->can_fail;
}

static gf_status new_call(gf_ctx *ctx, const gf_function *function, gf_type type, gf_expr *const *args,
                          size_t count, gf_expr **out)
{
    GF_AUTO gf_expr *call = NULL;
    GF_TRY(new_expr(ctx, GF_EXPR_CALL, type, &call));
    GF_TRY(GF_ARRAY(ctx, &call->args, count));
    call->function = function;
    call->hash = mix_bytes(call->hash, function->name, strlen(function->name));
    call->has_reductions = gf_function_reduces(function);
    call->has_whole_column_calls = function->shape == GF_WHOLE;
    for (size_t i = 0; i < count; i++)
        add_argument(call, args[i]);
    if (call->depth > GF_MAX_EXPR_DEPTH)
        return gf_fail(ctx, GF_INVALID, "an expression is nested more than %d deep", GF_MAX_EXPR_DEPTH);
    *out = GF_MOVE(call);
    return GF_OK;
}

gf_status gf_expr_typed_call(gf_ctx *ctx, const gf_function *function, gf_type type, gf_expr *const *args,
                             size_t count, gf_expr **out)
{
    GF_TRY(new_call(ctx, function, type, args, count, out));
    (*out)->can_fail |= function->can_fail && function->can_fail(*out);
    return GF_OK;
}

static gf_status refuse_name(gf_ctx *ctx, const char *name)
{
    gf_nearest nearest = {.wanted = name};
    for (size_t i = 0; gf_function_at(i); i++)
        gf_nearest_offer(&nearest, gf_function_at(i)->name);
    if (nearest.best)
        return gf_fail(ctx, GF_INVALID, "unknown function \"%s\"; did you mean \"%s\"?", name, nearest.best);
    return gf_fail(ctx, GF_INVALID, "unknown function \"%s\"", name);
}

static gf_status check_arity(gf_ctx *ctx, const gf_function *function, size_t count)
{
    /* The last argument of an order-sensitive reduction is the stage planner's. */
    size_t most = function->max_args - (function->flags & GF_ORDER_SENSITIVE ? 1 : 0);
    if (count >= function->min_args && count <= most)
        return GF_OK;
    size_t bound = count > most ? most : function->min_args;
    const char *qualifier = count > most ? "at most " : "at least ";
    return gf_fail(ctx, GF_INVALID, "%s takes %s%zu argument%s, not %zu", function->name,
                   function->min_args == most ? "" : qualifier, bound, bound == 1 ? "" : "s", count);
}

gf_status gf_expr_call(gf_ctx *ctx, const char *function, gf_expr *const *args, size_t count, gf_expr **out)
{
    const gf_function *found = gf_function_find(function);
    if (!found)
        return refuse_name(ctx, function);
    if (found->role == GF_ROLE_CAST)
        return gf_fail(ctx, GF_INVALID, "%s needs a type, so it cannot be called by name", function);
    GF_TRY(check_arity(ctx, found, count));
    return new_call(ctx, found, GF_TYPE(NULL), args, count, out);
}

gf_status gf_expr_cast(gf_ctx *ctx, gf_expr *arg, gf_type type, bool strict, gf_expr **out)
{
    return gf_expr_typed_call(ctx, gf_function_find(strict ? "cast" : "try_cast"), type, &arg, 1, out);
}

static bool literals_equal(const gf_expr *a, const gf_expr *b)
{
    if (a->value.is_null || b->value.is_null)
        return a->value.is_null == b->value.is_null;
    return gf_type_kind(a->type) == GF_STR ? gf_string_equal(&a->value.s, &b->value.s)
                                           : a->value.u == b->value.u;
}

/* Trees that share subtrees have exponentially many paths, so pairs found equal are remembered. */
enum { REMEMBERED_PAIRS = 64 };

typedef struct {
    const gf_expr *a, *b;
} equal_pair;

static bool nodes_equal(const gf_expr *a, const gf_expr *b, equal_pair *known)
{
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || !gf_type_equal(a->type, b->type))
        return false;
    if (a->kind == GF_EXPR_COLUMN)
        return strcmp(a->name, b->name) == 0;
    if (a->kind == GF_EXPR_LITERAL)
        return literals_equal(a, b);
    equal_pair *pair = &known[a->depth % REMEMBERED_PAIRS];
    if (pair->a == a && pair->b == b)
        return true;
    if (a->function != b->function || a->arg_count != b->arg_count)
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!nodes_equal(a->args[i], b->args[i], known))
            return false;
    *pair = (equal_pair){a, b};
    return true;
}

bool gf_expr_equal(const gf_expr *a, const gf_expr *b)
{
    if (a == b || a->hash != b->hash)
        return a == b;
    equal_pair known[REMEMBERED_PAIRS] = {{0}};
    return nodes_equal(a, b, known);
}
