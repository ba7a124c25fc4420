/* Order keys: 64-bit numbers that compare as their values do. Sorting, extremes, quantiles and statistics
 * work on them, so none of those needs a loop per type. */
#pragma once

#include "column/column.h"

enum { GF_ORDER_KEY_STRING_BYTES = 7 };

/* The next seven bytes from `depth` on, then how many remain (at most eight). Strings with equal keys are
 * equal unless gf_string_key_continues. */
static inline uint64_t gf_string_order_key(const gf_string *string, size_t depth)
{
    size_t left = string->length - depth;
    uint64_t bytes = 0;
    if (left >= sizeof bytes || (depth == 0 && string->length <= GF_STRING_INLINE_BYTES))
        memcpy(&bytes, gf_string_data(string) + depth, sizeof bytes);
    else
        memcpy(&bytes, gf_string_data(string) + depth, left);
    return (__builtin_bswap64(bytes) & ~(uint64_t)0xff) | GF_MIN(left, sizeof bytes);
}

static inline bool gf_string_key_continues(uint64_t key)
{
    return (key & 0xff) > GF_ORDER_KEY_STRING_BYTES;
}

/* A flat GF_U64 vector in `scratch`, with the input's nulls. */
GF_CHECKED gf_status gf_order_keys(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch,
                                   gf_vector *out);
/* The number that a key stands for. */
gf_value gf_order_key_value(gf_kind kind, uint64_t key);

/* The same for many keys, as values of that kind. */
void gf_order_key_values(gf_kind kind, const uint64_t *keys, size_t count, void *out);

/* Empty while `low` is above `high`. */
typedef struct {
    uint64_t low, high;
} gf_key_bounds;

#define GF_NO_BOUNDS ((gf_key_bounds){UINT64_MAX, 0})

/* Widens the bounds to the order keys of a flat, numeric vector's valid rows. */
void gf_key_bounds_cover(gf_cpu cpu, gf_key_bounds *bounds, const gf_vector *vector, size_t rows);
