/* The life of a frame, and the calls that run it. */
#include "api/frame.h"

static void destroy_frame(void *object)
{
    gf_frame *frame = object;
    gf_unref(frame->job.stages);
    gf_unref(frame->report);
    gf_unref(frame->type_names);
    gf_unref(frame->plan);
    gf_unref(frame->grid);
    gf_unref(frame->session); /* last: grids must go before their engine */
}

static gf_status new_frame(gf_ctx *ctx, gf_session *session, const gf_plan *plan, gf_frame **out)
{
    GF_AUTO gf_frame *frame = NULL;
    GF_TRY(GF_NEW(ctx, &frame, destroy_frame));
    frame->session = gf_ref(session);
    frame->plan = gf_ref(plan);
    GF_TRY(GF_ARRAY(ctx, &frame->type_names, plan->schema->width));
    for (size_t i = 0; i < plan->schema->width; i++)
        frame->type_names[i] = gf_type_name(plan->schema->fields[i].type);
    *out = GF_MOVE(frame);
    return GF_OK;
}

gf_error *gf_frame_return(gf_ctx *ctx, gf_status status, gf_session *session, gf_plan *plan, gf_frame **out)
{
    if (status == GF_OK) {
        status = new_frame(ctx, session, plan, out);
        gf_unref(plan);
    }
    return gf_error_from(ctx, status);
}

static gf_status attach_report(gf_ctx *ctx, gf_frame *frame, const gf_report *report)
{
    gf_stage_info *stages;
    GF_TRY(GF_ARRAY(ctx, &stages, report->stage_count));
    for (size_t i = 0; i < report->stage_count; i++) {
        const gf_stage_report *stage = &report->stages[i];
        stages[i] = (gf_stage_info){.description = stage->description,
                                    .tasks = stage->tasks,
                                    .worker_rows = stage->worker_rows,
                                    .fetched_bytes = stage->fetched_bytes,
                                    .gathered = stage->gathered,
                                    .seconds = stage->seconds};
    }
    frame->report = gf_ref(report);
    frame->job = (gf_job_info){report->worker_count, report->stage_count, stages};
    return GF_OK;
}

gf_status gf_frame_of_grid(gf_ctx *ctx, gf_session *session, const gf_grid *grid, const gf_report *report,
                           gf_frame **out)
{
    GF_AUTO gf_plan *plan = NULL;
    GF_AUTO gf_frame *frame = NULL;
    GF_TRY(gf_plan_source(ctx, GF_PLAN_FRAME, grid, grid->schema, NULL, &plan));
    GF_TRY(new_frame(ctx, session, plan, &frame));
    frame->grid = gf_ref(grid);
    if (report)
        GF_TRY(attach_report(ctx, frame, report));
    *out = GF_MOVE(frame);
    return GF_OK;
}

void gf_frame_free(gf_frame *frame)
{
    gf_unref(frame);
}

size_t gf_frame_width(const gf_frame *frame)
{
    return frame->plan->schema->width;
}

const char *gf_frame_column_name(const gf_frame *frame, size_t column)
{
    return column < gf_frame_width(frame) ? frame->plan->schema->fields[column].name : NULL;
}

const char *gf_frame_column_type(const gf_frame *frame, size_t column)
{
    return column < gf_frame_width(frame) ? frame->type_names[column].text : NULL;
}

const gf_job_info *gf_frame_job(const gf_frame *frame)
{
    return frame->report ? &frame->job : NULL;
}

gf_error *gf_frame_explain(const gf_frame *frame, char **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    GF_AUTO_TEXT gf_text text = {0};
    gf_status status = gf_coordinator_explain(&ctx, frame->session->coordinator, frame->plan, &text);
    if (status == GF_OK)
        *out = GF_MOVE(text.data);
    return gf_error_from(&ctx, status);
}

void gf_string_free(char *text)
{
    gf_unref(text);
}

gf_status gf_frame_compute(gf_ctx *ctx, const gf_frame *frame, gf_grid **out)
{
    if (!frame->grid)
        return gf_session_run(ctx, frame->session, frame->plan, out);
    *out = gf_ref(frame->grid);
    return GF_OK;
}

/* A `group_width` of zero leaves the grouping to the coordinator. */
static gf_status persist(gf_ctx *ctx, const gf_frame *frame, size_t group_width, gf_frame **out)
{
    gf_coordinator *coordinator = frame->session->coordinator;
    GF_AUTO gf_grid *grid = NULL;
    GF_AUTO gf_report *report = NULL;
    gf_job_options job = gf_job_begin(frame->session);
    job.report = &report;
    gf_status status = group_width
                           ? gf_coordinator_spread(ctx, coordinator, frame->plan, group_width, &job, &grid)
                           : gf_coordinator_run(ctx, coordinator, frame->plan, true, &job, &grid);
    GF_TRY(gf_job_end(&job, status));
    return gf_frame_of_grid(ctx, frame->session, grid, report, out);
}

gf_error *gf_frame_persist(const gf_frame *frame, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, persist(&ctx, frame, 0, out));
}

gf_error *gf_frame_spread(const gf_frame *frame, size_t group_width, gf_frame **out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    if (group_width == 0)
        return gf_error_from(&ctx, gf_fail(&ctx, GF_INVALID, "a column group needs at least one column"));
    return gf_error_from(&ctx, persist(&ctx, frame, group_width, out));
}

static gf_status count_rows(gf_ctx *ctx, const gf_frame *frame, uint64_t *out)
{
    if (frame->grid) {
        *out = gf_grid_rows(frame->grid);
        return GF_OK;
    }
    GF_AUTO gf_expr *count = NULL;
    GF_AUTO gf_plan *plan = NULL;
    GF_AUTO gf_grid *grid = NULL;
    GF_AUTO gf_block *block = NULL;
    GF_TRY(gf_expr_call(ctx, "count", NULL, 0, &count));
    GF_TRY(gf_plan_aggregate(ctx, frame->plan, &(gf_named_expr){"rows", count}, 0, 1, &plan));
    GF_TRY(gf_session_run(ctx, frame->session, plan, &grid));
    size_t band = 0;
    while (grid->band_rows[band] == 0)
        band++;
    GF_TRY(gf_coordinator_fetch(ctx, frame->session->coordinator, grid, band, &block));
    *out = gf_column_value(block->columns[0], 0).u;
    return GF_OK;
}

gf_error *gf_frame_count(const gf_frame *frame, uint64_t *out)
{
    gf_ctx ctx = gf_session_context(frame->session);
    return gf_error_from(&ctx, count_rows(&ctx, frame, out));
}
