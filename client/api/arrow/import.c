/* Reads an Arrow C stream into a persisted frame. */
#include <errno.h>

#include "api/arrow/array_import.h"
#include "api/frame.h"

typedef struct {
    gf_arrow_type values, index;
    bool coded;
    /* The last dictionary, and the array that brought it. While that is unreleased its buffers can be neither
     * changed nor reused, so a later dictionary at the same addresses is the same one. */
    gf_column *dictionary;
    struct ArrowArray *dictionary_carrier;
} field_reader;

typedef struct {
    struct ArrowArrayStream *stream;
    gf_schema *schema;
    size_t width;
    field_reader *fields;
} stream_reader;

static void destroy_reader(void *object)
{
    stream_reader *reader = object;
    for (size_t i = 0; reader->fields && i < reader->width; i++) {
        gf_unref(reader->fields[i].dictionary);
        gf_unref(reader->fields[i].dictionary_carrier);
    }
    gf_unref(reader->fields);
    gf_unref(reader->schema);
}

static void release_array(void *object)
{
    struct ArrowArray *array = object;
    if (array->release)
        array->release(array);
}

static void release_schema(struct ArrowSchema *schema)
{
    if (schema->release)
        schema->release(schema);
}

static gf_status stream_failed(gf_ctx *ctx, struct ArrowArrayStream *stream, int code)
{
    const char *message = stream->get_last_error(stream);
    return gf_fail(ctx, code == ENOMEM ? GF_NO_MEMORY : GF_IO, "the Arrow stream failed: %s",
                   message ? message : strerror(code));
}

static gf_status describe_field(gf_ctx *ctx, const struct ArrowSchema *schema, field_reader *field)
{
    field->coded = schema->dictionary != NULL;
    if (!field->coded)
        return gf_arrow_type_parse(ctx, schema->format, &field->values);
    GF_TRY(gf_arrow_type_parse(ctx, schema->format, &field->index));
    if (!gf_type_is_integer(field->index.type))
        return gf_fail(ctx, GF_INVALID, "dictionary indices must be integers");
    if (schema->dictionary->dictionary)
        return gf_fail(ctx, GF_UNSUPPORTED, "a dictionary of dictionaries is not supported");
    return gf_arrow_type_parse(ctx, schema->dictionary->format, &field->values);
}

static gf_status read_schema(gf_ctx *ctx, stream_reader *reader)
{
    __attribute__((cleanup(release_schema))) struct ArrowSchema schema = {0};
    int code = reader->stream->get_schema(reader->stream, &schema);
    if (code != 0)
        return stream_failed(ctx, reader->stream, code);
    if (strcmp(schema.format, "+s") != 0 || schema.n_children < 0)
        return gf_fail(ctx, GF_INVALID,
                       "the Arrow stream must hold record batches, not arrays of format \"%s\"",
                       schema.format);
    reader->width = (size_t)schema.n_children;
    GF_TRY(GF_ZEROED(ctx, &reader->fields, reader->width));
    GF_TRY(gf_schema_new(ctx, &reader->schema));
    for (size_t i = 0; i < reader->width; i++) {
        const char *name = schema.children[i]->name ? schema.children[i]->name : "";
        gf_status status = describe_field(ctx, schema.children[i], &reader->fields[i]);
        if (status != GF_OK)
            return gf_fail_within(ctx, status, "column \"%s\"", name);
        GF_TRY(gf_schema_add(ctx, reader->schema, name, reader->fields[i].values.type));
    }
    return GF_OK;
}

static gf_status check_extent(gf_ctx *ctx, const struct ArrowArray *array)
{
    if (array->length < 0 || array->offset < 0)
        return gf_fail(ctx, GF_CORRUPT, "an Arrow array has a negative length or offset");
    if ((uint64_t)array->length >= GF_MAX_BLOCK_ROWS)
        return gf_fail(ctx, GF_UNSUPPORTED, "an Arrow array must have fewer than %zu rows",
                       GF_MAX_BLOCK_ROWS);
    return GF_OK;
}

static bool same_array(const struct ArrowArray *a, const struct ArrowArray *b, gf_arrow_layout layout)
{
    if (a->length != b->length || a->offset != b->offset || a->n_buffers != b->n_buffers)
        return false;
    /* A view array's last buffer lists the sizes of the others, and is made anew for each batch. */
    for (int64_t i = 0; i < a->n_buffers - (layout == GF_ARROW_VIEWS); i++)
        if (a->buffers[i] != b->buffers[i])
            return false;
    return true;
}

/* Adds a null entry for the null indices, whether or not this batch has any: later ones may. */
static gf_status update_dictionary(gf_ctx *ctx, field_reader *field, const struct ArrowArray *carrier)
{
    const struct ArrowArray *entries = carrier->dictionary;
    if (!entries)
        return gf_fail(ctx, GF_CORRUPT, "the Arrow array lacks its dictionary");
    if (field->dictionary && same_array(entries, field->dictionary_carrier->dictionary, field->values.layout))
        return GF_OK;
    GF_AUTO gf_column *given = NULL;
    GF_AUTO gf_builder *builder = NULL;
    gf_arrow_rows all = {entries, carrier, (size_t)entries->offset, (size_t)entries->length};
    GF_TRY(check_extent(ctx, entries));
    GF_TRY(gf_arrow_import_values(ctx, &field->values, &all, &given));
    GF_TRY(gf_builder_new(ctx, given->type, &builder));
    builder->expected_rows = given->rows + 1;
    GF_TRY(gf_builder_append_column(ctx, builder, given, 0, given->rows));
    GF_TRY(gf_builder_append_value(ctx, builder, (gf_value){.is_null = true}));
    gf_clear(&field->dictionary);
    gf_replace(&field->dictionary_carrier, gf_ref(carrier));
    return gf_builder_finish(ctx, builder, &field->dictionary);
}

/* The child is moved out of its batch, so that one shared column does not keep the others' buffers. */
static gf_status read_column(gf_ctx *ctx, field_reader *field, const struct ArrowArray *batch,
                             struct ArrowArray *child, gf_column **out)
{
    GF_TRY(check_extent(ctx, child));
    if (child->length - batch->length < batch->offset)
        return gf_fail(ctx, GF_CORRUPT, "the Arrow array is shorter than its batch");
    GF_AUTO struct ArrowArray *array = NULL;
    GF_TRY(GF_NEW(ctx, &array, release_array));
    *array = *child;
    child->release = NULL;

    gf_arrow_rows rows = {array, array, (size_t)array->offset + (size_t)batch->offset, (size_t)batch->length};
    if (!field->coded)
        return gf_arrow_import_values(ctx, &field->values, &rows, out);
    GF_TRY(update_dictionary(ctx, field, array));
    return gf_arrow_import_codes(ctx, &field->index, &rows, field->dictionary, out);
}

static gf_status check_batch(gf_ctx *ctx, const struct ArrowArray *batch, size_t width)
{
    GF_TRY(check_extent(ctx, batch));
    if (batch->n_children != (int64_t)width)
        return gf_fail(ctx, GF_CORRUPT, "an Arrow batch has other columns than its stream's schema");
    const uint8_t *valid = batch->n_buffers > 0 && batch->null_count != 0 ? batch->buffers[0] : NULL;
    for (int64_t row = batch->offset; valid && row < batch->offset + batch->length; row++)
        if (!(valid[row / 8] >> row % 8 & 1))
            return gf_fail(ctx, GF_UNSUPPORTED, "an Arrow batch has whole rows that are null");
    return GF_OK;
}

static gf_status read_batch(gf_ctx *ctx, void *user, gf_block **out)
{
    stream_reader *reader = user;
    __attribute__((cleanup(release_array))) struct ArrowArray batch = {0};
    GF_TRY(gf_ctx_check(ctx));
    int code = reader->stream->get_next(reader->stream, &batch);
    if (code != 0)
        return stream_failed(ctx, reader->stream, code);
    if (!batch.release) {
        *out = NULL;
        return GF_OK;
    }
    GF_AUTO gf_block *block = NULL;
    GF_TRY(check_batch(ctx, &batch, reader->width));
    GF_TRY(gf_block_new(ctx, (size_t)batch.length, reader->width, &block));
    for (size_t i = 0; i < reader->width; i++) {
        gf_status status =
            read_column(ctx, &reader->fields[i], &batch, batch.children[i], &block->columns[i]);
        if (status != GF_OK)
            return gf_fail_within(ctx, status, "column \"%s\"", reader->schema->fields[i].name);
    }
    *out = GF_MOVE(block);
    return GF_OK;
}

static gf_status import_stream(gf_ctx *ctx, gf_session *session, struct ArrowArrayStream *stream,
                               gf_frame **out)
{
    if (!stream->release)
        return gf_fail(ctx, GF_INVALID, "the Arrow stream has already been released");
    GF_AUTO stream_reader *reader = NULL;
    GF_AUTO gf_grid *grid = NULL;
    GF_TRY(GF_NEW(ctx, &reader, destroy_reader));
    reader->stream = stream;
    GF_TRY(read_schema(ctx, reader));
    GF_TRY(gf_coordinator_upload(ctx, session->coordinator, reader->schema, read_batch, reader, &grid));
    return gf_frame_of_grid(ctx, session, grid, NULL, out);
}

gf_error *gf_session_import_arrow(gf_session *session, struct ArrowArrayStream *stream, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(session);
    gf_status status = import_stream(&ctx, session, stream, out);
    if (stream->release)
        stream->release(stream);
    return gf_error_from(&ctx, status);
}
