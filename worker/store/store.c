#include "store/store.h"

#include <inttypes.h>

#include "column/narrow.h"

enum { BUCKETS = 256 };

struct gf_store {
    pthread_mutex_t lock;
    gf_share *buckets[BUCKETS];
};

static void destroy_share(void *object)
{
    gf_share *share = object;
    for (size_t i = 0; i < share->count; i++) {
        gf_unref(share->blocks[i].block);
        gf_unref(share->blocks[i].offsets);
        gf_unref(share->blocks[i].notes);
    }
    gf_unref(share->blocks);
    gf_unref(share->file_writer);
    pthread_mutex_destroy(&share->lock);
}

static void destroy_store(void *object)
{
    gf_store *store = object;
    gf_store_drop_all(store);
    pthread_mutex_destroy(&store->lock);
}

gf_status gf_store_new(gf_ctx *ctx, gf_store **out)
{
    GF_TRY(GF_NEW(ctx, out, destroy_store));
    pthread_mutex_init(&(*out)->lock, NULL);
    return GF_OK;
}

static gf_share **link_of(gf_store *store, uint64_t dataset)
{
    gf_share **link = &store->buckets[dataset % BUCKETS];
    while (*link && (*link)->dataset != dataset)
        link = &(*link)->next;
    return link;
}

gf_status gf_store_open(gf_ctx *ctx, gf_store *store, uint64_t dataset, gf_share **out)
{
    GF_LOCKED(&store->lock);
    gf_share **link = link_of(store, dataset);
    if (!*link) {
        GF_TRY(GF_NEW(ctx, link, destroy_share));
        (*link)->dataset = dataset;
        pthread_mutex_init(&(*link)->lock, NULL);
    }
    *out = gf_ref(*link);
    return GF_OK;
}

gf_status gf_store_find(gf_ctx *ctx, gf_store *store, uint64_t dataset, gf_share **out)
{
    GF_LOCKED(&store->lock);
    *out = gf_ref(*link_of(store, dataset));
    return *out ? GF_OK : gf_fail(ctx, GF_CANCELLED, "dataset %" PRIu64 " has been dropped", dataset);
}

static gf_share *unlink_share(gf_share **link)
{
    gf_share *share = *link;
    if (share) {
        *link = share->next;
        share->abandoned = 1;
    }
    return share;
}

void gf_store_drop(gf_store *store, uint64_t dataset)
{
    pthread_mutex_lock(&store->lock);
    gf_share *share = unlink_share(link_of(store, dataset));
    pthread_mutex_unlock(&store->lock);
    gf_unref(share);
}

void gf_store_drop_all(gf_store *store)
{
    GF_LOCKED(&store->lock);
    for (size_t i = 0; i < BUCKETS; i++)
        while (store->buckets[i])
            gf_unref(unlink_share(&store->buckets[i]));
}

gf_status gf_share_add(gf_ctx *ctx, gf_share *share, const gf_stored_block *block)
{
    GF_LOCKED(&share->lock);
    GF_TRY(GF_RESERVE(ctx, &share->blocks, share->count + 1));
    share->blocks[share->count++] = *block;
    gf_ref(block->block);
    gf_ref(block->offsets);
    gf_ref(block->notes);
    return GF_OK;
}

gf_status gf_store_visit_partitions(gf_ctx *ctx, gf_store *store, const Gf__Part *part, gf_rows_visitor visit,
                                    void *user)
{
    GF_AUTO gf_share *share = NULL;
    GF_TRY(gf_store_find(ctx, store, part->dataset, &share));
    for (size_t i = 0; i < share->count; i++) {
        const gf_stored_block *run = &share->blocks[i];
        size_t first = part->first_partition - run->first_partition, end = first + part->partition_count;
        if (part->first_partition < run->first_partition || end > run->partition_count)
            continue;
        if (run->offsets[end] > run->offsets[first])
            GF_TRY(
                visit(ctx, user, run->block, run->offsets[first], run->offsets[end] - run->offsets[first]));
    }
    return GF_OK;
}

typedef struct {
    gf_block_builder *builder;
    size_t expected_rows;
} joined_runs;

static gf_status append_rows(gf_ctx *ctx, void *user, const gf_block *block, size_t first, size_t rows)
{
    joined_runs *joined = user;
    if (!joined->builder) {
        GF_TRY(gf_block_builder_like(ctx, block, &joined->builder));
        gf_block_builder_expect(joined->builder, joined->expected_rows);
    }
    return gf_block_builder_append_block(ctx, joined->builder, block, first, rows);
}

static gf_status strip_dictionaries(gf_ctx *ctx, gf_block *block, const Gf__Part *part)
{
    for (size_t i = 0; i < part->n_columns; i++) {
        if (part->columns[i] >= block->width || !block->columns[part->columns[i]]->dictionary)
            return gf_fail(ctx, GF_CORRUPT, "a request asks for the codes of a column that has none");
        GF_AUTO gf_column *coded = GF_MOVE(block->columns[part->columns[i]]);
        GF_TRY(gf_column_with_dictionary(ctx, coded, NULL, &block->columns[part->columns[i]]));
    }
    return GF_OK;
}

static gf_status read_partitions(gf_ctx *ctx, gf_store *store, const Gf__Part *part, gf_block **out)
{
    joined_runs joined = {NULL, part->rows};
    gf_status status = gf_store_visit_partitions(ctx, store, part, append_rows, &joined);
    GF_AUTO gf_block_builder *builder = joined.builder;
    GF_AUTO gf_block *block = NULL;
    GF_TRY(status);
    if (builder) {
        GF_TRY(gf_block_builder_finish(ctx, builder, &block));
        GF_TRY(gf_block_narrow(ctx, block));
        GF_TRY(strip_dictionaries(ctx, block, part));
    }
    *out = GF_MOVE(block);
    return GF_OK;
}

static bool is_within(const Gf__Part *part, const gf_share *share)
{
    if (part->block >= share->count)
        return false;
    const gf_block *block = share->blocks[part->block].block;
    for (size_t i = 0; i < part->n_columns; i++)
        if (part->columns[i] >= block->width)
            return false;
    return part->first_row <= block->rows && part->rows <= block->rows - part->first_row;
}

gf_status gf_store_read(gf_ctx *ctx, gf_store *store, const Gf__Part *part, gf_block **out)
{
    if (part->partition_count > 0)
        return read_partitions(ctx, store, part, out);
    GF_AUTO gf_share *share = NULL;
    GF_TRY(gf_store_find(ctx, store, part->dataset, &share));
    if (!is_within(part, share))
        return gf_fail(ctx, GF_CORRUPT, "a request names rows that dataset %" PRIu64 " does not have",
                       part->dataset);
    const gf_block *block = share->blocks[part->block].block;
    GF_AUTO gf_block *slice = NULL;
    GF_TRY(gf_block_new(ctx, part->rows, part->n_columns, &slice));
    for (size_t i = 0; i < part->n_columns; i++)
        GF_TRY(gf_column_slice(ctx, block->columns[part->columns[i]], part->first_row, part->rows,
                               &slice->columns[i]));
    *out = GF_MOVE(slice);
    return GF_OK;
}
