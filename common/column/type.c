#include "column/type.h"

#include <math.h>
#include <stdio.h>

_Static_assert(sizeof(gf_string) == 16, "string views are 16 bytes");

static const struct {
    const char *name;
    gf_kind kind;
} types[GF_TYPE_COUNT] = {
    [GF_TYPE_NULL] = {"null", GF_U8},
    [GF_TYPE_BOOL] = {"bool", GF_U8},
    [GF_TYPE_INT8] = {"int8", GF_I8},
    [GF_TYPE_INT16] = {"int16", GF_I16},
    [GF_TYPE_INT32] = {"int32", GF_I32},
    [GF_TYPE_INT64] = {"int64", GF_I64},
    [GF_TYPE_UINT8] = {"uint8", GF_U8},
    [GF_TYPE_UINT16] = {"uint16", GF_U16},
    [GF_TYPE_UINT32] = {"uint32", GF_U32},
    [GF_TYPE_UINT64] = {"uint64", GF_U64},
    [GF_TYPE_FLOAT32] = {"float32", GF_F32},
    [GF_TYPE_FLOAT64] = {"float64", GF_F64},
    [GF_TYPE_STRING] = {"string", GF_STR},
    [GF_TYPE_BINARY] = {"binary", GF_STR},
    [GF_TYPE_DATE] = {"date", GF_I32},
    [GF_TYPE_TIME] = {"time", GF_I64},
    [GF_TYPE_TIMESTAMP] = {"timestamp", GF_I64},
    [GF_TYPE_DURATION] = {"duration", GF_I64},
    [GF_TYPE_DECIMAL] = {"decimal", GF_U8},
    [GF_TYPE_INTERVAL] = {"interval", GF_U8},
    [GF_TYPE_LIST] = {"list", GF_U8},
    [GF_TYPE_STRUCT] = {"struct", GF_U8},
    [GF_TYPE_MAP] = {"map", GF_U8},
};

gf_kind gf_type_kind(gf_type type)
{
    return types[type.id].kind;
}

bool gf_type_has_storage(gf_type type)
{
    return type.id < GF_TYPE_DECIMAL;
}

bool gf_type_is_integer(gf_type type)
{
    return type.id >= GF_TYPE_INT8 && type.id <= GF_TYPE_UINT64;
}

bool gf_type_is_float(gf_type type)
{
    return type.id == GF_TYPE_FLOAT32 || type.id == GF_TYPE_FLOAT64;
}

bool gf_type_is_numeric(gf_type type)
{
    return gf_type_is_integer(type) || gf_type_is_float(type);
}

bool gf_type_equal(gf_type a, gf_type b)
{
    return a.id == b.id && a.unit == b.unit && strncmp(a.zone, b.zone, GF_ZONE_BYTES) == 0;
}

int64_t gf_unit_per_second(gf_unit unit)
{
    static const int64_t per_second[] = {1, 1000, 1000000, 1000000000};
    return per_second[unit];
}

/* `low` has the lower id: signed before unsigned before float, each from narrow to wide. */
static gf_type common_numeric(gf_type low, gf_type high)
{
    size_t low_bytes = gf_kind_bytes(gf_type_kind(low)), high_bytes = gf_kind_bytes(gf_type_kind(high));
    if (high.id == GF_TYPE_FLOAT32 && low_bytes > 2)
        return GF_TYPE(FLOAT64);
    if (gf_type_is_float(high) ||
        gf_kind_is_signed(gf_type_kind(low)) == gf_kind_is_signed(gf_type_kind(high)))
        return high;
    if (low_bytes > high_bytes)
        return low;
    /* Nothing holds both int64 and uint64. A cast that fails beats one that rounds. */
    return (gf_type){.id = (uint8_t)GF_MIN(high.id - GF_TYPE_UINT8 + GF_TYPE_INT16, GF_TYPE_INT64)};
}

bool gf_type_common(gf_type a, gf_type b, gf_type *out)
{
    gf_type low = a.id <= b.id ? a : b, high = a.id <= b.id ? b : a;
    if (low.id == high.id) {
        /* Local times and instants do not mix, but any two zones hold instants. */
        if (!a.zone[0] != !b.zone[0])
            return false;
        *out = a;
        out->unit = GF_MAX(a.unit, b.unit);
        return true;
    }
    if (gf_type_is_numeric(low) && gf_type_is_numeric(high)) {
        *out = common_numeric(low, high);
        return true;
    }
    *out = high;
    return low.id == GF_TYPE_NULL || (low.id == GF_TYPE_STRING && high.id == GF_TYPE_BINARY) ||
           (low.id == GF_TYPE_DATE && high.id == GF_TYPE_TIMESTAMP);
}

gf_type_label gf_type_name(gf_type type)
{
    static const char *const units[] = {"", "ms", "us", "ns"};
    gf_type_label label;
    if (type.unit == GF_UNIT_NONE)
        (void)snprintf(label.text, sizeof label.text, "%s", types[type.id].name);
    else
        (void)snprintf(label.text, sizeof label.text, "%s[%s%s%.*s]", types[type.id].name, units[type.unit],
                       type.zone[0] ? ", " : "", GF_ZONE_BYTES, type.zone);
    return label;
}

gf_value gf_value_load(gf_kind kind, const void *data, size_t index)
{
    switch (kind) {
#define LOAD_INTEGER(KIND, T) \
    case GF_##KIND: \
        return (gf_value){.u = (uint64_t)((const T *)data)[index]};
        GF_INTEGER_KINDS(LOAD_INTEGER)
    case GF_F32:
        return (gf_value){.f = ((const float *)data)[index]};
    case GF_F64:
        return (gf_value){.f = ((const double *)data)[index]};
    default:
        return (gf_value){.s = ((const gf_string *)data)[index]};
    }
}

void gf_value_store(gf_kind kind, gf_value value, void *data, size_t index)
{
    size_t bytes = gf_kind_bytes(kind);
    void *slot = (char *)data + index * bytes;
    if (value.is_null)
        memset(slot, 0, bytes);
    else if (kind == GF_F32)
        *(float *)slot = (float)value.f;
    else
        memcpy(slot, &value.s, bytes); /* little-endian, so a narrow integer is the low bytes */
}

int gf_value_compare(gf_kind kind, const gf_value *a, const gf_value *b)
{
    if (kind == GF_STR)
        return gf_string_compare(&a->s, &b->s);
    if (gf_kind_is_signed(kind))
        return (a->i > b->i) - (a->i < b->i);
    if (gf_kind_is_integer(kind))
        return (a->u > b->u) - (a->u < b->u);
    if (isnan(a->f) || isnan(b->f))
        return !!isnan(a->f) - !!isnan(b->f);
    return (a->f > b->f) - (a->f < b->f);
}
