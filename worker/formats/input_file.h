/* A regular file, open for reading at any offset. Errors do not name it: callers do. */
#pragma once

#include "base/memory.h"

/* What tells one state of a file from another. */
typedef struct {
    uint64_t bytes;
    int64_t modified_ns;
} gf_file_stamp;

typedef struct {
    char *path;
    int descriptor;
    gf_file_stamp stamp; /* when it was opened */
} gf_input_file;

GF_CHECKED gf_status gf_file_stamp_read(gf_ctx *ctx, const char *path, gf_file_stamp *out);
/* GF_IO, saying that the file has changed, unless the two are equal. */
GF_CHECKED gf_status gf_file_stamp_require(gf_ctx *ctx, gf_file_stamp found, gf_file_stamp expected);

GF_CHECKED gf_status gf_input_file_open(gf_ctx *ctx, const char *path, gf_file_stamp expected,
                                        gf_input_file **out);
GF_CHECKED gf_status gf_input_file_read(gf_ctx *ctx, const gf_input_file *file, uint64_t offset, size_t bytes,
                                        void *out);
/* Fails if the file has been written to since it was opened. */
GF_CHECKED gf_status gf_input_file_require_unchanged(gf_ctx *ctx, const gf_input_file *file);
