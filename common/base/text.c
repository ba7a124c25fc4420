#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gf_status gf_text_append(gf_ctx *ctx, gf_text *text, const void *bytes, size_t length)
{
    GF_TRY(GF_RESERVE(ctx, &text->data, text->length + length + 1));
    if (length > 0)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
    return GF_OK;
}

gf_status gf_text_printf(gf_ctx *ctx, gf_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    GF_TRY(GF_RESERVE(ctx, &text->data, text->length + length + 1));
    va_start(arguments, format);
    (void)vsnprintf(text->data + text->length, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
    return GF_OK;
}

void gf_text_free(gf_text *text)
{
    gf_clear(&text->data);
    text->length = 0;
}

enum { MAX_COMPARED_BYTES = 64 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = GF_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = GF_MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = GF_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void gf_nearest_offer(gf_nearest *nearest, const char *candidate)
{
    size_t wanted_length = strnlen(nearest->wanted, MAX_COMPARED_BYTES);
    size_t length = strnlen(candidate, MAX_COMPARED_BYTES);
    size_t distance = edit_distance(nearest->wanted, wanted_length, candidate, length);
    /* People also type part of a long name: "fare" for "fare_amount". */
    bool is_part = wanted_length >= 3 && strcasestr(candidate, nearest->wanted);
    if (!is_part && distance > GF_MAX(wanted_length, length) * 2 / 5)
        return;
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
