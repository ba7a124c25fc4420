/* Also an example of handing gridframe a program's own arrays, as an Arrow C stream. */
#include "synthetic_trips.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { TRIPS = 250000, ZONES = 263 };
enum { PICKUP, DROPOFF, PASSENGERS, DISTANCE, RATE_CODE, ZONE, PAYMENT, FARE, TIP, TOTAL, COLUMNS };

static const struct {
    const char *name, *format;
} fields[COLUMNS] = {
    [PICKUP] = {"tpep_pickup_datetime", "tsu:"},
    [DROPOFF] = {"tpep_dropoff_datetime", "tsu:"},
    [PASSENGERS] = {"passenger_count", "l"},
    [DISTANCE] = {"trip_distance", "g"},
    [RATE_CODE] = {"RatecodeID", "l"},
    [ZONE] = {"DOLocationID", "l"},
    [PAYMENT] = {"payment_type", "l"},
    [FARE] = {"fare_amount", "g"},
    [TIP] = {"tip_amount", "g"},
    [TOTAL] = {"total_amount", "g"},
};

typedef union {
    int64_t integer;
    double real;
} cell;

/* A stream of one batch. */
typedef struct {
    int month;
    bool delivered;
    struct ArrowSchema schemas[COLUMNS], *schema_list[COLUMNS];
    struct ArrowArray arrays[COLUMNS], *array_list[COLUMNS];
} trip_stream;

/* Each column owns its buffers, because gridframe may keep one and release the rest. */
typedef struct {
    const void *buffers[2];
    uint8_t valid[TRIPS / 8 + 1];
    cell cells[TRIPS];
} column;

static double cents(double amount)
{
    return round(amount * 100) / 100;
}

static void make_trip(column *const *columns, size_t row, time_t month_start, unsigned short *seed)
{
    double miles = cents(0.3 - 2.8 * log(1 - erand48(seed)));
    double minutes = 2 + miles * (2.5 + 3 * erand48(seed));
    double fare = cents(3 + 0.7 * round(miles * 5 + minutes * 0.3));
    double paid_how = erand48(seed);
    int64_t payment = 1 + (paid_how > 0.76) + (paid_how > 0.97) + (paid_how > 0.98);
    double tip = payment == 1 ? cents(fare * 0.3 * erand48(seed)) : 0;
    int64_t pickup_seconds = month_start + (int64_t)(28.0 * 86400 * (double)row / TRIPS);

    columns[PICKUP]->cells[row].integer = pickup_seconds * 1000000;
    columns[DROPOFF]->cells[row].integer = (pickup_seconds + lround(minutes * 60)) * 1000000;
    columns[PASSENGERS]->cells[row].integer = 1 + (int64_t)(6 * pow(erand48(seed), 5));
    columns[DISTANCE]->cells[row].real = miles;
    columns[RATE_CODE]->cells[row].integer = miles > 15 ? 2 : 1;
    columns[ZONE]->cells[row].integer = 1 + (int64_t)(ZONES * pow(erand48(seed), 2));
    columns[PAYMENT]->cells[row].integer = payment;
    columns[FARE]->cells[row].real = fare;
    columns[TIP]->cells[row].real = tip;
    columns[TOTAL]->cells[row].real = cents(fare + tip + 4);

    for (int i = 0; i < COLUMNS; i++) {
        bool missing = (i == RATE_CODE || i == TOTAL) && erand48(seed) < 0.02;
        columns[i]->valid[row / 8] |= !missing << row % 8;
    }
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    free(array->private_data);
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    trip_stream *trips = stream->private_data;
    for (int i = 0; i < COLUMNS; i++) {
        trips->schemas[i] = (struct ArrowSchema){.format = fields[i].format,
                                                 .name = fields[i].name,
                                                 .flags = ARROW_FLAG_NULLABLE,
                                                 .release = release_schema};
        trips->schema_list[i] = &trips->schemas[i];
    }
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = COLUMNS, .children = trips->schema_list, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *no_nulls[1];
    trip_stream *trips = stream->private_data;
    if (trips->delivered) {
        out->release = NULL;
        return 0;
    }
    trips->delivered = true;
    *out = (struct ArrowArray){.length = TRIPS,
                               .n_buffers = 1,
                               .buffers = no_nulls,
                               .children = trips->array_list,
                               .release = release_array};

    column *columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        columns[i] = calloc(1, sizeof(column));
        if (!columns[i]) {
            out->release(out);
            return ENOMEM;
        }
        columns[i]->buffers[0] = columns[i]->valid;
        columns[i]->buffers[1] = columns[i]->cells;
        trips->arrays[i] = (struct ArrowArray){.length = TRIPS,
                                               .null_count = -1,
                                               .n_buffers = 2,
                                               .buffers = columns[i]->buffers,
                                               .release = release_array,
                                               .private_data = columns[i]};
        out->children[out->n_children++] = &trips->arrays[i];
    }

    time_t start = timegm(&(struct tm){.tm_year = 2024 - 1900, .tm_mon = trips->month - 1, .tm_mday = 1});
    unsigned short seed[3] = {1, 2, (unsigned short)trips->month};
    for (size_t row = 0; row < TRIPS; row++)
        make_trip(columns, row, start, seed);
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

gf_error *write_synthetic_trips(gf_session *session, int month, const char *path)
{
    trip_stream source = {.month = month};
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, &source};
    gf_frame *trips = NULL;
    gf_error *error = gf_session_import_arrow(session, &stream, &trips);
    if (!error)
        error = gf_frame_write_parquet(trips, path);
    gf_frame_free(trips);
    return error;
}
