/* Parquet's hybrid of run-length encoding and bit-packing, which holds codes, levels and booleans. */
#pragma once

#include "formats/parquet/format.h"

enum {
    GF_RLE_MAX_WIDTH = 32,
    /* Decoding writes whole blocks, so outputs need this many bytes beyond their values. */
    GF_RLE_OVERRUN_BYTES = 128,
};

typedef struct {
    const uint8_t *at, *end; /* the runs after the current one */
    unsigned width;          /* in bits */
    const uint8_t *packed;   /* the current run's bits, or NULL if it repeats `value` */
    uint32_t value;
    size_t used, length; /* of the current run, in values */
} gf_rle;

/* `runs` must be followed by PARQUET_PADDING_BYTES. */
static inline gf_rle gf_rle_open(gf_bytes runs, unsigned width)
{
    return (gf_rle){.at = runs.data, .end = runs.data + runs.length, .width = width};
}

/* Plain booleans, which are one packed run without a header. */
static inline gf_rle gf_rle_open_bits(gf_bytes bits)
{
    return (gf_rle){
        .at = bits.data, .end = bits.data, .width = 1, .packed = bits.data, .length = bits.length * 8};
}

/* These return false if the data ends too soon. */
GF_CHECKED bool gf_rle_read_codes(gf_cpu cpu, gf_rle *rle, size_t count, uint32_t *out);
/* For a width of one: a byte for each value. */
GF_CHECKED bool gf_rle_read_flags(gf_cpu cpu, gf_rle *rle, size_t count, uint8_t *out);
GF_CHECKED bool gf_rle_skip(gf_rle *rle, size_t count);

/* Skips `count` values if they are all ones within one repeated run, and says whether it did. */
bool gf_rle_skip_ones(gf_rle *rle, size_t count);

uint32_t gf_codes_max(gf_cpu cpu, const uint32_t *codes, size_t count);

/* The room that gf_rle_write needs. */
size_t gf_rle_max_bytes(size_t count, unsigned width);
/* Each returns the end of what it wrote. */
uint8_t *gf_rle_write(const uint32_t *values, size_t count, unsigned width, uint8_t *out);
uint8_t *gf_rle_write_repeated(uint32_t value, size_t count, unsigned width, uint8_t *out);
/* Bit-packs without a header, padding the last group of eight with zeros. */
uint8_t *gf_rle_write_bits(const uint32_t *values, size_t count, unsigned width, uint8_t *out);
