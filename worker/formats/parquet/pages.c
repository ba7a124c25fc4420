#include "formats/parquet/pages.h"

#include <libdeflate.h>

#include "formats/parquet/fields.h"

enum {
    USUAL_HEADER_BYTES = 256,
    MAX_HEADER_BYTES = 64 << 20,     /* headers grow with the strings in their statistics */
    MIN_BODY_READ_BYTES = 16 * 1024, /* so that tiny pages do not take a system call each */
};

void gf_parquet_pages_start(gf_parquet_pages *pages, const gf_input_file *file, const gf_parquet_chunk *chunk)
{
    pages->file = file;
    pages->chunk = chunk;
    pages->window_bytes = 0;
}

void gf_parquet_pages_free(gf_parquet_pages *pages)
{
    gf_clear(&pages->window);
    gf_clear(&pages->raw);
}

/* Drops the contents. The headroom spares an allocation for each page that is a little larger. */
static gf_status make_room(gf_ctx *ctx, uint8_t **buffer, size_t bytes)
{
    if (*buffer && gf_allocation_bytes(*buffer) >= bytes + PARQUET_PADDING_BYTES)
        return GF_OK;
    gf_clear(buffer);
    return GF_ARRAY(ctx, buffer, bytes + bytes / 8 + PARQUET_PADDING_BYTES);
}

/* Brings `needed` bytes into the window, reading `wanted` if it has to read. The chunk's end cuts both short.
 */
static gf_status fetch(gf_ctx *ctx, gf_parquet_pages *pages, uint64_t offset, size_t needed, size_t wanted,
                       gf_bytes *out)
{
    uint64_t left = pages->chunk->end - offset;
    needed = GF_MIN(needed, left);
    if (pages->window_bytes == 0 || offset < pages->window_offset ||
        offset + needed > pages->window_offset + pages->window_bytes) {
        wanted = GF_MIN(wanted, left);
        pages->window_bytes = 0;
        GF_TRY(make_room(ctx, &pages->window, wanted));
        GF_TRY(gf_input_file_read(ctx, pages->file, offset, wanted, pages->window));
        pages->window_offset = offset;
        pages->window_bytes = wanted;
    }
    *out = (gf_bytes){pages->window + (offset - pages->window_offset), needed};
    return GF_OK;
}

static void read_details(gf_thrift *thrift, bool is_dictionary, gf_parquet_page *page)
{
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == PAGE_VALUES)
            page->values = (uint64_t)gf_thrift_int(thrift);
        else if (id == PAGE_ENCODING)
            page->encoding = gf_thrift_int(thrift);
        else if (id == PAGE_DEFINITION_ENCODING && !is_dictionary)
            page->definition_encoding = gf_thrift_int(thrift);
        else
            gf_thrift_skip(thrift);
    }
}

static void read_details_v2(gf_thrift *thrift, gf_parquet_page *page)
{
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == PAGE_V2_VALUES)
            page->values = (uint64_t)gf_thrift_int(thrift);
        else if (id == PAGE_V2_ENCODING)
            page->encoding = gf_thrift_int(thrift);
        else if (id == PAGE_V2_DEFINITION_BYTES)
            page->definition_bytes = (uint64_t)gf_thrift_int(thrift);
        else if (id == PAGE_V2_REPETITION_BYTES)
            page->repetition_bytes = (uint64_t)gf_thrift_int(thrift);
        else if (id == PAGE_V2_IS_COMPRESSED)
            page->is_compressed = gf_thrift_bool(thrift);
        else
            gf_thrift_skip(thrift);
    }
}

static gf_parquet_page read_header(gf_thrift *thrift)
{
    /* Required fields start with values that is_sound refuses. */
    gf_parquet_page page = {.type = -1,
                            .values = UINT64_MAX,
                            .stored_bytes = UINT64_MAX,
                            .raw_bytes = UINT64_MAX,
                            .definition_encoding = PARQUET_RLE,
                            .is_compressed = true};
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        page.has_crc |= id == HEADER_CRC;
        if (id == HEADER_TYPE)
            page.type = gf_thrift_int(thrift);
        else if (id == HEADER_RAW_BYTES)
            page.raw_bytes = (uint64_t)gf_thrift_int(thrift);
        else if (id == HEADER_STORED_BYTES)
            page.stored_bytes = (uint64_t)gf_thrift_int(thrift);
        else if (id == HEADER_CRC)
            page.crc = (uint32_t)gf_thrift_int(thrift);
        else if (id == HEADER_DATA || id == HEADER_DICTIONARY)
            read_details(thrift, id == HEADER_DICTIONARY, &page);
        else if (id == HEADER_DATA_V2)
            read_details_v2(thrift, &page);
        else
            gf_thrift_skip(thrift);
    }
    if (page.type == PARQUET_INDEX_PAGE)
        page.values = 0;
    return page;
}

static bool is_sound(const gf_parquet_page *page, uint64_t chunk_end)
{
    uint64_t all_sizes =
        page->values | page->stored_bytes | page->raw_bytes | page->definition_bytes | page->repetition_bytes;
    return (uint64_t)page->type <= PARQUET_DATA_PAGE_V2 && all_sizes <= INT32_MAX &&
           page->stored_bytes <= chunk_end - page->offset &&
           page->definition_bytes + page->repetition_bytes <= GF_MIN(page->stored_bytes, page->raw_bytes);
}

gf_status gf_parquet_pages_header(gf_ctx *ctx, gf_parquet_pages *pages, uint64_t offset, gf_parquet_page *out)
{
    if (offset >= pages->chunk->end)
        return gf_fail(ctx, GF_CORRUPT, "its pages hold fewer rows than the footer says");
    /* A header's length shows only by parsing it. */
    for (size_t guess = USUAL_HEADER_BYTES; guess <= MAX_HEADER_BYTES; guess *= 8) {
        gf_bytes bytes;
        GF_TRY(fetch(ctx, pages, offset, guess, guess, &bytes));
        gf_thrift thrift = gf_thrift_open(bytes.data, bytes.data + bytes.length);
        gf_parquet_page page = read_header(&thrift);
        page.offset = offset + (size_t)(thrift.at - bytes.data);
        if (!thrift.failed && is_sound(&page, pages->chunk->end)) {
            *out = page;
            return GF_OK;
        }
        if (!thrift.failed || bytes.length < guess)
            break;
    }
    return gf_fail(ctx, GF_CORRUPT, "a page header is damaged");
}

gf_status gf_parquet_pages_body(gf_ctx *ctx, gf_parquet_pages *pages, const gf_parquet_page *page,
                                gf_bytes *levels, gf_bytes *body)
{
    gf_bytes stored;
    size_t with_next_header = page->stored_bytes + USUAL_HEADER_BYTES;
    GF_TRY(fetch(ctx, pages, page->offset, page->stored_bytes, GF_MAX(with_next_header, MIN_BODY_READ_BYTES),
                 &stored));
    if (page->has_crc && libdeflate_crc32(0, stored.data, stored.length) != page->crc)
        return gf_fail(ctx, GF_CORRUPT, "a page is damaged: its checksum does not match");

    size_t level_bytes = page->repetition_bytes + page->definition_bytes;
    size_t raw_bytes = page->raw_bytes - level_bytes;
    int64_t codec = pages->chunk->codec;
    *levels = (gf_bytes){stored.data + page->repetition_bytes, page->definition_bytes};
    *body = (gf_bytes){stored.data + level_bytes, stored.length - level_bytes};
    if (codec == PARQUET_UNCOMPRESSED || !page->is_compressed || body->length == 0)
        return GF_OK;

    GF_TRY(gf_parquet_codec_check(ctx, codec, *body, raw_bytes));
    GF_TRY(make_room(ctx, &pages->raw, raw_bytes));
    GF_TRY(gf_parquet_decompress(ctx, pages->codecs, codec, *body, pages->raw, raw_bytes));
    *body = (gf_bytes){pages->raw, raw_bytes};
    return GF_OK;
}
