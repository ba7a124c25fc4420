/* The engines that span several processes. Each starts `runtime` for this process, and gives an object whose
 * release stops the others. Stop the runtime before that, and free it afterwards. */
#pragma once

#include "engines/engine.h"
#include "engines/runtime.h"

GF_CHECKED gf_status gf_launch_processes(gf_ctx *ctx, const gf_settings *settings, gf_runtime *runtime,
                                         void **out);

bool gf_is_under_mpi_launcher(void);
/* Returns only on rank 0. */
GF_CHECKED gf_status gf_launch_mpi(gf_ctx *ctx, const gf_settings *settings, const atomic_uint *interrupts,
                                   gf_runtime *runtime, void **out);
