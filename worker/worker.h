/* A worker: runs the coordinator's tasks on its threads, stores blocks and serves them to its peers. */
#pragma once

#include "base/threads.h"
#include "transport/endpoint.h"

typedef struct gf_worker gf_worker;

/* Serves the endpoint, with ctx's pool and CPU level, until it is freed; freeing cancels what is running.
 * Free it before `threads`. `interrupts` is the session's counter if that is in this process, else NULL. */
GF_CHECKED gf_status gf_worker_start(gf_ctx *ctx, gf_endpoint *endpoint, gf_threads *threads,
                                     const atomic_uint *interrupts, gf_worker **out);
