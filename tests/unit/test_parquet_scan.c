/* Writes Parquet files and scans them back: ranges, skipped columns, pruning, damage and failed allocations.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/pool.h"
#include "formats/parquet/writer.h"
#include "formats/scan.h"

#define OK(call) \
    do { \
        if ((call) != GF_OK) \
            fail_msg("%s: %s", #call, ctx->message); \
    } while (0)

typedef struct {
    gf_ctx ctx;
    char folder[32], path[64];
} fixture;

typedef struct {
    gf_schema *schema;
    gf_block *block;
} table;

#define AUTO_TABLE __attribute__((cleanup(table_free)))

static const gf_type all_types[] = {
    {GF_TYPE_NULL},
    {GF_TYPE_BOOL},
    {GF_TYPE_INT8},
    {GF_TYPE_INT16},
    {GF_TYPE_INT32},
    {GF_TYPE_INT64},
    {GF_TYPE_UINT8},
    {GF_TYPE_UINT16},
    {GF_TYPE_UINT32},
    {GF_TYPE_UINT64},
    {GF_TYPE_FLOAT32},
    {GF_TYPE_FLOAT64},
    {GF_TYPE_STRING},
    {GF_TYPE_BINARY},
    {GF_TYPE_DATE},
    {GF_TYPE_TIME, GF_UNIT_MILLI},
    {GF_TYPE_TIME, GF_UNIT_NANO},
    {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO},
    {GF_TYPE_TIMESTAMP, GF_UNIT_NANO, "UTC"},
    {GF_TYPE_TIMESTAMP, GF_UNIT_MILLI, "Europe/Paris"},
    {GF_TYPE_DURATION, GF_UNIT_MICRO},
};

static void table_free(table *data)
{
    gf_unref(data->schema);
    gf_unref(data->block);
}

static int set_up(void **state)
{
    fixture *test = calloc(1, sizeof *test);
    *test = (fixture){.ctx = {gf_pool_open((size_t)1 << 30), gf_cpu_detect()},
                      .folder = "/tmp/gridframe-test-XXXXXX"};
    *state = test;
    if (!mkdtemp(test->folder))
        return -1;
    snprintf(test->path, sizeof test->path, "%s/data.parquet", test->folder);
    return 0;
}

/* Fails on a leak, or on a stray file in the folder. */
static int tear_down(void **state)
{
    fixture *test = *state;
    unlink(test->path);
    bool is_clean = rmdir(test->folder) == 0 && gf_pool_live_bytes(test->ctx.pool) == 0;
    gf_pool_close(test->ctx.pool);
    free(test);
    return is_clean ? 0 : -1;
}

static uint64_t mix(uint64_t value)
{
    value = (value + 1) * 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 29) * 0xBF58476D1CE4E5B9U;
    return value ^ value >> 32;
}

static gf_value value_from(gf_type type, uint64_t bits)
{
    static const char text[] =
        "The five boxing wizards jump quickly, 0123456789 times, past a sphinx of black quartz.";
    if (gf_type_kind(type) == GF_STR)
        return (gf_value){.s = gf_string_of(text + bits % 40, (bits >> 8) % 40)};
    if (gf_type_is_float(type))
        return (gf_value){.f = bits % 97 ? (double)(int32_t)bits / 8 : NAN};
    if (type.id == GF_TYPE_BOOL || type.id == GF_TYPE_TIME)
        bits %= type.id == GF_TYPE_BOOL ? 2 : 86400000;
    return (gf_value){.is_null = type.id == GF_TYPE_NULL, .u = bits};
}

/* Nulls are scattered, with some long stretches. */
static gf_column *make_column(gf_ctx *ctx, gf_type type, size_t rows, uint64_t distinct, bool has_nulls)
{
    GF_AUTO gf_builder *builder = NULL;
    gf_column *column = NULL;
    OK(gf_builder_new(ctx, type, &builder));
    for (size_t row = 0; row < rows; row++) {
        gf_value value = value_from(type, mix(mix(row) % distinct));
        value.is_null |= has_nulls && (mix(~row) % 30 == 0 || row / 3000 % 5 == 3);
        OK(gf_builder_append_value(ctx, builder, value));
    }
    OK(gf_builder_finish(ctx, builder, &column));
    return column;
}

/* Stored as codes, into a dictionary with repeated, null and unused entries. */
static gf_column *make_coded_column(gf_ctx *ctx, gf_type type, size_t rows)
{
    gf_column *column = make_column(ctx, GF_TYPE(UINT8), rows, UINT64_MAX, false);
    column->type = type;
    column->dictionary = make_column(ctx, type, 300, 50, true);
    return column;
}

static table make_table(gf_ctx *ctx, size_t rows)
{
    enum { FORMS = 4 };
    table data = {0};
    OK(gf_schema_new(ctx, &data.schema));
    OK(gf_block_new(ctx, rows, GF_COUNT(all_types) * FORMS, &data.block));
    for (size_t i = 0; i < data.block->width; i++) {
        gf_type type = all_types[i / FORMS];
        size_t form = i % FORMS;
        char name[32];
        snprintf(name, sizeof name, "c%zu", i);
        OK(gf_schema_add(ctx, data.schema, name, type));
        data.block->columns[i] = form == 3
                                     ? make_coded_column(ctx, type, rows)
                                     : make_column(ctx, type, rows, form == 2 ? 20 : UINT64_MAX, form > 0);
    }
    return data;
}

static gf_status write_table(gf_ctx *ctx, const char *path, const table *data, size_t group_rows)
{
    GF_AUTO gf_parquet_writer *writer = NULL;
    GF_TRY(gf_parquet_writer_new(ctx, path, data->schema, &writer));
    for (size_t first = 0; first < data->block->rows; first += group_rows) {
        GF_AUTO gf_block *slice = NULL;
        GF_AUTO_TEXT gf_text group = {0};
        GF_TRY(
            gf_block_slice(ctx, data->block, first, GF_MIN(group_rows, data->block->rows - first), &slice));
        GF_TRY(gf_parquet_encode_group(ctx, data->schema, slice, &group));
        GF_TRY(gf_parquet_writer_append(ctx, writer, group.data, group.length));
    }
    return gf_parquet_writer_commit(ctx, writer);
}

/* `range` is the whole file. */
static gf_status open_scan(gf_ctx *ctx, const char *path, const gf_expr *prune, gf_scan **scan,
                           gf_file_range *range)
{
    GF_AUTO gf_listing *listing = NULL;
    GF_AUTO gf_plan *node = NULL;
    GF_TRY(gf_list_files(ctx, NULL, &path, 1, 0, &listing));
    GF_TRY(gf_plan_source(ctx, GF_PLAN_SCAN, listing, listing->schema, prune, &node));
    *range =
        (gf_file_range){path, listing->files->bytes, listing->files->modified_ns, 0, listing->files->rows};
    return gf_scan_new(ctx, node, scan);
}

static void expect_rows(const gf_vector *vector, const gf_column *column, size_t first, size_t rows)
{
    assert_int_equal(vector->kind, gf_type_kind(column->type));
    for (size_t i = 0; i < rows; i++) {
        gf_value found = gf_vector_value(vector, i), expected = gf_column_value(column, first + i);
        if (found.is_null != expected.is_null ||
            (!found.is_null && gf_value_compare(vector->kind, &found, &expected) != 0))
            fail_msg("row %zu of a %s column differs", first + i, gf_type_name(column->type).text);
    }
}

/* Loads a column of a batch one time in `rarity`, and compares it with `expected` unless that is NULL. */
static gf_status read_range(gf_ctx *ctx, gf_scan *scan, const gf_file_range *range, const gf_block *expected,
                            uint64_t rarity, uint64_t *rows)
{
    GF_TRY(gf_scan_seek(ctx, scan, range));
    for (*rows = 0;;) {
        gf_batch *batch = NULL;
        GF_TRY(gf_scan_next(ctx, scan, &batch));
        if (!batch)
            return GF_OK;
        for (size_t i = 0; i < batch->width; i++) {
            gf_vector vector;
            if (mix(batch->ordinal * 1000 + i) % rarity != 0)
                continue;
            GF_TRY(gf_batch_column(ctx, batch, i, &vector));
            if (expected)
                expect_rows(&vector, expected->columns[i], batch->ordinal, batch->rows);
        }
        *rows += batch->rows;
    }
}

static gf_status read_file(gf_ctx *ctx, const char *path, const gf_expr *prune, const gf_block *expected,
                           uint64_t *rows)
{
    GF_AUTO gf_scan *scan = NULL;
    gf_file_range range;
    GF_TRY(open_scan(ctx, path, prune, &scan, &range));
    return read_range(ctx, scan, &range, expected, 1, rows);
}

static void test_types_and_values_survive(void **state)
{
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    static const size_t sizes[] = {0, 1, 9, 2048, 5000};
    for (size_t i = 0; i < GF_COUNT(sizes); i++) {
        AUTO_TABLE table data = make_table(ctx, sizes[i]);
        GF_AUTO gf_listing *listing = NULL;
        uint64_t rows = 0;
        OK(write_table(ctx, test->path, &data, 3000));
        OK(gf_list_files(ctx, NULL, &(const char *){test->path}, 1, 0, &listing));
        assert_int_equal(listing->schema->width, data.schema->width);
        for (size_t j = 0; j < data.schema->width; j++)
            assert_true(gf_type_equal(listing->schema->fields[j].type, data.schema->fields[j].type));
        OK(read_file(ctx, test->path, NULL, data.block, &rows));
        assert_int_equal(rows, sizes[i]);
    }
}

static void test_any_range_with_any_columns_skipped(void **state)
{
    enum { ROWS = 80000 };
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    AUTO_TABLE table data = make_table(ctx, ROWS);
    GF_AUTO gf_scan *scan = NULL;
    gf_file_range range;
    OK(write_table(ctx, test->path, &data, 70001));
    OK(open_scan(ctx, test->path, NULL, &scan, &range));
    for (uint64_t round = 0; round < 24; round++) {
        uint64_t rows = 0;
        ctx->cpu = round % 2 ? gf_cpu_detect() : GF_CPU_BASE;
        range.first_row = mix(round) % ROWS;
        range.rows = mix(~round) % (ROWS - range.first_row + 1);
        OK(read_range(ctx, scan, &range, data.block, 1 + round % 3 * 7, &rows));
        assert_int_equal(rows, range.rows);
    }
}

static uint64_t rows_kept(gf_ctx *ctx, const char *path, const char *function, double bound)
{
    GF_AUTO gf_expr *column = NULL;
    GF_AUTO gf_expr *literal = NULL;
    GF_AUTO gf_expr *predicate = NULL;
    uint64_t rows = 0;
    OK(gf_expr_column(ctx, "x", GF_TYPE(FLOAT64), &column));
    OK(gf_expr_literal(ctx, GF_TYPE(FLOAT64), (gf_value){.f = bound}, false, &literal));
    OK(gf_expr_call(ctx, function, (gf_expr *[]){column, literal}, 2, &predicate));
    OK(read_file(ctx, path, predicate, NULL, &rows));
    return rows;
}

static void test_pruning_keeps_groups_with_nan(void **state)
{
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    AUTO_TABLE table data = {0};
    OK(gf_schema_new(ctx, &data.schema));
    OK(gf_schema_add(ctx, data.schema, "x", GF_TYPE(FLOAT64)));
    OK(gf_block_new(ctx, 1000, 1, &data.block));
    OK(gf_column_new(ctx, GF_TYPE(FLOAT64), 1000, false, &data.block->columns[0]));
    for (size_t i = 0; i < 1000; i++)
        ((double *)data.block->columns[0]->data)[i] = i == 450 ? NAN : (double)i;
    OK(write_table(ctx, test->path, &data, 100));

    assert_int_equal(rows_kept(ctx, test->path, "greater", 899), 200);
    assert_int_equal(rows_kept(ctx, test->path, "greater_equal", 899), 300);
    assert_int_equal(rows_kept(ctx, test->path, "less", 100), 200);
}

static void test_a_changed_file_is_refused(void **state)
{
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    AUTO_TABLE table data = make_table(ctx, 10);
    GF_AUTO gf_scan *scan = NULL;
    GF_AUTO gf_listing *listing = NULL;
    GF_AUTO gf_listing *again = NULL;
    const char *path = test->path;
    gf_file_range range;
    OK(write_table(ctx, path, &data, 10));
    OK(open_scan(ctx, path, NULL, &scan, &range));
    OK(gf_list_files(ctx, NULL, &path, 1, 0, &listing));
    OK(gf_list_files(ctx, NULL, &path, 1, listing->fingerprint, &again));
    assert_null(again);

    OK(write_table(ctx, path, &data, 5));
    assert_int_equal(gf_scan_seek(ctx, scan, &range), GF_IO);
    assert_non_null(strstr(ctx->message, "has changed"));
    OK(gf_list_files(ctx, NULL, &path, 1, listing->fingerprint, &again));
    assert_non_null(again);
}

static void test_the_old_file_stands_until_the_commit(void **state)
{
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    AUTO_TABLE table data = make_table(ctx, 10);
    GF_AUTO gf_parquet_writer *writer = NULL;
    GF_AUTO_TEXT gf_text group = {0};
    uint64_t rows = 0;
    OK(write_table(ctx, test->path, &data, 10));
    OK(gf_parquet_writer_new(ctx, test->path, data.schema, &writer));
    OK(gf_parquet_encode_group(ctx, data.schema, data.block, &group));
    OK(gf_parquet_writer_append(ctx, writer, group.data, group.length));
    OK(gf_parquet_writer_append(ctx, writer, group.data, group.length));
    assert_int_equal(gf_parquet_writer_append(ctx, writer, group.data, group.length - 1), GF_CORRUPT);
    OK(read_file(ctx, test->path, NULL, data.block, &rows));
    assert_int_equal(rows, 10);
    OK(gf_parquet_writer_commit(ctx, writer));
    OK(read_file(ctx, test->path, NULL, NULL, &rows));
    assert_int_equal(rows, 20);
}

static void test_damage_gives_an_error_that_names_the_file(void **state)
{
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    AUTO_TABLE table data = make_table(ctx, 100);
    OK(write_table(ctx, test->path, &data, 100));
    int file = open(test->path, O_RDWR);
    uint64_t bytes = (uint64_t)lseek(file, 0, SEEK_END), rows = 0, failures = 0;
    for (uint64_t round = 0; round < 600; round++) {
        off_t offset = (off_t)(bytes - 1 - mix(round) % (round % 2 ? bytes : bytes / 4));
        uint8_t old = 0, damaged = (uint8_t)mix(~round);
        assert_int_equal(pread(file, &old, 1, offset) + pwrite(file, &damaged, 1, offset), 2);
        gf_status status = read_file(ctx, test->path, NULL, NULL, &rows);
        assert_true(status == GF_OK || status == GF_UNSUPPORTED ||
                    (status == GF_CORRUPT && strstr(ctx->message, test->path)));
        failures += status != GF_OK;
        assert_int_equal(pwrite(file, &old, 1, offset), 1);
    }
    close(file);
    assert_in_range(failures, 100, 600); /* damage to a name or a bound goes unnoticed */
}

static void test_each_allocation_may_fail(void **state)
{
    fixture *test = *state;
    gf_ctx *ctx = &test->ctx;
    AUTO_TABLE table whole = make_table(ctx, 700);
    AUTO_TABLE table data = {0};
    static const size_t picks[] = {5, 21, 48, 50, 51, 80}; /* booleans, integers, strings and durations */
    OK(gf_schema_new(ctx, &data.schema));
    OK(gf_block_new(ctx, whole.block->rows, GF_COUNT(picks), &data.block));
    for (size_t i = 0; i < GF_COUNT(picks); i++) {
        OK(gf_schema_add(ctx, data.schema, whole.schema->fields[picks[i]].name,
                         whole.schema->fields[picks[i]].type));
        data.block->columns[i] = gf_ref(whole.block->columns[picks[i]]);
    }
    size_t live_bytes = gf_pool_live_bytes(ctx->pool);
    for (size_t nth = 1;; nth++) {
        uint64_t rows = 0;
        gf_pool_arm_fault(ctx->pool, nth);
        gf_status status = write_table(ctx, test->path, &data, 400);
        if (status == GF_OK)
            status = read_file(ctx, test->path, NULL, data.block, &rows);
        bool fired = !gf_pool_arm_fault(ctx->pool, 0);
        assert_int_equal(status, fired ? GF_NO_MEMORY : GF_OK);
        assert_int_equal(gf_pool_live_bytes(ctx->pool), live_bytes);
        if (!fired)
            return;
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_types_and_values_survive),
        TEST(test_any_range_with_any_columns_skipped),
        TEST(test_pruning_keeps_groups_with_nan),
        TEST(test_a_changed_file_is_refused),
        TEST(test_the_old_file_stands_until_the_commit),
        TEST(test_damage_gives_an_error_that_names_the_file),
        TEST(test_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
