#include "scheduler/scheduler.h"

#include "transport/control.h"

#define NOT_DONE UINT64_MAX
#define NO_WORKER UINT32_MAX

/* How far above an even share of the rows a worker may go. Fetching a block costs about as much as working
 * on it, so blocks move only when that is clearly worth it; files cost the same anywhere, but what is read
 * from them stays where it lands, and later stages pay for any imbalance. */
#define NEAR_TOLERANCE 1.2
#define ON_DEMAND_TOLERANCE 1.5

typedef struct {
    uint64_t rows; /* of all the tasks that it has been given */
    size_t running;
    bool opened, has_last;
    gf_message *pending; /* a Run that is being filled */
} worker_state;

typedef struct {
    gf_coordinator *coordinator;
    const gf_stage_spec *spec;
    gf_stage_output *output;
    gf_mailbox *mailbox;
    worker_state *workers;
    size_t worker_count;
    size_t open_count; /* workers whose last reply is still to come */
    double even_share;
    size_t tasks_sent, tasks_done;
    uint64_t *rows_written; /* per task */
    size_t leading_done;    /* tasks done with no gap before them, */
    uint64_t leading_rows;  /* and the rows that they wrote */
} schedule;

static void free_schedule(schedule *self)
{
    for (size_t w = 0; self->workers && w < self->worker_count; w++)
        gf_unref(self->workers[w].pending);
    gf_unref(self->workers);
    gf_unref(self->rows_written);
    gf_unref(self->mailbox);
    gf_unref(self->output);
}

static void destroy_output(void *object)
{
    gf_stage_output *output = object;
    gf_unref(output->dataset);
    gf_unref_all(output->replies, output->worker_count);
}

static gf_node least_loaded(const schedule *self, gf_node preferred, size_t running_limit)
{
    gf_node best = self->workers[preferred].running < running_limit ? preferred : NO_WORKER;
    for (gf_node w = 0; w < self->worker_count; w++)
        if (self->workers[w].running < running_limit &&
            (best == NO_WORKER || self->workers[w].rows < self->workers[best].rows))
            best = w;
    return best;
}

static bool is_on_demand(const schedule *self)
{
    return self->spec->placement == GF_PLACE_ON_DEMAND && self->worker_count > 1;
}

/* NO_WORKER if the task should wait. */
static gf_node place(const schedule *self, size_t task)
{
    const gf_stage_spec *spec = self->spec;
    gf_node home = spec->homes[task];
    double rows = (double)spec->tasks[task]->rows;
    if (is_on_demand(self)) {
        gf_node free = least_loaded(self, home, self->coordinator->options.threads_per_worker);
        bool overloads = free != NO_WORKER &&
                         (double)self->workers[free].rows + rows > ON_DEMAND_TOLERANCE * self->even_share;
        return overloads && free != least_loaded(self, free, SIZE_MAX) ? NO_WORKER : free;
    }
    bool stays = spec->placement == GF_PLACE_PINNED ||
                 (spec->placement == GF_PLACE_NEAR &&
                  (double)self->workers[home].rows + rows / 2 <= NEAR_TOLERANCE * self->even_share);
    return stays ? home : least_loaded(self, home, SIZE_MAX);
}

static gf_status pending_run(gf_ctx *ctx, schedule *self, worker_state *worker, Gf__Run **out)
{
    if (!worker->pending) {
        GF_TRY(gf_control_new(ctx, GF__BODY__KIND_RUN, &worker->pending));
        GF_TRY(gf_arena_keep(ctx, worker->pending->arena, self->spec->arena));
        worker->pending->body->run->dataset = self->output->dataset->id;
        worker->pending->body->run->stage = worker->opened ? NULL : self->spec->stage;
        worker->pending->block = worker->opened ? NULL : gf_ref(self->spec->splitters);
    }
    *out = worker->pending->body->run;
    return GF_OK;
}

static gf_status assign(gf_ctx *ctx, schedule *self, worker_state *worker, Gf__Task *task)
{
    Gf__Run *run = NULL;
    GF_TRY(pending_run(ctx, self, worker, &run));
    GF_TRY(GF_ARENA_EXTEND(ctx, worker->pending->arena, &run->tasks, run->n_tasks));
    run->tasks[run->n_tasks++] = task;
    worker->rows += task->rows;
    worker->running++;
    return GF_OK;
}

static gf_status send_pending(gf_ctx *ctx, schedule *self, gf_node node, bool last)
{
    worker_state *worker = &self->workers[node];
    if (!worker->pending && !(last && worker->opened && !worker->has_last))
        return GF_OK;
    Gf__Run *run = NULL;
    GF_TRY(pending_run(ctx, self, worker, &run));
    run->last = worker->has_last = last;
    GF_AUTO gf_message *request = GF_MOVE(worker->pending);
    GF_TRY(gf_mailbox_ask(ctx, self->mailbox, node, request));
    self->open_count += !worker->opened;
    worker->opened = true;
    return GF_OK;
}

/* A stage that can stop early starts with one task, and runs more at once the longer it takes. */
static size_t task_horizon(const schedule *self)
{
    if (self->spec->enough_rows == GF_NO_LIMIT)
        return self->spec->task_count;
    size_t width = GF_MIN(self->tasks_done + 1, gf_cluster_slots(self->coordinator));
    return GF_MIN(self->spec->task_count, self->tasks_done + width);
}

static gf_status dispatch(gf_ctx *ctx, schedule *self)
{
    bool enough = self->leading_rows >= self->spec->enough_rows;
    for (size_t horizon = task_horizon(self); !enough && self->tasks_sent < horizon; self->tasks_sent++) {
        gf_node worker = place(self, self->tasks_sent);
        if (worker == NO_WORKER)
            break;
        GF_TRY(assign(ctx, self, &self->workers[worker], self->spec->tasks[self->tasks_sent]));
    }
    /* Worker 0 may share this thread's core, so it is started last. */
    for (gf_node w = (gf_node)self->worker_count; w-- > 0;)
        GF_TRY(send_pending(ctx, self, w, enough || self->tasks_sent == self->spec->task_count));
    return GF_OK;
}

static void note_reply(schedule *self, gf_message *reply)
{
    if (reply->body->kind_case == GF__BODY__KIND_STAGE_DONE) {
        self->output->replies[reply->from.node] = gf_ref(reply);
        self->open_count--;
        return;
    }
    const Gf__TaskDone *done = reply->body->task_done;
    self->workers[reply->from.node].running--;
    self->tasks_done++;
    self->rows_written[done->index - self->spec->tasks[0]->index] = done->rows_written;
    while (self->leading_done < self->spec->task_count && self->rows_written[self->leading_done] != NOT_DONE)
        self->leading_rows += self->rows_written[self->leading_done++];
}

static gf_status next_reply(gf_ctx *ctx, schedule *self, gf_message **out)
{
    gf_status status = gf_cluster_poll(ctx, self->coordinator, self->mailbox, out);
    if (status == GF_WORKER_LOST)
        self->open_count = 0;
    else if (status)
        self->open_count--;
    return status;
}

static gf_status drive(gf_ctx *ctx, schedule *self, const gf_job_options *options, size_t stage_number)
{
    GF_TRY(dispatch(ctx, self));
    while (self->open_count > 0) {
        GF_AUTO gf_message *reply = NULL;
        GF_TRY(gf_ctx_check(ctx));
        GF_TRY(next_reply(ctx, self, &reply));
        if (reply) {
            note_reply(self, reply);
            GF_TRY(dispatch(ctx, self));
        }
        size_t earlier = self->spec->tasks[0]->index;
        if (options->progress)
            options->progress(options->user, stage_number, earlier + self->tasks_done,
                              earlier + self->spec->task_count + self->spec->later_task_count);
    }
    return GF_OK;
}

/* Waits, so that the failed stage's memory is free when the caller hears of it, but not for a worker
 * process that has stopped answering. */
static void abandon(schedule *self)
{
    enum { MAX_SILENT_POLLS = 50 };
    gf_ctx quiet = {0};
    gf_dataset_drop(self->output->dataset);
    for (size_t silent_polls = 0; self->open_count > 0 && silent_polls < MAX_SILENT_POLLS;) {
        GF_AUTO gf_message *reply = NULL;
        if (!next_reply(&quiet, self, &reply) && reply)
            note_reply(self, reply);
        silent_polls += !reply && !self->coordinator->options.helped;
    }
}

static gf_status prepare(gf_ctx *ctx, schedule *self)
{
    const gf_stage_spec *spec = self->spec;
    GF_TRY(GF_NEW(ctx, &self->output, destroy_output));
    self->output->worker_count = self->worker_count;
    GF_TRY(GF_ZEROED(ctx, &self->output->replies, self->worker_count));
    GF_TRY(gf_cluster_new_dataset(ctx, self->coordinator, &self->output->dataset));
    GF_TRY(GF_ZEROED(ctx, &self->workers, self->worker_count));
    GF_TRY(GF_ARRAY(ctx, &self->rows_written, spec->task_count));
    for (size_t t = 0; t < spec->task_count; t++) {
        self->rows_written[t] = NOT_DONE;
        self->even_share += (double)spec->tasks[t]->rows / (double)self->worker_count;
    }
    return gf_mailbox_new(ctx, self->coordinator->endpoint, &self->mailbox);
}

gf_status gf_schedule(gf_ctx *ctx, gf_coordinator *coordinator, const gf_stage_spec *spec,
                      const gf_job_options *options, size_t stage_number, gf_stage_output **out)
{
    __attribute__((cleanup(free_schedule)))
    schedule self = {coordinator, spec, .worker_count = coordinator->options.worker_count};
    GF_TRY(prepare(ctx, &self));
    /* Between processes a report takes a core from the work, so it is sent only if something waits for it. */
    spec->stage->reports_tasks = coordinator->options.helped || options->progress || is_on_demand(&self) ||
                                 spec->enough_rows != GF_NO_LIMIT;
    gf_status status = drive(ctx, &self, options, stage_number);
    if (status) {
        abandon(&self);
        return status;
    }
    self.output->tasks_run = self.tasks_sent;
    *out = GF_MOVE(self.output);
    return GF_OK;
}
