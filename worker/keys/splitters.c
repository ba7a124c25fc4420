/* Each row keeps the range of splitters that it ties with so far. A *level* (a key's nulls, its number, or
 * the next seven bytes of its string) narrows that range, and rows whose range is empty are done. */
#include "keys/splitters.h"

#include "column/order.h"

struct gf_splitters {
    gf_arena *arena;
    size_t count;
    const gf_sort_order *orders;
    gf_vector *keys;       /* flat */
    gf_vector *order_keys; /* per key */
};

typedef struct {
    uint16_t low[GF_BATCH_ROWS], high[GF_BATCH_ROWS]; /* per row of the batch */
    size_t count;
    uint32_t open[GF_BATCH_ROWS];  /* the rows that this level decides, */
    uint64_t ranks[GF_BATCH_ROWS]; /* and their ranks in it */
} search;

static void destroy_splitters(void *object)
{
    gf_unref(((gf_splitters *)object)->arena);
}

gf_status gf_splitters_new(gf_ctx *ctx, const gf_block *block, const gf_sort_order *orders,
                           gf_splitters **out)
{
    GF_AUTO gf_splitters *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_splitters));
    *self = (gf_splitters){.count = block->rows, .orders = orders};
    GF_TRY(gf_arena_new(ctx, &self->arena));
    GF_TRY(GF_ARENA(ctx, self->arena, &self->keys, block->width));
    GF_TRY(GF_ARENA(ctx, self->arena, &self->order_keys, block->width));
    for (size_t k = 0; k < block->width; k++) {
        GF_TRY(gf_column_read(ctx, block->columns[k], 0, block->rows, self->arena, &self->keys[k]));
        GF_TRY(gf_vector_flatten(ctx, &self->keys[k], block->rows, self->arena, &self->keys[k]));
        GF_TRY(gf_order_keys(ctx, &self->keys[k], block->rows, self->arena, &self->order_keys[k]));
    }
    *out = GF_MOVE(self);
    return GF_OK;
}

/* Finds the first of `count` ranks that is not below each row's. Several rows take each step together, so
 * that their loads overlap; the arrays have room for a few more. */
static void search_all(const uint64_t *splitters, size_t count, const uint64_t *ranks, size_t rows,
                       uint16_t *places)
{
    enum { TOGETHER = 8 };
    for (size_t first = 0; first < rows; first += TOGETHER) {
        size_t found[TOGETHER] = {0};
        for (size_t candidates = count + 1; candidates > 1; candidates -= candidates / 2) {
            const size_t half = candidates / 2;
            for (size_t i = 0; i < TOGETHER; i++)
                found[i] += splitters[found[i] + half - 1] < ranks[first + i] ? half : 0;
        }
        for (size_t i = 0; i < TOGETHER; i++)
            places[first + i] = (uint16_t)found[i];
    }
}

GF_INLINE size_t first_not_below(const uint64_t *splitters, size_t low, size_t high, uint64_t rank)
{
    for (size_t candidates = high - low + 1; candidates > 1; candidates -= candidates / 2)
        low += candidates / 2 & -(size_t)(splitters[low + candidates / 2 - 1] < rank);
    return low;
}

/* Narrows the open rows' ranges by one level, in which each range's splitters rise, and keeps the rows that
 * still tie. With `is_first`, every row is open and has the whole range. */
static void narrow(search *self, const uint64_t *splitters, size_t count, bool is_first)
{
    if (is_first)
        search_all(splitters, count, self->ranks, self->count, self->low);
    size_t kept = 0;
    for (size_t i = 0, open_count = self->count; i < open_count; i++) {
        const uint32_t row = self->open[i];
        const uint64_t rank = self->ranks[i];
        size_t low = self->low[row], high = self->high[row];
        if (!is_first && splitters[low] != rank)
            self->low[row] = (uint16_t)(low = first_not_below(splitters, low, high, rank));
        if (low == high || splitters[low] != rank)
            continue;
        if (splitters[high - 1] != rank)
            self->high[row] = (uint16_t)first_not_below(splitters, low, high, rank + 1);
        self->ranks[kept] = rank;
        self->open[kept++] = row;
    }
    self->count = kept;
}

/* Moves the open rows that fail the test to `tied`: they are equal to their splitters in the whole key. */
#define SET_ASIDE_UNLESS(test) \
    do { \
        size_t kept = 0; \
        for (size_t i = 0; i < self->count; i++) { \
            if (test) \
                self->open[kept++] = self->open[i]; \
            else \
                tied[tied_count++] = self->open[i]; \
        } \
        self->count = kept; \
    } while (0)

static void rank_strings(const gf_vector *flat, const uint32_t *rows, size_t count, size_t depth,
                         uint64_t flip, uint64_t *ranks)
{
    const gf_string *strings = flat->data;
    for (size_t i = 0; i < count; i++) {
        const gf_string *string = &strings[rows ? rows[i] : i];
        ranks[i] = string->length > depth ? gf_string_order_key(string, depth) ^ flip : flip;
    }
}

static gf_status search_key(gf_ctx *ctx, const gf_splitters *splitters, search *self, gf_batch *keys,
                            size_t k)
{
    const gf_sort_order order = splitters->orders[k];
    const uint64_t flip = order.descending ? UINT64_MAX : 0;
    const uint8_t *splitter_valid = splitters->keys[k].valid;
    gf_vector key, order_keys;
    uint64_t *level = NULL;
    uint32_t tied[GF_BATCH_ROWS];
    size_t tied_count = 0;
    bool is_first = k == 0;
    GF_TRY(gf_batch_column(ctx, keys, k, &key));
    GF_TRY(gf_order_keys(ctx, &key, keys->rows, keys->scratch, &order_keys));
    GF_TRY(GF_ARENA(ctx, keys->scratch, &level, splitters->count));

    if (order_keys.valid || splitter_valid) {
        for (size_t s = 0; s < splitters->count; s++)
            level[s] = (!splitter_valid || splitter_valid[s]) == order.nulls_first;
        for (size_t i = 0; i < self->count; i++)
            self->ranks[i] = (!order_keys.valid || order_keys.valid[self->open[i]]) == order.nulls_first;
        narrow(self, level, splitters->count, false);
        SET_ASIDE_UNLESS(self->ranks[i] == order.nulls_first);
        is_first = false;
    }
    for (size_t s = 0; s < splitters->count; s++)
        level[s] = ((const uint64_t *)splitters->order_keys[k].data)[s] ^ flip;
    const uint64_t *values = order_keys.data;
    for (size_t i = 0, open_count = self->count; i < open_count; i++)
        self->ranks[i] = values[is_first ? i : self->open[i]] ^ flip;
    narrow(self, level, splitters->count, is_first);

    for (size_t depth = GF_ORDER_KEY_STRING_BYTES; key.kind == GF_STR; depth += GF_ORDER_KEY_STRING_BYTES) {
        SET_ASIDE_UNLESS(gf_string_key_continues(self->ranks[i] ^ flip));
        if (self->count == 0)
            break;
        GF_TRY(gf_vector_flatten(ctx, &key, keys->rows, keys->scratch, &key));
        rank_strings(&splitters->keys[k], NULL, splitters->count, depth, flip, level);
        rank_strings(&key, self->open, self->count, depth, flip, self->ranks);
        narrow(self, level, splitters->count, false);
    }
    memcpy(self->open + self->count, tied, tied_count * sizeof *tied);
    self->count += tied_count;
    return GF_OK;
}

gf_status gf_splitters_place(gf_ctx *ctx, const gf_splitters *self, gf_batch *keys, uint16_t *places)
{
    search *state = NULL;
    GF_TRY(GF_ARENA(ctx, keys->scratch, &state, 1));
    const size_t rows = state->count = keys->rows;
    const uint16_t count = (uint16_t)self->count;
    for (uint32_t i = 0; i < rows; i++) {
        state->open[i] = i;
        state->low[i] = 0;
        state->high[i] = count;
    }
    for (size_t k = 0; k < keys->width && state->count > 0; k++)
        GF_TRY(search_key(ctx, self, state, keys, k));
    memcpy(places, state->low, rows * sizeof *places);
    return GF_OK;
}
