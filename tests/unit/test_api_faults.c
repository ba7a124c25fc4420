/* Fails each allocation of the frame calls, output and Arrow exchange in turn. test_faults.c covers SQL. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "api/session.h"
#include "base/pool.h"

#define TRY(call) \
    do { \
        gf_error *error_ = (call); \
        if (error_) \
            return error_; \
    } while (0)

/* Frames are reference-counted allocations like any other. */
#define FRAME GF_AUTO gf_frame *

typedef struct {
    gf_session *session;
    gf_frame *stored;
    char path[64];
} fixture;

typedef gf_error *(*job)(const fixture *given, FILE *out);

static void no_release(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    static struct ArrowSchema field = {.format = "i", .name = "n"}, *fields[] = {&field};
    (void)stream;
    *out = (struct ArrowSchema){.format = "+s", .n_children = 1, .children = fields, .release = no_release};
    return 0;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const int32_t values[] = {5, 1, 4, 8, 2, 9, 0, 7, 3, 6};
    static const void *buffers[] = {NULL, values};
    static struct ArrowArray column = {.length = GF_COUNT(values), .n_buffers = 2, .buffers = buffers};
    static struct ArrowArray *columns[] = {&column};
    *out = (struct ArrowArray){.length = column.length, .n_children = 1, .children = columns};
    out->release = stream->private_data ? NULL : release_array;
    stream->private_data = stream;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static gf_error *fill(fixture *self)
{
    struct ArrowArrayStream stream = {get_schema, get_next, NULL, release_stream};
    FRAME numbers = NULL;
    FRAME wider = NULL;
    TRY(gf_session_open((gf_option[]){{"engine", "embedded"}, {"threads", "1"}, {"block-rows", "4"}}, 3,
                        &self->session));
    TRY(gf_session_import_arrow(self->session, &stream, &numbers));
    TRY(gf_frame_with_columns(
        numbers,
        GF_LIST(
            gf_alias(gf_parse("CASE n % 3 WHEN 0 THEN 'a' WHEN 1 THEN 'longer than a string view' END"), "s"),
            gf_alias(gf_parse("nullif(n % 4, 0) / 2"), "f")),
        &wider));
    TRY(gf_frame_persist(wider, &self->stored));
    return gf_session_register(self->session, "t", self->stored);
}

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    strcpy(self->path, P_tmpdir "/gridframe-faults-XXXXXX");
    close(mkstemp(self->path));
    return fill(self) != NULL;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    gf_frame_free(self->stored);
    gf_session_free(self->session);
    unlink(self->path);
    free(self);
    return 0;
}

static gf_error *capture(const fixture *given, job run, char **text)
{
    size_t length;
    FILE *out = open_memstream(text, &length);
    gf_error *error = run(given, out);
    fclose(out);
    return error;
}

/* Each run either fails for lack of memory or gives the right answer, and none keeps any memory. */
static void sweep(const fixture *given, job run)
{
    gf_pool *pool = gf_session_context(given->session).pool;
    char *expected;
    assert_null(capture(given, run, &expected));
    size_t live_bytes = gf_pool_live_bytes(pool), failures = 0;
    for (size_t nth = 1, survived = false; !survived; nth++) {
        char *text;
        gf_pool_arm_fault(pool, nth);
        gf_error *error = capture(given, run, &text);
        survived = gf_pool_arm_fault(pool, 0);
        if (!error)
            assert_string_equal(text, expected);
        else if (survived || gf_error_code(error) != GF_ERROR_NO_MEMORY)
            fail_msg("allocation %zu: %s", nth, gf_error_message(error));
        failures += error != NULL;
        gf_error_free(error);
        free(text);
        if (gf_pool_live_bytes(pool) != live_bytes)
            fail_msg("allocation %zu: %zu bytes are live, not %zu", nth, gf_pool_live_bytes(pool),
                     live_bytes);
    }
    assert_true(failures > 10);
    free(expected);
}

static gf_error *run_operations(const fixture *given, FILE *out)
{
    FRAME spread = NULL;
    FRAME complete = NULL;
    FRAME summed = NULL;
    FRAME joined = NULL;
    FRAME sorted = NULL;
    gf_layout *layout;
    TRY(gf_frame_spread(given->stored, 2, &spread));
    TRY(gf_frame_layout(spread, &layout));
    gf_layout_free(layout);
    TRY(gf_frame_drop_nulls(spread, NULL, 0, &complete));
    TRY(gf_frame_with_columns(complete, GF_LIST(gf_call("cum_sum", gf_col("n"), NULL)), &summed));
    TRY(gf_frame_join(spread, summed, &(gf_join_options){GF_LEFT_JOIN, (const char *[]){"n"}, NULL, 1},
                      &joined));
    TRY(gf_frame_sort(joined, GF_LIST(gf_col("n")), NULL, &sorted));
    return gf_frame_print(sorted, 4, out);
}

static void test_operations(void **state)
{
    sweep(*state, run_operations);
}

static gf_error *run_transfers(const fixture *given, FILE *out)
{
    FRAME read = NULL;
    FRAME imported = NULL;
    struct ArrowArrayStream stream;
    TRY(gf_frame_write_parquet(given->stored, given->path));
    TRY(gf_session_read_parquet(given->session, (const char *[]){given->path}, 1, &read));
    TRY(gf_frame_export_arrow(read, &stream));
    TRY(gf_session_import_arrow(given->session, &stream, &imported));
    return gf_frame_write(imported, GF_FORMAT_CSV, out);
}

static void test_parquet_and_arrow(void **state)
{
    sweep(*state, run_transfers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_operations),
        cmocka_unit_test(test_parquet_and_arrow),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
