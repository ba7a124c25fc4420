/* Any worker encodes row groups; the first one joins them into a file, which it commits at the end. */
#pragma once

#include "stages/flow.h"

GF_CHECKED gf_status gf_write_parquet(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const char *path);
