/* Describes the grid of a persisted frame in public terms. */
#include "api/frame.h"
#include "functions/cast.h"

typedef struct {
    gf_layout layout; /* first, so that the two share an address */
    gf_arena *arena;
} owned_layout;

static void destroy_layout(void *object)
{
    gf_unref(((owned_layout *)object)->arena);
}

static gf_status format_bound(gf_ctx *ctx, gf_arena *arena, gf_type type, gf_value bound, const char **out)
{
    if (bound.is_null)
        return GF_OK;
    GF_AUTO_TEXT gf_text text = {0};
    char *copy;
    GF_TRY(gf_value_format(ctx, type, bound, &text));
    GF_TRY(gf_arena_strndup(ctx, arena, text.data ? text.data : "", text.length, &copy));
    *out = copy;
    return GF_OK;
}

static gf_status summarize(gf_ctx *ctx, gf_arena *arena, const gf_grid *grid, size_t band, size_t column,
                           gf_column_summary *out)
{
    gf_column_place place = grid->places[column];
    const gf_statistics *statistics = grid->groups[place.group].cells[band].statistics;
    *out = (gf_column_summary){.null_count = -1};
    if (!statistics)
        return GF_OK;
    statistics += place.index;
    out->null_count = statistics->null_count;
    out->sorted = statistics->sorted;
    gf_type type = grid->schema->fields[column].type;
    GF_TRY(format_bound(ctx, arena, type, statistics->min, &out->min));
    return format_bound(ctx, arena, type, statistics->max, &out->max);
}

static gf_status describe_grid(gf_ctx *ctx, gf_arena *arena, const gf_grid *grid, gf_layout *out)
{
    size_t bands = grid->band_count, groups = grid->group_count, width = grid->schema->width;
    uint64_t *band_rows;
    size_t *column_groups;
    gf_block_info *blocks;
    gf_column_summary *summaries;
    GF_TRY(GF_ARENA(ctx, arena, &band_rows, bands));
    GF_TRY(GF_ARENA(ctx, arena, &column_groups, width));
    GF_TRY(GF_ARENA(ctx, arena, &blocks, bands * groups));
    GF_TRY(GF_ARENA(ctx, arena, &summaries, bands * width));
    for (size_t column = 0; column < width; column++)
        column_groups[column] = grid->places[column].group;
    for (size_t band = 0; band < bands; band++) {
        band_rows[band] = grid->band_rows[band];
        for (size_t group = 0; group < groups; group++) {
            const gf_cell *cell = &grid->groups[group].cells[band];
            blocks[band * groups + group] = (gf_block_info){.owner = cell->owner,
                                                            .dataset = grid->groups[group].dataset->id,
                                                            .part = cell->block,
                                                            .bytes = cell->bytes};
        }
        for (size_t column = 0; column < width; column++)
            GF_TRY(summarize(ctx, arena, grid, band, column, &summaries[band * width + column]));
    }
    *out = (gf_layout){bands, groups, width, band_rows, column_groups, blocks, summaries};
    return GF_OK;
}

static gf_status new_layout(gf_ctx *ctx, const gf_grid *grid, gf_layout **out)
{
    if (!grid)
        return gf_fail(ctx, GF_INVALID, "the frame is lazy, so it has no grid; persist it first");
    GF_AUTO owned_layout *owned = NULL;
    GF_TRY(GF_NEW(ctx, &owned, destroy_layout));
    GF_TRY(gf_arena_new(ctx, &owned->arena));
    GF_TRY(describe_grid(ctx, owned->arena, grid, &owned->layout));
    *out = &GF_MOVE(owned)->layout;
    return GF_OK;
}

gf_error *gf_frame_layout(const gf_frame *frame, gf_layout **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, new_layout(&ctx, frame->grid, out));
}

void gf_layout_free(gf_layout *layout)
{
    gf_unref(layout);
}
