/* Messages and blocks for the transport's tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/pool.h"
#include "transport/router.h"

#define OK(call) assert_int_equal((call), GF_OK)

/* Generous: only a broken test waits this long. */
enum { PATIENCE_MS = 30 * 1000 };

/* A message whose block counts up from `first` in one column. NULL if memory has run out. */
static inline gf_message *counting_message(gf_ctx *ctx, int64_t first, size_t rows)
{
    GF_AUTO gf_message *message = NULL;
    if (gf_message_new(ctx, &message) || gf_block_new(ctx, rows, 1, &message->block) ||
        gf_column_new(ctx, GF_TYPE(INT64), rows, false, &message->block->columns[0]))
        return NULL;
    int64_t *values = message->block->columns[0]->data;
    for (size_t row = 0; row < rows; row++)
        values[row] = first + (int64_t)row;
    return GF_MOVE(message);
}

static inline void assert_counts(const gf_message *message, int64_t first, size_t rows)
{
    assert_non_null(message);
    assert_int_equal(message->block->rows, rows);
    const int64_t *values = message->block->columns[0]->data;
    size_t wrong = 0;
    for (size_t row = 0; row < rows; row++)
        wrong += values[row] != first + (int64_t)row;
    assert_int_equal(wrong, 0);
}

/* A handler, with the endpoint as `self`, that returns the request's block. */
static inline void echo(void *endpoint, gf_message *request)
{
    gf_ctx ctx = {0};
    GF_AUTO gf_message *reply = NULL;
    gf_status status = gf_message_new(&ctx, &reply);
    if (!status) {
        reply->block = gf_ref(request->block);
        status = gf_endpoint_reply(&ctx, endpoint, request->from, reply);
    }
    if (status)
        gf_endpoint_reply_failure(endpoint, request->from, status, ctx.message);
}

static inline void ask_counting(gf_ctx *ctx, gf_mailbox *mailbox, gf_node to, int64_t first, size_t rows)
{
    GF_AUTO gf_message *request = counting_message(ctx, first, rows);
    assert_non_null(request);
    OK(gf_mailbox_ask(ctx, mailbox, to, request));
}

static inline void expect_counting(gf_ctx *ctx, gf_mailbox *mailbox, int64_t first, size_t rows)
{
    GF_AUTO gf_message *reply = NULL;
    OK(gf_mailbox_poll(ctx, mailbox, PATIENCE_MS, &reply));
    assert_counts(reply, first, rows);
}

static inline void expect_failure(gf_ctx *ctx, gf_mailbox *mailbox, gf_status status, const char *part)
{
    gf_message *reply = NULL;
    assert_int_equal(gf_mailbox_poll(ctx, mailbox, PATIENCE_MS, &reply), status);
    assert_null(reply);
    assert_non_null(strstr(ctx->message, part));
}
