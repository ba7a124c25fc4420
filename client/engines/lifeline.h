/* What the processes engine and its worker program agree on.
 *
 * They share a socket pair. The worker writes a zero byte on it when it is ready, or text when it cannot go
 * on. It exits when the other end hangs up, which the kernel does however the parent dies; the parent learns
 * of a worker's death the same way. */
#pragma once

enum { GF_LIFELINE_DESCRIPTOR = 3 };

/* After the hang-up, a worker has this long to cancel its tasks and remove unfinished files. */
enum { GF_WORKER_GRACE_SECONDS = 2 };

/* Positions in the worker's argv. All but the first two are decimal numbers. */
enum {
    GF_ARGUMENT_PROGRAM,
    GF_ARGUMENT_FOLDER,
    GF_ARGUMENT_NODE,
    GF_ARGUMENT_WORKERS,
    GF_ARGUMENT_THREADS,
    GF_ARGUMENT_MEMORY_BYTES,
    GF_ARGUMENT_CPU,
    GF_ARGUMENT_COUNT,
};
