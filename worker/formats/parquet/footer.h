/* A Parquet file's footer. Column chunks are parsed a row group at a time, when a scan reaches them. */
#pragma once

#include "formats/input_file.h"
#include "formats/parquet/schema.h"

typedef struct {
    uint64_t first_row, rows;
    const uint8_t *chunk_list; /* within the footer's bytes */
} gf_parquet_group;

typedef struct {
    gf_parquet_schema *schema;
    uint64_t rows;
    size_t group_count; /* without the empty ones */
    gf_parquet_group *groups;
    uint8_t *bytes;
    size_t length;
    uint64_t offset; /* of the footer, and so the end of the pages */
} gf_parquet_footer;

typedef struct {
    int64_t physical, codec, values;
    uint64_t offset, end;          /* of its pages */
    int64_t null_count, nan_count; /* negative if not known */
    /* Plain values, without a length. The deprecated pair was compared as signed, whatever the type. */
    gf_bytes min, max, signed_min, signed_max;
    bool is_all_coded; /* the footer says that every data page holds dictionary codes */
} gf_parquet_chunk;

GF_CHECKED gf_status gf_parquet_footer_read(gf_ctx *ctx, const gf_input_file *file, gf_parquet_footer **out);
/* The group that holds `row`, which must be below footer->rows. */
size_t gf_parquet_footer_find_group(const gf_parquet_footer *footer, uint64_t row);
/* Fills in a chunk for each leaf. They borrow from the footer. */
GF_CHECKED gf_status gf_parquet_footer_chunks(gf_ctx *ctx, const gf_parquet_footer *footer, size_t group,
                                              gf_parquet_chunk *chunks);
