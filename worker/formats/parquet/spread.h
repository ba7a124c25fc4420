/* Parquet stores no value for a null. This puts each value back at its row. */
#pragma once

#include "base/ctx.h"

/* Valid rows take the next item of `dense`. Null rows take `filler` if items have four bytes, and zeros
 * otherwise. All three arrays need GF_SLACK_BYTES after them. */
void gf_parquet_spread(gf_cpu cpu, size_t item_bytes, const void *dense, const uint8_t *valid, size_t rows,
                       uint32_t filler, void *out);
