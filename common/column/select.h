/* The loops that pick items out of arrays. Items have 1, 2, 4, 8 or 16 bytes, and masks a byte a row that
 * is 0 or 1. Outputs need room for every input row, and slack. */
#pragma once

#include "base/ctx.h"

/* out[i] = items[picks[i]]. It writes nothing past `count` items. */
void gf_gather(size_t item_bytes, const void *items, const uint32_t *picks, size_t count, void *out);
/* The same, but faster if there are so few items that they fit in registers. */
void gf_look_up(gf_cpu cpu, size_t item_bytes, const void *items, size_t item_count, const uint32_t *picks,
                size_t count, void *out);

/* Writes the positions of the marked rows, and returns their number. */
size_t gf_mask_select(gf_cpu cpu, const uint8_t *mask, size_t rows, uint32_t *picks);
size_t gf_mask_count(gf_cpu cpu, const uint8_t *mask, size_t rows);
/* Copies the marked rows' items without a list of positions, which is faster when most are marked.
 * False, with nothing done, if this CPU level or item size has no such loop. */
bool gf_mask_compact(gf_cpu cpu, const uint8_t *mask, size_t rows, size_t item_bytes, const void *items,
                     void *out);
