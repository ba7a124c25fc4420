/* Sorts by the first key's order keys with a radix sort, then each run of ties by what comes next: the
 * next seven bytes of a string, or the next key. */
#include "keys/sort.h"

#include "column/order.h"

enum { INSERTION_SORT_ITEMS = 24, MAX_RADIX_BITS = 11, CHECK_CANCEL_ITEMS = 1 << 16 };

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t key;
    uint32_t row;
} item;

typedef struct {
    gf_vector *keys; /* strings are flattened once their first bytes do not settle the order */
    const gf_sort_order *orders;
    size_t key_count;
    gf_vector *order_keys; /* per key, made on first use: later keys are often never reached */
    size_t rows;
    item *spare;
    gf_arena *arena;
} sorter;

static void insertion_sort(item *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        item moving = items[i];
        size_t j = i;
        for (; j > 0 && items[j - 1].key > moving.key; j--)
            items[j] = items[j - 1];
        items[j] = moving;
    }
}

/* Distributes on the top bits of the keys' range, so that clustered keys need few rounds. */
static void radix_sort(item *items, item *spare, size_t count)
{
    uint64_t low = items[0].key, high = low;
    bool ascending = true;
    for (size_t i = 1; i < count; i++) {
        ascending &= items[i].key >= high;
        low = GF_MIN(low, items[i].key);
        high = GF_MAX(high, items[i].key);
    }
    if (ascending)
        return;
    int bits = GF_MIN(MAX_RADIX_BITS, 64 - __builtin_clzll(count));
    int shift = GF_MAX(64 - __builtin_clzll(high - low) - bits, 0);
    size_t buckets = ((high - low) >> shift) + 1;

    uint32_t ends[1 << MAX_RADIX_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(items[i].key - low) >> shift]++;
    for (uint32_t b = 0, start = 0; b < buckets; b++) {
        uint32_t size = ends[b];
        ends[b] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(items[i].key - low) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    if (shift == 0)
        return;
    for (size_t b = 0, start = 0; b < buckets; start = ends[b++])
        if (ends[b] - start > INSERTION_SORT_ITEMS)
            radix_sort(items + start, spare, ends[b] - start);
    insertion_sort(items, count); /* finishes all the small buckets at once */
}

static void sort_items(item *items, item *spare, size_t count)
{
    if (count <= INSERTION_SORT_ITEMS)
        insertion_sort(items, count);
    else
        radix_sort(items, spare, count);
}

static gf_status sort_by_key(gf_ctx *ctx, sorter *self, item *items, size_t count, size_t key);

static void load_string_keys(const gf_string *strings, item *items, size_t count, size_t depth, uint64_t flip)
{
    for (size_t i = 0; i < count; i++) {
        gf_string_prefetch(&strings[items[GF_MIN(i + GF_STRING_PREFETCH_DISTANCE, count - 1)].row]);
        items[i].key = gf_string_order_key(&strings[items[i].row], depth) ^ flip;
    }
}

/* The items hold their keys for this depth, and none is null. The last run of ties is handled by the loop
 * and not by recursion, so that a long common prefix needs no stack. */
static gf_status sort_loaded(gf_ctx *ctx, sorter *self, item *items, size_t count, size_t key, size_t depth)
{
    gf_vector *vector = &self->keys[key];
    const uint64_t flip = self->orders[key].descending ? UINT64_MAX : 0;
    sort_items(items, self->spare, count);
    if (vector->kind != GF_STR && key + 1 == self->key_count)
        return GF_OK;
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (end = start + 1; end < count && items[end].key == items[start].key;)
            end++;
        if (end - start == 1)
            continue;
        if (vector->kind != GF_STR || !gf_string_key_continues(items[start].key ^ flip)) {
            GF_TRY(sort_by_key(ctx, self, items + start, end - start, key + 1));
            continue;
        }
        GF_TRY(gf_vector_flatten(ctx, vector, self->rows, self->arena, vector));
        load_string_keys(vector->data, items + start, end - start, depth + GF_ORDER_KEY_STRING_BYTES, flip);
        if (end < count) {
            GF_TRY(
                sort_loaded(ctx, self, items + start, end - start, key, depth + GF_ORDER_KEY_STRING_BYTES));
            continue;
        }
        depth += GF_ORDER_KEY_STRING_BYTES;
        sort_items(items + start, self->spare, end - start);
        end = start;
    }
    return GF_OK;
}

/* Moves null rows to their end, keeping the order on both sides, and returns how many there are. */
static size_t separate_nulls(sorter *self, item *items, size_t count, const uint8_t *valid, bool nulls_first)
{
    size_t kept = 0, moved = 0;
    for (size_t i = 0; i < count; i++) {
        if (valid[items[i].row] != nulls_first)
            items[kept++] = items[i];
        else
            self->spare[moved++] = items[i];
    }
    memcpy(items + kept, self->spare, moved * sizeof *items);
    return nulls_first ? kept : moved;
}

static gf_status sort_by_key(gf_ctx *ctx, sorter *self, item *items, size_t count, size_t key)
{
    if (count < 2 || key == self->key_count)
        return GF_OK;
    if (count >= CHECK_CANCEL_ITEMS)
        GF_TRY(gf_ctx_check(ctx));
    gf_vector *order_keys = &self->order_keys[key];
    if (!order_keys->data)
        GF_TRY(gf_order_keys(ctx, &self->keys[key], self->rows, self->arena, order_keys));
    gf_sort_order order = self->orders[key];
    if (order_keys->valid) {
        size_t nulls = separate_nulls(self, items, count, order_keys->valid, order.nulls_first);
        count -= nulls;
        GF_TRY(sort_by_key(ctx, self, order.nulls_first ? items : items + count, nulls, key + 1));
        items += order.nulls_first ? nulls : 0;
    }
    const uint64_t *values = order_keys->data, flip = order.descending ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; i++)
        items[i].key = values[items[i].row] ^ flip;
    return sort_loaded(ctx, self, items, count, key, 0);
}

gf_status gf_sort_rows(gf_ctx *ctx, const gf_vector *keys, const gf_sort_order *orders, size_t key_count,
                       size_t rows, uint32_t **out)
{
    GF_AUTO gf_arena *arena = NULL;
    GF_TRY(gf_arena_new(ctx, &arena));
    sorter self = {.orders = orders, .key_count = key_count, .rows = rows, .arena = arena};
    item *items = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &self.keys, key_count));
    for (size_t k = 0; k < key_count; k++)
        self.keys[k] = keys[k];
    GF_TRY(GF_ARENA_ZEROED(ctx, arena, &self.order_keys, key_count));
    GF_TRY(GF_ARENA(ctx, arena, &self.spare, rows));
    GF_TRY(GF_ARENA(ctx, arena, &items, rows));
    for (size_t i = 0; i < rows; i++)
        items[i].row = (uint32_t)i;
    GF_TRY(sort_by_key(ctx, &self, items, rows, 0));
    GF_TRY(GF_ARRAY(ctx, out, rows));
    for (size_t i = 0; i < rows; i++)
        (*out)[i] = items[i].row;
    return GF_OK;
}

GF_INLINE void direct_keys(uint64_t *restrict keys, const uint8_t *restrict valid, gf_sort_order order,
                           size_t rows)
{
    const uint64_t flip = order.descending ? UINT64_MAX : 0, null_rank = order.nulls_first ? 0 : UINT64_MAX;
    if (valid)
        for (size_t i = 0; i < rows; i++)
            keys[i] = valid[i] ? keys[i] ^ flip : null_rank;
    else if (flip)
        for (size_t i = 0; i < rows; i++)
            keys[i] ^= flip;
}
GF_PER_CPU(void, direct_keys,
           (uint64_t *restrict keys, const uint8_t *restrict valid, gf_sort_order order, size_t rows),
           (keys, valid, order, rows))

gf_status gf_sort_ranks(gf_ctx *ctx, const gf_vector *key, gf_sort_order order, size_t rows,
                        gf_arena *scratch, const uint64_t **out)
{
    gf_vector keys;
    GF_TRY(gf_order_keys(ctx, key, rows, scratch, &keys));
    GF_PICK(ctx->cpu, direct_keys)((uint64_t *)keys.data, keys.valid, order, rows);
    *out = keys.data;
    return GF_OK;
}
