/* is_in. A short list is compared value by value, with the vector loops; the literals of a long one go into a
 * hash set. */
#define XXH_INLINE_ALL
#include <math.h>
#include <xxhash.h>

#include "functions/binding.h"
#include "functions/bits.h"
#include "functions/compare.h"
#include "functions/kernel.h"

enum { MAX_COMPARED_NUMBERS = 12, MAX_COMPARED_STRINGS = 4 };

typedef struct {
    uint64_t key;            /* a number's bits, or a string's hash */
    const gf_value *literal; /* NULL in an empty slot */
} set_slot;

typedef struct {
    set_slot *slots;
    size_t mask;
} value_set;

static uint64_t key_of(gf_kind kind, const gf_value *value)
{
    if (kind == GF_STR)
        return XXH3_64bits(gf_string_data(&value->s), value->s.length);
    if (gf_kind_is_float(kind))
        return gf_double_bits(isnan(value->f) ? NAN : value->f + 0.0);
    return value->u;
}

/* The value's slot, or the empty one where it belongs. */
static set_slot *find_slot(const value_set *set, gf_kind kind, const gf_value *value, uint64_t key)
{
    for (size_t at = ((key ^ key >> 32) * 0x9e3779b97f4a7c15U) >> 32;; at++) {
        set_slot *slot = &set->slots[at & set->mask];
        if (!slot->literal ||
            (slot->key == key && (kind != GF_STR || gf_string_equal(&slot->literal->s, &value->s))))
            return slot;
    }
}

static bool belongs_in_set(const gf_expr *call, size_t index)
{
    return gf_argument_is_scalar(call, index) && call->args[index]->type.id == call->args[0]->type.id;
}

static gf_status prepare_set(gf_ctx *ctx, const gf_expr *call, gf_arena *arena, const void **out)
{
    gf_kind kind = gf_type_kind(call->args[0]->type);
    if (call->arg_count - 1 <= (kind == GF_STR ? MAX_COMPARED_STRINGS : MAX_COMPARED_NUMBERS))
        return GF_OK;
    /* A sparse table keeps the probe's branches predictable. */
    size_t capacity = 256;
    while (capacity < 4 * call->arg_count)
        capacity *= 2;
    value_set *set;
    GF_TRY(GF_ARENA(ctx, arena, &set, 1));
    GF_TRY(GF_ARENA_ZEROED(ctx, arena, &set->slots, capacity));
    set->mask = capacity - 1;
    for (size_t i = 1; i < call->arg_count; i++) {
        if (!belongs_in_set(call, i))
            continue;
        const gf_value *literal = &call->args[i]->value;
        uint64_t key = key_of(kind, literal);
        *find_slot(set, kind, literal, key) = (set_slot){key, literal};
    }
    *out = set;
    return GF_OK;
}

static void look_up(const value_set *set, const gf_vector *values, size_t rows, uint8_t *found)
{
    for (size_t i = 0; i < rows; i++) {
        gf_value value = gf_value_load(values->kind, values->data, i);
        found[i] = find_slot(set, values->kind, &value, key_of(values->kind, &value))->literal != NULL;
    }
}

GF_INLINE gf_status is_in(gf_ctx *ctx, gf_kernel_call *call)
{
    size_t rows = call->rows;
    uint8_t *found = call->result, *equal;
    GF_TRY(GF_ARENA(ctx, call->scratch, &equal, rows));
    if (call->prepared)
        look_up(call->prepared, call->args, rows, found);
    else
        memset(found, 0, rows);

    for (size_t arg = 1; arg < call->expr->arg_count; arg++) {
        if (call->prepared && belongs_in_set(call->expr, arg))
            continue;
        const uint8_t *valid = call->args[arg].valid;
        gf_compare(ctx->cpu, GF_ROLE_EQUAL, call->args, &call->args[arg],
                   gf_argument_is_scalar(call->expr, arg), rows, equal);
        gf_mask_and(equal, valid, rows);
        gf_mask_or(found, equal, rows);
        GF_TRY(gf_call_restrict_validity(ctx, call, valid));
    }
    /* A null in the list leaves only misses in doubt. */
    if (call->valid) {
        uint8_t *valid;
        GF_TRY(gf_call_own_validity(ctx, call, &valid));
        gf_mask_or(valid, found, rows);
    }
    return gf_call_restrict_validity(ctx, call, call->args[0].valid);
}
GF_KERNEL_PER_CPU(is_in)

static const gf_function functions[] = {
    {.name = "is_in",
     .summary = "Whether the first argument equals one of the others. A miss is null if one of them is.",
     .min_args = 1,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_IS_IN,
     .flags = GF_SEES_NULLS | GF_TAKES_SCALARS,
     .bind = gf_bind_comparison,
     .kernel = is_in_kernel,
     .prepare = prepare_set},
};

const gf_function_family gf_membership_functions = {functions, GF_COUNT(functions)};
