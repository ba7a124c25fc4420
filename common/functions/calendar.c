#include "functions/calendar.h"

#include <strings.h>

#include "functions/bits.h"

enum { MAX_SPELLINGS = 5 };

bool gf_period_find(const char *name, size_t length, gf_period *out)
{
    static const char *const spellings[GF_PERIOD_COUNT][MAX_SPELLINGS] = {
        [GF_NANOSECOND] = {"nanosecond", "nanoseconds", "ns"},
        [GF_MICROSECOND] = {"microsecond", "microseconds", "us"},
        [GF_MILLISECOND] = {"millisecond", "milliseconds", "ms"},
        [GF_SECOND] = {"second", "seconds", "s", "sec", "secs"},
        [GF_MINUTE] = {"minute", "minutes", "m", "min", "mins"},
        [GF_HOUR] = {"hour", "hours", "h", "hr", "hrs"},
        [GF_DAY] = {"day", "days", "d"},
        [GF_WEEK] = {"week", "weeks", "w"},
        [GF_MONTH] = {"month", "months", "mon", "mons"},
        [GF_QUARTER] = {"quarter", "quarters"},
        [GF_YEAR] = {"year", "years", "y", "yr", "yrs"},
        [GF_DECADE] = {"decade", "decades"},
        [GF_CENTURY] = {"century", "centuries"},
        [GF_MILLENNIUM] = {"millennium", "millennia"},
    };
    for (gf_period period = 0; period < GF_PERIOD_COUNT; period++) {
        for (size_t i = 0; i < MAX_SPELLINGS && spellings[period][i]; i++) {
            if (strlen(spellings[period][i]) == length && !strncasecmp(spellings[period][i], name, length)) {
                *out = period;
                return true;
            }
        }
    }
    return false;
}

int64_t gf_period_nanoseconds(gf_period period)
{
    static const int64_t lengths[GF_PERIOD_COUNT] = {
        1, 1000, 1000000, 1000000000, 60000000000, 3600000000000, 86400000000000, 604800000000000,
    };
    return lengths[period];
}

gf_date gf_date_from_days(int64_t days)
{
    gf_near_date near = gf_near_date_from_days((uint32_t)(days % GF_DAYS_PER_ERA));
    return (gf_date){near.year + days / GF_DAYS_PER_ERA * GF_YEARS_PER_ERA, (int)near.month, (int)near.day};
}

int64_t gf_date_to_days(gf_date date)
{
    int64_t year = date.year - (date.month <= 2);
    int64_t since_march = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    int64_t leap_days = gf_floor_divide(year, 4) - gf_floor_divide(year, 100) + gf_floor_divide(year, 400);
    return year * 365 + leap_days + since_march - 719468;
}

int gf_days_in_month(int64_t year, int month)
{
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Shifts out the divisor's factors of two, then multiplies by the reciprocal of the rest, d, in doubles.
 * Centred on its interval, the true quotient is at least 1/(2d) from a tie, and for a dividend below 2^50 the
 * error is at most 1/(4d): so rounding to nearest is exact. False if some dividend is larger than that. */
GF_INLINE bool divide_by_reciprocal(const int64_t *restrict values, size_t rows, int64_t divisor,
                                    int64_t *restrict out)
{
    int shift = GF_MIN(__builtin_ctzll((uint64_t)divisor), 12);
    uint64_t bias = UINT64_C(1) << (50 + shift), seen = 0;
    double rest = (double)(divisor >> shift), reciprocal = 1 / rest, centre = (rest - 1) / 2;
    for (size_t i = 0; i < rows; i++) {
        uint64_t biased = ((uint64_t)values[i] + bias) >> shift;
        seen |= biased;
        double dividend = gf_double_above_2p52(biased) - (0x1p52 + 0x1p50);
        out[i] = gf_small_double_to_int64((dividend - centre) * reciprocal);
    }
    return seen >> 51 == 0;
}
GF_PER_CPU(bool, divide_by_reciprocal, (const int64_t *values, size_t rows, int64_t divisor, int64_t *out),
           (values, rows, divisor, out))

GF_INLINE void divide_each(const int64_t *values, size_t rows, int64_t divisor, int64_t *out)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = gf_floor_divide(values[i], divisor);
}

void gf_floor_divide_all(gf_cpu cpu, const int64_t *values, size_t rows, int64_t divisor, int64_t *out)
{
    /* Present-day nanoseconds are too large for the reciprocal of anything under a minute. A constant divisor
     * compiles to a multiplication. */
    if (divisor == 1)
        memcpy(out, values, rows * sizeof *out);
    else if (divisor == 1000000000)
        divide_each(values, rows, 1000000000, out);
    else if (divisor == 1000000 && rows > 0 && values[0] > INT64_C(1) << 56)
        divide_each(values, rows, 1000000, out);
    else if (divisor == 1000)
        divide_each(values, rows, 1000, out);
    else if (!GF_PICK(cpu, divide_by_reciprocal)(values, rows, divisor, out))
        divide_each(values, rows, divisor, out);
}

gf_status gf_type_require_utc(gf_ctx *ctx, gf_type type)
{
    static const char *const names[] = {"", "UTC", "Etc/UTC", "+00:00"};
    for (size_t i = 0; i < GF_COUNT(names); i++)
        if (!strcmp(type.zone, names[i]))
            return GF_OK;
    return gf_fail(ctx, GF_UNSUPPORTED, "time zone '%s' is not supported: only UTC is", type.zone);
}
