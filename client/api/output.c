/* Sends a frame's rows to a stream or a file. */
#include "api/frame.h"
#include "api/paths.h"
#include "api/text/writers.h"

static gf_status write_text(gf_ctx *ctx, const gf_frame *frame, gf_format format, uint64_t max_rows,
                            const gf_sink *sink)
{
    if (format == GF_FORMAT_PARQUET)
        return gf_fail(ctx, GF_INVALID, "Parquet is written to a file, not to a stream");
    if (format != GF_FORMAT_TABLE && format != GF_FORMAT_CSV && format != GF_FORMAT_JSON)
        return gf_fail(ctx, GF_INVALID, "unknown format %d", (int)format);
    if (format == GF_FORMAT_TABLE)
        return gf_write_table(ctx, frame->session, frame->plan, max_rows ? max_rows : UINT64_MAX, sink);
    return gf_write_records(ctx, frame->session, frame->plan, format, sink);
}

gf_error *gf_frame_print(const gf_frame *frame, uint64_t max_rows, FILE *stream)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, write_text(&ctx, frame, GF_FORMAT_TABLE, max_rows, &(gf_sink){stream}));
}

gf_error *gf_frame_write(const gf_frame *frame, gf_format format, FILE *stream)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, write_text(&ctx, frame, format, 0, &(gf_sink){stream}));
}

static gf_status save_text(gf_ctx *ctx, const gf_frame *frame, gf_format format, const char *path)
{
    GF_AUTO gf_atomic_file *file = NULL;
    GF_TRY(gf_atomic_file_new(ctx, path, &file));
    GF_TRY(write_text(ctx, frame, format, 0, &(gf_sink){.file = file}));
    return gf_atomic_file_commit(ctx, file);
}

static gf_status save(gf_ctx *ctx, const gf_frame *frame, gf_format format, const char *path)
{
    GF_AUTO char *absolute = NULL;
    GF_TRY(gf_absolute_path(ctx, path, &absolute));
    if (format != GF_FORMAT_PARQUET)
        return save_text(ctx, frame, format, absolute);
    gf_job_options job = gf_job_begin(frame->session);
    return gf_job_end(
        &job, gf_coordinator_write_parquet(ctx, frame->session->coordinator, frame->plan, absolute, &job));
}

gf_error *gf_frame_save(const gf_frame *frame, gf_format format, const char *path)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, save(&ctx, frame, format, path));
}

gf_error *gf_frame_write_parquet(const gf_frame *frame, const char *path)
{
    return gf_frame_save(frame, GF_FORMAT_PARQUET, path);
}
