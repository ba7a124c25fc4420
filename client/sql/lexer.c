#include "sql/lexer.h"

#include <string.h>
#include <utf8proc.h>

#define DIGITS "0123456789"

enum { BYTE_ORDER_MARK = 0xFEFF, ZERO_WIDTH_SPACE = 0x200B, MAX_CHARACTER_BYTES = 4 };

typedef struct {
    utf8proc_int32_t point; /* negative if the bytes are not UTF-8 */
    int bytes;
} character;

static character character_at(const char *text)
{
    character found = {(unsigned char)*text, 1};
    if (found.point >= 0x80) {
        utf8proc_ssize_t available = (utf8proc_ssize_t)strnlen(text, MAX_CHARACTER_BYTES);
        found.bytes = (int)utf8proc_iterate((const utf8proc_uint8_t *)text, available, &found.point);
    }
    return found.bytes < 0 ? (character){-1, 1} : found;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Includes the spaces that editors and web pages slip into copied text. */
static bool is_space(utf8proc_int32_t point)
{
    utf8proc_category_t category = utf8proc_category(point);
    return (point >= '\t' && point <= '\r') || point == BYTE_ORDER_MARK || point == ZERO_WIDTH_SPACE ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

/* Letters, marks and digits of any script. */
static bool is_word_character(utf8proc_int32_t point)
{
    utf8proc_category_t category = utf8proc_category(point);
    return point == '_' || (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO);
}

static gf_status require_utf8(gf_ctx *ctx, const gf_sql_statement *statement)
{
    for (const char *c = statement->text; *c;) {
        character next = character_at(c);
        if (next.point < 0)
            return gf_sql_fail(ctx, statement, c, GF_INVALID,
                               "the query is not valid UTF-8 (byte 0x%02X); save it in that encoding",
                               (unsigned char)*c);
        c += next.bytes;
    }
    return GF_OK;
}

/* NULL if it never ends. Comments nest, as the standard says. */
static const char *block_comment_end(const char *c)
{
    size_t open = 0;
    while (*c) {
        bool opens = !strncmp(c, "/*", 2), closes = !strncmp(c, "*/", 2);
        c += opens || closes ? 2 : 1;
        open += opens;
        if (closes && --open == 0)
            return c;
    }
    return NULL;
}

static gf_status skip_blanks(gf_ctx *ctx, const gf_sql_statement *statement, const char **position)
{
    for (;;) {
        const char *c = *position;
        character next = character_at(c);
        if (is_space(next.point)) {
            *position = c + next.bytes;
        } else if (!strncmp(c, "--", 2)) {
            *position = c + strcspn(c, "\r\n");
        } else if (!strncmp(c, "/*", 2)) {
            const char *end = block_comment_end(c);
            if (!end)
                return gf_sql_fail(ctx, statement, c, GF_INVALID, "this comment is never closed");
            *position = end;
        } else {
            return GF_OK;
        }
    }
}

static const char *word_end(const char *c)
{
    for (character next = character_at(c); is_word_character(next.point); next = character_at(c))
        c += next.bytes;
    return c;
}

static const char *number_end(const char *c)
{
    c += strspn(c, DIGITS);
    if (*c == '.')
        c += 1 + strspn(c + 1, DIGITS);
    if (*c != 'e' && *c != 'E')
        return c;
    const char *exponent = c + 1 + (c[1] == '+' || c[1] == '-');
    return is_digit(*exponent) ? exponent + strspn(exponent, DIGITS) : c;
}

static size_t symbol_length(const char *c)
{
    static const char *const long_symbols[] = {
        "<=>", "<=", ">=", "<>", "!=", "==", "||", "::", "//", "**", "<<", ">>", "->", "=>", ":="};
    for (size_t i = 0; i < GF_COUNT(long_symbols); i++)
        if (!strncmp(c, long_symbols[i], strlen(long_symbols[i])))
            return strlen(long_symbols[i]);
    return strchr("()[]{},.;:+-*/%^<>=&|~?$", *c) != NULL;
}

/* A doubled quote stands for one. */
static gf_status scan_quoted(gf_ctx *ctx, const gf_sql_statement *statement, gf_token *token)
{
    char quote = *token->at;
    const char *close = strchr(token->at + 1, quote);
    while (close && close[1] == quote)
        close = strchr(close + 2, quote);
    if (!close)
        return gf_sql_fail(ctx, statement, token->at, GF_INVALID, "this %c quote is never closed", quote);
    token->kind = quote == '\'' ? GF_TOKEN_STRING : GF_TOKEN_QUOTED;
    token->end = close + 1;
    if (token->kind == GF_TOKEN_QUOTED && close == token->at + 1)
        return gf_sql_fail(ctx, statement, token->at, GF_INVALID,
                           "a quoted name cannot be empty; the empty string is ''");

    char *text = NULL;
    GF_TRY(gf_arena_bytes(ctx, statement->arena, (size_t)(close - token->at), &text));
    token->text = text;
    for (const char *c = token->at + 1; c < close; c += 1 + (*c == quote))
        *text++ = *c;
    *text = '\0';
    return GF_OK;
}

static gf_status refuse_character(gf_ctx *ctx, const gf_sql_statement *statement, const char *at)
{
    enum { MINUS_SIGN = 0x2212 };
    character found = character_at(at);
    utf8proc_category_t category = utf8proc_category(found.point);
    const char *advice = "";
    if (category == UTF8PROC_CATEGORY_PI || category == UTF8PROC_CATEGORY_PF)
        advice = ", a curly quote; use straight quotes: ' for strings and \" for names";
    else if (category == UTF8PROC_CATEGORY_PD || found.point == MINUS_SIGN)
        advice = ", a typographic dash; use -";
    return gf_sql_fail(ctx, statement, at, GF_INVALID, "unexpected character U+%04X%s", (unsigned)found.point,
                       advice);
}

static gf_status scan_token(gf_ctx *ctx, const gf_sql_statement *statement, gf_token *token)
{
    const char *c = token->at;
    if (*c == '\'' || *c == '"' || *c == '`')
        return scan_quoted(ctx, statement, token);

    if (*c == '\0') {
        *token = (gf_token){GF_TOKEN_END, .at = c, .end = c};
    } else if (is_digit(*c) || (*c == '.' && is_digit(c[1]))) {
        *token = (gf_token){GF_TOKEN_NUMBER, .at = c, .end = number_end(c)};
        /* Otherwise 0x1F, 1_000 and 1L would be numbers with aliases. */
        if (word_end(token->end) != token->end)
            return gf_sql_fail(ctx, statement, c, GF_INVALID,
                               "malformed number; a name that starts with a digit needs double quotes");
    } else if (word_end(c) != c) {
        *token = (gf_token){GF_TOKEN_WORD, .at = c, .end = word_end(c)};
    } else if (symbol_length(c) > 0) {
        *token = (gf_token){GF_TOKEN_SYMBOL, .at = c, .end = c + symbol_length(c)};
    } else {
        return refuse_character(ctx, statement, c);
    }
    char *text = NULL;
    GF_TRY(gf_arena_strndup(ctx, statement->arena, c, (size_t)(token->end - c), &text));
    token->text = text;
    return GF_OK;
}

gf_status gf_sql_tokenize(gf_ctx *ctx, const gf_sql_statement *statement, gf_sql_list *out)
{
    GF_TRY(require_utf8(ctx, statement));
    gf_sql_list tokens = {0};
    const char *previous_end = statement->text;
    for (;;) {
        gf_token *token = NULL;
        GF_TRY(GF_ARENA_ZEROED(ctx, statement->arena, &token, 1));
        token->at = previous_end;
        GF_TRY(skip_blanks(ctx, statement, &token->at));
        GF_TRY(scan_token(ctx, statement, token));
        GF_TRY(gf_sql_list_add(ctx, statement->arena, &tokens, token));
        if (token->kind == GF_TOKEN_END) {
            /* An error at the end should show the last line of SQL, not a blank one after it. */
            token->at = token->end = previous_end;
            *out = tokens;
            return GF_OK;
        }
        previous_end = token->end;
    }
}
