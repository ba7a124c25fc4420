/* The coordinator: turns plans into stages and tasks, and keeps track of frames. Each call runs on the
 * calling thread, and several may run at once. ctx->interrupt cancels a call. */
#pragma once

#include "base/threads.h"
#include "grid/grid.h"
#include "plan/plan.h"

typedef struct gf_coordinator gf_coordinator;

typedef struct {
    size_t worker_count;
    size_t threads_per_worker;
    size_t block_rows; /* zero to size bands by bytes */
    bool optimize;
    gf_threads *helped; /* the embedded worker's threads, for which a waiting caller works; else NULL */
} gf_coordinator_options;

GF_CHECKED gf_status gf_coordinator_new(gf_ctx *ctx, gf_endpoint *endpoint,
                                        const gf_coordinator_options *options, gf_coordinator **out);

typedef struct {
    char *description;
    size_t tasks;
    uint64_t *worker_rows;  /* rows read, per worker */
    uint64_t fetched_bytes; /* moved between workers */
    bool gathered;
    double seconds;
} gf_stage_report;

/* What a job did. */
typedef struct {
    size_t worker_count, stage_count;
    gf_stage_report *stages;
} gf_report;

typedef struct {
    /* Optional; called on the calling thread while tasks run. Stages count from zero. */
    void (*progress)(void *user, size_t stage, size_t tasks_done, size_t task_count);
    void *user;
    gf_report **report; /* optional; receives an owned report on success */
} gf_job_options;

/* A scan of absolute paths or globs. The files are listed again whenever it runs. */
GF_CHECKED gf_status gf_coordinator_scan(gf_ctx *ctx, gf_coordinator *coordinator,
                                         const char *const *patterns, size_t count, gf_plan **out);

/* Runs a plan and leaves the result on the workers. With `persist`, blocks are also compacted and get
 * statistics, which pays for a frame that will be queried. */
GF_CHECKED gf_status gf_coordinator_run(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                        bool persist, const gf_job_options *options, gf_grid **out);
/* Persists a plan with at most `group_width` columns to a group, and a band's groups on different workers. */
GF_CHECKED gf_status gf_coordinator_spread(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                           size_t group_width, const gf_job_options *options, gf_grid **out);
typedef gf_status (*gf_grid_visitor)(gf_ctx *ctx, void *user, const gf_grid *rows);
/* Runs a plan and hands its result over in order, in at least one part, so that it never has to be in
 * memory whole. A result of up to 64 MiB is complete before its first part is handed over. */
GF_CHECKED gf_status gf_coordinator_stream(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                           const gf_job_options *options, gf_grid_visitor visit, void *user);
/* `path` is absolute. */
GF_CHECKED gf_status gf_coordinator_write_parquet(gf_ctx *ctx, gf_coordinator *coordinator,
                                                  const gf_plan *plan, const char *path,
                                                  const gf_job_options *options);
/* The optimized plan, then the stages that it is expected to take. Reads no rows. */
GF_CHECKED gf_status gf_coordinator_explain(gf_ctx *ctx, gf_coordinator *coordinator, const gf_plan *plan,
                                            gf_text *text);

/* One band, with the grid's columns in order, stored in any of gf_column's ways. */
GF_CHECKED gf_status gf_coordinator_fetch(gf_ctx *ctx, gf_coordinator *coordinator, const gf_grid *grid,
                                          size_t band, gf_block **out);

/* Gives blocks of any size until it sets *out to NULL. */
typedef gf_status (*gf_block_supplier)(gf_ctx *ctx, void *user, gf_block **out);
/* Cuts the caller's rows into bands and persists them on the workers. */
GF_CHECKED gf_status gf_coordinator_upload(gf_ctx *ctx, gf_coordinator *coordinator, const gf_schema *schema,
                                           gf_block_supplier next, void *user, gf_grid **out);
