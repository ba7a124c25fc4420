/* A small notation for expressions, so that a test case is one line.
 *
 *   add(x, 1)   'text'   2.5   null      calls, columns and untyped literals
 *   x:int8   x?int8                      a strict cast and a lenient one
 *   int8[1|null|3]                       a new column, whose values repeat to fill the batch
 *   int8{1|null|3}                       the same, dictionary-coded
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/pool.h"
#include "column/builder.h"
#include "functions/cast.h"
#include "functions/convert.h"
#include "functions/evaluator.h"
#include "functions/function.h"

/* Enough rows for vector loops to have a body and a tail. */
enum { ROWS = 203, MAX_COLUMNS = 8, MAX_ARGS = 32 };

/* Columns are named a, b, c and so on, in the order in which they appear. */
typedef struct {
    gf_ctx ctx;
    gf_arena *owned; /* keeps all of the rest alive */
    gf_schema *schema;
    gf_batch *batch;
    gf_vector columns[MAX_COLUMNS];
    size_t loads[MAX_COLUMNS];
    size_t period; /* the most values that a column lists */
} frame;

#define OK(f, call) \
    do { \
        if ((call) != GF_OK) \
            fail_msg("%s", (f)->ctx.message); \
    } while (0)

static inline void *own(frame *f, void *object)
{
    OK(f, gf_arena_keep(&f->ctx, f->owned, object));
    gf_unref(object);
    return object;
}

static inline gf_status load_column(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    (void)ctx;
    frame *f = batch->source;
    f->loads[column]++;
    *out = f->columns[column];
    return GF_OK;
}

static inline void frame_open(frame *f, gf_cpu cpu)
{
    *f = (frame){.ctx = {.pool = gf_pool_open(SIZE_MAX), .cpu = cpu}, .period = 1};
    OK(f, gf_arena_new(&f->ctx, &f->owned));
    OK(f, gf_schema_new(&f->ctx, &f->schema));
    OK(f, gf_batch_new(&f->ctx, MAX_COLUMNS, load_column, f, &f->batch));
    own(f, f->schema);
    own(f, f->batch);
}

static inline void frame_close(frame *f)
{
    gf_unref(f->owned);
    assert_int_equal(gf_pool_live_bytes(f->ctx.pool), 0);
    gf_pool_close(f->ctx.pool);
}

static inline bool skip_text(const char **at, const char *text)
{
    bool found = strncmp(*at, text, strlen(text)) == 0;
    *at += found ? strlen(text) : 0;
    return found;
}

/* Temporal types are in microseconds unless _ms or _ns follows; _utc and _paris add a zone. */
static inline bool read_type(const char **at, gf_type *type)
{
    for (int id = GF_TYPE_COUNT - 1; id >= 0; id--) {
        *type = (gf_type){.id = (uint8_t)id};
        if (!skip_text(at, gf_type_name(*type).text))
            continue;
        if (id >= GF_TYPE_TIME && id <= GF_TYPE_DURATION)
            type->unit = GF_UNIT_MICRO - skip_text(at, "_ms") + skip_text(at, "_ns");
        if (skip_text(at, "_utc"))
            memcpy(type->zone, "UTC", sizeof "UTC");
        if (skip_text(at, "_paris"))
            memcpy(type->zone, "Europe/Paris", sizeof "Europe/Paris");
        return true;
    }
    return false;
}

static inline gf_column *read_values(frame *f, const char **at, gf_type type)
{
    gf_builder *builder;
    gf_column *column;
    OK(f, gf_builder_new(&f->ctx, type, &builder));
    own(f, builder);
    do {
        size_t length = strcspn(*at, "|]}");
        gf_value value = {.is_null = length == 4 && !strncmp(*at, "null", 4), .s = gf_string_of(*at, length)};
        if (!value.is_null && gf_type_kind(type) != GF_STR && !gf_value_parse(type, *at, length, &value))
            fail_msg("bad value at %s", *at);
        OK(f, gf_builder_append_value(&f->ctx, builder, value));
        *at += length + 1;
    } while ((*at)[-1] == '|');
    OK(f, gf_builder_finish(&f->ctx, builder, &column));
    return own(f, column);
}

static inline gf_status read_column(frame *f, const char **at, gf_type type, gf_expr **out)
{
    bool coded = *(*at)++ == '{';
    gf_column *values = read_values(f, at, type);
    uint32_t *codes;
    GF_TRY(GF_ARENA(&f->ctx, f->owned, &codes, ROWS));
    for (size_t i = 0; i < ROWS; i++)
        codes[i] = (uint32_t)(i % values->rows);
    f->period = GF_MAX(f->period, values->rows);

    gf_vector *vector = &f->columns[f->schema->width];
    *vector = (gf_vector){.kind = gf_type_kind(type), .data = codes, .dictionary = values};
    if (!coded)
        GF_TRY(gf_vector_flatten(&f->ctx, vector, ROWS, f->owned, vector));
    char name[] = {(char)('a' + f->schema->width), 0};
    GF_TRY(gf_schema_add(&f->ctx, f->schema, name, type));
    return gf_expr_column(&f->ctx, name, GF_TYPE(NULL), out);
}

static inline gf_status read_literal(frame *f, const char **at, gf_expr **out)
{
    gf_value value = {0};
    if (skip_text(at, "'")) {
        value.s = gf_string_of(*at, strcspn(*at, "'"));
        *at += value.s.length + 1;
        return gf_expr_literal(&f->ctx, GF_TYPE(STRING), value, true, out);
    }
    size_t length = strspn(*at, "-0123456789.e");
    gf_type type = strspn(*at, "-0123456789") == length ? GF_TYPE(INT64) : GF_TYPE(FLOAT64);
    assert_true(gf_value_parse(type, *at, length, &value));
    *at += length;
    return gf_expr_literal(&f->ctx, type, value, true, out);
}

static inline gf_status read_expr(frame *f, const char **at, gf_expr **out);

static inline gf_status read_term(frame *f, const char **at, gf_expr **out)
{
    if (!isalpha(**at))
        return read_literal(f, at, out);
    char name[32] = {0};
    size_t length = strspn(*at, "abcdefghijklmnopqrstuvwxyz_0123456789");
    gf_type type;
    if (((*at)[length] == '[' || (*at)[length] == '{') && read_type(at, &type))
        return read_column(f, at, type, out);
    memcpy(name, *at, length);
    *at += length;
    if (!strcmp(name, "null"))
        return gf_expr_literal(&f->ctx, GF_TYPE(NULL), (gf_value){.is_null = true}, true, out);
    if (!skip_text(at, "("))
        return gf_expr_column(&f->ctx, name, GF_TYPE(NULL), out);
    gf_expr *args[MAX_ARGS];
    size_t count = 0;
    for (; !skip_text(at, ")"); skip_text(at, ", "))
        GF_TRY(read_expr(f, at, &args[count++]));
    return gf_expr_call(&f->ctx, name, args, count, out);
}

static inline gf_status read_expr(frame *f, const char **at, gf_expr **out)
{
    GF_TRY(read_term(f, at, out));
    own(f, *out);
    while (**at == ':' || **at == '?') {
        bool strict = *(*at)++ == ':';
        gf_type type;
        assert_true(read_type(at, &type));
        GF_TRY(gf_expr_cast(&f->ctx, *out, type, strict, out));
        own(f, *out);
    }
    return GF_OK;
}

/* Also checks that binding again changes nothing. */
static inline gf_status try_bind(frame *f, const char *text, gf_expr **out)
{
    gf_expr *expr, *again;
    GF_TRY(read_expr(f, &text, &expr));
    assert_string_equal(text, "");
    GF_TRY(gf_expr_bind(&f->ctx, expr, f->schema, out));
    own(f, *out);
    OK(f, gf_expr_bind(&f->ctx, *out, f->schema, &again));
    assert_ptr_equal(own(f, again), *out);
    return GF_OK;
}

static inline gf_expr *bound(frame *f, const char *text)
{
    gf_expr *expr = NULL;
    OK(f, try_bind(f, text, &expr));
    return expr;
}

static inline gf_evaluator *evaluator_for(frame *f, gf_expr *const *exprs, size_t count)
{
    gf_evaluator *evaluator;
    OK(f, gf_evaluator_new(&f->ctx, f->schema, exprs, count, &evaluator));
    return own(f, evaluator);
}

static inline void begin_batch(frame *f, gf_evaluator *evaluator, size_t rows)
{
    gf_batch_begin(f->batch, rows);
    gf_evaluator_begin(evaluator, f->batch);
}

/* The first rows in the notation for a column, as in "int8[1|null|3]". */
static inline const char *show(frame *f, gf_type type, const gf_vector *vector, size_t rows)
{
    gf_text text = {0};
    OK(f, gf_text_printf(&f->ctx, &text, "%s[", gf_type_name((gf_type){.id = type.id}).text));
    for (size_t i = 0; i < rows; i++) {
        gf_value value = gf_vector_value(vector, i);
        OK(f, value.is_null ? gf_text_printf(&f->ctx, &text, "null")
                            : gf_value_format(&f->ctx, type, value, &text));
        OK(f, gf_text_printf(&f->ctx, &text, i + 1 < rows ? "|" : "]"));
    }
    return own(f, text.data);
}

/* What an expression gives for one period of its columns, or its error message. Also checks that later
 * periods give the same, and that a call which fails said that it could. */
static inline const char *outcome(frame *f, const char *text)
{
    gf_expr *expr;
    gf_vector result;
    if (try_bind(f, text, &expr) != GF_OK)
        return f->ctx.message;
    size_t rows = expr->has_whole_column_calls ? f->period : ROWS;
    gf_evaluator *evaluator = evaluator_for(f, &expr, 1);
    begin_batch(f, evaluator, rows);
    if (gf_evaluate(&f->ctx, evaluator, 0, NULL, &result) != GF_OK) {
        assert_true(expr->can_fail);
        return f->ctx.message;
    }
    const char *first = show(f, expr->type, &result, f->period);
    for (size_t row = f->period; row + f->period <= rows; row += f->period) {
        gf_vector later = gf_vector_skip(&result, row);
        assert_string_equal(show(f, expr->type, &later, f->period), first);
    }
    return first;
}

typedef struct {
    const char *expr, *expected;
} example;

/* Runs each at every CPU level. An expectation that starts with ! is part of an error message. */
static inline void check_examples(const example *examples, size_t count)
{
    size_t wrong = 0;
    for (gf_cpu cpu = GF_CPU_BASE; cpu <= gf_cpu_detect(); cpu++) {
        for (size_t i = 0; i < count; i++) {
            frame f;
            frame_open(&f, cpu);
            const char *got = outcome(&f, examples[i].expr), *expected = examples[i].expected;
            if (expected[0] == '!' ? got != f.ctx.message || !strstr(got, expected + 1)
                                   : strcmp(got, expected) != 0) {
                print_error("%s\n  gave %s\n  not  %s\n", examples[i].expr, got, expected);
                wrong++;
            }
            frame_close(&f);
        }
    }
    assert_int_equal(wrong, 0);
}

#define EXAMPLES(name, ...) \
    static void name(void **state) \
    { \
        (void)state; \
        static const example examples[] = {__VA_ARGS__}; \
        check_examples(examples, GF_COUNT(examples)); \
    }
