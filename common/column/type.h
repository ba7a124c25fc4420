/* Logical types, the physical kinds that store them, and single values. */
#pragma once

#include <string.h>

#include "base/ctx.h"

/* The numbers travel in messages: append only. */
typedef enum {
    GF_TYPE_NULL,
    GF_TYPE_BOOL,
    GF_TYPE_INT8,
    GF_TYPE_INT16,
    GF_TYPE_INT32,
    GF_TYPE_INT64,
    GF_TYPE_UINT8,
    GF_TYPE_UINT16,
    GF_TYPE_UINT32,
    GF_TYPE_UINT64,
    GF_TYPE_FLOAT32,
    GF_TYPE_FLOAT64,
    GF_TYPE_STRING,
    GF_TYPE_BINARY,
    GF_TYPE_DATE,      /* int32 days since 1970 */
    GF_TYPE_TIME,      /* int64 units since midnight */
    GF_TYPE_TIMESTAMP, /* int64 units since 1970 */
    GF_TYPE_DURATION,  /* int64 units */
    /* A schema can name these, so that a file's other columns stay usable, but they have no storage. */
    GF_TYPE_DECIMAL,
    GF_TYPE_INTERVAL,
    GF_TYPE_LIST,
    GF_TYPE_STRUCT,
    GF_TYPE_MAP,
    GF_TYPE_COUNT,
} gf_type_id;

typedef enum { GF_UNIT_NONE, GF_UNIT_MILLI, GF_UNIT_MICRO, GF_UNIT_NANO } gf_unit;

enum { GF_ZONE_BYTES = 38 };

/* Plain data, passed by value. */
typedef struct {
    uint8_t id;               /* gf_type_id */
    uint8_t unit;             /* gf_unit, for time, timestamp and duration */
    char zone[GF_ZONE_BYTES]; /* a timestamp's zone, or empty */
} gf_type;

#define GF_TYPE(name) ((gf_type){.id = GF_TYPE_##name})
#define GF_TEMPORAL(name, time_unit) ((gf_type){.id = GF_TYPE_##name, .unit = GF_UNIT_##time_unit})

#define GF_SIGNED_KINDS(X) X(I8, int8_t) X(I16, int16_t) X(I32, int32_t) X(I64, int64_t)
#define GF_UNSIGNED_KINDS(X) X(U8, uint8_t) X(U16, uint16_t) X(U32, uint32_t) X(U64, uint64_t)
#define GF_INTEGER_KINDS(X) GF_SIGNED_KINDS(X) GF_UNSIGNED_KINDS(X)
#define GF_FLOAT_KINDS(X) X(F32, float) X(F64, double)
#define GF_NUMERIC_KINDS(X) GF_INTEGER_KINDS(X) GF_FLOAT_KINDS(X)

/* How values lie in memory. Booleans are GF_U8 holding 0 or 1; the null type is GF_U8, all invalid. */
typedef enum {
    GF_I8,
    GF_I16,
    GF_I32,
    GF_I64,
    GF_U8,
    GF_U16,
    GF_U32,
    GF_U64,
    GF_F32,
    GF_F64,
    GF_STR,
    GF_KIND_COUNT
} gf_kind;

enum { GF_STRING_INLINE_BYTES = 12 };

/* A 16-byte view. Short strings are inline and zero-padded, so that equal ones have equal bits; longer
 * ones keep their first four bytes in `prefix` and point at all of them. */
typedef struct __attribute__((aligned(8))) {
    uint32_t length;
    union __attribute__((packed)) {
        char inlined[GF_STRING_INLINE_BYTES];
        struct __attribute__((packed)) {
            char prefix[4];
            const char *pointer;
        };
    };
} gf_string;

/* Borrows `bytes` if they are too long to inline. */
static inline gf_string gf_string_of(const void *bytes, size_t length)
{
    gf_string string = {.length = (uint32_t)length, .inlined = {0}};
    if (length > GF_STRING_INLINE_BYTES) {
        memcpy(string.prefix, bytes, sizeof string.prefix);
        string.pointer = bytes;
    } else if (length > 0) {
        memcpy(string.inlined, bytes, length);
    }
    return string;
}

static inline const char *gf_string_data(const gf_string *string)
{
    return string->length > GF_STRING_INLINE_BYTES ? string->pointer : string->inlined;
}

enum { GF_STRING_PREFETCH_DISTANCE = 12 };

/* For loops over views whose bytes may be scattered. */
static inline void gf_string_prefetch(const gf_string *string)
{
    __builtin_prefetch(gf_string_data(string));
}

static inline bool gf_string_equal(const gf_string *a, const gf_string *b)
{
    const uint64_t *x = (const uint64_t *)a, *y = (const uint64_t *)b;
    if (x[0] != y[0])
        return false;
    return x[1] == y[1] || (a->length > GF_STRING_INLINE_BYTES && !memcmp(a->pointer, b->pointer, a->length));
}

/* Byte order, which is code point order for UTF-8. */
static inline int gf_string_compare(const gf_string *a, const gf_string *b)
{
    /* Inline bytes are zero-padded, so swapped words compare as the bytes do, with the length to break ties.
     */
    const uint64_t *x = (const uint64_t *)a, *y = (const uint64_t *)b;
    if (x[0] >> 32 != y[0] >> 32)
        return __builtin_bswap32((uint32_t)(x[0] >> 32)) < __builtin_bswap32((uint32_t)(y[0] >> 32)) ? -1 : 1;
    int order = 0;
    if (a->length > GF_STRING_INLINE_BYTES || b->length > GF_STRING_INLINE_BYTES)
        order = memcmp(gf_string_data(a), gf_string_data(b), GF_MIN(a->length, b->length));
    else if (x[1] != y[1])
        order = __builtin_bswap64(x[1]) < __builtin_bswap64(y[1]) ? -1 : 1;
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* One value, whose type is kept beside it. The member follows the kind: signed, unsigned (booleans too),
 * float, string. */
typedef struct {
    bool is_null;
    union {
        int64_t i;
        uint64_t u;
        double f;
        gf_string s;
    };
} gf_value;

static inline size_t gf_kind_bytes(gf_kind kind)
{
    static const uint8_t bytes[GF_KIND_COUNT] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8, sizeof(gf_string)};
    return bytes[kind];
}

static inline bool gf_kind_is_signed(gf_kind kind)
{
    return kind <= GF_I64;
}

static inline bool gf_kind_is_integer(gf_kind kind)
{
    return kind <= GF_U64;
}

static inline bool gf_kind_is_float(gf_kind kind)
{
    return kind == GF_F32 || kind == GF_F64;
}

gf_kind gf_type_kind(gf_type type);
bool gf_type_has_storage(gf_type type);
bool gf_type_is_integer(gf_type type);
bool gf_type_is_float(gf_type type);
bool gf_type_is_numeric(gf_type type);
bool gf_type_equal(gf_type a, gf_type b);
int64_t gf_unit_per_second(gf_unit unit);

/* The narrowest type that both widen to: for operands, join keys and the columns of several files. */
bool gf_type_common(gf_type a, gf_type b, gf_type *out);

/* As in "timestamp[us, UTC]". Use as gf_type_name(type).text within one expression. */
typedef struct {
    char text[64];
} gf_type_label;
gf_type_label gf_type_name(gf_type type);

gf_value gf_value_load(gf_kind kind, const void *data, size_t index);
/* A null stores zero bits. */
void gf_value_store(gf_kind kind, gf_value value, void *data, size_t index);
/* The engine's one order, for values that are not null: NaN equals itself and is above all else, and the
 * two zeros are equal. */
int gf_value_compare(gf_kind kind, const gf_value *a, const gf_value *b);
