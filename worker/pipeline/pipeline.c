#include "pipeline/pipeline.h"

#include "formats/scan.h"
#include "operators/operators.h"
#include "pipeline/feeder.h"
#include "plan/wire.h"

/* An ordinal is the task's index, then the row's number within the task. Straight from files, it is
 * the row's number in them. */
enum { ORDINAL_ROW_BITS = 40 };

struct gf_pipeline {
    gf_stage_context *stage;
    gf_reader reader;
    gf_task task;
    uint64_t rows_read;
    gf_operator *first, *sink;
    const gf_plan *source, *shuffled_join;
    gf_scan *scan;
    gf_feeder *feeder;
};

static void destroy_context(void *object)
{
    gf_stage_context *stage = object;
    gf_unref_all(stage->broadcasts, stage->description->n_broadcasts);
    gf_unref_all(stage->reader.codebooks, stage->reader.codebook_count);
    gf_unref(stage->plan);
    gf_unref(stage->output);
    gf_unref(stage->opening);
    pthread_mutex_destroy(&stage->lock);
}

gf_status gf_stage_context_new(gf_ctx *ctx, gf_message *opening, gf_share *output, const gf_reader *reader,
                               gf_stage_context **out)
{
    GF_AUTO gf_stage_context *stage = NULL;
    GF_TRY(GF_NEW(ctx, &stage, destroy_context));
    *stage = (gf_stage_context){gf_ref(opening), opening->body->run->stage, gf_ref(output), *reader};
    pthread_mutex_init(&stage->lock, NULL);
    GF_TRY(GF_ZEROED(ctx, &stage->broadcasts, stage->description->n_broadcasts));
    GF_TRY(GF_ZEROED(ctx, &stage->reader.codebooks, stage->description->n_large_shuffles));
    *out = GF_MOVE(stage);
    return GF_OK;
}

static void destroy_pipeline(void *object)
{
    gf_pipeline *self = object;
    while (self->first)
        gf_replace(&self->first, self->first->next);
    gf_unref(self->scan);
    gf_unref(self->feeder);
    gf_unref(self->stage);
}

static void prepend(gf_pipeline *self, gf_operator *owned)
{
    owned->task = &self->task;
    owned->next = self->first;
    self->first = owned;
}

/* Moves `node` past the root if that only describes the sink. */
static gf_status new_sink(gf_ctx *ctx, const gf_stage_context *stage, const gf_plan **node, gf_operator **out)
{
    const Gf__Stage *description = stage->description;
    const gf_plan *root = *node;
    if (description->sink < GF__SINK__HASH_PARTITION)
        return gf_collect_new(ctx, root->schema, description, stage->output, out);
    *node = root->inputs[0];
    if (description->sink == GF__SINK__PRE_AGGREGATE)
        return gf_pre_aggregate_new(ctx, root, description, stage->output, out);
    return gf_shuffle_new(ctx, root, stage->opening->block, description->partitions, stage->output, out);
}

static gf_status new_operator(gf_ctx *ctx, const gf_plan *node, bool merges_shuffle, gf_operator **out)
{
    switch (node->kind) {
    case GF_PLAN_FILTER:
        return gf_filter_new(ctx, node, out);
    case GF_PLAN_PROJECT:
        return gf_plan_needs_whole_columns(node) ? gf_whole_columns_new(ctx, node, out)
                                                 : gf_project_new(ctx, node, out);
    case GF_PLAN_AGGREGATE:
        return gf_aggregate_new(ctx, node, merges_shuffle, out);
    case GF_PLAN_JOIN:
        return gf_join_new(ctx, node, out);
    case GF_PLAN_SORT:
        return gf_sort_new(ctx, node, out);
    default:
        return gf_limit_new(ctx, node, out);
    }
}

static gf_status use_broadcast(gf_ctx *ctx, gf_pipeline *self, const gf_plan *join, size_t index)
{
    gf_stage_context *stage = self->stage;
    GF_LOCKED(&stage->lock);
    if (!stage->broadcasts[index])
        GF_TRY(gf_join_table_build(ctx, join, &self->reader, stage->description->broadcasts[index],
                                   &stage->broadcasts[index]));
    return gf_join_use_table(ctx, self->first, stage->broadcasts[index]);
}

static gf_status build_chain(gf_ctx *ctx, gf_pipeline *self)
{
    const Gf__Stage *description = self->stage->description;
    const gf_plan *node = self->stage->plan;
    GF_TRY(new_sink(ctx, self->stage, &node, &self->sink));
    prepend(self, self->sink);
    for (size_t broadcasts_left = description->n_broadcasts; node->input_count > 0; node = node->inputs[0]) {
        bool merges_shuffle = description->merges_shuffle && node->inputs[0]->input_count == 0;
        gf_operator *added = NULL;
        GF_TRY(new_operator(ctx, node, merges_shuffle, &added));
        prepend(self, added);
        if (node->kind == GF_PLAN_JOIN && merges_shuffle)
            self->shuffled_join = node;
        else if (node->kind == GF_PLAN_JOIN)
            GF_TRY(use_broadcast(ctx, self, node, --broadcasts_left));
    }
    self->source = node;
    return node->kind == GF_PLAN_SCAN ? gf_scan_new(ctx, node, &self->scan)
                                      : gf_feeder_new(ctx, &self->feeder);
}

/* The first thread does this for all. */
static gf_status prepare_stage(gf_ctx *ctx, gf_stage_context *stage, gf_reader *out)
{
    const Gf__Stage *description = stage->description;
    gf_reader *reader = &stage->reader;
    GF_LOCKED(&stage->lock);
    if (!stage->plan)
        GF_TRY(gf_plan_decode(ctx, description->plan, &stage->plan));
    for (; reader->codebook_count < description->n_large_shuffles; reader->codebook_count++)
        GF_TRY(gf_codebook_new(ctx, reader->endpoint, description->large_shuffles[reader->codebook_count],
                               &reader->codebooks[reader->codebook_count]));
    *out = *reader;
    return GF_OK;
}

gf_status gf_pipeline_new(gf_ctx *ctx, gf_stage_context *stage, gf_pipeline **out)
{
    GF_AUTO gf_pipeline *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_pipeline));
    self->stage = gf_ref(stage);
    GF_TRY(prepare_stage(ctx, stage, &self->reader));
    GF_TRY(build_chain(ctx, self));
    *out = GF_MOVE(self);
    return GF_OK;
}

static gf_status feed_file(gf_ctx *ctx, gf_pipeline *self, const Gf__FileRange *wire)
{
    gf_file_range range = {wire->path, wire->bytes, wire->modified_ns, wire->first_row, wire->rows};
    GF_TRY(gf_scan_seek(ctx, self->scan, &range));
    while (!self->task.satisfied) {
        gf_batch *batch = NULL;
        GF_TRY(gf_scan_next(ctx, self->scan, &batch));
        if (!batch)
            break;
        self->rows_read += batch->rows;
        self->first->next_ordinal = wire->first_ordinal + (batch->ordinal - wire->first_row);
        GF_TRY(gf_operator_push(ctx, self->first, batch));
    }
    return GF_OK;
}

static gf_status feed_states(gf_ctx *ctx, gf_pipeline *self, const gf_block *block, size_t first, size_t rows)
{
    for (size_t done = 0; done < rows; done += GF_BATCH_ROWS) {
        gf_batch *batch = NULL;
        GF_TRY(gf_ctx_check(ctx));
        GF_TRY(gf_feeder_view(ctx, self->feeder, block, first + done, GF_MIN(rows - done, GF_BATCH_ROWS),
                              &batch));
        GF_TRY(self->first->merge(ctx, self->first, batch));
    }
    return GF_OK;
}

/* One row of each stride, at an offset that varies so that periodic data is not sampled in step. */
static gf_status feed_sample(gf_ctx *ctx, gf_pipeline *self, const gf_block *block, size_t first, size_t rows)
{
    uint64_t stride = self->stage->description->sample_stride;
    GF_AUTO uint32_t *picks = NULL;
    GF_TRY(GF_ARRAY(ctx, &picks, rows / stride + 1));
    size_t count = 0;
    for (size_t start = 0; start < rows; start += stride) {
        uint64_t noise = (start + self->task.index + 1) * 0x9e3779b97f4a7c15U;
        size_t row = start + (noise >> 24) % stride;
        if (row < rows)
            picks[count++] = (uint32_t)(first + row);
    }
    GF_AUTO gf_block *sample = NULL;
    GF_TRY(gf_block_take(ctx, block, picks, count, &sample));
    return gf_feeder_push(ctx, self->feeder, sample, 0, count, self->first);
}

static gf_status feed_rows(gf_ctx *ctx, void *user, const Gf__Piece *piece, const gf_block *block,
                           size_t first, size_t rows)
{
    gf_pipeline *self = user;
    self->rows_read += rows;
    if (piece->holds_states)
        return feed_states(ctx, self, block, first, rows);
    if (self->stage->description->sample_stride > 1)
        return feed_sample(ctx, self, block, first, rows);
    return gf_feeder_push(ctx, self->feeder, block, first, rows, self->first);
}

static gf_status feed_task(gf_ctx *ctx, gf_pipeline *self, const Gf__Task *task)
{
    if (self->source->kind == GF_PLAN_UNIT)
        return gf_feeder_push(ctx, self->feeder, &(gf_block){.rows = 1}, 0, 1, self->first);
    for (size_t i = 0; i < task->n_files && !self->task.satisfied; i++)
        GF_TRY(feed_file(ctx, self, task->files[i]));
    return gf_reader_visit(ctx, &self->reader, task->input, feed_rows, self);
}

gf_status gf_pipeline_run(gf_ctx *ctx, gf_pipeline *self, const Gf__Task *task, gf_task_totals *out)
{
    self->task = (gf_task){.index = task->index, .expected_rows = task->rows};
    self->rows_read = 0;
    for (gf_operator *step = self->first; step; step = step->next)
        step->next_ordinal = task->index << ORDINAL_ROW_BITS;
    if (self->shuffled_join) {
        GF_AUTO gf_join_table *table = NULL;
        GF_TRY(gf_join_table_build(ctx, self->shuffled_join, &self->reader, task->join_input, &table));
        GF_TRY(gf_join_use_table(ctx, self->first, table));
        self->rows_read = table->null_row;
    }
    GF_TRY(feed_task(ctx, self, task));
    for (gf_operator *step = self->first; step; step = step->next) {
        /* A limit further up has had its rows; what this step holds back must still get out. */
        self->task.satisfied = false;
        if (step->end_task)
            GF_TRY(step->end_task(ctx, step));
    }
    *out = (gf_task_totals){self->rows_read, self->task.rows_written, self->reader.bytes_fetched};
    self->reader.bytes_fetched = 0;
    return GF_OK;
}

gf_status gf_pipeline_flush(gf_ctx *ctx, gf_pipeline *self)
{
    return self->sink->end_stage ? self->sink->end_stage(ctx, self->sink) : GF_OK;
}
