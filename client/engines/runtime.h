/* The part of an engine that lives in one process: its memory, its router and its worker, if it has one. */
#pragma once

#include "base/pool.h"
#include "transport/router.h"
#include "worker.h"

typedef struct {
    gf_placement placement;
    size_t threads; /* per worker */
    size_t memory_bytes;
    gf_cpu cpu;
    bool callers_help;
    const atomic_uint *interrupts; /* if the session is in this process */
} gf_runtime_options;

/* Starts as {0}. */
typedef struct {
    gf_runtime_options options;
    gf_pool *pool;
    gf_router *router;
    gf_threads *threads;
    gf_worker *worker;
} gf_runtime;

/* Call gf_runtime_stop whether or not this succeeds. */
GF_CHECKED gf_status gf_runtime_start(gf_ctx *ctx, gf_runtime *runtime, const gf_runtime_options *options);
/* Closes the router and ends the worker. The link may be freed afterwards. */
void gf_runtime_stop(gf_runtime *runtime);
/* Follows gf_runtime_stop, once the link has gone. */
void gf_runtime_free(gf_runtime *runtime);
