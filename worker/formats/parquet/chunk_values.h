/* Splits a column, however it is stored, into what a column chunk holds. */
#pragma once

#include "column/column.h"

typedef struct {
    size_t rows, count; /* `count` of the rows are not null */
    uint8_t *valid;     /* one for each row, or NULL if none is null */
    /* Plain and without nulls: the distinct values if there are `codes`, and otherwise all `count`. */
    gf_column *values;
    uint32_t *codes;
} gf_chunk_values;

/* Finds codes only where a dictionary pays. `out` starts as {0}, and needs freeing even after a failure. */
GF_CHECKED gf_status gf_chunk_values_from(gf_ctx *ctx, const gf_column *column, gf_chunk_values *out);
void gf_chunk_values_free(gf_chunk_values *chunk);
