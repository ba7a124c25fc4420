/* Ends flows with sinks, and runs them. A flow is not used again afterwards, except where it says. */
#pragma once

#include "stages/flow.h"

typedef struct {
    Gf__Sink sink;        /* COLLECT or PERSIST */
    bool block_per_task;  /* and a task per band, so that the output lines up with a grid source */
    bool gathers;         /* for the report */
    const gf_node *homes; /* optional: pins each task to a worker */
    uint64_t enough_rows; /* optional: stop once the first tasks have written this many */
} gf_store_options;

/* Runs the flow into new blocks. The flow stays usable. */
GF_CHECKED gf_status gf_execute_store(gf_ctx *ctx, gf_job *job, const gf_flow *flow,
                                      const gf_store_options *options, gf_grid **out);
/* The root of the flow's plan gives the keys; see Sink in control.proto. */
GF_CHECKED gf_status gf_execute_shuffle(gf_ctx *ctx, gf_job *job, const gf_flow *flow, Gf__Sink sink,
                                        size_t partitions, gf_block *splitters, gf_shuffle **out);
/* Runs a few tasks at a time and hands their blocks over, as gf_coordinator_stream says. */
GF_CHECKED gf_status gf_execute_in_waves(gf_ctx *ctx, gf_job *job, const gf_flow *flow, Gf__Sink sink,
                                         gf_grid_visitor visit, void *user);
