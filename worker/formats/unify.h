/* One schema for several files. */
#pragma once

#include "column/schema.h"

typedef struct {
    const char *path;
    const gf_schema *schema;
} gf_file_schema;

/* Columns match by name, ignoring case; the first spelling stands and types widen. In the result,
 * gf_schema_find_ignoring_case finds each column in each file that has it, which is all that a scan needs. */
GF_CHECKED gf_status gf_unify_schemas(gf_ctx *ctx, const gf_file_schema *files, size_t count,
                                      gf_schema **out);
