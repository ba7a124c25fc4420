"""An analysis of taxi trips, read from Parquet by every run."""

from pathlib import Path

from bench.workload import Query, Workload

QUERIES = (
    Query(
        "mean_duration",
        """SELECT avg(date_diff('second', tpep_pickup_datetime, tpep_dropoff_datetime)) AS seconds
           FROM {trips}""",
        keys=0,
    ),
    Query(
        "payment_totals",
        """SELECT payment_type, sum(total_amount) AS total FROM {trips}
           WHERE passenger_count > 0 GROUP BY payment_type ORDER BY total DESC""",
        keys=1,
        ordered=True,
    ),
    Query(
        "passenger_means",
        """SELECT passenger_count, avg(trip_distance) AS miles, avg(fare_amount) AS fare,
                  avg(tip_amount) AS tip
           FROM {trips} GROUP BY passenger_count""",
        keys=1,
    ),
    Query(
        "zone_by_payment",
        """SELECT DOLocationID, payment_type, avg(total_amount) AS total FROM {trips}
           GROUP BY DOLocationID, payment_type""",
        keys=2,
    ),
    Query("median_fare", "SELECT median(fare_amount) AS fare FROM {trips}", keys=0),
    Query(
        "time_series",
        """SELECT date_trunc('hour', tpep_pickup_datetime) AS period, count(*) AS trips,
                  sum(total_amount) AS total
           FROM {trips} GROUP BY 1 ORDER BY 1""",
        keys=1,
        ordered=True,
    ),
    Query(
        "join_zones",
        """SELECT z.Borough, count(*) AS trips, avg(t.tip_amount) AS tip
           FROM {trips} t JOIN {zones} z ON t.PULocationID = z.LocationID GROUP BY z.Borough""",
        keys=1,
    ),
    Query(
        "top_trips",
        """SELECT tpep_pickup_datetime, PULocationID, DOLocationID, trip_distance, total_amount FROM {trips}
           ORDER BY total_amount DESC, tpep_pickup_datetime LIMIT 10""",
        keys=3,
        ordered=True,
    ),
    Query(
        "selective_filter",
        """SELECT tpep_pickup_datetime, DOLocationID, trip_distance, total_amount FROM {trips}
           WHERE PULocationID = 132 AND passenger_count >= 5 AND tip_amount > 20""",
        keys=4,
    ),
)

YEAR = "yellow_tripdata_2023-*.parquet"
MONTH = "yellow_tripdata_2023-02.parquet"


def workload(folder: Path, part: str) -> Workload:
    title, pattern = {"year": ("taxi, twelve files", YEAR), "month": ("taxi, one file", MONTH)}[part]
    return Workload(title, {"trips": folder / pattern, "zones": folder / "zones.parquet"}, QUERIES)
