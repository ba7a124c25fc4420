#include "keys/key_index.h"

#include "column/order.h"
#include "keys/hash.h"
#include "keys/runs.h"

enum {
    MAX_CELLS = 1 << 22,
    /* Clearing the array must stay cheap beside the rows that use it. */
    CELLS_PER_ROW = 16,
    /* After keys prove too wide or too mixed, this many batches pass before they are measured again. */
    BACKOFF_BATCHES = 64,
    MIN_RUN_ROWS = 3,
};

#define UNSEEN UINT32_MAX

/* The values of one key that the array covers: a dictionary's codes, or null and a range of integers. */
typedef struct {
    gf_column *dictionary;
    gf_key_bounds bounds;
    uint32_t size;
} key_domain;

struct gf_key_index {
    gf_key_table *table;
    bool inserts, direct;
    key_domain *domains;
    uint32_t *cells;
    size_t cell_count;
    size_t credit_rows; /* rows seen that have not yet paid for a clearing */
    size_t batches_to_skip, batches_without_runs;
};

static void destroy_index(void *object)
{
    gf_key_index *index = object;
    for (size_t k = 0; index->domains && k < index->table->key_count; k++)
        gf_unref(index->domains[k].dictionary);
    gf_unref(index->domains);
    gf_unref(index->cells);
    gf_unref(index->table);
}

static void forget_domains(gf_key_index *index)
{
    for (size_t k = 0; k < index->table->key_count; k++) {
        gf_unref(index->domains[k].dictionary);
        index->domains[k] = (key_domain){.bounds = GF_NO_BOUNDS};
    }
}

gf_status gf_key_index_new(gf_ctx *ctx, gf_key_table *table, bool inserts, gf_key_index **out)
{
    GF_AUTO gf_key_index *index = NULL;
    GF_TRY(GF_NEW(ctx, &index, destroy_index));
    index->table = gf_ref(table);
    index->inserts = inserts;
    GF_TRY(GF_ZEROED(ctx, &index->domains, table->key_count));
    forget_domains(index);
    *out = GF_MOVE(index);
    return GF_OK;
}

void gf_key_index_set_inserts(gf_key_index *index, bool inserts)
{
    index->inserts = inserts;
    index->direct &= !inserts; /* the array may say that keys are absent */
}

size_t gf_key_index_cells(const gf_key_index *index)
{
    return index->cell_count;
}

/* Offsets are taken modulo the key's width, where one unsigned comparison checks both ends. */
#define ADD_DIGIT(T) \
    do { \
        const T *values = key->data; \
        const T start = (T)low, last = (T)(size - 2); \
        T outside = 0; \
        for (size_t i = 0; i < rows; i++) { \
            T offset = (T)(values[i] - start); \
            uint32_t present = valid ? valid[i] : 1; \
            outside |= (T)present & (offset > last); \
            positions[i] = (first ? 0 : positions[i] * size) + (((uint32_t)offset + 1) & -present); \
        } \
        return !outside; \
    } while (0)

GF_INLINE bool add_integer_digit(const gf_vector *key, const uint8_t *valid, uint64_t low, uint32_t size,
                                 size_t rows, bool first, uint32_t *restrict positions)
{
    switch (gf_kind_bytes(key->kind)) {
    case 1:
        ADD_DIGIT(uint8_t);
    case 2:
        ADD_DIGIT(uint16_t);
    case 4:
        ADD_DIGIT(uint32_t);
    default:
        ADD_DIGIT(uint64_t);
    }
}

/* Each key is one digit of a row's position. False if some value is outside its domain. */
GF_INLINE bool add_digit(const gf_vector *key, const key_domain *domain, size_t rows, bool first,
                         uint32_t *restrict positions)
{
    const uint32_t size = domain->size;
    if (key->dictionary != domain->dictionary)
        return false;
    if (key->dictionary) {
        const uint32_t *codes = key->data;
        for (size_t i = 0; i < rows; i++)
            positions[i] = (first ? 0 : positions[i] * size) + codes[i];
        return true;
    }
    /* An order key differs from its integer only in the sign bit, which a narrow one drops. */
    uint64_t low = gf_order_key_value(key->kind, domain->bounds.low).u;
    return key->valid ? add_integer_digit(key, key->valid, low, size, rows, first, positions)
                      : add_integer_digit(key, NULL, low, size, rows, first, positions);
}

GF_INLINE bool find_positions(const gf_key_index *index, const gf_vector *keys, size_t rows,
                              uint32_t *positions)
{
    bool covered = add_digit(&keys[0], &index->domains[0], rows, true, positions);
    for (size_t k = 1; covered && k < index->table->key_count; k++)
        covered = add_digit(&keys[k], &index->domains[k], rows, false, positions);
    return covered;
}
GF_PER_CPU(bool, find_positions,
           (const gf_key_index *index, const gf_vector *keys, size_t rows, uint32_t *positions),
           (index, keys, rows, positions))

/* The order keys that a kind's values can have. */
static gf_key_bounds kind_bounds(gf_kind kind)
{
    uint64_t span = UINT64_MAX >> (64 - 8 * gf_kind_bytes(kind));
    uint64_t low = gf_kind_is_signed(kind) ? ((uint64_t)1 << 63) - span / 2 - 1 : 0;
    return (gf_key_bounds){low, low + span};
}

/* Widens a domain to a batch's values, and returns its size. A range that had to grow gets room to spare,
 * so that the array is cleared only a logarithmic number of times. */
static uint64_t widen_domain(gf_cpu cpu, key_domain *domain, const gf_vector *key, size_t rows)
{
    gf_replace(&domain->dictionary, gf_ref(key->dictionary));
    if (key->dictionary)
        return key->dictionary->rows;
    if (!gf_kind_is_integer(key->kind))
        return UINT32_MAX;
    gf_key_bounds old = domain->bounds, all = kind_bounds(key->kind), *bounds = &domain->bounds;
    gf_key_bounds_cover(cpu, bounds, key, rows);
    if (bounds->low > bounds->high) {
        uint64_t zero = gf_kind_is_signed(key->kind) ? (uint64_t)1 << 63 : 0;
        *bounds = (gf_key_bounds){zero, zero};
    }
    if (old.low <= old.high) {
        uint64_t spare = (bounds->high - bounds->low) / 8;
        bounds->low -= bounds->low < old.low ? GF_MIN(spare, bounds->low - all.low) : 0;
        bounds->high += bounds->high > old.high ? GF_MIN(spare, all.high - bounds->high) : 0;
    }
    return GF_MIN(bounds->high - bounds->low, UINT32_MAX - 2) + 2;
}

/* Lays the array out afresh so that it covers this batch, if that is affordable. */
static gf_status adapt(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys, size_t rows)
{
    index->direct = false;
    if (index->batches_to_skip > 0) {
        index->batches_to_skip--;
        return GF_OK;
    }
    uint64_t cells = 1;
    for (size_t k = 0; k < index->table->key_count && cells <= MAX_CELLS; k++) {
        index->domains[k].size = (uint32_t)widen_domain(ctx->cpu, &index->domains[k], &keys[k], rows);
        cells *= index->domains[k].size;
    }
    index->cell_count = cells > MAX_CELLS ? SIZE_MAX : cells;
    if (cells > MAX_CELLS) {
        index->batches_to_skip = BACKOFF_BATCHES;
        forget_domains(index);
    }
    if (index->cell_count > index->credit_rows * CELLS_PER_ROW)
        return GF_OK;
    gf_clear(&index->cells);
    GF_TRY(GF_ARRAY(ctx, &index->cells, cells));
    memset(index->cells, 0xff, cells * sizeof *index->cells);
    index->credit_rows -= cells / CELLS_PER_ROW;
    index->direct = true;
    return GF_OK;
}

static gf_status ask_table(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys, size_t rows,
                           gf_arena *scratch, uint32_t *ids)
{
    return index->inserts ? gf_key_table_insert(ctx, index->table, keys, rows, scratch, ids)
                          : gf_key_table_find(ctx, index->table, keys, rows, scratch, ids);
}

static gf_status ask_table_about(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys,
                                 const uint32_t *picks, size_t count, gf_arena *scratch, uint32_t **out)
{
    gf_vector *picked = NULL;
    GF_TRY(gf_keys_take(ctx, keys, index->table->key_count, picks, count, scratch, &picked));
    GF_TRY(GF_ARENA(ctx, scratch, out, count));
    return ask_table(ctx, index, picked, count, scratch, *out);
}

/* Sorted or clustered keys come in runs, of which only the first rows need hashing. */
static gf_status ask_table_by_runs(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys, size_t rows,
                                   gf_arena *scratch, uint32_t *ids)
{
    if (index->batches_without_runs > 0) {
        index->batches_without_runs--;
        return ask_table(ctx, index, keys, rows, scratch, ids);
    }
    uint32_t starts[GF_BATCH_ROWS + GF_SLACK_BYTES], *found = NULL;
    size_t count = gf_runs_find(ctx->cpu, keys, index->table->key_count, rows, starts);
    if (count > rows / MIN_RUN_ROWS) {
        index->batches_without_runs = BACKOFF_BATCHES;
        return ask_table(ctx, index, keys, rows, scratch, ids);
    }
    GF_TRY(ask_table_about(ctx, index, keys, starts, count, scratch, &found));
    gf_runs_fill(ctx->cpu, starts, found, count, ids);
    return GF_OK;
}

/* Marks the rows that are unseen, and do not just repeat the row before. */
GF_INLINE void mark_unseen(const uint32_t *restrict ids, const uint32_t *restrict positions, size_t rows,
                           uint8_t *restrict mask)
{
    mask[0] = ids[0] == UNSEEN;
    for (size_t i = 1; i < rows; i++)
        mask[i] = (ids[i] == UNSEEN) & (positions[i] != positions[i - 1]);
}
GF_PER_CPU(void, mark_unseen,
           (const uint32_t *restrict ids, const uint32_t *restrict positions, size_t rows,
            uint8_t *restrict mask),
           (ids, positions, rows, mask))

static gf_status fill_unseen(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys, size_t rows,
                             const uint32_t *positions, gf_arena *scratch, uint32_t *ids)
{
    uint32_t *cells = index->cells, firsts[GF_BATCH_ROWS + GF_SLACK_BYTES], *found = NULL;
    uint8_t mask[GF_BATCH_ROWS];
    GF_PICK(ctx->cpu, mark_unseen)(ids, positions, rows, mask);
    size_t count = gf_mask_select(ctx->cpu, mask, rows, firsts);
    GF_TRY(ask_table_about(ctx, index, keys, firsts, count, scratch, &found));
    for (size_t i = 0; i < count; i++)
        cells[positions[firsts[i]]] = found[i];
    for (size_t i = 0; i < count; i++)
        for (size_t row = firsts[i]; row < rows && positions[row] == positions[firsts[i]]; row++)
            ids[row] = found[i];
    return GF_OK;
}

/* Only UNSEEN has its top bit set. */
GF_INLINE bool any_unseen(const uint32_t *ids, size_t rows)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < rows; i++)
        bits |= ids[i];
    return bits >> 31;
}
GF_PER_CPU(bool, any_unseen, (const uint32_t *ids, size_t rows), (ids, rows))

/* NULL if the keys cannot be indexed. */
static const uint32_t *positions_of(gf_cpu cpu, const gf_key_index *index, const gf_vector *keys, size_t rows,
                                    uint32_t *buffer)
{
    if (!index->direct)
        return NULL;
    if (index->table->key_count == 1 && keys->dictionary)
        return keys->dictionary == index->domains->dictionary ? keys->data : NULL;
    return GF_PICK(cpu, find_positions)(index, keys, rows, buffer) ? buffer : NULL;
}

gf_status gf_key_index_look_up(gf_ctx *ctx, gf_key_index *index, const gf_vector *keys, size_t rows,
                               gf_arena *scratch, uint32_t *ids)
{
    uint32_t buffer[GF_BATCH_ROWS];
    index->credit_rows += rows;
    const uint32_t *positions = positions_of(ctx->cpu, index, keys, rows, buffer);
    if (!positions) {
        GF_TRY(adapt(ctx, index, keys, rows));
        positions = positions_of(ctx->cpu, index, keys, rows, buffer);
    }
    if (!positions)
        return ask_table_by_runs(ctx, index, keys, rows, scratch, ids);
    gf_look_up(ctx->cpu, sizeof *ids, index->cells, index->cell_count, positions, rows, ids);
    if (GF_PICK(ctx->cpu, any_unseen)(ids, rows))
        GF_TRY(fill_unseen(ctx, index, keys, rows, positions, scratch, ids));
    return GF_OK;
}
