/* The Arrow schema that a footer may carry. It is the only record of which integers are durations, and of
 * a timestamp's zone. It is an Arrow IPC message, a FlatBuffer, in base64. */
#pragma once

#include "formats/parquet/schema.h"

#define GF_ARROW_SCHEMA_KEY "ARROW:schema"

/* Refines the types. An Arrow schema that is damaged or describes other columns changes nothing. */
GF_CHECKED gf_status gf_arrow_schema_apply(gf_ctx *ctx, gf_bytes encoded, gf_parquet_schema *schema);

/* Whether Parquet's own types would lose something. */
bool gf_arrow_schema_is_needed(const gf_schema *schema);
GF_CHECKED gf_status gf_arrow_schema_encode(gf_ctx *ctx, const gf_schema *schema, gf_text *out);
