/* A map from a number or an address to a pointer, so that a walk visits each shared subtree once. */
#pragma once

#include "base/memory.h"

typedef struct {
    uint64_t key;
    void *value; /* NULL in an empty slot */
} gf_memo_slot;

/* Starts as {0}. */
typedef struct {
    gf_memo_slot *slots;
    size_t capacity, count;
} gf_memo;

/* NULL if the key is absent. */
void *gf_memo_get(const gf_memo *memo, uint64_t key);
/* The key must be absent, and the value not NULL. */
GF_CHECKED gf_status gf_memo_put(gf_ctx *ctx, gf_memo *memo, uint64_t key, void *value);
void gf_memo_free(gf_memo *memo);
/* For a memo that holds a reference to each value. */
void gf_memo_free_values(gf_memo *memo);
