/* Loops over masks of one byte a row. Taking the pointers by value is what lets the compiler vectorise them.
 */
#pragma once

#include "column/type.h"

/* A NULL mask is all ones. */
GF_INLINE void gf_mask_copy(const uint8_t *mask, size_t rows, uint8_t *out)
{
    if (mask)
        memcpy(out, mask, rows);
    else
        memset(out, 1, rows);
}

/* A NULL mask is all ones. */
GF_INLINE void gf_mask_and(uint8_t *restrict into, const uint8_t *restrict mask, size_t rows)
{
    for (size_t i = 0; mask && i < rows; i++)
        into[i] &= mask[i];
}

/* A NULL mask is all ones. */
GF_INLINE void gf_mask_or_not(uint8_t *restrict into, const uint8_t *restrict mask, size_t rows)
{
    for (size_t i = 0; mask && i < rows; i++)
        into[i] |= mask[i] ^ 1;
}

GF_INLINE void gf_mask_or(uint8_t *restrict into, const uint8_t *restrict mask, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        into[i] |= mask[i];
}
