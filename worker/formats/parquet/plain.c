#include "formats/parquet/plain.h"

#include <math.h>

#include "base/utf8.h"

enum { LENGTH_BYTES = sizeof(uint32_t), JULIAN_DAY_OF_1970 = 2440588 };

#define MICROS_PER_DAY INT64_C(86400000000)

static gf_status fail_range(gf_ctx *ctx, const gf_parquet_column *column)
{
    return gf_fail(ctx, GF_CORRUPT, "a value is out of range for %s", gf_type_name(column->type).text);
}

/* A length and the twelve bytes after it are nearly a view already, and masking them takes no branch. */
GF_INLINE void make_view(const uint8_t *prefixed, uint32_t length, gf_string *out)
{
    static const uint8_t masks[2 * sizeof(gf_string)] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                         255, 255, 255, 255, 255, 255, 255, 255};
    const uint8_t *mask = masks + GF_STRING_INLINE_BYTES - GF_MIN(length, GF_STRING_INLINE_BYTES);
    uint64_t inlined = gf_load_u64(prefixed + 8) & gf_load_u64(mask + 8);
    uint64_t words[] = {gf_load_u64(prefixed) & gf_load_u64(mask),
                        length > GF_STRING_INLINE_BYTES ? (uintptr_t)(prefixed + LENGTH_BYTES) : inlined};
    memcpy(out, words, sizeof words);
}

/* `out` is NULL to skip them. */
GF_INLINE bool walk_byte_arrays(gf_bytes *rest, size_t count, gf_string *out)
{
    const uint8_t *at = rest->data;
    size_t left = rest->length;
    for (size_t i = 0; i < count; i++) {
        uint32_t length = gf_load_u32(at);
        size_t bytes = LENGTH_BYTES + (size_t)length;
        if (bytes > left)
            return false;
        if (out)
            make_view(at, length, &out[i]);
        at += bytes;
        left -= bytes;
    }
    *rest = (gf_bytes){at, left};
    return true;
}

static bool take_fixed(gf_parquet_plain *plain, size_t count)
{
    size_t bytes = count * plain->column->value_bytes;
    if (bytes > plain->rest.length)
        return false;
    plain->rest = (gf_bytes){plain->rest.data + bytes, plain->rest.length - bytes};
    return true;
}

static bool are_lengths_ascii(const gf_string *strings, size_t count)
{
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= strings[i].length;
    return (all & 0x80808080) == 0;
}

static bool is_each_utf8(gf_cpu cpu, const gf_string *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!gf_utf8_is_valid(cpu, gf_string_data(&strings[i]), strings[i].length))
            return false;
    return true;
}

static gf_status read_strings(gf_ctx *ctx, gf_parquet_plain *plain, size_t count, gf_string *out)
{
    const uint8_t *start = plain->rest.data;
    size_t fixed_bytes = plain->column->value_bytes;
    if (!(fixed_bytes ? take_fixed(plain, count) : walk_byte_arrays(&plain->rest, count, out)))
        return gf_parquet_fail_short_page(ctx);
    for (size_t i = 0; fixed_bytes && i < count; i++)
        out[i] = gf_string_of(start + i * fixed_bytes, fixed_bytes);
    if (plain->column->type.id != GF_TYPE_STRING)
        return GF_OK;

    /* Lengths that read as ASCII are valid text and keep the strings apart, so one pass checks them all. */
    bool is_valid = !fixed_bytes && are_lengths_ascii(out, count)
                        ? gf_utf8_is_valid(ctx->cpu, start, (size_t)(plain->rest.data - start))
                        : is_each_utf8(ctx->cpu, out, count);
    return is_valid ? GF_OK : gf_fail(ctx, GF_CORRUPT, "a string is not valid UTF-8");
}

#define NARROW_FROM_INT32(KIND, T) \
    static bool narrow_to_##KIND(const uint8_t *restrict in, size_t count, T *restrict out) \
    { \
        int32_t lost = 0; \
        for (size_t i = 0; i < count; i++) { \
            int32_t value = (int32_t)gf_load_u32(in + i * sizeof value); \
            out[i] = (T)value; \
            lost |= value ^ (T)value; \
        } \
        return lost == 0; \
    }
NARROW_FROM_INT32(I8, int8_t)
NARROW_FROM_INT32(I16, int16_t)
NARROW_FROM_INT32(U8, uint8_t)
NARROW_FROM_INT32(U16, uint16_t)

static bool widen_from_int32(const uint8_t *in, size_t count, int64_t *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (int32_t)gf_load_u32(in + i * sizeof(int32_t));
    return true;
}

/* Nanoseconds of the day, then a Julian day. Spark lets its sum wrap for the most distant times, and
 * wrapping here undoes that. */
static bool micros_from_int96(const uint8_t *in, size_t count, int64_t *out)
{
    for (size_t i = 0; i < count; i++, in += 12) {
        int64_t days = (int64_t)(int32_t)gf_load_u32(in + 8) - JULIAN_DAY_OF_1970;
        out[i] = (int64_t)((uint64_t)days * MICROS_PER_DAY + (uint64_t)((int64_t)gf_load_u64(in) / 1000));
    }
    return true;
}

static bool millis_from_seconds(const uint8_t *in, size_t count, int64_t *out)
{
    bool overflowed = false;
    for (size_t i = 0; i < count; i++)
        overflowed |= __builtin_mul_overflow((int64_t)gf_load_u64(in + i * sizeof *out), 1000, &out[i]);
    return !overflowed;
}

static bool floats_from_halves(const uint8_t *in, size_t count, float *out)
{
    for (size_t i = 0; i < count; i++) {
        int half = in[2 * i] | in[2 * i + 1] << 8, exponent = half >> 10 & 31, fraction = half & 1023;
        float size = fraction ? NAN : INFINITY;
        if (exponent < 31)
            size = exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
        out[i] = half >> 15 && !isnan(size) ? -size : size;
    }
    return true;
}

/* False if a value does not fit. */
static bool convert(const gf_parquet_column *column, gf_kind kind, const uint8_t *in, size_t count, void *out)
{
    switch (kind) {
    case GF_I8:
        return narrow_to_I8(in, count, out);
    case GF_I16:
        return narrow_to_I16(in, count, out);
    case GF_U8:
        return narrow_to_U8(in, count, out);
    case GF_U16:
        return narrow_to_U16(in, count, out);
    case GF_F32:
        return floats_from_halves(in, count, out);
    default:
        if (column->is_in_seconds)
            return millis_from_seconds(in, count, out);
        return column->physical == PARQUET_INT96 ? micros_from_int96(in, count, out)
                                                 : widen_from_int32(in, count, out);
    }
}

static gf_status read_numbers(gf_ctx *ctx, gf_parquet_plain *plain, gf_kind kind, size_t count,
                              gf_arena *scratch, const void **out)
{
    const gf_parquet_column *column = plain->column;
    const uint8_t *in = plain->rest.data;
    if (!take_fixed(plain, count))
        return gf_parquet_fail_short_page(ctx);
    size_t item_bytes = gf_kind_bytes(kind);
    bool is_native = item_bytes == column->value_bytes && !column->is_in_seconds;
    if (is_native && (uintptr_t)in % item_bytes == 0) {
        *out = in;
        return GF_OK;
    }

    void *values = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, count, item_bytes, (void *)&values));
    if (is_native)
        memcpy(values, in, count * item_bytes);
    else if (!convert(column, kind, in, count, values))
        return fail_range(ctx, column);
    *out = values;
    return GF_OK;
}

gf_status gf_parquet_plain_read(gf_ctx *ctx, gf_parquet_plain *plain, size_t count, gf_arena *scratch,
                                const void **out)
{
    gf_kind kind = gf_type_kind(plain->column->type);
    if (plain->column->physical == PARQUET_BOOLEAN) {
        uint8_t *flags = NULL;
        GF_TRY(GF_ARENA(ctx, scratch, &flags, count + GF_RLE_OVERRUN_BYTES));
        *out = flags;
        return gf_rle_read_flags(ctx->cpu, &plain->flags, count, flags) ? GF_OK
                                                                        : gf_parquet_fail_short_page(ctx);
    }
    if (kind == GF_STR) {
        gf_string *strings = NULL;
        GF_TRY(GF_ARENA(ctx, scratch, &strings, count));
        *out = strings;
        return read_strings(ctx, plain, count, strings);
    }
    return read_numbers(ctx, plain, kind, count, scratch, out);
}

gf_status gf_parquet_plain_skip(gf_ctx *ctx, gf_parquet_plain *plain, size_t count)
{
    bool has_enough = false;
    if (plain->column->physical == PARQUET_BOOLEAN)
        has_enough = gf_rle_skip(&plain->flags, count);
    else if (plain->column->physical == PARQUET_BYTE_ARRAY)
        has_enough = walk_byte_arrays(&plain->rest, count, NULL);
    else
        has_enough = take_fixed(plain, count);
    return has_enough ? GF_OK : gf_parquet_fail_short_page(ctx);
}

size_t gf_parquet_plain_capacity(const gf_parquet_plain *plain)
{
    if (plain->column->physical == PARQUET_BOOLEAN)
        return plain->rest.length * 8;
    return plain->rest.length / (plain->column->value_bytes ? plain->column->value_bytes : LENGTH_BYTES);
}
