#include "formats/parquet/bounds.h"

#include <math.h>

#include "formats/parquet/plain.h"
#include "functions/cast.h"

static const gf_value unknown = {.is_null = true};

/* Every writer has ordered these the same way, so their bounds need no declared order. */
static bool has_signed_order(const gf_parquet_column *column)
{
    gf_kind kind = gf_type_kind(column->type);
    return column->physical == PARQUET_BOOLEAN ||
           (column->physical <= PARQUET_DOUBLE && (gf_kind_is_signed(kind) || gf_kind_is_float(kind)));
}

static gf_bytes trusted_bound(const gf_parquet_column *column, gf_bytes bound, gf_bytes signed_bound)
{
    if (column->physical == PARQUET_INT96) /* the format defines no order for it */
        return (gf_bytes){0};
    if (has_signed_order(column))
        return bound.data ? bound : signed_bound;
    return column->has_known_order ? bound : (gf_bytes){0};
}

static gf_status decode_bound(gf_ctx *ctx, const gf_parquet_column *column, gf_bytes bound, gf_type type,
                              gf_arena *scratch, gf_value *out)
{
    gf_vector vector = {.kind = gf_type_kind(column->type)};
    *out = unknown;
    if (!bound.data || (vector.kind != GF_STR && bound.length != GF_MAX(column->value_bytes, 1)))
        return GF_OK;
    if (vector.kind == GF_STR) { /* not validated: a bound may be cut short in the middle of a character */
        *out = (gf_value){.s = gf_string_of(bound.data, bound.length)};
        return GF_OK;
    }
    gf_parquet_plain plain = gf_parquet_plain_open(column, bound);
    GF_TRY(gf_parquet_plain_read(ctx, &plain, 1, scratch, &vector.data));
    if (!gf_type_equal(column->type, type)) /* widening keeps the order */
        GF_TRY(gf_vector_cast(ctx, &vector, 1, column->type, type, scratch, &vector));
    *out = gf_vector_value(&vector, 0);
    return GF_OK;
}

static bool is_nan(const gf_value *value)
{
    return !value->is_null && isnan(value->f);
}

gf_status gf_parquet_chunk_bounds(gf_ctx *ctx, const gf_parquet_column *column, const gf_parquet_chunk *chunk,
                                  gf_type type, gf_arena *scratch, gf_statistics *out)
{
    out->null_count = chunk->null_count <= chunk->values ? chunk->null_count : -1;
    if (!column->is_optional)
        out->null_count = 0;
    GF_TRY(decode_bound(ctx, column, trusted_bound(column, chunk->min, chunk->signed_min), type, scratch,
                        &out->min));
    GF_TRY(decode_bound(ctx, column, trusted_bound(column, chunk->max, chunk->signed_max), type, scratch,
                        &out->max));

    bool is_float = gf_type_is_float(column->type);
    /* Old writers let a NaN into their comparisons, after which neither bound means anything. */
    bool is_spoiled = is_float && (is_nan(&out->min) || is_nan(&out->max));
    if (!out->min.is_null && !out->max.is_null)
        is_spoiled |= gf_value_compare(gf_type_kind(type), &out->min, &out->max) > 0;
    if (is_spoiled)
        out->min = out->max = unknown;
    /* Parquet's bounds leave NaN out, while gridframe orders it above every number. */
    if (is_float && chunk->nan_count != 0)
        out->max = unknown;
    return GF_OK;
}
