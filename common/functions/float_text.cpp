#include "functions/float_text.h"

#include <charconv>

size_t gf_float_to_scientific(double value, bool single, char out[GF_SCIENTIFIC_BYTES])
{
    char *end = out + GF_SCIENTIFIC_BYTES;
    auto result = single ? std::to_chars(out, end, static_cast<float>(value), std::chars_format::scientific)
                         : std::to_chars(out, end, value, std::chars_format::scientific);
    return static_cast<size_t>(result.ptr - out);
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
