/* Stages as text, for explain and for a job's report. */
#pragma once

#include "stages/flow.h"

/* The source, each step and the sink, with `separator` between them. */
GF_CHECKED gf_status gf_describe_stage(gf_ctx *ctx, const gf_flow *flow, const Gf__Stage *stage,
                                       const char *separator, gf_text *text);
