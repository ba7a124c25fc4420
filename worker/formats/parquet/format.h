/* The Parquet format's constants. Field numbers are named where each structure is read or written. */
#pragma once

#include <string.h>

#include "base/ctx.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are used as they lie in the file");

#define PARQUET_MAGIC "PAR1"
#define PARQUET_ENCRYPTED_MAGIC "PARE"

enum {
    PARQUET_MAGIC_BYTES = 4,
    PARQUET_TRAILER_BYTES = 8, /* the footer's length, then the magic */
    /* Decoders work in whole vectors, so this many bytes after anything that they decode must be readable. */
    PARQUET_PADDING_BYTES = 128,
};

enum {
    PARQUET_BOOLEAN,
    PARQUET_INT32,
    PARQUET_INT64,
    PARQUET_INT96,
    PARQUET_FLOAT,
    PARQUET_DOUBLE,
    PARQUET_BYTE_ARRAY,
    PARQUET_FIXED_LEN_BYTE_ARRAY,
};

enum { PARQUET_REQUIRED, PARQUET_OPTIONAL, PARQUET_REPEATED };

enum { PARQUET_PLAIN, PARQUET_PLAIN_DICTIONARY = 2, PARQUET_RLE, PARQUET_RLE_DICTIONARY = 8 };

enum { PARQUET_UNCOMPRESSED, PARQUET_SNAPPY, PARQUET_GZIP, PARQUET_ZSTD = 6 };

enum { PARQUET_DATA_PAGE, PARQUET_INDEX_PAGE, PARQUET_DICTIONARY_PAGE, PARQUET_DATA_PAGE_V2 };

/* The members of the LogicalType union. */
enum {
    PARQUET_LOGICAL_NONE,
    PARQUET_LOGICAL_STRING,
    PARQUET_LOGICAL_MAP,
    PARQUET_LOGICAL_LIST,
    PARQUET_LOGICAL_ENUM,
    PARQUET_LOGICAL_DECIMAL,
    PARQUET_LOGICAL_DATE,
    PARQUET_LOGICAL_TIME,
    PARQUET_LOGICAL_TIMESTAMP,
    PARQUET_LOGICAL_INTERVAL,
    PARQUET_LOGICAL_INTEGER,
    PARQUET_LOGICAL_NULL,
    PARQUET_LOGICAL_JSON,
    PARQUET_LOGICAL_FLOAT16 = 15,
};

/* Borrowed bytes. `data` is NULL for a field that is absent. */
typedef struct {
    const uint8_t *data;
    size_t length;
} gf_bytes;

static inline bool gf_parquet_is_coded(int64_t encoding)
{
    return encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RLE_DICTIONARY;
}

GF_INLINE uint32_t gf_load_u32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

GF_INLINE uint64_t gf_load_u64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* Reads a ULEB128 number and moves `*at` past it. False if it passes `end` or 64 bits. */
GF_INLINE bool gf_varint_read(const uint8_t **at, const uint8_t *end, uint64_t *out)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && *at < end; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            *out = value;
            return true;
        }
    }
    return false;
}

enum { GF_VARINT_BYTES = 10 };

/* Returns the end of what it wrote. */
static inline uint8_t *gf_varint_write(uint64_t value, uint8_t *out)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}
