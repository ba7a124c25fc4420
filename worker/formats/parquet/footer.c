#include "formats/parquet/footer.h"

#include "formats/parquet/arrow_schema.h"
#include "formats/parquet/fields.h"

static gf_status fail_damaged(gf_ctx *ctx)
{
    return gf_fail(ctx, GF_CORRUPT, "its Parquet footer is damaged");
}

static gf_status fail_encrypted(gf_ctx *ctx)
{
    return gf_fail(ctx, GF_UNSUPPORTED, "the file is encrypted, and Parquet encryption is not supported");
}

/* Says what a file that does not end as Parquet should is instead. */
static gf_status diagnose(gf_ctx *ctx, const gf_input_file *file)
{
    if (file->stamp.bytes == 0)
        return gf_fail(ctx, GF_CORRUPT, "the file is empty (0 bytes), so it is not a Parquet file");
    char magic[PARQUET_MAGIC_BYTES] = {0};
    GF_TRY(gf_input_file_read(ctx, file, 0, GF_MIN(file->stamp.bytes, sizeof magic), magic));
    if (!memcmp(magic, PARQUET_ENCRYPTED_MAGIC, sizeof magic))
        return fail_encrypted(ctx);
    if (!memcmp(magic, PARQUET_MAGIC, sizeof magic))
        return gf_fail(
            ctx, GF_CORRUPT,
            "the file is truncated or still being written: it starts as Parquet but has no footer");
    return gf_fail(ctx, GF_CORRUPT, "it is not a Parquet file: it neither starts nor ends with \"PAR1\"");
}

static gf_status read_bytes(gf_ctx *ctx, const gf_input_file *file, gf_parquet_footer *footer)
{
    uint8_t trailer[PARQUET_TRAILER_BYTES];
    if (file->stamp.bytes < PARQUET_MAGIC_BYTES + sizeof trailer)
        return diagnose(ctx, file);
    uint64_t trailer_offset = file->stamp.bytes - sizeof trailer;
    GF_TRY(gf_input_file_read(ctx, file, trailer_offset, sizeof trailer, trailer));
    if (memcmp(trailer + sizeof(uint32_t), PARQUET_MAGIC, PARQUET_MAGIC_BYTES) != 0)
        return diagnose(ctx, file);

    footer->length = gf_load_u32(trailer);
    if (footer->length > trailer_offset - PARQUET_MAGIC_BYTES)
        return gf_fail(ctx, GF_CORRUPT,
                       "its Parquet footer is damaged: it claims to be longer than the file");
    footer->offset = trailer_offset - footer->length;
    GF_TRY(GF_ARRAY(ctx, &footer->bytes, footer->length + PARQUET_PADDING_BYTES));
    return gf_input_file_read(ctx, file, footer->offset, footer->length, footer->bytes);
}

static gf_parquet_group read_group(gf_thrift *thrift)
{
    gf_parquet_group group = {.rows = UINT64_MAX};
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == GROUP_CHUNKS && thrift->type == GF_THRIFT_LIST)
            group.chunk_list = thrift->at;
        if (id == GROUP_ROWS)
            group.rows = (uint64_t)gf_thrift_int(thrift);
        else
            gf_thrift_skip(thrift);
    }
    return group;
}

static gf_status read_groups(gf_ctx *ctx, gf_thrift *thrift, gf_parquet_footer *footer)
{
    for (size_t left = gf_thrift_list(thrift); left > 0; left--) {
        gf_parquet_group group = read_group(thrift);
        if (thrift->failed || !group.chunk_list || group.rows > INT64_MAX - footer->rows)
            return fail_damaged(ctx);
        if (group.rows == 0)
            continue;
        group.first_row = footer->rows;
        footer->rows += group.rows;
        GF_TRY(GF_RESERVE(ctx, &footer->groups, footer->group_count + 1));
        footer->groups[footer->group_count++] = group;
    }
    return GF_OK;
}

static gf_bytes find_arrow_schema(gf_thrift *thrift)
{
    gf_bytes found = {0};
    for (size_t left = gf_thrift_list(thrift); left > 0; left--) {
        gf_bytes key = {0}, value = {0};
        for (int id = 0; gf_thrift_field(thrift, &id);) {
            if (id == PAIR_KEY)
                key = gf_thrift_binary(thrift);
            else if (id == PAIR_VALUE)
                value = gf_thrift_binary(thrift);
            else
                gf_thrift_skip(thrift);
        }
        if (key.length == strlen(GF_ARROW_SCHEMA_KEY) && !memcmp(key.data, GF_ARROW_SCHEMA_KEY, key.length))
            found = value;
    }
    return found;
}

static void read_column_orders(gf_thrift *thrift, gf_parquet_schema *schema)
{
    size_t count = gf_thrift_list(thrift), next = 0, width = schema->fields->width;
    for (size_t leaf = 0; leaf < count; leaf++) {
        int order = gf_thrift_union(thrift);
        while (next < width && schema->columns[next].is_nested)
            next++;
        if (next < width && schema->columns[next].leaf == leaf)
            schema->columns[next++].has_known_order = order == ORDER_OF_TYPE || order == ORDER_IEEE_754;
    }
}

static gf_status parse(gf_ctx *ctx, gf_parquet_footer *footer)
{
    gf_thrift thrift = gf_thrift_open(footer->bytes, footer->bytes + footer->length);
    gf_bytes arrow_schema = {0};
    uint64_t stated_rows = 0;
    bool has_groups = false;
    for (int id = 0; gf_thrift_field(&thrift, &id);) {
        has_groups |= id == FILE_GROUPS;
        if (id == FILE_SCHEMA && !footer->schema)
            GF_TRY(gf_parquet_schema_read(ctx, &thrift, &footer->schema));
        else if (id == FILE_ROWS)
            stated_rows = (uint64_t)gf_thrift_int(&thrift);
        else if (id == FILE_GROUPS)
            GF_TRY(read_groups(ctx, &thrift, footer));
        else if (id == FILE_KEY_VALUES)
            arrow_schema = find_arrow_schema(&thrift);
        else if (id == FILE_COLUMN_ORDERS && footer->schema)
            read_column_orders(&thrift, footer->schema);
        else if (id == FILE_ENCRYPTION && thrift.type == GF_THRIFT_STRUCT)
            return fail_encrypted(ctx);
        else
            gf_thrift_skip(&thrift);
    }
    /* Some writers leave the total at zero. */
    if (thrift.failed || !footer->schema || !has_groups || (stated_rows != 0 && stated_rows != footer->rows))
        return fail_damaged(ctx);
    return arrow_schema.data ? gf_arrow_schema_apply(ctx, arrow_schema, footer->schema) : GF_OK;
}

static void footer_destroy(void *object)
{
    gf_parquet_footer *footer = object;
    gf_unref(footer->schema);
    gf_unref(footer->groups);
    gf_unref(footer->bytes);
}

gf_status gf_parquet_footer_read(gf_ctx *ctx, const gf_input_file *file, gf_parquet_footer **out)
{
    GF_AUTO gf_parquet_footer *footer = NULL;
    GF_TRY(GF_NEW(ctx, &footer, footer_destroy));
    GF_TRY(read_bytes(ctx, file, footer));
    GF_TRY(parse(ctx, footer));
    *out = GF_MOVE(footer);
    return GF_OK;
}

size_t gf_parquet_footer_find_group(const gf_parquet_footer *footer, uint64_t row)
{
    size_t low = 0, high = footer->group_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (footer->groups[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void read_statistics(gf_thrift *thrift, gf_parquet_chunk *chunk)
{
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == STATISTICS_SIGNED_MAX)
            chunk->signed_max = gf_thrift_binary(thrift);
        else if (id == STATISTICS_SIGNED_MIN)
            chunk->signed_min = gf_thrift_binary(thrift);
        else if (id == STATISTICS_NULLS)
            chunk->null_count = gf_thrift_int(thrift);
        else if (id == STATISTICS_MAX)
            chunk->max = gf_thrift_binary(thrift);
        else if (id == STATISTICS_MIN)
            chunk->min = gf_thrift_binary(thrift);
        else if (id == STATISTICS_NANS && thrift->type == GF_THRIFT_I64)
            chunk->nan_count = gf_thrift_int(thrift);
        else
            gf_thrift_skip(thrift);
    }
}

static bool are_all_pages_coded(gf_thrift *thrift)
{
    bool some_coded = false, some_not = false;
    for (size_t left = gf_thrift_list(thrift); left > 0; left--) {
        int64_t type = PARQUET_DATA_PAGE, encoding = PARQUET_PLAIN;
        for (int id = 0; gf_thrift_field(thrift, &id);) {
            if (id == PAGE_COUNT_TYPE)
                type = gf_thrift_int(thrift);
            else if (id == PAGE_COUNT_ENCODING)
                encoding = gf_thrift_int(thrift);
            else
                gf_thrift_skip(thrift);
        }
        if (type != PARQUET_DICTIONARY_PAGE) {
            some_coded |= gf_parquet_is_coded(encoding);
            some_not |= !gf_parquet_is_coded(encoding);
        }
    }
    return some_coded && !some_not;
}

static void read_chunk_metadata(gf_thrift *thrift, gf_parquet_chunk *chunk)
{
    uint64_t stored_bytes = 0, dictionary_offset = 0;
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == METADATA_PHYSICAL)
            chunk->physical = gf_thrift_int(thrift);
        else if (id == METADATA_CODEC)
            chunk->codec = gf_thrift_int(thrift);
        else if (id == METADATA_VALUES)
            chunk->values = gf_thrift_int(thrift);
        else if (id == METADATA_STORED_BYTES)
            stored_bytes = (uint64_t)gf_thrift_int(thrift);
        else if (id == METADATA_DATA_OFFSET)
            chunk->offset = (uint64_t)gf_thrift_int(thrift);
        else if (id == METADATA_DICTIONARY_OFFSET)
            dictionary_offset = (uint64_t)gf_thrift_int(thrift);
        else if (id == METADATA_STATISTICS)
            read_statistics(thrift, chunk);
        else if (id == METADATA_PAGE_COUNTS)
            chunk->is_all_coded = are_all_pages_coded(thrift);
        else
            gf_thrift_skip(thrift);
    }
    /* Some writers give zero for a dictionary page that does not exist. */
    if (dictionary_offset >= PARQUET_MAGIC_BYTES && dictionary_offset < chunk->offset)
        chunk->offset = dictionary_offset;
    chunk->end = chunk->offset + stored_bytes;
}

static gf_status read_chunk(gf_ctx *ctx, gf_thrift *thrift, gf_parquet_chunk *chunk)
{
    *chunk = (gf_parquet_chunk){.physical = -1, .codec = -1, .null_count = -1, .nan_count = -1};
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == CHUNK_METADATA)
            read_chunk_metadata(thrift, chunk);
        else if (id != CHUNK_FILE_PATH)
            gf_thrift_skip(thrift);
        else if (gf_thrift_binary(thrift).length > 0)
            return gf_fail(ctx, GF_UNSUPPORTED, "it only summarises other Parquet files; read those instead");
    }
    return thrift->failed ? fail_damaged(ctx) : GF_OK;
}

static bool chunk_is_consistent(const gf_parquet_footer *footer, const gf_parquet_column *column,
                                const gf_parquet_chunk *chunk, uint64_t rows)
{
    return chunk->physical == column->physical && (uint64_t)chunk->values == rows &&
           chunk->offset >= PARQUET_MAGIC_BYTES && chunk->offset <= chunk->end &&
           chunk->end <= footer->offset;
}

gf_status gf_parquet_footer_chunks(gf_ctx *ctx, const gf_parquet_footer *footer, size_t group,
                                   gf_parquet_chunk *chunks)
{
    const gf_parquet_schema *schema = footer->schema;
    gf_thrift thrift = {footer->groups[group].chunk_list, footer->bytes + footer->length, GF_THRIFT_LIST};
    if (gf_thrift_list(&thrift) != schema->leaf_count)
        return fail_damaged(ctx);
    for (size_t leaf = 0; leaf < schema->leaf_count; leaf++)
        GF_TRY(read_chunk(ctx, &thrift, &chunks[leaf]));
    for (size_t i = 0; i < schema->fields->width; i++) {
        const gf_parquet_column *column = &schema->columns[i];
        if (!column->is_nested &&
            !chunk_is_consistent(footer, column, &chunks[column->leaf], footer->groups[group].rows))
            return gf_fail(ctx, GF_CORRUPT,
                           "its Parquet footer is damaged, at column \"%s\" of row group %zu",
                           schema->fields->fields[i].name, group + 1);
    }
    return GF_OK;
}
