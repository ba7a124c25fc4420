/* Terse builders of expressions and plans. What they return lives until the test ends. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/pool.h"
#include "functions/evaluator.h"
#include "functions/function.h"
#include "plan/plan.h"

static gf_ctx context;
static gf_ctx *const ctx = &context;
static gf_arena *arena;
static uint64_t random_state;

#define OK(call) \
    do { \
        if ((call) != GF_OK) \
            fail_msg("%s: %s", #call, ctx->message); \
    } while (0)

static inline int open_fixture(void **state)
{
    (void)state;
    context = (gf_ctx){.pool = gf_pool_open((size_t)1 << 30), .cpu = gf_cpu_detect()};
    random_state = 0x2545f4914f6cdd1dU;
    return gf_arena_new(ctx, &arena);
}

static inline int close_fixture(void **state)
{
    (void)state;
    gf_clear(&arena);
    size_t leaked_bytes = gf_pool_live_bytes(ctx->pool);
    gf_pool_close(ctx->pool);
    return leaked_bytes != 0;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define LISTED(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_fixture)

static inline size_t random_below(size_t bound)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    random_state ^= random_state << 17;
    return (random_state >> 11) % bound;
}

#define RANDOM_OF(array) ((array)[random_below(GF_COUNT(array))])

static inline void *keep(void *owned)
{
    OK(gf_arena_keep(ctx, arena, owned));
    gf_unref(owned);
    return owned;
}

/* The result of a constructor that takes `ctx`, these arguments and `out`. */
#define MAKE(type, constructor, ...) \
    ({ \
        type *made_ = NULL; \
        OK(constructor(ctx, __VA_ARGS__, &made_)); \
        (type *)keep(made_); \
    })

static inline void *zeroed(size_t count, size_t item_bytes)
{
    void *items = NULL;
    OK(gf_arena_zeroed(ctx, arena, count, item_bytes, &items));
    return items;
}

#define TEXT(...) \
    ({ \
        char *text_ = NULL; \
        OK(gf_arena_printf(ctx, arena, &text_, __VA_ARGS__)); \
        text_; \
    })

static inline gf_expr *column(const char *name)
{
    return MAKE(gf_expr, gf_expr_column, name, GF_TYPE(NULL));
}

static inline gf_expr *literal(gf_type type, gf_value value)
{
    return MAKE(gf_expr, gf_expr_literal, type, value, false);
}

static inline gf_expr *call_with(const char *function, gf_expr *const *args, size_t count)
{
    return MAKE(gf_expr, gf_expr_call, function, args, count);
}

#define CALL(function, ...) \
    call_with(function, (gf_expr *[]){__VA_ARGS__}, GF_COUNT(((gf_expr *[]){__VA_ARGS__})))

static inline char *next_word(const char **text)
{
    *text += strspn(*text, " ");
    size_t length = strcspn(*text, " ()=");
    *text += length;
    return TEXT("%.*s", (int)length, *text - length);
}

static inline gf_expr *atom(const char *word)
{
    char *end = NULL;
    int64_t number = strtoll(word, &end, 10);
    if (*end == '\0')
        return MAKE(gf_expr, gf_expr_literal, GF_TYPE(INT64), (gf_value){.i = number}, true);
    if (word[0] == '\'')
        return literal(GF_TYPE(STRING), (gf_value){.s = gf_string_of(word + 1, strlen(word) - 2)});
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return literal(GF_TYPE(BOOL), (gf_value){.u = word[0] == 't'});
    return strcmp(word, "null") == 0 ? literal(GF_TYPE(NULL), (gf_value){.is_null = true}) : column(word);
}

static inline gf_expr *next_expr(const char **text)
{
    *text += strspn(*text, " ");
    if (**text != '(')
        return atom(next_word(text));
    ++*text;
    const char *function = next_word(text);
    gf_expr *args[8] = {0};
    size_t count = 0;
    while (**text != ')')
        args[count++] = next_expr(text);
    ++*text;
    return call_with(function, args, count);
}

/* From prefix notation: "(greater (add a 1) b)". */
static inline gf_expr *expr(const char *text)
{
    return next_expr(&text);
}

/* From "x=(add a 1) b", where a bare column keeps its name. */
static inline size_t named_exprs(const char *text, gf_named_expr *columns)
{
    size_t count = 0;
    while (*text) {
        const char *name = next_word(&text);
        bool is_defined = *text == '=';
        text += is_defined;
        columns[count++] = (gf_named_expr){name, is_defined ? next_expr(&text) : column(name)};
    }
    return count;
}

/* From "a b f s": names that start with f are float64, those with s are strings, and the rest int64. */
static inline gf_schema *schema_of(const char *names)
{
    gf_schema *schema = NULL;
    OK(gf_schema_new(ctx, &schema));
    while (*names) {
        const char *name = next_word(&names);
        gf_type number = name[0] == 'f' ? GF_TYPE(FLOAT64) : GF_TYPE(INT64);
        OK(gf_schema_add(ctx, schema, name, name[0] == 's' ? GF_TYPE(STRING) : number));
    }
    return keep(schema);
}

static inline gf_plan *scan(const char *names)
{
    return MAKE(gf_plan, gf_plan_source, GF_PLAN_SCAN, NULL, schema_of(names), NULL);
}

static inline gf_plan *filter(const char *predicate, const gf_plan *input)
{
    return MAKE(gf_plan, gf_plan_filter, input, expr(predicate));
}

static inline gf_plan *project(const char *definitions, const gf_plan *input)
{
    gf_named_expr columns[16];
    size_t count = named_exprs(definitions, columns);
    return MAKE(gf_plan, gf_plan_project, input, columns, count);
}

static inline gf_plan *aggregate(const char *keys, const char *reductions, const gf_plan *input)
{
    gf_named_expr columns[16];
    size_t key_count = named_exprs(keys, columns);
    size_t count = key_count + named_exprs(reductions, columns + key_count);
    return MAKE(gf_plan, gf_plan_aggregate, input, columns, key_count, count);
}

static inline gf_plan *join(gf_join_kind kind, const char *left_key, const char *right_key,
                            const gf_plan *left, const gf_plan *right)
{
    gf_expr *keys[] = {expr(left_key), expr(right_key)};
    return MAKE(gf_plan, gf_plan_join, left, right, kind, keys, keys + 1, 1);
}

static inline gf_plan *top(uint64_t limit, const char *key, const gf_plan *input)
{
    return MAKE(gf_plan, gf_plan_sort, input, (gf_expr *[]){expr(key)}, &(gf_sort_order){0}, 1, limit);
}

static inline gf_plan *sort(const char *key, const gf_plan *input)
{
    return top(GF_NO_LIMIT, key, input);
}

static inline gf_plan *slice(int64_t offset, uint64_t limit, const gf_plan *input)
{
    return MAKE(gf_plan, gf_plan_slice, input, offset, limit);
}

/* `leaf` under `levels` calls that each use the one below twice: 2^levels paths. */
static inline gf_expr *doubled(const char *function, gf_expr *leaf, size_t levels)
{
    for (size_t i = 0; i < levels; i++)
        leaf = CALL(function, leaf, leaf);
    return leaf;
}

/* `levels` self-joins of a plan with the columns a and b, each using the one below twice. */
static inline gf_plan *self_joined(gf_plan *plan, size_t levels)
{
    for (size_t i = 0; i < levels; i++)
        plan = project("a b=y", join(GF_JOIN_INNER, "a", "x", plan, project("x=a y=b", plan)));
    return plan;
}

static inline const char *explain(const gf_plan *plan)
{
    gf_text text = {0};
    OK(gf_plan_format(ctx, plan, &text));
    return keep(text.data);
}

/* Runs `operation` with each of its allocations failing in turn. It sets `result` to something to release. */
#define SWEEP_ALLOCATIONS(type, operation) \
    for (size_t nth = 1, live_bytes = gf_pool_live_bytes(ctx->pool);; nth++) { \
        type *result = NULL; \
        gf_pool_arm_fault(ctx->pool, nth); \
        gf_status status = (operation); \
        bool failed = !gf_pool_arm_fault(ctx->pool, 0); \
        assert_int_equal(status, failed ? GF_NO_MEMORY : GF_OK); \
        assert_true(failed == (result == NULL)); \
        gf_unref(result); \
        assert_int_equal(gf_pool_live_bytes(ctx->pool), live_bytes); \
        if (!failed) { \
            assert_true(nth > 1); \
            break; \
        } \
    }

/* Rows of single values, for checking against the real evaluator. */
typedef struct {
    const gf_schema *schema;
    size_t rows;
    gf_value *cells;
} table;

static inline table new_table(const gf_schema *schema, size_t rows)
{
    return (table){schema, rows, zeroed(rows * schema->width, sizeof(gf_value))};
}

static inline gf_value *row_of(const table *data, size_t row)
{
    return data->cells + row * data->schema->width;
}

static inline gf_status load_cells(gf_ctx *loader_ctx, gf_batch *batch, size_t position, gf_vector *out)
{
    (void)loader_ctx;
    const table *data = batch->source;
    gf_kind kind = gf_type_kind(data->schema->fields[position].type);
    void *values = zeroed(data->rows, gf_kind_bytes(kind));
    uint8_t *valid = zeroed(data->rows, 1);
    for (size_t row = 0; row < data->rows; row++) {
        gf_value_store(kind, row_of(data, row)[position], values, row);
        valid[row] = !row_of(data, row)[position].is_null;
    }
    *out = (gf_vector){kind, values, valid};
    return GF_OK;
}

/* A value a row, or NULL if one of them fails. Strings in the result are not kept alive. */
static inline gf_value *evaluate(const table *data, gf_expr *bound)
{
    gf_value *values = zeroed(data->rows, sizeof *values);
    if (data->rows == 0)
        return values;
    gf_batch *batch = MAKE(gf_batch, gf_batch_new, data->schema->width, load_cells, (void *)data);
    gf_evaluator *evaluator = MAKE(gf_evaluator, gf_evaluator_new, data->schema, &bound, 1);
    gf_batch_begin(batch, data->rows);
    gf_evaluator_begin(evaluator, batch);
    gf_vector vector;
    gf_status status = gf_evaluate(ctx, evaluator, 0, NULL, &vector);
    if (status == GF_COMPUTE)
        return NULL;
    OK(status);
    for (size_t row = 0; row < data->rows; row++)
        values[row] = gf_vector_value(&vector, row);
    return values;
}
