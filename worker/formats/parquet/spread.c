#include "formats/parquet/spread.h"

#include "formats/parquet/format.h"

#if GF_X86
#include <immintrin.h>
#endif

/* Without branches, which scattered nulls would defeat. */
GF_INLINE void spread_items(size_t item_bytes, const uint8_t *dense, const uint8_t *valid, size_t rows,
                            uint32_t filler, uint8_t *out)
{
    size_t word_bytes = GF_MIN(item_bytes, sizeof(uint64_t));
    for (size_t i = 0; i < rows; i++) {
        uint64_t is_valid = valid[i], mask = 0 - is_valid;
        for (size_t at = 0; at < item_bytes; at += word_bytes) {
            uint64_t word = (gf_load_u64(dense + at) & mask) | (filler & ~mask);
            memcpy(out + i * item_bytes + at, &word, word_bytes);
        }
        dense += is_valid * item_bytes;
    }
}

#if GF_X86

/* Multiplying by this gives the running sums of a word's bytes. */
#define RUNNING_SUMS UINT64_C(0x0101010101010101)

/* Eight rows a step: a row's place in `dense` is the number of valid rows before it. Returns the rows done.
 */
GF_TARGET_AVX2 static size_t spread_32_avx2(const uint8_t **dense, const uint8_t *valid, size_t rows,
                                            uint32_t filler, uint32_t *out)
{
    const uint8_t *at = *dense;
    size_t i = 0;
    for (; i + 8 <= rows; i += 8) {
        uint64_t flags = gf_load_u64(valid + i), sums = flags * RUNNING_SUMS;
        /* A null row's place gets the top bit, which the permutation ignores and the blend reads. */
        uint64_t places = (sums - flags) | (flags ^ RUNNING_SUMS) << 7;
        __m256i lanes = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((int64_t)places));
        __m256 items = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const float *)at), lanes);
        __m256 nulls = _mm256_castsi256_ps(_mm256_set1_epi32((int)filler));
        _mm256_storeu_ps((float *)(out + i), _mm256_blendv_ps(items, nulls, _mm256_castsi256_ps(lanes)));
        at += (sums >> 56) * sizeof *out;
    }
    *dense = at;
    return i;
}

/* The same for four rows a step, each as two lanes. */
GF_TARGET_AVX2 static size_t spread_64_avx2(const uint8_t **dense, const uint8_t *valid, size_t rows,
                                            uint64_t *out)
{
    const __m256i twice = _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3);
    const __m256i halves = _mm256_setr_epi32(0, 1, 0, 1, 0, 1, 0, 1);
    const uint8_t *at = *dense;
    size_t i = 0;
    for (; i + 4 <= rows; i += 4) {
        uint32_t flags = gf_load_u32(valid + i), sums = flags * (uint32_t)RUNNING_SUMS;
        uint32_t places = (sums - flags) * 2 | (flags ^ (uint32_t)RUNNING_SUMS) << 7;
        __m256i lanes = _mm256_cvtepi8_epi32(_mm_cvtsi32_si128((int)places));
        lanes = _mm256_or_si256(_mm256_permutevar8x32_epi32(lanes, twice), halves);
        __m256i items = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)at), lanes);
        _mm256_storeu_si256((__m256i *)(out + i), _mm256_andnot_si256(_mm256_srai_epi32(lanes, 31), items));
        at += (sums >> 24) * sizeof *out;
    }
    *dense = at;
    return i;
}

#endif

void gf_parquet_spread(gf_cpu cpu, size_t item_bytes, const void *dense, const uint8_t *valid, size_t rows,
                       uint32_t filler, void *out)
{
    const uint8_t *items = dense;
    size_t done = 0;
#if GF_X86
    if (cpu == GF_CPU_AVX2 && item_bytes == 4)
        done = spread_32_avx2(&items, valid, rows, filler, out);
    else if (cpu == GF_CPU_AVX2 && item_bytes == 8)
        done = spread_64_avx2(&items, valid, rows, out);
#endif
    (void)cpu;
    uint8_t *rest = (uint8_t *)out + done * item_bytes;
    switch (item_bytes) {
    case 1:
        spread_items(1, items, valid + done, rows - done, 0, rest);
        break;
    case 2:
        spread_items(2, items, valid + done, rows - done, 0, rest);
        break;
    case 4:
        spread_items(4, items, valid + done, rows - done, filler, rest);
        break;
    case 8:
        spread_items(8, items, valid + done, rows - done, 0, rest);
        break;
    default:
        spread_items(16, items, valid + done, rows - done, 0, rest);
    }
}
