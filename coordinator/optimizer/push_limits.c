/* Moves slices towards the sources, and turns a sort under one into a top-k. */
#include "optimizer/rules.h"

typedef struct {
    int64_t offset; /* negative counts from the end */
    uint64_t limit;
} row_window;

static const row_window all_rows = {0, GF_NO_LIMIT};

/* The rows of `node` that are in `window`. */
static gf_status push(gf_rewriter *rewriter, gf_plan *node, row_window window, gf_plan **out);

static bool keeps_all(row_window window)
{
    return window.offset == 0 && window.limit == GF_NO_LIMIT;
}

/* How many leading rows are enough to fill the window. */
static uint64_t rows_needed(row_window window)
{
    uint64_t end = 0;
    if (window.offset < 0 || __builtin_add_overflow((uint64_t)window.offset, window.limit, &end))
        return GF_NO_LIMIT;
    return end;
}

/* Where a window that counts from the end starts depends on the number of rows, so it combines with none. */
static bool combine(row_window inner, row_window outer, row_window *out)
{
    *out = inner;
    if (keeps_all(outer))
        return true;
    if (inner.offset < 0 || outer.offset < 0 ||
        __builtin_add_overflow(inner.offset, outer.offset, &out->offset))
        return false;
    if (inner.limit != GF_NO_LIMIT)
        out->limit -= GF_MIN(inner.limit, (uint64_t)outer.offset);
    out->limit = GF_MIN(out->limit, outer.limit);
    return true;
}

static gf_status apply(gf_rewriter *rewriter, gf_plan *input, row_window window, gf_plan **out)
{
    *out = input;
    if (keeps_all(window))
        return GF_OK;
    GF_TRY(gf_plan_slice(rewriter->ctx, input, window.offset, window.limit, out));
    return gf_rewriter_adopt(rewriter, *out);
}

static gf_status push_into_first_input(gf_rewriter *rewriter, gf_plan *node, row_window window, gf_plan **out)
{
    gf_plan *inputs[2] = {0};
    for (size_t i = 0; i < node->input_count; i++)
        GF_TRY(push(rewriter, node->inputs[i], i == 0 ? window : all_rows, &inputs[i]));
    return gf_node_with(rewriter, node, inputs, NULL, out);
}

static gf_status start_afresh_below(gf_rewriter *rewriter, gf_plan *node, gf_plan **out)
{
    return push_into_first_input(rewriter, node, all_rows, out);
}

static gf_status push_with_slice(gf_rewriter *rewriter, gf_plan *slice, row_window window, gf_plan **out)
{
    row_window both;
    if (!combine((row_window){slice->offset, slice->limit}, window, &both)) {
        GF_TRY(push_with_slice(rewriter, slice, all_rows, &slice));
        return apply(rewriter, slice, window, out);
    }
    GF_TRY(push(rewriter, slice->inputs[0], both, out));
    const gf_plan *result = *out;
    if (result->kind == GF_PLAN_SLICE && result->inputs[0] == slice->inputs[0] &&
        result->offset == slice->offset && result->limit == slice->limit)
        *out = slice;
    return GF_OK;
}

static gf_status push_into_sort(gf_rewriter *rewriter, gf_plan *sort, row_window window, gf_plan **out)
{
    GF_TRY(start_afresh_below(rewriter, sort, &sort));
    if (rows_needed(window) < sort->limit) {
        GF_TRY(gf_plan_sort(rewriter->ctx, sort->inputs[0], sort->exprs, sort->orders, sort->key_count,
                            rows_needed(window), &sort));
        GF_TRY(gf_rewriter_adopt(rewriter, sort));
    }
    return apply(rewriter, sort, window.offset == 0 ? all_rows : window, out);
}

static gf_status push(gf_rewriter *rewriter, gf_plan *node, row_window window, gf_plan **out)
{
    if (node->kind == GF_PLAN_SLICE)
        return push_with_slice(rewriter, node, window, out);
    bool may_enter = !keeps_all(window) && gf_plan_uses_of(&rewriter->uses, node) == 1;
    if (may_enter && gf_is_elementwise_projection(node))
        return push_into_first_input(rewriter, node, window, out);
    if (may_enter && node->kind == GF_PLAN_SORT)
        return push_into_sort(rewriter, node, window, out);
    /* Each left row gives at least one row, in order; it may give several, so the slice stays as well. */
    if (may_enter && node->kind == GF_PLAN_JOIN && node->join == GF_JOIN_LEFT)
        GF_TRY(push_into_first_input(rewriter, node, (row_window){0, rows_needed(window)}, &node));
    else
        GF_TRY(gf_rewrite_once(rewriter, start_afresh_below, node, &node));
    return apply(rewriter, node, window, out);
}

gf_status gf_push_limits(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    GF_TRY(gf_plan_uses_count(rewriter->ctx, &rewriter->uses, plan));
    return push(rewriter, plan, all_rows, out);
}
