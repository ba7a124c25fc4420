/* A growing, NUL-terminated piece of text. */
#pragma once

#include "base/memory.h"

/* Starts as {0}; `data` is a gf_alloc allocation, NULL until the first append. */
typedef struct {
    char *data;
    size_t length;
} gf_text;

GF_CHECKED gf_status gf_text_append(gf_ctx *ctx, gf_text *text, const void *bytes, size_t length);
GF_CHECKED gf_status gf_text_printf(gf_ctx *ctx, gf_text *text, const char *format, ...) GF_PRINTF(3);
void gf_text_free(gf_text *text);

#define GF_AUTO_TEXT __attribute__((cleanup(gf_text_free)))

/* Finds the candidate that a mistyped name most likely meant. Start as {.wanted = name}, offer each
 * candidate, then read `best`, which stays NULL if none is close. */
typedef struct {
    const char *wanted;
    const char *best;
    size_t distance;
} gf_nearest;

void gf_nearest_offer(gf_nearest *nearest, const char *candidate);
