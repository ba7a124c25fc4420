/* What a worker lends to the work that runs on it. */
#pragma once

#include "base/threads.h"
#include "store/store.h"

typedef struct gf_stage gf_stage;

typedef struct {
    gf_endpoint *endpoint;
    gf_threads *threads;
    gf_store *store;
    gf_pool *pool;
    gf_cpu cpu;
    const atomic_uint *interrupts;
    pthread_mutex_t lock; /* guards the members below, and every open stage's bookkeeping */
    pthread_cond_t idle;
    size_t queued_work; /* waiting or running */
    gf_stage *open_stages;
} gf_host;

/* A context for work on behalf of this share, which may be NULL. */
gf_ctx gf_host_context(const gf_host *host, const gf_share *share);
/* Each piece of work calls gf_host_work_done as its last step, so that the worker can wait for them all. */
void gf_host_submit(gf_host *host, gf_work *first);
void gf_host_work_done(gf_host *host);
void gf_host_wait_idle(gf_host *host);
