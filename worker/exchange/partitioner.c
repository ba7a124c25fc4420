#include "exchange/partitioner.h"

#include "column/narrow.h"
#include "keys/hash.h"

/* Long enough that a partition's share of a run fills batches, short enough that one column of it is
 * permuted within the cache. */
enum { RUN_ROWS = 1 << 18, RUN_VALUES = 1 << 23 };

struct gf_partitioner {
    gf_share *share; /* borrowed */
    size_t first_partition, partition_count;
    size_t run_rows;
    gf_block_builder *buffer;
    uint16_t *partitions; /* per buffered row */
};

static void destroy_partitioner(void *object)
{
    gf_partitioner *self = object;
    gf_unref(self->buffer);
    gf_unref(self->partitions);
}

gf_status gf_partitioner_new(gf_ctx *ctx, const gf_schema *schema, gf_share *share, size_t first_partition,
                             size_t partition_count, gf_partitioner **out)
{
    GF_AUTO gf_partitioner *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_partitioner));
    size_t run_rows = GF_MIN(RUN_ROWS, RUN_VALUES / GF_MAX(schema->width, 1));
    *self = (gf_partitioner){share, first_partition, partition_count, GF_MAX(run_rows, GF_BATCH_ROWS)};
    GF_TRY(gf_block_builder_new(ctx, schema, &self->buffer));
    *out = GF_MOVE(self);
    return GF_OK;
}

void gf_partitioner_expect(gf_partitioner *self, size_t rows)
{
    gf_block_builder_expect(self->buffer, GF_MIN(rows, self->run_rows));
}

/* A counting sort. `offsets` starts zeroed, with two more entries than there are partitions. */
static void group_rows(const uint16_t *partitions, size_t rows, size_t partition_count, uint32_t *offsets,
                       uint32_t *order)
{
    for (size_t i = 0; i < rows; i++)
        offsets[partitions[i] + 2]++;
    for (size_t p = 2; p < partition_count + 2; p++)
        offsets[p] += offsets[p - 1];
    for (size_t i = 0; i < rows; i++)
        order[offsets[partitions[i] + 1]++] = (uint32_t)i;
}

/* The bytes of long strings are moved too, so that a partition's are together when they are read. */
static gf_status group_column(gf_ctx *ctx, gf_builder *empty, const gf_column *column, const uint32_t *order,
                              gf_column **out)
{
    if (!column->string_owner)
        return gf_column_take(ctx, column, order, column->rows, out);
    gf_vector strings = gf_column_vector(column);
    GF_TRY(gf_builder_append(ctx, empty, &strings, order, column->rows));
    return gf_builder_finish(ctx, empty, out);
}

gf_status gf_partitioner_flush(gf_ctx *ctx, gf_partitioner *self)
{
    size_t rows = self->buffer->rows;
    if (rows == 0)
        return GF_OK;
    GF_AUTO uint32_t *offsets = NULL;
    GF_AUTO uint32_t *order = NULL;
    GF_TRY(GF_ZEROED(ctx, &offsets, self->partition_count + 2));
    GF_TRY(GF_ARRAY(ctx, &order, rows));
    group_rows(self->partitions, rows, self->partition_count, offsets, order);

    GF_AUTO gf_block *run = NULL;
    GF_TRY(gf_block_builder_finish(ctx, self->buffer, &run));
    for (size_t i = 0; i < run->width; i++) {
        GF_TRY(gf_column_narrow(ctx, &run->columns[i]));
        GF_AUTO gf_column *arrived = GF_MOVE(run->columns[i]);
        GF_TRY(group_column(ctx, self->buffer->columns[i], arrived, order, &run->columns[i]));
    }
    gf_stored_block stored = {run, .offsets = offsets, self->first_partition, self->partition_count};
    return gf_share_add(ctx, self->share, &stored);
}

gf_status gf_partitioner_add(gf_ctx *ctx, gf_partitioner *self, gf_batch *batch, const uint32_t *picks,
                             size_t count, const uint16_t *partitions)
{
    if (self->buffer->rows + count > self->run_rows) {
        GF_TRY(gf_partitioner_flush(ctx, self));
        gf_block_builder_expect(self->buffer, self->run_rows);
    }
    GF_TRY(GF_RESERVE(ctx, &self->partitions, self->buffer->rows + count));
    memcpy(self->partitions + self->buffer->rows, partitions, count * sizeof *partitions);
    return gf_block_builder_append(ctx, self->buffer, batch, picks, count);
}

gf_status gf_partitioner_add_hashed(gf_ctx *ctx, gf_partitioner *self, gf_batch *batch, const uint32_t *picks,
                                    size_t count, const gf_vector *keys, size_t key_count)
{
    gf_vector *picked = NULL, *normal = NULL;
    uint64_t *hashes = NULL;
    if (picks)
        GF_TRY(gf_keys_take(ctx, keys, key_count, picks, count, batch->scratch, &picked));
    GF_TRY(gf_keys_normalize(ctx, picks ? picked : keys, key_count, count, batch->scratch, &normal));
    GF_TRY(gf_keys_hash(ctx, normal, key_count, count, batch->scratch, &hashes));
    uint16_t partitions[GF_BATCH_ROWS];
    const uint32_t partition_count = (uint32_t)self->partition_count;
    for (size_t i = 0; i < count; i++)
        partitions[i] = (uint16_t)(((uint32_t)hashes[i] >> 16) * partition_count >> 16);
    return gf_partitioner_add(ctx, self, batch, picks, count, partitions);
}
