/* Vector loops for the common casts. */
#pragma once

#include "column/column.h"

/* Converts every row, null or not. False if there is no loop for these types, or if some row needs a closer
 * look: the caller then converts value by value. */
bool gf_cast_quickly(gf_cpu cpu, gf_type from, gf_type to, const void *values, size_t rows, void *out);
