/* SQL text to tokens. */
#pragma once

#include "sql/statement.h"

typedef enum {
    GF_TOKEN_END,
    GF_TOKEN_WORD,   /* a keyword or a bare name: only the parser can tell */
    GF_TOKEN_QUOTED, /* a name in double quotes or backticks */
    GF_TOKEN_STRING,
    GF_TOKEN_NUMBER,
    GF_TOKEN_SYMBOL,
} gf_token_kind;

typedef struct {
    gf_token_kind kind;
    const char *text;     /* without quotes or escapes */
    const char *at, *end; /* in the statement's text */
} gf_token;

/* Gives gf_token items, of which the last is GF_TOKEN_END. */
GF_CHECKED gf_status gf_sql_tokenize(gf_ctx *ctx, const gf_sql_statement *statement, gf_sql_list *out);
