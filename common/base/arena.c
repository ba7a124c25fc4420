#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 768, MAX_GROWTH_BYTES = 1 << 20, ALIGNMENT = 16 };

typedef struct chunk {
    struct chunk *previous;
    _Alignas(ALIGNMENT) char bytes[];
} chunk;

struct gf_arena {
    chunk *last;
    size_t used, capacity; /* of the last chunk */
    size_t total_bytes;
    size_t next_chunk_bytes;
    const void **kept;
    size_t kept_count;
};

static void free_chunks(gf_arena *arena)
{
    while (arena->last)
        gf_replace(&arena->last, arena->last->previous);
    arena->capacity = arena->total_bytes = 0;
}

static void destroy_arena(void *object)
{
    gf_arena *arena = object;
    gf_unref_all(arena->kept, arena->kept_count);
    free_chunks(arena);
}

gf_status gf_arena_new(gf_ctx *ctx, gf_arena **out)
{
    GF_TRY(GF_NEW(ctx, out, destroy_arena));
    (*out)->next_chunk_bytes = FIRST_CHUNK_BYTES;
    return GF_OK;
}

static gf_status add_chunk(gf_ctx *ctx, gf_arena *arena, size_t bytes)
{
    size_t capacity = GF_MAX(bytes, arena->next_chunk_bytes);
    chunk *added = NULL;
    GF_TRY(gf_alloc(ctx, 1, sizeof *added + capacity, &added));
    added->previous = arena->last;
    arena->last = added;
    arena->used = 0;
    arena->capacity = capacity;
    arena->total_bytes += capacity;
    arena->next_chunk_bytes = GF_MIN(2 * capacity, MAX_GROWTH_BYTES);
    return GF_OK;
}

gf_status gf_arena_bytes(gf_ctx *ctx, gf_arena *arena, size_t bytes, char **out)
{
    if (bytes > SIZE_MAX / 4)
        return gf_fail(ctx, GF_NO_MEMORY, "out of memory: cannot hold %zu bytes", bytes);
    if (!arena->last || arena->used + bytes > arena->capacity)
        GF_TRY(add_chunk(ctx, arena, bytes));
    *out = arena->last->bytes + arena->used;
    arena->used += bytes;
    return GF_OK;
}

gf_status gf_arena_alloc(gf_ctx *ctx, gf_arena *arena, size_t count, size_t item_bytes, void *out)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2;
    arena->used = (arena->used + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    return gf_arena_bytes(ctx, arena, bytes + GF_SLACK_BYTES, out);
}

gf_status gf_arena_zeroed(gf_ctx *ctx, gf_arena *arena, size_t count, size_t item_bytes, void *out)
{
    GF_TRY(gf_arena_alloc(ctx, arena, count, item_bytes, out));
    memset(*(void **)out, 0, count * item_bytes);
    return GF_OK;
}

gf_status gf_arena_extend(gf_ctx *ctx, gf_arena *arena, size_t count, size_t item_bytes, void *array)
{
    if ((count & (count - 1)) != 0) /* it is full at each power of two */
        return GF_OK;
    void *old = *(void **)array;
    GF_TRY(gf_arena_alloc(ctx, arena, GF_MAX(2 * count, 1), item_bytes, array));
    if (count > 0)
        memcpy(*(void **)array, old, count * item_bytes);
    return GF_OK;
}

gf_status gf_arena_strndup(gf_ctx *ctx, gf_arena *arena, const char *text, size_t length, char **out)
{
    GF_TRY(gf_arena_bytes(ctx, arena, length + 1, out));
    if (length > 0)
        memcpy(*out, text, length);
    (*out)[length] = '\0';
    return GF_OK;
}

gf_status gf_arena_printf(gf_ctx *ctx, gf_arena *arena, char **out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    GF_TRY(gf_arena_bytes(ctx, arena, bytes, out));
    va_start(arguments, format);
    (void)vsnprintf(*out, bytes, format, arguments);
    va_end(arguments);
    return GF_OK;
}

gf_status gf_arena_keep(gf_ctx *ctx, gf_arena *arena, const void *object)
{
    GF_TRY(GF_RESERVE(ctx, &arena->kept, arena->kept_count + 1));
    arena->kept[arena->kept_count++] = gf_ref(object);
    return GF_OK;
}

void gf_arena_reset(gf_arena *arena)
{
    while (arena->kept_count > 0)
        gf_unref(arena->kept[--arena->kept_count]);
    /* The next round probably needs as much again, and gets it in one piece. */
    if (arena->last && arena->last->previous) {
        arena->next_chunk_bytes = arena->total_bytes;
        free_chunks(arena);
    }
    arena->used = 0;
}

size_t gf_arena_size(const gf_arena *arena)
{
    return arena->total_bytes;
}
