#include "formats/parquet/column_reader.h"

#include "formats/parquet/dictionary.h"
#include "formats/parquet/page_decoder.h"
#include "functions/cast.h"

struct gf_parquet_column_reader {
    gf_type type;
    gf_kind kind;
    const gf_parquet_column *column;
    bool widens;
    gf_parquet_pages pages;
    gf_parquet_dictionary dictionary; /* empty until a page needs it */
    bool has_nulls;                   /* so that codes need the null entry */
    gf_parquet_page_decoder decoder;
    uint64_t next_row, page_end_row; /* the decoder holds the rows between them */
    uint64_t next_page_offset;
};

static void column_reader_destroy(void *object)
{
    gf_parquet_column_reader *reader = object;
    gf_parquet_pages_free(&reader->pages);
    gf_parquet_dictionary_free(&reader->dictionary);
}

gf_status gf_parquet_column_reader_new(gf_ctx *ctx, gf_type type, gf_parquet_codecs *codecs,
                                       gf_parquet_column_reader **out)
{
    GF_TRY(GF_NEW(ctx, out, column_reader_destroy));
    (*out)->type = type;
    (*out)->pages.codecs = codecs;
    return GF_OK;
}

static void rewind_chunk(gf_parquet_column_reader *reader)
{
    reader->next_row = reader->page_end_row = 0;
    reader->next_page_offset = reader->pages.chunk->offset;
}

void gf_parquet_column_reader_start(gf_parquet_column_reader *reader, const gf_input_file *file,
                                    const gf_parquet_column *column, const gf_parquet_chunk *chunk)
{
    reader->column = column;
    reader->kind = gf_type_kind(reader->type);
    reader->widens = !gf_type_equal(column->type, reader->type);
    /* Only a first guess, which keeps one dictionary for the whole chunk. A null that arrives corrects it. */
    reader->has_nulls = column->is_optional && chunk->null_count != 0;
    gf_parquet_pages_start(&reader->pages, file, chunk);
    gf_parquet_dictionary_free(&reader->dictionary);
    rewind_chunk(reader);
}

/* Takes over the page buffers, so no data page may be open. */
static gf_status load_dictionary(gf_ctx *ctx, gf_parquet_column_reader *reader)
{
    if (reader->dictionary.entries)
        return GF_OK;
    gf_parquet_page page;
    gf_bytes levels, body;
    GF_TRY(gf_parquet_pages_header(ctx, &reader->pages, reader->pages.chunk->offset, &page));
    if (page.type != PARQUET_DICTIONARY_PAGE ||
        (page.encoding != PARQUET_PLAIN && page.encoding != PARQUET_PLAIN_DICTIONARY))
        return gf_fail(ctx, GF_CORRUPT, "its pages hold dictionary codes, but it has no dictionary");
    GF_TRY(gf_parquet_pages_body(ctx, &reader->pages, &page, &levels, &body));
    return gf_parquet_dictionary_read(ctx, reader->column, body, page.values, reader->type,
                                      &reader->dictionary);
}

gf_status gf_parquet_column_reader_dictionary(gf_ctx *ctx, gf_parquet_column_reader *reader,
                                              const gf_column **out)
{
    GF_TRY(load_dictionary(ctx, reader));
    *out = reader->dictionary.entries;
    return GF_OK;
}

/* Walks headers until one holds `row`. */
static gf_status find_page(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t row, gf_parquet_page *page)
{
    do {
        bool is_first = reader->next_page_offset == reader->pages.chunk->offset;
        GF_TRY(gf_parquet_pages_header(ctx, &reader->pages, reader->next_page_offset, page));
        if (page->type == PARQUET_DICTIONARY_PAGE && !is_first)
            return gf_fail(ctx, GF_CORRUPT, "it has a dictionary page after its first page");
        reader->next_page_offset = page->offset + page->stored_bytes;
        reader->next_row = reader->page_end_row;
        if (page->type != PARQUET_DICTIONARY_PAGE)
            reader->page_end_row += page->values;
    } while (reader->page_end_row <= row);
    if (reader->page_end_row > (uint64_t)reader->pages.chunk->values)
        return gf_fail(ctx, GF_CORRUPT, "its pages hold more rows than the footer says");
    return GF_OK;
}

static gf_status open_page(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t row)
{
    gf_parquet_page page;
    gf_bytes levels, body;
    GF_TRY(find_page(ctx, reader, row, &page));
    if (gf_parquet_is_coded(page.encoding))
        GF_TRY(load_dictionary(ctx, reader));
    GF_TRY(gf_parquet_pages_body(ctx, &reader->pages, &page, &levels, &body));
    return gf_parquet_page_decoder_open(ctx, reader->column, &page, levels, body, &reader->decoder);
}

/* Leaves the decoder at `row`, within a page. */
static gf_status move_to(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t row)
{
    if (row < reader->next_row)
        rewind_chunk(reader);
    if (row >= reader->page_end_row)
        GF_TRY(open_page(ctx, reader, row));
    if (row > reader->next_row)
        GF_TRY(gf_parquet_page_decoder_skip(ctx, &reader->decoder, row - reader->next_row));
    reader->next_row = row;
    return GF_OK;
}

static size_t rows_in_page(const gf_parquet_column_reader *reader, uint64_t end_row)
{
    return GF_MIN(end_row, reader->page_end_row) - reader->next_row;
}

/* Reads on through coded pages, until `end_row` or a plain page. */
static gf_status read_codes(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t end_row,
                            gf_arena *scratch, gf_vector *out)
{
    uint64_t first_row = reader->next_row;
    uint32_t *codes = NULL;
    GF_TRY(GF_ARENA(ctx, scratch, &codes, end_row - first_row + GF_RLE_OVERRUN_BYTES / sizeof *codes));
    while (reader->decoder.is_coded) {
        size_t rows = rows_in_page(reader, end_row);
        GF_TRY(gf_parquet_page_decoder_codes(ctx, &reader->decoder, rows, reader->dictionary.entries->rows,
                                             codes + (reader->next_row - first_row), &reader->has_nulls));
        reader->next_row += rows;
        if (reader->next_row == end_row)
            break;
        GF_TRY(open_page(ctx, reader, reader->next_row));
    }
    const gf_parquet_dictionary *dictionary = &reader->dictionary;
    *out = (gf_vector){.kind = reader->kind,
                       .data = codes,
                       .dictionary = reader->has_nulls ? dictionary->entries_and_null : dictionary->entries};
    return GF_OK;
}

/* Reads as far towards `end_row` as one vector can go without copying. */
static gf_status read_piece(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t end_row,
                            gf_arena *scratch, gf_vector *out)
{
    if (reader->decoder.is_coded)
        return read_codes(ctx, reader, end_row, scratch, out);
    size_t rows = rows_in_page(reader, end_row);
    GF_TRY(gf_parquet_page_decoder_values(ctx, &reader->decoder, rows, scratch, out));
    reader->next_row += rows;
    if (!reader->widens)
        return GF_OK;
    gf_vector stored = *out;
    return gf_vector_cast(ctx, &stored, rows, reader->column->type, reader->type, scratch, out);
}

static gf_status copy_long_strings(gf_ctx *ctx, gf_string *strings, size_t count, gf_arena *scratch)
{
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length <= GF_STRING_INLINE_BYTES)
            continue;
        char *copy = NULL;
        GF_TRY(gf_arena_bytes(ctx, scratch, strings[i].length, &copy));
        strings[i].pointer = memcpy(copy, strings[i].pointer, strings[i].length);
    }
    return GF_OK;
}

/* For rows that straddle pages, of which `piece` is the first part: joins the parts into a flat vector. */
static gf_status join_pieces(gf_ctx *ctx, gf_parquet_column_reader *reader, gf_vector piece,
                             uint64_t first_row, size_t rows, gf_arena *scratch, gf_vector *out)
{
    size_t item_bytes = gf_kind_bytes(reader->kind);
    uint8_t *data = NULL, *valid = NULL;
    GF_TRY(GF_ARENA(ctx, scratch, &data, rows * item_bytes));
    GF_TRY(GF_ARENA(ctx, scratch, &valid, rows));
    memset(valid, 1, rows);
    *out = (gf_vector){.kind = reader->kind, .data = data};
    for (size_t done = 0;;) {
        size_t count = reader->next_row - first_row - done;
        bool points_into_page = reader->kind == GF_STR && !piece.dictionary;
        GF_TRY(gf_vector_flatten(ctx, &piece, count, scratch, &piece));
        void *copy = memcpy(data + done * item_bytes, piece.data, count * item_bytes);
        if (piece.valid) {
            memcpy(valid + done, piece.valid, count);
            out->valid = valid;
        }
        done += count;
        if (done == rows)
            return GF_OK;
        if (points_into_page)
            GF_TRY(copy_long_strings(ctx, copy, count, scratch));
        GF_TRY(move_to(ctx, reader, first_row + done));
        GF_TRY(read_piece(ctx, reader, first_row + rows, scratch, &piece));
    }
}

static gf_status read_rows(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t first_row, size_t rows,
                           gf_arena *scratch, gf_vector *out)
{
    GF_TRY(move_to(ctx, reader, first_row));
    GF_TRY(read_piece(ctx, reader, first_row + rows, scratch, out));
    if (reader->next_row == first_row + rows)
        return GF_OK;
    return join_pieces(ctx, reader, *out, first_row, rows, scratch, out);
}

gf_status gf_parquet_column_reader_read(gf_ctx *ctx, gf_parquet_column_reader *reader, uint64_t first_row,
                                        size_t rows, gf_arena *scratch, gf_vector *out)
{
    gf_status status = read_rows(ctx, reader, first_row, rows, scratch, out);
    if (status != GF_OK)
        rewind_chunk(reader); /* the decoder may be halfway through a page */
    return status;
}
