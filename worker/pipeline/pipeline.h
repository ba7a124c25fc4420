/* A stage's plan as a chain of operators, from its source to its sink. */
#pragma once

#include "operators/join_table.h"

/* What the threads of one stage share. */
typedef struct {
    gf_message *opening; /* holds the description and any splitters */
    const Gf__Stage *description;
    gf_share *output;
    gf_reader reader; /* a model for each thread's own */
    pthread_mutex_t lock;
    gf_plan *plan;              /* decoded by the first thread */
    gf_join_table **broadcasts; /* built by the first thread */
} gf_stage_context;

GF_CHECKED gf_status gf_stage_context_new(gf_ctx *ctx, gf_message *opening, gf_share *output,
                                          const gf_reader *reader, gf_stage_context **out);

typedef struct {
    uint64_t rows_read, rows_written, bytes_fetched;
} gf_task_totals;

/* One thread at a time. It must not be used again after a failure. */
typedef struct gf_pipeline gf_pipeline;

GF_CHECKED gf_status gf_pipeline_new(gf_ctx *ctx, gf_stage_context *stage, gf_pipeline **out);
GF_CHECKED gf_status gf_pipeline_run(gf_ctx *ctx, gf_pipeline *pipeline, const Gf__Task *task,
                                     gf_task_totals *out);
/* Stores what the sink has held back. */
GF_CHECKED gf_status gf_pipeline_flush(gf_ctx *ctx, gf_pipeline *pipeline);
