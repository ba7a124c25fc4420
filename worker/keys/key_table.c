/* A batch is matched in two passes: by 32 bits of hash, then by value, a column at a time. The rare row
 * that passes the first and fails the second is settled alone. */
#include "keys/key_table.h"

#include "keys/hash.h"

enum { MIN_SLOT_BITS = 4, PREFETCH_DISTANCE = 16 };

#define TAG_MASK 0xffffffff00000000U

static void destroy_table(void *object)
{
    gf_key_table *table = object;
    gf_unref_all(table->keys, table->key_count);
    gf_unref(table->slots);
}

gf_status gf_key_table_new(gf_ctx *ctx, const gf_type *types, size_t key_count, gf_key_table **out)
{
    GF_AUTO gf_key_table *table = NULL;
    GF_TRY(GF_NEW(ctx, &table, destroy_table));
    table->key_count = key_count;
    table->slot_bits = MIN_SLOT_BITS;
    GF_TRY(GF_ZEROED(ctx, &table->slots, 1U << MIN_SLOT_BITS));
    GF_TRY(GF_ZEROED(ctx, &table->keys, key_count));
    for (size_t k = 0; k < key_count; k++)
        GF_TRY(gf_builder_new(ctx, types[k], &table->keys[k]));
    *out = GF_MOVE(table);
    return GF_OK;
}

/* A slot holds the bits that placed it, so growing reads no keys. */
static gf_status make_room(gf_ctx *ctx, gf_key_table *table, size_t count)
{
    if (2 * count <= (size_t)1 << table->slot_bits)
        return GF_OK;
    if (count >= GF_NO_KEY)
        return gf_fail(ctx, GF_UNSUPPORTED, "one partition has more than %u distinct keys", GF_NO_KEY - 1);
    unsigned bits = 64 - (unsigned)__builtin_clzll(2 * count - 1);
    size_t mask = ((size_t)1 << bits) - 1;
    uint64_t *slots = NULL;
    GF_TRY(GF_ZEROED(ctx, &slots, mask + 1));
    for (size_t i = 0; i < (size_t)1 << table->slot_bits; i++) {
        uint64_t entry = table->slots[i];
        if (!entry)
            continue;
        size_t slot = entry >> (64 - bits);
        while (slots[slot])
            slot = (slot + 1) & mask;
        slots[slot] = entry;
    }
    gf_replace(&table->slots, slots);
    table->slot_bits = bits;
    return GF_OK;
}

gf_status gf_key_table_expect(gf_ctx *ctx, gf_key_table *table, size_t count)
{
    for (size_t k = 0; k < table->key_count; k++)
        table->keys[k]->expected_rows = count;
    return make_room(ctx, table, count);
}

/* Gives each row the first key with its tag. With `added`, a row that has none claims a slot and is listed
 * there; returns how many are. */
GF_INLINE size_t match_tags(const gf_key_table *table, const uint64_t *hashes, size_t rows, uint32_t *ids,
                            uint32_t *added)
{
    uint64_t *slots = table->slots;
    const unsigned shift = 64 - table->slot_bits;
    const size_t mask = ((size_t)1 << table->slot_bits) - 1, known = table->count;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (i + PREFETCH_DISTANCE < rows)
            __builtin_prefetch(&slots[hashes[i + PREFETCH_DISTANCE] >> shift]);
        uint64_t tag = hashes[i] & TAG_MASK;
        size_t slot = tag >> shift;
        while (slots[slot] && (slots[slot] & TAG_MASK) != tag)
            slot = (slot + 1) & mask;
        if (slots[slot]) {
            ids[i] = (uint32_t)slots[slot] - 1;
        } else if (added) {
            ids[i] = (uint32_t)(known + count);
            slots[slot] = tag | (ids[i] + 1);
            added[count++] = (uint32_t)i;
        } else {
            ids[i] = GF_NO_KEY;
        }
    }
    return count;
}

GF_INLINE const gf_string *string_or_null(const gf_vector *vector, size_t row)
{
    const gf_column *dictionary = vector->dictionary;
    if (!dictionary)
        return !vector->valid || vector->valid[row] ? (const gf_string *)vector->data + row : NULL;
    size_t code = ((const uint32_t *)vector->data)[row];
    return !dictionary->valid || dictionary->valid[code] ? (const gf_string *)dictionary->data + code : NULL;
}

static void compare_strings(gf_vector key, gf_vector stored, const uint32_t *ids, size_t rows,
                            uint8_t *restrict differs)
{
    for (size_t i = 0; i < rows; i++) {
        const gf_string *a = string_or_null(&key, i), *b = string_or_null(&stored, ids[i]);
        differs[i] |= a != b && !(a && b && gf_string_equal(a, b));
    }
}

#define COMPARE(T) \
    do { \
        const T *a = key.data, *b = stored.data; \
        if (!key.valid && !stored.valid) { \
            for (size_t i = 0; i < rows; i++) \
                differs[i] |= a[i] != b[ids[i]]; \
            return; \
        } \
        for (size_t i = 0; i < rows; i++) { \
            uint8_t has_a = key.valid ? key.valid[i] : 1, has_b = stored.valid ? stored.valid[ids[i]] : 1; \
            differs[i] |= (has_a ^ has_b) | (has_a & (a[i] != b[ids[i]])); \
        } \
    } while (0)

static void compare_column(gf_vector key, gf_vector stored, const uint32_t *ids, size_t rows,
                           uint8_t *restrict differs)
{
    switch (gf_kind_bytes(key.kind)) {
    case 1:
        COMPARE(uint8_t);
        break;
    case 2:
        COMPARE(uint16_t);
        break;
    case 4:
        COMPARE(uint32_t);
        break;
    case 8:
        COMPARE(uint64_t);
        break;
    default:
        compare_strings(key, stored, ids, rows, differs);
    }
}

/* Flags the rows whose values are not those of the key that they were given. */
static void compare(const gf_key_table *table, const gf_vector *keys, size_t first, size_t rows,
                    const uint32_t *ids, uint8_t *differs)
{
    memset(differs, 0, rows);
    for (size_t k = 0; k < table->key_count; k++)
        compare_column(gf_vector_skip(&keys[k], first), gf_builder_vector(table->keys[k]), ids, rows,
                       differs);
}

/* The slot that holds this row's key, or the empty one where it belongs. */
static size_t locate(const gf_key_table *table, const gf_vector *keys, size_t row, uint64_t hash)
{
    size_t mask = ((size_t)1 << table->slot_bits) - 1, slot = hash >> (64 - table->slot_bits);
    for (; table->slots[slot]; slot = (slot + 1) & mask) {
        uint32_t id = (uint32_t)table->slots[slot] - 1;
        uint8_t differs = 1;
        if (((table->slots[slot] ^ hash) & TAG_MASK) == 0)
            compare(table, keys, row, 1, &id, &differs);
        if (!differs)
            break;
    }
    return slot;
}

static gf_status store_keys(gf_ctx *ctx, gf_key_table *table, const gf_vector *keys, const uint32_t *picks,
                            size_t count)
{
    for (size_t k = 0; k < table->key_count; k++)
        GF_TRY(gf_builder_append(ctx, table->keys[k], &keys[k], picks, count));
    table->count += count;
    return GF_OK;
}

gf_status gf_key_table_insert(gf_ctx *ctx, gf_key_table *table, const gf_vector *keys, size_t rows,
                              gf_arena *scratch, uint32_t *ids)
{
    gf_vector *normal = NULL;
    uint64_t *hashes = NULL;
    GF_TRY(gf_keys_normalize(ctx, keys, table->key_count, rows, scratch, &normal));
    GF_TRY(gf_keys_hash(ctx, normal, table->key_count, rows, scratch, &hashes));
    GF_TRY(make_room(ctx, table, table->count + rows));

    uint32_t added[GF_BATCH_ROWS];
    size_t added_count = match_tags(table, hashes, rows, ids, added);
    GF_TRY(store_keys(ctx, table, normal, added_count == rows ? NULL : added, added_count));
    if (added_count == rows)
        return GF_OK;

    uint8_t differs[GF_BATCH_ROWS];
    compare(table, normal, 0, rows, ids, differs);
    for (uint8_t *at = differs; (at = memchr(at, 1, (size_t)(differs + rows - at))); at++) {
        uint32_t row = (uint32_t)(at - differs);
        size_t slot = locate(table, normal, row, hashes[row]);
        if (!table->slots[slot]) {
            GF_TRY(store_keys(ctx, table, normal, &row, 1));
            table->slots[slot] = (hashes[row] & TAG_MASK) | table->count;
        }
        ids[row] = (uint32_t)table->slots[slot] - 1;
    }
    return GF_OK;
}

gf_status gf_key_table_find(gf_ctx *ctx, const gf_key_table *table, const gf_vector *keys, size_t rows,
                            gf_arena *scratch, uint32_t *ids)
{
    gf_vector *normal = NULL;
    uint64_t *hashes = NULL;
    GF_TRY(gf_keys_normalize(ctx, keys, table->key_count, rows, scratch, &normal));
    GF_TRY(gf_keys_hash(ctx, normal, table->key_count, rows, scratch, &hashes));
    match_tags(table, hashes, rows, ids, NULL);
    if (table->count == 0)
        return GF_OK;

    /* Absent rows are compared with key 0, which keeps the loops free of branches. */
    uint32_t candidates[GF_BATCH_ROWS];
    uint8_t differs[GF_BATCH_ROWS];
    for (size_t i = 0; i < rows; i++)
        candidates[i] = ids[i] == GF_NO_KEY ? 0 : ids[i];
    compare(table, normal, 0, rows, candidates, differs);
    for (size_t i = 0; i < rows; i++)
        differs[i] &= ids[i] != GF_NO_KEY;
    for (uint8_t *at = differs; (at = memchr(at, 1, (size_t)(differs + rows - at))); at++) {
        size_t row = (size_t)(at - differs);
        uint64_t entry = table->slots[locate(table, normal, row, hashes[row])];
        ids[row] = entry ? (uint32_t)entry - 1 : GF_NO_KEY;
    }
    return GF_OK;
}
