#include "support.h"

#include <stdlib.h>
#include <string.h>

void check_success(gf_error *error, const char *file, int line)
{
    if (error) {
        print_error("unexpected error: %s\n", gf_error_message(error));
        _fail(file, line);
    }
}

void check_failure(gf_error *error, gf_error_kind code, const char *part_of_message, const char *file,
                   int line)
{
    if (!error || gf_error_code(error) != code || !strstr(gf_error_message(error), part_of_message)) {
        print_error("expected error %d with \"%s\", but got %d: %s\n", code, part_of_message,
                    error ? gf_error_code(error) : 0, error ? gf_error_message(error) : "success");
        _fail(file, line);
    }
    gf_error_free(error);
}

char *text_of(const gf_frame *frame, gf_format format)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    OK(gf_frame_write(frame, format, stream));
    fclose(stream);
    return text;
}

void check_csv(const gf_frame *frame, const char *expected, const char *file, int line)
{
    char *text = text_of(frame, GF_FORMAT_CSV);
    _assert_string_equal(text, expected, file, line);
    free(text);
}

void free_frame_slot(gf_frame **frame)
{
    gf_frame_free(*frame);
}

void free_session_slot(gf_session **session)
{
    gf_session_free(*session);
}

void free_layout_slot(gf_layout **layout)
{
    gf_layout_free(*layout);
}

bool uses_processes(void)
{
    const char *engine = getenv("TEST_ENGINE");
    return engine && strcmp(engine, "processes") == 0;
}

gf_session *open_session(int workers, int block_rows, const gf_option *extra)
{
    char worker_text[16], row_text[16];
    sprintf(worker_text, "%d", uses_processes() ? workers : 1);
    sprintf(row_text, "%d", block_rows);
    gf_option options[] = {{"engine", uses_processes() ? "processes" : "embedded"},
                           {"workers", worker_text},
                           {"block-rows", row_text},
                           extra ? *extra : (gf_option){0}};
    gf_session *session = NULL;
    OK(gf_session_open(options, extra ? 4 : 3, &session));
    return session;
}

/* A stream of one batch, which may outlive it. */
typedef struct {
    size_t rows;
    bool delivered;
    struct ArrowSchema field, *fields[1];
    struct ArrowArray column, *columns[1];
} counting_stream;

typedef struct {
    const void *buffers[2];
    int64_t values[];
} counting_buffers;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    if (array->n_children > 0 && array->children[0]->release)
        array->children[0]->release(array->children[0]);
    free(array->private_data);
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    counting_stream *self = stream->private_data;
    self->field = (struct ArrowSchema){.format = "l", .name = "n", .release = release_schema};
    self->fields[0] = &self->field;
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = 1, .children = self->fields, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *no_nulls[1];
    counting_stream *self = stream->private_data;
    *out = (struct ArrowArray){0};
    if (self->delivered)
        return 0;
    self->delivered = true;
    counting_buffers *data = calloc(1, sizeof *data + self->rows * sizeof(int64_t));
    data->buffers[1] = data->values;
    for (size_t i = 0; i < self->rows; i++)
        data->values[i] = (int64_t)i;
    self->column = (struct ArrowArray){.length = (int64_t)self->rows,
                                       .n_buffers = 2,
                                       .buffers = data->buffers,
                                       .release = release_array,
                                       .private_data = data};
    self->columns[0] = &self->column;
    *out = (struct ArrowArray){.length = (int64_t)self->rows,
                               .n_buffers = 1,
                               .buffers = no_nulls,
                               .n_children = 1,
                               .children = self->columns,
                               .release = release_array};
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

gf_frame *numbers(gf_session *session, size_t rows)
{
    counting_stream source = {.rows = rows};
    struct ArrowArrayStream stream = {get_schema, get_next, NULL, release_stream, &source};
    gf_frame *frame = NULL;
    OK(gf_session_import_arrow(session, &stream, &frame));
    return frame;
}

gf_frame *query(gf_session *session, const gf_frame *frame, const char *sql)
{
    gf_frame *result = NULL;
    OK(gf_session_register(session, "t", frame));
    OK(gf_session_sql(session, sql, &result));
    OK(gf_session_register(session, "t", NULL));
    return result;
}

gf_frame *persisted(const gf_frame *frame)
{
    gf_frame *result = NULL;
    OK(gf_frame_persist(frame, &result));
    return result;
}

gf_frame *numbers_with(gf_session *session, size_t rows, const char *select_list)
{
    char sql[2048];
    snprintf(sql, sizeof sql, "SELECT n, %s FROM t", select_list);
    FRAME counted = numbers(session, rows);
    FRAME widened = query(session, counted, sql);
    return persisted(widened);
}

gf_layout *layout_of(const gf_frame *frame)
{
    gf_layout *layout = NULL;
    OK(gf_frame_layout(frame, &layout));
    return layout;
}
