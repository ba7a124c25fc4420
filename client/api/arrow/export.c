/* Gives a frame out as an Arrow C stream.
 *
 * A batch or schema and all its children live in one arena. Each of them holds a reference to it, because a
 * consumer may move a child out and release the parent. */
#include <errno.h>

#include "api/arrow/format.h"
#include "api/frame.h"

typedef struct {
    gf_session *session;
    gf_grid *grid;
    size_t next_band;
    gf_ctx ctx; /* of the latest call, for its message */
} stream_source;

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    gf_unref(schema->private_data);
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    gf_unref(array->private_data);
}

static gf_status export_field(gf_ctx *ctx, gf_arena *arena, const gf_field *field, struct ArrowSchema **out)
{
    char *format, *name;
    GF_TRY(gf_arena_printf(ctx, arena, &format, "%s", gf_arrow_format_of(field->type).text));
    GF_TRY(gf_arena_strndup(ctx, arena, field->name, strlen(field->name), &name));
    GF_TRY(GF_ARENA(ctx, arena, out, 1));
    **out = (struct ArrowSchema){.format = format, .name = name, .flags = ARROW_FLAG_NULLABLE};
    return GF_OK;
}

static gf_status export_schema(gf_ctx *ctx, const gf_schema *schema, struct ArrowSchema *out)
{
    GF_AUTO gf_arena *arena = NULL;
    struct ArrowSchema **children;
    GF_TRY(gf_arena_new(ctx, &arena));
    GF_TRY(GF_ARENA(ctx, arena, &children, schema->width));
    for (size_t i = 0; i < schema->width; i++)
        GF_TRY(export_field(ctx, arena, &schema->fields[i], &children[i]));
    for (size_t i = 0; i < schema->width; i++) {
        children[i]->release = release_schema;
        children[i]->private_data = gf_ref(arena);
    }
    *out = (struct ArrowSchema){.format = "+s",
                                .name = "",
                                .n_children = (int64_t)schema->width,
                                .children = children,
                                .release = release_schema,
                                .private_data = GF_MOVE(arena)};
    return GF_OK;
}

static gf_status pack_bits(gf_ctx *ctx, gf_arena *arena, const uint8_t *bytes, size_t count, const void **out)
{
    uint8_t *bits;
    GF_TRY(GF_ARENA(ctx, arena, &bits, count / 8 + 1));
    for (size_t i = 0; i < count / 8; i++) {
        /* The product gathers the low bit of every lane in its top byte. */
        uint64_t lanes;
        memcpy(&lanes, bytes + 8 * i, sizeof lanes);
        bits[i] = (lanes & 0x0101010101010101) * 0x0102040810204080 >> 56;
    }
    bits[count / 8] = 0;
    for (size_t i = count / 8 * 8; i < count; i++)
        bits[i / 8] |= (bytes[i] & 1) << i % 8;
    *out = bits;
    return GF_OK;
}

static gf_status export_strings(gf_ctx *ctx, gf_arena *arena, const gf_column *column, const void **buffers)
{
    const gf_string *strings = column->data;
    int64_t *offsets;
    char *bytes;
    GF_TRY(GF_ARENA(ctx, arena, &offsets, column->rows + 1));
    offsets[0] = 0;
    for (size_t i = 0; i < column->rows; i++)
        offsets[i + 1] = offsets[i] + (!column->valid || column->valid[i] ? strings[i].length : 0);
    GF_TRY(GF_ARENA(ctx, arena, &bytes, (size_t)offsets[column->rows]));
    for (size_t i = 0; i < column->rows; i++) {
        if (strings[i].length <= GF_STRING_INLINE_BYTES) /* what overshoots is overwritten, or in the slack */
            memcpy(bytes + offsets[i], strings[i].inlined, GF_STRING_INLINE_BYTES);
        else
            memcpy(bytes + offsets[i], strings[i].pointer, offsets[i + 1] - offsets[i]);
    }
    buffers[0] = offsets;
    buffers[1] = bytes;
    return GF_OK;
}

/* Arrow keeps a time of day in milliseconds in 32 bits. */
static gf_status export_narrow_times(gf_ctx *ctx, gf_arena *arena, const gf_column *column, const void **out)
{
    int32_t *times;
    GF_TRY(GF_ARENA(ctx, arena, &times, column->rows));
    for (size_t i = 0; i < column->rows; i++)
        times[i] = (int32_t)((const int64_t *)column->data)[i];
    *out = times;
    return GF_OK;
}

static gf_status export_values(gf_ctx *ctx, gf_arena *arena, const gf_column *column, const void **buffers)
{
    if (gf_type_kind(column->type) == GF_STR)
        return export_strings(ctx, arena, column, buffers);
    if (column->type.id == GF_TYPE_BOOL)
        return pack_bits(ctx, arena, column->data, column->rows, buffers);
    if (column->type.id == GF_TYPE_TIME && column->type.unit == GF_UNIT_MILLI)
        return export_narrow_times(ctx, arena, column, buffers);
    *buffers = column->data;
    return gf_arena_keep(ctx, arena, column);
}

static gf_status export_column(gf_ctx *ctx, gf_arena *arena, const gf_column *stored, struct ArrowArray *out)
{
    *out = (struct ArrowArray){.length = (int64_t)stored->rows};
    GF_TRY(GF_ARENA_ZEROED(ctx, arena, &out->buffers, 3));
    if (stored->type.id == GF_TYPE_NULL) {
        out->null_count = out->length;
        return GF_OK;
    }
    GF_AUTO gf_column *column = NULL;
    GF_TRY(gf_column_decode(ctx, stored, &column));
    out->n_buffers = gf_type_kind(column->type) == GF_STR ? 3 : 2;
    if (column->valid)
        out->null_count = (int64_t)(column->rows - gf_mask_count(ctx->cpu, column->valid, column->rows));
    if (out->null_count > 0)
        GF_TRY(pack_bits(ctx, arena, column->valid, column->rows, &out->buffers[0]));
    return export_values(ctx, arena, column, &out->buffers[1]);
}

static gf_status export_block(gf_ctx *ctx, const gf_block *block, struct ArrowArray *out)
{
    GF_AUTO gf_arena *arena = NULL;
    struct ArrowArray batch = {.length = (int64_t)block->rows, .n_buffers = 1, .release = release_array};
    struct ArrowArray *children;
    GF_TRY(gf_arena_new(ctx, &arena));
    GF_TRY(GF_ARENA_ZEROED(ctx, arena, &batch.buffers, 1));
    GF_TRY(GF_ARENA(ctx, arena, &batch.children, block->width));
    GF_TRY(GF_ARENA(ctx, arena, &children, block->width));
    for (size_t i = 0; i < block->width; i++)
        GF_TRY(export_column(ctx, arena, block->columns[i], &children[i]));
    for (size_t i = 0; i < block->width; i++) {
        children[i].release = release_array;
        children[i].private_data = gf_ref(arena);
        batch.children[batch.n_children++] = &children[i];
    }
    batch.private_data = GF_MOVE(arena);
    *out = batch;
    return GF_OK;
}

static gf_status export_next_band(gf_ctx *ctx, stream_source *source, struct ArrowArray *out)
{
    const gf_grid *grid = source->grid;
    while (source->next_band < grid->band_count && grid->band_rows[source->next_band] == 0)
        source->next_band++;
    if (source->next_band == grid->band_count) {
        *out = (struct ArrowArray){0};
        return GF_OK;
    }
    GF_AUTO gf_block *block = NULL;
    GF_TRY(gf_coordinator_fetch(ctx, source->session->coordinator, grid, source->next_band, &block));
    GF_TRY(export_block(ctx, block, out));
    source->next_band++;
    return GF_OK;
}

static int errno_of(gf_status status)
{
    if (status == GF_OK)
        return 0;
    return status == GF_NO_MEMORY ? ENOMEM : EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    stream_source *source = stream->private_data;
    source->ctx = gf_session_context(source->session);
    return errno_of(export_schema(&source->ctx, source->grid->schema, out));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    stream_source *source = stream->private_data;
    source->ctx = gf_session_context(source->session);
    return errno_of(export_next_band(&source->ctx, source, out));
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const stream_source *source = stream->private_data;
    return source->ctx.message[0] ? source->ctx.message : NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    gf_unref(stream->private_data);
    stream->release = NULL;
}

static void destroy_source(void *object)
{
    stream_source *source = object;
    gf_unref(source->grid);
    gf_unref(source->session);
}

static gf_status export_frame(gf_ctx *ctx, const gf_frame *frame, struct ArrowArrayStream *out)
{
    GF_AUTO stream_source *source = NULL;
    GF_TRY(GF_NEW(ctx, &source, destroy_source));
    source->session = gf_ref(frame->session);
    GF_TRY(gf_frame_compute(ctx, frame, &source->grid));
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, GF_MOVE(source)};
    return GF_OK;
}

gf_error *gf_frame_export_arrow(const gf_frame *frame, struct ArrowArrayStream *out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, export_frame(&ctx, frame, out));
}
