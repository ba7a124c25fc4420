#include "plan_fixture.h"

#include "plan/source.h"

static const char *format(const gf_expr *shown)
{
    gf_text text = {0};
    OK(gf_expr_format(ctx, shown, &text));
    return keep(text.data);
}

static gf_expr *string(const char *text)
{
    return literal(GF_TYPE(STRING), (gf_value){.s = gf_string_of(text, strlen(text))});
}

TEST(expressions_read_like_sql)
{
    assert_string_equal(format(expr("(less (multiply (add a 1) b) (negate c))")), "(a + 1) * b < -c");
    assert_string_equal(format(expr("(and (or p q) (not (is_null a)) (is_in a 1 2))")),
                        "(p OR q) AND NOT a IS NULL AND a IN (1, 2)");
    assert_string_equal(format(expr("(equal (less a b) (not p))")), "(a < b) = (NOT p)");
    assert_string_equal(format(expr("(coalesce (sum a) (count) null)")), "coalesce(sum(a), count(*), NULL)");
    assert_string_equal(format(MAKE(gf_expr, gf_expr_cast, column("a"), GF_TYPE(INT32), false)),
                        "try_cast(a AS int32)");
    assert_string_equal(format(literal(GF_TYPE(DATE), (gf_value){.i = 31})), "date '1970-02-01'");
}

TEST(names_and_strings_are_quoted_and_stay_on_one_line)
{
    assert_string_equal(format(CALL("equal", column("my \"b\""), string("it's\n"))),
                        "\"my \"\"b\"\"\" = 'it''s\\x0a'");
    assert_string_equal(format(CALL("add", column("1st"), column(""))), "\"1st\" + \"\"");
}

TEST(long_text_is_cut_between_characters)
{
    const char *shared = format(doubled("add", column("a"), 200));
    assert_in_range(strlen(shared), 100, 500);
    assert_string_equal(shared + strlen(shared) - 3, "...");

    const char *accents = "";
    for (size_t i = 0; i < 1000; i++)
        accents = TEXT("%s\xc3\xa9", accents);
    const char *cut = format(string(accents));
    assert_in_range(strlen(cut), 100, 500);
    assert_string_equal(cut + strlen(cut) - 6, "\xc3\xa9...'");
}

TEST(a_scan_names_its_files_and_its_first_columns)
{
    gf_schema *schema = schema_of("");
    for (size_t i = 0; i < 1000; i++)
        OK(gf_schema_add(ctx, schema, TEXT("c%zu", i), GF_TYPE(INT64)));
    gf_listing *listing = MAKE(gf_listing, gf_listing_new, (const char *[]){"/trips_*.parquet"}, 1);
    const char *text = explain(MAKE(gf_plan, gf_plan_source, GF_PLAN_SCAN, listing, schema, NULL));
    assert_ptr_equal(strstr(text, "Scan '/trips_*.parquet' [c0, c1, "), text);
    assert_non_null(strstr(text, ", c23 and 976 more]\n"));
}

TEST(a_shared_node_is_expanded_once)
{
    gf_plan *both = sort("a", scan("a"));
    assert_string_equal(explain(join(GF_JOIN_LEFT, "a", "x", both, project("x=a", both))),
                        "Left join on a = x\n"
                        "  Sort by a\n"
                        "    Scan [a]\n"
                        "  Project a AS x\n"
                        "    Sort by a (inputs as above)\n");
}

static gf_status explain_into(const gf_plan *plan, char **out)
{
    GF_AUTO_TEXT gf_text text = {0};
    GF_TRY(gf_plan_format(ctx, plan, &text));
    *out = GF_MOVE(text.data);
    return GF_OK;
}

TEST(every_allocation_may_fail)
{
    const gf_plan *plan = self_joined(filter("(equal s 'x')", scan("a b s")), 20);
    SWEEP_ALLOCATIONS(char, explain_into(plan, &result))
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LISTED(expressions_read_like_sql),
        LISTED(names_and_strings_are_quoted_and_stay_on_one_line),
        LISTED(long_text_is_cut_between_characters),
        LISTED(a_scan_names_its_files_and_its_first_columns),
        LISTED(a_shared_node_is_expanded_once),
        LISTED(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
