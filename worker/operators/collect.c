/* The sink that stores rows as blocks, in order. */
#include "column/narrow.h"
#include "column/statistics.h"
#include "formats/parquet/writer.h"
#include "operators/operators.h"
#include "plan/wire.h"
#include "transport/control.h"

typedef struct {
    gf_operator base;
    const gf_schema *schema;
    Gf__Sink sink;
    size_t block_rows;
    gf_share *share;
    gf_block_builder *rows;
} collector;

static void destroy_collector(void *object)
{
    gf_unref(((collector *)object)->rows);
}

static gf_status note_statistics(gf_ctx *ctx, const gf_column *column, gf_arena *notes,
                                 Gf__ColumnStatistics **out)
{
    gf_statistics statistics;
    gf_kind kind = gf_type_kind(column->type);
    GF_TRY(gf_column_statistics(ctx, column, &statistics));
    GF_TRY(GF_PROTO(ctx, notes, out, column_statistics));
    (*out)->null_count = statistics.null_count;
    (*out)->sorted = statistics.sorted;
    /* The coordinator keeps these for every block, so very long bounds are left unknown. */
    enum { MAX_BOUND_BYTES = 256 };
    statistics.min.is_null |= kind == GF_STR && statistics.min.s.length > MAX_BOUND_BYTES;
    statistics.max.is_null |= kind == GF_STR && statistics.max.s.length > MAX_BOUND_BYTES;
    GF_TRY(gf_value_encode(ctx, kind, statistics.min, notes, &(*out)->min));
    return gf_value_encode(ctx, kind, statistics.max, notes, &(*out)->max);
}

/* A file's dictionaries differ from block to block. Narrowed integers are as small as their codes and
 * comparable everywhere; strings get a shared dictionary when the stage closes. */
static gf_status drop_unhelpful_dictionary(gf_ctx *ctx, gf_column **slot)
{
    const gf_column *column = *slot;
    gf_kind kind = gf_type_kind(column->type);
    if (!column->dictionary || kind == GF_STR ||
        (gf_kind_is_float(kind) && column->dictionary->rows <= column->rows / 4))
        return GF_OK;
    GF_AUTO gf_builder *plain = NULL;
    GF_TRY(gf_builder_new(ctx, column->type, &plain));
    plain->expected_rows = column->rows;
    GF_TRY(gf_builder_append_column(ctx, plain, column, 0, column->rows));
    GF_TRY(gf_builder_flatten(ctx, plain));
    gf_clear(slot);
    return gf_builder_finish(ctx, plain, slot);
}

static gf_status store_persisted(gf_ctx *ctx, collector *self, gf_block *block)
{
    GF_AUTO gf_arena *notes = NULL;
    GF_TRY(gf_arena_new(ctx, &notes));
    gf_stored_block stored = {block, self->base.task->index, .notes = notes};
    GF_TRY(GF_ARENA(ctx, notes, &stored.statistics, block->width));
    for (size_t i = 0; i < block->width; i++) {
        GF_TRY(drop_unhelpful_dictionary(ctx, &block->columns[i]));
        GF_TRY(note_statistics(ctx, block->columns[i], notes, &stored.statistics[i]));
        GF_TRY(gf_column_narrow(ctx, &block->columns[i]));
    }
    return gf_share_add(ctx, self->share, &stored);
}

static gf_status store_encoded(gf_ctx *ctx, collector *self, const gf_block *block)
{
    GF_AUTO_TEXT gf_text group = {0};
    GF_AUTO gf_block *bytes = NULL;
    GF_TRY(gf_parquet_encode_group(ctx, self->schema, block, &group));
    GF_TRY(gf_block_new(ctx, group.length, 1, &bytes));
    GF_TRY(gf_column_shell(ctx, GF_TYPE(UINT8), group.length, &bytes->columns[0]));
    bytes->columns[0]->data = bytes->columns[0]->data_owner = GF_MOVE(group.data);
    return gf_share_add(ctx, self->share, &(gf_stored_block){bytes, self->base.task->index});
}

static gf_status store_rows(gf_ctx *ctx, gf_operator *base)
{
    collector *self = (collector *)base;
    if (self->rows->rows == 0)
        return GF_OK;
    /* A few rows must not keep a large dictionary alive. */
    enum { MAX_ENTRIES_PER_ROW = 8 };
    for (size_t i = 0; i < self->rows->width; i++) {
        gf_builder *column = self->rows->columns[i];
        if (column->dictionary && column->dictionary->rows > MAX_ENTRIES_PER_ROW * column->rows)
            GF_TRY(gf_builder_flatten(ctx, column));
    }
    GF_AUTO gf_block *block = NULL;
    GF_TRY(gf_block_builder_finish(ctx, self->rows, &block));
    if (self->sink == GF__SINK__PERSIST)
        return store_persisted(ctx, self, block);
    if (self->sink == GF__SINK__ENCODE_PARQUET)
        return store_encoded(ctx, self, block);
    return gf_share_add(ctx, self->share, &(gf_stored_block){block, base->task->index});
}

/* A first batch that is nearly full suggests that most of the task's rows will arrive. */
static void guess_size(collector *self, const gf_batch *batch)
{
    const gf_task *task = self->base.task;
    uint64_t left = task->expected_rows - GF_MIN(task->expected_rows, task->rows_written);
    gf_block_builder_expect(self->rows,
                            batch->rows > GF_BATCH_ROWS * 3 / 4 ? GF_MIN(left, self->block_rows) : 0);
}

/* Appends rows from `first` on, for a batch that is cut by a block's end. */
static gf_status append_range(gf_ctx *ctx, collector *self, gf_batch *batch, size_t first, size_t count)
{
    uint32_t picks[GF_BATCH_ROWS];
    for (size_t i = 0; first > 0 && i < count; i++)
        picks[i] = (uint32_t)(first + i);
    return gf_block_builder_append(ctx, self->rows, batch, first > 0 ? picks : NULL, count);
}

static gf_status collect(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    collector *self = (collector *)base;
    for (size_t done = 0; done < batch->rows;) {
        if (self->rows->rows == self->block_rows)
            GF_TRY(store_rows(ctx, base));
        if (self->rows->rows == 0)
            guess_size(self, batch);
        size_t count = GF_MIN(batch->rows - done, self->block_rows - self->rows->rows);
        GF_TRY(append_range(ctx, self, batch, done, count));
        base->task->rows_written += count;
        done += count;
    }
    return GF_OK;
}

gf_status gf_collect_new(gf_ctx *ctx, const gf_schema *schema, const Gf__Stage *stage, gf_share *share,
                         gf_operator **out)
{
    GF_AUTO collector *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_collector));
    *self = (collector){{.push = collect, .end_task = store_rows},
                        schema,
                        stage->sink,
                        stage->block_rows ? stage->block_rows : SIZE_MAX,
                        share};
    GF_TRY(gf_block_builder_new(ctx, schema, &self->rows));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
