#include "plan_fixture.h"

#include <math.h>

#include "plan/prune.h"

/* The statistics of each column of a schema; one with no rows stands for none. */
typedef struct {
    const gf_schema *schema;
    gf_statistics columns[16];
} summary;

static const gf_value unknown = {.is_null = true};

static bool look_up(void *source, const char *name, gf_type type, gf_statistics *out)
{
    const summary *block = source;
    size_t position = gf_schema_find(block->schema, name);
    assert_true(gf_type_equal(type, block->schema->fields[position].type));
    *out = block->columns[position];
    return out->rows > 0;
}

static gf_expr *bound_to(const gf_schema *schema, const gf_expr *unbound)
{
    return MAKE(gf_expr, gf_expr_bind, unbound, schema);
}

/* For a block whose column a has this type and these statistics, and whose column b has none. */
static bool may_match_typed(const gf_expr *predicate, gf_type type, gf_statistics known)
{
    gf_schema *schema = schema_of("b");
    OK(gf_schema_add(ctx, schema, "a", type));
    return gf_predicate_may_match(bound_to(schema, predicate), look_up, &(summary){schema, {[1] = known}});
}

static gf_statistics between(int64_t min, int64_t max, int64_t null_count)
{
    return (gf_statistics){{.i = min}, {.i = max}, .rows = 10, .null_count = null_count};
}

static bool may_match(const char *predicate, gf_statistics known)
{
    return may_match_typed(expr(predicate), GF_TYPE(INT64), known);
}

TEST(comparisons_are_exact_at_the_bounds)
{
    static const char *const ruled_out[] = {"(less a 3)",
                                            "(less_equal a 2)",
                                            "(greater a 7)",
                                            "(greater_equal a 8)",
                                            "(equal a 8)",
                                            "(greater 3 a)",
                                            "(less 7 a)",
                                            "(not (less_equal a 7))",
                                            "(is_in a 2 8 null)",
                                            "(equal a null)",
                                            "(is_null a)",
                                            "(and (less b 1) (less a 3))",
                                            "(or (less a 3) (greater a 7))",
                                            "(not (or (less b 1) (less a 8)))",
                                            "false"};
    static const char *const possible[] = {"(less a 4)",          "(less_equal a 3)",
                                           "(greater a 6)",       "(greater_equal a 7)",
                                           "(equal a 7)",         "(greater 4 a)",
                                           "(not_equal a 3)",     "(not (less a 7))",
                                           "(is_in a 2 5)",       "(is_not_null a)",
                                           "(less b a)",          "(or (less b 1) (less a 3))",
                                           "(less (negate a) 0)", "(not (and (less b 1) (less a 8)))"};
    for (size_t i = 0; i < GF_COUNT(ruled_out); i++)
        if (may_match(ruled_out[i], between(3, 7, 0)))
            fail_msg("%s is not ruled out", ruled_out[i]);
    for (size_t i = 0; i < GF_COUNT(possible); i++)
        if (!may_match(possible[i], between(3, 7, 0)))
            fail_msg("%s is ruled out", possible[i]);
    assert_false(may_match("(not_equal a 3)", between(3, 3, 1)));
    assert_false(may_match("(not (is_in a 1 3))", between(3, 3, 1)));
}

TEST(nulls_and_unknowns)
{
    gf_statistics all_null = {unknown, unknown, .rows = 10, .null_count = 10};
    assert_false(may_match("(is_not_null a)", all_null));
    assert_false(may_match("(not (less (add a b) 1))", all_null));
    assert_true(may_match("(is_null (add a b))", all_null));
    assert_true(may_match("(less (coalesce a 0) 1)", all_null));
    assert_true(may_match("(is_null a)", between(3, 7, -1)));

    gf_statistics no_maximum = {{.i = 3}, unknown, .rows = 10};
    assert_true(may_match("(greater a 1000)", no_maximum));
    assert_false(may_match("(less a 3)", no_maximum));
}

TEST(nan_is_the_greatest_value)
{
    gf_statistics with_nan = {{.f = 1}, {.f = NAN}, .rows = 10};
    assert_true(may_match_typed(expr("(greater a 1000)"), GF_TYPE(FLOAT64), with_nan));
    assert_false(may_match_typed(expr("(less a 1)"), GF_TYPE(FLOAT64), with_nan));
}

TEST(bare_booleans)
{
    assert_false(may_match_typed(expr("a"), GF_TYPE(BOOL), between(0, 0, 1)));
    assert_true(may_match_typed(expr("a"), GF_TYPE(BOOL), between(0, 1, 1)));
    assert_false(may_match_typed(expr("(not a)"), GF_TYPE(BOOL), between(1, 1, 1)));
}

static gf_expr *cast(gf_expr *arg, gf_type type)
{
    return MAKE(gf_expr, gf_expr_cast, arg, type, false);
}

static gf_expr *cast_exceeds(gf_type type, gf_value value)
{
    return CALL("greater", cast(column("a"), type), literal(type, value));
}

TEST(bounds_follow_widening_casts)
{
    gf_type millis = GF_TEMPORAL(TIMESTAMP, MILLI);
    gf_statistics known = between(1, 2, 0);
    assert_false(may_match_typed(cast_exceeds(GF_TYPE(INT64), (gf_value){.i = 2}), GF_TYPE(UINT8), known));
    assert_false(may_match_typed(cast_exceeds(GF_TYPE(FLOAT64), (gf_value){.f = 2}), GF_TYPE(INT32), known));
    assert_true(may_match_typed(cast_exceeds(GF_TYPE(FLOAT64), (gf_value){.f = 1.5}), GF_TYPE(INT32), known));
    assert_false(may_match_typed(cast_exceeds(millis, (gf_value){.i = 172800000}), GF_TYPE(DATE), known));
    assert_true(may_match_typed(cast_exceeds(millis, (gf_value){.i = 172799999}), GF_TYPE(DATE), known));
}

TEST(only_tests_of_plain_columns_can_prune)
{
    const gf_schema *schema = schema_of("a s");
    assert_true(gf_predicate_can_prune(bound_to(schema, expr("(or (is_null s) (is_in a 1 2))"))));
    assert_true(gf_predicate_can_prune(bound_to(schema, expr("(and (like s 'x%') (less a 1))"))));
    assert_false(gf_predicate_can_prune(bound_to(schema, expr("(or (like s 'x%') (less a 1))"))));
    assert_false(gf_predicate_can_prune(bound_to(schema, expr("(less (add a 1) 1)"))));
}

TEST(exponentially_many_paths_are_given_up)
{
    assert_true(may_match_typed(doubled("or", expr("(less a 3)"), 100), GF_TYPE(INT64), between(3, 7, 0)));
    gf_expr *sum = doubled("add", column("a"), 100);
    assert_true(may_match_typed(CALL("less", sum, expr("3")), GF_TYPE(INT64), between(3, 7, 0)));
}

/* Numbers come first and times last; casts stay within each family. */
static const gf_type types[] = {{GF_TYPE_INT8},
                                {GF_TYPE_INT64},
                                {GF_TYPE_UINT8},
                                {GF_TYPE_UINT64},
                                {GF_TYPE_FLOAT32},
                                {GF_TYPE_FLOAT64},
                                {GF_TYPE_BOOL},
                                {GF_TYPE_STRING},
                                {GF_TYPE_DATE},
                                {GF_TYPE_TIMESTAMP, GF_UNIT_MILLI},
                                {GF_TYPE_TIMESTAMP, GF_UNIT_NANO}};
enum { NUMBER_TYPES = 6, BOOL_COLUMN = 6, FIRST_TIME_TYPE = 8 };

static gf_value any_value(gf_type type)
{
    static const int64_t integers[] = {
        0, 1, 2, -1, 127, -128, 86400000, (1LL << 53) + 1, 255, 1LL << 53, INT64_MAX, INT64_MIN};
    static const double floats[] = {0, -0.0, 1, 1.5, -1, 0.1, 127, 0x1p53, 0x1p63, INFINITY, -INFINITY, NAN};
    static const char *const strings[] = {"", "a", "ab", "b", "\xc3\xa9", "a string past twelve bytes"};
    gf_kind kind = gf_type_kind(type);
    if (random_below(6) == 0)
        return unknown;
    if (kind == GF_STR) {
        const char *text = RANDOM_OF(strings);
        return (gf_value){.s = gf_string_of(text, strlen(text))};
    }
    if (type.id == GF_TYPE_BOOL)
        return (gf_value){.u = random_below(2)};
    gf_value wide =
        gf_kind_is_float(kind) ? (gf_value){.f = RANDOM_OF(floats)} : (gf_value){.i = RANDOM_OF(integers)};
    uint64_t stored = 0;
    gf_value_store(kind, wide, &stored, 0);
    return gf_value_load(kind, &stored, 0);
}

static gf_expr *any_test(const gf_schema *schema)
{
    static const char *const comparisons[] = {"equal",      "not_equal", "less",
                                              "less_equal", "greater",   "greater_equal"};
    size_t position = random_below(GF_COUNT(types)), target = position;
    if (position < NUMBER_TYPES && random_below(2))
        target = random_below(NUMBER_TYPES);
    if (position >= FIRST_TIME_TYPE)
        target = FIRST_TIME_TYPE + random_below(GF_COUNT(types) - FIRST_TIME_TYPE);
    gf_type type = types[target];
    gf_expr *subject = cast(column(schema->fields[position].name), type);
    gf_expr *first = literal(type, any_value(type));
    gf_expr *second = literal(type, any_value(type));
    const char *comparison = RANDOM_OF(comparisons);
    switch (random_below(8)) {
    case 0:
        return CALL(random_below(2) ? "is_null" : "is_not_null", subject);
    case 1:
        return CALL("is_in", subject, first, second);
    case 2:
        return column(schema->fields[BOOL_COLUMN].name);
    case 3:
        return CALL(comparison, subject, column(schema->fields[target].name));
    case 4:
        return CALL(comparison, first, subject);
    default:
        return CALL(comparison, subject, first);
    }
}

static gf_expr *any_predicate(const gf_schema *schema, size_t levels)
{
    size_t choice = random_below(5);
    if (levels == 0 || choice > 2)
        return any_test(schema);
    gf_expr *first = any_predicate(schema, levels - 1);
    return choice == 0 ? CALL("not", first)
                       : CALL(choice == 1 ? "and" : "or", first, any_predicate(schema, levels - 1));
}

/* Fills a column with random values, and forgets some of what is known about them. */
static gf_statistics fill_column(table *data, size_t position)
{
    gf_kind kind = gf_type_kind(types[position]);
    gf_statistics known = {unknown, unknown, .rows = data->rows};
    for (size_t row = 0; row < data->rows; row++) {
        gf_value value = row_of(data, row)[position] = any_value(types[position]);
        known.null_count += value.is_null;
        if (!value.is_null && (known.min.is_null || gf_value_compare(kind, &value, &known.min) < 0))
            known.min = value;
        if (!value.is_null && (known.max.is_null || gf_value_compare(kind, &value, &known.max) > 0))
            known.max = value;
    }
    known.min.is_null |= random_below(8) == 0;
    known.max.is_null |= random_below(8) == 0;
    known.null_count = random_below(8) == 0 ? -1 : known.null_count;
    return known;
}

TEST(a_block_with_a_matching_row_is_never_pruned)
{
    enum { TRIALS = 20000 };
    GF_AUTO gf_schema *schema = gf_ref(schema_of(""));
    for (size_t i = 0; i < GF_COUNT(types); i++)
        OK(gf_schema_add(ctx, schema, TEXT("c%zu", i), types[i]));
    size_t pruned = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        gf_arena_reset(arena);
        table data = new_table(schema, 1 + random_below(3));
        summary block = {schema};
        for (size_t i = 0; i < schema->width; i++)
            block.columns[i] = fill_column(&data, i);
        gf_expr *predicate = bound_to(schema, any_predicate(schema, 2));
        if (gf_predicate_may_match(predicate, look_up, &block))
            continue;
        pruned++;
        const gf_value *matches = evaluate(&data, predicate);
        assert_non_null(matches);
        for (size_t row = 0; row < data.rows; row++) {
            gf_text text = {0};
            if (!matches[row].is_null && matches[row].u && gf_expr_format(ctx, predicate, &text) == GF_OK)
                fail_msg("trial %zu pruned a row that matches %s", trial, text.data);
        }
    }
    assert_in_range(pruned, TRIALS / 10, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LISTED(comparisons_are_exact_at_the_bounds),
        LISTED(nulls_and_unknowns),
        LISTED(nan_is_the_greatest_value),
        LISTED(bare_booleans),
        LISTED(bounds_follow_widening_casts),
        LISTED(only_tests_of_plain_columns_can_prune),
        LISTED(exponentially_many_paths_are_given_up),
        LISTED(a_block_with_a_matching_row_is_never_pruned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
