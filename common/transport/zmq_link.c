#include "transport/zmq_link.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#include "base/text.h"
#include "transport/codec.h"
#include "transport/service.h"

/* ZeroMQ mallocs each frame that it receives. Small frames and a short queue keep that memory bounded, reused
 * and still in the cache when it is copied to the pool. */
enum { FRAME_BYTES = 256 << 10, QUEUED_FRAMES = 8, QUEUED_CONTROL_MESSAGES = 256 };
/* The kernel caps this; the more it allows, the fewer context switches a block takes. */
enum { SOCKET_BUFFER_BYTES = 4 << 20 };
enum { UNLIMITED = 0, ADDRESS_BYTES = 64 };

typedef enum { CONTROL, DATA, CHANNEL_COUNT } channel_kind;

typedef struct {
    pthread_mutex_t lock; /* keeps a message's frames together, and a socket to one thread at a time */
    void *socket;
} outlet;

/* Arrays have a slot per worker, and a last one for the coordinator. */
typedef struct {
    gf_zmq_link *link;
    channel_kind kind;
    void *inlet;
    gf_service receiver;
    gf_arrival **pending;
    outlet *outlets;
} channel;

struct gf_zmq_link {
    gf_link base;
    gf_router *router;
    gf_pool *pool;
    uint32_t own_slot, slot_count;
    int folder;
    void *context;
    channel channels[CHANNEL_COUNT];
};

static gf_status zmq_failure(gf_ctx *ctx, const char *action)
{
    return gf_fail(ctx, errno == ENOMEM ? GF_NO_MEMORY : GF_IO, "cannot %s: %s", action, zmq_strerror(errno));
}

static uint32_t slot_of(const gf_zmq_link *link, gf_node node)
{
    return node == GF_COORDINATOR ? link->slot_count - 1 : node;
}

/* A socket's path is limited to 107 bytes and TMPDIR is not, so the folder is named by its descriptor. */
static void format_address(const channel *lane, uint32_t slot, char address[ADDRESS_BYTES])
{
    snprintf(address, ADDRESS_BYTES, "ipc:///proc/self/fd/%d/%u.%s", lane->link->folder, slot,
             lane->kind == CONTROL ? "control" : "data");
}

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

/* Sending never blocks, so two workers that answer each other cannot deadlock. What queues up is bounded
 * by the requests that are outstanding, and holds references rather than copies. */
static gf_status connect_outlet(gf_ctx *ctx, channel *lane, uint32_t slot)
{
    char address[ADDRESS_BYTES];
    format_address(lane, slot, address);
    void *socket = zmq_socket(lane->link->context, ZMQ_PUSH);
    if (!socket || !set_option(socket, ZMQ_SNDHWM, UNLIMITED) ||
        !set_option(socket, ZMQ_SNDBUF, SOCKET_BUFFER_BYTES) || zmq_connect(socket, address) != 0) {
        gf_status status = zmq_failure(ctx, "connect to another gridframe process");
        if (socket)
            zmq_close(socket);
        return status;
    }
    lane->outlets[slot].socket = socket;
    return GF_OK;
}

static void release_parcel(void *data, void *parcel)
{
    (void)data;
    gf_unref(parcel);
}

/* ZeroMQ holds a multipart message back until all of it has arrived, so each frame is a message of its own,
 * labelled with its sender. */
static bool send_frame(void *socket, uint32_t sender, gf_parcel *parcel, gf_span frame)
{
    zmq_msg_t part;
    if (zmq_msg_init_data(&part, frame.data, frame.bytes, release_parcel, parcel) != 0)
        return false;
    gf_ref(parcel);
    int sent = 0;
    while ((sent = zmq_send(socket, &sender, sizeof sender, ZMQ_SNDMORE)) < 0 && errno == EINTR)
        continue;
    if (sent >= 0)
        while ((sent = zmq_msg_send(&part, socket, 0)) < 0 && errno == EINTR)
            continue;
    if (sent < 0)
        zmq_msg_close(&part);
    return sent >= 0;
}

static gf_status send_parcel(gf_ctx *ctx, channel *lane, uint32_t slot, gf_parcel *parcel)
{
    if (!lane->outlets[slot].socket)
        GF_TRY(connect_outlet(ctx, lane, slot));
    for (size_t i = 0; i < parcel->frame_count; i++)
        if (!send_frame(lane->outlets[slot].socket, lane->link->own_slot, parcel, parcel->frames[i]))
            return zmq_failure(ctx, "send to another gridframe process");
    return GF_OK;
}

static gf_status send_message(gf_ctx *ctx, gf_link *base, gf_route route, const gf_message *message)
{
    gf_zmq_link *link = (gf_zmq_link *)base;
    GF_AUTO gf_parcel *parcel = NULL;
    GF_TRY(gf_parcel_encode(ctx, route, message, (gf_framing){.frame_bytes = FRAME_BYTES}, &parcel));

    channel *lane = &link->channels[route.to.mailbox && message->block ? DATA : CONTROL];
    uint32_t slot = slot_of(link, route.to.node);
    pthread_mutex_lock(&lane->outlets[slot].lock);
    gf_status status = send_parcel(ctx, lane, slot, parcel);
    pthread_mutex_unlock(&lane->outlets[slot].lock);
    if (status)
        gf_router_lose(link->router, ctx->message); /* half a message leaves the stream out of step */
    return status;
}

/* False once the link is stopping or broken. */
static bool receive_part(channel *lane, zmq_msg_t *part)
{
    while (zmq_msg_recv(part, lane->inlet, 0) < 0)
        if (errno != EINTR) {
            if (errno != ETERM)
                gf_router_lose(lane->link->router, zmq_strerror(errno));
            return false;
        }
    return true;
}

static void *receive_frames(void *argument)
{
    channel *lane = argument;
    gf_zmq_link *link = lane->link;
    gf_ctx ctx = {.pool = link->pool, .cpu = gf_cpu_detect()};
    zmq_msg_t part;
    zmq_msg_init(&part);
    while (receive_part(lane, &part)) {
        uint32_t sender = UINT32_MAX;
        if (zmq_msg_size(&part) == sizeof sender && zmq_msg_more(&part))
            memcpy(&sender, zmq_msg_data(&part), sizeof sender);
        if (sender >= link->slot_count)
            gf_router_lose(link->router, "a message came from an unknown process");
        else if (receive_part(lane, &part))
            gf_receive_frame(&ctx, link->router, &lane->pending[sender], zmq_msg_data(&part),
                             zmq_msg_size(&part));
    }
    zmq_msg_close(&part);
    return NULL;
}

static gf_status open_channel(gf_ctx *ctx, gf_zmq_link *link, channel_kind kind)
{
    channel *lane = &link->channels[kind];
    *lane = (channel){.link = link, .kind = kind};
    GF_TRY(GF_ZEROED(ctx, &lane->pending, link->slot_count));
    GF_TRY(GF_ZEROED(ctx, &lane->outlets, link->slot_count));
    for (size_t slot = 0; slot < link->slot_count; slot++)
        pthread_mutex_init(&lane->outlets[slot].lock, NULL);

    char address[ADDRESS_BYTES];
    format_address(lane, link->own_slot, address);
    lane->inlet = zmq_socket(link->context, ZMQ_PULL);
    if (!lane->inlet ||
        !set_option(lane->inlet, ZMQ_RCVHWM, kind == DATA ? QUEUED_FRAMES : QUEUED_CONTROL_MESSAGES) ||
        !set_option(lane->inlet, ZMQ_BACKLOG, SOMAXCONN) || zmq_bind(lane->inlet, address) != 0)
        return zmq_failure(ctx, "open a socket");
    return GF_OK;
}

static void close_channel(channel *lane, size_t slot_count)
{
    for (size_t slot = 0; lane->outlets && slot < slot_count; slot++) {
        if (lane->outlets[slot].socket)
            zmq_close(lane->outlets[slot].socket);
        pthread_mutex_destroy(&lane->outlets[slot].lock);
    }
    if (lane->inlet)
        zmq_close(lane->inlet);
    gf_unref(lane->outlets);
    if (lane->pending)
        gf_unref_all(lane->pending, slot_count);
}

static void destroy_link(void *object)
{
    gf_zmq_link *link = object;
    gf_router_close(link->router);
    if (link->context) {
        zmq_ctx_shutdown(link->context); /* wakes the receivers */
        for (size_t kind = 0; kind < CHANNEL_COUNT; kind++)
            gf_service_join(&link->channels[kind].receiver);
        for (size_t kind = 0; kind < CHANNEL_COUNT; kind++)
            close_channel(&link->channels[kind], link->slot_count);
        while (zmq_ctx_term(link->context) != 0 && errno == EINTR)
            continue;
    }
    if (link->folder >= 0)
        close(link->folder);
    gf_unref(link->router);
}

static gf_status open_context(gf_ctx *ctx, gf_zmq_link *link, const char *folder)
{
    link->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (link->folder < 0)
        return gf_fail(ctx, GF_IO, "cannot open the socket folder '%s': %s", folder, strerror(errno));
    link->context = zmq_ctx_new();
    /* Not "blocky": closing does not wait for a peer, which may be dead, to take what is queued. */
    if (!link->context || zmq_ctx_set(link->context, ZMQ_BLOCKY, false) != 0 ||
        zmq_ctx_set(link->context, ZMQ_MAX_SOCKETS, (int)(CHANNEL_COUNT * (link->slot_count + 1))) != 0)
        return zmq_failure(ctx, "start ZeroMQ");
    return GF_OK;
}

gf_status gf_zmq_link_start(gf_ctx *ctx, gf_router *router, gf_pool *pool, const char *folder,
                            gf_zmq_link **out)
{
    gf_placement placement = gf_router_placement(router);
    GF_AUTO gf_zmq_link *link = NULL;
    GF_TRY(GF_NEW(ctx, &link, destroy_link));
    link->base.send = send_message;
    link->router = gf_ref(router);
    link->pool = pool;
    link->slot_count = (uint32_t)placement.worker_count + 1;
    link->own_slot = slot_of(link, placement.has_coordinator ? GF_COORDINATOR : placement.worker);

    GF_TRY(open_context(ctx, link, folder));
    GF_TRY(open_channel(ctx, link, CONTROL));
    GF_TRY(open_channel(ctx, link, DATA));
    channel *control = &link->channels[CONTROL], *data = &link->channels[DATA];
    GF_TRY(gf_service_start(ctx, &control->receiver, "gf-control", receive_frames, control));
    GF_TRY(gf_service_start(ctx, &data->receiver, "gf-data", receive_frames, data));
    gf_router_attach(router, &link->base);
    *out = GF_MOVE(link);
    return GF_OK;
}

gf_status gf_socket_folder_create(gf_ctx *ctx, char **out)
{
    const char *parent = secure_getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    /* Absolute, so that it can still be removed after the application has changed directory. */
    char resolved[PATH_MAX];
    GF_AUTO_TEXT gf_text path = {0};
    if (realpath(parent, resolved)) {
        GF_TRY(gf_text_printf(ctx, &path, "%s/gridframe-XXXXXX", resolved));
        if (mkdtemp(path.data)) {
            *out = GF_MOVE(path.data);
            return GF_OK;
        }
    }
    return gf_fail(ctx, GF_IO, "cannot make a folder for the workers' sockets in '%s' (TMPDIR): %s", parent,
                   strerror(errno));
}

void gf_socket_folder_remove(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISSOCK(status.st_mode))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    rmdir(folder);
}
