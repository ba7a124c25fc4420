#include "stages/column_list.h"

static void destroy_list(void *object)
{
    gf_column_list *list = object;
    for (size_t i = 0; i < list->count; i++)
        gf_unref(list->columns[i].expr);
    gf_unref(list->columns);
}

gf_status gf_column_list_new(gf_ctx *ctx, gf_column_list **out)
{
    return GF_NEW(ctx, out, destroy_list);
}

gf_status gf_column_list_add(gf_ctx *ctx, gf_column_list *list, const char *name, const gf_expr *expr)
{
    GF_TRY(GF_RESERVE(ctx, &list->columns, list->count + 1));
    list->columns[list->count++] = (gf_named_expr){name, gf_ref(expr)};
    return GF_OK;
}

gf_status gf_column_list_add_fields(gf_ctx *ctx, gf_column_list *list, const gf_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        GF_AUTO gf_expr *column = NULL;
        GF_TRY(gf_expr_column(ctx, fields[i].name, fields[i].type, &column));
        GF_TRY(gf_column_list_add(ctx, list, column->name, column));
    }
    return GF_OK;
}
