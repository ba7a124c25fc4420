#include "base/threads.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

struct gf_threads {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    gf_work *first, **last;
    size_t count;
    bool callers_help, stopping;
    size_t started, sleeping;
    pthread_t *handles;
};

static size_t own_thread_count(const gf_threads *threads)
{
    return threads->count - threads->callers_help;
}

static gf_work *unlink_work(gf_threads *threads, gf_work **link)
{
    gf_work *work = *link;
    *link = work->next;
    if (!*link)
        threads->last = link;
    return work;
}

static void *serve(void *argument)
{
    gf_threads *threads = argument;
    pthread_mutex_lock(&threads->lock);
    while (threads->first || !threads->stopping) {
        if (!threads->first) {
            threads->sleeping++;
            pthread_cond_wait(&threads->has_work, &threads->lock);
            threads->sleeping--;
            continue;
        }
        gf_work *work = unlink_work(threads, &threads->first);
        pthread_mutex_unlock(&threads->lock);
        work->run(work);
        pthread_mutex_lock(&threads->lock);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

static void destroy_threads(void *object)
{
    gf_threads *threads = object;
    pthread_mutex_lock(&threads->lock);
    threads->stopping = true;
    pthread_cond_broadcast(&threads->has_work);
    pthread_mutex_unlock(&threads->lock);
    serve(threads);
    for (size_t i = 0; i < threads->started; i++)
        pthread_join(threads->handles[i], NULL);
    pthread_cond_destroy(&threads->has_work);
    pthread_mutex_destroy(&threads->lock);
    gf_unref(threads->handles);
}

/* Signals are the application's business, so our threads take none. */
static bool start_thread(gf_threads *threads)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(&threads->handles[threads->started], NULL, serve, threads) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    threads->started += started;
    return started;
}

gf_status gf_threads_new(gf_ctx *ctx, size_t count, bool callers_help, gf_threads **out)
{
    GF_AUTO gf_threads *threads = NULL;
    GF_TRY(GF_NEW(ctx, &threads, destroy_threads));
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->has_work, NULL);
    threads->last = &threads->first;
    threads->count = count;
    threads->callers_help = callers_help;
    GF_TRY(GF_ARRAY(ctx, &threads->handles, count));
    /* With one thread certain, failing to start more only costs speed. */
    if (!callers_help && !start_thread(threads))
        return gf_fail(ctx, GF_NO_MEMORY, "the system refused to start a thread");
    *out = GF_MOVE(threads);
    return GF_OK;
}

/* `kept` pieces of the work need no thread, because the caller will take them. */
static void enqueue(gf_threads *threads, gf_work *first, size_t kept)
{
    pthread_mutex_lock(&threads->lock);
    size_t count = 0;
    for (*threads->last = first; *threads->last; threads->last = &(*threads->last)->next)
        count++;
    size_t wanted = count > kept ? count - kept : 0;
    size_t woken = GF_MIN(wanted, threads->sleeping);
    for (size_t i = woken; i < wanted && !threads->stopping && threads->started < own_thread_count(threads);
         i++)
        if (!start_thread(threads))
            break;
    pthread_mutex_unlock(&threads->lock);
    for (size_t i = 0; i < woken; i++)
        pthread_cond_signal(&threads->has_work);
}

void gf_threads_submit(gf_threads *threads, gf_work *first)
{
    enqueue(threads, first, threads->callers_help);
}

bool gf_threads_help(gf_threads *threads, uint64_t tag)
{
    pthread_mutex_lock(&threads->lock);
    gf_work **link = &threads->first;
    while (*link && (*link)->tag != tag)
        link = &(*link)->next;
    gf_work *work = *link ? unlink_work(threads, link) : NULL;
    pthread_mutex_unlock(&threads->lock);
    if (work)
        work->run(work);
    return work != NULL;
}

size_t gf_threads_count(const gf_threads *threads)
{
    return threads->count;
}

/* The caller waits for the indices, not for the helpers: one that starts late finds nothing to do. */
typedef struct loop loop;

typedef struct {
    gf_work work;
    loop *loop;
} loop_helper;

struct loop {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    gf_loop_body body;
    void *argument;
    size_t next, end, running; /* a failure lowers `end` to its index */
    gf_status status;
    gf_ctx ctx; /* the caller's, with the failure's message */
    loop_helper *helpers;
};

static void destroy_loop(void *object)
{
    loop *self = object;
    pthread_cond_destroy(&self->idle);
    pthread_mutex_destroy(&self->lock);
    gf_unref(self->helpers);
}

static void take_turns(loop *self)
{
    pthread_mutex_lock(&self->lock);
    gf_ctx ctx = self->ctx;
    self->running++;
    while (self->next < self->end) {
        size_t index = self->next++;
        pthread_mutex_unlock(&self->lock);
        gf_status status = self->body(&ctx, self->argument, index);
        pthread_mutex_lock(&self->lock);
        if (status && index < self->end) {
            self->end = index;
            self->status = status;
            self->ctx = ctx;
        }
    }
    if (--self->running == 0)
        pthread_cond_signal(&self->idle);
    pthread_mutex_unlock(&self->lock);
}

static void help_loop(gf_work *work)
{
    loop *self = ((loop_helper *)work)->loop;
    take_turns(self);
    gf_unref(self);
}

gf_status gf_threads_for(gf_ctx *ctx, gf_threads *threads, size_t count, gf_loop_body body, void *argument)
{
    GF_AUTO loop *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_loop));
    *self = (loop){.body = body, .argument = argument, .end = count, .ctx = *ctx};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->idle, NULL);

    size_t helpers = threads && count > 0 ? GF_MIN(threads->count, count) - 1 : 0;
    GF_TRY(GF_ARRAY(ctx, &self->helpers, helpers));
    for (size_t i = 0; i < helpers; i++) {
        gf_work *next = i + 1 < helpers ? &self->helpers[i + 1].work : NULL;
        self->helpers[i] = (loop_helper){{.run = help_loop, .next = next}, gf_ref(self)};
    }
    if (helpers > 0)
        enqueue(threads, &self->helpers[0].work, 0);

    take_turns(self);
    pthread_mutex_lock(&self->lock);
    while (self->running > 0)
        pthread_cond_wait(&self->idle, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return self->status ? gf_fail(ctx, self->status, "%s", self->ctx.message) : GF_OK;
}
