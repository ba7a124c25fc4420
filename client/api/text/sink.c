#include "api/text/writers.h"

gf_status gf_sink_write(gf_ctx *ctx, const gf_sink *sink, const void *bytes, size_t length)
{
    GF_TRY(gf_ctx_check(ctx));
    if (sink->file)
        return gf_atomic_file_write(ctx, sink->file, bytes, length);
    if (fwrite(bytes, 1, length, sink->stream) == length && fflush(sink->stream) == 0)
        return GF_OK;
    GF_TRY(gf_ctx_check(ctx)); /* the signal that cancels a call also breaks a write that is waiting */
    return gf_fail(ctx, GF_IO, "cannot write the result: %m");
}
