/* Background threads and deadlines, for the code that waits on other processes. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "base/ctx.h"

enum { GF_NS_PER_US = 1000, GF_NS_PER_MS = 1000 * 1000, GF_NS_PER_SECOND = 1000 * 1000 * 1000 };

/* Both on CLOCK_MONOTONIC. */
int64_t gf_monotonic_ns(void);
struct timespec gf_deadline_after(int64_t nanoseconds);

/* Starts as {0}. */
typedef struct {
    pthread_t thread;
    bool started;
} gf_service;

/* The thread blocks every signal, leaving them to the application's own threads. `name` is for debuggers,
 * and at most 15 bytes. */
GF_CHECKED gf_status gf_service_start(gf_ctx *ctx, gf_service *service, const char *name,
                                      void *(*run)(void *), void *argument);
/* Does nothing unless the thread was started. */
void gf_service_join(gf_service *service);
