#include "sql/statement.h"

#include <string.h>
#include <utf8proc.h>

enum {
    BYTES_BEFORE_CARET = 70,
    BYTES_AFTER_CARET = 40,
    EXCERPT_BYTES = BYTES_BEFORE_CARET + BYTES_AFTER_CARET + 8,
    /* What is left of a message when the position and the excerpt must fit after it. */
    CAUSE_BYTES = GF_MESSAGE_BYTES - 320,
};

gf_status gf_sql_list_add(gf_ctx *ctx, gf_arena *arena, gf_sql_list *list, const void *item)
{
    /* The capacity is implicit: the next power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        void **items = NULL;
        GF_TRY(GF_ARENA(ctx, arena, &items, GF_MAX(2 * list->count, 1)));
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
    return GF_OK;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static const char *character_start(const char *position, const char *limit)
{
    while (position > limit && continues_character(*position))
        position--;
    return position;
}

typedef struct {
    char text[EXCERPT_BYTES];
    size_t length;
    int width; /* in terminal cells */
} excerpt;

/* Control characters become spaces and broken UTF-8 question marks, so that the caret lines up and the
 * text cannot drive a terminal. */
static void excerpt_append(excerpt *shown, const char *from, const char *to)
{
    while (from < to) {
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t bytes = utf8proc_iterate((const utf8proc_uint8_t *)from, to - from, &point);
        if (bytes < 0)
            point = '?';
        else if (utf8proc_category(point) == UTF8PROC_CATEGORY_CC)
            point = ' ';
        shown->length += (size_t)utf8proc_encode_char(point, (utf8proc_uint8_t *)shown->text + shown->length);
        shown->width += utf8proc_charwidth(point);
        from += GF_MAX(bytes, 1);
    }
}

void gf_sql_point(gf_ctx *ctx, const gf_sql_statement *statement, const char *at)
{
    size_t line = 1, column = 1;
    const char *line_start = statement->text;
    for (const char *c = statement->text; c < at; c++) {
        column += !continues_character(*c);
        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            line++;
            column = 1;
            line_start = c + 1;
        }
    }
    const char *line_end = at + strcspn(at, "\r\n");
    const char *from = at - GF_MIN(at - line_start, BYTES_BEFORE_CARET);
    const char *to = character_start(at + GF_MIN(line_end - at, BYTES_AFTER_CARET), at);
    while (from < at && continues_character(*from))
        from++;

    excerpt shown = {0};
    excerpt_append(&shown, from, at);
    const char *cut = from > line_start ? "..." : "";
    int indent = (int)strlen(cut) + shown.width;
    excerpt_append(&shown, at, to);

    const char *cause_end = character_start(ctx->message + strnlen(ctx->message, CAUSE_BYTES), ctx->message);
    gf_ctx_set_message(ctx, "%.*s (line %zu, column %zu)\n  %s%s%s\n  %*s^", (int)(cause_end - ctx->message),
                       ctx->message, line, column, cut, shown.text, to < line_end ? "..." : "", indent, "");
}

void gf_sql_report_unknown(gf_ctx *ctx, const gf_sql_statement *statement, const char *at, const char *noun,
                           const gf_nearest *nearest)
{
    gf_ctx_set_message(ctx, "unknown %s \"%s\"", noun, nearest->wanted);
    if (nearest->best)
        gf_ctx_set_message(ctx, "%s; did you mean \"%s\"?", ctx->message, nearest->best);
    else if (*at == '"')
        gf_ctx_set_message(ctx, "%s; double quotes make a name, and single quotes a string", ctx->message);
    gf_sql_point(ctx, statement, at);
}
