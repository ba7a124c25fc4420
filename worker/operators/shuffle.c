/* The sink that partitions rows by the hash of their keys, or by their place among sorted splitters. */
#include "exchange/partitioner.h"
#include "keys/splitters.h"
#include "operators/operators.h"
#include "pipeline/projection.h"

typedef struct {
    gf_operator base;
    const gf_plan *node;
    gf_projection *keys;
    gf_partitioner *partitioner;
    gf_splitters *splitters;
} shuffler;

static void destroy_shuffler(void *object)
{
    shuffler *self = object;
    gf_unref(self->keys);
    gf_unref(self->partitioner);
    gf_unref(self->splitters);
}

static gf_status push_hashed(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    shuffler *self = (shuffler *)base;
    GF_TRY(gf_projection_load(ctx, self->keys, batch));
    return gf_partitioner_add_hashed(ctx, self->partitioner, batch, NULL, batch->rows, self->keys->all,
                                     self->node->key_count);
}

static gf_status push_ranged(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    shuffler *self = (shuffler *)base;
    uint16_t places[GF_BATCH_ROWS];
    GF_TRY(gf_splitters_place(ctx, self->splitters, gf_projection_apply(self->keys, batch), places));
    return gf_partitioner_add(ctx, self->partitioner, batch, NULL, batch->rows, places);
}

static gf_status flush(gf_ctx *ctx, gf_operator *base)
{
    return gf_partitioner_flush(ctx, ((shuffler *)base)->partitioner);
}

gf_status gf_shuffle_new(gf_ctx *ctx, const gf_plan *node, const gf_block *splitters, size_t partitions,
                         gf_share *share, gf_operator **out)
{
    GF_AUTO shuffler *self = NULL;
    GF_TRY(GF_NEW(ctx, &self, destroy_shuffler));
    *self = (shuffler){{.push = splitters ? push_ranged : push_hashed, .end_stage = flush}, node};
    GF_TRY(gf_projection_new(ctx, node->schema, node->exprs, node->key_count, &self->keys));
    GF_TRY(gf_partitioner_new(ctx, node->schema, share, 0, partitions, &self->partitioner));
    if (splitters)
        GF_TRY(gf_splitters_new(ctx, splitters, node->orders, &self->splitters));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
