/* What a cast means, one value at a time. The vector loops in cast_loops.c are shortcuts to the same. */
#pragma once

#include "column/type.h"

/* Wide enough for the values of every integer type at once. */
typedef __int128 gf_wide;

static inline gf_wide gf_value_wide(gf_kind kind, gf_value value)
{
    return gf_kind_is_signed(kind) ? (gf_wide)value.i : (gf_wide)value.u;
}

/* False if the number is outside the range of this integer kind. */
bool gf_value_from_wide(gf_kind kind, gf_wide number, gf_value *out);

bool gf_can_convert(gf_type from, gf_type to);
/* For a value that is not null, and a target that is not string or binary. False if it does not fit. */
bool gf_value_convert(gf_type from, gf_type to, gf_value value, gf_value *out);
/* The part of gf_value_convert that reads text. */
bool gf_value_parse(gf_type type, const char *text, size_t length, gf_value *out);

enum { GF_PRINTED_BYTES = 64 };

/* Writes a value that is not null, string or binary, and returns its length. There is no terminator. */
size_t gf_value_print(gf_type type, gf_value value, char out[GF_PRINTED_BYTES]);
