/* Applies a predicate's conjuncts in turn. Once no row is left, the later ones' columns are never loaded. */
#include "functions/evaluator.h"
#include "functions/function.h"
#include "operators/operators.h"

typedef struct {
    gf_operator base;
    gf_evaluator *evaluator;
    size_t conjunct_count;
    gf_batch *input; /* borrowed */
    gf_batch *output;
    bool has_picks; /* they are listed only if a column needs them */
    uint8_t mask[GF_BATCH_ROWS];
    uint32_t picks[GF_BATCH_ROWS + GF_SLACK_BYTES];
} filter;

static void destroy_filter(void *object)
{
    filter *self = object;
    gf_unref(self->evaluator);
    gf_unref(self->output);
}

static gf_status load_survivors(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    filter *self = batch->source;
    GF_TRY(gf_batch_column(ctx, self->input, column, out));
    size_t rows = self->input->rows, item_bytes = gf_vector_item_bytes(out);
    if (!out->valid && batch->rows > rows / 4) {
        void *kept = NULL;
        GF_TRY(gf_arena_alloc(ctx, batch->scratch, rows, item_bytes, &kept));
        if (gf_mask_compact(ctx->cpu, self->mask, rows, item_bytes, out->data, kept)) {
            out->data = kept;
            return GF_OK;
        }
    }
    if (!self->has_picks)
        gf_mask_select(ctx->cpu, self->mask, rows, self->picks);
    self->has_picks = true;
    return gf_vector_take(ctx, out, self->picks, batch->rows, batch->scratch, out);
}

GF_INLINE void intersect(uint8_t *restrict mask, const uint8_t *restrict other, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        mask[i] &= other[i];
}
GF_PER_CPU(void, intersect, (uint8_t *restrict mask, const uint8_t *restrict other, size_t rows),
           (mask, other, rows))

static gf_status apply_conjunct(gf_ctx *ctx, filter *self, size_t index, size_t rows)
{
    gf_vector verdict;
    GF_TRY(gf_evaluate(ctx, self->evaluator, index, index > 0 ? self->mask : NULL, &verdict));
    GF_TRY(gf_vector_flatten(ctx, &verdict, rows, self->output->scratch, &verdict));
    GF_PICK(ctx->cpu, intersect)(self->mask, verdict.data, rows);
    if (verdict.valid)
        GF_PICK(ctx->cpu, intersect)(self->mask, verdict.valid, rows);
    return GF_OK;
}

static gf_status push_filter(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    filter *self = (filter *)base;
    gf_evaluator_begin(self->evaluator, batch);
    gf_batch_begin(self->output, 0);
    memset(self->mask, 1, batch->rows);
    for (size_t i = 0; i < self->conjunct_count; i++) {
        GF_TRY(apply_conjunct(ctx, self, i, batch->rows));
        if (!memchr(self->mask, 1, batch->rows))
            return GF_OK;
    }
    size_t survivors = gf_mask_count(ctx->cpu, self->mask, batch->rows);
    if (survivors == batch->rows)
        return gf_operator_push(ctx, base->next, batch);
    self->input = batch;
    self->has_picks = false;
    gf_batch_begin(self->output, survivors);
    return gf_operator_push(ctx, base->next, self->output);
}

gf_status gf_filter_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out)
{
    GF_AUTO filter *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_filter));
    self->base.push = push_filter;
    const gf_expr *predicate = node->exprs[0];
    bool is_conjunction = predicate->kind == GF_EXPR_CALL && predicate->function->role == GF_ROLE_AND;
    self->conjunct_count = is_conjunction ? predicate->arg_count : 1;
    GF_TRY(gf_evaluator_new(ctx, node->schema, is_conjunction ? predicate->args : node->exprs,
                            self->conjunct_count, &self->evaluator));
    GF_TRY(gf_batch_new(ctx, node->schema->width, load_survivors, self, &self->output));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
