#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/regions.h"

/* Sanitizers only see what comes from malloc. */
#ifdef GF_SANITIZED
#define LARGE_BYTES SIZE_MAX
#else
#define LARGE_BYTES ((size_t)32 << 10)
#endif

/* Counted with the live bytes until the pool is closed, so that one counter says when it can go. */
#define OPEN_MARK ((size_t)1 << 63)

struct gf_pool {
    atomic_size_t live_bytes;
    atomic_size_t peak_bytes;
    atomic_size_t fault_countdown;
    pthread_mutex_t lock;
    gf_regions regions;
};

gf_pool *gf_pool_open(size_t limit_bytes)
{
    gf_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->live_bytes = OPEN_MARK;
    pool->regions.limit_bytes = limit_bytes;
    pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

static void uncharge(gf_pool *pool, size_t bytes)
{
    if (atomic_fetch_sub(&pool->live_bytes, bytes) != bytes)
        return;
    gf_regions_unmap_idle(&pool->regions);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void gf_pool_close(gf_pool *pool)
{
    if (pool)
        uncharge(pool, OPEN_MARK);
}

size_t gf_pool_live_bytes(const gf_pool *pool)
{
    return pool->live_bytes & ~OPEN_MARK;
}

size_t gf_pool_peak_bytes(const gf_pool *pool)
{
    return pool->peak_bytes;
}

bool gf_pool_arm_fault(gf_pool *pool, size_t nth)
{
    return atomic_exchange(&pool->fault_countdown, nth) > 0;
}

static bool fault_is_due(gf_pool *pool)
{
    size_t left = atomic_load_explicit(&pool->fault_countdown, memory_order_relaxed);
    while (left > 0 && !atomic_compare_exchange_weak(&pool->fault_countdown, &left, left - 1))
        continue;
    return left == 1;
}

static gf_status charge(gf_ctx *ctx, gf_pool *pool, size_t bytes)
{
    size_t live = (atomic_fetch_add(&pool->live_bytes, bytes) + bytes) & ~OPEN_MARK;
    if (live > pool->regions.limit_bytes || fault_is_due(pool)) {
        atomic_fetch_sub(&pool->live_bytes, bytes);
        return gf_fail(ctx, GF_NO_MEMORY,
                       "out of memory: the query needs more than this worker's %.1f MiB; raise memory-limit",
                       (double)pool->regions.limit_bytes / (1 << 20));
    }
    size_t peak = atomic_load_explicit(&pool->peak_bytes, memory_order_relaxed);
    while (live > peak && !atomic_compare_exchange_weak(&pool->peak_bytes, &peak, live))
        continue;
    return GF_OK;
}

gf_status gf_pool_take(gf_ctx *ctx, size_t bytes, void **out)
{
    gf_pool *pool = ctx->pool;
    if (pool)
        GF_TRY(charge(ctx, pool, bytes));
    if (pool && bytes >= LARGE_BYTES) {
        pthread_mutex_lock(&pool->lock);
        *out = gf_regions_take(&pool->regions, bytes);
        pthread_mutex_unlock(&pool->lock);
    } else {
        *out = malloc(bytes);
    }
    if (*out)
        return GF_OK;
    if (pool)
        atomic_fetch_sub(&pool->live_bytes, bytes);
    return gf_fail(ctx, GF_NO_MEMORY, "out of memory: the system refused %zu bytes", bytes);
}

void gf_pool_give(gf_pool *pool, void *block, size_t bytes)
{
    if (pool && bytes >= LARGE_BYTES) {
        pthread_mutex_lock(&pool->lock);
        gf_regions_give(&pool->regions, block, bytes);
        pthread_mutex_unlock(&pool->lock);
    } else {
        free(block);
    }
    if (pool)
        uncharge(pool, bytes);
}
