/* Arithmetic operators on numbers, dates, timestamps and durations. */
#include "functions/arithmetic_loops.h"
#include "functions/binding.h"
#include "functions/compare.h"
#include "functions/kernel.h"

static gf_status run(gf_ctx *ctx, gf_kernel_call *call, gf_operation operation)
{
    gf_kind kind = call->args[0].kind;
    gf_arithmetic_loop loop = gf_arithmetic_loop_for(operation, kind, ctx->cpu);
    const char *left = call->args[0].data, *right = call->args[call->expr->arg_count - 1].data;
    if (!loop(left, right, call->rows, call->result))
        return GF_OK;
    /* The overflow may have been in a row that is null or not needed. */
    for (size_t i = 0, at = 0; i < call->rows; i++, at += gf_kind_bytes(kind))
        if (gf_row_matters(call, i) && loop(left + at, right + at, 1, (char *)call->result + at))
            return gf_call_fail_overflow(ctx, call, i);
    return GF_OK;
}

static gf_status run_division(gf_ctx *ctx, gf_kernel_call *call, gf_operation operation)
{
    const gf_expr *divisor = call->expr->args[1];
    if (gf_type_is_integer(divisor->type) && (divisor->kind != GF_EXPR_LITERAL || divisor->value.u == 0)) {
        gf_vector zero = {.kind = call->args[1].kind, .data = &(uint64_t){0}};
        uint8_t *nonzero;
        GF_TRY(GF_ARENA(ctx, call->scratch, &nonzero, call->rows));
        gf_compare(ctx->cpu, GF_ROLE_NOT_EQUAL, &call->args[1], &zero, true, call->rows, nonzero);
        GF_TRY(gf_call_restrict_validity(ctx, call, nonzero));
    }
    return run(ctx, call, operation);
}

#define OPERATOR(name, runner, operation) \
    static gf_status name(gf_ctx *ctx, gf_kernel_call *call) \
    { \
        return runner(ctx, call, operation); \
    } \
    GF_ONLY_KERNEL(name)

OPERATOR(add, run, GF_ADD)
OPERATOR(subtract, run, GF_SUBTRACT)
OPERATOR(multiply, run, GF_MULTIPLY)
OPERATOR(divide, run, GF_DIVIDE)
OPERATOR(quotient, run_division, GF_QUOTIENT)
OPERATOR(modulo, run_division, GF_REMAINDER)
OPERATOR(negate, run, GF_NEGATE)
OPERATOR(absolute, run, GF_ABS)

static gf_status days_between(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const int32_t *later = call->args[0].data, *earlier = call->args[1].data;
    int64_t *restrict out = call->result;
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        out[i] = (int64_t)later[i] - earlier[i];
    return GF_OK;
}

static gf_kernel difference_kernel(const gf_expr *call, gf_cpu cpu)
{
    return call->args[1]->type.id == GF_TYPE_DATE ? days_between : subtract_kernel(call, cpu);
}

static bool is_moment(gf_type type)
{
    return type.id == GF_TYPE_DATE || type.id == GF_TYPE_TIMESTAMP;
}

/* The argument at `index` is a date or a timestamp, and the other says how far to move it. */
static gf_status bind_shift(gf_ctx *ctx, gf_binding *binding, size_t index)
{
    gf_type *moment = &binding->arg_types[index], *distance = &binding->arg_types[1 - index];
    if (moment->id == GF_TYPE_DATE && (gf_type_is_integer(*distance) || distance->id == GF_TYPE_NULL)) {
        *distance = GF_TYPE(INT32);
    } else {
        if (distance->id != GF_TYPE_DURATION)
            GF_TRY(gf_bind_argument(ctx, binding, 1 - index, GF_TEMPORAL(DURATION, MICRO)));
        moment->id = GF_TYPE_TIMESTAMP;
        moment->unit = distance->unit = GF_MAX(moment->unit, distance->unit);
    }
    binding->type = *moment;
    return GF_OK;
}

static gf_status bind_numbers_or_durations(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(gf_bind_common(ctx, binding));
    return binding->type.id == GF_TYPE_DURATION ? GF_OK : gf_bind_numbers(ctx, binding);
}

static gf_status bind_add(gf_ctx *ctx, gf_binding *binding)
{
    for (size_t i = 0; i < 2; i++)
        if (is_moment(binding->arg_types[i]))
            return bind_shift(ctx, binding, i);
    return bind_numbers_or_durations(ctx, binding);
}

static gf_status bind_subtract(gf_ctx *ctx, gf_binding *binding)
{
    if (!is_moment(binding->arg_types[0]) && !is_moment(binding->arg_types[1]))
        return bind_numbers_or_durations(ctx, binding);
    if (!is_moment(binding->arg_types[1]) && !gf_binding_is_untyped_text(binding, 1))
        return bind_shift(ctx, binding, 0);
    GF_TRY(gf_bind_common(ctx, binding));
    gf_type elapsed = {.id = GF_TYPE_DURATION, .unit = binding->type.unit};
    binding->type = binding->type.id == GF_TYPE_DATE ? GF_TYPE(INT64) : elapsed;
    return GF_OK;
}

static gf_status bind_multiply(gf_ctx *ctx, gf_binding *binding)
{
    for (size_t i = 0; i < 2; i++) {
        if (binding->arg_types[i].id == GF_TYPE_DURATION) {
            binding->type = binding->arg_types[i];
            return gf_bind_argument(ctx, binding, 1 - i, GF_TYPE(INT64));
        }
    }
    return gf_bind_numbers(ctx, binding);
}

static bool quotient_can_fail(const gf_expr *call)
{
    const gf_expr *divisor = call->args[1];
    return gf_kind_is_signed(gf_type_kind(call->type)) &&
           (divisor->kind != GF_EXPR_LITERAL || divisor->value.i == -1);
}

#define ARITY(count) .min_args = (count), .max_args = (count), .shape = GF_ELEMENTWISE

static const gf_function functions[] = {
    {.name = "add",
     .summary =
         "The sum of numbers or durations; a date or timestamp moved by a duration; a date moved by days.",
     .symbol = "+",
     ARITY(2),
     .bind = bind_add,
     .can_fail = gf_unless_float,
     .kernel = add_kernel},
    {.name = "subtract",
     .summary = "The reverse of add; the duration between timestamps; the days between dates.",
     .symbol = "-",
     ARITY(2),
     .bind = bind_subtract,
     .can_fail = gf_unless_float,
     .kernel = difference_kernel},
    {.name = "multiply",
     .summary = "The product of numbers, or of a duration and an integer.",
     .symbol = "*",
     ARITY(2),
     .bind = bind_multiply,
     .can_fail = gf_unless_float,
     .kernel = multiply_kernel},
    {.name = "divide",
     .summary = "The quotient, as a float.",
     .symbol = "/",
     ARITY(2),
     .bind = gf_bind_floats,
     .kernel = divide_kernel},
    {.name = "integer_divide",
     .summary = "The quotient, truncated towards zero; null for an integer divisor of zero.",
     .symbol = "//",
     ARITY(2),
     .bind = gf_bind_numbers,
     .can_fail = quotient_can_fail,
     .kernel = quotient_kernel},
    {.name = "remainder",
     .summary = "What integer_divide leaves, with the sign of the dividend.",
     .symbol = "%",
     ARITY(2),
     .bind = gf_bind_numbers,
     .kernel = modulo_kernel},
    {.name = "negate",
     .summary = "The number or duration with the opposite sign.",
     .symbol = "-",
     ARITY(1),
     .bind = bind_numbers_or_durations,
     .can_fail = gf_unless_float,
     .kernel = negate_kernel},
    {.name = "abs",
     .summary = "The magnitude of a number or duration.",
     ARITY(1),
     .bind = bind_numbers_or_durations,
     .can_fail = gf_unless_float,
     .kernel = absolute_kernel},
};

const gf_function_family gf_arithmetic_functions = {functions, GF_COUNT(functions)};
