#include "formats/scan.h"

#include "formats/parquet/bounds.h"
#include "formats/parquet/column_reader.h"
#include "plan/prune.h"

#define NO_GROUP SIZE_MAX

typedef struct {
    const gf_parquet_column *stored; /* NULL where the file has nothing but nulls for it */
    gf_parquet_column_reader *reader;
} scan_column;

struct gf_scan {
    gf_plan *node;
    gf_batch *batch;
    gf_parquet_codecs *codecs;
    scan_column *columns; /* one for each of the node's */
    gf_input_file *file;
    gf_parquet_footer *footer;
    gf_parquet_chunk *chunks; /* of `group`, one for each leaf */
    size_t group;
    bool group_may_match;
    uint64_t next_row, end_row;  /* of the range, counted from the start of the file */
    uint64_t batch_row_in_group; /* where the current batch starts */
};

static void scan_destroy(void *object)
{
    gf_scan *scan = object;
    for (size_t i = 0; scan->columns && i < scan->node->schema->width; i++)
        gf_unref(scan->columns[i].reader);
    gf_unref(scan->columns);
    gf_unref(scan->chunks);
    gf_unref(scan->footer);
    gf_unref(scan->file);
    gf_unref(scan->codecs);
    gf_unref(scan->batch);
    gf_unref(scan->node);
}

static gf_status read_column(gf_ctx *ctx, gf_scan *scan, size_t index, gf_vector *out)
{
    static const gf_string zeros[GF_BATCH_ROWS];
    const scan_column *column = &scan->columns[index];
    gf_type type = scan->node->schema->fields[index].type;
    if (!column->stored) {
        *out = (gf_vector){.kind = gf_type_kind(type), .data = zeros, .valid = (const uint8_t *)zeros};
        return GF_OK;
    }
    return gf_parquet_column_reader_read(ctx, column->reader, scan->batch_row_in_group, scan->batch->rows,
                                         scan->batch->scratch, out);
}

static gf_status load_column(gf_ctx *ctx, gf_batch *batch, size_t index, gf_vector *out)
{
    gf_scan *scan = batch->source;
    GF_TRY(gf_field_require_storage(ctx, &scan->node->schema->fields[index]));
    gf_status status = read_column(ctx, scan, index, out);
    if (status == GF_OK)
        return GF_OK;
    return gf_fail_within(ctx, status, "cannot read column \"%s\" of '%s'",
                          scan->node->schema->fields[index].name, scan->file->path);
}

gf_status gf_scan_new(gf_ctx *ctx, const gf_plan *node, gf_scan **out)
{
    GF_AUTO gf_scan *scan = NULL;
    GF_TRY(GF_NEW(ctx, &scan, scan_destroy));
    scan->node = gf_ref(node);
    GF_TRY(gf_parquet_codecs_new(ctx, &scan->codecs));
    GF_TRY(gf_batch_new(ctx, node->schema->width, load_column, scan, &scan->batch));
    GF_TRY(GF_ZEROED(ctx, &scan->columns, node->schema->width));
    for (size_t i = 0; i < node->schema->width; i++)
        GF_TRY(gf_parquet_column_reader_new(ctx, node->schema->fields[i].type, scan->codecs,
                                            &scan->columns[i].reader));
    *out = GF_MOVE(scan);
    return GF_OK;
}

static const gf_parquet_column *find_stored(const gf_parquet_schema *schema, const char *name)
{
    size_t found = gf_schema_find_ignoring_case(schema->fields, name);
    if (found == GF_NOT_FOUND || schema->columns[found].type.id == GF_TYPE_NULL)
        return NULL;
    return &schema->columns[found];
}

static gf_status open_file(gf_ctx *ctx, gf_scan *scan, const char *path, gf_file_stamp stamp)
{
    gf_clear(&scan->file);
    gf_clear(&scan->footer);
    scan->group = NO_GROUP;

    GF_AUTO gf_input_file *file = NULL;
    GF_TRY(gf_input_file_open(ctx, path, stamp, &file));
    GF_TRY(gf_parquet_footer_read(ctx, file, &scan->footer));
    GF_TRY(GF_RESERVE(ctx, &scan->chunks, scan->footer->schema->leaf_count + 1));
    for (size_t i = 0; i < scan->node->schema->width; i++)
        scan->columns[i].stored = find_stored(scan->footer->schema, scan->node->schema->fields[i].name);
    scan->file = GF_MOVE(file);
    return GF_OK;
}

static gf_status seek(gf_ctx *ctx, gf_scan *scan, const gf_file_range *range)
{
    gf_file_stamp stamp = {range->bytes, range->modified_ns};
    bool is_open = scan->file && !strcmp(scan->file->path, range->path) &&
                   !memcmp(&scan->file->stamp, &stamp, sizeof stamp);
    GF_TRY(is_open ? gf_input_file_require_unchanged(ctx, scan->file)
                   : open_file(ctx, scan, range->path, stamp));
    if (range->first_row > scan->footer->rows || range->rows > scan->footer->rows - range->first_row)
        return gf_fail(ctx, GF_IO, "the file has fewer rows than when the query was planned");
    scan->next_row = range->first_row;
    scan->end_row = range->first_row + range->rows;
    return GF_OK;
}

gf_status gf_scan_seek(gf_ctx *ctx, gf_scan *scan, const gf_file_range *range)
{
    scan->next_row = scan->end_row = 0;
    gf_status status = seek(ctx, scan, range);
    return status == GF_OK ? GF_OK : gf_fail_within(ctx, status, "cannot read '%s'", range->path);
}

/* What the predicate may ask about the row group that is being entered. */
typedef struct {
    gf_ctx *ctx;
    const gf_scan *scan;
    uint64_t rows;
    bool reads_dictionaries;
    gf_status status;
} group_statistics;

static gf_status describe_column(const group_statistics *group, size_t index, gf_statistics *out)
{
    const gf_scan *scan = group->scan;
    const scan_column *column = &scan->columns[index];
    *out = (gf_statistics){.min.is_null = true, .max.is_null = true, .rows = group->rows};
    if (!column->stored) {
        out->null_count = (int64_t)group->rows;
        return GF_OK;
    }
    gf_type type = scan->node->schema->fields[index].type;
    const gf_parquet_chunk *chunk = &scan->chunks[column->stored->leaf];
    GF_TRY(gf_parquet_chunk_bounds(group->ctx, column->stored, chunk, type, scan->batch->scratch, out));
    if (!group->reads_dictionaries || !out->max.is_null || !gf_type_is_float(type) || !chunk->is_all_coded)
        return GF_OK;

    /* The footer leaves NaN out, so it gives a float column no maximum. The dictionary does. */
    const gf_column *dictionary = NULL;
    gf_statistics entries;
    GF_TRY(gf_parquet_column_reader_dictionary(group->ctx, column->reader, &dictionary));
    GF_TRY(gf_column_statistics(group->ctx, dictionary, &entries));
    out->max = entries.max;
    return GF_OK;
}

static bool look_up_statistics(void *source, const char *name, gf_type type, gf_statistics *out)
{
    group_statistics *group = source;
    const gf_schema *schema = group->scan->node->schema;
    size_t index = gf_schema_find(schema, name);
    if (group->status != GF_OK || index == GF_NOT_FOUND || !gf_type_equal(type, schema->fields[index].type) ||
        !gf_type_has_storage(type))
        return false;
    gf_status status = describe_column(group, index, out);
    /* Any other error only rules out pruning. It shows if the column is read. */
    if (status == GF_NO_MEMORY)
        group->status = status;
    return status == GF_OK;
}

/* Tries the footer alone first, which costs no reading. */
static gf_status prune_group(gf_ctx *ctx, gf_scan *scan, size_t group)
{
    scan->group_may_match = true;
    if (scan->node->expr_count == 0)
        return GF_OK;
    const gf_expr *predicate = scan->node->exprs[0];
    group_statistics statistics = {ctx, scan, scan->footer->groups[group].rows};
    gf_batch_begin(scan->batch, 0); /* frees the scratch that the last group's bounds took */
    scan->group_may_match = gf_predicate_may_match(predicate, look_up_statistics, &statistics);
    statistics.reads_dictionaries = true;
    if (scan->group_may_match)
        scan->group_may_match = gf_predicate_may_match(predicate, look_up_statistics, &statistics);
    return statistics.status;
}

static gf_status enter_group(gf_ctx *ctx, gf_scan *scan, size_t group)
{
    scan->group = NO_GROUP;
    GF_TRY(gf_ctx_check(ctx));
    GF_TRY(gf_parquet_footer_chunks(ctx, scan->footer, group, scan->chunks));
    for (size_t i = 0; i < scan->node->schema->width; i++) {
        const scan_column *column = &scan->columns[i];
        if (column->stored && gf_type_has_storage(column->stored->type))
            gf_parquet_column_reader_start(column->reader, scan->file, column->stored,
                                           &scan->chunks[column->stored->leaf]);
    }
    GF_TRY(prune_group(ctx, scan, group));
    scan->group = group;
    return GF_OK;
}

static bool is_in_current_group(const gf_scan *scan, uint64_t row)
{
    if (scan->group == NO_GROUP)
        return false;
    const gf_parquet_group *group = &scan->footer->groups[scan->group];
    return row >= group->first_row && row - group->first_row < group->rows;
}

static gf_status next_batch(gf_ctx *ctx, gf_scan *scan, gf_batch **out)
{
    while (scan->next_row < scan->end_row) {
        if (!is_in_current_group(scan, scan->next_row))
            GF_TRY(enter_group(ctx, scan, gf_parquet_footer_find_group(scan->footer, scan->next_row)));
        const gf_parquet_group *group = &scan->footer->groups[scan->group];
        uint64_t end_row = GF_MIN(scan->end_row, group->first_row + group->rows);
        if (!scan->group_may_match) {
            scan->next_row = end_row;
            continue;
        }
        gf_batch_begin(scan->batch, GF_MIN(end_row - scan->next_row, GF_BATCH_ROWS));
        scan->batch->ordinal = scan->next_row;
        scan->batch_row_in_group = scan->next_row - group->first_row;
        scan->next_row += scan->batch->rows;
        *out = scan->batch;
        return GF_OK;
    }
    /* A file that was rewritten in place may have given a mixture of old and new rows. */
    if (scan->file)
        GF_TRY(gf_input_file_require_unchanged(ctx, scan->file));
    *out = NULL;
    return GF_OK;
}

gf_status gf_scan_next(gf_ctx *ctx, gf_scan *scan, gf_batch **out)
{
    gf_status status = next_batch(ctx, scan, out);
    return status == GF_OK ? GF_OK : gf_fail_within(ctx, status, "cannot read '%s'", scan->file->path);
}
