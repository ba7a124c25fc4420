/* Reductions that add: counts, sums and means. */
#include <math.h>

#include "functions/reducer.h"

#define UNROLLED _Pragma("GCC unroll 4")

static gf_status finish_count(gf_ctx *ctx, const gf_finish_call *call)
{
    (void)ctx;
    memcpy(call->result, call->counts, call->rows * sizeof *call->counts);
    memset(call->valid, 1, call->rows);
    return GF_OK;
}

static gf_status bind_count(gf_ctx *ctx, gf_binding *binding)
{
    (void)ctx;
    binding->type = GF_TYPE(INT64);
    return GF_OK;
}

static const gf_reducer *count_reducer(const gf_expr *call)
{
    (void)call;
    static const gf_reducer reducer = {.finish = finish_count, .reads_codes = true, .needs_counts = true};
    return &reducer;
}

/* An integer total is `low + wraps * 2^64`, so only a final total that does not fit is an error. */
enum { LOW, WRAPS };

/* Runs `ADD(value)` for each row `i`. */
#define FOR_EACH_VALUE(T, ADD) \
    do { \
        const gf_vector *input = &call->inputs[0]; \
        const uint32_t *codes = input->data; \
        const T *values = input->dictionary ? input->dictionary->data : input->data; \
        if (input->dictionary) \
            UNROLLED for (size_t i = 0; i < rows; i++) ADD(values[codes[i]]); \
        else \
            UNROLLED for (size_t i = 0; i < rows; i++) ADD(values[i]); \
    } while (0)

/* A signed sum that has wrapped upwards is negative; an unsigned value only ever wraps it upwards. */
#define ADD_INTEGER(value, wrapped_up) \
    do { \
        int64_t *total = &GF_STATE(int64_t, low, slots[i]); \
        if (__builtin_expect(__builtin_add_overflow(*total, value, total), 0)) \
            note_wrap(call, i, wrapped_up); \
    } while (0)
#define ADD_SIGNED(value) ADD_INTEGER((int64_t)(value), *total < 0)
#define ADD_UNSIGNED(value) ADD_INTEGER(value, true)
#define ADD_FLOAT(value) GF_STATE(double, total, slots[i]) += (value)

__attribute__((cold, noinline)) static void note_wrap(const gf_fold_call *call, size_t row, bool upwards)
{
    GF_STATE(int64_t, call->fields[WRAPS], call->slots[row]) += upwards ? 1 : -1;
}

static gf_status add_integers(gf_ctx *ctx, const gf_fold_call *call)
{
    (void)ctx;
    const gf_state_field low = call->fields[LOW];
    const uint32_t *slots = call->slots;
    const size_t rows = call->rows;
    if (call->inputs[0].kind == GF_I32)
        FOR_EACH_VALUE(int32_t, ADD_SIGNED);
    else if (call->inputs[0].kind == GF_I64)
        FOR_EACH_VALUE(int64_t, ADD_SIGNED);
    else
        FOR_EACH_VALUE(uint64_t, ADD_UNSIGNED);
    return GF_OK;
}

/* The high and low halves are added apart, which cannot overflow within a batch. */
#define TOTAL_OF(T) \
    for (size_t i = 0; i < rows; i++) { \
        T value = ((const T *)vector->data)[i] & (valid ? -(T)valid[i] : (T)-1); \
        low += (uint32_t)value; \
        high += (int64_t)(value >> 16 >> 16); \
    }

GF_INLINE __int128 total_of_valid_integers(const gf_vector *vector, const uint8_t *valid, size_t rows)
{
    int64_t low = 0, high = 0;
    if (vector->kind == GF_I32)
        TOTAL_OF(int32_t)
    else if (vector->kind == GF_I64)
        TOTAL_OF(int64_t)
    else
        TOTAL_OF(uint64_t)
    return high * ((__int128)1 << 32) + low;
}

GF_INLINE __int128 total_of_integers(const gf_vector *vector, size_t rows)
{
    return vector->valid ? total_of_valid_integers(vector, vector->valid, rows)
                         : total_of_valid_integers(vector, NULL, rows);
}
GF_PER_CPU(__int128, total_of_integers, (const gf_vector *vector, size_t rows), (vector, rows))

static void add_integers_to_one(gf_cpu cpu, const gf_fold_call *call)
{
    int64_t *low = &GF_STATE(int64_t, call->fields[LOW], call->slots[0]);
    __int128 total = *low + GF_PICK(cpu, total_of_integers)(&call->inputs[0], call->rows);
    *low = (int64_t)total;
    GF_STATE(int64_t, call->fields[WRAPS], call->slots[0]) += (int64_t)((total - *low) >> 64);
}

static gf_status merge_integers(gf_ctx *ctx, const gf_fold_call *call)
{
    const int64_t *wraps = call->inputs[WRAPS].data;
    for (size_t i = 0; i < call->rows; i++)
        if (wraps[i] != 0)
            GF_STATE(int64_t, call->fields[WRAPS], call->slots[i]) += wraps[i];
    return add_integers(ctx, call);
}

static __int128 integer_total(const gf_finish_call *call, size_t slot)
{
    return GF_STATE(int64_t, call->fields[WRAPS], slot) * ((__int128)1 << 64) +
           GF_STATE(int64_t, call->fields[LOW], slot);
}

static gf_status finish_integer_sum(gf_ctx *ctx, const gf_finish_call *call)
{
    bool is_unsigned = call->expr->type.id == GF_TYPE_UINT64;
    for (size_t i = 0; i < call->rows; i++) {
        __int128 total = integer_total(call, i);
        if (is_unsigned ? total != (uint64_t)total : total != (int64_t)total)
            return gf_fail(ctx, GF_COMPUTE,
                           "integer overflow: a sum does not fit in %s; cast its argument to a float",
                           gf_type_name(call->expr->type).text);
        ((uint64_t *)call->result)[i] = (uint64_t)total;
    }
    return GF_OK;
}

static gf_status finish_integer_mean(gf_ctx *ctx, const gf_finish_call *call)
{
    (void)ctx;
    bool is_temporal = call->expr->type.id != GF_TYPE_FLOAT64;
    for (size_t i = 0; i < call->rows; i++) {
        __int128 total = integer_total(call, i);
        int64_t count = (int64_t)GF_MAX(call->counts[i], 1);
        if (is_temporal)
            ((int64_t *)call->result)[i] = (int64_t)((total + (total < 0 ? -count : count) / 2) / count);
        else
            ((double *)call->result)[i] =
                (total == (int64_t)total ? (double)(int64_t)total : (double)total) / (double)count;
    }
    return GF_OK;
}

static gf_status add_floats(gf_ctx *ctx, const gf_fold_call *call)
{
    (void)ctx;
    const gf_state_field total = call->fields[0];
    const uint32_t *slots = call->slots;
    const size_t rows = call->rows;
    FOR_EACH_VALUE(double, ADD_FLOAT);
    return GF_OK;
}

/* The same partial sums at every CPU level, so that all round alike. */
GF_INLINE double total_of_floats(const double *values, const uint8_t *valid, size_t rows)
{
    enum { LANES = 16 };
    double lanes[LANES] = {0}, total = 0;
    uint64_t kept[GF_BATCH_ROWS];
    if (valid) {
        for (size_t i = 0; i < rows; i++)
            kept[i] = ((const uint64_t *)values)[i] & -(uint64_t)valid[i];
        values = (const double *)kept;
    }
    size_t i = 0;
    for (; i + LANES <= rows; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (; i < rows; i++)
        total += values[i];
    for (size_t lane = 0; lane < LANES; lane++)
        total += lanes[lane];
    return total;
}
GF_PER_CPU(double, total_of_floats, (const double *values, const uint8_t *valid, size_t rows),
           (values, valid, rows))

static void add_floats_to_one(gf_cpu cpu, const gf_fold_call *call)
{
    const gf_vector *input = &call->inputs[0];
    GF_STATE(double, call->fields[0], call->slots[0]) +=
        GF_PICK(cpu, total_of_floats)(input->data, input->valid, call->rows);
}

static gf_status finish_float_sum(gf_ctx *ctx, const gf_finish_call *call)
{
    (void)ctx;
    for (size_t i = 0; i < call->rows; i++)
        ((double *)call->result)[i] = GF_STATE(double, call->fields[0], i);
    return GF_OK;
}

static gf_status finish_float_mean(gf_ctx *ctx, const gf_finish_call *call)
{
    (void)ctx;
    for (size_t i = 0; i < call->rows; i++)
        ((double *)call->result)[i] = GF_STATE(double, call->fields[0], i) / (double)call->counts[i];
    return GF_OK;
}

static gf_status bind_sum(gf_ctx *ctx, gf_binding *binding)
{
    gf_type *argument = &binding->arg_types[0];
    if (gf_type_is_float(*argument))
        *argument = GF_TYPE(FLOAT64);
    else if (argument->id == GF_TYPE_UINT32)
        *argument = GF_TYPE(INT64);
    else if (argument->id < GF_TYPE_UINT64 && argument->id != GF_TYPE_INT64)
        *argument = GF_TYPE(INT32);
    else if (!gf_type_is_integer(*argument) && argument->id != GF_TYPE_DURATION)
        return gf_binding_refuse(ctx, binding);
    binding->type = argument->id == GF_TYPE_INT32 ? GF_TYPE(INT64) : *argument;
    return GF_OK;
}

static gf_status bind_mean(gf_ctx *ctx, gf_binding *binding)
{
    gf_type *argument = &binding->arg_types[0];
    if (argument->id == GF_TYPE_DATE)
        *argument = GF_TEMPORAL(TIMESTAMP, MICRO);
    if (argument->unit == GF_UNIT_NONE)
        GF_TRY(bind_sum(ctx, binding));
    binding->type = argument->unit == GF_UNIT_NONE ? GF_TYPE(FLOAT64) : *argument;
    return GF_OK;
}

static bool sum_can_fail(const gf_expr *call)
{
    return !gf_type_is_float(call->type);
}

#define ADDS .adds_values = true, .reads_codes = true
#define ADDS_FLOATS \
    .field_count = 1, .update = add_floats, .update_one = add_floats_to_one, .merge = add_floats, ADDS
#define ADDS_INTEGERS \
    .field_count = 2, .fields[WRAPS] = GF_FIELD_RARE, .update = add_integers, \
    .update_one = add_integers_to_one, .merge = merge_integers, ADDS

static const gf_reducer *sum_reducer(const gf_expr *call)
{
    static const gf_reducer floats = {ADDS_FLOATS, .finish = finish_float_sum};
    static const gf_reducer integers = {ADDS_INTEGERS, .finish = finish_integer_sum};
    return gf_type_is_float(call->args[0]->type) ? &floats : &integers;
}

static const gf_reducer *mean_reducer(const gf_expr *call)
{
    static const gf_reducer floats = {ADDS_FLOATS, .finish = finish_float_mean, .needs_counts = true};
    static const gf_reducer integers = {ADDS_INTEGERS, .finish = finish_integer_mean, .needs_counts = true};
    return gf_type_is_float(call->args[0]->type) ? &floats : &integers;
}

static const gf_function functions[] = {
    {.name = "count",
     .summary = "The number of rows, or of values that are not null.",
     .max_args = 1,
     .shape = GF_REDUCTION,
     .bind = bind_count,
     .reducer = count_reducer},
    {.name = "sum",
     .summary = "The total; null if there are no values.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_REDUCTION,
     .bind = bind_sum,
     .can_fail = sum_can_fail,
     .reducer = sum_reducer},
    {.name = "mean",
     .summary = "The arithmetic mean.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_REDUCTION,
     .bind = bind_mean,
     .reducer = mean_reducer},
};

const gf_function_family gf_sum_functions = {functions, GF_COUNT(functions)};
