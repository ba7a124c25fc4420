/* The lazy operations on one or two frames. Each only adds nodes to a plan. */
#include "api/expression.h"
#include "api/frame.h"

/* Unbound references to every column, with room for `extra` more. */
static gf_status all_columns(gf_ctx *ctx, gf_arena *arena, const gf_schema *schema, size_t extra,
                             gf_named_expr **out)
{
    GF_TRY(GF_ARENA(ctx, arena, out, schema->width + extra));
    for (size_t i = 0; i < schema->width; i++) {
        GF_AUTO gf_expr *column = NULL;
        GF_TRY(gf_expr_column(ctx, schema->fields[i].name, schema->fields[i].type, &column));
        GF_TRY(gf_arena_keep(ctx, arena, column));
        (*out)[i] = (gf_named_expr){schema->fields[i].name, column};
    }
    return GF_OK;
}

gf_error *gf_frame_filter(const gf_frame *frame, gf_expression *predicate, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    gf_plan *plan = NULL;
    gf_expr *tree;
    gf_status status = gf_expression_tree(&ctx, predicate, &tree);
    if (status == GF_OK)
        status = gf_plan_filter(&ctx, frame->plan, tree, &plan);
    gf_expression_free(predicate);
    return gf_frame_return(&ctx, status, frame->session, plan, out);
}

gf_error *gf_frame_drop_nulls(const gf_frame *frame, const char *const *columns, size_t count, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    size_t tested = count ? count : gf_frame_width(frame);
    if (tested == 0)
        return gf_frame_filter(frame, gf_lit_bool(true), out);
    GF_AUTO gf_expression **tests = NULL;
    gf_status status = GF_ARRAY(&ctx, &tests, tested);
    if (status != GF_OK)
        return gf_error_from(&ctx, status);
    for (size_t i = 0; i < tested; i++)
        tests[i] = gf_call("is_not_null", gf_col(count ? columns[i] : gf_frame_column_name(frame, i)), NULL);
    return gf_frame_filter(frame, tested == 1 ? tests[0] : gf_call_array("and", tests, tested), out);
}

static gf_status plan_select(gf_ctx *ctx, const gf_plan *input, gf_expression *const *columns, size_t count,
                             gf_plan **out)
{
    if (count == 0)
        return gf_fail(ctx, GF_INVALID, "select needs at least one column");
    GF_AUTO gf_arena *arena = NULL;
    gf_named_expr *outputs;
    GF_TRY(gf_arena_new(ctx, &arena));
    GF_TRY(GF_ARENA(ctx, arena, &outputs, count));
    GF_TRY(gf_expression_columns(ctx, arena, columns, count, outputs));
    for (size_t i = 0; i < count; i++)
        if (outputs[i].expr->has_reductions)
            return gf_plan_group_by(ctx, input, NULL, 0, outputs, count, out);
    return gf_plan_project(ctx, input, outputs, count, out);
}

gf_error *gf_frame_select(const gf_frame *frame, gf_expression *const *columns, size_t count, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    gf_plan *plan = NULL;
    gf_status status = plan_select(&ctx, frame->plan, columns, count, &plan);
    gf_expression_free_all(columns, count);
    return gf_frame_return(&ctx, status, frame->session, plan, out);
}

static gf_status plan_with_columns(gf_ctx *ctx, const gf_plan *input, gf_expression *const *columns,
                                   size_t count, gf_plan **out)
{
    GF_AUTO gf_arena *arena = NULL;
    gf_named_expr *added, *outputs;
    bool *replaced;
    size_t width = input->schema->width;
    GF_TRY(gf_arena_new(ctx, &arena));
    GF_TRY(GF_ARENA(ctx, arena, &added, count));
    GF_TRY(GF_ARENA_ZEROED(ctx, arena, &replaced, width));
    GF_TRY(gf_expression_columns(ctx, arena, columns, count, added));
    GF_TRY(all_columns(ctx, arena, input->schema, count, &outputs));
    for (size_t i = 0; i < count; i++) {
        size_t position = gf_schema_find(input->schema, added[i].name);
        /* A name given twice is appended, for the plan to refuse. */
        if (position == GF_NOT_FOUND || replaced[position]) {
            outputs[width++] = added[i];
        } else {
            outputs[position] = added[i];
            replaced[position] = true;
        }
    }
    return gf_plan_project(ctx, input, outputs, width, out);
}

gf_error *gf_frame_with_columns(const gf_frame *frame, gf_expression *const *columns, size_t count,
                                gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    gf_plan *plan = NULL;
    gf_status status = plan_with_columns(&ctx, frame->plan, columns, count, &plan);
    gf_expression_free_all(columns, count);
    return gf_frame_return(&ctx, status, frame->session, plan, out);
}

static gf_status plan_group_by(gf_ctx *ctx, const gf_plan *input, gf_expression *const *keys,
                               size_t key_count, gf_expression *const *aggregates, size_t aggregate_count,
                               gf_plan **out)
{
    if (key_count + aggregate_count == 0)
        return gf_fail(ctx, GF_INVALID, "group_by needs a key or an aggregate");
    GF_AUTO gf_arena *arena = NULL;
    gf_expr **key_trees;
    gf_named_expr *outputs;
    GF_TRY(gf_arena_new(ctx, &arena));
    GF_TRY(GF_ARENA(ctx, arena, &key_trees, key_count));
    GF_TRY(GF_ARENA(ctx, arena, &outputs, key_count + aggregate_count));
    GF_TRY(gf_expression_trees(ctx, keys, key_count, key_trees));
    GF_TRY(gf_expression_columns(ctx, arena, keys, key_count, outputs));
    GF_TRY(gf_expression_columns(ctx, arena, aggregates, aggregate_count, outputs + key_count));
    return gf_plan_group_by(ctx, input, key_trees, key_count, outputs, key_count + aggregate_count, out);
}

gf_error *gf_frame_group_by(const gf_frame *frame, gf_expression *const *keys, size_t key_count,
                            gf_expression *const *aggregates, size_t aggregate_count, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    gf_plan *plan = NULL;
    gf_status status = plan_group_by(&ctx, frame->plan, keys, key_count, aggregates, aggregate_count, &plan);
    gf_expression_free_all(keys, key_count);
    gf_expression_free_all(aggregates, aggregate_count);
    return gf_frame_return(&ctx, status, frame->session, plan, out);
}

static gf_status plan_sort(gf_ctx *ctx, const gf_plan *input, gf_expression *const *keys, size_t count,
                           const unsigned *flags, gf_plan **out)
{
    if (count == 0)
        return gf_fail(ctx, GF_INVALID, "sort needs at least one key");
    GF_AUTO gf_expr **trees = NULL;
    GF_AUTO gf_sort_order *orders = NULL;
    GF_TRY(GF_ARRAY(ctx, &trees, count));
    GF_TRY(GF_ZEROED(ctx, &orders, count));
    GF_TRY(gf_expression_trees(ctx, keys, count, trees));
    for (size_t i = 0; flags && i < count; i++) {
        if (flags[i] > (GF_DESCENDING | GF_NULLS_FIRST))
            return gf_fail(ctx, GF_INVALID, "unknown sort order %u", flags[i]);
        orders[i] = (gf_sort_order){flags[i] & GF_DESCENDING, flags[i] & GF_NULLS_FIRST};
    }
    return gf_plan_sort(ctx, input, trees, orders, count, GF_NO_LIMIT, out);
}

gf_error *gf_frame_sort(const gf_frame *frame, gf_expression *const *keys, size_t count,
                        const unsigned *orders, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    gf_plan *plan = NULL;
    gf_status status = plan_sort(&ctx, frame->plan, keys, count, orders, &plan);
    gf_expression_free_all(keys, count);
    return gf_frame_return(&ctx, status, frame->session, plan, out);
}

gf_error *gf_frame_slice(const gf_frame *frame, int64_t offset, uint64_t rows, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    gf_plan *plan = NULL;
    gf_status status = gf_plan_slice(&ctx, frame->plan, offset, rows, &plan);
    return gf_frame_return(&ctx, status, frame->session, plan, out);
}

gf_error *gf_frame_head(const gf_frame *frame, uint64_t rows, gf_frame **out)
{
    return gf_frame_slice(frame, 0, rows, out);
}

gf_error *gf_frame_tail(const gf_frame *frame, uint64_t rows, gf_frame **out)
{
    return gf_frame_slice(frame, -(int64_t)GF_MIN(rows, INT64_MAX), rows ? GF_NO_LIMIT : 0, out);
}

/* A join as the plan needs it: with no name on both sides. */
typedef struct {
    gf_arena *arena;
    const gf_plan *left, *right;
    gf_named_expr *left_columns, *right_columns;
    bool *repeats_key; /* per right column: it has the name of the left key that it is matched with */
    size_t *right_key_positions;
    gf_expr **left_keys, **right_keys;
} join_sides;

static gf_status find_keys(gf_ctx *ctx, join_sides *sides, const gf_join_options *options)
{
    const char *const *right_on = options->right_on ? options->right_on : options->left_on;
    GF_TRY(GF_ARENA_ZEROED(ctx, sides->arena, &sides->repeats_key, sides->right->schema->width));
    GF_TRY(GF_ARENA(ctx, sides->arena, &sides->right_key_positions, options->key_count));
    GF_TRY(GF_ARENA(ctx, sides->arena, &sides->left_keys, options->key_count));
    for (size_t i = 0; i < options->key_count; i++) {
        size_t left, right;
        GF_TRY(gf_schema_require(ctx, sides->left->schema, options->left_on[i], &left));
        GF_TRY(gf_schema_require(ctx, sides->right->schema, right_on[i], &right));
        sides->left_keys[i] = sides->left_columns[left].expr;
        sides->right_key_positions[i] = right;
        sides->repeats_key[right] |= strcmp(options->left_on[i], right_on[i]) == 0;
    }
    return GF_OK;
}

static bool name_is_taken(const join_sides *sides, const char *name)
{
    return gf_schema_find(sides->left->schema, name) != GF_NOT_FOUND ||
           gf_schema_find(sides->right->schema, name) != GF_NOT_FOUND;
}

static gf_status rename_clashes(gf_ctx *ctx, join_sides *sides, const char *suffix)
{
    for (size_t i = 0; i < sides->right->schema->width; i++) {
        const char *name = sides->right_columns[i].name;
        if (gf_schema_find(sides->left->schema, name) == GF_NOT_FOUND)
            continue;
        char *renamed;
        GF_TRY(gf_arena_printf(ctx, sides->arena, &renamed, "%s%s", name, suffix));
        while (sides->repeats_key[i] &&
               name_is_taken(sides, renamed)) /* it is dropped, so any name will do */
            GF_TRY(gf_arena_printf(ctx, sides->arena, &renamed, "%s_", renamed));
        if (name_is_taken(sides, renamed))
            return gf_fail(ctx, GF_INVALID,
                           "both sides of the join have a column \"%s\", and \"%s\" is taken too; choose "
                           "another suffix",
                           name, renamed);
        sides->right_columns[i].name = renamed;
    }
    return GF_OK;
}

static gf_status join_renamed(gf_ctx *ctx, join_sides *sides, const gf_join_options *options, gf_plan **out)
{
    size_t right_width = sides->right->schema->width, width = sides->left->schema->width;
    GF_AUTO gf_plan *right = NULL;
    GF_AUTO gf_plan *joined = NULL;
    gf_named_expr *renamed;
    GF_TRY(gf_plan_project(ctx, sides->right, sides->right_columns, right_width, &right));
    GF_TRY(all_columns(ctx, sides->arena, right->schema, 0, &renamed));
    GF_TRY(GF_ARENA(ctx, sides->arena, &sides->right_keys, options->key_count));
    for (size_t i = 0; i < options->key_count; i++)
        sides->right_keys[i] = renamed[sides->right_key_positions[i]].expr;
    GF_TRY(gf_plan_join(ctx, sides->left, right, options->type == GF_LEFT_JOIN ? GF_JOIN_LEFT : GF_JOIN_INNER,
                        sides->left_keys, sides->right_keys, options->key_count, &joined));
    for (size_t i = 0; i < right_width; i++)
        if (!sides->repeats_key[i])
            sides->left_columns[width++] = renamed[i];
    return gf_plan_project(ctx, joined, sides->left_columns, width, out);
}

static gf_status plan_join(gf_ctx *ctx, const gf_frame *left, const gf_frame *right,
                           const gf_join_options *options, gf_plan **out)
{
    if (left->session != right->session)
        return gf_fail(ctx, GF_INVALID, "the frames of a join belong to different sessions");
    if (options->type != GF_INNER_JOIN && options->type != GF_LEFT_JOIN)
        return gf_fail(ctx, GF_INVALID, "unknown join type %d", (int)options->type);
    if (options->key_count == 0)
        return gf_fail(ctx, GF_INVALID, "a join needs at least one key");
    GF_AUTO gf_arena *arena = NULL;
    GF_TRY(gf_arena_new(ctx, &arena));
    join_sides sides = {.arena = arena, .left = left->plan, .right = right->plan};
    GF_TRY(all_columns(ctx, arena, left->plan->schema, gf_frame_width(right), &sides.left_columns));
    GF_TRY(all_columns(ctx, arena, right->plan->schema, 0, &sides.right_columns));
    GF_TRY(find_keys(ctx, &sides, options));
    GF_TRY(rename_clashes(ctx, &sides, options->suffix ? options->suffix : "_right"));
    return join_renamed(ctx, &sides, options, out);
}

gf_error *gf_frame_join(const gf_frame *left, const gf_frame *right, const gf_join_options *options,
                        gf_frame **out)
{
    gf_ctx ctx = gf_session_context(left->session);
    gf_plan *plan = NULL;
    gf_status status = plan_join(&ctx, left, right, options, &plan);
    return gf_frame_return(&ctx, status, left->session, plan, out);
}
