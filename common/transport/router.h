/* A process's switchboard: passes messages between the nodes that live here, and hands the others to a link.
 * Engines and links use this; the coordinator and the workers see only endpoint.h. */
#pragma once

#include "transport/endpoint.h"

#define GF_NO_WORKER (UINT32_MAX - 1)

typedef struct {
    gf_address from;
    gf_address to; /* a request has no mailbox here */
} gf_route;

/* Carries messages to other processes. `send` is safe from several threads and never waits for the peer,
 * so a handler may call it from the thread that receives. */
typedef struct gf_link {
    gf_status (*send)(gf_ctx *ctx, struct gf_link *link, gf_route route, const gf_message *message);
} gf_link;

typedef struct {
    size_t worker_count;
    gf_node worker; /* the one in this process, or GF_NO_WORKER */
    bool has_coordinator;
} gf_placement;

typedef struct gf_router gf_router;

GF_CHECKED gf_status gf_router_new(gf_ctx *ctx, gf_placement placement, gf_router **out);
gf_placement gf_router_placement(const gf_router *router);
/* `node` lives in this process. */
GF_CHECKED gf_status gf_endpoint_new(gf_ctx *ctx, gf_router *router, gf_node node, gf_endpoint **out);

/* The link is borrowed until gf_router_close returns. */
void gf_router_attach(gf_router *router, gf_link *link);
/* Called once, on the first gf_router_lose, by a process that must not carry on unnoticed. */
typedef void (*gf_loss_handler)(void *user, const char *reason);
void gf_router_on_loss(gf_router *router, gf_loss_handler handler, void *user);

/* Makes every wait, now and later, fail with GF_WORKER_LOST. The first reason stands. */
void gf_router_lose(gf_router *router, const char *reason);
/* Ends all waits and makes later sends fail. Returns once no send is using the link. */
void gf_router_close(gf_router *router);

GF_CHECKED gf_status gf_router_send(gf_ctx *ctx, gf_router *router, gf_route route, gf_message *message);
/* Takes nothing from any budget. */
void gf_router_send_failure(gf_router *router, gf_route route, gf_status status, const char *text);
/* For links: passes on a message that has arrived. */
void gf_router_deliver(gf_router *router, gf_route route, gf_message *message);
/* For links: tells whoever waits on a message that it could not be received. */
void gf_router_reject(gf_router *router, gf_route route, gf_status status, const char *text);

/* The rest is for endpoint.c. */

void gf_router_serve(gf_router *router, gf_node node, gf_handler handler, void *self);

/* The replies that wait in one mailbox. */
typedef struct gf_inbox gf_inbox;

GF_CHECKED gf_status gf_router_open_inbox(gf_ctx *ctx, gf_router *router, gf_inbox **out, uint64_t *id);
/* Takes over the reference. */
void gf_router_close_inbox(gf_router *router, gf_inbox *inbox);
GF_CHECKED gf_status gf_router_take(gf_ctx *ctx, gf_router *router, gf_inbox *inbox, int timeout_ms,
                                    gf_message **out);
