/* Reductions that keep one row's value: the least, the greatest, the first or the last.
 * States keep the largest order key; the least is the largest of the inverted keys. */
#include "column/order.h"
#include "functions/reducer.h"

#define INVERT UINT64_MAX

static void keep_largest(const gf_fold_call *call, const uint64_t *keys, uint64_t flip)
{
    const gf_state_field best = call->fields[0];
    const uint32_t *slots = call->slots;
    const size_t rows = call->rows;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        uint64_t *state = &GF_STATE(uint64_t, best, slots[i]), key = keys[i] ^ flip;
        *state = GF_MAX(*state, key);
    }
}

static gf_status update_number(gf_ctx *ctx, const gf_fold_call *call, uint64_t flip)
{
    gf_vector keys;
    GF_TRY(gf_order_keys(ctx, &call->inputs[0], call->rows, call->scratch, &keys));
    keep_largest(call, keys.data, flip);
    return GF_OK;
}

static void update_one_number(gf_cpu cpu, const gf_fold_call *call, uint64_t flip)
{
    gf_key_bounds bounds = GF_NO_BOUNDS;
    gf_key_bounds_cover(cpu, &bounds, &call->inputs[0], call->rows);
    uint64_t *state = &GF_STATE(uint64_t, call->fields[0], call->slots[0]);
    *state = GF_MAX(*state, flip ? ~bounds.low : bounds.high);
}

static gf_status merge_number(gf_ctx *ctx, const gf_fold_call *call)
{
    (void)ctx;
    keep_largest(call, call->inputs[0].data, 0);
    return GF_OK;
}

static gf_status finish_number(gf_ctx *ctx, const gf_finish_call *call, uint64_t flip)
{
    (void)ctx;
    uint64_t keys[GF_BATCH_ROWS];
    for (size_t i = 0; i < call->rows; i++)
        keys[i] = GF_STATE(uint64_t, call->fields[0], i) ^ flip;
    gf_order_key_values(gf_type_kind(call->expr->type), keys, call->rows, call->result);
    return GF_OK;
}

/* The other states hold a value, whether it is present, and for first and last its row's inverted or
 * incremented ordinal. A string's state ends with the address of its room, which merging ignores. */
enum { VALUE, PRESENT, RANK };

typedef struct {
    size_t bytes;
    char text[];
} string_room;

/* The common sizes are single moves. */
GF_INLINE void copy_value(void *to, const void *from, size_t bytes)
{
    if (bytes == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(gf_string))
        memcpy(to, from, sizeof(gf_string));
    else
        memcpy(to, from, bytes);
}

static gf_status keep_value(gf_ctx *ctx, const gf_fold_call *call, size_t row)
{
    const gf_vector *values = &call->inputs[VALUE];
    size_t bytes = gf_kind_bytes(values->kind);
    void *state = &GF_STATE(char, call->fields[VALUE], call->slots[row]);
    const void *value = (const char *)values->data + row * bytes;
    const gf_string *string = value;
    if (values->kind != GF_STR || string->length <= GF_STRING_INLINE_BYTES) {
        copy_value(state, value, bytes);
        return GF_OK;
    }
    /* Rising input replaces the value on every row, so its room is reused, and grows geometrically. */
    size_t last_field = call->expr->function->reducer(call->expr)->field_count - 1;
    string_room **room = &GF_STATE(string_room *, call->fields[last_field], call->slots[row]);
    if (!*room || (*room)->bytes < string->length) {
        size_t room_bytes = GF_MAX(string->length, *room ? 2 * (*room)->bytes : 0);
        GF_TRY(gf_arena_alloc(ctx, call->strings, 1, sizeof **room + room_bytes, room));
        (*room)->bytes = room_bytes;
    }
    *(gf_string *)state =
        gf_string_of(memcpy((*room)->text, string->pointer, string->length), string->length);
    return GF_OK;
}

static gf_status keep_strings(gf_ctx *ctx, const gf_fold_call *call, const int64_t *present, uint64_t flip)
{
    const gf_string *strings = call->inputs[VALUE].data;
    for (size_t i = 0; i < call->rows; i++) {
        gf_string_prefetch(&strings[GF_MIN(i + GF_STRING_PREFETCH_DISTANCE, call->rows - 1)]);
        int64_t *has_value = &GF_STATE(int64_t, call->fields[PRESENT], call->slots[i]);
        int order = gf_string_compare(&strings[i], &GF_STATE(gf_string, call->fields[VALUE], call->slots[i]));
        if ((present && !present[i]) || (*has_value && (flip ? order >= 0 : order <= 0)))
            continue;
        *has_value = 1;
        GF_TRY(keep_value(ctx, call, i));
    }
    return GF_OK;
}

static gf_status finish_value(gf_ctx *ctx, const gf_finish_call *call)
{
    (void)ctx;
    size_t bytes = gf_kind_bytes(gf_type_kind(call->expr->type));
    for (size_t i = 0; i < call->rows; i++) {
        copy_value((char *)call->result + i * bytes, &GF_STATE(char, call->fields[VALUE], i), bytes);
        call->valid[i] = GF_STATE(int64_t, call->fields[PRESENT], i) != 0;
    }
    return GF_OK;
}

#define EXTREME(name, flip) \
    static gf_status update_##name(gf_ctx *ctx, const gf_fold_call *call) \
    { \
        return call->inputs[0].kind == GF_STR ? keep_strings(ctx, call, NULL, flip) \
                                              : update_number(ctx, call, flip); \
    } \
    static void update_one_##name(gf_cpu cpu, const gf_fold_call *call) \
    { \
        update_one_number(cpu, call, flip); \
    } \
    static gf_status merge_##name##_string(gf_ctx *ctx, const gf_fold_call *call) \
    { \
        return keep_strings(ctx, call, call->inputs[PRESENT].data, flip); \
    } \
    static gf_status finish_##name##_number(gf_ctx *ctx, const gf_finish_call *call) \
    { \
        return finish_number(ctx, call, flip); \
    } \
    static const gf_reducer *name##_reducer(const gf_expr *call) \
    { \
        static const gf_reducer numbers = { \
            1, {GF_FIELD_WORD}, update_##name, merge_number, finish_##name##_number, update_one_##name}; \
        static const gf_reducer strings = { \
            3, {GF_FIELD_ARGUMENT}, update_##name, merge_##name##_string, finish_value}; \
        return gf_type_kind(call->type) == GF_STR ? &strings : &numbers; \
    }

EXTREME(min, INVERT)
EXTREME(max, 0)

static gf_status keep_ranked(gf_ctx *ctx, const gf_fold_call *call, size_t row, uint64_t rank, bool present)
{
    uint64_t *best = &GF_STATE(uint64_t, call->fields[RANK], call->slots[row]);
    if (rank <= *best)
        return GF_OK;
    *best = rank;
    GF_STATE(int64_t, call->fields[PRESENT], call->slots[row]) = present;
    return present ? keep_value(ctx, call, row) : GF_OK;
}

static gf_status merge_ranked(gf_ctx *ctx, const gf_fold_call *call)
{
    const uint64_t *ranks = call->inputs[RANK].data, *present = call->inputs[PRESENT].data;
    for (size_t i = 0; i < call->rows; i++)
        GF_TRY(keep_ranked(ctx, call, i, ranks[i], present[i]));
    return GF_OK;
}

static gf_status update_first(gf_ctx *ctx, const gf_fold_call *call)
{
    const uint64_t *ordinals = call->inputs[1].data;
    const uint8_t *valid = call->inputs[VALUE].valid;
    for (size_t i = 0; i < call->rows; i++)
        GF_TRY(keep_ranked(ctx, call, i, ~ordinals[i], !valid || valid[i]));
    return GF_OK;
}

/* Backwards, so that a group's value is copied once a batch and not once a row. */
static gf_status update_last(gf_ctx *ctx, const gf_fold_call *call)
{
    const uint64_t *ordinals = call->inputs[1].data;
    const uint8_t *valid = call->inputs[VALUE].valid;
    for (size_t i = call->rows; i-- > 0;)
        GF_TRY(keep_ranked(ctx, call, i, ordinals[i] + 1, !valid || valid[i]));
    return GF_OK;
}

static const gf_reducer *first_reducer(const gf_expr *call)
{
    static const gf_reducer numbers = {3, {GF_FIELD_ARGUMENT}, update_first, merge_ranked, finish_value};
    static const gf_reducer strings = {4, {GF_FIELD_ARGUMENT}, update_first, merge_ranked, finish_value};
    return gf_type_kind(call->type) == GF_STR ? &strings : &numbers;
}

static const gf_reducer *last_reducer(const gf_expr *call)
{
    static const gf_reducer numbers = {3, {GF_FIELD_ARGUMENT}, update_last, merge_ranked, finish_value};
    static const gf_reducer strings = {4, {GF_FIELD_ARGUMENT}, update_last, merge_ranked, finish_value};
    return gf_type_kind(call->type) == GF_STR ? &strings : &numbers;
}

static gf_status bind_kept_value(gf_ctx *ctx, gf_binding *binding)
{
    (void)ctx;
    binding->type = binding->arg_types[0];
    return GF_OK;
}

static const gf_function functions[] = {
    {.name = "min",
     .summary = "The least value.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_REDUCTION,
     .bind = bind_kept_value,
     .reducer = min_reducer},
    {.name = "max",
     .summary = "The greatest value.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_REDUCTION,
     .bind = bind_kept_value,
     .reducer = max_reducer},
    {.name = "first",
     .summary = "The first row's value, null or not.",
     .min_args = 1,
     .max_args = 2,
     .shape = GF_REDUCTION,
     .flags = GF_SEES_NULLS | GF_ORDER_SENSITIVE,
     .bind = bind_kept_value,
     .reducer = first_reducer},
    {.name = "last",
     .summary = "The last row's value, null or not.",
     .min_args = 1,
     .max_args = 2,
     .shape = GF_REDUCTION,
     .flags = GF_SEES_NULLS | GF_ORDER_SENSITIVE,
     .bind = bind_kept_value,
     .reducer = last_reducer},
};

const gf_function_family gf_extreme_functions = {functions, GF_COUNT(functions)};
