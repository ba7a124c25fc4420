/* Decodes the rows of one data page: definition levels, then dictionary codes or plain values. */
#pragma once

#include "column/column.h"
#include "formats/parquet/pages.h"
#include "formats/parquet/plain.h"

typedef struct {
    bool has_levels, is_coded;
    gf_rle levels, codes;
    gf_parquet_plain plain;
} gf_parquet_page_decoder;

/* Borrows what gf_parquet_pages_body gave. */
GF_CHECKED gf_status gf_parquet_page_decoder_open(gf_ctx *ctx, const gf_parquet_column *column,
                                                  const gf_parquet_page *page, gf_bytes levels, gf_bytes body,
                                                  gf_parquet_page_decoder *out);
GF_CHECKED gf_status gf_parquet_page_decoder_skip(gf_ctx *ctx, gf_parquet_page_decoder *decoder, size_t rows);

/* These read up to GF_BATCH_ROWS rows. */

/* Codes are checked to be below `entries`, which is the code that null rows get; a null sets `*has_nulls`.
 * `out` needs GF_RLE_OVERRUN_BYTES to spare. */
GF_CHECKED gf_status gf_parquet_page_decoder_codes(gf_ctx *ctx, gf_parquet_page_decoder *decoder, size_t rows,
                                                   size_t entries, uint32_t *out, bool *has_nulls);
/* A flat vector of the column's own type, in `scratch` or borrowed from the page. */
GF_CHECKED gf_status gf_parquet_page_decoder_values(gf_ctx *ctx, gf_parquet_page_decoder *decoder,
                                                    size_t rows, gf_arena *scratch, gf_vector *out);
