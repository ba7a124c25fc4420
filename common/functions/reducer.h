/* How a reduction is computed. The same code serves whole frames and groups, on one worker or many. */
#pragma once

#include "functions/function.h"

enum { GF_MAX_STATE_FIELDS = 6 };

/* One member of every group's state. All bits zero is the state of no rows. */
typedef struct {
    char *base;
    size_t stride;
} gf_state_field;

#define GF_STATE(T, field, slot) (*(T *)((field).base + (size_t)(slot) * (field).stride))

/* Folds rows, or other states, into the states at `slots`. Inputs are flat, unless the reducer reads codes.
 * Unless the function sees nulls, rows with a null argument are sent to slots that nobody reads. */
typedef struct {
    const gf_expr *expr;
    const gf_state_field *fields;
    const uint32_t *slots;
    size_t rows;
    const gf_vector *inputs; /* the arguments, or one vector a field */
    gf_arena *scratch;
    gf_arena *strings; /* lives as long as the states */
} gf_fold_call;

/* Turns the states of slots 0 to `rows` into results. */
typedef struct {
    const gf_expr *expr;
    const gf_state_field *fields;
    const uint64_t *counts; /* the rows that each state took in */
    size_t rows;
    void *result;
    uint8_t *valid; /* starts as whether the count is above zero */
} gf_finish_call;

/* An order key, and how many rows have it. */
typedef struct {
    uint64_t key, weight;
} gf_weighted;

typedef enum {
    GF_FIELD_WORD,     /* 64 bits, straight after the reduction's word before it, if it has one */
    GF_FIELD_RARE,     /* 64 bits that are seldom touched, kept apart */
    GF_FIELD_ARGUMENT, /* a value of the first argument's type */
} gf_field_kind;

struct gf_reducer {
    size_t field_count;
    gf_field_kind fields[GF_MAX_STATE_FIELDS]; /* words, unless it says otherwise */
    /* Both are NULL if the count of rows is all that is needed. */
    gf_status (*update)(gf_ctx *ctx, const gf_fold_call *call);
    gf_status (*merge)(gf_ctx *ctx, const gf_fold_call *call);
    gf_status (*finish)(gf_ctx *ctx, const gf_finish_call *call);
    /* Optional: `update` for flat rows that all go to the first of `slots`, which can then be reduced in
     * registers. It skips nulls itself. */
    void (*update_one)(gf_cpu cpu, const gf_fold_call *call);
    bool adds_values;  /* `update` only adds each value to the first field, short of an overflow */
    bool reads_codes;  /* `update` also takes a dictionary-coded argument, sparing a pass over it */
    bool needs_counts; /* `finish` uses the counts, beyond whether they are zero */

    /* A selection has no fields. Its result is either the number of a group's distinct values, */
    bool distinct;
    /* or picked from the group's values, which may be reordered. There is at least one. */
    gf_value (*pick)(const gf_expr *call, gf_weighted *values, size_t count);
};

/* For a call whose reducer picks: where in the sorted values its result lies, from 0 to 1. */
double gf_quantile_fraction(const gf_expr *call);
