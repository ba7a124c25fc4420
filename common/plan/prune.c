/* Evaluates a predicate over ranges of values instead of values. Whatever is not understood may be anything.
 */
#include "plan/prune.h"

#include "functions/function.h"

/* Shared subtrees are walked once a use, so the walk gives up after this many steps. */
enum { MAX_STEPS = 1 << 16 };

enum { SECONDS_PER_DAY = 86400 };

typedef struct {
    gf_statistics_lookup lookup;
    void *source;
    bool follows_nulls; /* through functions of which nothing else is known */
    size_t steps;
} predicate_walk;

static bool gives_up(predicate_walk *walk, const gf_expr *expr)
{
    if (walk->steps > MAX_STEPS)
        return true;
    walk->steps += 1 + expr->arg_count;
    return false;
}

/* What an expression may be over the rows. A bound that is not known is null. */
typedef struct {
    gf_value min, max;
    bool may_be_null, may_be_valid;
} value_range;

static const value_range any_value = {{.is_null = true}, {.is_null = true}, true, true};

static value_range column_range(const predicate_walk *walk, const gf_expr *column)
{
    gf_statistics known;
    if (!walk->lookup(walk->source, column->name, column->type, &known))
        return any_value;
    bool all_null = known.null_count >= 0 && (uint64_t)known.null_count == known.rows;
    return (value_range){known.min, known.max, known.null_count != 0, !all_null};
}

static value_range literal_range(const gf_expr *literal)
{
    gf_value value = literal->value;
    if (literal->type.id == GF_TYPE_FLOAT32 && !value.is_null)
        value.f = (float)value.f; /* as kernels see it */
    return (value_range){value, value, value.is_null, !value.is_null};
}

/* Whether every value converts, and none overtakes another. Rounding to float64 may make neighbours equal,
 * but it rounds the bounds in the same way. */
static bool widens_number(gf_type from, gf_type to)
{
    if (!gf_type_is_numeric(from) || !gf_type_is_numeric(to))
        return false;
    gf_kind narrow = gf_type_kind(from);
    gf_kind wide = gf_type_kind(to);
    if (wide == GF_F64)
        return true;
    bool loses_sign = gf_kind_is_signed(narrow) && gf_kind_is_integer(wide) && !gf_kind_is_signed(wide);
    return gf_kind_is_integer(narrow) && gf_kind_bytes(narrow) < gf_kind_bytes(wide) && !loses_sign;
}

static gf_value widen_number(gf_value bound, gf_kind from, gf_kind to)
{
    if (!bound.is_null && gf_kind_is_integer(from) && gf_kind_is_float(to))
        bound.f = gf_kind_is_signed(from) ? (double)bound.i : (double)bound.u;
    return bound;
}

static bool counts_from_utc(gf_type type)
{
    return type.zone[0] == '\0' || strcmp(type.zone, "UTC") == 0;
}

/* What a cast to a finer unit of time multiplies by, or 0 for any other cast. */
static int64_t time_factor(gf_type from, gf_type to)
{
    if (to.unit == GF_UNIT_NONE || !counts_from_utc(from) || !counts_from_utc(to))
        return 0;
    if (from.id == GF_TYPE_DATE && to.id == GF_TYPE_TIMESTAMP)
        return SECONDS_PER_DAY * gf_unit_per_second(to.unit);
    return from.id == to.id ? gf_unit_per_second(to.unit) / gf_unit_per_second(from.unit) : 0;
}

static gf_value scale(gf_value bound, int64_t factor)
{
    bound.is_null = bound.is_null || __builtin_mul_overflow(bound.i, factor, &bound.i);
    return bound;
}

static value_range cast_range(value_range range, gf_type from, gf_type to)
{
    if (widens_number(from, to)) {
        range.min = widen_number(range.min, gf_type_kind(from), gf_type_kind(to));
        range.max = widen_number(range.max, gf_type_kind(from), gf_type_kind(to));
        return range;
    }
    int64_t factor = time_factor(from, to);
    if (factor == 0)
        return (value_range){any_value.min, any_value.max, true, range.may_be_valid};
    range.min = scale(range.min, factor);
    range.max = scale(range.max, factor);
    range.may_be_null |= range.min.is_null || range.max.is_null; /* a lenient cast that overflows */
    return range;
}

static value_range range_of(predicate_walk *walk, const gf_expr *expr)
{
    if (expr->kind == GF_EXPR_COLUMN)
        return column_range(walk, expr);
    if (expr->kind == GF_EXPR_LITERAL)
        return literal_range(expr);
    if (expr->kind != GF_EXPR_CALL || gives_up(walk, expr))
        return any_value;
    if (expr->function->role == GF_ROLE_CAST)
        return cast_range(range_of(walk, expr->args[0]), expr->args[0]->type, expr->type);
    value_range range = any_value;
    if (walk->follows_nulls && !(expr->function->flags & GF_SEES_NULLS))
        for (size_t i = 0; i < expr->arg_count && range.may_be_valid; i++)
            range.may_be_valid = range_of(walk, expr->args[i]).may_be_valid;
    return range;
}

/* Whether some value of `a` may be below, or with `or_equal` no greater than, some value of `b`. */
static bool may_precede(gf_kind kind, const value_range *a, const value_range *b, bool or_equal)
{
    if (!a->may_be_valid || !b->may_be_valid)
        return false;
    if (a->min.is_null || b->max.is_null)
        return true;
    int order = gf_value_compare(kind, &a->min, &b->max);
    return or_equal ? order <= 0 : order < 0;
}

/* The engine's order is total, NaN included, so a comparison is false exactly when its opposite is true. */
static bool comparison_may_be(gf_role role, gf_kind kind, const value_range *a, const value_range *b,
                              bool outcome)
{
    switch (role) {
    case GF_ROLE_LESS:
        return outcome ? may_precede(kind, a, b, false) : may_precede(kind, b, a, true);
    case GF_ROLE_GREATER:
        return comparison_may_be(GF_ROLE_LESS, kind, b, a, outcome);
    case GF_ROLE_GREATER_EQUAL:
        return comparison_may_be(GF_ROLE_LESS, kind, a, b, !outcome);
    case GF_ROLE_LESS_EQUAL:
        return comparison_may_be(GF_ROLE_LESS, kind, b, a, !outcome);
    case GF_ROLE_NOT_EQUAL:
        return comparison_may_be(GF_ROLE_EQUAL, kind, a, b, !outcome);
    default:
        if (outcome)
            return may_precede(kind, a, b, true) && may_precede(kind, b, a, true);
        return may_precede(kind, a, b, false) || may_precede(kind, b, a, false);
    }
}

/* Compares the first argument with each of the others and ORs the results, which is both a comparison of
 * two arguments and, with GF_ROLE_EQUAL, a membership test. */
static bool any_comparison_may_be(predicate_walk *walk, const gf_expr *call, gf_role role, bool outcome)
{
    gf_type type = call->args[0]->type;
    value_range first = range_of(walk, call->args[0]);
    for (size_t i = 1; i < call->arg_count; i++) {
        if (!gf_type_equal(type, call->args[i]->type))
            return true;
        value_range other = range_of(walk, call->args[i]);
        if (comparison_may_be(role, gf_type_kind(type), &first, &other, outcome) == outcome)
            return outcome;
    }
    return !outcome;
}

static bool boolean_may_be(value_range range, bool outcome)
{
    gf_value bound = outcome ? range.max : range.min;
    return range.may_be_valid && (bound.is_null || (bound.u != 0) == outcome);
}

static bool may_be(predicate_walk *walk, const gf_expr *expr, bool outcome);

/* One argument is enough to make an OR true or an AND false; the other outcome takes them all. */
static bool junction_may_be(predicate_walk *walk, const gf_expr *call, bool outcome)
{
    bool one_is_enough = (call->function->role == GF_ROLE_OR) == outcome;
    for (size_t i = 0; i < call->arg_count; i++)
        if (may_be(walk, call->args[i], outcome) == one_is_enough)
            return one_is_enough;
    return !one_is_enough;
}

/* Whether some row may give `outcome`. Null is neither outcome. */
static bool may_be(predicate_walk *walk, const gf_expr *expr, bool outcome)
{
    if (gives_up(walk, expr))
        return true;
    gf_role role = expr->kind == GF_EXPR_CALL ? expr->function->role : GF_ROLE_NONE;
    switch (role) {
    case GF_ROLE_AND:
    case GF_ROLE_OR:
        return junction_may_be(walk, expr, outcome);
    case GF_ROLE_NOT:
        return may_be(walk, expr->args[0], !outcome);
    case GF_ROLE_EQUAL:
    case GF_ROLE_NOT_EQUAL:
    case GF_ROLE_LESS:
    case GF_ROLE_LESS_EQUAL:
    case GF_ROLE_GREATER:
    case GF_ROLE_GREATER_EQUAL:
        return any_comparison_may_be(walk, expr, role, outcome);
    case GF_ROLE_IS_IN:
        return any_comparison_may_be(walk, expr, GF_ROLE_EQUAL, outcome);
    case GF_ROLE_IS_NULL:
    case GF_ROLE_IS_NOT_NULL: {
        value_range range = range_of(walk, expr->args[0]);
        return (role == GF_ROLE_IS_NULL) == outcome ? range.may_be_null : range.may_be_valid;
    }
    default:
        return boolean_may_be(range_of(walk, expr), outcome);
    }
}

bool gf_predicate_may_match(const gf_expr *predicate, gf_statistics_lookup lookup, void *source)
{
    predicate_walk walk = {lookup, source, .follows_nulls = true};
    return may_be(&walk, predicate, true);
}

static bool look_up_no_rows(void *source, const char *column, gf_type type, gf_statistics *out)
{
    (void)source, (void)column, (void)type;
    *out = (gf_statistics){.min.is_null = true, .max.is_null = true};
    return true;
}

/* A predicate that even an empty block cannot rule out has a part that statistics say nothing about. */
bool gf_predicate_can_prune(const gf_expr *predicate)
{
    predicate_walk walk = {.lookup = look_up_no_rows};
    return !may_be(&walk, predicate, true);
}
