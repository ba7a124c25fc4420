/* Expands the paths and globs that a query names. */
#pragma once

#include "base/arena.h"

/* Starts as {0}. `items` is a gf_alloc allocation. */
typedef struct {
    const char **items;
    size_t count;
} gf_paths;

/* Appends the pattern's matches in byte order, copied into `arena`. A path that exists, or has no wildcard,
 * is taken as it is. A glob that matches nothing is an error. */
GF_CHECKED gf_status gf_paths_expand(gf_ctx *ctx, const char *pattern, gf_arena *arena, gf_paths *paths);
void gf_paths_free(gf_paths *paths);
