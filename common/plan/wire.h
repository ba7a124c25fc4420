/* Plans and their parts as protobuf messages. Encoded messages live in `arena` and borrow nothing else;
 * decoding checks every index and type. */
#pragma once

#include "base/arena.h"
#include "plan.pb-c.h"
#include "plan/plan.h"

/* Shared expressions stay shared. A source's `source` does not travel. */
GF_CHECKED gf_status gf_plan_encode(gf_ctx *ctx, const gf_plan *plan, gf_arena *arena, Gf__Plan **out);
GF_CHECKED gf_status gf_plan_decode(gf_ctx *ctx, const Gf__Plan *wire, gf_plan **out);

GF_CHECKED gf_status gf_schema_encode(gf_ctx *ctx, const gf_schema *schema, gf_arena *arena,
                                      Gf__Schema **out);
GF_CHECKED gf_status gf_schema_decode(gf_ctx *ctx, const Gf__Schema *wire, gf_schema **out);

GF_CHECKED gf_status gf_type_encode(gf_ctx *ctx, gf_type type, gf_arena *arena, Gf__Type **out);
GF_CHECKED gf_status gf_type_decode(gf_ctx *ctx, const Gf__Type *wire, gf_type *out);

GF_CHECKED gf_status gf_value_encode(gf_ctx *ctx, gf_kind kind, gf_value value, gf_arena *arena,
                                     Gf__Value **out);
/* A long string borrows from `wire`. NULL decodes as null. */
gf_value gf_value_decode(gf_kind kind, const Gf__Value *wire);
