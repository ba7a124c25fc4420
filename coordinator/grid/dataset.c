#include "grid/grid.h"
#include "transport/control.h"

static gf_status tell_drop(gf_ctx *ctx, const gf_dataset *dataset, gf_node worker)
{
    GF_AUTO gf_message *request = NULL;
    GF_TRY(gf_control_new(ctx, GF__BODY__KIND_DROP, &request));
    Gf__Drop *drop = request->body->drop;
    GF_TRY(GF_ARENA(ctx, request->arena, &drop->datasets, 1));
    drop->datasets[drop->n_datasets++] = dataset->id;
    return gf_endpoint_tell(ctx, dataset->endpoint, worker, request);
}

void gf_dataset_drop(const gf_dataset *dataset)
{
    gf_ctx ctx = {0};
    for (gf_node worker = 0; worker < dataset->worker_count; worker++)
        if (tell_drop(&ctx, dataset, worker))
            continue; /* a worker that cannot be reached has lost its blocks anyway */
}

static void destroy_dataset(void *object)
{
    gf_dataset *dataset = object;
    gf_dataset_drop(dataset);
    gf_unref(dataset->endpoint);
    gf_unref(dataset->arena);
}

gf_status gf_dataset_new(gf_ctx *ctx, gf_endpoint *endpoint, size_t worker_count, uint64_t id,
                         gf_dataset **out)
{
    GF_AUTO gf_dataset *dataset = NULL;
    GF_TRY(GF_NEW(ctx, &dataset, destroy_dataset));
    *dataset = (gf_dataset){id, gf_ref(endpoint), worker_count};
    GF_TRY(gf_arena_new(ctx, &dataset->arena));
    *out = GF_MOVE(dataset);
    return GF_OK;
}
