/* What the tests of memory, columns and keys share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/ctx.h"

/* Needs a gf_ctx named ctx. */
#define CHECK(call) \
    do { \
        if ((call) != GF_OK) { \
            fail_msg("%s: %s", #call, ctx.message); \
            __builtin_unreachable(); \
        } \
    } while (0)

/* A seeded number below `bound`. */
static inline uint64_t draw(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint64_t)(((unsigned __int128)(*seed ^ *seed >> 29) * bound) >> 64);
}
