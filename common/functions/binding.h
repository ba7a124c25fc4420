/* Type rules that several functions share. */
#pragma once

#include "functions/function.h"

/* Whether an argument is an untyped string, which is read as whatever its place calls for. */
bool gf_binding_is_untyped_text(const gf_binding *binding, size_t index);

/* Gives the arguments that `chosen` accepts (NULL means all) one type, which becomes the result's. Untyped
 * literals take the others' type if they fit it. */
GF_CHECKED gf_status gf_bind_common_among(gf_ctx *ctx, gf_binding *binding,
                                          bool (*chosen)(size_t index, size_t count));
GF_CHECKED gf_status gf_bind_common(gf_ctx *ctx, gf_binding *binding);
/* The same, for numbers only. */
GF_CHECKED gf_status gf_bind_numbers(gf_ctx *ctx, gf_binding *binding);
/* The same, with integers becoming float64. */
GF_CHECKED gf_status gf_bind_floats(gf_ctx *ctx, gf_binding *binding);
/* Makes the arguments comparable, and the result a bool. Any literal that equals a value of the others' type
 * takes that type, so that the column is not cast and its statistics stay usable. */
GF_CHECKED gf_status gf_bind_comparison(gf_ctx *ctx, gf_binding *binding);

/* Accepts an argument of this type, of the null type or of untyped text; any integer will do for another. */
GF_CHECKED gf_status gf_bind_argument(gf_ctx *ctx, gf_binding *binding, size_t index, gf_type type);
/* gf_bind_argument for each. */
GF_CHECKED gf_status gf_bind_signature(gf_ctx *ctx, gf_binding *binding, gf_type arguments, gf_type result);
