#include "aggregate/states.h"

enum { MIN_SLOTS = 64 };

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

gf_status gf_states_new(gf_ctx *ctx, const gf_aggregate_layout *layout, gf_states **out)
{
    GF_AUTO gf_states *states = NULL;
    GF_TRY(GF_NEW(ctx, &states, destroy_states));
    states->layout = layout;
    for (size_t r = 0; r < layout->reduction_count; r++)
        states->counts_rows |=
            layout->reductions[r].is_selection || layout->reductions[r].reducer->needs_counts;
    states->counts_rows |= layout->sums_words;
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
    size_t slots = capacity + GF_DISCARD_GROUPS, slot_bytes = layout->row_bytes;
    for (size_t f = 0; f < layout->field_count; f++)
        slot_bytes += layout->offsets[f] == GF_RARE_FIELD ? sizeof(uint64_t) : 0;
    char *memory = NULL;
    GF_TRY(gf_alloc(ctx, slots, slot_bytes, &memory));
    move_array(memory, &states->fields[GF_ROWS_FIELD], states->capacity, slots, layout->row_bytes);
    char *rare = memory + slots * layout->row_bytes;
    for (size_t f = 0; f < layout->field_count; f++) {
        if (layout->offsets[f] != GF_RARE_FIELD) {
            states->fields[f] = (gf_state_field){memory + layout->offsets[f], layout->row_bytes};
            continue;
        }
        move_array(rare, &states->fields[f], states->capacity, slots, sizeof(uint64_t));
        states->fields[f] = (gf_state_field){rare, sizeof(uint64_t)};
        rare += slots * sizeof(uint64_t);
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

gf_fold_call gf_states_fold_call(gf_states *states, const gf_reduction *reduction, const gf_batch *batch,
                                 const uint32_t *slots, const gf_vector *inputs)
{
    return (gf_fold_call){reduction->call, states->fields + reduction->skipped_field + 1,
                          slots,           batch->rows,
                          inputs,          batch->scratch,
                          states->strings};
}

static gf_status add_counts(gf_ctx *ctx, gf_states *states, size_t field, gf_batch *rows,
                            const uint32_t *slots)
{
    gf_vector vector;
    GF_TRY(gf_batch_flat_column(ctx, rows, states->layout->state_key_count + field, &vector));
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
        GF_TRY(gf_batch_flat_column(
            ctx, rows, states->layout->state_key_count + reduction->skipped_field + 1 + f, &fields[f]));
    gf_fold_call call = gf_states_fold_call(states, reduction, rows, slots, fields);
    return reduction->reducer->merge ? reduction->reducer->merge(ctx, &call) : GF_OK;
}

static gf_status merge_states(gf_ctx *ctx, gf_states *states, gf_batch *rows, const uint32_t *groups)
{
    GF_TRY(add_counts(ctx, states, GF_ROWS_FIELD, rows, groups));
    for (size_t r = 0; r < states->layout->reduction_count; r++)
        if (gf_reduction_has_fields(&states->layout->reductions[r]))
            GF_TRY(merge_reduction(ctx, states, &states->layout->reductions[r], rows, groups));
    return GF_OK;
}

gf_status gf_states_merge(gf_ctx *ctx, gf_states *states, gf_batch *rows, const uint32_t *groups)
{
    states->counts_rows = true; /* merged groups may have had only nulls */
    states->rows_added = GF_MAX_UNCHECKED_ROWS;
    return merge_states(ctx, states, rows, groups);
}

gf_status gf_states_field(gf_ctx *ctx, const gf_states *states, size_t field, size_t first, size_t count,
                          gf_arena *scratch, gf_vector *out)
{
    gf_kind kind = field_kind(states->layout, field);
    const gf_state_field from = states->fields[field];
    const size_t bytes = gf_kind_bytes(kind);
    if (from.stride == bytes) {
        *out = (gf_vector){kind, &GF_STATE(char, from, first)};
        return GF_OK;
    }
    char *room = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, count, bytes, &room));
    char *restrict values = room;
    for (size_t i = 0; bytes == sizeof(uint64_t) && i < count; i++)
        ((uint64_t *)values)[i] = GF_STATE(uint64_t, from, first + i);
    for (size_t i = 0; bytes != sizeof(uint64_t) && i < count; i++)
        memcpy(values + i * bytes, &GF_STATE(char, from, first + i), bytes);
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
    for (size_t slots = states->window_used * GF_WINDOW_COPIES; range.first < slots;
         range.first += GF_BATCH_ROWS) {
        uint32_t groups[GF_BATCH_ROWS];
        gf_batch_begin(batch, GF_MIN(slots - range.first, GF_BATCH_ROWS));
        for (size_t i = 0; i < batch->rows; i++)
            groups[i] = (uint32_t)(states->window_first + (range.first + i) / GF_WINDOW_COPIES);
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
    uint64_t counts[GF_BATCH_ROWS];
    gf_finish_call call = {reduction->call, fields, .rows = count};
    GF_TRY(GF_ARENA(ctx, scratch, &call.valid, count));
    GF_TRY(gf_arena_alloc(ctx, scratch, count, gf_kind_bytes(kind), &call.result));
    const gf_state_field rows = states->fields[GF_ROWS_FIELD],
                         skipped = states->fields[reduction->skipped_field];
    const bool skips = gf_reduction_has_fields(reduction);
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
