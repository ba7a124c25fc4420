/* Turns one Arrow array into a column, sharing its buffers where the layouts agree. */
#pragma once

#include "api/arrow/format.h"
#include "column/column.h"
#include "gridframe.h"

/* Some rows of an array. */
typedef struct {
    const struct ArrowArray *array;
    const void *owner; /* keeps the array unreleased; the column takes a reference if it shares anything */
    size_t first;      /* in the array's buffers, so the array's own offset is included */
    size_t rows;
} gf_arrow_rows;

/* A plain column. */
GF_CHECKED gf_status gf_arrow_import_values(gf_ctx *ctx, const gf_arrow_type *type, const gf_arrow_rows *from,
                                            gf_column **out);
/* A dictionary-coded column, from indices of type `index`. The last entry of `dictionary` is null, and is
 * not one of the array's own. */
GF_CHECKED gf_status gf_arrow_import_codes(gf_ctx *ctx, const gf_arrow_type *index, const gf_arrow_rows *from,
                                           const gf_column *dictionary, gf_column **out);
