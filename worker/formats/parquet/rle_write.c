#include "formats/parquet/rle.h"

enum {
    GROUP = 8,
    /* Shorter repeats stay packed: they would save little, and readers pay for every run. */
    MIN_REPEAT = 32,
};

size_t gf_rle_max_bytes(size_t count, unsigned width)
{
    size_t runs = 2 * (count / MIN_REPEAT + 1);
    return (count / GROUP + 1) * width + runs * (GF_VARINT_BYTES + sizeof(uint32_t)) + sizeof(uint64_t);
}

uint8_t *gf_rle_write_bits(const uint32_t *values, size_t count, unsigned width, uint8_t *out)
{
    uint8_t *end = out + (count + GROUP - 1) / GROUP * width;
    uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; i < count; i++) {
        pending |= (uint64_t)values[i] << pending_bits;
        pending_bits += width;
        memcpy(out, &pending, sizeof pending);
        out += pending_bits / 8;
        pending >>= pending_bits & ~7U;
        pending_bits %= 8;
    }
    for (; out < end; pending = 0)
        *out++ = (uint8_t)pending;
    return end;
}

uint8_t *gf_rle_write_repeated(uint32_t value, size_t count, unsigned width, uint8_t *out)
{
    out = gf_varint_write(count * 2, out);
    memcpy(out, &value, sizeof value);
    return out + (width + 7) / 8;
}

static uint8_t *write_packed(const uint32_t *values, size_t count, unsigned width, uint8_t *out)
{
    if (count == 0)
        return out;
    out = gf_varint_write((count + GROUP - 1) / GROUP * 2 + 1, out);
    return gf_rle_write_bits(values, count, width, out);
}

static bool group_repeats(const uint32_t *values, uint32_t value)
{
    uint32_t differences = 0;
    for (size_t i = 0; i < GROUP; i++)
        differences |= values[i] ^ value;
    return differences == 0;
}

uint8_t *gf_rle_write(const uint32_t *values, size_t count, unsigned width, uint8_t *out)
{
    /* Runs start on whole groups, because only the last packed run may be padded. */
    size_t written = 0;
    for (size_t start = 0; start + MIN_REPEAT <= count;) {
        size_t end = start;
        while (end + GROUP <= count && group_repeats(values + end, values[start]))
            end += GROUP;
        if (end - start >= MIN_REPEAT) {
            out = write_packed(values + written, start - written, width, out);
            out = gf_rle_write_repeated(values[start], end - start, width, out);
            written = end;
        }
        start = GF_MAX(end, start + GROUP);
    }
    return write_packed(values + written, count - written, width, out);
}
