/* Conversions between doubles and 64-bit integers that vectorise without AVX-512. */
#pragma once

#include "column/type.h"

GF_INLINE double gf_double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

GF_INLINE uint64_t gf_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* 2^52 + value, for a value below 2^52. */
GF_INLINE double gf_double_above_2p52(uint64_t value)
{
    return gf_double_from_bits(value | gf_double_bits(0x1p52));
}

/* Equal to a C cast: each half is placed in a mantissa exactly, and only their sum rounds. */
GF_INLINE double gf_int64_to_double(int64_t value)
{
    uint64_t bits = (uint64_t)value;
    double high = gf_double_from_bits(((bits >> 32) ^ 0x80000000U) | gf_double_bits(0x1p84));
    return (high - (0x1p84 + 0x1p63 + 0x1p52)) + gf_double_above_2p52(bits & UINT32_MAX);
}

/* Rounds half to even, for magnitudes below 2^51: the sum leaves no room in the mantissa for a fraction. */
GF_INLINE int64_t gf_small_double_to_int64(double value)
{
    return (int64_t)(gf_double_bits(value + 0x1.8p52) - gf_double_bits(0x1.8p52));
}
