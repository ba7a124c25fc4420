#include "formats/parquet/arrow_schema.h"

#include "base/utf8.h"
#include "formats/parquet/flatbuffer.h"

/* Slots and constants of Arrow's Message.fbs and Schema.fbs. */
enum { MESSAGE_VERSION, MESSAGE_HEADER_TYPE, MESSAGE_HEADER, MESSAGE_SLOTS };
enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS, SCHEMA_SLOTS };
enum {
    FIELD_NAME,
    FIELD_NULLABLE,
    FIELD_TYPE_TAG,
    FIELD_TYPE,
    FIELD_DICTIONARY,
    FIELD_CHILDREN,
    FIELD_SLOTS
};
enum { TYPE_UNIT, TIMESTAMP_ZONE, TYPE_SLOTS };
enum { VERSION_5 = 4, HEADER_SCHEMA = 1, UNIT_SECOND = 0, PREFIX_BYTES = 8 }; /* other units match gf_unit */
enum {
    ARROW_NULL = 1,
    ARROW_INT,
    ARROW_FLOAT,
    ARROW_BINARY,
    ARROW_UTF8,
    ARROW_BOOL,
    ARROW_DATE = 8,
    ARROW_TIME,
    ARROW_TIMESTAMP,
    ARROW_DURATION = 18,
};

#define CONTINUATION UINT32_MAX

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Stops at the first character that is not a digit. Returns the number of bytes. */
static size_t base64_decode(gf_bytes text, uint8_t *out)
{
    uint8_t one_more_than_digit[256] = {0};
    for (uint8_t i = 0; i < 64; i++)
        one_more_than_digit[(uint8_t)base64_digits[i]] = i + 1;
    size_t length = 0;
    uint32_t pending = 0, pending_bits = 0;
    for (size_t i = 0; i < text.length && one_more_than_digit[text.data[i]]; i++) {
        pending = pending << 6 | (one_more_than_digit[text.data[i]] - 1U);
        pending_bits += 6;
        if (pending_bits >= 8) {
            pending_bits -= 8;
            out[length++] = (uint8_t)(pending >> pending_bits);
        }
    }
    return length;
}

static gf_status base64_encode(gf_ctx *ctx, const gf_text *bytes, gf_text *out)
{
    for (size_t i = 0; i < bytes->length; i += 3) {
        size_t count = GF_MIN(bytes->length - i, 3);
        uint32_t group = 0;
        memcpy(&group, bytes->data + i, count);
        group = __builtin_bswap32(group);
        char digits[] = "====";
        for (size_t j = 0; j <= count; j++)
            digits[j] = base64_digits[group >> (26 - 6 * j) & 63];
        GF_TRY(gf_text_append(ctx, out, digits, 4));
    }
    return GF_OK;
}

static void refine_column(gf_bytes buffer, size_t field, gf_parquet_column *column)
{
    uint32_t tag = gf_flat_scalar(buffer, field, FIELD_TYPE_TAG, 1, 0);
    size_t type = gf_flat_child(buffer, field, FIELD_TYPE);
    if (tag == ARROW_DURATION && column->type.id == GF_TYPE_INT64) {
        uint32_t unit = gf_flat_scalar(buffer, type, TYPE_UNIT, 2, GF_UNIT_MILLI);
        if (unit > GF_UNIT_NANO)
            return;
        column->is_in_seconds = unit == UNIT_SECOND;
        column->type =
            (gf_type){.id = GF_TYPE_DURATION, .unit = column->is_in_seconds ? GF_UNIT_MILLI : (uint8_t)unit};
    } else if (tag == ARROW_TIMESTAMP && column->type.zone[0]) {
        gf_bytes zone = gf_flat_string(buffer, gf_flat_child(buffer, type, TIMESTAMP_ZONE));
        if (zone.length == 0 || zone.length >= GF_ZONE_BYTES || memchr(zone.data, '\0', zone.length) ||
            !gf_utf8_is_valid(GF_CPU_BASE, zone.data, zone.length))
            return;
        memset(column->type.zone, 0, GF_ZONE_BYTES);
        memcpy(column->type.zone, zone.data, zone.length);
    }
}

gf_status gf_arrow_schema_apply(gf_ctx *ctx, gf_bytes encoded, gf_parquet_schema *schema)
{
    GF_AUTO uint8_t *message = NULL;
    GF_TRY(GF_ARRAY(ctx, &message, encoded.length));
    size_t length = base64_decode(encoded, message);
    if (length < PREFIX_BYTES)
        return GF_OK;
    /* Before Arrow 0.15 the message's length had no marker before it. */
    size_t prefix = gf_load_u32(message) == CONTINUATION ? PREFIX_BYTES : sizeof(uint32_t);
    gf_bytes buffer = {message + prefix, length - prefix};

    size_t header = gf_flat_child(buffer, gf_flat_root(buffer), MESSAGE_HEADER);
    size_t fields = gf_flat_child(buffer, header, SCHEMA_FIELDS);
    if (gf_flat_length(buffer, fields) != schema->fields->width)
        return GF_OK;
    for (size_t i = 0; i < schema->fields->width; i++) {
        gf_field *ours = &schema->fields->fields[i];
        size_t field = gf_flat_item(buffer, fields, i);
        gf_bytes name = gf_flat_string(buffer, gf_flat_child(buffer, field, FIELD_NAME));
        if (name.length == strlen(ours->name) && !memcmp(name.data, ours->name, name.length))
            refine_column(buffer, field, &schema->columns[i]);
        ours->type = schema->columns[i].type;
    }
    return GF_OK;
}

bool gf_arrow_schema_is_needed(const gf_schema *schema)
{
    for (size_t i = 0; i < schema->width; i++) {
        const gf_type *type = &schema->fields[i].type;
        if (type->id == GF_TYPE_DURATION || (type->zone[0] && strcmp(type->zone, "UTC") != 0))
            return true;
    }
    return false;
}

typedef struct {
    uint32_t tag;
    size_t slot_count;
    uint32_t slots[TYPE_SLOTS];
} arrow_type;

static arrow_type arrow_type_for(gf_type type)
{
    gf_kind kind = gf_type_kind(type);
    if (gf_type_is_integer(type))
        return (arrow_type){ARROW_INT, 2, {8 * (uint32_t)gf_kind_bytes(kind), gf_kind_is_signed(kind)}};
    switch (type.id) {
    case GF_TYPE_BOOL:
        return (arrow_type){ARROW_BOOL};
    case GF_TYPE_FLOAT32:
    case GF_TYPE_FLOAT64:
        return (arrow_type){ARROW_FLOAT, 1, {kind == GF_F32 ? 1 : 2}};
    case GF_TYPE_STRING:
        return (arrow_type){ARROW_UTF8};
    case GF_TYPE_BINARY:
        return (arrow_type){ARROW_BINARY};
    case GF_TYPE_DATE:
        return (arrow_type){ARROW_DATE, 1, {0}}; /* in days */
    case GF_TYPE_TIME:
        return (arrow_type){ARROW_TIME, 2, {type.unit, type.unit == GF_UNIT_MILLI ? 32 : 64}};
    case GF_TYPE_TIMESTAMP:
        return (arrow_type){ARROW_TIMESTAMP, type.zone[0] ? 2 : 1, {type.unit}};
    case GF_TYPE_DURATION:
        return (arrow_type){ARROW_DURATION, 1, {type.unit}};
    default:
        return (arrow_type){ARROW_NULL};
    }
}

static void put_field(gf_flat_builder *builder, size_t link, const gf_field *field)
{
    arrow_type type = arrow_type_for(field->type);
    uint32_t slots[FIELD_SLOTS] = {
        [FIELD_NULLABLE] = true, [FIELD_TYPE_TAG] = type.tag, [FIELD_DICTIONARY] = GF_FLAT_ABSENT};
    size_t table = gf_flat_put_table(builder, link, slots, FIELD_SLOTS);
    gf_flat_put_string(builder, gf_flat_link(table, FIELD_NAME), field->name);
    gf_flat_put_vector(builder, gf_flat_link(table, FIELD_CHILDREN), 0);
    size_t type_table =
        gf_flat_put_table(builder, gf_flat_link(table, FIELD_TYPE), type.slots, type.slot_count);
    if (field->type.zone[0])
        gf_flat_put_string(builder, gf_flat_link(type_table, TIMESTAMP_ZONE), field->type.zone);
}

gf_status gf_arrow_schema_encode(gf_ctx *ctx, const gf_schema *schema, gf_text *out)
{
    /* The marker, the length and the link to the root. Links are relative, so the prefix does not upset them.
     */
    uint32_t start[] = {CONTINUATION, 0, 0};
    GF_AUTO_TEXT gf_text bytes = {0};
    gf_flat_builder builder = {ctx, &bytes, gf_text_append(ctx, &bytes, start, sizeof start)};

    uint32_t message_slots[MESSAGE_SLOTS] = {
        [MESSAGE_VERSION] = VERSION_5, [MESSAGE_HEADER_TYPE] = HEADER_SCHEMA};
    uint32_t schema_slots[SCHEMA_SLOTS] = {0};
    size_t message = gf_flat_put_table(&builder, PREFIX_BYTES, message_slots, MESSAGE_SLOTS);
    size_t header =
        gf_flat_put_table(&builder, gf_flat_link(message, MESSAGE_HEADER), schema_slots, SCHEMA_SLOTS);
    size_t fields = gf_flat_put_vector(&builder, gf_flat_link(header, SCHEMA_FIELDS), schema->width);
    for (size_t i = 0; i < schema->width; i++)
        put_field(&builder, gf_flat_link(fields, i), &schema->fields[i]);
    gf_flat_align(&builder, 8);
    GF_TRY(builder.status);

    uint32_t length = (uint32_t)(bytes.length - PREFIX_BYTES);
    memcpy(bytes.data + sizeof(uint32_t), &length, sizeof length);
    return base64_encode(ctx, &bytes, out);
}
