#include "formats/parquet/thrift.h"

enum { MAX_SKIP_DEPTH = 32, LONG_LIST = 15 };

static void fail(gf_thrift *thrift)
{
    thrift->failed = true;
    thrift->at = thrift->end;
}

/* NULL if there are not that many. */
static const uint8_t *take_bytes(gf_thrift *thrift, uint64_t count)
{
    if (count > (size_t)(thrift->end - thrift->at)) {
        fail(thrift);
        return NULL;
    }
    thrift->at += count;
    return thrift->at - count;
}

static uint8_t take_byte(gf_thrift *thrift)
{
    const uint8_t *byte = take_bytes(thrift, 1);
    return byte ? *byte : 0;
}

static uint64_t take_varint(gf_thrift *thrift)
{
    uint64_t value = 0;
    if (!gf_varint_read(&thrift->at, thrift->end, &value))
        fail(thrift);
    return value;
}

static int64_t take_zigzag(gf_thrift *thrift)
{
    uint64_t value = take_varint(thrift);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* Every item takes a byte or more, so a count that passes this is safe to allocate for and to loop over. */
static size_t checked_count(gf_thrift *thrift, uint64_t count)
{
    if (count <= (size_t)(thrift->end - thrift->at))
        return count;
    fail(thrift);
    return 0;
}

static size_t take_list_header(gf_thrift *thrift)
{
    uint8_t header = take_byte(thrift);
    thrift->type = header & 15;
    return checked_count(thrift, header >> 4 == LONG_LIST ? take_varint(thrift) : header >> 4);
}

static bool expect(gf_thrift *thrift, bool has_right_type)
{
    if (!has_right_type)
        fail(thrift);
    return !thrift->failed;
}

bool gf_thrift_field(gf_thrift *thrift, int *id)
{
    if (*id == 0)
        expect(thrift, thrift->type == GF_THRIFT_STRUCT);
    uint8_t header = take_byte(thrift);
    if (header == GF_THRIFT_STOP) {
        thrift->type = GF_THRIFT_STRUCT; /* of the next item, if this one is in a list */
        return false;
    }
    thrift->type = header & 15;
    *id = (int16_t)(header >> 4 ? *id + (header >> 4) : take_zigzag(thrift));
    return !thrift->failed;
}

size_t gf_thrift_list(gf_thrift *thrift)
{
    return expect(thrift, thrift->type == GF_THRIFT_LIST) ? take_list_header(thrift) : 0;
}

bool gf_thrift_bool(gf_thrift *thrift)
{
    expect(thrift, thrift->type == GF_THRIFT_TRUE || thrift->type == GF_THRIFT_FALSE);
    return thrift->type == GF_THRIFT_TRUE;
}

int64_t gf_thrift_int(gf_thrift *thrift)
{
    if (!expect(thrift, thrift->type >= GF_THRIFT_I8 && thrift->type <= GF_THRIFT_I64))
        return 0;
    return thrift->type == GF_THRIFT_I8 ? (int8_t)take_byte(thrift) : take_zigzag(thrift);
}

gf_bytes gf_thrift_binary(gf_thrift *thrift)
{
    expect(thrift, thrift->type == GF_THRIFT_BINARY);
    size_t length = checked_count(thrift, take_varint(thrift));
    return (gf_bytes){take_bytes(thrift, length), length};
}

static void skip_value(gf_thrift *thrift, gf_thrift_type type, int depth);

/* A boolean field keeps its value in its header, but a boolean item takes a byte. */
static void skip_item(gf_thrift *thrift, gf_thrift_type type, int depth)
{
    skip_value(thrift, type == GF_THRIFT_TRUE || type == GF_THRIFT_FALSE ? GF_THRIFT_I8 : type, depth);
}

static void skip_container(gf_thrift *thrift, gf_thrift_type type, int depth)
{
    if (depth > MAX_SKIP_DEPTH) {
        fail(thrift);
    } else if (type == GF_THRIFT_STRUCT) {
        thrift->type = type;
        for (int id = 0; gf_thrift_field(thrift, &id); id = 1)
            skip_value(thrift, thrift->type, depth);
    } else if (type == GF_THRIFT_MAP) {
        size_t count = checked_count(thrift, take_varint(thrift));
        uint8_t types = count ? take_byte(thrift) : 0;
        for (size_t i = 0; i < count && !thrift->failed; i++) {
            skip_item(thrift, types >> 4, depth);
            skip_item(thrift, types & 15, depth);
        }
    } else {
        size_t count = take_list_header(thrift);
        gf_thrift_type item_type = thrift->type;
        for (size_t i = 0; i < count && !thrift->failed; i++)
            skip_item(thrift, item_type, depth);
    }
}

static void skip_value(gf_thrift *thrift, gf_thrift_type type, int depth)
{
    switch (type) {
    case GF_THRIFT_TRUE:
    case GF_THRIFT_FALSE:
        break;
    case GF_THRIFT_I8:
        take_bytes(thrift, 1);
        break;
    case GF_THRIFT_I16:
    case GF_THRIFT_I32:
    case GF_THRIFT_I64:
        take_varint(thrift);
        break;
    case GF_THRIFT_DOUBLE:
        take_bytes(thrift, 8);
        break;
    case GF_THRIFT_UUID:
        take_bytes(thrift, 16);
        break;
    case GF_THRIFT_BINARY:
        take_bytes(thrift, take_varint(thrift));
        break;
    case GF_THRIFT_LIST:
    case GF_THRIFT_SET:
    case GF_THRIFT_MAP:
    case GF_THRIFT_STRUCT:
        skip_container(thrift, type, depth + 1);
        break;
    default:
        fail(thrift);
    }
}

void gf_thrift_skip(gf_thrift *thrift)
{
    skip_value(thrift, thrift->type, 0);
}

int gf_thrift_union(gf_thrift *thrift)
{
    int id = 0;
    while (gf_thrift_field(thrift, &id))
        gf_thrift_skip(thrift);
    return id;
}

static void put_bytes(gf_thrift_writer *writer, const void *data, size_t length)
{
    if (writer->status == GF_OK)
        writer->status = gf_text_append(writer->ctx, writer->out, data, length);
}

static void put_byte(gf_thrift_writer *writer, unsigned value)
{
    uint8_t byte = (uint8_t)value;
    put_bytes(writer, &byte, 1);
}

static void put_varint(gf_thrift_writer *writer, uint64_t value)
{
    uint8_t bytes[GF_VARINT_BYTES];
    put_bytes(writer, bytes, (size_t)(gf_varint_write(value, bytes) - bytes));
}

static void put_zigzag(gf_thrift_writer *writer, int64_t value)
{
    put_varint(writer, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

static void put_header(gf_thrift_writer *writer, int id, gf_thrift_type type)
{
    if (id == GF_THRIFT_ITEM)
        return;
    int step = id - writer->last_ids[writer->depth];
    writer->last_ids[writer->depth] = id;
    if (step > 0 && step <= 15) {
        put_byte(writer, (unsigned)step << 4 | type);
    } else {
        put_byte(writer, type);
        put_zigzag(writer, id);
    }
}

void gf_thrift_put_bool(gf_thrift_writer *writer, int id, bool value)
{
    put_header(writer, id, value ? GF_THRIFT_TRUE : GF_THRIFT_FALSE);
}

void gf_thrift_put_i8(gf_thrift_writer *writer, int id, int8_t value)
{
    put_header(writer, id, GF_THRIFT_I8);
    put_byte(writer, (uint8_t)value);
}

void gf_thrift_put_i32(gf_thrift_writer *writer, int id, int64_t value)
{
    put_header(writer, id, GF_THRIFT_I32);
    put_zigzag(writer, value);
}

void gf_thrift_put_i64(gf_thrift_writer *writer, int id, int64_t value)
{
    put_header(writer, id, GF_THRIFT_I64);
    put_zigzag(writer, value);
}

void gf_thrift_put_binary(gf_thrift_writer *writer, int id, const void *data, size_t length)
{
    put_header(writer, id, GF_THRIFT_BINARY);
    put_varint(writer, length);
    put_bytes(writer, data, length);
}

void gf_thrift_put_string(gf_thrift_writer *writer, int id, const char *text)
{
    gf_thrift_put_binary(writer, id, text, strlen(text));
}

void gf_thrift_put_list(gf_thrift_writer *writer, int id, gf_thrift_type item_type, size_t count)
{
    put_header(writer, id, GF_THRIFT_LIST);
    put_byte(writer, (unsigned)GF_MIN(count, LONG_LIST) << 4 | item_type);
    if (count >= LONG_LIST)
        put_varint(writer, count);
}

void gf_thrift_put_union(gf_thrift_writer *writer, int id, int member)
{
    gf_thrift_begin(writer, id);
    gf_thrift_begin(writer, member);
    gf_thrift_end(writer);
    gf_thrift_end(writer);
}

void gf_thrift_begin(gf_thrift_writer *writer, int id)
{
    put_header(writer, id, GF_THRIFT_STRUCT);
    writer->last_ids[++writer->depth] = 0;
}

void gf_thrift_end(gf_thrift_writer *writer)
{
    put_byte(writer, GF_THRIFT_STOP);
    if (writer->depth > 0)
        writer->depth--;
}
