/* The worker processes of the processes engine: starts them, watches them and ends them. */
#pragma once

#include "engines/runtime.h"

/* Freeing it ends the workers, by force if they linger, and reaps them. */
typedef struct gf_children gf_children;

/* Starts options->placement.worker_count workers, without waiting for them. */
GF_CHECKED gf_status gf_children_spawn(gf_ctx *ctx, const char *folder, const gf_runtime_options *options,
                                       gf_children **out);
/* Waits until all are listening. From then on, the router hears of the first that fails or dies. */
GF_CHECKED gf_status gf_children_watch(gf_ctx *ctx, gf_children *children, gf_router *router);
