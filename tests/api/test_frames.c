/* Expressions and the lazy operations. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static const char columns[] = "n % 2 AS odd, nullif(n % 3, 0) AS third";

static int open_group(void **state)
{
    *state = open_session(2, 2, NULL);
    return 0;
}

static int close_group(void **state)
{
    gf_session_free(*state);
    return 0;
}

static void test_expressions_nest_and_name_their_columns(void **state)
{
    FRAME frame = numbers(*state, 2);
    FRAME result = NULL;
    gf_expression *doubled = gf_call("multiply", gf_col("n"), gf_lit_int(2), NULL);
    gf_expression *as_text = gf_alias(gf_cast(gf_expression_copy(doubled), "string"), "text");
    OK(gf_frame_select(frame,
                       GF_LIST(gf_col("n"), gf_alias(doubled, "doubled"), as_text,
                               gf_alias(gf_lit_float(0.5), "f"),
                               gf_alias(gf_lit_string("longer than a view holds"), "s"),
                               gf_alias(gf_lit_bool(true), "b"), gf_alias(gf_lit_null(), "nothing"),
                               gf_alias(gf_try_cast(gf_parse("n * 300"), "int8"), "small")),
                       &result));
    EXPECT_CSV(result, "n,doubled,text,f,s,b,nothing,small\n"
                       "0,0,0,0.5,longer than a view holds,true,,0\n"
                       "1,2,2,0.5,longer than a view holds,true,,\n");
    assert_int_equal(gf_frame_width(result), 8);
    assert_string_equal(gf_frame_column_type(result, 2), "string");
    assert_string_equal(gf_frame_column_type(result, 7), "int8");
    assert_null(gf_frame_column_name(result, 8));
}

static void test_types_are_spelled_as_they_are_printed(void **state)
{
    const char *const types[] = {"bool",         "uint16",        "float32",
                                 "binary",       "date",          "time[ns]",
                                 "duration[ms]", "timestamp[us]", "timestamp[ns, UTC]"};
    FRAME frame = numbers(*state, 1);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        FRAME result = NULL;
        OK(gf_frame_select(frame, GF_LIST(gf_cast(gf_lit_null(), types[i])), &result));
        assert_string_equal(gf_frame_column_type(result, 0), types[i]);
    }
    gf_frame *none = NULL;
    FAILS(gf_frame_select(frame, GF_LIST(gf_cast(gf_col("n"), "time[us, UTC]")), &none), GF_ERROR_INVALID,
          "unknown type");
}

static void test_mistakes_surface_at_the_frame_call(void **state)
{
    FRAME frame = numbers_with(*state, 3, "n AS amount");
    gf_frame *none = NULL;
    FAILS(gf_frame_select(
              frame,
              GF_LIST(gf_col("n"), gf_alias(gf_call("abs", gf_call("sqtr", gf_col("n"), NULL), NULL), "x")),
              &none),
          GF_ERROR_INVALID, "sqrt");
    FAILS(gf_frame_filter(frame, gf_parse("n > > 1"), &none), GF_ERROR_INVALID, "column 5");
    FAILS(gf_frame_filter(frame, gf_parse("amuont > 1"), &none), GF_ERROR_INVALID, "amount");
    FAILS(gf_frame_select(frame, GF_LIST(gf_lit_string("\xFF")), &none), GF_ERROR_INVALID, "UTF-8");
    FAILS(gf_frame_filter(frame, NULL, &none), GF_ERROR_INVALID, "NULL");
    FAILS(gf_frame_select(frame, GF_LIST(gf_col("amount"), gf_parse("sum(n)")), &none), GF_ERROR_INVALID,
          "amount");
    FAILS(gf_frame_with_columns(frame, GF_LIST(gf_col("amount"), gf_alias(gf_col("n"), "amount")), &none),
          GF_ERROR_INVALID, "amount");
    FAILS(gf_frame_sort(frame, GF_LIST(gf_col("n")), (unsigned[]){9}, &none), GF_ERROR_INVALID, "order");
    assert_null(none);
}

static void test_a_name_that_is_not_utf8_cannot_break_an_output_format(void **state)
{
    FRAME frame = numbers(*state, 1);
    FRAME named = NULL;
    OK(gf_frame_select(frame, GF_LIST(gf_alias(gf_col("n"), "x\xFFy\xE8\xAA")), &named));
    char *json = text_of(named, GF_FORMAT_JSON), *table = text_of(named, GF_FORMAT_TABLE);
    assert_string_equal(json, "[\n{\"x\\ufffdy\\ufffd\\ufffd\":0}\n]\n");
    assert_non_null(strstr(table, "x\\xFFy\\xE8\\xAA"));
    free(json);
    free(table);
}

static void test_filter_and_drop_nulls(void **state)
{
    FRAME frame = numbers_with(*state, 6, columns);
    FRAME odd = NULL;
    FRAME complete = NULL;
    FRAME all = NULL;
    OK(gf_frame_filter(frame, gf_call("equal", gf_col("odd"), gf_lit_int(1), NULL), &odd));
    OK(gf_frame_drop_nulls(odd, NULL, 0, &complete));
    OK(gf_frame_drop_nulls(odd, (const char *[]){"n"}, 1, &all));
    EXPECT_CSV(complete, "n,odd,third\n1,1,1\n5,1,2\n");
    EXPECT_CSV(all, "n,odd,third\n1,1,1\n3,1,\n5,1,2\n");
    uint64_t rows = 0;
    OK(gf_frame_count(complete, &rows));
    assert_int_equal(rows, 2);
}

static void test_with_columns_replaces_in_place_and_appends(void **state)
{
    FRAME frame = numbers_with(*state, 2, columns);
    FRAME result = NULL;
    OK(gf_frame_with_columns(
        frame, GF_LIST(gf_alias(gf_parse("odd + 1"), "next"), gf_alias(gf_parse("-n"), "odd")), &result));
    EXPECT_CSV(result, "n,odd,third,next\n0,0,,1\n1,-1,1,2\n");
}

static void test_reductions_and_groups(void **state)
{
    FRAME frame = numbers_with(*state, 7, columns);
    FRAME whole = NULL;
    FRAME groups = NULL;
    FRAME sorted = NULL;
    OK(gf_frame_select(
        frame, GF_LIST(gf_alias(gf_parse("max(n) - min(n)"), "range"), gf_parse("count(third)")), &whole));
    EXPECT_CSV(whole, "range,count(third)\n6,4\n");
    OK(gf_frame_group_by(frame, GF_LIST(gf_col("third")), GF_LIST(gf_alias(gf_parse("sum(n)"), "total")),
                         &groups));
    OK(gf_frame_sort(groups, GF_LIST(gf_col("third")), (unsigned[]){GF_DESCENDING | GF_NULLS_FIRST},
                     &sorted));
    EXPECT_CSV(sorted, "third,total\n,9\n2,7\n1,5\n");
}

static void test_sort_is_stable(void **state)
{
    FRAME frame = numbers_with(*state, 6, columns);
    FRAME sorted = NULL;
    OK(gf_frame_sort(frame, GF_LIST(gf_col("third")), NULL, &sorted));
    EXPECT_CSV(sorted, "n,odd,third\n1,1,1\n4,0,1\n2,0,2\n5,1,2\n0,0,\n3,1,\n");
}

static void expect_join(const gf_frame *left, const gf_frame *right, gf_join_options options,
                        const char *expected)
{
    FRAME joined = NULL;
    FRAME sorted = NULL;
    OK(gf_frame_join(left, right, &options, &joined));
    OK(gf_frame_sort(joined, GF_LIST(gf_col("n")), NULL, &sorted));
    EXPECT_CSV(sorted, expected);
}

static void test_join_names(void **state)
{
    FRAME left = numbers_with(*state, 3, "n * 10 AS v");
    FRAME right = numbers_with(*state, 2, "n + 1 AS v, n + 5 AS n_right");
    const char *n[] = {"n"}, *v[] = {"v"};
    expect_join(left, right, (gf_join_options){GF_LEFT_JOIN, n, NULL, 1},
                "n,v,v_right,n_right\n0,0,1,5\n1,10,2,6\n2,20,,\n");
    expect_join(left, right, (gf_join_options){GF_INNER_JOIN, n, v, 1, "2"},
                "n,v,n2,v2,n_right\n1,10,0,1,5\n2,20,1,2,6\n");
    gf_frame *none = NULL;
    FAILS(gf_frame_join(left, right, &(gf_join_options){GF_INNER_JOIN, n, v, 1}, &none), GF_ERROR_INVALID,
          "another suffix");
}

static void test_slices_clamp(void **state)
{
    FRAME stored = numbers(*state, 5);
    FRAME lazy = query(*state, stored, "SELECT n FROM t WHERE n <> 2");
    FRAME middle = NULL;
    FRAME past = NULL;
    FRAME last = NULL;
    FRAME everything = NULL;
    FRAME nothing = NULL;
    OK(gf_frame_slice(lazy, -3, 2, &middle));
    OK(gf_frame_slice(lazy, 9, 2, &past));
    OK(gf_frame_tail(lazy, 1, &last));
    OK(gf_frame_tail(lazy, UINT64_MAX, &everything));
    OK(gf_frame_tail(lazy, 0, &nothing));
    EXPECT_CSV(middle, "n\n1\n3\n");
    EXPECT_CSV(past, "n\n");
    EXPECT_CSV(last, "n\n4\n");
    EXPECT_CSV(everything, "n\n0\n1\n3\n4\n");
    EXPECT_CSV(nothing, "n\n");
}

static void test_paths_are_relative_to_a_folder_whose_name_looks_like_a_glob(void **state)
{
    char folder[] = P_tmpdir "/gridframe [a]*\\ XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    FRAME frame = numbers(*state, 3);
    FRAME read = NULL;
    OK(gf_frame_write_parquet(frame, "a.parquet"));
    OK(gf_session_read_parquet(*state, (const char *[]){"a.parquet", "*.parquet"}, 2, &read));
    assert_int_equal(chdir("/"), 0);
    EXPECT_CSV(read, "n\n0\n1\n2\n0\n1\n2\n");
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(unlink("a.parquet") | chdir("/") | rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expressions_nest_and_name_their_columns),
        cmocka_unit_test(test_types_are_spelled_as_they_are_printed),
        cmocka_unit_test(test_mistakes_surface_at_the_frame_call),
        cmocka_unit_test(test_a_name_that_is_not_utf8_cannot_break_an_output_format),
        cmocka_unit_test(test_filter_and_drop_nulls),
        cmocka_unit_test(test_with_columns_replaces_in_place_and_appends),
        cmocka_unit_test(test_reductions_and_groups),
        cmocka_unit_test(test_sort_is_stable),
        cmocka_unit_test(test_join_names),
        cmocka_unit_test(test_slices_clamp),
        cmocka_unit_test(test_paths_are_relative_to_a_folder_whose_name_looks_like_a_glob),
    };
    return cmocka_run_group_tests(tests, open_group, close_group);
}
