#include "api/session.h"

#include "engines/host.h"
#include "functions/function.h"

const char *gf_version(void)
{
    return GF_VERSION;
}

bool gf_option_describe(size_t index, gf_option_info *out)
{
    const gf_setting_info *setting = gf_setting_at(index);
    if (setting)
        *out = (gf_option_info){setting->name, setting->argument, setting->help};
    return setting != NULL;
}

bool gf_function_describe(size_t index, gf_function_info *out)
{
    static const char *const shapes[] = {[GF_ELEMENTWISE] = "elementwise",
                                         [GF_REDUCTION] = "reduction",
                                         [GF_SELECTION] = "selection",
                                         [GF_WHOLE] = "whole"};
    const gf_function *function = gf_function_at(index);
    if (function)
        *out = (gf_function_info){function->name, function->summary, shapes[function->shape],
                                  function->min_args, function->max_args};
    return function != NULL;
}

static void destroy_session(void *object)
{
    gf_session *session = object;
    gf_unref(session->text_threads);
    gf_unref(session->engine);
    pthread_mutex_destroy(&session->lock);
}

static gf_status open_session(gf_ctx *ctx, const gf_option *options, size_t count, gf_session **out)
{
    gf_settings settings;
    GF_TRY(gf_settings_from_environment(ctx, &settings));
    for (size_t i = 0; i < count; i++)
        GF_TRY(gf_settings_set(ctx, &settings, options[i].name, options[i].value));

    GF_AUTO gf_session *session = NULL;
    GF_TRY(GF_NEW(ctx, &session, destroy_session));
    pthread_mutex_init(&session->lock, NULL);
    GF_TRY(gf_engine_start(ctx, &settings, &session->engine));
    session->coordinator = gf_engine_coordinator(session->engine);
    size_t threads = settings.threads ? settings.threads : gf_host_cores();
    GF_TRY(gf_threads_new(ctx, threads, true, &session->text_threads));
    *out = GF_MOVE(session);
    return GF_OK;
}

gf_error *gf_session_open(const gf_option *options, size_t count, gf_session **out)
{
    gf_ctx ctx = {0};
    return gf_error_from(&ctx, open_session(&ctx, options, count, out));
}

void gf_session_free(gf_session *session)
{
    if (session)
        gf_session_forget_tables(session);
    gf_unref(session);
}

gf_ctx gf_session_context(const gf_session *session)
{
    gf_ctx ctx = {0};
    gf_engine_context(session->engine, &ctx);
    return ctx;
}

void gf_session_interrupt(gf_session *session)
{
    gf_engine_interrupt(session->engine);
}

void gf_session_on_progress(gf_session *session, gf_progress_callback callback, void *user)
{
    pthread_mutex_lock(&session->lock);
    session->progress = callback;
    session->progress_user = user;
    pthread_mutex_unlock(&session->lock);
}

gf_job_options gf_job_begin(gf_session *session)
{
    pthread_mutex_lock(&session->lock);
    gf_job_options job = {.progress = session->progress, .user = session->progress_user};
    pthread_mutex_unlock(&session->lock);
    return job;
}

gf_status gf_job_end(const gf_job_options *job, gf_status status)
{
    if (job->progress)
        job->progress(job->user, GF_JOB_ENDED, 0, 0);
    return status;
}

gf_status gf_session_run(gf_ctx *ctx, gf_session *session, const gf_plan *plan, gf_grid **out)
{
    gf_job_options job = gf_job_begin(session);
    return gf_job_end(&job, gf_coordinator_run(ctx, session->coordinator, plan, false, &job, out));
}
