/* Links the ranks of an MPI job. Worker n is rank n, and the coordinator is on rank 0.
 *
 * MPI's own waits spin, which would take a core from the worker. So one thread receives, and sleeps between
 * polls. Ranks on one host also ring each other's doorbell in shared memory, and need no polling. */
#pragma once

#include "transport/mpi_module.h"
#include "transport/router.h"

/* Every rank frees it together. That closes the router, and returns once nothing is in flight. */
typedef struct gf_mpi_link gf_mpi_link;

/* Every rank calls this together, and must end the job if it fails. `compress` says, per rank, whether
 * blocks for it are compressed. Received blocks come from `pool`. */
GF_CHECKED gf_status gf_mpi_link_start(gf_ctx *ctx, gf_router *router, gf_pool *pool, const gf_mpi *mpi,
                                       gf_mpi_world *world, const bool *compress, gf_mpi_link **out);
/* Returns once rank 0 has begun to free its link. */
void gf_mpi_link_wait(gf_mpi_link *link);
