#include "aggregate/word_sums.h"

enum { PREFETCH_ROWS = 32 };

typedef uint64_t four_words __attribute__((vector_size(32), aligned(8)));
typedef double four_floats __attribute__((vector_size(32), aligned(8)));

GF_INLINE void make_words(const gf_vector *values, size_t rows, uint64_t *restrict words)
{
    const uint8_t *restrict valid = values->valid;
    const int32_t *restrict integers = values->data;
    const uint64_t *restrict floats = values->data;
    if (values->kind == GF_F64)
        for (size_t i = 0; i < rows; i++)
            words[i] = floats[i] & -(uint64_t)valid[i];
    else if (valid)
        for (size_t i = 0; i < rows; i++)
            words[i] = (uint64_t)(integers[i] & -(int32_t)valid[i]);
    else
        for (size_t i = 0; i < rows; i++)
            words[i] = (uint64_t)integers[i];
}
GF_PER_CPU(void, make_words, (const gf_vector *values, size_t rows, uint64_t *restrict words),
           (values, rows, words))

gf_status gf_word_sums_set(gf_ctx *ctx, gf_word_sums *sums, size_t word, const gf_vector *values, size_t rows,
                           gf_arena *scratch)
{
    sums->is_float[word] = values->kind == GF_F64;
    sums->columns[word] = values->data;
    if (sums->is_float[word] && !values->valid)
        return GF_OK;
    uint64_t *words = NULL;
    GF_TRY(GF_ARENA(ctx, scratch, &words, rows));
    GF_PICK(ctx->cpu, make_words)(values, rows, words);
    sums->columns[word] = words;
    return GF_OK;
}

/* Each word is added both ways, and the right result kept. Integers are masked out of the float addition,
 * in which they would be slow subnormals. */
#define ADD_ROW(slot, addend) \
    do { \
        four_words *state = (four_words *)(words + (slot)*stride); \
        four_words in = (addend), old = *state; \
        four_words as_floats = (four_words)((four_floats)(old & is_float) + (four_floats)(in & is_float)); \
        *state = as_floats | ((old + in) & ~is_float); \
    } while (0)

#define PAIRS(a, b, i) __builtin_shufflevector(a, b, i, (i) + 4, (i) + 2, (i) + 6)
#define HALVES(a, b, i) __builtin_shufflevector(a, b, i, (i) + 1, (i) + 4, (i) + 5)

GF_INLINE void add_words(const gf_word_sums *sums, char *words, size_t stride, const uint32_t *slots,
                         size_t rows)
{
    static const uint64_t zeros[GF_BATCH_ROWS];
    const uint64_t *column[GF_SUMMED_WORDS], count = sums->counts_rows;
    four_words is_float;
    for (size_t w = 0; w < GF_SUMMED_WORDS; w++) {
        column[w] = sums->columns[w] ? sums->columns[w] : zeros;
        is_float[w] = -(uint64_t)sums->is_float[w];
    }
    const bool prefetches = sums->outgrows_cache;
    size_t i = 0;
    for (; i + 4 <= rows; i += 4) {
        four_words a = *(const four_words *)(column[0] + i) + count, b = *(const four_words *)(column[1] + i);
        four_words c = *(const four_words *)(column[2] + i), d = *(const four_words *)(column[3] + i);
        four_words even_ab = PAIRS(a, b, 0), odd_ab = PAIRS(a, b, 1), even_cd = PAIRS(c, d, 0),
                   odd_cd = PAIRS(c, d, 1);
        for (size_t ahead = i + PREFETCH_ROWS; ahead < GF_MIN(i + PREFETCH_ROWS + 4, rows) && prefetches;
             ahead++)
            __builtin_prefetch(words + slots[ahead] * stride, 1);
        ADD_ROW(slots[i], HALVES(even_ab, even_cd, 0));
        ADD_ROW(slots[i + 1], HALVES(odd_ab, odd_cd, 0));
        ADD_ROW(slots[i + 2], HALVES(even_ab, even_cd, 2));
        ADD_ROW(slots[i + 3], HALVES(odd_ab, odd_cd, 2));
    }
    for (; i < rows; i++)
        ADD_ROW(slots[i], ((four_words){column[0][i] + count, column[1][i], column[2][i], column[3][i]}));
}
GF_PER_CPU(void, add_words,
           (const gf_word_sums *sums, char *words, size_t stride, const uint32_t *slots, size_t rows),
           (sums, words, stride, slots, rows))

void gf_word_sums_add(gf_cpu cpu, const gf_word_sums *sums, char *words, size_t stride, const uint32_t *slots,
                      size_t rows)
{
    if (sums->counts_rows || sums->columns[0] || sums->columns[1] || sums->columns[2] || sums->columns[3])
        GF_PICK(cpu, add_words)(sums, words, stride, slots, rows);
}
