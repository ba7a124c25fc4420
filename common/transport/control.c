#include "transport/control.h"

#include "plan/wire.h"

gf_status gf_proto_new(gf_ctx *ctx, gf_arena *arena, const ProtobufCMessageDescriptor *descriptor, void *out)
{
    GF_TRY(gf_arena_alloc(ctx, arena, 1, descriptor->sizeof_message, out));
    protobuf_c_message_init(descriptor, *(void **)out);
    return GF_OK;
}

static gf_status new_control(gf_ctx *ctx, Gf__Body__KindCase kind, gf_message **out)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(&gf__body__descriptor, kind);
    GF_AUTO gf_message *message = NULL;
    GF_TRY(gf_message_new(ctx, &message));
    GF_TRY(gf_proto_new(ctx, message->arena, field->descriptor, (char *)message->body + field->offset));
    message->body->kind_case = kind;
    *out = GF_MOVE(message);
    return GF_OK;
}

gf_status gf_control_new(gf_ctx *ctx, Gf__Body__KindCase kind, gf_message **out)
{
    gf_pool *pool = GF_MOVE(ctx->pool);
    gf_status status = new_control(ctx, kind, out);
    ctx->pool = pool;
    return status;
}

gf_status gf_part_request(gf_ctx *ctx, gf_endpoint *endpoint, const Gf__Part *part, gf_mailbox **out)
{
    GF_AUTO gf_message *request = NULL;
    GF_AUTO gf_mailbox *mailbox = NULL;
    GF_TRY(gf_control_new(ctx, GF__BODY__KIND_FETCH, &request));
    Gf__Part *copy = request->body->fetch;
    *copy = *part;
    GF_TRY(GF_ARENA(ctx, request->arena, &copy->columns, part->n_columns));
    for (size_t i = 0; i < part->n_columns; i++)
        copy->columns[i] = part->columns[i];
    GF_TRY(gf_mailbox_new(ctx, endpoint, &mailbox));
    GF_TRY(gf_mailbox_ask(ctx, mailbox, part->owner, request));
    *out = GF_MOVE(mailbox);
    return GF_OK;
}

gf_status gf_listing_encode(gf_ctx *ctx, const gf_listing *listing, gf_arena *arena, Gf__Listing *out)
{
    GF_TRY(gf_arena_keep(ctx, arena, listing));
    GF_TRY(gf_schema_encode(ctx, listing->schema, arena, &out->schema));
    GF_TRY(GF_ARENA(ctx, arena, &out->files, listing->file_count));
    for (size_t i = 0; i < listing->file_count; i++) {
        const gf_file *file = &listing->files[i];
        GF_TRY(GF_PROTO(ctx, arena, &out->files[i], file));
        out->files[i]->path = (char *)file->path;
        out->files[i]->bytes = file->bytes;
        out->files[i]->modified_ns = file->modified_ns;
        out->files[i]->n_group_rows = file->group_count;
        out->files[i]->group_rows = (uint64_t *)file->group_rows;
    }
    out->n_files = listing->file_count;
    out->fingerprint = listing->fingerprint;
    return GF_OK;
}

gf_status gf_listing_decode(gf_ctx *ctx, const gf_message *reply, gf_listing *listing)
{
    const Gf__Listing *wire = reply->body->listing;
    GF_TRY(gf_arena_keep(ctx, listing->arena, reply));
    GF_TRY(gf_schema_decode(ctx, wire->schema, &listing->schema));
    GF_TRY(GF_ARENA(ctx, listing->arena, &listing->files, wire->n_files));
    for (size_t i = 0; i < wire->n_files; i++) {
        const Gf__File *file = wire->files[i];
        uint64_t rows = 0;
        for (size_t g = 0; g < file->n_group_rows; g++)
            rows += file->group_rows[g];
        listing->files[i] =
            (gf_file){file->path, file->bytes, file->modified_ns, rows, file->n_group_rows, file->group_rows};
    }
    listing->file_count = wire->n_files;
    listing->fingerprint = wire->fingerprint;
    return GF_OK;
}
