/* What the query files cannot see: the shape of plans, lone expressions, and failed allocations. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/pool.h"
#include "sql/sql.h"

/* Every table has these columns. Two differ only by case. */
static gf_status any_table(gf_ctx *ctx, void *self, const char *name, gf_plan **out)
{
    (void)self, (void)name;
    GF_AUTO gf_schema *schema = NULL;
    GF_TRY(gf_schema_new(ctx, &schema));
    GF_TRY(gf_schema_add(ctx, schema, "id", GF_TYPE(INT64)));
    GF_TRY(gf_schema_add(ctx, schema, "day", GF_TYPE(DATE)));
    GF_TRY(gf_schema_add(ctx, schema, "fee", GF_TYPE(FLOAT64)));
    GF_TRY(gf_schema_add(ctx, schema, "Fee", GF_TYPE(STRING)));
    return gf_plan_source(ctx, GF_PLAN_FRAME, NULL, schema, NULL, out);
}

static const gf_sql_catalog catalog = {.table = any_table};

static gf_plan *plan_of(const char *query)
{
    gf_ctx ctx = {0};
    gf_plan *plan = NULL;
    if (gf_sql_plan(&ctx, &catalog, query, &plan) != GF_OK)
        fail_msg("%s", ctx.message);
    return plan;
}

static void expect_failure(const char *query, gf_status status, const char *cause)
{
    gf_ctx ctx = {0};
    gf_plan *plan = NULL;
    assert_int_equal(gf_sql_plan(&ctx, &catalog, query, &plan), status);
    assert_null(plan);
    assert_non_null(strstr(ctx.message, cause));
}

static void test_selecting_everything_adds_no_step(void **state)
{
    (void)state;
    GF_AUTO gf_plan *plan = plan_of("WITH a AS (SELECT * FROM t) SELECT b.* FROM (SELECT * FROM a) b");
    assert_int_equal(plan->kind, GF_PLAN_FRAME);
}

static void test_limit_makes_a_sort_top_k(void **state)
{
    (void)state;
    GF_AUTO gf_plan *plan = plan_of("SELECT * FROM t ORDER BY id LIMIT 5 OFFSET 2");
    assert_int_equal(plan->kind, GF_PLAN_SLICE);
    assert_int_equal(plan->inputs[0]->kind, GF_PLAN_SORT);
    assert_int_equal(plan->inputs[0]->limit, 7);
}

static void test_equalities_become_keys_and_clashes_are_qualified(void **state)
{
    (void)state;
    GF_AUTO gf_plan *plan = plan_of("SELECT a.id FROM t a, t b WHERE a.id = b.id + 1 AND b.day = a.day");
    const gf_plan *join = plan->inputs[0];
    assert_int_equal(join->kind, GF_PLAN_JOIN);
    assert_int_equal(join->key_count, 2);
    assert_int_equal(join->inputs[0]->kind, GF_PLAN_FRAME);
    assert_string_equal(join->inputs[1]->schema->fields[0].name, "b.id");
}

static void test_exact_case_settles_a_tie_within_a_table(void **state)
{
    (void)state;
    GF_AUTO gf_plan *plan = plan_of("SELECT Fee, t.fee FROM t");
    assert_int_equal(plan->schema->fields[0].type.id, GF_TYPE_STRING);
    assert_int_equal(plan->schema->fields[1].type.id, GF_TYPE_FLOAT64);
    expect_failure("SELECT FEE FROM t", GF_INVALID, "ambiguous");

    GF_AUTO gf_plan *fewer = plan_of("SELECT * EXCLUDE (Fee) FROM t");
    assert_int_equal(fewer->schema->width, 3);
    assert_string_equal(fewer->schema->fields[2].name, "fee");

    GF_AUTO gf_plan *sorted = plan_of("SELECT id AS fee, t.Fee FROM t ORDER BY Fee");
    assert_string_equal(sorted->exprs[0]->name, "Fee");
}

static void test_unsupported_is_told_from_invalid(void **state)
{
    (void)state;
    expect_failure("SELECT 1 UNION SELECT 2", GF_UNSUPPORTED, "UNION");
    expect_failure("SELECT * FROM t a, t b", GF_UNSUPPORTED, "without an equality");
    expect_failure("SELECT 1 2", GF_INVALID, "found \"2\"");
}

static void test_lone_expression_keeps_names_as_written(void **state)
{
    (void)state;
    gf_ctx ctx = {0};
    GF_AUTO gf_expr *expr = NULL;
    assert_int_equal(gf_sql_expression(&ctx, "Fare AND \"tip paid\" AND c", &expr), GF_OK);
    assert_int_equal(expr->arg_count, 3);
    assert_string_equal(expr->args[0]->name, "Fare");
    assert_string_equal(expr->args[1]->name, "tip paid");
    assert_int_equal(gf_sql_expression(&ctx, "a b", &expr), GF_INVALID);
    assert_int_equal(gf_sql_expression(&ctx, "t.a", &expr), GF_INVALID);
}

static void test_planning_survives_each_allocation_failure(void **state)
{
    (void)state;
    const char *query = "WITH w (n) AS (SELECT DISTINCT id, day FROM t ORDER BY fee LIMIT 1 + 2) "
                        "SELECT a.id, a.id, sum(a.fee * 1.5) FILTER (WHERE n BETWEEN 1 AND 2), count(*) AS c "
                        "FROM t a LEFT JOIN w ON a.id = n AND a.fee > 0 AND n > 0 JOIN t b USING (id) "
                        "WHERE a.day + INTERVAL 1 MONTH > DATE '2024-01-01' GROUP BY ALL HAVING c > 1 ORDER "
                        "BY max(n) OFFSET 1";
    gf_ctx ctx = {.pool = gf_pool_open(SIZE_MAX)};
    for (size_t nth = 1;; nth++) {
        gf_plan *plan = NULL;
        gf_pool_arm_fault(ctx.pool, nth);
        gf_status status = gf_sql_plan(&ctx, &catalog, query, &plan);
        bool fired = !gf_pool_arm_fault(ctx.pool, 0);
        assert_int_equal(status, fired ? GF_NO_MEMORY : GF_OK);
        gf_unref(plan);
        assert_int_equal(gf_pool_live_bytes(ctx.pool), 0);
        if (!fired)
            break;
    }
    gf_pool_close(ctx.pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_selecting_everything_adds_no_step),
        cmocka_unit_test(test_limit_makes_a_sort_top_k),
        cmocka_unit_test(test_equalities_become_keys_and_clashes_are_qualified),
        cmocka_unit_test(test_exact_case_settles_a_tie_within_a_table),
        cmocka_unit_test(test_unsupported_is_told_from_invalid),
        cmocka_unit_test(test_lone_expression_keeps_names_as_written),
        cmocka_unit_test(test_planning_survives_each_allocation_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
