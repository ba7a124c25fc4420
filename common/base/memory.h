/* Reference-counted allocations from a budgeted pool.
 *
 * Every object and buffer is one of these, so there is one way to share (gf_ref) and one way to let go
 * (gf_unref, GF_AUTO). Arguments are borrowed; `out` is owned by the caller and untouched on failure.
 * Each allocation is followed by GF_SLACK_BYTES that SIMD loops may read and write. */
#pragma once

#include "base/ctx.h"

enum { GF_SLACK_BYTES = 64 };

/* Releases what an object holds, not the object itself. It must accept a partly filled object. */
typedef void (*gf_destructor)(void *object);

/* `out` is the address of a pointer of any type. */
GF_CHECKED gf_status gf_alloc(gf_ctx *ctx, size_t count, size_t item_bytes, void *out);
GF_CHECKED gf_status gf_alloc_zeroed(gf_ctx *ctx, size_t count, size_t item_bytes, void *out);
GF_CHECKED gf_status gf_alloc_object(gf_ctx *ctx, size_t bytes, gf_destructor destroy, void *out);
/* Makes the unshared array at `*array` (or NULL) hold at least `count` items, keeping its contents.
 * It grows geometrically; new items are uninitialised. */
GF_CHECKED gf_status gf_reserve(gf_ctx *ctx, size_t count, size_t item_bytes, void *array);
GF_CHECKED gf_status gf_strdup(gf_ctx *ctx, const char *text, char **out);

#define GF_ARRAY(ctx, out, count) gf_alloc(ctx, count, sizeof **(out), out)
#define GF_ZEROED(ctx, out, count) gf_alloc_zeroed(ctx, count, sizeof **(out), out)
#define GF_NEW(ctx, out, destroy) gf_alloc_object(ctx, sizeof **(out), destroy, out) /* zeroed */
#define GF_RESERVE(ctx, array, count) gf_reserve(ctx, count, sizeof **(array), array)

/* Both accept NULL. Shared objects are immutable, so counting is allowed through const. */
void *gf_ref(const void *object);
void gf_unref(const void *object);
/* Unrefs each item, then the array itself. */
void gf_unref_all(void *array, size_t count);
size_t gf_allocation_bytes(const void *object);

/* Unrefs the pointer at `slot` and sets it to NULL. */
void gf_clear(void *slot);
/* Stores `owned` in the pointer at `slot` and unrefs what was there. */
void gf_replace(void *slot, const void *owned);

#define GF_AUTO __attribute__((cleanup(gf_clear)))
#define GF_MOVE(pointer) \
    ({ \
        __auto_type moved_ = (pointer); \
        (pointer) = NULL; \
        moved_; \
    })
