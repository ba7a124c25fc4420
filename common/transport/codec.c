#include "transport/codec.h"

#include "transport/compress.h"

/* Copying a small buffer costs less than a frame of its own. */
enum { SMALL_BUFFER_BYTES = 16 << 10, HEAD_BUFFER_BYTES = 128 << 10 };

/* MPI counts bytes in an int. */
enum { MAX_ENVELOPE_BYTES = 1 << 30 };

/* The sender and the receiver both apply this to each buffer in turn, with `*used` starting at zero. */
static bool rides_in_head(const gf_span *span, size_t *used)
{
    if (span->bytes > SMALL_BUFFER_BYTES || *used + span->bytes > HEAD_BUFFER_BYTES)
        return false;
    *used += span->bytes;
    return true;
}

typedef struct {
    size_t head_bytes;  /* of buffers in the head */
    size_t frame_count; /* after the head */
} extent;

static extent measure(gf_spans spans, size_t frame_bytes)
{
    extent total = {0};
    for (size_t i = 0; i < spans.count; i++)
        if (!rides_in_head(&spans.items[i], &total.head_bytes))
            total.frame_count += (spans.items[i].bytes + frame_bytes - 1) / frame_bytes;
    return total;
}

/* Cuts the large buffers into `frames`, and keeps only the small ones in `spans`. */
static void cut_into_frames(gf_spans *spans, size_t frame_bytes, gf_span *frames)
{
    size_t used = 0, kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        gf_span span = spans->items[i];
        if (rides_in_head(&span, &used)) {
            spans->items[kept++] = span;
            continue;
        }
        for (size_t at = 0; at < span.bytes; at += frame_bytes)
            *frames++ = (gf_span){span.data + at, GF_MIN(frame_bytes, span.bytes - at), span.item_bytes};
    }
    spans->count = kept;
}

static gf_status write_head(gf_ctx *ctx, gf_parcel *parcel, const Gf__Envelope *envelope, gf_spans small,
                            size_t small_bytes)
{
    size_t envelope_bytes = gf__envelope__get_packed_size(envelope);
    if (envelope_bytes > MAX_ENVELOPE_BYTES)
        return gf_fail(ctx, GF_UNSUPPORTED, "a message of %zu bytes is too large to send", envelope_bytes);
    uint32_t length = (uint32_t)envelope_bytes;
    gf_span *head = &parcel->frames[0];
    *head = (gf_span){.bytes = sizeof length + length + small_bytes, .item_bytes = 1};
    GF_TRY(gf_arena_bytes(ctx, parcel->arena, head->bytes, &head->data));

    uint8_t *next = mempcpy(head->data, &length, sizeof length);
    next += gf__envelope__pack(envelope, next);
    for (size_t i = 0; i < small.count; i++)
        next = mempcpy(next, small.items[i].data, small.items[i].bytes);
    return GF_OK;
}

static gf_status compress_frames(gf_ctx *ctx, gf_parcel *parcel)
{
    GF_AUTO gf_compressor *compressor = NULL;
    GF_TRY(gf_compressor_new(ctx, &compressor));
    for (size_t i = 1; i < parcel->frame_count; i++)
        GF_TRY(gf_compress(ctx, compressor, parcel->arena, &parcel->frames[i]));
    return GF_OK;
}

static void destroy_parcel(void *object)
{
    gf_parcel *parcel = object;
    gf_unref(parcel->arena);
}

static gf_status encode(gf_ctx *ctx, gf_route route, const gf_message *message, gf_framing framing,
                        gf_parcel **out)
{
    GF_AUTO gf_parcel *parcel = NULL;
    GF_TRY(GF_NEW(ctx, &parcel, destroy_parcel));
    GF_TRY(gf_arena_new(ctx, &parcel->arena));

    Gf__Envelope envelope = GF__ENVELOPE__INIT;
    gf_spans spans = {0};
    if (message->block)
        GF_TRY(gf_layout_describe(ctx, message->block, parcel->arena, &envelope.block, &spans));
    extent total = measure(spans, framing.frame_bytes);
    envelope.from_node = route.from.node;
    envelope.from_mailbox = route.from.mailbox;
    envelope.to_node = route.to.node;
    envelope.to_mailbox = route.to.mailbox;
    envelope.body = message->body;
    envelope.frame_bytes = (uint32_t)framing.frame_bytes;
    envelope.frame_count = total.frame_count;

    parcel->frame_count = 1 + total.frame_count;
    GF_TRY(GF_ARENA(ctx, parcel->arena, &parcel->frames, parcel->frame_count));
    cut_into_frames(&spans, framing.frame_bytes, parcel->frames + 1);
    GF_TRY(write_head(ctx, parcel, &envelope, spans, total.head_bytes));
    if (framing.compress && total.frame_count > 0)
        GF_TRY(compress_frames(ctx, parcel));
    *out = GF_MOVE(parcel);
    return GF_OK;
}

/* Bodies are outside the budget at both ends: a worker that has run out of memory must still be able to say
 * so, and to hear that it may drop its blocks. */
gf_status gf_parcel_encode(gf_ctx *ctx, gf_route route, const gf_message *message, gf_framing framing,
                           gf_parcel **out)
{
    if (message->block)
        return encode(ctx, route, message, framing, out);
    gf_ctx unbudgeted = {0};
    gf_status status = encode(&unbudgeted, route, message, framing, out);
    return status ? gf_fail(ctx, status, "%s", unbudgeted.message) : GF_OK;
}

struct gf_arrival {
    gf_message *message;
    Gf__Envelope *envelope;
    gf_span *frames; /* where each frame after the head belongs */
    size_t frames_seen;
    gf_status status; /* of the block */
    gf_ctx ctx;       /* holds the budget, and the message for `status` */
};

typedef struct {
    gf_ctx *ctx;
    gf_arena *arena;
    gf_status status;
} unpacking;

static void *allocate_unpacked(void *user, size_t bytes)
{
    unpacking *state = user;
    void *memory = NULL;
    gf_status status = gf_arena_alloc(state->ctx, state->arena, bytes, 1, &memory);
    if (status)
        state->status = status;
    return memory;
}

static void leave_to_arena(void *user, void *memory)
{
    (void)user;
    (void)memory;
}

/* Leaves the bytes after the envelope in `*head`. */
static gf_status read_envelope(gf_ctx *ctx, gf_arrival *arrival, gf_span *head)
{
    uint32_t length = 0;
    if (head->bytes >= sizeof length)
        memcpy(&length, head->data, sizeof length);
    if (head->bytes < sizeof length + length)
        return gf_fail(ctx, GF_CORRUPT, "a message is truncated");

    GF_TRY(gf_message_new(ctx, &arrival->message));
    unpacking state = {ctx, arrival->message->arena, GF_OK};
    ProtobufCAllocator allocator = {allocate_unpacked, leave_to_arena, &state};
    Gf__Envelope *envelope = gf__envelope__unpack(&allocator, length, (uint8_t *)head->data + sizeof length);
    GF_TRY(state.status);
    if (!envelope || !envelope->body || !envelope->frame_bytes || envelope->frame_bytes % sizeof(gf_string))
        return gf_fail(ctx, GF_CORRUPT, "a message is malformed");
    arrival->envelope = envelope;
    arrival->message->body = envelope->body;
    head->data += sizeof length + length;
    head->bytes -= sizeof length + length;
    return GF_OK;
}

static gf_status prepare_block(gf_ctx *ctx, gf_arrival *arrival, gf_span small_buffers)
{
    const Gf__Envelope *envelope = arrival->envelope;
    gf_message *message = arrival->message;
    gf_spans spans = {0};
    if (envelope->block)
        GF_TRY(gf_layout_allocate(ctx, envelope->block, message->arena, &message->block, &spans));
    extent total = measure(spans, envelope->frame_bytes);
    if (total.head_bytes != small_buffers.bytes || total.frame_count != envelope->frame_count)
        return gf_fail(ctx, GF_CORRUPT, "a message does not have the buffers that it describes");

    if (total.frame_count > 0)
        GF_TRY(GF_ARENA(ctx, message->arena, &arrival->frames, total.frame_count));
    cut_into_frames(&spans, envelope->frame_bytes, arrival->frames);
    for (size_t i = 0; i < spans.count; i++) {
        memcpy(spans.items[i].data, small_buffers.data, spans.items[i].bytes);
        small_buffers.data += spans.items[i].bytes;
    }
    return GF_OK;
}

static void destroy_arrival(void *object)
{
    gf_arrival *arrival = object;
    gf_unref(arrival->message);
}

static gf_status open_arrival(gf_ctx *ctx, gf_span *head, gf_arrival **out)
{
    GF_AUTO gf_arrival *arrival = NULL;
    GF_TRY(GF_NEW(ctx, &arrival, destroy_arrival));
    GF_TRY(read_envelope(ctx, arrival, head));
    *out = GF_MOVE(arrival);
    return GF_OK;
}

gf_status gf_arrival_begin(gf_ctx *ctx, const void *head, size_t bytes, gf_arrival **out)
{
    gf_span rest = {(char *)head, bytes, 1};
    gf_ctx unbudgeted = {0};
    gf_arrival *arrival = NULL;
    gf_status status = open_arrival(&unbudgeted, &rest, &arrival);
    if (status)
        return gf_fail(ctx, status, "%s", unbudgeted.message);
    arrival->ctx.pool = ctx->pool;
    arrival->ctx.cpu = ctx->cpu;
    arrival->status = prepare_block(&arrival->ctx, arrival, rest);
    *out = arrival;
    return GF_OK;
}

gf_route gf_arrival_route(const gf_arrival *arrival)
{
    const Gf__Envelope *envelope = arrival->envelope;
    return (gf_route){{envelope->from_node, envelope->from_mailbox},
                      {envelope->to_node, envelope->to_mailbox}};
}

bool gf_arrival_is_complete(const gf_arrival *arrival)
{
    return arrival->frames_seen >= arrival->envelope->frame_count;
}

void *gf_arrival_room(const gf_arrival *arrival, size_t bytes)
{
    if (arrival->status || gf_arrival_is_complete(arrival))
        return NULL;
    const gf_span *room = &arrival->frames[arrival->frames_seen];
    return room->bytes == bytes ? room->data : NULL;
}

static gf_status place_frame(gf_ctx *ctx, gf_span room, const void *frame, size_t bytes)
{
    if (bytes > room.bytes)
        return gf_fail(ctx, GF_CORRUPT, "a message has a buffer that is longer than it says");
    if (bytes < room.bytes)
        return gf_decompress(ctx, frame, bytes, room);
    if (frame != room.data)
        memcpy(room.data, frame, bytes);
    return GF_OK;
}

void gf_arrival_feed(gf_arrival *arrival, const void *frame, size_t bytes)
{
    if (!arrival->status && !gf_arrival_is_complete(arrival))
        arrival->status = place_frame(&arrival->ctx, arrival->frames[arrival->frames_seen], frame, bytes);
    arrival->frames_seen++;
}

gf_status gf_arrival_finish(gf_ctx *ctx, gf_arrival *arrival, gf_message **out)
{
    if (arrival->status)
        return gf_fail(ctx, arrival->status, "%s", arrival->ctx.message);
    if (arrival->frames_seen != arrival->envelope->frame_count)
        return gf_fail(ctx, GF_CORRUPT, "a message does not have the frames that it announces");
    if (arrival->message->block)
        GF_TRY(gf_layout_finish(ctx, arrival->envelope->block, arrival->message->block));
    *out = gf_ref(arrival->message);
    return GF_OK;
}

void gf_receive_frame(gf_ctx *ctx, gf_router *router, gf_arrival **pending, const void *frame, size_t bytes)
{
    if (*pending) {
        gf_arrival_feed(*pending, frame, bytes);
    } else if (gf_arrival_begin(ctx, frame, bytes, pending) != GF_OK) {
        gf_router_lose(router, ctx->message); /* there is no telling who waits for it */
        return;
    }
    if (!gf_arrival_is_complete(*pending))
        return;

    GF_AUTO gf_message *message = NULL;
    gf_route route = gf_arrival_route(*pending);
    gf_status status = gf_arrival_finish(ctx, *pending, &message);
    gf_clear(pending);
    if (status)
        gf_router_reject(router, route, status, ctx->message);
    else
        gf_router_deliver(router, route, message);
}
