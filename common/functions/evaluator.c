/* Every subtree is first tried on all rows, so that one result serves all its users. Only if a value makes
 * that fail is it run again for just the rows that its user needs. */
#include "functions/evaluator.h"

#include "base/memo.h"
#include "column/builder.h"
#include "functions/kernel.h"
#include "functions/reach.h"

/* Values of step.column, beside positions in the batch. */
#define NO_COLUMN SIZE_MAX
#define NOT_ONE_COLUMN (SIZE_MAX - 1)

/* A subtree's results for the entries of the dictionary that its column last came with. */
typedef struct {
    gf_column *input, *output;
    size_t rows_seen;
    bool failed;
    gf_evaluator *evaluator;
} dictionary_run;

/* One distinct subtree. */
typedef struct step {
    const gf_expr *expr;
    struct step *next; /* in the list of all steps */
    struct step **args;
    gf_vector *arg_vectors;
    gf_kind kind;
    gf_kernel kernel;
    const void *prepared;
    size_t column;         /* the only input that the subtree depends on */
    bool tries_dictionary; /* it is a largest subtree over that column */
    dictionary_run dictionary;

    gf_vector result, flat;
    uint64_t result_stamp, flat_stamp, failed_stamp; /* of the demand that each holds for */

    gf_string scalar; /* room for a literal of any kind */
    void *repeated;   /* the literal, `repeated_rows` times */
    size_t repeated_rows;
} step;

/* Rows that someone needs. A stamp is never reused, so it tells whether a cached result covers them. */
typedef struct {
    const uint8_t *rows;
    uint64_t stamp;
} demand;

struct gf_evaluator {
    gf_schema *input;
    gf_arena *program, *scratch;
    step *steps, **roots;
    gf_batch *batch;
    demand all_rows;
    uint64_t last_stamp;
    uint8_t *zeros;
    size_t zero_bytes;
};

typedef struct {
    gf_evaluator *evaluator;
    gf_memo by_address, by_hash;
} compiler;

static gf_status compile(gf_ctx *ctx, compiler *self, const gf_expr *expr, step **out);
static gf_status evaluate(gf_ctx *ctx, gf_evaluator *self, step *node, demand need);

static void destroy_evaluator(void *object)
{
    gf_evaluator *self = object;
    for (step *node = self->steps; node; node = node->next) {
        gf_unref(node->repeated);
        gf_unref(node->dictionary.input);
        gf_unref(node->dictionary.output);
        gf_unref(node->dictionary.evaluator);
    }
    gf_unref(self->input);
    gf_unref(self->program);
    gf_unref(self->scratch);
    gf_unref(self->zeros);
}

static void release_compiler(compiler *self)
{
    gf_memo_free(&self->by_address);
    gf_memo_free(&self->by_hash);
}

static void use_as_whole(step *node)
{
    node->tries_dictionary = node->expr->kind == GF_EXPR_CALL && node->column < NOT_ONE_COLUMN;
}

static gf_status compile_column(gf_ctx *ctx, const gf_schema *input, step *node)
{
    GF_TRY(gf_schema_require(ctx, input, node->expr->name, &node->column));
    const gf_field *field = &input->fields[node->column];
    if (!gf_type_equal(field->type, node->expr->type))
        return gf_fail(ctx, GF_INVALID, "column '%s' is %s, but the expression takes it for %s", field->name,
                       gf_type_name(field->type).text, gf_type_name(node->expr->type).text);
    return GF_OK;
}

static gf_status compile_call(gf_ctx *ctx, gf_arena *program, step *node)
{
    const gf_expr *expr = node->expr;
    const gf_function *function = expr->function;
    if (gf_function_reduces(function))
        return gf_fail(ctx, GF_INVALID, "the aggregate %s is not allowed here", function->name);
    node->kernel = function->kernel(expr, ctx->cpu);
    if (function->prepare)
        GF_TRY(function->prepare(ctx, expr, program, &node->prepared));

    node->column = function->shape == GF_ELEMENTWISE ? NO_COLUMN : NOT_ONE_COLUMN;
    for (size_t i = 0; i < expr->arg_count; i++) {
        size_t column = node->args[i]->column;
        if (column != NO_COLUMN && column != node->column)
            node->column = node->column == NO_COLUMN ? column : NOT_ONE_COLUMN;
    }
    for (size_t i = 0; node->column == NOT_ONE_COLUMN && i < expr->arg_count; i++)
        use_as_whole(node->args[i]);
    return GF_ARENA(ctx, program, &node->arg_vectors, expr->arg_count);
}

static gf_status add_step(gf_ctx *ctx, gf_evaluator *self, const gf_expr *expr, step **args, step **out)
{
    step *node;
    GF_TRY(GF_ARENA(ctx, self->program, &node, 1));
    *node = (step){.expr = expr, .next = self->steps, .args = args, .kind = gf_type_kind(expr->type)};
    *out = self->steps = node;
    switch (expr->kind) {
    case GF_EXPR_COLUMN:
        return compile_column(ctx, self->input, node);
    case GF_EXPR_CALL:
        return compile_call(ctx, self->program, node);
    case GF_EXPR_LITERAL:
        gf_value_store(node->kind, expr->value, &node->scalar, 0);
        node->column = NO_COLUMN;
        return GF_OK;
    default:
        node->column = NOT_ONE_COLUMN;
        return GF_OK;
    }
}

/* Equal arguments are already one step, so there is no need to look deeper. */
static bool computes(const step *node, const gf_expr *expr, step *const *args)
{
    const gf_expr *known = node->expr;
    if (expr->kind != GF_EXPR_CALL || known->kind != GF_EXPR_CALL)
        return gf_expr_equal(known, expr);
    return known->function == expr->function && gf_type_equal(known->type, expr->type) &&
           known->arg_count == expr->arg_count && !memcmp(node->args, args, expr->arg_count * sizeof(step *));
}

static gf_status compile(gf_ctx *ctx, compiler *self, const gf_expr *expr, step **out)
{
    *out = gf_memo_get(&self->by_address, (uintptr_t)expr);
    if (*out)
        return GF_OK;
    step **args;
    GF_TRY(gf_arena_alloc(ctx, self->evaluator->program, expr->arg_count, sizeof(step *), &args));
    for (size_t i = 0; i < expr->arg_count; i++)
        GF_TRY(compile(ctx, self, expr->args[i], &args[i]));

    step *twin = gf_memo_get(&self->by_hash, expr->hash);
    if (twin && computes(twin, expr, args))
        *out = twin;
    else
        GF_TRY(add_step(ctx, self->evaluator, expr, args, out));
    if (!twin)
        GF_TRY(gf_memo_put(ctx, &self->by_hash, expr->hash, *out));
    return gf_memo_put(ctx, &self->by_address, (uintptr_t)expr, *out);
}

gf_status gf_evaluator_new(gf_ctx *ctx, const gf_schema *input, gf_expr *const *exprs, size_t count,
                           gf_evaluator **out)
{
    GF_AUTO gf_evaluator *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_evaluator));
    self->input = gf_ref(input);
    GF_TRY(gf_arena_new(ctx, &self->program));
    GF_TRY(gf_arena_new(ctx, &self->scratch));
    GF_TRY(gf_arena_alloc(ctx, self->program, count, sizeof(step *), &self->roots));

    __attribute__((cleanup(release_compiler))) compiler state = {.evaluator = self};
    for (size_t i = 0; i < count; i++) {
        GF_TRY(gf_arena_keep(ctx, self->program, exprs[i]));
        GF_TRY(compile(ctx, &state, exprs[i], &self->roots[i]));
        use_as_whole(self->roots[i]);
    }
    *out = GF_MOVE(self);
    return GF_OK;
}

void gf_evaluator_begin(gf_evaluator *evaluator, gf_batch *batch)
{
    evaluator->batch = batch;
    evaluator->all_rows.stamp = ++evaluator->last_stamp;
    gf_arena_reset(evaluator->scratch);
}

static demand demand_rows(gf_evaluator *self, const uint8_t *rows)
{
    return rows ? (demand){rows, ++self->last_stamp} : self->all_rows;
}

static gf_status repeat_literal(gf_ctx *ctx, step *node, size_t rows)
{
    if (!node->repeated || node->repeated_rows < rows) {
        /* Batches vary in size after a filter, so leave room to grow. */
        size_t room = GF_MAX(rows, GF_MIN(2 * rows + 1, GF_BATCH_ROWS)),
               item_bytes = gf_kind_bytes(node->kind);
        char *items;
        GF_TRY(gf_alloc(ctx, room, item_bytes, &items));
        memcpy(items, &node->scalar, item_bytes);
        for (size_t filled = 1; filled < room; filled *= 2)
            memcpy(items + filled * item_bytes, items, GF_MIN(filled, room - filled) * item_bytes);
        gf_replace(&node->repeated, items);
        node->repeated_rows = room;
    }
    /* A null is stored as zeros, which serve as its validity too. */
    node->result = (gf_vector){node->kind, node->repeated, node->expr->value.is_null ? node->repeated : NULL};
    return GF_OK;
}

static gf_status number_rows(gf_ctx *ctx, gf_evaluator *self, step *node)
{
    size_t rows = self->batch->rows;
    void *memory;
    GF_TRY(gf_arena_alloc(ctx, self->scratch, rows, sizeof(uint64_t), &memory));
    uint64_t *ordinals = memory, first = self->batch->ordinal;
    for (size_t i = 0; i < rows; i++)
        ordinals[i] = first + i;
    node->result = (gf_vector){.kind = GF_I64, .data = ordinals};
    return GF_OK;
}

static gf_status load_entries(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    (void)column;
    return gf_column_read(ctx, batch->source, batch->ordinal, batch->rows, batch->scratch, out);
}

static gf_status map_dictionary(gf_ctx *ctx, const gf_evaluator *self, step *node)
{
    dictionary_run *run = &node->dictionary;
    if (!run->evaluator)
        GF_TRY(gf_evaluator_new(ctx, self->input, (gf_expr *const *)&node->expr, 1, &run->evaluator));
    GF_AUTO gf_batch *batch = NULL;
    GF_AUTO gf_builder *results = NULL;
    GF_TRY(gf_batch_new(ctx, node->column + 1, load_entries, run->input, &batch));
    GF_TRY(gf_builder_new(ctx, node->expr->type, &results));
    results->expected_rows = run->input->rows;
    for (size_t first = 0; first < run->input->rows; first += GF_BATCH_ROWS) {
        gf_vector vector;
        gf_batch_begin(batch, GF_MIN(run->input->rows - first, GF_BATCH_ROWS));
        batch->ordinal = first;
        gf_evaluator_begin(run->evaluator, batch);
        GF_TRY(gf_evaluate(ctx, run->evaluator, 0, NULL, &vector));
        GF_TRY(gf_builder_append(ctx, results, &vector, NULL, batch->rows));
    }
    return gf_builder_finish(ctx, results, &run->output);
}

/* Waiting until the rows seen approach the dictionary's size bounds the waste on a large one that few rows
 * use. An entry that fails may be unused, so then the rows decide. */
static gf_status try_dictionary(gf_ctx *ctx, gf_evaluator *self, step *node, bool *done)
{
    dictionary_run *run = &node->dictionary;
    gf_vector codes;
    GF_TRY(gf_batch_column(ctx, self->batch, node->column, &codes));
    if (!codes.dictionary)
        return GF_OK;
    if (codes.dictionary != run->input) {
        gf_unref(run->input);
        gf_unref(run->output);
        *run = (dictionary_run){.input = gf_ref(codes.dictionary), .evaluator = run->evaluator};
    }
    run->rows_seen += self->batch->rows;
    if (!run->output && !run->failed && run->rows_seen * 2 >= run->input->rows) {
        gf_status status = map_dictionary(ctx, self, node);
        run->failed = status == GF_COMPUTE;
        GF_TRY(run->failed ? GF_OK : status);
    }
    *done = run->output != NULL;
    if (*done)
        node->result = (gf_vector){.kind = node->kind, .data = codes.data, .dictionary = run->output};
    return GF_OK;
}

static gf_status evaluate_flat(gf_ctx *ctx, gf_evaluator *self, step *node, demand need, gf_vector *out)
{
    GF_TRY(evaluate(ctx, self, node, need));
    if (node->result.dictionary && node->flat_stamp != node->result_stamp) {
        GF_TRY(gf_vector_flatten(ctx, &node->result, self->batch->rows, self->scratch, &node->flat));
        node->flat_stamp = node->result_stamp;
    }
    *out = node->result.dictionary ? node->flat : node->result;
    return GF_OK;
}

static gf_status gather_arguments(gf_ctx *ctx, gf_evaluator *self, step *node, demand need)
{
    for (size_t i = 0; i < node->expr->arg_count; i++) {
        step *arg = node->args[i];
        if (gf_argument_is_scalar(node->expr, i))
            node->arg_vectors[i] = (gf_vector){.kind = arg->kind, .data = &arg->scalar};
        else
            GF_TRY(evaluate_flat(ctx, self, arg, need, &node->arg_vectors[i]));
    }
    return GF_OK;
}

static gf_status stand_in(gf_ctx *ctx, gf_evaluator *self, gf_kind kind, gf_vector *out)
{
    size_t bytes = (self->batch->rows + 1) * sizeof(gf_string);
    if (self->zero_bytes < bytes) {
        gf_clear(&self->zeros);
        self->zero_bytes = 0;
        GF_TRY(GF_ZEROED(ctx, &self->zeros, bytes));
        self->zero_bytes = bytes;
    }
    *out = (gf_vector){.kind = kind, .data = self->zeros};
    return GF_OK;
}

static gf_status gather_reached_arguments(gf_ctx *ctx, gf_evaluator *self, step *node, demand need)
{
    gf_reach_walk walk;
    GF_TRY(gf_reach_begin(ctx, node->expr, self->batch->rows, need.rows, self->scratch, &walk));
    GF_TRY(evaluate_flat(ctx, self, node->args[0], need, &node->arg_vectors[0]));
    for (size_t i = 1; i < node->expr->arg_count; i++) {
        const uint8_t *reached = gf_reach_next(&walk, i, &node->arg_vectors[i - 1]);
        if (reached)
            GF_TRY(
                evaluate_flat(ctx, self, node->args[i], demand_rows(self, reached), &node->arg_vectors[i]));
        else
            GF_TRY(stand_in(ctx, self, node->args[i]->kind, &node->arg_vectors[i]));
    }
    return GF_OK;
}

static gf_status run_call(gf_ctx *ctx, gf_evaluator *self, step *node, demand need)
{
    const gf_function *function = node->expr->function;
    if (function->reach != GF_REACH_ALL)
        GF_TRY(gather_reached_arguments(ctx, self, node, need));
    else
        GF_TRY(gather_arguments(ctx, self, node, function->shape == GF_WHOLE ? self->all_rows : need));

    gf_kernel_call call = {.expr = node->expr,
                           .rows = self->batch->rows,
                           .args = node->arg_vectors,
                           .needed = need.rows,
                           .prepared = node->prepared,
                           .scratch = self->scratch};
    for (size_t i = 0; !(function->flags & GF_SEES_NULLS) && i < node->expr->arg_count; i++)
        GF_TRY(gf_call_restrict_validity(ctx, &call, call.args[i].valid));
    GF_TRY(gf_arena_alloc(ctx, self->scratch, call.rows, gf_kind_bytes(node->kind), &call.result));
    GF_TRY(node->kernel(ctx, &call));
    node->result = (gf_vector){.kind = node->kind, .data = call.result, .valid = call.valid};
    return GF_OK;
}

static gf_status compute(gf_ctx *ctx, gf_evaluator *self, step *node, demand need)
{
    switch (node->expr->kind) {
    case GF_EXPR_COLUMN:
        return gf_batch_column(ctx, self->batch, node->column, &node->result);
    case GF_EXPR_LITERAL:
        return repeat_literal(ctx, node, self->batch->rows);
    case GF_EXPR_ORDINAL:
        return number_rows(ctx, self, node);
    default: {
        bool done = false;
        if (node->tries_dictionary && !need.rows)
            GF_TRY(try_dictionary(ctx, self, node, &done));
        return done ? GF_OK : run_call(ctx, self, node, need);
    }
    }
}

static gf_status evaluate(gf_ctx *ctx, gf_evaluator *self, step *node, demand need)
{
    demand all = self->all_rows;
    if (node->result_stamp == all.stamp || node->result_stamp == need.stamp)
        return GF_OK;
    if (!need.rows || node->failed_stamp != all.stamp) {
        gf_status status = compute(ctx, self, node, all);
        if (status == GF_OK)
            node->result_stamp = all.stamp;
        if (status != GF_COMPUTE)
            return status;
        node->failed_stamp = all.stamp;
        if (!need.rows)
            return status;
    }
    GF_TRY(compute(ctx, self, node, need));
    node->result_stamp = need.stamp;
    return GF_OK;
}

gf_status gf_evaluate(gf_ctx *ctx, gf_evaluator *evaluator, size_t index, const uint8_t *needed,
                      gf_vector *out)
{
    step *root = evaluator->roots[index];
    GF_TRY(evaluate(ctx, evaluator, root, demand_rows(evaluator, needed)));
    *out = root->result;
    return GF_OK;
}

gf_status gf_expr_fold(gf_ctx *ctx, const gf_expr *expr, gf_expr **out)
{
    GF_AUTO gf_schema *no_columns = NULL;
    GF_AUTO gf_batch *batch = NULL;
    GF_AUTO gf_evaluator *evaluator = NULL;
    gf_vector vector;
    GF_TRY(gf_schema_new(ctx, &no_columns));
    GF_TRY(gf_batch_new(ctx, 0, NULL, NULL, &batch));
    GF_TRY(gf_evaluator_new(ctx, no_columns, (gf_expr *const *)&expr, 1, &evaluator));
    gf_batch_begin(batch, 1);
    gf_evaluator_begin(evaluator, batch);
    GF_TRY(gf_evaluate(ctx, evaluator, 0, NULL, &vector));
    return gf_expr_literal(ctx, expr->type, gf_vector_value(&vector, 0), false, out);
}
