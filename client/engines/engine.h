/* Starts a coordinator and its workers. Engines differ only in the launch and the transport. */
#pragma once

#include "coordinator.h"

typedef enum { GF_ENGINE_AUTO, GF_ENGINE_EMBEDDED, GF_ENGINE_PROCESSES, GF_ENGINE_MPI } gf_engine_kind;

/* Zero means that the engine chooses. */
typedef struct {
    gf_engine_kind engine;
    size_t workers;
    size_t threads;      /* per worker */
    size_t memory_limit; /* in bytes, for all of a host's workers together */
    size_t block_rows;
    gf_cpu cpu;
    bool optimize;
} gf_settings;

typedef struct {
    const char *name;     /* as in "memory-limit" */
    const char *argument; /* as in "SIZE" */
    const char *help;
} gf_setting_info;

/* Every setting in turn; NULL past the last. */
const gf_setting_info *gf_setting_at(size_t index);
/* The defaults, overridden by GRIDFRAME_* variables. */
GF_CHECKED gf_status gf_settings_from_environment(gf_ctx *ctx, gf_settings *out);
GF_CHECKED gf_status gf_settings_set(gf_ctx *ctx, gf_settings *settings, const char *name, const char *value);

/* Freeing it stops the workers and waits for them. Free every grid first. */
typedef struct gf_engine gf_engine;

/* Under an MPI launcher only rank 0 returns: the others serve it until it stops, and then exit. */
GF_CHECKED gf_status gf_engine_start(gf_ctx *ctx, const gf_settings *settings, gf_engine **out);
gf_coordinator *gf_engine_coordinator(const gf_engine *engine);
/* A context for one call: the engine's pool and CPU level, with `interrupt` armed. */
void gf_engine_context(const gf_engine *engine, gf_ctx *out);
/* Cancels the calls that are running. Safe in a signal handler. */
void gf_engine_interrupt(gf_engine *engine);
