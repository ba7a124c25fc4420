/* Types, values and schemas as messages. Whole plans are in wire_encode.c and wire_decode.c. */
#include "plan/wire.h"

gf_status gf_type_encode(gf_ctx *ctx, gf_type type, gf_arena *arena, Gf__Type **out)
{
    Gf__Type *wire = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &wire, 1));
    *wire = (Gf__Type)GF__TYPE__INIT;
    wire->id = type.id;
    wire->unit = type.unit;
    if (type.zone[0])
        GF_TRY(gf_arena_strndup(ctx, arena, type.zone, strlen(type.zone), &wire->zone));
    *out = wire;
    return GF_OK;
}

gf_status gf_type_decode(gf_ctx *ctx, const Gf__Type *wire, gf_type *out)
{
    if (!wire)
        return gf_fail(ctx, GF_CORRUPT, "a message lacks a type");
    bool has_unit = wire->id == GF_TYPE_TIME || wire->id == GF_TYPE_TIMESTAMP || wire->id == GF_TYPE_DURATION;
    if (wire->id >= GF_TYPE_COUNT || wire->unit > GF_UNIT_NANO || has_unit != (wire->unit != GF_UNIT_NONE))
        return gf_fail(ctx, GF_CORRUPT, "a message has the unknown type %u with unit %u", wire->id,
                       wire->unit);
    size_t zone_bytes = strlen(wire->zone);
    if (zone_bytes >= GF_ZONE_BYTES || (zone_bytes > 0 && wire->id != GF_TYPE_TIMESTAMP))
        return gf_fail(ctx, GF_CORRUPT, "a message has a type that cannot be in the zone '%s'", wire->zone);

    *out = (gf_type){.id = (uint8_t)wire->id, .unit = (uint8_t)wire->unit};
    memcpy(out->zone, wire->zone, zone_bytes);
    return GF_OK;
}

gf_status gf_value_encode(gf_ctx *ctx, gf_kind kind, gf_value value, gf_arena *arena, Gf__Value **out)
{
    Gf__Value *wire = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &wire, 1));
    *wire = (Gf__Value)GF__VALUE__INIT;
    if (value.is_null) {
        wire->is_null = true;
    } else if (kind == GF_STR) {
        char *bytes = NULL;
        GF_TRY(gf_arena_strndup(ctx, arena, gf_string_data(&value.s), value.s.length, &bytes));
        wire->text = (ProtobufCBinaryData){value.s.length, (uint8_t *)bytes};
    } else {
        wire->bits = value.u;
    }
    *out = wire;
    return GF_OK;
}

gf_value gf_value_decode(gf_kind kind, const Gf__Value *wire)
{
    if (!wire || wire->is_null)
        return (gf_value){.is_null = true};
    if (kind == GF_STR)
        return (gf_value){.s = gf_string_of(wire->text.data, wire->text.len)};
    return (gf_value){.u = wire->bits};
}

gf_status gf_schema_encode(gf_ctx *ctx, const gf_schema *schema, gf_arena *arena, Gf__Schema **out)
{
    Gf__Schema *wire = NULL;
    Gf__Field *fields = NULL;
    GF_TRY(GF_ARENA(ctx, arena, &wire, 1));
    *wire = (Gf__Schema)GF__SCHEMA__INIT;
    wire->n_fields = schema->width;
    GF_TRY(GF_ARENA(ctx, arena, &wire->fields, schema->width));
    GF_TRY(GF_ARENA(ctx, arena, &fields, schema->width));
    for (size_t i = 0; i < schema->width; i++) {
        const gf_field *field = &schema->fields[i];
        fields[i] = (Gf__Field)GF__FIELD__INIT;
        GF_TRY(gf_arena_strndup(ctx, arena, field->name, strlen(field->name), &fields[i].name));
        GF_TRY(gf_type_encode(ctx, field->type, arena, &fields[i].type));
        wire->fields[i] = &fields[i];
    }
    *out = wire;
    return GF_OK;
}

gf_status gf_schema_decode(gf_ctx *ctx, const Gf__Schema *wire, gf_schema **out)
{
    if (!wire)
        return gf_fail(ctx, GF_CORRUPT, "a message lacks a schema");
    GF_AUTO gf_schema *schema = NULL;
    GF_TRY(gf_schema_new(ctx, &schema));
    for (size_t i = 0; i < wire->n_fields; i++) {
        gf_type type;
        GF_TRY(gf_type_decode(ctx, wire->fields[i]->type, &type));
        GF_TRY(gf_schema_add(ctx, schema, wire->fields[i]->name, type));
    }
    *out = GF_MOVE(schema);
    return GF_OK;
}
