/* A column chunk's dictionary page, as a column that vectors of codes can refer to. */
#pragma once

#include "column/column.h"
#include "formats/parquet/schema.h"

/* Two views of the same entries. The second has one more, which is null, and so its code is entries->rows. */
typedef struct {
    gf_column *entries, *entries_and_null;
} gf_parquet_dictionary;

/* Copies `count` plain values out of the page, widened to `type`. */
GF_CHECKED gf_status gf_parquet_dictionary_read(gf_ctx *ctx, const gf_parquet_column *column, gf_bytes page,
                                                size_t count, gf_type type, gf_parquet_dictionary *out);
void gf_parquet_dictionary_free(gf_parquet_dictionary *dictionary);
