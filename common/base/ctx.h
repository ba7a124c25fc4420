/* The context that every fallible call takes: where memory comes from and where errors go. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

typedef enum {
    GF_OK,
    GF_INVALID,     /* a wrong query, argument or setting */
    GF_UNSUPPORTED, /* valid, but not something gridframe does */
    GF_COMPUTE,     /* a value that an operation cannot handle: an overflow, a failed cast */
    GF_IO,
    GF_CORRUPT,
    GF_NO_MEMORY,
    GF_CANCELLED,
    GF_WORKER_LOST,
} gf_status;

typedef struct gf_pool gf_pool;

/* Fires once `counter` has moved on from `seen`, so a signal handler can raise it and nobody resets it. */
typedef struct {
    const atomic_uint *counter;
    unsigned seen;
} gf_trigger;

enum { GF_MESSAGE_BYTES = 1024 };

/* Belongs to one thread and lives on its stack. A zeroed context is valid: it has no budget. */
typedef struct gf_ctx {
    gf_pool *pool;
    gf_cpu cpu;
    gf_trigger interrupt; /* the user's Ctrl-C */
    gf_trigger abandon;   /* another part of the same job failed */
    char message[GF_MESSAGE_BYTES];
} gf_ctx;

#define GF_CHECKED __attribute__((warn_unused_result))
#define GF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define GF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GF_MAX(a, b) ((a) > (b) ? (a) : (b))

#define GF_TRY(call) \
    do { \
        gf_status tried_ = (call); \
        if (__builtin_expect(tried_ != GF_OK, 0)) \
            return tried_; \
    } while (0)

void gf_ctx_set_message(gf_ctx *ctx, const char *format, ...) GF_PRINTF(2);
void gf_ctx_prefix_message(gf_ctx *ctx, const char *format, ...) GF_PRINTF(2);

/* Records a message, which may quote ctx->message, and yields `status`. Macros, so that the compiler and
 * the analyzer see that the result is not GF_OK. */
#define gf_fail(ctx, status, ...) (gf_ctx_set_message(ctx, __VA_ARGS__), (status))
/* Puts "<text>: " before the recorded message, and yields `status`. */
#define gf_fail_within(ctx, status, ...) (gf_ctx_prefix_message(ctx, __VA_ARGS__), (status))

gf_trigger gf_trigger_arm(const atomic_uint *counter);

/* GF_CANCELLED once either trigger has fired. Long loops call it between batches. */
GF_CHECKED gf_status gf_ctx_check(gf_ctx *ctx);
