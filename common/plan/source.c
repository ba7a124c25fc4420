#include "plan/source.h"

static void destroy_listing(void *object)
{
    gf_listing *listing = object;
    gf_unref(listing->arena);
    gf_unref(listing->schema);
}

gf_status gf_listing_new(gf_ctx *ctx, const char *const *patterns, size_t count, gf_listing **out)
{
    GF_AUTO gf_listing *listing = NULL;
    GF_TRY(GF_NEW(ctx, &listing, destroy_listing));
    GF_TRY(gf_arena_new(ctx, &listing->arena));
    GF_TRY(GF_ARENA(ctx, listing->arena, &listing->patterns, count));
    for (size_t i = 0; i < count; i++) {
        char *copy = NULL;
        GF_TRY(gf_arena_strndup(ctx, listing->arena, patterns[i], strlen(patterns[i]), &copy));
        listing->patterns[i] = copy;
    }
    listing->pattern_count = count;
    *out = GF_MOVE(listing);
    return GF_OK;
}
