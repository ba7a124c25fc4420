#include "formats/parquet/dictionary.h"

#include "formats/parquet/plain.h"
#include "functions/cast.h"

/* Long strings point into the page, whose buffer is about to be reused. */
static gf_status keep_page(gf_ctx *ctx, gf_bytes *page, gf_column *owner)
{
    uint8_t *copy = NULL;
    GF_TRY(GF_ARRAY(ctx, &copy, page->length + PARQUET_PADDING_BYTES));
    owner->string_owner = copy;
    page->data = memcpy(copy, page->data, page->length);
    return GF_OK;
}

static gf_status fill_entries(gf_ctx *ctx, gf_parquet_plain *plain, size_t count, gf_column *dictionary)
{
    GF_AUTO gf_arena *scratch = NULL;
    GF_TRY(gf_arena_new(ctx, &scratch));
    gf_type stored_type = plain->column->type;
    uint8_t *data = dictionary->data;
    for (size_t done = 0; done < count; done += GF_BATCH_ROWS) {
        size_t rows = GF_MIN(count - done, GF_BATCH_ROWS);
        gf_vector values = {.kind = gf_type_kind(stored_type)};
        gf_arena_reset(scratch);
        GF_TRY(gf_parquet_plain_read(ctx, plain, rows, scratch, &values.data));
        if (!gf_type_equal(stored_type, dictionary->type))
            GF_TRY(gf_vector_cast(ctx, &values, rows, stored_type, dictionary->type, scratch, &values));
        memcpy(data + done * dictionary->item_bytes, values.data, rows * dictionary->item_bytes);
    }
    memset(data + count * dictionary->item_bytes, 0, dictionary->item_bytes);
    memset(dictionary->valid, 1, count);
    dictionary->valid[count] = 0;
    return GF_OK;
}

gf_status gf_parquet_dictionary_read(gf_ctx *ctx, const gf_parquet_column *column, gf_bytes page,
                                     size_t count, gf_type type, gf_parquet_dictionary *out)
{
    gf_parquet_plain plain = gf_parquet_plain_open(column, page);
    if (count > gf_parquet_plain_capacity(&plain))
        return gf_parquet_fail_short_page(ctx);

    GF_AUTO gf_column *with_null = NULL;
    GF_TRY(gf_column_new(ctx, type, count + 1, true, &with_null));
    if (gf_type_kind(type) == GF_STR)
        GF_TRY(keep_page(ctx, &plain.rest, with_null));
    GF_TRY(fill_entries(ctx, &plain, count, with_null));

    GF_TRY(gf_column_slice(ctx, with_null, 0, count, &out->entries));
    out->entries->valid = NULL;
    out->entries_and_null = GF_MOVE(with_null);
    return GF_OK;
}

void gf_parquet_dictionary_free(gf_parquet_dictionary *dictionary)
{
    gf_clear(&dictionary->entries);
    gf_clear(&dictionary->entries_and_null);
}
