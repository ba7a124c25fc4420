/* Finds the files that are installed with gridframe: the worker program and the MPI module. */
#pragma once

#include "base/memory.h"

/* ../lib/gridframe/NAME, from the folder of the library or program that holds this code. */
GF_CHECKED gf_status gf_companion_path(gf_ctx *ctx, const char *name, char **out);
