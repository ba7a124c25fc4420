/* Functions on UTF-8 text. */
#include <utf8proc.h>

#include "functions/binding.h"
#include "functions/kernel.h"

enum { MAX_UTF8_BYTES = 4 };

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

GF_INLINE gf_status count_characters(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const gf_string *strings = call->args[0].data;
    int64_t *out = call->result;
    for (size_t i = 0; i < call->rows; i++) {
        const char *bytes = gf_string_data(&strings[i]);
        /* Inline strings are zero-padded, so a fixed count of bytes spares a mispredicted branch. */
        uint32_t length = GF_MAX(strings[i].length, GF_STRING_INLINE_BYTES), continuations = 0, at = 0;
        for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            continuations += (uint32_t)__builtin_popcountll(word & ~(word << 1) & 0x8080808080808080U);
        }
        for (; at < length; at++)
            continuations += is_continuation(bytes[at]);
        out[i] = strings[i].length - continuations;
    }
    return GF_OK;
}
GF_KERNEL_PER_CPU(count_characters)

static gf_status count_bytes(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const gf_string *strings = call->args[0].data;
    int64_t *out = call->result;
    for (size_t i = 0; i < call->rows; i++)
        out[i] = strings[i].length;
    return GF_OK;
}

static gf_kernel length_kernel(const gf_expr *call, gf_cpu cpu)
{
    return call->args[0]->type.id == GF_TYPE_BINARY ? count_bytes : count_characters_kernel(call, cpu);
}

/* False if some byte is not ASCII. */
GF_INLINE bool map_ascii(const char *restrict text, size_t length, bool upper, char *restrict out)
{
    uint8_t first = upper ? 'a' : 'A', seen = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i];
        seen |= byte;
        out[i] = (char)(byte ^ ((uint8_t)(byte - first) < 26 ? 0x20 : 0));
    }
    return seen < 0x80;
}

/* Bytes that are not UTF-8 pass through. A character grows by at most half, from two bytes to three. */
static gf_status map_unicode(gf_ctx *ctx, gf_arena *scratch, const gf_string *string, bool upper,
                             gf_string *out)
{
    const uint8_t *text = (const uint8_t *)gf_string_data(string);
    size_t length = string->length, written = 0;
    char *mapped;
    GF_TRY(gf_arena_bytes(ctx, scratch, length + length / 2 + MAX_UTF8_BYTES, &mapped));
    for (size_t at = 0; at < length;) {
        utf8proc_int32_t point;
        utf8proc_ssize_t used = utf8proc_iterate(text + at, (utf8proc_ssize_t)(length - at), &point);
        if (used <= 0) {
            mapped[written++] = (char)text[at++];
            continue;
        }
        point = upper ? utf8proc_toupper(point) : utf8proc_tolower(point);
        written += (size_t)utf8proc_encode_char(point, (uint8_t *)mapped + written);
        at += (size_t)used;
    }
    GF_TRY(gf_string_check_length(ctx, written));
    *out = gf_string_of(mapped, written);
    return GF_OK;
}

static gf_status map_case(gf_ctx *ctx, gf_kernel_call *call, bool upper)
{
    const gf_string *strings = call->args[0].data;
    gf_string *out = call->result;
    for (size_t i = 0; i < call->rows; i++) {
        size_t length = strings[i].length;
        bool ascii;
        if (length <= GF_STRING_INLINE_BYTES) {
            out[i].length = strings[i].length;
            ascii = map_ascii(strings[i].inlined, GF_STRING_INLINE_BYTES, upper, out[i].inlined);
        } else {
            char *mapped;
            GF_TRY(gf_arena_bytes(ctx, call->scratch, length, &mapped));
            ascii = map_ascii(strings[i].pointer, length, upper, mapped);
            out[i] = gf_string_of(mapped, length);
        }
        if (!ascii)
            GF_TRY(map_unicode(ctx, call->scratch, &strings[i], upper, &out[i]));
    }
    return GF_OK;
}

static gf_status lower(gf_ctx *ctx, gf_kernel_call *call)
{
    return map_case(ctx, call, false);
}
GF_ONLY_KERNEL(lower)

static gf_status upper(gf_ctx *ctx, gf_kernel_call *call)
{
    return map_case(ctx, call, true);
}
GF_ONLY_KERNEL(upper)

typedef struct {
    const char *bytes;
    size_t length;
} span;

static span span_of(const gf_string *string)
{
    return (span){gf_string_data(string), string->length};
}

/* The first byte rules most texts out without a call. */
GF_INLINE bool same_bytes(const char *text, span part)
{
    return part.length == 0 || (text[0] == part.bytes[0] && !memcmp(text, part.bytes, part.length));
}

GF_INLINE bool has_prefix(span text, span prefix)
{
    return text.length >= prefix.length && same_bytes(text.bytes, prefix);
}

GF_INLINE bool has_suffix(span text, span suffix)
{
    return text.length >= suffix.length && same_bytes(text.bytes + text.length - suffix.length, suffix);
}

/* memmem prepares a table on every call, which costs more than searching a short text. */
static const char *find(span text, span part)
{
    enum { LONG_TEXT_BYTES = 256 };
    if (part.length == 0 || text.length > LONG_TEXT_BYTES)
        return memmem(text.bytes, text.length, part.bytes, part.length);
    if (text.length < part.length)
        return NULL;
    const char *end = text.bytes + text.length - part.length + 1;
    for (const char *at = text.bytes; (at = memchr(at, part.bytes[0], (size_t)(end - at))); at++)
        if (at[part.length - 1] == part.bytes[part.length - 1] && !memcmp(at, part.bytes, part.length))
            return at;
    return NULL;
}

static bool has_part(span text, span part)
{
    return find(text, part) != NULL;
}

static size_t next_character(span text, size_t at)
{
    for (at++; at < text.length && is_continuation(text.bytes[at]);)
        at++;
    return at;
}

/* After a mismatch only the latest % needs to take more, so the time is at most text x pattern. */
static bool is_like(span text, span pattern)
{
    size_t at = 0, next = 0, retry_at = 0, retry_next = 0;
    while (at < text.length) {
        bool more = next < pattern.length;
        if (more && pattern.bytes[next] == '%') {
            retry_next = ++next;
            retry_at = at;
        } else if (more && (pattern.bytes[next] == '_' || pattern.bytes[next] == text.bytes[at])) {
            at = pattern.bytes[next++] == '_' ? next_character(text, at) : at + 1;
        } else if (retry_next > 0) {
            at = retry_at = next_character(text, retry_at);
            next = retry_next;
        } else {
            return false;
        }
    }
    while (next < pattern.length && pattern.bytes[next] == '%')
        next++;
    return next == pattern.length;
}

#define PREDICATE(name, test) \
    static gf_status name(gf_ctx *ctx, gf_kernel_call *call) \
    { \
        (void)ctx; \
        const gf_string *texts = call->args[0].data, *patterns = call->args[1].data; \
        size_t step = !gf_argument_is_scalar(call->expr, 1); \
        uint8_t *restrict out = call->result; \
        for (size_t i = 0, rows = call->rows; i < rows; i++) \
            out[i] = test(span_of(&texts[i]), span_of(&patterns[i * step])); \
        return GF_OK; \
    } \
    GF_ONLY_KERNEL(name)

PREDICATE(starts_with, has_prefix)
PREDICATE(ends_with, has_suffix)
PREDICATE(contains, has_part)
PREDICATE(like_anything, is_like)

/* A literal pattern with % but no _, cut at each %. */
typedef struct {
    size_t count;
    span pieces[];
} like_pieces;

static bool can_cut_pattern(const gf_expr *call)
{
    if (!gf_argument_is_scalar(call, 1))
        return false;
    span pattern = span_of(&call->args[1]->value.s);
    return memchr(pattern.bytes, '%', pattern.length) && !memchr(pattern.bytes, '_', pattern.length);
}

static gf_status prepare_like(gf_ctx *ctx, const gf_expr *call, gf_arena *arena, const void **out)
{
    if (!can_cut_pattern(call))
        return GF_OK;
    span pattern = span_of(&call->args[1]->value.s);
    like_pieces *cut;
    GF_TRY(gf_arena_alloc(ctx, arena, 1, sizeof *cut + (pattern.length + 1) * sizeof(span), &cut));
    cut->count = 0;
    for (size_t first = 0, at = 0; at <= pattern.length; at++) {
        if (at == pattern.length || pattern.bytes[at] == '%') {
            cut->pieces[cut->count++] = (span){pattern.bytes + first, at - first};
            first = at + 1;
        }
    }
    *out = cut;
    return GF_OK;
}

static bool has_pieces(span text, const like_pieces *cut)
{
    span head = cut->pieces[0], tail = cut->pieces[cut->count - 1];
    if (text.length < head.length + tail.length || !has_prefix(text, head) || !has_suffix(text, tail))
        return false;
    const char *at = text.bytes + head.length, *end = text.bytes + text.length - tail.length;
    for (size_t i = 1; i + 1 < cut->count; i++) {
        at = find((span){at, (size_t)(end - at)}, cut->pieces[i]);
        if (!at)
            return false;
        at += cut->pieces[i].length;
    }
    return true;
}

static gf_status like_pieces_in_order(gf_ctx *ctx, gf_kernel_call *call)
{
    (void)ctx;
    const gf_string *texts = call->args[0].data;
    uint8_t *out = call->result;
    for (size_t i = 0; i < call->rows; i++)
        out[i] = has_pieces(span_of(&texts[i]), call->prepared);
    return GF_OK;
}

static gf_kernel like_kernel(const gf_expr *call, gf_cpu cpu)
{
    return can_cut_pattern(call) ? like_pieces_in_order : like_anything_kernel(call, cpu);
}

static span piece_at(const gf_vector *vector, size_t row)
{
    return gf_row_is_valid(vector->valid, row) ? span_of((const gf_string *)vector->data + row)
                                               : (span){"", 0};
}

static gf_status concat(gf_ctx *ctx, gf_kernel_call *call)
{
    size_t count = call->expr->arg_count;
    gf_string *out = call->result;
    for (size_t i = 0; i < call->rows; i++) {
        size_t length = 0;
        for (size_t arg = 0; arg < count; arg++)
            length += piece_at(&call->args[arg], i).length;
        out[i] = (gf_string){.length = (uint32_t)length, .inlined = {0}};
        char *joined = out[i].inlined;
        if (length > GF_STRING_INLINE_BYTES) {
            GF_TRY(gf_string_check_length(ctx, length));
            GF_TRY(gf_arena_bytes(ctx, call->scratch, length, &joined));
        }
        for (size_t arg = 0, at = 0; arg < count; arg++) {
            span piece = piece_at(&call->args[arg], i);
            memcpy(joined + at, piece.bytes, piece.length);
            at += piece.length;
        }
        if (length > GF_STRING_INLINE_BYTES)
            out[i] = gf_string_of(joined, length);
    }
    return GF_OK;
}
GF_ONLY_KERNEL(concat)

static gf_status bind_length(gf_ctx *ctx, gf_binding *binding)
{
    gf_type type = binding->arg_types[0].id == GF_TYPE_BINARY ? GF_TYPE(BINARY) : GF_TYPE(STRING);
    return gf_bind_signature(ctx, binding, type, GF_TYPE(INT64));
}

static gf_status bind_mapping(gf_ctx *ctx, gf_binding *binding)
{
    return gf_bind_signature(ctx, binding, GF_TYPE(STRING), GF_TYPE(STRING));
}

static gf_status bind_predicate(gf_ctx *ctx, gf_binding *binding)
{
    return gf_bind_signature(ctx, binding, GF_TYPE(STRING), GF_TYPE(BOOL));
}

static gf_status bind_concat(gf_ctx *ctx, gf_binding *binding)
{
    (void)ctx;
    binding->type = GF_TYPE(STRING);
    for (size_t i = 0; i < binding->arg_count; i++)
        binding->arg_types[i] = binding->type;
    return GF_OK;
}

#define UNARY .min_args = 1, .max_args = 1, .shape = GF_ELEMENTWISE
#define MATCHER \
    .min_args = 2, .max_args = 2, .shape = GF_ELEMENTWISE, .flags = GF_TAKES_SCALARS, .bind = bind_predicate

static const gf_function functions[] = {
    {.name = "length",
     .summary = "The code points in a string, or the bytes in a binary value.",
     UNARY,
     .bind = bind_length,
     .kernel = length_kernel},
    {.name = "lower",
     .summary = "The string in lower case.",
     UNARY,
     .bind = bind_mapping,
     .kernel = lower_kernel},
    {.name = "upper",
     .summary = "The string in upper case.",
     UNARY,
     .bind = bind_mapping,
     .kernel = upper_kernel},
    {.name = "starts_with", .summary = "Whether a begins with b.", MATCHER, .kernel = starts_with_kernel},
    {.name = "ends_with", .summary = "Whether a ends with b.", MATCHER, .kernel = ends_with_kernel},
    {.name = "contains", .summary = "Whether b occurs in a.", MATCHER, .kernel = contains_kernel},
    {.name = "like",
     .summary = "Whether the string fits a pattern in which % is any text and _ any one character.",
     .symbol = "LIKE",
     MATCHER,
     .kernel = like_kernel,
     .prepare = prepare_like},
    {.name = "concat",
     .summary = "The arguments as text, joined. Nulls are left out.",
     .min_args = 1,
     .max_args = GF_VARIADIC,
     .shape = GF_ELEMENTWISE,
     .flags = GF_SEES_NULLS,
     .bind = bind_concat,
     .kernel = concat_kernel},
    {.name = "concat_strict",
     .summary = "The arguments as text, joined; null if either is.",
     .symbol = "||",
     .min_args = 2,
     .max_args = 2,
     .shape = GF_ELEMENTWISE,
     .bind = bind_concat,
     .kernel = concat_kernel},
};

const gf_function_family gf_string_functions = {functions, GF_COUNT(functions)};
