/* Arrow's format strings, and how the layouts that they name differ from gridframe's. */
#pragma once

#include "column/type.h"

typedef enum {
    GF_ARROW_NULLS,       /* no buffers */
    GF_ARROW_BITS,        /* a bit a value */
    GF_ARROW_SAME,        /* as gridframe stores it */
    GF_ARROW_RESCALED,    /* integers of another width or unit */
    GF_ARROW_OFFSETS,     /* strings, end to end */
    GF_ARROW_VIEWS,       /* strings, as 16-byte views */
    GF_ARROW_FIXED_BYTES, /* strings of one length */
} gf_arrow_layout;

typedef struct {
    gf_type type;
    gf_arrow_layout layout;
    size_t item_bytes;           /* of a rescaled integer, an offset or a fixed-length string */
    int64_t multiplier, divisor; /* from a rescaled integer to gridframe's unit */
} gf_arrow_type;

/* GF_UNSUPPORTED, naming the type, if gridframe cannot store it. */
GF_CHECKED gf_status gf_arrow_type_parse(gf_ctx *ctx, const char *format, gf_arrow_type *out);

typedef struct {
    char text[sizeof "tsu:" + GF_ZONE_BYTES];
} gf_arrow_format;

/* The format that a storable type is exported in. */
gf_arrow_format gf_arrow_format_of(gf_type type);
