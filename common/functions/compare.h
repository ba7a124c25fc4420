/* Row-by-row comparison of two flat vectors, in the engine's one order. */
#pragma once

#include "functions/function.h"

/* Writes 0 or 1 for each row, ignoring validity. `role` is one of the six comparisons. The kinds are the
 * same, or int64 and uint64. With `scalar`, `right` has a single row. */
void gf_compare(gf_cpu cpu, gf_role role, const gf_vector *left, const gf_vector *right, bool scalar,
                size_t rows, uint8_t *out);
