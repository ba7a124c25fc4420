#include "stages/write.h"

#include "plan/wire.h"
#include "stages/execute.h"
#include "transport/control.h"

typedef struct {
    gf_coordinator *coordinator;
    gf_dataset *dataset; /* stands for the open file; dropping it abandons the file */
    const char *path;
    const gf_schema *schema;
} output_file;

/* `groups` may be NULL. */
static gf_status append_to_file(gf_ctx *ctx, const output_file *file, const gf_grid *groups, bool commit)
{
    GF_AUTO gf_message *request = NULL;
    GF_TRY(gf_control_new(ctx, GF__BODY__KIND_WRITE_FILE, &request));
    Gf__WriteFile *write = request->body->write_file;
    write->dataset = file->dataset->id;
    write->commit = commit;
    GF_TRY(gf_arena_strndup(ctx, request->arena, file->path, strlen(file->path), &write->path));
    GF_TRY(gf_schema_encode(ctx, file->schema, request->arena, &write->schema));
    if (groups)
        GF_TRY(gf_grid_input(ctx, groups, 0, groups->band_count, request->arena, &write->groups));
    return gf_cluster_call(ctx, file->coordinator, 0, request, NULL);
}

static gf_status append_groups(gf_ctx *ctx, void *file, const gf_grid *groups)
{
    return append_to_file(ctx, file, groups, false);
}

gf_status gf_write_parquet(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const char *path)
{
    GF_AUTO gf_dataset *dataset = NULL;
    GF_TRY(gf_cluster_new_dataset(ctx, job->coordinator, &dataset));
    output_file file = {job->coordinator, dataset, path, flow->plan->schema};
    GF_TRY(append_to_file(ctx, &file, NULL, false)); /* a path that cannot be written fails before the work */
    GF_TRY(gf_execute_in_waves(ctx, job, flow, GF__SINK__ENCODE_PARQUET, append_groups, &file));
    return append_to_file(ctx, &file, NULL, true);
}
