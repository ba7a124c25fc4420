/* Workers open the files, and they have working directories of their own. */
#pragma once

#include "base/memory.h"

GF_CHECKED gf_status gf_absolute_path(gf_ctx *ctx, const char *path, char **out);
/* The working directory's own name is never read as a glob. */
GF_CHECKED gf_status gf_absolute_pattern(gf_ctx *ctx, const char *pattern, char **out);
