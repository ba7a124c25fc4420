/* One dictionary for a string column across all of a worker's blocks, so that grouping, joining and
 * shuffling work on codes, and carry what they learn of them from block to block. */
#pragma once

#include "store/store.h"

/* For a share that nobody reads yet. A column with too many distinct values is left as it is.
 * Different columns may be done at once. */
GF_CHECKED gf_status gf_share_unify_dictionary(gf_ctx *ctx, gf_share *share, size_t column);

/* Answers a request for the dictionaries of a shuffle; see Done in control.proto. */
GF_CHECKED gf_status gf_store_describe_dictionaries(gf_ctx *ctx, gf_store *store, const Gf__Part *part,
                                                    gf_message *reply);
