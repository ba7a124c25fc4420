/* The proleptic Gregorian calendar, in days since 1970, and the periods that time is counted in. */
#pragma once

#include "column/type.h"

enum {
    GF_SECONDS_PER_DAY = 86400,
    GF_DAYS_PER_ERA = 146097, /* the calendar, weekdays included, repeats after this long */
    GF_YEARS_PER_ERA = 400,
    GF_NEAR_DAYS = 1 << 28,
};

typedef enum {
    GF_NANOSECOND,
    GF_MICROSECOND,
    GF_MILLISECOND,
    GF_SECOND,
    GF_MINUTE,
    GF_HOUR,
    GF_DAY,
    GF_WEEK,
    GF_MONTH,
    GF_QUARTER,
    GF_YEAR,
    GF_DECADE,
    GF_CENTURY,
    GF_MILLENNIUM,
    GF_PERIOD_COUNT,
} gf_period;

/* Accepts singular, plural and short names, in any case. */
bool gf_period_find(const char *name, size_t length, gf_period *out);
/* For periods up to a week. */
int64_t gf_period_nanoseconds(gf_period period);

/* Year 0 is 1 BC. */
typedef struct {
    int64_t year;
    int month, day;
} gf_date;

gf_date gf_date_from_days(int64_t days);
int64_t gf_date_to_days(gf_date date);
int gf_days_in_month(int64_t year, int month);

/* The divisor is positive. */
GF_INLINE int64_t gf_floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

GF_INLINE int64_t gf_floor_modulo(int64_t value, int64_t divisor)
{
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

/* The same for many values, several times faster than the CPU divides. `out` must not overlap `values`. */
void gf_floor_divide_all(gf_cpu cpu, const int64_t *values, size_t rows, int64_t divisor, int64_t *out);

static inline int64_t gf_ticks_per_day(gf_unit unit)
{
    return gf_unit_per_second(unit) * GF_SECONDS_PER_DAY;
}

typedef struct {
    int32_t year;
    uint32_t month, day, day_of_year, leap;
} gf_near_date;

/* For days within GF_NEAR_DAYS of 1970: free of branches and in 32 bits, so that loops over it vectorise.
 * This is Neri and Schneider's method, which counts years from 1 March so that the leap day comes last. */
GF_INLINE gf_near_date gf_near_date_from_days(uint32_t days)
{
    enum { ERAS_BACK = 2000, MARCH_OF_YEAR_0 = 719468, MARCH_TO_JANUARY = 306 };
    uint32_t quarter_days = 4 * (days + MARCH_OF_YEAR_0 + ERAS_BACK * GF_DAYS_PER_ERA) + 3;
    uint32_t century = quarter_days / GF_DAYS_PER_ERA;
    uint32_t in_century = (quarter_days % GF_DAYS_PER_ERA) | 3;
    uint32_t year = in_century / 1461;
    uint32_t since_march = in_century % 1461 / 4;
    uint32_t month_and_day = 2141 * since_march + 197913;
    uint32_t next_year = since_march >= MARCH_TO_JANUARY;
    /* January and February have no use for `leap`, so it is that of the year in which March fell. */
    uint32_t leap = ((year ? year : century) & 3) == 0;
    return (gf_near_date){
        .year = (int32_t)(100 * century + year + next_year - ERAS_BACK * GF_YEARS_PER_ERA),
        .month = (month_and_day >> 16) - (next_year ? 12 : 0),
        .day = (month_and_day & 0xffff) / 2141 + 1,
        .day_of_year = next_year ? since_march - MARCH_TO_JANUARY + 1 : since_march + 60 + leap,
        .leap = leap,
    };
}

/* GF_UNSUPPORTED for a timestamp whose zone is neither absent nor UTC. */
GF_CHECKED gf_status gf_type_require_utc(gf_ctx *ctx, gf_type type);
