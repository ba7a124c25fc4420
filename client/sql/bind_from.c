/* Tables, files and subqueries, as relations. */
#include <strings.h>

#include "sql/binder.h"

static const gf_sql_named_query *find_named_query(const gf_binder *binder, const char *name)
{
    for (size_t i = binder->named_queries.count; i-- > 0;) {
        const gf_sql_named_query *named = binder->named_queries.items[i];
        if (!strcasecmp(named->source->alias, name))
            return named;
    }
    return NULL;
}

/* The catalog suggests among its own tables, but does not know the names of WITH. */
static gf_status open_registered(gf_binder *binder, const gf_ast_source *source, gf_plan **out)
{
    gf_status status = binder->catalog->table(binder->ctx, binder->catalog->self, source->name, out);
    gf_nearest nearest = {.wanted = source->name};
    for (size_t i = 0; status == GF_INVALID && i < binder->named_queries.count; i++)
        gf_nearest_offer(&nearest,
                         ((const gf_sql_named_query *)binder->named_queries.items[i])->source->alias);
    if (nearest.best)
        return gf_sql_unknown(binder->ctx, binder->statement, source->at, "table", &nearest);
    return gf_binder_adopt(binder, source->at, status, out);
}

static gf_status open_files(gf_binder *binder, const gf_ast_source *source, gf_plan **out)
{
    const gf_sql_catalog *catalog = binder->catalog;
    gf_status status = catalog->files(binder->ctx, catalog->self, (const char *const *)source->patterns.items,
                                      source->patterns.count, out);
    return gf_binder_adopt(binder, source->at, status, out);
}

/* What qualifies the columns. A file without an alias goes by its name, less folder and extension. */
static gf_status name_table(gf_binder *binder, const gf_ast_source *source, char **out)
{
    if (source->alias || source->kind != GF_AST_FILES) {
        const char *name = source->alias ? source->alias : source->name;
        return gf_arena_printf(binder->ctx, binder->arena, out, "%s", name ? name : "unnamed_subquery");
    }
    const char *path = source->patterns.items[0];
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    return gf_arena_strndup(binder->ctx, binder->arena, file, strcspn(file, "."), out);
}

static gf_status list_columns(gf_binder *binder, const gf_ast_source *source, gf_sql_relation *relation)
{
    char *table = NULL;
    gf_sql_column *columns = NULL;
    const gf_schema *schema = relation->plan->schema;
    GF_TRY(name_table(binder, source, &table));
    GF_TRY(GF_BINDER_NEW(binder, &columns, schema->width));
    for (size_t i = 0; i < schema->width; i++) {
        const char *name = schema->fields[i].name;
        columns[i] = (gf_sql_column){.table = table, .name = name, .field = name, .unqualified = &columns[i]};
        GF_TRY(gf_binder_add(binder, &relation->columns, &columns[i]));
    }
    return GF_OK;
}

gf_status gf_bind_column_aliases(gf_binder *binder, const gf_ast_source *source, gf_plan **plan)
{
    const gf_schema *schema = (*plan)->schema;
    gf_sql_list aliases = source->column_aliases;
    if (aliases.count == 0)
        return GF_OK;
    if (aliases.count > schema->width)
        return gf_binder_fail(binder, source->at, GF_INVALID, "%s has %zu column%s, but %zu are named",
                              source->alias, schema->width, schema->width == 1 ? "" : "s", aliases.count);
    gf_sql_names names = {0};
    gf_named_expr *columns = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &columns, schema->width));
    for (size_t i = 0; i < schema->width; i++) {
        const gf_field *field = &schema->fields[i];
        const char *name = i < aliases.count ? ((const gf_ast_expr *)aliases.items[i])->name : field->name;
        GF_TRY(gf_names_claim(binder, &names, name, field->type, &columns[i].name));
        GF_TRY(gf_binder_field(binder, source->at, field->name, &columns[i].expr));
    }
    return gf_binder_project(binder, source->at, columns, schema->width, plan);
}

static gf_status open_source(gf_binder *binder, const gf_ast_source *source, gf_plan **out)
{
    if (source->kind == GF_AST_FILES)
        return open_files(binder, source, out);
    if (source->kind == GF_AST_SUBQUERY)
        return gf_bind_query(binder, source->query, out);
    const gf_sql_named_query *named = find_named_query(binder, source->name);
    if (!named)
        return open_registered(binder, source, out);
    *out = named->plan;
    return GF_OK;
}

gf_status gf_bind_source(gf_binder *binder, const gf_ast_source *source, gf_sql_relation **out)
{
    GF_TRY(GF_BINDER_NEW(binder, out, 1));
    gf_sql_relation *relation = *out;
    relation->at = source->at;
    if (source->kind == GF_AST_JOIN)
        return gf_bind_join(binder, source, relation);
    GF_TRY(open_source(binder, source, &relation->plan));
    GF_TRY(gf_bind_column_aliases(binder, source, &relation->plan));
    return list_columns(binder, source, relation);
}
