/* The loops behind the arithmetic operators, for each numeric kind. */
#pragma once

#include "column/type.h"

typedef enum {
    GF_ADD,
    GF_SUBTRACT,
    GF_MULTIPLY,
    GF_DIVIDE,   /* floats only */
    GF_QUOTIENT, /* an integer divisor of zero gives any number */
    GF_REMAINDER,
    GF_NEGATE, /* this and the next ignore `right` */
    GF_ABS,
    GF_OPERATION_COUNT,
} gf_operation;

/* Computes every row, null or not, and returns whether any overflowed. */
typedef bool (*gf_arithmetic_loop)(const void *left, const void *right, size_t rows, void *out);

gf_arithmetic_loop gf_arithmetic_loop_for(gf_operation operation, gf_kind kind, gf_cpu cpu);
