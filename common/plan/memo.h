/* Remembers a result per address, so that a walk over shared expressions or plans visits each node once. */
#pragma once

#include "base/memory.h"

typedef union {
    void *pointer;
    size_t index;
} gf_memo_value;

typedef struct {
    const void *key;
    gf_memo_value value;
} gf_memo_entry;

/* Starts as {0}. It holds no references: keys must outlive it, or an address could come round again. */
typedef struct {
    gf_memo_entry *entries;
    size_t count, capacity;
} gf_memo;

/* NULL if the key is absent; otherwise valid until the next gf_memo_put. */
gf_memo_value *gf_memo_find(const gf_memo *memo, const void *key);
/* Adds the key, which is not NULL, or replaces its value. */
GF_CHECKED gf_status gf_memo_put(gf_ctx *ctx, gf_memo *memo, const void *key, gf_memo_value value);
void gf_memo_free(gf_memo *memo);

#define GF_AUTO_MEMO __attribute__((cleanup(gf_memo_free)))
