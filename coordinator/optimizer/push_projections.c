/* Drops every column that nothing above reads.
 *
 * A node's `reads` has an entry for each of its columns, which is zero if the column can go. */
#include "optimizer/rules.h"

/* What all the users of a shared node read of it. */
typedef struct {
    size_t *reads;
    size_t users_heard;
    gf_plan *result;
} shared_demand;

typedef struct {
    gf_rewriter *rewriter;
    gf_memo demands;
} column_pruner;

static bool defines_columns(const gf_plan *node)
{
    return node->kind == GF_PLAN_PROJECT || node->kind == GF_PLAN_AGGREGATE;
}

/* Keys make the groups, so they stay even if nothing reads them. */
static bool keeps_column(const gf_plan *node, const size_t *reads, size_t column)
{
    return reads[column] > 0 || column < node->key_count;
}

static gf_status count_defining_reads(gf_rewriter *rewriter, const gf_plan *node, const size_t *reads,
                                      size_t *input_reads)
{
    gf_expr **kept = NULL;
    size_t count = 0;
    GF_TRY(GF_SCRATCH(rewriter, &kept, node->expr_count));
    for (size_t i = 0; i < node->expr_count; i++)
        if (keeps_column(node, reads, i))
            kept[count++] = node->exprs[i];
    return gf_count_reads(rewriter, node->inputs[0]->schema, kept, count, input_reads);
}

static gf_status reads_of_input(gf_rewriter *rewriter, const gf_plan *node, const size_t *reads, size_t side,
                                size_t **out)
{
    const gf_schema *schema = node->inputs[side]->schema;
    GF_TRY(GF_SCRATCH(rewriter, out, schema->width));
    if (defines_columns(node))
        return count_defining_reads(rewriter, node, reads, *out);
    /* The other nodes pass their inputs' columns on, and have as many expressions for each input. */
    size_t expr_count = node->expr_count / node->input_count;
    memcpy(*out, reads + side * node->inputs[0]->schema->width, schema->width * sizeof **out);
    return gf_count_reads(rewriter, schema, node->exprs + side * expr_count, expr_count, *out);
}

static gf_status demand_on(column_pruner *pruner, const gf_plan *node, shared_demand **out)
{
    *out = gf_memo_get(&pruner->demands, (uintptr_t)node);
    if (*out)
        return GF_OK;
    GF_TRY(GF_SCRATCH(pruner->rewriter, out, 1));
    GF_TRY(GF_SCRATCH(pruner->rewriter, &(*out)->reads, node->schema->width));
    return gf_memo_put(pruner->rewriter->ctx, &pruner->demands, (uintptr_t)node, *out);
}

/* Goes below a shared node only once its last user has been heard. */
static gf_status collect_demands(column_pruner *pruner, const gf_plan *node, const size_t *reads)
{
    size_t users = gf_plan_uses_of(&pruner->rewriter->uses, node);
    if (users > 1) {
        shared_demand *demand = NULL;
        GF_TRY(demand_on(pruner, node, &demand));
        for (size_t i = 0; i < node->schema->width; i++)
            demand->reads[i] |= reads[i] > 0;
        if (++demand->users_heard < users)
            return GF_OK;
        reads = demand->reads;
    }
    for (size_t side = 0; side < node->input_count; side++) {
        size_t *input_reads = NULL;
        GF_TRY(reads_of_input(pruner->rewriter, node, reads, side, &input_reads));
        GF_TRY(collect_demands(pruner, node->inputs[side], input_reads));
    }
    return GF_OK;
}

static size_t count_read_columns(const gf_schema *schema, const size_t *reads)
{
    size_t count = 0;
    for (size_t i = 0; i < schema->width; i++)
        count += reads[i] > 0;
    return count;
}

static gf_status prune_source(gf_rewriter *rewriter, gf_plan *source, const size_t *reads_above,
                              gf_plan **out)
{
    const gf_schema *schema = source->schema;
    size_t *reads = NULL;
    GF_TRY(GF_SCRATCH(rewriter, &reads, schema->width));
    memcpy(reads, reads_above, schema->width * sizeof *reads);
    GF_TRY(gf_count_reads(rewriter, schema, source->exprs, source->expr_count, reads));
    *out = source;
    if (count_read_columns(schema, reads) == schema->width)
        return GF_OK;

    GF_AUTO gf_schema *narrow = NULL;
    GF_TRY(gf_schema_new(rewriter->ctx, &narrow));
    for (size_t i = 0; i < schema->width; i++)
        if (reads[i] > 0)
            GF_TRY(gf_schema_add(rewriter->ctx, narrow, schema->fields[i].name, schema->fields[i].type));
    const gf_expr *predicate = source->expr_count > 0 ? source->exprs[0] : NULL;
    GF_TRY(gf_plan_source(rewriter->ctx, source->kind, source->source, narrow, predicate, out));
    return gf_rewriter_adopt(rewriter, *out);
}

static gf_status prune_definitions(gf_rewriter *rewriter, gf_plan *node, const size_t *reads, gf_plan *input,
                                   gf_plan **out)
{
    gf_named_expr *kept = NULL;
    size_t count = 0;
    GF_TRY(GF_SCRATCH(rewriter, &kept, node->expr_count));
    for (size_t i = 0; i < node->expr_count; i++)
        if (keeps_column(node, reads, i))
            kept[count++] = (gf_named_expr){node->schema->fields[i].name, node->exprs[i]};
    if (count == node->expr_count)
        return gf_node_with(rewriter, node, (gf_plan *[2]){input}, NULL, out);

    if (node->kind == GF_PLAN_PROJECT)
        GF_TRY(gf_plan_project(rewriter->ctx, input, kept, count, out));
    else if (count > 0)
        GF_TRY(gf_plan_aggregate(rewriter->ctx, input, kept, node->key_count, count, out));
    else
        GF_TRY(gf_plan_unit(rewriter->ctx, out));
    return gf_rewriter_adopt(rewriter, *out);
}

/* Projects away what `*pruned` still has beyond the columns of `schema` that are read. */
static gf_status drop_unread(gf_rewriter *rewriter, const gf_schema *schema, const size_t *reads,
                             gf_plan **pruned)
{
    size_t count = count_read_columns(schema, reads);
    if (count == (*pruned)->schema->width)
        return GF_OK;
    gf_named_expr *columns = NULL;
    GF_TRY(GF_SCRATCH(rewriter, &columns, count));
    for (size_t i = 0, next = 0; i < schema->width; i++) {
        if (reads[i] == 0)
            continue;
        columns[next].name = schema->fields[i].name;
        GF_TRY(gf_column_of(rewriter, &schema->fields[i], &columns[next++].expr));
    }
    GF_TRY(gf_plan_project(rewriter->ctx, *pruned, columns, count, pruned));
    return gf_rewriter_adopt(rewriter, *pruned);
}

/* These store every column of their inputs; the other nodes never load a column that nothing reads. */
static bool stores_its_inputs(const gf_plan *node)
{
    return node->kind == GF_PLAN_SORT || node->kind == GF_PLAN_JOIN || node->kind == GF_PLAN_SLICE;
}

/* The result has at least the columns that are read, in their order. */
static gf_status prune(column_pruner *pruner, gf_plan *node, const size_t *reads, gf_plan **out);

static gf_status prune_node(column_pruner *pruner, gf_plan *node, const size_t *reads, gf_plan **out)
{
    gf_rewriter *rewriter = pruner->rewriter;
    if (node->input_count == 0)
        return prune_source(rewriter, node, reads, out);
    gf_plan *inputs[2] = {0};
    for (size_t side = 0; side < node->input_count; side++) {
        size_t *input_reads = NULL;
        GF_TRY(reads_of_input(rewriter, node, reads, side, &input_reads));
        GF_TRY(prune(pruner, node->inputs[side], input_reads, &inputs[side]));
        if (stores_its_inputs(node))
            GF_TRY(drop_unread(rewriter, node->inputs[side]->schema, input_reads, &inputs[side]));
    }
    if (defines_columns(node))
        return prune_definitions(rewriter, node, reads, inputs[0], out);
    return gf_node_with(rewriter, node, inputs, NULL, out);
}

static gf_status prune(column_pruner *pruner, gf_plan *node, const size_t *reads, gf_plan **out)
{
    if (gf_plan_uses_of(&pruner->rewriter->uses, node) == 1)
        return prune_node(pruner, node, reads, out);
    shared_demand *demand = NULL;
    GF_TRY(demand_on(pruner, node, &demand));
    if (!demand->result)
        GF_TRY(prune_node(pruner, node, demand->reads, &demand->result));
    *out = demand->result;
    return GF_OK;
}

gf_status gf_push_projections(gf_rewriter *rewriter, gf_plan *plan, gf_plan **out)
{
    size_t *reads = NULL;
    GF_TRY(GF_SCRATCH(rewriter, &reads, plan->schema->width));
    for (size_t i = 0; i < plan->schema->width; i++)
        reads[i] = 1;
    GF_TRY(gf_plan_uses_count(rewriter->ctx, &rewriter->uses, plan));

    column_pruner pruner = {rewriter};
    gf_status status = rewriter->uses.has_shared_nodes ? collect_demands(&pruner, plan, reads) : GF_OK;
    if (status == GF_OK)
        status = prune(&pruner, plan, reads, out);
    gf_memo_free(&pruner.demands);
    return status;
}
