#pragma once

#include <stdbool.h>

/* Prints an error on standard error. Returns false, for the caller to pass on. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
