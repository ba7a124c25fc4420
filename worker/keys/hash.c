#include "keys/hash.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NULL_WORD 0x6a09e667f3bcc909U
#define ODD_A 0x9e3779b97f4a7c15U
#define ODD_B 0xd6e8feb86659fd93U

#define CANONICAL(KIND, T) \
    if (kind == GF_##KIND) \
        for (size_t i = 0; i < rows; i++) { \
            T value = ((const T *)in)[i]; \
            ((T *)out)[i] = value != value ? (T)NAN : value + (T)0; \
        }

GF_INLINE void canonical_floats(gf_kind kind, const void *restrict in, size_t rows, void *restrict out){
    GF_FLOAT_KINDS(CANONICAL)} GF_PER_CPU(void, canonical_floats,
                                          (gf_kind kind, const void *restrict in, size_t rows,
                                           void *restrict out),
                                          (kind, in, rows, out))

    static gf_status normalize(gf_ctx *ctx, gf_vector *key, size_t rows, gf_arena *scratch)
{
    if (key->kind != GF_STR)
        GF_TRY(gf_vector_flatten(ctx, key, rows, scratch, key));
    if (!gf_kind_is_float(key->kind))
        return GF_OK;
    void *canonical = NULL;
    GF_TRY(gf_arena_alloc(ctx, scratch, rows, gf_kind_bytes(key->kind), &canonical));
    GF_PICK(ctx->cpu, canonical_floats)(key->kind, key->data, rows, canonical);
    key->data = canonical;
    return GF_OK;
}

gf_status gf_keys_normalize(gf_ctx *ctx, const gf_vector *keys, size_t key_count, size_t rows,
                            gf_arena *scratch, gf_vector **out)
{
    gf_vector *normal = NULL;
    GF_TRY(GF_ARENA(ctx, scratch, &normal, key_count));
    for (size_t k = 0; k < key_count; k++) {
        normal[k] = keys[k];
        GF_TRY(normalize(ctx, &normal[k], rows, scratch));
    }
    *out = normal;
    return GF_OK;
}

GF_INLINE uint64_t fold(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

GF_INLINE uint64_t string_word(const gf_string *string)
{
    if (string->length > GF_STRING_INLINE_BYTES)
        return XXH3_64bits(string->pointer, string->length);
    const uint64_t *words = (const uint64_t *)string;
    return fold(words[0] ^ ODD_B, ODD_A) + fold(words[1] ^ ODD_A, ODD_B);
}

/* Threads may race to fill the cache; the loser's copy is dropped. */
static gf_status dictionary_words(gf_ctx *ctx, const gf_column *dictionary, const uint64_t **out)
{
    _Atomic(uint64_t *) *cache = &((gf_column *)dictionary)->hashes;
    if (!atomic_load(cache)) {
        uint64_t *words = NULL, *none = NULL;
        GF_TRY(GF_ARRAY(ctx, &words, dictionary->rows));
        const gf_string *entries = dictionary->data;
        for (size_t i = 0; i < dictionary->rows; i++)
            words[i] = !dictionary->valid || dictionary->valid[i] ? string_word(&entries[i]) : NULL_WORD;
        if (!atomic_compare_exchange_strong(cache, &none, words))
            gf_unref(words);
    }
    *out = atomic_load(cache);
    return GF_OK;
}

#define ABSORB(word) \
    do { \
        if (valid) \
            for (size_t i = 0; i < rows; i++) \
                hashes[i] = fold(hashes[i] ^ (valid[i] ? (word) : NULL_WORD), ODD_A); \
        else \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < rows; i++) hashes[i] = \
                fold(hashes[i] ^ (word), ODD_A); \
    } while (0)

static void absorb_numbers(const gf_vector *key, size_t rows, uint64_t *restrict hashes)
{
    const uint8_t *valid = key->valid;
    const void *data = key->data;
    switch (gf_kind_bytes(key->kind)) {
    case 1:
        ABSORB(((const uint8_t *)data)[i]);
        break;
    case 2:
        ABSORB(((const uint16_t *)data)[i]);
        break;
    case 4:
        ABSORB(((const uint32_t *)data)[i]);
        break;
    default:
        ABSORB(((const uint64_t *)data)[i]);
    }
}

static gf_status absorb_strings(gf_ctx *ctx, const gf_vector *key, size_t rows, uint64_t *restrict hashes)
{
    const uint8_t *valid = key->valid;
    if (!key->dictionary) {
        const gf_string *strings = key->data;
        ABSORB(string_word(&strings[i]));
        return GF_OK;
    }
    const uint64_t *words = NULL;
    const uint32_t *codes = key->data;
    GF_TRY(dictionary_words(ctx, key->dictionary, &words));
    ABSORB(words[codes[i]]);
    return GF_OK;
}

gf_status gf_keys_hash(gf_ctx *ctx, const gf_vector *keys, size_t key_count, size_t rows, gf_arena *scratch,
                       uint64_t **out)
{
    uint64_t *hashes = NULL;
    GF_TRY(GF_ARENA_ZEROED(ctx, scratch, &hashes, rows));
    for (size_t k = 0; k < key_count; k++) {
        if (keys[k].kind == GF_STR)
            GF_TRY(absorb_strings(ctx, &keys[k], rows, hashes));
        else
            absorb_numbers(&keys[k], rows, hashes);
    }
    /* One multiplication leaves patterns in keys with a large common stride, such as whole hours. */
    for (size_t i = 0; i < rows; i++)
        hashes[i] = fold(hashes[i], ODD_B);
    *out = hashes;
    return GF_OK;
}
