#include "transport/mpi_module.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef union {
    gf_mpi_handle handle;
    MPI_Request request;
    MPI_Win window;
} any_handle;

_Static_assert(sizeof(any_handle) == sizeof(gf_mpi_handle), "MPI's handles must fit");

static const char *open_world(gf_mpi_world *world)
{
    int initialised = 0, level = 0, length = 0;
    MPI_Initialized(&initialised);
    if (initialised)
        return "MPI has already been initialised in this process, and it can be only once";
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED)
        return "this MPI library does not support threads";

    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(host, &length);
    *world = (gf_mpi_world){.window = (any_handle){.window = MPI_WIN_NULL}.handle};
    snprintf(world->host, sizeof world->host, "%.*s", length, host);
    MPI_Comm_rank(MPI_COMM_WORLD, &world->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world->size);
    return NULL;
}

static void abort_job(void)
{
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void close_world(gf_mpi_world *world)
{
    MPI_Win window = (any_handle){world->window}.window;
    if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    MPI_Finalize();
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void gather_all(const void *own, size_t bytes, void *all)
{
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void find_slots(MPI_Comm host, MPI_Win window, void **slots)
{
    MPI_Group neighbours, everyone;
    int count = 0;
    MPI_Comm_group(host, &neighbours);
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Group_size(neighbours, &count);
    for (int neighbour = 0; neighbour < count; neighbour++) {
        int rank = 0, unit = 0;
        MPI_Aint bytes = 0;
        MPI_Group_translate_ranks(neighbours, 1, &neighbour, everyone, &rank);
        MPI_Win_shared_query(window, neighbour, &bytes, &unit, &slots[rank]);
    }
    MPI_Group_free(&neighbours);
    MPI_Group_free(&everyone);
}

static void share(gf_mpi_world *world, size_t bytes, void **slots)
{
    MPI_Comm host;
    any_handle shared = {0};
    void *own = NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_set_errhandler(host, MPI_ERRORS_RETURN);
    if (MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, host, &own, &shared.window) ==
        MPI_SUCCESS) {
        world->window = shared.handle;
        find_slots(host, shared.window, slots);
    }
    MPI_Comm_free(&host);
}

static gf_mpi_handle start_send(gf_mpi_frame frame, const void *data)
{
    any_handle started = {0};
    MPI_Isend(data, (int)frame.bytes, MPI_BYTE, frame.rank, frame.tag, MPI_COMM_WORLD, &started.request);
    return started.handle;
}

static bool probe(gf_mpi_frame *out)
{
    MPI_Status status;
    int found = 0, bytes = 0;
    /* Open MPI looks at its queue first and at the wire second, so only a second call sees a new arrival. */
    for (int attempt = 0; attempt < 2 && !found; attempt++)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    if (!found)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    *out = (gf_mpi_frame){status.MPI_SOURCE, status.MPI_TAG, (size_t)bytes};
    return true;
}

static gf_mpi_handle start_receive(gf_mpi_frame frame, void *data)
{
    any_handle started = {0};
    MPI_Irecv(data, (int)frame.bytes, MPI_BYTE, frame.rank, frame.tag, MPI_COMM_WORLD, &started.request);
    return started.handle;
}

static bool is_done(gf_mpi_handle *request)
{
    any_handle tested = {*request};
    int done = 0;
    MPI_Test(&tested.request, &done, MPI_STATUS_IGNORE);
    *request = tested.handle;
    return done;
}

__attribute__((visibility("default"))) const gf_mpi gf_mpi_module = {
    .open = open_world,
    .abort = abort_job,
    .close = close_world,
    .barrier = barrier,
    .gather_all = gather_all,
    .share = share,
    .send = start_send,
    .probe = probe,
    .receive = start_receive,
    .is_done = is_done,
};
