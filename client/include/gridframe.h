/* gridframe: a distributed dataframe runtime.
 *
 * A call that can fail returns NULL on success and otherwise an error, which the caller frees; `out` is then
 * untouched. Arguments are borrowed, except expressions, which are always consumed. Handles may be freed in
 * any order, and every free function accepts NULL. Sessions and frames may be used from several threads at
 * once. Text is UTF-8. */
#ifndef GRIDFRAME_H
#define GRIDFRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GF_API __attribute__((visibility("default")))
#define GF_FALLIBLE __attribute__((visibility("default"), warn_unused_result))

typedef struct gf_error gf_error;
typedef struct gf_session gf_session;
typedef struct gf_expression gf_expression;
typedef struct gf_frame gf_frame;

GF_API const char *gf_version(void);

/* ---- Errors ---- */

typedef enum {
    GF_ERROR_INVALID = 1, /* a wrong query, argument or setting */
    GF_ERROR_UNSUPPORTED, /* valid, but not something gridframe does */
    GF_ERROR_COMPUTE,     /* a value that an operation cannot handle: an overflow, a failed cast */
    GF_ERROR_IO,
    GF_ERROR_CORRUPT,
    GF_ERROR_NO_MEMORY,
    GF_ERROR_CANCELLED,
    GF_ERROR_WORKER_LOST,
} gf_error_kind;

GF_API gf_error_kind gf_error_code(const gf_error *error);
/* One paragraph, without a final newline. It lives as long as the error. */
GF_API const char *gf_error_message(const gf_error *error);
GF_API void gf_error_free(gf_error *error);

/* ---- Sessions ---- */

/* A setting, as in {"workers", "2"} or {"memory-limit", "2GiB"}. */
typedef struct {
    const char *name, *value;
} gf_option;

typedef struct {
    const char *name;
    const char *argument; /* what the value is, as in "SIZE" */
    const char *help;
} gf_option_info;

/* Describes each setting in turn; false past the last. */
GF_API bool gf_option_describe(size_t index, gf_option_info *out);

/* Starts an engine. Options override the GRIDFRAME_* variables. Under an MPI launcher only rank 0 returns:
 * the other ranks serve it until the session ends, and then exit. */
GF_FALLIBLE gf_error *gf_session_open(const gf_option *options, size_t count, gf_session **out);
/* Forgets the session's tables. The workers stop once its frames have been freed too. */
GF_API void gf_session_free(gf_session *session);

/* Makes the calls now running fail with GF_ERROR_CANCELLED; later ones run. Safe in a signal handler. */
GF_API void gf_session_interrupt(gf_session *session);

/* Called as tasks end, on the thread that waits for the job. Stages count from zero. A job's last call,
 * whatever its outcome, has the stage GF_JOB_ENDED and comes before any row is written. */
#define GF_JOB_ENDED SIZE_MAX
typedef void (*gf_progress_callback)(void *user, size_t stage, size_t tasks_done, size_t task_count);
/* Applies to jobs that start later. NULL turns it off. */
GF_API void gf_session_on_progress(gf_session *session, gf_progress_callback callback, void *user);

/* Names a frame as a table for SQL, replacing any of that name. A NULL frame removes the name. */
GF_FALLIBLE gf_error *gf_session_register(gf_session *session, const char *name, const gf_frame *frame);

/* ---- Expressions ----
 *
 * They need no session, and are never NULL. Each is consumed by the call that takes it, even if that fails,
 * so they nest. A mistake is carried along, and reported by the frame call at the end:
 *
 *     gf_alias(gf_call("mean", gf_call("add", gf_col("fare"), gf_lit_int(1), NULL), NULL), "mean_fare") */

GF_API gf_expression *gf_col(const char *name);
/* As in SQL, a literal takes a type that suits its neighbours. */
GF_API gf_expression *gf_lit_int(int64_t value);
GF_API gf_expression *gf_lit_float(double value);
GF_API gf_expression *gf_lit_string(const char *value);
GF_API gf_expression *gf_lit_bool(bool value);
GF_API gf_expression *gf_lit_null(void);
/* A function of the registry. The arguments end with NULL. */
GF_API gf_expression *gf_call(const char *function, ...) __attribute__((sentinel));
GF_API gf_expression *gf_call_array(const char *function, gf_expression *const *args, size_t count);
/* `type` is spelled as gf_frame_column_type spells it: "int32", "string", "timestamp[us, UTC]". A value that
 * does not fit is an error for gf_cast, and null for gf_try_cast. */
GF_API gf_expression *gf_cast(gf_expression *value, const char *type);
GF_API gf_expression *gf_try_cast(gf_expression *value, const char *type);
/* Names the resulting column. Without it a column keeps its name, and anything else is named by its text. */
GF_API gf_expression *gf_alias(gf_expression *value, const char *name);
/* One SQL expression, such as "fare > 0 AND tip IS NOT NULL". Column names are case-sensitive. */
GF_API gf_expression *gf_parse(const char *sql);
/* For using an expression twice. It does not consume its argument. */
GF_API gf_expression *gf_expression_copy(const gf_expression *expression);
/* For an expression that was never passed on. */
GF_API void gf_expression_free(gf_expression *expression);

/* An array of expressions and its length, as two arguments. C only. */
#define GF_LIST(...) \
    (gf_expression *[]){__VA_ARGS__}, sizeof((gf_expression *[]){__VA_ARGS__}) / sizeof(gf_expression *)

/* ---- Frames ----
 *
 * A frame is immutable. These calls check names and types, but read no rows: a lazy frame is computed each
 * time that its rows are asked for. */

GF_FALLIBLE gf_error *gf_session_sql(gf_session *session, const char *query, gf_frame **out);
/* Paths or globs. Files are matched by column name. */
GF_FALLIBLE gf_error *gf_session_read_parquet(gf_session *session, const char *const *paths, size_t count,
                                              gf_frame **out);
GF_API void gf_frame_free(gf_frame *frame);

GF_FALLIBLE gf_error *gf_frame_filter(const gf_frame *frame, gf_expression *predicate, gf_frame **out);
/* Drops the rows with a null in any of the named columns, or in any column if `count` is zero. */
GF_FALLIBLE gf_error *gf_frame_drop_nulls(const gf_frame *frame, const char *const *columns, size_t count,
                                          gf_frame **out);
/* With reductions among the columns the result has one row, and no column may be outside a reduction. */
GF_FALLIBLE gf_error *gf_frame_select(const gf_frame *frame, gf_expression *const *columns, size_t count,
                                      gf_frame **out);
/* Replaces the columns of the same name, and appends the others. */
GF_FALLIBLE gf_error *gf_frame_with_columns(const gf_frame *frame, gf_expression *const *columns,
                                            size_t count, gf_frame **out);
/* The keys, then the aggregates, with a row for each group. Null is a key like any other. */
GF_FALLIBLE gf_error *gf_frame_group_by(const gf_frame *frame, gf_expression *const *keys, size_t key_count,
                                        gf_expression *const *aggregates, size_t aggregate_count,
                                        gf_frame **out);

typedef enum { GF_INNER_JOIN, GF_LEFT_JOIN } gf_join_type;

typedef struct {
    gf_join_type type;
    const char *const *left_on;  /* column names */
    const char *const *right_on; /* NULL if they are the same */
    size_t key_count;
    const char *suffix; /* for a right column whose name is taken; NULL means "_right" */
} gf_join_options;

/* The left columns, then the right ones. A key of the same name on both sides appears once. Null keys match
 * nothing. */
GF_FALLIBLE gf_error *gf_frame_join(const gf_frame *left, const gf_frame *right,
                                    const gf_join_options *options, gf_frame **out);

enum { GF_ASCENDING = 0, GF_DESCENDING = 1, GF_NULLS_FIRST = 2 };

/* A stable sort. `orders` holds those flags for each key; NULL means ascending, with nulls last. */
GF_FALLIBLE gf_error *gf_frame_sort(const gf_frame *frame, gf_expression *const *keys, size_t count,
                                    const unsigned *orders, gf_frame **out);
/* At most `rows` rows. A negative offset counts from the end. */
GF_FALLIBLE gf_error *gf_frame_slice(const gf_frame *frame, int64_t offset, uint64_t rows, gf_frame **out);
GF_FALLIBLE gf_error *gf_frame_head(const gf_frame *frame, uint64_t rows, gf_frame **out);
GF_FALLIBLE gf_error *gf_frame_tail(const gf_frame *frame, uint64_t rows, gf_frame **out);

GF_API size_t gf_frame_width(const gf_frame *frame);
/* These live as long as the frame. NULL past the last column. */
GF_API const char *gf_frame_column_name(const gf_frame *frame, size_t column);
GF_API const char *gf_frame_column_type(const gf_frame *frame, size_t column);

/* The optimized plan and its stages. Free the text with gf_string_free. */
GF_FALLIBLE gf_error *gf_frame_explain(const gf_frame *frame, char **out);
GF_API void gf_string_free(char *text);

/* ---- Running ---- */

/* Computes a frame and keeps its blocks on the workers, with statistics. */
GF_FALLIBLE gf_error *gf_frame_persist(const gf_frame *frame, gf_frame **out);
/* Persists with at most `group_width` columns to a group, and a band's groups on different workers. */
GF_FALLIBLE gf_error *gf_frame_spread(const gf_frame *frame, size_t group_width, gf_frame **out);
GF_FALLIBLE gf_error *gf_frame_count(const gf_frame *frame, uint64_t *out);

typedef enum { GF_FORMAT_TABLE, GF_FORMAT_CSV, GF_FORMAT_JSON, GF_FORMAT_PARQUET } gf_format;

/* An aligned table of at most `max_rows` rows, the first and the last; zero means all. */
GF_FALLIBLE gf_error *gf_frame_print(const gf_frame *frame, uint64_t max_rows, FILE *stream);
/* Every row, in a text format. A result of up to 64 MiB is computed before any of it is written; a larger one
 * is written as it comes. Flushes the stream. */
GF_FALLIBLE gf_error *gf_frame_write(const gf_frame *frame, gf_format format, FILE *stream);
/* Every row, atomically: after an error or a kill, whatever was at the path still stands. */
GF_FALLIBLE gf_error *gf_frame_save(const gf_frame *frame, gf_format format, const char *path);
GF_FALLIBLE gf_error *gf_frame_write_parquet(const gf_frame *frame, const char *path);

/* ---- The grid of a persisted frame: row bands by column groups ---- */

typedef struct {
    size_t owner;           /* the worker, counted from zero */
    uint64_t dataset, part; /* together they identify the block, which frames may share */
    uint64_t bytes;
} gf_block_info;

/* Of the whole block, even if the frame is a slice of it. */
typedef struct {
    const char *min, *max; /* as text; NULL if not known */
    int64_t null_count;    /* negative if not known */
    bool sorted;
} gf_column_summary;

typedef struct {
    size_t band_count, group_count, column_count;
    const uint64_t *band_rows;
    const size_t *column_groups;        /* for each column, its group */
    const gf_block_info *blocks;        /* at [band * group_count + group] */
    const gf_column_summary *summaries; /* at [band * column_count + column] */
} gf_layout;

/* GF_ERROR_INVALID for a lazy frame. */
GF_FALLIBLE gf_error *gf_frame_layout(const gf_frame *frame, gf_layout **out);
GF_API void gf_layout_free(gf_layout *layout);

typedef struct {
    const char *description;
    size_t tasks;
    const uint64_t *worker_rows; /* rows read, for each worker */
    uint64_t fetched_bytes;      /* moved between workers */
    bool gathered;               /* it ran on one worker, because its operation does not distribute */
    double seconds;
} gf_stage_info;

typedef struct {
    size_t worker_count, stage_count;
    const gf_stage_info *stages;
} gf_job_info;

/* What the job that made a persisted frame did. It lives as long as the frame; NULL if there was no job. */
GF_API const gf_job_info *gf_frame_job(const gf_frame *frame);

/* ---- The function registry ---- */

typedef struct {
    const char *name, *summary;
    const char *shape;         /* how it distributes: "elementwise", "reduction", "selection" or "whole" */
    size_t min_args, max_args; /* SIZE_MAX if there is no maximum */
} gf_function_info;

/* Describes each function in turn; false past the last. */
GF_API bool gf_function_describe(size_t index, gf_function_info *out);

/* ---- Arrow ----
 *
 * The structures and guards are the ABI that Arrow's C data and C stream interfaces define. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* Reads a stream of record batches into a persisted frame. The stream is released, even on failure. */
GF_FALLIBLE gf_error *gf_session_import_arrow(gf_session *session, struct ArrowArrayStream *stream,
                                              gf_frame **out);
/* Computes the frame, and gives a batch for each band. The stream and its batches may outlive the frame and
 * the session. */
GF_FALLIBLE gf_error *gf_frame_export_arrow(const gf_frame *frame, struct ArrowArrayStream *out);

#ifdef __cplusplus
}
#endif

#endif
