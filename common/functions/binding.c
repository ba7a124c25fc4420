#include "functions/binding.h"

#include "functions/convert.h"

/* A message stays readable however long the argument list is. */
enum { MAX_TYPES_LISTED = 8 };

gf_status gf_binding_refuse(gf_ctx *ctx, const gf_binding *binding)
{
    GF_AUTO_TEXT gf_text types = {0};
    for (size_t i = 0; i < GF_MIN(binding->arg_count, MAX_TYPES_LISTED); i++)
        GF_TRY(gf_text_printf(ctx, &types, "%s%s", i ? ", " : "", gf_type_name(binding->args[i]->type).text));
    return gf_fail(ctx, GF_INVALID, "%s does not take arguments of type (%s%s)", binding->function->name,
                   types.data ? types.data : "", binding->arg_count > MAX_TYPES_LISTED ? ", ..." : "");
}

static bool is_untyped_text(const gf_expr *arg)
{
    return arg->untyped && arg->type.id == GF_TYPE_STRING;
}

bool gf_binding_is_untyped_text(const gf_binding *binding, size_t index)
{
    return is_untyped_text(binding->args[index]);
}

static bool survives_round_trip(gf_type from, gf_type to, gf_value value)
{
    gf_value there, back;
    return gf_can_convert(from, to) && gf_can_convert(to, from) &&
           gf_value_convert(from, to, value, &there) && gf_value_convert(to, from, there, &back) &&
           !gf_value_compare(gf_type_kind(from), &value, &back);
}

/* The type to read untyped text as: its neighbour's, unless that would drop a time of day or some digits. */
static gf_type type_for_text(gf_value text, gf_type neighbour)
{
    if (neighbour.id != GF_TYPE_DATE && neighbour.unit != GF_UNIT_MILLI)
        return neighbour;
    gf_type finer = neighbour;
    finer.id = neighbour.id == GF_TYPE_DATE ? GF_TYPE_TIMESTAMP : neighbour.id;
    finer.unit = GF_UNIT_MICRO;
    gf_value value;
    bool loses = gf_value_convert(GF_TYPE(STRING), finer, text, &value) &&
                 !survives_round_trip(finer, neighbour, value);
    return loses ? finer : neighbour;
}

static bool literal_fits(const gf_expr *literal, gf_type type, bool comparing)
{
    gf_value converted;
    if (literal->value.is_null)
        return literal->untyped && type.id != GF_TYPE_NULL;
    /* As in DuckDB, 0.1 beside a float32 means the nearest float32. */
    if (literal->untyped && gf_type_is_numeric(literal->type) && gf_type_is_float(type))
        return gf_value_convert(literal->type, type, literal->value, &converted);
    if (gf_type_kind(literal->type) == GF_STR || gf_type_kind(type) == GF_STR)
        return false;
    if (!comparing && !(gf_type_is_integer(literal->type) && gf_type_is_integer(type)))
        return false;
    return survives_round_trip(literal->type, type, literal->value);
}

static bool widen(gf_type *type, gf_type other)
{
    /* Beside an instant, a local time is read in the instant's zone. */
    if (type->id == GF_TYPE_TIMESTAMP && other.id == GF_TYPE_TIMESTAMP) {
        uint8_t unit = GF_MAX(type->unit, other.unit);
        *type = type->zone[0] ? *type : other;
        type->unit = unit;
        return true;
    }
    /* No integer type holds both uint64 and a signed type. A checked cast to int64 is exact or fails, where a
     * float would round silently. */
    bool integers = gf_type_is_integer(*type) && gf_type_is_integer(other);
    bool found = gf_type_common(*type, other, type);
    if (integers && !(found && gf_type_is_integer(*type)))
        *type = GF_TYPE(INT64);
    return found || integers;
}

/* The order in which arguments have their say in the common type. */
typedef enum { SAY_FIRST, SAY_AS_LITERAL, SAY_AS_UNTYPED, SAY_AS_TEXT, SAY_COUNT } say;

static say say_of(const gf_expr *arg, bool comparing)
{
    if (arg->untyped)
        return is_untyped_text(arg) ? SAY_AS_TEXT : SAY_AS_UNTYPED;
    return comparing && arg->kind == GF_EXPR_LITERAL ? SAY_AS_LITERAL : SAY_FIRST;
}

static bool admit(const gf_expr *arg, bool comparing, gf_type *common)
{
    say turn = say_of(arg, comparing);
    if (turn == SAY_AS_TEXT && common->id != GF_TYPE_NULL) {
        *common = arg->value.is_null ? *common : type_for_text(arg->value, *common);
        return true;
    }
    return (turn != SAY_FIRST && literal_fits(arg, *common, comparing)) || widen(common, arg->type);
}

static gf_status unify(gf_ctx *ctx, gf_binding *binding, bool (*chosen)(size_t, size_t), bool comparing)
{
    size_t count = binding->arg_count;
    gf_type common = GF_TYPE(NULL);
    for (say turn = SAY_FIRST; turn < SAY_COUNT; turn++) {
        for (size_t i = 0; i < count; i++) {
            const gf_expr *arg = binding->args[i];
            if ((!chosen || chosen(i, count)) && say_of(arg, comparing) == turn &&
                !admit(arg, comparing, &common))
                return gf_binding_refuse(ctx, binding);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!chosen || chosen(i, count))
            binding->arg_types[i] = common;
    binding->type = common;
    return GF_OK;
}

gf_status gf_bind_common_among(gf_ctx *ctx, gf_binding *binding, bool (*chosen)(size_t index, size_t count))
{
    return unify(ctx, binding, chosen, false);
}

gf_status gf_bind_common(gf_ctx *ctx, gf_binding *binding)
{
    return unify(ctx, binding, NULL, false);
}

static void assign_all(gf_binding *binding, gf_type type)
{
    for (size_t i = 0; i < binding->arg_count; i++)
        binding->arg_types[i] = type;
    binding->type = type;
}

gf_status gf_bind_numbers(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(gf_bind_common(ctx, binding));
    if (binding->type.id == GF_TYPE_NULL)
        assign_all(binding, GF_TYPE(INT64));
    return gf_type_is_numeric(binding->type) ? GF_OK : gf_binding_refuse(ctx, binding);
}

gf_status gf_bind_floats(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(gf_bind_numbers(ctx, binding));
    if (!gf_type_is_float(binding->type))
        assign_all(binding, GF_TYPE(FLOAT64));
    return GF_OK;
}

gf_status gf_bind_comparison(gf_ctx *ctx, gf_binding *binding)
{
    GF_TRY(unify(ctx, binding, NULL, true));
    /* The kernels compare int64 with uint64 exactly, so there is no need for a cast that could fail. */
    for (size_t i = 0; binding->type.id == GF_TYPE_INT64 && i < binding->arg_count; i++) {
        const gf_expr *arg = binding->args[i];
        bool fits = arg->kind == GF_EXPR_LITERAL && (arg->value.is_null || arg->value.u <= INT64_MAX);
        if (arg->type.id == GF_TYPE_UINT64 && !fits)
            binding->arg_types[i] = arg->type;
    }
    binding->type = GF_TYPE(BOOL);
    return GF_OK;
}

gf_status gf_bind_argument(gf_ctx *ctx, gf_binding *binding, size_t index, gf_type type)
{
    gf_type given = binding->args[index]->type;
    if (!gf_type_equal(given, type) && given.id != GF_TYPE_NULL &&
        !gf_binding_is_untyped_text(binding, index) &&
        !(gf_type_is_integer(given) && gf_type_is_integer(type)))
        return gf_binding_refuse(ctx, binding);
    binding->arg_types[index] = type;
    return GF_OK;
}

gf_status gf_bind_signature(gf_ctx *ctx, gf_binding *binding, gf_type arguments, gf_type result)
{
    for (size_t i = 0; i < binding->arg_count; i++)
        GF_TRY(gf_bind_argument(ctx, binding, i, arguments));
    binding->type = result;
    return GF_OK;
}
