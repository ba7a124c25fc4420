/* Reads the pages of a column chunk, one at a time, into buffers that it keeps. */
#pragma once

#include "formats/parquet/codec.h"
#include "formats/parquet/footer.h"

typedef struct {
    int64_t type, encoding, definition_encoding;
    uint64_t values; /* rows, nulls included, or a dictionary's entries */
    uint64_t offset; /* of the body */
    uint64_t stored_bytes, raw_bytes;
    uint64_t repetition_bytes, definition_bytes; /* version 2 keeps its levels apart, uncompressed */
    bool is_compressed, has_crc;
    uint32_t crc;
} gf_parquet_page;

/* Starts as {.codecs = ...}. */
typedef struct {
    gf_parquet_codecs *codecs;
    const gf_input_file *file;
    const gf_parquet_chunk *chunk;
    uint8_t *window; /* a stretch of the chunk, as stored */
    uint64_t window_offset;
    size_t window_bytes;
    uint8_t *raw; /* the last body that was decompressed */
} gf_parquet_pages;

/* Both are borrowed until the next start. */
void gf_parquet_pages_start(gf_parquet_pages *pages, const gf_input_file *file,
                            const gf_parquet_chunk *chunk);
void gf_parquet_pages_free(gf_parquet_pages *pages);

/* Reads the header at `offset`, and little else. The next one follows the page's body. */
GF_CHECKED gf_status gf_parquet_pages_header(gf_ctx *ctx, gf_parquet_pages *pages, uint64_t offset,
                                             gf_parquet_page *out);
/* Reads and decompresses a body. Only a version 2 page has separate `levels`. Both results are padded, and
 * last until the next call of either function. */
GF_CHECKED gf_status gf_parquet_pages_body(gf_ctx *ctx, gf_parquet_pages *pages, const gf_parquet_page *page,
                                           gf_bytes *levels, gf_bytes *body);
