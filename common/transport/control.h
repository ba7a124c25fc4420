/* Helpers for the messages of control.proto, shared by the coordinator and the workers. */
#pragma once

#include "plan/source.h"
#include "transport/endpoint.h"

/* An initialised protobuf message in an arena, such as GF_PROTO(ctx, arena, &task, task). */
#define GF_PROTO(ctx, arena, out, name) gf_proto_new(ctx, arena, &gf__##name##__descriptor, out)
GF_CHECKED gf_status gf_proto_new(gf_ctx *ctx, gf_arena *arena, const ProtobufCMessageDescriptor *descriptor,
                                  void *out);

/* A message whose body holds an initialised member of this kind. Control messages are small and must get
 * through when memory is short, so they are not charged to the budget. */
GF_CHECKED gf_status gf_control_new(gf_ctx *ctx, Gf__Body__KindCase kind, gf_message **out);

/* Asks a part's owner for its rows; the reply comes to a new mailbox. */
GF_CHECKED gf_status gf_part_request(gf_ctx *ctx, gf_endpoint *endpoint, const Gf__Part *part,
                                     gf_mailbox **out);

/* The encoded listing borrows from `listing`, which `arena` keeps. */
GF_CHECKED gf_status gf_listing_encode(gf_ctx *ctx, const gf_listing *listing, gf_arena *arena,
                                       Gf__Listing *out);
/* Fills a listing from gf_listing_new. */
GF_CHECKED gf_status gf_listing_decode(gf_ctx *ctx, const gf_message *reply, gf_listing *listing);
