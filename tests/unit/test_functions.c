/* What each scalar function gives. Where DuckDB has the function, these are its answers. */
#include "expressions.h"

/* One case a line reads better than a filled paragraph. */
// clang-format off
EXAMPLES(test_arithmetic,
    {"add(int8[1|-128|126|null], 1)", "int8[2|-127|127|null]"},
    {"add(int8[127], 1000)", "int64[1127]"},
    {"add(int8[1|127], 1)", "!overflow: 127 + 1 does not fit int8"},
    {"add(int64[9223372036854775807], int64[1])", "!9223372036854775807 + 1 does not fit int64"},
    {"add(int64[9223372036854775807|1], int64[null|1])", "int64[null|2]"},
    {"add(uint64[9007199254740993], int64[-2])", "int64[9007199254740991]"},
    {"subtract(uint8[1], 2)", "!1 - 2 does not fit uint8"},
    {"subtract(int32[-2147483647], 1)", "int32[-2147483648]"},
    {"multiply(int64[3037000499|-4], int64[3037000499|5])", "int64[9223372030926249001|-20]"},
    {"multiply(int64[3037000500], a)", "!overflow"},
    {"multiply(int32[3], 0.5)", "float64[1.5]"},
    {"add(float32[1], 0.1)", "float32[1.1]"},
    {"add(null, null)", "int64[null]"},
    {"divide(int32[1|1|0], int32[2|0|0])", "float64[0.5|inf|nan]"},
    {"integer_divide(int32[7|-7|7|7], int32[2|2|0|null])", "int32[3|-3|null|null]"},
    {"integer_divide(int64[-9223372036854775808], -1)", "!overflow"},
    {"integer_divide(float64[7.5|-7.5], 2)", "float64[3.0|-3.0]"},
    {"remainder(int64[7|-7|7|-9223372036854775808], int64[2|2|0|-1])", "int64[1|-1|null|0]"},
    {"remainder(int32[7], 0)", "int32[null]"},
    {"remainder(float64[-7.5], 2)", "float64[-1.5]"},
    {"negate(int16[5|-32767|null])", "int16[-5|32767|null]"},
    {"negate(uint8[0|1])", "!negate(1) does not fit uint8"},
    {"abs(int64[-9223372036854775808])", "!overflow"},
    {"abs(float64[-1.5|-0.0|-inf])", "float64[1.5|0.0|inf]"},
    {"add(string[1], 1)", "!add does not take arguments of type (string, int64)"})

EXAMPLES(test_math,
    {"round(float64[0.5|-2.5|0.49999999999999994|4503599627370497|nan])", "float64[1.0|-3.0|0.0|4503599627370497.0|nan]"},
    {"round(float64[2.675|103.175|0.125|-0.125|1e308|inf], 2)", "float64[2.67|103.17|0.13|-0.13|1e+308|inf]"},
    {"round(float64[15|15|1.5|1.25], int32[-1|-400|400|null])", "float64[20.0|0.0|1.5|null]"},
    {"round(int32[125|-125|124], -1)", "int32[130|-130|120]"},
    {"round(int8[127], -1)", "!round(127, -1) does not fit int8"},
    {"floor(float32[-1.5|1.5])", "float32[-2.0|1.0]"},
    {"ceil(float64[-1.5|1.5])", "float64[-1.0|2.0]"},
    {"sqrt(int32[9|-1|null])", "float64[3.0|nan|null]"},
    {"pow(int32[2|-3], 2)", "float64[4.0|9.0]"},
    {"pow(2, float64[10|-1])", "float64[1024.0|0.5]"},
    {"ln(float64[1|0])", "float64[0.0|-inf]"},
    {"log10(int64[1000])", "float64[3.0]"},
    {"exp(float64[0|1000])", "float64[1.0|inf]"})

EXAMPLES(test_comparisons,
    {"equal(float64[nan|0.0|1|null], float64[nan|-0.0|nan|1])", "bool[true|true|false|null]"},
    {"less(float64[inf|nan|nan], float64[nan|inf|nan])", "bool[true|false|false]"},
    {"greater(float32[nan|1|0], 0)", "bool[true|true|false]"},
    {"less_equal(int32[4|5|6], 5)", "bool[true|true|false]"},
    {"greater_equal(5, uint8[4|5|255])", "bool[true|true|false]"},
    {"not_equal(int32[2|3], 2.5)", "bool[true|true]"},
    {"less(int8[127], 1000)", "bool[true]"},
    {"equal(float32[0.1], 0.1)", "bool[true]"},
    {"equal(float32[0.1], 0.1:float64)", "bool[false]"},
    {"less(int64[-1|9223372036854775807|9007199254740992], uint64[18446744073709551615|9223372036854775807|9007199254740993])", "bool[true|false|true]"},
    {"greater(uint64[0|18446744073709551615], -1)", "bool[true|true]"},
    {"less(string[a|abcd|abcde|é|a long string, number 1], string[ab|abcd|abcdf|z|a long string, number 2])", "bool[true|false|true|false|true]"},
    {"equal(string[a long string, number 1|a long string, number 2], 'a long string, number 2')", "bool[false|true]"},
    {"less(date[2020-01-01|2020-01-02], '2020-01-01 10:00')", "bool[true|false]"},
    {"equal(date[2020-01-01], '2020-01-01 10:00':timestamp)", "bool[false]"},
    {"less(timestamp_ms[2020-01-01], '2020-01-01 00:00:00.0001')", "bool[true]"},
    {"equal(timestamp_utc[2020-01-01], timestamp_ns[2020-01-01])", "bool[true]"},
    {"equal(date[2020-01-01], 'soon')", "!cannot cast 'soon' to date"},
    {"equal(int32[1], null)", "bool[null]"},
    {"not_distinct(int32[1|1|null|null], int32[1|null|0|null])", "bool[true|false|false|true]"},
    {"not_distinct(int32[0|null], 0)", "bool[true|false]"},
    {"is_null(string[x|null])", "bool[false|true]"},
    {"is_not_null(int8[1])", "bool[true]"},
    {"is_nan(float32[nan|inf|null])", "bool[true|false|null]"})

EXAMPLES(test_membership,
    {"is_in(int32[1|2|null], 1, 3)", "bool[true|false|null]"},
    {"is_in(int32[1|0|null], 1, null)", "bool[true|null|null]"},
    {"is_in(int32[1|2], int32[0|2], 7)", "bool[false|true]"},
    {"is_in(int16[-1|13|14|null], -1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13)", "bool[true|true|false|null]"},
    {"is_in(float64[-0.0|nan|0.5], 0, 'nan', 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, null)", "bool[true|true|null]"},
    {"is_in(uint64[18446744073709551615|2], -1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13)", "bool[false|true]"},
    {"is_in(string[e|f|rather a long string], 'a', 'b', 'c', 'd', 'e', 'rather a long string')", "bool[true|false|true]"})

#define LEFT "bool[true|true|true|false|false|false|null|null|null]"
#define RIGHT "bool[true|false|null|true|false|null|true|false|null]"

EXAMPLES(test_logic,
    {"and(" LEFT ", " RIGHT ")", "bool[true|false|null|false|false|false|null|false|null]"},
    {"or(" LEFT ", " RIGHT ")", "bool[true|true|true|true|false|null|true|null|null]"},
    {"and(bool[true|true], null, bool[true|false])", "bool[null|false]"},
    {"not(bool[true|false|null])", "bool[false|true|null]"},
    {"and(int32[1], bool[true])", "!and does not take"})

EXAMPLES(test_conditionals,
    {"case_when(bool[true|false|null|true], 1, bool[true|true|false|true], int16[9|null|9|9], 3)", "int16[1|null|3|1]"},
    {"case_when(bool[true|false], 'a string that is not inline', null)", "string[a string that is not inline|null]"},
    {"case_when(bool[true|false], 1, 2.5)", "float64[1.0|2.5]"},
    {"case_when(bool[true], 1, bool[true], 2)", "!case_when takes pairs"},
    {"coalesce(int32[1|null|null], int64[5|2|null])", "int64[1|2|null]"},
    {"coalesce(null, float64[null|2], 0)", "float64[0.0|2.0]"},
    {"nullif(int32[0|1|null], 0)", "int32[null|1|null]"},
    {"nullif(int32[0], null)", "int32[0]"},
    {"least(int32[1|null|3|null], int32[2|2|null|null])", "int32[1|2|3|null]"},
    {"greatest(float64[nan|-1], 0)", "float64[nan|0.0]"})

EXAMPLES(test_rows_that_do_not_reach_an_argument_cannot_fail_in_it,
    {"case_when(less(int8[1|127], 100), add(a, 1), 0)", "int8[2|0]"},
    {"case_when(greater(int8[1|127], 100), 0, add(a, 1))", "int8[2|0]"},
    {"case_when(greater(int8[1|127], 100), 0, greater(add(a, 1), 0), 1, 2)", "int64[1|0]"},
    {"case_when(greater(int8[1|127], 100), add(a, 1), 0)", "!127 + 1"},
    {"case_when(bool[true|false], case_when(bool[false|true], 'x':int32, 1), 2)", "int32[1|2]"},
    {"coalesce(int32[1|null], string[x|2]:int32)", "int32[1|2]"},
    {"and(not_equal(string[x|2], 'x'), equal(a:int32, 2))", "bool[false|true]"},
    {"or(equal(string{x|2}, 'x'), equal(a:int32, 3))", "bool[true|false]"},
    {"add(case_when(less(int8[1|127], 100), add(a, 1), 0), add(a, 1))", "!127 + 1"})

EXAMPLES(test_time_arithmetic,
    {"subtract(timestamp[2020-01-03 01:02:03.5|2019-12-31], timestamp_ms[2020-01-01])", "duration[2 days 01:02:03.5|-1 day]"},
    {"subtract(date[2020-03-01], '2020-02-01')", "int64[29]"},
    {"add(1, date[2020-02-28])", "date[2020-02-29]"},
    {"subtract(date[2020-01-01], duration[90 minutes])", "timestamp[2019-12-31 22:30:00]"},
    {"add(timestamp_ns[2262-01-01], '365 days')", "!overflow"},
    {"add(duration_ms[1 s], duration_ns[1 ns])", "duration[00:00:01.000000001]"},
    {"multiply(int32[3|null], '2 hours':duration)", "duration[06:00:00|null]"},
    {"add(timestamp[2020-01-01], a)", "!add does not take"},
    {"add_months(date[2020-01-31|2020-01-31|1969-12-31], int32[1|-11|14])", "timestamp[2020-02-29 00:00:00|2019-02-28 00:00:00|1971-02-28 00:00:00]"},
    {"add_months(timestamp[2020-01-01], 9223372036854775807)", "!overflow"})

#define MOMENTS "timestamp[1969-12-31 23:59:59.999999|2024-02-29 13:14:15|2021-01-03|null]"

EXAMPLES(test_time_parts,
    {"year(" MOMENTS ")", "int64[1969|2024|2021|null]"},
    {"quarter(" MOMENTS ")", "int64[4|1|1|null]"},
    {"month(" MOMENTS ")", "int64[12|2|1|null]"},
    {"day(" MOMENTS ")", "int64[31|29|3|null]"},
    {"hour(" MOMENTS ")", "int64[23|13|0|null]"},
    {"minute(" MOMENTS ")", "int64[59|14|0|null]"},
    {"second(" MOMENTS ")", "int64[59|15|0|null]"},
    {"weekday(" MOMENTS ")", "int64[3|4|0|null]"},
    {"iso_weekday(" MOMENTS ")", "int64[3|4|7|null]"},
    {"day_of_year(" MOMENTS ")", "int64[365|60|3|null]"},
    {"week(" MOMENTS ")", "int64[1|9|53|null]"},
    {"epoch(" MOMENTS ")", "float64[-1e-06|1709212455.0|1609632000.0|null]"},
    {"year(date[5881580-07-11|0001-01-01 (BC)])", "int64[5881580|0]"},
    {"hour(time[07:08:09])", "int64[7]"},
    {"minute(duration[1 day 02:03:04|-00:05:00])", "int64[3|-5]"},
    {"epoch(duration_ms[1.5 s])", "float64[1.5]"},
    {"epoch(date[1969-12-31])", "float64[-86400.0]"},
    {"hour(timestamp_paris[2020-01-01])", "!time zone 'Europe/Paris' is not supported"},
    {"year(int32[1])", "!year does not take"})

EXAMPLES(test_truncation_and_differences,
    {"date_trunc('hour', " MOMENTS ")", "timestamp[1969-12-31 23:00:00|2024-02-29 13:00:00|2021-01-03 00:00:00|null]"},
    {"date_trunc('Week', " MOMENTS "):date", "date[1969-12-29|2024-02-26|2020-12-28|null]"},
    {"date_trunc('months', " MOMENTS "):date", "date[1969-12-01|2024-02-01|2021-01-01|null]"},
    {"date_trunc('decade', date[2023-05-05])", "timestamp[2020-01-01 00:00:00]"},
    {"date_trunc('year', timestamp_ns[1677-12-01])", "!overflow"},
    {"date_trunc('fortnight', date[2020-01-01])", "!date_trunc has no unit 'fortnight'"},
    {"date_trunc(string[day], date[2020-01-01])", "!must be a constant unit"},
    {"date_diff('hour', timestamp[1969-12-31 23:30], timestamp_ns[1970-01-01 00:30])", "int64[1]"},
    {"date_diff('second', timestamp[2020-01-01 00:00:00.9], date[2020-01-02])", "int64[86400]"},
    {"date_diff('us', timestamp_ms[2020-01-01 00:00:01], '2020-01-01')", "int64[-1000000]"},
    {"date_diff('week', date[2024-01-07], date[2024-01-08|2024-01-14|2024-01-01])", "int64[0|1|0]"},
    {"date_diff('month', date[2020-01-31], date[2020-02-01|2019-12-31])", "int64[1|-1]"},
    {"date_diff('year', date[1999-12-31], date[2000-01-01])", "int64[1]"},
    {"date_diff('ns', timestamp_ns[1700-01-01], timestamp_ns[2200-01-01])", "!overflow"})

EXAMPLES(test_strings,
    {"length(string[|é|déjà vu, encore une fois|null])", "int64[0|1|24|null]"},
    {"length(binary[é])", "int64[2]"},
    {"lower(string[ABC@Z|ÉCOLE|A LONGER ASCII STRING|İİİİİİİ])", "string[abc@z|école|a longer ascii string|iiiiiii]"},
    {"upper(string[abc`z|ɐɐɐɐɐɐ|a\xff])", "string[ABC`Z|ⱯⱯⱯⱯⱯⱯ|A\xff]"},
    {"starts_with(string[abc|ab|a|null], 'ab')", "bool[true|true|false|null]"},
    {"ends_with(string[abc|abc|], string[bc|ab|])", "bool[true|false|true]"},
    {"contains(string[aab|aba|b|], 'ab')", "bool[true|true|false|false]"},
    {"like(string[a|aa|aba|ab], 'a%a')", "bool[false|true|true|false]"},
    {"like(string[xaybz|ba|ab], '%a%b%')", "bool[true|false|true]"},
    {"like(string[é|ab|], '_')", "bool[true|false|false]"},
    {"like(string[aéab|%x|a\\b], string[%_b|%|a\\b])", "bool[true|true|true]"},
    {"concat(string[a|null|twelve bytes], int32[1|2|3], null)", "string[a1|2|twelve bytes3]"},
    {"concat_strict(string[a|null], 'b')", "string[ab|null]"},
    {"lower(int32[1])", "!lower does not take"})

EXAMPLES(test_whole_columns,
    {"cum_sum(int8[100|null|100])", "int64[100|null|200]"},
    {"cum_sum(float32{0.5|1})", "float64[0.5|1.5]"},
    {"cum_sum(int64[9223372036854775807|1])", "!cum_sum does not fit int64 at row 2"},
    {"reverse(string{a|b|null})", "string[null|b|a]"},
    {"case_when(bool[true|false], reverse(add(int8[1|2], 1)), 0)", "int8[3|0]"})

EXAMPLES(test_number_casts,
    {"float64[2.5|3.5|-0.5|null]:int32", "int32[2|4|0|null]"},
    {"float64[9223372036854774784|9223372036854775808|nan|inf]?int64", "int64[9223372036854774784|null|null|null]"},
    {"float32[255.4|255.5|-0.4]?uint8", "uint8[255|null|0]"},
    {"int64[127|128]:int8", "!cannot cast 128 to int8: it is out of range"},
    {"int32[-1|1]?uint64", "uint64[null|1]"},
    {"uint64[18446744073709551615]:float32", "float32[1.8446744e+19]"},
    {"int64[9007199254740993|-9223372036854775808]:float64", "float64[9007199254740992.0|-9.223372036854776e+18]"},
    {"float64[1e300|inf|0.1]?float32", "float32[null|inf|0.1]"},
    {"float64[0|0.1|nan]:bool", "bool[false|true|true]"},
    {"int16[0|256]:bool", "bool[false|true]"},
    {"bool[true|false]:int8", "int8[1|0]"},
    {"null[null]:string", "string[null]"},
    {"int64[1]:timestamp", "!cannot cast int64 to timestamp[us]"},
    {"int64[1]:decimal", "!is not supported"})

EXAMPLES(test_text_casts,
    {"string[ 12 |+7|2.5|-2.5|1e2|.5|1e|x||128]?int8", "int8[12|7|3|-3|100|1|null|null|null|null]"},
    {"string[18446744073709551615|18446744073709551616|1e999]?uint64", "uint64[18446744073709551615|null|null]"},
    {"string[1|twelve]:int32", "!cannot cast 'twelve' to int32"},
    {"string[+1.5|-Infinity|NaN|1,5|+-1]?float64", "float64[1.5|-inf|nan|null|null]"},
    {"string[T|no|1|on]?bool", "bool[true|false|true|null]"},
    {"float64[100|1e15|1e16|0.0001|0.00001|-123.456]:string", "string[100.0|1000000000000000.0|1e+16|0.0001|1e-05|-123.456]"},
    {"int64[-9223372036854775808|0]:string", "string[-9223372036854775808|0]"},
    {"binary[é'a]:string", "string[\\xC3\\xA9\\x27a]"},
    {"string[2020-2-9|2020/02/29 10:00|2021-02-29|2020-13-01]?date", "date[2020-02-09|2020-02-29|null|null]"},
    {"string[2020-01-02T03:04:05.1234569Z|2020-01-02 24:00|2020-01-02 3]?timestamp", "timestamp[2020-01-02 03:04:05.123456|2020-01-03 00:00:00|null]"},
    {"string[2020-01-02 03:04-05:30]:timestamp_utc", "timestamp[2020-01-02 08:34:00+00]"},
    {"string[2263-01-01]?timestamp_ns", "timestamp[null]"},
    {"string[12:30|12:60]?time", "time[12:30:00|null]"},
    {"string[-1 day -01:02:03.5|1.5h|1 month]?duration", "duration[-1 day -01:02:03.5|01:30:00|null]"})

EXAMPLES(test_time_casts,
    {"timestamp[1969-12-31 23:59:59.5|1970-01-01]:date", "date[1969-12-31|1970-01-01]"},
    {"timestamp_ns[1969-12-31 23:59:59.9999999]:time", "time[23:59:59.999999]"},
    {"timestamp[2020-01-01 23:59:59.9995]:timestamp_ms", "timestamp[2020-01-02 00:00:00]"},
    {"date[2020-01-01|2300-01-01]?timestamp_ns", "timestamp[2020-01-01 00:00:00|null]"},
    {"timestamp[2300-01-01]:timestamp_ns", "!cannot cast 2300-01-01 00:00:00 to timestamp[ns]"},
    {"timestamp_paris[2020-01-01]:date", "!time zone"})
// clang-format on

static void test_every_function_is_described_and_found_by_its_name(void **state)
{
    (void)state;
    assert_null(gf_function_find("no_such_function"));
    assert_non_null(gf_function_at(0));
    for (size_t i = 0; gf_function_at(i); i++) {
        const gf_function *function = gf_function_at(i);
        assert_ptr_equal(gf_function_find(function->name), function);
        assert_true(function->summary && function->shape && function->bind);
        assert_true(gf_function_reduces(function) || function->kernel);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic),
        cmocka_unit_test(test_math),
        cmocka_unit_test(test_comparisons),
        cmocka_unit_test(test_membership),
        cmocka_unit_test(test_logic),
        cmocka_unit_test(test_conditionals),
        cmocka_unit_test(test_rows_that_do_not_reach_an_argument_cannot_fail_in_it),
        cmocka_unit_test(test_time_arithmetic),
        cmocka_unit_test(test_time_parts),
        cmocka_unit_test(test_truncation_and_differences),
        cmocka_unit_test(test_strings),
        cmocka_unit_test(test_whole_columns),
        cmocka_unit_test(test_number_casts),
        cmocka_unit_test(test_text_casts),
        cmocka_unit_test(test_time_casts),
        cmocka_unit_test(test_every_function_is_described_and_found_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
