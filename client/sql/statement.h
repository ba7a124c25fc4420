/* What lexer, parser and binder share: the text, the arena that holds all their work, and errors that
 * point into the text. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

typedef struct {
    const char *text;
    gf_arena *arena;
} gf_sql_statement;

/* Pointers in the arena. Starts as {0}. */
typedef struct {
    void **items;
    size_t count;
} gf_sql_list;

GF_CHECKED gf_status gf_sql_list_add(gf_ctx *ctx, gf_arena *arena, gf_sql_list *list, const void *item);

/* Adds the line and column of `at`, which points into the text, to the recorded message, and then that
 * line with a caret. */
void gf_sql_point(gf_ctx *ctx, const gf_sql_statement *statement, const char *at);

#define gf_sql_fail(ctx, statement, at, status, ...) \
    (gf_ctx_set_message(ctx, __VA_ARGS__), gf_sql_point(ctx, statement, at), (status))

/* Passes on another layer's status, pointing at `at` if the query is to blame. */
GF_CHECKED static inline gf_status gf_sql_blame(gf_ctx *ctx, const gf_sql_statement *statement,
                                                const char *at, gf_status status)
{
    if (status == GF_INVALID || status == GF_UNSUPPORTED || status == GF_COMPUTE)
        gf_sql_point(ctx, statement, at);
    return status;
}

/* Says that there is no `noun` of the wanted name, and suggests the nearest. */
void gf_sql_report_unknown(gf_ctx *ctx, const gf_sql_statement *statement, const char *at, const char *noun,
                           const gf_nearest *nearest);
#define gf_sql_unknown(...) (gf_sql_report_unknown(__VA_ARGS__), GF_INVALID)
