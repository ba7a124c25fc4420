#include "keys/hash.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NULL_WORD 0x6a09e667f3bcc909U
#define ODD_A 0x9e3779b97f4a7c15U
#define ODD_B 0xd6e8feb86659fd93U

gf_status gf_keys_take(gf_ctx *ctx, const gf_vector *keys, size_t key_count, const uint32_t *picks,
                       size_t count, gf_arena *scratch, gf_vector **out)
{
    GF_TRY(GF_ARENA(ctx, scratch, out, key_count));
    for (size_t k = 0; k < key_count; k++)
        GF_TRY(gf_vector_take(ctx, &keys[k], picks, count, scratch, &(*out)[k]));
    return GF_OK;
}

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

/* Adds a word to a row's hash by a 32-bit multiplication, which vectorises. The sum is nearly linear in
 * small words, so the keys' salts must be unrelated, or a step in one key undoes steps in others. */
GF_INLINE uint64_t absorb(uint64_t word, uint64_t salt)
{
    uint64_t salted = word ^ salt;
    return (uint64_t)(uint32_t)salted * (salted >> 32) + (word << 32 | word >> 32);
}

#define ABSORB(T) \
    do { \
        const T *words = data; \
        if (valid) \
            for (size_t i = 0; i < rows; i++) { \
                uint64_t word = words[i]; \
                hashes[i] += absorb(valid[i] ? word : NULL_WORD, salt); \
            } \
        else \
            for (size_t i = 0; i < rows; i++) \
                hashes[i] += absorb(words[i], salt); \
    } while (0)

GF_INLINE void absorb_words(const gf_vector *key, uint64_t salt, size_t rows, uint64_t *restrict hashes)
{
    const uint8_t *restrict valid = key->valid;
    const void *restrict data = key->data;
    switch (gf_kind_bytes(key->kind)) {
    case 1:
        ABSORB(uint8_t);
        break;
    case 2:
        ABSORB(uint16_t);
        break;
    case 4:
        ABSORB(uint32_t);
        break;
    default:
        ABSORB(uint64_t);
    }
}
GF_PER_CPU(void, absorb_words, (const gf_vector *key, uint64_t salt, size_t rows, uint64_t *restrict hashes),
           (key, salt, rows, hashes))

/* Stands each string's word in for it. */
static gf_status words_of_strings(gf_ctx *ctx, gf_vector *key, size_t rows, uint64_t *words)
{
    if (key->dictionary) {
        const uint64_t *entries = NULL;
        GF_TRY(dictionary_words(ctx, key->dictionary, &entries));
        gf_gather(sizeof *words, entries, key->data, rows, words);
    } else {
        for (size_t i = 0; i < rows; i++)
            words[i] = string_word((const gf_string *)key->data + i);
    }
    *key = (gf_vector){GF_U64, words, key->valid};
    return GF_OK;
}

gf_status gf_keys_hash(gf_ctx *ctx, const gf_vector *keys, size_t key_count, size_t rows, gf_arena *scratch,
                       uint64_t **out)
{
    uint64_t *hashes = NULL, *words = NULL;
    GF_TRY(GF_ARENA_ZEROED(ctx, scratch, &hashes, rows));
    GF_TRY(GF_ARENA(ctx, scratch, &words, rows));
    for (size_t k = 0; k < key_count; k++) {
        gf_vector key = keys[k];
        if (key.kind == GF_STR)
            GF_TRY(words_of_strings(ctx, &key, rows, words));
        GF_PICK(ctx->cpu, absorb_words)(&key, XXH3_64bits(&k, sizeof k), rows, hashes);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
        hashes[i] = fold(hashes[i] ^ ODD_A, ODD_B);
    *out = hashes;
    return GF_OK;
}
