#include "base/utf8.h"

#include <stdint.h>
#include <string.h>

/* The length of the multi-byte character at `at`, or zero if there is none. */
static size_t sequence_bytes(const uint8_t *at, size_t left)
{
    uint8_t lead = at[0];
    size_t bytes = 2 + (size_t)(lead >= 0xE0) + (size_t)(lead >= 0xF0);
    if (lead < 0xC2 || lead > 0xF4 || bytes > left)
        return 0;
    for (size_t i = 1; i < bytes; i++)
        if ((at[i] & 0xC0) != 0x80)
            return 0;
    bool is_overlong = (lead == 0xE0 && at[1] < 0xA0) || (lead == 0xF0 && at[1] < 0x90);
    bool is_no_character = (lead == 0xED && at[1] > 0x9F) || (lead == 0xF4 && at[1] > 0x8F);
    return is_overlong || is_no_character ? 0 : bytes;
}

static bool starts_with_ascii_word(const uint8_t *at, size_t left)
{
    uint64_t word = UINT64_MAX;
    if (left >= sizeof word)
        memcpy(&word, at, sizeof word);
    return (word & UINT64_C(0x8080808080808080)) == 0;
}

bool gf_utf8_is_valid(const char *text, size_t length)
{
    const uint8_t *at = (const uint8_t *)text;
    while (length > 0) {
        size_t step = 1;
        if (*at >= 0x80)
            step = sequence_bytes(at, length);
        else if (starts_with_ascii_word(at, length))
            step = sizeof(uint64_t);
        if (step == 0)
            return false;
        at += step;
        length -= step;
    }
    return true;
}
