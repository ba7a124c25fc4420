"""The Polars form of each query, under the query's name."""

from collections.abc import Callable

import polars as pl
from polars import col

Scan = Callable[[str], pl.LazyFrame]  # a table, by name

PICKUP = "tpep_pickup_datetime"

QUERIES: dict[str, Callable[[Scan], pl.LazyFrame]] = {
    "mean_duration": lambda scan: scan("trips").select(
        (col("tpep_dropoff_datetime") - col(PICKUP)).to_physical().mean() / 1e6
    ),
    "payment_totals": lambda scan: (
        scan("trips")
        .filter(col("passenger_count") > 0)
        .group_by("payment_type")
        .agg(total=pl.sum("total_amount"))
        .sort("total", descending=True)
    ),
    "passenger_means": lambda scan: (
        scan("trips").group_by("passenger_count").agg(pl.mean("trip_distance", "fare_amount", "tip_amount"))
    ),
    "zone_by_payment": lambda scan: (
        scan("trips").group_by("DOLocationID", "payment_type").agg(pl.mean("total_amount"))
    ),
    "median_fare": lambda scan: scan("trips").select(pl.median("fare_amount")),
    "time_series": lambda scan: (
        scan("trips")
        .group_by(col(PICKUP).dt.truncate("1h"))
        .agg(pl.len(), pl.sum("total_amount"))
        .sort(PICKUP)
    ),
    "join_zones": lambda scan: (
        scan("trips")
        .join(scan("zones"), left_on="PULocationID", right_on="LocationID")
        .group_by("Borough")
        .agg(pl.len(), pl.mean("tip_amount"))
    ),
    "top_trips": lambda scan: (
        scan("trips")
        .select(PICKUP, "PULocationID", "DOLocationID", "trip_distance", "total_amount")
        .sort("total_amount", PICKUP, descending=[True, False])
        .head(10)
    ),
    "selective_filter": lambda scan: (
        scan("trips")
        .filter(col("PULocationID") == 132, col("passenger_count") >= 5, col("tip_amount") > 20)
        .select(PICKUP, "DOLocationID", "trip_distance", "total_amount")
    ),
    "q1_sum": lambda scan: scan("x").group_by("id1").agg(pl.sum("v1")),
    "q2_sum_two_keys": lambda scan: scan("x").group_by("id1", "id2").agg(pl.sum("v1")),
    "q3_many_strings": lambda scan: scan("x").group_by("id3").agg(pl.sum("v1"), pl.mean("v3")),
    "q4_means": lambda scan: scan("x").group_by("id4").agg(pl.mean("v1", "v2", "v3")),
    "q5_many_integers": lambda scan: scan("x").group_by("id6").agg(pl.sum("v1", "v2", "v3")),
    "q6_median": lambda scan: scan("x").group_by("id4", "id5").agg(median=pl.median("v3"), sd=pl.std("v3")),
    "q7_range": lambda scan: scan("x").group_by("id3").agg(pl.max("v1") - pl.min("v2")),
    "q9_correlation": lambda scan: scan("x").group_by("id2", "id4").agg(pl.corr("v1", "v2") ** 2),
    "q10_six_keys": lambda scan: (
        scan("x").group_by("id1", "id2", "id3", "id4", "id5", "id6").agg(pl.sum("v3"), pl.len())
    ),
}
