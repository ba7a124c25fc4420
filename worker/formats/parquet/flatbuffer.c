#include "formats/parquet/flatbuffer.h"

enum { WORD = sizeof(uint32_t), HALF = sizeof(uint16_t) };

static uint32_t load(gf_bytes buffer, size_t position, size_t bytes)
{
    uint32_t value = 0;
    if (position <= buffer.length && bytes <= buffer.length - position)
        memcpy(&value, buffer.data + position, bytes);
    return value;
}

static size_t follow(gf_bytes buffer, size_t link)
{
    size_t target = link + load(buffer, link, WORD);
    return target > link && target + WORD <= buffer.length ? target : 0;
}

/* A table starts with the distance back to its layout: two sizes, then each slot's offset. */
static size_t find_slot(gf_bytes buffer, size_t table, size_t slot)
{
    size_t layout = table - (size_t)(int32_t)load(buffer, table, WORD), entry = HALF * (2 + slot);
    if (table == 0 || entry >= load(buffer, layout, HALF))
        return 0;
    size_t offset = load(buffer, layout + entry, HALF);
    return offset ? table + offset : 0;
}

size_t gf_flat_root(gf_bytes buffer)
{
    return follow(buffer, 0);
}

size_t gf_flat_child(gf_bytes buffer, size_t table, size_t slot)
{
    size_t link = find_slot(buffer, table, slot);
    return link ? follow(buffer, link) : 0;
}

uint32_t gf_flat_scalar(gf_bytes buffer, size_t table, size_t slot, size_t bytes, uint32_t fallback)
{
    size_t position = find_slot(buffer, table, slot);
    return position ? load(buffer, position, bytes) : fallback;
}

size_t gf_flat_length(gf_bytes buffer, size_t vector)
{
    return vector ? load(buffer, vector, WORD) : 0;
}

size_t gf_flat_item(gf_bytes buffer, size_t vector, size_t index)
{
    return follow(buffer, gf_flat_link(vector, index));
}

gf_bytes gf_flat_string(gf_bytes buffer, size_t string)
{
    size_t length = gf_flat_length(buffer, string);
    if (string + WORD + length > buffer.length)
        return (gf_bytes){buffer.data, 0};
    return (gf_bytes){buffer.data + string + WORD, length};
}

static void put_bytes(gf_flat_builder *builder, const void *data, size_t bytes)
{
    if (builder->status == GF_OK)
        builder->status = gf_text_append(builder->ctx, builder->out, data, bytes);
}

static void put_number(gf_flat_builder *builder, uint64_t value, size_t bytes)
{
    put_bytes(builder, &value, bytes);
}

void gf_flat_align(gf_flat_builder *builder, size_t bytes)
{
    put_number(builder, 0, (bytes - builder->out->length % bytes) % bytes);
}

static size_t begin_object(gf_flat_builder *builder, size_t link)
{
    gf_flat_align(builder, WORD);
    uint32_t distance = (uint32_t)(builder->out->length - link);
    if (builder->status == GF_OK)
        memcpy(builder->out->data + link, &distance, WORD);
    return builder->out->length;
}

size_t gf_flat_put_table(gf_flat_builder *builder, size_t link, const uint32_t *slots, size_t count)
{
    gf_flat_align(builder, HALF);
    size_t layout = builder->out->length;
    put_number(builder, HALF * (2 + count), HALF);
    put_number(builder, gf_flat_link(0, count), HALF);
    for (size_t i = 0; i < count; i++)
        put_number(builder, slots[i] == GF_FLAT_ABSENT ? 0 : gf_flat_link(0, i), HALF);
    size_t table = begin_object(builder, link);
    put_number(builder, table - layout, WORD);
    put_bytes(builder, slots, count * WORD);
    return table;
}

size_t gf_flat_put_vector(gf_flat_builder *builder, size_t link, size_t count)
{
    size_t vector = begin_object(builder, link);
    put_number(builder, count, WORD);
    for (size_t i = 0; i < count; i++)
        put_number(builder, 0, WORD);
    return vector;
}

void gf_flat_put_string(gf_flat_builder *builder, size_t link, const char *text)
{
    begin_object(builder, link);
    put_number(builder, strlen(text), WORD);
    put_bytes(builder, text, strlen(text) + 1);
}
