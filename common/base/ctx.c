#include "base/ctx.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gf_ctx_set_message(gf_ctx *ctx, const char *format, ...)
{
    char message[GF_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(ctx->message, message, strlen(message) + 1);
}

void gf_ctx_prefix_message(gf_ctx *ctx, const char *format, ...)
{
    char prefix[GF_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    gf_ctx_set_message(ctx, "%s: %s", prefix, ctx->message);
}

gf_trigger gf_trigger_arm(const atomic_uint *counter)
{
    return (gf_trigger){counter, counter ? atomic_load(counter) : 0};
}

static bool has_fired(gf_trigger trigger)
{
    return trigger.counter && atomic_load_explicit(trigger.counter, memory_order_relaxed) != trigger.seen;
}

gf_status gf_ctx_check(gf_ctx *ctx)
{
    if (has_fired(ctx->interrupt) || has_fired(ctx->abandon))
        return gf_fail(ctx, GF_CANCELLED, "the query was cancelled");
    return GF_OK;
}
