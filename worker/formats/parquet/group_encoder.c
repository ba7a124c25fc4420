/* gf_parquet_encode_group: a block's columns as compressed pages. */
#include <libdeflate.h>
#include <math.h>
#include <zstd.h>

#include "column/statistics.h"
#include "formats/parquet/chunk_values.h"
#include "formats/parquet/encoded_group.h"
#include "formats/parquet/fields.h"
#include "formats/parquet/rle.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/writer.h"

enum {
    PAGE_ROWS = 32768,           /* small enough to stay in cache, and to let readers split a group */
    PAGE_STRING_BYTES = 1 << 20, /* a page ends with the string that passes this */
    MAX_PAGE_BYTES = 2000 << 20, /* sizes are 32-bit, even after compression has added its overhead */
    COMPRESSION_LEVEL = 1,
};

typedef struct {
    ZSTD_CCtx *zstd;
    gf_text raw; /* the page being built */
    uint8_t *compressed;
    uint32_t *flags; /* a page's levels or booleans, as the bit-packer takes them */
    gf_text *out;
    gf_encoded_chunk chunk;
} encoder;

static void encoder_free(encoder *state)
{
    ZSTD_freeCCtx(state->zstd);
    gf_text_free(&state->raw);
    gf_unref(state->compressed);
    gf_unref(state->flags);
}

/* Where up to `bytes` more of the page can be written; end_write then says where they ended. */
static gf_status begin_write(gf_ctx *ctx, encoder *state, size_t bytes, uint8_t **out)
{
    if (state->raw.length + bytes > MAX_PAGE_BYTES)
        return gf_fail(ctx, GF_UNSUPPORTED, "a value is too long for Parquet, whose pages hold under 2 GiB");
    GF_TRY(GF_RESERVE(ctx, &state->raw.data, state->raw.length + bytes + 1));
    *out = (uint8_t *)state->raw.data + state->raw.length;
    return GF_OK;
}

static void end_write(encoder *state, const uint8_t *end)
{
    state->raw.length = (size_t)(end - (const uint8_t *)state->raw.data);
}

static const uint32_t *widen_flags(encoder *state, const uint8_t *restrict flags, size_t count)
{
    uint32_t *restrict wide = state->flags;
    for (size_t i = 0; i < count; i++)
        wide[i] = flags[i];
    return wide;
}

static gf_status write_strings(gf_ctx *ctx, encoder *state, const gf_string *strings, size_t count)
{
    size_t bytes = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        bytes += strings[i].length;
    uint8_t *out = NULL;
    GF_TRY(begin_write(ctx, state, bytes + sizeof *strings, &out));
    for (size_t i = 0; i < count; i++) {
        memcpy(out, &strings[i], sizeof *strings); /* a short view is its own plain encoding */
        if (strings[i].length > GF_STRING_INLINE_BYTES)
            memcpy(out + sizeof(uint32_t), strings[i].pointer, strings[i].length);
        out += sizeof(uint32_t) + strings[i].length;
    }
    end_write(state, out);
    return GF_OK;
}

static void convert_to_int32(gf_kind kind, const void *restrict values, size_t count, uint8_t *restrict out)
{
    switch (kind) {
#define CONVERT(KIND, T) \
    case GF_##KIND: \
        for (size_t i = 0; i < count; i++) \
            memcpy(out + i * sizeof(int32_t), &(int32_t){(int32_t)((const T *)values)[i]}, sizeof(int32_t)); \
        break;
        GF_INTEGER_KINDS(CONVERT)
    default:
        break;
    }
}

static gf_status write_plain(gf_ctx *ctx, encoder *state, const gf_column *values, size_t first, size_t count)
{
    if (count == 0)
        return GF_OK;
    gf_parquet_column stored = gf_parquet_column_for(values->type);
    const void *items = (const uint8_t *)values->data + first * values->item_bytes;
    if (stored.physical == PARQUET_BYTE_ARRAY)
        return write_strings(ctx, state, items, count);

    uint8_t *out = NULL;
    GF_TRY(begin_write(ctx, state, count * GF_MAX(stored.value_bytes, 1) + sizeof(uint64_t), &out));
    if (stored.physical == PARQUET_BOOLEAN)
        out = gf_rle_write_bits(widen_flags(state, items, count), count, 1, out);
    else if (stored.value_bytes == values->item_bytes)
        memcpy(out, items, count * stored.value_bytes);
    else
        convert_to_int32(gf_type_kind(values->type), items, count, out);
    end_write(state, out + count * stored.value_bytes);
    return GF_OK;
}

/* `valid` is NULL if no row is null. */
static gf_status write_levels(gf_ctx *ctx, encoder *state, const uint8_t *valid, size_t rows)
{
    uint8_t *out = NULL;
    GF_TRY(begin_write(ctx, state, sizeof(uint32_t) + gf_rle_max_bytes(rows, 1), &out));
    uint8_t *runs = out + sizeof(uint32_t);
    uint8_t *end = valid ? gf_rle_write(widen_flags(state, valid, rows), rows, 1, runs)
                         : gf_rle_write_repeated(1, rows, 1, runs);
    uint32_t length = (uint32_t)(end - runs);
    memcpy(out, &length, sizeof length);
    end_write(state, end);
    return GF_OK;
}

static gf_status write_codes(gf_ctx *ctx, encoder *state, const uint32_t *codes, size_t count, size_t entries)
{
    unsigned width = 64 - (unsigned)__builtin_clzll((entries - 1) | 1);
    uint8_t *out = NULL;
    GF_TRY(begin_write(ctx, state, 1 + gf_rle_max_bytes(count, width), &out));
    *out = (uint8_t)width;
    end_write(state, gf_rle_write(codes, count, width, out + 1));
    return GF_OK;
}

/* Compresses the page that has been built, and appends it after its header. */
static gf_status finish_page(gf_ctx *ctx, encoder *state, int type, int encoding, size_t values)
{
    size_t start = state->out->length, raw_bytes = state->raw.length, room = ZSTD_compressBound(raw_bytes);
    GF_TRY(GF_RESERVE(ctx, &state->compressed, room));
    size_t stored_bytes = ZSTD_compressCCtx(state->zstd, state->compressed, room, state->raw.data, raw_bytes,
                                            COMPRESSION_LEVEL);
    if (ZSTD_isError(stored_bytes))
        return gf_fail(ctx, GF_NO_MEMORY, "cannot compress a page: %s", ZSTD_getErrorName(stored_bytes));

    gf_thrift_writer header = {ctx, state->out};
    gf_thrift_put_i32(&header, HEADER_TYPE, type);
    gf_thrift_put_i32(&header, HEADER_RAW_BYTES, (int64_t)raw_bytes);
    gf_thrift_put_i32(&header, HEADER_STORED_BYTES, (int64_t)stored_bytes);
    gf_thrift_put_i32(&header, HEADER_CRC, (int32_t)libdeflate_crc32(0, state->compressed, stored_bytes));
    gf_thrift_begin(&header, type == PARQUET_DATA_PAGE ? HEADER_DATA : HEADER_DICTIONARY);
    gf_thrift_put_i32(&header, PAGE_VALUES, (int64_t)values);
    gf_thrift_put_i32(&header, PAGE_ENCODING, encoding);
    if (type == PARQUET_DATA_PAGE) {
        gf_thrift_put_i32(&header, PAGE_DEFINITION_ENCODING, PARQUET_RLE);
        gf_thrift_put_i32(&header, PAGE_REPETITION_ENCODING, PARQUET_RLE);
    }
    gf_thrift_end(&header);
    gf_thrift_end(&header);
    GF_TRY(header.status);

    state->chunk.raw_bytes += state->out->length - start + raw_bytes;
    state->chunk.stored_bytes += state->out->length - start + stored_bytes;
    state->raw.length = 0;
    return gf_text_append(ctx, state->out, state->compressed, stored_bytes);
}

/* The rows of the page that starts at `row`, whose first value is at `value`. */
static size_t page_rows(const gf_chunk_values *chunk, size_t row, size_t value)
{
    size_t max_rows = GF_MIN(chunk->rows - row, PAGE_ROWS), rows = 0;
    if (chunk->codes || gf_type_kind(chunk->values->type) != GF_STR)
        return max_rows;
    const gf_string *strings = chunk->values->data;
    for (size_t bytes = 0; rows < max_rows && bytes < PAGE_STRING_BYTES; rows++)
        if (!chunk->valid || chunk->valid[row + rows])
            bytes += strings[value++].length;
    return rows;
}

static gf_status write_data_pages(gf_ctx *ctx, encoder *state, const gf_chunk_values *chunk)
{
    for (size_t row = 0, value = 0; row < chunk->rows; state->chunk.data_pages++) {
        GF_TRY(gf_ctx_check(ctx));
        size_t rows = page_rows(chunk, row, value);
        size_t count = chunk->valid ? gf_mask_count(ctx->cpu, chunk->valid + row, rows) : rows;
        GF_TRY(write_levels(ctx, state, count < rows ? chunk->valid + row : NULL, rows));
        GF_TRY(chunk->codes ? write_codes(ctx, state, chunk->codes + value, count, chunk->values->rows)
                            : write_plain(ctx, state, chunk->values, value, count));
        GF_TRY(finish_page(ctx, state, PARQUET_DATA_PAGE,
                           chunk->codes ? PARQUET_RLE_DICTIONARY : PARQUET_PLAIN, rows));
        row += rows;
        value += count;
    }
    return GF_OK;
}

/* False if the value cannot be a bound. The format wants a zero minimum negative, and a zero maximum not. */
static bool encode_bound(gf_type type, gf_value value, double zero, gf_encoded_bound *out)
{
    gf_kind kind = gf_type_kind(type);
    if (value.is_null || (gf_kind_is_float(kind) && isnan(value.f)) ||
        (kind == GF_STR && value.s.length > sizeof out->bytes))
        return false;
    out->length = kind == GF_STR ? value.s.length : GF_MAX(gf_parquet_column_for(type).value_bytes, 1);
    if (gf_kind_is_float(kind))
        gf_value_store(kind, (gf_value){.f = value.f == 0 ? zero : value.f}, out->bytes, 0);
    else
        memcpy(out->bytes, kind == GF_STR ? (const void *)gf_string_data(&value.s) : &value.u, out->length);
    return true;
}

static gf_status encode_chunk(gf_ctx *ctx, encoder *state, const gf_column *column)
{
    __attribute__((cleanup(gf_chunk_values_free))) gf_chunk_values chunk = {0};
    gf_statistics bounds;
    GF_TRY(gf_chunk_values_from(ctx, column, &chunk));
    GF_TRY(gf_column_statistics(ctx, chunk.values, &bounds));
    state->chunk = (gf_encoded_chunk){.null_count = chunk.rows - chunk.count};
    state->chunk.has_bounds = encode_bound(column->type, bounds.min, -0.0, &state->chunk.min) &&
                              encode_bound(column->type, bounds.max, 0.0, &state->chunk.max);
    if (chunk.codes) {
        GF_TRY(write_plain(ctx, state, chunk.values, 0, chunk.values->rows));
        GF_TRY(finish_page(ctx, state, PARQUET_DICTIONARY_PAGE, PARQUET_PLAIN, chunk.values->rows));
        state->chunk.dictionary_bytes = state->chunk.stored_bytes;
    }
    return write_data_pages(ctx, state, &chunk);
}

gf_status gf_parquet_encode_group(gf_ctx *ctx, const gf_schema *schema, const gf_block *block, gf_text *out)
{
    __attribute__((cleanup(encoder_free))) encoder state = {.zstd = ZSTD_createCCtx(), .out = out};
    if (!state.zstd)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory for a compressor");
    GF_TRY(GF_ARRAY(ctx, &state.flags, GF_MIN(block->rows, PAGE_ROWS)));

    gf_encoded_group group = {block->rows, schema->width};
    GF_TRY(gf_text_append(ctx, out, &group, sizeof group));
    size_t chunks_at = out->length;
    for (size_t i = 0; i < schema->width; i++)
        GF_TRY(gf_text_append(ctx, out, &state.chunk, sizeof state.chunk));
    for (size_t i = 0; i < schema->width && block->rows > 0; i++) {
        gf_status status = encode_chunk(ctx, &state, block->columns[i]);
        if (status != GF_OK)
            return gf_fail_within(ctx, status, "cannot write column \"%s\"", schema->fields[i].name);
        memcpy(out->data + chunks_at + i * sizeof state.chunk, &state.chunk, sizeof state.chunk);
    }
    return GF_OK;
}
