/* The plans that the optimizer makes. test_optimizer_random.c checks that they give the same rows. */
#include "plan_fixture.h"

#include "optimizer/optimizer.h"
#include "optimizer/rules.h"

#define MAX "9223372036854775807"

static gf_plan *optimize(const gf_plan *plan)
{
    return MAKE(gf_plan, gf_optimize, plan);
}

static gf_plan *apply(gf_rule rule, const gf_plan *plan)
{
    return MAKE(gf_plan, gf_rule_apply, rule, plan);
}

#define assert_becomes(plan, expected) assert_string_equal(explain(optimize(plan)), expected)
#define assert_left_alone(rule, plan) \
    do { \
        const gf_plan *given = (plan); \
        assert_ptr_equal(apply(rule, given), given); \
    } while (0)

static gf_plan *two_tables(gf_join_kind kind)
{
    return join(kind, "a", "x", scan("a b"), scan("x y"));
}

TEST(constants_fold)
{
    assert_becomes(project("p=(add a (multiply 2 3)) q=(add a null)", scan("a")),
                   "Project a + 6 AS p, NULL AS q\n  Scan [a]\n");
    assert_becomes(aggregate("", "n=(sum (add 1 1))", scan("a")), "Aggregate sum(2) AS n\n  Scan []\n");
    assert_left_alone(gf_fold_constants, project("p=(cum_sum 1)", scan("a")));
}

TEST(a_constant_that_fails_is_left_to_run_time)
{
    assert_left_alone(gf_fold_constants, project("p=(case_when (less a 0) (add " MAX " 1) a)", scan("a")));
}

TEST(conditions_simplify)
{
    assert_becomes(
        project("p=(and (less a 1) true) q=(and (less a 1) false) r=(or false (less a 1) (is_null a))"
                " t=(not (less a 1)) u=(not (not (is_in a 1 2))) v=(and (less a 1) null)",
                scan("a")),
        "Project a < 1 AS p, false AS q, a < 1 OR a IS NULL AS r, a >= 1 AS t, a IN (1, 2) AS u, "
        "a < 1 AND NULL AS v\n  Scan [a]\n");
    assert_becomes(filter("(or (less a 0) (less 1 2))", scan("a")), "Scan [a]\n");
    assert_becomes(filter("(equal c 1)", project("a c=1", scan("a"))), "Project a, 1 AS c\n  Scan [a]\n");
    assert_becomes(filter("(less 2 1)", scan("a")), "Filter false\n  Scan [a] pruned by false\n");
}

TEST(predicates_reach_the_source_with_cheap_ones_first)
{
    assert_becomes(filter("(and (like s 'x%') (less c 5))", sort("c", project("c=a s", scan("a b s")))),
                   "Sort by c\n"
                   "  Project a AS c, s\n"
                   "    Filter a < 5 AND s LIKE 'x%'\n"
                   "      Scan [a, s] pruned by a < 5\n");
}

TEST(predicates_stop_where_rows_depend_on_each_other)
{
    assert_left_alone(gf_push_predicates, filter("(less a 5)", slice(0, 3, scan("a"))));
    assert_left_alone(gf_push_predicates, filter("(less a 5)", top(3, "a", scan("a"))));
    assert_left_alone(gf_push_predicates, filter("(less a 5)", project("a c=(cum_sum a)", scan("a"))));
    assert_left_alone(gf_push_predicates, filter("false", aggregate("", "n=(count)", scan("a"))));
}

TEST(predicates_on_keys_pass_an_aggregate)
{
    assert_becomes(filter("(and (less n 2) (less k 5))", aggregate("k=a", "n=(count)", scan("a b"))),
                   "Filter n < 2\n"
                   "  Aggregate count(*) AS n by a AS k\n"
                   "    Filter a < 5\n"
                   "      Scan [a] pruned by a < 5\n");
    assert_left_alone(gf_push_predicates, filter("(less (divide 1 f) 0)", aggregate("f", "", scan("f"))));
}

TEST(predicates_enter_both_sides_of_an_inner_join)
{
    assert_becomes(filter("(and (less a 5) (less b y) (equal y 2))", two_tables(GF_JOIN_INNER)),
                   "Filter b < y\n"
                   "  Inner join on a = x\n"
                   "    Filter a < 5\n"
                   "      Scan [a, b] pruned by a < 5\n"
                   "    Filter x < 5 AND y = 2\n"
                   "      Scan [x, y] pruned by x < 5 AND y = 2\n");
}

TEST(a_left_join_keeps_its_unmatched_rows_unless_they_are_filtered_out)
{
    assert_left_alone(gf_push_predicates, filter("(is_null y)", two_tables(GF_JOIN_LEFT)));
    assert_left_alone(gf_push_predicates, filter("(less (coalesce y 0) 1)", two_tables(GF_JOIN_LEFT)));
    assert_left_alone(gf_push_predicates, filter("(or (less y 1) (less b 1))", two_tables(GF_JOIN_LEFT)));
    assert_becomes(filter("(less (add y 1) b)", two_tables(GF_JOIN_LEFT)),
                   "Filter y + 1 < b\n  Inner join on a = x\n    Scan [a, b]\n    Scan [x, y]\n");
}

TEST(a_conjunct_that_can_fail_sees_no_new_rows)
{
    assert_left_alone(gf_push_predicates, filter("(less (add b 1) 5)", two_tables(GF_JOIN_INNER)));
    assert_left_alone(gf_push_predicates,
                      filter("(and (is_null y) (less (add b 1) 5))", two_tables(GF_JOIN_LEFT)));
    assert_left_alone(gf_push_predicates,
                      filter("(and (less n 2) (less (add a 1) 5))", aggregate("a", "n=(count)", scan("a"))));
    assert_becomes(filter("(less (add b 1) 5)", two_tables(GF_JOIN_LEFT)),
                   "Left join on a = x\n  Filter b + 1 < 5\n    Scan [a, b]\n  Scan [x, y]\n");
    assert_becomes(filter("(less c 5)", project("c=(add a 1)", filter("(like s 'x%')", scan("a s")))),
                   "Project a + 1 AS c\n"
                   "  Filter a + 1 < 5\n"
                   "    Filter s LIKE 'x%'\n"
                   "      Scan [a, s]\n");
}

TEST(stacked_filters_merge_without_repeats)
{
    assert_becomes(filter("(and (less b 2) (less a 1))", filter("(less a 1)", scan("a b"))),
                   "Filter a < 1 AND b < 2\n  Scan [a, b] pruned by a < 1 AND b < 2\n");
}

TEST(unread_columns_and_reductions_go)
{
    assert_becomes(aggregate("", "n=(count)", project("p=(add a 1) b", scan("a b"))),
                   "Aggregate count(*) AS n\n  Scan []\n");
    assert_becomes(project("n", aggregate("a", "n=(sum b) m=(sum c)", scan("a b c d"))),
                   "Project n\n  Aggregate sum(b) AS n by a\n    Scan [a, b]\n");
    assert_becomes(project("p=1", aggregate("", "n=(sum a)", scan("a"))), "Project 1 AS p\n  One row\n");
}

TEST(sorts_and_joins_store_only_what_is_read)
{
    assert_becomes(project("b", sort("a", filter("(less c 1)", scan("a b c d")))),
                   "Project b\n"
                   "  Sort by a\n"
                   "    Project a, b\n"
                   "      Filter c < 1\n"
                   "        Scan [a, b, c] pruned by c < 1\n");
    assert_becomes(project("y", filter("(less b 1)", two_tables(GF_JOIN_INNER))),
                   "Project y\n"
                   "  Inner join on a = x\n"
                   "    Project a\n"
                   "      Filter b < 1\n"
                   "        Scan [a, b] pruned by b < 1\n"
                   "    Scan [x, y]\n");
}

TEST(projections_merge_unless_work_would_repeat)
{
    assert_becomes(project("a=y b=x", project("x=b y=a", scan("a b"))), "Scan [a, b]\n");
    assert_becomes(project("q=(multiply p 2)", project("p=(add a 1)", scan("a"))),
                   "Project (a + 1) * 2 AS q\n  Scan [a]\n");
    assert_left_alone(gf_merge_projections, project("a=b b=a", scan("a b")));
    assert_left_alone(gf_merge_projections, project("q=(multiply p p)", project("p=(add a 1)", scan("a"))));
    assert_left_alone(gf_merge_projections, project("q=(cum_sum p)", project("p=(add a 1)", scan("a"))));
}

TEST(slices_move_down_and_combine)
{
    assert_becomes(slice(2, 9, project("p=a", slice(1, 5, scan("a")))),
                   "Project a AS p\n  Slice offset 3 limit 3\n    Scan [a]\n");
    assert_becomes(slice(7, 1, slice(1, 5, scan("a"))), "Slice offset 8 limit 0\n  Scan [a]\n");
    assert_becomes(slice(-2, 2, project("p=a", scan("a"))),
                   "Project a AS p\n  Slice offset -2 limit 2\n    Scan [a]\n");
    assert_becomes(slice(0, GF_NO_LIMIT, scan("a")), "Scan [a]\n");
    assert_left_alone(gf_push_limits, slice(-1, 1, slice(0, 5, scan("a"))));
    assert_left_alone(gf_push_limits, slice(INT64_MAX, 1, slice(1, GF_NO_LIMIT, scan("a"))));
    assert_left_alone(gf_push_limits, slice(0, 1, project("p=(reverse a)", scan("a"))));
    assert_left_alone(gf_push_limits, slice(0, 1, filter("(less a 1)", scan("a"))));
}

TEST(a_sort_under_a_slice_becomes_a_top_k)
{
    assert_becomes(slice(0, 3, sort("a", scan("a"))), "Sort by a limit 3\n  Scan [a]\n");
    assert_becomes(slice(0, 3, top(2, "a", scan("a"))), "Sort by a limit 2\n  Scan [a]\n");
    assert_becomes(slice(2, 3, sort("a", scan("a"))),
                   "Slice offset 2 limit 3\n  Sort by a limit 5\n    Scan [a]\n");
    assert_left_alone(gf_push_limits, slice(-3, 3, sort("a", scan("a"))));
    assert_left_alone(gf_push_limits, slice(5, UINT64_MAX - 2, sort("a", scan("a"))));
}

TEST(a_limit_enters_the_left_side_of_a_left_join)
{
    assert_becomes(slice(1, 2, two_tables(GF_JOIN_LEFT)), "Slice offset 1 limit 2\n"
                                                          "  Left join on a = x\n"
                                                          "    Slice offset 0 limit 3\n"
                                                          "      Scan [a, b]\n"
                                                          "    Scan [x, y]\n");
    assert_left_alone(gf_push_limits, slice(1, 2, two_tables(GF_JOIN_INNER)));
    assert_left_alone(gf_push_limits, slice(-1, 1, two_tables(GF_JOIN_LEFT)));
}

TEST(equal_work_is_done_once)
{
    const gf_plan *plan = optimize(project("p=(abs (add a b)) q=(negate (add a b))", scan("a b")));
    assert_ptr_equal(plan->exprs[0]->args[0], plan->exprs[1]->args[0]);
    assert_becomes(aggregate("a", "m=(sum b) c=(count) n=(sum b)", scan("a b")),
                   "Project a, m, c, m AS n\n  Aggregate sum(b) AS m, count(*) AS c by a\n    Scan [a, b]\n");
}

TEST(a_shared_scan_is_specialised_for_each_use)
{
    gf_plan *both = scan("a b c");
    assert_becomes(
        filter("(less b 1)", join(GF_JOIN_INNER, "a", "x", project("a b", both), project("x=c", both))),
        "Inner join on a = x\n"
        "  Filter b < 1\n"
        "    Scan [a, b] pruned by b < 1\n"
        "  Project c AS x\n"
        "    Scan [c]\n");
}

TEST(a_shared_aggregate_stays_shared_with_the_columns_of_all_its_users)
{
    gf_plan *both = aggregate("a", "m=(min b) n=(max c) o=(sum d)", scan("a b c d"));
    gf_plan *left = project("a m", filter("(less a 1)", both));
    assert_becomes(join(GF_JOIN_INNER, "a", "x", left, project("x=n", both)),
                   "Inner join on a = x\n"
                   "  Project a, m\n"
                   "    Filter a < 1\n"
                   "      Aggregate min(b) AS m, max(c) AS n by a\n"
                   "        Scan [a, b, c]\n"
                   "  Project n AS x\n"
                   "    Aggregate min(b) AS m, max(c) AS n by a (inputs as above)\n");
}

TEST(graphs_with_exponentially_many_paths_finish)
{
    gf_plan *joins = optimize(slice(0, 1, filter("(less a 1)", self_joined(scan("a b c"), 100))));
    assert_non_null(strstr(explain(joins), "Scan [a, b]\n"));

    gf_expr *sum = doubled("add", expr("(add p (add 1 1))"), 100);
    gf_expr *predicate = doubled("and", doubled("or", CALL("less", sum, expr("0")), 100), 100);
    const gf_plan *plan = optimize(MAKE(gf_plan, gf_plan_filter, project("p=a", scan("a b")), predicate));
    assert_int_equal(plan->inputs[0]->kind, GF_PLAN_FILTER);
    assert_int_equal(gf_role_of(plan->inputs[0]->exprs[0]), GF_ROLE_OR);
}

TEST(plans_at_the_depth_limits_stay_valid)
{
    gf_plan *chain = scan("a");
    while (chain->depth < GF_MAX_PLAN_DEPTH - 1)
        chain = project("a=(add a (abs (abs 1)))", chain);
    const gf_plan *node = optimize(filter("(less a 1)", chain));
    assert_in_range(node->depth, 2, GF_MAX_PLAN_DEPTH / 10);
    for (; node->input_count > 0; node = node->inputs[0])
        assert_in_range(node->exprs[0]->depth, 1, GF_MAX_INLINED_DEPTH);

    /* Narrowing the first sort's input would take one node too many. */
    gf_plan *sorts = filter("(less b 1)", scan("a b"));
    while (sorts->depth < GF_MAX_PLAN_DEPTH - 1)
        sorts = sort("a", sorts);
    assert_int_equal(optimize(project("a", sorts))->depth, GF_MAX_PLAN_DEPTH);
}

TEST(a_wide_schema_narrows)
{
    enum { WIDTH = 20000 };
    gf_schema *schema = schema_of("");
    gf_named_expr *columns = zeroed(WIDTH, sizeof *columns);
    for (size_t i = 0; i < WIDTH; i++) {
        columns[i] = (gf_named_expr){TEXT("p%zu", i), expr(TEXT("(abs c%zu)", i))};
        OK(gf_schema_add(ctx, schema, TEXT("c%zu", i), GF_TYPE(INT64)));
    }
    gf_plan *source = MAKE(gf_plan, gf_plan_source, GF_PLAN_FRAME, NULL, schema, NULL);
    gf_plan *wide = sort("p7", MAKE(gf_plan, gf_plan_project, source, columns, WIDTH));
    assert_ptr_equal(optimize(wide), wide);
    assert_becomes(project("p19999", wide), "Project p19999\n"
                                            "  Sort by p7\n"
                                            "    Project abs(c7) AS p7, abs(c19999) AS p19999\n"
                                            "      Frame [c7, c19999]\n");
}

TEST(every_allocation_may_fail)
{
    gf_plan *both =
        aggregate("a", "m=(sum b) n=(sum b) o=(count)", filter("(not (less c (add 1 1)))", scan("a b c d")));
    gf_plan *joined = join(GF_JOIN_LEFT, "a", "x", project("a m k=1", both), project("x=a y=n", both));
    gf_plan *filtered = filter("(and (less y k) true (less a 5) (less (add m y) (add m y)))", joined);
    gf_plan *plan = slice(1, 2, project("p=(abs (add m y)) q=(add m y)", sort("y", filtered)));
    SWEEP_ALLOCATIONS(gf_plan, gf_optimize(ctx, plan, &result))
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LISTED(constants_fold),
        LISTED(a_constant_that_fails_is_left_to_run_time),
        LISTED(conditions_simplify),
        LISTED(predicates_reach_the_source_with_cheap_ones_first),
        LISTED(predicates_stop_where_rows_depend_on_each_other),
        LISTED(predicates_on_keys_pass_an_aggregate),
        LISTED(predicates_enter_both_sides_of_an_inner_join),
        LISTED(a_left_join_keeps_its_unmatched_rows_unless_they_are_filtered_out),
        LISTED(a_conjunct_that_can_fail_sees_no_new_rows),
        LISTED(stacked_filters_merge_without_repeats),
        LISTED(unread_columns_and_reductions_go),
        LISTED(sorts_and_joins_store_only_what_is_read),
        LISTED(projections_merge_unless_work_would_repeat),
        LISTED(slices_move_down_and_combine),
        LISTED(a_sort_under_a_slice_becomes_a_top_k),
        LISTED(a_limit_enters_the_left_side_of_a_left_join),
        LISTED(equal_work_is_done_once),
        LISTED(a_shared_scan_is_specialised_for_each_use),
        LISTED(a_shared_aggregate_stays_shared_with_the_columns_of_all_its_users),
        LISTED(graphs_with_exponentially_many_paths_finish),
        LISTED(plans_at_the_depth_limits_stay_valid),
        LISTED(a_wide_schema_narrows),
        LISTED(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
