/* Prefix, infix and postfix operators, by precedence climbing. */
#include "sql/parser.h"

/* PostgreSQL's order, loosest first. */
typedef enum {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MATCH,
    LEVEL_CONCAT,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_POWER,
    LEVEL_SIGN,
    LEVEL_CAST,
} level;

/* What follows the operator. */
typedef enum {
    TAKES_OPERAND,
    TAKES_CHAIN, /* any number of operands, in one flat node */
    TAKES_NOTHING,
    TAKES_TRUE,
    TAKES_FALSE,
    TAKES_RANGE,
    TAKES_LIST,
    TAKES_TYPE,
} operator_form;

typedef struct {
    const char *phrase, *function;
    level level;
    operator_form form;
    bool negated;
} operator_rule;

static const operator_rule operators[] = {
    {"OR", "or", LEVEL_OR, TAKES_CHAIN},
    {"AND", "and", LEVEL_AND, TAKES_CHAIN},
    {"IS NULL", "is_null", LEVEL_IS, TAKES_NOTHING},
    {"ISNULL", "is_null", LEVEL_IS, TAKES_NOTHING},
    {"IS NOT NULL", "is_not_null", LEVEL_IS, TAKES_NOTHING},
    {"NOTNULL", "is_not_null", LEVEL_IS, TAKES_NOTHING},
    {"IS TRUE", "coalesce", LEVEL_IS, TAKES_TRUE},
    {"IS NOT TRUE", "coalesce", LEVEL_IS, TAKES_TRUE, true},
    {"IS FALSE", "coalesce", LEVEL_IS, TAKES_FALSE},
    {"IS NOT FALSE", "coalesce", LEVEL_IS, TAKES_FALSE, true},
    {"IS NOT DISTINCT FROM", "not_distinct", LEVEL_IS},
    {"IS DISTINCT FROM", "not_distinct", LEVEL_IS, TAKES_OPERAND, true},
    {"=", "equal", LEVEL_COMPARE},
    {"==", "equal", LEVEL_COMPARE},
    {"<>", "not_equal", LEVEL_COMPARE},
    {"!=", "not_equal", LEVEL_COMPARE},
    {"<", "less", LEVEL_COMPARE},
    {"<=", "less_equal", LEVEL_COMPARE},
    {">", "greater", LEVEL_COMPARE},
    {">=", "greater_equal", LEVEL_COMPARE},
    {"BETWEEN", NULL, LEVEL_MATCH, TAKES_RANGE},
    {"NOT BETWEEN", NULL, LEVEL_MATCH, TAKES_RANGE, true},
    {"IN", "is_in", LEVEL_MATCH, TAKES_LIST},
    {"NOT IN", "is_in", LEVEL_MATCH, TAKES_LIST, true},
    {"LIKE", "like", LEVEL_MATCH},
    {"NOT LIKE", "like", LEVEL_MATCH, TAKES_OPERAND, true},
    {"||", "concat_strict", LEVEL_CONCAT},
    {"+", "add", LEVEL_ADD},
    {"-", "subtract", LEVEL_ADD},
    {"*", "multiply", LEVEL_MULTIPLY},
    {"/", "divide", LEVEL_MULTIPLY},
    {"//", "integer_divide", LEVEL_MULTIPLY},
    {"DIV", "integer_divide", LEVEL_MULTIPLY},
    {"%", "remainder", LEVEL_MULTIPLY},
    {"^", "pow", LEVEL_POWER},
    {"**", "pow", LEVEL_POWER},
    {"::", NULL, LEVEL_CAST, TAKES_TYPE},
};

static gf_status parse_above(gf_parser *parser, level floor, gf_ast_expr **out);

static gf_status parse_argument_above(gf_parser *parser, level floor, gf_ast_expr *node)
{
    gf_ast_expr *arg = NULL;
    GF_TRY(parse_above(parser, floor, &arg));
    return gf_parser_attach(parser, node, arg);
}

/* Replaces *operand with a call that has it as its first argument. */
static gf_status wrap(gf_parser *parser, const char *at, const char *function, gf_ast_expr **operand)
{
    gf_ast_expr *node = NULL;
    GF_TRY(gf_parser_node(parser, GF_AST_OPERATOR, at, function, &node));
    GF_TRY(gf_parser_attach(parser, node, *operand));
    *operand = node;
    return GF_OK;
}

static gf_status parse_negation(gf_parser *parser, const char *at, gf_ast_expr **out)
{
    GF_TRY(parse_above(parser, LEVEL_SIGN, out));
    gf_ast_expr *operand = *out;
    if (operand->kind == GF_AST_INTERVAL) {
        operand->months = -operand->months;
        operand->value.i = -operand->value.i;
        return GF_OK;
    }
    if (operand->kind != GF_AST_NUMBER || operand->name[0] == '-')
        return wrap(parser, at, "negate", out);
    /* The sign joins the literal, so that it stays untyped and the lowest int64 can be written. */
    char *negative = NULL;
    GF_TRY(gf_arena_printf(parser->ctx, parser->statement->arena, &negative, "-%s", operand->name));
    return gf_parser_node(parser, GF_AST_NUMBER, at, negative, out);
}

static gf_status parse_prefixed(gf_parser *parser, gf_ast_expr **out)
{
    const char *at = gf_parser_peek(parser, 0)->at;
    if (gf_parser_accept(parser, "NOT")) {
        GF_TRY(parse_above(parser, LEVEL_NOT, out));
        return wrap(parser, at, "not", out);
    }
    if (gf_parser_accept(parser, "-"))
        return parse_negation(parser, at, out);
    if (gf_parser_accept(parser, "+"))
        return parse_above(parser, LEVEL_SIGN, out);
    return gf_parse_operand(parser, out);
}

static gf_status parse_list(gf_parser *parser, gf_ast_expr *node)
{
    if (gf_parser_sees_query(parser))
        return gf_parser_unexpected(parser, "a list");
    GF_TRY(gf_parser_expect(parser, "("));
    do {
        GF_TRY(gf_parse_argument(parser, node));
    } while (gf_parser_accept(parser, ",") && !gf_parser_sees(parser, ")"));
    return gf_parser_expect(parser, ")");
}

/* coalesce(x, FALSE) or coalesce(NOT x, FALSE). A comparison with TRUE would accept numbers, and mean 1. */
static gf_status finish_truth_test(gf_parser *parser, gf_ast_expr *node, bool truth)
{
    gf_ast_expr *otherwise = NULL;
    if (!truth)
        GF_TRY(wrap(parser, node->at, "not", (gf_ast_expr **)&node->args.items[0]));
    GF_TRY(gf_parser_node(parser, GF_AST_CONSTANT, node->at, NULL, &otherwise));
    otherwise->type = GF_TYPE(BOOL);
    return gf_parser_attach(parser, node, otherwise);
}

/* `node` holds the left operand, and the operator has been taken. */
static gf_status parse_right_side(gf_parser *parser, const operator_rule *rule, gf_ast_expr *node)
{
    switch (rule->form) {
    case TAKES_OPERAND:
        node->symbol = rule->phrase;
        return parse_argument_above(parser, rule->level, node);
    case TAKES_CHAIN:
        node->symbol = rule->phrase;
        do {
            GF_TRY(parse_argument_above(parser, rule->level, node));
        } while (gf_parser_accept(parser, rule->phrase));
        return GF_OK;
    case TAKES_TRUE:
    case TAKES_FALSE:
        return finish_truth_test(parser, node, rule->form == TAKES_TRUE);
    case TAKES_RANGE:
        node->kind = GF_AST_BETWEEN;
        GF_TRY(parse_argument_above(parser, rule->level, node));
        GF_TRY(gf_parser_expect(parser, "AND"));
        return parse_argument_above(parser, rule->level, node);
    case TAKES_LIST:
        return parse_list(parser, node);
    case TAKES_TYPE:
        node->kind = GF_AST_CAST;
        return gf_parse_type(parser, &node->type);
    case TAKES_NOTHING:
        break;
    }
    return GF_OK;
}

static const operator_rule *accept_operator(gf_parser *parser, level floor)
{
    for (size_t i = 0; i < GF_COUNT(operators); i++)
        if (operators[i].level > floor && gf_parser_accept(parser, operators[i].phrase))
            return &operators[i];
    return NULL;
}

static void set_span(const gf_parser *parser, gf_ast_expr *node, const char *start)
{
    const gf_token *last = parser->tokens.items[parser->next - 1];
    node->start = start;
    node->end = last->end;
}

/* An expression whose operators all bind more tightly than `floor`. */
static gf_status parse_above(gf_parser *parser, level floor, gf_ast_expr **out)
{
    const char *start = gf_parser_peek(parser, 0)->at;
    GF_TRY(gf_parser_descend(parser));
    GF_TRY(parse_prefixed(parser, out));
    for (level previous = 0;;) {
        set_span(parser, *out, start);
        const char *at = gf_parser_peek(parser, 0)->at;
        const operator_rule *rule = accept_operator(parser, floor);
        if (!rule)
            break;
        if (rule->level == LEVEL_COMPARE && previous == LEVEL_COMPARE)
            return gf_parser_fail(parser, at, GF_INVALID,
                                  "comparisons cannot be chained; use AND, BETWEEN or parentheses");
        previous = rule->level;
        GF_TRY(wrap(parser, at, rule->function, out));
        GF_TRY(parse_right_side(parser, rule, *out));
        if (rule->negated)
            GF_TRY(wrap(parser, at, "not", out));
    }
    gf_parser_ascend(parser);
    return GF_OK;
}

gf_status gf_parse_expr(gf_parser *parser, gf_ast_expr **out)
{
    return parse_above(parser, 0, out);
}

gf_status gf_parse_argument(gf_parser *parser, gf_ast_expr *node)
{
    return parse_argument_above(parser, 0, node);
}
