#include "stages/tasks.h"

#include "transport/control.h"

enum {
    TASKS_PER_SLOT = 4,           /* enough for the load to even out */
    MAX_FILE_TASK_ROWS = 1 << 20, /* up to which small row groups are put together */
    PARTITION_ROWS = 1 << 16,     /* a partition's hash table or sort stays in the cache */
    MAX_PARTITIONS = 1024,
    CODEBOOK_BANDS = 8,
    BAND_BYTES = 16 << 20,
    MIN_BAND_ROWS = 1 << 11,
    MAX_BAND_ROWS = 1 << 18,
};

uint64_t gf_row_bytes(const gf_schema *schema)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < schema->width; i++)
        bytes += gf_kind_bytes(gf_type_kind(schema->fields[i].type));
    return GF_MAX(bytes, 1);
}

uint64_t gf_band_rows(const gf_coordinator *coordinator, const gf_schema *schema)
{
    uint64_t by_bytes = BAND_BYTES / gf_row_bytes(schema);
    return coordinator->options.block_rows ? coordinator->options.block_rows
                                           : GF_MIN(GF_MAX(by_bytes, MIN_BAND_ROWS), MAX_BAND_ROWS);
}

static uint64_t source_rows(const gf_flow *flow)
{
    if (flow->shuffle)
        return flow->shuffle->total_rows + (flow->join_shuffle ? flow->join_shuffle->total_rows : 0);
    return flow->grid ? gf_grid_rows(flow->grid) : flow->row_count;
}

bool gf_flow_is_one_task(const gf_job *job, const gf_flow *flow)
{
    if (flow->chosen_rows) /* each costs a page */
        return flow->row_count <= 1;
    return flow->single_task || source_rows(flow) <= gf_job_small_rows(job) ||
           (flow->grid && flow->grid->band_count == 1) || (flow->shuffle && flow->shuffle->partitions == 1);
}

size_t gf_partition_count(const gf_job *job, double rows)
{
    size_t block_rows = job->coordinator->options.block_rows;
    double wanted = GF_MIN(rows / (double)(block_rows ? block_rows : PARTITION_ROWS), MAX_PARTITIONS);
    size_t least = 2 * gf_cluster_slots(job->coordinator) * TASKS_PER_SLOT;
    return GF_MIN(GF_MAX((size_t)wanted, least), UINT16_MAX);
}

static gf_status add_task(gf_ctx *ctx, gf_stage_spec *spec, gf_node home, Gf__Task **out)
{
    GF_TRY(GF_ARENA_EXTEND(ctx, spec->arena, &spec->tasks, spec->task_count));
    GF_TRY(GF_ARENA_EXTEND(ctx, spec->arena, &spec->homes, spec->task_count));
    GF_TRY(GF_PROTO(ctx, spec->arena, out, task));
    (*out)->index = spec->task_count;
    spec->homes[spec->task_count] = home;
    spec->tasks[spec->task_count++] = *out;
    return GF_OK;
}

typedef struct {
    const gf_job *job;
    gf_stage_spec *spec;
    uint64_t rows_left;
    uint64_t task_rows;  /* a task with this many takes no more */
    Gf__Task *task;      /* being filled */
    uint64_t file_start; /* the rows of the files before this one */
} file_cutter;

static gf_status add_range(gf_ctx *ctx, file_cutter *self, const gf_file *file, uint64_t first, uint64_t rows)
{
    if (!self->task || self->task->rows + (rows + 1) / 2 > self->task_rows)
        GF_TRY(add_task(ctx, self->spec, 0, &self->task));
    Gf__Task *task = self->task;
    Gf__FileRange *range = task->n_files > 0 ? task->files[task->n_files - 1] : NULL;
    if (!range || range->path != file->path || range->first_row + range->rows != first) {
        GF_TRY(GF_ARENA_EXTEND(ctx, self->spec->arena, &task->files, task->n_files));
        GF_TRY(GF_PROTO(ctx, self->spec->arena, &range, file_range));
        range->path = (char *)file->path;
        range->bytes = file->bytes;
        range->modified_ns = file->modified_ns;
        range->first_row = first;
        range->first_ordinal = self->file_start + first;
        task->files[task->n_files++] = range;
    }
    range->rows += rows;
    task->rows += rows;
    self->rows_left -= rows;
    return GF_OK;
}

/* Pieces of a row group each decompress its dictionaries and the pages at their edges again. So a group is
 * cut only when it is more than one thread's share of the rows that are left. */
static gf_status add_group(gf_ctx *ctx, file_cutter *self, const gf_file *file, uint64_t first, uint64_t rows)
{
    const gf_coordinator *coordinator = self->job->coordinator;
    uint64_t share = GF_MAX(self->rows_left / gf_cluster_slots(coordinator), gf_job_small_rows(self->job));
    if (coordinator->options.block_rows)
        share = coordinator->options.block_rows;
    uint64_t pieces = GF_MAX((rows + share * 3 / 4) / share, 1);
    for (; pieces > 0; pieces--) {
        uint64_t piece = rows / pieces;
        GF_TRY(add_range(ctx, self, file, first, piece));
        first += piece;
        rows -= piece;
    }
    return GF_OK;
}

static gf_status add_chosen_rows(gf_ctx *ctx, file_cutter *self, const gf_flow *flow)
{
    size_t slots = gf_cluster_slots(self->job->coordinator);
    self->task_rows = (flow->row_count + slots - 1) / slots;
    const gf_file *file = flow->listing->files;
    for (size_t i = 0; i < flow->row_count; i++) {
        while (flow->chosen_rows[i] - self->file_start >= file->rows)
            self->file_start += file++->rows;
        GF_TRY(add_range(ctx, self, file, flow->chosen_rows[i] - self->file_start, 1));
    }
    return GF_OK;
}

static gf_status cut_files(gf_ctx *ctx, const gf_job *job, const gf_flow *flow, gf_stage_spec *spec)
{
    uint64_t even = flow->row_count / (TASKS_PER_SLOT * gf_cluster_slots(job->coordinator));
    even = job->coordinator->options.block_rows ? 0 : GF_MIN(even, MAX_FILE_TASK_ROWS);
    file_cutter cutter = {job, spec, flow->row_count,
                          gf_flow_is_one_task(job, flow) ? UINT64_MAX : GF_MAX(even, gf_job_small_rows(job))};
    spec->placement = GF_PLACE_ON_DEMAND;
    GF_TRY(gf_arena_keep(ctx, spec->arena, flow->listing));
    if (flow->chosen_rows)
        return add_chosen_rows(ctx, &cutter, flow);
    uint64_t to_skip = flow->first_row;
    for (const gf_file *file = flow->listing->files; cutter.rows_left > 0;
         cutter.file_start += file++->rows) {
        for (uint64_t g = 0, start = 0; g < file->group_count; start += file->group_rows[g++]) {
            uint64_t skipped = GF_MIN(to_skip, file->group_rows[g]);
            uint64_t rows = GF_MIN(file->group_rows[g] - skipped, cutter.rows_left);
            to_skip -= skipped;
            if (rows > 0)
                GF_TRY(add_group(ctx, &cutter, file, start + skipped, rows));
        }
    }
    return GF_OK;
}

static gf_status cut_grid(gf_ctx *ctx, const gf_grid *grid, size_t bands_per_task, gf_stage_spec *spec)
{
    spec->placement = GF_PLACE_NEAR;
    for (size_t band = 0; band < grid->band_count; band += bands_per_task) {
        Gf__Task *task = NULL;
        GF_TRY(add_task(ctx, spec, gf_grid_band_owner(grid, band), &task));
        GF_TRY(gf_grid_input(ctx, grid, band, bands_per_task, spec->arena, &task->input));
        for (size_t i = 0; i < bands_per_task; i++)
            task->rows += grid->band_rows[band + i];
    }
    return GF_OK;
}

static uint64_t rows_on_worker(const gf_shuffle *shuffle, size_t worker, size_t first, size_t count)
{
    uint64_t rows = 0;
    for (size_t p = first; p < first + count; p++)
        rows += shuffle->rows[worker * 2 * shuffle->partitions + p];
    return rows;
}

static uint64_t partition_rows(const gf_shuffle *shuffle, size_t partition)
{
    uint64_t rows = 0;
    for (size_t w = 0; shuffle && w < shuffle->worker_count; w++)
        rows += rows_on_worker(shuffle, w, partition, 1) +
                rows_on_worker(shuffle, w, shuffle->partitions + partition, 1);
    return rows;
}

static gf_status add_piece(gf_ctx *ctx, gf_arena *arena, Gf__Part model, bool holds_states, Gf__Input *input)
{
    Gf__Piece *piece = NULL;
    GF_TRY(GF_PROTO(ctx, arena, &piece, piece));
    GF_TRY(GF_ARENA(ctx, arena, &piece->parts, 1));
    GF_TRY(GF_ARENA(ctx, arena, &piece->parts[0], 1));
    *piece->parts[piece->n_parts++] = model;
    piece->rows = model.rows;
    piece->holds_states = holds_states;
    input->pieces[input->n_pieces++] = piece;
    return GF_OK;
}

/* Adds a piece for each worker that holds any of these partitions. */
static gf_status add_pieces(gf_ctx *ctx, const gf_shuffle *shuffle, size_t first, size_t count,
                            gf_arena *arena, Gf__Input **input)
{
    if (!*input) {
        GF_TRY(GF_PROTO(ctx, arena, input, input));
        GF_TRY(GF_ARENA(ctx, arena, &(*input)->pieces, 2 * shuffle->worker_count));
    }
    for (size_t w = 0; w < shuffle->worker_count; w++) {
        Gf__Part part = GF__PART__INIT;
        part.owner = (uint32_t)w;
        part.dataset = shuffle->dataset->id;
        part.first_partition = (uint32_t)first;
        part.partition_count = (uint32_t)count;
        part.rows = rows_on_worker(shuffle, w, first, count);
        if (part.rows > 0)
            GF_TRY(add_piece(ctx, arena, part, shuffle->holds_states && first < shuffle->partitions, *input));
    }
    return GF_OK;
}

static gf_status shuffle_input(gf_ctx *ctx, const gf_shuffle *shuffle, size_t first, size_t count,
                               gf_arena *arena, Gf__Input **out)
{
    GF_TRY(add_pieces(ctx, shuffle, first, count, arena, out));
    return add_pieces(ctx, shuffle, shuffle->partitions + first, count, arena, out);
}

/* Tells the workers of a shuffle that is large enough to be worth a codebook. */
static gf_status note_large_shuffle(gf_ctx *ctx, const gf_job *job, const gf_shuffle *shuffle,
                                    gf_stage_spec *spec)
{
    if (!shuffle || shuffle->worker_count == 1 ||
        shuffle->total_rows < CODEBOOK_BANDS * gf_job_small_rows(job))
        return GF_OK;
    Gf__Stage *stage = spec->stage;
    Gf__Input *whole = NULL;
    GF_TRY(add_pieces(ctx, shuffle, 0, 2 * shuffle->partitions, spec->arena, &whole));
    GF_TRY(GF_ARENA_EXTEND(ctx, spec->arena, &stage->large_shuffles, stage->n_large_shuffles));
    stage->large_shuffles[stage->n_large_shuffles++] = whole;
    return GF_OK;
}

static gf_status add_shuffle_task(gf_ctx *ctx, const gf_flow *flow, size_t first, size_t count,
                                  gf_stage_spec *spec)
{
    Gf__Task *task = NULL;
    GF_TRY(add_task(ctx, spec, 0, &task));
    GF_TRY(shuffle_input(ctx, flow->shuffle, first, count, spec->arena, &task->input));
    if (flow->join_shuffle)
        GF_TRY(shuffle_input(ctx, flow->join_shuffle, first, count, spec->arena, &task->join_input));
    for (uint64_t i = 0, most = 0; i < task->input->n_pieces; i++) {
        const Gf__Part *part = task->input->pieces[i]->parts[0];
        task->rows += part->rows;
        if (part->rows > most)
            spec->homes[task->index] = part->owner;
        most = GF_MAX(most, part->rows);
    }
    return GF_OK;
}

static gf_status cut_shuffle(gf_ctx *ctx, const gf_job *job, const gf_flow *flow, gf_stage_spec *spec)
{
    uint64_t even = source_rows(flow) / (TASKS_PER_SLOT * gf_cluster_slots(job->coordinator));
    uint64_t task_rows = GF_MAX(GF_MIN(even, PARTITION_ROWS), gf_job_small_rows(job) / TASKS_PER_SLOT);
    if (gf_flow_is_one_task(job, flow))
        task_rows = UINT64_MAX;
    spec->placement = GF_PLACE_EVENLY;
    GF_TRY(note_large_shuffle(ctx, job, flow->shuffle, spec));
    GF_TRY(note_large_shuffle(ctx, job, flow->join_shuffle, spec));
    size_t first = 0;
    for (uint64_t p = 0, rows = 0; p < flow->shuffle->partitions; p++) {
        uint64_t more = partition_rows(flow->shuffle, p) + partition_rows(flow->join_shuffle, p);
        if (rows > 0 && more > 0 && rows + more / 2 > task_rows) {
            GF_TRY(add_shuffle_task(ctx, flow, first, p - first, spec));
            first = p;
            rows = 0;
        }
        rows += more;
    }
    return add_shuffle_task(ctx, flow, first, flow->shuffle->partitions - first, spec);
}

gf_status gf_cut_tasks(gf_ctx *ctx, const gf_job *job, const gf_flow *flow, bool band_per_task,
                       gf_stage_spec *spec)
{
    if (flow->listing)
        GF_TRY(cut_files(ctx, job, flow, spec));
    else if (flow->shuffle)
        GF_TRY(cut_shuffle(ctx, job, flow, spec));
    else if (flow->grid)
        GF_TRY(cut_grid(ctx, flow->grid,
                        !band_per_task && gf_flow_is_one_task(job, flow) ? flow->grid->band_count : 1, spec));
    /* Even no rows need a task: an aggregate makes a row of them. */
    Gf__Task *task = NULL;
    return spec->task_count > 0 ? GF_OK : add_task(ctx, spec, 0, &task);
}
