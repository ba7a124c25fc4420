/* Reads files as batches. */
#pragma once

#include "base/threads.h"
#include "column/batch.h"
#include "plan/plan.h"
#include "plan/source.h"

/* Expands absolute paths and globs, each in name order, reads every footer and unifies the schemas.
 * If the files' fingerprint is `known_fingerprint`, no footer is read and *out is NULL. */
GF_CHECKED gf_status gf_list_files(gf_ctx *ctx, gf_threads *threads, const char *const *patterns,
                                   size_t count, uint64_t known_fingerprint, gf_listing **out);

/* One thread's reader for a scan node. It keeps its buffers, and its last file, from range to range. */
typedef struct gf_scan gf_scan;

GF_CHECKED gf_status gf_scan_new(gf_ctx *ctx, const gf_plan *node, gf_scan **out);
GF_CHECKED gf_status gf_scan_seek(gf_ctx *ctx, gf_scan *scan, const gf_file_range *range);
/* The next rows, with the node's columns and types, or NULL at the end of the range. The batch is
 * borrowed until the next call. Its ordinal is its first row's number in the file. Its ordinal is its first
 * row's number in the file. Row groups that the node's predicate rules out are skipped. */
GF_CHECKED gf_status gf_scan_next(gf_ctx *ctx, gf_scan *scan, gf_batch **out);
