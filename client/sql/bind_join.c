/* Joins: one set of names for several relations, and conditions split into keys and filters. */
#include "functions/function.h"
#include "sql/binder.h"

/* A field whose name is taken becomes "table.name", which reads well in a plan. */
static gf_status claim_fields(gf_binder *binder, gf_sql_names *names, gf_sql_relation *relation)
{
    const gf_schema *schema = relation->plan->schema;
    gf_named_expr *renamed = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &renamed, schema->width));
    for (size_t i = 0; i < relation->columns.count; i++) {
        gf_sql_column *column = relation->columns.items[i];
        size_t position = gf_schema_find(schema, column->field);
        char *wanted = schema->fields[position].name;
        if (names->schema && gf_schema_find(names->schema, wanted) != GF_NOT_FOUND)
            GF_TRY(
                gf_arena_printf(binder->ctx, binder->arena, &wanted, "%s.%s", column->table, column->name));
        GF_TRY(gf_binder_field(binder, relation->at, column->field, &renamed[position].expr));
        GF_TRY(gf_names_claim(binder, names, wanted, schema->fields[position].type, &column->field));
        renamed[position].name = column->field;
    }
    return gf_binder_project(binder, relation->at, renamed, schema->width, &relation->plan);
}

gf_status gf_bind_joint_scope(gf_binder *binder, gf_sql_list relations, gf_sql_scope *scope)
{
    gf_sql_names names = {0};
    for (size_t i = 0; i < relations.count; i++) {
        gf_sql_relation *relation = relations.items[i];
        if (relations.count > 1)
            GF_TRY(claim_fields(binder, &names, relation));
        GF_TRY(gf_scope_add_columns(binder, scope, relation->columns));
        scope->schema = names.schema ? names.schema : relation->plan->schema;
    }
    return GF_OK;
}

static gf_status split_conjuncts(gf_binder *binder, const gf_expr *condition, gf_sql_list *conjuncts)
{
    if (condition->kind != GF_EXPR_CALL || condition->function->role != GF_ROLE_AND)
        return gf_binder_add(binder, conjuncts, condition);
    for (size_t i = 0; i < condition->arg_count; i++)
        GF_TRY(split_conjuncts(binder, condition->args[i], conjuncts));
    return GF_OK;
}

/* Two inputs, and what a condition gives them. */
typedef struct {
    const char *at;
    gf_plan *left, *right;
    gf_sql_list left_keys, right_keys, other_conjuncts; /* gf_expr */
} pairing;

enum { READS_LEFT = 1, READS_RIGHT = 2, READS_ELSEWHERE = 4 };

static unsigned sides_read(const pairing *pair, const gf_expr *expr)
{
    if (expr->kind == GF_EXPR_COLUMN) {
        if (gf_schema_find(pair->left->schema, expr->name) != GF_NOT_FOUND)
            return READS_LEFT;
        return gf_schema_find(pair->right->schema, expr->name) != GF_NOT_FOUND ? READS_RIGHT
                                                                               : READS_ELSEWHERE;
    }
    unsigned sides = 0;
    for (size_t i = 0; i < expr->arg_count; i++)
        sides |= sides_read(pair, expr->args[i]);
    return sides;
}

/* Which argument of a key's equality belongs to the left input; GF_NOT_FOUND if this is not a key. */
static size_t left_key_position(const pairing *pair, const gf_expr *conjunct)
{
    if (conjunct->kind != GF_EXPR_CALL || conjunct->function->role != GF_ROLE_EQUAL)
        return GF_NOT_FOUND;
    for (size_t i = 0; i < 2; i++)
        if (sides_read(pair, conjunct->args[i]) == READS_LEFT &&
            sides_read(pair, conjunct->args[1 - i]) == READS_RIGHT)
            return i;
    return GF_NOT_FOUND;
}

static bool has_key(const pairing *pair, gf_sql_list conjuncts)
{
    for (size_t i = 0; i < conjuncts.count; i++)
        if (left_key_position(pair, conjuncts.items[i]) != GF_NOT_FOUND)
            return true;
    return false;
}

static gf_status take_keys(gf_binder *binder, pairing *pair, gf_sql_list conjuncts)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        const gf_expr *conjunct = conjuncts.items[i];
        size_t left = left_key_position(pair, conjunct);
        if (left == GF_NOT_FOUND) {
            GF_TRY(gf_binder_add(binder, &pair->other_conjuncts, conjunct));
        } else {
            GF_TRY(gf_binder_add(binder, &pair->left_keys, conjunct->args[left]));
            GF_TRY(gf_binder_add(binder, &pair->right_keys, conjunct->args[1 - left]));
        }
    }
    if (pair->left_keys.count == 0)
        return gf_binder_fail(binder, pair->at, GF_UNSUPPORTED,
                              "a join without an equality between its two sides is not supported");
    return GF_OK;
}

/* Stops counting, and gives false, once there are too many. */
static bool count_plan_nodes(const gf_plan *plan, size_t *count)
{
    for (size_t i = 0; i < plan->input_count; i++)
        if (!count_plan_nodes(plan->inputs[i], count))
            return false;
    return ++*count <= GF_SQL_MAX_PLAN_NODES;
}

static gf_status make_join(gf_binder *binder, const pairing *pair, gf_join_kind kind, gf_plan **out)
{
    size_t nodes = 0;
    if (!count_plan_nodes(pair->left, &nodes) || !count_plan_nodes(pair->right, &nodes))
        return gf_binder_fail(binder, pair->at, GF_INVALID,
                              "the query has more than %d steps once its WITH queries are written out",
                              GF_SQL_MAX_PLAN_NODES);
    gf_status status =
        gf_plan_join(binder->ctx, pair->left, pair->right, kind, (gf_expr **)pair->left_keys.items,
                     (gf_expr **)pair->right_keys.items, pair->left_keys.count, out);
    return gf_binder_adopt(binder, pair->at, status, out);
}

static pairing pair_with(gf_plan *left, const gf_sql_relation *right)
{
    return (pairing){.at = right->at, .left = left, .right = right->plan};
}

/* Moves the first of the waiting relations that has a key with `joined`, if any, to position `next`. */
static void bring_forward(gf_sql_list relations, size_t next, gf_plan *joined, gf_sql_list conjuncts)
{
    for (size_t i = next; i < relations.count; i++) {
        gf_sql_relation *candidate = relations.items[i];
        pairing pair = pair_with(joined, candidate);
        if (has_key(&pair, conjuncts)) {
            memmove(&relations.items[next + 1], &relations.items[next], (i - next) * sizeof(void *));
            relations.items[next] = candidate;
            return;
        }
    }
}

gf_status gf_bind_inner_joins(gf_binder *binder, const char *at, gf_sql_list relations, gf_expr *condition,
                              gf_plan **out)
{
    gf_sql_list conjuncts = {0};
    if (condition)
        GF_TRY(split_conjuncts(binder, condition, &conjuncts));
    *out = ((gf_sql_relation *)relations.items[0])->plan;
    for (size_t next = 1; next < relations.count; next++) {
        bring_forward(relations, next, *out, conjuncts);
        pairing pair = pair_with(*out, relations.items[next]);
        GF_TRY(take_keys(binder, &pair, conjuncts));
        GF_TRY(make_join(binder, &pair, GF_JOIN_INNER, out));
        conjuncts = pair.other_conjuncts;
    }
    return gf_binder_filter(binder, at, conjuncts, out);
}

/* Every row of the left input must stay, so a condition on it can only stop it from matching, which a null
 * key does. A condition on the right input can drop rows before the join. */
static gf_status bind_outer_join(gf_binder *binder, pairing *pair, const gf_expr *condition, gf_plan **out)
{
    gf_sql_list conjuncts = {0}, left_only = {0}, right_only = {0};
    GF_TRY(split_conjuncts(binder, condition, &conjuncts));
    GF_TRY(take_keys(binder, pair, conjuncts));
    for (size_t i = 0; i < pair->other_conjuncts.count; i++) {
        const gf_expr *conjunct = pair->other_conjuncts.items[i];
        unsigned sides = sides_read(pair, conjunct);
        if (sides != READS_LEFT && (sides & ~(unsigned)READS_RIGHT))
            return gf_binder_fail(binder, pair->at, GF_UNSUPPORTED,
                                  "in an outer join, a condition on both sides other than an equality is "
                                  "not supported");
        GF_TRY(gf_binder_add(binder, sides == READS_LEFT ? &left_only : &right_only, conjunct));
    }
    GF_TRY(gf_binder_filter(binder, pair->at, right_only, &pair->right));
    if (left_only.count > 0) {
        gf_expr *may_match = NULL, **key = (gf_expr **)pair->left_keys.items;
        GF_TRY(gf_binder_conjunction(binder, pair->at, left_only, &may_match));
        GF_TRY(gf_binder_null_unless(binder, pair->at, may_match, *key, key));
    }
    return make_join(binder, pair, GF_JOIN_LEFT, out);
}

/* The merged column stands where the left one does, with the values of the side that keeps all its rows. */
static gf_status bind_using(gf_binder *binder, const gf_ast_source *join, gf_sql_list sides, gf_expr **out)
{
    gf_sql_list equalities = {0};
    gf_sql_scope scopes[2] = {0};
    for (size_t side = 0; side < 2; side++)
        GF_TRY(gf_scope_add_columns(binder, &scopes[side], ((gf_sql_relation *)sides.items[side])->columns));
    for (size_t i = 0; i < join->using.count; i++) {
        const gf_ast_expr *name = join->using.items[i];
        gf_sql_column *columns[2] = {0};
        gf_expr *keys[2] = {0}, *equality = NULL;
        for (size_t side = 0; side < 2; side++) {
            GF_TRY(gf_scope_find_column(binder, &scopes[side], name, &columns[side]));
            if (!columns[side])
                return gf_scope_unknown(binder, &scopes[side], name);
            GF_TRY(gf_binder_field(binder, name->at, columns[side]->unqualified->field, &keys[side]));
        }
        GF_TRY(gf_binder_call(binder, name->at, "equal", keys, 2, &equality));
        GF_TRY(gf_binder_add(binder, &equalities, equality));
        if (join->join == GF_AST_RIGHT)
            columns[0]->unqualified = columns[1]->unqualified;
        columns[1]->unqualified = NULL;
    }
    return gf_binder_conjunction(binder, join->at, equalities, out);
}

gf_status gf_bind_join(gf_binder *binder, const gf_ast_source *join, gf_sql_relation *out)
{
    gf_sql_relation *both[2] = {0};
    gf_sql_list sides = {(void **)both, 2};
    gf_sql_scope scope = {0};
    gf_expr *condition = NULL;
    GF_TRY(gf_bind_source(binder, join->left, &both[0]));
    GF_TRY(gf_bind_source(binder, join->right, &both[1]));
    GF_TRY(gf_bind_joint_scope(binder, sides, &scope));
    GF_TRY(join->on ? gf_bind_row_expr(binder, &scope, join->on, "ON", &condition)
                    : bind_using(binder, join, sides, &condition));
    out->columns = scope.columns;
    if (join->join == GF_AST_INNER)
        return gf_bind_inner_joins(binder, join->at, sides, condition, &out->plan);

    size_t kept = join->join == GF_AST_RIGHT;
    pairing pair = {.at = join->at, .left = both[kept]->plan, .right = both[1 - kept]->plan};
    return bind_outer_join(binder, &pair, condition, &out->plan);
}
