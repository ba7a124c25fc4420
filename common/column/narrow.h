/* Stores integers and dictionary codes in as few bytes as their range needs. */
#pragma once

#include "column/block.h"

/* Replaces the column at `slot`, if that saves room. */
GF_CHECKED gf_status gf_column_narrow(gf_ctx *ctx, gf_column **slot);
/* For a block that is not shared yet. */
GF_CHECKED gf_status gf_block_narrow(gf_ctx *ctx, gf_block *block);
