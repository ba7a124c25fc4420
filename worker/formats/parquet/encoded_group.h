/* A row group between gf_parquet_encode_group and the writer: a gf_encoded_group, a gf_encoded_chunk for each
 * column, then the columns' pages. It travels between workers, so nothing in it is aligned or trusted. */
#pragma once

#include <stdint.h>

/* Columns with longer strings at either end get no bounds. */
enum { GF_MAX_BOUND_BYTES = 64 };

typedef struct {
    uint64_t rows, width;
} gf_encoded_group;

typedef struct {
    uint64_t length;
    uint8_t bytes[GF_MAX_BOUND_BYTES];
} gf_encoded_bound;

typedef struct {
    uint64_t stored_bytes, raw_bytes; /* of its pages, with their headers */
    uint64_t dictionary_bytes;        /* of its first page, or zero if it is not coded */
    uint64_t data_pages, null_count;
    uint64_t has_bounds; /* never with a NaN, which readers that prune by bounds would overlook */
    gf_encoded_bound min, max;
} gf_encoded_chunk;
