/* Text as values. Everything that print.c writes reads back. */
#include <strings.h>

#include "functions/calendar.h"
#include "functions/convert.h"
#include "functions/float_text.h"

#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_DAY (NANOS_PER_SECOND * GF_SECONDS_PER_DAY)

typedef struct {
    const char *at, *end;
} cursor;

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool at_digit(const cursor *in)
{
    return in->at < in->end && *in->at >= '0' && *in->at <= '9';
}

static void skip_spaces(cursor *in)
{
    while (in->at < in->end && is_space(*in->at))
        in->at++;
}

static bool take(cursor *in, char c)
{
    bool found = in->at < in->end && *in->at == c;
    in->at += found;
    return found;
}

static bool take_word(cursor *in, const char *word)
{
    size_t length = strlen(word);
    bool found = (size_t)(in->end - in->at) >= length && !strncasecmp(in->at, word, length);
    in->at += found ? length : 0;
    return found;
}

/* 1 or -1. */
static int take_sign(cursor *in)
{
    if (take(in, '-'))
        return -1;
    take(in, '+');
    return 1;
}

/* At most 18 digits, so that they cannot overflow. */
static bool take_number(cursor *in, int min_digits, int max_digits, int64_t *out)
{
    int count = 0;
    for (*out = 0; count < max_digits && at_digit(in); count++)
        *out = *out * 10 + (*in->at++ - '0');
    return count >= min_digits;
}

static cursor take_digits(cursor *in)
{
    const char *first = in->at;
    while (at_digit(in))
        in->at++;
    return (cursor){first, in->at};
}

/* An optional point and digits, in billionths. Further digits are dropped. */
static int64_t take_fraction(cursor *in)
{
    int64_t billionths = 0;
    if (take(in, '.'))
        for (int64_t worth = NANOS_PER_SECOND / 10; at_digit(in); worth /= 10)
            billionths += worth * (*in->at++ - '0');
    return billionths;
}

static int next_digit(cursor *whole, cursor *fraction)
{
    cursor *from = at_digit(whole) ? whole : fraction;
    return at_digit(from) ? *from->at++ - '0' : 0;
}

/* A fraction and an exponent are allowed. The result is rounded half away from zero, from the digits
 * themselves, since a double would lose some. */
static bool take_integer(cursor *in, gf_kind kind, gf_value *out)
{
    int sign = take_sign(in);
    cursor whole = take_digits(in), fraction = take(in, '.') ? take_digits(in) : (cursor){in->at, in->at};
    if (!at_digit(&whole) && !at_digit(&fraction))
        return false;
    int64_t places = whole.end - whole.at;
    if (take(in, 'e') || take(in, 'E')) {
        int64_t direction = take_sign(in), exponent;
        if (!take_number(in, 1, 3, &exponent))
            return false;
        places += direction * exponent;
    }
    gf_wide number = 0;
    for (int64_t i = 0; i < places && number <= UINT64_MAX; i++)
        number = number * 10 + next_digit(&whole, &fraction);
    number += places >= 0 && next_digit(&whole, &fraction) >= 5;
    return gf_value_from_wide(kind, sign * number, out);
}

static bool take_float(cursor *in, bool single, gf_value *out)
{
    if (take(in, '+') && take(in, '-'))
        return false;
    const char *first = in->at;
    in->at = in->end;
    return gf_float_from_text(first, (size_t)(in->end - first), single, &out->f);
}

static bool take_bool(cursor *in, gf_value *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "f", "t", "n", "y", "0", "1"};
    for (size_t i = 0; i < GF_COUNT(words); i++) {
        if (take_word(in, words[i])) {
            out->u = i % 2;
            return true;
        }
    }
    return false;
}

static bool take_date(cursor *in, int64_t *days)
{
    int64_t sign = take_sign(in), year, month, day;
    if (!take_number(in, 2, 9, &year))
        return false;
    char separator = take(in, '/') ? '/' : '-';
    if ((separator == '-' && !take(in, '-')) || !take_number(in, 1, 2, &month) || !take(in, separator) ||
        !take_number(in, 1, 2, &day))
        return false;
    year = sign > 0 && take_word(in, " (BC)") ? 1 - year : sign * year;
    if (month < 1 || month > 12 || day < 1 || day > gf_days_in_month(year, (int)month))
        return false;
    *days = gf_date_to_days((gf_date){year, (int)month, (int)day});
    return true;
}

/* What follows the hours: ":MM[:SS[.fraction]]". */
static bool take_minutes(cursor *in, int64_t *nanos)
{
    int64_t minutes, seconds = 0, fraction = 0;
    if (!take(in, ':') || !take_number(in, 1, 2, &minutes))
        return false;
    if (take(in, ':')) {
        if (!take_number(in, 1, 2, &seconds))
            return false;
        fraction = take_fraction(in);
    }
    *nanos = (minutes * 60 + seconds) * NANOS_PER_SECOND + fraction;
    return minutes < 60 && seconds < 60;
}

static bool take_time(cursor *in, int64_t *nanos)
{
    int64_t hours;
    if (!take_number(in, 1, 2, &hours) || !take_minutes(in, nanos))
        return false;
    *nanos += hours * gf_period_nanoseconds(GF_HOUR);
    return *nanos <= NANOS_PER_DAY;
}

/* Nothing, Z, UTC, or a sign and "HH[[:]MM]". */
static bool take_offset(cursor *in, int64_t *nanos)
{
    skip_spaces(in);
    if (in->at == in->end || take_word(in, "Z") || take_word(in, "UTC"))
        return true;
    if (at_digit(in))
        return false;
    int64_t sign = take_sign(in), hours, minutes = 0;
    if (!take_number(in, 2, 2, &hours) ||
        ((take(in, ':') || at_digit(in)) && !take_number(in, 2, 2, &minutes)))
        return false;
    *nanos = sign * (hours * 60 + minutes) * gf_period_nanoseconds(GF_MINUTE);
    return hours < 24 && minutes < 60;
}

static int64_t nanos_per_tick(gf_type type)
{
    return NANOS_PER_SECOND / gf_unit_per_second(type.unit);
}

/* As in DuckDB, a date ignores the time of day, and only a type with a zone heeds the offset. */
static bool take_moment(cursor *in, gf_type type, gf_value *out)
{
    int64_t days, nanos = 0, offset = 0;
    if (!take_date(in, &days))
        return false;
    if (take(in, 'T') || take(in, ' ')) {
        skip_spaces(in);
        if (!take_time(in, &nanos) || !take_offset(in, &offset))
            return false;
    }
    if (type.id == GF_TYPE_DATE)
        return gf_value_from_wide(GF_I32, days, out);
    int64_t ticks = gf_floor_divide(nanos - (type.zone[0] ? offset : 0), nanos_per_tick(type));
    return gf_value_from_wide(GF_I64, (gf_wide)days * gf_ticks_per_day(type.unit) + ticks, out);
}

/* "-01:30:00" or "1.5 hours". Months and years have no fixed length, so they are not durations. */
static bool take_duration_term(cursor *in, gf_wide *nanos)
{
    int64_t sign = take_sign(in), count, rest;
    if (!take_number(in, 1, 18, &count))
        return false;
    if (in->at < in->end && *in->at == ':') {
        if (!take_minutes(in, &rest))
            return false;
        *nanos += sign * ((gf_wide)count * gf_period_nanoseconds(GF_HOUR) + rest);
        return true;
    }
    gf_wide billionths = take_fraction(in);
    skip_spaces(in);
    const char *name = in->at;
    while (in->at < in->end && *in->at >= 'A')
        in->at++;
    gf_period period;
    if (!gf_period_find(name, (size_t)(in->at - name), &period) || period > GF_WEEK)
        return false;
    gf_wide length = gf_period_nanoseconds(period);
    *nanos += sign * (count * length + billionths * length / NANOS_PER_SECOND);
    return true;
}

static bool take_duration(cursor *in, gf_type type, gf_value *out)
{
    gf_wide nanos = 0;
    do {
        if (!take_duration_term(in, &nanos) || !gf_value_from_wide(GF_I64, nanos / nanos_per_tick(type), out))
            return false;
        skip_spaces(in);
    } while (in->at < in->end);
    return true;
}

static bool take_value(cursor *in, gf_type type, gf_value *out)
{
    switch (type.id) {
    case GF_TYPE_BOOL:
        return take_bool(in, out);
    case GF_TYPE_FLOAT32:
    case GF_TYPE_FLOAT64:
        return take_float(in, type.id == GF_TYPE_FLOAT32, out);
    case GF_TYPE_DATE:
    case GF_TYPE_TIMESTAMP:
        return take_moment(in, type, out);
    case GF_TYPE_TIME:
        if (!take_time(in, &out->i))
            return false;
        out->i /= nanos_per_tick(type);
        return true;
    case GF_TYPE_DURATION:
        return take_duration(in, type, out);
    default:
        return take_integer(in, gf_type_kind(type), out);
    }
}

bool gf_value_parse(gf_type type, const char *text, size_t length, gf_value *out)
{
    cursor in = {text, text + length};
    skip_spaces(&in);
    while (in.end > in.at && is_space(in.end[-1]))
        in.end--;
    *out = (gf_value){0};
    return take_value(&in, type, out) && in.at == in.end;
}
