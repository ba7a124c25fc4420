#include "api/error.h"

#include <stdlib.h>
#include <string.h>

#define SAME_NUMBER(name) _Static_assert((int)GF_##name == (int)GF_ERROR_##name, "codes mirror gf_status")
SAME_NUMBER(INVALID);
SAME_NUMBER(UNSUPPORTED);
SAME_NUMBER(COMPUTE);
SAME_NUMBER(IO);
SAME_NUMBER(CORRUPT);
SAME_NUMBER(NO_MEMORY);
SAME_NUMBER(CANCELLED);
SAME_NUMBER(WORKER_LOST);

struct gf_error {
    gf_status status;
    char message[GF_MESSAGE_BYTES];
};

const gf_error gf_error_out_of_memory = {GF_NO_MEMORY, "out of memory"};

gf_error *gf_error_from(const gf_ctx *ctx, gf_status status)
{
    if (status == GF_OK)
        return NULL;
    /* Outside the budget, because the error may be that the budget is spent. */
    gf_error *error = malloc(sizeof *error);
    if (!error)
        return (gf_error *)&gf_error_out_of_memory;
    error->status = status;
    memcpy(error->message, ctx->message, sizeof error->message);
    return error;
}

gf_status gf_error_raise(gf_ctx *ctx, const gf_error *error)
{
    return gf_fail(ctx, error->status, "%s", error->message);
}

gf_error_kind gf_error_code(const gf_error *error)
{
    return (gf_error_kind)error->status;
}

const char *gf_error_message(const gf_error *error)
{
    return error->message;
}

void gf_error_free(gf_error *error)
{
    if (error != &gf_error_out_of_memory)
        free(error);
}
