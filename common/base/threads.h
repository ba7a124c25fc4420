/* A pool of threads that start on first use and sleep when idle. */
#pragma once

#include "base/memory.h"

typedef struct gf_threads gf_threads;

/* Embedded in whatever it works on, so queueing cannot fail. */
typedef struct gf_work {
    void (*run)(struct gf_work *work);
    uint64_t tag; /* whose work it is, for gf_threads_help */
    struct gf_work *next;
} gf_work;

/* Runs `count` pieces of work at once. With `callers_help`, one of them is the thread that waits for the
 * result, which must call gf_threads_help; a single piece of work then wakes nothing.
 * Freeing the pool finishes the queue and joins the threads. */
GF_CHECKED gf_status gf_threads_new(gf_ctx *ctx, size_t count, bool callers_help, gf_threads **out);
/* Queues a list linked through `next`. */
void gf_threads_submit(gf_threads *threads, gf_work *first);
/* Runs the oldest queued work with this tag on the calling thread. False if there is none. */
bool gf_threads_help(gf_threads *threads, uint64_t tag);
size_t gf_threads_count(const gf_threads *threads);

/* Calls `body` for each index below `count`, on the calling thread and any idle ones, each with its own
 * context. Returns the failure with the lowest index. `threads` may be NULL. */
typedef gf_status (*gf_loop_body)(gf_ctx *ctx, void *argument, size_t index);
GF_CHECKED gf_status gf_threads_for(gf_ctx *ctx, gf_threads *threads, size_t count, gf_loop_body body,
                                    void *argument);
