#include "optimizer/rewriter.h"

typedef struct {
    gf_rewriter *rewriter;
    gf_expr_step step;
    void *state;
    gf_memo rewritten; /* calls and what they became */
} expr_walk;

/* Stands for NULL in a memo, which cannot hold that. */
static const gf_expr given_up;

static gf_status rewrite_expr(expr_walk *walk, gf_expr *expr, gf_expr **out);

/* `*out` is the call itself if no argument changed. */
static gf_status rewrite_arguments(expr_walk *walk, gf_expr *call, gf_expr **out)
{
    gf_expr **args = NULL;
    *out = NULL;
    for (size_t i = 0; i < call->arg_count; i++) {
        gf_expr *arg = NULL;
        GF_TRY(rewrite_expr(walk, call->args[i], &arg));
        if (!arg || arg->depth >= GF_MAX(call->depth, GF_MAX_INLINED_DEPTH))
            return GF_OK;
        if (arg != call->args[i] && !args) {
            GF_TRY(GF_SCRATCH(walk->rewriter, &args, call->arg_count));
            memcpy(args, call->args, i * sizeof *args);
        }
        if (args)
            args[i] = arg;
    }
    *out = call;
    if (!args)
        return GF_OK;
    GF_TRY(gf_expr_typed_call(walk->rewriter->ctx, call->function, call->type, args, call->arg_count, out));
    return gf_rewriter_adopt(walk->rewriter, *out);
}

static gf_status rewrite_expr(expr_walk *walk, gf_expr *expr, gf_expr **out)
{
    if (expr->kind != GF_EXPR_CALL)
        return walk->step(walk->rewriter, walk->state, expr, out);
    gf_expr *known = gf_memo_get(&walk->rewritten, (uintptr_t)expr);
    if (known) {
        *out = known == &given_up ? NULL : known;
        return GF_OK;
    }
    GF_TRY(rewrite_arguments(walk, expr, out));
    if (*out)
        GF_TRY(walk->step(walk->rewriter, walk->state, *out, out));
    return gf_memo_put(walk->rewriter->ctx, &walk->rewritten, (uintptr_t)expr,
                       *out ? *out : (void *)&given_up);
}

gf_status gf_rewrite_exprs(gf_rewriter *rewriter, gf_expr_step step, void *state, gf_expr *const *exprs,
                           size_t count, gf_expr ***out)
{
    GF_TRY(GF_SCRATCH(rewriter, out, count));
    expr_walk walk = {rewriter, step, state};
    gf_status status = GF_OK;
    for (size_t i = 0; i < count && status == GF_OK; i++)
        status = rewrite_expr(&walk, exprs[i], &(*out)[i]);
    gf_memo_free(&walk.rewritten);
    return status;
}

typedef struct {
    const gf_schema *schema;
    gf_expr *const *definitions;
} column_definitions;

static gf_status inline_column(gf_rewriter *rewriter, void *state, gf_expr *expr, gf_expr **out)
{
    const column_definitions *columns = state;
    *out = expr;
    if (expr->kind != GF_EXPR_COLUMN)
        return GF_OK;
    size_t position = gf_schema_find(columns->schema, expr->name);
    *out = position == GF_NOT_FOUND ? NULL : columns->definitions[position];
    /* The column had a settled type, which its new neighbours must not change. */
    if (*out && (*out)->untyped)
        return gf_literal_of(rewriter, (*out)->type, (*out)->value, out);
    return GF_OK;
}

gf_status gf_inline_columns(gf_rewriter *rewriter, const gf_schema *schema, gf_expr *const *definitions,
                            gf_expr *const *exprs, size_t count, gf_expr ***out)
{
    return gf_rewrite_exprs(rewriter, inline_column, &(column_definitions){schema, definitions}, exprs, count,
                            out);
}

typedef struct {
    const gf_schema *schema;
    size_t *reads;
} read_counter;

static gf_status count_read(gf_rewriter *rewriter, void *state, gf_expr *expr, gf_expr **out)
{
    (void)rewriter;
    const read_counter *counter = state;
    if (expr->kind == GF_EXPR_COLUMN)
        counter->reads[gf_schema_find(counter->schema, expr->name)]++;
    *out = expr;
    return GF_OK;
}

gf_status gf_count_reads(gf_rewriter *rewriter, const gf_schema *schema, gf_expr *const *exprs, size_t count,
                         size_t *reads)
{
    gf_expr **unchanged = NULL;
    return gf_rewrite_exprs(rewriter, count_read, &(read_counter){schema, reads}, exprs, count, &unchanged);
}

gf_status gf_find_equal(gf_rewriter *rewriter, gf_memo *seen, gf_expr *expr, gf_expr **out)
{
    /* Unequal expressions with one hash take the keys that follow it. */
    for (uint64_t key = expr->hash;; key++) {
        *out = gf_memo_get(seen, key);
        if (!*out)
            return gf_memo_put(rewriter->ctx, seen, key, expr);
        if (gf_expr_equal(*out, expr))
            return GF_OK;
    }
}

gf_status gf_column_of(gf_rewriter *rewriter, const gf_field *field, gf_expr **out)
{
    GF_TRY(gf_expr_column(rewriter->ctx, field->name, field->type, out));
    return gf_rewriter_adopt(rewriter, *out);
}

gf_status gf_literal_of(gf_rewriter *rewriter, gf_type type, gf_value value, gf_expr **out)
{
    GF_TRY(gf_expr_literal(rewriter->ctx, type, value, false, out));
    return gf_rewriter_adopt(rewriter, *out);
}

gf_status gf_condition_of(gf_rewriter *rewriter, gf_role role, gf_expr *const *args, size_t count,
                          gf_expr **out)
{
    const gf_function *function = gf_function_at(0);
    for (size_t i = 1; function->role != role; i++)
        function = gf_function_at(i);
    GF_TRY(gf_expr_typed_call(rewriter->ctx, function, GF_TYPE(BOOL), args, count, out));
    return gf_rewriter_adopt(rewriter, *out);
}
