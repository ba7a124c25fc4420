#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { REPEAT_NS = 50 * 1000 * 1000 };

static _Atomic(gf_session *) watched;
static atomic_int received;
static atomic_bool pipe_closed;
static timer_t repeater;

/* An interrupt cancels only the calls that are running, and breaks only one blocked write. So that none is
 * lost between two of them, a timer repeats it until the program has let go of the session. */
static void on_stop(int signal_number)
{
    int saved_errno = errno, none = 0;
    atomic_compare_exchange_strong(&received, &none, signal_number);
    gf_session *session = watched;
    if (session) {
        gf_session_interrupt(session);
        timer_settime(repeater, 0, &(struct itimerspec){.it_value.tv_nsec = REPEAT_NS}, NULL);
    }
    errno = saved_errno;
}

static void on_closed_pipe(int signal_number)
{
    (void)signal_number;
    pipe_closed = true;
}

/* A signal that the parent chose to ignore, as nohup does, stays ignored. */
static void handle_unless_ignored(int signal_number, void (*handler)(int))
{
    struct sigaction previous;
    sigaction(signal_number, NULL, &previous);
    if (previous.sa_handler != SIG_IGN)
        sigaction(signal_number, &(struct sigaction){.sa_handler = handler}, NULL);
}

void signals_install(void)
{
    handle_unless_ignored(SIGINT, on_stop);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_closed_pipe}, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails with a message */
}

void signals_watch(gf_session *session)
{
    if (!session) {
        watched = NULL;
        timer_delete(repeater);
        return;
    }
    timer_create(CLOCK_MONOTONIC, NULL, &repeater);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_stop}, NULL);
    /* Only now, because MPI ranks that serve never return from opening, and mpirun ends them with SIGTERM. */
    handle_unless_ignored(SIGTERM, on_stop);
    handle_unless_ignored(SIGHUP, on_stop);
    watched = session;
}

int signals_received(void)
{
    return received;
}

bool signals_pipe_closed(void)
{
    return pipe_closed;
}
