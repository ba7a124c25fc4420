#include "functions/arithmetic_loops.h"

#include <math.h>

#include "functions/bits.h"

/* `result` is an expression of `a` and `b`; `overflow` may use `r` too, and is negative for a row that
 * overflowed. ORing those together vectorises, where a branch or the overflow builtins would not. */
#define LOOP(name, T, Flag, result, overflow) \
    GF_INLINE bool name(const T *restrict left, const T *restrict right, size_t rows, T *restrict out) \
    { \
        Flag flags = 0; \
        for (size_t i = 0; i < rows; i++) { \
            T a = left[i], b = right[i], r = (T)(result); \
            (void)b; \
            out[i] = r; \
            flags |= (Flag)(overflow); \
        } \
        return flags < 0; \
    }
#define VECTOR_LOOP(name, T, Flag, result, overflow) \
    LOOP(name, T, Flag, result, overflow) \
    GF_PER_CPU(bool, name, (const void *left, const void *right, size_t rows, void *out), \
               (left, right, rows, out))
/* For what no CPU level does in vectors. */
#define SCALAR_LOOP(name, T, result, overflow) \
    LOOP(name##_rows, T, int, result, overflow) \
    static bool name(const void *left, const void *right, size_t rows, void *out) \
    { \
        return name##_rows(left, right, rows, out); \
    }

#define WRAP(a, operator, b) ((uint64_t)(a) operator(uint64_t)(b))

/* The lowest number divided by -1 traps, so -1 is never used as a divisor. */
#define SIGNED_LOOPS(KIND, T) \
    VECTOR_LOOP(add_##KIND, T, T, WRAP(a, +, b), (a ^ r) & (b ^ r)) \
    VECTOR_LOOP(subtract_##KIND, T, T, WRAP(a, -, b), (a ^ b) & (a ^ r)) \
    VECTOR_LOOP(negate_##KIND, T, T, WRAP(0, -, a), a &r) \
    VECTOR_LOOP(abs_##KIND, T, T, a < 0 ? (T)WRAP(0, -, a) : a, r) \
    SCALAR_LOOP(quotient_##KIND, T, b == -1 ? (T)WRAP(0, -, a) : a / (b ? b : 1), -(b == -1 && (a & r) < 0)) \
    SCALAR_LOOP(remainder_##KIND, T, b == -1 || b == 0 ? 0 : a % b, 0)

#define UNSIGNED_LOOPS(KIND, T, Signed) \
    VECTOR_LOOP(add_##KIND, T, Signed, a + b, (a & b) | ((a | b) & ~r)) \
    VECTOR_LOOP(subtract_##KIND, T, Signed, a - b, (~a & b) | ((~a | b) & r)) \
    VECTOR_LOOP(negate_##KIND, T, Signed, WRAP(0, -, a), a | r) \
    VECTOR_LOOP(abs_##KIND, T, Signed, a, 0) \
    SCALAR_LOOP(quotient_##KIND, T, a / (b ? b : 1), 0) \
    SCALAR_LOOP(remainder_##KIND, T, a % (b ? b : 1), 0)

#define NARROW_MULTIPLY(KIND, T, Wide) VECTOR_LOOP(multiply_##KIND, T, int, (Wide)a *b, -((Wide)a * b != r))
#define WIDE_MULTIPLY(KIND, T) \
    VECTOR_LOOP(multiply_##KIND, T, int, WRAP(a, *, b), -__builtin_mul_overflow(a, b, &(T){0}))

#define FLOAT_LOOPS(KIND, T, suffix) \
    VECTOR_LOOP(add_##KIND, T, int, a + b, 0) \
    VECTOR_LOOP(subtract_##KIND, T, int, a - b, 0) \
    VECTOR_LOOP(multiply_##KIND, T, int, a *b, 0) \
    VECTOR_LOOP(divide_##KIND, T, int, a / b, 0) \
    VECTOR_LOOP(negate_##KIND, T, int, -a, 0) \
    VECTOR_LOOP(abs_##KIND, T, int, fabs##suffix(a), 0) \
    SCALAR_LOOP(quotient_##KIND, T, trunc##suffix(a / b), 0) \
    SCALAR_LOOP(remainder_##KIND, T, fmod##suffix(a, b), 0)

GF_SIGNED_KINDS(SIGNED_LOOPS)
UNSIGNED_LOOPS(U8, uint8_t, int8_t)
UNSIGNED_LOOPS(U16, uint16_t, int16_t)
UNSIGNED_LOOPS(U32, uint32_t, int32_t)
UNSIGNED_LOOPS(U64, uint64_t, int64_t)
NARROW_MULTIPLY(I8, int8_t, int32_t)
NARROW_MULTIPLY(I16, int16_t, int32_t)
NARROW_MULTIPLY(I32, int32_t, int64_t)
NARROW_MULTIPLY(U8, uint8_t, uint32_t)
NARROW_MULTIPLY(U16, uint16_t, uint32_t)
NARROW_MULTIPLY(U32, uint32_t, uint64_t)
WIDE_MULTIPLY(I64, int64_t)
WIDE_MULTIPLY(U64, uint64_t)
FLOAT_LOOPS(F32, float, f)
FLOAT_LOOPS(F64, double, )

/* Doubles divide in vectors, and for operands below 2^50 their truncated quotient is exact. False if an
 * operand is larger, or if the divisor is the -1 that can overflow. */
#define DIVISION_IN_DOUBLES(name, T, to_double, from_double, result) \
    GF_INLINE bool name##_in_doubles(const T *restrict left, const T *restrict right, size_t rows, \
                                     T *restrict out) \
    { \
        T doubts = 0; \
        for (size_t i = 0; i < rows; i++) { \
            T divisor = right[i] == 0 || right[i] == -1 ? 1 : right[i]; \
            double a = to_double(left[i]), b = to_double(divisor), quotient = trunc(a / b); \
            out[i] = from_double(result); \
            doubts |= (T)(right[i] == -1) | (T)(TOO_LARGE(left[i]) | TOO_LARGE(right[i])); \
        } \
        return doubts == 0; \
    } \
    GF_TARGET_AVX2 static bool name##_avx2(const void *left, const void *right, size_t rows, void *out) \
    { \
        return !name##_in_doubles(left, right, rows, out) && name(left, right, rows, out); \
    }
#define TOO_LARGE(x) (sizeof(x) < 8 ? 0 : ((uint64_t)(x) + (UINT64_C(1) << 50)) >> 51)

DIVISION_IN_DOUBLES(quotient_I32, int32_t, (double), (int32_t), quotient)
DIVISION_IN_DOUBLES(remainder_I32, int32_t, (double), (int32_t), a - quotient * b)
DIVISION_IN_DOUBLES(quotient_I64, int64_t, gf_int64_to_double, gf_small_double_to_int64, quotient)
DIVISION_IN_DOUBLES(remainder_I64, int64_t, gf_int64_to_double, gf_small_double_to_int64, a - quotient * b)

#define LEVELS(name) \
    { \
        name##_base, name##_avx2 \
    }
#define ENTRIES(KIND, T) \
    [GF_ADD][GF_##KIND] = LEVELS(add_##KIND), [GF_SUBTRACT][GF_##KIND] = LEVELS(subtract_##KIND), \
    [GF_MULTIPLY][GF_##KIND] = LEVELS(multiply_##KIND), [GF_NEGATE][GF_##KIND] = LEVELS(negate_##KIND), \
    [GF_ABS][GF_##KIND] = LEVELS(abs_##KIND), [GF_QUOTIENT][GF_##KIND] = {quotient_##KIND, quotient_##KIND}, \
    [GF_REMAINDER][GF_##KIND] = {remainder_##KIND, remainder_##KIND},

gf_arithmetic_loop gf_arithmetic_loop_for(gf_operation operation, gf_kind kind, gf_cpu cpu)
{
    static const gf_arithmetic_loop loops[GF_OPERATION_COUNT][GF_KIND_COUNT][GF_CPU_COUNT] = {
        [GF_DIVIDE][GF_F32] = LEVELS(divide_F32),
        [GF_DIVIDE][GF_F64] = LEVELS(divide_F64),
        GF_NUMERIC_KINDS(ENTRIES)};
    static const gf_arithmetic_loop avx2_divisions[GF_OPERATION_COUNT][GF_KIND_COUNT] = {
        [GF_QUOTIENT] = {[GF_I32] = quotient_I32_avx2, [GF_I64] = quotient_I64_avx2},
        [GF_REMAINDER] = {[GF_I32] = remainder_I32_avx2, [GF_I64] = remainder_I64_avx2},
    };
    if (cpu == GF_CPU_AVX2 && avx2_divisions[operation][kind])
        return avx2_divisions[operation][kind];
    return loops[operation][kind][cpu];
}
