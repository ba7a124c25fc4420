#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engines/companion.h"
#include "engines/host.h"
#include "engines/launch.h"
#include "transport/mpi_link.h"

/* What each rank tells the others at the start. */
typedef struct {
    char host[GF_HOST_NAME_BYTES];
    cpu_set_t cpus;
    gf_settings settings; /* rank 0's apply, since a launcher need not pass variables on to other hosts */
} rank_facts;

typedef struct {
    const gf_mpi *mpi; /* set once MPI is open */
    gf_mpi_world world;
    rank_facts *ranks;
    gf_mpi_link *link;
} mpi_job;

/* Not SLURM_PROCID, which a batch script has even when nothing launched the program. */
bool gf_is_under_mpi_launcher(void)
{
    return getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

/* Global, because some builds of MPI expect that of their own plug-ins. MPI cannot be unloaded. */
static gf_status open_mpi(gf_ctx *ctx, mpi_job *job)
{
    GF_AUTO char *path = NULL;
    GF_TRY(gf_companion_path(ctx, "mpi.so", &path));
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const gf_mpi *mpi = module ? dlsym(module, "gf_mpi_module") : NULL;
    if (!mpi)
        return gf_fail(ctx, GF_UNSUPPORTED, "the mpi engine needs gridframe to be built with MPI: %s",
                       dlerror());
    const char *problem = mpi->open(&job->world);
    if (problem)
        return gf_fail(ctx, GF_UNSUPPORTED, "cannot start the mpi engine: %s; use the embedded engine",
                       problem);
    job->mpi = mpi;
    return GF_OK;
}

static void destroy_job(void *object)
{
    mpi_job *job = object;
    gf_unref(job->link);
    if (job->mpi)
        job->mpi->close(&job->world);
    gf_unref(job->ranks);
}

/* The other ranks cannot be told in any other way, and would wait for this one for ever. */
static void end_job(void *object, const char *reason)
{
    const mpi_job *job = object;
    fprintf(stderr, "gridframe: worker %d on %s failed: %s\n", job->world.rank, job->world.host, reason);
    job->mpi->abort();
}

static gf_status introduce_ranks(gf_ctx *ctx, mpi_job *job, const gf_settings *settings)
{
    rank_facts own = {.settings = *settings};
    memcpy(own.host, job->world.host, sizeof own.host);
    sched_getaffinity(0, sizeof own.cpus, &own.cpus);
    GF_TRY(GF_ARRAY(ctx, &job->ranks, job->world.size));
    job->mpi->gather_all(&own, sizeof own, job->ranks);
    return GF_OK;
}

static bool is_neighbour(const mpi_job *job, int rank)
{
    return !strcmp(job->ranks[rank].host, job->world.host);
}

typedef struct {
    size_t ranks;       /* on this host */
    size_t rivals;      /* of them, those that may run on this rank's cores, itself included */
    size_t bound_cores; /* that any of them may run on */
} host_layout;

static host_layout survey_host(const mpi_job *job)
{
    host_layout layout = {0};
    cpu_set_t bound, shared;
    CPU_ZERO(&bound);
    for (int rank = 0; rank < job->world.size; rank++)
        if (is_neighbour(job, rank)) {
            CPU_OR(&bound, &bound, &job->ranks[rank].cpus);
            CPU_AND(&shared, &job->ranks[job->world.rank].cpus, &job->ranks[rank].cpus);
            layout.ranks++;
            layout.rivals += CPU_COUNT(&shared) > 0;
        }
    layout.bound_cores = (size_t)CPU_COUNT(&bound);
    return layout;
}

static size_t share_of_cores(const mpi_job *job, host_layout layout)
{
    size_t by_affinity = (size_t)CPU_COUNT(&job->ranks[job->world.rank].cpus) / GF_MAX(layout.rivals, 1);
    size_t by_quota = gf_host_core_quota() / GF_MAX(layout.ranks, 1);
    return GF_MAX(GF_MIN(by_affinity, by_quota), 1);
}

/* The launcher's own affinity shows what the ranks could have had. */
static void warn_of_idle_cores(host_layout layout, size_t threads_wanted)
{
    size_t usable = gf_host_cores_of(getppid());
    if (threads_wanted)
        usable = GF_MIN(usable, threads_wanted * layout.ranks);
    if (layout.bound_cores < usable)
        fprintf(stderr,
                "gridframe: the MPI launcher has bound this host's ranks to %zu of %zu cores; "
                "pass --bind-to none to mpirun to use them all\n",
                layout.bound_cores, usable);
}

static gf_status start_rank(gf_ctx *ctx, mpi_job *job, const atomic_uint *interrupts, gf_runtime *runtime)
{
    const gf_settings *settings = &job->ranks[0].settings;
    bool leads = job->world.rank == 0;
    host_layout layout = survey_host(job);
    if (leads && gf_is_under_mpi_launcher())
        warn_of_idle_cores(layout, settings->threads);
    gf_cpu best_cpu = gf_cpu_detect();
    gf_runtime_options options = {
        .placement = {(size_t)job->world.size, (gf_node)job->world.rank, .has_coordinator = leads},
        .threads = settings->threads ? settings->threads : share_of_cores(job, layout),
        .memory_bytes = gf_host_memory_budget(settings->memory_limit) / GF_MAX(layout.ranks, 1),
        .cpu = GF_MIN(settings->cpu, best_cpu),
        .interrupts = leads ? interrupts : NULL,
    };
    GF_TRY(gf_runtime_start(ctx, runtime, &options));
    if (!leads)
        gf_router_on_loss(runtime->router, end_job, job);

    GF_AUTO bool *compress = NULL;
    GF_TRY(GF_ARRAY(ctx, &compress, job->world.size));
    for (int rank = 0; rank < job->world.size; rank++)
        compress[rank] = !is_neighbour(job, rank);
    return gf_mpi_link_start(ctx, runtime->router, runtime->pool, job->mpi, &job->world, compress,
                             &job->link);
}

/* Success, even if the job fails: the launcher then returns rank 0's status. */
_Noreturn static void serve_and_exit(mpi_job *job, gf_runtime *runtime)
{
    gf_mpi_link_wait(job->link);
    gf_runtime_stop(runtime);
    gf_unref(job);
    gf_runtime_free(runtime);
    exit(EXIT_SUCCESS);
}

gf_status gf_launch_mpi(gf_ctx *ctx, const gf_settings *settings, const atomic_uint *interrupts,
                        gf_runtime *runtime, void **out)
{
    GF_AUTO mpi_job *job = NULL;
    GF_TRY(GF_NEW(ctx, &job, destroy_job));
    GF_TRY(open_mpi(ctx, job));
    if (introduce_ranks(ctx, job, settings) != GF_OK || start_rank(ctx, job, interrupts, runtime) != GF_OK)
        end_job(job, ctx->message);
    if (job->world.rank > 0)
        serve_and_exit(GF_MOVE(job), runtime);

    if (settings->workers && settings->workers != (size_t)job->world.size)
        return gf_fail(
            ctx, GF_INVALID,
            "'workers' is %zu, but under MPI each rank is a worker and there are %d; use mpirun -n %zu",
            settings->workers, job->world.size, settings->workers);
    *out = GF_MOVE(job);
    return GF_OK;
}
