/* Names of types, and interval literals. */
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "sql/parser.h"

/* A phrase comes before any shorter one that it starts with. */
static const struct {
    const char *phrase;
    gf_type type;
} type_names[] = {
    {"BOOLEAN", {GF_TYPE_BOOL}},
    {"BOOL", {GF_TYPE_BOOL}},
    {"TINYINT", {GF_TYPE_INT8}},
    {"SMALLINT", {GF_TYPE_INT16}},
    {"INT16", {GF_TYPE_INT16}},
    {"INTEGER", {GF_TYPE_INT32}},
    {"INT", {GF_TYPE_INT32}},
    {"INT4", {GF_TYPE_INT32}},
    {"INT32", {GF_TYPE_INT32}},
    {"BIGINT", {GF_TYPE_INT64}},
    {"LONG", {GF_TYPE_INT64}},
    {"INT8", {GF_TYPE_INT64}}, /* SQL counts bytes here */
    {"INT64", {GF_TYPE_INT64}},
    {"UTINYINT", {GF_TYPE_UINT8}},
    {"USMALLINT", {GF_TYPE_UINT16}},
    {"UINTEGER", {GF_TYPE_UINT32}},
    {"UBIGINT", {GF_TYPE_UINT64}},
    {"REAL", {GF_TYPE_FLOAT32}},
    {"FLOAT", {GF_TYPE_FLOAT32}},
    {"FLOAT4", {GF_TYPE_FLOAT32}},
    {"DOUBLE PRECISION", {GF_TYPE_FLOAT64}},
    {"DOUBLE", {GF_TYPE_FLOAT64}},
    {"FLOAT8", {GF_TYPE_FLOAT64}},
    {"VARCHAR", {GF_TYPE_STRING}},
    {"TEXT", {GF_TYPE_STRING}},
    {"STRING", {GF_TYPE_STRING}},
    {"BLOB", {GF_TYPE_BINARY}},
    {"BINARY", {GF_TYPE_BINARY}},
    {"DATE", {GF_TYPE_DATE}},
    {"TIME", {GF_TYPE_TIME, GF_UNIT_MICRO}},
    {"TIMESTAMP WITH TIME ZONE", {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO, "UTC"}},
    {"TIMESTAMPTZ", {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO, "UTC"}},
    {"TIMESTAMP WITHOUT TIME ZONE", {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO}},
    {"TIMESTAMP", {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO}},
    {"DATETIME", {GF_TYPE_TIMESTAMP, GF_UNIT_MICRO}},
    {"TIMESTAMP_MS", {GF_TYPE_TIMESTAMP, GF_UNIT_MILLI}},
    {"TIMESTAMP_NS", {GF_TYPE_TIMESTAMP, GF_UNIT_NANO}},
};

static const char *const unsupported_types[] = {"DECIMAL", "NUMERIC", "HUGEINT", "INTERVAL", "UUID",
                                                "JSON",    "ARRAY",   "STRUCT",  "MAP"};

static gf_status refuse_type(gf_parser *parser)
{
    const gf_token *token = gf_parser_peek(parser, 0);
    if (token->kind != GF_TOKEN_WORD)
        return gf_parser_unexpected(parser, "a type");
    for (size_t i = 0; i < GF_COUNT(unsupported_types); i++)
        if (gf_parser_sees(parser, unsupported_types[i]))
            return gf_parser_fail(parser, token->at, GF_UNSUPPORTED, "the type %s is not supported",
                                  unsupported_types[i]);
    gf_nearest nearest = {.wanted = token->text};
    for (size_t i = 0; i < GF_COUNT(type_names); i++)
        gf_nearest_offer(&nearest, type_names[i].phrase);
    return gf_sql_unknown(parser->ctx, parser->statement, token->at, "type", &nearest);
}

gf_status gf_parse_type(gf_parser *parser, gf_type *out)
{
    size_t i = 0;
    while (i < GF_COUNT(type_names) && !gf_parser_accept(parser, type_names[i].phrase))
        i++;
    if (i == GF_COUNT(type_names))
        return refuse_type(parser);
    if (gf_parser_sees(parser, "("))
        return gf_parser_fail(parser, gf_parser_peek(parser, 0)->at, GF_UNSUPPORTED,
                              "a length or precision after %s is not supported", type_names[i].phrase);
    *out = type_names[i].type;
    return GF_OK;
}

#define SECOND_US INT64_C(1000000)

typedef struct {
    const char *name;
    int64_t months, microseconds;
} interval_unit;

static const interval_unit interval_units[] = {
    {"year", 12, 0},
    {"quarter", 3, 0},
    {"month", 1, 0},
    {"week", 0, SECOND_US * 86400 * 7},
    {"day", 0, SECOND_US * 86400},
    {"hour", 0, SECOND_US * 3600},
    {"minute", 0, SECOND_US * 60},
    {"min", 0, SECOND_US * 60},
    {"second", 0, SECOND_US},
    {"sec", 0, SECOND_US},
    {"millisecond", 0, 1000},
    {"microsecond", 0, 1},
};

/* Singular or plural. */
static const interval_unit *find_unit(const char *word, size_t length)
{
    if (length > 0 && (word[length - 1] == 's' || word[length - 1] == 'S'))
        length--;
    for (size_t i = 0; i < GF_COUNT(interval_units); i++)
        if (strlen(interval_units[i].name) == length && !strncasecmp(word, interval_units[i].name, length))
            return &interval_units[i];
    return NULL;
}

/* The lowest value is refused too, so that an interval can always be negated. */
static bool add_scaled(int64_t *total, int64_t amount, int64_t scale)
{
    int64_t product = 0;
    return !__builtin_mul_overflow(amount, scale, &product) &&
           !__builtin_add_overflow(*total, product, total) && *total != INT64_MIN;
}

/* Pairs of a whole number and a unit. */
static gf_status read_interval(gf_parser *parser, const char *text, gf_ast_expr *node)
{
    do {
        char *word = NULL;
        errno = 0;
        int64_t amount = strtoll(text, &word, 10);
        bool has_amount = word != text;
        word += strspn(word, " ");
        size_t length = strcspn(word, " ");
        const interval_unit *unit = find_unit(word, length);
        if (!has_amount || !unit)
            return gf_parser_fail(parser, node->at, GF_INVALID,
                                  "an interval is whole numbers of units from years to microseconds, as in "
                                  "INTERVAL 90 MINUTE or INTERVAL '1 day 12 hours'");
        if (errno || !add_scaled(&node->months, amount, unit->months) ||
            !add_scaled(&node->value.i, amount, unit->microseconds))
            return gf_parser_fail(parser, node->at, GF_INVALID, "the interval is too long");
        text = word + length + strspn(word + length, " ");
    } while (*text);
    return GF_OK;
}

gf_status gf_parse_interval(gf_parser *parser, gf_ast_expr *node)
{
    if (gf_parser_sees(parser, "("))
        return gf_parser_fail(parser, node->at, GF_UNSUPPORTED, "a computed INTERVAL is not supported");
    const char *sign = gf_parser_accept(parser, "-") ? "-" : "";
    const char *amount = gf_parser_take(parser)->text;
    const gf_token *unit = gf_parser_peek(parser, 0);
    bool has_unit = unit->kind == GF_TOKEN_WORD && find_unit(unit->text, strlen(unit->text));
    if (has_unit)
        gf_parser_take(parser);

    char *text = NULL;
    GF_TRY(gf_arena_printf(parser->ctx, parser->statement->arena, &text, "%s%s %s", sign, amount,
                           has_unit ? unit->text : ""));
    return read_interval(parser, text, node);
}
