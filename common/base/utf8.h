/* UTF-8 validation, for text that comes from outside. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Refuses overlong forms, surrogates and anything above U+10FFFF. */
bool gf_utf8_is_valid(const char *text, size_t length);
