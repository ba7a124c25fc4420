/* CSV and JSON. Values become text a column at a time, and are then interleaved into rows. Pieces of a band
 * are formatted in parallel and written in order. */
#include "api/text/escape.h"
#include "api/text/writers.h"

enum { BATCHES_PER_PIECE = 16, PIECES_PER_THREAD = 2 };

/* How a column's text gets into a record. */
typedef enum { VERBATIM, CSV_TEXT, JSON_TEXT, JSON_FLOAT } cell_style;

typedef struct {
    gf_string prefix; /* what precedes the value: a separator, and in JSON the key */
    cell_style style;
} record_field;

typedef struct {
    gf_text text;
    gf_arena *scratch;
} piece;

typedef struct {
    gf_arena *arena;
    bool json;
    record_field *fields;
    size_t framing_bytes; /* the most that a row takes besides its values */
    size_t batch_rows, piece_rows, piece_count;
    piece *pieces;
    bool wrote_rows;
    /* The rows that the pieces are working on: */
    const gf_cells *band;
    size_t first_row;
} record_writer;

static void destroy_writer(void *object)
{
    record_writer *writer = object;
    for (size_t i = 0; i < writer->piece_count; i++) {
        gf_text_free(&writer->pieces[i].text);
        gf_unref(writer->pieces[i].scratch);
    }
    gf_unref(writer->arena);
}

static cell_style style_of(gf_type type, bool json)
{
    if (!json)
        return gf_type_kind(type) == GF_STR ? CSV_TEXT : VERBATIM;
    if (gf_type_is_float(type))
        return JSON_FLOAT;
    return gf_type_is_integer(type) || type.id == GF_TYPE_BOOL ? VERBATIM : JSON_TEXT;
}

static gf_status json_prefix(gf_ctx *ctx, gf_arena *arena, const char *name, bool first, gf_string *out)
{
    char *start;
    GF_TRY(gf_arena_bytes(ctx, arena, strlen(name) * GF_JSON_GROWTH + sizeof ",\"\":", &start));
    start[0] = ',';
    char *end = gf_escape_json(start + !first, name, strlen(name));
    *end++ = ':';
    *out = gf_string_of(start, end - start);
    return GF_OK;
}

static gf_status describe_fields(gf_ctx *ctx, record_writer *writer, const gf_schema *schema)
{
    GF_TRY(GF_ARENA(ctx, writer->arena, &writer->fields, schema->width));
    writer->framing_bytes = sizeof ",\n{}";
    for (size_t i = 0; i < schema->width; i++) {
        record_field *field = &writer->fields[i];
        *field = (record_field){gf_string_of(",", i > 0), style_of(schema->fields[i].type, writer->json)};
        if (writer->json)
            GF_TRY(json_prefix(ctx, writer->arena, schema->fields[i].name, i == 0, &field->prefix));
        writer->framing_bytes += field->prefix.length + sizeof "\"-Infinity\"";
    }
    return GF_OK;
}

static gf_status new_writer(gf_ctx *ctx, const gf_schema *schema, bool json, size_t threads,
                            record_writer **out)
{
    GF_AUTO record_writer *writer = NULL;
    GF_TRY(GF_NEW(ctx, &writer, destroy_writer));
    writer->json = json;
    writer->batch_rows = gf_cell_batch_rows(schema->width);
    writer->piece_rows = writer->batch_rows * BATCHES_PER_PIECE;
    GF_TRY(gf_arena_new(ctx, &writer->arena));
    GF_TRY(describe_fields(ctx, writer, schema));
    GF_TRY(GF_ARENA_ZEROED(ctx, writer->arena, &writer->pieces, threads * PIECES_PER_THREAD));
    writer->piece_count = threads * PIECES_PER_THREAD;
    *out = GF_MOVE(writer);
    return GF_OK;
}

/* A fixed-size copy is two moves; what it overshoots falls in the allocation's slack or is overwritten. */
GF_INLINE char *put_string(char *out, const gf_string *text)
{
    if (text->length > GF_STRING_INLINE_BYTES)
        return mempcpy(out, text->pointer, text->length);
    memcpy(out, text->inlined, GF_STRING_INLINE_BYTES);
    return out + text->length;
}

/* JSON has no numbers for these. The strings are those that JavaScript, Python and Java parse back. */
GF_INLINE char *put_json_float(char *out, const gf_string *text)
{
    const char *digits = gf_string_data(text);
    bool negative = digits[0] == '-';
    if (digits[negative] <= '9')
        return put_string(out, text);
    if ((digits[negative] | ' ') == 'n')
        return stpcpy(out, "\"NaN\"");
    return stpcpy(out, negative ? "\"-Infinity\"" : "\"Infinity\"");
}

GF_INLINE char *put_value(char *out, cell_style style, const gf_string *text)
{
    switch (style) {
    case CSV_TEXT:
        return gf_escape_csv(out, gf_string_data(text), text->length);
    case JSON_TEXT:
        return gf_escape_json(out, gf_string_data(text), text->length);
    case JSON_FLOAT:
        return put_json_float(out, text);
    default:
        return put_string(out, text);
    }
}

GF_INLINE char *put_rows(char *out, const record_field *fields, const gf_vector *cells, size_t width,
                         size_t rows, bool json)
{
    for (size_t row = 0; row < rows; row++) {
        if (json)
            out = mempcpy(out, ",\n{", 3);
        for (size_t i = 0; i < width; i++) {
            out = put_string(out, &fields[i].prefix);
            const gf_string *text = gf_cell_text(&cells[i], row);
            if (text)
                out = put_value(out, fields[i].style, text);
            else if (json)
                out = mempcpy(out, "null", 4);
        }
        *out++ = json ? '}' : '\n';
    }
    return out;
}

static size_t most_bytes(const record_writer *writer, const gf_vector *cells, size_t rows)
{
    static const size_t growth[] = {
        [VERBATIM] = 1, [CSV_TEXT] = GF_CSV_GROWTH, [JSON_TEXT] = GF_JSON_GROWTH, [JSON_FLOAT] = 1};
    size_t total = rows * writer->framing_bytes;
    for (size_t i = 0; i < writer->band->block->width; i++) {
        const gf_string *texts = cells[i].data;
        size_t bytes = 0;
        for (size_t row = 0; row < rows; row++)
            bytes += texts[row].length;
        total += bytes * growth[writer->fields[i].style];
    }
    return total;
}

static gf_status format_batch(gf_ctx *ctx, const record_writer *writer, size_t first, size_t rows,
                              piece *into)
{
    gf_vector *cells;
    gf_text *text = &into->text;
    gf_arena_reset(into->scratch);
    GF_TRY(gf_cells_read(ctx, writer->band, first, rows, into->scratch, &cells));
    GF_TRY(GF_RESERVE(ctx, &text->data, text->length + most_bytes(writer, cells, rows)));
    char *start = text->data + text->length;
    size_t width = writer->band->block->width;
    char *end = writer->json ? put_rows(start, writer->fields, cells, width, rows, true)
                             : put_rows(start, writer->fields, cells, width, rows, false);
    text->length += end - start;
    return GF_OK;
}

static gf_status format_piece(gf_ctx *ctx, void *argument, size_t index)
{
    const record_writer *writer = argument;
    piece *into = &writer->pieces[index];
    if (!into->scratch)
        GF_TRY(gf_arena_new(ctx, &into->scratch));
    into->text.length = 0;
    size_t first = writer->first_row + index * writer->piece_rows;
    size_t end = GF_MIN(first + writer->piece_rows, writer->band->block->rows);
    for (; first < end; first += writer->batch_rows)
        GF_TRY(format_batch(ctx, writer, first, GF_MIN(writer->batch_rows, end - first), into));
    return GF_OK;
}

static gf_status write_band(gf_ctx *ctx, record_writer *writer, gf_threads *threads, const gf_block *band,
                            const gf_sink *sink)
{
    GF_AUTO gf_cells *cells = NULL;
    GF_TRY(gf_cells_new(ctx, band, &cells));
    writer->band = cells;
    for (size_t first = 0; first < band->rows; first += writer->piece_count * writer->piece_rows) {
        size_t remaining = (band->rows - first + writer->piece_rows - 1) / writer->piece_rows;
        size_t count = GF_MIN(remaining, writer->piece_count);
        writer->first_row = first;
        GF_TRY(gf_threads_for(ctx, threads, count, format_piece, writer));
        for (size_t i = 0; i < count; i++) {
            gf_text *text = &writer->pieces[i].text;
            if (writer->json && !writer->wrote_rows)
                text->data[0] = '['; /* in place of the comma that every object starts with */
            writer->wrote_rows = true;
            GF_TRY(gf_sink_write(ctx, sink, text->data, text->length));
        }
    }
    return GF_OK;
}

static gf_status write_csv_header(gf_ctx *ctx, const gf_schema *schema, const gf_sink *sink)
{
    GF_AUTO char *line = NULL;
    size_t length = 0;
    for (size_t i = 0; i < schema->width; i++) {
        const char *name = schema->fields[i].name;
        GF_TRY(GF_RESERVE(ctx, &line, length + strlen(name) * GF_CSV_GROWTH + sizeof "\"\","));
        length = gf_escape_csv(line + length, name, strlen(name)) - line;
        line[length++] = i + 1 < schema->width ? ',' : '\n';
    }
    return length ? gf_sink_write(ctx, sink, line, length) : GF_OK;
}

typedef struct {
    gf_session *session;
    const gf_sink *sink;
    record_writer *writer;
    gf_job_options job;
    bool started;
} record_stream;

static gf_status write_part(gf_ctx *ctx, void *user, const gf_grid *grid)
{
    record_stream *self = user;
    if (self->sink->stream) { /* a progress bar may share the terminal with the rows */
        GF_TRY(gf_job_end(&self->job, GF_OK));
        self->job.progress = NULL;
    }
    if (!self->started && !self->writer->json)
        GF_TRY(write_csv_header(ctx, grid->schema, self->sink));
    self->started = true;
    for (size_t band = 0; band < grid->band_count; band++) {
        GF_AUTO gf_block *block = NULL;
        GF_TRY(gf_coordinator_fetch(ctx, self->session->coordinator, grid, band, &block));
        GF_TRY(write_band(ctx, self->writer, self->session->text_threads, block, self->sink));
    }
    return GF_OK;
}

static void forward_progress(void *user, size_t stage, size_t tasks_done, size_t task_count)
{
    const gf_job_options *job = user;
    if (job->progress)
        job->progress(job->user, stage, tasks_done, task_count);
}

gf_status gf_write_records(gf_ctx *ctx, gf_session *session, const gf_plan *plan, gf_format format,
                           const gf_sink *sink)
{
    GF_AUTO record_writer *writer = NULL;
    GF_TRY(new_writer(ctx, plan->schema, format == GF_FORMAT_JSON, gf_threads_count(session->text_threads),
                      &writer));
    record_stream stream = {session, sink, writer, gf_job_begin(session)};
    gf_job_options options = {stream.job.progress ? forward_progress : NULL, &stream.job};
    GF_TRY(gf_job_end(&stream.job,
                      gf_coordinator_stream(ctx, session->coordinator, plan, &options, write_part, &stream)));
    const char *ending = writer->wrote_rows ? "\n]\n" : "[]\n";
    return writer->json ? gf_sink_write(ctx, sink, ending, strlen(ending)) : GF_OK;
}
