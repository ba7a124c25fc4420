/* Lets string columns cross a shuffle as codes.
 *
 * Dictionaries are local to a worker. Where every worker has just one for a column, the reader fetches
 * them once and joins them into its own; rows then travel as bare codes, and are translated on arrival. */
#pragma once

#include "store/store.h"

typedef struct gf_codebook gf_codebook;

/* `sources` has a piece for each worker that holds any of one shuffle. */
GF_CHECKED gf_status gf_codebook_new(gf_ctx *ctx, gf_endpoint *endpoint, const Gf__Input *sources,
                                     gf_codebook **out);
/* Whether the part is of its shuffle, and some column is coded. */
bool gf_codebook_covers(const gf_codebook *self, const Gf__Part *part);
/* The part, asking for bare codes. It borrows from the codebook. */
Gf__Part gf_codebook_request(const gf_codebook *self, const Gf__Part *part);
/* Gives the coded columns the joined dictionaries: those of another worker's reply, or of a local run. */
GF_CHECKED gf_status gf_codebook_translate(gf_ctx *ctx, const gf_codebook *self, gf_node owner,
                                           const gf_block *block, gf_block **out);
