#include "functions/reach.h"

#include "functions/masks.h"

gf_status gf_reach_begin(gf_ctx *ctx, const gf_expr *call, size_t rows, const uint8_t *needed,
                         gf_arena *scratch, gf_reach_walk *out)
{
    *out =
        (gf_reach_walk){.reach = call->function->reach, .cpu = ctx->cpu, .rows = rows, .any_pending = true};
    GF_TRY(GF_ARENA(ctx, scratch, &out->pending, rows));
    GF_TRY(GF_ARENA(ctx, scratch, &out->taken, rows));
    gf_mask_copy(needed, rows, out->pending);
    return GF_OK;
}

/* Settles the valid rows where `values ^ flip` is true, and returns whether there were any. */
GF_INLINE bool settle(gf_reach_walk *walk, const uint8_t *restrict values, const uint8_t *restrict valid,
                      uint8_t flip)
{
    uint8_t *restrict pending = walk->pending, *restrict taken = walk->taken;
    uint8_t any_taken = 0, any_pending = 0;
    for (size_t i = 0, rows = walk->rows; i < rows; i++) {
        taken[i] = pending[i] & (values[i] ^ flip) & (valid ? valid[i] : 1);
        pending[i] ^= taken[i];
        any_taken |= taken[i];
        any_pending |= pending[i];
    }
    walk->any_pending = any_pending;
    return any_taken;
}
GF_PER_CPU(bool, settle, (gf_reach_walk * walk, const uint8_t *values, const uint8_t *valid, uint8_t flip),
           (walk, values, valid, flip))

const uint8_t *gf_reach_next(gf_reach_walk *walk, size_t index, const gf_vector *previous)
{
    if (!walk->any_pending)
        return NULL;
    __auto_type settle_rows = GF_PICK(walk->cpu, settle);
    if (walk->reach == GF_REACH_BRANCHES) {
        if (index % 2 == 1)
            return settle_rows(walk, previous->data, previous->valid, 0) ? walk->taken : NULL;
    } else if (walk->reach != GF_REACH_UNTIL_VALID) {
        settle_rows(walk, previous->data, previous->valid, walk->reach == GF_REACH_UNTIL_FALSE);
    } else if (previous->valid) {
        settle_rows(walk, previous->valid, NULL, 0);
    } else {
        walk->any_pending = false;
    }
    return walk->any_pending ? walk->pending : NULL;
}
