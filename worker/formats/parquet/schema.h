/* Parquet's schema elements, to and from gridframe's types. */
#pragma once

#include "column/schema.h"
#include "formats/parquet/thrift.h"

/* How a top-level field is stored. Only `type` means anything for a nested one. */
typedef struct {
    gf_type type;
    int physical;
    size_t value_bytes; /* of a plain value; zero for booleans and byte arrays */
    size_t leaf;        /* its chunk's place in a row group */
    bool is_optional;
    bool is_nested;
    bool is_in_seconds;   /* a duration, which is read as milliseconds */
    bool has_known_order; /* the footer says that its statistics follow its type's order */
} gf_parquet_column;

typedef struct {
    gf_schema *fields;
    gf_parquet_column *columns; /* one for each field */
    size_t leaf_count;
} gf_parquet_schema;

/* Reads the footer's list of elements. A name that repeats gets a suffix: a, a_1, a_2. */
GF_CHECKED gf_status gf_parquet_schema_read(gf_ctx *ctx, gf_thrift *thrift, gf_parquet_schema **out);
/* Writes that list, as the field `id`. Every type must have storage. */
void gf_parquet_schema_write(gf_thrift_writer *writer, int id, const gf_schema *schema);
/* How the writer stores a type. */
gf_parquet_column gf_parquet_column_for(gf_type type);
