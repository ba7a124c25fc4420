#include "formats/parquet/page_decoder.h"

#include <inttypes.h>

#include "formats/parquet/spread.h"

enum { BATCH_FLAG_BYTES = GF_BATCH_ROWS + GF_RLE_OVERRUN_BYTES };

static gf_status fail_encoding(gf_ctx *ctx, int64_t encoding)
{
    static const char *const names[] = {"PLAIN",
                                        "GROUP_VAR_INT",
                                        "PLAIN_DICTIONARY",
                                        "RLE",
                                        "BIT_PACKED",
                                        "DELTA_BINARY_PACKED",
                                        "DELTA_LENGTH_BYTE_ARRAY",
                                        "DELTA_BYTE_ARRAY",
                                        "RLE_DICTIONARY",
                                        "BYTE_STREAM_SPLIT",
                                        "ALP"};
    if ((uint64_t)encoding >= GF_COUNT(names))
        return gf_fail(ctx, GF_UNSUPPORTED, "encoding %" PRId64 " is not known", encoding);
    return gf_fail(ctx, GF_UNSUPPORTED, "the %s encoding is not supported; plain and dictionary encoding are",
                   names[encoding]);
}

/* Takes runs of flags, and the length before them, off the front of `body`. */
static gf_status take_flag_runs(gf_ctx *ctx, gf_bytes *body, gf_rle *out)
{
    size_t length = gf_load_u32(body->data), taken = sizeof(uint32_t) + length;
    if (taken > body->length)
        return gf_parquet_fail_short_page(ctx);
    *out = gf_rle_open((gf_bytes){body->data + sizeof(uint32_t), length}, 1);
    *body = (gf_bytes){body->data + taken, body->length - taken};
    return GF_OK;
}

static gf_status open_codes(gf_ctx *ctx, gf_bytes body, gf_rle *out)
{
    if (body.length == 0) { /* a page of nulls may leave out even the width */
        *out = gf_rle_open(body, 0);
        return GF_OK;
    }
    if (body.data[0] > GF_RLE_MAX_WIDTH)
        return gf_fail(ctx, GF_CORRUPT, "a page's dictionary codes claim to have %d bits", body.data[0]);
    *out = gf_rle_open((gf_bytes){body.data + 1, body.length - 1}, body.data[0]);
    return GF_OK;
}

gf_status gf_parquet_page_decoder_open(gf_ctx *ctx, const gf_parquet_column *column,
                                       const gf_parquet_page *page, gf_bytes levels, gf_bytes body,
                                       gf_parquet_page_decoder *out)
{
    out->has_levels = column->is_optional;
    out->is_coded = gf_parquet_is_coded(page->encoding);
    out->levels = gf_rle_open(levels, 1);
    if (out->has_levels && page->type == PARQUET_DATA_PAGE) {
        if (page->definition_encoding != PARQUET_RLE)
            return fail_encoding(ctx, page->definition_encoding);
        GF_TRY(take_flag_runs(ctx, &body, &out->levels));
    }
    if (out->is_coded)
        return open_codes(ctx, body, &out->codes);

    out->plain = gf_parquet_plain_open(column, body);
    if (page->encoding == PARQUET_RLE && column->physical == PARQUET_BOOLEAN)
        return body.length ? take_flag_runs(ctx, &body, &out->plain.flags) : GF_OK;
    return page->encoding == PARQUET_PLAIN ? GF_OK : fail_encoding(ctx, page->encoding);
}

static bool skip_if_all_valid(gf_parquet_page_decoder *decoder, size_t rows)
{
    return !decoder->has_levels || gf_rle_skip_ones(&decoder->levels, rows);
}

/* Counts the rows that have a value. `valid` is filled in unless they all do. */
static gf_status read_levels(gf_ctx *ctx, gf_parquet_page_decoder *decoder, size_t rows, uint8_t *valid,
                             size_t *values)
{
    if (skip_if_all_valid(decoder, rows))
        *values = rows;
    else if (gf_rle_read_flags(ctx->cpu, &decoder->levels, rows, valid))
        *values = gf_mask_count(ctx->cpu, valid, rows);
    else
        return gf_parquet_fail_short_page(ctx);
    return GF_OK;
}

gf_status gf_parquet_page_decoder_skip(gf_ctx *ctx, gf_parquet_page_decoder *decoder, size_t rows)
{
    size_t values = rows;
    if (!skip_if_all_valid(decoder, rows)) {
        values = 0;
        for (size_t done = 0; done < rows; done += GF_BATCH_ROWS) {
            uint8_t valid[BATCH_FLAG_BYTES];
            size_t step_values = 0;
            GF_TRY(read_levels(ctx, decoder, GF_MIN(rows - done, GF_BATCH_ROWS), valid, &step_values));
            values += step_values;
        }
    }
    if (!decoder->is_coded)
        return gf_parquet_plain_skip(ctx, &decoder->plain, values);
    return gf_rle_skip(&decoder->codes, values) ? GF_OK : gf_parquet_fail_short_page(ctx);
}

static gf_status read_checked_codes(gf_ctx *ctx, gf_rle *codes, size_t count, size_t entries, uint32_t *out)
{
    if (!gf_rle_read_codes(ctx->cpu, codes, count, out))
        return gf_parquet_fail_short_page(ctx);
    bool can_overshoot = count > 0 && UINT64_C(1) << codes->width > entries;
    if (can_overshoot && gf_codes_max(ctx->cpu, out, count) >= entries)
        return gf_fail(ctx, GF_CORRUPT, "a page refers to an entry that its dictionary lacks");
    return GF_OK;
}

gf_status gf_parquet_page_decoder_codes(gf_ctx *ctx, gf_parquet_page_decoder *decoder, size_t rows,
                                        size_t entries, uint32_t *out, bool *has_nulls)
{
    uint8_t valid[BATCH_FLAG_BYTES];
    size_t values = 0;
    GF_TRY(read_levels(ctx, decoder, rows, valid, &values));
    if (values == rows)
        return read_checked_codes(ctx, &decoder->codes, rows, entries, out);

    _Alignas(32) uint32_t dense[GF_BATCH_ROWS + GF_RLE_OVERRUN_BYTES / sizeof(uint32_t)];
    GF_TRY(read_checked_codes(ctx, &decoder->codes, values, entries, dense));
    gf_parquet_spread(ctx->cpu, sizeof *out, dense, valid, rows, (uint32_t)entries, out);
    *has_nulls = true;
    return GF_OK;
}

gf_status gf_parquet_page_decoder_values(gf_ctx *ctx, gf_parquet_page_decoder *decoder, size_t rows,
                                         gf_arena *scratch, gf_vector *out)
{
    uint8_t *valid = NULL, *spread = NULL;
    size_t values = 0;
    GF_TRY(GF_ARENA(ctx, scratch, &valid, rows + GF_RLE_OVERRUN_BYTES));
    GF_TRY(read_levels(ctx, decoder, rows, valid, &values));
    *out = (gf_vector){.kind = gf_type_kind(decoder->plain.column->type)};
    GF_TRY(gf_parquet_plain_read(ctx, &decoder->plain, values, scratch, &out->data));
    if (values == rows)
        return GF_OK;

    GF_TRY(GF_ARENA(ctx, scratch, &spread, rows * gf_kind_bytes(out->kind)));
    gf_parquet_spread(ctx->cpu, gf_kind_bytes(out->kind), out->data, valid, rows, 0, spread);
    out->data = spread;
    out->valid = valid;
    return GF_OK;
}
