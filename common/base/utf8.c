#include "base/utf8.h"

#include <stdint.h>
#include <string.h>

enum { CONTEXT_BYTES = 3 };

/* Whether a byte is right depends only on the three before it, so there is no state to carry and the loop
 * vectorises. It judges `count` bytes, which follow CONTEXT_BYTES of context. */
GF_INLINE bool has_error(const uint8_t *context, size_t count)
{
    uint8_t errors = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = context[i + 3], last = context[i + 2];
        uint8_t must_continue = (last >= 0xC0) | (context[i + 1] >= 0xE0) | (context[i] >= 0xF0);
        uint8_t continues = (byte & 0xC0) == 0x80;
        uint8_t is_overlong =
            ((byte & 0xFE) == 0xC0) | ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xF0) & (byte < 0x90));
        uint8_t is_surrogate = (last == 0xED) & (byte > 0x9F);
        uint8_t is_too_large = (byte > 0xF4) | ((last == 0xF4) & (byte > 0x8F));
        errors |= (must_continue ^ continues) | is_overlong | is_surrogate | is_too_large;
    }
    return errors != 0;
}

GF_INLINE bool is_ascii(const uint8_t *bytes, size_t length)
{
    uint8_t all = 0;
    for (size_t i = 0; i < length; i++)
        all |= bytes[i];
    return all < 0x80;
}

GF_INLINE bool is_valid(const uint8_t *bytes, size_t length)
{
    if (is_ascii(bytes, length))
        return true;
    /* Zeros stand for what lies before and after, which shows up a character that is cut short. */
    size_t edge = length < CONTEXT_BYTES ? length : CONTEXT_BYTES;
    uint8_t head[2 * CONTEXT_BYTES] = {0}, tail[CONTEXT_BYTES + 1] = {0};
    memcpy(head + CONTEXT_BYTES, bytes, edge);
    memcpy(tail + CONTEXT_BYTES - edge, bytes + length - edge, edge);
    return !has_error(head, CONTEXT_BYTES) && !has_error(bytes, length - edge) && !has_error(tail, 1);
}

GF_PER_CPU(bool, is_valid, (const uint8_t *bytes, size_t length), (bytes, length))

bool gf_utf8_is_valid(gf_cpu cpu, const void *text, size_t length)
{
    return GF_PICK(cpu, is_valid)(text, length);
}
