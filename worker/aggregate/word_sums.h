/* Adds several columns to interleaved states with one vector addition a row, where a pass for each column
 * would load and store every state several times. */
#pragma once

#include "column/column.h"

enum { GF_SUMMED_WORDS = 4, GF_SUMMED_BYTES = GF_SUMMED_WORDS * sizeof(uint64_t) };

/* What is added to four neighbouring words of each state. Starts as {0}, which adds nothing. */
typedef struct {
    const uint64_t *columns[GF_SUMMED_WORDS];
    bool is_float[GF_SUMMED_WORDS];
    bool counts_rows;    /* in the first word */
    bool outgrows_cache; /* the states do, so they are prefetched */
} gf_word_sums;

/* Sets a word to take a flat vector of float64, or of int32 whose sum cannot overflow. Nulls add zero. */
GF_CHECKED gf_status gf_word_sums_set(gf_ctx *ctx, gf_word_sums *sums, size_t word, const gf_vector *values,
                                      size_t rows, gf_arena *scratch);
/* The words of slot s are at `words + s * stride`. At most GF_BATCH_ROWS rows. */
void gf_word_sums_add(gf_cpu cpu, const gf_word_sums *sums, char *words, size_t stride, const uint32_t *slots,
                      size_t rows);
