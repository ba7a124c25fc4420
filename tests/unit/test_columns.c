/* Whole-column routines, against gf_column_value one row at a time. */
#include "column/statistics.h"
#include "random_columns.h"

enum { ROUNDS = 400 };

static gf_column *any_column(uint64_t *seed, gf_type type)
{
    return random_column(seed, type, draw(seed, (uint64_t)1 << draw(seed, 13)),
                         1 + draw(seed, (uint64_t)1 << draw(seed, 18)));
}

static void assert_rows_equal(const gf_column *a, size_t a_first, const gf_column *b, size_t b_first,
                              size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        assert_true(same_value(gf_type_kind(a->type), gf_column_value(a, a_first + i),
                               gf_column_value(b, b_first + i)));
}

static void storage_never_changes_values(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        gf_ctx ctx = {.cpu = random_cpu(&seed)};
        GF_AUTO gf_column *column = any_column(&seed, random_type(&seed));
        GF_AUTO gf_column *changed = NULL;
        CHECK(gf_column_decode(&ctx, column, &changed));
        assert_true(gf_column_is_plain(changed));
        assert_rows_equal(column, 0, changed, 0, column->rows);
        CHECK(gf_column_narrow(&ctx, &changed));
        assert_rows_equal(column, 0, changed, 0, column->rows);

        GF_AUTO gf_arena *scratch = NULL;
        size_t first = draw(&seed, column->rows + 1);
        gf_vector flat;
        CHECK(gf_arena_new(&ctx, &scratch));
        CHECK(gf_column_read(&ctx, column, first, column->rows - first, scratch, &flat));
        CHECK(gf_vector_flatten(&ctx, &flat, column->rows - first, scratch, &flat));
        for (size_t i = first; i < column->rows; i++)
            assert_true(same_value(flat.kind, gf_vector_value(&flat, i - first), gf_column_value(column, i)));
    }
}

static void a_builder_joins_any_storage_and_owns_its_strings(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        gf_ctx ctx = {.cpu = random_cpu(&seed)};
        gf_type type = random_type(&seed);
        GF_AUTO gf_builder *builder = NULL;
        GF_AUTO gf_column *joined = NULL;
        CHECK(gf_builder_new(&ctx, type, &builder));
        uint64_t replay = seed;
        for (int part = 0; part < 3; part++) {
            GF_AUTO gf_column *column = any_column(&seed, type);
            CHECK(gf_builder_append_column(&ctx, builder, column, 0, column->rows));
        }
        CHECK(gf_builder_finish(&ctx, builder, &joined));
        size_t first = 0;
        for (int part = 0; part < 3; part++) {
            GF_AUTO gf_column *column = any_column(&replay, type);
            assert_rows_equal(joined, first, column, 0, column->rows);
            first += column->rows;
        }
        assert_int_equal(first, joined->rows);
    }
}

static gf_statistics statistics_by_rows(const gf_column *column)
{
    gf_kind kind = gf_type_kind(column->type);
    gf_statistics expected = {.min.is_null = true, .max.is_null = true, .sorted = true};
    for (size_t i = 0; i < column->rows; i++) {
        gf_value value = gf_column_value(column, i);
        expected.null_count += value.is_null;
        if (value.is_null || (!expected.max.is_null && gf_value_compare(kind, &value, &expected.max) < 0))
            expected.sorted = false;
        else
            expected.max = value;
        if (!value.is_null && (expected.min.is_null || gf_value_compare(kind, &value, &expected.min) < 0))
            expected.min = value;
    }
    return expected;
}

static void statistics_are_exact(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 3; round < ROUNDS; round++) {
        gf_ctx ctx = {.cpu = random_cpu(&seed)};
        GF_AUTO gf_column *column = any_column(&seed, random_type(&seed));
        gf_statistics found, expected = statistics_by_rows(column);
        CHECK(gf_column_statistics(&ctx, column, &found));
        assert_true(same_value(gf_type_kind(column->type), found.min, expected.min));
        assert_true(same_value(gf_type_kind(column->type), found.max, expected.max));
        assert_int_equal(found.null_count, expected.null_count);
        assert_int_equal(found.sorted, expected.sorted);
    }
}

static void masks_select_the_marked_rows(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        uint8_t mask[300];
        uint32_t items[300], picks[300 + GF_SLACK_BYTES], kept[300 + GF_SLACK_BYTES];
        size_t rows = draw(&seed, 301), percent = draw(&seed, 101), count = 0;
        for (size_t i = 0; i < rows; i++) {
            mask[i] = draw(&seed, 100) < percent;
            items[i] = (uint32_t)(7 * i);
        }
        gf_cpu cpu = random_cpu(&seed);
        size_t selected = gf_mask_select(cpu, mask, rows, picks);
        bool compacted = gf_mask_compact(cpu, mask, rows, sizeof *items, items, kept);
        for (size_t i = 0; i < rows; count += mask[i++])
            assert_true(!mask[i] || (picks[count] == i && (!compacted || kept[count] == items[i])));
        assert_int_equal(selected, count);
        assert_int_equal(gf_mask_count(cpu, mask, rows), count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(storage_never_changes_values),
        cmocka_unit_test(a_builder_joins_any_storage_and_owns_its_strings),
        cmocka_unit_test(statistics_are_exact),
        cmocka_unit_test(masks_select_the_marked_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
