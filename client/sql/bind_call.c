/* Calls: SQL's spellings of the registry's functions, and the modifiers of aggregates. */
#include <strings.h>

#include "functions/function.h"
#include "sql/binder.h"

typedef struct {
    const char *sql, *function;
    size_t arg_count; /* where SQL's form takes fewer counts than the registry's; else zero */
} spelling;

/* Searched before the registry: its `quantile` interpolates, and SQL's does not. */
static const spelling function_spellings[] = {
    {"avg", "mean"},
    {"ceiling", "ceil"},
    {"char_length", "length"},
    {"character_length", "length"},
    {"datediff", "date_diff"},
    {"datetrunc", "date_trunc"},
    {"dayofmonth", "day"},
    {"dayofweek", "weekday"},
    {"dayofyear", "day_of_year"},
    {"if", "case_when", 3},
    {"ifnull", "coalesce", 2},
    {"isnan", "is_nan"},
    {"isodow", "iso_weekday"},
    {"lcase", "lower"},
    {"len", "length"},
    {"log", "log10", 1},
    {"mod", "remainder"},
    {"nvl", "coalesce", 2},
    {"percentile_cont", "quantile"},
    {"percentile_disc", "quantile_discrete"},
    {"power", "pow"},
    {"prefix", "starts_with"},
    {"quantile", "quantile_discrete"},
    {"quantile_cont", "quantile"},
    {"quantile_disc", "quantile_discrete"},
    {"reverse_rows", "reverse"},
    {"stddev_samp", "stddev"},
    {"suffix", "ends_with"},
    {"ucase", "upper"},
    {"var_pop", "variance_pop"},
    {"var_samp", "variance"},
    {"weekofyear", "week"},
};

static const spelling date_parts[] = {
    {"year", "year"},          {"quarter", "quarter"},   {"month", "month"},
    {"week", "week"},          {"day", "day"},           {"hour", "hour"},
    {"minute", "minute"},      {"second", "second"},     {"epoch", "epoch"},
    {"dow", "weekday"},        {"dayofweek", "weekday"}, {"weekday", "weekday"},
    {"isodow", "iso_weekday"}, {"doy", "day_of_year"},   {"dayofyear", "day_of_year"},
};

static const spelling *find_spelling(const spelling *spellings, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcasecmp(spellings[i].sql, name))
            return &spellings[i];
    return NULL;
}

static void offer_spellings(const spelling *spellings, size_t count, gf_nearest *nearest)
{
    for (size_t i = 0; i < count; i++)
        gf_nearest_offer(nearest, spellings[i].sql);
}

/* A call on its way from SQL's form to the registry's. */
typedef struct {
    const char *at;
    const gf_function *function;
    gf_expr **args;
    size_t arg_count;
} call;

static gf_status resolve_date_part(gf_binder *binder, const gf_ast_expr *node, call *resolved)
{
    const gf_ast_expr *part = node->args.count == 2 ? node->args.items[0] : NULL;
    if (!part || part->kind != GF_AST_STRING)
        return gf_binder_fail(binder, node->at, GF_INVALID,
                              "%s takes a part in quotes and a value, as in %s('year', x)", node->name,
                              node->name);
    const spelling *found = find_spelling(date_parts, GF_COUNT(date_parts), part->name);
    if (!found) {
        gf_nearest nearest = {.wanted = part->name};
        offer_spellings(date_parts, GF_COUNT(date_parts), &nearest);
        return gf_sql_unknown(binder->ctx, binder->statement, part->at, "date part", &nearest);
    }
    *resolved = (call){node->at, gf_function_find(found->function), resolved->args + 1, 1};
    return GF_OK;
}

static gf_status refuse_unknown(gf_binder *binder, const gf_ast_expr *node)
{
    gf_nearest nearest = {.wanted = node->name};
    gf_nearest_offer(&nearest, "date_part");
    offer_spellings(function_spellings, GF_COUNT(function_spellings), &nearest);
    for (size_t i = 0; gf_function_at(i); i++)
        gf_nearest_offer(&nearest, gf_function_at(i)->name);
    return gf_sql_unknown(binder->ctx, binder->statement, node->at, "function", &nearest);
}

static gf_status resolve(gf_binder *binder, const gf_ast_expr *node, call *resolved)
{
    if (!strcmp(node->name, "date_part") || !strcmp(node->name, "datepart"))
        return resolve_date_part(binder, node, resolved);
    /* The registry's function of this name would silently do something else. */
    if (!strcmp(node->name, "reverse"))
        return gf_binder_fail(binder, node->at, GF_UNSUPPORTED,
                              "reversing a string is not supported; reverse_rows reverses a column");
    const spelling *found = find_spelling(function_spellings, GF_COUNT(function_spellings), node->name);
    if (found && found->arg_count != 0 && found->arg_count != node->args.count)
        return gf_binder_fail(binder, node->at, GF_INVALID, "%s takes %zu argument%s, not %zu", node->name,
                              found->arg_count, found->arg_count == 1 ? "" : "s", node->args.count);
    resolved->function = gf_function_find(found ? found->function : node->name);
    if (!resolved->function)
        return refuse_unknown(binder, node);
    if (resolved->function->role == GF_ROLE_CAST)
        return gf_binder_fail(binder, node->at, GF_INVALID, "a cast is written CAST(x AS type)");
    return GF_OK;
}

static gf_status apply_distinct(gf_binder *binder, call *aggregate)
{
    const char *name = aggregate->function->name;
    if (!strcmp(name, "count"))
        aggregate->function = gf_function_find("count_distinct");
    else if (strcmp(name, "min") != 0 && strcmp(name, "max") != 0)
        return gf_binder_fail(binder, aggregate->at, GF_UNSUPPORTED,
                              "DISTINCT is not supported in %s, only in count, min and max", name);
    return GF_OK;
}

/* An aggregate skips a row whose first argument is null, so that is how FILTER hides a row from it. */
static gf_status apply_filter(gf_binder *binder, call *aggregate, gf_expr *filter)
{
    if (aggregate->function->flags & GF_SEES_NULLS)
        return gf_binder_fail(binder, aggregate->at, GF_UNSUPPORTED, "FILTER is not supported after %s",
                              aggregate->function->name);
    if (aggregate->arg_count == 0 && aggregate->function->min_args == 0) {
        GF_TRY(GF_BINDER_NEW(binder, &aggregate->args, 1));
        GF_TRY(gf_binder_literal(binder, GF_TYPE(BOOL), (gf_value){.u = true}, false, &aggregate->args[0]));
        aggregate->arg_count = 1;
    }
    if (aggregate->arg_count == 0)
        return GF_OK;
    return gf_binder_null_unless(binder, aggregate->at, filter, aggregate->args[0], &aggregate->args[0]);
}

static gf_status prepare_aggregate(gf_binder *binder, call *aggregate, bool distinct, gf_expr *filter)
{
    if (distinct)
        GF_TRY(apply_distinct(binder, aggregate));
    if (filter)
        GF_TRY(apply_filter(binder, aggregate, filter));
    for (size_t i = 0; i < aggregate->arg_count; i++)
        if (aggregate->args[i]->has_reductions)
            return gf_binder_fail(binder, aggregate->at, GF_INVALID,
                                  "an aggregate cannot hold another; use a subquery");
    return GF_OK;
}

gf_status gf_bind_call(gf_binder *binder, const gf_ast_expr *node, gf_expr **args, gf_expr *filter,
                       gf_expr **out)
{
    call resolved = {.at = node->at, .args = args, .arg_count = node->args.count};
    GF_TRY(resolve(binder, node, &resolved));
    if (gf_function_reduces(resolved.function))
        GF_TRY(prepare_aggregate(binder, &resolved, node->distinct, filter));
    else if (node->distinct || filter)
        return gf_binder_fail(binder, node->at, GF_INVALID, "%s is for aggregates, and %s is not one",
                              filter ? "FILTER" : "DISTINCT", node->name);
    return gf_binder_call(binder, node->at, resolved.function->name, resolved.args, resolved.arg_count, out);
}
