/* Vector loops that place days in the calendar. */
#pragma once

#include "functions/calendar.h"

/* What can be worked out from a day. */
typedef enum {
    GF_FIELD_YEAR,
    GF_FIELD_QUARTER,
    GF_FIELD_MONTH,
    GF_FIELD_DAY,
    GF_FIELD_WEEKDAY,
    GF_FIELD_ISO_WEEKDAY,
    GF_FIELD_DAY_OF_YEAR,
    GF_FIELD_ISO_WEEK,
    GF_FIELD_MONTHS_SINCE_YEAR_0,
    GF_FIELD_QUARTERS_SINCE_YEAR_0,
    /* The first day of the period that holds the day: */
    GF_FIELD_WEEK_START,
    GF_FIELD_MONTH_START,
    GF_FIELD_QUARTER_START,
    GF_FIELD_YEAR_START,
    GF_FIELD_COUNT,
} gf_day_field;

/* `out` must not overlap `days`. */
void gf_day_field_all(gf_cpu cpu, gf_day_field field, const int64_t *days, size_t rows, int64_t *out);
