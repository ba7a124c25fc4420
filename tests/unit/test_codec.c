#include "transport/codec.h"
#include "transport_support.h"

enum { FRAME_BYTES = 32 << 10, MANY_ROWS = 20000 };
enum { PLAIN, NULLABLE, FLAGS, STRINGS, NARROWED, CONSTANT, CODES, WIDTH };

static const gf_route route = {{3, 17}, {GF_COORDINATOR, UINT64_MAX}};
static const gf_framing raw = {FRAME_BYTES, false}, compressed = {FRAME_BYTES, true};
static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ (*seed >> 29);
}

/* `item_bytes` of random numbers below `limit`, in a column of any type. */
static gf_column *numbers(gf_ctx *ctx, gf_type type, size_t rows, size_t item_bytes, uint64_t limit,
                          bool nullable)
{
    gf_column *column = NULL;
    uint64_t seed = rows + limit;
    OK(gf_column_new(ctx, type, rows, nullable, &column));
    column->item_bytes = item_bytes;
    for (size_t row = 0; row < rows; row++) {
        uint64_t value = next_random(&seed) % limit;
        memcpy((char *)column->data + row * item_bytes, &value, item_bytes);
        if (nullable)
            column->valid[row] = row % 7 != 2;
    }
    return column;
}

static gf_column *strings(gf_ctx *ctx, size_t rows)
{
    gf_column *column = numbers(ctx, GF_TYPE(STRING), rows, 0, 1, true);
    column->item_bytes = sizeof(gf_string);
    for (size_t row = 0; row < rows; row++)
        ((gf_string *)column->data)[row] = gf_string_of(alphabet + row % 11, row * 5 % 31);
    return column;
}

static gf_message *sample(gf_ctx *ctx, size_t rows, size_t dictionary_rows)
{
    gf_message *message = NULL;
    OK(gf_message_new(ctx, &message));
    OK(gf_block_new(ctx, rows, WIDTH, &message->block));
    gf_column **columns = message->block->columns;
    gf_type instant = {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO, "UTC"};
    columns[PLAIN] = numbers(ctx, GF_TYPE(UINT64), rows, 8, UINT64_MAX, false);
    columns[NULLABLE] = numbers(ctx, GF_TYPE(INT32), rows, 4, 1000, true);
    columns[FLAGS] = numbers(ctx, GF_TYPE(BOOL), rows, 1, 2, false);
    columns[STRINGS] = strings(ctx, rows);
    columns[NARROWED] = numbers(ctx, instant, rows, 2, 300, true);
    columns[NARROWED]->base = (uint64_t)-150;
    columns[CONSTANT] = numbers(ctx, GF_TYPE(INT16), rows, 0, 1, false);
    columns[CONSTANT]->base = 42;
    columns[CODES] = numbers(ctx, GF_TYPE(STRING), rows, 1, dictionary_rows, false);
    columns[CODES]->dictionary = strings(ctx, dictionary_rows);
    return message;
}

static void assert_same_values(const gf_block *expected, const gf_block *actual)
{
    assert_int_equal(actual->rows, expected->rows);
    assert_int_equal(actual->width, expected->width);
    for (size_t i = 0; i < expected->width; i++) {
        gf_type type = expected->columns[i]->type;
        assert_true(gf_type_equal(type, actual->columns[i]->type));
        for (size_t row = 0; row < expected->rows; row++) {
            gf_value a = gf_column_value(expected->columns[i], row),
                     b = gf_column_value(actual->columns[i], row);
            assert_int_equal(a.is_null, b.is_null);
            assert_true(a.is_null || gf_value_compare(gf_type_kind(type), &a, &b) == 0);
        }
    }
}

static gf_status decode(gf_ctx *ctx, const gf_parcel *parcel, gf_message **out)
{
    GF_AUTO gf_arrival *arrival = NULL;
    GF_TRY(gf_arrival_begin(ctx, parcel->frames[0].data, parcel->frames[0].bytes, &arrival));
    for (size_t i = 1; i < parcel->frame_count; i++)
        gf_arrival_feed(arrival, parcel->frames[i].data, parcel->frames[i].bytes);
    return gf_arrival_finish(ctx, arrival, out);
}

static gf_status pass(gf_ctx *ctx, const gf_message *message, gf_framing framing, gf_message **out)
{
    GF_AUTO gf_parcel *parcel = NULL;
    GF_TRY(gf_parcel_encode(ctx, route, message, framing, &parcel));
    return decode(ctx, parcel, out);
}

static size_t parcel_bytes(const gf_parcel *parcel)
{
    size_t bytes = 0;
    for (size_t i = 0; i < parcel->frame_count; i++)
        bytes += parcel->frames[i].bytes;
    return bytes;
}

static void values_and_storage_survive(void **state)
{
    static const size_t sizes[] = {0, 1, 9, 2048, 2049, 4096, MANY_ROWS};
    gf_ctx *ctx = *state;
    for (size_t i = 0; i < 2 * GF_COUNT(sizes); i++) {
        size_t rows = sizes[i / 2];
        GF_AUTO gf_message *sent = sample(ctx, rows, 9);
        GF_AUTO gf_message *received = NULL;
        OK(pass(ctx, sent, i % 2 ? compressed : raw, &received));
        assert_same_values(sent->block, received->block);
        gf_column **columns = received->block->columns;
        assert_int_equal(columns[NARROWED]->item_bytes, 2);
        assert_int_equal(columns[CONSTANT]->item_bytes, 0);
        assert_int_equal(columns[CODES]->dictionary != NULL, rows >= 9);
    }
}

static void slices_and_wide_blocks_survive(void **state)
{
    gf_ctx *ctx = *state;
    GF_AUTO gf_message *whole = sample(ctx, MANY_ROWS, 200);
    GF_AUTO gf_message *sent = NULL;
    GF_AUTO gf_message *received = NULL;
    OK(gf_message_new(ctx, &sent));
    OK(gf_block_new(ctx, 333, 700, &sent->block));
    for (size_t i = 0; i < sent->block->width; i++)
        OK(gf_column_slice(ctx, whole->block->columns[i % WIDTH], i, 333, &sent->block->columns[i]));
    OK(pass(ctx, sent, compressed, &received));
    assert_same_values(sent->block, received->block);
}

static void long_strings_no_longer_point_at_the_sender(void **state)
{
    gf_ctx *ctx = *state;
    GF_AUTO gf_message *sent = sample(ctx, 9, 9);
    GF_AUTO gf_message *received = NULL;
    OK(pass(ctx, sent, raw, &received));
    const gf_column *column = received->block->columns[STRINGS];
    assert_ptr_equal(((const gf_string *)column->data)[3].pointer, column->string_owner);
}

static void large_buffers_are_not_copied(void **state)
{
    gf_ctx *ctx = *state;
    GF_AUTO gf_message *sent = counting_message(ctx, 0, MANY_ROWS);
    GF_AUTO gf_parcel *parcel = NULL;
    OK(gf_parcel_encode(ctx, route, sent, raw, &parcel));
    assert_ptr_equal(parcel->frames[1].data, sent->block->columns[0]->data);
    gf_clear(&sent);

    GF_AUTO gf_arrival *arrival = NULL;
    OK(gf_arrival_begin(ctx, parcel->frames[0].data, parcel->frames[0].bytes, &arrival));
    assert_int_equal(gf_arrival_route(arrival).from.mailbox, route.from.mailbox);
    assert_int_equal(gf_arrival_route(arrival).to.node, route.to.node);
    for (size_t i = 1; i < parcel->frame_count; i++) {
        assert_false(gf_arrival_is_complete(arrival));
        gf_span frame = parcel->frames[i];
        gf_arrival_feed(arrival, memcpy(gf_arrival_room(arrival, frame.bytes), frame.data, frame.bytes),
                        frame.bytes);
    }
    GF_AUTO gf_message *received = NULL;
    OK(gf_arrival_finish(ctx, arrival, &received));
    assert_counts(received, 0, MANY_ROWS);
}

static void compression_shrinks_regular_data_and_leaves_noise(void **state)
{
    gf_ctx *ctx = *state;
    GF_AUTO gf_message *regular = counting_message(ctx, 1700000000, MANY_ROWS);
    GF_AUTO gf_message *noise = sample(ctx, MANY_ROWS, 9);
    GF_AUTO gf_parcel *shrunk = NULL;
    GF_AUTO gf_parcel *left = NULL;
    OK(gf_parcel_encode(ctx, route, regular, compressed, &shrunk));
    OK(gf_parcel_encode(ctx, route, noise, compressed, &left));
    assert_true(parcel_bytes(shrunk) < MANY_ROWS * sizeof(int64_t) / 10);
    assert_ptr_equal(left->frames[1].data, noise->block->columns[PLAIN]->data);
}

static void truncation_is_noticed(void **state)
{
    gf_ctx *ctx = *state;
    for (int variant = 0; variant < 3; variant++) {
        GF_AUTO gf_message *sent = sample(ctx, variant ? MANY_ROWS : 20, 9);
        GF_AUTO gf_parcel *parcel = NULL;
        gf_message *received = NULL;
        OK(gf_parcel_encode(ctx, route, sent, variant == 2 ? compressed : raw, &parcel));
        for (size_t i = 0; i < parcel->frame_count; i++) {
            size_t whole = parcel->frames[i].bytes;
            for (size_t kept = 0; kept < whole; kept += variant ? whole / 3 + 1 : 1) {
                parcel->frames[i].bytes = kept;
                assert_int_equal(decode(ctx, parcel, &received), GF_CORRUPT);
            }
            parcel->frames[i].bytes = whole;
        }
        if (variant) {
            parcel->frame_count--;
            assert_int_equal(decode(ctx, parcel, &received), GF_CORRUPT);
        }
    }
}

static void expect_refusal(gf_ctx *ctx, size_t column, bool in_validity, size_t offset, const char *part)
{
    GF_AUTO gf_message *sent = sample(ctx, 20, 9);
    gf_column *damaged = sent->block->columns[column];
    (in_validity ? damaged->valid : (uint8_t *)damaged->data)[offset] = 9;
    gf_message *received = NULL;
    assert_int_equal(pass(ctx, sent, raw, &received), GF_CORRUPT);
    assert_non_null(strstr(ctx->message, part));
}

static void unsound_contents_are_refused(void **state)
{
    expect_refusal(*state, CODES, false, 19, "dictionary");
    expect_refusal(*state, NULLABLE, true, 19, "validity");
    expect_refusal(*state, FLAGS, false, 0, "booleans");
    expect_refusal(*state, STRINGS, false, sizeof(gf_string) + 4 + 5,
                   "strings"); /* just past a 5-byte string */
}

/* Whatever is accepted must be safe to read; the sanitizers check that part. */
static void a_damaged_head_is_refused_or_readable(void **state)
{
    gf_ctx *ctx = *state;
    GF_AUTO gf_message *sent = sample(ctx, 12, 9);
    GF_AUTO gf_parcel *parcel = NULL;
    OK(gf_parcel_encode(ctx, route, sent, raw, &parcel));
    size_t refused = 0;
    gf_span head = parcel->frames[0];
    for (size_t bit = 0; bit < 8 * head.bytes; bit++) {
        GF_AUTO gf_message *received = NULL;
        head.data[bit / 8] ^= 1 << bit % 8;
        if (decode(ctx, parcel, &received) == GF_OK)
            assert_same_values(received->block, received->block);
        else
            refused++;
        head.data[bit / 8] ^= 1 << bit % 8;
    }
    assert_true(refused > head.bytes);
}

static void each_allocation_may_fail(void **state)
{
    gf_ctx *ctx = *state;
    GF_AUTO gf_message *sent = sample(ctx, 5000, 9);
    size_t baseline = gf_pool_live_bytes(ctx->pool);
    for (size_t nth = 1, fired = true; fired; nth++) {
        gf_message *received = NULL;
        gf_pool_arm_fault(ctx->pool, nth);
        gf_status status = pass(ctx, sent, compressed, &received);
        fired = !gf_pool_arm_fault(ctx->pool, 0);
        assert_int_equal(status, fired ? GF_NO_MEMORY : GF_OK);
        gf_unref(received);
        assert_int_equal(gf_pool_live_bytes(ctx->pool), baseline);
    }
}

static int set_up(void **state)
{
    gf_ctx *ctx = *state = test_calloc(1, sizeof *ctx);
    ctx->pool = gf_pool_open(64 << 20);
    ctx->cpu = gf_cpu_detect();
    return 0;
}

static int tear_down(void **state)
{
    gf_ctx *ctx = *state;
    assert_int_equal(gf_pool_live_bytes(ctx->pool), 0);
    gf_pool_close(ctx->pool);
    test_free(ctx);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_and_storage_survive),
        TEST(slices_and_wide_blocks_survive),
        TEST(long_strings_no_longer_point_at_the_sender),
        TEST(large_buffers_are_not_copied),
        TEST(compression_shrinks_regular_data_and_leaves_noise),
        TEST(truncation_is_noticed),
        TEST(unsound_contents_are_refused),
        TEST(a_damaged_head_is_refused_or_readable),
        TEST(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
