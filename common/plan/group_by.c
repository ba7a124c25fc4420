/* Splits the outputs of a group-by into an aggregate, and a projection over its columns. */
#include "base/memo.h"
#include "functions/function.h"
#include "plan/plan.h"

enum { MAX_NAME_BYTES = 80 };

typedef struct {
    gf_arena *arena; /* keeps every expression made here */
    const gf_schema *input;
    gf_schema *names;
    gf_named_expr *columns; /* of the aggregate: keys, then reductions */
    gf_memo lifted;         /* by hash, every subtree lifted so far, so that shared ones are walked once */
    gf_expr *latest;        /* what the last of them became */
} splitter;

typedef struct lifted_subtree {
    const gf_expr *below;
    gf_expr *above;
    struct lifted_subtree *next; /* of the same hash */
} lifted_subtree;

static void free_splitter(splitter *self)
{
    gf_unref(self->arena);
    gf_unref(self->names);
    gf_unref(self->columns);
    gf_memo_free(&self->lifted);
}

static gf_status remember(gf_ctx *ctx, splitter *self, const gf_expr *below, gf_expr *above)
{
    lifted_subtree *entry = NULL, *first = gf_memo_get(&self->lifted, below->hash);
    GF_TRY(gf_arena_keep(ctx, self->arena, above));
    GF_TRY(GF_ARENA(ctx, self->arena, &entry, 1));
    *entry = (lifted_subtree){below, above, first ? first->next : NULL};
    self->latest = above;
    if (!first)
        return gf_memo_put(ctx, &self->lifted, below->hash, entry);
    first->next = entry;
    return GF_OK;
}

static gf_expr *recall(const splitter *self, const gf_expr *below)
{
    for (const lifted_subtree *entry = gf_memo_get(&self->lifted, below->hash); entry; entry = entry->next)
        if (gf_expr_equal(entry->below, below))
            return entry->above;
    return NULL;
}

/* Columns are named after their expressions, so that explain reads well. */
static gf_status add_column(gf_ctx *ctx, splitter *self, gf_expr *expr)
{
    GF_AUTO_TEXT gf_text name = {0};
    if (expr->kind == GF_EXPR_COLUMN)
        GF_TRY(gf_text_printf(ctx, &name, "%s", expr->name));
    else
        GF_TRY(gf_expr_format(ctx, expr, &name));
    if (name.length > MAX_NAME_BYTES)
        name.length = 0;
    while (name.length == 0 || gf_schema_find(self->names, name.data) != GF_NOT_FOUND)
        GF_TRY(gf_text_printf(ctx, &name, "#%zu", self->names->width));

    size_t index = self->names->width;
    GF_AUTO gf_expr *column = NULL;
    GF_TRY(GF_RESERVE(ctx, &self->columns, index + 1));
    GF_TRY(gf_schema_add(ctx, self->names, name.data, expr->type));
    self->columns[index] = (gf_named_expr){self->names->fields[index].name, expr};
    GF_TRY(gf_expr_column(ctx, name.data, expr->type, &column));
    return remember(ctx, self, expr, column);
}

static gf_status lift(gf_ctx *ctx, splitter *self, gf_expr *expr, gf_expr **out);

static gf_status lift_call(gf_ctx *ctx, splitter *self, const gf_expr *call)
{
    gf_expr **args = NULL;
    GF_AUTO gf_expr *above = NULL;
    GF_TRY(GF_ARENA(ctx, self->arena, &args, call->arg_count));
    for (size_t i = 0; i < call->arg_count; i++)
        GF_TRY(lift(ctx, self, call->args[i], &args[i]));
    GF_TRY(gf_expr_typed_call(ctx, call->function, call->type, args, call->arg_count, &above));
    return remember(ctx, self, call, above);
}

/* The same value in terms of the aggregate's columns; borrowed. */
static gf_status lift(gf_ctx *ctx, splitter *self, gf_expr *expr, gf_expr **out)
{
    *out = expr->has_columns || expr->has_reductions ? recall(self, expr) : expr;
    if (*out)
        return GF_OK;
    if (expr->kind == GF_EXPR_COLUMN)
        return gf_fail(ctx, GF_INVALID,
                       "column \"%s\" must be a group key or be inside an aggregate function", expr->name);
    GF_TRY(gf_function_reduces(expr->function) ? add_column(ctx, self, expr) : lift_call(ctx, self, expr));
    *out = self->latest;
    return GF_OK;
}

static gf_status bind_kept(gf_ctx *ctx, splitter *self, const gf_expr *expr, gf_expr **out)
{
    GF_AUTO gf_expr *bound = NULL;
    GF_TRY(gf_expr_bind(ctx, expr, self->input, &bound));
    *out = bound;
    return gf_arena_keep(ctx, self->arena, bound);
}

gf_status gf_plan_group_by(gf_ctx *ctx, const gf_plan *input, gf_expr *const *keys, size_t key_count,
                           const gf_named_expr *outputs, size_t output_count, gf_plan **out)
{
    __attribute__((cleanup(free_splitter))) splitter self = {.input = input->schema};
    GF_TRY(gf_arena_new(ctx, &self.arena));
    GF_TRY(gf_schema_new(ctx, &self.names));
    gf_expr *bound = NULL;
    for (size_t i = 0; i < key_count; i++) {
        GF_TRY(bind_kept(ctx, &self, keys[i], &bound));
        if (!recall(&self, bound))
            GF_TRY(add_column(ctx, &self, bound));
    }
    size_t distinct_keys = self.names->width;

    gf_named_expr *lifted = NULL;
    GF_TRY(GF_ARENA(ctx, self.arena, &lifted, output_count));
    for (size_t i = 0; i < output_count; i++) {
        lifted[i].name = outputs[i].name;
        GF_TRY(bind_kept(ctx, &self, outputs[i].expr, &bound));
        GF_TRY(lift(ctx, &self, bound, &lifted[i].expr));
    }
    GF_AUTO gf_plan *aggregate = NULL;
    GF_TRY(gf_plan_aggregate(ctx, input, self.columns, distinct_keys, self.names->width, &aggregate));
    return gf_plan_project(ctx, aggregate, lifted, output_count, out);
}
