#include <sys/resource.h>

#include "engines/children.h"
#include "engines/host.h"
#include "engines/launch.h"
#include "transport/zmq_link.h"

enum { DEFAULT_WORKERS = 2 };

/* For each of its two channels, a process has a socket and a connection to a peer, and one from it. */
enum { DESCRIPTORS_PER_PEER = 6, SPARE_DESCRIPTORS = 64 };

typedef struct {
    char *folder;
    gf_children *children;
    gf_zmq_link *link;
} local_workers;

static void destroy_workers(void *object)
{
    local_workers *workers = object;
    gf_unref(workers->link);
    gf_unref(workers->children);
    if (workers->folder)
        gf_socket_folder_remove(workers->folder);
    gf_unref(workers->folder);
}

/* ZeroMQ retries for ever when it runs out of descriptors, which would look like a hang. */
static gf_status check_descriptor_limit(gf_ctx *ctx, size_t worker_count)
{
    struct rlimit limit;
    size_t needed = worker_count * DESCRIPTORS_PER_PEER + SPARE_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed)
        return gf_fail(
            ctx, GF_INVALID,
            "%zu workers need %zu open files, but the limit is %zu; use fewer, or raise 'ulimit -n'",
            worker_count, needed, (size_t)limit.rlim_cur);
    return GF_OK;
}

gf_status gf_launch_processes(gf_ctx *ctx, const gf_settings *settings, gf_runtime *runtime, void **out)
{
    size_t count = settings->workers ? settings->workers : DEFAULT_WORKERS;
    GF_TRY(check_descriptor_limit(ctx, count));
    size_t core_share = gf_host_cores() / count;
    gf_runtime_options own = {
        .placement = {.worker_count = count, .worker = GF_NO_WORKER, .has_coordinator = true},
        .threads = settings->threads ? settings->threads : GF_MAX(core_share, 1),
        .memory_bytes = gf_host_memory_budget(settings->memory_limit),
        .cpu = settings->cpu,
    };
    gf_runtime_options theirs = own;
    theirs.memory_bytes /= count;

    GF_AUTO local_workers *workers = NULL;
    GF_TRY(GF_NEW(ctx, &workers, destroy_workers));
    GF_TRY(gf_socket_folder_create(ctx, &workers->folder));
    GF_TRY(gf_children_spawn(ctx, workers->folder, &theirs, &workers->children));
    GF_TRY(gf_runtime_start(ctx, runtime, &own));
    GF_TRY(gf_zmq_link_start(ctx, runtime->router, runtime->pool, workers->folder, &workers->link));
    GF_TRY(gf_children_watch(ctx, workers->children, runtime->router));
    *out = GF_MOVE(workers);
    return GF_OK;
}
