#include "plan/memo.h"

enum { FIRST_CAPACITY = 32 };

/* The key's entry, or the free one where it belongs. */
static gf_memo_entry *probe(const gf_memo *memo, const void *key)
{
    size_t mask = memo->capacity - 1;
    size_t slot = (size_t)(((uintptr_t)key * 0x9e3779b97f4a7c15U) >> 32) & mask;
    while (memo->entries[slot].key && memo->entries[slot].key != key)
        slot = (slot + 1) & mask;
    return &memo->entries[slot];
}

static gf_status grow(gf_ctx *ctx, gf_memo *memo)
{
    gf_memo larger = {.count = memo->count, .capacity = GF_MAX(4 * memo->capacity, FIRST_CAPACITY)};
    GF_TRY(GF_ZEROED(ctx, &larger.entries, larger.capacity));
    for (size_t i = 0; i < memo->capacity; i++)
        if (memo->entries[i].key)
            *probe(&larger, memo->entries[i].key) = memo->entries[i];
    gf_unref(memo->entries);
    *memo = larger;
    return GF_OK;
}

gf_memo_value *gf_memo_find(const gf_memo *memo, const void *key)
{
    if (memo->count == 0)
        return NULL;
    gf_memo_entry *entry = probe(memo, key);
    return entry->key ? &entry->value : NULL;
}

gf_status gf_memo_put(gf_ctx *ctx, gf_memo *memo, const void *key, gf_memo_value value)
{
    if (2 * memo->count >= memo->capacity)
        GF_TRY(grow(ctx, memo));
    gf_memo_entry *entry = probe(memo, key);
    memo->count += entry->key == NULL;
    *entry = (gf_memo_entry){key, value};
    return GF_OK;
}

void gf_memo_free(gf_memo *memo)
{
    gf_unref(memo->entries);
    *memo = (gf_memo){0};
}
