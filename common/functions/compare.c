/* All six comparisons are made of "equal" and "less", by swapping the sides and negating the answer. */
#include "functions/compare.h"

#include <endian.h>

#include "functions/convert.h"

typedef enum { EQUAL, EQUAL_SCALAR, LESS, LESS_SCALAR, SCALAR_LESS, FORM_COUNT } form;

typedef void (*compare_loop)(const void *left, const void *right, size_t rows, uint8_t negate, uint8_t *out);

#define INTEGER_EQUAL(a, b) ((a) == (b))
#define INTEGER_LESS(a, b) ((a) < (b))
#define FLOAT_EQUAL(a, b) (((a) == (b)) | (((a) != (a)) & ((b) != (b))))
#define FLOAT_LESS(a, b) (!((a) >= (b)) & ((a) == (a)))
#define STRING_EQUAL(a, b) gf_string_equal(&(a), &(b))
#define STRING_LESS(a, b) string_less(&(a), &(b))

/* The first four bytes, which the view holds zero-padded, usually decide. */
GF_INLINE bool string_less(const gf_string *a, const gf_string *b)
{
    uint32_t x, y;
    memcpy(&x, a->prefix, sizeof x);
    memcpy(&y, b->prefix, sizeof y);
    return x != y ? be32toh(x) < be32toh(y) : gf_string_compare(a, b) < 0;
}

/* A step of 0 reads one value for every row. */
#define LOOP(name, T, TEST, left_step, right_step) \
    GF_INLINE void name(const T *restrict left, const T *restrict right, size_t rows, uint8_t negate, \
                        uint8_t *restrict out) \
    { \
        for (size_t i = 0; i < rows; i++) \
            out[i] = (uint8_t)TEST(left[i * (left_step)], right[i * (right_step)]) ^ negate; \
    } \
    GF_PER_CPU(void, name, (const void *left, const void *right, size_t rows, uint8_t negate, uint8_t *out), \
               (left, right, rows, negate, out))

#define LOOPS(KIND, T, FAMILY) \
    LOOP(equal_##KIND, T, FAMILY##_EQUAL, 1, 1) \
    LOOP(equal_scalar_##KIND, T, FAMILY##_EQUAL, 1, 0) \
    LOOP(less_##KIND, T, FAMILY##_LESS, 1, 1) \
    LOOP(less_scalar_##KIND, T, FAMILY##_LESS, 1, 0) \
    LOOP(scalar_less_##KIND, T, FAMILY##_LESS, 0, 1)
#define INTEGER_LOOPS(KIND, T) LOOPS(KIND, T, INTEGER)
#define FLOAT_LOOPS(KIND, T) LOOPS(KIND, T, FLOAT)

GF_INTEGER_KINDS(INTEGER_LOOPS)
GF_FLOAT_KINDS(FLOAT_LOOPS)
LOOPS(STR, gf_string, STRING)

#define LEVELS(name) \
    { \
        name##_base, name##_avx2 \
    }
#define ENTRY(KIND, T) \
    [GF_##KIND] = {LEVELS(equal_##KIND), LEVELS(equal_scalar_##KIND), LEVELS(less_##KIND), \
                   LEVELS(less_scalar_##KIND), LEVELS(scalar_less_##KIND)},

static const compare_loop loops[GF_KIND_COUNT][FORM_COUNT][GF_CPU_COUNT] = {ENTRY(STR, gf_string)
                                                                                GF_NUMERIC_KINDS(ENTRY)};

static void compare_mixed_signs(form shape, const gf_vector *left, const gf_vector *right, size_t rows,
                                uint8_t negate, uint8_t *out)
{
    const uint64_t *a = left->data, *b = right->data;
    size_t left_step = shape != SCALAR_LESS, right_step = shape != EQUAL_SCALAR && shape != LESS_SCALAR;
    for (size_t i = 0; i < rows; i++) {
        gf_wide x = gf_value_wide(left->kind, (gf_value){.u = a[i * left_step]});
        gf_wide y = gf_value_wide(right->kind, (gf_value){.u = b[i * right_step]});
        out[i] = (uint8_t)(shape < LESS ? x == y : x < y) ^ negate;
    }
}

void gf_compare(gf_cpu cpu, gf_role role, const gf_vector *left, const gf_vector *right, bool scalar,
                size_t rows, uint8_t *out)
{
    bool negate = role == GF_ROLE_NOT_EQUAL || role == GF_ROLE_LESS_EQUAL || role == GF_ROLE_GREATER_EQUAL;
    bool swap = role == GF_ROLE_GREATER || role == GF_ROLE_LESS_EQUAL;
    form shape = LESS;
    if (role == GF_ROLE_EQUAL || role == GF_ROLE_NOT_EQUAL)
        shape = scalar ? EQUAL_SCALAR : EQUAL;
    else if (scalar)
        shape = swap ? SCALAR_LESS : LESS_SCALAR;

    const gf_vector *first = swap ? right : left, *second = swap ? left : right;
    if (left->kind == right->kind)
        loops[left->kind][shape][cpu](first->data, second->data, rows, negate, out);
    else
        compare_mixed_signs(shape, first, second, rows, negate, out);
}
