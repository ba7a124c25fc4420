/* The sink that partitions rows by the hash of their keys, or by their place among sorted splitters. */
#include "exchange/partitioner.h"
#include "keys/sort.h"
#include "operators/operators.h"
#include "pipeline/projection.h"

typedef struct {
    gf_operator base;
    const gf_plan *node;
    gf_projection *keys;
    gf_partitioner *partitioner;
    gf_arena *arena; /* holds the splitters' vectors and ranks */
    size_t splitter_count;
    gf_vector *splitters;
    const uint64_t *splitter_ranks;
} shuffler;

static void destroy_shuffler(void *object)
{
    shuffler *self = object;
    gf_unref(self->keys);
    gf_unref(self->partitioner);
    gf_unref(self->arena);
}

static gf_status push_hashed(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    shuffler *self = (shuffler *)base;
    GF_TRY(gf_projection_load(ctx, self->keys, batch));
    return gf_partitioner_add_hashed(ctx, self->partitioner, batch, self->keys->all, self->node->key_count);
}

/* For each row, how many splitters rank below it. All rows take each step of the search together, so
 * that their loads overlap. */
static void search_ranks(const shuffler *self, const uint64_t *ranks, size_t rows, uint16_t *places)
{
    const uint64_t *splitters = self->splitter_ranks;
    memset(places, 0, rows * sizeof *places);
    for (size_t candidates = self->splitter_count + 1; candidates > 1; candidates -= candidates / 2) {
        const uint16_t half = (uint16_t)(candidates / 2);
        for (size_t i = 0; i < rows; i++)
            places[i] += half & -(splitters[places[i] + half - 1] < ranks[i]);
    }
}

/* For a row that ties in rank with the splitter at `low`. */
static size_t search_values(const shuffler *self, size_t row, uint64_t rank, size_t low)
{
    size_t high = self->splitter_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->splitter_ranks[middle] == rank &&
            gf_sort_compare(self->splitters, middle, self->keys->all, row, self->node->orders,
                            self->node->key_count) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static gf_status push_ranged(gf_ctx *ctx, gf_operator *base, gf_batch *batch)
{
    shuffler *self = (shuffler *)base;
    const uint64_t *ranks = NULL;
    uint16_t places[GF_BATCH_ROWS];
    GF_TRY(gf_projection_load(ctx, self->keys, batch));
    GF_TRY(gf_sort_ranks(ctx, self->keys->all, self->node->orders[0], batch->rows, batch->scratch, &ranks));
    search_ranks(self, ranks, batch->rows, places);
    for (size_t i = 0; i < batch->rows; i++)
        if (places[i] < self->splitter_count && self->splitter_ranks[places[i]] == ranks[i])
            places[i] = (uint16_t)search_values(self, i, ranks[i], places[i]);
    return gf_partitioner_add(ctx, self->partitioner, batch, places);
}

static gf_status flush(gf_ctx *ctx, gf_operator *base)
{
    return gf_partitioner_flush(ctx, ((shuffler *)base)->partitioner);
}

static gf_status read_splitters(gf_ctx *ctx, shuffler *self, const gf_block *splitters)
{
    self->splitter_count = splitters->rows;
    GF_TRY(gf_arena_new(ctx, &self->arena));
    GF_TRY(GF_ARENA(ctx, self->arena, &self->splitters, splitters->width));
    for (size_t k = 0; k < splitters->width; k++)
        GF_TRY(
            gf_column_read(ctx, splitters->columns[k], 0, splitters->rows, self->arena, &self->splitters[k]));
    return gf_sort_ranks(ctx, self->splitters, self->node->orders[0], splitters->rows, self->arena,
                         &self->splitter_ranks);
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
        GF_TRY(read_splitters(ctx, self, splitters));
    *out = &GF_MOVE(self)->base;
    return GF_OK;
}
