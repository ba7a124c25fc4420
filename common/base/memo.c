#include "base/memo.h"

enum { FIRST_CAPACITY = 32 };

static gf_memo_slot *find_slot(const gf_memo *memo, uint64_t key)
{
    size_t at = (key * 0x9e3779b97f4a7c15U) >> 32;
    for (;; at++) {
        gf_memo_slot *slot = &memo->slots[at & (memo->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

void *gf_memo_get(const gf_memo *memo, uint64_t key)
{
    return memo->slots ? find_slot(memo, key)->value : NULL;
}

static gf_status grow(gf_ctx *ctx, gf_memo *memo)
{
    gf_memo larger = {.capacity = GF_MAX(memo->capacity * 2, FIRST_CAPACITY), .count = memo->count};
    GF_TRY(GF_ZEROED(ctx, &larger.slots, larger.capacity));
    for (size_t i = 0; i < memo->capacity; i++)
        if (memo->slots[i].value)
            *find_slot(&larger, memo->slots[i].key) = memo->slots[i];
    gf_unref(memo->slots);
    *memo = larger;
    return GF_OK;
}

gf_status gf_memo_put(gf_ctx *ctx, gf_memo *memo, uint64_t key, void *value)
{
    if (memo->count * 2 >= memo->capacity)
        GF_TRY(grow(ctx, memo));
    *find_slot(memo, key) = (gf_memo_slot){key, value};
    memo->count++;
    return GF_OK;
}

void gf_memo_free(gf_memo *memo)
{
    gf_unref(memo->slots);
    *memo = (gf_memo){0};
}

void gf_memo_free_values(gf_memo *memo)
{
    for (size_t i = 0; i < memo->capacity; i++)
        gf_unref(memo->slots[i].value);
    gf_memo_free(memo);
}
