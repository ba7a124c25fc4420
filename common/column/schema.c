#include "column/schema.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

static void destroy_schema(void *object)
{
    gf_schema *schema = object;
    for (size_t i = 0; i < schema->width; i++)
        gf_unref(schema->fields[i].name);
    gf_unref(schema->fields);
    gf_unref(schema->index);
}

gf_status gf_schema_new(gf_ctx *ctx, gf_schema **out)
{
    return GF_NEW(ctx, out, destroy_schema);
}

/* Case is folded, so that one index serves both kinds of search. */
static size_t first_slot(const gf_schema *schema, const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = (hash + (uint64_t)tolower((unsigned char)*name)) * 0x9e3779b97f4a7c15U;
    return (hash >> 32) & (schema->index_size - 1);
}

static size_t next_slot(const gf_schema *schema, size_t slot)
{
    return (slot + 1) & (schema->index_size - 1);
}

static void index_field(gf_schema *schema, size_t position)
{
    size_t slot = first_slot(schema, schema->fields[position].name);
    while (schema->index[slot])
        slot = next_slot(schema, slot);
    schema->index[slot] = (uint32_t)position + 1;
}

static gf_status grow_index(gf_ctx *ctx, gf_schema *schema)
{
    size_t size = GF_MAX(2 * schema->index_size, 32);
    uint32_t *index = NULL;
    GF_TRY(GF_ZEROED(ctx, &index, size));
    gf_replace(&schema->index, index);
    schema->index_size = size;
    for (size_t i = 0; i < schema->width; i++)
        index_field(schema, i);
    return GF_OK;
}

gf_status gf_schema_add(gf_ctx *ctx, gf_schema *schema, const char *name, gf_type type)
{
    if (gf_schema_find(schema, name) != GF_NOT_FOUND)
        return gf_fail(ctx, GF_INVALID, "two columns are named \"%s\"", name);
    if (2 * (schema->width + 1) > schema->index_size)
        GF_TRY(grow_index(ctx, schema));
    GF_TRY(GF_RESERVE(ctx, &schema->fields, GF_MAX(schema->width + 1, 8)));
    GF_TRY(gf_strdup(ctx, name, &schema->fields[schema->width].name));
    schema->fields[schema->width].type = type;
    index_field(schema, schema->width++);
    return GF_OK;
}

static size_t find(const gf_schema *schema, const char *name, bool ignore_case)
{
    if (schema->width == 0)
        return GF_NOT_FOUND;
    size_t similar = GF_NOT_FOUND, similar_count = 0;
    for (size_t slot = first_slot(schema, name); schema->index[slot]; slot = next_slot(schema, slot)) {
        size_t position = schema->index[slot] - 1;
        if (strcmp(schema->fields[position].name, name) == 0)
            return position;
        if (ignore_case && strcasecmp(schema->fields[position].name, name) == 0) {
            similar = position;
            similar_count++;
        }
    }
    return similar_count == 1 ? similar : GF_NOT_FOUND;
}

size_t gf_schema_find(const gf_schema *schema, const char *name)
{
    return find(schema, name, false);
}

size_t gf_schema_find_ignoring_case(const gf_schema *schema, const char *name)
{
    return find(schema, name, true);
}

gf_status gf_schema_require(gf_ctx *ctx, const gf_schema *schema, const char *name, size_t *out)
{
    *out = gf_schema_find(schema, name);
    if (*out != GF_NOT_FOUND)
        return GF_OK;
    gf_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < schema->width; i++)
        gf_nearest_offer(&nearest, schema->fields[i].name);
    if (nearest.best)
        return gf_fail(ctx, GF_INVALID, "unknown column \"%s\"; did you mean \"%s\"?", name, nearest.best);
    return gf_fail(ctx, GF_INVALID, "unknown column \"%s\"", name);
}

gf_status gf_field_require_storage(gf_ctx *ctx, const gf_field *field)
{
    if (gf_type_has_storage(field->type))
        return GF_OK;
    return gf_fail(ctx, GF_UNSUPPORTED,
                   "column \"%s\" has type %s, which is not supported; select other columns", field->name,
                   gf_type_name(field->type).text);
}
