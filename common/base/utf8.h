/* UTF-8 validation, for text that comes from outside. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/cpu.h"

/* Refuses overlong forms, surrogates and anything above U+10FFFF. */
bool gf_utf8_is_valid(gf_cpu cpu, const void *text, size_t length);
