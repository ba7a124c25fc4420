#include "api/text/escape.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

static bool needs_csv_quotes(const char *text, size_t length)
{
    static const bool special[256] = {[','] = true, ['"'] = true, ['\r'] = true, ['\n'] = true};
    if (length == 0 || text[0] == ' ' || text[length - 1] == ' ')
        return true;
    bool found = false;
    for (size_t i = 0; i < length; i++)
        found |= special[(unsigned char)text[i]];
    return found;
}

char *gf_escape_csv(char *out, const char *text, size_t length)
{
    if (!needs_csv_quotes(text, length))
        return mempcpy(out, text, length);
    *out++ = '"';
    for (size_t i = 0; i < length; i++) {
        *out++ = text[i];
        if (text[i] == '"')
            *out++ = '"';
    }
    *out++ = '"';
    return out;
}

/* The letter that follows a backslash in both C and JSON, or zero. */
static char escape_letter(int code)
{
    return code == '\n' ? 'n' : code == '\r' ? 'r' : code == '\t' ? 't' : 0;
}

/* The character at `text` and its length. A stray byte is negative, and one long. */
static size_t decode(const char *text, size_t length, int32_t *code)
{
    utf8proc_ssize_t bytes = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)length, code);
    return bytes > 0 ? (size_t)bytes : 1;
}

char *gf_escape_json(char *out, const char *text, size_t length)
{
    *out++ = '"';
    for (const char *end = text + length; text < end;) {
        int32_t code = (unsigned char)*text;
        if (code >= ' ' && code < 0x80 && code != '"' && code != '\\') {
            *out++ = *text++;
            continue;
        }
        size_t bytes = decode(text, end - text, &code);
        if (code >= 0x80) {
            out = mempcpy(out, text, bytes);
        } else if (code >= ' ' || escape_letter(code)) {
            *out++ = '\\';
            *out++ = code >= ' ' ? *text : escape_letter(code);
        } else {
            out += sprintf(out, "\\u%04x", code < 0 ? 0xFFFD : code); /* the quote overwrites its NUL */
        }
        text += bytes;
    }
    *out++ = '"';
    return out;
}

/* Whether it would move the cursor, or reorder the rest of the line. */
static bool upsets_terminal(int32_t code)
{
    const utf8proc_property_t *property = utf8proc_get_property(code);
    switch (property->bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_FSI:
        return true;
    default:
        return property->category == UTF8PROC_CATEGORY_CC || property->category == UTF8PROC_CATEGORY_ZL ||
               property->category == UTF8PROC_CATEGORY_ZP;
    }
}

enum { LONGEST_SPELLING = 8 };

/* Writes the character at *text and moves past it. */
static char *display_character(char *out, const char **text, const char *end, size_t *columns)
{
    const char *start = *text;
    int32_t code;
    size_t bytes = decode(start, end - start, &code);
    *text += bytes;
    if (code >= 0 && !upsets_terminal(code)) {
        *columns = (size_t)utf8proc_charwidth(code);
        return mempcpy(out, start, bytes);
    }
    if (escape_letter(code))
        *columns = (size_t)sprintf(out, "\\%c", escape_letter(code));
    else if (bytes == 1)
        *columns = (size_t)sprintf(out, "\\x%02X", (unsigned char)*start);
    else
        *columns = (size_t)sprintf(out, "\\u%04X", code);
    return out + *columns;
}

static bool is_printable_ascii(const char *text, size_t length)
{
    bool printable = true;
    for (size_t i = 0; i < length; i++)
        printable &= text[i] >= ' ' && text[i] <= '~';
    return printable;
}

char *gf_escape_display(char *out, const char *text, size_t length, size_t *columns)
{
    if (length <= GF_DISPLAY_COLUMNS && is_printable_ascii(text, length)) {
        *columns = length;
        return mempcpy(out, text, length);
    }
    /* Combining marks take bytes and no columns, so both are limited. */
    const char *last = out + GF_DISPLAY_BYTES - 2 * LONGEST_SPELLING;
    *columns = 0;
    for (const char *end = text + length; text < end;) {
        size_t width;
        char *next = display_character(out, &text, end, &width);
        size_t kept_for_ellipsis = text < end;
        if (*columns + width + kept_for_ellipsis > GF_DISPLAY_COLUMNS || next > last) {
            *columns += 1;
            return stpcpy(out, "…");
        }
        *columns += width;
        out = next;
    }
    return out;
}
