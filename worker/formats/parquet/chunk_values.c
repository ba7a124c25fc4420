#include "formats/parquet/chunk_values.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "formats/parquet/format.h"

enum {
    MAX_ENTRIES = 1 << 17,
    MAX_DICTIONARY_BYTES = 8 << 20,
    /* If a sample is this close to unique, the whole column is unlikely to stay below MAX_ENTRIES. */
    SAMPLE_ROWS = 8192,
    MAX_SAMPLE_ENTRIES = 8000,
};

/* Numbers distinct values in order of appearance. They are compared by their bits, so -0.0 survives. */
typedef struct {
    uint32_t *slots; /* a code plus one, or zero */
    unsigned slot_bits;
    uint64_t *keys; /* of each entry: its bits, or a string's hash */
    uint32_t *first_rows;
    size_t entries, max_entries;
} numbering;

static void numbering_free(numbering *table)
{
    gf_unref(table->slots);
    gf_unref(table->keys);
    gf_unref(table->first_rows);
}

GF_INLINE uint64_t key_of(const void *values, size_t item_bytes, size_t row)
{
    uint64_t key = 0;
    if (item_bytes == sizeof(gf_string)) {
        const gf_string *string = (const gf_string *)values + row;
        return string->length > GF_STRING_INLINE_BYTES ? XXH3_64bits(string->pointer, string->length)
                                                       : XXH3_64bits(string, sizeof *string);
    }
    memcpy(&key, (const uint8_t *)values + row * item_bytes, item_bytes);
    return key;
}

/* False once there would be too many entries. */
GF_INLINE bool number_items(numbering *table, const void *values, size_t item_bytes, size_t first, size_t end,
                            uint32_t *restrict codes)
{
    const gf_string *strings = item_bytes == sizeof(gf_string) ? values : NULL;
    uint32_t *slots = table->slots;
    uint64_t *keys = table->keys;
    unsigned slot_bits = table->slot_bits;
    for (size_t row = first; row < end; row++) {
        uint64_t key = key_of(values, item_bytes, row);
        size_t slot = (key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - slot_bits);
        while (slots[slot] &&
               (keys[slots[slot] - 1] != key ||
                (strings && !gf_string_equal(&strings[row], &strings[table->first_rows[slots[slot] - 1]]))))
            slot = (slot + 1) & (((size_t)1 << slot_bits) - 1);
        if (!slots[slot]) {
            if (table->entries == table->max_entries)
                return false;
            keys[table->entries] = key;
            table->first_rows[table->entries] = (uint32_t)row;
            slots[slot] = (uint32_t)++table->entries;
        }
        codes[row] = slots[slot] - 1;
    }
    return true;
}

static bool number_rows(numbering *table, const gf_column *values, size_t first, size_t end, uint32_t *codes)
{
    switch (values->item_bytes) {
    case 1:
        return number_items(table, values->data, 1, first, end, codes);
    case 2:
        return number_items(table, values->data, 2, first, end, codes);
    case 4:
        return number_items(table, values->data, 4, first, end, codes);
    case 8:
        return number_items(table, values->data, 8, first, end, codes);
    default:
        return number_items(table, values->data, sizeof(gf_string), first, end, codes);
    }
}

/* Gives each of `values` a code, unless a dictionary would not pay for `rows` rows: then *entries stays NULL.
 */
static gf_status find_codes(gf_ctx *ctx, const gf_column *values, size_t rows, uint32_t *codes,
                            gf_column **entries)
{
    __attribute__((cleanup(numbering_free)))
    numbering table = {.max_entries = GF_MIN(GF_MIN(rows / 2, MAX_ENTRIES), values->rows)};
    if (table.max_entries == 0 || values->type.id == GF_TYPE_BOOL)
        return GF_OK;
    table.slot_bits = 66 - (unsigned)__builtin_clzll(table.max_entries);
    GF_TRY(GF_ZEROED(ctx, &table.slots, (size_t)1 << table.slot_bits));
    GF_TRY(GF_ARRAY(ctx, &table.keys, table.max_entries));
    GF_TRY(GF_ARRAY(ctx, &table.first_rows, table.max_entries));

    size_t sample = values->rows > table.max_entries ? GF_MIN(values->rows, SAMPLE_ROWS) : 0;
    if (!number_rows(&table, values, 0, sample, codes) || table.entries > MAX_SAMPLE_ENTRIES ||
        !number_rows(&table, values, sample, values->rows, codes))
        return GF_OK;
    GF_TRY(gf_column_take(ctx, values, table.first_rows, table.entries, entries));
    if (gf_column_bytes(*entries) > MAX_DICTIONARY_BYTES)
        gf_clear(entries);
    return GF_OK;
}

/* The rows of a plain column whose byte in `mask` is set. */
static gf_status take_masked(gf_ctx *ctx, const gf_column *column, const uint8_t *mask, gf_column **out)
{
    GF_AUTO uint32_t *picks = NULL;
    GF_TRY(GF_ARRAY(ctx, &picks, column->rows));
    GF_TRY(gf_column_take(ctx, column, picks, gf_mask_select(ctx->cpu, mask, column->rows, picks), out));
    (*out)->valid = NULL;
    return GF_OK;
}

static gf_status split_decoded(gf_ctx *ctx, const gf_column *column, gf_chunk_values *out)
{
    GF_AUTO gf_column *plain = NULL;
    GF_TRY(gf_column_decode(ctx, column, &plain));
    if (plain->valid) {
        GF_TRY(GF_ARRAY(ctx, &out->valid, plain->rows));
        memcpy(out->valid, plain->valid, plain->rows);
        GF_TRY(take_masked(ctx, plain, plain->valid, &out->values));
    } else {
        out->values = GF_MOVE(plain);
    }
    out->count = out->values->rows;

    gf_column *entries = NULL;
    GF_TRY(GF_ARRAY(ctx, &out->codes, out->count));
    GF_TRY(find_codes(ctx, out->values, out->count, out->codes, &entries));
    if (entries)
        gf_replace(&out->values, entries);
    else
        gf_clear(&out->codes);
    return GF_OK;
}

/* Sets `valid`, `count` and `codes`, which for now are the dictionary's own. */
static gf_status drop_null_codes(gf_ctx *ctx, const gf_vector *vector, gf_chunk_values *out)
{
    const uint32_t *codes = vector->data;
    out->count = out->rows;
    GF_TRY(GF_ARRAY(ctx, &out->codes, out->rows));
    if (!vector->dictionary->valid) {
        memcpy(out->codes, codes, out->rows * sizeof *codes);
        return GF_OK;
    }
    GF_TRY(GF_ARRAY(ctx, &out->valid, out->rows));
    gf_gather(1, vector->dictionary->valid, codes, out->rows, out->valid);
    out->count = gf_mask_select(ctx->cpu, out->valid, out->rows, out->codes);
    for (size_t i = 0; i < out->count; i++)
        out->codes[i] = codes[out->codes[i]];
    return GF_OK;
}

/* Hashes only the entries that are in use, not every row. Leaves `values` NULL if a dictionary does not pay.
 */
static gf_status split_coded(gf_ctx *ctx, const gf_column *column, gf_chunk_values *out)
{
    const gf_column *dictionary = column->dictionary;
    GF_AUTO gf_arena *scratch = NULL;
    gf_vector vector;
    GF_TRY(gf_arena_new(ctx, &scratch));
    GF_TRY(gf_column_read(ctx, column, 0, column->rows, scratch, &vector));
    GF_TRY(drop_null_codes(ctx, &vector, out));

    uint8_t *is_used = NULL;
    uint32_t *used_codes = NULL, *new_codes = NULL, *codes = out->codes;
    size_t count = out->count;
    GF_TRY(GF_ARENA_ZEROED(ctx, scratch, &is_used, dictionary->rows));
    GF_TRY(GF_ARENA(ctx, scratch, &used_codes, dictionary->rows));
    GF_TRY(GF_ARENA(ctx, scratch, &new_codes, dictionary->rows));
    for (size_t i = 0; i < count; i++)
        is_used[codes[i]] = 1;
    GF_AUTO gf_column *used = NULL;
    GF_TRY(take_masked(ctx, dictionary, is_used, &used));
    GF_TRY(find_codes(ctx, used, count, used_codes, &out->values));
    if (!out->values)
        return GF_OK;

    for (size_t entry = 0, next = 0; entry < dictionary->rows; entry++)
        new_codes[entry] = is_used[entry] ? used_codes[next++] : 0;
    for (size_t i = 0; i < count; i++)
        codes[i] = new_codes[codes[i]];
    return GF_OK;
}

gf_status gf_chunk_values_from(gf_ctx *ctx, const gf_column *column, gf_chunk_values *out)
{
    out->rows = column->rows;
    if (column->dictionary && column->dictionary->rows <= column->rows)
        GF_TRY(split_coded(ctx, column, out));
    if (out->values)
        return GF_OK;
    gf_chunk_values_free(out);
    return split_decoded(ctx, column, out);
}

void gf_chunk_values_free(gf_chunk_values *chunk)
{
    gf_clear(&chunk->valid);
    gf_clear(&chunk->values);
    gf_clear(&chunk->codes);
}
