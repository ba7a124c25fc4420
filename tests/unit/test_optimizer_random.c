/* Runs random plans with a naive interpreter, before and after optimizing: the rows must be the same and in
 * the same order, and a plan that ran must still run. All columns are int64. */
#include "plan_fixture.h"

#include "optimizer/optimizer.h"
#include "optimizer/rules.h"
#include "plan/prune.h"

enum { PLANS = 2000, MAX_STEPS = 9, MAX_ROWS = 5000 };

/* The interpreter */

static void copy_row(const table *from, size_t row, gf_value *to)
{
    memcpy(to, row_of(from, row), from->schema->width * sizeof *to);
}

static void append_row(table *to, const table *from, size_t row)
{
    copy_row(from, row, row_of(to, to->rows++));
}

static table empty_table(const gf_schema *schema, size_t capacity)
{
    return (table){schema, 0, new_table(schema, capacity).cells};
}

/* With nulls last, and equal to each other. */
static int compare(gf_value a, gf_value b)
{
    return a.is_null || b.is_null ? a.is_null - b.is_null : gf_value_compare(GF_I64, &a, &b);
}

static bool look_up_row(void *source, const char *name, gf_type type, gf_statistics *out)
{
    (void)type;
    const table *row = source;
    gf_value value = row->cells[gf_schema_find(row->schema, name)];
    *out = (gf_statistics){value, value, .rows = 1, .null_count = value.is_null};
    return true;
}

/* Each row is a block of its own, so that a source's predicate prunes all that it can. */
static table run_source(const gf_plan *plan)
{
    const table *stored = plan->source;
    table out = empty_table(plan->schema, stored->rows);
    for (size_t i = 0; i < stored->rows; i++) {
        table row = {plan->schema, 1, row_of(&out, out.rows)};
        for (size_t c = 0; c < plan->schema->width; c++)
            row.cells[c] = row_of(stored, i)[gf_schema_find(stored->schema, plan->schema->fields[c].name)];
        out.rows += plan->expr_count == 0 || gf_predicate_may_match(plan->exprs[0], look_up_row, &row);
    }
    return out;
}

static table run_filter(const table *input, const gf_value *passes)
{
    table out = empty_table(input->schema, input->rows);
    for (size_t i = 0; i < input->rows; i++)
        if (!passes[i].is_null && passes[i].u)
            append_row(&out, input, i);
    return out;
}

static table run_projection(const gf_plan *plan, size_t rows, gf_value *const *values)
{
    table out = new_table(plan->schema, rows);
    for (size_t i = 0; i < rows; i++)
        for (size_t c = 0; c < plan->expr_count; c++)
            row_of(&out, i)[c] = values[c][i];
    return out;
}

static bool is_group_of(const gf_plan *plan, const gf_value *group, gf_value *const *values, size_t row)
{
    for (size_t c = 0; c < plan->key_count; c++)
        if (compare(group[c], values[c][row]) != 0)
            return false;
    return true;
}

/* The reductions are count(), which has no values, and min(x). */
static table run_aggregate(const gf_plan *plan, size_t rows, gf_value *const *values)
{
    table out = empty_table(plan->schema, rows + 1);
    for (size_t group = 0; group <= rows; group++)
        for (size_t c = plan->key_count; c < plan->expr_count; c++)
            row_of(&out, group)[c].is_null = values[c] != NULL;
    out.rows = plan->key_count == 0;
    for (size_t i = 0; i < rows; i++) {
        size_t group = 0;
        while (group < out.rows && !is_group_of(plan, row_of(&out, group), values, i))
            group++;
        out.rows += group == out.rows;
        gf_value *cells = row_of(&out, group);
        for (size_t c = 0; c < plan->expr_count; c++) {
            if (!values[c])
                cells[c].i++;
            else if (c < plan->key_count || compare(values[c][i], cells[c]) < 0)
                cells[c] = values[c][i];
        }
    }
    return out;
}

static table run_join(const gf_plan *plan, const table *sides, gf_value *const *keys)
{
    table out = empty_table(plan->schema, sides[0].rows * (sides[1].rows + 1));
    size_t left_width = sides[0].schema->width;
    for (size_t left = 0; left < sides[0].rows; left++) {
        size_t first_match = out.rows;
        for (size_t right = 0; right < sides[1].rows; right++) {
            if (keys[0][left].is_null || compare(keys[0][left], keys[1][right]) != 0)
                continue;
            copy_row(&sides[1], right, row_of(&out, out.rows) + left_width);
            append_row(&out, &sides[0], left);
        }
        if (out.rows > first_match || plan->join == GF_JOIN_INNER)
            continue;
        for (size_t c = left_width; c < plan->schema->width; c++)
            row_of(&out, out.rows)[c].is_null = true;
        append_row(&out, &sides[0], left);
    }
    return out;
}

static table run_sort(const gf_plan *plan, const table *input, const gf_value *keys)
{
    table out = new_table(plan->schema, input->rows);
    for (size_t i = 0; i < input->rows; i++) {
        size_t rank = 0;
        for (size_t j = 0; j < input->rows; j++)
            rank += compare(keys[j], keys[i]) < (j < i ? 1 : 0);
        copy_row(input, i, row_of(&out, rank));
    }
    out.rows = GF_MIN(out.rows, plan->limit);
    return out;
}

static table run_slice(const gf_plan *plan, const table *input)
{
    int64_t rows = (int64_t)input->rows;
    size_t first = plan->offset < 0 ? GF_MAX(rows + plan->offset, 0) : GF_MIN(plan->offset, rows);
    return (table){plan->schema, GF_MIN(input->rows - first, plan->limit), row_of(input, first)};
}

static bool evaluate_all(const gf_plan *plan, const table *inputs, gf_value **values)
{
    for (size_t i = 0; i < plan->expr_count; i++) {
        gf_expr *computed = plan->exprs[i];
        if (computed->has_reductions && computed->arg_count == 0)
            continue;
        values[i] = evaluate(&inputs[plan->kind == GF_PLAN_JOIN ? i : 0],
                             computed->has_reductions ? computed->args[0] : computed);
        if (!values[i])
            return false;
    }
    return true;
}

/* The result has no schema if an expression failed or a join grew too large. */
static table run(const gf_plan *plan)
{
    if (plan->input_count == 0)
        return plan->kind == GF_PLAN_UNIT ? new_table(plan->schema, 1) : run_source(plan);
    table inputs[2] = {0};
    for (size_t i = 0; i < plan->input_count; i++) {
        inputs[i] = run(plan->inputs[i]);
        if (!inputs[i].schema)
            return (table){0};
    }
    gf_value **values = zeroed(plan->expr_count, sizeof *values);
    if (inputs[0].rows * inputs[1].rows > MAX_ROWS || !evaluate_all(plan, inputs, values))
        return (table){0};
    switch (plan->kind) {
    case GF_PLAN_FILTER:
        return run_filter(inputs, values[0]);
    case GF_PLAN_PROJECT:
        return run_projection(plan, inputs->rows, values);
    case GF_PLAN_AGGREGATE:
        return run_aggregate(plan, inputs->rows, values);
    case GF_PLAN_JOIN:
        return run_join(plan, inputs, values);
    case GF_PLAN_SORT:
        return run_sort(plan, inputs, values[0]);
    default:
        return run_slice(plan, inputs);
    }
}

/* The generator. C leaves the order of arguments open, so each random choice is a statement. */

static const char *any_column(const gf_plan *plan)
{
    return plan->schema->fields[random_below(plan->schema->width)].name;
}

static const char *any_number(const gf_plan *plan)
{
    const char *a = any_column(plan);
    const char *b = any_column(plan);
    size_t small = random_below(4);
    switch (random_below(12)) {
    case 0:
        return TEXT("(add 0 %zu)", small);
    case 1:
        return TEXT("(coalesce %s %zu)", a, small);
    case 2:
        return TEXT("(least %s %s)", a, b);
    case 3: /* overflows from 3 upwards */
        return TEXT("(subtract (add %s 9223372036854775805) 9223372036854775805)", a);
    default:
        return a;
    }
}

static const char *any_condition(const gf_plan *plan, size_t levels)
{
    static const char *const comparisons[] = {"less", "less_equal", "not_equal", "greater_equal"};
    size_t choice = random_below(levels > 0 ? 10 : 5);
    if (choice >= 5) {
        const char *first = any_condition(plan, levels - 1);
        if (choice == 5)
            return TEXT("(not %s)", first);
        const char *second = any_condition(plan, levels - 1);
        return TEXT("(%s %s %s)", choice == 6 ? "or" : "and", first, second);
    }
    const char *a = any_number(plan);
    const char *b = choice == 1 ? any_number(plan) : TEXT("%zu", 1 + random_below(3));
    if (choice == 0)
        return TEXT("(%s %s)", random_below(2) ? "is_null" : "is_not_null", a);
    return TEXT("(%s %s %s)", RANDOM_OF(comparisons), a, b);
}

static gf_plan *any_source(void)
{
    table *stored = NULL;
    OK(GF_ARRAY(ctx, &stored, 1));
    *stored = new_table(schema_of("a b c"), 3 + random_below(6));
    for (size_t i = 0; i < stored->rows * stored->schema->width; i++) {
        int64_t number = (int64_t)random_below(5);
        stored->cells[i] = (gf_value){.is_null = number == 4, .i = number};
    }
    return MAKE(gf_plan, gf_plan_source, GF_PLAN_FRAME, keep(stored), stored->schema, NULL);
}

/* Three columns named after `prefix`. */
static gf_plan *any_projection(const char *prefix, const gf_plan *input)
{
    const char *definitions = "";
    for (int i = 0; i < 3; i++) {
        const char *number = any_number(input);
        if (random_below(20) == 0)
            number = TEXT("(reverse %s)", number);
        definitions = TEXT("%s %s%d=%s", definitions, prefix, i, number);
    }
    return project(definitions, input);
}

static gf_plan *any_aggregate(const gf_plan *input)
{
    const char *key = random_below(4) ? TEXT("k=%s", any_number(input)) : "";
    const char *first = any_number(input);
    const char *second = any_number(input);
    return aggregate(key, TEXT("n=(count) m=(min %s) o=(min %s)", first, second), input);
}

static gf_plan *any_join(const gf_plan *left, const gf_plan *other, size_t step)
{
    const gf_plan *right = any_projection(TEXT("r%zu_", step), other);
    const char *left_key = any_number(left);
    const char *right_key = any_number(right);
    return join(random_below(2) ? GF_JOIN_LEFT : GF_JOIN_INNER, left_key, right_key, left, right);
}

/* A node over the last of `earlier`; a join's other side is any of them, so plans share nodes. */
static gf_plan *any_step(gf_plan *const *earlier, size_t count)
{
    static const uint64_t limits[] = {1, 3, 6, GF_NO_LIMIT, GF_NO_LIMIT};
    const gf_plan *input = earlier[count - 1];
    uint64_t limit = RANDOM_OF(limits);
    switch (random_below(10)) {
    case 0:
    case 1:
        return any_projection("p", input);
    case 2:
        return any_aggregate(input);
    case 3:
    case 4:
        return any_join(input, random_below(2) ? any_source() : earlier[random_below(count)], count);
    case 5:
        return top(limit, any_number(input), input);
    case 6:
        return slice((int64_t)random_below(5) - 2, limit, input);
    default:
        return filter(any_condition(input, 2), input);
    }
}

static gf_plan *any_plan(void)
{
    gf_plan *steps[MAX_STEPS] = {any_source()};
    size_t count = 2 + random_below(MAX_STEPS - 1);
    for (size_t i = 1; i < count; i++)
        steps[i] = any_step(steps, i);
    return steps[count - 1];
}

static bool same_rows(const table *a, const table *b)
{
    if (!b->schema || a->schema->width != b->schema->width || a->rows != b->rows)
        return false;
    for (size_t c = 0; c < a->schema->width; c++) {
        const gf_field *x = &a->schema->fields[c], *y = &b->schema->fields[c];
        if (strcmp(x->name, y->name) != 0 || !gf_type_equal(x->type, y->type))
            return false;
    }
    for (size_t i = 0; i < a->rows * a->schema->width; i++)
        if (compare(a->cells[i], b->cells[i]) != 0)
            return false;
    return true;
}

static void assert_gives(const table *expected, const gf_plan *original, const gf_plan *rewritten)
{
    table actual = run(rewritten);
    if (!same_rows(expected, &actual)) {
        (void)printf("%s\nbecame\n%s", explain(original), explain(rewritten));
        fail_msg("the rewritten plan %s", actual.schema ? "gives other rows" : "fails");
    }
}

TEST(rewritten_plans_give_the_same_rows)
{
    static const gf_rule rules[] = {gf_fold_constants,      gf_push_predicates,  gf_push_limits,
                                    gf_share_reductions,    gf_push_projections, gf_merge_projections,
                                    gf_share_subexpressions};
    size_t changes[GF_COUNT(rules)] = {0};
    for (size_t i = 0; i < PLANS; i++) {
        gf_arena_reset(arena);
        const gf_plan *plan = any_plan();
        table expected = run(plan);
        if (!expected.schema)
            continue;
        for (size_t r = 0; r < GF_COUNT(rules); r++) {
            const gf_plan *rewritten = MAKE(gf_plan, gf_rule_apply, rules[r], plan);
            changes[r] += rewritten != plan && expected.rows > 0;
            if (rewritten != plan)
                assert_gives(&expected, plan, rewritten);
        }
        const gf_plan *optimized = MAKE(gf_plan, gf_optimize, plan);
        assert_gives(&expected, plan, optimized);
        assert_gives(&expected, plan, MAKE(gf_plan, gf_optimize, optimized));
    }
    for (size_t r = 0; r < GF_COUNT(rules); r++)
        assert_in_range(changes[r], 20, PLANS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LISTED(rewritten_plans_give_the_same_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
