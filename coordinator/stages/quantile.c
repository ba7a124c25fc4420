/* An exact quantile of a column that stays where it is.
 *
 * Each round takes a sample, brackets the wanted rank with two of its values, counts the rows below the
 * bracket and keeps those within it: about 3% of them. The last few values come to the coordinator. */
#include <math.h>

#include "column/order.h"
#include "functions/reducer.h"
#include "stages/lower.h"

enum { SAMPLE_ROWS = 1 << 14 };

/* Half the bracket's width, in standard deviations of a rank's place in the sample. A miss is noticed,
 * and only costs the round. */
#define FIRST_MARGIN 4.0

#define VALUE "#value"

typedef struct {
    gf_job *job;
    gf_expr *value;      /* the column */
    gf_plan *candidates; /* without nulls */
    uint64_t count, below, total;
    uint64_t first_rank, last_rank; /* any row that the answer can depend on is between these */
    double margin;
} search;

static void free_search(search *self)
{
    gf_unref(self->value);
    gf_unref(self->candidates);
}

static gf_status filter_by(gf_ctx *ctx, gf_plan **rows, const char *function, gf_expr *value, gf_expr *bound)
{
    GF_AUTO gf_expr *condition = NULL;
    GF_AUTO gf_plan *input = GF_MOVE(*rows);
    GF_TRY(gf_expr_call(ctx, function, (gf_expr *[]){value, bound}, bound ? 2 : 1, &condition));
    return gf_plan_filter(ctx, input, condition, rows);
}

/* The number of rows, or with `key` each distinct value and its number. */
static gf_status count_rows(gf_ctx *ctx, gf_job *job, const gf_plan *rows, gf_expr *key, gf_block **out)
{
    GF_AUTO gf_expr *count = NULL;
    GF_AUTO gf_plan *counted = NULL;
    GF_TRY(gf_expr_call(ctx, "count", NULL, 0, &count));
    gf_named_expr columns[] = {{VALUE, key}, {"#count", count}};
    GF_TRY(gf_plan_aggregate(ctx, rows, columns + !key, key != NULL, 1 + (key != NULL), &counted));
    return gf_fetch_plan(ctx, job, counted, out);
}

static gf_status count_all(gf_ctx *ctx, gf_job *job, const gf_plan *rows, uint64_t *out)
{
    GF_AUTO gf_block *block = NULL;
    GF_TRY(count_rows(ctx, job, rows, NULL, &block));
    *out = gf_column_value(block->columns[0], 0).u;
    return GF_OK;
}

static gf_status take_sample(gf_ctx *ctx, const search *self, gf_block **out)
{
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(gf_lower(ctx, self->job, self->candidates, false, &flow));
    flow->sample_stride = GF_MAX(self->count / SAMPLE_ROWS, 2);
    flow->keeps_source_rows = false;
    GF_TRY(gf_flow_sort(ctx, self->job, &flow, &self->value, &(gf_sort_order){0}, 1, GF_NO_LIMIT));
    return gf_fetch_flow(ctx, self->job, &flow, out);
}

/* The sample's value that is safely below (`side` -1) or above (1) a rank, or NULL if there is none. */
static gf_status choose_bound(gf_ctx *ctx, const search *self, const gf_column *sample, uint64_t rank,
                              int side, gf_expr **out)
{
    double rows = (double)sample->rows;
    double place =
        (double)(rank - self->below) / (double)self->count * rows + side * self->margin * sqrt(rows) / 2;
    if (place < 0 || place >= rows)
        return GF_OK;
    return gf_expr_literal(ctx, sample->type, gf_column_value(sample, (size_t)place), false, out);
}

/* Stores the rows from `low` to `high`, and counts those below. */
static gf_status apply_bracket(gf_ctx *ctx, const search *self, gf_expr *low, gf_expr *high, uint64_t *below,
                               gf_grid **within)
{
    GF_AUTO gf_plan *lower = gf_ref(self->candidates);
    GF_AUTO gf_plan *inside = gf_ref(self->candidates);
    GF_AUTO gf_flow *flow = NULL;
    if (low) {
        GF_TRY(filter_by(ctx, &lower, "less", self->value, low));
        GF_TRY(count_all(ctx, self->job, lower, below));
        GF_TRY(filter_by(ctx, &inside, "greater_equal", self->value, low));
    }
    if (high)
        GF_TRY(filter_by(ctx, &inside, "less_equal", self->value, high));
    GF_TRY(gf_lower(ctx, self->job, inside, false, &flow));
    return gf_materialize(ctx, self->job, flow, GF__SINK__COLLECT, within);
}

/* A value that fills the bracket stops the rounds from shrinking the candidates; counting then does. */
static gf_status run_round(gf_ctx *ctx, search *self, bool *stalled)
{
    GF_AUTO gf_block *sample = NULL;
    GF_AUTO gf_expr *low = NULL;
    GF_AUTO gf_expr *high = NULL;
    GF_AUTO gf_grid *within = NULL;
    uint64_t below = 0;
    GF_TRY(take_sample(ctx, self, &sample));
    GF_TRY(choose_bound(ctx, self, sample->columns[0], self->first_rank, -1, &low));
    GF_TRY(choose_bound(ctx, self, sample->columns[0], self->last_rank, 1, &high));
    GF_TRY(apply_bracket(ctx, self, low, high, &below, &within));
    uint64_t count = gf_grid_rows(within);
    if (self->first_rank < self->below + below || self->last_rank >= self->below + below + count) {
        self->margin *= 2;
        return GF_OK;
    }
    *stalled = count > self->count / 2;
    self->below += below;
    self->count = count;
    gf_clear(&self->candidates);
    return gf_plan_source(ctx, GF_PLAN_FRAME, within, within->schema, NULL, &self->candidates);
}

/* The rows that the rounds left out stand in as one least and one greatest value. */
static gf_status pick_answer(gf_ctx *ctx, const search *self, const gf_expr *call, gf_value *out)
{
    GF_AUTO gf_block *counted = NULL;
    GF_AUTO gf_arena *scratch = NULL;
    gf_vector keys;
    gf_weighted *values = NULL;
    GF_TRY(count_rows(ctx, self->job, self->candidates, self->value, &counted));
    GF_TRY(gf_arena_new(ctx, &scratch));
    GF_TRY(gf_column_read(ctx, counted->columns[0], 0, counted->rows, scratch, &keys));
    GF_TRY(gf_order_keys(ctx, &keys, counted->rows, scratch, &keys));
    GF_TRY(GF_ARENA(ctx, scratch, &values, counted->rows + 2));
    size_t count = 0;
    for (; count < counted->rows; count++)
        values[count] = (gf_weighted){((const uint64_t *)keys.data)[count],
                                      gf_column_value(counted->columns[1], count).u};
    uint64_t above = self->total - self->below - self->count;
    if (self->below > 0)
        values[count++] = (gf_weighted){0, self->below};
    if (above > 0)
        values[count++] = (gf_weighted){UINT64_MAX, above};
    *out = call->function->reducer(call)->pick(call, values, count);
    return GF_OK;
}

gf_status gf_find_quantile(gf_ctx *ctx, gf_job *job, const gf_plan *stored, const gf_expr *call,
                           gf_value *out)
{
    __attribute__((cleanup(free_search))) search self = {job, .margin = FIRST_MARGIN};
    GF_TRY(gf_expr_column(ctx, VALUE, call->args[0]->type, &self.value));
    GF_TRY(gf_plan_project(ctx, stored, &(gf_named_expr){VALUE, call->args[0]}, 1, &self.candidates));
    GF_TRY(filter_by(ctx, &self.candidates, "is_not_null", self.value, NULL));
    GF_TRY(count_all(ctx, job, self.candidates, &self.total));
    *out = (gf_value){.is_null = true};
    if (self.total == 0)
        return GF_OK;
    uint64_t rank = (uint64_t)(gf_quantile_fraction(call) * (double)(self.total - 1));
    self.count = self.total;
    self.first_rank = rank - (rank > 0);
    self.last_rank = GF_MIN(rank + 2, self.total - 1);
    for (bool stalled = false; !stalled && self.count > gf_job_small_rows(job);)
        GF_TRY(run_round(ctx, &self, &stalled));
    return pick_answer(ctx, &self, call, out);
}
