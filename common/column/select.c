#include "column/select.h"

#include <string.h>

#if GF_X86
#include <immintrin.h>
#endif

/* Unrolled by hand: hardware gathers are no faster than scalar loads on common CPUs. */
#define GATHER(T) \
    do { \
        const T *restrict from = items; \
        T *restrict to = out; \
        _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++) to[i] = from[picks[i]]; \
    } while (0)

typedef struct {
    uint64_t words[2];
} sixteen_bytes;

void gf_gather(size_t item_bytes, const void *items, const uint32_t *picks, size_t count, void *out)
{
    switch (item_bytes) {
    case 1:
        GATHER(uint8_t);
        break;
    case 2:
        GATHER(uint16_t);
        break;
    case 4:
        GATHER(uint32_t);
        break;
    case 8:
        GATHER(uint64_t);
        break;
    case 16:
        GATHER(sixteen_bytes);
        break;
    default: /* a constant column has no bytes */
        break;
    }
}

static size_t select_from(const uint8_t *mask, size_t first, size_t rows, uint32_t *picks)
{
    size_t count = 0;
    for (size_t i = first; i < rows; i++) {
        picks[count] = (uint32_t)i;
        count += mask[i];
    }
    return count;
}

#if GF_X86
enum { REGISTER_ITEMS = 16 };

#define LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define STORE(address, value) _mm256_storeu_si256((__m256i *)(address), value)

/* Each returns how many rows it did. */
GF_TARGET_AVX2 static size_t look_up_bytes(const void *table, const uint32_t *picks, size_t count,
                                           uint8_t *out)
{
    const __m256i items = _mm256_broadcastsi128_si256(_mm_loadu_si128(table));
    const __m256i unpack_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i low = _mm256_packus_epi32(LOAD(picks + i), LOAD(picks + i + 8));
        __m256i high = _mm256_packus_epi32(LOAD(picks + i + 16), LOAD(picks + i + 24));
        __m256i found = _mm256_shuffle_epi8(items, _mm256_packus_epi16(low, high));
        STORE(out + i, _mm256_permutevar8x32_epi32(found, unpack_order));
    }
    return i;
}

GF_TARGET_AVX2 static size_t look_up_words(const uint32_t *table, const uint32_t *picks, size_t count,
                                           uint32_t *out)
{
    const __m256 low = _mm256_castsi256_ps(LOAD(table)), high = _mm256_castsi256_ps(LOAD(table + 8));
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i eight = LOAD(picks + i);
        __m256 is_high = _mm256_castsi256_ps(_mm256_slli_epi32(eight, 28));
        __m256 found = _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, eight),
                                        _mm256_permutevar8x32_ps(high, eight), is_high);
        STORE(out + i, _mm256_castps_si256(found));
    }
    return i;
}

/* For each eight mask bits, the positions of the set ones, a byte each. */
#define POSITION(bits, i) \
    ((uint64_t)((bits) >> (i)&1) * (i) << 8 * __builtin_popcount((bits) & ((1 << (i)) - 1)))
#define POSITIONS(b) \
    (POSITION(b, 1) | POSITION(b, 2) | POSITION(b, 3) | POSITION(b, 4) | POSITION(b, 5) | POSITION(b, 6) | \
     POSITION(b, 7))
#define POSITIONS_4(b) POSITIONS(b), POSITIONS((b) + 1), POSITIONS((b) + 2), POSITIONS((b) + 3)
#define POSITIONS_16(b) POSITIONS_4(b), POSITIONS_4((b) + 4), POSITIONS_4((b) + 8), POSITIONS_4((b) + 12)
#define POSITIONS_64(b) \
    POSITIONS_16(b), POSITIONS_16((b) + 16), POSITIONS_16((b) + 32), POSITIONS_16((b) + 48)
static const uint64_t set_positions[256] = {POSITIONS_64(0), POSITIONS_64(64), POSITIONS_64(128),
                                            POSITIONS_64(192)};

GF_TARGET_AVX2 GF_INLINE uint32_t mask_bits(const uint8_t *mask)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(LOAD(mask), 7));
}

GF_TARGET_AVX2 GF_INLINE __m256i positions_of(uint8_t bits)
{
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&set_positions[bits]));
}

GF_TARGET_AVX2 static size_t select_avx2(const uint8_t *mask, size_t rows, uint32_t *picks)
{
    size_t count = 0, row = 0;
    for (; row + 32 <= rows; row += 32) {
        uint32_t bits = mask_bits(mask + row);
        if (bits == 0)
            continue;
        for (size_t part = 0; part < 32; part += 8, bits >>= 8) {
            STORE(picks + count,
                  _mm256_add_epi32(positions_of((uint8_t)bits), _mm256_set1_epi32((int)(row + part))));
            count += (size_t)__builtin_popcount(bits & 0xff);
        }
    }
    return count + select_from(mask, row, rows, picks + count);
}

GF_TARGET_AVX2 static void compact_words(const uint8_t *mask, size_t rows, const uint32_t *items,
                                         uint32_t *out)
{
    size_t row = 0;
    for (; row + 32 <= rows; row += 32) {
        uint32_t bits = mask_bits(mask + row);
        for (size_t part = 0; part < 32; part += 8, bits >>= 8) {
            STORE(out, _mm256_permutevar8x32_epi32(LOAD(items + row + part), positions_of((uint8_t)bits)));
            out += __builtin_popcount(bits & 0xff);
        }
    }
    for (; row < rows; out += mask[row++])
        *out = items[row];
}
#endif

void gf_look_up(gf_cpu cpu, size_t item_bytes, const void *items, size_t item_count, const uint32_t *picks,
                size_t count, void *out)
{
    size_t done = 0;
#if GF_X86
    if (cpu == GF_CPU_AVX2 && item_count > 0 && item_count <= REGISTER_ITEMS &&
        (item_bytes == 1 || item_bytes == 4)) {
        uint32_t table[REGISTER_ITEMS] = {0};
        memcpy(table, items, item_count * item_bytes);
        done = item_bytes == 1 ? look_up_bytes(table, picks, count, out)
                               : look_up_words(table, picks, count, out);
    }
#endif
    (void)cpu, (void)item_count;
    gf_gather(item_bytes, items, picks + done, count - done, (char *)out + done * item_bytes);
}

size_t gf_mask_select(gf_cpu cpu, const uint8_t *mask, size_t rows, uint32_t *picks)
{
#if GF_X86
    if (cpu == GF_CPU_AVX2)
        return select_avx2(mask, rows, picks);
#endif
    (void)cpu;
    return select_from(mask, 0, rows, picks);
}

bool gf_mask_compact(gf_cpu cpu, const uint8_t *mask, size_t rows, size_t item_bytes, const void *items,
                     void *out)
{
#if GF_X86
    if (cpu == GF_CPU_AVX2 && item_bytes == sizeof(uint32_t)) {
        compact_words(mask, rows, items, out);
        return true;
    }
#endif
    (void)cpu, (void)mask, (void)rows, (void)item_bytes, (void)items, (void)out;
    return false;
}

/* Sums in bytes, which vectorises best, over runs too short to overflow one. */
GF_INLINE size_t count_ones(const uint8_t *mask, size_t rows)
{
    enum { RUN = 224 };
    size_t count = 0;
    for (size_t first = 0; first < rows; first += RUN) {
        uint8_t ones = 0;
        size_t end = GF_MIN(first + RUN, rows);
        for (size_t i = first; i < end; i++)
            ones += mask[i];
        count += ones;
    }
    return count;
}
GF_PER_CPU(size_t, count_ones, (const uint8_t *mask, size_t rows), (mask, rows))

size_t gf_mask_count(gf_cpu cpu, const uint8_t *mask, size_t rows)
{
    return GF_PICK(cpu, count_ones)(mask, rows);
}
