/* Expressions and plans as text for people. The text is bounded: a shared subtree would otherwise be
 * written once a use, which can be exponentially often. */
#include <inttypes.h>

#include "base/memo.h"
#include "functions/cast.h"
#include "functions/function.h"
#include "plan/plan.h"
#include "plan/source.h"

enum { MAX_EXPR_BYTES = 400, MAX_QUOTED_BYTES = 256, MAX_LISTED_ITEMS = 24 };

typedef struct {
    gf_text *text;
    size_t end; /* the length at which to stop */
} expr_printer;

static gf_status put(gf_ctx *ctx, gf_text *text, const char *words)
{
    return gf_text_append(ctx, text, words, strlen(words));
}

/* Cuts whatever lies beyond `end`, between characters. */
static gf_status elide(gf_ctx *ctx, gf_text *text, size_t end)
{
    if (text->length <= end)
        return GF_OK;
    for (int i = 0; i < 3 && (text->data[end] & 0xc0) == 0x80; i++)
        end--;
    text->length = end;
    return put(ctx, text, "...");
}

/* Control characters are escaped, so that a node stays on one line and cannot drive a terminal. */
static gf_status put_quoted(gf_ctx *ctx, gf_text *text, char quote, const char *bytes, size_t length)
{
    size_t end = text->length + MAX_QUOTED_BYTES;
    GF_TRY(gf_text_append(ctx, text, &quote, 1));
    for (size_t i = 0; i < length && text->length <= end; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte < ' ' || byte == 0x7f)
            GF_TRY(gf_text_printf(ctx, text, "\\x%02x", byte));
        else
            GF_TRY(gf_text_append(ctx, text, (char[]){bytes[i], quote}, bytes[i] == quote ? 2 : 1));
    }
    GF_TRY(elide(ctx, text, end));
    return gf_text_append(ctx, text, &quote, 1);
}

static gf_status put_name(gf_ctx *ctx, gf_text *text, const char *name)
{
    size_t length = strlen(name);
    size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    bool starts_with_letter = name[0] > '9';
    if (plain == length && starts_with_letter && length <= MAX_QUOTED_BYTES)
        return put(ctx, text, name);
    return put_quoted(ctx, text, '"', name, length);
}

static gf_status put_literal(gf_ctx *ctx, gf_text *text, const gf_expr *literal)
{
    const gf_value *value = &literal->value;
    if (value->is_null)
        return put(ctx, text, "NULL");
    if (literal->type.id == GF_TYPE_STRING)
        return put_quoted(ctx, text, '\'', gf_string_data(&value->s), value->s.length);
    if (literal->type.id == GF_TYPE_BOOL || gf_type_is_numeric(literal->type))
        return gf_value_format(ctx, literal->type, *value, text);

    GF_AUTO_TEXT gf_text spelled = {0};
    GF_TRY(gf_value_format(ctx, literal->type, *value, &spelled));
    GF_TRY(gf_text_printf(ctx, text, "%s ", gf_type_name(literal->type).text));
    return put_quoted(ctx, text, '\'', spelled.data, spelled.length);
}

/* An operand is put in parentheses unless it binds tighter than its operator. */
typedef enum { BINDS_JUNCTION, BINDS_NOT, BINDS_COMPARISON, BINDS_OPERATOR, BINDS_ATOM } binding_strength;

static binding_strength strength_of(const gf_expr *expr)
{
    if (expr->kind != GF_EXPR_CALL)
        return BINDS_ATOM;
    switch (expr->function->role) {
    case GF_ROLE_NONE:
        return expr->function->symbol ? BINDS_OPERATOR : BINDS_ATOM;
    case GF_ROLE_CAST:
        return BINDS_ATOM;
    case GF_ROLE_AND:
    case GF_ROLE_OR:
        return BINDS_JUNCTION;
    case GF_ROLE_NOT:
        return BINDS_NOT;
    default:
        return BINDS_COMPARISON;
    }
}

static gf_status put_expr(gf_ctx *ctx, const expr_printer *printer, const gf_expr *expr);

static gf_status put_operand(gf_ctx *ctx, const expr_printer *printer, const gf_expr *call, size_t index)
{
    const gf_expr *operand = call->args[index];
    if (strength_of(operand) > strength_of(call))
        return put_expr(ctx, printer, operand);
    GF_TRY(put(ctx, printer->text, "("));
    GF_TRY(put_expr(ctx, printer, operand));
    return put(ctx, printer->text, ")");
}

static gf_status put_arguments(gf_ctx *ctx, const expr_printer *printer, const gf_expr *call, size_t first)
{
    GF_TRY(put(ctx, printer->text, "("));
    if (call->arg_count == 0 && gf_function_reduces(call->function))
        GF_TRY(put(ctx, printer->text, "*"));
    for (size_t i = first; i < call->arg_count && printer->text->length <= printer->end; i++) {
        GF_TRY(put(ctx, printer->text, i > first ? ", " : ""));
        GF_TRY(put_expr(ctx, printer, call->args[i]));
    }
    if (call->function->role == GF_ROLE_CAST)
        GF_TRY(gf_text_printf(ctx, printer->text, " AS %s", gf_type_name(call->type).text));
    return put(ctx, printer->text, ")");
}

static gf_status put_operator(gf_ctx *ctx, const expr_printer *printer, const gf_expr *call,
                              const char *symbol)
{
    if (call->arg_count == 1)
        GF_TRY(put(ctx, printer->text, symbol));
    for (size_t i = 0; i < call->arg_count && printer->text->length <= printer->end; i++) {
        if (i > 0)
            GF_TRY(gf_text_printf(ctx, printer->text, " %s ", symbol));
        GF_TRY(put_operand(ctx, printer, call, i));
    }
    return GF_OK;
}

static gf_status put_call(gf_ctx *ctx, const expr_printer *printer, const gf_expr *call)
{
    const gf_function *function = call->function;
    switch (function->role) {
    case GF_ROLE_AND:
    case GF_ROLE_OR:
        return put_operator(ctx, printer, call, function->role == GF_ROLE_AND ? "AND" : "OR");
    case GF_ROLE_NOT:
        return put_operator(ctx, printer, call, "NOT ");
    case GF_ROLE_IS_NULL:
    case GF_ROLE_IS_NOT_NULL:
        GF_TRY(put_operand(ctx, printer, call, 0));
        return put(ctx, printer->text, function->role == GF_ROLE_IS_NULL ? " IS NULL" : " IS NOT NULL");
    case GF_ROLE_IS_IN:
        GF_TRY(put_operand(ctx, printer, call, 0));
        GF_TRY(put(ctx, printer->text, " IN "));
        return put_arguments(ctx, printer, call, 1);
    default:
        if (function->symbol)
            return put_operator(ctx, printer, call, function->symbol);
        GF_TRY(put(ctx, printer->text, function->name));
        return put_arguments(ctx, printer, call, 0);
    }
}

static gf_status put_expr(gf_ctx *ctx, const expr_printer *printer, const gf_expr *expr)
{
    switch (expr->kind) {
    case GF_EXPR_COLUMN:
        return put_name(ctx, printer->text, expr->name);
    case GF_EXPR_LITERAL:
        return put_literal(ctx, printer->text, expr);
    case GF_EXPR_CALL:
        return put_call(ctx, printer, expr);
    default:
        return put(ctx, printer->text, "#ordinal");
    }
}

gf_status gf_expr_format(gf_ctx *ctx, const gf_expr *expr, gf_text *text)
{
    expr_printer printer = {text, text->length + MAX_EXPR_BYTES};
    GF_TRY(put_expr(ctx, &printer, expr));
    return elide(ctx, text, printer.end);
}

typedef gf_status (*item_printer)(gf_ctx *ctx, const gf_plan *plan, size_t index, gf_text *text);

/* Items `first` up to `end`, after `lead`; nothing at all if there are none. */
static gf_status put_list(gf_ctx *ctx, const gf_plan *plan, const char *lead, item_printer put_item,
                          size_t first, size_t end, gf_text *text)
{
    size_t listed_end = GF_MIN(end, first + MAX_LISTED_ITEMS);
    for (size_t i = first; i < listed_end; i++) {
        GF_TRY(put(ctx, text, i == first ? lead : ", "));
        GF_TRY(put_item(ctx, plan, i, text));
    }
    return listed_end < end ? gf_text_printf(ctx, text, " and %zu more", end - listed_end) : GF_OK;
}

static gf_status put_pattern(gf_ctx *ctx, const gf_plan *scan, size_t index, gf_text *text)
{
    const char *pattern = ((const gf_listing *)scan->source)->patterns[index];
    return put_quoted(ctx, text, '\'', pattern, strlen(pattern));
}

static gf_status put_field(gf_ctx *ctx, const gf_plan *plan, size_t index, gf_text *text)
{
    return put_name(ctx, text, plan->schema->fields[index].name);
}

static gf_status put_plain_expr(gf_ctx *ctx, const gf_plan *plan, size_t index, gf_text *text)
{
    return gf_expr_format(ctx, plan->exprs[index], text);
}

static gf_status put_named_expr(gf_ctx *ctx, const gf_plan *plan, size_t index, gf_text *text)
{
    const char *name = plan->schema->fields[index].name;
    size_t start = text->length;
    const gf_expr *expr = plan->exprs[index];
    GF_TRY(gf_expr_format(ctx, expr, text));
    if (strcmp(name, expr->kind == GF_EXPR_COLUMN ? expr->name : text->data + start) == 0)
        return GF_OK;
    GF_TRY(put(ctx, text, " AS "));
    return put_name(ctx, text, name);
}

static gf_status put_key_pair(gf_ctx *ctx, const gf_plan *join, size_t index, gf_text *text)
{
    GF_TRY(gf_expr_format(ctx, join->exprs[index], text));
    GF_TRY(put(ctx, text, " = "));
    return gf_expr_format(ctx, join->exprs[join->key_count + index], text);
}

static gf_status put_sort_key(gf_ctx *ctx, const gf_plan *sort, size_t index, gf_text *text)
{
    gf_sort_order order = sort->orders[index];
    GF_TRY(gf_expr_format(ctx, sort->exprs[index], text));
    GF_TRY(put(ctx, text, order.descending ? " DESC" : ""));
    return put(ctx, text, order.nulls_first ? " NULLS FIRST" : "");
}

static gf_status put_limit(gf_ctx *ctx, const gf_plan *plan, gf_text *text)
{
    return plan->limit == GF_NO_LIMIT ? GF_OK : gf_text_printf(ctx, text, " limit %" PRIu64, plan->limit);
}

static gf_status put_source(gf_ctx *ctx, const gf_plan *plan, gf_text *text)
{
    GF_TRY(put(ctx, text, plan->kind == GF_PLAN_SCAN ? "Scan" : "Frame"));
    if (plan->kind == GF_PLAN_SCAN && plan->source) {
        const gf_listing *listing = plan->source;
        GF_TRY(put_list(ctx, plan, " ", put_pattern, 0, listing->pattern_count, text));
    }
    GF_TRY(put(ctx, text, " ["));
    GF_TRY(put_list(ctx, plan, "", put_field, 0, plan->schema->width, text));
    GF_TRY(put(ctx, text, "]"));
    return put_list(ctx, plan, " pruned by ", put_plain_expr, 0, plan->expr_count, text);
}

gf_status gf_plan_format_node(gf_ctx *ctx, const gf_plan *plan, gf_text *text)
{
    switch (plan->kind) {
    case GF_PLAN_SCAN:
    case GF_PLAN_FRAME:
        return put_source(ctx, plan, text);
    case GF_PLAN_FILTER:
        return put_list(ctx, plan, "Filter ", put_plain_expr, 0, 1, text);
    case GF_PLAN_PROJECT:
        GF_TRY(put(ctx, text, plan->expr_count ? "Project" : "Project no columns"));
        return put_list(ctx, plan, " ", put_named_expr, 0, plan->expr_count, text);
    case GF_PLAN_AGGREGATE:
        GF_TRY(put(ctx, text, "Aggregate"));
        GF_TRY(put_list(ctx, plan, " ", put_named_expr, plan->key_count, plan->expr_count, text));
        return put_list(ctx, plan, " by ", put_named_expr, 0, plan->key_count, text);
    case GF_PLAN_JOIN:
        GF_TRY(put(ctx, text, plan->join == GF_JOIN_LEFT ? "Left join" : "Inner join"));
        return put_list(ctx, plan, " on ", put_key_pair, 0, plan->key_count, text);
    case GF_PLAN_SORT:
        GF_TRY(put(ctx, text, "Sort"));
        GF_TRY(put_list(ctx, plan, " by ", put_sort_key, 0, plan->expr_count, text));
        return put_limit(ctx, plan, text);
    case GF_PLAN_SLICE:
        GF_TRY(gf_text_printf(ctx, text, "Slice offset %" PRId64, plan->offset));
        return put_limit(ctx, plan, text);
    default:
        return put(ctx, text, "One row");
    }
}

static gf_status put_tree(gf_ctx *ctx, const gf_plan *plan, int level, gf_memo *seen, gf_text *text)
{
    GF_TRY(gf_text_printf(ctx, text, "%*s", 2 * level, ""));
    GF_TRY(gf_plan_format_node(ctx, plan, text));
    if (plan->input_count > 0 && gf_memo_get(seen, (uintptr_t)plan))
        return put(ctx, text, " (inputs as above)\n");
    GF_TRY(put(ctx, text, "\n"));
    if (plan->input_count > 0)
        GF_TRY(gf_memo_put(ctx, seen, (uintptr_t)plan, (void *)plan));
    for (size_t i = 0; i < plan->input_count; i++)
        GF_TRY(put_tree(ctx, plan->inputs[i], level + 1, seen, text));
    return GF_OK;
}

gf_status gf_plan_format(gf_ctx *ctx, const gf_plan *plan, gf_text *text)
{
    __attribute__((cleanup(gf_memo_free))) gf_memo seen = {0};
    return put_tree(ctx, plan, 0, &seen, text);
}
