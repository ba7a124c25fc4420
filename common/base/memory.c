#include "base/memory.h"

#include <string.h>

#include "base/pool.h"

/* Far above any machine, and low enough that sums of sizes cannot wrap. */
#define MAX_ALLOCATION_BYTES ((size_t)1 << 48)

typedef struct {
    atomic_size_t references;
    size_t bytes;
    gf_pool *pool;
    gf_destructor destroy;
} header;

static header *header_of(const void *object)
{
    return (header *)object - 1;
}

static size_t with_overhead(size_t bytes)
{
    return sizeof(header) + bytes + GF_SLACK_BYTES;
}

gf_status gf_alloc(gf_ctx *ctx, size_t count, size_t item_bytes, void *out)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > MAX_ALLOCATION_BYTES)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory: cannot hold %zu items of %zu bytes", count,
                       item_bytes);
    void *block = NULL;
    GF_TRY(gf_pool_take(ctx, with_overhead(bytes), &block));
    header *head = block;
    *head = (header){.references = 1, .bytes = bytes, .pool = ctx->pool};
    *(void **)out = head + 1;
    return GF_OK;
}

gf_status gf_alloc_zeroed(gf_ctx *ctx, size_t count, size_t item_bytes, void *out)
{
    GF_TRY(gf_alloc(ctx, count, item_bytes, out));
    memset(*(void **)out, 0, count * item_bytes);
    return GF_OK;
}

gf_status gf_alloc_object(gf_ctx *ctx, size_t bytes, gf_destructor destroy, void *out)
{
    GF_TRY(gf_alloc_zeroed(ctx, 1, bytes, out));
    header_of(*(void **)out)->destroy = destroy;
    return GF_OK;
}

gf_status gf_reserve(gf_ctx *ctx, size_t count, size_t item_bytes, void *array)
{
    void *old = *(void **)array;
    size_t capacity = old ? gf_allocation_bytes(old) / item_bytes : 0;
    if (old && count <= capacity)
        return GF_OK;
    void *grown = NULL;
    GF_TRY(gf_alloc(ctx, GF_MAX(count, 2 * capacity), item_bytes, &grown));
    if (old)
        memcpy(grown, old, capacity * item_bytes);
    gf_replace(array, grown);
    return GF_OK;
}

gf_status gf_strdup(gf_ctx *ctx, const char *text, char **out)
{
    size_t bytes = strlen(text) + 1;
    GF_TRY(GF_ARRAY(ctx, out, bytes));
    memcpy(*out, text, bytes);
    return GF_OK;
}

void *gf_ref(const void *object)
{
    if (object)
        atomic_fetch_add_explicit(&header_of(object)->references, 1, memory_order_relaxed);
    return (void *)object;
}

void gf_unref(const void *object)
{
    if (!object)
        return;
    header *head = header_of(object);
    if (atomic_fetch_sub_explicit(&head->references, 1, memory_order_acq_rel) != 1)
        return;
    if (head->destroy)
        head->destroy((void *)object);
    gf_pool_give(head->pool, head, with_overhead(head->bytes));
}

void gf_unref_all(void *array, size_t count)
{
    for (size_t i = 0; array && i < count; i++)
        gf_unref(((void **)array)[i]);
    gf_unref(array);
}

size_t gf_allocation_bytes(const void *object)
{
    return header_of(object)->bytes;
}

void gf_replace(void *slot, const void *owned)
{
    void *old = *(void **)slot;
    *(const void **)slot = owned;
    gf_unref(old);
}

void gf_clear(void *slot)
{
    gf_replace(slot, NULL);
}
