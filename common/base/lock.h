#pragma once

#include <pthread.h>

static inline void gf_unlock_at_exit(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the enclosing block, so that GF_TRY is safe under it. */
#define GF_LOCKED(mutex) \
    __attribute__((cleanup(gf_unlock_at_exit))) pthread_mutex_t *locked_ = (mutex); \
    pthread_mutex_lock(locked_)
