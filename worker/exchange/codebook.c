#include "exchange/codebook.h"

#include "keys/key_table.h"
#include "transport/control.h"

/* The dictionaries must be small beside the rows that one worker reads. */
enum { MIN_ROWS_PER_ENTRY = 4 };

typedef struct {
    gf_column *dictionary;
    uint32_t **codes; /* per source: what each of its codes becomes; NULL for the local one, whose stay */
} joined_dictionary;

struct gf_codebook {
    gf_arena *arena;
    const Gf__Input *sources;
    gf_node local;
    size_t count;
    uint32_t *columns;
    joined_dictionary *joined;
};

static void destroy_codebook(void *object)
{
    gf_unref(((gf_codebook *)object)->arena);
}

static const Gf__Part *source_part(const gf_codebook *self, size_t source)
{
    return self->sources->pieces[source]->parts[0];
}

static gf_status ask_dictionaries(gf_ctx *ctx, gf_codebook *self, gf_endpoint *endpoint, gf_message **replies)
{
    size_t count = self->sources->n_pieces;
    gf_mailbox **mailboxes = NULL;
    GF_AUTO gf_arena *asking = NULL;
    GF_TRY(gf_arena_new(ctx, &asking));
    GF_TRY(GF_ARENA(ctx, asking, &mailboxes, count));
    for (size_t s = 0; s < count; s++) {
        GF_AUTO gf_mailbox *mailbox = NULL;
        Gf__Part part = *source_part(self, s);
        part.max_dictionary_rows = part.rows / count / MIN_ROWS_PER_ENTRY + 1;
        GF_TRY(gf_part_request(ctx, endpoint, &part, &mailbox));
        GF_TRY(gf_arena_keep(ctx, asking, mailboxes[s] = mailbox));
    }
    for (size_t s = 0; s < count; s++) {
        GF_AUTO gf_message *reply = NULL;
        GF_TRY(gf_mailbox_wait(ctx, mailboxes[s], &reply));
        GF_TRY(gf_arena_keep(ctx, self->arena, replies[s] = reply));
    }
    return GF_OK;
}

/* A source's dictionary for one column, or no rows if it has none. */
static gf_vector entries_of(const gf_message *reply, size_t column, size_t *rows)
{
    const Gf__Done *done = reply->body->done;
    size_t first = 0;
    for (size_t c = 0; c < column && c < done->n_dictionary_rows; c++)
        first += done->dictionary_rows[c];
    *rows = column < done->n_dictionary_rows ? done->dictionary_rows[column] : 0;
    if (*rows == 0)
        return (gf_vector){0};
    gf_vector all = gf_column_vector(reply->block->columns[0]);
    return gf_vector_skip(&all, first);
}

typedef struct {
    gf_key_table *values;
    uint32_t *code_of_value;
    gf_builder *entries;
    gf_arena *scratch;
} joiner;

static void free_joiner(joiner *self)
{
    gf_unref(self->values);
    gf_unref(self->code_of_value);
    gf_unref(self->entries);
    gf_unref(self->scratch);
}

/* Without `codes`, every entry is kept, so that the source's codes stay as they are. */
static gf_status join_entries(gf_ctx *ctx, joiner *self, const gf_vector *entries, size_t rows,
                              uint32_t *codes)
{
    uint32_t ids[GF_BATCH_ROWS], kept[GF_BATCH_ROWS];
    size_t known = self->values->count, count = 0;
    gf_arena_reset(self->scratch);
    GF_TRY(gf_key_table_insert(ctx, self->values, entries, rows, self->scratch, ids));
    GF_TRY(GF_RESERVE(ctx, &self->code_of_value, self->values->count));
    for (size_t i = 0; i < rows; i++) {
        if (ids[i] >= known)
            self->code_of_value[ids[i]] = (uint32_t)(self->entries->rows + count);
        if (codes)
            codes[i] = self->code_of_value[ids[i]];
        if (ids[i] >= known || !codes)
            kept[count++] = (uint32_t)i;
    }
    return gf_builder_append(ctx, self->entries, entries, kept, count);
}

static gf_status join_source(gf_ctx *ctx, joiner *self, const gf_message *reply, size_t column,
                             gf_arena *arena, uint32_t **codes)
{
    size_t rows = 0;
    gf_vector entries = entries_of(reply, column, &rows);
    if (codes)
        GF_TRY(GF_ARENA(ctx, arena, codes, rows));
    for (size_t first = 0; first < rows; first += GF_BATCH_ROWS) {
        gf_vector some = gf_vector_skip(&entries, first);
        GF_TRY(join_entries(ctx, self, &some, GF_MIN(rows - first, GF_BATCH_ROWS),
                            codes ? *codes + first : NULL));
    }
    return GF_OK;
}

static gf_status join_column(gf_ctx *ctx, gf_codebook *self, gf_message *const *replies, size_t column)
{
    size_t count = self->sources->n_pieces;
    joined_dictionary *joined = &self->joined[self->count];
    gf_type type = {.id = (uint8_t)replies[0]->body->done->dictionary_types[column]};
    __attribute__((cleanup(free_joiner))) joiner work = {0};
    GF_TRY(gf_key_table_new(ctx, &type, 1, &work.values));
    GF_TRY(gf_builder_new(ctx, type, &work.entries));
    GF_TRY(gf_arena_new(ctx, &work.scratch));
    GF_TRY(GF_ARENA_ZEROED(ctx, self->arena, &joined->codes, count));
    for (size_t s = 0; s < count; s++)
        if (source_part(self, s)->owner == self->local)
            GF_TRY(join_source(ctx, &work, replies[s], column, self->arena, NULL));
    for (size_t s = 0; s < count; s++)
        if (source_part(self, s)->owner != self->local)
            GF_TRY(join_source(ctx, &work, replies[s], column, self->arena, &joined->codes[s]));
    GF_AUTO gf_column *dictionary = NULL;
    GF_TRY(gf_builder_finish(ctx, work.entries, &dictionary));
    GF_TRY(gf_arena_keep(ctx, self->arena, joined->dictionary = dictionary));
    self->columns[self->count++] = (uint32_t)column;
    return GF_OK;
}

gf_status gf_codebook_new(gf_ctx *ctx, gf_endpoint *endpoint, const Gf__Input *sources, gf_codebook **out)
{
    GF_AUTO gf_codebook *self = NULL;
    gf_message **replies = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_codebook));
    *self = (gf_codebook){.sources = sources, .local = gf_endpoint_node(endpoint)};
    GF_TRY(gf_arena_new(ctx, &self->arena));
    GF_TRY(GF_ARENA(ctx, self->arena, &replies, sources->n_pieces));
    GF_TRY(ask_dictionaries(ctx, self, endpoint, replies));
    size_t width = replies[0]->body->done->n_dictionary_rows;
    GF_TRY(GF_ARENA(ctx, self->arena, &self->columns, width));
    GF_TRY(GF_ARENA(ctx, self->arena, &self->joined, width));
    for (size_t column = 0; column < width; column++) {
        size_t rows = 1;
        for (size_t s = 0; s < sources->n_pieces && rows > 0; s++)
            entries_of(replies[s], column, &rows);
        if (rows > 0)
            GF_TRY(join_column(ctx, self, replies, column));
    }
    *out = GF_MOVE(self);
    return GF_OK;
}

bool gf_codebook_covers(const gf_codebook *self, const Gf__Part *part)
{
    return self->count > 0 && part->dataset == source_part(self, 0)->dataset;
}

Gf__Part gf_codebook_request(const gf_codebook *self, const Gf__Part *part)
{
    Gf__Part request = *part;
    request.columns = self->columns;
    request.n_columns = self->count;
    return request;
}

static gf_status translate_codes(gf_ctx *ctx, const gf_column *bare, const uint32_t *codes, gf_column **out)
{
    GF_AUTO gf_column *wide = NULL;
    GF_TRY(gf_column_decode(ctx, bare, &wide));
    GF_TRY(gf_column_new(ctx, GF_TYPE(UINT32), bare->rows, false, out));
    gf_gather(sizeof *codes, codes, wide->data, bare->rows, (*out)->data);
    return GF_OK;
}

gf_status gf_codebook_translate(gf_ctx *ctx, const gf_codebook *self, gf_node owner, const gf_block *block,
                                gf_block **out)
{
    size_t source = 0;
    while (source_part(self, source)->owner != owner)
        source++;
    GF_AUTO gf_block *translated = NULL;
    GF_TRY(gf_block_slice(ctx, block, 0, block->rows, &translated));
    for (size_t i = 0; i < self->count; i++) {
        const joined_dictionary *joined = &self->joined[i];
        gf_column **slot = &translated->columns[self->columns[i]];
        GF_AUTO gf_column *codes = NULL;
        if (joined->codes[source])
            GF_TRY(translate_codes(ctx, *slot, joined->codes[source], &codes));
        GF_AUTO gf_column *old = GF_MOVE(*slot);
        GF_TRY(gf_column_with_dictionary(ctx, codes ? codes : old, joined->dictionary, slot));
    }
    *out = GF_MOVE(translated);
    return GF_OK;
}
