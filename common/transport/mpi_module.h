/* The few MPI calls that gridframe makes. They are built as a module, so that only MPI jobs load libmpi.
 * Calls must not overlap. An MPI error ends the job. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GF_HOST_NAME_BYTES = 256 };

/* An MPI_Request or MPI_Win, whichever type this MPI gives them. */
typedef uint64_t gf_mpi_handle;

typedef struct {
    int rank, size;
    char host[GF_HOST_NAME_BYTES];
    gf_mpi_handle window;
} gf_mpi_world;

typedef struct {
    int rank, tag;
    size_t bytes;
} gf_mpi_frame;

typedef struct {
    /* NULL, or the reason why MPI cannot be used. */
    const char *(*open)(gf_mpi_world *world);
    void (*abort)(void);

    /* Every rank calls these together. */
    void (*close)(gf_mpi_world *world);
    void (*barrier)(void);
    void (*gather_all)(const void *own, size_t bytes, void *all);
    /* Once. Gives each rank `bytes` that its host's other ranks can reach, and sets `slots[rank]` for the
     * ranks within reach: none, if the site has turned shared windows off. */
    void (*share)(gf_mpi_world *world, size_t bytes, void **slots);

    /* These do not wait. Frames are under 2 GiB. */
    gf_mpi_handle (*send)(gf_mpi_frame frame, const void *data);
    bool (*probe)(gf_mpi_frame *out);
    gf_mpi_handle (*receive)(gf_mpi_frame frame, void *data);
    bool (*is_done)(gf_mpi_handle *request);
} gf_mpi;

extern const gf_mpi gf_mpi_module;
