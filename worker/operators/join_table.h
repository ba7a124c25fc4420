/* The right input of a hash join, indexed by its keys. Immutable, so threads share it. */
#pragma once

#include "exchange/reader.h"
#include "keys/key_table.h"
#include "plan/plan.h"

typedef struct {
    gf_block *block;   /* the input; for a left join, with a row of nulls after it */
    uint32_t null_row; /* the number of that row */
    gf_key_table *keys;
    uint32_t *starts; /* key k's rows are rows[starts[k]] up to rows[starts[k + 1]], in order */
    uint32_t *rows;
    bool one_row_per_key; /* then rows[k] is key k's */
    bool keys_are_rows;   /* and rows[k] is k */
} gf_join_table;

GF_CHECKED gf_status gf_join_table_build(gf_ctx *ctx, const gf_plan *join, gf_reader *reader,
                                         const Gf__Input *input, gf_join_table **out);
