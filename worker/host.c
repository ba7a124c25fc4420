#include "host.h"

gf_ctx gf_host_context(const gf_host *host, const gf_share *share)
{
    return (gf_ctx){
        host->pool, host->cpu, gf_trigger_arm(host->interrupts), {share ? &share->abandoned : NULL, 0}};
}

void gf_host_submit(gf_host *host, gf_work *first)
{
    pthread_mutex_lock(&host->lock);
    for (const gf_work *work = first; work; work = work->next)
        host->queued_work++;
    pthread_mutex_unlock(&host->lock);
    gf_threads_submit(host->threads, first);
}

void gf_host_work_done(gf_host *host)
{
    GF_LOCKED(&host->lock);
    if (--host->queued_work == 0)
        pthread_cond_broadcast(&host->idle);
}

void gf_host_wait_idle(gf_host *host)
{
    GF_LOCKED(&host->lock);
    while (host->queued_work > 0)
        pthread_cond_wait(&host->idle, &host->lock);
}
