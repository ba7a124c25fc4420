/* SQL text to plans and expressions. Errors give the line and column, and point at the text. */
#pragma once

#include "plan/plan.h"

/* Where FROM finds its tables. Both give an owned plan. */
typedef struct {
    void *self;
    gf_status (*table)(gf_ctx *ctx, void *self, const char *name, gf_plan **out);
    gf_status (*files)(gf_ctx *ctx, void *self, const char *const *patterns, size_t count, gf_plan **out);
} gf_sql_catalog;

GF_CHECKED gf_status gf_sql_plan(gf_ctx *ctx, const gf_sql_catalog *catalog, const char *text, gf_plan **out);
/* One unbound expression, whose column names are taken exactly as written. */
GF_CHECKED gf_status gf_sql_expression(gf_ctx *ctx, const char *text, gf_expr **out);
