#include "transport/service.h"

#include <signal.h>
#include <string.h>

int64_t gf_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * GF_NS_PER_SECOND + now.tv_nsec;
}

struct timespec gf_deadline_after(int64_t nanoseconds)
{
    int64_t deadline = gf_monotonic_ns() + nanoseconds;
    return (struct timespec){.tv_sec = deadline / GF_NS_PER_SECOND, .tv_nsec = deadline % GF_NS_PER_SECOND};
}

gf_status gf_service_start(gf_ctx *ctx, gf_service *service, const char *name, void *(*run)(void *),
                           void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&service->thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return gf_fail(ctx, GF_NO_MEMORY, "cannot start a thread: %s", strerror(error));
    service->started = true;
    pthread_setname_np(service->thread, name);
    return GF_OK;
}

void gf_service_join(gf_service *service)
{
    if (service->started)
        pthread_join(service->thread, NULL);
    service->started = false;
}
