/* Links the processes of one host through ZeroMQ ipc sockets in a private folder.
 *
 * Each process listens on two sockets: one for replies that carry a block, and one for everything else, so
 * that a shuffle does not hold up control messages. It connects to a peer when it first sends there, so every
 * link must have been started before any is used. */
#pragma once

#include "transport/router.h"

/* Freeing it closes the router and discards what is unsent. */
typedef struct gf_zmq_link gf_zmq_link;

/* The router holds one node: the coordinator or a worker. Received blocks come from `pool`. */
GF_CHECKED gf_status gf_zmq_link_start(gf_ctx *ctx, gf_router *router, gf_pool *pool, const char *folder,
                                       gf_zmq_link **out);

/* A new folder under TMPDIR that only this user can enter. */
GF_CHECKED gf_status gf_socket_folder_create(gf_ctx *ctx, char **out);
/* Removes it with the sockets in it. Several processes may do so at once. */
void gf_socket_folder_remove(const char *folder);
