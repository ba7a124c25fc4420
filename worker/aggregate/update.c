/* Folds input rows into states.
 *
 * When a batch has few groups, neighbouring rows mostly update the same state and would wait for each
 * other's stores. Such batches go to a *window* instead: several copies of each state in a short range of
 * groups, used in rotation, and merged when the rows move on to other groups. */
#include "aggregate/states.h"
#include "aggregate/word_sums.h"
#include "column/order.h"

enum {
    COPIES = GF_WINDOW_COPIES,
    CACHED_BYTES = 8 << 20,
    WINDOW_BYTES = 24 << 10, /* what the first-level cache holds beside the inputs */
};

GF_INLINE void mark_nulls(const uint8_t *restrict a, const uint8_t *restrict b, size_t rows,
                          uint8_t *restrict mask)
{
    for (size_t i = 0; i < rows; i++)
        mask[i] = (a[i] & b[i]) ^ 1;
}
GF_PER_CPU(void, mark_nulls,
           (const uint8_t *restrict a, const uint8_t *restrict b, size_t rows, uint8_t *restrict mask),
           (a, b, rows, mask))

/* Counts the rows in which either validity, of which one may be NULL, has a null, and lists them. */
static size_t count_nulls(gf_cpu cpu, gf_states *states, const gf_reduction *reduction, const uint8_t *a,
                          const uint8_t *b, const uint32_t *slots, size_t rows, uint32_t *nulls)
{
    uint8_t mask[GF_BATCH_ROWS];
    GF_PICK(cpu, mark_nulls)(a ? a : b, b ? b : a, rows, mask);
    size_t count = gf_mask_select(cpu, mask, rows, nulls);
    const gf_state_field skipped = states->fields[reduction->skipped_field];
    for (size_t i = 0; i < count; i++)
        GF_STATE(uint64_t, skipped, slots[nulls[i]])++;
    states->counts_rows |= count > 0;
    return count;
}

/* Sends the rows that have a null argument to the discard slots, so that reducers need no test for them. */
static gf_status divert_nulls(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                              gf_fold_call *call, uint32_t *buffer)
{
    const uint8_t *a = NULL, *b = NULL;
    GF_TRY(gf_vector_validity(ctx, &call->inputs[0], call->rows, call->scratch, &a));
    if (reduction->arg_count > 1)
        GF_TRY(gf_vector_validity(ctx, &call->inputs[1], call->rows, call->scratch, &b));
    uint32_t nulls[GF_BATCH_ROWS + GF_SLACK_BYTES];
    size_t count =
        a || b ? count_nulls(ctx->cpu, states, reduction, a, b, call->slots, call->rows, nulls) : 0;
    if (count == 0)
        return GF_OK;
    call->slots = memcpy(buffer, call->slots, call->rows * sizeof *buffer);
    for (size_t i = 0; i < count; i++)
        buffer[nulls[i]] = (uint32_t)(states->capacity + i % GF_DISCARD_GROUPS);
    return GF_OK;
}

static gf_status update_one_group(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                                  gf_batch *inputs, const uint32_t *slots)
{
    gf_vector values;
    GF_TRY(gf_batch_flat_column(ctx, inputs, reduction->args[0], &values));
    size_t nulls = values.valid ? inputs->rows - gf_mask_count(ctx->cpu, values.valid, inputs->rows) : 0;
    GF_STATE(uint64_t, states->fields[reduction->skipped_field], slots[0]) += nulls;
    states->counts_rows |= nulls > 0;
    gf_fold_call call = gf_states_fold_call(states, reduction, inputs, slots, &values);
    reduction->reducer->update_one(ctx->cpu, &call);
    return GF_OK;
}

static gf_status update_reduction(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                                  gf_batch *inputs, const uint32_t *slots, bool is_one_group)
{
    if (is_one_group && reduction->reducer->update_one)
        return update_one_group(ctx, states, reduction, inputs, slots);
    gf_vector args[GF_MAX_REDUCTION_ARGS] = {{0}};
    for (size_t a = 0; a < reduction->arg_count; a++) {
        GF_TRY(gf_batch_column(ctx, inputs, reduction->args[a], &args[a]));
        if (!reduction->reducer->reads_codes)
            GF_TRY(gf_batch_flat_column(ctx, inputs, reduction->args[a], &args[a]));
    }
    uint32_t buffer[GF_BATCH_ROWS];
    gf_fold_call call = gf_states_fold_call(states, reduction, inputs, slots, args);
    if (!(reduction->call->function->flags & GF_SEES_NULLS))
        GF_TRY(divert_nulls(ctx, states, reduction, &call, buffer));
    return reduction->reducer->update ? reduction->reducer->update(ctx, &call) : GF_OK;
}

/* Sums and extremes ask only whether a group had any value. Until a null turns up every group has, so it
 * is enough to count a group's first row. */
static void count_first_rows(gf_states *states, size_t group_count)
{
    for (; states->groups_counted < group_count; states->groups_counted++)
        GF_STATE(uint64_t, states->fields[GF_ROWS_FIELD], states->groups_counted)++;
}

static void count_rows(gf_state_field counts, const uint32_t *slots, size_t rows)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
        GF_STATE(uint64_t, counts, slots[i])++;
}

GF_INLINE void rotate_copies(const uint32_t *restrict groups, uint32_t first, size_t rows,
                             uint32_t *restrict slots)
{
    for (uint32_t i = 0; i < (uint32_t)rows; i++)
        slots[i] = (groups[i] - first) * COPIES + i % COPIES;
}
GF_PER_CPU(void, rotate_copies,
           (const uint32_t *restrict groups, uint32_t first, size_t rows, uint32_t *restrict slots),
           (groups, first, rows, slots))

/* Makes the window cover a range of groups. */
static gf_status move_window(gf_ctx *ctx, gf_states *states, gf_key_bounds groups, size_t window_groups)
{
    if (groups.low < states->window_first || groups.high >= states->window_first + window_groups) {
        GF_TRY(gf_states_settle(ctx, states));
        states->window_first = groups.low;
    }
    if (!states->window)
        GF_TRY(gf_states_new(ctx, states->layout, &states->window));
    states->window_used = GF_MAX(states->window_used, groups.high + 1 - states->window_first);
    return gf_states_reserve(ctx, states->window, states->window_used * COPIES);
}

static gf_status add_summed_word(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                                 gf_batch *inputs, const uint32_t *slots, gf_word_sums *spans)
{
    size_t word = states->layout->offsets[reduction->skipped_field + 1] / sizeof(uint64_t);
    gf_vector values;
    uint32_t nulls[GF_BATCH_ROWS + GF_SLACK_BYTES];
    GF_TRY(gf_batch_flat_column(ctx, inputs, reduction->args[0], &values));
    if (values.valid)
        count_nulls(ctx->cpu, states, reduction, values.valid, NULL, slots, inputs->rows, nulls);
    return gf_word_sums_set(ctx, &spans[word / GF_SUMMED_WORDS], word % GF_SUMMED_WORDS, &values,
                            inputs->rows, inputs->scratch);
}

/* Does the sums that the layout has marked, and counts the rows. */
static gf_status sum_words(gf_ctx *ctx, gf_states *states, gf_batch *inputs, const uint32_t *slots)
{
    const gf_aggregate_layout *layout = states->layout;
    const size_t span_count = layout->row_bytes / GF_SUMMED_BYTES;
    gf_word_sums *spans = NULL;
    GF_TRY(GF_ARENA_ZEROED(ctx, inputs->scratch, &spans, span_count));
    spans[0].counts_rows = true;
    spans[0].outgrows_cache = states->capacity * layout->row_bytes > CACHED_BYTES;
    for (size_t r = 0; r < layout->reduction_count; r++)
        if (layout->reductions[r].is_summed_word)
            GF_TRY(add_summed_word(ctx, states, &layout->reductions[r], inputs, slots, spans));
    for (size_t s = 0; s < span_count; s++)
        gf_word_sums_add(ctx->cpu, &spans[s], states->fields[GF_ROWS_FIELD].base + s * GF_SUMMED_BYTES,
                         layout->row_bytes, slots, inputs->rows);
    return GF_OK;
}

/* `target` is the states or their window. */
static gf_status update_slots(gf_ctx *ctx, gf_states *states, gf_states *target, gf_batch *inputs,
                              const uint32_t *slots, bool is_one_group)
{
    const gf_aggregate_layout *layout = states->layout;
    states->rows_added += inputs->rows;
    bool sums_words = layout->sums_words && !is_one_group && states->rows_added < GF_MAX_UNCHECKED_ROWS;
    for (const gf_reduction *reduction = layout->reductions;
         reduction < layout->reductions + layout->reduction_count; reduction++)
        if (gf_reduction_has_fields(reduction) && !(sums_words && reduction->is_summed_word))
            GF_TRY(update_reduction(ctx, target, reduction, inputs, slots, is_one_group));
    if (sums_words)
        return sum_words(ctx, target, inputs, slots);
    states->counts_rows |= target->counts_rows;
    if (states->counts_rows && is_one_group)
        GF_STATE(uint64_t, target->fields[GF_ROWS_FIELD], slots[0]) += inputs->rows;
    else if (states->counts_rows)
        count_rows(target->fields[GF_ROWS_FIELD], slots, inputs->rows);
    return GF_OK;
}

gf_status gf_states_update(gf_ctx *ctx, gf_states *states, gf_batch *inputs, const uint32_t *groups,
                           size_t group_count)
{
    const size_t rows = inputs->rows,
                 window_groups = GF_MAX(WINDOW_BYTES / COPIES / states->layout->row_bytes, 1);
    gf_key_bounds range = {0, group_count - 1};
    if (group_count > window_groups) {
        range = GF_NO_BOUNDS;
        gf_key_bounds_cover(ctx->cpu, &range, &(gf_vector){GF_U32, groups}, rows);
    }
    if (range.high < group_count && range.high - range.low < GF_MIN(window_groups, rows / COPIES)) {
        uint32_t copies[GF_BATCH_ROWS];
        GF_TRY(move_window(ctx, states, range, window_groups));
        GF_PICK(ctx->cpu, rotate_copies)(groups, (uint32_t)states->window_first, rows, copies);
        GF_TRY(update_slots(ctx, states, states->window, inputs, copies, range.low == range.high));
    } else {
        GF_TRY(update_slots(ctx, states, states, inputs, groups, range.low == range.high));
    }
    if (!states->counts_rows)
        count_first_rows(states, group_count);
    return GF_OK;
}
