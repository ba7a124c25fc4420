/* The vector loops against plain definitions, on seeded values of every magnitude. */
#include <time.h>

#include "expressions.h"
#include "functions/arithmetic_loops.h"
#include "functions/cast_loops.h"
#include "functions/day_fields.h"

enum { LOOP_ROWS = 67, ROUNDS = 300 };

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 32;
}

/* Either sign, and often right beside a power of two. */
static int64_t random_integer(uint64_t *seed)
{
    uint64_t choice = next_random(seed), shift = choice % 64;
    uint64_t bits = choice & 64 ? next_random(seed) >> shift : (UINT64_C(1) << shift) + choice / 256 % 3 - 1;
    return (int64_t)(choice & 128 ? -bits : bits);
}

/* Fills all rows with one random value, so that both the vector body and the tail see it. */
static gf_value fill(uint64_t *seed, gf_type type, void *data)
{
    gf_kind kind = gf_type_kind(type);
    gf_value value = {.i = random_integer(seed)};
    if (gf_kind_is_float(kind))
        value.f = (double)value.i / (double)(1 + next_random(seed) % 4);
    else if (type.id == GF_TYPE_BOOL)
        value.u &= 1;
    for (size_t i = 0; i < LOOP_ROWS; i++)
        gf_value_store(kind, value, data, i);
    return gf_value_load(kind, data, 0);
}

static bool exact_result(gf_operation operation, gf_wide a, gf_wide b, gf_wide *out)
{
    if (operation == GF_MULTIPLY)
        return !__builtin_mul_overflow(a, b, out);
    gf_wide results[GF_OPERATION_COUNT] = {
        [GF_ADD] = a + b,          [GF_SUBTRACT] = a - b,         [GF_NEGATE] = -a,
        [GF_ABS] = a < 0 ? -a : a, [GF_QUOTIENT] = b ? a / b : 0, [GF_REMAINDER] = b ? a % b : 0};
    *out = results[operation];
    return true;
}

static void check_operation(uint64_t *seed, gf_operation operation, gf_type type)
{
    gf_kind kind = gf_type_kind(type);
    uint64_t left[LOOP_ROWS], right[LOOP_ROWS], out[LOOP_ROWS];
    gf_wide a = gf_value_wide(kind, fill(seed, type, left)), b = gf_value_wide(kind, fill(seed, type, right)),
            exact;
    gf_value expected = {0};
    bool fits = exact_result(operation, a, b, &exact) && gf_value_from_wide(kind, exact, &expected);
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        gf_arithmetic_loop loop = gf_arithmetic_loop_for(operation, kind, cpu);
        assert_int_equal(loop(left, right, 1, out), !fits);
        assert_int_equal(loop(left, right, 64, out), !fits);
        if (fits && (b != 0 || operation != GF_QUOTIENT))
            assert_int_equal(gf_value_load(kind, out, 9).u, expected.u);
    }
}

static void test_integer_loops_are_exact_or_report_overflow(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int id = GF_TYPE_INT8; id <= GF_TYPE_UINT64; id++)
        for (gf_operation operation = GF_ADD; operation < GF_OPERATION_COUNT; operation++)
            for (int round = 0; operation != GF_DIVIDE && round < ROUNDS; round++)
                check_operation(&seed, operation, (gf_type){.id = (uint8_t)id});
}

/* Returns how many times a loop gave an answer. */
static size_t check_cast(uint64_t *seed, gf_type from, gf_type to)
{
    uint64_t values[LOOP_ROWS], out[LOOP_ROWS];
    gf_value expected;
    bool fits = gf_value_convert(from, to, fill(seed, from, values), &expected);
    size_t answers = 0;
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        if (!gf_cast_quickly(cpu, from, to, values, LOOP_ROWS, out))
            continue;
        assert_true(fits);
        assert_int_equal(gf_value_load(gf_type_kind(to), out, 0).u, expected.u);
        assert_int_equal(gf_value_load(gf_type_kind(to), out, LOOP_ROWS - 1).u, expected.u);
        answers++;
    }
    return answers;
}

static void test_cast_loops_agree_with_single_values(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int from = GF_TYPE_BOOL; from <= GF_TYPE_FLOAT64; from++) {
        for (int to = GF_TYPE_BOOL; to <= GF_TYPE_FLOAT64; to++) {
            size_t answers = 0;
            for (int round = 0; from != to && round < ROUNDS; round++)
                answers += check_cast(&seed, (gf_type){.id = (uint8_t)from}, (gf_type){.id = (uint8_t)to});
            assert_true(from == to || answers > 0);
        }
    }
}

static void test_floor_division_is_exact_beside_every_multiple(void **state)
{
    (void)state;
    static const int64_t divisors[] = {24,          60,          1000,          60000,         1000000,
                                       3600000,     60000000,    86400000,      1000000000,    3600000000,
                                       60000000000, 86400000000, 3600000000000, 86400000000000};
    uint64_t seed = 3;
    for (size_t round = 0; round < GF_COUNT(divisors) * ROUNDS * 10; round++) {
        int64_t divisor = divisors[round % GF_COUNT(divisors)], values[8], out[8];
        uint64_t multiple = (uint64_t)(random_integer(&seed) / divisor * divisor);
        for (size_t i = 0; i < GF_COUNT(values); i++)
            values[i] = (int64_t)(multiple + i - 4);
        for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
            gf_floor_divide_all(cpu, values, GF_COUNT(values), divisor, out);
            for (size_t i = 0; i < GF_COUNT(values); i++) {
                gf_wide rest = values[i] - (gf_wide)out[i] * divisor;
                assert_true(rest >= 0 && rest < divisor);
            }
        }
    }
}

static int64_t first_day_of(int64_t year, int month)
{
    return gf_date_to_days((gf_date){year, month, 1});
}

static void fields_from_libc(int64_t day, int64_t out[GF_FIELD_COUNT])
{
    struct tm tm;
    char week[8];
    assert_non_null(gmtime_r(&(time_t){day * GF_SECONDS_PER_DAY}, &tm));
    strftime(week, sizeof week, "%V", &tm);
    int64_t year = (int64_t)tm.tm_year + 1900;
    out[GF_FIELD_YEAR] = year;
    out[GF_FIELD_QUARTER] = tm.tm_mon / 3 + 1;
    out[GF_FIELD_MONTH] = tm.tm_mon + 1;
    out[GF_FIELD_DAY] = tm.tm_mday;
    out[GF_FIELD_WEEKDAY] = tm.tm_wday;
    out[GF_FIELD_ISO_WEEKDAY] = tm.tm_wday ? tm.tm_wday : 7;
    out[GF_FIELD_DAY_OF_YEAR] = tm.tm_yday + 1;
    out[GF_FIELD_ISO_WEEK] = strtol(week, NULL, 10);
    out[GF_FIELD_MONTHS_SINCE_YEAR_0] = year * 12 + tm.tm_mon;
    out[GF_FIELD_QUARTERS_SINCE_YEAR_0] = year * 4 + tm.tm_mon / 3;
    out[GF_FIELD_WEEK_START] = day - (tm.tm_wday + 6) % 7;
    out[GF_FIELD_MONTH_START] = first_day_of(year, tm.tm_mon + 1);
    out[GF_FIELD_QUARTER_START] = first_day_of(year, tm.tm_mon / 3 * 3 + 1);
    out[GF_FIELD_YEAR_START] = day - tm.tm_yday;
}

static void check_days_from(int64_t first)
{
    int64_t days[LOOP_ROWS], expected[LOOP_ROWS][GF_FIELD_COUNT], out[LOOP_ROWS];
    for (int i = 0; i < LOOP_ROWS; i++) {
        days[i] = first + i;
        fields_from_libc(days[i], expected[i]);
    }
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        for (gf_day_field field = GF_FIELD_YEAR; field < GF_FIELD_COUNT; field++) {
            gf_day_field_all(cpu, field, days, LOOP_ROWS, out);
            for (int i = 0; i < LOOP_ROWS; i++)
                assert_int_equal(out[i], expected[i][field]);
        }
    }
}

static void test_the_calendar_agrees_with_libc(void **state)
{
    (void)state;
    for (int64_t day = -GF_DAYS_PER_ERA / 2; day <= GF_DAYS_PER_ERA / 2 + 1; day += LOOP_ROWS)
        check_days_from(day);
    check_days_from(-GF_NEAR_DAYS);
    check_days_from(GF_NEAR_DAYS - LOOP_ROWS);
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS; round++)
        check_days_from(random_integer(&seed) / 86400000);
}

static void test_printed_values_read_back(void **state)
{
    (void)state;
    const gf_type types[] = {GF_TYPE(INT64),
                             GF_TYPE(UINT64),
                             GF_TYPE(FLOAT32),
                             GF_TYPE(FLOAT64),
                             GF_TYPE(DATE),
                             GF_TEMPORAL(TIMESTAMP, MILLI),
                             GF_TEMPORAL(TIMESTAMP, NANO),
                             GF_TEMPORAL(DURATION, MILLI),
                             GF_TEMPORAL(DURATION, NANO)};
    uint64_t seed = 5;
    for (size_t round = 0; round < GF_COUNT(types) * ROUNDS * 10; round++) {
        gf_type type = types[round % GF_COUNT(types)];
        gf_kind kind = gf_type_kind(type);
        uint64_t bits = gf_kind_is_float(kind) ? next_random(&seed) : (uint64_t)random_integer(&seed);
        gf_value value = gf_value_load(kind, &bits, 0), read;
        char text[GF_PRINTED_BYTES];
        size_t length = gf_value_print(type, value, text);
        if (!gf_value_parse(type, text, length, &read) || gf_value_compare(kind, &value, &read) != 0)
            fail_msg("%s %.*s", gf_type_name(type).text, (int)length, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_integer_loops_are_exact_or_report_overflow),
        cmocka_unit_test(test_cast_loops_agree_with_single_values),
        cmocka_unit_test(test_floor_division_is_exact_beside_every_multiple),
        cmocka_unit_test(test_the_calendar_agrees_with_libc),
        cmocka_unit_test(test_printed_values_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
