/* Makes any bytes safe within each text format. Each function returns the end of what it wrote. */
#pragma once

#include <stddef.h>

/* Room to leave: this much for each byte, and two more for quotes. */
enum { GF_CSV_GROWTH = 2, GF_JSON_GROWTH = 6 };

/* Quoted as RFC 4180 says, and also when empty or padded, which readers would take as null or trim. */
char *gf_escape_csv(char *out, const char *text, size_t length);
/* With its quotes. Bytes that are not UTF-8 become U+FFFD. */
char *gf_escape_json(char *out, const char *text, size_t length);

/* Longer cells are cut, so that one value cannot pad every row of a table to its own length. */
enum { GF_DISPLAY_COLUMNS = 160, GF_DISPLAY_BYTES = 1024 };

/* For a terminal: control characters and stray bytes are spelled out. Writes at most GF_DISPLAY_BYTES, and
 * tells how many columns they take. */
char *gf_escape_display(char *out, const char *text, size_t length, size_t *columns);
