#include "column/order.h"

#include <math.h>

#define SIGN_BIT ((uint64_t)1 << 63)

GF_INLINE uint64_t float_key(double value)
{
    value += 0.0; /* negative zero becomes zero */
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t key = bits ^ ((uint64_t)((int64_t)bits >> 63) | SIGN_BIT);
    return key | -(uint64_t)(value != value);
}

#define SIGNED_KEY(value) ((uint64_t)(int64_t)(value) ^ SIGN_BIT)

#define KEYS(KIND, T, KEY) \
    case GF_##KIND: \
        for (size_t i = 0; i < rows; i++) \
            keys[i] = KEY(((const T *)data)[i]); \
        break;
#define SIGNED_KEYS(KIND, T) KEYS(KIND, T, SIGNED_KEY)
#define UNSIGNED_KEYS(KIND, T) KEYS(KIND, T, (uint64_t))
#define FLOAT_KEYS(KIND, T) KEYS(KIND, T, float_key)

GF_INLINE void make_keys(gf_kind kind, const void *restrict data, size_t rows, uint64_t *restrict keys)
{
    switch (kind) {
        GF_SIGNED_KINDS(SIGNED_KEYS)
        GF_UNSIGNED_KINDS(UNSIGNED_KEYS)
        GF_FLOAT_KINDS(FLOAT_KEYS)
    default:
        for (size_t i = 0; i < rows; i++) {
            gf_string_prefetch((const gf_string *)data + GF_MIN(i + GF_STRING_PREFETCH_DISTANCE, rows - 1));
            keys[i] = gf_string_order_key((const gf_string *)data + i, 0);
        }
    }
}
GF_PER_CPU(void, make_keys, (gf_kind kind, const void *restrict data, size_t rows, uint64_t *restrict keys),
           (kind, data, rows, keys))

gf_status gf_order_keys(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch, gf_vector *out)
{
    gf_vector flat;
    if (vector->dictionary && vector->dictionary->rows < rows / 2) {
        flat = gf_column_vector(vector->dictionary);
        GF_TRY(gf_order_keys(ctx, &flat, vector->dictionary->rows, scratch, &flat));
        return gf_vector_take(ctx, &flat, vector->data, rows, scratch, out);
    }
    uint64_t *keys = NULL;
    GF_TRY(gf_vector_flatten(ctx, vector, rows, scratch, &flat));
    GF_TRY(GF_ARENA(ctx, scratch, &keys, rows));
    GF_PICK(ctx->cpu, make_keys)(flat.kind, flat.data, rows, keys);
    *out = (gf_vector){GF_U64, keys, flat.valid};
    return GF_OK;
}

GF_INLINE double float_of_key(uint64_t key)
{
    uint64_t bits = key ^ (((uint64_t)((int64_t)~key >> 63)) | SIGN_BIT);
    double value;
    memcpy(&value, &bits, sizeof value);
    return key == UINT64_MAX ? NAN : value;
}

gf_value gf_order_key_value(gf_kind kind, uint64_t key)
{
    if (gf_kind_is_integer(kind))
        return (gf_value){.u = gf_kind_is_signed(kind) ? key ^ SIGN_BIT : key};
    return (gf_value){.f = float_of_key(key)};
}

#define VALUES(KIND, T, value) \
    case GF_##KIND: \
        for (size_t i = 0; i < count; i++) \
            ((T *)out)[i] = (T)(value); \
        break;
#define SIGNED_VALUES(KIND, T) VALUES(KIND, T, keys[i] ^ SIGN_BIT)
#define UNSIGNED_VALUES(KIND, T) VALUES(KIND, T, keys[i])
#define FLOAT_VALUES(KIND, T) VALUES(KIND, T, float_of_key(keys[i]))

void gf_order_key_values(gf_kind kind, const uint64_t *keys, size_t count, void *out)
{
    switch (kind) {
        GF_SIGNED_KINDS(SIGNED_VALUES)
        GF_UNSIGNED_KINDS(UNSIGNED_VALUES)
        GF_FLOAT_KINDS(FLOAT_VALUES)
    default:
        break;
    }
}

/* Compares in the values' own width, where vector instructions are fastest. Null rows stand in as the
 * first row, which the caller makes sure is valid. */
#define BOUNDS(KIND, T, U, LOAD, KEY) \
    case GF_##KIND: { \
        const T *values = data; \
        const U first = LOAD(values[0]); \
        U low = first, high = first; \
        for (size_t i = 0; i < rows; i++) { \
            U value = LOAD(values[i]); \
            value = !valid || valid[i] ? value : first; \
            low = GF_MIN(low, value); \
            high = GF_MAX(high, value); \
        } \
        return (gf_key_bounds){KEY(low), KEY(high)}; \
    }
#define SIGNED_FLOAT_KEY(value) ((int64_t)(float_key(value) ^ SIGN_BIT))
#define SIGNED_BOUNDS(KIND, T) BOUNDS(KIND, T, T, (T), SIGNED_KEY)
#define UNSIGNED_BOUNDS(KIND, T) BOUNDS(KIND, T, T, (T), (uint64_t))
#define FLOAT_BOUNDS(KIND, T) BOUNDS(KIND, T, int64_t, SIGNED_FLOAT_KEY, SIGNED_KEY)

/* Floats compare fastest as floats, in lanes that the compiler may not make for itself. NaN loses every
 * comparison, and is noticed apart. */
GF_INLINE gf_key_bounds double_bounds(const double *values, size_t rows)
{
    enum { LANES = 16 };
    double low[LANES], high[LANES], nan_if_any[LANES] = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        high[lane] = -(low[lane] = INFINITY);
    for (size_t first = 0; first < rows; first += LANES) {
        const double *next = values + GF_MIN(first, rows - LANES);
        for (size_t lane = 0; lane < LANES; lane++) {
            low[lane] = next[lane] < low[lane] ? next[lane] : low[lane];
            high[lane] = next[lane] > high[lane] ? next[lane] : high[lane];
            nan_if_any[lane] = next[lane] != next[lane] ? next[lane] : nan_if_any[lane];
        }
    }
    gf_key_bounds bounds = GF_NO_BOUNDS;
    for (size_t lane = 0; lane < LANES; lane++) {
        if (low[lane] <= high[lane]) {
            bounds.low = GF_MIN(bounds.low, float_key(low[lane]));
            bounds.high = GF_MAX(bounds.high, float_key(high[lane]));
        }
        bounds.high |= -(uint64_t)(nan_if_any[lane] != 0);
    }
    return bounds;
}

GF_INLINE gf_key_bounds typed_bounds(gf_kind kind, const void *data, const uint8_t *valid, size_t rows)
{
    switch (kind) {
        GF_SIGNED_KINDS(SIGNED_BOUNDS)
        GF_UNSIGNED_KINDS(UNSIGNED_BOUNDS)
        GF_FLOAT_KINDS(FLOAT_BOUNDS)
    default:
        return GF_NO_BOUNDS;
    }
}

GF_INLINE gf_key_bounds find_bounds(const gf_vector *vector, size_t rows)
{
    if (vector->kind == GF_F64 && !vector->valid && rows >= 64)
        return double_bounds(vector->data, rows);
    return vector->valid ? typed_bounds(vector->kind, vector->data, vector->valid, rows)
                         : typed_bounds(vector->kind, vector->data, NULL, rows);
}
GF_PER_CPU(gf_key_bounds, find_bounds, (const gf_vector *vector, size_t rows), (vector, rows))

void gf_key_bounds_cover(gf_cpu cpu, gf_key_bounds *bounds, const gf_vector *vector, size_t rows)
{
    size_t first = 0;
    while (vector->valid && first < rows && !vector->valid[first])
        first++;
    if (first == rows)
        return;
    gf_vector rest = gf_vector_skip(vector, first);
    gf_key_bounds found = GF_PICK(cpu, find_bounds)(&rest, rows - first);
    bounds->low = GF_MIN(bounds->low, found.low);
    bounds->high = GF_MAX(bounds->high, found.high);
}
