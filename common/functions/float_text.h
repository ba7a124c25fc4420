/* The C++ library's exact float conversions, which are several times faster than C's and ignore the locale.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GF_SCIENTIFIC_BYTES = 32 };

/* Writes the shortest digits that read back as `value`, as in -1.5e+07, and returns their length.
 * With `single`, the value is a float32. */
size_t gf_float_to_scientific(double value, bool single, char out[GF_SCIENTIFIC_BYTES]);
/* The same digits without an exponent, for a value from 1e-4 to 1e15. */
size_t gf_float_to_fixed(double value, bool single, char out[GF_SCIENTIFIC_BYTES]);
/* False unless all of the text is one number in the range of the type. */
bool gf_float_from_text(const char *text, size_t length, bool single, double *out);

#ifdef __cplusplus
}
#endif
