#include "transport/endpoint.h"

#include "transport/router.h"

/* A signal handler cannot wake a waiter, so waits look at their triggers this often. */
enum { TRIGGER_CHECK_MS = 20 };

struct gf_endpoint {
    gf_router *router;
    gf_node node;
};

struct gf_mailbox {
    gf_endpoint *endpoint;
    gf_inbox *inbox;
    uint64_t id;
};

static void destroy_message(void *object)
{
    gf_message *message = object;
    gf_unref(message->block);
    gf_unref(message->arena);
}

gf_status gf_message_new(gf_ctx *ctx, gf_message **out)
{
    GF_AUTO gf_message *message = NULL;
    GF_TRY(GF_NEW(ctx, &message, destroy_message));
    GF_TRY(gf_arena_new(ctx, &message->arena));
    GF_TRY(GF_ARENA(ctx, message->arena, &message->body, 1));
    gf__body__init(message->body);
    *out = GF_MOVE(message);
    return GF_OK;
}

static void destroy_endpoint(void *object)
{
    gf_endpoint *endpoint = object;
    gf_unref(endpoint->router);
}

gf_status gf_endpoint_new(gf_ctx *ctx, gf_router *router, gf_node node, gf_endpoint **out)
{
    gf_endpoint *endpoint = NULL;
    GF_TRY(GF_NEW(ctx, &endpoint, destroy_endpoint));
    endpoint->router = gf_ref(router);
    endpoint->node = node;
    *out = endpoint;
    return GF_OK;
}

gf_node gf_endpoint_node(const gf_endpoint *endpoint)
{
    return endpoint->node;
}

void gf_endpoint_serve(gf_endpoint *endpoint, gf_handler handler, void *self)
{
    gf_router_serve(endpoint->router, endpoint->node, handler, self);
}

gf_status gf_endpoint_tell(gf_ctx *ctx, gf_endpoint *endpoint, gf_node to, gf_message *request)
{
    gf_route route = {.from = {.node = endpoint->node}, .to = {.node = to}};
    return gf_router_send(ctx, endpoint->router, route, request);
}

gf_status gf_endpoint_reply(gf_ctx *ctx, gf_endpoint *endpoint, gf_address to, gf_message *reply)
{
    if (!to.mailbox)
        return GF_OK;
    gf_route route = {.from = {.node = endpoint->node}, .to = to};
    return gf_router_send(ctx, endpoint->router, route, reply);
}

void gf_endpoint_reply_failure(gf_endpoint *endpoint, gf_address to, gf_status status, const char *message)
{
    gf_route route = {.from = {.node = endpoint->node}, .to = to};
    gf_router_send_failure(endpoint->router, route, status, message);
}

static void destroy_mailbox(void *object)
{
    gf_mailbox *mailbox = object;
    if (mailbox->inbox)
        gf_router_close_inbox(mailbox->endpoint->router, mailbox->inbox);
    gf_unref(mailbox->endpoint);
}

gf_status gf_mailbox_new(gf_ctx *ctx, gf_endpoint *endpoint, gf_mailbox **out)
{
    GF_AUTO gf_mailbox *mailbox = NULL;
    GF_TRY(GF_NEW(ctx, &mailbox, destroy_mailbox));
    mailbox->endpoint = gf_ref(endpoint);
    GF_TRY(gf_router_open_inbox(ctx, endpoint->router, &mailbox->inbox, &mailbox->id));
    *out = GF_MOVE(mailbox);
    return GF_OK;
}

uint64_t gf_mailbox_id(const gf_mailbox *mailbox)
{
    return mailbox->id;
}

gf_status gf_mailbox_ask(gf_ctx *ctx, gf_mailbox *mailbox, gf_node to, gf_message *request)
{
    gf_route route = {.from = {.node = mailbox->endpoint->node, .mailbox = mailbox->id}, .to = {.node = to}};
    return gf_router_send(ctx, mailbox->endpoint->router, route, request);
}

static gf_status raise_failure(gf_ctx *ctx, const Gf__Failure *failure)
{
    bool known = failure->status != GF_OK && failure->status <= GF_WORKER_LOST;
    return gf_fail(ctx, known ? (gf_status)failure->status : GF_CORRUPT, "%s", failure->message);
}

gf_status gf_mailbox_poll(gf_ctx *ctx, gf_mailbox *mailbox, int timeout_ms, gf_message **out)
{
    GF_AUTO gf_message *reply = NULL;
    GF_TRY(gf_router_take(ctx, mailbox->endpoint->router, mailbox->inbox, timeout_ms, &reply));
    if (reply && reply->body->kind_case == GF__BODY__KIND_FAILURE)
        return raise_failure(ctx, reply->body->failure);
    *out = GF_MOVE(reply);
    return GF_OK;
}

gf_status gf_mailbox_wait(gf_ctx *ctx, gf_mailbox *mailbox, gf_message **out)
{
    gf_message *reply = NULL;
    while (!reply) {
        GF_TRY(gf_ctx_check(ctx));
        GF_TRY(gf_mailbox_poll(ctx, mailbox, TRIGGER_CHECK_MS, &reply));
    }
    *out = reply;
    return GF_OK;
}
