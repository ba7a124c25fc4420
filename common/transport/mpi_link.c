#include "transport/mpi_link.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "transport/codec.h"
#include "transport/service.h"

enum { FRAME_BYTES = 1 << 20 };

/* A rank's goodbye is the last thing that it sends. */
enum { TAG_FRAME, TAG_GOODBYE };

/* A nap is a fraction of the silence so far, so polling delays a reply by that fraction at most. */
enum {
    NAPS_PER_SILENCE = 8,
    SHORTEST_NAP_NS = 40 * GF_NS_PER_US,
    LONGEST_SENDING_NAP_NS = 250 * GF_NS_PER_US,
    LONGEST_NAP_NS = 10 * GF_NS_PER_MS,
    DEEP_SLEEP_NS = GF_NS_PER_SECOND,
    TIMER_SLACK_NS = 5 * GF_NS_PER_US,
};

typedef struct {
    sem_t ring;
    atomic_uint_fast64_t announced; /* frames that the host's other ranks have sent here */
    atomic_bool stuck;              /* in the middle of a frame */
} doorbell;

typedef struct {
    doorbell *bell; /* NULL if out of reach */
    bool compress;
    gf_arrival *pending;
    gf_mpi_handle goodbye;
} peer;

typedef struct sending {
    gf_parcel *parcel;
    const peer *to;
    size_t frames_done;
    struct sending *next;
    gf_mpi_handle requests[];
} sending;

struct gf_mpi_link {
    gf_link base;
    gf_router *router;
    const gf_mpi *mpi;
    int rank, size;
    peer *peers;
    doorbell *bell; /* this rank's: in shared memory, or else `private_bell` */
    doorbell private_bell;
    bool all_within_reach;
    sem_t released; /* by rank 0's goodbye */
    gf_service receiver;

    pthread_mutex_t lock; /* guards MPI itself, and these: */
    sending *sendings;
    bool leaving;

    /* The receiver's own. */
    gf_ctx ctx;
    char *scratch;
    uint64_t announced_seen;
    int goodbyes_seen;
    int64_t last_activity_ns;
};

static void ring(const peer *whom)
{
    if (whom->bell)
        sem_post(&whom->bell->ring);
}

static void announce(const peer *to, size_t frames)
{
    if (to->bell)
        atomic_fetch_add(&to->bell->announced, frames);
    ring(to);
}

static void destroy_sending(void *object)
{
    sending *sent = object;
    gf_unref(sent->parcel);
}

/* With the lock held. */
static bool is_sent(const gf_mpi *mpi, sending *sent)
{
    while (sent->frames_done < sent->parcel->frame_count && mpi->is_done(&sent->requests[sent->frames_done]))
        sent->frames_done++;
    return sent->frames_done == sent->parcel->frame_count;
}

static gf_status send_message(gf_ctx *ctx, gf_link *base, gf_route route, const gf_message *message)
{
    gf_mpi_link *link = (gf_mpi_link *)base;
    int rank = route.to.node == GF_COORDINATOR ? 0 : (int)route.to.node;
    GF_AUTO gf_parcel *parcel = NULL;
    GF_TRY(gf_parcel_encode(ctx, route, message, (gf_framing){FRAME_BYTES, link->peers[rank].compress},
                            &parcel));

    gf_ctx unbudgeted = {0};
    GF_AUTO sending *sent = NULL;
    size_t bytes = sizeof *sent + parcel->frame_count * sizeof *sent->requests;
    if (gf_alloc_object(&unbudgeted, bytes, destroy_sending, &sent) != GF_OK)
        return gf_fail(ctx, GF_NO_MEMORY, "%s", unbudgeted.message);
    sent->parcel = gf_ref(parcel);
    sent->to = &link->peers[rank];

    pthread_mutex_lock(&link->lock);
    for (size_t i = 0; i < parcel->frame_count; i++)
        sent->requests[i] =
            link->mpi->send((gf_mpi_frame){rank, TAG_FRAME, parcel->frames[i].bytes}, parcel->frames[i].data);
    bool unfinished = !is_sent(link->mpi, sent);
    if (unfinished) {
        sent->next = link->sendings;
        link->sendings = gf_ref(sent);
    }
    pthread_mutex_unlock(&link->lock);

    announce(&link->peers[rank], parcel->frame_count);
    /* The receiver sees the send through, and polls briskly for an answer that will ring no bell. */
    if (unfinished || !link->peers[rank].bell)
        sem_post(&link->bell->ring);
    return GF_OK;
}

/* With the lock held. Returns whether any are left.
 *
 * Where one rank may not read another's memory, MPI moves a frame in small pieces, and only while both are
 * inside it. So the two take turns: the receiver rings when it is stuck, and the sender rings back. */
static bool finish_sends(gf_mpi_link *link)
{
    for (sending **slot = &link->sendings; *slot;) {
        sending *sent = *slot;
        if (is_sent(link->mpi, sent)) {
            gf_replace(slot, sent->next);
            continue;
        }
        if (sent->to->bell && atomic_exchange(&sent->to->bell->stuck, false))
            ring(sent->to);
        slot = &sent->next;
    }
    return link->sendings != NULL;
}

static void sleep_until_rung(gf_mpi_link *link, int64_t longest_ns)
{
    struct timespec deadline = gf_deadline_after(longest_ns);
    if (sem_clockwait(&link->bell->ring, CLOCK_MONOTONIC, &deadline) != 0)
        return;
    while (sem_trywait(&link->bell->ring) == 0)
        continue;
    link->last_activity_ns = gf_monotonic_ns();
}

static int64_t nap_length(const gf_mpi_link *link, bool is_sending)
{
    if (!is_sending && link->all_within_reach && link->bell->announced <= link->announced_seen)
        return DEEP_SLEEP_NS;
    int64_t length = (gf_monotonic_ns() - link->last_activity_ns) / NAPS_PER_SILENCE;
    int64_t longest = is_sending ? LONGEST_SENDING_NAP_NS : LONGEST_NAP_NS;
    return GF_MAX(SHORTEST_NAP_NS, GF_MIN(length, longest));
}

static void receive_into(gf_mpi_link *link, gf_mpi_frame frame, void *room)
{
    pthread_mutex_lock(&link->lock);
    gf_mpi_handle request = link->mpi->receive(frame, room);
    while (!link->mpi->is_done(&request)) {
        finish_sends(link);
        pthread_mutex_unlock(&link->lock);
        link->bell->stuck = true;
        ring(&link->peers[frame.rank]);
        sleep_until_rung(link, SHORTEST_NAP_NS);
        pthread_mutex_lock(&link->lock);
    }
    pthread_mutex_unlock(&link->lock);
}

static void receive_frame(gf_mpi_link *link, gf_mpi_frame frame)
{
    peer *from = &link->peers[frame.rank];
    void *room = from->pending ? gf_arrival_room(from->pending, frame.bytes) : NULL;
    if (!room) {
        gf_ctx unbudgeted = {0};
        if (GF_RESERVE(&unbudgeted, &link->scratch, frame.bytes) != GF_OK)
            link->mpi->abort(); /* nothing more can be received, not even a goodbye */
        room = link->scratch;
    }
    link->last_activity_ns = gf_monotonic_ns();
    receive_into(link, frame, room);
    link->announced_seen += from->bell != NULL;

    if (frame.tag == TAG_FRAME) {
        gf_receive_frame(&link->ctx, link->router, &from->pending, room, frame.bytes);
        return;
    }
    link->goodbyes_seen++;
    if (frame.rank == 0)
        sem_post(&link->released);
}

/* With the lock held. */
static bool goodbyes_are_sent(gf_mpi_link *link)
{
    for (int rank = 0; rank < link->size; rank++)
        if (rank != link->rank && !link->mpi->is_done(&link->peers[rank].goodbye))
            return false;
    return true;
}

static void *receive_frames(void *argument)
{
    gf_mpi_link *link = argument;
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
    for (;;) {
        gf_mpi_frame frame;
        pthread_mutex_lock(&link->lock);
        bool arrived = link->mpi->probe(&frame);
        bool unsent = finish_sends(link) || (link->leaving && !goodbyes_are_sent(link));
        bool leaving = link->leaving;
        pthread_mutex_unlock(&link->lock);

        if (arrived)
            receive_frame(link, frame);
        else if (leaving && !unsent && link->goodbyes_seen == link->size - 1)
            return NULL;
        else
            sleep_until_rung(link, nap_length(link, unsent));
    }
}

static void say_goodbye(gf_mpi_link *link)
{
    pthread_mutex_lock(&link->lock);
    for (int rank = 0; rank < link->size; rank++)
        if (rank != link->rank) {
            link->peers[rank].goodbye = link->mpi->send((gf_mpi_frame){rank, TAG_GOODBYE, 0}, NULL);
            announce(&link->peers[rank], 1);
        }
    link->leaving = true;
    pthread_mutex_unlock(&link->lock);
    sem_post(&link->bell->ring);
}

static void destroy_link(void *object)
{
    gf_mpi_link *link = object;
    gf_router_close(link->router);
    if (link->receiver.started)
        say_goodbye(link);
    gf_service_join(&link->receiver);
    for (int rank = 0; link->peers && rank < link->size; rank++)
        gf_unref(link->peers[rank].pending);
    gf_unref(link->peers);
    gf_unref(link->scratch);
    gf_unref(link->router);
    sem_destroy(&link->released);
    pthread_mutex_destroy(&link->lock);
}

static gf_status meet_peers(gf_ctx *ctx, gf_mpi_link *link, gf_mpi_world *world, const bool *compress)
{
    GF_AUTO void **bells = NULL;
    GF_TRY(GF_ZEROED(ctx, &bells, link->size));
    GF_TRY(GF_ZEROED(ctx, &link->peers, link->size));
    link->mpi->share(world, sizeof(doorbell), bells);
    link->all_within_reach = true;
    for (int rank = 0; rank < link->size; rank++) {
        link->peers[rank] = (peer){.bell = bells[rank], .compress = compress[rank]};
        link->all_within_reach &= bells[rank] || rank == link->rank;
    }
    link->bell = bells[link->rank] ? bells[link->rank] : &link->private_bell;
    sem_init(&link->bell->ring, true, 0);
    atomic_init(&link->bell->announced, 0);
    atomic_init(&link->bell->stuck, false);
    link->mpi->barrier(); /* nobody rings a bell before it is set up */
    return GF_OK;
}

gf_status gf_mpi_link_start(gf_ctx *ctx, gf_router *router, gf_pool *pool, const gf_mpi *mpi,
                            gf_mpi_world *world, const bool *compress, gf_mpi_link **out)
{
    GF_AUTO gf_mpi_link *link = NULL;
    GF_TRY(GF_NEW(ctx, &link, destroy_link));
    link->base.send = send_message;
    link->router = gf_ref(router);
    link->mpi = mpi;
    link->rank = world->rank;
    link->size = world->size;
    link->ctx.pool = pool;
    link->ctx.cpu = gf_cpu_detect();
    sem_init(&link->released, false, 0);
    pthread_mutex_init(&link->lock, NULL);

    GF_TRY(meet_peers(ctx, link, world, compress));
    gf_router_attach(router, &link->base);
    GF_TRY(gf_service_start(ctx, &link->receiver, "gf-mpi", receive_frames, link));
    *out = GF_MOVE(link);
    return GF_OK;
}

void gf_mpi_link_wait(gf_mpi_link *link)
{
    while (sem_wait(&link->released) != 0 && errno == EINTR)
        continue;
}
