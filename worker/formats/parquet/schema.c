#include "formats/parquet/schema.h"

#include "base/utf8.h"
#include "formats/parquet/fields.h"

enum { ABSENT = -1 };

/* A LogicalType. TimeUnit's members have the same numbers as gf_unit's. */
typedef struct {
    int logical;
    int unit, bits;
    bool is_utc, is_signed;
} annotation;

typedef struct {
    gf_bytes name;
    int64_t physical, length, repetition, children, converted;
    annotation note;
} element;

/* What each ConvertedType, the older form of annotation, stands for. */
static const annotation converted_types[] = {
    {PARQUET_LOGICAL_STRING},
    {PARQUET_LOGICAL_MAP},
    {PARQUET_LOGICAL_MAP},
    {PARQUET_LOGICAL_LIST},
    {PARQUET_LOGICAL_ENUM},
    {PARQUET_LOGICAL_DECIMAL},
    {PARQUET_LOGICAL_DATE},
    {PARQUET_LOGICAL_TIME, .unit = GF_UNIT_MILLI, .is_utc = true},
    {PARQUET_LOGICAL_TIME, .unit = GF_UNIT_MICRO, .is_utc = true},
    {PARQUET_LOGICAL_TIMESTAMP, .unit = GF_UNIT_MILLI, .is_utc = true},
    {PARQUET_LOGICAL_TIMESTAMP, .unit = GF_UNIT_MICRO, .is_utc = true},
    {PARQUET_LOGICAL_INTEGER, .bits = 8},
    {PARQUET_LOGICAL_INTEGER, .bits = 16},
    {PARQUET_LOGICAL_INTEGER, .bits = 32},
    {PARQUET_LOGICAL_INTEGER, .bits = 64},
    {PARQUET_LOGICAL_INTEGER, .bits = 8, .is_signed = true},
    {PARQUET_LOGICAL_INTEGER, .bits = 16, .is_signed = true},
    {PARQUET_LOGICAL_INTEGER, .bits = 32, .is_signed = true},
    {PARQUET_LOGICAL_INTEGER, .bits = 64, .is_signed = true},
    {PARQUET_LOGICAL_JSON},
    {PARQUET_LOGICAL_NONE}, /* BSON */
    {PARQUET_LOGICAL_INTERVAL},
};

static const struct {
    gf_type type; /* without an annotation */
    uint8_t value_bytes;
} physical_types[] = {
    [PARQUET_BOOLEAN] = {{GF_TYPE_BOOL}, 0},      [PARQUET_INT32] = {{GF_TYPE_INT32}, 4},
    [PARQUET_INT64] = {{GF_TYPE_INT64}, 8},       [PARQUET_INT96] = {{GF_TYPE_TIMESTAMP, GF_UNIT_MICRO}, 12},
    [PARQUET_FLOAT] = {{GF_TYPE_FLOAT32}, 4},     [PARQUET_DOUBLE] = {{GF_TYPE_FLOAT64}, 8},
    [PARQUET_BYTE_ARRAY] = {{GF_TYPE_BINARY}, 0}, [PARQUET_FIXED_LEN_BYTE_ARRAY] = {{GF_TYPE_BINARY}, 0},
};

static void read_logical_member(gf_thrift *thrift, annotation *note)
{
    bool is_temporal = note->logical == PARQUET_LOGICAL_TIME || note->logical == PARQUET_LOGICAL_TIMESTAMP;
    bool is_integer = note->logical == PARQUET_LOGICAL_INTEGER;
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (is_temporal && id == TEMPORAL_IS_UTC)
            note->is_utc = gf_thrift_bool(thrift);
        else if (is_temporal && id == TEMPORAL_UNIT)
            note->unit = gf_thrift_union(thrift);
        else if (is_integer && id == INTEGER_BITS)
            note->bits = (int)gf_thrift_int(thrift);
        else if (is_integer && id == INTEGER_IS_SIGNED)
            note->is_signed = gf_thrift_bool(thrift);
        else
            gf_thrift_skip(thrift);
    }
}

static element read_element(gf_thrift *thrift)
{
    element item = {.physical = ABSENT, .converted = ABSENT};
    for (int id = 0; gf_thrift_field(thrift, &id);) {
        if (id == ELEMENT_PHYSICAL)
            item.physical = gf_thrift_int(thrift);
        else if (id == ELEMENT_LENGTH)
            item.length = gf_thrift_int(thrift);
        else if (id == ELEMENT_REPETITION)
            item.repetition = gf_thrift_int(thrift);
        else if (id == ELEMENT_NAME)
            item.name = gf_thrift_binary(thrift);
        else if (id == ELEMENT_CHILDREN)
            item.children = gf_thrift_int(thrift);
        else if (id == ELEMENT_CONVERTED)
            item.converted = gf_thrift_int(thrift);
        else if (id == ELEMENT_LOGICAL)
            while (gf_thrift_field(thrift, &item.note.logical))
                read_logical_member(thrift, &item.note);
        else
            gf_thrift_skip(thrift);
    }
    if (item.note.logical == PARQUET_LOGICAL_NONE && (uint64_t)item.converted < GF_COUNT(converted_types))
        item.note = converted_types[item.converted];
    return item;
}

static bool is_leaf(const element *item)
{
    return item->children == 0 && item->physical != ABSENT;
}

static gf_type nested_type(const element *item)
{
    if (item->note.logical == PARQUET_LOGICAL_MAP)
        return GF_TYPE(MAP);
    bool is_list = item->note.logical == PARQUET_LOGICAL_LIST || item->repetition == PARQUET_REPEATED;
    return is_list ? GF_TYPE(LIST) : GF_TYPE(STRUCT);
}

static bool integer_type(const element *item, gf_type *out)
{
    for (int step = 0; step < 4; step++) {
        if (item->note.bits == 8 << step) {
            out->id = (uint8_t)((item->note.is_signed ? GF_TYPE_INT8 : GF_TYPE_UINT8) + step);
            return item->physical == (item->note.bits == 64 ? PARQUET_INT64 : PARQUET_INT32);
        }
    }
    return false;
}

static bool temporal_type(const element *item, gf_type *out)
{
    bool is_time = item->note.logical == PARQUET_LOGICAL_TIME;
    *out = (gf_type){.id = is_time ? GF_TYPE_TIME : GF_TYPE_TIMESTAMP, .unit = (uint8_t)item->note.unit};
    if (!is_time && item->note.is_utc)
        memcpy(out->zone, "UTC", sizeof "UTC");
    return item->note.unit >= GF_UNIT_MILLI && item->note.unit <= GF_UNIT_NANO &&
           item->physical == (is_time && item->note.unit == GF_UNIT_MILLI ? PARQUET_INT32 : PARQUET_INT64);
}

/* False for an annotation that is unknown or does not suit the physical type. */
static bool annotated_type(const element *item, gf_type *out)
{
    *out = GF_TYPE(NULL);
    switch (item->note.logical) {
    case PARQUET_LOGICAL_NULL:
        return true;
    case PARQUET_LOGICAL_STRING:
    case PARQUET_LOGICAL_ENUM:
    case PARQUET_LOGICAL_JSON:
        out->id = GF_TYPE_STRING;
        return item->physical >= PARQUET_BYTE_ARRAY;
    case PARQUET_LOGICAL_DECIMAL:
        out->id = GF_TYPE_DECIMAL;
        return true;
    case PARQUET_LOGICAL_INTERVAL:
        out->id = GF_TYPE_INTERVAL;
        return true;
    case PARQUET_LOGICAL_DATE:
        out->id = GF_TYPE_DATE;
        return item->physical == PARQUET_INT32;
    case PARQUET_LOGICAL_FLOAT16:
        out->id = GF_TYPE_FLOAT32;
        return item->physical == PARQUET_FIXED_LEN_BYTE_ARRAY && item->length == 2;
    case PARQUET_LOGICAL_INTEGER:
        return integer_type(item, out);
    case PARQUET_LOGICAL_TIME:
    case PARQUET_LOGICAL_TIMESTAMP:
        return temporal_type(item, out);
    default:
        return false;
    }
}

static gf_status fail_damaged(gf_ctx *ctx)
{
    return gf_fail(ctx, GF_CORRUPT, "the schema in its Parquet footer is damaged");
}

static gf_status describe_column(gf_ctx *ctx, const element *item, size_t leaf, gf_parquet_column *out)
{
    if (!is_leaf(item) || item->repetition == PARQUET_REPEATED) {
        *out = (gf_parquet_column){.type = nested_type(item), .is_nested = true};
        return GF_OK;
    }
    bool is_fixed = item->physical == PARQUET_FIXED_LEN_BYTE_ARRAY;
    if ((uint64_t)item->physical >= GF_COUNT(physical_types) ||
        (uint64_t)item->repetition > PARQUET_REPEATED ||
        (is_fixed && (item->length <= 0 || item->length > INT32_MAX)))
        return fail_damaged(ctx);

    *out = (gf_parquet_column){
        .physical = (int)item->physical,
        .value_bytes = is_fixed ? (size_t)item->length : physical_types[item->physical].value_bytes,
        .leaf = leaf,
        .is_optional = item->repetition == PARQUET_OPTIONAL,
    };
    if (!annotated_type(item, &out->type))
        out->type = physical_types[item->physical].type;
    return GF_OK;
}

/* `repeats` counts the renamed copies of each column, so that many copies do not take quadratic time. */
static gf_status add_field(gf_ctx *ctx, gf_schema *fields, gf_bytes name, gf_type type, size_t *repeats)
{
    if (!name.data)
        return fail_damaged(ctx);
    if (memchr(name.data, '\0', name.length) || !gf_utf8_is_valid(ctx->cpu, name.data, name.length))
        return gf_fail(ctx, GF_CORRUPT, "the name of column %zu is not UTF-8 text", fields->width + 1);

    GF_AUTO_TEXT gf_text unique = {0};
    GF_TRY(gf_text_append(ctx, &unique, name.data, name.length));
    size_t first = gf_schema_find(fields, unique.data);
    while (first != GF_NOT_FOUND && gf_schema_find(fields, unique.data) != GF_NOT_FOUND) {
        unique.length = name.length;
        GF_TRY(gf_text_printf(ctx, &unique, "_%zu", ++repeats[first]));
    }
    return gf_schema_add(ctx, fields, unique.data, type);
}

/* Passes over an element's descendants, which follow it depth first, and counts the leaves among them. */
static gf_status skip_descendants(gf_ctx *ctx, gf_thrift *thrift, const element *top, size_t *elements_left,
                                  size_t *leaves)
{
    element item = *top;
    for (uint64_t pending = 0;; pending--, --*elements_left) {
        if (thrift->failed || (uint64_t)item.children > *elements_left - pending)
            return fail_damaged(ctx);
        *leaves += is_leaf(&item);
        pending += (uint64_t)item.children;
        if (pending == 0)
            return GF_OK;
        item = read_element(thrift);
    }
}

static void parquet_schema_destroy(void *object)
{
    gf_parquet_schema *schema = object;
    gf_unref(schema->fields);
    gf_unref(schema->columns);
}

gf_status gf_parquet_schema_read(gf_ctx *ctx, gf_thrift *thrift, gf_parquet_schema **out)
{
    size_t elements_left = gf_thrift_list(thrift);
    if (elements_left-- == 0)
        return fail_damaged(ctx);
    uint64_t width = (uint64_t)read_element(thrift).children;

    GF_AUTO gf_parquet_schema *schema = NULL;
    GF_AUTO size_t *repeats = NULL;
    GF_TRY(GF_NEW(ctx, &schema, parquet_schema_destroy));
    GF_TRY(gf_schema_new(ctx, &schema->fields));
    for (size_t i = 0; i < width; i++) {
        if (elements_left-- == 0)
            return fail_damaged(ctx);
        element item = read_element(thrift);
        GF_TRY(GF_RESERVE(ctx, &schema->columns, i + 1));
        GF_TRY(GF_RESERVE(ctx, &repeats, i + 1));
        repeats[i] = 0;
        GF_TRY(describe_column(ctx, &item, schema->leaf_count, &schema->columns[i]));
        GF_TRY(skip_descendants(ctx, thrift, &item, &elements_left, &schema->leaf_count));
        GF_TRY(add_field(ctx, schema->fields, item.name, schema->columns[i].type, repeats));
    }
    if (elements_left > 0 || thrift->failed)
        return fail_damaged(ctx);
    *out = GF_MOVE(schema);
    return GF_OK;
}

gf_parquet_column gf_parquet_column_for(gf_type type)
{
    gf_kind kind = gf_type_kind(type);
    int physical = gf_kind_bytes(kind) == 8 ? PARQUET_INT64 : PARQUET_INT32;
    if (type.id == GF_TYPE_BOOL)
        physical = PARQUET_BOOLEAN;
    else if (type.id == GF_TYPE_TIME && type.unit == GF_UNIT_MILLI)
        physical = PARQUET_INT32;
    else if (gf_kind_is_float(kind))
        physical = kind == GF_F32 ? PARQUET_FLOAT : PARQUET_DOUBLE;
    else if (kind == GF_STR)
        physical = PARQUET_BYTE_ARRAY;
    return (gf_parquet_column){.type = type,
                               .physical = physical,
                               .value_bytes = physical_types[physical].value_bytes,
                               .is_optional = true};
}

static annotation annotation_for(gf_type type)
{
    gf_kind kind = gf_type_kind(type);
    if (gf_type_is_integer(type) && kind != GF_I32 && kind != GF_I64)
        return (annotation){PARQUET_LOGICAL_INTEGER, .bits = 8 * (int)gf_kind_bytes(kind),
                            .is_signed = gf_kind_is_signed(kind)};
    switch (type.id) {
    case GF_TYPE_NULL:
        return (annotation){PARQUET_LOGICAL_NULL};
    case GF_TYPE_STRING:
        return (annotation){PARQUET_LOGICAL_STRING};
    case GF_TYPE_DATE:
        return (annotation){PARQUET_LOGICAL_DATE};
    case GF_TYPE_TIME:
        return (annotation){PARQUET_LOGICAL_TIME, .unit = type.unit};
    case GF_TYPE_TIMESTAMP:
        return (annotation){PARQUET_LOGICAL_TIMESTAMP, .unit = type.unit, .is_utc = type.zone[0] != '\0'};
    default:
        return (annotation){PARQUET_LOGICAL_NONE};
    }
}

/* The format asks for the older annotation too, whether or not a time is in UTC. */
static void write_converted_type(gf_thrift_writer *writer, const annotation *note)
{
    for (size_t i = 0; i < GF_COUNT(converted_types); i++) {
        const annotation *old = &converted_types[i];
        if (old->logical == note->logical && old->unit == note->unit && old->bits == note->bits &&
            old->is_signed == note->is_signed)
            gf_thrift_put_i32(writer, ELEMENT_CONVERTED, (int64_t)i);
    }
}

static void write_logical_type(gf_thrift_writer *writer, const annotation *note)
{
    gf_thrift_begin(writer, ELEMENT_LOGICAL);
    gf_thrift_begin(writer, note->logical);
    if (note->unit != GF_UNIT_NONE) {
        gf_thrift_put_bool(writer, TEMPORAL_IS_UTC, note->is_utc);
        gf_thrift_put_union(writer, TEMPORAL_UNIT, note->unit);
    } else if (note->bits > 0) {
        gf_thrift_put_i8(writer, INTEGER_BITS, (int8_t)note->bits);
        gf_thrift_put_bool(writer, INTEGER_IS_SIGNED, note->is_signed);
    }
    gf_thrift_end(writer);
    gf_thrift_end(writer);
}

void gf_parquet_schema_write(gf_thrift_writer *writer, int id, const gf_schema *schema)
{
    gf_thrift_put_list(writer, id, GF_THRIFT_STRUCT, schema->width + 1);
    gf_thrift_begin(writer, GF_THRIFT_ITEM);
    gf_thrift_put_string(writer, ELEMENT_NAME, "schema");
    gf_thrift_put_i32(writer, ELEMENT_CHILDREN, (int64_t)schema->width);
    gf_thrift_end(writer);
    for (size_t i = 0; i < schema->width; i++) {
        const gf_field *field = &schema->fields[i];
        gf_thrift_begin(writer, GF_THRIFT_ITEM);
        gf_thrift_put_i32(writer, ELEMENT_PHYSICAL, gf_parquet_column_for(field->type).physical);
        gf_thrift_put_i32(writer, ELEMENT_REPETITION, PARQUET_OPTIONAL);
        gf_thrift_put_string(writer, ELEMENT_NAME, field->name);
        annotation note = annotation_for(field->type);
        if (note.logical != PARQUET_LOGICAL_NONE) {
            write_converted_type(writer, &note);
            write_logical_type(writer, &note);
        }
        gf_thrift_end(writer);
    }
}
