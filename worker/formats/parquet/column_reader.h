/* Reads any rows of a column chunk as vectors, touching only the pages that hold them. */
#pragma once

#include "column/column.h"
#include "formats/parquet/codec.h"
#include "formats/parquet/footer.h"

typedef struct gf_parquet_column_reader gf_parquet_column_reader;

/* Values are widened to `type`. `codecs` must outlive the reader. */
GF_CHECKED gf_status gf_parquet_column_reader_new(gf_ctx *ctx, gf_type type, gf_parquet_codecs *codecs,
                                                  gf_parquet_column_reader **out);
/* Turns to another chunk, without reading anything. The arguments are borrowed until the next start. */
void gf_parquet_column_reader_start(gf_parquet_column_reader *reader, const gf_input_file *file,
                                    const gf_parquet_column *column, const gf_parquet_chunk *chunk);
/* Up to GF_BATCH_ROWS rows, counted from the start of the chunk, valid until the next call. They are codes
 * if their pages all are. Going back is allowed, but walks the page headers again. */
GF_CHECKED gf_status gf_parquet_column_reader_read(gf_ctx *ctx, gf_parquet_column_reader *reader,
                                                   uint64_t first_row, size_t rows, gf_arena *scratch,
                                                   gf_vector *out);
/* The entries of the chunk's dictionary, borrowed. Call it before reading any rows. */
GF_CHECKED gf_status gf_parquet_column_reader_dictionary(gf_ctx *ctx, gf_parquet_column_reader *reader,
                                                         const gf_column **out);
