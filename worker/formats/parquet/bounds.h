/* A column chunk's statistics, as far as they can be trusted. */
#pragma once

#include "column/statistics.h"
#include "formats/parquet/footer.h"

/* Sets `min`, `max` and `null_count`, for a column that is read as `type`. Whatever is missing or ambiguous
 * is unknown. Strings borrow from the footer. */
GF_CHECKED gf_status gf_parquet_chunk_bounds(gf_ctx *ctx, const gf_parquet_column *column,
                                             const gf_parquet_chunk *chunk, gf_type type, gf_arena *scratch,
                                             gf_statistics *out);
