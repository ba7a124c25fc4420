/* What is known of a column within a block or a row group, without reading it. */
#pragma once

#include "column/column.h"

typedef struct {
    /* Bounds on the values that are not null, in gf_value_compare's order, so a float column that may hold
     * NaN has no maximum short of NaN. A bound that is not known is null. */
    gf_value min, max;
    uint64_t rows;
    int64_t null_count; /* negative if not known */
    bool sorted;        /* known to be ascending, without nulls */
} gf_statistics;

/* String bounds borrow from the column. */
GF_CHECKED gf_status gf_column_statistics(gf_ctx *ctx, const gf_column *column, gf_statistics *out);
