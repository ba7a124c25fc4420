/* Seeded columns of awkward values, stored in each of the ways that a column can be. */
#pragma once

#include <math.h>
#include <stdio.h>

#include "check.h"
#include "column/builder.h"
#include "column/narrow.h"

static const gf_type_id column_types[] = {GF_TYPE_BOOL,    GF_TYPE_INT8,    GF_TYPE_INT16,  GF_TYPE_INT32,
                                          GF_TYPE_INT64,   GF_TYPE_UINT8,   GF_TYPE_UINT32, GF_TYPE_UINT64,
                                          GF_TYPE_FLOAT32, GF_TYPE_FLOAT64, GF_TYPE_STRING};

/* Value number `n` of a type: neighbours are close, and the first few are its extremes. */
static inline gf_value nth_value(gf_type type, uint64_t n, uint64_t origin, char text[64])
{
    static const double floats[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
    static const char *const prefixes[] = {"", "seven b", "a long prefix that many share ", "\xff"};
    gf_kind kind = gf_type_kind(type);
    if (type.id == GF_TYPE_BOOL)
        return (gf_value){.u = n % 2};
    if (gf_kind_is_float(kind))
        return (gf_value){.f = n < GF_COUNT(floats) ? floats[n] : (double)n / 4 - 20};
    if (kind != GF_STR)
        return (gf_value){.u = origin + n};
    size_t length = (size_t)snprintf(text, 64, "%s%.0llu", prefixes[n % 4], (unsigned long long)n / 8);
    return (gf_value){.s = gf_string_of(text, length + n / 4 % 2)}; /* half end in a NUL */
}

static inline gf_column *plain_column(uint64_t *seed, gf_type type, size_t rows, uint64_t distinct)
{
    static const uint64_t origins[] = {0, (uint64_t)-3, INT64_MAX - 2, INT32_MAX - 2, 125};
    gf_ctx ctx = {0};
    GF_AUTO gf_builder *builder = NULL;
    gf_column *column = NULL;
    uint64_t origin = origins[draw(seed, GF_COUNT(origins))], null_percent = draw(seed, 3) * draw(seed, 51);
    CHECK(gf_builder_new(&ctx, type, &builder));
    for (size_t i = 0; i < rows; i++) {
        char text[64];
        gf_value value = nth_value(type, draw(seed, distinct), origin, text);
        value.is_null = draw(seed, 100) < null_percent;
        CHECK(gf_builder_append_value(&ctx, builder, value));
    }
    CHECK(gf_builder_finish(&ctx, builder, &column));
    return column;
}

static inline gf_column *random_column(uint64_t *seed, gf_type type, size_t rows, uint64_t distinct)
{
    gf_ctx ctx = {0};
    gf_column *column = NULL;
    if (draw(seed, 2)) {
        column = plain_column(seed, type, rows, distinct);
    } else {
        CHECK(gf_column_new(&ctx, GF_TYPE(UINT32), rows, false, &column));
        column->type = type;
        column->dictionary = plain_column(seed, type, 1 + draw(seed, GF_MIN(distinct, 600)), distinct);
        for (size_t i = 0; i < rows; i++)
            ((uint32_t *)column->data)[i] = (uint32_t)draw(seed, column->dictionary->rows);
    }
    if (draw(seed, 2))
        CHECK(gf_column_narrow(&ctx, &column));
    return column;
}

static inline gf_type random_type(uint64_t *seed)
{
    return (gf_type){.id = (uint8_t)column_types[draw(seed, GF_COUNT(column_types))]};
}

static inline gf_cpu random_cpu(uint64_t *seed)
{
    return (gf_cpu)draw(seed, gf_cpu_detect() + 1);
}

static inline bool same_value(gf_kind kind, gf_value a, gf_value b)
{
    return a.is_null || b.is_null ? a.is_null == b.is_null : gf_value_compare(kind, &a, &b) == 0;
}
