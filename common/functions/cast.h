/* Conversions between types, for readers and printers as well as the cast function. */
#pragma once

#include "base/text.h"
#include "column/column.h"

/* GF_INVALID or GF_UNSUPPORTED if there is no cast between these types. */
GF_CHECKED gf_status gf_cast_check(gf_ctx *ctx, gf_type from, gf_type to);

/* A strict cast of a flat vector of any length. The result lives in `scratch` or borrows from the input. */
GF_CHECKED gf_status gf_vector_cast(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_type from,
                                    gf_type to, gf_arena *scratch, gf_vector *out);

/* Appends a value that is not null, as a cast to string gives it. */
GF_CHECKED gf_status gf_value_format(gf_ctx *ctx, gf_type type, gf_value value, gf_text *text);
