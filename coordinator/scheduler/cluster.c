#include "scheduler/cluster.h"

#include "transport/control.h"

/* How long an interrupt may go unnoticed. */
enum { POLL_MS = 20 };

size_t gf_cluster_slots(const gf_coordinator *coordinator)
{
    return coordinator->options.worker_count * coordinator->options.threads_per_worker;
}

gf_status gf_cluster_new_dataset(gf_ctx *ctx, gf_coordinator *coordinator, gf_dataset **out)
{
    return gf_dataset_new(ctx, coordinator->endpoint, coordinator->options.worker_count,
                          ++coordinator->last_dataset, out);
}

gf_status gf_cluster_poll(gf_ctx *ctx, gf_coordinator *coordinator, gf_mailbox *mailbox, gf_message **out)
{
    *out = NULL;
    if (coordinator->options.helped) {
        GF_TRY(gf_mailbox_poll(ctx, mailbox, 0, out));
        if (*out || gf_threads_help(coordinator->options.helped, gf_mailbox_id(mailbox)))
            return GF_OK;
    }
    return gf_mailbox_poll(ctx, mailbox, POLL_MS, out);
}

gf_status gf_cluster_call(gf_ctx *ctx, gf_coordinator *coordinator, gf_node worker, gf_message *request,
                          gf_message **out)
{
    GF_AUTO gf_mailbox *mailbox = NULL;
    GF_AUTO gf_message *reply = NULL;
    GF_TRY(gf_mailbox_new(ctx, coordinator->endpoint, &mailbox));
    GF_TRY(gf_mailbox_ask(ctx, mailbox, worker, request));
    GF_TRY(gf_cluster_poll(ctx, coordinator, mailbox, &reply));
    while (!reply) {
        GF_TRY(gf_ctx_check(ctx));
        GF_TRY(gf_cluster_poll(ctx, coordinator, mailbox, &reply));
    }
    if (out)
        *out = GF_MOVE(reply);
    return GF_OK;
}

gf_status gf_cluster_list_files(gf_ctx *ctx, gf_coordinator *coordinator, const char *const *patterns,
                                size_t count, const gf_listing *known, gf_listing **out)
{
    GF_AUTO gf_listing *listing = NULL;
    GF_AUTO gf_message *request = NULL;
    GF_AUTO gf_message *reply = NULL;
    GF_TRY(gf_listing_new(ctx, patterns, count, &listing));
    GF_TRY(gf_control_new(ctx, GF__BODY__KIND_LIST_FILES, &request));
    GF_TRY(gf_arena_keep(ctx, request->arena, listing));
    request->body->list_files->patterns = (char **)listing->patterns;
    request->body->list_files->n_patterns = count;
    request->body->list_files->known_fingerprint = known ? known->fingerprint : 0;
    GF_TRY(gf_cluster_call(ctx, coordinator, 0, request, &reply));
    if (!reply->body->listing->schema) {
        *out = gf_ref(known);
        return GF_OK;
    }
    GF_TRY(gf_listing_decode(ctx, reply, listing));
    *out = GF_MOVE(listing);
    return GF_OK;
}
