#include "aggregate/layout.h"

#include <stdio.h>

#include "aggregate/word_sums.h"

static void destroy_layout(void *object)
{
    gf_aggregate_layout *layout = object;
    gf_unref(layout->inputs);
    gf_unref(layout->reductions);
    gf_unref(layout->offsets);
    gf_unref(layout->types);
    gf_unref(layout->input_schema);
    gf_unref(layout->state_schema);
}

static size_t place_input(gf_aggregate_layout *layout, gf_expr *expr)
{
    for (size_t i = 0; i < layout->input_count; i++)
        if (gf_expr_equal(layout->inputs[i], expr))
            return i;
    layout->inputs[layout->input_count] = expr;
    return layout->input_count++;
}

static void place_arguments(gf_aggregate_layout *layout, bool of_selections)
{
    for (size_t r = 0; r < layout->reduction_count; r++) {
        gf_reduction *reduction = &layout->reductions[r];
        for (size_t a = 0; reduction->is_selection == of_selections && a < reduction->arg_count; a++)
            reduction->args[a] = place_input(layout, reduction->call->args[a]);
    }
}

static size_t add_field(gf_aggregate_layout *layout, gf_field_kind kind, const gf_expr *call)
{
    gf_type type = kind == GF_FIELD_ARGUMENT ? call->args[0]->type : GF_TYPE(INT64);
    layout->types[layout->state_key_count + layout->field_count] = type;
    layout->offsets[layout->field_count] = kind == GF_FIELD_RARE ? GF_RARE_FIELD : layout->row_bytes;
    layout->row_bytes +=
        kind == GF_FIELD_RARE ? 0 : GF_MAX(gf_kind_bytes(gf_type_kind(type)), sizeof(uint64_t));
    return layout->field_count++;
}

static gf_status place_fields(gf_ctx *ctx, gf_aggregate_layout *layout)
{
    size_t most = 1 + layout->reduction_count * (1 + GF_MAX_STATE_FIELDS);
    GF_TRY(GF_ARRAY(ctx, &layout->offsets, most));
    GF_TRY(GF_ARRAY(ctx, &layout->types, layout->state_key_count + most));
    for (size_t k = 0; k < layout->state_key_count; k++)
        layout->types[k] = layout->inputs[k]->type;
    add_field(layout, GF_FIELD_WORD, NULL);
    for (size_t r = 0; r < layout->reduction_count; r++) {
        gf_reduction *reduction = &layout->reductions[r];
        if (reduction->is_selection || reduction->arg_count == 0)
            continue;
        reduction->skipped_field = add_field(layout, GF_FIELD_RARE, NULL);
        for (size_t f = 0; f < reduction->reducer->field_count; f++)
            add_field(layout, reduction->reducer->fields[f], reduction->call);
    }
    return GF_OK;
}

/* Which span of words a plain sum's total lies in, or SIZE_MAX for other reductions. */
static size_t summed_span(const gf_aggregate_layout *layout, const gf_reduction *reduction)
{
    if (!reduction->reducer->adds_values)
        return SIZE_MAX;
    gf_kind kind = gf_type_kind(reduction->call->args[0]->type);
    return kind == GF_F64 || kind == GF_I32 ? layout->offsets[reduction->skipped_field + 1] / GF_SUMMED_BYTES
                                            : SIZE_MAX;
}

/* Sums are done together where a span of words holds at least two. */
static void mark_summed_words(gf_aggregate_layout *layout)
{
    gf_reduction *previous = NULL;
    for (gf_reduction *reduction = layout->reductions;
         reduction < layout->reductions + layout->reduction_count; reduction++) {
        size_t span = summed_span(layout, reduction);
        if (span == SIZE_MAX)
            continue;
        if (previous && summed_span(layout, previous) == span)
            layout->sums_words = previous->is_summed_word = reduction->is_summed_word = true;
        previous = reduction;
    }
    if (layout->sums_words)
        layout->row_bytes = (layout->row_bytes + GF_SUMMED_BYTES - 1) / GF_SUMMED_BYTES * GF_SUMMED_BYTES;
}

static gf_status add_unnamed(gf_ctx *ctx, gf_schema *schema, gf_type type)
{
    char name[24];
    (void)snprintf(name, sizeof name, "%zu", schema->width);
    return gf_schema_add(ctx, schema, name, type);
}

static gf_status make_schemas(gf_ctx *ctx, gf_aggregate_layout *layout)
{
    GF_TRY(gf_schema_new(ctx, &layout->input_schema));
    GF_TRY(gf_schema_new(ctx, &layout->state_schema));
    for (size_t i = 0; i < layout->input_count; i++)
        GF_TRY(add_unnamed(ctx, layout->input_schema, layout->inputs[i]->type));
    for (size_t i = 0; i < layout->state_key_count + layout->field_count; i++)
        GF_TRY(add_unnamed(ctx, layout->state_schema, layout->types[i]));
    return GF_OK;
}

gf_status gf_aggregate_layout_new(gf_ctx *ctx, const gf_plan *node, gf_aggregate_layout **out)
{
    GF_AUTO gf_aggregate_layout *layout = NULL;
    GF_TRY(GF_NEW(ctx, &layout, destroy_layout));
    layout->key_count = layout->input_count = node->key_count;
    layout->reduction_count = node->expr_count - node->key_count;
    GF_TRY(GF_ARRAY(ctx, &layout->inputs, node->expr_count * GF_MAX_REDUCTION_ARGS));
    GF_TRY(GF_ARRAY(ctx, &layout->reductions, layout->reduction_count));
    for (size_t k = 0; k < node->key_count; k++)
        layout->inputs[k] = node->exprs[k];
    for (size_t r = 0; r < layout->reduction_count; r++) {
        const gf_expr *call = node->exprs[node->key_count + r];
        bool is_selection = call->function->shape == GF_SELECTION;
        /* A selection's other arguments are constants. */
        layout->reductions[r] = (gf_reduction){call, call->function->reducer(call), is_selection,
                                               .arg_count = is_selection ? 1 : call->arg_count};
    }
    place_arguments(layout, true);
    layout->state_key_count = layout->input_count;
    place_arguments(layout, false);
    GF_TRY(place_fields(ctx, layout));
    mark_summed_words(layout);
    GF_TRY(make_schemas(ctx, layout));
    *out = GF_MOVE(layout);
    return GF_OK;
}
