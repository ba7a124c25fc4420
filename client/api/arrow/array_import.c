#include "api/arrow/array_import.h"

#include <inttypes.h>

#include "base/utf8.h"

enum { VALIDITY_BUFFER, VALUE_BUFFER, FIRST_BYTES_BUFFER };

/* Arrow's form of a string view. Short strings start at `prefix`. */
typedef struct __attribute__((packed)) {
    int32_t length;
    char prefix[4];
    int32_t buffer, offset;
} arrow_view;

static gf_status malformed(gf_ctx *ctx, const char *problem)
{
    return gf_fail(ctx, GF_CORRUPT, "the Arrow array is malformed: %s", problem);
}

/* Arrow recommends alignment but does not require it. */
GF_INLINE int64_t load_integer(const void *items, size_t item_bytes, size_t index)
{
    typedef int32_t unaligned32 __attribute__((aligned(1)));
    typedef int64_t unaligned64 __attribute__((aligned(1)));
    return item_bytes == 4 ? ((const unaligned32 *)items)[index] : ((const unaligned64 *)items)[index];
}

static void unpack_bits(const uint8_t *bits, size_t first, size_t count, uint8_t *out)
{
    size_t i = 0;
    for (; i < count && (first + i) % 8; i++)
        out[i] = bits[(first + i) / 8] >> (first + i) % 8 & 1;
    for (; i + 8 <= count; i += 8) {
        /* Copies the byte to every lane, keeps a different bit in each, and carries it to the lane's top. */
        uint64_t lanes = (uint64_t)bits[(first + i) / 8] * 0x0101010101010101 & 0x8040201008040201;
        lanes = (lanes + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101;
        memcpy(out + i, &lanes, sizeof lanes);
    }
    for (; i < count; i++)
        out[i] = bits[(first + i) / 8] >> (first + i) % 8 & 1;
}

static gf_status import_validity(gf_ctx *ctx, const gf_arrow_rows *from, gf_column *column)
{
    const uint8_t *bits = from->array->buffers[VALIDITY_BUFFER];
    if (!bits || from->array->null_count == 0)
        return GF_OK;
    GF_AUTO uint8_t *valid = NULL;
    GF_TRY(GF_ARRAY(ctx, &valid, from->rows));
    unpack_bits(bits, from->first, from->rows, valid);
    if (gf_mask_count(ctx->cpu, valid, from->rows) < from->rows)
        column->valid_owner = column->valid = GF_MOVE(valid);
    return GF_OK;
}

static gf_status allocate_data(gf_ctx *ctx, gf_column *column)
{
    GF_TRY(gf_alloc(ctx, column->rows, column->item_bytes, &column->data));
    column->data_owner = column->data;
    return GF_OK;
}

static gf_status share_values(gf_ctx *ctx, const gf_arrow_rows *from, gf_column *column)
{
    const char *values = (const char *)from->array->buffers[VALUE_BUFFER] + from->first * column->item_bytes;
    if ((uintptr_t)values % column->item_bytes == 0) {
        column->data = (void *)values;
        column->data_owner = gf_ref(from->owner);
        return GF_OK;
    }
    GF_TRY(allocate_data(ctx, column));
    memcpy(column->data, values, from->rows * column->item_bytes);
    return GF_OK;
}

static gf_status rescale_values(gf_ctx *ctx, const gf_arrow_type *type, const gf_arrow_rows *from,
                                gf_column *column)
{
    const void *items = from->array->buffers[VALUE_BUFFER];
    for (size_t i = 0; i < from->rows; i++) {
        bool valid = !column->valid || column->valid[i];
        int64_t given = valid ? load_integer(items, type->item_bytes, from->first + i) : 0, scaled = given;
        if (type->divisor > 1)
            scaled = given / type->divisor - (given % type->divisor < 0);
        bool overflows = column->item_bytes == sizeof(int32_t)
                             ? __builtin_mul_overflow(scaled, type->multiplier, (int32_t *)column->data + i)
                             : __builtin_mul_overflow(scaled, type->multiplier, (int64_t *)column->data + i);
        if (overflows)
            return gf_fail(ctx, GF_COMPUTE, "the value %" PRIi64 " is out of range for %s", given,
                           gf_type_name(column->type).text);
    }
    return GF_OK;
}

static bool read_between_offsets(const struct ArrowArray *array, size_t item_bytes, size_t index,
                                 gf_string *out)
{
    int64_t start = load_integer(array->buffers[VALUE_BUFFER], item_bytes, index);
    int64_t end = load_integer(array->buffers[VALUE_BUFFER], item_bytes, index + 1);
    const char *bytes = array->buffers[FIRST_BYTES_BUFFER];
    if (start < 0 || end < start || end - start > INT32_MAX || (!bytes && end > start))
        return false;
    *out = end > start ? gf_string_of(bytes + start, end - start) : (gf_string){0};
    return true;
}

static bool read_view(const struct ArrowArray *array, size_t index, gf_string *out)
{
    const arrow_view *view = (const arrow_view *)array->buffers[VALUE_BUFFER] + index;
    if (view->length >= 0 && view->length <= GF_STRING_INLINE_BYTES) {
        *out = gf_string_of((const char *)view + offsetof(arrow_view, prefix), view->length);
        return true;
    }
    /* The last buffer holds the sizes of the ones before it. */
    int64_t last = array->n_buffers - 1;
    if (view->length < 0 || view->offset < 0 || view->buffer < 0 ||
        view->buffer >= last - FIRST_BYTES_BUFFER ||
        (int64_t)view->offset + view->length > load_integer(array->buffers[last], 8, view->buffer))
        return false;
    const char *bytes = array->buffers[FIRST_BYTES_BUFFER + view->buffer];
    *out = gf_string_of(bytes + view->offset, view->length);
    return true;
}

static bool read_string(const gf_arrow_type *type, const struct ArrowArray *array, size_t index,
                        gf_string *out)
{
    if (type->layout == GF_ARROW_OFFSETS)
        return read_between_offsets(array, type->item_bytes, index, out);
    if (type->layout == GF_ARROW_VIEWS)
        return read_view(array, index, out);
    const char *bytes = array->buffers[VALUE_BUFFER];
    *out = bytes ? gf_string_of(bytes + index * type->item_bytes, type->item_bytes) : (gf_string){0};
    return true;
}

/* The zero padding of a short string is ASCII too, so one test of its words settles most strings. */
static bool is_utf8(gf_cpu cpu, const gf_string *string)
{
    const uint32_t *words = (const uint32_t *)string;
    if (string->length <= GF_STRING_INLINE_BYTES && !((words[1] | words[2] | words[3]) & 0x80808080))
        return true;
    return gf_utf8_is_valid(cpu, gf_string_data(string), string->length);
}

static gf_status view_strings(gf_ctx *ctx, const gf_arrow_type *type, const gf_arrow_rows *from,
                              gf_column *column)
{
    gf_string *strings = column->data;
    bool borrows = false;
    for (size_t i = 0; i < from->rows; i++) {
        if (column->valid && !column->valid[i])
            strings[i] = (gf_string){0}; /* a null slot may hold anything */
        else if (!read_string(type, from->array, from->first + i, &strings[i]))
            return malformed(ctx, "a string lies outside its buffer, or is longer than 2 GiB");
        if (column->type.id == GF_TYPE_STRING && !is_utf8(ctx->cpu, &strings[i]))
            return malformed(ctx, "a string is not valid UTF-8");
        borrows |= strings[i].length > GF_STRING_INLINE_BYTES;
    }
    if (borrows)
        column->string_owner = gf_ref(from->owner);
    return GF_OK;
}

static gf_status import_data(gf_ctx *ctx, const gf_arrow_type *type, const gf_arrow_rows *from,
                             gf_column *column)
{
    if (type->layout == GF_ARROW_SAME)
        return share_values(ctx, from, column);
    GF_TRY(allocate_data(ctx, column));
    if (type->layout == GF_ARROW_RESCALED)
        return rescale_values(ctx, type, from, column);
    if (type->layout != GF_ARROW_BITS)
        return view_strings(ctx, type, from, column);
    unpack_bits(from->array->buffers[VALUE_BUFFER], from->first, from->rows, column->data);
    return GF_OK;
}

static gf_status all_null(gf_ctx *ctx, gf_type type, size_t rows, gf_column **out)
{
    GF_TRY(gf_column_new(ctx, type, rows, true, out));
    memset((*out)->data, 0, rows * (*out)->item_bytes);
    memset((*out)->valid, 0, rows);
    return GF_OK;
}

static bool has_its_buffers(const gf_arrow_type *type, const struct ArrowArray *array)
{
    bool has_bytes = type->layout == GF_ARROW_OFFSETS || type->layout == GF_ARROW_VIEWS;
    bool takes_no_room = type->layout == GF_ARROW_FIXED_BYTES && type->item_bytes == 0;
    return array->n_buffers >= (has_bytes ? 3 : 2) && (array->buffers[VALUE_BUFFER] || takes_no_room);
}

gf_status gf_arrow_import_values(gf_ctx *ctx, const gf_arrow_type *type, const gf_arrow_rows *from,
                                 gf_column **out)
{
    if (type->layout == GF_ARROW_NULLS || from->rows == 0)
        return all_null(ctx, type->type, from->rows, out);
    if (!has_its_buffers(type, from->array))
        return malformed(ctx, "a buffer is missing");
    GF_AUTO gf_column *column = NULL;
    GF_TRY(gf_column_shell(ctx, type->type, from->rows, &column));
    GF_TRY(import_validity(ctx, from, column));
    GF_TRY(import_data(ctx, type, from, column));
    *out = GF_MOVE(column);
    return GF_OK;
}

/* A negative index converts to a huge one, so one comparison checks both ends. */
#define RECODE(KIND, T) \
    case GF_##KIND: \
        for (size_t i = 0; i < indices->rows; i++) { \
            uint64_t index = (uint64_t)((const T *)indices->data)[i]; \
            bool valid = !indices->valid || indices->valid[i]; \
            in_range &= !valid || index < null_code; \
            codes[i] = valid ? (uint32_t)index : null_code; \
        } \
        break;

static bool recode(const gf_column *indices, uint32_t null_code, uint32_t *codes)
{
    bool in_range = true;
    switch (gf_type_kind(indices->type)) {
        GF_INTEGER_KINDS(RECODE)
    default:
        return false;
    }
    return in_range;
}

gf_status gf_arrow_import_codes(gf_ctx *ctx, const gf_arrow_type *index, const gf_arrow_rows *from,
                                const gf_column *dictionary, gf_column **out)
{
    GF_AUTO gf_column *indices = NULL;
    GF_AUTO gf_column *column = NULL;
    GF_TRY(gf_arrow_import_values(ctx, index, from, &indices));
    GF_TRY(gf_column_shell(ctx, dictionary->type, from->rows, &column));
    column->item_bytes = sizeof(uint32_t);
    column->dictionary = gf_ref(dictionary);
    GF_TRY(allocate_data(ctx, column));
    if (!recode(indices, (uint32_t)dictionary->rows - 1, column->data))
        return malformed(ctx, "an index lies outside its dictionary");
    *out = GF_MOVE(column);
    return GF_OK;
}
