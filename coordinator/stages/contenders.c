/* Late materialisation for a top-k over files.
 *
 * Until a top-k has seen its best rows, many others enter it for a while, and each makes the pages of all
 * its columns be decompressed. So a first pass ranks the rows by the first key alone, and the flow then
 * reads only those that can be in the result. */
#include <stdlib.h>

#include "optimizer/optimizer.h"
#include "stages/lower.h"

enum {
    MAX_TIES = 1024, /* with the last row, which later keys must settle; with more, all rows are read again */
    SMALL_BANDS_PER_ROW = 2, /* a result that is denser than this touches every page anyway */
};

#define ROW_COLUMN "#row"

static bool is_streaming_chain(const gf_plan *node)
{
    for (; node->input_count > 0; node = node->inputs[0])
        if ((node->kind != GF_PLAN_FILTER && node->kind != GF_PLAN_PROJECT) ||
            gf_schema_find(node->schema, ROW_COLUMN) != GF_NOT_FOUND)
            return false;
    return gf_schema_find(node->schema, ROW_COLUMN) == GF_NOT_FOUND;
}

static gf_status has_other_columns(gf_ctx *ctx, const gf_flow *flow, gf_expr *key, bool *out)
{
    GF_AUTO gf_plan *key_alone = NULL;
    GF_AUTO gf_plan *pruned = NULL;
    GF_TRY(gf_plan_project(ctx, flow->plan, &(gf_named_expr){"key", key}, 1, &key_alone));
    GF_TRY(gf_optimize(ctx, key_alone, &pruned));
    *out = gf_plan_leaf(pruned)->schema->width < gf_plan_leaf(flow->plan)->schema->width;
    return GF_OK;
}

/* The same chain, with each row's number in the files as one more column. */
static gf_status with_row_numbers(gf_ctx *ctx, const gf_plan *node, gf_plan **out)
{
    GF_AUTO gf_plan *input = NULL;
    GF_AUTO gf_column_list *list = NULL;
    GF_AUTO gf_expr *row = NULL;
    GF_TRY(gf_column_list_new(ctx, &list));
    if (node->kind == GF_PLAN_SCAN) {
        input = gf_ref(node);
        GF_TRY(gf_column_list_add_fields(ctx, list, node->schema->fields, node->schema->width));
        GF_TRY(gf_expr_ordinal(ctx, &row));
    } else {
        GF_TRY(with_row_numbers(ctx, node->inputs[0], &input));
        if (node->kind == GF_PLAN_FILTER)
            return gf_plan_rebuild(ctx, node, &input, NULL, out);
        for (size_t i = 0; i < node->expr_count; i++)
            GF_TRY(gf_column_list_add(ctx, list, node->schema->fields[i].name, node->exprs[i]));
        GF_TRY(gf_expr_column(ctx, ROW_COLUMN, GF_TYPE(INT64), &row));
    }
    GF_TRY(gf_column_list_add(ctx, list, ROW_COLUMN, row));
    return gf_plan_project(ctx, input, list->columns, list->count, out);
}

/* The best `count` rows by the first key, as one block of their keys and row numbers. */
static gf_status rank_rows(gf_ctx *ctx, gf_job *job, const gf_flow *flow, const gf_plan *sort, uint64_t count,
                           gf_block **out)
{
    GF_AUTO gf_plan *numbered = NULL;
    GF_AUTO gf_flow *ranking = NULL;
    GF_AUTO gf_expr *key = NULL;
    GF_AUTO gf_expr *row = NULL;
    GF_TRY(with_row_numbers(ctx, flow->plan, &numbered));
    GF_TRY(gf_flow_copy(ctx, flow, &ranking));
    gf_replace(&ranking->plan, GF_MOVE(numbered));
    GF_TRY(gf_expr_column(ctx, "#key", sort->exprs[0]->type, &key));
    GF_TRY(gf_expr_column(ctx, ROW_COLUMN, GF_TYPE(INT64), &row));
    GF_TRY(
        gf_flow_project(ctx, ranking, (gf_named_expr[]){{key->name, sort->exprs[0]}, {ROW_COLUMN, row}}, 2));
    GF_TRY(gf_flow_sort(ctx, job, &ranking, &key, sort->orders, 1, count));
    return gf_fetch_flow(ctx, job, &ranking, out);
}

/* The first `limit` rows and those that tie with the last of them. */
static size_t count_contenders(const gf_column *keys, size_t limit)
{
    if (keys->rows <= limit)
        return keys->rows;
    gf_value last = gf_column_value(keys, limit - 1);
    size_t count = limit;
    for (; count < keys->rows; count++) {
        gf_value next = gf_column_value(keys, count);
        if (next.is_null != last.is_null ||
            (!next.is_null && gf_value_compare(gf_type_kind(keys->type), &next, &last)))
            break;
    }
    return count;
}

static int compare_rows(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Without `rows`, the first ones stand in for an explanation. */
static gf_status choose_rows(gf_ctx *ctx, gf_flow *flow, const gf_column *rows, size_t count)
{
    GF_TRY(GF_ARRAY(ctx, &flow->chosen_rows, count));
    for (size_t i = 0; i < count; i++)
        flow->chosen_rows[i] = rows ? gf_column_value(rows, i).u : flow->first_row + i;
    qsort(flow->chosen_rows, count, sizeof *flow->chosen_rows, compare_rows);
    flow->row_count = count;
    flow->rows = (double)count;
    flow->keeps_source_rows = false;
    return GF_OK;
}

gf_status gf_flow_keep_contenders(gf_ctx *ctx, gf_job *job, gf_flow *flow, const gf_plan *sort)
{
    uint64_t small_rows = gf_job_small_rows(job), limit = sort->limit;
    bool pays = job->coordinator->options.optimize && flow->listing && !flow->chosen_rows &&
                flow->order->width == 0 && limit > 0 &&
                limit < GF_MIN(flow->row_count / small_rows / SMALL_BANDS_PER_ROW, small_rows) &&
                is_streaming_chain(flow->plan);
    if (pays)
        GF_TRY(has_other_columns(ctx, flow, sort->exprs[0], &pays));
    if (!pays)
        return GF_OK;

    /* With one key, ties go by position, as they do in the first pass. */
    uint64_t count = sort->key_count == 1 ? limit : GF_MIN(limit + MAX_TIES, small_rows);
    GF_AUTO gf_block *best = NULL;
    GF_TRY(rank_rows(ctx, job, flow, sort, count, &best));
    if (job->explanation)
        return choose_rows(ctx, flow, NULL, limit);
    size_t contenders = count_contenders(best->columns[0], limit);
    return contenders < count || sort->key_count == 1 ? choose_rows(ctx, flow, best->columns[1], contenders)
                                                      : GF_OK;
}
