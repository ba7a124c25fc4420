#include "keys/runs.h"

#define MARK_CHANGES(T, words) \
    for (size_t i = 1; i < rows; i++) \
        for (size_t w = 0; w < (words); w++) \
    starts[i] |= ((const T *)items)[i * (words) + w] != ((const T *)items)[(i - 1) * (words) + w]

/* Compares bits, so equal values may look different, which only splits a run. */
GF_INLINE void mark_changes(const void *restrict items, size_t item_bytes, size_t rows,
                            uint8_t *restrict starts)
{
    if (item_bytes == 1)
        MARK_CHANGES(uint8_t, 1);
    else if (item_bytes == 2)
        MARK_CHANGES(uint16_t, 1);
    else if (item_bytes == 4)
        MARK_CHANGES(uint32_t, 1);
    else if (item_bytes == 8)
        MARK_CHANGES(uint64_t, 1);
    else
        MARK_CHANGES(uint64_t, 2);
}
GF_PER_CPU(void, mark_changes,
           (const void *restrict items, size_t item_bytes, size_t rows, uint8_t *restrict starts),
           (items, item_bytes, rows, starts))

size_t gf_runs_find(gf_cpu cpu, const gf_vector *keys, size_t key_count, size_t rows, uint32_t *starts)
{
    uint8_t mask[GF_BATCH_ROWS] = {1};
    for (size_t k = 0; k < key_count; k++) {
        GF_PICK(cpu, mark_changes)(keys[k].data, gf_vector_item_bytes(&keys[k]), rows, mask);
        if (keys[k].valid)
            GF_PICK(cpu, mark_changes)(keys[k].valid, 1, rows, mask);
    }
    size_t count = gf_mask_select(cpu, mask, rows, starts);
    starts[count] = (uint32_t)rows;
    return count;
}

/* Writes eight at a time, and what passes a run's end is overwritten by the next. */
GF_INLINE void fill_runs(const uint32_t *starts, const uint32_t *values, size_t count, uint32_t *restrict out)
{
    const size_t rows = starts[count];
    for (size_t run = 0; run < count; run++) {
        const uint32_t value = values[run];
        size_t row = starts[run], end = starts[run + 1];
        for (; row < end && row + 8 <= rows; row += 8)
            for (size_t i = 0; i < 8; i++)
                out[row + i] = value;
        for (; row < end; row++)
            out[row] = value;
    }
}
GF_PER_CPU(void, fill_runs,
           (const uint32_t *starts, const uint32_t *values, size_t count, uint32_t *restrict out),
           (starts, values, count, out))

void gf_runs_fill(gf_cpu cpu, const uint32_t *starts, const uint32_t *values, size_t count, uint32_t *out)
{
    GF_PICK(cpu, fill_runs)(starts, values, count, out);
}
