/* Hashing, numbering and sorting keys, against row-by-row comparisons. */
#include "keys/hash.h"
#include "keys/key_index.h"
#include "keys/sort.h"
#include "keys/splitters.h"
#include "random_columns.h"

enum { MAX_KEYS = 3 };

static const gf_sort_order ascending[MAX_KEYS];

static int compare_rows(const gf_vector *a, size_t a_row, const gf_vector *b, size_t b_row,
                        const gf_sort_order *orders, size_t key_count)
{
    for (size_t k = 0; k < key_count; k++) {
        gf_value x = gf_vector_value(&a[k], a_row), y = gf_vector_value(&b[k], b_row);
        if (x.is_null != y.is_null)
            return x.is_null == orders[k].nulls_first ? -1 : 1;
        int order = x.is_null ? 0 : gf_value_compare(a[k].kind, &x, &y);
        if (order != 0)
            return (order < 0) == orders[k].descending ? 1 : -1;
    }
    return 0;
}

/* The arena keeps the columns. */
static void random_keys(uint64_t *seed, const gf_type *types, size_t count, size_t rows, gf_arena *arena,
                        gf_vector *keys)
{
    gf_ctx ctx = {0};
    for (size_t k = 0; k < count; k++) {
        GF_AUTO gf_column *column =
            random_column(seed, types[k], rows, 1 + draw(seed, (uint64_t)1 << draw(seed, 12)));
        CHECK(gf_arena_keep(&ctx, arena, column));
        CHECK(gf_column_read(&ctx, column, 0, rows, arena, &keys[k]));
    }
}

static void stored_keys(const gf_key_table *table, gf_vector *keys)
{
    for (size_t k = 0; k < table->key_count; k++)
        keys[k] = gf_builder_vector(table->keys[k]);
}

static void assert_keys_distinct(const gf_key_table *table)
{
    gf_ctx ctx = {0};
    gf_vector stored[MAX_KEYS];
    GF_AUTO uint32_t *order = NULL;
    stored_keys(table, stored);
    CHECK(gf_sort_rows(&ctx, stored, ascending, table->key_count, table->count, &order));
    for (size_t i = 1; i < table->count; i++)
        assert_true(compare_rows(stored, order[i - 1], stored, order[i], ascending, table->key_count) < 0);
}

/* Dictionaries and ranges change from one group of batches to the next, and hold within it. */
static void number_batches(gf_ctx ctx, uint64_t *seed, const gf_type *types, gf_key_table *table,
                           gf_key_index *index)
{
    GF_AUTO gf_arena *arena = NULL;
    gf_vector all[MAX_KEYS], keys[MAX_KEYS], stored[MAX_KEYS];
    size_t rows = 1 + draw(seed, GF_BATCH_ROWS);
    CHECK(gf_arena_new(&ctx, &arena));
    random_keys(seed, types, table->key_count, 3 * rows, arena, all);
    for (size_t first = 0; first < 3 * rows; first += rows) {
        uint32_t ids[GF_BATCH_ROWS], before[GF_BATCH_ROWS];
        size_t known = table->count;
        for (size_t k = 0; k < table->key_count; k++)
            keys[k] = gf_vector_skip(&all[k], first);
        CHECK(gf_key_table_find(&ctx, table, keys, rows, arena, before));
        CHECK(gf_key_index_look_up(&ctx, index, keys, rows, arena, ids));
        stored_keys(table, stored);
        for (size_t i = 0; i < rows; i++) {
            assert_int_equal(compare_rows(keys, i, stored, ids[i], ascending, table->key_count), 0);
            assert_int_equal(before[i], ids[i] < known ? ids[i] : GF_NO_KEY);
        }
    }
}

static void equal_keys_get_one_number(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 120; round++) {
        gf_ctx ctx = {.cpu = random_cpu(&seed)};
        gf_type types[MAX_KEYS] = {random_type(&seed), random_type(&seed), random_type(&seed)};
        GF_AUTO gf_key_table *table = NULL;
        GF_AUTO gf_key_index *index = NULL;
        CHECK(gf_key_table_new(&ctx, types, 1 + draw(&seed, MAX_KEYS), &table));
        CHECK(gf_key_index_new(&ctx, table, true, &index));
        for (int group = 0; group < 4; group++)
            number_batches(ctx, &seed, types, table, index);
        assert_keys_distinct(table);
    }
}

/* Among this many keys, some dozens of pairs share the 32 bits of hash that a slot holds. */
static void keys_whose_tags_collide_stay_apart(void **state)
{
    (void)state;
    enum { KEYS = 300 * GF_BATCH_ROWS };
    gf_ctx ctx = {0};
    GF_AUTO gf_key_table *table = NULL;
    GF_AUTO gf_arena *scratch = NULL;
    CHECK(gf_key_table_new(&ctx, &GF_TYPE(UINT64), 1, &table));
    CHECK(gf_arena_new(&ctx, &scratch));
    for (uint64_t first = 0; first < 3 * KEYS; first += GF_BATCH_ROWS) {
        uint64_t values[GF_BATCH_ROWS];
        uint32_t ids[GF_BATCH_ROWS];
        for (size_t i = 0; i < GF_BATCH_ROWS; i++)
            values[i] = (first + i) % (2 * KEYS) * 0x2545f4914f6cdd1dU;
        gf_arena_reset(scratch);
        gf_vector key = {GF_U64, values};
        CHECK(first < KEYS ? gf_key_table_insert(&ctx, table, &key, GF_BATCH_ROWS, scratch, ids)
                           : gf_key_table_find(&ctx, table, &key, GF_BATCH_ROWS, scratch, ids));
        for (size_t i = 0; i < GF_BATCH_ROWS; i++)
            assert_true(first / KEYS == 1 ? ids[i] == GF_NO_KEY
                                          : ((uint64_t *)table->keys[0]->data)[ids[i]] == values[i]);
    }
    assert_int_equal(table->count, KEYS);
}

static void strided_keys_spread_over_both_halves_of_the_hash(void **state)
{
    (void)state;
    static const uint64_t strides[] = {
        1, 1000, 3600000000, 86400000000000, (uint64_t)1 << 32, (uint64_t)1 << 52};
    gf_ctx ctx = {0};
    GF_AUTO gf_arena *scratch = NULL;
    CHECK(gf_arena_new(&ctx, &scratch));
    for (size_t s = 0; s < GF_COUNT(strides); s++) {
        uint64_t values[GF_BATCH_ROWS], *hashes = NULL, counts[4][4] = {{0}};
        for (size_t i = 0; i < GF_BATCH_ROWS; i++)
            values[i] = i * strides[s];
        CHECK(gf_keys_hash(&ctx, &(gf_vector){GF_U64, values}, 1, GF_BATCH_ROWS, scratch, &hashes));
        for (size_t i = 0; i < GF_BATCH_ROWS; i++)
            counts[hashes[i] >> 62][hashes[i] >> 30 & 3]++;
        for (size_t cell = 0; cell < 16; cell++)
            assert_in_range(counts[cell / 4][cell % 4], GF_BATCH_ROWS / 16 * 6 / 10,
                            GF_BATCH_ROWS / 16 * 14 / 10);
    }
}

/* Every combination of a few values in each key, as a group-by over several small columns has. */
static void combinations_of_small_keys_get_different_hashes(void **state)
{
    (void)state;
    enum { BITS = 10, ROWS = 1 << BITS };
    gf_ctx ctx = {0};
    for (size_t key_count = 2; key_count <= BITS; key_count++) {
        GF_AUTO gf_arena *scratch = NULL;
        GF_AUTO uint32_t *order = NULL;
        uint64_t values[BITS][ROWS] = {{0}}, *hashes = NULL;
        gf_vector keys[BITS];
        for (size_t bit = 0; bit < BITS; bit++) {
            keys[bit] = (gf_vector){GF_U64, values[bit]};
            for (size_t i = 0; i < ROWS; i++)
                values[bit % key_count][i] |= (i >> bit & 1) << bit / key_count;
        }
        CHECK(gf_arena_new(&ctx, &scratch));
        CHECK(gf_keys_hash(&ctx, keys, key_count, ROWS, scratch, &hashes));
        CHECK(gf_sort_rows(&ctx, &(gf_vector){GF_U64, hashes}, ascending, 1, ROWS, &order));
        for (size_t i = 1; i < ROWS; i++)
            assert_int_not_equal(hashes[order[i - 1]], hashes[order[i]]);
    }
}

static void sorting_is_ordered_and_stable(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 2; round < 400; round++) {
        gf_ctx ctx = {.cpu = random_cpu(&seed)};
        gf_type types[MAX_KEYS];
        gf_sort_order orders[MAX_KEYS];
        gf_vector keys[MAX_KEYS];
        for (size_t k = 0; k < MAX_KEYS; k++) {
            types[k] = random_type(&seed);
            orders[k] = (gf_sort_order){draw(&seed, 2), draw(&seed, 2)};
        }
        size_t count = 1 + draw(&seed, MAX_KEYS), rows = draw(&seed, (uint64_t)1 << draw(&seed, 14));
        GF_AUTO gf_arena *arena = NULL;
        GF_AUTO uint32_t *order = NULL;
        const uint64_t *ranks = NULL;
        CHECK(gf_arena_new(&ctx, &arena));
        random_keys(&seed, types, count, rows, arena, keys);
        CHECK(gf_sort_rows(&ctx, keys, orders, count, rows, &order));
        CHECK(gf_sort_ranks(&ctx, keys, orders[0], rows, arena, &ranks));
        for (size_t i = 1; i < rows; i++) {
            int step = compare_rows(keys, order[i - 1], keys, order[i], orders, count);
            assert_true(order[i] < rows && (step < 0 || (step == 0 && order[i - 1] < order[i])));
            assert_true(ranks[order[i - 1]] <= ranks[order[i]]);
        }
    }
}

static gf_status load_key(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    (void)ctx;
    *out = ((const gf_vector *)batch->source)[column];
    return GF_OK;
}

/* Some of the rows, in order. */
static gf_block *choose_splitters(uint64_t *seed, const gf_type *types, const gf_vector *keys,
                                  const gf_sort_order *orders, size_t count, size_t rows)
{
    gf_ctx ctx = {0};
    GF_AUTO uint32_t *order = NULL;
    gf_block *block = NULL;
    size_t chosen = 1, step = 1 + draw(seed, rows);
    CHECK(gf_sort_rows(&ctx, keys, orders, count, rows, &order));
    for (size_t i = 1 + draw(seed, step); i < rows; i += 1 + draw(seed, step))
        order[chosen++] = order[i];
    size_t skipped = chosen > 1;
    CHECK(gf_block_new(&ctx, chosen - skipped, count, &block));
    for (size_t k = 0; k < count; k++) {
        GF_AUTO gf_builder *builder = NULL;
        CHECK(gf_builder_new(&ctx, types[k], &builder));
        CHECK(gf_builder_append(&ctx, builder, &keys[k], order + skipped, block->rows));
        CHECK(gf_builder_finish(&ctx, builder, &block->columns[k]));
    }
    return block;
}

static void rows_fall_between_their_splitters(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 3; round < 400; round++) {
        gf_ctx ctx = {.cpu = random_cpu(&seed)};
        gf_type types[MAX_KEYS];
        gf_sort_order orders[MAX_KEYS];
        gf_vector keys[MAX_KEYS], bounds[MAX_KEYS];
        for (size_t k = 0; k < MAX_KEYS; k++) {
            types[k] = draw(&seed, 3) ? random_type(&seed) : GF_TYPE(STRING);
            orders[k] = (gf_sort_order){draw(&seed, 2), draw(&seed, 2)};
        }
        size_t count = 1 + draw(&seed, MAX_KEYS), rows = 1 + draw(&seed, GF_BATCH_ROWS);
        GF_AUTO gf_batch *batch = NULL;
        GF_AUTO gf_splitters *splitters = NULL;
        uint16_t places[GF_BATCH_ROWS];
        CHECK(gf_batch_new(&ctx, count, load_key, keys, &batch));
        gf_batch_begin(batch, rows);
        random_keys(&seed, types, count, rows, batch->scratch, keys);
        GF_AUTO gf_block *block = choose_splitters(&seed, types, keys, orders, count, rows);
        CHECK(gf_splitters_new(&ctx, block, orders, &splitters));
        CHECK(gf_splitters_place(&ctx, splitters, batch, places));
        for (size_t k = 0; k < count; k++)
            CHECK(gf_column_read(&ctx, block->columns[k], 0, block->rows, batch->scratch, &bounds[k]));
        for (size_t i = 0; i < rows; i++) {
            assert_true(places[i] == 0 || compare_rows(bounds, places[i] - 1U, keys, i, orders, count) < 0);
            assert_true(places[i] == block->rows ||
                        compare_rows(bounds, places[i], keys, i, orders, count) >= 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_keys_get_one_number),
        cmocka_unit_test(keys_whose_tags_collide_stay_apart),
        cmocka_unit_test(strided_keys_spread_over_both_halves_of_the_hash),
        cmocka_unit_test(combinations_of_small_keys_get_different_hashes),
        cmocka_unit_test(sorting_is_ordered_and_stable),
        cmocka_unit_test(rows_fall_between_their_splitters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
