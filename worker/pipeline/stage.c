#include "pipeline/stage.h"

#include "pipeline/pipeline.h"
#include "store/dictionary.h"
#include "transport/control.h"

/* The host's lock guards all that changes. Whoever brings `holds` to zero decides what comes next. */
struct gf_stage {
    gf_stage *next; /* in the host's list, which owns it */
    gf_host *host;
    gf_address coordinator;
    gf_stage_context *context;
    gf_ctx ctx; /* a model for its jobs; after a failure, it has the message */
    gf_status status;
    size_t holds; /* jobs and handlers that are using it */
    bool has_last_task, is_closing;
    size_t idle_count;
    gf_pipeline **idle; /* pipelines that no task is using */
    gf_task_totals totals;
};

typedef struct job {
    gf_work work;
    gf_stage *stage;
    gf_status (*run)(gf_ctx *ctx, struct job *job);
    gf_message *request; /* holds `task` */
    const Gf__Task *task;
    size_t column;
    uint64_t rows_written;
} job;

static void destroy_job(void *object)
{
    gf_unref(((job *)object)->request);
}

static void destroy_stage(void *object)
{
    gf_stage *stage = object;
    gf_unref_all(stage->idle, stage->idle_count);
    gf_unref(stage->context);
}

/* The first failure stands, and stops the stage's other tasks. */
static void note_failure(gf_stage *stage, gf_status status, const gf_ctx *ctx)
{
    GF_LOCKED(&stage->host->lock);
    if (status && !stage->status) {
        stage->status = gf_fail(&stage->ctx, status, "%s", ctx->message);
        stage->context->output->abandoned = 1;
    }
}

static gf_pipeline *take_idle(gf_stage *stage)
{
    GF_LOCKED(&stage->host->lock);
    return stage->idle_count > 0 ? stage->idle[--stage->idle_count] : NULL;
}

static gf_status run_task(gf_ctx *ctx, job *self)
{
    gf_stage *stage = self->stage;
    GF_AUTO gf_pipeline *pipeline = take_idle(stage);
    if (!pipeline)
        GF_TRY(gf_pipeline_new(ctx, stage->context, &pipeline));
    gf_task_totals totals;
    GF_TRY(gf_pipeline_run(ctx, pipeline, self->task, &totals));
    self->rows_written = totals.rows_written;

    GF_LOCKED(&stage->host->lock);
    GF_TRY(GF_RESERVE(ctx, &stage->idle, stage->idle_count + 1));
    stage->idle[stage->idle_count++] = GF_MOVE(pipeline);
    stage->totals.rows_read += totals.rows_read;
    stage->totals.bytes_fetched += totals.bytes_fetched;
    return GF_OK;
}

static gf_status flush_pipeline(gf_ctx *ctx, job *self)
{
    GF_AUTO gf_pipeline *pipeline = take_idle(self->stage);
    return gf_pipeline_flush(ctx, pipeline);
}

static gf_status unify_dictionary(gf_ctx *ctx, job *self)
{
    return gf_share_unify_dictionary(ctx, self->stage->context->output, self->column);
}

static gf_status describe_block(gf_ctx *ctx, const gf_share *share, size_t index, gf_arena *arena,
                                Gf__BlockInfo **out)
{
    const gf_stored_block *stored = &share->blocks[index];
    GF_TRY(GF_PROTO(ctx, arena, out, block_info));
    GF_TRY(gf_arena_keep(ctx, arena, stored->notes));
    (*out)->task = stored->task;
    (*out)->block = index;
    (*out)->rows = stored->block->rows;
    (*out)->bytes = gf_block_bytes(stored->block);
    (*out)->statistics = stored->statistics;
    (*out)->n_statistics = stored->statistics ? stored->block->width : 0;
    return GF_OK;
}

static gf_status describe_output(gf_ctx *ctx, const gf_stage_context *context, gf_arena *arena,
                                 Gf__StageDone *done)
{
    const gf_share *share = context->output;
    if (context->description->partitions == 0) {
        done->n_blocks = share->count;
        GF_TRY(GF_ARENA(ctx, arena, &done->blocks, share->count));
        for (size_t i = 0; i < share->count; i++)
            GF_TRY(describe_block(ctx, share, i, arena, &done->blocks[i]));
        return GF_OK;
    }
    done->n_partition_rows = 2 * (size_t)context->description->partitions;
    GF_TRY(GF_ARENA_ZEROED(ctx, arena, &done->partition_rows, done->n_partition_rows));
    for (size_t i = 0; i < share->count; i++) {
        const gf_stored_block *run = &share->blocks[i];
        for (size_t p = 0; p < run->partition_count; p++)
            done->partition_rows[run->first_partition + p] += run->offsets[p + 1] - run->offsets[p];
    }
    return GF_OK;
}

static gf_status describe_stage(gf_stage *stage, gf_message **out)
{
    GF_TRY(stage->status);
    GF_TRY(gf_ctx_check(&stage->ctx));
    GF_TRY(gf_control_new(&stage->ctx, GF__BODY__KIND_STAGE_DONE, out));
    Gf__StageDone *done = (*out)->body->stage_done;
    done->rows_read = stage->totals.rows_read;
    done->bytes_fetched = stage->totals.bytes_fetched;
    return describe_output(&stage->ctx, stage->context, (*out)->arena, done);
}

/* The stage is freed before the reply, so that the next query finds its memory free. */
static void end_stage(gf_stage *stage)
{
    GF_AUTO gf_message *reply = NULL;
    gf_status status = describe_stage(stage, &reply);
    gf_ctx ctx = stage->ctx;
    gf_endpoint *endpoint = stage->host->endpoint;
    gf_address coordinator = stage->coordinator;
    gf_unref(stage);
    if (!status)
        status = gf_endpoint_reply(&ctx, endpoint, coordinator, reply);
    if (status)
        gf_endpoint_reply_failure(endpoint, coordinator, status, ctx.message);
}

static void run_job(gf_work *work);

/* Adds a job to the end of a list that is not submitted yet. */
static gf_status add_job(gf_ctx *ctx, gf_stage *stage, job model, gf_work ***end)
{
    job *added = NULL;
    GF_TRY(GF_NEW(ctx, &added, destroy_job));
    *added = model;
    added->work = (gf_work){.run = run_job, .tag = stage->coordinator.mailbox};
    added->stage = stage;
    gf_ref(added->request);
    **end = &added->work;
    *end = &added->work.next;
    GF_LOCKED(&stage->host->lock);
    stage->holds++;
    return GF_OK;
}

static gf_status add_closing_jobs(gf_ctx *ctx, gf_stage *stage, gf_work **end)
{
    const gf_stage_context *context = stage->context;
    for (size_t i = 0; context->description->partitions > 0 && i < stage->idle_count; i++)
        GF_TRY(add_job(ctx, stage, (job){.run = flush_pipeline}, &end));
    if (context->description->sink != GF__SINK__PERSIST || context->output->count == 0)
        return GF_OK;
    for (size_t i = 0; i < context->plan->schema->width; i++)
        if (gf_type_kind(context->plan->schema->fields[i].type) == GF_STR)
            GF_TRY(add_job(ctx, stage, (job){.run = unify_dictionary, .column = i}, &end));
    return GF_OK;
}

static gf_stage **link_of(gf_host *host, uint64_t dataset)
{
    gf_stage **link = &host->open_stages;
    while (*link && (*link)->context->output->dataset != dataset)
        link = &(*link)->next;
    return link;
}

typedef enum { STEP_WAIT, STEP_CLOSE, STEP_END } next_step;

/* To close the stage, the caller keeps its hold. */
static next_step drop_hold(gf_stage *stage)
{
    GF_LOCKED(&stage->host->lock);
    bool abandoned = stage->context->output->abandoned;
    if (stage->holds == 1 && stage->has_last_task && !stage->is_closing && !abandoned) {
        stage->is_closing = true;
        return STEP_CLOSE;
    }
    if (--stage->holds > 0 || !(stage->has_last_task || abandoned))
        return STEP_WAIT;
    *link_of(stage->host, stage->context->output->dataset) = stage->next;
    return STEP_END;
}

static void let_go(gf_stage *stage)
{
    next_step step = drop_hold(stage);
    if (step == STEP_END)
        end_stage(stage);
    if (step != STEP_CLOSE)
        return;
    gf_ctx ctx = stage->ctx;
    gf_work *jobs = NULL;
    note_failure(stage, add_closing_jobs(&ctx, stage, &jobs), &ctx);
    gf_host_submit(stage->host, jobs);
    let_go(stage);
}

static gf_status make_task_report(gf_ctx *ctx, const job *self, gf_message **out)
{
    GF_TRY(gf_control_new(ctx, GF__BODY__KIND_TASK_DONE, out));
    (*out)->body->task_done->index = self->task->index;
    (*out)->body->task_done->rows_written = self->rows_written;
    return GF_OK;
}

static void run_job(gf_work *work)
{
    job *self = (job *)work;
    gf_stage *stage = self->stage;
    gf_host *host = stage->host;
    gf_address coordinator = stage->coordinator;
    gf_ctx ctx = {host->pool, host->cpu, stage->ctx.interrupt, stage->ctx.abandon};
    gf_message *report = NULL;
    gf_status status = gf_ctx_check(&ctx);
    if (!status)
        status = self->run(&ctx, self);
    if (!status && self->task && stage->context->description->reports_tasks)
        status = make_task_report(&ctx, self, &report);
    note_failure(stage, status, &ctx);
    gf_unref(self);
    /* The report comes second: it wakes a caller that helps with the work, who must find the closing jobs. */
    let_go(stage);
    if (report && (status = gf_endpoint_reply(&ctx, host->endpoint, coordinator, report)))
        gf_endpoint_reply_failure(host->endpoint, coordinator, status, ctx.message);
    gf_unref(report);
    gf_host_work_done(host);
}

static gf_status open_stage(gf_ctx *ctx, gf_host *host, gf_message *request)
{
    GF_AUTO gf_share *output = NULL;
    GF_AUTO gf_stage *stage = NULL;
    GF_TRY(gf_store_open(ctx, host->store, request->body->run->dataset, &output));
    GF_TRY(GF_NEW(ctx, &stage, destroy_stage));
    *stage = (gf_stage){.host = host, .coordinator = request->from, .ctx = gf_host_context(host, output)};
    GF_TRY(gf_stage_context_new(ctx, request, output, &(gf_reader){host->endpoint, host->store},
                                &stage->context));
    GF_LOCKED(&host->lock);
    stage->next = host->open_stages;
    host->open_stages = GF_MOVE(stage);
    return GF_OK;
}

/* NULL if the stage has already failed, and said so. */
static gf_stage *hold_for(gf_host *host, const Gf__Run *run)
{
    GF_LOCKED(&host->lock);
    gf_stage *stage = *link_of(host, run->dataset);
    if (stage) {
        stage->holds++;
        stage->has_last_task |= run->last;
    }
    return stage;
}

void gf_stage_accept(gf_host *host, gf_message *request)
{
    const Gf__Run *run = request->body->run;
    gf_ctx ctx = gf_host_context(host, NULL);
    gf_status status = run->stage ? open_stage(&ctx, host, request) : GF_OK;
    if (status)
        gf_endpoint_reply_failure(host->endpoint, request->from, status, ctx.message);
    gf_stage *stage = hold_for(host, run);
    if (!stage)
        return;
    gf_work *jobs = NULL, **end = &jobs;
    for (size_t i = 0; i < run->n_tasks && !status; i++)
        status =
            add_job(&ctx, stage, (job){.run = run_task, .request = request, .task = run->tasks[i]}, &end);
    note_failure(stage, status, &ctx);
    gf_host_submit(host, jobs);
    let_go(stage);
}

static gf_stage *hold_abandoned(gf_host *host)
{
    GF_LOCKED(&host->lock);
    gf_stage *stage = host->open_stages;
    while (stage && (stage->holds > 0 || !stage->context->output->abandoned))
        stage = stage->next;
    if (stage)
        stage->holds++;
    return stage;
}

void gf_stage_end_abandoned(gf_host *host)
{
    for (gf_stage *stage; (stage = hold_abandoned(host));)
        let_go(stage);
}
