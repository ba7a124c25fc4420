/* Parts, truncation and differences of dates and timestamps. Each is a few passes of vector loops: a division
 * into whole periods, then for the calendar's periods a field of the day. */
#include "functions/arithmetic_loops.h"
#include "functions/binding.h"
#include "functions/bits.h"
#include "functions/cast_loops.h"
#include "functions/convert.h"
#include "functions/day_fields.h"
#include "functions/kernel.h"

static int64_t nanoseconds_per_tick(gf_type type)
{
    if (type.id == GF_TYPE_DATE)
        return gf_period_nanoseconds(GF_DAY);
    return gf_period_nanoseconds(GF_SECOND) / gf_unit_per_second(type.unit);
}

/* For periods up to a week. One that is finer than the type counts as a tick. */
static int64_t ticks_per_period(gf_type type, gf_period period)
{
    return GF_MAX(gf_period_nanoseconds(period) / nanoseconds_per_tick(type), 1);
}

static gf_status new_counts(gf_ctx *ctx, const gf_kernel_call *call, int64_t **out)
{
    return GF_ARENA(ctx, call->scratch, out, call->rows);
}

/* The whole periods, of a day or less, from 1970 to each row of an argument. */
static gf_status count_periods(gf_ctx *ctx, const gf_kernel_call *call, size_t arg, gf_period period,
                               int64_t **out)
{
    gf_type type = call->expr->args[arg]->type;
    GF_TRY(new_counts(ctx, call, out));
    if (type.id == GF_TYPE_DATE)
        gf_cast_quickly(ctx->cpu, GF_TYPE(INT32), GF_TYPE(INT64), call->args[arg].data, call->rows, *out);
    else
        gf_floor_divide_all(ctx->cpu, call->args[arg].data, call->rows, ticks_per_period(type, period), *out);
    return GF_OK;
}

static gf_status find_day_field(gf_ctx *ctx, const gf_kernel_call *call, size_t arg, gf_day_field field,
                                int64_t *out)
{
    int64_t *days;
    GF_TRY(count_periods(ctx, call, arg, GF_DAY, &days));
    gf_day_field_all(ctx->cpu, field, days, call->rows, out);
    return GF_OK;
}

/* The parts of a duration all have its sign. `cycle` is 0 for the largest part. */
static gf_status split_durations(gf_kernel_call *call, gf_period period, int64_t cycle)
{
    const int64_t *ticks = call->args[0].data;
    int64_t *out = call->result, length = ticks_per_period(call->expr->args[0]->type, period);
    for (size_t i = 0; i < call->rows; i++)
        out[i] = cycle ? ticks[i] / length % cycle : ticks[i] / length;
    return GF_OK;
}

static gf_status date_part(gf_ctx *ctx, gf_kernel_call *call, gf_day_field field)
{
    if (call->expr->args[0]->type.id == GF_TYPE_DURATION)
        return split_durations(call, GF_DAY, 0);
    return find_day_field(ctx, call, 0, field, call->result);
}

/* Turns the whole cycles in each count into what is left over. */
GF_INLINE void keep_remainders(const int64_t *restrict counts, size_t rows, uint32_t cycle,
                               int64_t *restrict cycles)
{
    for (size_t i = 0; i < rows; i++)
        cycles[i] = (int64_t)((uint64_t)counts[i] - (uint64_t)cycles[i] * cycle);
}

GF_INLINE gf_status clock_part(gf_ctx *ctx, gf_kernel_call *call, gf_period period, uint32_t cycle)
{
    if (call->expr->args[0]->type.id == GF_TYPE_DURATION)
        return split_durations(call, period, cycle);
    int64_t *counts, *out = call->result;
    GF_TRY(count_periods(ctx, call, 0, period, &counts));
    gf_floor_divide_all(ctx->cpu, counts, call->rows, cycle, out);
    keep_remainders(counts, call->rows, cycle, out);
    return GF_OK;
}

#define DATE_PART(name, FIELD) \
    static gf_status name(gf_ctx *ctx, gf_kernel_call *call) \
    { \
        return date_part(ctx, call, GF_FIELD_##FIELD); \
    } \
    GF_ONLY_KERNEL(name)
#define CLOCK_PART(name, period, cycle) \
    GF_INLINE gf_status name(gf_ctx *ctx, gf_kernel_call *call) \
    { \
        return clock_part(ctx, call, period, cycle); \
    } \
    GF_KERNEL_PER_CPU(name)

DATE_PART(year, YEAR)
DATE_PART(quarter, QUARTER)
DATE_PART(month, MONTH)
DATE_PART(day, DAY)
DATE_PART(weekday, WEEKDAY)
DATE_PART(iso_weekday, ISO_WEEKDAY)
DATE_PART(day_of_year, DAY_OF_YEAR)
DATE_PART(week, ISO_WEEK)
CLOCK_PART(hour, GF_HOUR, 24)
CLOCK_PART(minute, GF_MINUTE, 60)
CLOCK_PART(second, GF_SECOND, 60)

GF_INLINE gf_status epoch(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    gf_type type = call->expr->args[0]->type;
    double *restrict out = call->result;
    size_t rows = call->rows;
    if (type.id == GF_TYPE_DATE) {
        const int32_t *days = call->args[0].data;
        for (size_t i = 0; i < rows; i++)
            out[i] = (double)days[i] * GF_SECONDS_PER_DAY;
        return GF_OK;
    }
    const int64_t *ticks = call->args[0].data;
    double per_second = (double)gf_unit_per_second(type.unit);
    for (size_t i = 0; i < rows; i++)
        out[i] = gf_int64_to_double(ticks[i]) / per_second;
    return GF_OK;
}
GF_KERNEL_PER_CPU(epoch)

static gf_status read_period(gf_ctx *ctx, const gf_function *function, const gf_expr *name, gf_period *out)
{
    if (name->kind != GF_EXPR_LITERAL || name->type.id != GF_TYPE_STRING || name->value.is_null)
        return gf_fail(ctx, GF_INVALID, "the first argument of %s must be a constant unit, such as 'day'",
                       function->name);
    const gf_string *text = &name->value.s;
    if (!gf_period_find(gf_string_data(text), text->length, out))
        return gf_fail(
            ctx, GF_INVALID,
            "%s has no unit '%.*s': use nanosecond, microsecond, millisecond, second, minute, hour, day, "
            "week, month, quarter, year, decade, century or millennium",
            function->name, (int)GF_MIN(text->length, 64), gf_string_data(text));
    return GF_OK;
}

static gf_status prepare_period(gf_ctx *ctx, const gf_expr *call, gf_arena *arena, const void **out)
{
    gf_period *period;
    GF_TRY(GF_ARENA(ctx, arena, &period, 1));
    *out = period;
    return read_period(ctx, call->function, call->args[0], period);
}

/* For periods of a year or more. */
static int64_t years_per_period(gf_period period)
{
    int64_t years = 1;
    for (gf_period shorter = GF_YEAR; shorter < period; shorter++)
        years *= 10;
    return years;
}

/* result = counts x factor. A product is far cheaper unchecked, and almost always far from overflow. */
GF_INLINE gf_status scale_counts(gf_ctx *ctx, gf_kernel_call *call, const int64_t *restrict counts,
                                 int64_t factor)
{
    int64_t *restrict out = call->result;
    uint64_t safe = UINT64_C(1) << (__builtin_clzll((uint64_t)factor) - 1), seen = 0;
    for (size_t i = 0, rows = call->rows; i < rows; i++) {
        seen |= (uint64_t)counts[i] + safe;
        out[i] = (int64_t)((uint64_t)counts[i] * (uint64_t)factor);
    }
    for (size_t i = 0; seen / safe >= 2 && i < call->rows; i++)
        if (__builtin_mul_overflow(counts[i], factor, &(int64_t){0}) && gf_row_matters(call, i))
            return gf_call_fail_overflow(ctx, call, i);
    return GF_OK;
}
GF_PER_CPU(gf_status, scale_counts,
           (gf_ctx * ctx, gf_kernel_call *call, const int64_t *counts, int64_t factor),
           (ctx, call, counts, factor))

static gf_status find_first_days(gf_ctx *ctx, const gf_kernel_call *call, gf_period period, int64_t **out)
{
    static const gf_day_field starts[] = {GF_FIELD_WEEK_START, GF_FIELD_MONTH_START, GF_FIELD_QUARTER_START,
                                          GF_FIELD_YEAR_START};
    GF_TRY(new_counts(ctx, call, out));
    if (period <= GF_YEAR)
        return find_day_field(ctx, call, 1, starts[period - GF_WEEK], *out);
    GF_TRY(find_day_field(ctx, call, 1, GF_FIELD_YEAR, *out));
    int64_t years = years_per_period(period);
    for (size_t i = 0; i < call->rows; i++)
        (*out)[i] = gf_date_to_days((gf_date){(*out)[i] / years * years, 1, 1});
    return GF_OK;
}

static gf_status date_trunc(gf_ctx *ctx, gf_kernel_call *call)
{
    gf_period period = *(const gf_period *)call->prepared;
    int64_t *counts;
    GF_TRY(period <= GF_DAY ? count_periods(ctx, call, 1, period, &counts)
                            : find_first_days(ctx, call, period, &counts));
    return GF_PICK(ctx->cpu, scale_counts)(ctx, call, counts,
                                           ticks_per_period(call->expr->type, GF_MIN(period, GF_DAY)));
}
GF_ONLY_KERNEL(date_trunc)

/* Numbers each row's period, from any fixed start. For weeks, it numbers the days. */
static gf_status number_periods(gf_ctx *ctx, const gf_kernel_call *call, size_t arg, gf_period period,
                                int64_t **out)
{
    static const gf_day_field numbers[] = {GF_FIELD_MONTHS_SINCE_YEAR_0, GF_FIELD_QUARTERS_SINCE_YEAR_0,
                                           GF_FIELD_YEAR};
    if (period <= GF_WEEK)
        return count_periods(ctx, call, arg, GF_MIN(period, GF_DAY), out);
    GF_TRY(new_counts(ctx, call, out));
    GF_TRY(find_day_field(ctx, call, arg, numbers[GF_MIN(period, GF_YEAR) - GF_MONTH], *out));
    for (size_t i = 0; period > GF_YEAR && i < call->rows; i++)
        (*out)[i] /= years_per_period(period);
    return GF_OK;
}

static gf_status date_diff(gf_ctx *ctx, gf_kernel_call *call)
{
    gf_period period = *(const gf_period *)call->prepared;
    int64_t *start, *end, *out = call->result;
    GF_TRY(number_periods(ctx, call, 1, period, &start));
    GF_TRY(number_periods(ctx, call, 2, period, &end));
    if (gf_arithmetic_loop_for(GF_SUBTRACT, GF_I64, ctx->cpu)(end, start, call->rows, out))
        for (size_t i = 0; i < call->rows; i++)
            if (__builtin_sub_overflow(end[i], start[i], &(int64_t){0}) && gf_row_matters(call, i))
                return gf_call_fail_overflow(ctx, call, i);
    /* As in DuckDB, weeks are whole spans of seven days and not Mondays passed. */
    for (size_t i = 0; period == GF_WEEK && i < call->rows; i++)
        out[i] /= 7;
    return GF_OK;
}
GF_ONLY_KERNEL(date_diff)

static bool shift_months(int64_t ticks, int64_t per_day, int64_t months, int64_t *out)
{
    /* More than any type spans, and few enough that nothing below overflows. */
    const int64_t max_months = INT64_C(1) << 40;
    if (months > max_months || months < -max_months)
        return false;
    gf_date date = gf_date_from_days(gf_floor_divide(ticks, per_day));
    months += date.month - 1;
    date.year += gf_floor_divide(months, 12);
    date.month = (int)gf_floor_modulo(months, 12) + 1;
    date.day = GF_MIN(date.day, gf_days_in_month(date.year, date.month));
    gf_wide shifted = (gf_wide)gf_date_to_days(date) * per_day + gf_floor_modulo(ticks, per_day);
    *out = (int64_t)shifted;
    return *out == shifted;
}

static gf_status add_months(gf_ctx *ctx, gf_kernel_call *call)
{
    const int64_t *ticks = call->args[0].data, *months = call->args[1].data;
    int64_t *out = call->result, per_day = gf_ticks_per_day(call->expr->type.unit);
    for (size_t i = 0; i < call->rows; i++) {
        out[i] = 0;
        if (gf_row_matters(call, i) && !shift_months(ticks[i], per_day, months[i], &out[i]))
            return gf_call_fail_overflow(ctx, call, i);
    }
    return GF_OK;
}
GF_ONLY_KERNEL(add_months)

/* Accepts a date or a timestamp. A date becomes a timestamp unless `keep_date`. */
static gf_status bind_moment(gf_ctx *ctx, gf_binding *binding, size_t index, bool keep_date)
{
    gf_type *type = &binding->arg_types[index];
    if (type->id == GF_TYPE_TIMESTAMP)
        return gf_type_require_utc(ctx, *type);
    if (type->id != GF_TYPE_DATE)
        return gf_bind_argument(ctx, binding, index, GF_TEMPORAL(TIMESTAMP, MICRO));
    if (!keep_date)
        *type = GF_TEMPORAL(TIMESTAMP, MICRO);
    return GF_OK;
}

static gf_status bind_date_part(gf_ctx *ctx, gf_binding *binding)
{
    binding->type = GF_TYPE(INT64);
    return bind_moment(ctx, binding, 0, true);
}

static gf_status bind_day(gf_ctx *ctx, gf_binding *binding)
{
    binding->type = GF_TYPE(INT64);
    return binding->arg_types[0].id == GF_TYPE_DURATION ? GF_OK : bind_moment(ctx, binding, 0, true);
}

static bool is_time_or_duration(gf_type type)
{
    return type.id == GF_TYPE_TIME || type.id == GF_TYPE_DURATION;
}

static gf_status bind_clock_part(gf_ctx *ctx, gf_binding *binding)
{
    binding->type = GF_TYPE(INT64);
    return is_time_or_duration(binding->arg_types[0]) ? GF_OK : bind_moment(ctx, binding, 0, false);
}

static gf_status bind_epoch(gf_ctx *ctx, gf_binding *binding)
{
    gf_type type = binding->arg_types[0];
    binding->type = GF_TYPE(FLOAT64);
    return is_time_or_duration(type) || type.id == GF_TYPE_TIMESTAMP ? GF_OK
                                                                     : bind_moment(ctx, binding, 0, true);
}

static gf_status bind_date_trunc(gf_ctx *ctx, gf_binding *binding)
{
    gf_period period;
    GF_TRY(read_period(ctx, binding->function, binding->args[0], &period));
    GF_TRY(bind_moment(ctx, binding, 1, true));
    bool is_date = binding->arg_types[1].id == GF_TYPE_DATE;
    binding->type = is_date ? GF_TEMPORAL(TIMESTAMP, MICRO) : binding->arg_types[1];
    return is_date && period < GF_DAY ? bind_moment(ctx, binding, 1, false) : GF_OK;
}

static gf_status bind_date_diff(gf_ctx *ctx, gf_binding *binding)
{
    gf_period period;
    GF_TRY(read_period(ctx, binding->function, binding->args[0], &period));
    binding->type = GF_TYPE(INT64);
    bool times = binding->arg_types[1].id == GF_TYPE_TIME && binding->arg_types[2].id == GF_TYPE_TIME &&
                 period < GF_DAY;
    for (size_t i = 1; i <= 2; i++) {
        gf_type *type = &binding->arg_types[i];
        if (!times)
            GF_TRY(bind_moment(ctx, binding, i, period >= GF_DAY));
        if (period < GF_MILLISECOND)
            type->unit = GF_MAX(type->unit, period == GF_NANOSECOND ? GF_UNIT_NANO : GF_UNIT_MICRO);
    }
    return GF_OK;
}

static gf_status bind_add_months(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(bind_moment(ctx, binding, 0, false));
    binding->type = binding->arg_types[0];
    return gf_bind_argument(ctx, binding, 1, GF_TYPE(INT64));
}

/* Only a count of single ticks can overflow. */
static bool date_diff_can_fail(const gf_expr *call)
{
    gf_ctx unreported = {0};
    gf_period period;
    return read_period(&unreported, call->function, call->args[0], &period) != GF_OK || period < GF_SECOND;
}

#define PART(function, binder, text) \
    { \
        .name = #function, .summary = (text), .min_args = 1, .max_args = 1, .shape = GF_ELEMENTWISE, \
        .bind = (binder), .kernel = function##_kernel \
    }

static const gf_function functions[] = {
    PART(year, bind_date_part, "The year; 0 is 1 BC."),
    PART(quarter, bind_date_part, "The quarter of the year, from 1 to 4."),
    PART(month, bind_date_part, "The month, from 1 to 12."),
    PART(day, bind_day, "The day of the month, or the whole days in a duration."),
    PART(hour, bind_clock_part, "The hour, from 0 to 23."),
    PART(minute, bind_clock_part, "The minute, from 0 to 59."),
    PART(second, bind_clock_part, "The whole second, from 0 to 59."),
    PART(weekday, bind_date_part, "The day of the week, from Sunday 0 to Saturday 6."),
    PART(iso_weekday, bind_date_part, "The day of the week, from Monday 1 to Sunday 7."),
    PART(day_of_year, bind_date_part, "The day of the year, from 1 to 366."),
    PART(week, bind_date_part, "The ISO 8601 week, from 1 to 53."),
    PART(epoch, bind_epoch, "The seconds since 1970, since midnight or in a duration, as a float."),
    {.name = "date_trunc",
     .summary = "The timestamp at which the given unit (such as 'month') around a moment starts.",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_ELEMENTWISE,
     .bind = bind_date_trunc,
     .can_fail = gf_always,
     .kernel = date_trunc_kernel,
     .prepare = prepare_period},
    {.name = "date_diff",
     .summary =
         "The boundaries of the given unit crossed from a to b; for weeks, the whole spans of seven days.",
     .min_args = 3,
     .max_args = 3,
     .shape = GF_ELEMENTWISE,
     .bind = bind_date_diff,
     .can_fail = date_diff_can_fail,
     .kernel = date_diff_kernel,
     .prepare = prepare_period},
    {.name = "add_months",
     .summary = "The timestamp so many months later, on the month's last day if it is too short.",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_ELEMENTWISE,
     .bind = bind_add_months,
     .can_fail = gf_always,
     .kernel = add_months_kernel},
};

const gf_function_family gf_temporal_functions = {functions, GF_COUNT(functions)};
