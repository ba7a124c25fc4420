#include "column/builder.h"

static void destroy_builder(void *object)
{
    gf_builder *builder = object;
    gf_unref(builder->data);
    gf_unref(builder->valid);
    gf_unref(builder->dictionary);
    gf_unref(builder->strings);
}

gf_status gf_builder_new(gf_ctx *ctx, gf_type type, gf_builder **out)
{
    GF_TRY(GF_NEW(ctx, out, destroy_builder));
    (*out)->type = type;
    (*out)->kind = gf_type_kind(type);
    return GF_OK;
}

static size_t item_bytes_of(const gf_builder *builder)
{
    return builder->dictionary ? sizeof(uint32_t) : gf_kind_bytes(builder->kind);
}

static void copy_items(size_t item_bytes, const void *items, const uint32_t *picks, size_t count, void *out)
{
    if (picks)
        gf_gather(item_bytes, items, picks, count, out);
    else
        memcpy(out, items, count * item_bytes);
}

/* Copies the bytes of long strings, and empties null slots, whose bytes nobody needs. */
static gf_status own_strings(gf_ctx *ctx, gf_builder *builder, size_t first, size_t count)
{
    gf_string *strings = (gf_string *)builder->data + first;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length <= GF_STRING_INLINE_BYTES)
            continue;
        if (builder->valid && !builder->valid[first + i])
            strings[i] = gf_string_of("", 0);
        bytes += strings[i].length;
    }
    if (bytes == 0)
        return GF_OK;
    if (!builder->strings)
        GF_TRY(gf_arena_new(ctx, &builder->strings));
    char *heap = NULL;
    GF_TRY(gf_arena_bytes(ctx, builder->strings, bytes, &heap));
    for (size_t i = 0; i < count; i++) {
        gf_string_prefetch(&strings[GF_MIN(i + GF_STRING_PREFETCH_DISTANCE, count - 1)]);
        if (strings[i].length <= GF_STRING_INLINE_BYTES)
            continue;
        strings[i].pointer = memcpy(heap, strings[i].pointer, strings[i].length);
        heap += strings[i].length;
    }
    return GF_OK;
}

static bool has_null(const uint8_t *valid, const uint32_t *picks, size_t count)
{
    if (!valid || !picks)
        return valid && memchr(valid, 0, count);
    for (size_t i = 0; i < count; i++)
        if (!valid[picks[i]])
            return true;
    return false;
}

static gf_status append_validity(gf_ctx *ctx, gf_builder *builder, const uint8_t *valid,
                                 const uint32_t *picks, size_t count)
{
    bool first_nulls = !builder->valid;
    if (first_nulls && !has_null(valid, picks, count))
        return GF_OK;
    GF_TRY(GF_RESERVE(ctx, &builder->valid, GF_MAX(builder->rows + count, builder->expected_rows)));
    if (first_nulls)
        memset(builder->valid, 1, builder->rows);
    if (valid)
        copy_items(1, valid, picks, count, builder->valid + builder->rows);
    else
        memset(builder->valid + builder->rows, 1, count);
    return GF_OK;
}

/* The vector is stored as the builder is. */
static gf_status append_items(gf_ctx *ctx, gf_builder *builder, const gf_vector *vector,
                              const uint32_t *picks, size_t count)
{
    size_t item_bytes = item_bytes_of(builder);
    GF_TRY(
        gf_reserve(ctx, GF_MAX(builder->rows + count, builder->expected_rows), item_bytes, &builder->data));
    copy_items(item_bytes, vector->data, picks, count, (char *)builder->data + builder->rows * item_bytes);
    GF_TRY(append_validity(ctx, builder, vector->valid, picks, count));
    if (builder->kind == GF_STR && !builder->dictionary)
        GF_TRY(own_strings(ctx, builder, builder->rows, count));
    builder->rows += count;
    return GF_OK;
}

static gf_status append_entries(gf_ctx *ctx, gf_builder *builder, const gf_vector *coded,
                                const uint32_t *picks, size_t count)
{
    gf_vector entries = gf_column_vector(coded->dictionary);
    if (!picks)
        return append_items(ctx, builder, &entries, coded->data, count);
    for (size_t done = 0; done < count; done += GF_BATCH_ROWS) {
        uint32_t codes[GF_BATCH_ROWS];
        size_t part = GF_MIN(count - done, GF_BATCH_ROWS);
        gf_gather(sizeof *codes, coded->data, picks + done, part, codes);
        GF_TRY(append_items(ctx, builder, &entries, codes, part));
    }
    return GF_OK;
}

gf_status gf_builder_flatten(gf_ctx *ctx, gf_builder *builder)
{
    if (!builder->dictionary)
        return GF_OK;
    gf_vector coded = gf_builder_vector(builder);
    size_t rows = builder->rows;
    GF_AUTO void *codes = GF_MOVE(builder->data);
    GF_AUTO gf_column *dictionary = GF_MOVE(builder->dictionary);
    builder->rows = 0;
    return append_entries(ctx, builder, &coded, NULL, rows);
}

gf_status gf_builder_append(gf_ctx *ctx, gf_builder *builder, const gf_vector *vector, const uint32_t *picks,
                            size_t count)
{
    if (count == 0)
        return GF_OK;
    if (builder->rows == 0)
        gf_replace(&builder->dictionary, gf_ref(vector->dictionary));
    if (vector->dictionary != builder->dictionary)
        GF_TRY(gf_builder_flatten(ctx, builder));
    if (vector->dictionary == builder->dictionary)
        return append_items(ctx, builder, vector, picks, count);
    return append_entries(ctx, builder, vector, picks, count);
}

gf_status gf_builder_append_value(gf_ctx *ctx, gf_builder *builder, gf_value value)
{
    gf_string slot;
    uint8_t valid = !value.is_null;
    gf_value_store(builder->kind, value, &slot, 0);
    return gf_builder_append(ctx, builder, &(gf_vector){builder->kind, &slot, &valid}, NULL, 1);
}

gf_status gf_builder_append_column(gf_ctx *ctx, gf_builder *builder, const gf_column *column, size_t first,
                                   size_t rows)
{
    enum { PART_ROWS = 4 * GF_BATCH_ROWS };
    GF_AUTO gf_arena *scratch = NULL;
    GF_TRY(gf_arena_new(ctx, &scratch));
    for (size_t done = 0; done < rows; done += PART_ROWS) {
        size_t part = GF_MIN(rows - done, PART_ROWS);
        gf_vector vector;
        gf_arena_reset(scratch);
        GF_TRY(gf_column_read(ctx, column, first + done, part, scratch, &vector));
        GF_TRY(gf_builder_append(ctx, builder, &vector, NULL, part));
    }
    return GF_OK;
}

gf_vector gf_builder_vector(const gf_builder *builder)
{
    return (gf_vector){builder->kind, builder->data, builder->valid, builder->dictionary};
}

/* A finished column may live long, so it does not keep much room that was never used. */
static gf_status trim(gf_ctx *ctx, size_t bytes, void *array)
{
    void *old = *(void **)array, *exact = NULL;
    if (old && gf_allocation_bytes(old) <= bytes + bytes / 2 + GF_SLACK_BYTES)
        return GF_OK;
    GF_TRY(gf_alloc(ctx, bytes, 1, &exact));
    if (old)
        memcpy(exact, old, bytes);
    gf_replace(array, exact);
    return GF_OK;
}

gf_status gf_builder_finish(gf_ctx *ctx, gf_builder *builder, gf_column **out)
{
    GF_TRY(trim(ctx, builder->rows * item_bytes_of(builder), &builder->data));
    if (builder->valid)
        GF_TRY(trim(ctx, builder->rows, &builder->valid));
    gf_column *column = NULL;
    GF_TRY(gf_column_shell(ctx, builder->type, builder->rows, &column));
    column->item_bytes = item_bytes_of(builder);
    column->data = column->data_owner = GF_MOVE(builder->data);
    column->valid = column->valid_owner = GF_MOVE(builder->valid);
    column->dictionary = GF_MOVE(builder->dictionary);
    column->string_owner = GF_MOVE(builder->strings);
    builder->rows = 0;
    *out = column;
    return GF_OK;
}
