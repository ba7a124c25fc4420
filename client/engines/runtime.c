#include "engines/runtime.h"

static gf_status start_worker(gf_ctx *ctx, gf_runtime *runtime)
{
    const gf_runtime_options *options = &runtime->options;
    GF_AUTO gf_endpoint *endpoint = NULL;
    GF_TRY(gf_endpoint_new(ctx, runtime->router, options->placement.worker, &endpoint));
    GF_TRY(gf_threads_new(ctx, options->threads, options->callers_help, &runtime->threads));
    return gf_worker_start(ctx, endpoint, runtime->threads, options->interrupts, &runtime->worker);
}

gf_status gf_runtime_start(gf_ctx *ctx, gf_runtime *runtime, const gf_runtime_options *options)
{
    runtime->options = *options;
    runtime->pool = gf_pool_open(options->memory_bytes);
    if (!runtime->pool)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory while starting the engine");
    GF_TRY(gf_router_new(ctx, options->placement, &runtime->router));
    if (options->placement.worker == GF_NO_WORKER)
        return GF_OK;

    gf_ctx budgeted = {.pool = runtime->pool, .cpu = options->cpu};
    gf_status status = start_worker(&budgeted, runtime);
    return status ? gf_fail(ctx, status, "%s", budgeted.message) : GF_OK;
}

void gf_runtime_stop(gf_runtime *runtime)
{
    /* First, so that no task keeps waiting for a peer that has already gone. */
    if (runtime->router)
        gf_router_close(runtime->router);
    gf_clear(&runtime->worker);
    gf_clear(&runtime->threads);
}

void gf_runtime_free(gf_runtime *runtime)
{
    gf_clear(&runtime->router);
    if (runtime->pool)
        gf_pool_close(GF_MOVE(runtime->pool));
}
