#include "store/dictionary.h"

#include "column/narrow.h"
#include "keys/key_index.h"

enum { MIN_ROWS_PER_VALUE = 4, SAMPLE_ROWS = 1 << 15 };

typedef struct {
    gf_key_table *table;
    gf_key_index *index;
    gf_arena *scratch;
    size_t rows_seen, total_rows;
    size_t count;
    gf_column **coded; /* per block, without their dictionary yet */
} encoder;

static void free_encoder(encoder *self)
{
    gf_unref(self->table);
    gf_unref(self->index);
    gf_unref(self->scratch);
    gf_unref_all(self->coded, self->count);
}

/* Among n rows drawn from d values there are about n * n / 2d repeats, which shows early on that a column
 * is nearly unique. */
static bool is_hopeless(const encoder *self)
{
    double limit = (double)self->total_rows / MIN_ROWS_PER_VALUE, seen = (double)self->rows_seen;
    double repeats = seen - (double)self->table->count;
    bool sampled = self->rows_seen >= SAMPLE_ROWS && repeats < seen / 2;
    return (double)self->table->count > limit || (sampled && seen * seen > 2 * repeats * limit);
}

static gf_status encode_column(gf_ctx *ctx, encoder *self, const gf_column *column, gf_column **out)
{
    GF_TRY(gf_column_new(ctx, GF_TYPE(UINT32), column->rows, false, out));
    for (size_t first = 0; first < column->rows && !is_hopeless(self); first += GF_BATCH_ROWS) {
        size_t rows = GF_MIN(column->rows - first, GF_BATCH_ROWS);
        gf_vector values;
        gf_arena_reset(self->scratch);
        GF_TRY(gf_column_read(ctx, column, first, rows, self->scratch, &values));
        GF_TRY(gf_key_index_look_up(ctx, self->index, &values, rows, self->scratch,
                                    (uint32_t *)(*out)->data + first));
        self->rows_seen += rows;
    }
    return gf_ctx_check(ctx);
}

static gf_status install(gf_ctx *ctx, encoder *self, gf_share *share, size_t column)
{
    GF_AUTO gf_column *dictionary = NULL;
    GF_TRY(gf_builder_flatten(ctx, self->table->keys[0]));
    GF_TRY(gf_builder_finish(ctx, self->table->keys[0], &dictionary));
    for (size_t i = 0; i < share->count; i++) {
        gf_column **slot = &share->blocks[i].block->columns[column];
        self->coded[i]->type = dictionary->type;
        self->coded[i]->dictionary = gf_ref(dictionary);
        gf_replace(slot, GF_MOVE(self->coded[i]));
        GF_TRY(gf_column_narrow(ctx, slot));
    }
    return GF_OK;
}

gf_status gf_share_unify_dictionary(gf_ctx *ctx, gf_share *share, size_t column)
{
    if (share->count == 0)
        return GF_OK;
    __attribute__((cleanup(free_encoder))) encoder self = {.count = share->count};
    const gf_column *first = share->blocks[0].block->columns[column];
    bool unified = first->dictionary != NULL;
    for (size_t i = 0; i < share->count; i++) {
        self.total_rows += share->blocks[i].block->rows;
        unified &= share->blocks[i].block->columns[column]->dictionary == first->dictionary;
    }
    if (unified)
        return GF_OK;

    GF_TRY(gf_key_table_new(ctx, &first->type, 1, &self.table));
    GF_TRY(gf_key_index_new(ctx, self.table, true, &self.index));
    GF_TRY(gf_arena_new(ctx, &self.scratch));
    GF_TRY(GF_ZEROED(ctx, &self.coded, share->count));
    for (size_t i = 0; i < share->count; i++) {
        GF_TRY(encode_column(ctx, &self, share->blocks[i].block->columns[column], &self.coded[i]));
        if (is_hopeless(&self))
            return GF_OK;
    }
    return install(ctx, &self, share, column);
}

/* The dictionary that all the runs have for a string column, or NULL. */
static const gf_column *common_dictionary(const gf_share *share, size_t column)
{
    const gf_column *dictionary = share->blocks[0].block->columns[column]->dictionary;
    for (size_t i = 1; i < share->count; i++) {
        const gf_block *run = share->blocks[i].block;
        if (column >= run->width || run->columns[column]->dictionary != dictionary)
            return NULL;
    }
    return dictionary && gf_type_kind(dictionary->type) == GF_STR ? dictionary : NULL;
}

gf_status gf_store_describe_dictionaries(gf_ctx *ctx, gf_store *store, const Gf__Part *part,
                                         gf_message *reply)
{
    GF_AUTO gf_share *share = NULL;
    GF_AUTO gf_builder *entries = NULL;
    GF_TRY(gf_store_find(ctx, store, part->dataset, &share));
    GF_TRY(gf_builder_new(ctx, GF_TYPE(BINARY), &entries));
    Gf__Done *done = reply->body->done;
    size_t width = done->n_dictionary_rows = done->n_dictionary_types =
        share->count > 0 ? share->blocks[0].block->width : 0;
    GF_TRY(GF_ARENA_ZEROED(ctx, reply->arena, &done->dictionary_rows, width));
    GF_TRY(GF_ARENA_ZEROED(ctx, reply->arena, &done->dictionary_types, width));
    for (size_t c = 0; c < width; c++) {
        const gf_column *dictionary = common_dictionary(share, c);
        if (!dictionary || dictionary->rows > part->max_dictionary_rows)
            continue;
        done->dictionary_rows[c] = dictionary->rows;
        done->dictionary_types[c] = dictionary->type.id;
        GF_TRY(gf_builder_append_column(ctx, entries, dictionary, 0, dictionary->rows));
    }
    GF_TRY(gf_block_new(ctx, entries->rows, 1, &reply->block));
    return gf_builder_finish(ctx, entries, &reply->block->columns[0]);
}
