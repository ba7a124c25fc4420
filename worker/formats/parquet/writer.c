/* Joins encoded row groups into a file, and ends it with their footer. */
#include "formats/parquet/writer.h"

#include "base/atomic_file.h"
#include "formats/parquet/arrow_schema.h"
#include "formats/parquet/encoded_group.h"
#include "formats/parquet/fields.h"

struct gf_parquet_writer {
    gf_schema *schema;
    gf_atomic_file *file;
    uint64_t offset, rows;
    size_t group_count;
    gf_text groups; /* the items of the footer's list of row groups */
};

static void writer_destroy(void *object)
{
    gf_parquet_writer *writer = object;
    gf_unref(writer->schema);
    gf_unref(writer->file);
    gf_text_free(&writer->groups);
}

gf_status gf_parquet_writer_new(gf_ctx *ctx, const char *path, const gf_schema *schema,
                                gf_parquet_writer **out)
{
    if (schema->width == 0)
        return gf_fail(ctx, GF_INVALID, "cannot write '%s': a Parquet file needs at least one column", path);
    for (size_t i = 0; i < schema->width; i++)
        GF_TRY(gf_field_require_storage(ctx, &schema->fields[i]));

    GF_AUTO gf_parquet_writer *writer = NULL;
    GF_TRY(GF_NEW(ctx, &writer, writer_destroy));
    writer->schema = gf_ref(schema);
    writer->offset = PARQUET_MAGIC_BYTES;
    GF_TRY(gf_atomic_file_new(ctx, path, &writer->file));
    GF_TRY(gf_atomic_file_write(ctx, writer->file, PARQUET_MAGIC, PARQUET_MAGIC_BYTES));
    *out = GF_MOVE(writer);
    return GF_OK;
}

static void put_statistics(gf_thrift_writer *thrift, const gf_encoded_chunk *chunk, gf_type type)
{
    gf_thrift_begin(thrift, METADATA_STATISTICS);
    gf_thrift_put_i64(thrift, STATISTICS_NULLS, (int64_t)chunk->null_count);
    if (chunk->has_bounds) {
        gf_thrift_put_binary(thrift, STATISTICS_MAX, chunk->max.bytes, chunk->max.length);
        gf_thrift_put_binary(thrift, STATISTICS_MIN, chunk->min.bytes, chunk->min.length);
        if (gf_type_is_float(type))
            gf_thrift_put_i64(thrift, STATISTICS_NANS, 0);
    }
    gf_thrift_end(thrift);
}

static void put_page_count(gf_thrift_writer *thrift, int type, int encoding, uint64_t pages)
{
    gf_thrift_begin(thrift, GF_THRIFT_ITEM);
    gf_thrift_put_i32(thrift, PAGE_COUNT_TYPE, type);
    gf_thrift_put_i32(thrift, PAGE_COUNT_ENCODING, encoding);
    gf_thrift_put_i32(thrift, PAGE_COUNT_PAGES, (int64_t)pages);
    gf_thrift_end(thrift);
}

static void put_chunk_metadata(gf_thrift_writer *thrift, const gf_field *field, const gf_encoded_chunk *chunk,
                               uint64_t rows, uint64_t offset)
{
    static const int encodings[] = {PARQUET_PLAIN, PARQUET_RLE, PARQUET_RLE_DICTIONARY};
    bool is_coded = chunk->dictionary_bytes > 0;
    size_t encoding_count = is_coded ? 3 : 2;
    gf_thrift_begin(thrift, CHUNK_METADATA);
    gf_thrift_put_i32(thrift, METADATA_PHYSICAL, gf_parquet_column_for(field->type).physical);
    gf_thrift_put_list(thrift, METADATA_ENCODINGS, GF_THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        gf_thrift_put_i32(thrift, GF_THRIFT_ITEM, encodings[i]);
    gf_thrift_put_list(thrift, METADATA_PATH, GF_THRIFT_BINARY, 1);
    gf_thrift_put_string(thrift, GF_THRIFT_ITEM, field->name);
    gf_thrift_put_i32(thrift, METADATA_CODEC, PARQUET_ZSTD);
    gf_thrift_put_i64(thrift, METADATA_VALUES, (int64_t)rows);
    gf_thrift_put_i64(thrift, METADATA_RAW_BYTES, (int64_t)chunk->raw_bytes);
    gf_thrift_put_i64(thrift, METADATA_STORED_BYTES, (int64_t)chunk->stored_bytes);
    gf_thrift_put_i64(thrift, METADATA_DATA_OFFSET, (int64_t)(offset + chunk->dictionary_bytes));
    if (is_coded)
        gf_thrift_put_i64(thrift, METADATA_DICTIONARY_OFFSET, (int64_t)offset);
    put_statistics(thrift, chunk, field->type);
    gf_thrift_put_list(thrift, METADATA_PAGE_COUNTS, GF_THRIFT_STRUCT, is_coded ? 2 : 1);
    if (is_coded)
        put_page_count(thrift, PARQUET_DICTIONARY_PAGE, PARQUET_PLAIN, 1);
    put_page_count(thrift, PARQUET_DATA_PAGE, is_coded ? PARQUET_RLE_DICTIONARY : PARQUET_PLAIN,
                   chunk->data_pages);
    gf_thrift_end(thrift);
}

static gf_status fail_damaged(gf_ctx *ctx)
{
    return gf_fail(ctx, GF_CORRUPT, "a row group was damaged on its way to the Parquet writer");
}

/* Appends the footer's entry for a group whose pages, `page_bytes` in all, are about to be written. */
static gf_status describe_group(gf_ctx *ctx, const gf_parquet_writer *writer, const uint8_t *chunks,
                                uint64_t rows, size_t page_bytes, gf_text *out)
{
    gf_thrift_writer thrift = {ctx, out};
    uint64_t stored_bytes = 0, raw_bytes = 0;
    gf_thrift_put_list(&thrift, GROUP_CHUNKS, GF_THRIFT_STRUCT, writer->schema->width);
    for (size_t i = 0; i < writer->schema->width; i++) {
        gf_encoded_chunk chunk;
        memcpy(&chunk, chunks + i * sizeof chunk, sizeof chunk);
        if (chunk.stored_bytes > page_bytes ||
            GF_MAX(chunk.min.length, chunk.max.length) > GF_MAX_BOUND_BYTES)
            return fail_damaged(ctx);
        gf_thrift_begin(&thrift, GF_THRIFT_ITEM);
        gf_thrift_put_i64(&thrift, CHUNK_FILE_OFFSET, 0); /* required, but deprecated */
        put_chunk_metadata(&thrift, &writer->schema->fields[i], &chunk, rows, writer->offset + stored_bytes);
        gf_thrift_end(&thrift);
        stored_bytes += chunk.stored_bytes;
        raw_bytes += chunk.raw_bytes;
    }
    gf_thrift_put_i64(&thrift, GROUP_RAW_BYTES, (int64_t)raw_bytes);
    gf_thrift_put_i64(&thrift, GROUP_ROWS, (int64_t)rows);
    gf_thrift_end(&thrift);
    return stored_bytes == page_bytes ? thrift.status : fail_damaged(ctx);
}

gf_status gf_parquet_writer_append(gf_ctx *ctx, gf_parquet_writer *writer, const void *group, size_t bytes)
{
    gf_encoded_group header;
    size_t pages_at = sizeof header + writer->schema->width * sizeof(gf_encoded_chunk);
    if (bytes < pages_at)
        return fail_damaged(ctx);
    memcpy(&header, group, sizeof header);
    if (header.width != writer->schema->width)
        return fail_damaged(ctx);
    if (header.rows == 0)
        return GF_OK;

    const uint8_t *data = group;
    GF_AUTO_TEXT gf_text entry = {0};
    GF_TRY(describe_group(ctx, writer, data + sizeof header, header.rows, bytes - pages_at, &entry));
    GF_TRY(gf_atomic_file_write(ctx, writer->file, data + pages_at, bytes - pages_at));
    writer->offset += bytes - pages_at;
    GF_TRY(gf_text_append(ctx, &writer->groups, entry.data, entry.length));
    writer->rows += header.rows;
    writer->group_count++;
    return GF_OK;
}

static gf_status put_arrow_schema(gf_thrift_writer *thrift, const gf_schema *schema)
{
    GF_AUTO_TEXT gf_text encoded = {0};
    GF_TRY(gf_arrow_schema_encode(thrift->ctx, schema, &encoded));
    gf_thrift_put_list(thrift, FILE_KEY_VALUES, GF_THRIFT_STRUCT, 1);
    gf_thrift_begin(thrift, GF_THRIFT_ITEM);
    gf_thrift_put_string(thrift, PAIR_KEY, GF_ARROW_SCHEMA_KEY);
    gf_thrift_put_binary(thrift, PAIR_VALUE, encoded.data, encoded.length);
    gf_thrift_end(thrift);
    return GF_OK;
}

static gf_status encode_footer(gf_ctx *ctx, const gf_parquet_writer *writer, gf_text *out)
{
    gf_thrift_writer thrift = {ctx, out};
    gf_thrift_put_i32(&thrift, FILE_VERSION, 1);
    gf_parquet_schema_write(&thrift, FILE_SCHEMA, writer->schema);
    gf_thrift_put_i64(&thrift, FILE_ROWS, (int64_t)writer->rows);
    gf_thrift_put_list(&thrift, FILE_GROUPS, GF_THRIFT_STRUCT, writer->group_count);
    GF_TRY(gf_text_append(ctx, out, writer->groups.data, writer->groups.length));
    if (gf_arrow_schema_is_needed(writer->schema))
        GF_TRY(put_arrow_schema(&thrift, writer->schema));
    gf_thrift_put_string(&thrift, FILE_CREATED_BY, "gridframe version " GF_VERSION);
    gf_thrift_put_list(&thrift, FILE_COLUMN_ORDERS, GF_THRIFT_STRUCT, writer->schema->width);
    for (size_t i = 0; i < writer->schema->width; i++)
        gf_thrift_put_union(&thrift, GF_THRIFT_ITEM, ORDER_OF_TYPE);
    gf_thrift_end(&thrift);
    return thrift.status;
}

gf_status gf_parquet_writer_commit(gf_ctx *ctx, gf_parquet_writer *writer)
{
    GF_AUTO_TEXT gf_text footer = {0};
    GF_TRY(encode_footer(ctx, writer, &footer));
    if (footer.length > INT32_MAX)
        return gf_fail(ctx, GF_UNSUPPORTED,
                       "the Parquet footer would pass 2 GiB; write fewer rows to each file");
    uint32_t length = (uint32_t)footer.length;
    GF_TRY(gf_text_append(ctx, &footer, &length, sizeof length));
    GF_TRY(gf_text_append(ctx, &footer, PARQUET_MAGIC, PARQUET_MAGIC_BYTES));
    GF_TRY(gf_atomic_file_write(ctx, writer->file, footer.data, footer.length));
    return gf_atomic_file_commit(ctx, writer->file);
}
