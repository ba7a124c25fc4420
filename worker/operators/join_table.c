#include "operators/join_table.h"

#include "pipeline/feeder.h"
#include "pipeline/projection.h"

typedef struct {
    gf_join_table *table;
    gf_block_builder *rows;
    gf_feeder *feeder;
    gf_projection *keys;
    uint32_t *ids; /* per row: its key's number, or GF_NO_KEY if part of the key is null */
} table_builder;

static void free_table_builder(table_builder *self)
{
    gf_unref(self->table);
    gf_unref(self->rows);
    gf_unref(self->feeder);
    gf_unref(self->keys);
    gf_unref(self->ids);
}

static void destroy_table(void *object)
{
    gf_join_table *table = object;
    gf_unref(table->block);
    gf_unref(table->keys);
    gf_unref(table->starts);
    gf_unref(table->rows);
}

/* Keys with a null enter the key table but get no rows, so the probe needs no test for them. */
static gf_status exclude_nulls(gf_ctx *ctx, gf_batch *keys, uint32_t *ids)
{
    for (size_t k = 0; k < keys->width; k++) {
        gf_vector key = keys->columns[k];
        if (key.dictionary && key.dictionary->valid)
            GF_TRY(gf_vector_flatten(ctx, &key, keys->rows, keys->scratch, &key));
        for (size_t i = 0; key.valid && i < keys->rows; i++)
            ids[i] = key.valid[i] ? ids[i] : GF_NO_KEY;
    }
    return GF_OK;
}

static gf_status add_rows(gf_ctx *ctx, void *user, const Gf__Piece *piece, const gf_block *block,
                          size_t first, size_t rows)
{
    (void)piece;
    table_builder *self = user;
    GF_TRY(GF_RESERVE(ctx, &self->ids, self->rows->rows + rows));
    for (size_t done = 0; done < rows; done += GF_BATCH_ROWS) {
        gf_batch *batch = NULL, *keys = self->keys->output;
        uint32_t *ids = self->ids + self->rows->rows;
        GF_TRY(gf_ctx_check(ctx));
        GF_TRY(gf_feeder_view(ctx, self->feeder, block, first + done, GF_MIN(rows - done, GF_BATCH_ROWS),
                              &batch));
        GF_TRY(gf_projection_load(ctx, self->keys, batch));
        GF_TRY(gf_key_table_insert(ctx, self->table->keys, keys->columns, keys->rows, keys->scratch, ids));
        GF_TRY(exclude_nulls(ctx, keys, ids));
        GF_TRY(gf_block_builder_append(ctx, self->rows, batch, NULL, batch->rows));
    }
    return GF_OK;
}

/* A counting sort of the rows by key. */
static gf_status group_rows(gf_ctx *ctx, gf_join_table *table, const uint32_t *ids, size_t rows)
{
    size_t key_count = table->keys->count;
    GF_TRY(GF_ZEROED(ctx, &table->starts, key_count + 2));
    GF_TRY(GF_ARRAY(ctx, &table->rows, rows));
    uint32_t *starts = table->starts;
    for (size_t i = 0; i < rows; i++)
        if (ids[i] != GF_NO_KEY)
            starts[ids[i] + 2]++;
    table->one_row_per_key = true;
    for (size_t k = 2; k < key_count + 2; k++) {
        table->one_row_per_key &= starts[k] == 1;
        starts[k] += starts[k - 1];
    }
    for (size_t i = 0; i < rows; i++)
        if (ids[i] != GF_NO_KEY)
            table->rows[starts[ids[i] + 1]++] = (uint32_t)i;
    table->keys_are_rows = table->one_row_per_key;
    for (size_t k = 0; table->keys_are_rows && k < key_count; k++)
        table->keys_are_rows = table->rows[k] == k;
    return GF_OK;
}

static gf_status start_building(gf_ctx *ctx, table_builder *self, const gf_plan *join, size_t rows)
{
    gf_expr *const *keys = join->exprs + join->key_count;
    GF_AUTO gf_type *types = NULL;
    GF_TRY(GF_ARRAY(ctx, &types, join->key_count));
    for (size_t k = 0; k < join->key_count; k++)
        types[k] = keys[k]->type;
    GF_TRY(GF_NEW(ctx, &self->table, destroy_table));
    GF_TRY(gf_key_table_new(ctx, types, join->key_count, &self->table->keys));
    GF_TRY(gf_key_table_expect(ctx, self->table->keys, rows));
    GF_TRY(gf_block_builder_new(ctx, join->inputs[1]->schema, &self->rows));
    gf_block_builder_expect(self->rows, rows + 1);
    GF_TRY(gf_feeder_new(ctx, &self->feeder));
    return gf_projection_new(ctx, join->inputs[1]->schema, keys, join->key_count, &self->keys);
}

gf_status gf_join_table_build(gf_ctx *ctx, const gf_plan *join, gf_reader *reader, const Gf__Input *input,
                              gf_join_table **out)
{
    size_t rows = 0;
    for (size_t i = 0; input && i < input->n_pieces; i++)
        rows += input->pieces[i]->rows;
    __attribute__((cleanup(free_table_builder))) table_builder self = {0};
    GF_TRY(start_building(ctx, &self, join, rows));
    GF_TRY(gf_reader_visit(ctx, reader, input, add_rows, &self));
    GF_TRY(group_rows(ctx, self.table, self.ids, self.rows->rows));
    self.table->null_row = (uint32_t)self.rows->rows;
    if (join->join == GF_JOIN_LEFT) {
        for (size_t i = 0; i < self.rows->width; i++)
            GF_TRY(gf_builder_append_value(ctx, self.rows->columns[i], (gf_value){.is_null = true}));
        self.rows->rows++;
    }
    GF_TRY(gf_block_builder_finish(ctx, self.rows, &self.table->block));
    *out = GF_MOVE(self.table);
    return GF_OK;
}
