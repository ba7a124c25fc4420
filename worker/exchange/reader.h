/* Reads a task's input, wherever it is stored. Workers pull what they are about to use straight from its
 * owner, so nothing passes through the coordinator and the bytes in flight are bounded. */
#pragma once

#include "store/store.h"

typedef struct {
    gf_endpoint *endpoint;
    gf_store *store;
    uint64_t bytes_fetched; /* from other workers, so far */
} gf_reader;

typedef gf_status (*gf_piece_visitor)(gf_ctx *ctx, void *user, const Gf__Piece *piece, const gf_block *block,
                                      size_t first, size_t rows);

/* Visits the pieces' rows in order. `input` may be NULL. */
GF_CHECKED gf_status gf_reader_visit(gf_ctx *ctx, gf_reader *reader, const Gf__Input *input,
                                     gf_piece_visitor visit, void *user);
