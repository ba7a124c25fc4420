/* A flow is a stage under construction: a source, and the steps fused onto it so far. Ending it with a
 * sink runs it, so each later choice is made on measured sizes. For explain, a job only pretends to run
 * its stages, and goes on with estimates. */
#pragma once

#include "plan/uses.h"
#include "scheduler/scheduler.h"
#include "stages/column_list.h"

typedef struct {
    gf_coordinator *coordinator;
    gf_job_options options;
    gf_report *report;    /* if wanted */
    gf_text *explanation; /* if only pretending */
    size_t stage_count, hidden_column_count;
    gf_plan_uses uses;
    gf_memo shared_results; /* a reference to the grid of each shared node that has run */
} gf_job;

/* Rows that a stage left on the workers, grouped by partition. */
typedef struct {
    gf_dataset *dataset;
    size_t worker_count, partitions;
    bool holds_states; /* then `partitions` of states come first, and as many of rows after */
    uint64_t *rows;    /* by worker, then by 2 * `partitions` */
    uint64_t total_rows, unfolded_rows; /* the second: those after the states */
} gf_shuffle;

typedef struct {
    gf_plan *plan; /* the steps; its leaf stands for the source */

    /* The source is one of these, or the single row of a unit. */
    gf_listing *listing;
    uint64_t first_row, row_count; /* of the listing's files, taken together */
    uint64_t *chosen_rows;         /* if set, only these `row_count` rows of them, in rising order */
    gf_grid *grid;                 /* with exactly the leaf's columns */
    gf_shuffle *shuffle;
    gf_shuffle *join_shuffle; /* the right side, if the first step joins two shuffles */

    bool merges_shuffle;
    bool single_task;
    bool must_shrink; /* see Stage in control.proto */
    uint64_t sample_stride;
    size_t broadcast_count;
    gf_grid **broadcasts;

    double rows;            /* an estimate of its output; exact while it keeps the source's rows */
    bool keeps_source_rows; /* one for one, so far */
    bool has_join;
    gf_schema *partition_keys; /* columns such that rows which agree on them are in one task, or NULL */
    /* Hidden, trailing columns by which the rows must be sorted to be in the frame's order. A shuffle loses
     * that order; carrying these defers the sort until something needs it, and it may never. */
    gf_schema *order;
} gf_flow;

/* Each gives a flow with no steps. */
GF_CHECKED gf_status gf_flow_new(gf_ctx *ctx, const gf_plan *leaf, gf_flow **out);
GF_CHECKED gf_status gf_flow_from_grid(gf_ctx *ctx, const gf_grid *grid, gf_flow **out);
GF_CHECKED gf_status gf_flow_from_shuffle(gf_ctx *ctx, const gf_shuffle *shuffle, const gf_schema *schema,
                                          gf_flow **out);

/* One that can take other steps from here on. */
GF_CHECKED gf_status gf_flow_copy(gf_ctx *ctx, const gf_flow *flow, gf_flow **out);

/* Adds a projection of the given columns, followed by the order columns. */
GF_CHECKED gf_status gf_flow_project(gf_ctx *ctx, gf_flow *flow, const gf_named_expr *columns, size_t count);
/* Leaves exactly these columns and the order columns. */
GF_CHECKED gf_status gf_flow_keep(gf_ctx *ctx, gf_flow *flow, const gf_schema *schema);
/* Adds a step that changes which rows there are; takes over `*step`, whose input is flow->plan. */
void gf_flow_advance(gf_flow *flow, gf_plan **step, double rows);
/* Registers one more order column, and returns its name, which the flow owns. */
GF_CHECKED gf_status gf_flow_name_order_column(gf_ctx *ctx, gf_job *job, gf_flow *flow, const char **out);
/* If the rows are in order, records that in an order column. */
GF_CHECKED gf_status gf_flow_record_order(gf_ctx *ctx, gf_job *job, gf_flow *flow);

/* The size under which input is not worth more than one task. */
uint64_t gf_job_small_rows(const gf_job *job);
