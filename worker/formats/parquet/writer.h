/* Writes Parquet in two steps, so that any worker can encode row groups and one joins them into a file. */
#pragma once

#include "base/text.h"
#include "column/block.h"

/* Appends a self-contained row group to `out`: its pages, and what the footer needs to know of them. */
GF_CHECKED gf_status gf_parquet_encode_group(gf_ctx *ctx, const gf_schema *schema, const gf_block *block,
                                             gf_text *out);

/* Nothing shows at the path or beside it until the commit, even if the process is killed. */
typedef struct gf_parquet_writer gf_parquet_writer;

GF_CHECKED gf_status gf_parquet_writer_new(gf_ctx *ctx, const char *path, const gf_schema *schema,
                                           gf_parquet_writer **out);
GF_CHECKED gf_status gf_parquet_writer_append(gf_ctx *ctx, gf_parquet_writer *writer, const void *group,
                                              size_t bytes);
GF_CHECKED gf_status gf_parquet_writer_commit(gf_ctx *ctx, gf_parquet_writer *writer);
