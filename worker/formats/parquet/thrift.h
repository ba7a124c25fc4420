/* Thrift's compact protocol, in which Parquet keeps its metadata.
 *
 * Failure is sticky in both directions: later calls do nothing, so callers check once, at the end. */
#pragma once

#include "base/text.h"
#include "formats/parquet/format.h"

typedef enum {
    GF_THRIFT_STOP,
    GF_THRIFT_TRUE,
    GF_THRIFT_FALSE,
    GF_THRIFT_I8,
    GF_THRIFT_I16,
    GF_THRIFT_I32,
    GF_THRIFT_I64,
    GF_THRIFT_DOUBLE,
    GF_THRIFT_BINARY,
    GF_THRIFT_LIST,
    GF_THRIFT_SET,
    GF_THRIFT_MAP,
    GF_THRIFT_STRUCT,
    GF_THRIFT_UUID,
} gf_thrift_type;

typedef struct {
    const uint8_t *at, *end;
    gf_thrift_type type; /* of the value at `at`; reading it as another fails */
    bool failed;
} gf_thrift;

static inline gf_thrift gf_thrift_open(const uint8_t *at, const uint8_t *end)
{
    return (gf_thrift){.at = at, .end = end, .type = GF_THRIFT_STRUCT};
}

/* Steps to a structure's next field, which the caller must then read or skip. `*id` starts as zero:
 *     for (int id = 0; gf_thrift_field(thrift, &id);) */
bool gf_thrift_field(gf_thrift *thrift, int *id);
/* Enters a list of structures and returns its length, which cannot exceed the bytes that are left. */
size_t gf_thrift_list(gf_thrift *thrift);
bool gf_thrift_bool(gf_thrift *thrift);
int64_t gf_thrift_int(gf_thrift *thrift);
gf_bytes gf_thrift_binary(gf_thrift *thrift);
void gf_thrift_skip(gf_thrift *thrift);
/* Skips a union and returns the number of the member that it holds. */
int gf_thrift_union(gf_thrift *thrift);

enum { GF_THRIFT_WRITER_DEPTH = 8 };

/* Starts as {ctx, out}, inside a structure that gf_thrift_end closes. */
typedef struct {
    gf_ctx *ctx;
    gf_text *out;
    gf_status status;
    size_t depth;
    int last_ids[GF_THRIFT_WRITER_DEPTH];
} gf_thrift_writer;

/* In place of a field's number, for an item of a list. */
enum { GF_THRIFT_ITEM = 0 };

void gf_thrift_put_bool(gf_thrift_writer *writer, int id, bool value);
void gf_thrift_put_i8(gf_thrift_writer *writer, int id, int8_t value);
void gf_thrift_put_i32(gf_thrift_writer *writer, int id, int64_t value);
void gf_thrift_put_i64(gf_thrift_writer *writer, int id, int64_t value);
void gf_thrift_put_binary(gf_thrift_writer *writer, int id, const void *data, size_t length);
void gf_thrift_put_string(gf_thrift_writer *writer, int id, const char *text);
void gf_thrift_put_list(gf_thrift_writer *writer, int id, gf_thrift_type item_type, size_t count);
/* A union whose member is an empty structure. */
void gf_thrift_put_union(gf_thrift_writer *writer, int id, int member);
void gf_thrift_begin(gf_thrift_writer *writer, int id);
void gf_thrift_end(gf_thrift_writer *writer);
