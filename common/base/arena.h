/* A bump allocator for things that die together. One thread at a time; freed with gf_unref. */
#pragma once

#include "base/memory.h"

typedef struct gf_arena gf_arena;

GF_CHECKED gf_status gf_arena_new(gf_ctx *ctx, gf_arena **out);
/* 16-byte aligned. SIMD loops may read and write GF_SLACK_BYTES past the end. */
GF_CHECKED gf_status gf_arena_alloc(gf_ctx *ctx, gf_arena *arena, size_t count, size_t item_bytes, void *out);
GF_CHECKED gf_status gf_arena_zeroed(gf_ctx *ctx, gf_arena *arena, size_t count, size_t item_bytes,
                                     void *out);
/* Makes room for one more item in an array of `count`, which only this call has ever grown. */
GF_CHECKED gf_status gf_arena_extend(gf_ctx *ctx, gf_arena *arena, size_t count, size_t item_bytes,
                                     void *array);
/* Unaligned and tightly packed, for string contents: reading past the end is safe, writing is not. */
GF_CHECKED gf_status gf_arena_bytes(gf_ctx *ctx, gf_arena *arena, size_t bytes, char **out);
GF_CHECKED gf_status gf_arena_strndup(gf_ctx *ctx, gf_arena *arena, const char *text, size_t length,
                                      char **out);
GF_CHECKED gf_status gf_arena_printf(gf_ctx *ctx, gf_arena *arena, char **out, const char *format, ...)
    GF_PRINTF(4);
/* Holds a reference to `object` until the arena is reset or freed. */
GF_CHECKED gf_status gf_arena_keep(gf_ctx *ctx, gf_arena *arena, const void *object);
/* Forgets everything, keeping memory for reuse. */
void gf_arena_reset(gf_arena *arena);
size_t gf_arena_size(const gf_arena *arena);

#define GF_ARENA(ctx, arena, out, count) gf_arena_alloc(ctx, arena, count, sizeof **(out), out)
#define GF_ARENA_ZEROED(ctx, arena, out, count) gf_arena_zeroed(ctx, arena, count, sizeof **(out), out)
#define GF_ARENA_EXTEND(ctx, arena, array, count) gf_arena_extend(ctx, arena, count, sizeof **(array), array)
