/* The workers that a coordinator commands, and single requests to them. */
#pragma once

#include "coordinator.h"
#include "plan/source.h"

struct gf_coordinator {
    gf_endpoint *endpoint;
    gf_coordinator_options options;
    atomic_uint_fast64_t last_dataset;
};

/* How many tasks can run at once. */
size_t gf_cluster_slots(const gf_coordinator *coordinator);
GF_CHECKED gf_status gf_cluster_new_dataset(gf_ctx *ctx, gf_coordinator *coordinator, gf_dataset **out);
/* The next reply, or NULL after a short while. An embedded worker's tasks run on this thread meanwhile. */
GF_CHECKED gf_status gf_cluster_poll(gf_ctx *ctx, gf_coordinator *coordinator, gf_mailbox *mailbox,
                                     gf_message **out);
/* Sends a request and waits for its one reply. `out` may be NULL. */
GF_CHECKED gf_status gf_cluster_call(gf_ctx *ctx, gf_coordinator *coordinator, gf_node worker,
                                     gf_message *request, gf_message **out);

/* Lists files through a worker. If `known` is given and still holds, that is the result. */
GF_CHECKED gf_status gf_cluster_list_files(gf_ctx *ctx, gf_coordinator *coordinator,
                                           const char *const *patterns, size_t count, const gf_listing *known,
                                           gf_listing **out);
