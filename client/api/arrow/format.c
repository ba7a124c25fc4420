#include "api/arrow/format.h"

#include <stdio.h>
#include <stdlib.h>

#define PLAIN(name) \
    { \
        .id = GF_TYPE_##name \
    }
#define TIMED(name, time_unit) \
    { \
        .id = GF_TYPE_##name, .unit = GF_UNIT_##time_unit \
    }

/* A format that ends in a colon takes a parameter. The first entry of each type is the one exported. */
static const struct {
    const char *format;
    gf_arrow_type meaning;
} formats[] = {
    {"n", {PLAIN(NULL), GF_ARROW_NULLS}},
    {"b", {PLAIN(BOOL), GF_ARROW_BITS}},
    {"c", {PLAIN(INT8), GF_ARROW_SAME}},
    {"s", {PLAIN(INT16), GF_ARROW_SAME}},
    {"i", {PLAIN(INT32), GF_ARROW_SAME}},
    {"l", {PLAIN(INT64), GF_ARROW_SAME}},
    {"C", {PLAIN(UINT8), GF_ARROW_SAME}},
    {"S", {PLAIN(UINT16), GF_ARROW_SAME}},
    {"I", {PLAIN(UINT32), GF_ARROW_SAME}},
    {"L", {PLAIN(UINT64), GF_ARROW_SAME}},
    {"f", {PLAIN(FLOAT32), GF_ARROW_SAME}},
    {"g", {PLAIN(FLOAT64), GF_ARROW_SAME}},
    {"U", {PLAIN(STRING), GF_ARROW_OFFSETS, 8}},
    {"u", {PLAIN(STRING), GF_ARROW_OFFSETS, 4}},
    {"vu", {PLAIN(STRING), GF_ARROW_VIEWS}},
    {"Z", {PLAIN(BINARY), GF_ARROW_OFFSETS, 8}},
    {"z", {PLAIN(BINARY), GF_ARROW_OFFSETS, 4}},
    {"vz", {PLAIN(BINARY), GF_ARROW_VIEWS}},
    {"w:", {PLAIN(BINARY), GF_ARROW_FIXED_BYTES}},
    {"tdD", {PLAIN(DATE), GF_ARROW_SAME}},
    {"tdm", {PLAIN(DATE), GF_ARROW_RESCALED, 8, 1, 86400000}},
    {"ttm", {TIMED(TIME, MILLI), GF_ARROW_RESCALED, 4, 1, 1}},
    {"ttu", {TIMED(TIME, MICRO), GF_ARROW_SAME}},
    {"ttn", {TIMED(TIME, NANO), GF_ARROW_SAME}},
    {"tts", {TIMED(TIME, MILLI), GF_ARROW_RESCALED, 4, 1000, 1}},
    {"tsm:", {TIMED(TIMESTAMP, MILLI), GF_ARROW_SAME}},
    {"tsu:", {TIMED(TIMESTAMP, MICRO), GF_ARROW_SAME}},
    {"tsn:", {TIMED(TIMESTAMP, NANO), GF_ARROW_SAME}},
    {"tss:", {TIMED(TIMESTAMP, MILLI), GF_ARROW_RESCALED, 8, 1000, 1}},
    {"tDm", {TIMED(DURATION, MILLI), GF_ARROW_SAME}},
    {"tDu", {TIMED(DURATION, MICRO), GF_ARROW_SAME}},
    {"tDn", {TIMED(DURATION, NANO), GF_ARROW_SAME}},
    {"tDs", {TIMED(DURATION, MILLI), GF_ARROW_RESCALED, 8, 1000, 1}},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static gf_status refuse(gf_ctx *ctx, const char *format)
{
    static const struct {
        const char *prefix, *name;
    } names[] = {{"e", "float16"},     {"d:", "decimal"},   {"ti", "interval"},        {"+l", "list"},
                 {"+L", "large list"}, {"+v", "list view"}, {"+w", "fixed-size list"}, {"+s", "struct"},
                 {"+m", "map"},        {"+u", "union"},     {"+r", "run-end encoded"}};
    for (size_t i = 0; i < GF_COUNT(names); i++)
        if (starts_with(format, names[i].prefix))
            return gf_fail(ctx, GF_UNSUPPORTED, "the Arrow type %s is not supported", names[i].name);
    return gf_fail(ctx, GF_UNSUPPORTED, "the Arrow format \"%s\" is not supported", format);
}

static gf_status apply_parameter(gf_ctx *ctx, const char *parameter, gf_arrow_type *type)
{
    if (type->layout == GF_ARROW_FIXED_BYTES) {
        char *end;
        type->item_bytes = strtoul(parameter, &end, 10);
        if (end == parameter || *end || type->item_bytes > INT32_MAX)
            return gf_fail(ctx, GF_INVALID, "\"%s\" is not a number of bytes", parameter);
    } else if (snprintf(type->type.zone, GF_ZONE_BYTES, "%s", parameter) >= GF_ZONE_BYTES) {
        return gf_fail(ctx, GF_UNSUPPORTED, "the time zone name \"%s\" is too long", parameter);
    }
    return GF_OK;
}

gf_status gf_arrow_type_parse(gf_ctx *ctx, const char *format, gf_arrow_type *out)
{
    for (size_t i = 0; i < GF_COUNT(formats); i++) {
        const char *known = formats[i].format;
        bool has_parameter = strchr(known, ':');
        if (has_parameter ? starts_with(format, known) : strcmp(format, known) == 0) {
            *out = formats[i].meaning;
            return has_parameter ? apply_parameter(ctx, format + strlen(known), out) : GF_OK;
        }
    }
    return refuse(ctx, format);
}

gf_arrow_format gf_arrow_format_of(gf_type type)
{
    gf_arrow_format format = {0};
    for (size_t i = 0; i < GF_COUNT(formats) && !format.text[0]; i++)
        if (formats[i].meaning.type.id == type.id && formats[i].meaning.type.unit == type.unit)
            snprintf(format.text, sizeof format.text, "%s%s", formats[i].format, type.zone);
    return format;
}
