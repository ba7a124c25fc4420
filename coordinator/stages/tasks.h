/* Cuts a flow's source into tasks, in row order. */
#pragma once

#include "stages/flow.h"

/* Fills in the spec's tasks, of which there is at least one, and their placement. With `band_per_task`,
 * the bands of a grid are never put together. */
GF_CHECKED gf_status gf_cut_tasks(gf_ctx *ctx, const gf_job *job, const gf_flow *flow, bool band_per_task,
                                  gf_stage_spec *spec);

/* Whether the flow will be one task, which then sees all its rows in order. */
bool gf_flow_is_one_task(const gf_job *job, const gf_flow *flow);

/* How many partitions a shuffle of about this many rows should have. */
size_t gf_partition_count(const gf_job *job, double rows);

/* The bytes of a row, before any compaction and without the contents of long strings. */
uint64_t gf_row_bytes(const gf_schema *schema);
/* How many rows of these columns a band should have. */
uint64_t gf_band_rows(const gf_coordinator *coordinator, const gf_schema *schema);
