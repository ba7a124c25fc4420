#include "stages/execute.h"

#include <stdlib.h>
#include <time.h>

#include "plan/wire.h"
#include "stages/describe.h"
#include "stages/tasks.h"
#include "transport/control.h"

enum {
    BANDS_PER_ROW_GROUP = 4,
    WAVE_BYTES = 64 << 20,
    LONG_WAVE = 4, /* tasks a thread */
};

static void free_spec(gf_stage_spec *spec)
{
    gf_unref(spec->arena);
}

#define AUTO_SPEC __attribute__((cleanup(free_spec)))

static gf_status describe_flow(gf_ctx *ctx, const gf_job *job, const gf_flow *flow, Gf__Sink sink,
                               bool band_per_task, gf_stage_spec *spec)
{
    for (size_t i = 0; sink != GF__SINK__PRE_AGGREGATE && i < flow->plan->schema->width; i++)
        GF_TRY(gf_field_require_storage(ctx, &flow->plan->schema->fields[i]));
    spec->enough_rows = GF_NO_LIMIT;
    GF_TRY(gf_arena_new(ctx, &spec->arena));
    GF_TRY(GF_PROTO(ctx, spec->arena, &spec->stage, stage));
    Gf__Stage *stage = spec->stage;
    stage->sink = sink;
    stage->sample_stride = flow->sample_stride;
    stage->must_shrink = flow->must_shrink;
    stage->merges_shuffle = flow->merges_shuffle;
    stage->n_broadcasts = flow->broadcast_count;
    GF_TRY(GF_ARENA(ctx, spec->arena, &stage->broadcasts, flow->broadcast_count));
    for (size_t i = 0; i < flow->broadcast_count; i++)
        GF_TRY(gf_grid_input(ctx, flow->broadcasts[i], 0, flow->broadcasts[i]->band_count, spec->arena,
                             &stage->broadcasts[i]));
    GF_TRY(gf_plan_encode(ctx, flow->plan, spec->arena, &stage->plan));
    return gf_cut_tasks(ctx, job, flow, band_per_task, spec);
}

static double now_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static gf_status report_stage(gf_ctx *ctx, gf_report *report, const gf_flow *flow, const gf_stage_spec *spec,
                              const gf_stage_output *output, gf_stage_report entry)
{
    GF_AUTO_TEXT gf_text description = {0};
    GF_TRY(gf_describe_stage(ctx, flow, spec->stage, "; ", &description));
    GF_TRY(GF_RESERVE(ctx, &report->stages, report->stage_count + 1));
    GF_TRY(GF_ZEROED(ctx, &entry.worker_rows, output->worker_count));
    entry.description = GF_MOVE(description.data);
    entry.tasks = output->tasks_run;
    for (size_t w = 0; w < output->worker_count; w++) {
        const Gf__StageDone *done = output->replies[w] ? output->replies[w]->body->stage_done : NULL;
        entry.worker_rows[w] = done ? done->rows_read : 0;
        entry.fetched_bytes += done ? done->bytes_fetched : 0;
    }
    report->stages[report->stage_count++] = entry;
    return GF_OK;
}

/* Leaves `*out` NULL if the job only pretends. */
static gf_status run_stage(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const gf_stage_spec *spec,
                           bool gathers, gf_stage_output **out)
{
    size_t number = job->stage_count++;
    if (job->explanation) {
        GF_TRY(gf_text_printf(ctx, job->explanation, "Stage %zu: %zu task%s%s\n  ", number + 1,
                              spec->task_count, spec->task_count == 1 ? "" : "s",
                              gathers ? ", gather to one worker" : ""));
        GF_TRY(gf_describe_stage(ctx, flow, spec->stage, "\n  ", job->explanation));
        return gf_text_printf(ctx, job->explanation, "\n");
    }
    double start = now_seconds();
    GF_TRY(gf_schedule(ctx, job->coordinator, spec, &job->options, number, out));
    gf_stage_report entry = {.gathered = gathers, .seconds = now_seconds() - start};
    return job->report ? report_stage(ctx, job->report, flow, spec, *out, entry) : GF_OK;
}

typedef struct {
    const Gf__BlockInfo *info;
    gf_node owner;
} placed_block;

static int compare_blocks(const void *a, const void *b)
{
    const Gf__BlockInfo *x = ((const placed_block *)a)->info, *y = ((const placed_block *)b)->info;
    if (x->task != y->task)
        return x->task < y->task ? -1 : 1;
    return (x->block > y->block) - (x->block < y->block);
}

static gf_status decode_statistics(gf_ctx *ctx, const Gf__BlockInfo *info, const gf_schema *schema,
                                   gf_arena *arena, const gf_statistics **out)
{
    if (info->n_statistics != schema->width)
        return GF_OK;
    gf_statistics *statistics = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &statistics, schema->width));
    for (size_t c = 0; c < schema->width; c++) {
        const Gf__ColumnStatistics *wire = info->statistics[c];
        gf_kind kind = gf_type_kind(schema->fields[c].type);
        statistics[c] = (gf_statistics){gf_value_decode(kind, wire->min), gf_value_decode(kind, wire->max),
                                        info->rows, wire->null_count, wire->sorted};
    }
    *out = statistics;
    return GF_OK;
}

/* In row order, whatever order they were made in. */
static gf_status list_blocks(gf_ctx *ctx, const gf_stage_output *output, placed_block **blocks, size_t *count)
{
    GF_TRY(GF_RESERVE(ctx, blocks, 1));
    for (gf_node w = 0; w < output->worker_count; w++) {
        if (!output->replies[w])
            continue;
        const Gf__StageDone *done = output->replies[w]->body->stage_done;
        GF_TRY(gf_arena_keep(ctx, output->dataset->arena, output->replies[w]));
        GF_TRY(GF_RESERVE(ctx, blocks, *count + done->n_blocks));
        for (size_t i = 0; i < done->n_blocks; i++)
            (*blocks)[(*count)++] = (placed_block){done->blocks[i], w};
    }
    qsort(*blocks, *count, sizeof **blocks, compare_blocks);
    return GF_OK;
}

static gf_status grid_of_output(gf_ctx *ctx, const gf_stage_output *output, const gf_schema *schema,
                                gf_grid **out)
{
    GF_AUTO placed_block *blocks = NULL;
    GF_AUTO gf_grid *grid = NULL;
    size_t count = 0;
    GF_TRY(list_blocks(ctx, output, &blocks, &count));
    GF_TRY(gf_grid_of_dataset(ctx, schema, count, output->dataset, &grid));
    for (size_t b = 0; b < count; b++) {
        const Gf__BlockInfo *info = blocks[b].info;
        gf_cell *cell = &grid->groups[0].cells[b];
        grid->band_rows[b] = info->rows;
        *cell = (gf_cell){blocks[b].owner, info->block, 0, info->bytes};
        GF_TRY(decode_statistics(ctx, info, schema, output->dataset->arena, &cell->statistics));
    }
    *out = GF_MOVE(grid);
    return GF_OK;
}

/* Stands in for a stage's output in an explanation. */
static gf_status imagine_grid(gf_ctx *ctx, gf_job *job, const gf_flow *flow, size_t bands, gf_grid **out)
{
    GF_AUTO gf_dataset *dataset = NULL;
    GF_TRY(gf_cluster_new_dataset(ctx, job->coordinator, &dataset));
    GF_TRY(gf_grid_of_dataset(ctx, flow->plan->schema, bands, dataset, out));
    for (size_t b = 0; b < bands; b++) {
        (*out)->band_rows[b] = (uint64_t)(flow->rows / (double)bands) + 1;
        (*out)->groups[0].cells[b].bytes = (*out)->band_rows[b] * gf_row_bytes(flow->plan->schema);
    }
    return GF_OK;
}

gf_status gf_execute_store(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const gf_store_options *options,
                           gf_grid **out)
{
    AUTO_SPEC gf_stage_spec spec = {0};
    GF_TRY(
        describe_flow(ctx, job, flow, options->sink, options->block_per_task && !flow->single_task, &spec));
    /* Partitioning holds only while a task's rows stay one band, which a join could make any size. */
    bool stays_partitioned = flow->partition_keys && !flow->has_join && spec.task_count > 1;
    spec.stage->block_rows =
        options->block_per_task || stays_partitioned ? 0 : gf_band_rows(job->coordinator, flow->plan->schema);
    spec.enough_rows = options->enough_rows ? options->enough_rows : GF_NO_LIMIT;
    if (options->homes) {
        spec.homes = (gf_node *)options->homes;
        spec.placement = GF_PLACE_PINNED;
    }
    GF_AUTO gf_stage_output *output = NULL;
    GF_TRY(run_stage(ctx, job, flow, &spec, options->gathers, &output));
    GF_TRY(output ? grid_of_output(ctx, output, flow->plan->schema, out)
                  : imagine_grid(ctx, job, flow, spec.task_count, out));
    (*out)->partition_keys = stays_partitioned ? gf_ref(flow->partition_keys) : NULL;
    return GF_OK;
}

static void destroy_shuffle(void *object)
{
    gf_shuffle *shuffle = object;
    gf_unref(shuffle->dataset);
    gf_unref(shuffle->rows);
}

static void count_partitions(gf_shuffle *shuffle, const gf_stage_output *output)
{
    for (size_t w = 0; w < shuffle->worker_count; w++) {
        const Gf__StageDone *done = output->replies[w] ? output->replies[w]->body->stage_done : NULL;
        for (size_t p = 0; done && p < GF_MIN(done->n_partition_rows, 2 * shuffle->partitions); p++) {
            shuffle->rows[w * 2 * shuffle->partitions + p] = done->partition_rows[p];
            shuffle->total_rows += done->partition_rows[p];
            shuffle->unfolded_rows += p < shuffle->partitions ? 0 : done->partition_rows[p];
        }
    }
}

static void imagine_partitions(gf_shuffle *shuffle, double rows)
{
    for (size_t p = 0; p < shuffle->partitions; p++) {
        shuffle->rows[p] = (uint64_t)(rows / (double)shuffle->partitions) + 1;
        shuffle->total_rows += shuffle->rows[p];
    }
}

gf_status gf_execute_shuffle(gf_ctx *ctx, gf_job *job, const gf_flow *flow, Gf__Sink sink, size_t partitions,
                             gf_block *splitters, gf_shuffle **out)
{
    AUTO_SPEC gf_stage_spec spec = {.splitters = splitters};
    GF_AUTO gf_stage_output *output = NULL;
    GF_TRY(describe_flow(ctx, job, flow, sink, false, &spec));
    spec.stage->partitions = (uint32_t)partitions;
    GF_TRY(run_stage(ctx, job, flow, &spec, false, &output));

    GF_AUTO gf_shuffle *shuffle = NULL;
    GF_TRY(GF_NEW(ctx, &shuffle, destroy_shuffle));
    *shuffle = (gf_shuffle){NULL, job->coordinator->options.worker_count, partitions,
                            sink == GF__SINK__PRE_AGGREGATE};
    GF_TRY(GF_ZEROED(ctx, &shuffle->rows, shuffle->worker_count * 2 * partitions));
    if (output) {
        shuffle->dataset = gf_ref(output->dataset);
        count_partitions(shuffle, output);
    } else {
        GF_TRY(gf_cluster_new_dataset(ctx, job->coordinator, &shuffle->dataset));
        imagine_partitions(shuffle, flow->rows);
    }
    *out = GF_MOVE(shuffle);
    return GF_OK;
}

typedef struct {
    gf_stage_spec all;
    gf_schema *schema; /* of the blocks */
    size_t next_task, wave_tasks;
    size_t held_count;
    gf_grid **held; /* results that have not been handed over yet */
    uint64_t held_bytes;
} waves;

static void free_waves(waves *self)
{
    free_spec(&self->all);
    gf_unref(self->schema);
    gf_unref_all(self->held, self->held_count);
}

/* Threads idle at the end of each wave, so waves are longer while their output stays small. */
static gf_status run_wave(gf_ctx *ctx, gf_job *job, const gf_flow *flow, waves *self)
{
    gf_stage_spec wave = self->all;
    wave.tasks += self->next_task;
    wave.homes += self->next_task;
    wave.task_count = GF_MIN(self->wave_tasks, self->all.task_count - self->next_task);
    wave.later_task_count = self->all.task_count - self->next_task - wave.task_count;
    job->stage_count -= self->next_task > 0; /* all the waves are one stage */
    self->next_task += wave.task_count;

    GF_AUTO gf_stage_output *output = NULL;
    GF_TRY(run_stage(ctx, job, flow, &wave, false, &output));
    GF_TRY(GF_RESERVE(ctx, &self->held, self->held_count + 1));
    GF_TRY(grid_of_output(ctx, output, self->schema, &self->held[self->held_count]));
    uint64_t bytes = gf_grid_bytes(self->held[self->held_count++]);
    self->held_bytes += bytes;
    self->wave_tasks = gf_cluster_slots(job->coordinator) * (bytes < WAVE_BYTES / LONG_WAVE ? LONG_WAVE : 1);
    return GF_OK;
}

gf_status gf_execute_in_waves(gf_ctx *ctx, gf_job *job, const gf_flow *flow, Gf__Sink sink,
                              gf_grid_visitor visit, void *user)
{
    __attribute__((cleanup(free_waves))) waves self = {.wave_tasks = gf_cluster_slots(job->coordinator)};
    GF_TRY(describe_flow(ctx, job, flow, sink, false, &self.all));
    self.all.stage->block_rows = gf_band_rows(job->coordinator, flow->plan->schema);
    if (sink == GF__SINK__ENCODE_PARQUET) {
        self.all.stage->block_rows *= BANDS_PER_ROW_GROUP;
        GF_TRY(gf_schema_new(ctx, &self.schema));
        GF_TRY(gf_schema_add(ctx, self.schema, "bytes", GF_TYPE(UINT8)));
    } else {
        self.schema = gf_ref(flow->plan->schema);
    }
    while (self.next_task < self.all.task_count) {
        GF_TRY(run_wave(ctx, job, flow, &self));
        if (self.held_bytes <= WAVE_BYTES && self.next_task < self.all.task_count)
            continue;
        for (size_t i = 0; i < self.held_count; i++) {
            GF_TRY(visit(ctx, user, self.held[i]));
            gf_clear(&self.held[i]);
        }
        self.held_count = self.held_bytes = 0;
    }
    return GF_OK;
}
