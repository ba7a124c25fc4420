/* As much of FlatBuffers as an Arrow schema needs. Objects are named by their position in the buffer. */
#pragma once

#include "base/text.h"
#include "formats/parquet/format.h"

/* Reading cannot fail. What is absent or out of bounds has position zero, which reads as empty. */
size_t gf_flat_root(gf_bytes buffer);
/* The table, vector or string in a table's slot. */
size_t gf_flat_child(gf_bytes buffer, size_t table, size_t slot);
uint32_t gf_flat_scalar(gf_bytes buffer, size_t table, size_t slot, size_t bytes, uint32_t fallback);
size_t gf_flat_length(gf_bytes buffer, size_t vector);
size_t gf_flat_item(gf_bytes buffer, size_t vector, size_t index);
gf_bytes gf_flat_string(gf_bytes buffer, size_t string);

/* Builds front to back: each call appends an object and points the word at `link` to it. Failure is sticky.
 */
typedef struct {
    gf_ctx *ctx;
    gf_text *out;
    gf_status status;
} gf_flat_builder;

#define GF_FLAT_ABSENT UINT32_MAX

/* Every slot takes four bytes, which serves narrower scalars too. */
size_t gf_flat_put_table(gf_flat_builder *builder, size_t link, const uint32_t *slots, size_t count);
size_t gf_flat_put_vector(gf_flat_builder *builder, size_t link, size_t count);
void gf_flat_put_string(gf_flat_builder *builder, size_t link, const char *text);
void gf_flat_align(gf_flat_builder *builder, size_t bytes);

/* Where a built table keeps a slot, or a vector an item. */
static inline size_t gf_flat_link(size_t object, size_t index)
{
    return object + sizeof(uint32_t) * (index + 1);
}
