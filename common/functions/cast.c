#include "functions/cast.h"

#include "functions/calendar.h"
#include "functions/cast_loops.h"
#include "functions/convert.h"
#include "functions/kernel.h"

/* Of a value that an error quotes. */
enum { MAX_QUOTED_BYTES = 200 };

typedef struct {
    gf_type from, to;
    bool strict;
} conversion;

gf_status gf_cast_check(gf_ctx *ctx, gf_type from, gf_type to)
{
    if (!gf_type_has_storage(from) || !gf_type_has_storage(to))
        return gf_fail(ctx, GF_UNSUPPORTED, "a cast from %s to %s is not supported", gf_type_name(from).text,
                       gf_type_name(to).text);
    if (!gf_can_convert(from, to))
        return gf_fail(ctx, GF_INVALID, "cannot cast %s to %s", gf_type_name(from).text,
                       gf_type_name(to).text);
    /* From one zone to another, the instant stays the same. Anything else needs the zone's rules. */
    if (from.id == GF_TYPE_NULL || (from.zone[0] && (to.zone[0] || to.id == GF_TYPE_STRING)))
        return GF_OK;
    GF_TRY(gf_type_require_utc(ctx, from));
    return gf_type_require_utc(ctx, to);
}

static bool keeps_bits(gf_type from, gf_type to)
{
    return (from.id == to.id && from.unit == to.unit) ||
           (from.id == GF_TYPE_STRING && to.id == GF_TYPE_BINARY);
}

static gf_status store_string(gf_ctx *ctx, gf_arena *scratch, const char *text, size_t length, gf_string *out)
{
    if (length > GF_STRING_INLINE_BYTES) {
        GF_TRY(gf_string_check_length(ctx, length));
        char *copy;
        GF_TRY(gf_arena_bytes(ctx, scratch, length, &copy));
        text = memcpy(copy, text, length);
    }
    *out = gf_string_of(text, length);
    return GF_OK;
}

enum { PRINTED_ROWS = 128 };

/* gf_string_of without its branches and variable-length copy, for text that may be read past its end. */
GF_INLINE void view_padded_text(const char *text, size_t length, gf_string *out)
{
    uint32_t head;
    uint64_t tail;
    memcpy(&head, text, sizeof head);
    memcpy(&tail, text + sizeof head, sizeof tail);
    size_t head_bytes = GF_MIN(length, sizeof head), tail_bytes = GF_MIN(length - head_bytes, sizeof tail);
    head &= (uint32_t)((1ull << 8 * head_bytes) - 1);
    tail &= (1ull << 4 * tail_bytes << 4 * tail_bytes) - 1;
    uint64_t words[] = {length | (uint64_t)head << 32,
                        length > GF_STRING_INLINE_BYTES ? (uintptr_t)text : tail};
    memcpy(out, words, sizeof words);
}

/* Views are made only once a run of rows is printed: reading bytes that were just written one by one stalls.
 */
static gf_status print_run(gf_ctx *ctx, gf_kernel_call *call, gf_type from, size_t first, size_t rows)
{
    char printed[(PRINTED_ROWS + 1) * GF_PRINTED_BYTES];
    size_t starts[PRINTED_ROWS + 1] = {0}, longest = 0;
    for (size_t i = 0; i < rows; i++) {
        gf_value value = gf_value_load(call->args->kind, call->args->data, first + i);
        size_t length =
            gf_row_matters(call, first + i) ? gf_value_print(from, value, printed + starts[i]) : 0;
        starts[i + 1] = starts[i] + length;
        longest = GF_MAX(longest, length);
    }
    char *text = printed;
    if (longest > GF_STRING_INLINE_BYTES) {
        GF_TRY(gf_arena_bytes(ctx, call->scratch, starts[rows], &text));
        memcpy(text, printed, starts[rows]);
    }
    for (size_t i = 0; i < rows; i++)
        view_padded_text(text + starts[i], starts[i + 1] - starts[i], (gf_string *)call->result + first + i);
    return GF_OK;
}

static gf_status print_values(gf_ctx *ctx, gf_kernel_call *call, gf_type from)
{
    for (size_t first = 0; first < call->rows; first += PRINTED_ROWS)
        GF_TRY(print_run(ctx, call, from, first, GF_MIN(call->rows - first, PRINTED_ROWS)));
    return GF_OK;
}

static gf_status escape_binaries(gf_ctx *ctx, gf_kernel_call *call)
{
    gf_string *out = call->result;
    GF_AUTO_TEXT gf_text text = {0};
    for (size_t i = 0; i < call->rows; i++) {
        text.length = 0;
        GF_TRY(gf_value_format(ctx, GF_TYPE(BINARY), gf_value_load(GF_STR, call->args->data, i), &text));
        GF_TRY(store_string(ctx, call->scratch, text.data, text.length, &out[i]));
    }
    return GF_OK;
}

static gf_status fail_cast(gf_ctx *ctx, const conversion *cast, gf_value value)
{
    GF_AUTO_TEXT gf_text text = {0};
    GF_TRY(gf_value_format(ctx, cast->from, value, &text));
    if (cast->from.id != GF_TYPE_STRING)
        return gf_fail(ctx, GF_COMPUTE, "cannot cast %s to %s: it is out of range", text.data,
                       gf_type_name(cast->to).text);
    size_t shown = GF_MIN(text.length, MAX_QUOTED_BYTES);
    while (shown > 0 && (text.data[shown] & 0xc0) == 0x80)
        shown--;
    return gf_fail(ctx, GF_COMPUTE, "cannot cast '%.*s%s' to %s", (int)shown, text.data,
                   shown < text.length ? "..." : "", gf_type_name(cast->to).text);
}

static gf_status cast_each(gf_ctx *ctx, gf_kernel_call *call, const conversion *cast)
{
    gf_kind source = call->args->kind, target = gf_type_kind(cast->to);
    uint8_t *valid = NULL;
    for (size_t i = 0; i < call->rows; i++) {
        gf_value value = gf_value_load(source, call->args->data, i), converted = {0};
        if (gf_row_matters(call, i) && !gf_value_convert(cast->from, cast->to, value, &converted)) {
            if (cast->strict)
                return fail_cast(ctx, cast, value);
            if (!valid)
                GF_TRY(gf_call_own_validity(ctx, call, &valid));
            valid[i] = 0;
            converted.is_null = true;
        }
        gf_value_store(target, converted, call->result, i);
    }
    return GF_OK;
}

static gf_status run_cast(gf_ctx *ctx, gf_kernel_call *call, const conversion *cast)
{
    size_t result_bytes = call->rows * gf_kind_bytes(gf_type_kind(cast->to));
    if (cast->from.id == GF_TYPE_NULL) {
        call->valid = memset(call->result, 0, result_bytes);
        return GF_OK;
    }
    if (keeps_bits(cast->from, cast->to)) {
        memcpy(call->result, call->args->data, result_bytes);
        return GF_OK;
    }
    if (cast->to.id == GF_TYPE_STRING)
        return cast->from.id == GF_TYPE_BINARY ? escape_binaries(ctx, call)
                                               : print_values(ctx, call, cast->from);
    if (gf_cast_quickly(ctx->cpu, cast->from, cast->to, call->args->data, call->rows, call->result))
        return GF_OK;
    return cast_each(ctx, call, cast);
}

gf_status gf_vector_cast(gf_ctx *ctx, const gf_vector *vector, size_t rows, gf_type from, gf_type to,
                         gf_arena *scratch, gf_vector *out)
{
    if (keeps_bits(from, to)) {
        *out = *vector;
        return GF_OK;
    }
    GF_TRY(gf_cast_check(ctx, from, to));
    gf_kind kind = gf_type_kind(to);
    gf_kernel_call call = {.rows = rows, .args = vector, .valid = vector->valid, .scratch = scratch};
    GF_TRY(gf_arena_alloc(ctx, scratch, rows, gf_kind_bytes(kind), &call.result));
    GF_TRY(run_cast(ctx, &call, &(conversion){from, to, true}));
    *out = (gf_vector){.kind = kind, .data = call.result, .valid = call.valid};
    return GF_OK;
}

static gf_status strict_cast(gf_ctx *ctx, gf_kernel_call *call)
{
    return run_cast(ctx, call, &(conversion){call->expr->args[0]->type, call->expr->type, true});
}
GF_ONLY_KERNEL(strict_cast)

static gf_status lenient_cast(gf_ctx *ctx, gf_kernel_call *call)
{
    return run_cast(ctx, call, &(conversion){call->expr->args[0]->type, call->expr->type, false});
}
GF_ONLY_KERNEL(lenient_cast)

static gf_status bind_cast(gf_ctx *ctx, gf_binding *binding)
{
    return gf_cast_check(ctx, binding->arg_types[0], binding->type);
}

static bool cast_can_fail(const gf_expr *call)
{
    gf_type from = call->args[0]->type, to = call->type;
    if (from.id == GF_TYPE_NULL || from.id == GF_TYPE_BOOL || to.id == GF_TYPE_STRING || keeps_bits(from, to))
        return false;
    if (from.id == GF_TYPE_STRING)
        return true;
    if (to.id == GF_TYPE_BOOL || to.id == GF_TYPE_TIME || gf_type_is_float(to))
        return from.id == GF_TYPE_FLOAT64 && to.id == GF_TYPE_FLOAT32;
    if (gf_type_is_integer(from) && gf_type_is_integer(to)) {
        gf_kind source = gf_type_kind(from), target = gf_type_kind(to);
        return gf_kind_bytes(target) <= gf_kind_bytes(source) ||
               (gf_kind_is_signed(source) && !gf_kind_is_signed(target));
    }
    if (to.id == GF_TYPE_DATE)
        return from.unit == GF_UNIT_MILLI;
    return from.id != to.id || from.unit < to.unit;
}

static const gf_function functions[] = {
    {.name = "cast",
     .summary = "The value as another type; an error if it does not fit.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_CAST,
     .bind = bind_cast,
     .can_fail = cast_can_fail,
     .kernel = strict_cast_kernel},
    {.name = "try_cast",
     .summary = "The value as another type; null if it does not fit.",
     .min_args = 1,
     .max_args = 1,
     .shape = GF_ELEMENTWISE,
     .role = GF_ROLE_CAST,
     .bind = bind_cast,
     .kernel = lenient_cast_kernel},
};

const gf_function_family gf_cast_functions = {functions, GF_COUNT(functions)};
