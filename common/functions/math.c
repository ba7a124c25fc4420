/* Rounding, roots, powers and logarithms. Floats follow IEEE 754: a value outside the domain gives NaN. */
#include <math.h>

#include "functions/binding.h"
#include "functions/convert.h"
#include "functions/kernel.h"

/* `result_of_x` is an expression of the double `x` and the row `i`. */
#define MAP_ROWS(T, call, result_of_x) \
    do { \
        const T *values = (call)->args[0].data; \
        T *restrict out = (call)->result; \
        for (size_t i = 0, rows = (call)->rows; i < rows; i++) { \
            double x = values[i]; \
            out[i] = (T)(result_of_x); \
        } \
    } while (0)

#define MAP_FLOATS(call, result_of_x) \
    do { \
        if ((call)->args[0].kind == GF_F32) \
            MAP_ROWS(float, call, result_of_x); \
        else \
            MAP_ROWS(double, call, result_of_x); \
    } while (0)

#define FLOAT_KERNEL(name, result_of_x) \
    GF_INLINE gf_status name(gf_ctx *ctx, gf_kernel_call *call) \
    { \
        (void)ctx; \
        MAP_FLOATS(call, result_of_x); \
        return GF_OK; \
    } \
    GF_KERNEL_PER_CPU(name)

/* Equal to round(), in a form that vectorises. The addend is the largest double below one half. */
GF_INLINE double round_half_away(double x)
{
    return trunc(x + copysign(0x1.fffffffffffffp-2, x));
}

FLOAT_KERNEL(round_down, floor(x))
FLOAT_KERNEL(round_up, ceil(x))
FLOAT_KERNEL(round_whole, round_half_away(x))
FLOAT_KERNEL(square_root, sqrt(x))
FLOAT_KERNEL(natural_log, log(x))
FLOAT_KERNEL(common_log, log10(x))
FLOAT_KERNEL(exponential, exp(x))

GF_INLINE gf_status power(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const gf_expr *exponent = call->expr->args[1];
    const double *exponents = call->args[1].data;
    if (exponent->kind == GF_EXPR_LITERAL && exponent->value.f == 2)
        MAP_ROWS(double, call, x *x);
    else
        MAP_ROWS(double, call, pow(x, exponents[i]));
    return GF_OK;
}
GF_KERNEL_PER_CPU(power)

GF_INLINE double upper_half(double x)
{
    double spread = x * (0x1p27 + 1);
    return spread - (spread - x);
}

/* What rounding took from a x b, exactly (Dekker's product): the halves multiply without error. */
GF_INLINE double product_error(double a, double b)
{
    double a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high;
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
}

/* Rounds a magnitude that scaling may have pushed up to a tie: 2.675 is stored just below that, so it must
 * come to 2.67 although 2.675 x 100 gives 267.5. `shortfall` is negative if it was pushed up. */
GF_INLINE double round_scaled(double scaled, double shortfall)
{
    double rounded = round_half_away(scaled);
    double correction = shortfall < 0 ? 1 : 0;
    return rounded - (rounded - scaled == 0.5 ? correction : 0);
}

/* From 2^52 up, a double has no fraction to lose. */
GF_INLINE double round_decimals(double x, double scale)
{
    double scaled = fabs(x) * scale;
    double rounded = round_scaled(scaled, product_error(fabs(x), scale)) / scale;
    return scaled < 0x1p52 ? copysign(rounded, x) : x;
}

static double round_digits(double x, int64_t digits)
{
    double scale = pow(10, fabs((double)digits));
    if (digits >= 0 || !isfinite(x))
        return round_decimals(x, scale);
    if (!isfinite(scale))
        return 0;
    double scaled = fabs(x) / scale;
    return scaled < 0x1p52 ? copysign(round_scaled(scaled, fabs(x) - scaled * scale) * scale, x) : x;
}

static int64_t digits_at(const gf_kernel_call *call, size_t row)
{
    return call->expr->arg_count > 1 ? ((const int64_t *)call->args[1].data)[row] : 0;
}

FLOAT_KERNEL(round_to_digits, round_digits(x, digits_at(call, i)))

GF_INLINE gf_status round_to_prepared_scale(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    double scale = *(const double *)call->prepared;
    MAP_FLOATS(call, round_decimals(x, scale));
    return GF_OK;
}
GF_KERNEL_PER_CPU(round_to_prepared_scale)

static gf_wide round_integer(gf_wide number, int64_t digits)
{
    enum { MAX_INTEGER_DIGITS = 20 };
    gf_wide scale = 1;
    for (int64_t i = GF_MAX(digits, -MAX_INTEGER_DIGITS); i < 0; i++)
        scale *= 10;
    return scale == 1 ? number : (number + (number < 0 ? -scale : scale) / 2) / scale * scale;
}

static gf_status round_integers(gf_ctx *ctx, gf_kernel_call *call)
{
    gf_kind kind = call->args[0].kind;
    for (size_t i = 0; i < call->rows; i++) {
        gf_wide number = gf_value_wide(kind, gf_value_load(kind, call->args[0].data, i));
        gf_value rounded;
        if (!gf_value_from_wide(kind, round_integer(number, digits_at(call, i)), &rounded) &&
            gf_row_matters(call, i))
            return gf_call_fail_overflow(ctx, call, i);
        gf_value_store(kind, rounded, call->result, i);
    }
    return GF_OK;
}

static bool keeps_fixed_decimals(const gf_expr *call)
{
    return call->arg_count > 1 && call->args[1]->kind == GF_EXPR_LITERAL && call->args[1]->value.i >= 0;
}

static gf_status prepare_round(gf_ctx *ctx, const gf_expr *call, gf_arena *arena, const void **out)
{
    if (!keeps_fixed_decimals(call))
        return GF_OK;
    double *scale;
    GF_TRY(GF_ARENA(ctx, arena, &scale, 1));
    *scale = pow(10, (double)call->args[1]->value.i);
    *out = scale;
    return GF_OK;
}

static gf_kernel round_kernel(const gf_expr *call, gf_cpu cpu)
{
    if (gf_type_is_integer(call->type))
        return round_integers;
    if (call->arg_count == 1)
        return round_whole_kernel(call, cpu);
    return keeps_fixed_decimals(call) ? round_to_prepared_scale_kernel(call, cpu)
                                      : round_to_digits_kernel(call, cpu);
}

static bool round_can_fail(const gf_expr *call)
{
    return gf_type_is_integer(call->type) && call->arg_count > 1 && !keeps_fixed_decimals(call);
}

static gf_status bind_round(gf_ctx *ctx, gf_binding *binding)
{
    if (!gf_type_is_numeric(binding->arg_types[0]))
        GF_TRY(gf_bind_argument(ctx, binding, 0, GF_TYPE(FLOAT64)));
    binding->type = binding->arg_types[0];
    return binding->arg_count > 1 ? gf_bind_argument(ctx, binding, 1, GF_TYPE(INT64)) : GF_OK;
}

static gf_status bind_doubles(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(gf_bind_numbers(ctx, binding));
    binding->type = GF_TYPE(FLOAT64);
    for (size_t i = 0; i < binding->arg_count; i++)
        binding->arg_types[i] = binding->type;
    return GF_OK;
}

#define MATH(function_name, count, binder, picker, text) \
    { \
        .name = (function_name), .summary = (text), .min_args = (count), .max_args = (count), \
        .shape = GF_ELEMENTWISE, .bind = (binder), .kernel = (picker) \
    }

static const gf_function functions[] = {
    {.name = "round",
     .summary = "The number rounded, half away from zero, to so many decimals (none by default).",
     .min_args = 1,
     .max_args = 2,
     .shape = GF_ELEMENTWISE,
     .bind = bind_round,
     .can_fail = round_can_fail,
     .kernel = round_kernel,
     .prepare = prepare_round},
    MATH("floor", 1, gf_bind_floats, round_down_kernel, "The nearest whole number at or below, as a float."),
    MATH("ceil", 1, gf_bind_floats, round_up_kernel, "The nearest whole number at or above, as a float."),
    MATH("sqrt", 1, bind_doubles, square_root_kernel, "The square root."),
    MATH("pow", 2, bind_doubles, power_kernel, "a to the power of b."),
    MATH("ln", 1, bind_doubles, natural_log_kernel, "The natural logarithm."),
    MATH("log10", 1, bind_doubles, common_log_kernel, "The logarithm to base 10."),
    MATH("exp", 1, bind_doubles, exponential_kernel, "e to the power of the number."),
};

const gf_function_family gf_math_functions = {functions, GF_COUNT(functions)};
