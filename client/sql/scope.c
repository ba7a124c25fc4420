/* Finding what a name means, and making names unique. */
#include <strings.h>

#include "sql/binder.h"

/* FNV-1a, blind to the bit that tells ASCII cases apart. */
static uint64_t hash_name(const char *name)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; *name; name++)
        hash = (hash ^ ((unsigned char)*name | 0x20u)) * UINT64_C(0x100000001B3);
    return hash;
}

/* All that was indexed under this name in any case, and perhaps more; oldest first. */
static gf_sql_list candidates(const gf_memo *index, const char *name)
{
    const gf_sql_list *bucket = index ? gf_memo_get(index, hash_name(name)) : NULL;
    return bucket ? *bucket : (gf_sql_list){0};
}

static void destroy_index(void *index)
{
    gf_memo_free(index);
}

static gf_status add_to_index(gf_binder *binder, gf_memo **index, const char *name, const void *item)
{
    if (!*index)
        GF_TRY(gf_binder_adopt(binder, binder->statement->text, GF_NEW(binder->ctx, index, destroy_index),
                               index));
    gf_sql_list *bucket = gf_memo_get(*index, hash_name(name));
    if (!bucket) {
        GF_TRY(GF_BINDER_NEW(binder, &bucket, 1));
        GF_TRY(gf_memo_put(binder->ctx, *index, hash_name(name), bucket));
    }
    return gf_binder_add(binder, bucket, item);
}

gf_status gf_scope_add_columns(gf_binder *binder, gf_sql_scope *scope, gf_sql_list columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        const gf_sql_column *column = columns.items[i];
        GF_TRY(gf_binder_add(binder, &scope->columns, column));
        GF_TRY(add_to_index(binder, &scope->column_index, column->name, column));
    }
    return GF_OK;
}

gf_status gf_scope_add_alias(gf_binder *binder, gf_sql_scope *scope, const gf_sql_term *alias)
{
    GF_TRY(gf_binder_add(binder, &scope->aliases, alias));
    return add_to_index(binder, &scope->alias_index, alias->name, alias);
}

static bool answers_to(const gf_sql_column *column, const gf_ast_expr *node)
{
    if (strcasecmp(column->name, node->name) != 0)
        return false;
    return node->table ? !strcasecmp(column->table, node->table) : column->unqualified != NULL;
}

typedef struct {
    gf_sql_column *column;
    const gf_sql_column *rival; /* set if the name is ambiguous */
} name_match;

/* Exact case settles a tie within a table. Between tables it would hide a mistake, so there it does not. */
static name_match match_name(const gf_sql_scope *scope, const gf_ast_expr *node)
{
    gf_sql_list columns = candidates(scope->column_index, node->name);
    name_match match = {0};
    for (size_t i = 0; i < columns.count; i++) {
        gf_sql_column *column = columns.items[i];
        if (!answers_to(column, node))
            continue;
        if (match.column && match.column->table != column->table)
            return (name_match){match.column, column};
        if (!match.column || !strcmp(column->name, node->name))
            match = (name_match){column, NULL};
        else if (strcmp(match.column->name, node->name) != 0)
            match.rival = column;
    }
    return match;
}

static gf_status refuse_ambiguous(gf_binder *binder, const gf_ast_expr *node, name_match match)
{
    return gf_binder_fail(binder, node->at, GF_INVALID, "\"%s\" is ambiguous: it could be %s.%s or %s.%s",
                          node->name, match.column->table, match.column->name, match.rival->table,
                          match.rival->name);
}

gf_status gf_scope_find_column(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                               gf_sql_column **out)
{
    name_match match = match_name(scope, node);
    if (match.column && match.rival)
        return refuse_ambiguous(binder, node, match);
    *out = match.column;
    return GF_OK;
}

const gf_sql_term *gf_scope_find_alias(const gf_sql_scope *scope, const char *name)
{
    const gf_sql_term *found = NULL;
    gf_sql_list aliases = candidates(scope->alias_index, name);
    for (size_t i = aliases.count; i-- > 0;) {
        const gf_sql_term *term = aliases.items[i];
        if (!strcmp(term->name, name))
            return term;
        if (!found && !strcasecmp(term->name, name))
            found = term;
    }
    return found;
}

void gf_scope_report_unknown(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node)
{
    gf_nearest table = {.wanted = node->table}, name = {.wanted = node->name};
    bool table_exists = !node->table;
    for (size_t i = 0; i < scope->columns.count; i++) {
        const gf_sql_column *column = scope->columns.items[i];
        if (node->table && strcasecmp(column->table, node->table) != 0) {
            gf_nearest_offer(&table, column->table);
        } else {
            table_exists = true;
            gf_nearest_offer(&name, column->name);
        }
    }
    for (size_t i = 0; !node->table && i < scope->aliases.count; i++)
        gf_nearest_offer(&name, ((const gf_sql_term *)scope->aliases.items[i])->name);
    gf_sql_report_unknown(binder->ctx, binder->statement, node->at, table_exists ? "column" : "table",
                          table_exists ? &name : &table);
}

gf_status gf_scope_resolve(gf_binder *binder, const gf_sql_scope *scope, const gf_ast_expr *node,
                           gf_expr **out)
{
    if (!scope->schema && !node->table)
        return gf_binder_field(binder, node->at, node->name, out);

    name_match match = match_name(scope, node);
    if (match.column && !match.rival) {
        const gf_sql_column *column = node->table ? match.column : match.column->unqualified;
        return gf_binder_field(binder, node->at, column->field, out);
    }
    const gf_sql_term *alias = node->table ? NULL : gf_scope_find_alias(scope, node->name);
    if (!alias)
        return match.column ? refuse_ambiguous(binder, node, match) : gf_scope_unknown(binder, scope, node);
    *out = alias->expr;
    return GF_OK;
}

gf_status gf_names_claim(gf_binder *binder, gf_sql_names *names, const char *wanted, gf_type type,
                         const char **out)
{
    if (!names->schema) {
        gf_status status = gf_schema_new(binder->ctx, &names->schema);
        GF_TRY(gf_binder_adopt(binder, binder->statement->text, status, &names->schema));
    }
    const char *name = wanted;
    size_t first = gf_schema_find(names->schema, wanted);
    while (gf_schema_find(names->schema, name) != GF_NOT_FOUND) {
        size_t *suffix = names->repeats.items[first];
        char *suffixed = NULL;
        GF_TRY(gf_arena_printf(binder->ctx, binder->arena, &suffixed, "%s_%zu", wanted, ++*suffix));
        name = suffixed;
    }
    size_t *repeats = NULL;
    GF_TRY(GF_BINDER_NEW(binder, &repeats, 1));
    GF_TRY(gf_binder_add(binder, &names->repeats, repeats));
    GF_TRY(gf_schema_add(binder->ctx, names->schema, name, type));
    *out = name;
    return GF_OK;
}

gf_status gf_binder_name_terms(gf_binder *binder, gf_sql_list terms, gf_named_expr **out)
{
    gf_sql_names names = {0};
    GF_TRY(GF_BINDER_NEW(binder, out, terms.count));
    for (size_t i = 0; i < terms.count; i++) {
        const gf_sql_term *term = terms.items[i];
        (*out)[i].expr = term->expr;
        GF_TRY(gf_names_claim(binder, &names, term->name, term->expr->type, &(*out)[i].name));
    }
    return GF_OK;
}
