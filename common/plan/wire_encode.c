/* Flattens a plan into arrays in which every entry follows those that it refers to. */
#include "base/memo.h"
#include "functions/function.h"
#include "plan/wire.h"

typedef struct {
    gf_arena *arena;
    Gf__Plan *wire;
    gf_memo numbers; /* of the expressions and nodes already in `wire`, counting from 1 */
} plan_encoder;

/* Makes room for one more pointer in a repeated field, whose capacity is implied by its count. */
static gf_status make_room(gf_ctx *ctx, gf_arena *arena, void *field, size_t count)
{
    enum { FIRST_CAPACITY = 16 };
    bool is_full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!is_full)
        return GF_OK;
    void ***items = field;
    void **larger = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &larger, GF_MAX(2 * count, FIRST_CAPACITY)));
    for (size_t i = 0; i < count; i++)
        larger[i] = (*items)[i];
    *items = larger;
    return GF_OK;
}

static gf_status copy_name(gf_ctx *ctx, gf_arena *arena, const char *name, char **out)
{
    return gf_arena_strndup(ctx, arena, name, strlen(name), out);
}

static bool recall(const plan_encoder *encoder, const void *object, uint32_t *position)
{
    uintptr_t number = (uintptr_t)gf_memo_get(&encoder->numbers, (uintptr_t)object);
    *position = (uint32_t)(number - 1);
    return number > 0;
}

static gf_status remember(gf_ctx *ctx, plan_encoder *encoder, const void *object, uint32_t position)
{
    return gf_memo_put(ctx, &encoder->numbers, (uintptr_t)object, (void *)((uintptr_t)position + 1));
}

/* A plan has few distinct types, however many columns it has, so they are simply searched. */
static gf_status encode_type(gf_ctx *ctx, plan_encoder *encoder, gf_type type, uint32_t *position)
{
    Gf__Plan *plan = encoder->wire;
    for (*position = 0; *position < plan->n_types; ++*position) {
        const Gf__Type *known = plan->types[*position];
        if (known->id == type.id && known->unit == type.unit && strcmp(known->zone, type.zone) == 0)
            return GF_OK;
    }
    GF_TRY(make_room(ctx, encoder->arena, &plan->types, plan->n_types));
    return gf_type_encode(ctx, type, encoder->arena, &plan->types[plan->n_types++]);
}

static gf_status encode_expr(gf_ctx *ctx, plan_encoder *encoder, const gf_expr *expr, uint32_t *position);

static gf_status encode_exprs(gf_ctx *ctx, plan_encoder *encoder, gf_expr *const *exprs, size_t count,
                              uint32_t **positions)
{
    if (count > 0)
        GF_TRY(GF_ARENA(ctx, encoder->arena, positions, count));
    for (size_t i = 0; i < count; i++)
        GF_TRY(encode_expr(ctx, encoder, exprs[i], &(*positions)[i]));
    return GF_OK;
}

static gf_status encode_expr_details(gf_ctx *ctx, plan_encoder *encoder, const gf_expr *expr, Gf__Expr *wire)
{
    switch (expr->kind) {
    case GF_EXPR_COLUMN:
        return copy_name(ctx, encoder->arena, expr->name, &wire->name);
    case GF_EXPR_LITERAL:
        wire->untyped = expr->untyped;
        return gf_value_encode(ctx, gf_type_kind(expr->type), expr->value, encoder->arena, &wire->value);
    case GF_EXPR_CALL:
        wire->name = (char *)expr->function->name; /* the registry is static */
        wire->n_args = expr->arg_count;
        return encode_exprs(ctx, encoder, expr->args, expr->arg_count, &wire->args);
    default:
        return GF_OK;
    }
}

static gf_status encode_expr(gf_ctx *ctx, plan_encoder *encoder, const gf_expr *expr, uint32_t *position)
{
    if (recall(encoder, expr, position))
        return GF_OK;
    Gf__Expr *wire = NULL;
    GF_TRY(GF_ARENA(ctx, encoder->arena, &wire, 1));
    *wire = (Gf__Expr)GF__EXPR__INIT;
    wire->kind = expr->kind;
    GF_TRY(encode_type(ctx, encoder, expr->type, &wire->type));
    GF_TRY(encode_expr_details(ctx, encoder, expr, wire));

    Gf__Plan *plan = encoder->wire;
    GF_TRY(make_room(ctx, encoder->arena, &plan->exprs, plan->n_exprs));
    *position = (uint32_t)plan->n_exprs;
    plan->exprs[plan->n_exprs++] = wire;
    return remember(ctx, encoder, expr, *position);
}

static gf_status encode_names(gf_ctx *ctx, gf_arena *arena, const gf_schema *schema, Gf__PlanNode *wire)
{
    wire->n_names = schema->width;
    GF_TRY(GF_ARENA(ctx, arena, &wire->names, schema->width));
    for (size_t i = 0; i < schema->width; i++)
        GF_TRY(copy_name(ctx, arena, schema->fields[i].name, &wire->names[i]));
    return GF_OK;
}

static gf_status encode_orders(gf_ctx *ctx, gf_arena *arena, const gf_plan *sort, Gf__PlanNode *wire)
{
    wire->n_descending = wire->n_nulls_first = sort->expr_count;
    GF_TRY(GF_ARENA(ctx, arena, &wire->descending, sort->expr_count));
    GF_TRY(GF_ARENA(ctx, arena, &wire->nulls_first, sort->expr_count));
    for (size_t i = 0; i < sort->expr_count; i++) {
        wire->descending[i] = sort->orders[i].descending;
        wire->nulls_first[i] = sort->orders[i].nulls_first;
    }
    return GF_OK;
}

static gf_status encode_node_details(gf_ctx *ctx, gf_arena *arena, const gf_plan *node, Gf__PlanNode *wire)
{
    wire->kind = node->kind;
    wire->key_count = (uint32_t)node->key_count;
    wire->join = node->join;
    wire->offset = node->offset;
    wire->limit = node->limit;
    switch (node->kind) {
    case GF_PLAN_SCAN:
    case GF_PLAN_FRAME:
        return gf_schema_encode(ctx, node->schema, arena, &wire->schema);
    case GF_PLAN_PROJECT:
    case GF_PLAN_AGGREGATE:
        return encode_names(ctx, arena, node->schema, wire);
    case GF_PLAN_SORT:
        return encode_orders(ctx, arena, node, wire);
    default:
        return GF_OK;
    }
}

static gf_status encode_node(gf_ctx *ctx, plan_encoder *encoder, const gf_plan *node, uint32_t *position)
{
    if (recall(encoder, node, position))
        return GF_OK;
    Gf__PlanNode *wire = NULL;
    GF_TRY(GF_ARENA(ctx, encoder->arena, &wire, 1));
    *wire = (Gf__PlanNode)GF__PLAN_NODE__INIT;
    wire->n_inputs = node->input_count;
    GF_TRY(GF_ARENA(ctx, encoder->arena, &wire->inputs, GF_COUNT(node->inputs)));
    for (size_t i = 0; i < node->input_count; i++)
        GF_TRY(encode_node(ctx, encoder, node->inputs[i], &wire->inputs[i]));
    wire->n_exprs = node->expr_count;
    GF_TRY(encode_exprs(ctx, encoder, node->exprs, node->expr_count, &wire->exprs));
    GF_TRY(encode_node_details(ctx, encoder->arena, node, wire));

    Gf__Plan *plan = encoder->wire;
    GF_TRY(make_room(ctx, encoder->arena, &plan->nodes, plan->n_nodes));
    *position = (uint32_t)plan->n_nodes;
    plan->nodes[plan->n_nodes++] = wire;
    return remember(ctx, encoder, node, *position);
}

gf_status gf_plan_encode(gf_ctx *ctx, const gf_plan *plan, gf_arena *arena, Gf__Plan **out)
{
    plan_encoder encoder = {.arena = arena};
    GF_TRY(GF_ARENA(ctx, arena, &encoder.wire, 1));
    *encoder.wire = (Gf__Plan)GF__PLAN__INIT;
    uint32_t root = 0;
    gf_status status = encode_node(ctx, &encoder, plan, &root);
    gf_memo_free(&encoder.numbers);
    GF_TRY(status);
    *out = encoder.wire;
    return GF_OK;
}
