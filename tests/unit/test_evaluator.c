/* Binding and evaluation: what is shared, loaded, cached and kept as codes. */
#include "expressions.h"

static int open_frame(void **state)
{
    *state = test_malloc(sizeof(frame));
    frame_open(*state, gf_cpu_detect());
    return 0;
}

static int close_frame(void **state)
{
    frame_close(*state);
    test_free(*state);
    return 0;
}

static gf_vector evaluated(frame *f, gf_evaluator *evaluator, size_t index, const uint8_t *needed)
{
    gf_vector result = {0};
    OK(f, gf_evaluate(&f->ctx, evaluator, index, needed, &result));
    return result;
}

static gf_evaluator *started(frame *f, const char *text)
{
    gf_expr *expr = bound(f, text);
    gf_evaluator *evaluator = evaluator_for(f, &expr, 1);
    begin_batch(f, evaluator, ROWS);
    return evaluator;
}

static void test_literals_take_the_column_type(void **state)
{
    static const char *const cases[] = {
        "greater(int32[1], 5)",
        "greater(a, 5.0)",
        "greater(a, 5:int64)",
        "less(0, float64[1])",
        "less(0.1, float32[1])",
        "less(date[2020-01-01], '2020-02-01')",
        "less(d, '2020-02-01':timestamp)",
        "less(timestamp_ms[2020-01-01], '2020-02-01':timestamp)",
        "add(a, 1)",
    };
    for (size_t i = 0; i < GF_COUNT(cases); i++) {
        const gf_expr *expr = bound(*state, cases[i]);
        assert_int_equal(expr->depth, 2);
        assert_true(gf_type_equal(expr->args[0]->type, expr->args[1]->type));
    }
}

static void test_binding_refuses_with_the_cause(void **state)
{
    frame *f = *state;
    OK(f, gf_schema_add(&f->ctx, f->schema, "tags", GF_TYPE(LIST)));
    assert_int_equal(bound(f, "tags")->type.id, GF_TYPE_LIST);
    gf_expr *expr;
    assert_int_equal(try_bind(f, "is_null(tags)", &expr), GF_UNSUPPORTED);
    assert_non_null(strstr(f->ctx.message, "tags"));
    assert_int_equal(try_bind(f, "is_null(tag)", &expr), GF_INVALID);
    assert_int_equal(try_bind(f, "sum(add(1, sum(int32[1])))", &expr), GF_INVALID);
    assert_non_null(strstr(f->ctx.message, "nested"));
}

/* The tree has 2^200 paths, so any walk that is not linear in its nodes would never end. */
static void test_shared_subtrees_are_bound_and_run_once(void **state)
{
    frame *f = *state;
    gf_expr *expr = bound(f, "float64[1]");
    for (int i = 0; i < 200; i++) {
        OK(f, gf_expr_call(&f->ctx, "add", (gf_expr *[]){expr, expr}, 2, &expr));
        own(f, expr);
    }
    OK(f, gf_expr_bind(&f->ctx, expr, f->schema, &expr));
    own(f, expr);
    assert_ptr_equal(expr->args[0], expr->args[1]);
    gf_evaluator *evaluator = evaluator_for(f, &expr, 1);
    begin_batch(f, evaluator, ROWS);
    assert_true(((const double *)evaluated(f, evaluator, 0, NULL).data)[0] == 0x1p200);
}

static void test_equal_subtrees_share_a_result_and_columns_pass_through(void **state)
{
    frame *f = *state;
    gf_expr *exprs[] = {bound(f, "add(int32[1|2], 1)"), bound(f, "add(a, 1)"), bound(f, "add(a, 2)"),
                        bound(f, "a")};
    gf_evaluator *evaluator = evaluator_for(f, exprs, GF_COUNT(exprs));
    begin_batch(f, evaluator, ROWS);
    const void *first = evaluated(f, evaluator, 0, NULL).data;
    assert_ptr_equal(evaluated(f, evaluator, 1, NULL).data, first);
    assert_ptr_not_equal(evaluated(f, evaluator, 2, NULL).data, first);
    assert_ptr_equal(evaluated(f, evaluator, 3, NULL).data, f->columns[0].data);
}

static void test_each_batch_gets_fresh_results_whatever_its_size(void **state)
{
    frame *f = *state;
    gf_evaluator *evaluator = started(f, "coalesce(add(int32[1|2|null], 10), null, 7)");
    static const size_t sizes[] = {0, 1, 3, 150, 2};
    for (size_t i = 0; i < GF_COUNT(sizes); i++) {
        begin_batch(f, evaluator, sizes[i]);
        const int32_t *values = evaluated(f, evaluator, 0, NULL).data;
        for (size_t row = 0; row < sizes[i]; row++)
            assert_int_equal(values[row], ((int[]){11, 12, 7})[(row + i) % 3]);
        f->columns[0] = gf_vector_skip(&f->columns[0], 1);
    }
}

static void test_arguments_that_no_row_reaches_are_not_loaded(void **state)
{
    frame *f = *state;
    evaluated(f, started(f, "and(bool[false], bool[true])"), 0, NULL);
    evaluated(f, started(f, "case_when(a, int32[1], coalesce(int32[2], c))"), 0, NULL);
    assert_memory_equal(f->loads, ((size_t[]){2, 0, 0, 1}), 4 * sizeof(size_t));
}

static void test_only_needed_rows_fail(void **state)
{
    frame *f = *state;
    gf_evaluator *evaluator = started(f, "negate(add(int8[1|127], 1))");
    uint8_t needed[ROWS] = {1, 0, 1};
    assert_int_equal(((const int8_t *)evaluated(f, evaluator, 0, needed).data)[2], -2);
    gf_vector result;
    needed[1] = 1;
    assert_int_equal(gf_evaluate(&f->ctx, evaluator, 0, needed, &result), GF_COMPUTE);
    assert_int_equal(gf_evaluate(&f->ctx, evaluator, 0, NULL, &result), GF_COMPUTE);
}

static void test_a_dictionary_is_mapped_once_and_keeps_its_codes(void **state)
{
    frame *f = *state;
    gf_evaluator *evaluator = started(f, "coalesce(upper(string{x|null|y}), '?')");
    gf_vector first = evaluated(f, evaluator, 0, NULL);
    assert_ptr_equal(first.data, f->columns[0].data);
    assert_string_equal(show(f, GF_TYPE(STRING), &first, 4), "string[X|?|Y|X]");

    own(f, gf_ref(first.dictionary));
    begin_batch(f, evaluator, 1);
    assert_ptr_equal(evaluated(f, evaluator, 0, NULL).dictionary, first.dictionary);

    bound(f, "string{p|q|null}");
    f->columns[0] = f->columns[1];
    begin_batch(f, evaluator, ROWS);
    gf_vector second = evaluated(f, evaluator, 0, NULL);
    assert_string_equal(show(f, GF_TYPE(STRING), &second, 3), "string[P|Q|?]");
}

static void test_a_large_dictionary_waits_for_enough_rows(void **state)
{
    frame *f = *state;
    gf_evaluator *evaluator = started(f, "add(int64{0|0|0}, 1)");
    gf_column *entries;
    OK(f, gf_column_new(&f->ctx, GF_TYPE(INT64), 3 * GF_BATCH_ROWS + 1, false, &entries));
    for (size_t i = 0; i < entries->rows; i++)
        ((int64_t *)entries->data)[i] = (int64_t)i * 10;
    f->columns[0].dictionary = own(f, entries);

    gf_vector result = evaluated(f, evaluator, 0, NULL);
    assert_null(result.dictionary);
    for (size_t seen = 0; seen < entries->rows; seen += ROWS) {
        begin_batch(f, evaluator, ROWS);
        result = evaluated(f, evaluator, 0, NULL);
        assert_int_equal(gf_vector_value(&result, 2).i, 21);
    }
    assert_non_null(result.dictionary);
    assert_int_equal(gf_column_value(result.dictionary, entries->rows - 1).i, 30 * GF_BATCH_ROWS + 1);
}

static void test_an_unused_dictionary_entry_cannot_fail(void **state)
{
    frame *f = *state;
    gf_evaluator *evaluator = started(f, "string{1|2|x}:int32");
    begin_batch(f, evaluator, 2);
    gf_vector result = evaluated(f, evaluator, 0, NULL);
    assert_string_equal(show(f, GF_TYPE(INT32), &result, 2), "int32[1|2]");
    begin_batch(f, evaluator, 3);
    assert_int_equal(gf_evaluate(&f->ctx, evaluator, 0, NULL, &result), GF_COMPUTE);
}

static void test_ordinals_count_from_the_batch(void **state)
{
    frame *f = *state;
    gf_expr *ordinal;
    OK(f, gf_expr_ordinal(&f->ctx, &ordinal));
    gf_evaluator *evaluator = evaluator_for(f, &ordinal, 1);
    begin_batch(f, evaluator, 2);
    f->batch->ordinal = 40;
    gf_vector result = evaluated(f, evaluator, 0, NULL);
    assert_string_equal(show(f, ordinal->type, &result, 2), "int64[40|41]");
    gf_unref(ordinal);
}

static void test_folding_gives_a_literal_that_owns_its_text(void **state)
{
    frame *f = *state;
    gf_expr *literal;
    OK(f, gf_expr_fold(&f->ctx, bound(f, "concat('longer than twelve: ', add(1, 2))"), &literal));
    gf_string expected = gf_string_of("longer than twelve: 3", 21);
    assert_true(gf_string_equal(&literal->value.s, &expected));
    gf_unref(literal);
    assert_int_equal(gf_expr_fold(&f->ctx, bound(f, "'x':int32"), &literal), GF_COMPUTE);
}

static gf_status bind_and_run(frame *f, const gf_expr *unbound)
{
    GF_AUTO gf_expr *expr = NULL;
    GF_AUTO gf_evaluator *evaluator = NULL;
    gf_vector result;
    GF_TRY(gf_expr_bind(&f->ctx, unbound, f->schema, &expr));
    GF_TRY(gf_evaluator_new(&f->ctx, f->schema, &expr, 1, &evaluator));
    begin_batch(f, evaluator, ROWS);
    return gf_evaluate(&f->ctx, evaluator, 0, NULL, &result);
}

static void test_each_failed_allocation_is_reported_and_leaks_nothing(void **state)
{
    frame *f = *state;
    const char *text = "case_when(less(int8[1|127|null], 100), concat(add(a, 1), upper(string{é|x})), "
                       "like(b, '%x'), 1.5:string, is_null(a), 'y', bool[false], b, b)";
    gf_expr *unbound;
    OK(f, read_expr(f, &text, &unbound));
    size_t before = gf_pool_live_bytes(f->ctx.pool);
    for (size_t nth = 1;; nth++) {
        gf_pool_arm_fault(f->ctx.pool, nth);
        gf_status status = bind_and_run(f, unbound);
        bool fired = !gf_pool_arm_fault(f->ctx.pool, 0);
        assert_int_equal(status, fired ? GF_NO_MEMORY : GF_OK);
        assert_int_equal(gf_pool_live_bytes(f->ctx.pool), before);
        if (!fired)
            return;
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_frame, close_frame)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_literals_take_the_column_type),
        TEST(test_binding_refuses_with_the_cause),
        TEST(test_shared_subtrees_are_bound_and_run_once),
        TEST(test_equal_subtrees_share_a_result_and_columns_pass_through),
        TEST(test_each_batch_gets_fresh_results_whatever_its_size),
        TEST(test_arguments_that_no_row_reaches_are_not_loaded),
        TEST(test_only_needed_rows_fail),
        TEST(test_a_dictionary_is_mapped_once_and_keeps_its_codes),
        TEST(test_a_large_dictionary_waits_for_enough_rows),
        TEST(test_an_unused_dictionary_entry_cannot_fail),
        TEST(test_ordinals_count_from_the_batch),
        TEST(test_folding_gives_a_literal_that_owns_its_text),
        TEST(test_each_failed_allocation_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
