#include "exchange/reader.h"

#include "transport/control.h"

/* Requests run ahead of the piece in use by at most this much: enough to hide the round trips. */
enum { CREDIT_PARTS = 32, CREDIT_ROWS = 1 << 19 };

typedef struct {
    gf_reader *reader;
    gf_piece_visitor visit;
    void *user;
    size_t piece_count, part_count;
    const Gf__Piece **pieces; /* in the order of visiting */
    const Gf__Piece *piece;   /* being visited */
    gf_mailbox **replies;     /* per part of all the pieces; NULL for a local one */
    size_t pieces_asked, parts_asked, parts_used;
    uint64_t rows_ahead;
} reading;

static void free_reading(reading *self)
{
    gf_unref(self->pieces);
    gf_unref_all(self->replies, self->part_count);
}

static bool is_shuffled(const Gf__Piece *piece)
{
    return piece->n_parts == 1 && piece->parts[0]->partition_count > 0;
}

static bool is_local(const gf_reader *reader, const Gf__Part *part)
{
    return part->owner == gf_endpoint_node(reader->endpoint);
}

static const gf_codebook *codebook_for(const gf_reader *reader, const Gf__Part *part)
{
    for (size_t i = 0; i < reader->codebook_count; i++)
        if (gf_codebook_covers(reader->codebooks[i], part))
            return reader->codebooks[i];
    return NULL;
}

static gf_status ask(gf_ctx *ctx, const gf_reader *reader, const Gf__Part *part, gf_mailbox **out)
{
    const gf_codebook *codebook = codebook_for(reader, part);
    Gf__Part request = codebook ? gf_codebook_request(codebook, part) : *part;
    return gf_part_request(ctx, reader->endpoint, &request, out);
}

static gf_status ask_ahead(gf_ctx *ctx, reading *self, size_t current)
{
    while (self->pieces_asked < self->piece_count) {
        bool has_credit =
            self->parts_asked - self->parts_used < CREDIT_PARTS && self->rows_ahead < CREDIT_ROWS;
        if (self->pieces_asked > current && !has_credit)
            break;
        const Gf__Piece *piece = self->pieces[self->pieces_asked++];
        self->rows_ahead += piece->rows;
        for (size_t i = 0; i < piece->n_parts; i++, self->parts_asked++)
            if (!is_local(self->reader, piece->parts[i]))
                GF_TRY(ask(ctx, self->reader, piece->parts[i], &self->replies[self->parts_asked]));
    }
    return GF_OK;
}

static gf_status take_part(gf_ctx *ctx, reading *self, const Gf__Part *part, gf_block **out)
{
    GF_AUTO gf_mailbox *mailbox = GF_MOVE(self->replies[self->parts_used]);
    self->parts_used++;
    if (!mailbox)
        return gf_store_read(ctx, self->reader->store, part, out);
    GF_AUTO gf_message *reply = NULL;
    GF_TRY(gf_mailbox_wait(ctx, mailbox, &reply));
    *out = gf_ref(reply->block);
    self->reader->bytes_fetched += *out ? gf_block_bytes(*out) : 0;
    return GF_OK;
}

static gf_status visit_run(gf_ctx *ctx, void *user, const gf_block *block, size_t first, size_t rows)
{
    reading *self = user;
    GF_AUTO gf_block *translated = NULL;
    const gf_codebook *codebook = codebook_for(self->reader, self->piece->parts[0]);
    if (codebook)
        GF_TRY(gf_codebook_translate(ctx, codebook, self->piece->parts[0]->owner, block, &translated));
    return self->visit(ctx, self->user, self->piece, codebook ? translated : block, first, rows);
}

static gf_status visit_partitions(gf_ctx *ctx, reading *self, const Gf__Part *part)
{
    if (!self->replies[self->parts_used]) {
        self->parts_used++;
        return gf_store_visit_partitions(ctx, self->reader->store, part, visit_run, self);
    }
    GF_AUTO gf_block *block = NULL;
    GF_TRY(take_part(ctx, self, part, &block));
    return block ? visit_run(ctx, self, block, 0, block->rows) : GF_OK;
}

static gf_status visit_band(gf_ctx *ctx, reading *self, const Gf__Piece *piece)
{
    GF_AUTO gf_block *band = NULL;
    GF_TRY(gf_block_new(ctx, piece->rows, piece->n_positions, &band));
    const uint32_t *position = piece->positions;
    for (size_t i = 0; i < piece->n_parts; i++) {
        GF_AUTO gf_block *group = NULL;
        GF_TRY(take_part(ctx, self, piece->parts[i], &group));
        for (size_t c = 0; c < group->width; c++)
            band->columns[*position++] = gf_ref(group->columns[c]);
    }
    return self->visit(ctx, self->user, piece, band, 0, band->rows);
}

gf_status gf_reader_visit(gf_ctx *ctx, gf_reader *reader, const Gf__Input *input, gf_piece_visitor visit,
                          void *user)
{
    if (!input)
        return GF_OK;
    __attribute__((cleanup(free_reading))) reading self = {reader, visit, user};
    GF_TRY(GF_ARRAY(ctx, &self.pieces, input->n_pieces));
    for (int remote = 0; remote < 2; remote++)
        for (size_t i = 0; i < input->n_pieces; i++)
            if ((is_shuffled(input->pieces[i]) && !is_local(reader, input->pieces[i]->parts[0])) == remote)
                self.pieces[self.piece_count++] = input->pieces[i];
    for (size_t i = 0; i < input->n_pieces; i++)
        self.part_count += input->pieces[i]->n_parts;
    GF_TRY(GF_ZEROED(ctx, &self.replies, self.part_count));
    for (size_t i = 0; i < self.piece_count; i++) {
        const Gf__Piece *piece = self.piece = self.pieces[i];
        GF_TRY(ask_ahead(ctx, &self, i));
        GF_TRY(is_shuffled(piece) ? visit_partitions(ctx, &self, piece->parts[0])
                                  : visit_band(ctx, &self, piece));
        self.rows_ahead -= piece->rows;
    }
    return GF_OK;
}
