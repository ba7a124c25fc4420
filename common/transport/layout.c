#include "transport/layout.h"

#include "plan/wire.h"

/* Items, validity and long strings, of a column and of its dictionary. */
enum { MAX_SPANS_PER_COLUMN = 6 };

static gf_status reserve_spans(gf_ctx *ctx, gf_arena *arena, size_t width, gf_spans *spans)
{
    spans->count = 0;
    return GF_ARENA(ctx, arena, &spans->items, width * MAX_SPANS_PER_COLUMN);
}

static void add_span(gf_spans *spans, void *data, size_t count, size_t item_bytes)
{
    if (count > 0 && item_bytes > 0)
        spans->items[spans->count++] = (gf_span){data, count * item_bytes, item_bytes};
}

static void add_spans(gf_spans *spans, const gf_column *column, char *long_strings, size_t long_string_bytes)
{
    add_span(spans, column->data, column->rows, column->item_bytes);
    add_span(spans, column->valid, column->valid ? column->rows : 0, 1);
    add_span(spans, long_strings, long_string_bytes, 1);
}

static bool holds_views(const gf_column *column)
{
    return !column->dictionary && gf_type_kind(column->type) == GF_STR;
}

static size_t count_long_string_bytes(const gf_column *column)
{
    const gf_string *views = column->data;
    size_t bytes = 0;
    for (size_t row = 0; row < column->rows; row++)
        bytes += views[row].length > GF_STRING_INLINE_BYTES ? views[row].length : 0;
    return bytes;
}

static void compact_long_strings(const gf_column *column, char *out)
{
    const gf_string *views = column->data;
    for (size_t row = 0; row < column->rows; row++)
        if (views[row].length > GF_STRING_INLINE_BYTES)
            out = mempcpy(out, views[row].pointer, views[row].length);
}

/* Views travel as they are. Their pointers mean nothing to the receiver, who makes new ones from the lengths.
 */
static gf_status describe_buffers(gf_ctx *ctx, const gf_column *column, gf_arena *arena,
                                  Gf__BufferLayout **out, gf_spans *spans)
{
    Gf__BufferLayout *layout = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &layout, 1));
    gf__buffer_layout__init(layout);
    layout->rows = column->rows;
    layout->item_bytes = (uint32_t)column->item_bytes;
    layout->origin = column->base;
    layout->nullable = column->valid != NULL;
    layout->long_string_bytes = holds_views(column) ? count_long_string_bytes(column) : 0;

    char *long_strings = NULL;
    if (layout->long_string_bytes > 0) {
        GF_TRY(gf_arena_bytes(ctx, arena, layout->long_string_bytes, &long_strings));
        compact_long_strings(column, long_strings);
    }
    add_spans(spans, column, long_strings, layout->long_string_bytes);
    *out = layout;
    return GF_OK;
}

static gf_status describe_column(gf_ctx *ctx, const gf_column *column, gf_arena *arena,
                                 Gf__ColumnLayout **out, gf_spans *spans)
{
    /* A few rows must not drag a large dictionary along. */
    GF_AUTO gf_column *decoded = NULL;
    if (column->dictionary && column->dictionary->rows > column->rows) {
        GF_TRY(gf_column_decode(ctx, column, &decoded));
        GF_TRY(gf_arena_keep(ctx, arena, decoded));
        column = decoded;
    }
    Gf__ColumnLayout *layout = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &layout, 1));
    gf__column_layout__init(layout);
    GF_TRY(gf_type_encode(ctx, column->type, arena, &layout->type));
    if (column->dictionary)
        GF_TRY(describe_buffers(ctx, column->dictionary, arena, &layout->dictionary, spans));
    GF_TRY(describe_buffers(ctx, column, arena, &layout->storage, spans));
    *out = layout;
    return GF_OK;
}

gf_status gf_layout_describe(gf_ctx *ctx, const gf_block *block, gf_arena *arena, Gf__BlockLayout **layout,
                             gf_spans *spans)
{
    Gf__BlockLayout *described = NULL;
    GF_TRY(gf_arena_keep(ctx, arena, block));
    GF_TRY(reserve_spans(ctx, arena, block->width, spans));
    GF_TRY(GF_ARENA(ctx, arena, &described, 1));
    gf__block_layout__init(described);
    described->rows = block->rows;
    described->n_columns = block->width;
    GF_TRY(GF_ARENA(ctx, arena, &described->columns, block->width));
    for (size_t i = 0; i < block->width; i++)
        GF_TRY(describe_column(ctx, block->columns[i], arena, &described->columns[i], spans));
    *layout = described;
    return GF_OK;
}

static bool is_narrow_width(size_t item_bytes)
{
    return item_bytes == 0 || item_bytes == 1 || item_bytes == 2 || item_bytes == 4;
}

static bool describes_plain(const Gf__BufferLayout *layout, gf_kind kind)
{
    return layout->item_bytes == gf_kind_bytes(kind) && layout->rows <= GF_MAX_BLOCK_ROWS &&
           (kind == GF_STR || layout->long_string_bytes == 0);
}

static bool describes_column(const Gf__ColumnLayout *layout, gf_type type, size_t rows)
{
    const Gf__BufferLayout *storage = layout->storage;
    if (!storage || storage->rows != rows || !gf_type_has_storage(type))
        return false;
    gf_kind kind = gf_type_kind(type);
    bool narrow = is_narrow_width(storage->item_bytes) && storage->long_string_bytes == 0;
    if (layout->dictionary)
        return narrow && !storage->nullable && describes_plain(layout->dictionary, kind);
    if (storage->item_bytes < gf_kind_bytes(kind))
        return narrow && kind != GF_STR;
    return describes_plain(storage, kind);
}

/* Fills `out` as it goes, so the caller frees what a failure leaves. */
static gf_status allocate_buffers(gf_ctx *ctx, const Gf__BufferLayout *layout, gf_type type, gf_column **out,
                                  gf_spans *spans)
{
    GF_TRY(gf_column_shell(ctx, type, layout->rows, out));
    gf_column *column = *out;
    column->item_bytes = layout->item_bytes;
    column->base = layout->origin;
    GF_TRY(gf_alloc(ctx, layout->rows * layout->item_bytes, 1, &column->data_owner));
    column->data = column->data_owner;
    if (layout->nullable)
        GF_TRY(gf_alloc(ctx, layout->rows, 1, &column->valid_owner));
    column->valid = column->valid_owner;
    if (layout->long_string_bytes > 0)
        GF_TRY(gf_alloc(ctx, layout->long_string_bytes, 1, &column->string_owner));
    add_spans(spans, column, column->string_owner, layout->long_string_bytes);
    return GF_OK;
}

static gf_status allocate_column(gf_ctx *ctx, const Gf__ColumnLayout *layout, size_t rows, gf_column **out,
                                 gf_spans *spans)
{
    gf_type type;
    GF_TRY(gf_type_decode(ctx, layout->type, &type));
    if (!describes_column(layout, type, rows))
        return gf_fail(ctx, GF_CORRUPT, "a message describes an impossible %s column",
                       gf_type_name(type).text);

    GF_AUTO gf_column *dictionary = NULL;
    if (layout->dictionary)
        GF_TRY(allocate_buffers(ctx, layout->dictionary, type, &dictionary, spans));
    GF_TRY(allocate_buffers(ctx, layout->storage, type, out, spans));
    (*out)->dictionary = GF_MOVE(dictionary);
    return GF_OK;
}

gf_status gf_layout_allocate(gf_ctx *ctx, const Gf__BlockLayout *layout, gf_arena *arena, gf_block **out,
                             gf_spans *spans)
{
    if (layout->rows > GF_MAX_BLOCK_ROWS)
        return gf_fail(ctx, GF_CORRUPT, "a message describes a block with too many rows");
    GF_AUTO gf_block *block = NULL;
    GF_TRY(reserve_spans(ctx, arena, layout->n_columns, spans));
    GF_TRY(gf_block_new(ctx, layout->rows, layout->n_columns, &block));
    for (size_t i = 0; i < block->width; i++)
        GF_TRY(allocate_column(ctx, layout->columns[i], block->rows, &block->columns[i], spans));
    *out = GF_MOVE(block);
    return GF_OK;
}

#define RETURN_LARGEST(T) \
    { \
        T largest = 0; \
        for (size_t i = 0; i < count; i++) \
            largest = GF_MAX(largest, ((const T *)items)[i]); \
        return largest; \
    }

GF_INLINE size_t largest_item(const void *items, size_t item_bytes, size_t count)
{
    if (item_bytes == 1)
        RETURN_LARGEST(uint8_t)
    if (item_bytes == 2)
        RETURN_LARGEST(uint16_t)
    if (item_bytes == 4)
        RETURN_LARGEST(uint32_t)
    return 0;
}
GF_PER_CPU(size_t, largest_item, (const void *items, size_t item_bytes, size_t count),
           (items, item_bytes, count))

static bool are_flags(gf_cpu cpu, const uint8_t *bytes, size_t count)
{
    return GF_PICK(cpu, largest_item)(bytes, 1, count) <= 1;
}

static bool has_sound_booleans(gf_cpu cpu, const gf_column *column)
{
    const uint8_t *values = column->data;
    if (!column->valid)
        return are_flags(cpu, values, column->rows);
    uint8_t seen = 0;
    for (size_t row = 0; row < column->rows; row++)
        seen |= values[row] & (uint8_t)-column->valid[row];
    return seen <= 1;
}

static bool has_sound_codes(gf_cpu cpu, const gf_column *column)
{
    size_t largest = GF_PICK(cpu, largest_item)(column->data, column->item_bytes, column->rows);
    size_t entries = column->dictionary->rows;
    return column->rows == 0 || (column->base < entries && largest < entries - column->base);
}

/* Equality compares all 16 bytes of a short string. Lengths vary, so this does not branch on them. */
static bool is_zero_padded(const gf_string *view)
{
    static const uint8_t padding_from[2 * sizeof *view] = {
        [sizeof *view] = 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t words[2], padding[2];
    memcpy(words, view, sizeof words);
    memcpy(padding, padding_from + GF_STRING_INLINE_BYTES - view->length, sizeof padding);
    return ((words[0] & padding[0]) | (words[1] & padding[1])) == 0;
}

static bool relink_strings(gf_column *column, size_t bytes_left)
{
    gf_string *views = column->data;
    const char *next = column->string_owner;
    bool sound = true;
    for (size_t row = 0; row < column->rows; row++) {
        size_t length = views[row].length;
        if (length <= GF_STRING_INLINE_BYTES) {
            sound &= is_zero_padded(&views[row]);
            continue;
        }
        if (length > bytes_left)
            return false;
        views[row] = gf_string_of(next, length);
        next += length;
        bytes_left -= length;
    }
    return sound && bytes_left == 0;
}

static gf_status finish_buffers(gf_ctx *ctx, const Gf__BufferLayout *layout, gf_column *column)
{
    if (column->valid && !are_flags(ctx->cpu, column->valid, column->rows))
        return gf_fail(ctx, GF_CORRUPT, "a message has validity bytes other than 0 and 1");
    if (column->dictionary && !has_sound_codes(ctx->cpu, column))
        return gf_fail(ctx, GF_CORRUPT, "a message has a code that is not in its dictionary");
    if (holds_views(column) && !relink_strings(column, layout->long_string_bytes))
        return gf_fail(ctx, GF_CORRUPT, "a message has strings that do not match their lengths");
    if (column->type.id == GF_TYPE_BOOL && gf_column_is_plain(column) &&
        !has_sound_booleans(ctx->cpu, column))
        return gf_fail(ctx, GF_CORRUPT, "a message has booleans other than 0 and 1");
    return GF_OK;
}

gf_status gf_layout_finish(gf_ctx *ctx, const Gf__BlockLayout *layout, gf_block *block)
{
    for (size_t i = 0; i < block->width; i++) {
        gf_column *column = block->columns[i];
        if (column->dictionary)
            GF_TRY(finish_buffers(ctx, layout->columns[i]->dictionary, column->dictionary));
        GF_TRY(finish_buffers(ctx, layout->columns[i]->storage, column));
    }
    return GF_OK;
}
