#include "column/column.h"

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
GF_TARGET_AVX2 static size_t select_avx2(const uint8_t *mask, size_t rows, uint32_t *picks)
{
    size_t count = 0, row = 0;
    for (; row + 32 <= rows; row += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(mask + row));
        if (_mm256_testz_si256(bytes, bytes))
            continue;
        for (size_t part = row; part < row + 32; part += 8) {
            uint64_t eight;
            memcpy(&eight, mask + part, sizeof eight);
            __m128i positions = _mm_cvtsi64_si128((int64_t)_pext_u64(0x0706050403020100U, eight * 0xff));
            __m256i chosen = _mm256_add_epi32(_mm256_cvtepu8_epi32(positions), _mm256_set1_epi32((int)part));
            _mm256_storeu_si256((__m256i *)(picks + count), chosen);
            count += (size_t)__builtin_popcountll(eight);
        }
    }
    return count + select_from(mask, row, rows, picks + count);
}
#endif

size_t gf_mask_select(gf_cpu cpu, const uint8_t *mask, size_t rows, uint32_t *picks)
{
#if GF_X86
    if (cpu == GF_CPU_AVX2)
        return select_avx2(mask, rows, picks);
#endif
    (void)cpu;
    return select_from(mask, 0, rows, picks);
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

static size_t item_bytes_of(const gf_vector *vector)
{
    return vector->dictionary ? sizeof(uint32_t) : gf_kind_bytes(vector->kind);
}

gf_status gf_vector_take(gf_ctx *ctx, const gf_vector *vector, const uint32_t *picks, size_t count,
                         gf_arena *scratch, gf_vector *out)
{
    void *data = NULL;
    uint8_t *valid = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, count, item_bytes_of(vector), &data));
    gf_gather(item_bytes_of(vector), vector->data, picks, count, data);
    if (vector->valid) {
        GF_TRY(GF_ARENA(ctx, scratch, &valid, count));
        gf_gather(1, vector->valid, picks, count, valid);
    }
    *out = (gf_vector){vector->kind, data, valid, vector->dictionary};
    return GF_OK;
}

gf_status gf_vector_flatten(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_arena *scratch,
                            gf_vector *out)
{
    if (!vector->dictionary) {
        *out = *vector;
        return GF_OK;
    }
    gf_vector entries = gf_column_vector(vector->dictionary);
    return gf_vector_take(ctx, &entries, vector->data, rows, scratch, out);
}

gf_vector gf_vector_skip(const gf_vector *vector, size_t rows)
{
    gf_vector rest = *vector;
    rest.data = (const char *)vector->data + rows * item_bytes_of(vector);
    rest.valid = vector->valid ? vector->valid + rows : NULL;
    return rest;
}

gf_value gf_vector_value(const gf_vector *vector, size_t row)
{
    if (vector->dictionary)
        return gf_column_value(vector->dictionary, ((const uint32_t *)vector->data)[row]);
    if (vector->valid && !vector->valid[row])
        return (gf_value){.is_null = true};
    return gf_value_load(vector->kind, vector->data, row);
}
