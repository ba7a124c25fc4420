#include "engines/engine.h"

#include "engines/host.h"
#include "engines/launch.h"

struct gf_engine {
    atomic_uint interrupts;
    gf_runtime runtime;
    void *peers; /* the other processes and the link to them; freeing it stops them */
    gf_coordinator *coordinator;
};

static void destroy_engine(void *object)
{
    gf_engine *engine = object;
    gf_unref(engine->coordinator);
    gf_runtime_stop(&engine->runtime);
    gf_unref(engine->peers);
    gf_runtime_free(&engine->runtime);
}

static gf_status start_embedded(gf_ctx *ctx, gf_engine *engine, const gf_settings *settings)
{
    if (settings->workers > 1)
        return gf_fail(
            ctx, GF_INVALID,
            "the embedded engine has one worker, not %zu; set 'threads', or use the processes engine",
            settings->workers);
    gf_runtime_options options = {
        .placement = {.worker_count = 1, .worker = 0, .has_coordinator = true},
        .threads = settings->threads ? settings->threads : gf_host_cores(),
        .memory_bytes = gf_host_memory_budget(settings->memory_limit),
        .cpu = settings->cpu,
        .callers_help = true,
        .interrupts = &engine->interrupts,
    };
    return gf_runtime_start(ctx, &engine->runtime, &options);
}

static gf_engine_kind choose_engine(const gf_settings *settings)
{
    if (settings->engine != GF_ENGINE_AUTO)
        return settings->engine;
    if (gf_is_under_mpi_launcher())
        return GF_ENGINE_MPI;
    return settings->workers ? GF_ENGINE_PROCESSES : GF_ENGINE_EMBEDDED;
}

static gf_status start_workers(gf_ctx *ctx, gf_engine *engine, const gf_settings *settings)
{
    switch (choose_engine(settings)) {
    case GF_ENGINE_PROCESSES:
        return gf_launch_processes(ctx, settings, &engine->runtime, &engine->peers);
    case GF_ENGINE_MPI:
        return gf_launch_mpi(ctx, settings, &engine->interrupts, &engine->runtime, &engine->peers);
    default:
        return start_embedded(ctx, engine, settings);
    }
}

static gf_status start_coordinator(gf_ctx *ctx, gf_engine *engine, const gf_settings *settings)
{
    const gf_runtime *runtime = &engine->runtime;
    gf_coordinator_options options = {
        .worker_count = runtime->options.placement.worker_count,
        .threads_per_worker = runtime->options.threads,
        .block_rows = settings->block_rows,
        .optimize = settings->optimize,
        .helped = runtime->options.callers_help ? runtime->threads : NULL,
    };
    GF_AUTO gf_endpoint *endpoint = NULL;
    GF_TRY(gf_endpoint_new(ctx, runtime->router, GF_COORDINATOR, &endpoint));

    gf_ctx budgeted;
    gf_engine_context(engine, &budgeted);
    gf_status status = gf_coordinator_new(&budgeted, endpoint, &options, &engine->coordinator);
    return status ? gf_fail(ctx, status, "%s", budgeted.message) : GF_OK;
}

gf_status gf_engine_start(gf_ctx *ctx, const gf_settings *settings, gf_engine **out)
{
    GF_AUTO gf_engine *engine = NULL;
    GF_TRY(GF_NEW(ctx, &engine, destroy_engine));
    GF_TRY(start_workers(ctx, engine, settings));
    GF_TRY(start_coordinator(ctx, engine, settings));
    *out = GF_MOVE(engine);
    return GF_OK;
}

gf_coordinator *gf_engine_coordinator(const gf_engine *engine)
{
    return engine->coordinator;
}

void gf_engine_context(const gf_engine *engine, gf_ctx *out)
{
    *out = (gf_ctx){
        .pool = engine->runtime.pool,
        .cpu = engine->runtime.options.cpu,
        .interrupt = gf_trigger_arm(&engine->interrupts),
    };
}

void gf_engine_interrupt(gf_engine *engine)
{
    atomic_fetch_add(&engine->interrupts, 1);
}
