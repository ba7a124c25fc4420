/* The aligned table. The rows are visited twice: to measure the columns, then to write them. */
#include <inttypes.h>

#include "api/text/escape.h"
#include "api/text/writers.h"

enum { FLUSH_BYTES = 1 << 16, GAP = 2 };

typedef struct {
    gf_coordinator *coordinator;
    const gf_schema *schema;
    const gf_sink *sink;
    gf_block **blocks; /* of the rows shown */
    size_t block_count;
    size_t head_count;                  /* blocks that come before any rows left out */
    uint64_t rows, max_rows, tail_rows; /* the last: of the blocks after the head */
    size_t *widths;
    bool measuring;
    size_t pending_spaces; /* written only if more text follows, so that no line ends in blanks */
    gf_text text;
    gf_arena *scratch;
} table;

static void destroy_table(void *object)
{
    table *self = object;
    gf_unref_all(self->blocks, self->block_count);
    gf_unref(self->widths);
    gf_unref(self->scratch);
    gf_text_free(&self->text);
}

static gf_status fetch_slice(gf_ctx *ctx, table *self, const gf_grid *grid, uint64_t first, uint64_t rows)
{
    GF_AUTO gf_grid *slice = NULL;
    GF_TRY(gf_grid_slice(ctx, grid, first, rows, &slice));
    GF_TRY(GF_RESERVE(ctx, &self->blocks, self->block_count + slice->band_count));
    for (size_t band = 0; band < slice->band_count; band++) {
        GF_TRY(gf_coordinator_fetch(ctx, self->coordinator, slice, band, &self->blocks[self->block_count]));
        self->block_count++;
    }
    return GF_OK;
}

static gf_status trim_tail(gf_ctx *ctx, table *self, uint64_t wanted)
{
    gf_block **oldest = self->blocks + self->head_count;
    while (self->tail_rows > wanted) {
        size_t dropped = GF_MIN((*oldest)->rows, self->tail_rows - wanted);
        gf_block *rest = NULL;
        if (dropped < (*oldest)->rows)
            GF_TRY(gf_block_slice(ctx, *oldest, dropped, (*oldest)->rows - dropped, &rest));
        gf_replace(oldest, rest);
        if (!rest)
            memmove(oldest, oldest + 1, (--self->block_count - self->head_count) * sizeof *oldest);
        self->tail_rows -= dropped;
    }
    return GF_OK;
}

static gf_status keep_shown_rows(gf_ctx *ctx, void *user, const gf_grid *grid)
{
    table *self = user;
    uint64_t rows = gf_grid_rows(grid), tail_wanted = self->max_rows / 2,
             head_wanted = self->max_rows - tail_wanted;
    uint64_t head = GF_MIN(rows, head_wanted - GF_MIN(head_wanted, self->rows)),
             tail = GF_MIN(rows - head, tail_wanted);
    GF_TRY(fetch_slice(ctx, self, grid, 0, head));
    self->head_count = head > 0 ? self->block_count : self->head_count;
    GF_TRY(fetch_slice(ctx, self, grid, rows - tail, tail));
    self->rows += rows;
    self->tail_rows += tail;
    return trim_tail(ctx, self, tail_wanted);
}

static gf_status put_cell(gf_ctx *ctx, table *self, size_t column, const char *text, size_t length)
{
    char shown[GF_DISPLAY_BYTES];
    size_t width, bytes = gf_escape_display(shown, text, length, &width) - shown;
    if (self->measuring) {
        self->widths[column] = GF_MAX(self->widths[column], width);
        return GF_OK;
    }
    size_t padding = self->widths[column] - width;
    size_t left_padding = gf_type_is_numeric(self->schema->fields[column].type) ? padding : 0;
    self->pending_spaces += left_padding;
    if (bytes > 0) {
        GF_TRY(GF_RESERVE(ctx, &self->text.data, self->text.length + self->pending_spaces + bytes));
        char *out = self->text.data + self->text.length;
        memset(out, ' ', self->pending_spaces);
        memcpy(out + self->pending_spaces, shown, bytes);
        self->text.length += self->pending_spaces + bytes;
        self->pending_spaces = 0;
    }
    self->pending_spaces += padding - left_padding + GAP;
    return GF_OK;
}

static gf_status flush(gf_ctx *ctx, table *self)
{
    size_t length = self->text.length;
    self->text.length = 0;
    return gf_sink_write(ctx, self->sink, self->text.data, length);
}

static gf_status end_line(gf_ctx *ctx, table *self)
{
    if (self->measuring)
        return GF_OK;
    self->pending_spaces = 0;
    GF_TRY(gf_text_append(ctx, &self->text, "\n", 1));
    return self->text.length >= FLUSH_BYTES ? flush(ctx, self) : GF_OK;
}

static gf_status put_header(gf_ctx *ctx, table *self)
{
    const gf_schema *schema = self->schema;
    for (size_t i = 0; i < schema->width; i++)
        GF_TRY(put_cell(ctx, self, i, schema->fields[i].name, strlen(schema->fields[i].name)));
    GF_TRY(end_line(ctx, self));
    char rule[GF_DISPLAY_COLUMNS];
    memset(rule, '-', sizeof rule);
    for (size_t i = 0; i < schema->width; i++)
        GF_TRY(put_cell(ctx, self, i, rule, GF_MAX(self->widths[i], 1)));
    return end_line(ctx, self);
}

static gf_status put_ellipses(gf_ctx *ctx, table *self)
{
    for (size_t i = 0; i < self->schema->width; i++)
        GF_TRY(put_cell(ctx, self, i, "…", strlen("…")));
    return end_line(ctx, self);
}

static gf_status put_row(gf_ctx *ctx, table *self, const gf_vector *cells, size_t row)
{
    for (size_t i = 0; i < self->schema->width; i++) {
        const gf_string *text = gf_cell_text(&cells[i], row);
        GF_TRY(put_cell(ctx, self, i, text ? gf_string_data(text) : "NULL", text ? text->length : 4));
    }
    return end_line(ctx, self);
}

static gf_status put_block(gf_ctx *ctx, table *self, const gf_block *block)
{
    GF_AUTO gf_cells *source = NULL;
    GF_TRY(gf_cells_new(ctx, block, &source));
    size_t batch_rows = gf_cell_batch_rows(block->width);
    for (size_t first = 0; first < block->rows; first += batch_rows) {
        size_t rows = GF_MIN(batch_rows, block->rows - first);
        gf_vector *cells;
        gf_arena_reset(self->scratch);
        GF_TRY(gf_ctx_check(ctx));
        GF_TRY(gf_cells_read(ctx, source, first, rows, self->scratch, &cells));
        for (size_t row = 0; row < rows; row++)
            GF_TRY(put_row(ctx, self, cells, row));
    }
    return GF_OK;
}

static gf_status put_lines(gf_ctx *ctx, table *self, bool measuring)
{
    self->measuring = measuring;
    GF_TRY(put_header(ctx, self));
    for (size_t i = 0; i < self->block_count; i++) {
        GF_TRY(put_block(ctx, self, self->blocks[i]));
        if (i + 1 == self->head_count && self->rows > self->max_rows)
            GF_TRY(put_ellipses(ctx, self));
    }
    return GF_OK;
}

static gf_status put_footer(gf_ctx *ctx, table *self, uint64_t rows, uint64_t max_rows)
{
    if (rows > max_rows)
        return gf_text_printf(ctx, &self->text, "(%" PRIu64 " rows, %" PRIu64 " shown)\n", rows, max_rows);
    return gf_text_printf(ctx, &self->text, "(%" PRIu64 " row%s)\n", rows, rows == 1 ? "" : "s");
}

gf_status gf_write_table(gf_ctx *ctx, gf_session *session, const gf_plan *plan, uint64_t max_rows,
                         const gf_sink *sink)
{
    GF_AUTO table *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_table));
    *self = (table){session->coordinator, plan->schema, sink, .max_rows = max_rows};
    GF_TRY(GF_ZEROED(ctx, &self->widths, plan->schema->width));
    GF_TRY(gf_arena_new(ctx, &self->scratch));
    gf_job_options job = gf_job_begin(session);
    GF_TRY(gf_job_end(&job,
                      gf_coordinator_stream(ctx, session->coordinator, plan, &job, keep_shown_rows, self)));
    GF_TRY(put_lines(ctx, self, true));
    GF_TRY(put_lines(ctx, self, false));
    GF_TRY(put_footer(ctx, self, self->rows, max_rows));
    return flush(ctx, self);
}
