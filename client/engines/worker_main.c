/* The worker program of the processes engine. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engines/lifeline.h"
#include "engines/runtime.h"
#include "transport/zmq_link.h"

enum { EXIT_USAGE = 2 };
enum { LARGEST_HEAP_ALLOCATION_BYTES = 1 << 20, KEPT_HEAP_BYTES = 16 << 20 };

static void tell_parent(const char *text, size_t bytes)
{
    send(GF_LIFELINE_DESCRIPTOR, text, bytes, MSG_NOSIGNAL);
}

static void give_up(void *unused, const char *reason)
{
    (void)unused;
    tell_parent(reason, strlen(reason));
}

static void wait_for_hang_up(void)
{
    char byte = 0;
    while (read(GF_LIFELINE_DESCRIPTOR, &byte, 1) < 0 && errno == EINTR)
        continue;
}

static size_t number(const char *text)
{
    return strtoull(text, NULL, 10);
}

static gf_status start(gf_ctx *ctx, char **arguments, gf_runtime *runtime, gf_zmq_link **link)
{
    gf_runtime_options options = {
        .placement.worker_count = number(arguments[GF_ARGUMENT_WORKERS]),
        .placement.worker = (gf_node)number(arguments[GF_ARGUMENT_NODE]),
        .threads = number(arguments[GF_ARGUMENT_THREADS]),
        .memory_bytes = number(arguments[GF_ARGUMENT_MEMORY_BYTES]),
        .cpu = (gf_cpu)number(arguments[GF_ARGUMENT_CPU]),
    };
    GF_TRY(gf_runtime_start(ctx, runtime, &options));
    gf_router_on_loss(runtime->router, give_up, NULL);
    return gf_zmq_link_start(ctx, runtime->router, runtime->pool, arguments[GF_ARGUMENT_FOLDER], link);
}

int main(int count, char **arguments)
{
    if (count != GF_ARGUMENT_COUNT || fcntl(GF_LIFELINE_DESCRIPTOR, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("This program is started by gridframe. Try: gridframe sql --workers 2 QUERY\n", stderr);
        return EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* ZeroMQ mallocs what it receives. By default each frame would be returned to the kernel, and its pages
     * faulted in again for the next. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_ALLOCATION_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);

    gf_ctx ctx = {0};
    gf_runtime runtime = {0};
    gf_zmq_link *link = NULL;
    gf_status status = start(&ctx, arguments, &runtime, &link);
    if (status)
        give_up(NULL, ctx.message);
    else
        tell_parent("", 1);

    wait_for_hang_up();
    /* The parent may be dead, and then nobody else will remove the folder or end a stuck worker. */
    alarm(GF_WORKER_GRACE_SECONDS);
    gf_socket_folder_remove(arguments[GF_ARGUMENT_FOLDER]);
    gf_runtime_stop(&runtime);
    gf_unref(link);
    gf_runtime_free(&runtime);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
