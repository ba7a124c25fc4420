/* taxi-analysis [FILE...]
 *
 * Analyses New York taxi trips, yellow or green, on two worker processes. With no files it makes up its own.
 */
#include <gridframe.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "synthetic_trips.h"

enum { SYNTHETIC_MONTHS = 3, SHOWN_ROWS = 12 };

#define TRY(call) \
    do { \
        gf_error *error_ = (call); \
        if (error_) \
            return error_; \
    } while (0)

static void free_frame(gf_frame **frame)
{
    gf_frame_free(*frame);
}

/* A frame that is freed at the end of its block. */
#define SCOPED __attribute__((cleanup(free_frame)))

static gf_expression *reduce(const char *function, const char *column, const char *name)
{
    return gf_alias(gf_call(function, gf_col(column), NULL), name);
}

static gf_expression *rounded(const char *function, const char *column, const char *name)
{
    return gf_alias(gf_call("round", gf_call(function, gf_col(column), NULL), gf_lit_int(2), NULL), name);
}

static gf_expression *trip_count(void)
{
    return gf_alias(gf_call("count", NULL), "trips");
}

static bool has_column(const gf_frame *frame, const char *name)
{
    for (size_t i = 0; i < gf_frame_width(frame); i++)
        if (strcmp(gf_frame_column_name(frame, i), name) == 0)
            return true;
    return false;
}

/* Yellow and green files name their times differently, and a mix of files has both. */
static gf_expression *trip_minutes(const gf_frame *trips)
{
    const char *yellow = "epoch(tpep_dropoff_datetime - tpep_pickup_datetime) / 60";
    const char *green = "epoch(lpep_dropoff_datetime - lpep_pickup_datetime) / 60";
    if (!has_column(trips, "lpep_pickup_datetime"))
        return gf_parse(yellow);
    if (!has_column(trips, "tpep_pickup_datetime"))
        return gf_parse(green);
    return gf_call("coalesce", gf_parse(yellow), gf_parse(green), NULL);
}

/* Reads only the columns that the analysis needs, and leaves them on the workers. */
static gf_error *load(gf_session *session, const char *const *paths, size_t count, gf_frame **out)
{
    SCOPED gf_frame *files = NULL;
    SCOPED gf_frame *complete = NULL;
    SCOPED gf_frame *narrow = NULL;
    TRY(gf_session_read_parquet(session, paths, count, &files));
    TRY(gf_frame_drop_nulls(files, (const char *[]){"total_amount", "RatecodeID"}, 2, &complete));
    TRY(gf_frame_select(complete,
                        GF_LIST(gf_alias(trip_minutes(files), "minutes"), gf_col("passenger_count"),
                                gf_col("trip_distance"), gf_col("DOLocationID"), gf_col("payment_type"),
                                gf_col("fare_amount"), gf_col("tip_amount"), gf_col("total_amount")),
                        &narrow));
    return gf_frame_persist(narrow, out);
}

static gf_error *load_synthetic(gf_session *session, const char *folder, gf_frame **out)
{
    char paths[SYNTHETIC_MONTHS][PATH_MAX];
    const char *written[SYNTHETIC_MONTHS];
    gf_error *error = NULL;
    int count = 0;
    for (; count < SYNTHETIC_MONTHS && !error; count++) {
        snprintf(paths[count], PATH_MAX, "%s/trips_%d.parquet", folder, count + 1);
        written[count] = paths[count];
        error = write_synthetic_trips(session, count + 1, paths[count]);
    }
    if (!error)
        error = load(session, written, count, out);
    while (count > 0)
        unlink(written[--count]);
    return error;
}

static gf_error *show(const char *title, const gf_frame *frame)
{
    printf("\n%s\n\n", title);
    return gf_frame_print(frame, SHOWN_ROWS, stdout);
}

static gf_error *show_one_value(const char *title, const gf_frame *trips, gf_expression *value)
{
    SCOPED gf_frame *result = NULL;
    TRY(gf_frame_select(trips, &value, 1, &result));
    return show(title, result);
}

static gf_error *show_payment_totals(const gf_frame *trips)
{
    SCOPED gf_frame *totals = NULL;
    SCOPED gf_frame *sorted = NULL;
    TRY(gf_frame_group_by(trips, GF_LIST(gf_col("payment_type")),
                          GF_LIST(trip_count(), rounded("sum", "total_amount", "total")), &totals));
    TRY(gf_frame_sort(totals, GF_LIST(gf_col("total")), (unsigned[]){GF_DESCENDING}, &sorted));
    return show("Totals by payment type", sorted);
}

static gf_error *show_passenger_means(const gf_frame *trips)
{
    SCOPED gf_frame *means = NULL;
    SCOPED gf_frame *sorted = NULL;
    TRY(gf_frame_group_by(trips, GF_LIST(gf_col("passenger_count")),
                          GF_LIST(trip_count(), rounded("mean", "trip_distance", "mean_miles"),
                                  rounded("mean", "fare_amount", "mean_fare"),
                                  rounded("mean", "tip_amount", "mean_tip")),
                          &means));
    TRY(gf_frame_sort(means, GF_LIST(gf_col("passenger_count")), NULL, &sorted));
    return show("Means by passenger count", sorted);
}

/* SQL reaches the same frames, once they have names. */
static gf_error *show_zone_means(gf_session *session, const gf_frame *trips)
{
    SCOPED gf_frame *means = NULL;
    TRY(gf_session_register(session, "trips", trips));
    TRY(gf_session_sql(session,
                       "SELECT DOLocationID, payment_type, round(avg(total_amount), 2) AS mean_total "
                       "FROM trips GROUP BY 1, 2 ORDER BY 1, 2",
                       &means));
    return show("Mean total by drop-off zone and payment type", means);
}

static gf_error *show_grid(const gf_frame *trips)
{
    gf_layout *grid;
    TRY(gf_frame_layout(trips, &grid));
    printf("\nThe grid: %zu band(s) by %zu column group(s)\n\n", grid->band_count, grid->group_count);
    for (size_t group = 0; group < grid->group_count; group++) {
        printf("group %zu:", group);
        for (size_t column = 0; column < grid->column_count; column++)
            if (grid->column_groups[column] == group)
                printf(" %s", gf_frame_column_name(trips, column));
        printf("\n");
    }
    printf("\nband  group       rows       bytes  owner\n");
    for (size_t band = 0; band < grid->band_count; band++) {
        for (size_t group = 0; group < grid->group_count; group++) {
            const gf_block_info *block = &grid->blocks[band * grid->group_count + group];
            printf("%4zu  %5zu  %9" PRIu64 "  %10" PRIu64 "  worker %zu\n", band, group,
                   grid->band_rows[band], block->bytes, block->owner);
        }
    }
    gf_layout_free(grid);
    return NULL;
}

static gf_error *analyse(gf_session *session, const gf_frame *trips)
{
    uint64_t rows;
    TRY(gf_frame_count(trips, &rows));
    printf("%" PRIu64 " trips have a total and a rate code.\n", rows);
    TRY(show_one_value("Mean trip duration", trips, rounded("mean", "minutes", "mean_minutes")));
    TRY(show_payment_totals(trips));
    TRY(show_passenger_means(trips));
    TRY(show_one_value("Exact median fare", trips, reduce("median", "fare_amount", "median_fare")));
    TRY(show_zone_means(session, trips));
    return show_grid(trips);
}

/* Holds Ctrl-C back for the moment that the temporary files exist. */
static void defer_interrupts(bool defer)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    pthread_sigmask(defer ? SIG_BLOCK : SIG_UNBLOCK, &interrupts, NULL);
}

/* If there is nowhere to put the files, it says so and leaves *trips alone. */
static gf_error *make_up_trips(gf_session *session, gf_frame **trips)
{
    gf_error *error = NULL;
    char folder[PATH_MAX / 2];
    snprintf(folder, sizeof folder, "%s/taxi-demo-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
    defer_interrupts(true);
    if (mkdtemp(folder)) {
        printf("No files were given, so these trips are synthetic: %d months of made-up data.\n",
               SYNTHETIC_MONTHS);
        error = load_synthetic(session, folder, trips);
        rmdir(folder);
    } else {
        fprintf(stderr, "taxi-analysis: cannot make the folder '%s': %m\n", folder);
    }
    defer_interrupts(false);
    return error;
}

int main(int argc, const char **argv)
{
    gf_session *session = NULL;
    gf_frame *trips = NULL;
    gf_error *error = gf_session_open(&(gf_option){"workers", "2"}, 1, &session);
    if (!error)
        error = argc > 1 ? load(session, argv + 1, argc - 1, &trips) : make_up_trips(session, &trips);
    if (trips)
        error = analyse(session, trips);
    if (error)
        fprintf(stderr, "taxi-analysis: %s\n", gf_error_message(error));
    int status = trips && !error ? EXIT_SUCCESS : EXIT_FAILURE;
    gf_error_free(error);
    gf_frame_free(trips);
    gf_session_free(session);
    return status;
}
