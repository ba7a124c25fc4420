/* Messages as frames of bytes, for links between processes.
 *
 * The first frame is the head: a 32-bit length, an Envelope of that length, then the block's small buffers.
 * Each larger buffer follows in frames of its own, sent from where it lies and received into pooled memory.
 * A frame that is shorter than the layout calls for is compressed. Both ends are little-endian. */
#pragma once

#include "transport/layout.h"
#include "transport/router.h"

typedef struct {
    size_t frame_bytes; /* a multiple of 16, so that frames hold whole items */
    bool compress;
} gf_framing;

/* An encoded message. It keeps the frames' bytes alive. */
typedef struct {
    gf_span *frames;
    size_t frame_count;
    gf_arena *arena;
} gf_parcel;

/* A message without a block takes nothing from the budget. */
GF_CHECKED gf_status gf_parcel_encode(gf_ctx *ctx, gf_route route, const gf_message *message,
                                      gf_framing framing, gf_parcel **out);

/* A message whose frames are still coming in. */
typedef struct gf_arrival gf_arrival;

/* Fails only if the head is unreadable. If the block is unsound or beyond the budget, the arrival still
 * takes its frames, so that the stream stays in step, and gf_arrival_finish reports the failure. */
GF_CHECKED gf_status gf_arrival_begin(gf_ctx *ctx, const void *head, size_t bytes, gf_arrival **out);
gf_route gf_arrival_route(const gf_arrival *arrival);
bool gf_arrival_is_complete(const gf_arrival *arrival);
/* Where a next frame of this size belongs, to spare gf_arrival_feed its copy. May be NULL. */
void *gf_arrival_room(const gf_arrival *arrival, size_t bytes);
void gf_arrival_feed(gf_arrival *arrival, const void *frame, size_t bytes);
GF_CHECKED gf_status gf_arrival_finish(gf_ctx *ctx, gf_arrival *arrival, gf_message **out);

/* Takes the next frame from one sender, and gives the router each message that is complete. `*pending`
 * belongs to that sender and starts as NULL. */
void gf_receive_frame(gf_ctx *ctx, gf_router *router, gf_arrival **pending, const void *frame, size_t bytes);
