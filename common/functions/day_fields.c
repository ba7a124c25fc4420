#include "functions/day_fields.h"

/* 1970 began on a Thursday. The added eras are whole weeks, and make the count positive. */
GF_INLINE uint32_t days_since_monday(uint32_t day)
{
    return (day + 2000U * GF_DAYS_PER_ERA + 3) % 7;
}

/* A week belongs to the year of its Thursday. */
GF_INLINE uint32_t iso_week(uint32_t day)
{
    return (gf_near_date_from_days(day - days_since_monday(day) + 3).day_of_year + 6) / 7;
}

GF_INLINE uint32_t quarters_before(gf_near_date date)
{
    return (date.month - 1) / 3;
}

/* The quarters start after 0, 90, 181 and 273 days of a common year. */
GF_INLINE uint32_t days_before_quarter(gf_near_date date)
{
    uint32_t quarters = quarters_before(date);
    return quarters == 0 ? 0 : 91 * quarters - 1 + (quarters == 3) + date.leap;
}

/* Each field as an expression of `day` and its `date`, and how much it grows in an era. */
#define FIELDS(X) \
    X(YEAR, date.year, GF_YEARS_PER_ERA) \
    X(QUARTER, quarters_before(date) + 1, 0) \
    X(MONTH, date.month, 0) \
    X(DAY, date.day, 0) \
    X(WEEKDAY, days_since_monday(day + 1), 0) \
    X(ISO_WEEKDAY, days_since_monday(day) + 1, 0) \
    X(DAY_OF_YEAR, date.day_of_year, 0) \
    X(ISO_WEEK, iso_week(day), 0) \
    X(MONTHS_SINCE_YEAR_0, (uint32_t)date.year * 12 + date.month - 1, GF_YEARS_PER_ERA * 12) \
    X(QUARTERS_SINCE_YEAR_0, (uint32_t)date.year * 4 + quarters_before(date), GF_YEARS_PER_ERA * 4) \
    X(WEEK_START, day - days_since_monday(day), GF_DAYS_PER_ERA) \
    X(MONTH_START, day - date.day + 1, GF_DAYS_PER_ERA) \
    X(QUARTER_START, day - date.day_of_year + 1 + days_before_quarter(date), GF_DAYS_PER_ERA) \
    X(YEAR_START, day - date.day_of_year + 1, GF_DAYS_PER_ERA)

/* False if some day is too far from 1970 for 32 bits. */
typedef bool (*field_loop)(const int64_t *days, size_t rows, int64_t *out);

#define LOOP(FIELD, value, growth) \
    GF_INLINE bool field_##FIELD(const int64_t *restrict days, size_t rows, int64_t *restrict out) \
    { \
        uint64_t seen = 0; \
        for (size_t i = 0; i < rows; i++) { \
            uint32_t day = (uint32_t)days[i]; \
            __attribute__((unused)) gf_near_date date = gf_near_date_from_days(day); \
            seen |= (uint64_t)days[i] + GF_NEAR_DAYS; \
            out[i] = (int32_t)(value); \
        } \
        return seen / GF_NEAR_DAYS < 2; \
    } \
    GF_PER_CPU(bool, field_##FIELD, (const int64_t *days, size_t rows, int64_t *out), (days, rows, out))
#define ENTRY(FIELD, value, growth) \
    [GF_FIELD_##FIELD] = {{field_##FIELD##_base, field_##FIELD##_avx2}, (growth)},

FIELDS(LOOP)

static const struct {
    field_loop loops[GF_CPU_COUNT];
    int growth_per_era;
} fields[GF_FIELD_COUNT] = {FIELDS(ENTRY)};

void gf_day_field_all(gf_cpu cpu, gf_day_field field, const int64_t *days, size_t rows, int64_t *out)
{
    field_loop loop = fields[field].loops[cpu];
    if (loop(days, rows, out))
        return;
    for (size_t i = 0; i < rows; i++) {
        int64_t near = days[i] % GF_DAYS_PER_ERA;
        loop(&near, 1, &out[i]);
        out[i] += days[i] / GF_DAYS_PER_ERA * fields[field].growth_per_era;
    }
}
