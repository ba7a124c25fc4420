/* Rebuilds a plan from its message. This file checks indices and counts; names and types are checked by
 * the plan's constructors, which bind every expression. */
#include "functions/function.h"
#include "plan/wire.h"

typedef struct {
    /* What has been decoded so far, which is all that the next entry may refer to. */
    gf_type *types;
    gf_expr **exprs;
    gf_plan **nodes;
    size_t type_count, expr_count, node_count;
    gf_expr **picked; /* borrowed from `exprs` for one call or node */
} plan_decoder;

static void release_decoder(plan_decoder *decoder)
{
    gf_unref(decoder->types);
    gf_unref_all(decoder->exprs, decoder->expr_count);
    gf_unref_all(decoder->nodes, decoder->node_count);
    gf_unref(decoder->picked);
}

#define MALFORMED(ctx, what) gf_fail(ctx, GF_CORRUPT, "a plan message has %s", what)

static gf_status pick_exprs(gf_ctx *ctx, plan_decoder *decoder, const uint32_t *positions, size_t count)
{
    GF_TRY(GF_RESERVE(ctx, &decoder->picked, count + 1));
    for (size_t i = 0; i < count; i++) {
        if (positions[i] >= decoder->expr_count)
            return MALFORMED(ctx, "an expression index out of range");
        decoder->picked[i] = decoder->exprs[positions[i]];
    }
    return GF_OK;
}

static bool fits(gf_type type, gf_value value)
{
    if (value.is_null)
        return true;
    if (type.id == GF_TYPE_NULL || type.id == GF_TYPE_BOOL)
        return type.id == GF_TYPE_BOOL && value.u <= 1;
    gf_kind kind = gf_type_kind(type);
    if (!gf_kind_is_integer(kind))
        return true;
    uint64_t stored = 0;
    gf_value_store(kind, value, &stored, 0);
    return gf_value_load(kind, &stored, 0).u == value.u;
}

static gf_status decode_literal(gf_ctx *ctx, const Gf__Expr *wire, gf_type type, gf_expr **out)
{
    if (!gf_type_has_storage(type))
        return MALFORMED(ctx, "a literal of a type that has no values");
    gf_value value = gf_value_decode(gf_type_kind(type), wire->value);
    if (!fits(type, value))
        return MALFORMED(ctx, "a literal that does not fit its type");
    return gf_expr_literal(ctx, type, value, wire->untyped, out);
}

static gf_status decode_call(gf_ctx *ctx, plan_decoder *decoder, const Gf__Expr *wire, gf_type type,
                             gf_expr **out)
{
    const gf_function *function = gf_function_find(wire->name);
    if (!function)
        return gf_fail(ctx, GF_CORRUPT, "a plan message calls the unknown function '%s'", wire->name);
    if (wire->n_args < function->min_args || wire->n_args > function->max_args)
        return gf_fail(ctx, GF_CORRUPT, "a plan message calls %s with %zu arguments", wire->name,
                       wire->n_args);
    GF_TRY(pick_exprs(ctx, decoder, wire->args, wire->n_args));
    return gf_expr_typed_call(ctx, function, type, decoder->picked, wire->n_args, out);
}

static gf_status decode_expr(gf_ctx *ctx, plan_decoder *decoder, const Gf__Expr *wire, gf_expr **out)
{
    if (wire->type >= decoder->type_count)
        return MALFORMED(ctx, "a type index out of range");
    gf_type type = decoder->types[wire->type];
    switch (wire->kind) {
    case GF_EXPR_COLUMN:
        return gf_expr_column(ctx, wire->name, type, out);
    case GF_EXPR_LITERAL:
        return decode_literal(ctx, wire, type, out);
    case GF_EXPR_CALL:
        return decode_call(ctx, decoder, wire, type, out);
    case GF_EXPR_ORDINAL:
        return gf_expr_ordinal(ctx, out);
    default:
        return MALFORMED(ctx, "an unknown kind of expression");
    }
}

/* Whether the node has the inputs and expressions that its kind's constructor will read. */
static bool has_its_parts(const Gf__PlanNode *wire)
{
    size_t inputs = wire->n_inputs;
    size_t exprs = wire->n_exprs;
    switch (wire->kind) {
    case GF_PLAN_UNIT:
        return inputs == 0 && exprs == 0;
    case GF_PLAN_SCAN:
    case GF_PLAN_FRAME:
        return inputs == 0 && exprs <= 1;
    case GF_PLAN_FILTER:
        return inputs == 1 && exprs == 1;
    case GF_PLAN_PROJECT:
    case GF_PLAN_AGGREGATE:
        return inputs == 1 && exprs == wire->n_names && exprs >= wire->key_count;
    case GF_PLAN_JOIN:
        return inputs == 2 && exprs == 2 * (size_t)wire->key_count && wire->join <= GF_JOIN_LEFT;
    case GF_PLAN_SORT:
        return inputs == 1 && exprs == wire->n_descending && exprs == wire->n_nulls_first;
    case GF_PLAN_SLICE:
        return inputs == 1 && exprs == 0;
    default:
        return false;
    }
}

static gf_status decode_source(gf_ctx *ctx, const Gf__PlanNode *wire, gf_expr *const *exprs, gf_plan **out)
{
    GF_AUTO gf_schema *schema = NULL;
    GF_TRY(gf_schema_decode(ctx, wire->schema, &schema));
    return gf_plan_source(ctx, wire->kind, NULL, schema, wire->n_exprs ? exprs[0] : NULL, out);
}

static gf_status decode_columns(gf_ctx *ctx, const Gf__PlanNode *wire, const gf_plan *input,
                                gf_expr *const *exprs, gf_plan **out)
{
    GF_AUTO gf_named_expr *columns = NULL;
    GF_TRY(GF_ARRAY(ctx, &columns, wire->n_exprs));
    for (size_t i = 0; i < wire->n_exprs; i++)
        columns[i] = (gf_named_expr){wire->names[i], exprs[i]};
    if (wire->kind == GF_PLAN_PROJECT)
        return gf_plan_project(ctx, input, columns, wire->n_exprs, out);
    return gf_plan_aggregate(ctx, input, columns, wire->key_count, wire->n_exprs, out);
}

static gf_status decode_sort(gf_ctx *ctx, const Gf__PlanNode *wire, const gf_plan *input,
                             gf_expr *const *keys, gf_plan **out)
{
    GF_AUTO gf_sort_order *orders = NULL;
    GF_TRY(GF_ARRAY(ctx, &orders, wire->n_exprs));
    for (size_t i = 0; i < wire->n_exprs; i++)
        orders[i] = (gf_sort_order){wire->descending[i], wire->nulls_first[i]};
    return gf_plan_sort(ctx, input, keys, orders, wire->n_exprs, wire->limit, out);
}

static gf_status decode_node(gf_ctx *ctx, plan_decoder *decoder, const Gf__PlanNode *wire, gf_plan **out)
{
    if (!has_its_parts(wire))
        return MALFORMED(ctx, "a node whose parts do not suit its kind");
    const gf_plan *inputs[2] = {0};
    for (size_t i = 0; i < wire->n_inputs; i++) {
        if (wire->inputs[i] >= decoder->node_count)
            return MALFORMED(ctx, "an input index out of range");
        inputs[i] = decoder->nodes[wire->inputs[i]];
    }
    GF_TRY(pick_exprs(ctx, decoder, wire->exprs, wire->n_exprs));
    gf_expr *const *exprs = decoder->picked;

    switch (wire->kind) {
    case GF_PLAN_UNIT:
        return gf_plan_unit(ctx, out);
    case GF_PLAN_SCAN:
    case GF_PLAN_FRAME:
        return decode_source(ctx, wire, exprs, out);
    case GF_PLAN_FILTER:
        return gf_plan_filter(ctx, inputs[0], exprs[0], out);
    case GF_PLAN_JOIN:
        return gf_plan_join(ctx, inputs[0], inputs[1], wire->join, exprs, exprs + wire->key_count,
                            wire->key_count, out);
    case GF_PLAN_SORT:
        return decode_sort(ctx, wire, inputs[0], exprs, out);
    case GF_PLAN_SLICE:
        return gf_plan_slice(ctx, inputs[0], wire->offset, wire->limit, out);
    default:
        return decode_columns(ctx, wire, inputs[0], exprs, out);
    }
}

gf_status gf_plan_decode(gf_ctx *ctx, const Gf__Plan *wire, gf_plan **out)
{
    if (!wire || wire->n_nodes == 0)
        return MALFORMED(ctx, "no nodes");
    __attribute__((cleanup(release_decoder))) plan_decoder decoder = {0};
    GF_TRY(GF_ARRAY(ctx, &decoder.types, wire->n_types));
    GF_TRY(GF_ARRAY(ctx, &decoder.exprs, wire->n_exprs));
    GF_TRY(GF_ARRAY(ctx, &decoder.nodes, wire->n_nodes));

    for (size_t i = 0; i < wire->n_types; decoder.type_count = ++i)
        GF_TRY(gf_type_decode(ctx, wire->types[i], &decoder.types[i]));
    for (size_t i = 0; i < wire->n_exprs; decoder.expr_count = ++i)
        GF_TRY(decode_expr(ctx, &decoder, wire->exprs[i], &decoder.exprs[i]));
    for (size_t i = 0; i < wire->n_nodes; decoder.node_count = ++i)
        GF_TRY(decode_node(ctx, &decoder, wire->nodes[i], &decoder.nodes[i]));
    *out = gf_ref(decoder.nodes[wire->n_nodes - 1]);
    return GF_OK;
}
