#include "grid/grid.h"

#include "plan/prune.h"
#include "transport/control.h"

static void destroy_grid(void *object)
{
    gf_grid *grid = object;
    for (size_t g = 0; g < grid->group_count; g++) {
        gf_unref(grid->groups[g].dataset);
        gf_unref(grid->groups[g].cells);
    }
    gf_unref(grid->groups);
    gf_unref(grid->schema);
    gf_unref(grid->places);
    gf_unref(grid->band_rows);
    gf_unref(grid->partition_keys);
}

static gf_status new_grid(gf_ctx *ctx, const gf_schema *schema, size_t band_count, gf_grid **out)
{
    GF_AUTO gf_grid *grid = NULL;
    GF_TRY(GF_NEW(ctx, &grid, destroy_grid));
    grid->schema = gf_ref(schema);
    grid->band_count = band_count;
    GF_TRY(GF_ZEROED(ctx, &grid->places, schema->width));
    GF_TRY(GF_ZEROED(ctx, &grid->band_rows, band_count));
    *out = GF_MOVE(grid);
    return GF_OK;
}

static gf_status add_group(gf_ctx *ctx, gf_grid *grid, gf_dataset *dataset, gf_cell **cells)
{
    GF_TRY(GF_RESERVE(ctx, &grid->groups, grid->group_count + 1));
    GF_TRY(GF_ZEROED(ctx, cells, grid->band_count));
    grid->groups[grid->group_count++] = (gf_column_group){gf_ref(dataset), *cells};
    return GF_OK;
}

gf_status gf_grid_of_dataset(gf_ctx *ctx, const gf_schema *schema, size_t band_count, gf_dataset *dataset,
                             gf_grid **out)
{
    GF_AUTO gf_grid *grid = NULL;
    gf_cell *cells = NULL;
    GF_TRY(new_grid(ctx, schema, band_count, &grid));
    GF_TRY(add_group(ctx, grid, dataset, &cells));
    for (size_t c = 0; c < schema->width; c++)
        grid->places[c].index = c;
    *out = GF_MOVE(grid);
    return GF_OK;
}

/* The group's number in `grid`, to which it is added if it is new. */
static gf_status share_group(gf_ctx *ctx, gf_grid *grid, const gf_column_group *group, size_t *out)
{
    for (*out = 0; *out < grid->group_count; ++*out)
        if (grid->groups[*out].cells == group->cells)
            return GF_OK;
    GF_TRY(GF_RESERVE(ctx, &grid->groups, grid->group_count + 1));
    grid->groups[grid->group_count++] = (gf_column_group){gf_ref(group->dataset), gf_ref(group->cells)};
    return GF_OK;
}

gf_status gf_grid_compose(gf_ctx *ctx, const gf_grid *model, const gf_schema *schema,
                          const gf_column_origin *origins, gf_grid **out)
{
    GF_AUTO gf_grid *grid = NULL;
    GF_TRY(new_grid(ctx, schema, 0, &grid));
    grid->band_count = model->band_count;
    gf_replace(&grid->band_rows, gf_ref(model->band_rows));
    for (size_t c = 0; c < schema->width; c++) {
        gf_column_place place = origins[c].grid->places[origins[c].column];
        grid->places[c].index = place.index;
        GF_TRY(share_group(ctx, grid, &origins[c].grid->groups[place.group], &grid->places[c].group));
    }
    *out = GF_MOVE(grid);
    return GF_OK;
}

typedef struct {
    size_t band;
    uint64_t first, rows;
} band_range;

/* A grid whose bands are ranges of another's. */
static gf_status select_ranges(gf_ctx *ctx, const gf_grid *from, const band_range *ranges, size_t count,
                               gf_grid **out)
{
    GF_AUTO gf_grid *grid = NULL;
    GF_TRY(new_grid(ctx, from->schema, count, &grid));
    gf_replace(&grid->places, gf_ref(from->places));
    grid->partition_keys = gf_ref(from->partition_keys);
    for (size_t b = 0; b < count; b++)
        grid->band_rows[b] = ranges[b].rows;
    for (size_t g = 0; g < from->group_count; g++) {
        gf_cell *cells = NULL;
        GF_TRY(add_group(ctx, grid, from->groups[g].dataset, &cells));
        for (size_t b = 0; b < count; b++) {
            cells[b] = from->groups[g].cells[ranges[b].band];
            cells[b].first_row += ranges[b].first;
            cells[b].bytes = (uint64_t)((unsigned __int128)cells[b].bytes * ranges[b].rows /
                                        from->band_rows[ranges[b].band]);
        }
    }
    *out = GF_MOVE(grid);
    return GF_OK;
}

gf_status gf_grid_slice(gf_ctx *ctx, const gf_grid *grid, uint64_t first, uint64_t rows, gf_grid **out)
{
    GF_AUTO band_range *ranges = NULL;
    GF_TRY(GF_ARRAY(ctx, &ranges, grid->band_count));
    size_t count = 0;
    for (size_t b = 0; b < grid->band_count && rows > 0; b++) {
        uint64_t skipped = GF_MIN(first, grid->band_rows[b]),
                 taken = GF_MIN(rows, grid->band_rows[b] - skipped);
        if (taken > 0)
            ranges[count++] = (band_range){b, skipped, taken};
        first -= skipped;
        rows -= taken;
    }
    return select_ranges(ctx, grid, ranges, count, out);
}

const gf_statistics *gf_grid_statistics(const gf_grid *grid, size_t band, size_t column)
{
    gf_column_place place = grid->places[column];
    const gf_statistics *statistics = grid->groups[place.group].cells[band].statistics;
    return statistics ? &statistics[place.index] : NULL;
}

typedef struct {
    const gf_grid *grid;
    size_t band;
} band_of_grid;

static bool look_up_statistics(void *source, const char *column, gf_type type, gf_statistics *out)
{
    const band_of_grid *at = source;
    size_t position = gf_schema_find(at->grid->schema, column);
    if (position == GF_NOT_FOUND || !gf_type_equal(at->grid->schema->fields[position].type, type))
        return false;
    const gf_statistics *statistics = gf_grid_statistics(at->grid, at->band, position);
    if (statistics)
        *out = *statistics;
    return statistics != NULL;
}

gf_status gf_grid_prune(gf_ctx *ctx, const gf_grid *grid, const gf_expr *predicate, gf_grid **out)
{
    GF_AUTO band_range *ranges = NULL;
    GF_TRY(GF_ARRAY(ctx, &ranges, grid->band_count));
    size_t count = 0;
    for (size_t b = 0; b < grid->band_count; b++)
        if (gf_predicate_may_match(predicate, look_up_statistics, &(band_of_grid){grid, b}))
            ranges[count++] = (band_range){b, 0, grid->band_rows[b]};
    return select_ranges(ctx, grid, ranges, count, out);
}

gf_status gf_grid_recut(gf_ctx *ctx, const gf_grid *grid, const gf_grid *model, gf_grid **out)
{
    GF_AUTO band_range *ranges = NULL;
    GF_TRY(GF_ARRAY(ctx, &ranges, model->band_count));
    for (uint64_t b = 0, first = 0; b < model->band_count; first += model->band_rows[b++])
        ranges[b] = (band_range){0, first, model->band_rows[b]};
    return select_ranges(ctx, grid, ranges, model->band_count, out);
}

uint64_t gf_grid_rows(const gf_grid *grid)
{
    uint64_t rows = 0;
    for (size_t b = 0; b < grid->band_count; b++)
        rows += grid->band_rows[b];
    return rows;
}

uint64_t gf_grid_bytes(const gf_grid *grid)
{
    uint64_t bytes = 0;
    for (size_t g = 0; g < grid->group_count; g++)
        for (size_t b = 0; b < grid->band_count; b++)
            bytes += grid->groups[g].cells[b].bytes;
    return bytes;
}

bool gf_grid_is_persisted(const gf_grid *grid)
{
    for (size_t g = 0; g < grid->group_count; g++)
        if (grid->band_count > 0 && !grid->groups[g].cells[0].statistics)
            return false;
    return true;
}

gf_node gf_grid_band_owner(const gf_grid *grid, size_t band)
{
    gf_node best = 0;
    uint64_t most = 0;
    for (size_t g = 0; g < grid->group_count; g++) {
        gf_node owner = grid->groups[g].cells[band].owner;
        uint64_t bytes = 1;
        for (size_t other = g; other < grid->group_count; other++)
            bytes +=
                grid->groups[other].cells[band].owner == owner ? grid->groups[other].cells[band].bytes : 0;
        if (bytes > most) {
            most = bytes;
            best = owner;
        }
    }
    return best;
}

static gf_status add_part(gf_ctx *ctx, const gf_grid *grid, size_t band, size_t group, gf_arena *arena,
                          uint32_t *columns, Gf__Piece *piece)
{
    const gf_cell *cell = &grid->groups[group].cells[band];
    GF_TRY(GF_PROTO(ctx, arena, &piece->parts[piece->n_parts], part));
    Gf__Part *part = piece->parts[piece->n_parts++];
    part->owner = cell->owner;
    part->dataset = grid->groups[group].dataset->id;
    part->block = cell->block;
    part->first_row = cell->first_row;
    part->rows = piece->rows;
    part->columns = columns + piece->n_positions;
    for (size_t c = 0; c < grid->schema->width; c++) {
        if (grid->places[c].group != group)
            continue;
        part->columns[part->n_columns++] = (uint32_t)grid->places[c].index;
        piece->positions[piece->n_positions++] = (uint32_t)c;
    }
    return GF_OK;
}

gf_status gf_grid_piece(gf_ctx *ctx, const gf_grid *grid, size_t band, gf_arena *arena, Gf__Piece **out)
{
    Gf__Piece *piece = NULL;
    uint32_t *columns = NULL;
    GF_TRY(GF_PROTO(ctx, arena, &piece, piece));
    piece->rows = grid->band_rows[band];
    GF_TRY(GF_ARENA(ctx, arena, &piece->parts, grid->group_count));
    GF_TRY(GF_ARENA(ctx, arena, &piece->positions, grid->schema->width));
    GF_TRY(GF_ARENA(ctx, arena, &columns, grid->schema->width));
    for (size_t g = 0; g < grid->group_count; g++)
        GF_TRY(add_part(ctx, grid, band, g, arena, columns, piece));
    *out = piece;
    return GF_OK;
}

gf_status gf_grid_input(gf_ctx *ctx, const gf_grid *grid, size_t first, size_t count, gf_arena *arena,
                        Gf__Input **out)
{
    GF_TRY(GF_PROTO(ctx, arena, out, input));
    GF_TRY(GF_ARENA(ctx, arena, &(*out)->pieces, count));
    for (size_t i = 0; i < count; i++)
        GF_TRY(gf_grid_piece(ctx, grid, first + i, arena, &(*out)->pieces[(*out)->n_pieces++]));
    return GF_OK;
}
