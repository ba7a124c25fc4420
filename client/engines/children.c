#include "engines/children.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engines/companion.h"
#include "engines/lifeline.h"
#include "transport/service.h"

enum { NUMBER_BYTES = 24 };

struct gf_children {
    size_t count;
    pid_t *pids;
    struct pollfd *lifelines;
    gf_router *router;
    gf_service watcher;
};

/* The child gets the lifeline and standard error, and no other descriptor of the application's. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, int lifeline)
{
    int error = posix_spawn_file_actions_adddup2(actions, lifeline, GF_LIFELINE_DESCRIPTOR);
    if (!error)
        error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    return error ? error : posix_spawn_file_actions_addclosefrom_np(actions, GF_LIFELINE_DESCRIPTOR + 1);
}

/* Ctrl-C cancels a query, not the workers. In a process group of their own they also outlive a signal to
 * the parent's whole group, which leaves them to clean up. */
static void arrange_signals(posix_spawnattr_t *attributes)
{
    sigset_t blocked, reset;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTTOU); /* a background group may still report a crash on the terminal */
    sigfillset(&reset);
    posix_spawnattr_setsigmask(attributes, &blocked);
    posix_spawnattr_setsigdefault(attributes, &reset);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
}

static int spawn(char *const *arguments, int lifeline, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    arrange_signals(&attributes);
    int error = arrange_descriptors(&actions, lifeline);
    if (!error)
        error = posix_spawn(pid, arguments[GF_ARGUMENT_PROGRAM], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static gf_status add_child(gf_ctx *ctx, gf_children *children, const char *program, const char *folder,
                           const gf_runtime_options *options)
{
    size_t node = children->count;
    const size_t numbers[GF_ARGUMENT_COUNT] = {
        [GF_ARGUMENT_NODE] = node,
        [GF_ARGUMENT_WORKERS] = options->placement.worker_count,
        [GF_ARGUMENT_THREADS] = options->threads,
        [GF_ARGUMENT_MEMORY_BYTES] = options->memory_bytes,
        [GF_ARGUMENT_CPU] = options->cpu,
    };
    char texts[GF_ARGUMENT_COUNT][NUMBER_BYTES];
    char *arguments[GF_ARGUMENT_COUNT + 1] = {(char *)program, (char *)folder};
    for (size_t i = GF_ARGUMENT_NODE; i < GF_ARGUMENT_COUNT; i++) {
        snprintf(texts[i], sizeof texts[i], "%zu", numbers[i]);
        arguments[i] = texts[i];
    }

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return gf_fail(ctx, GF_IO, "cannot start worker %zu: %s", node, strerror(errno));
    int error = spawn(arguments, ends[1], &children->pids[node]);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return gf_fail(ctx, GF_IO, "cannot start worker %zu from '%s': %s", node, program, strerror(error));
    }
    children->lifelines[children->count++] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return GF_OK;
}

/* Leaves the process unreaped, so that its id cannot be reused. */
static gf_status describe_death(gf_ctx *ctx, size_t node, pid_t pid)
{
    siginfo_t end = {0};
    while (waitid(P_PID, (id_t)pid, &end, WEXITED | WNOWAIT) != 0)
        if (errno != EINTR) /* the application has reaped it, or ignores SIGCHLD */
            return gf_fail(ctx, GF_WORKER_LOST, "worker %zu (pid %d) has ended unexpectedly", node, pid);
    if (end.si_code == CLD_EXITED)
        return gf_fail(ctx, GF_WORKER_LOST, "worker %zu (pid %d) exited unexpectedly with status %d", node,
                       pid, end.si_status);
    return gf_fail(ctx, GF_WORKER_LOST, "worker %zu (pid %d) was killed by signal %d (%s)%s", node, pid,
                   end.si_status, strsignal(end.si_status),
                   end.si_status == SIGKILL ? "; if the system ran out of memory, lower memory-limit" : "");
}

/* Waits for a worker's next word. GF_OK if that is "ready". */
static gf_status hear_from(gf_ctx *ctx, const gf_children *children, size_t node)
{
    char said[GF_MESSAGE_BYTES] = "";
    ssize_t bytes = TEMP_FAILURE_RETRY(read(children->lifelines[node].fd, said, sizeof said - 1));
    if (bytes <= 0)
        return describe_death(ctx, node, children->pids[node]);
    if (*said)
        return gf_fail(ctx, GF_WORKER_LOST, "worker %zu (pid %d) failed: %s", node, children->pids[node],
                       said);
    return GF_OK;
}

/* It also ends when the workers are stopped; the router is closed by then and ignores the news. */
static void *watch(void *argument)
{
    gf_children *children = argument;
    gf_ctx ctx = {0};
    gf_status status = GF_OK;
    while (!status) {
        if (TEMP_FAILURE_RETRY(poll(children->lifelines, children->count, -1)) < 0)
            status = gf_fail(&ctx, GF_WORKER_LOST, "cannot watch the workers: %s", strerror(errno));
        for (size_t node = 0; !status && node < children->count; node++)
            if (children->lifelines[node].revents)
                status = hear_from(&ctx, children, node);
    }
    gf_router_lose(children->router, ctx.message);
    return NULL;
}

static bool exits_before(int lifeline, int64_t deadline_ns)
{
    struct pollfd hang_up = {.fd = lifeline, .events = POLLRDHUP};
    int ready = 0;
    do {
        int64_t left_ms = (deadline_ns - gf_monotonic_ns()) / GF_NS_PER_MS;
        ready = poll(&hang_up, 1, (int)GF_MAX(left_ms, 0));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static void destroy_children(void *object)
{
    gf_children *children = object;
    /* Unlike close, this takes effect even if a fork of the application holds a copy of the descriptor. */
    for (size_t i = 0; i < children->count; i++)
        shutdown(children->lifelines[i].fd, SHUT_WR);
    int64_t deadline_ns = gf_monotonic_ns() + (int64_t)GF_WORKER_GRACE_SECONDS * GF_NS_PER_SECOND;
    for (size_t i = 0; i < children->count; i++)
        if (!exits_before(children->lifelines[i].fd, deadline_ns))
            kill(children->pids[i], SIGKILL);
    gf_service_join(&children->watcher);
    for (size_t i = 0; i < children->count; i++) {
        TEMP_FAILURE_RETRY(waitpid(children->pids[i], NULL, 0));
        close(children->lifelines[i].fd);
    }
    gf_unref(children->pids);
    gf_unref(children->lifelines);
    gf_unref(children->router);
}

gf_status gf_children_spawn(gf_ctx *ctx, const char *folder, const gf_runtime_options *options,
                            gf_children **out)
{
    size_t count = options->placement.worker_count;
    GF_AUTO char *program = NULL;
    GF_AUTO gf_children *children = NULL;
    GF_TRY(gf_companion_path(ctx, "worker", &program));
    GF_TRY(GF_NEW(ctx, &children, destroy_children));
    GF_TRY(GF_ARRAY(ctx, &children->pids, count));
    GF_TRY(GF_ARRAY(ctx, &children->lifelines, count));
    while (children->count < count)
        GF_TRY(add_child(ctx, children, program, folder, options));
    *out = GF_MOVE(children);
    return GF_OK;
}

gf_status gf_children_watch(gf_ctx *ctx, gf_children *children, gf_router *router)
{
    for (size_t node = 0; node < children->count; node++)
        GF_TRY(hear_from(ctx, children, node));
    children->router = gf_ref(router);
    return gf_service_start(ctx, &children->watcher, "gf-watch", watch, children);
}
