#include "formats/unify.h"

/* The column of `unified` that a file's column joins, or GF_NOT_FOUND if it is a new one. */
static size_t find_match(const gf_schema *unified, const gf_schema *file, size_t column)
{
    size_t match = gf_schema_find_ignoring_case(unified, file->fields[column].name);
    if (match == GF_NOT_FOUND || gf_schema_find_ignoring_case(file, unified->fields[match].name) != column)
        return GF_NOT_FOUND;
    return match;
}

/* Blames the first file whose own type cannot join `field`'s, or else the last that widened the column. */
static gf_status fail_types(gf_ctx *ctx, const gf_file_schema *files, size_t file, const gf_field *field)
{
    const char *other_path = files[0].path;
    gf_type other_type = field->type, common;
    for (size_t i = 0; i < file; i++) {
        size_t column = gf_schema_find_ignoring_case(files[i].schema, field->name);
        if (column == GF_NOT_FOUND)
            continue;
        other_path = files[i].path;
        other_type = files[i].schema->fields[column].type;
        if (!gf_type_common(other_type, field->type, &common))
            break;
    }
    return gf_fail(ctx, GF_INVALID, "column \"%s\" is %s in '%s' but %s in '%s', and no type holds both",
                   field->name, gf_type_name(other_type).text, other_path, gf_type_name(field->type).text,
                   files[file].path);
}

static gf_status merge_file(gf_ctx *ctx, const gf_file_schema *files, size_t file, gf_schema *unified)
{
    const gf_schema *schema = files[file].schema;
    for (size_t i = 0; i < schema->width; i++) {
        const gf_field *field = &schema->fields[i];
        size_t match = find_match(unified, schema, i);
        if (match == GF_NOT_FOUND) {
            GF_TRY(gf_schema_add(ctx, unified, field->name, field->type));
            continue;
        }
        gf_type *type = &unified->fields[match].type;
        if (!gf_type_equal(*type, field->type) && !gf_type_common(*type, field->type, type))
            return fail_types(ctx, files, file, field);
    }
    return GF_OK;
}

/* Where some files have both `id` and `ID`, a file with only one of them would serve it as both. */
static gf_status require_unambiguous(gf_ctx *ctx, const gf_file_schema *file, const gf_schema *unified)
{
    for (size_t i = 0; i < unified->width; i++) {
        const char *wanted = unified->fields[i].name;
        size_t column = gf_schema_find_ignoring_case(file->schema, wanted);
        if (column == GF_NOT_FOUND)
            continue;
        const char *found = file->schema->fields[column].name;
        if (gf_schema_find_ignoring_case(unified, found) != i)
            return gf_fail(
                ctx, GF_INVALID,
                "column \"%s\" of '%s' is ambiguous, because other files have several columns whose "
                "names differ from it only in case, such as \"%s\"",
                found, file->path, wanted);
    }
    return GF_OK;
}

gf_status gf_unify_schemas(gf_ctx *ctx, const gf_file_schema *files, size_t count, gf_schema **out)
{
    GF_AUTO gf_schema *unified = NULL;
    GF_TRY(gf_schema_new(ctx, &unified));
    for (size_t i = 0; i < count; i++)
        GF_TRY(merge_file(ctx, files, i, unified));
    for (size_t i = 0; i < count; i++)
        GF_TRY(require_unambiguous(ctx, &files[i], unified));
    *out = GF_MOVE(unified);
    return GF_OK;
}
