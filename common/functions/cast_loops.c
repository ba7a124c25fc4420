/* Numbers pass through int64 or float64, so that there are two loops a kind and not one for each pair. */
#include "functions/cast_loops.h"

#include <float.h>
#include <math.h>

#include "functions/bits.h"
#include "functions/calendar.h"

typedef bool (*cast_loop)(const void *values, size_t rows, void *out);

/* `convert` and `doubt` are expressions of `x`. The doubts are integers, ORed together. */
#define LOOP(name, From, To, convert, doubt) \
    GF_INLINE bool name(const From *restrict values, size_t rows, To *restrict out) \
    { \
        uint64_t doubts = 0; \
        for (size_t i = 0; i < rows; i++) { \
            From x = values[i]; \
            out[i] = (To)(convert); \
            doubts |= (uint64_t)(doubt); \
        } \
        return doubts == 0; \
    } \
    GF_PER_CPU(bool, name, (const void *values, size_t rows, void *out), (values, rows, out))

#define NARROW_KINDS(X) \
    X(I8, int8_t) X(I16, int16_t) X(I32, int32_t) X(U8, uint8_t) X(U16, uint16_t) X(U32, uint32_t)
#define LOWEST(T) ((T)-1 < 1 ? -(INT64_C(1) << (8 * sizeof(T) - 1)) : 0)
#define NARROW_LOOPS(KIND, T) \
    LOOP(KIND##_to_I64, T, int64_t, x, 0) \
    LOOP(KIND##_to_F64, T, double, x, 0) \
    LOOP(I64_to_##KIND, int64_t, T, x, ((uint64_t)x - (uint64_t)LOWEST(T)) >> (8 * sizeof(T)))

/* Adding to a magnitude's bits carries into the sign bit if it is at least `limit`, or NaN. */
GF_INLINE uint64_t reaches(double x, double limit)
{
    return (gf_double_bits(fabs(x)) + (UINT64_C(1) << 63) - gf_double_bits(limit)) >> 63;
}

NARROW_KINDS(NARROW_LOOPS)
LOOP(change_sign, uint64_t, uint64_t, x, x >> 63)
LOOP(F32_to_I64, float, int64_t, gf_small_double_to_int64(x), reaches(x, 0x1p51))
LOOP(F64_to_I64, double, int64_t, gf_small_double_to_int64(x), reaches(x, 0x1p51))
LOOP(I64_to_F64, int64_t, double, gf_int64_to_double(x), 0)
LOOP(U64_to_F64, uint64_t, double, x, 0)
LOOP(F32_to_F64, float, double, x, 0)
LOOP(F64_to_F32, double, float, x, reaches(x, FLT_MAX) ^ reaches(x, INFINITY))
LOOP(I64_to_F32, int64_t, float, x, 0)
LOOP(F64_to_bool, double, uint8_t, x != 0, 0)

#define LEVELS(name) \
    { \
        name##_base, name##_avx2 \
    }
#define NARROW_ENTRIES(KIND, T) \
    [GF_##KIND][GF_I64] = LEVELS(KIND##_to_I64), \
    [GF_##KIND][GF_F64] = LEVELS(KIND##_to_F64), [GF_I64][GF_##KIND] = LEVELS(I64_to_##KIND),

static const cast_loop loops[GF_KIND_COUNT][GF_KIND_COUNT][GF_CPU_COUNT] = {
    [GF_U64][GF_I64] = LEVELS(change_sign), [GF_I64][GF_U64] = LEVELS(change_sign),
    [GF_F32][GF_I64] = LEVELS(F32_to_I64),  [GF_F64][GF_I64] = LEVELS(F64_to_I64),
    [GF_I64][GF_F64] = LEVELS(I64_to_F64),  [GF_U64][GF_F64] = LEVELS(U64_to_F64),
    [GF_F32][GF_F64] = LEVELS(F32_to_F64),  [GF_F64][GF_F32] = LEVELS(F64_to_F32),
    [GF_I64][GF_F32] = LEVELS(I64_to_F32),  NARROW_KINDS(NARROW_ENTRIES)};

/* Rows that pass through an intermediate form at a time. */
enum { STEP_ROWS = 512 };

static bool multiply(const int64_t *values, size_t rows, int64_t factor, int64_t *out)
{
    bool overflow = false;
    for (size_t i = 0; i < rows; i++)
        overflow |= __builtin_mul_overflow(values[i], factor, &out[i]);
    return !overflow;
}

static bool cast_temporal(gf_cpu cpu, gf_type from, gf_type to, const void *values, size_t rows, void *out)
{
    int64_t days[STEP_ROWS];
    if (from.id == GF_TYPE_DATE)
        return loops[GF_I32][GF_I64][cpu](values, rows, days) &&
               multiply(days, rows, gf_ticks_per_day(to.unit), out);
    if (to.id == GF_TYPE_DATE) {
        gf_floor_divide_all(cpu, values, rows, gf_ticks_per_day(from.unit), days);
        return loops[GF_I64][GF_I32][cpu](days, rows, out);
    }
    return from.id == to.id && from.unit < to.unit &&
           multiply(values, rows, gf_unit_per_second(to.unit) / gf_unit_per_second(from.unit), out);
}

static bool cast_number(gf_cpu cpu, gf_kind from, gf_type to, const void *values, size_t rows, void *out)
{
    bool to_bool = to.id == GF_TYPE_BOOL;
    gf_kind middle = to_bool ? GF_F64 : GF_I64, target = gf_type_kind(to);
    if (!to_bool && loops[from][target][cpu])
        return loops[from][target][cpu](values, rows, out);
    int64_t between[STEP_ROWS];
    cast_loop last = to_bool ? GF_PICK(cpu, F64_to_bool) : loops[middle][target][cpu];
    if (from == middle)
        return last(values, rows, out);
    return loops[from][middle][cpu](values, rows, between) && last(between, rows, out);
}

bool gf_cast_quickly(gf_cpu cpu, gf_type from, gf_type to, const void *values, size_t rows, void *out)
{
    gf_kind source = gf_type_kind(from), target = gf_type_kind(to);
    if (source == GF_STR || target == GF_STR)
        return false;
    bool temporal = !gf_type_is_numeric(from) && from.id != GF_TYPE_BOOL;
    for (size_t first = 0; first < rows; first += STEP_ROWS) {
        const void *part = (const char *)values + first * gf_kind_bytes(source);
        void *result = (char *)out + first * gf_kind_bytes(target);
        size_t count = GF_MIN(rows - first, STEP_ROWS);
        if (!(temporal ? cast_temporal(cpu, from, to, part, count, result)
                       : cast_number(cpu, source, to, part, count, result)))
            return false;
    }
    return true;
}
