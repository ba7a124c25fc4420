/* The run-length and bit-packing kernels, and the spreading of values around nulls, at each CPU level. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"
#include "formats/parquet/rle.h"
#include "formats/parquet/spread.h"

enum { COUNT = 5000, MAX_STEP = 700 };

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

/* Stretches of noise and of repeats, short and long. */
static void make_values(uint64_t *seed, unsigned width, uint32_t *values)
{
    uint32_t mask = (uint32_t)((UINT64_C(1) << width) - 1);
    for (size_t i = 0; i < COUNT;) {
        size_t length = 1 + next_random(seed) % (next_random(seed) % 4 ? 60 : 600);
        uint32_t repeats = next_random(seed) % 2, value = next_random(seed);
        for (; length > 0 && i < COUNT; length--)
            values[i++] = (repeats ? value : next_random(seed)) & mask;
    }
}

/* With exactly the promised padding, so that a sanitizer sees any read beyond it. */
static uint8_t *padded_copy(const uint8_t *bytes, size_t length)
{
    uint8_t *copy = malloc(length + PARQUET_PADDING_BYTES);
    memset(copy, 0xFF, length + PARQUET_PADDING_BYTES);
    return memcpy(copy, bytes, length);
}

static void expect_values(gf_cpu cpu, gf_rle *rle, const uint32_t *expected, size_t count, bool as_flags)
{
    void *out = malloc(count * (as_flags ? 1 : sizeof(uint32_t)) + GF_RLE_OVERRUN_BYTES);
    assert_true(as_flags ? gf_rle_read_flags(cpu, rle, count, out) : gf_rle_read_codes(cpu, rle, count, out));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(as_flags ? ((uint8_t *)out)[i] : ((uint32_t *)out)[i], expected[i]);
    free(out);
}

static void check_round_trip(gf_cpu cpu, unsigned width, uint64_t seed)
{
    uint32_t values[COUNT];
    make_values(&seed, width, values);
    uint8_t *encoded = malloc(gf_rle_max_bytes(COUNT, width));
    size_t length = (size_t)(gf_rle_write(values, COUNT, width, encoded) - encoded);
    uint8_t *runs = padded_copy(encoded, length);

    gf_rle rle = gf_rle_open((gf_bytes){runs, length}, width);
    for (size_t done = 0; done < COUNT;) {
        size_t step = next_random(&seed) % (next_random(&seed) % 2 ? 10 : MAX_STEP);
        step = GF_MIN(step, COUNT - done);
        if (next_random(&seed) % 4 == 0)
            assert_true(gf_rle_skip(&rle, step));
        else
            expect_values(cpu, &rle, values + done, step, width == 1 && next_random(&seed) % 2);
        done += step;
    }
    assert_false(gf_rle_skip(&rle, 8));
    free(runs);
    free(encoded);
}

static void test_every_width_reads_back_in_any_steps(void **state)
{
    (void)state;
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++)
        for (unsigned width = 0; width <= GF_RLE_MAX_WIDTH; width++)
            for (uint64_t seed = 1; seed <= 8; seed++)
                check_round_trip(cpu, width, seed);
}

static void test_known_bytes(void **state)
{
    (void)state;
    /* Five repeated 300 times, then the format specification's example: 0 to 7 in three bits each. */
    static const uint8_t bytes[] = {0xD8, 0x04, 5, 0x03, 0x88, 0xC6, 0xFA};
    static const uint32_t expected[] = {5, 5, 0, 1, 2, 3, 4, 5, 6, 7};
    uint8_t *runs = padded_copy(bytes, sizeof bytes);
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        uint32_t out[64];
        gf_rle rle = gf_rle_open((gf_bytes){runs, sizeof bytes}, 3);
        assert_true(gf_rle_skip(&rle, 298));
        expect_values(cpu, &rle, expected, 10, false);
        assert_false(gf_rle_read_codes(cpu, &rle, 1, out));

        /* Without its last byte, the packed run still holds five whole values. */
        rle = gf_rle_open((gf_bytes){runs, sizeof bytes - 1}, 3);
        assert_true(gf_rle_skip(&rle, 298));
        expect_values(cpu, &rle, expected, 7, false);
        assert_false(gf_rle_read_codes(cpu, &rle, 1, out));
    }
    free(runs);
}

static void test_noise_reads_the_same_at_each_level(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (int round = 0; round < 5000; round++) {
        uint8_t noise[64];
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (uint8_t)next_random(&seed);
        size_t length = next_random(&seed) % sizeof noise, count = next_random(&seed) % 200;
        uint8_t *runs = padded_copy(noise, length);
        gf_rle portable = gf_rle_open((gf_bytes){runs, length}, next_random(&seed) % 33), best = portable;
        uint32_t expected[256], found[256];
        bool has_enough = gf_rle_read_codes(GF_CPU_BASE, &portable, count, expected);
        assert_int_equal(gf_rle_read_codes(gf_cpu_detect(), &best, count, found), has_enough);
        if (has_enough)
            assert_memory_equal(found, expected, count * sizeof *found);
        free(runs);
    }
}

static void test_max_sees_every_position_and_no_more(void **state)
{
    (void)state;
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        for (size_t position = 0; position < 100; position++) {
            uint32_t codes[100] = {0};
            codes[position] = UINT32_MAX;
            assert_int_equal(gf_codes_max(cpu, codes, 77), position < 77 ? UINT32_MAX : 0);
        }
    }
}

static void check_spread(gf_cpu cpu, size_t item_bytes, size_t rows, uint32_t null_percent)
{
    uint64_t seed = rows;
    uint8_t valid[256], dense[256 * 16], out[256 * 16];
    for (size_t i = 0; i < sizeof dense; i++)
        dense[i] = (uint8_t)next_random(&seed);
    for (size_t i = 0; i < sizeof valid; i++)
        valid[i] = next_random(&seed) % 100 >= null_percent;
    const uint32_t null_item[4] = {item_bytes == 4 ? 0xFFC00123 : 0};
    gf_parquet_spread(cpu, item_bytes, dense, valid, rows, null_item[0], out);
    for (size_t i = 0, next = 0; i < rows; i++) {
        const void *expected = valid[i] ? (const void *)(dense + next++ * item_bytes) : null_item;
        assert_memory_equal(out + i * item_bytes, expected, item_bytes);
    }
}

static void test_spread_puts_values_at_their_rows(void **state)
{
    (void)state;
    static const uint32_t null_percents[] = {0, 3, 50, 100};
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++)
        for (size_t item_bytes = 1; item_bytes <= 16; item_bytes *= 2)
            for (size_t rows = 0; rows < 190; rows += 9)
                for (size_t i = 0; i < GF_COUNT(null_percents); i++)
                    check_spread(cpu, item_bytes, rows, null_percents[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_width_reads_back_in_any_steps),
        cmocka_unit_test(test_known_bytes),
        cmocka_unit_test(test_noise_reads_the_same_at_each_level),
        cmocka_unit_test(test_max_sees_every_position_and_no_more),
        cmocka_unit_test(test_spread_puts_values_at_their_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
