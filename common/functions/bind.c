/* gf_expr_bind: the walk. The rules for types are in binding.c and beside each function. */
#include "base/memo.h"
#include "functions/cast.h"
#include "functions/function.h"

typedef struct {
    const gf_schema *schema;
    gf_memo bound; /* from a call's address to a reference to its bound form */
} binder;

/* The arguments of the call being bound. */
typedef struct {
    size_t count;
    gf_expr **exprs;
    gf_type *types;
} arguments;

static gf_status bind_node(gf_ctx *ctx, binder *self, const gf_expr *expr, gf_expr **out);

static void release_binder(binder *self)
{
    for (size_t i = 0; i < self->bound.capacity; i++)
        gf_unref(self->bound.slots[i].value);
    gf_memo_free(&self->bound);
}

static void release_arguments(arguments *args)
{
    if (args->exprs)
        gf_unref_all(args->exprs, args->count);
    gf_unref(args->types);
}

static gf_status cast_literal(gf_ctx *ctx, const gf_expr *literal, gf_type type, gf_expr **out)
{
    if (literal->value.is_null || gf_type_equal(literal->type, type))
        return gf_expr_literal(ctx, type, literal->value, false, out);

    gf_string slot;
    gf_vector vector = {.kind = gf_type_kind(literal->type), .data = &slot};
    gf_value_store(vector.kind, literal->value, &slot, 0);
    GF_AUTO gf_arena *scratch = NULL;
    GF_TRY(gf_arena_new(ctx, &scratch));
    GF_TRY(gf_vector_cast(ctx, &vector, 1, literal->type, type, scratch, &vector));
    return gf_expr_literal(ctx, type, gf_vector_value(&vector, 0), false, out);
}

/* Gives a bound argument the type that its function asked for. A literal stops being untyped, so that
 * binding again cannot choose differently. */
static gf_status coerce(gf_ctx *ctx, gf_expr **arg, gf_type type)
{
    if (gf_type_equal((*arg)->type, type) && !(*arg)->untyped)
        return GF_OK;
    gf_expr *cast = NULL;
    GF_TRY(gf_cast_check(ctx, (*arg)->type, type));
    if ((*arg)->kind == GF_EXPR_LITERAL) {
        gf_status status = cast_literal(ctx, *arg, type, &cast);
        GF_TRY(status == GF_COMPUTE ? GF_INVALID : status);
    } else {
        GF_TRY(gf_expr_typed_call(ctx, gf_function_find("cast"), type, arg, 1, &cast));
    }
    gf_replace(arg, cast);
    return GF_OK;
}

static gf_status check_argument(gf_ctx *ctx, const gf_function *function, const gf_expr *arg)
{
    if (gf_function_reduces(function) && arg->has_reductions)
        return gf_fail(ctx, GF_INVALID, "aggregates cannot be nested: an argument of %s holds another",
                       function->name);
    if (arg->kind != GF_EXPR_COLUMN)
        return GF_OK;
    return gf_field_require_storage(ctx, &(gf_field){arg->name, arg->type});
}

static gf_status bind_arguments(gf_ctx *ctx, binder *self, const gf_expr *call, arguments *args)
{
    GF_TRY(GF_ZEROED(ctx, &args->exprs, args->count));
    GF_TRY(GF_ARRAY(ctx, &args->types, args->count));
    for (size_t i = 0; i < args->count; i++) {
        GF_TRY(bind_node(ctx, self, call->args[i], &args->exprs[i]));
        GF_TRY(check_argument(ctx, call->function, args->exprs[i]));
        args->types[i] = args->exprs[i]->type;
    }
    return GF_OK;
}

/* Leaves *out NULL if the cast has to run. One that fails on a literal stays, since no row may reach it. */
static gf_status remove_cast(gf_ctx *ctx, gf_expr *arg, gf_type type, gf_expr **out)
{
    if (gf_type_equal(arg->type, type)) {
        *out = gf_ref(arg);
    } else if (arg->kind == GF_EXPR_LITERAL) {
        gf_status status = cast_literal(ctx, arg, type, out);
        return status == GF_COMPUTE ? GF_OK : status;
    }
    return GF_OK;
}

/* *out starts as NULL. */
static gf_status bind_call(gf_ctx *ctx, binder *self, const gf_expr *call, gf_expr **out)
{
    __attribute__((cleanup(release_arguments))) arguments args = {.count = call->arg_count};
    GF_TRY(bind_arguments(ctx, self, call, &args));
    gf_binding binding = {call->function, args.count, args.exprs, args.types, call->type};
    GF_TRY(call->function->bind(ctx, &binding));

    bool changed = !gf_type_equal(binding.type, call->type);
    for (size_t i = 0; i < args.count; i++) {
        GF_TRY(coerce(ctx, &args.exprs[i], args.types[i]));
        changed |= args.exprs[i] != call->args[i];
    }
    if (call->function->role == GF_ROLE_CAST)
        GF_TRY(remove_cast(ctx, args.exprs[0], binding.type, out));
    if (!*out && !changed)
        *out = gf_ref(call);
    return *out ? GF_OK : gf_expr_typed_call(ctx, call->function, binding.type, args.exprs, args.count, out);
}

static gf_status bind_call_once(gf_ctx *ctx, binder *self, const gf_expr *call, gf_expr **out)
{
    gf_expr *known = gf_memo_get(&self->bound, (uintptr_t)call);
    if (!known) {
        GF_AUTO gf_expr *bound = NULL;
        GF_TRY(bind_call(ctx, self, call, &bound));
        GF_TRY(gf_memo_put(ctx, &self->bound, (uintptr_t)call, bound));
        known = GF_MOVE(bound);
    }
    *out = gf_ref(known);
    return GF_OK;
}

static gf_status bind_node(gf_ctx *ctx, binder *self, const gf_expr *expr, gf_expr **out)
{
    if (expr->kind == GF_EXPR_CALL)
        return bind_call_once(ctx, self, expr, out);
    if (expr->kind == GF_EXPR_COLUMN) {
        size_t column;
        GF_TRY(gf_schema_require(ctx, self->schema, expr->name, &column));
        if (!gf_type_equal(expr->type, self->schema->fields[column].type))
            return gf_expr_column(ctx, expr->name, self->schema->fields[column].type, out);
    }
    *out = gf_ref(expr);
    return GF_OK;
}

gf_status gf_expr_bind(gf_ctx *ctx, const gf_expr *expr, const gf_schema *schema, gf_expr **out)
{
    __attribute__((cleanup(release_binder))) binder self = {.schema = schema};
    return bind_node(ctx, &self, expr, out);
}
