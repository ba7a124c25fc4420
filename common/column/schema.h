/* Uniquely named, typed columns. Immutable once shared. */
#pragma once

#include "base/memory.h"
#include "column/type.h"

typedef struct {
    char *name;
    gf_type type;
} gf_field;

typedef struct {
    size_t width;
    gf_field *fields;
    uint32_t *index; /* a hash table of names, so that thousands of columns stay cheap */
    size_t index_size;
} gf_schema;

#define GF_NOT_FOUND SIZE_MAX

GF_CHECKED gf_status gf_schema_new(gf_ctx *ctx, gf_schema **out);
/* Copies the name; a repeated one is GF_INVALID. */
GF_CHECKED gf_status gf_schema_add(gf_ctx *ctx, gf_schema *schema, const char *name, gf_type type);

/* The position of exactly this name, or GF_NOT_FOUND. */
size_t gf_schema_find(const gf_schema *schema, const char *name);
/* The exact match if there is one, else the only match ignoring ASCII case, else GF_NOT_FOUND. */
size_t gf_schema_find_ignoring_case(const gf_schema *schema, const char *name);
/* gf_schema_find, with an error that suggests the nearest name. */
GF_CHECKED gf_status gf_schema_require(gf_ctx *ctx, const gf_schema *schema, const char *name, size_t *out);
/* GF_UNSUPPORTED, naming the column, if its type has no storage. */
GF_CHECKED gf_status gf_field_require_storage(gf_ctx *ctx, const gf_field *field);
