#include "functions/convert.h"

#include <math.h>

#include "functions/calendar.h"

bool gf_value_from_wide(gf_kind kind, gf_wide number, gf_value *out)
{
    bool is_signed = gf_kind_is_signed(kind);
    gf_wide limit = (gf_wide)1 << (8 * gf_kind_bytes(kind) - is_signed);
    *out = (gf_value){.u = (uint64_t)number};
    return number < limit && number >= (is_signed ? -limit : 0);
}

static bool is_number_or_bool(gf_type type)
{
    return gf_type_is_numeric(type) || type.id == GF_TYPE_BOOL;
}

bool gf_can_convert(gf_type from, gf_type to)
{
    if (from.id == to.id || from.id == GF_TYPE_NULL)
        return true;
    if (from.id == GF_TYPE_STRING || to.id == GF_TYPE_STRING)
        return to.id != GF_TYPE_NULL;
    if (from.id == GF_TYPE_TIMESTAMP)
        return to.id == GF_TYPE_DATE || to.id == GF_TYPE_TIME;
    if (from.id == GF_TYPE_DATE)
        return to.id == GF_TYPE_TIMESTAMP;
    return is_number_or_bool(from) && is_number_or_bool(to);
}

static bool convert_float(double number, gf_type to, gf_value *out)
{
    if (to.id == GF_TYPE_BOOL) {
        *out = (gf_value){.u = number != 0};
        return true;
    }
    if (gf_type_is_float(to)) {
        *out = (gf_value){.f = to.id == GF_TYPE_FLOAT32 ? (float)number : number};
        return isfinite(out->f) || !isfinite(number);
    }
    return fabs(number) < 0x1p65 && gf_value_from_wide(gf_type_kind(to), (gf_wide)nearbyint(number), out);
}

static bool convert_integer(gf_wide number, gf_type to, gf_value *out)
{
    if (gf_type_is_float(to)) {
        *out = (gf_value){.f = to.id == GF_TYPE_FLOAT32 ? (float)number : (double)number};
        return true;
    }
    return gf_value_from_wide(gf_type_kind(to), to.id == GF_TYPE_BOOL ? number != 0 : number, out);
}

/* A coarser unit rounds half away from zero, as in DuckDB. */
static bool change_unit(int64_t ticks, gf_unit from, gf_unit to, int64_t *out)
{
    int64_t before = gf_unit_per_second(from), after = gf_unit_per_second(to);
    if (after >= before)
        return !__builtin_mul_overflow(ticks, after / before, out);
    int64_t divisor = before / after;
    *out = ticks / divisor + ticks % divisor / (divisor / 2);
    return true;
}

static bool convert_temporal(gf_type from, gf_type to, int64_t ticks, gf_value *out)
{
    *out = (gf_value){.i = ticks};
    if (from.id == GF_TYPE_DATE)
        return to.id == GF_TYPE_DATE || !__builtin_mul_overflow(ticks, gf_ticks_per_day(to.unit), &out->i);
    if (to.id == GF_TYPE_DATE)
        return gf_value_from_wide(GF_I32, gf_floor_divide(ticks, gf_ticks_per_day(from.unit)), out);
    if (to.id != GF_TYPE_TIME)
        return change_unit(ticks, from.unit, to.unit, &out->i);
    /* A time of day is cut short, since rounding could carry it into the next day. */
    if (from.id == GF_TYPE_TIMESTAMP)
        ticks = gf_floor_modulo(ticks, gf_ticks_per_day(from.unit));
    if (to.unit < from.unit)
        ticks -= ticks % (gf_unit_per_second(from.unit) / gf_unit_per_second(to.unit));
    return change_unit(ticks, from.unit, to.unit, &out->i);
}

bool gf_value_convert(gf_type from, gf_type to, gf_value value, gf_value *out)
{
    if (from.id == GF_TYPE_STRING)
        return gf_value_parse(to, gf_string_data(&value.s), value.s.length, out);
    if (gf_type_is_float(from))
        return convert_float(value.f, to, out);
    if (is_number_or_bool(from))
        return convert_integer(gf_value_wide(gf_type_kind(from), value), to, out);
    return convert_temporal(from, to, value.i, out);
}
