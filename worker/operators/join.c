/* The probe of a hash join. It pairs row numbers, and gathers a column only if someone asks for it.
 * Output follows the left rows, then the right ones. */
#include "keys/key_index.h"
#include "operators/operators.h"
#include "pipeline/projection.h"

/* A right column this short serves as a dictionary, so that later steps work once per entry. */
enum { MAX_DICTIONARY_ROWS = 1 << 14 };

typedef struct {
    gf_operator base;
    bool keeps_unmatched;
    gf_join_table *table;
    gf_key_index *index;
    gf_projection *keys;
    gf_batch *input; /* borrowed */
    gf_batch *output;
    bool has_every_left_row_once;
    uint32_t key_ids[GF_BATCH_ROWS]; /* not on the stack, which a long chain of joins would exhaust */
    uint32_t left_rows[GF_BATCH_ROWS], right_rows[GF_BATCH_ROWS];
} prober;

static void destroy_prober(void *object)
{
    prober *self = object;
    gf_unref(self->table);
    gf_unref(self->index);
    gf_unref(self->keys);
    gf_unref(self->output);
}

static gf_status load_joined(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    prober *self = batch->source;
    if (column < self->input->width) {
        GF_TRY(gf_batch_column(ctx, self->input, column, out));
        return self->has_every_left_row_once
                   ? GF_OK
                   : gf_vector_take(ctx, out, self->left_rows, batch->rows, batch->scratch, out);
    }
    /* Builders give plain values or full-width codes, so reading a whole column copies nothing. */
    const gf_column *right = self->table->block->columns[column - self->input->width];
    GF_TRY(gf_column_read(ctx, right, 0, right->rows, batch->scratch, out));
    if (right->dictionary || right->rows > MAX_DICTIONARY_ROWS)
        return gf_vector_take(ctx, out, self->right_rows, batch->rows, batch->scratch, out);
    *out = (gf_vector){out->kind, self->right_rows, NULL, right};
    return GF_OK;
}

static gf_status emit(gf_ctx *ctx, prober *self, size_t rows)
{
    gf_batch_begin(self->output, rows);
    return gf_operator_push(ctx, self->base.next, self->output);
}

GF_INLINE bool any_absent(const uint32_t *ids, size_t rows)
{
    uint32_t absent = 0;
    for (size_t i = 0; i < rows; i++)
        absent |= ids[i] == GF_NO_KEY;
    return absent;
}
GF_PER_CPU(bool, any_absent, (const uint32_t *ids, size_t rows), (ids, rows))

/* Works in place on the key numbers, which are in `right_rows`. */
static gf_status pair_once(gf_ctx *ctx, prober *self, size_t rows)
{
    const gf_join_table *table = self->table;
    uint32_t *ids = self->right_rows;
    size_t count = rows;
    bool has_absent = GF_PICK(ctx->cpu, any_absent)(ids, rows);
    if (has_absent && !self->keeps_unmatched) {
        count = 0;
        for (size_t i = 0; i < rows; i++) {
            uint32_t id = ids[count] = ids[i];
            self->left_rows[count] = (uint32_t)i;
            count += id != GF_NO_KEY;
        }
    }
    if (!table->keys_are_rows || (has_absent && self->keeps_unmatched))
        for (size_t i = 0; i < count; i++)
            ids[i] = *(ids[i] == GF_NO_KEY ? &table->null_row : &table->rows[ids[i]]);
    self->has_every_left_row_once = count == rows;
    return emit(ctx, self, count);
}

/* Repeated keys can multiply the rows, so they leave in as many batches as it takes. */
static gf_status pair_all(gf_ctx *ctx, prober *self, const uint32_t *ids, size_t rows)
{
    const gf_join_table *table = self->table;
    self->has_every_left_row_once = false;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        const uint32_t *match = &table->null_row, *end = match;
        if (ids[i] != GF_NO_KEY && table->starts[ids[i]] < table->starts[ids[i] + 1]) {
            match = table->rows + table->starts[ids[i]];
            end = table->rows + table->starts[ids[i] + 1];
        } else if (self->keeps_unmatched) {
            end++;
        }
        for (; match < end && !self->base.task->satisfied; match++) {
            self->left_rows[count] = (uint32_t)i;
            self->right_rows[count] = *match;
            if (++count == GF_BATCH_ROWS) {
                GF_TRY(emit(ctx, self, count));
                count = 0;
            }
        }
    }
    return emit(ctx, self, count);
}

static gf_status probe(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    prober *self = (prober *)base;
    bool once = self->table->one_row_per_key;
    uint32_t *ids = self->key_ids;
    GF_TRY(gf_projection_load(ctx, self->keys, batch));
    GF_TRY(gf_key_index_look_up(ctx, self->index, self->keys->all, batch->rows, self->keys->output->scratch,
                                once ? self->right_rows : ids));
    self->input = batch;
    return once ? pair_once(ctx, self, batch->rows) : pair_all(ctx, self, ids, batch->rows);
}

gf_status gf_join_new(gf_ctx *ctx, const gf_plan *node, gf_operator **out)
{
    GF_AUTO prober *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_prober));
    self->base.push = probe;
    self->keeps_unmatched = node->join == GF_JOIN_LEFT;
    GF_TRY(gf_projection_new(ctx, node->inputs[0]->schema, node->exprs, node->key_count, &self->keys));
    GF_TRY(gf_batch_new(ctx, node->schema->width, load_joined, self, &self->output));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}

gf_status gf_join_use_table(gf_ctx *ctx, gf_operator *join, gf_join_table *table)
{
    prober *self = (prober *)join;
    gf_replace(&self->table, gf_ref(table));
    gf_clear(&self->index);
    return gf_key_index_new(ctx, table->keys, false, &self->index);
}
