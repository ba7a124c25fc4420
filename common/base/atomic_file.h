/* An output file that appears whole or not at all: after an error, a kill or a full disk, the old one stands.
 */
#pragma once

#include "base/memory.h"

/* Freeing it before the commit discards what was written. */
typedef struct gf_atomic_file gf_atomic_file;

/* A symbolic link is followed, and a file that is replaced keeps its permissions. Anything at `path` other
 * than a regular file is refused. */
GF_CHECKED gf_status gf_atomic_file_new(gf_ctx *ctx, const char *path, gf_atomic_file **out);
/* Unbuffered. */
GF_CHECKED gf_status gf_atomic_file_write(gf_ctx *ctx, gf_atomic_file *file, const void *data, size_t bytes);
/* Flushes the contents to the disk, then puts them at the path. Call it once. */
GF_CHECKED gf_status gf_atomic_file_commit(gf_ctx *ctx, gf_atomic_file *file);
