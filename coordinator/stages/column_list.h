/* Gathers the columns of a plan node that is being made. */
#pragma once

#include "plan/expr.h"

typedef struct {
    size_t count;
    gf_named_expr *columns; /* the names are the expressions' own, or borrowed */
} gf_column_list;

GF_CHECKED gf_status gf_column_list_new(gf_ctx *ctx, gf_column_list **out);
GF_CHECKED gf_status gf_column_list_add(gf_ctx *ctx, gf_column_list *list, const char *name,
                                        const gf_expr *expr);
/* Adds a reference to each of these columns. */
GF_CHECKED gf_status gf_column_list_add_fields(gf_ctx *ctx, gf_column_list *list, const gf_field *fields,
                                               size_t count);
