/* Stored columns, and the borrowed vectors through which operators read them.
 *
 * Validity is a byte a row (1 valid, 0 null), or NULL when no row is null. A null slot holds any number,
 * but always a readable string. */
#pragma once

#include "base/arena.h"
#include "column/select.h"
#include "column/type.h"

/* Operators work on this many rows at a time, so that their vectors stay in the first-level caches. */
enum { GF_BATCH_ROWS = 2048 };

/* Immutable once shared. It is stored in one of three ways:
 *   plain:      `data` holds values;
 *   narrowed:   `data` holds unsigned offsets from `base`, narrower than the type (none at all if constant);
 *   dictionary: `data` holds unsigned codes into `dictionary`, and `valid` is NULL.
 * A dictionary is a plain column. Its entries may repeat, go unused or be null: a null row has the code of
 * a null entry. */
typedef struct gf_column {
    gf_type type;
    size_t rows;
    size_t item_bytes; /* of `data` */
    void *data;
    uint8_t *valid;
    uint64_t base;
    struct gf_column *dictionary;
    /* References that keep `data`, `valid` and the bytes of long strings alive. Any may be NULL. */
    void *data_owner, *valid_owner, *string_owner;
    atomic_size_t null_entries; /* where a dictionary's nulls are, found on first use */
    _Atomic(uint64_t *) hashes; /* of a dictionary's entries, filled on first use */
} gf_column;

/* A borrowed run of rows, whose count and logical type the holder knows. With a dictionary, `data` holds
 * uint32_t codes and `valid` is NULL; otherwise it is flat. Loops must not read past its rows, because it
 * may point into imported memory, which has no slack. */
typedef struct {
    gf_kind kind;
    const void *data;
    const uint8_t *valid;
    const gf_column *dictionary;
} gf_vector;

/* A plain column with no buffers, for a caller that brings its own. */
GF_CHECKED gf_status gf_column_shell(gf_ctx *ctx, gf_type type, size_t rows, gf_column **out);
/* A plain column with uninitialised `data` and, if `nullable`, `valid`. */
GF_CHECKED gf_status gf_column_new(gf_ctx *ctx, gf_type type, size_t rows, bool nullable, gf_column **out);
/* Shares the buffers. */
GF_CHECKED gf_status gf_column_slice(gf_ctx *ctx, const gf_column *column, size_t first, size_t rows,
                                     gf_column **out);
/* The same codes into another dictionary or, with NULL, as uint32 values. It also takes such values. */
GF_CHECKED gf_status gf_column_with_dictionary(gf_ctx *ctx, const gf_column *codes,
                                               const gf_column *dictionary, gf_column **out);
/* The given rows, stored the same way. */
GF_CHECKED gf_status gf_column_take(gf_ctx *ctx, const gf_column *column, const uint32_t *picks, size_t count,
                                    gf_column **out);
/* The same values as a plain column; shared if it already is one. */
GF_CHECKED gf_status gf_column_decode(gf_ctx *ctx, const gf_column *column, gf_column **out);
/* Borrows rows, widening narrow storage into `scratch`. */
GF_CHECKED gf_status gf_column_read(gf_ctx *ctx, const gf_column *column, size_t first, size_t rows,
                                    gf_arena *scratch, gf_vector *out);
/* All of a plain column. */
gf_vector gf_column_vector(const gf_column *column);
gf_value gf_column_value(const gf_column *column, size_t row);
bool gf_column_is_plain(const gf_column *column);
/* Its own buffers, without a dictionary, which is usually shared. */
size_t gf_column_bytes(const gf_column *column);

/* In these, results live in `scratch` or borrow from the input, and `out` may be the input. */

/* Looks codes up in their dictionary; a flat vector is returned as it is. */
GF_CHECKED gf_status gf_vector_flatten(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch,
                                       gf_vector *out);
/* The given rows; codes stay codes. */
GF_CHECKED gf_status gf_vector_take(gf_ctx *ctx, const gf_vector *vector, const uint32_t *picks, size_t count,
                                    gf_arena *scratch, gf_vector *out);
size_t gf_vector_item_bytes(const gf_vector *vector);
gf_vector gf_vector_skip(const gf_vector *vector, size_t rows);
gf_value gf_vector_value(const gf_vector *vector, size_t row);

/* Which rows are not null, or NULL if all are, without looking the values up. */
GF_CHECKED gf_status gf_vector_validity(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch,
                                        const uint8_t **out);
