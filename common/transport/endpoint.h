/* How the coordinator and the workers talk, whatever carries the messages.
 *
 * Requests go to a node's handler; replies go to the mailbox that asked. Between two nodes, requests
 * arrive in the order sent, and so do replies that carry no block. Within a process a message is passed
 * by pointer and nothing is serialised. Everything here is safe from several threads. */
#pragma once

#include "column/block.h"
#include "control.pb-c.h"

/* Workers are numbered from zero. */
typedef uint32_t gf_node;
#define GF_COORDINATOR UINT32_MAX

typedef struct {
    gf_node node;
    uint64_t mailbox; /* zero if no reply is wanted */
} gf_address;

/* Sent once, and not changed afterwards. */
typedef struct gf_message {
    gf_address from; /* set by sending */
    Gf__Body *body;
    gf_arena *arena; /* holds the body and all that it points to */
    gf_block *block; /* optional; owned; travels beside the body */
    struct gf_message *next;
} gf_message;

/* With an initialised, empty body. */
GF_CHECKED gf_status gf_message_new(gf_ctx *ctx, gf_message **out);

typedef struct gf_endpoint gf_endpoint;
typedef struct gf_mailbox gf_mailbox;

/* Borrows the request. It runs on the sender's thread or the transport's, so it must not wait for replies. */
typedef void (*gf_handler)(void *self, gf_message *request);

gf_node gf_endpoint_node(const gf_endpoint *endpoint);
/* Setting it to NULL waits for running calls to end. */
void gf_endpoint_serve(gf_endpoint *endpoint, gf_handler handler, void *self);
/* A request that wants no reply. */
GF_CHECKED gf_status gf_endpoint_tell(gf_ctx *ctx, gf_endpoint *endpoint, gf_node to, gf_message *request);
/* A reply to a mailbox that has been freed is dropped. */
GF_CHECKED gf_status gf_endpoint_reply(gf_ctx *ctx, gf_endpoint *endpoint, gf_address to, gf_message *reply);
/* Replies with a Failure. It needs nothing from the budget, so it works when memory has run out. */
void gf_endpoint_reply_failure(gf_endpoint *endpoint, gf_address to, gf_status status, const char *message);

GF_CHECKED gf_status gf_mailbox_new(gf_ctx *ctx, gf_endpoint *endpoint, gf_mailbox **out);
/* Unique within the endpoint, and never zero. */
uint64_t gf_mailbox_id(const gf_mailbox *mailbox);
GF_CHECKED gf_status gf_mailbox_ask(gf_ctx *ctx, gf_mailbox *mailbox, gf_node to, gf_message *request);
/* The next reply, or NULL after `timeout_ms`. A Failure comes back as its status and message. Once any
 * node is lost, every wait gives GF_WORKER_LOST. */
GF_CHECKED gf_status gf_mailbox_poll(gf_ctx *ctx, gf_mailbox *mailbox, int timeout_ms, gf_message **out);
/* Polls until there is a reply or gf_ctx_check fails. */
GF_CHECKED gf_status gf_mailbox_wait(gf_ctx *ctx, gf_mailbox *mailbox, gf_message **out);
