/* Sorts a task's rows. With a limit it is a top-k: the rank of the worst row kept so far turns later rows
 * away by their first key alone, before their other columns are decoded. */
#include "keys/sort.h"
#include "column/order.h"
#include "operators/operators.h"
#include "pipeline/feeder.h"
#include "pipeline/projection.h"

/* Rows that tie with the cutoff keep coming, so a top-k that turns few away is trimmed less often. */
enum { MIN_SPARE_ROWS = 16, MAX_SPARE_ROWS = 1 << 14 };

typedef struct {
    gf_operator base;
    const gf_plan *node;
    gf_projection *keys; /* of arriving rows */
    gf_projection *held_keys;
    gf_block_builder *held;
    gf_feeder *feeder;
    uint64_t cutoff;     /* stays from task to task: a row that this thread has seen beaten is out for good */
    gf_text cutoff_text; /* the worst row's string, if the rank is only its start */
    size_t spare_rows;
} sorter;

static void destroy_sorter(void *object)
{
    sorter *self = object;
    gf_unref(self->keys);
    gf_unref(self->held_keys);
    gf_unref(self->held);
    gf_unref(self->feeder);
    gf_text_free(&self->cutoff_text);
}

static gf_status lower_cutoff(gf_ctx *ctx, sorter *self, uint32_t worst_row)
{
    gf_vector worst = gf_vector_skip(&self->held_keys->all[0], worst_row);
    const uint64_t *rank = NULL;
    GF_TRY(gf_sort_ranks(ctx, &worst, self->node->orders[0], 1, self->held_keys->output->scratch, &rank));
    self->spare_rows = *rank < self->cutoff ? MIN_SPARE_ROWS : GF_MIN(2 * self->spare_rows, MAX_SPARE_ROWS);
    if (*rank > self->cutoff)
        return GF_OK;
    self->cutoff = *rank;
    gf_value value = gf_vector_value(&worst, 0);
    self->cutoff_text.length = 0;
    if (worst.kind != GF_STR || value.is_null || value.s.length <= GF_ORDER_KEY_STRING_BYTES)
        return GF_OK;
    return gf_text_append(ctx, &self->cutoff_text, gf_string_data(&value.s), value.s.length);
}

/* Empties `held` into its first `limit` rows in order. */
static gf_status take_sorted(gf_ctx *ctx, sorter *self, gf_block **out)
{
    const gf_plan *node = self->node;
    GF_AUTO gf_block *block = NULL;
    GF_AUTO uint32_t *order = NULL;
    gf_batch *everything = NULL;
    GF_TRY(gf_block_builder_finish(ctx, self->held, &block));
    GF_TRY(gf_feeder_view(ctx, self->feeder, block, 0, block->rows, &everything));
    GF_TRY(gf_projection_load(ctx, self->held_keys, everything));
    GF_TRY(gf_sort_rows(ctx, self->held_keys->all, node->orders, node->key_count, block->rows, &order));
    if (node->limit <= block->rows)
        GF_TRY(lower_cutoff(ctx, self, order[node->limit - 1]));
    return gf_block_take(ctx, block, order, GF_MIN(block->rows, node->limit), out);
}

GF_INLINE void mark_contenders(const uint64_t *restrict ranks, uint64_t cutoff, size_t rows,
                               uint8_t *restrict mask)
{
    for (size_t i = 0; i < rows; i++)
        mask[i] = ranks[i] <= cutoff;
}
GF_PER_CPU(void, mark_contenders,
           (const uint64_t *restrict ranks, uint64_t cutoff, size_t rows, uint8_t *restrict mask),
           (ranks, cutoff, rows, mask))

/* Most batches have no contender, which their extremes show more cheaply than a rank for each row. */
static bool is_beaten(gf_cpu cpu, const sorter *self, const gf_vector *key, size_t rows)
{
    gf_sort_order order = self->node->orders[0];
    if (key->kind == GF_STR || self->cutoff == UINT64_MAX || (key->valid && order.nulls_first))
        return false;
    gf_key_bounds bounds = GF_NO_BOUNDS;
    gf_key_bounds_cover(cpu, &bounds, key, rows);
    return (order.descending ? ~bounds.high : bounds.low) > self->cutoff;
}

/* Input that improves steadily beats every cutoff so far. Dealing the rows to `limit` hands shows a rank
 * that as many rows of this batch alone reach: the worst of the hands' best. */
static uint64_t batch_cutoff(const uint64_t *ranks, size_t rows, size_t limit, uint64_t known)
{
    uint64_t best[GF_BATCH_ROWS], cutoff = 0;
    memcpy(best, ranks, limit * sizeof *best);
    for (size_t first = limit; first < rows; first += limit)
        for (size_t hand = 0; hand < GF_MIN(limit, rows - first); hand++)
            best[hand] = GF_MIN(best[hand], ranks[first + hand]);
    for (size_t hand = 0; hand < limit; hand++)
        cutoff = GF_MAX(cutoff, best[hand]);
    return GF_MIN(cutoff, known);
}

/* Strings with a long common start all have the cutoff's rank. */
static size_t drop_beaten_strings(const sorter *self, const gf_vector *key, const uint64_t *ranks,
                                  uint32_t *picks, size_t count)
{
    const gf_string *strings = key->data,
                    cutoff = gf_string_of(self->cutoff_text.data, self->cutoff_text.length);
    const bool descending = self->node->orders[0].descending;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        gf_string_prefetch(&strings[picks[GF_MIN(i + GF_STRING_PREFETCH_DISTANCE, count - 1)]]);
        uint32_t row = picks[kept] = picks[i];
        int order = ranks[row] == self->cutoff ? gf_string_compare(&strings[row], &cutoff) : 0;
        kept += descending ? order >= 0 : order <= 0;
    }
    return kept;
}

static gf_status find_contenders(gf_ctx *ctx, sorter *self, gf_batch *keys, uint32_t *picks, size_t *count)
{
    const size_t rows = keys->rows, limit = self->node->limit;
    gf_vector key;
    GF_TRY(gf_batch_column(ctx, keys, 0, &key));
    GF_TRY(gf_vector_flatten(ctx, &key, rows, keys->scratch, &key));
    if (limit == 0 || is_beaten(ctx->cpu, self, &key, rows))
        return GF_OK;
    const uint64_t *ranks = NULL;
    uint8_t mask[GF_BATCH_ROWS];
    GF_TRY(gf_sort_ranks(ctx, &key, self->node->orders[0], rows, keys->scratch, &ranks));
    GF_PICK(ctx->cpu, mark_contenders)(ranks, self->cutoff, rows, mask);
    if (gf_mask_count(ctx->cpu, mask, rows) / 4 > limit)
        GF_PICK(ctx->cpu, mark_contenders)(ranks, batch_cutoff(ranks, rows, limit, self->cutoff), rows, mask);
    *count = gf_mask_select(ctx->cpu, mask, rows, picks);
    if (self->cutoff_text.length > 0)
        *count = drop_beaten_strings(self, &key, ranks, picks, *count);
    return GF_OK;
}

static gf_status push_top(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    sorter *self = (sorter *)base;
    uint32_t picks[GF_BATCH_ROWS + GF_SLACK_BYTES];
    size_t count = 0;
    GF_TRY(find_contenders(ctx, self, gf_projection_apply(self->keys, batch), picks, &count));
    if (count == 0)
        return GF_OK;
    GF_TRY(gf_block_builder_append(ctx, self->held, batch, picks, count));
    if (self->held->rows / 2 < self->node->limit || self->held->rows - self->node->limit < self->spare_rows)
        return GF_OK;
    GF_AUTO gf_block *best = NULL;
    GF_TRY(take_sorted(ctx, self, &best));
    return gf_block_builder_append_block(ctx, self->held, best, 0, best->rows);
}

static gf_status push_all(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    sorter *self = (sorter *)base;
    gf_block_builder_expect(self->held, base->task->expected_rows);
    return gf_block_builder_append(ctx, self->held, batch, NULL, batch->rows);
}

static gf_status release_rows(gf_ctx *ctx, gf_operator *base)
{
    sorter *self = (sorter *)base;
    if (self->held->rows == 0)
        return GF_OK;
    GF_AUTO gf_block *sorted = NULL;
    GF_TRY(take_sorted(ctx, self, &sorted));
    base->task->expected_rows = sorted->rows;
    return gf_feeder_push(ctx, self->feeder, sorted, 0, sorted->rows, base->next);
}

gf_status gf_sort_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out)
{
    GF_AUTO sorter *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_sorter));
    *self = (sorter){{.push = node->limit == GF_NO_LIMIT ? push_all : push_top, .end_task = release_rows},
                     node,
                     .cutoff = UINT64_MAX,
                     .spare_rows = MIN_SPARE_ROWS};
    GF_TRY(gf_projection_new(ctx, node->schema, node->exprs, 1, &self->keys));
    GF_TRY(gf_projection_new(ctx, node->schema, node->exprs, node->key_count, &self->held_keys));
    GF_TRY(gf_block_builder_new(ctx, node->schema, &self->held));
    GF_TRY(gf_feeder_new(ctx, &self->feeder));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
