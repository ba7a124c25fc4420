#include "transport/router.h"

#include <pthread.h>
#include <stdio.h>

#include "transport/service.h"

/* A shuffle keeps dozens of mailboxes open per thread. Their ids are consecutive, so they spread evenly. */
enum { INBOX_BUCKETS = 256 };

struct gf_inbox {
    uint64_t id;
    pthread_cond_t changed;
    gf_message *first, *last;
    gf_inbox *next;
};

typedef struct {
    gf_handler handler;
    void *self;
    size_t running;
} server;

struct gf_router {
    gf_placement placement;
    pthread_mutex_t lock; /* guards what follows, and the inboxes */
    pthread_cond_t quiet; /* a handler or a send has ended */
    server coordinator, worker;
    gf_link *link;
    size_t sending;
    gf_inbox *inboxes[INBOX_BUCKETS];
    uint64_t last_inbox_id;
    bool lost, closed;
    char reason[GF_MESSAGE_BYTES];
    gf_loss_handler on_loss;
    void *on_loss_user;
};

static const char stopped_reason[] = "the engine has stopped";

static void destroy_router(void *object)
{
    gf_router *router = object;
    pthread_cond_destroy(&router->quiet);
    pthread_mutex_destroy(&router->lock);
}

gf_status gf_router_new(gf_ctx *ctx, gf_placement placement, gf_router **out)
{
    gf_router *router = NULL;
    GF_TRY(GF_NEW(ctx, &router, destroy_router));
    router->placement = placement;
    pthread_mutex_init(&router->lock, NULL);
    pthread_cond_init(&router->quiet, NULL);
    *out = router;
    return GF_OK;
}

gf_placement gf_router_placement(const gf_router *router)
{
    return router->placement;
}

void gf_router_attach(gf_router *router, gf_link *link)
{
    pthread_mutex_lock(&router->lock);
    router->link = link;
    pthread_mutex_unlock(&router->lock);
}

void gf_router_on_loss(gf_router *router, gf_loss_handler handler, void *user)
{
    pthread_mutex_lock(&router->lock);
    router->on_loss = handler;
    router->on_loss_user = user;
    pthread_mutex_unlock(&router->lock);
}

/* With the lock held. False if the waits had already been ended. */
static bool end_waits(gf_router *router, const char *reason)
{
    if (router->lost)
        return false;
    router->lost = true;
    (void)snprintf(router->reason, sizeof router->reason, "%s", reason);
    for (size_t bucket = 0; bucket < INBOX_BUCKETS; bucket++)
        for (gf_inbox *inbox = router->inboxes[bucket]; inbox; inbox = inbox->next)
            pthread_cond_broadcast(&inbox->changed);
    return true;
}

void gf_router_lose(gf_router *router, const char *reason)
{
    pthread_mutex_lock(&router->lock);
    gf_loss_handler handler = end_waits(router, reason) ? router->on_loss : NULL;
    void *user = router->on_loss_user;
    pthread_mutex_unlock(&router->lock);
    if (handler)
        handler(user, reason);
}

void gf_router_close(gf_router *router)
{
    pthread_mutex_lock(&router->lock);
    end_waits(router, stopped_reason);
    router->closed = true;
    router->link = NULL;
    while (router->sending > 0)
        pthread_cond_wait(&router->quiet, &router->lock);
    pthread_mutex_unlock(&router->lock);
}

static bool is_local(const gf_router *router, gf_node node)
{
    if (node == GF_COORDINATOR)
        return router->placement.has_coordinator;
    return node == router->placement.worker && node != GF_NO_WORKER;
}

static server *server_of(gf_router *router, gf_node node)
{
    return node == GF_COORDINATOR ? &router->coordinator : &router->worker;
}

static void end_call(gf_router *router, size_t *calls)
{
    pthread_mutex_lock(&router->lock);
    if (--*calls == 0)
        pthread_cond_broadcast(&router->quiet);
    pthread_mutex_unlock(&router->lock);
}

void gf_router_serve(gf_router *router, gf_node node, gf_handler handler, void *self)
{
    server *serving = server_of(router, node);
    pthread_mutex_lock(&router->lock);
    serving->handler = handler;
    serving->self = self;
    while (!handler && serving->running > 0)
        pthread_cond_wait(&router->quiet, &router->lock);
    pthread_mutex_unlock(&router->lock);
}

static void deliver_request(gf_router *router, gf_route route, gf_message *request)
{
    server *serving = server_of(router, route.to.node);
    pthread_mutex_lock(&router->lock);
    server call = *serving;
    serving->running += call.handler != NULL;
    pthread_mutex_unlock(&router->lock);

    if (call.handler) {
        call.handler(call.self, request);
        end_call(router, &serving->running);
    } else if (route.from.mailbox) {
        gf_router_reject(router, route, GF_WORKER_LOST, "a request went to a worker that has stopped");
    }
}

/* With the lock held. The slot holds NULL if there is no such inbox. */
static gf_inbox **find_inbox(gf_router *router, uint64_t id)
{
    gf_inbox **slot = &router->inboxes[id % INBOX_BUCKETS];
    while (*slot && (*slot)->id != id)
        slot = &(*slot)->next;
    return slot;
}

static void deliver_reply(gf_router *router, uint64_t mailbox, gf_message *reply)
{
    pthread_mutex_lock(&router->lock);
    gf_inbox *inbox = *find_inbox(router, mailbox);
    if (inbox) {
        reply->next = NULL;
        *(inbox->first ? &inbox->last->next : &inbox->first) = gf_ref(reply);
        inbox->last = reply;
        gf_ref(inbox);
    }
    pthread_mutex_unlock(&router->lock);

    /* Woken under the lock, the waiter would take this core only to block on that lock. */
    if (inbox)
        pthread_cond_signal(&inbox->changed);
    gf_unref(inbox);
}

void gf_router_deliver(gf_router *router, gf_route route, gf_message *message)
{
    message->from = route.from;
    if (!is_local(router, route.to.node))
        gf_router_lose(router, "a message arrived at the wrong process");
    else if (route.to.mailbox)
        deliver_reply(router, route.to.mailbox, message);
    else
        deliver_request(router, route, message);
}

gf_status gf_router_send(gf_ctx *ctx, gf_router *router, gf_route route, gf_message *message)
{
    gf_node to = route.to.node;
    if (to != GF_COORDINATOR && to >= router->placement.worker_count)
        return gf_fail(ctx, GF_INVALID, "there is no worker %u", to);

    bool local = is_local(router, to);
    pthread_mutex_lock(&router->lock);
    bool closed = router->closed;
    gf_link *link = local ? NULL : router->link;
    router->sending += link != NULL;
    pthread_mutex_unlock(&router->lock);

    if (closed || (!local && !link))
        return gf_fail(ctx, GF_WORKER_LOST, "%s", stopped_reason);
    if (local) {
        gf_router_deliver(router, route, message);
        return GF_OK;
    }
    message->from = route.from;
    gf_status status = link->send(ctx, link, route, message);
    end_call(router, &router->sending);
    return status;
}

static gf_status send_failure(gf_ctx *ctx, gf_router *router, gf_route route, gf_status status,
                              const char *text)
{
    GF_AUTO gf_message *reply = NULL;
    Gf__Failure *failure = NULL;
    GF_TRY(gf_message_new(ctx, &reply));
    GF_TRY(GF_ARENA(ctx, reply->arena, &failure, 1));
    gf__failure__init(failure);
    failure->status = status;
    GF_TRY(gf_arena_strndup(ctx, reply->arena, text, strlen(text), &failure->message));
    reply->body->kind_case = GF__BODY__KIND_FAILURE;
    reply->body->failure = failure;
    return gf_router_send(ctx, router, route, reply);
}

void gf_router_send_failure(gf_router *router, gf_route route, gf_status status, const char *text)
{
    gf_ctx unbudgeted = {0};
    /* If even this cannot be sent, the asker would wait for ever. */
    if (route.to.mailbox && send_failure(&unbudgeted, router, route, status, text) != GF_OK)
        gf_router_lose(router, unbudgeted.message);
}

void gf_router_reject(gf_router *router, gf_route route, gf_status status, const char *text)
{
    if (route.to.mailbox)
        gf_router_send_failure(router, route, status, text);
    else if (route.from.mailbox)
        gf_router_send_failure(router, (gf_route){.from = route.to, .to = route.from}, status, text);
    else
        gf_router_lose(router, text); /* nobody waits for it, yet its sender counts on it */
}

static void destroy_inbox(void *object)
{
    gf_inbox *inbox = object;
    while (inbox->first) {
        gf_message *message = inbox->first;
        inbox->first = message->next;
        gf_unref(message);
    }
    pthread_cond_destroy(&inbox->changed);
}

gf_status gf_router_open_inbox(gf_ctx *ctx, gf_router *router, gf_inbox **out, uint64_t *id)
{
    gf_inbox *inbox = NULL;
    GF_TRY(GF_NEW(ctx, &inbox, destroy_inbox));
    pthread_cond_init(&inbox->changed, NULL);

    pthread_mutex_lock(&router->lock);
    *id = inbox->id = ++router->last_inbox_id;
    *find_inbox(router, inbox->id) = inbox;
    pthread_mutex_unlock(&router->lock);
    *out = inbox;
    return GF_OK;
}

void gf_router_close_inbox(gf_router *router, gf_inbox *inbox)
{
    pthread_mutex_lock(&router->lock);
    *find_inbox(router, inbox->id) = inbox->next;
    pthread_mutex_unlock(&router->lock);
    gf_unref(inbox);
}

gf_status gf_router_take(gf_ctx *ctx, gf_router *router, gf_inbox *inbox, int timeout_ms, gf_message **out)
{
    struct timespec deadline = gf_deadline_after((int64_t)timeout_ms * GF_NS_PER_MS);
    bool expired = timeout_ms <= 0;
    pthread_mutex_lock(&router->lock);
    while (!inbox->first && !router->lost && !expired)
        expired = pthread_cond_clockwait(&inbox->changed, &router->lock, CLOCK_MONOTONIC, &deadline) != 0;
    bool lost = router->lost;
    gf_message *message = lost ? NULL : inbox->first;
    if (message) {
        inbox->first = message->next;
        message->next = NULL;
    }
    pthread_mutex_unlock(&router->lock);

    if (lost)
        return gf_fail(ctx, GF_WORKER_LOST, "%s", router->reason);
    *out = message;
    return GF_OK;
}
