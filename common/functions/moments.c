/* Variance and correlation. States hold means and sums of deviations from them, which stay accurate where
 * sums of squares cancel. A row is merged as a state of one row, so each formula stands once. */
#include <math.h>

#include "functions/reducer.h"

enum { WEIGHT, MEAN_X, SQUARES_X, MEAN_Y, SQUARES_Y, PRODUCTS, FIELD_COUNT };

GF_INLINE void absorb(double *state, const double *other, bool paired)
{
    double weight = state[WEIGHT] + other[WEIGHT], share = other[WEIGHT] / weight,
           cross = state[WEIGHT] * share;
    double dx = other[MEAN_X] - state[MEAN_X];
    state[WEIGHT] = weight;
    state[MEAN_X] += dx * share;
    state[SQUARES_X] += other[SQUARES_X] + dx * cross * dx;
    if (!paired)
        return;
    double dy = other[MEAN_Y] - state[MEAN_Y];
    state[MEAN_Y] += dy * share;
    state[SQUARES_Y] += other[SQUARES_Y] + dy * cross * dy;
    state[PRODUCTS] += other[PRODUCTS] + dx * cross * dy;
}

GF_INLINE void absorb_rows(const gf_fold_call *call, bool paired)
{
    /* Unlike zero, negative zero changes nothing that it is added to, so the compiler leaves it out. */
    const double none = -0.0, *x = call->inputs[0].data, *y = call->inputs[paired].data;
    const gf_state_field states = call->fields[0];
    const uint32_t *slots = call->slots;
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        absorb(&GF_STATE(double, states, slots[i]), (double[]){1, x[i], none, y[i], none, none}, paired);
}

static gf_status update_moments(gf_ctx *ctx, const gf_fold_call *call)
{
    (void)ctx;
    if (call->expr->arg_count == 2)
        absorb_rows(call, true);
    else
        absorb_rows(call, false);
    return GF_OK;
}

static gf_status merge_moments(gf_ctx *ctx, const gf_fold_call *call)
{
    (void)ctx;
    bool paired = call->expr->arg_count == 2;
    for (size_t i = 0; i < call->rows; i++) {
        double other[FIELD_COUNT] = {0};
        for (size_t f = 0; f < (paired ? FIELD_COUNT : MEAN_Y); f++)
            other[f] = ((const double *)call->inputs[f].data)[i];
        if (other[WEIGHT] > 0)
            absorb(&GF_STATE(double, call->fields[0], call->slots[i]), other, paired);
    }
    return GF_OK;
}

static void finish_spread(const gf_finish_call *call, uint64_t lost_degrees, bool root)
{
    for (size_t i = 0; i < call->rows; i++) {
        call->valid[i] = call->counts[i] > lost_degrees;
        double variance =
            GF_STATE(double, call->fields[SQUARES_X], i) / (double)(call->counts[i] - lost_degrees);
        /* An infinite value gives infinity or NaN by the order of the rows; the answer must not. */
        if (!isfinite(GF_STATE(double, call->fields[MEAN_X], i)))
            variance = NAN;
        ((double *)call->result)[i] = root ? sqrt(variance) : variance;
    }
}

#define SPREAD(name, lost_degrees, root) \
    static gf_status finish_##name(gf_ctx *ctx, const gf_finish_call *call) \
    { \
        (void)ctx; \
        finish_spread(call, lost_degrees, root); \
        return GF_OK; \
    } \
    static const gf_reducer *name##_reducer(const gf_expr *call) \
    { \
        (void)call; \
        static const gf_reducer reducer = {MEAN_Y,        {GF_FIELD_WORD}, update_moments, \
                                           merge_moments, finish_##name,   .needs_counts = true}; \
        return &reducer; \
    }

SPREAD(variance, 1, false)
SPREAD(stddev, 1, true)
SPREAD(variance_pop, 0, false)
SPREAD(stddev_pop, 0, true)

static gf_status finish_correlation(gf_ctx *ctx, const gf_finish_call *call)
{
    (void)ctx;
    for (size_t i = 0; i < call->rows; i++) {
        double spread = sqrt(GF_STATE(double, call->fields[SQUARES_X], i)) *
                        sqrt(GF_STATE(double, call->fields[SQUARES_Y], i));
        ((double *)call->result)[i] = GF_STATE(double, call->fields[PRODUCTS], i) / spread;
    }
    return GF_OK;
}

static const gf_reducer *corr_reducer(const gf_expr *call)
{
    (void)call;
    static const gf_reducer reducer = {
        FIELD_COUNT, {GF_FIELD_WORD}, update_moments, merge_moments, finish_correlation};
    return &reducer;
}

static gf_status bind_moments(gf_ctx *ctx, gf_binding *binding)
{
    binding->type = GF_TYPE(FLOAT64);
    for (size_t i = 0; i < binding->arg_count; i++) {
        if (!gf_type_is_numeric(binding->arg_types[i]) && binding->arg_types[i].id != GF_TYPE_NULL)
            return gf_binding_refuse(ctx, binding);
        binding->arg_types[i] = binding->type;
    }
    return GF_OK;
}

#define MOMENT(id, arity, text) \
    { \
        .name = #id, .summary = (text), .min_args = (arity), .max_args = (arity), .shape = GF_REDUCTION, \
        .bind = bind_moments, .reducer = id##_reducer \
    }

static const gf_function functions[] = {
    MOMENT(variance, 1, "The sample variance."),
    MOMENT(stddev, 1, "The sample standard deviation."),
    MOMENT(variance_pop, 1, "The population variance."),
    MOMENT(stddev_pop, 1, "The population standard deviation."),
    MOMENT(corr, 2, "Pearson's correlation, over the rows where neither value is null."),
};

const gf_function_family gf_moment_functions = {functions, GF_COUNT(functions)};
