/* Values as text, in the forms that DuckDB prints. Each writer returns the end of what it wrote. */
#include <math.h>

#include "functions/calendar.h"
#include "functions/cast.h"
#include "functions/convert.h"
#include "functions/float_text.h"

/* Floats whose decimal exponent is in this range are written without one. */
enum { LOWEST_PLAIN_EXPONENT = -4, HIGHEST_PLAIN_EXPONENT = 15 };

static char *put_text(char *at, const char *text)
{
    return mempcpy(at, text, strlen(text));
}

GF_INLINE char *put_pair(char *at, uint64_t below_100)
{
#define TENS(digit) \
#digit "0" #digit "1" #digit "2" #digit "3" #digit "4" #digit "5" #digit "6" #digit "7" #digit \
           "8" #digit "9"
    static const char pairs[] =
        TENS(0) TENS(1) TENS(2) TENS(3) TENS(4) TENS(5) TENS(6) TENS(7) TENS(8) TENS(9);
    return mempcpy(at, &pairs[2 * below_100], 2);
}

/* The number of bits gives the number of digits, or one too many. */
GF_INLINE size_t digit_count(uint64_t number)
{
    static const uint64_t powers[] = {1,    10,   100,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    size_t guess = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 / 4096; /* log10(2) */
    return guess + ((number | 1) >= powers[guess]);
}

GF_INLINE char *put_digits(char *at, uint64_t number, size_t min_digits)
{
    char *end = at + GF_MAX(digit_count(number), min_digits), *next = end;
    for (; next - at >= 2; number /= 100)
        put_pair(next -= 2, number % 100);
    if (next > at)
        *at = (char)('0' + number);
    return end;
}

static char *put_sign(char *at, bool negative)
{
    *at = '-';
    return at + negative;
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static char *put_signed(char *at, int64_t number)
{
    return put_digits(put_sign(at, number < 0), magnitude(number), 1);
}

/* Lays out d.ddd x 10^exponent with at least one digit on each side of the point. */
static char *put_plain(char *at, const char *digits, int count, int exponent)
{
    for (int place = GF_MAX(exponent, 0); place >= GF_MIN(exponent - count + 1, -1); place--) {
        int index = exponent - place;
        *at++ = (char)(index >= 0 && index < count ? digits[index] : '0');
        if (place == 0)
            *at++ = '.';
    }
    return at;
}

static char *put_from_scientific(char *at, double size, bool single)
{
    char text[GF_SCIENTIFIC_BYTES], digits[GF_SCIENTIFIC_BYTES];
    size_t length = gf_float_to_scientific(size, single, text), mark = 0;
    int count = 0, exponent = 0;
    for (; text[mark] != 'e'; mark++)
        if (text[mark] != '.')
            digits[count++] = text[mark];
    for (size_t i = mark + 2; i < length; i++)
        exponent = exponent * 10 + (text[i] - '0');
    exponent = text[mark + 1] == '-' ? -exponent : exponent;
    if (exponent < LOWEST_PLAIN_EXPONENT || exponent > HIGHEST_PLAIN_EXPONENT)
        return mempcpy(at, text, length);
    return put_plain(at, digits, count, exponent);
}

/* Prices and the like. Up to 15 digits, only one decimal rounds to a given double, so it is the shortest.
 * NULL for any other number. */
static char *put_short_decimal(char *at, double size)
{
    enum { PLACES = 4, SCALE = 10000 };
    int64_t scaled = size < 1e11 ? (int64_t)(size * SCALE + 0.5) : 0;
    if ((double)scaled / SCALE != size)
        return NULL;
    int fraction = (int)(scaled % SCALE);
    at = put_text(put_digits(at, (uint64_t)scaled / SCALE, 1), ".");
    at = put_digits(at, (uint64_t)fraction, PLACES);
    return at - (fraction % 10 == 0) - (fraction % 100 == 0) - (fraction % 1000 == 0);
}

static char *put_float(char *at, double number, bool single)
{
    if (isnan(number))
        return put_text(at, "nan");
    at = put_sign(at, signbit(number));
    if (isinf(number))
        return put_text(at, "inf");
    double size = fabs(number);
    char *end = single ? NULL : put_short_decimal(at, size);
    if (end)
        return end;
    /* Whole numbers are left out, because to_chars gives all their digits and not the fewest. */
    bool is_plain_fraction = size >= 1e-4 && size < 1e15 && size != (double)(int64_t)size;
    return is_plain_fraction ? at + gf_float_to_fixed(size, single, at)
                             : put_from_scientific(at, size, single);
}

static char *put_date(char *at, int64_t days)
{
    gf_date date = gf_date_from_days(days);
    at = put_digits(at, (uint64_t)(date.year > 0 ? date.year : 1 - date.year), 4);
    at = put_pair(put_text(at, "-"), (uint64_t)date.month);
    at = put_pair(put_text(at, "-"), (uint64_t)date.day);
    return date.year > 0 ? at : put_text(at, " (BC)");
}

static char *put_clock(char *at, int64_t ticks, gf_unit unit)
{
    uint64_t per_second = (uint64_t)gf_unit_per_second(unit);
    uint64_t seconds = magnitude(ticks) / per_second, fraction = magnitude(ticks) % per_second;
    at = put_digits(put_sign(at, ticks < 0), seconds / 3600, 2);
    at = put_pair(put_text(at, ":"), seconds / 60 % 60);
    at = put_pair(put_text(at, ":"), seconds % 60);
    if (fraction == 0)
        return at;
    at = put_digits(put_text(at, "."), fraction * (1000000000 / per_second), 9);
    while (at[-1] == '0')
        at--;
    return at;
}

/* One with a zone is shown in UTC, and says so. */
static char *put_timestamp(char *at, int64_t ticks, gf_type type)
{
    int64_t per_day = gf_ticks_per_day(type.unit);
    at = put_text(put_date(at, gf_floor_divide(ticks, per_day)), " ");
    at = put_clock(at, gf_floor_modulo(ticks, per_day), type.unit);
    return type.zone[0] ? put_text(at, "+00") : at;
}

static char *put_duration(char *at, int64_t ticks, gf_unit unit)
{
    int64_t days = ticks / gf_ticks_per_day(unit), rest = ticks % gf_ticks_per_day(unit);
    if (days == 0)
        return put_clock(at, rest, unit);
    at = put_text(put_signed(at, days), magnitude(days) == 1 ? " day" : " days");
    return rest == 0 ? at : put_clock(put_text(at, " "), rest, unit);
}

static char *put_value(char *at, gf_type type, gf_value value)
{
    switch (type.id) {
    case GF_TYPE_BOOL:
        return put_text(at, value.u ? "true" : "false");
    case GF_TYPE_FLOAT32:
    case GF_TYPE_FLOAT64:
        return put_float(at, value.f, type.id == GF_TYPE_FLOAT32);
    case GF_TYPE_DATE:
        return put_date(at, value.i);
    case GF_TYPE_TIME:
        return put_clock(at, value.i, type.unit);
    case GF_TYPE_TIMESTAMP:
        return put_timestamp(at, value.i, type);
    case GF_TYPE_DURATION:
        return put_duration(at, value.i, type.unit);
    default:
        return gf_kind_is_signed(gf_type_kind(type)) ? put_signed(at, value.i) : put_digits(at, value.u, 1);
    }
}

size_t gf_value_print(gf_type type, gf_value value, char out[GF_PRINTED_BYTES])
{
    return (size_t)(put_value(out, type, value) - out);
}

static gf_status format_binary(gf_ctx *ctx, const gf_string *binary, gf_text *text)
{
    static const char hex[] = "0123456789ABCDEF";
    const uint8_t *bytes = (const uint8_t *)gf_string_data(binary);
    GF_TRY(gf_text_append(ctx, text, "", 0));
    for (size_t i = 0; i < binary->length; i++) {
        uint8_t byte = bytes[i];
        bool plain = byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"';
        char escape[] = {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
        GF_TRY(plain ? gf_text_append(ctx, text, &byte, 1)
                     : gf_text_append(ctx, text, escape, sizeof escape));
    }
    return GF_OK;
}

gf_status gf_value_format(gf_ctx *ctx, gf_type type, gf_value value, gf_text *text)
{
    if (type.id == GF_TYPE_STRING)
        return gf_text_append(ctx, text, gf_string_data(&value.s), value.s.length);
    if (type.id == GF_TYPE_BINARY)
        return format_binary(ctx, &value.s, text);
    char printed[GF_PRINTED_BYTES];
    return gf_text_append(ctx, text, printed, gf_value_print(type, value, printed));
}
