/* A session: an engine, and what the caller has told it. Reference-counted; each frame holds one. */
#pragma once

#include <pthread.h>

#include "api/error.h"
#include "engines/engine.h"

/* A plan and not a frame, which would hold its own session. */
typedef struct {
    char *name;
    gf_plan *plan;
} gf_table;

struct gf_session {
    gf_engine *engine;
    gf_coordinator *coordinator;
    gf_threads *text_threads; /* format large results */
    pthread_mutex_t lock;     /* guards the rest */
    gf_table *tables;
    size_t table_count;
    gf_progress_callback progress;
    void *progress_user;
};

/* The context for one public call. */
gf_ctx gf_session_context(const gf_session *session);
void gf_session_forget_tables(gf_session *session);

/* Options that report to the session's progress callback. Pair with gf_job_end. */
gf_job_options gf_job_begin(gf_session *session);
/* Tells the callback that the job is over, and yields `status`. */
GF_CHECKED gf_status gf_job_end(const gf_job_options *job, gf_status status);
/* Computes a plan whose rows will be read once, without the cost of persisting it. */
GF_CHECKED gf_status gf_session_run(gf_ctx *ctx, gf_session *session, const gf_plan *plan, gf_grid **out);
