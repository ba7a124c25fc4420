/* Reductions that need each distinct value of a group: exact quantiles and distinct counts. */
#include <math.h>

#include "column/order.h"
#include "functions/reducer.h"

/* Moves the values whose keys are at most `limit` to the front, without branching on them. Returns their
 * number, and their weight through `weight`. */
static size_t split(gf_weighted *values, size_t count, uint64_t limit, uint64_t *weight)
{
    size_t front = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        gf_weighted value = values[i];
        uint64_t belongs = value.key <= limit;
        values[i] = values[front];
        values[front] = value;
        front += belongs;
        total += value.weight & -belongs;
    }
    *weight = total;
    return front;
}

/* The median of three pseudo-random keys, so that no arrangement of the input is slow. */
static uint64_t choose_pivot(const gf_weighted *values, size_t count, uint64_t *seed)
{
    uint64_t keys[3];
    for (size_t i = 0; i < GF_COUNT(keys); i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        keys[i] = values[(size_t)(((unsigned __int128)*seed * count) >> 64)].key;
    }
    return GF_MAX(GF_MIN(keys[0], keys[1]), GF_MIN(GF_MAX(keys[0], keys[1]), keys[2]));
}

/* The keys of the rows at `rank` and just after it, counting from zero. */
static gf_key_bounds select_pair(gf_weighted *values, size_t count, uint64_t rank)
{
    size_t rejected_above = 0; /* how many values after the range were last split off */
    for (uint64_t seed = count;;) {
        uint64_t pivot = choose_pivot(values, count, &seed), weight = 0;
        size_t front = split(values, count, pivot, &weight);
        if (front == count) { /* the pivot is the greatest, so its copies are set apart instead */
            uint64_t all = weight;
            weight = 0;
            front = pivot > 0 ? split(values, count, pivot - 1, &weight) : 0;
            if (rank >= weight) {
                uint64_t next = rank + 1 < all || !rejected_above ? pivot : UINT64_MAX;
                for (size_t i = 0; next != pivot && i < rejected_above; i++)
                    next = GF_MIN(next, values[count + i].key);
                return (gf_key_bounds){pivot, next};
            }
        }
        if (rank < weight) {
            rejected_above = count - front;
            count = front;
        } else {
            values += front;
            count -= front;
            rank -= weight;
        }
    }
}

double gf_quantile_fraction(const gf_expr *call)
{
    return call->arg_count > 1 ? call->args[1]->value.f : 0.5;
}

static uint64_t total_weight(const gf_weighted *values, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i].weight;
    return total;
}

static gf_value pick_interpolated(const gf_expr *call, gf_weighted *values, size_t count)
{
    double position = gf_quantile_fraction(call) * (double)(total_weight(values, count) - 1);
    double part = position - floor(position);
    gf_key_bounds pair = select_pair(values, count, (uint64_t)position);
    gf_kind kind = gf_type_kind(call->type);
    gf_value low = gf_order_key_value(kind, pair.low), high = gf_order_key_value(kind, pair.high);
    if (part == 0 || pair.low == pair.high)
        return low;
    if (kind != GF_F64)
        return (gf_value){.u = low.u + (uint64_t)roundl((long double)(high.u - low.u) * part)};
    double gap = high.f - low.f;
    return (gf_value){.f = isfinite(gap) ? low.f + gap * part : low.f * (1 - part) + high.f * part};
}

static gf_value pick_discrete(const gf_expr *call, gf_weighted *values, size_t count)
{
    double total = (double)total_weight(values, count);
    double rank = fmax(total - floor(total - gf_quantile_fraction(call) * total), 1) - 1;
    return gf_order_key_value(gf_type_kind(call->type), select_pair(values, count, (uint64_t)rank).low);
}

static gf_status bind_fraction(gf_ctx *ctx, gf_binding *binding)
{
    if (gf_type_kind(binding->arg_types[0]) == GF_STR)
        return gf_binding_refuse(ctx, binding);
    if (binding->arg_count == 1)
        return GF_OK;
    const gf_expr *literal = binding->args[1];
    bool is_number =
        literal->kind == GF_EXPR_LITERAL && gf_type_is_numeric(literal->type) && !literal->value.is_null;
    double fraction = gf_type_is_float(literal->type) ? literal->value.f : (double)literal->value.i;
    if (!is_number || !(fraction >= 0 && fraction <= 1))
        return gf_fail(ctx, GF_INVALID, "%s needs a constant between 0 and 1 as its second argument",
                       binding->function->name);
    binding->arg_types[1] = GF_TYPE(FLOAT64);
    return GF_OK;
}

static gf_status bind_interpolated(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(bind_fraction(ctx, binding));
    gf_type *argument = &binding->arg_types[0];
    if (argument->id == GF_TYPE_DATE)
        *argument = GF_TEMPORAL(TIMESTAMP, MICRO);
    else if (argument->unit == GF_UNIT_NONE)
        *argument = GF_TYPE(FLOAT64);
    binding->type = *argument;
    return GF_OK;
}

static gf_status bind_discrete(gf_ctx *ctx, gf_binding *binding)
{
    binding->type = binding->arg_types[0];
    return bind_fraction(ctx, binding);
}

static gf_status bind_distinct(gf_ctx *ctx, gf_binding *binding)
{
    (void)ctx;
    binding->type = GF_TYPE(INT64);
    return GF_OK;
}

static const gf_reducer *interpolated_reducer(const gf_expr *call)
{
    (void)call;
    static const gf_reducer reducer = {.pick = pick_interpolated};
    return &reducer;
}

static const gf_reducer *discrete_reducer(const gf_expr *call)
{
    (void)call;
    static const gf_reducer reducer = {.pick = pick_discrete};
    return &reducer;
}

static const gf_reducer *distinct_reducer(const gf_expr *call)
{
    (void)call;
    static const gf_reducer reducer = {.distinct = true};
    return &reducer;
}

static const gf_function functions[] = {
    {.name = "count_distinct",
     .summary = "The number of different values, without null.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_SELECTION,
     .bind = bind_distinct,
     .reducer = distinct_reducer},
    {.name = "median",
     .summary = "The exact median.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_SELECTION,
     .bind = bind_interpolated,
     .reducer = interpolated_reducer},
    {.name = "quantile",
     .summary = "The exact quantile at a fraction, interpolated between neighbours.",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_SELECTION,
     .bind = bind_interpolated,
     .reducer = interpolated_reducer},
    {.name = "quantile_discrete",
     .summary = "The least value that at least this fraction of the values do not exceed.",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_SELECTION,
     .bind = bind_discrete,
     .reducer = discrete_reducer},
};

const gf_function_family gf_selection_functions = {functions, GF_COUNT(functions)};
