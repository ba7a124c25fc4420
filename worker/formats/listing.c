/* gf_list_files: what the coordinator needs to know of a set of files. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "formats/parquet/footer.h"
#include "formats/paths.h"
#include "formats/scan.h"
#include "formats/unify.h"

/* What is kept of a footer. Threads fill these in, so they cannot use the listing's arena. */
typedef struct {
    gf_schema *schema;
    uint64_t *group_rows;
} file_summary;

typedef struct {
    gf_listing *listing;
    file_summary *summaries;
} survey;

static void survey_free(survey *work)
{
    for (size_t i = 0; work->summaries && i < work->listing->file_count; i++) {
        gf_unref(work->summaries[i].schema);
        gf_unref(work->summaries[i].group_rows);
    }
    gf_unref(work->summaries);
}

static gf_status stamp_files(gf_ctx *ctx, const gf_paths *paths, gf_listing *listing)
{
    GF_TRY(GF_ARENA_ZEROED(ctx, listing->arena, &listing->files, paths->count));
    listing->file_count = paths->count;
    uint64_t hash = 0;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        gf_file_stamp stamp;
        gf_status status = gf_file_stamp_read(ctx, path, &stamp);
        if (status != GF_OK)
            return gf_fail_within(ctx, status, "cannot read '%s'", path);
        listing->files[i] = (gf_file){.path = path, .bytes = stamp.bytes, .modified_ns = stamp.modified_ns};
        hash = XXH64(&stamp, sizeof stamp, XXH64(path, strlen(path), hash));
    }
    listing->fingerprint = hash ? hash : 1; /* zero stands for none */
    return GF_OK;
}

static gf_status summarise(gf_ctx *ctx, gf_file *file, file_summary *summary)
{
    GF_AUTO gf_input_file *input = NULL;
    GF_AUTO gf_parquet_footer *footer = NULL;
    GF_TRY(gf_input_file_open(ctx, file->path, (gf_file_stamp){file->bytes, file->modified_ns}, &input));
    GF_TRY(gf_parquet_footer_read(ctx, input, &footer));
    GF_TRY(GF_ARRAY(ctx, &summary->group_rows, footer->group_count));
    for (size_t i = 0; i < footer->group_count; i++)
        summary->group_rows[i] = footer->groups[i].rows;
    summary->schema = gf_ref(footer->schema->fields);
    file->rows = footer->rows;
    file->group_count = footer->group_count;
    file->group_rows = summary->group_rows;
    return GF_OK;
}

static gf_status survey_file(gf_ctx *ctx, void *argument, size_t index)
{
    survey *work = argument;
    gf_file *file = &work->listing->files[index];
    GF_TRY(gf_ctx_check(ctx));
    gf_status status = summarise(ctx, file, &work->summaries[index]);
    return status == GF_OK ? GF_OK : gf_fail_within(ctx, status, "cannot read '%s'", file->path);
}

static gf_status read_footers(gf_ctx *ctx, gf_threads *threads, gf_listing *listing)
{
    __attribute__((cleanup(survey_free))) survey work = {.listing = listing};
    GF_TRY(GF_ZEROED(ctx, &work.summaries, listing->file_count));
    GF_TRY(gf_threads_for(ctx, threads, listing->file_count, survey_file, &work));

    GF_AUTO gf_file_schema *schemas = NULL;
    GF_TRY(GF_ARRAY(ctx, &schemas, listing->file_count));
    for (size_t i = 0; i < listing->file_count; i++) {
        GF_TRY(gf_arena_keep(ctx, listing->arena, work.summaries[i].group_rows));
        schemas[i] = (gf_file_schema){listing->files[i].path, work.summaries[i].schema};
    }
    return gf_unify_schemas(ctx, schemas, listing->file_count, &listing->schema);
}

gf_status gf_list_files(gf_ctx *ctx, gf_threads *threads, const char *const *patterns, size_t count,
                        uint64_t known_fingerprint, gf_listing **out)
{
    if (count == 0)
        return gf_fail(ctx, GF_INVALID, "a scan needs at least one path");

    GF_AUTO gf_listing *listing = NULL;
    GF_TRY(gf_listing_new(ctx, patterns, count, &listing));
    __attribute__((cleanup(gf_paths_free))) gf_paths paths = {0};
    for (size_t i = 0; i < count; i++)
        GF_TRY(gf_paths_expand(ctx, patterns[i], listing->arena, &paths));
    GF_TRY(stamp_files(ctx, &paths, listing));
    if (listing->fingerprint == known_fingerprint) {
        *out = NULL;
        return GF_OK;
    }
    GF_TRY(read_footers(ctx, threads, listing));
    *out = GF_MOVE(listing);
    return GF_OK;
}
