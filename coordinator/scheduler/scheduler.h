/* Runs one stage: places its tasks on workers, feeds them, and waits for the end. */
#pragma once

#include "scheduler/cluster.h"

typedef enum {
    GF_PLACE_ON_DEMAND, /* files: whichever worker has a thread free */
    GF_PLACE_NEAR,      /* blocks: with their owner, unless it has far more than its share */
    GF_PLACE_EVENLY,    /* partitions, which are fetched from everywhere anyway */
    GF_PLACE_PINNED,    /* with the given worker, whatever its load */
} gf_placement;

typedef struct {
    gf_arena *arena; /* holds all but the splitters */
    Gf__Stage *stage;
    gf_block *splitters;
    size_t task_count;
    Gf__Task **tasks;
    gf_node *homes; /* per task: where most of its input is */
    gf_placement placement;
    size_t later_task_count; /* for progress, if this is one wave of a stage */
    uint64_t enough_rows;    /* no more tasks start once the first ones have written this many */
} gf_stage_spec;

typedef struct {
    gf_dataset *dataset;
    size_t worker_count, tasks_run;
    gf_message **replies; /* per worker: its StageDone, or NULL if it had no task */
} gf_stage_output;

GF_CHECKED gf_status gf_schedule(gf_ctx *ctx, gf_coordinator *coordinator, const gf_stage_spec *spec,
                                 const gf_job_options *options, size_t stage_number, gf_stage_output **out);
