#include "optimizer/optimizer.h"
#include "stages/lower.h"
#include "stages/write.h"

/* A frame this wide is spread by columns too, so that work on a few of them runs on all workers. */
enum { WIDE_FRAME_COLUMNS = 1024, WIDE_GROUP_COLUMNS = 256 };

static void destroy_coordinator(void *object)
{
    gf_unref(((gf_coordinator *)object)->endpoint);
}

gf_status gf_coordinator_new(gf_ctx *ctx, gf_endpoint *endpoint, const gf_coordinator_options *options,
                             gf_coordinator **out)
{
    GF_TRY(GF_NEW(ctx, out, destroy_coordinator));
    (*out)->endpoint = gf_ref(endpoint);
    (*out)->options = *options;
    return GF_OK;
}

gf_status gf_coordinator_scan(gf_ctx *ctx, gf_coordinator *coordinator, const char *const *patterns,
                              size_t count, gf_plan **out)
{
    GF_AUTO gf_listing *listing = NULL;
    GF_TRY(gf_cluster_list_files(ctx, coordinator, patterns, count, NULL, &listing));
    return gf_plan_source(ctx, GF_PLAN_SCAN, listing, listing->schema, NULL, out);
}

static void destroy_report(void *object)
{
    gf_report *report = object;
    for (size_t i = 0; i < report->stage_count; i++) {
        gf_unref(report->stages[i].description);
        gf_unref(report->stages[i].worker_rows);
    }
    gf_unref(report->stages);
}

static void free_job(gf_job *job)
{
    gf_unref(job->report);
    gf_plan_uses_free(&job->uses);
    gf_memo_free_values(&job->shared_results);
}

#define AUTO_JOB __attribute__((cleanup(free_job)))

static gf_status prepare_plan(gf_ctx *ctx, const gf_coordinator *coordinator, const gf_plan *plan,
                              gf_plan **out)
{
    if (coordinator->options.optimize)
        return gf_optimize(ctx, plan, out);
    *out = gf_ref(plan);
    return GF_OK;
}

/* Runs all but the last stage. */
static gf_status start_job(gf_ctx *ctx, gf_job *job, const gf_plan *plan, const gf_job_options *options,
                           gf_flow **out)
{
    if (options)
        job->options = *options;
    if (job->options.report) {
        GF_TRY(GF_NEW(ctx, &job->report, destroy_report));
        job->report->worker_count = job->coordinator->options.worker_count;
    }
    GF_AUTO gf_plan *prepared = NULL;
    GF_TRY(prepare_plan(ctx, job->coordinator, plan, &prepared));
    if (job->explanation) {
        GF_TRY(gf_plan_format(ctx, prepared, job->explanation));
        GF_TRY(gf_text_printf(ctx, job->explanation, "\n"));
    }
    GF_TRY(gf_plan_uses_count(ctx, &job->uses, prepared));
    return gf_lower(ctx, job, prepared, false, out);
}

static gf_status finish_job(gf_job *job)
{
    if (job->options.report)
        *job->options.report = GF_MOVE(job->report);
    return GF_OK;
}

gf_status gf_coordinator_spread(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                size_t group_width, const gf_job_options *options, gf_grid **out)
{
    if (group_width == 0)
        return gf_fail(ctx, GF_INVALID, "a column group needs at least one column");
    AUTO_JOB gf_job job = {coordinator};
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(start_job(ctx, &job, plan, options, &flow));
    GF_TRY(gf_flow_pause(ctx, &job, &flow));
    GF_TRY(gf_spread(ctx, &job, flow->grid, group_width, out));
    return finish_job(&job);
}

gf_status gf_coordinator_run(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan, bool persist,
                             const gf_job_options *options, gf_grid **out)
{
    AUTO_JOB gf_job job = {coordinator};
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(start_job(ctx, &job, plan, options, &flow));
    bool is_wide = plan->schema->width >= WIDE_FRAME_COLUMNS && coordinator->options.worker_count > 1;
    bool is_placed = flow->grid && flow->keeps_source_rows && gf_grid_is_persisted(flow->grid);
    if (persist && is_wide && !is_placed) {
        GF_TRY(gf_flow_pause(ctx, &job, &flow));
        GF_TRY(gf_spread(ctx, &job, flow->grid, WIDE_GROUP_COLUMNS, out));
    } else {
        GF_TRY(gf_materialize(ctx, &job, flow, persist ? GF__SINK__PERSIST : GF__SINK__COLLECT, out));
    }
    return finish_job(&job);
}

gf_status gf_coordinator_stream(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                const gf_job_options *options, gf_grid_visitor visit, void *user)
{
    AUTO_JOB gf_job job = {coordinator};
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(start_job(ctx, &job, plan, options, &flow));
    bool is_stored = flow->grid && flow->plan->input_count == 0;
    GF_TRY(is_stored ? visit(ctx, user, flow->grid)
                     : gf_execute_in_waves(ctx, &job, flow, GF__SINK__COLLECT, visit, user));
    return finish_job(&job);
}

gf_status gf_coordinator_write_parquet(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                       const char *path, const gf_job_options *options)
{
    AUTO_JOB gf_job job = {coordinator};
    GF_AUTO gf_flow *flow = NULL;
    GF_TRY(start_job(ctx, &job, plan, options, &flow));
    GF_TRY(gf_write_parquet(ctx, &job, flow, path));
    return finish_job(&job);
}

gf_status gf_coordinator_explain(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan, gf_text *text)
{
    AUTO_JOB gf_job job = {coordinator, .explanation = text};
    GF_AUTO gf_flow *flow = NULL;
    GF_AUTO gf_grid *imagined = NULL;
    GF_TRY(start_job(ctx, &job, plan, NULL, &flow));
    GF_TRY(gf_materialize(ctx, &job, flow, GF__SINK__COLLECT, &imagined));
    return job.stage_count > 0 ? GF_OK
                               : gf_text_printf(ctx, text, "No stages: the result shares existing blocks.\n");
}
