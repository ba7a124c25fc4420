/* Turns the engine's status and message into the public error. */
#pragma once

#include "base/ctx.h"
#include "gridframe.h"

/* NULL for GF_OK. */
gf_error *gf_error_from(const gf_ctx *ctx, gf_status status);
/* Records the error's message and yields its status. */
GF_CHECKED gf_status gf_error_raise(gf_ctx *ctx, const gf_error *error);
/* For when there is no memory to make another. */
extern const gf_error gf_error_out_of_memory;
