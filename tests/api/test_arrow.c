/* Arrow streams: ownership, and producers that break the rules. test_arrow.py checks types against pyarrow.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

static const char many_types[] =
    "n % 3 = 0 AS flag, CAST(nullif(n % 5, 0) AS SMALLINT) AS small, n / 8 AS real, NULL AS nothing, "
    "CASE WHEN n % 4 > 0 THEN concat('text of row ', CAST(n AS VARCHAR)) WHEN n % 8 = 0 THEN '' END AS "
    "label, "
    "DATE '2024-02-27' + n AS day, 7 AS constant";

static void test_round_trip_between_sessions(void **state)
{
    (void)state;
    gf_session *source = open_session(2, 37, NULL);
    gf_frame *original = numbers_with(source, 200, many_types);
    char *expected = text_of(original, GF_FORMAT_CSV);
    struct ArrowArrayStream stream;
    OK(gf_frame_export_arrow(original, &stream));
    gf_frame_free(original);
    gf_session_free(source);

    SESSION target = open_session(2, 64, NULL);
    FRAME copy = NULL;
    OK(gf_session_import_arrow(target, &stream, &copy));
    assert_null(stream.release);
    EXPECT_CSV(copy, expected);
    assert_string_equal(gf_frame_column_type(copy, 2), "int16");
    free(expected);
}

static void test_a_moved_column_outlives_everything_else(void **state)
{
    (void)state;
    gf_session *session = open_session(2, 4, NULL);
    gf_frame *frame = numbers_with(session, 6, "n / 2 AS half");
    struct ArrowArrayStream stream;
    struct ArrowArray first, second, end;
    OK(gf_frame_export_arrow(frame, &stream));
    assert_int_equal(stream.get_next(&stream, &first), 0);
    assert_int_equal(stream.get_next(&stream, &second), 0);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    assert_true(first.length == 4 && second.length == 2 && !end.release);

    struct ArrowArray half = *second.children[1];
    second.children[1]->release = NULL;
    first.release(&first);
    second.release(&second);
    stream.release(&stream);
    gf_frame_free(frame);
    gf_session_free(session);
    assert_memory_equal(half.buffers[1], ((double[]){2, 2.5}), 2 * sizeof(double));
    half.release(&half);
    assert_null(half.release);
}

/* A stream of one column, whose array the test spells out. */
typedef struct {
    struct ArrowSchema field, *fields[1];
    struct ArrowArray column, *columns[1];
    int64_t rows;
    int failure; /* returned in place of the end */
    int batches_given, columns_released;
} scripted_stream;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_column(struct ArrowArray *array)
{
    __atomic_add_fetch(&((scripted_stream *)array->private_data)->columns_released, 1, __ATOMIC_SEQ_CST);
    array->release = NULL;
}

static void release_batch(struct ArrowArray *array)
{
    if (array->children[0]->release)
        array->children[0]->release(array->children[0]);
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    scripted_stream *self = stream->private_data;
    self->field.name = "c";
    self->fields[0] = &self->field;
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = 1, .children = self->fields, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    scripted_stream *self = stream->private_data;
    *out = (struct ArrowArray){0};
    if (self->batches_given > 0)
        return self->failure;
    self->batches_given++;
    self->column.release = release_column;
    self->column.private_data = self;
    self->columns[0] = &self->column;
    *out = (struct ArrowArray){
        .length = self->rows, .n_children = 1, .children = self->columns, .release = release_batch};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the producer gave up";
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static gf_error *import(gf_session *session, scripted_stream *script, gf_frame **out)
{
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, script};
    gf_error *error = gf_session_import_arrow(session, &stream, out);
    assert_null(stream.release);
    return error;
}

static void test_embedded_export_copies_nothing(void **state)
{
    (void)state;
    if (uses_processes())
        skip();
    SESSION session = open_session(1, 100, NULL);
    FRAME frame = numbers_with(session, 10, "sqrt(n) AS root");
    struct ArrowArray batches[2];
    for (int i = 0; i < 2; i++) {
        struct ArrowArrayStream stream;
        OK(gf_frame_export_arrow(frame, &stream));
        assert_int_equal(stream.get_next(&stream, &batches[i]), 0);
        stream.release(&stream);
    }
    assert_ptr_equal(batches[0].children[1]->buffers[1], batches[1].children[1]->buffers[1]);
    batches[0].release(&batches[0]);
    batches[1].release(&batches[1]);
}

static void test_the_producer_may_reuse_its_buffers_after_import(void **state)
{
    (void)state;
    char bytes[] = "-too long to lie in its view";
    const void *buffers[] = {NULL, (int32_t[]){0, 1, sizeof bytes - 1}, bytes};
    scripted_stream script = {.field.format = "u", .rows = 1};
    script.column = (struct ArrowArray){.length = 1, .offset = 1, .n_buffers = 3, .buffers = buffers};
    SESSION session = open_session(1, 1, NULL);
    FRAME frame = NULL;
    OK(import(session, &script, &frame));
    assert_int_equal(script.columns_released, 1);
    memset(bytes, '?', sizeof bytes);
    EXPECT_CSV(frame, "c\ntoo long to lie in its view\n");
}

static void test_unaligned_values(void **state)
{
    (void)state;
    _Alignas(8) char bytes[1 + 2 * sizeof(int64_t)];
    memcpy(bytes + 1, (int64_t[]){-5, 7}, 2 * sizeof(int64_t));
    scripted_stream script = {.field.format = "l", .rows = 2};
    script.column =
        (struct ArrowArray){.length = 2, .n_buffers = 2, .buffers = (const void *[]){NULL, bytes + 1}};
    SESSION session = open_session(1, 100, NULL);
    FRAME frame = NULL;
    OK(import(session, &script, &frame));
    EXPECT_CSV(frame, "c\n-5\n7\n");
}

static void expect_refusal(scripted_stream script, gf_error_kind code, const char *part_of_message)
{
    gf_session *session = open_session(1, 100, NULL);
    gf_frame *none = NULL;
    FAILS(import(session, &script, &none), code, part_of_message);
    gf_session_free(session);
    assert_int_equal(script.columns_released, script.batches_given);
}

static void test_bad_streams_are_refused_and_released(void **state)
{
    (void)state;
    const void *buffers[] = {NULL, (int32_t[]){0, 2, 1}, "ab"};
    struct ArrowArray integers = {.length = 2, .n_buffers = 2, .buffers = buffers};
    struct ArrowArray strings = {.length = 2, .n_buffers = 3, .buffers = buffers};
    struct ArrowArray codes = {.length = 2, .n_buffers = 2, .buffers = buffers, .dictionary = &integers};
    struct ArrowSchema coded = {.format = "i", .dictionary = &(struct ArrowSchema){.format = "i"}};

    expect_refusal((scripted_stream){.field.format = "d:10,2"}, GF_ERROR_UNSUPPORTED,
                   "\"c\": the Arrow type decimal");
    expect_refusal((scripted_stream){.field.format = "i", .column = integers, .rows = 3}, GF_ERROR_CORRUPT,
                   "shorter");
    expect_refusal((scripted_stream){.field.format = "u", .column = strings, .rows = 2}, GF_ERROR_CORRUPT,
                   "outside");
    expect_refusal((scripted_stream){.field.format = "u", .column = integers, .rows = 2}, GF_ERROR_CORRUPT,
                   "missing");
    buffers[2] = "a\xFF";
    expect_refusal((scripted_stream){.field.format = "u", .column = strings, .rows = 1}, GF_ERROR_CORRUPT,
                   "UTF-8");
    expect_refusal((scripted_stream){.field = coded, .column = codes, .rows = 2}, GF_ERROR_CORRUPT,
                   "dictionary");
    expect_refusal((scripted_stream){.field.format = "i", .column = integers, .rows = 2, .failure = EIO},
                   GF_ERROR_IO, "the producer gave up");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_round_trip_between_sessions),
        cmocka_unit_test(test_a_moved_column_outlives_everything_else),
        cmocka_unit_test(test_embedded_export_copies_nothing),
        cmocka_unit_test(test_the_producer_may_reuse_its_buffers_after_import),
        cmocka_unit_test(test_unaligned_values),
        cmocka_unit_test(test_bad_streams_are_refused_and_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
