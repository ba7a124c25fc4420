/* Real columns have many short runs, so the cost is mostly in mispredicted loop ends. Every run therefore
 * writes at least one whole block, which the next run partly overwrites. */
#include "formats/parquet/rle.h"

#if GF_X86
#include <immintrin.h>
#endif

enum {
    GROUP = 8, /* values that are packed together, in `width` bytes */
    BLOCK_CODES = GF_RLE_OVERRUN_BYTES / sizeof(uint32_t),
    MAX_VECTOR_WIDTH = 25, /* wider codes can span five bytes */
    MAX_NARROW_WIDTH = 16, /* a group fits one 128-bit load */
};

GF_INLINE uint32_t mask_of(unsigned width)
{
    return (uint32_t)((UINT64_C(1) << width) - 1);
}

GF_INLINE uint32_t packed_value(const uint8_t *packed, size_t index, unsigned width)
{
    size_t bit = index * width;
    return (uint32_t)(gf_load_u64(packed + bit / 8) >> bit % 8) & mask_of(width);
}

/* Headers of one byte and of two mix unpredictably, so they share a path without branches. */
GF_INLINE bool read_header(gf_rle *rle, uint64_t *header)
{
    uint32_t bytes = gf_load_u32(rle->at);
    if (__builtin_expect((bytes & 0x8080) == 0x8080, 0))
        return gf_varint_read(&rle->at, rle->end, header) && *header <= UINT32_MAX;
    uint32_t is_long = bytes >> 7 & 1;
    *header = (bytes & 0x7F) | (bytes >> 1 & 0x3F80 & (0 - is_long));
    rle->at += 1 + is_long;
    return rle->at <= rle->end;
}

GF_INLINE bool next_run(gf_rle *rle)
{
    uint64_t header = 0;
    if (!read_header(rle, &header)) {
        rle->at = rle->end;
        return false;
    }
    size_t bytes_left = (size_t)(rle->end - rle->at), bytes = 0;
    rle->used = 0;
    if (header & 1) {
        rle->packed = rle->at;
        rle->length = header / 2 * GROUP;
        bytes = header / 2 * rle->width;
    } else {
        rle->packed = NULL;
        rle->value = gf_load_u32(rle->at) & mask_of(rle->width);
        rle->length = header / 2;
        bytes = (rle->width + 7) / 8;
    }
    /* Some writers leave out the padding of the last packed run. */
    if (__builtin_expect(bytes > bytes_left, 0)) {
        bytes = bytes_left;
        rle->length = rle->packed ? bytes * 8 / rle->width : 0;
    }
    rle->at += bytes;
    return true;
}

/* Kernels write `count` values or more. Unpacking starts at a group. */
typedef void (*unpack_kernel)(const void *tables, const uint8_t *packed, unsigned width, size_t count,
                              void *out);
typedef void (*fill_kernel)(uint32_t value, size_t count, void *out);

/* Finishes a group that the last read stopped in. Returns the number of values. */
GF_INLINE size_t read_group_rest(gf_rle *rle, size_t count, size_t item_bytes, uint8_t *out)
{
    size_t done = 0;
    for (; rle->packed && rle->used % GROUP && rle->used < rle->length && done < count; done++) {
        uint32_t value = packed_value(rle->packed, rle->used++, rle->width);
        memcpy(out + done * item_bytes, &value, item_bytes);
    }
    return done;
}

/* Inlined with constant kernels, which makes one specialised loop for each caller. */
GF_INLINE bool read_runs(gf_rle *state, size_t count, size_t item_bytes, uint8_t *out, const void *tables,
                         unpack_kernel unpack, fill_kernel fill)
{
    gf_rle rle = *state; /* a copy stays in registers, whatever `out` may alias */
    if (item_bytes == 1)
        rle.width = 1;
    size_t done = read_group_rest(&rle, count, item_bytes, out);
    while (done < count && (rle.used < rle.length || next_run(&rle))) {
        size_t step = GF_MIN(rle.length - rle.used, count - done);
        if (rle.packed)
            unpack(tables, rle.packed + rle.used / GROUP * rle.width, rle.width, step,
                   out + done * item_bytes);
        else
            fill(rle.value, step, out + done * item_bytes);
        rle.used += step;
        done += step;
    }
    *state = rle;
    return done == count;
}

static inline void unpack_codes(const void *tables, const uint8_t *packed, unsigned width, size_t count,
                                void *out)
{
    (void)tables;
    uint32_t *codes = out;
    for (size_t i = 0; i < count; i += GROUP, packed += width)
        for (size_t j = 0; j < GROUP; j++)
            codes[i + j] = packed_value(packed, j, width);
}

static inline void fill_codes(uint32_t value, size_t count, void *out)
{
    uint32_t *codes = out;
    for (size_t i = 0; i < count; i += BLOCK_CODES)
        for (size_t j = 0; j < BLOCK_CODES; j++)
            codes[i + j] = value;
}

static inline void unpack_flags(const void *tables, const uint8_t *packed, unsigned width, size_t count,
                                void *out)
{
    (void)tables;
    (void)width;
    for (size_t i = 0; i < count; i += GROUP) {
        /* Byte n keeps bit n, and the addition carries it to the top of that byte. */
        uint64_t bits = packed[i / GROUP] * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);
        uint64_t flags = (bits + UINT64_C(0x7F7F7F7F7F7F7F7F)) >> 7 & UINT64_C(0x0101010101010101);
        memcpy((uint8_t *)out + i, &flags, sizeof flags);
    }
}

static inline void fill_flags(uint32_t value, size_t count, void *out)
{
    memset(out, (int)value, count);
}

#if GF_X86

/* How a group of one width maps to eight lanes: the bytes that each lane takes, and its shift and mask. */
typedef struct {
    __m256i bytes, shifts, mask;
} lane_tables;

/* The upper four lanes are loaded from `upper_offset` bytes into the group. */
GF_TARGET_AVX2 static inline lane_tables lanes_for(unsigned width, unsigned upper_offset)
{
    int skipped = (int)upper_offset * 8;
    __m256i bits =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    bits = _mm256_sub_epi32(bits, _mm256_setr_epi32(0, 0, 0, 0, skipped, skipped, skipped, skipped));
    __m256i first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101));
    return (lane_tables){.bytes = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x03020100)),
                         .shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7)),
                         .mask = _mm256_set1_epi32((int)mask_of(width))};
}

GF_TARGET_AVX2 GF_INLINE void unpack_lanes(const lane_tables *lanes, const uint8_t *packed, unsigned width,
                                           size_t count, __m256i *out, bool is_narrow)
{
    const lane_tables tables = *lanes;
    const __m256i *end = (const __m256i *)((const uint32_t *)out + count);
    do {
        for (size_t i = 0; i < BLOCK_CODES / GROUP; i++, packed += width) {
            __m256i group = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)packed));
            if (!is_narrow)
                group =
                    _mm256_inserti128_si256(group, _mm_loadu_si128((const __m128i *)(packed + width / 2)), 1);
            __m256i codes = _mm256_srlv_epi32(_mm256_shuffle_epi8(group, tables.bytes), tables.shifts);
            _mm256_storeu_si256(out++, _mm256_and_si256(codes, tables.mask));
        }
    } while (out < end);
}

GF_TARGET_AVX2 static inline void unpack_narrow_avx2(const void *tables, const uint8_t *packed,
                                                     unsigned width, size_t count, void *out)
{
    unpack_lanes(tables, packed, width, count, out, true);
}

GF_TARGET_AVX2 static inline void unpack_wide_avx2(const void *tables, const uint8_t *packed, unsigned width,
                                                   size_t count, void *out)
{
    unpack_lanes(tables, packed, width, count, out, false);
}

GF_TARGET_AVX2 GF_INLINE void fill_blocks(__m256i pattern, size_t bytes, __m256i *out)
{
    const __m256i *end = (const __m256i *)((const uint8_t *)out + bytes);
    do {
        for (size_t i = 0; i < GF_RLE_OVERRUN_BYTES / sizeof pattern; i++)
            _mm256_storeu_si256(out++, pattern);
    } while (out < end);
}

GF_TARGET_AVX2 static inline void fill_codes_avx2(uint32_t value, size_t count, void *out)
{
    fill_blocks(_mm256_set1_epi32((int)value), count * sizeof value, out);
}

GF_TARGET_AVX2 static inline void fill_flags_avx2(uint32_t value, size_t count, void *out)
{
    fill_blocks(_mm256_set1_epi8((char)value), count, out);
}

GF_TARGET_AVX2 static inline void unpack_flags_avx2(const void *tables, const uint8_t *packed, unsigned width,
                                                    size_t count, void *out)
{
    (void)tables;
    (void)width;
    const __m256i byte_of_flag =
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    const __m256i bit_of_flag = _mm256_set1_epi64x((int64_t)UINT64_C(0x8040201008040201));
    size_t i = 0;
    do {
        __m256i bytes =
            _mm256_shuffle_epi8(_mm256_set1_epi32((int)gf_load_u32(packed + i / GROUP)), byte_of_flag);
        __m256i flags = _mm256_min_epu8(_mm256_and_si256(bytes, bit_of_flag), _mm256_set1_epi8(1));
        _mm256_storeu_si256((__m256i *)((uint8_t *)out + i), flags);
        i += sizeof flags;
    } while (i < count);
}

GF_TARGET_AVX2 static bool read_codes_avx2(gf_rle *rle, size_t count, uint8_t *out)
{
    bool is_narrow = rle->width <= MAX_NARROW_WIDTH;
    lane_tables lanes = lanes_for(rle->width, is_narrow ? 0 : rle->width / 2);
    if (is_narrow)
        return read_runs(rle, count, sizeof(uint32_t), out, &lanes, unpack_narrow_avx2, fill_codes_avx2);
    return read_runs(rle, count, sizeof(uint32_t), out, &lanes, unpack_wide_avx2, fill_codes_avx2);
}

GF_TARGET_AVX2 static bool read_flags_avx2(gf_rle *rle, size_t count, uint8_t *out)
{
    return read_runs(rle, count, 1, out, NULL, unpack_flags_avx2, fill_flags_avx2);
}

#endif

bool gf_rle_read_codes(gf_cpu cpu, gf_rle *rle, size_t count, uint32_t *out)
{
#if GF_X86
    if (cpu == GF_CPU_AVX2 && rle->width <= MAX_VECTOR_WIDTH)
        return read_codes_avx2(rle, count, (uint8_t *)out);
#endif
    (void)cpu;
    return read_runs(rle, count, sizeof *out, (uint8_t *)out, NULL, unpack_codes, fill_codes);
}

bool gf_rle_read_flags(gf_cpu cpu, gf_rle *rle, size_t count, uint8_t *out)
{
#if GF_X86
    if (cpu == GF_CPU_AVX2)
        return read_flags_avx2(rle, count, out);
#endif
    (void)cpu;
    return read_runs(rle, count, 1, out, NULL, unpack_flags, fill_flags);
}

bool gf_rle_skip(gf_rle *state, size_t count)
{
    gf_rle rle = *state;
    while (count > rle.length - rle.used) {
        count -= rle.length - rle.used;
        if (!next_run(&rle))
            return false;
    }
    rle.used += count;
    *state = rle;
    return true;
}

bool gf_rle_skip_ones(gf_rle *rle, size_t count)
{
    if (rle->used == rle->length && !next_run(rle))
        return false;
    if (rle->packed || rle->value != 1 || rle->length - rle->used < count)
        return false;
    rle->used += count;
    return true;
}

GF_INLINE uint32_t codes_max(const uint32_t *codes, size_t count)
{
    /* Several vectors of maxima, so that no step waits for the one before. */
    uint32_t lanes[BLOCK_CODES] = {0}, max = 0;
    size_t i = 0;
    for (; i + BLOCK_CODES <= count; i += BLOCK_CODES)
        for (size_t j = 0; j < BLOCK_CODES; j++)
            lanes[j] = GF_MAX(lanes[j], codes[i + j]);
    for (; i < count; i++)
        max = GF_MAX(max, codes[i]);
    for (size_t j = 0; j < BLOCK_CODES; j++)
        max = GF_MAX(max, lanes[j]);
    return max;
}

GF_PER_CPU(uint32_t, codes_max, (const uint32_t *codes, size_t count), (codes, count))

uint32_t gf_codes_max(gf_cpu cpu, const uint32_t *codes, size_t count)
{
    return GF_PICK(cpu, codes_max)(codes, count);
}
