/* The budget behind gf_alloc. Large allocations are cut from reused, huge-page-backed regions. */
#pragma once

#include "base/ctx.h"

/* NULL when the system has no memory. */
gf_pool *gf_pool_open(size_t limit_bytes);
/* The pool goes once its last allocation has, so exported buffers may outlive a session. */
void gf_pool_close(gf_pool *pool);

size_t gf_pool_live_bytes(const gf_pool *pool);
size_t gf_pool_peak_bytes(const gf_pool *pool);

/* Makes the nth allocation from now fail (1 is the next; 0 disarms). Returns whether an earlier fault was
 * still waiting. */
bool gf_pool_arm_fault(gf_pool *pool, size_t nth);

/* For memory.c. Blocks are 16-byte aligned, and large ones page aligned; a NULL pool has no budget. */
GF_CHECKED gf_status gf_pool_take(gf_ctx *ctx, size_t bytes, void **out);
void gf_pool_give(gf_pool *pool, void *block, size_t bytes);
