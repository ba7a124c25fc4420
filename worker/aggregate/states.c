/* A group's often-used fields are interleaved, so that all its reductions share a cache line.
 *
 * When a batch has few groups, neighbouring rows mostly update the same state and would wait for each
 * other's stores. Such batches go to a *window* instead: several copies of each state in a short range of
 * groups, used in rotation, and merged when the rows move on to other groups. */
#include "aggregate/states.h"

#include "column/order.h"

enum {
    COPIES = 8,
    WINDOW_BYTES = 24 << 10, /* what the first-level cache holds beside the inputs */
    MIN_SLOTS = 64,
};

struct gf_states {
    const gf_aggregate_layout *layout;
    size_t capacity; /* in slots */
    size_t row_bytes;
    gf_state_field *fields;
    void *memory;
    gf_arena *strings;
    bool counts_rows; /* see count_first_rows */
    size_t groups_counted;
    gf_states *window;
    size_t window_first, window_used; /* in groups */
};

static void destroy_states(void *object)
{
    gf_states *states = object;
    gf_unref(states->fields);
    gf_unref(states->memory);
    gf_unref(states->strings);
    gf_unref(states->window);
}

static gf_kind field_kind(const gf_aggregate_layout *layout, size_t field)
{
    return gf_type_kind(layout->types[layout->state_key_count + field]);
}

static size_t field_bytes(const gf_aggregate_layout *layout, size_t field)
{
    return GF_MAX(gf_kind_bytes(field_kind(layout, field)), sizeof(uint64_t));
}

gf_status gf_states_new(gf_ctx *ctx, const gf_aggregate_layout *layout, gf_states **out)
{
    GF_AUTO gf_states *states = NULL;
    GF_TRY(GF_NEW(ctx, &states, destroy_states));
    states->layout = layout;
    for (size_t f = 0; f < layout->field_count; f++)
        states->row_bytes += layout->is_rare[f] ? 0 : field_bytes(layout, f);
    for (size_t r = 0; r < layout->reduction_count; r++)
        states->counts_rows |=
            layout->reductions[r].is_selection || layout->reductions[r].reducer->needs_counts;
    GF_TRY(GF_ZEROED(ctx, &states->fields, layout->field_count));
    GF_TRY(gf_arena_new(ctx, &states->strings));
    *out = GF_MOVE(states);
    return GF_OK;
}

static void move_array(char *to, const gf_state_field *from, size_t old_slots, size_t slots, size_t stride)
{
    if (old_slots > 0)
        memcpy(to, from->base, old_slots * stride);
    memset(to + old_slots * stride, 0, (slots - old_slots) * stride);
}

/* The interleaved fields come first in memory, then an array for each rare one. */
static gf_status grow(gf_ctx *ctx, gf_states *states, size_t capacity)
{
    const gf_aggregate_layout *layout = states->layout;
    size_t slots = capacity + GF_DISCARD_GROUPS, slot_bytes = 0;
    for (size_t f = 0; f < layout->field_count; f++)
        slot_bytes += field_bytes(layout, f);
    char *memory = NULL;
    GF_TRY(gf_alloc(ctx, slots, slot_bytes, &memory));
    move_array(memory, &states->fields[GF_ROWS_FIELD], states->capacity, slots, states->row_bytes);
    char *interleaved = memory, *rare = memory + slots * states->row_bytes;
    for (size_t f = 0; f < layout->field_count; f++) {
        size_t bytes = field_bytes(layout, f);
        if (layout->is_rare[f]) {
            move_array(rare, &states->fields[f], states->capacity, slots, bytes);
            states->fields[f] = (gf_state_field){rare, bytes};
            rare += slots * bytes;
        } else {
            states->fields[f] = (gf_state_field){interleaved, states->row_bytes};
            interleaved += bytes;
        }
    }
    gf_replace(&states->memory, memory);
    states->capacity = capacity;
    return GF_OK;
}

gf_status gf_states_reserve(gf_ctx *ctx, gf_states *states, size_t groups)
{
    if (states->memory && groups <= states->capacity)
        return GF_OK;
    return grow(ctx, states, GF_MAX(GF_MAX(groups, MIN_SLOTS), 2 * states->capacity));
}

uint32_t gf_states_discard_group(const gf_states *states)
{
    return (uint32_t)states->capacity;
}

GF_INLINE void mark_nulls(const uint8_t *restrict a, const uint8_t *restrict b, size_t rows,
                          uint8_t *restrict mask)
{
    for (size_t i = 0; i < rows; i++)
        mask[i] = (a[i] & b[i]) ^ 1;
}
GF_PER_CPU(void, mark_nulls,
           (const uint8_t *restrict a, const uint8_t *restrict b, size_t rows, uint8_t *restrict mask),
           (a, b, rows, mask))

/* Counts the rows that have a null argument and sends them to the discard slots, so that reducers need
 * no test for them. */
static gf_status divert_nulls(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                              gf_fold_call *call, uint32_t *buffer)
{
    const uint8_t *a = NULL, *b = NULL;
    GF_TRY(gf_vector_validity(ctx, &call->inputs[0], call->rows, call->scratch, &a));
    if (reduction->arg_count > 1)
        GF_TRY(gf_vector_validity(ctx, &call->inputs[1], call->rows, call->scratch, &b));
    if (!a && !b)
        return GF_OK;
    uint8_t mask[GF_BATCH_ROWS];
    uint32_t nulls[GF_BATCH_ROWS + GF_SLACK_BYTES];
    GF_PICK(ctx->cpu, mark_nulls)(a ? a : b, b ? b : a, call->rows, mask);
    size_t count = gf_mask_select(ctx->cpu, mask, call->rows, nulls);
    if (count == 0)
        return GF_OK;
    memcpy(buffer, call->slots, call->rows * sizeof *buffer);
    const gf_state_field skipped = states->fields[reduction->skipped_field];
    for (size_t i = 0; i < count; i++) {
        GF_STATE(uint64_t, skipped, buffer[nulls[i]])++;
        buffer[nulls[i]] = (uint32_t)(states->capacity + i % GF_DISCARD_GROUPS);
    }
    call->slots = buffer;
    states->counts_rows = true;
    return GF_OK;
}

static gf_fold_call fold_call(gf_states *states, const gf_reduction *reduction, const gf_batch *batch,
                              const uint32_t *slots, const gf_vector *inputs)
{
    return (gf_fold_call){reduction->call, states->fields + reduction->skipped_field + 1,
                          slots,           batch->rows,
                          inputs,          batch->scratch,
                          states->strings};
}

/* Flattens the column in place, so that reductions over the same argument share the work. */
static gf_status load_flat(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    GF_TRY(gf_batch_column(ctx, batch, column, out));
    GF_TRY(gf_vector_flatten(ctx, out, batch->rows, batch->scratch, out));
    batch->columns[column] = *out;
    return GF_OK;
}

static gf_status update_one_group(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                                  gf_batch *inputs, const uint32_t *slots)
{
    gf_vector values;
    GF_TRY(load_flat(ctx, inputs, reduction->args[0], &values));
    size_t nulls = values.valid ? inputs->rows - gf_mask_count(ctx->cpu, values.valid, inputs->rows) : 0;
    GF_STATE(uint64_t, states->fields[reduction->skipped_field], slots[0]) += nulls;
    states->counts_rows |= nulls > 0;
    gf_fold_call call = fold_call(states, reduction, inputs, slots, &values);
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
            GF_TRY(load_flat(ctx, inputs, reduction->args[a], &args[a]));
    }
    uint32_t buffer[GF_BATCH_ROWS];
    gf_fold_call call = fold_call(states, reduction, inputs, slots, args);
    if (!(reduction->call->function->flags & GF_SEES_NULLS))
        GF_TRY(divert_nulls(ctx, states, reduction, &call, buffer));
    return reduction->reducer->update ? reduction->reducer->update(ctx, &call) : GF_OK;
}

static bool has_fields(const gf_reduction *reduction)
{
    return reduction->skipped_field != GF_ROWS_FIELD;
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

gf_status gf_states_update(gf_ctx *ctx, gf_states *states, gf_batch *inputs, const uint32_t *groups,
                           size_t group_count)
{
    const size_t rows = inputs->rows, window_groups = GF_MAX(WINDOW_BYTES / COPIES / states->row_bytes, 1);
    gf_key_bounds range = {0, group_count - 1};
    if (group_count > window_groups) {
        range = GF_NO_BOUNDS;
        gf_key_bounds_cover(ctx->cpu, &range, &(gf_vector){GF_U32, groups}, rows);
    }
    gf_states *target = states;
    uint32_t copies[GF_BATCH_ROWS];
    const uint32_t *slots = groups;
    if (range.high < group_count && range.high - range.low < GF_MIN(window_groups, rows / COPIES)) {
        GF_TRY(move_window(ctx, states, range, window_groups));
        GF_PICK(ctx->cpu, rotate_copies)(groups, (uint32_t)states->window_first, rows, copies);
        target = states->window;
        slots = copies;
    }
    for (size_t r = 0; r < states->layout->reduction_count; r++)
        if (has_fields(&states->layout->reductions[r]))
            GF_TRY(update_reduction(ctx, target, &states->layout->reductions[r], inputs, slots,
                                    range.low == range.high));
    states->counts_rows |= target->counts_rows;
    if (!states->counts_rows)
        count_first_rows(states, group_count);
    else if (range.low == range.high)
        GF_STATE(uint64_t, target->fields[GF_ROWS_FIELD], slots[0]) += rows;
    else
        count_rows(target->fields[GF_ROWS_FIELD], slots, rows);
    return GF_OK;
}

static gf_status add_counts(gf_ctx *ctx, gf_states *states, size_t field, gf_batch *rows,
                            const uint32_t *slots)
{
    gf_vector vector;
    GF_TRY(load_flat(ctx, rows, states->layout->state_key_count + field, &vector));
    const uint64_t *counts = vector.data;
    for (size_t i = 0; i < rows->rows; i++)
        if (counts[i] > 0)
            GF_STATE(uint64_t, states->fields[field], slots[i]) += counts[i];
    return GF_OK;
}

static gf_status merge_reduction(gf_ctx *ctx, gf_states *states, const gf_reduction *reduction,
                                 gf_batch *rows, const uint32_t *slots)
{
    GF_TRY(add_counts(ctx, states, reduction->skipped_field, rows, slots));
    gf_vector fields[GF_MAX_STATE_FIELDS];
    for (size_t f = 0; f < reduction->reducer->field_count; f++)
        GF_TRY(load_flat(ctx, rows, states->layout->state_key_count + reduction->skipped_field + 1 + f,
                         &fields[f]));
    gf_fold_call call = fold_call(states, reduction, rows, slots, fields);
    return reduction->reducer->merge ? reduction->reducer->merge(ctx, &call) : GF_OK;
}

static gf_status merge_states(gf_ctx *ctx, gf_states *states, gf_batch *rows, const uint32_t *groups)
{
    GF_TRY(add_counts(ctx, states, GF_ROWS_FIELD, rows, groups));
    for (size_t r = 0; r < states->layout->reduction_count; r++)
        if (has_fields(&states->layout->reductions[r]))
            GF_TRY(merge_reduction(ctx, states, &states->layout->reductions[r], rows, groups));
    return GF_OK;
}

gf_status gf_states_merge(gf_ctx *ctx, gf_states *states, gf_batch *rows, const uint32_t *groups)
{
    states->counts_rows = true; /* merged groups may have had only nulls */
    return merge_states(ctx, states, rows, groups);
}

gf_status gf_states_field(gf_ctx *ctx, const gf_states *states, size_t field, size_t first, size_t count,
                          gf_arena *scratch, gf_vector *out)
{
    gf_kind kind = field_kind(states->layout, field);
    const gf_state_field from = states->fields[field];
    const size_t bytes = gf_kind_bytes(kind);
    char *values = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, count, bytes, &values));
    for (size_t i = 0; i < count; i++) {
        if (bytes == sizeof(uint64_t))
            ((uint64_t *)values)[i] = GF_STATE(uint64_t, from, first + i);
        else
            memcpy(values + i * bytes, &GF_STATE(char, from, first + i), bytes);
    }
    *out = (gf_vector){kind, values};
    return GF_OK;
}

/* Presents slots as state rows, of which merging reads only the fields. */
typedef struct {
    const gf_states *states;
    size_t first;
} slot_range;

static gf_status load_slots(gf_ctx *ctx, gf_batch *batch, size_t column, gf_vector *out)
{
    const slot_range *range = batch->source;
    size_t field = column - range->states->layout->state_key_count;
    return gf_states_field(ctx, range->states, field, range->first, batch->rows, batch->scratch, out);
}

gf_status gf_states_settle(gf_ctx *ctx, gf_states *states)
{
    GF_AUTO gf_states *window = GF_MOVE(states->window);
    GF_AUTO gf_batch *batch = NULL;
    if (!window)
        return GF_OK;
    slot_range range = {window};
    GF_TRY(gf_batch_new(ctx, states->layout->state_schema->width, load_slots, &range, &batch));
    for (size_t slots = states->window_used * COPIES; range.first < slots; range.first += GF_BATCH_ROWS) {
        uint32_t groups[GF_BATCH_ROWS];
        gf_batch_begin(batch, GF_MIN(slots - range.first, GF_BATCH_ROWS));
        for (size_t i = 0; i < batch->rows; i++)
            groups[i] = (uint32_t)(states->window_first + (range.first + i) / COPIES);
        GF_TRY(merge_states(ctx, states, batch, groups));
    }
    states->window_used = 0;
    return GF_OK;
}

gf_status gf_states_finish(gf_ctx *ctx, const gf_states *states, const gf_reduction *reduction, size_t first,
                           size_t count, gf_arena *scratch, gf_vector *out)
{
    gf_kind kind = gf_type_kind(reduction->call->type);
    gf_state_field fields[GF_MAX_STATE_FIELDS];
    for (size_t f = 0; f < reduction->reducer->field_count; f++) {
        fields[f] = states->fields[reduction->skipped_field + 1 + f];
        fields[f].base += first * fields[f].stride;
    }
    uint64_t *counts = NULL;
    gf_finish_call call = {reduction->call, fields, .rows = count};
    GF_TRY(GF_ARENA(ctx, scratch, &counts, count));
    GF_TRY(GF_ARENA(ctx, scratch, &call.valid, count));
    GF_TRY(gf_arena_alloc(ctx, scratch, count, gf_kind_bytes(kind), &call.result));
    const gf_state_field rows = states->fields[GF_ROWS_FIELD],
                         skipped = states->fields[reduction->skipped_field];
    const bool skips = has_fields(reduction);
    uint8_t *valid = call.valid;
    for (size_t i = 0; i < count; i++) {
        counts[i] =
            GF_STATE(uint64_t, rows, first + i) - (skips ? GF_STATE(uint64_t, skipped, first + i) : 0);
        valid[i] = counts[i] > 0;
    }
    call.counts = counts;
    GF_TRY(reduction->reducer->finish(ctx, &call));
    *out = (gf_vector){kind, call.result, memchr(valid, 0, count) ? valid : NULL};
    return GF_OK;
}
