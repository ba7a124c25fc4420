#include "functions/float_text.h"

#include <charconv>

static size_t shortest(double value, bool single, std::chars_format format, char *out)
{
    char *end = out + GF_SCIENTIFIC_BYTES;
    auto result = single ? std::to_chars(out, end, static_cast<float>(value), format)
                         : std::to_chars(out, end, value, format);
    return static_cast<size_t>(result.ptr - out);
}

size_t gf_float_to_scientific(double value, bool single, char out[GF_SCIENTIFIC_BYTES])
{
    return shortest(value, single, std::chars_format::scientific, out);
}

size_t gf_float_to_fixed(double value, bool single, char out[GF_SCIENTIFIC_BYTES])
{
    return shortest(value, single, std::chars_format::fixed, out);
}

bool gf_float_from_text(const char *text, size_t length, bool single, double *out)
{
    const char *end = text + length;
    float narrow = 0;
    auto result = single ? std::from_chars(text, end, narrow) : std::from_chars(text, end, *out);
    if (single)
        *out = narrow;
    return result.ec == std::errc() && result.ptr == end;
}
