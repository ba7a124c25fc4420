/* Reads a task's input, wherever it is stored. Workers pull what they are about to use straight from its
 * owner, so nothing passes through the coordinator and the bytes in flight are bounded. */
#pragma once

#include "exchange/codebook.h"

typedef struct {
    gf_endpoint *endpoint;
    gf_store *store;
    uint64_t bytes_fetched; /* from other workers, so far */
    size_t codebook_count;
    gf_codebook **codebooks;
} gf_reader;

typedef gf_status (*gf_piece_visitor)(gf_ctx *ctx, void *user, const Gf__Piece *piece, const gf_block *block,
                                      size_t first, size_t rows);

/* Visits bands in order. Partitions have none, so the local ones go first, while the others travel.
 * `input` may be NULL. */
GF_CHECKED gf_status gf_reader_visit(gf_ctx *ctx, gf_reader *reader, const Gf__Input *input,
                                     gf_piece_visitor visit, void *user);
