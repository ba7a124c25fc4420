/* Runs of neighbouring rows with equal keys, within a batch that has rows. */
#pragma once

#include "column/column.h"

/* Lists each run's first row and then `rows`, and returns the number of runs. `starts` needs room for
 * `rows` and slack. */
size_t gf_runs_find(gf_cpu cpu, const gf_vector *keys, size_t key_count, size_t rows, uint32_t *starts);
/* Gives each row its run's value. */
void gf_runs_fill(gf_cpu cpu, const uint32_t *starts, const uint32_t *values, size_t count, uint32_t *out);
