/* What the coordinator knows of a set of files. Only workers open them. */
#pragma once

#include "base/arena.h"
#include "column/schema.h"

typedef struct {
    const char *path;
    uint64_t bytes;
    int64_t modified_ns;
    uint64_t rows;
    size_t group_count;
    const uint64_t *group_rows;
} gf_file;

typedef struct {
    gf_arena *arena;   /* holds all but the schema */
    gf_schema *schema; /* of all the files together */
    size_t pattern_count, file_count;
    const char **patterns;
    gf_file *files;
    uint64_t fingerprint; /* of every path, size and modification time */
} gf_listing;

/* Empty, with its arena and a copy of the patterns. */
GF_CHECKED gf_status gf_listing_new(gf_ctx *ctx, const char *const *patterns, size_t count, gf_listing **out);

/* Rows of one file, which must still have this size and modification time. */
typedef struct {
    const char *path;
    uint64_t bytes;
    int64_t modified_ns;
    uint64_t first_row, rows;
} gf_file_range;
