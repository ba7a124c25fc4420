/* Grows a column from vectors, copying what they borrow. */
#pragma once

#include "column/column.h"

/* Codes stay codes for as long as every vector has the same dictionary. */
typedef struct {
    gf_type type;
    gf_kind kind;
    size_t rows;
    void *data;
    uint8_t *valid;
    gf_column *dictionary;
    gf_arena *strings;
    size_t expected_rows; /* optional: room to make at the first append */
} gf_builder;

GF_CHECKED gf_status gf_builder_new(gf_ctx *ctx, gf_type type, gf_builder **out);
/* Appends the rows at `picks`, or the first `count` if that is NULL. */
GF_CHECKED gf_status gf_builder_append(gf_ctx *ctx, gf_builder *builder, const gf_vector *vector,
                                       const uint32_t *picks, size_t count);
GF_CHECKED gf_status gf_builder_append_value(gf_ctx *ctx, gf_builder *builder, gf_value value);
GF_CHECKED gf_status gf_builder_append_column(gf_ctx *ctx, gf_builder *builder, const gf_column *column,
                                              size_t first, size_t rows);
/* Turns the codes so far into values. */
GF_CHECKED gf_status gf_builder_flatten(gf_ctx *ctx, gf_builder *builder);
/* The rows so far; valid until the next append. */
gf_vector gf_builder_vector(const gf_builder *builder);
/* Hands the rows over and leaves the builder empty. */
GF_CHECKED gf_status gf_builder_finish(gf_ctx *ctx, gf_builder *builder, gf_column **out);
