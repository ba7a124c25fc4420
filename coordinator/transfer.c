/* Moves a frame's rows between the client and the workers, a band at a time. */
#include "scheduler/cluster.h"
#include "stages/tasks.h"
#include "transport/control.h"

gf_status gf_coordinator_fetch(gf_ctx *ctx, gf_coordinator *coordinator, const gf_grid *grid, size_t band,
                               gf_block **out)
{
    GF_AUTO gf_arena *arena = NULL;
    GF_AUTO gf_block *block = NULL;
    Gf__Piece *piece = NULL;
    GF_TRY(gf_ctx_check(ctx));
    GF_TRY(gf_arena_new(ctx, &arena));
    GF_TRY(gf_grid_piece(ctx, grid, band, arena, &piece));
    GF_TRY(gf_block_new(ctx, piece->rows, piece->n_positions, &block));
    const uint32_t *position = piece->positions;
    for (size_t i = 0; i < piece->n_parts; i++) {
        GF_AUTO gf_mailbox *mailbox = NULL;
        GF_AUTO gf_message *reply = NULL;
        GF_TRY(gf_part_request(ctx, coordinator->endpoint, piece->parts[i], &mailbox));
        GF_TRY(gf_mailbox_wait(ctx, mailbox, &reply));
        for (size_t c = 0; c < piece->parts[i]->n_columns; c++)
            block->columns[*position++] = gf_ref(reply->block->columns[c]);
    }
    *out = GF_MOVE(block);
    return GF_OK;
}

typedef struct {
    gf_coordinator *coordinator;
    gf_dataset *dataset;
    uint64_t band_rows;
    gf_block_builder *pending; /* rows of blocks too small to be a band alone */
    size_t band_count;
    uint64_t *rows; /* per band */
} upload;

static void free_upload(upload *self)
{
    gf_unref(self->dataset);
    gf_unref(self->pending);
    gf_unref(self->rows);
}

/* Bands go to the workers in turn. */
static gf_status send_band(gf_ctx *ctx, upload *self, const gf_block *block, size_t first, size_t rows)
{
    GF_AUTO gf_message *request = NULL;
    GF_TRY(gf_control_new(ctx, GF__BODY__KIND_PUT, &request));
    request->body->put->dataset = self->dataset->id;
    GF_TRY(gf_block_slice(ctx, block, first, rows, &request->block));
    GF_TRY(GF_RESERVE(ctx, &self->rows, self->band_count + 1));
    GF_TRY(gf_cluster_call(ctx, self->coordinator, (gf_node)(self->band_count % self->dataset->worker_count),
                           request, NULL));
    self->rows[self->band_count++] = rows;
    return gf_ctx_check(ctx);
}

static gf_status send_pending(gf_ctx *ctx, upload *self)
{
    if (self->pending->rows == 0)
        return GF_OK;
    GF_AUTO gf_block *block = NULL;
    GF_TRY(gf_block_builder_finish(ctx, self->pending, &block));
    return send_band(ctx, self, block, 0, block->rows);
}

static gf_status send_block(gf_ctx *ctx, upload *self, const gf_block *block)
{
    for (size_t first = 0, rows = 0; first < block->rows; first += rows) {
        rows = GF_MIN(block->rows - first, self->band_rows - self->pending->rows);
        if (self->pending->rows == 0 && rows > self->band_rows / 2)
            GF_TRY(send_band(ctx, self, block, first, rows));
        else
            GF_TRY(gf_block_builder_append_block(ctx, self->pending, block, first, rows));
        if (self->pending->rows == self->band_rows)
            GF_TRY(send_pending(ctx, self));
    }
    return GF_OK;
}

static gf_status persist_bands(gf_ctx *ctx, const upload *self, const gf_schema *schema, gf_grid **out)
{
    size_t workers = self->dataset->worker_count;
    GF_AUTO gf_grid *grid = NULL;
    GF_AUTO gf_plan *plan = NULL;
    GF_TRY(gf_grid_of_dataset(ctx, schema, self->band_count, self->dataset, &grid));
    for (size_t b = 0; b < self->band_count; b++) {
        grid->band_rows[b] = self->rows[b];
        grid->groups[0].cells[b] = (gf_cell){.owner = (gf_node)(b % workers), .block = b / workers};
    }
    GF_TRY(gf_plan_source(ctx, GF_PLAN_FRAME, grid, schema, NULL, &plan));
    return gf_coordinator_run(ctx, self->coordinator, plan, true, NULL, out);
}

gf_status gf_coordinator_upload(gf_ctx *ctx, gf_coordinator *coordinator, const gf_schema *schema,
                                gf_block_supplier next, void *user, gf_grid **out)
{
    __attribute__((cleanup(free_upload)))
    upload self = {coordinator, .band_rows = gf_band_rows(coordinator, schema)};
    GF_TRY(gf_cluster_new_dataset(ctx, coordinator, &self.dataset));
    GF_TRY(gf_block_builder_new(ctx, schema, &self.pending));
    for (;;) {
        GF_AUTO gf_block *block = NULL;
        GF_TRY(next(ctx, user, &block));
        if (!block)
            break;
        GF_TRY(send_block(ctx, &self, block));
    }
    GF_TRY(send_pending(ctx, &self));
    return persist_bands(ctx, &self, schema, out);
}
