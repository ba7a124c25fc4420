"""A glob over real taxi files, whose columns change type in February 2023, gives DuckDB's answers."""

import pytest

from support import oracle, run_cli, shared_path

GLOB = shared_path("data/taxi") / "green_tripdata_*.parquet"

QUERIES = {
    "totals": """SELECT payment_type, sum(total_amount) FROM {trips} WHERE passenger_count > 0
        GROUP BY 1 ORDER BY 2 DESC""",
    "changing_columns": """SELECT VendorID, store_and_fwd_flag, count(*), count(ehail_fee),
        count(cbd_congestion_fee), avg(RatecodeID), max(PULocationID)
        FROM {trips} GROUP BY ALL ORDER BY 1, 2""",
    "durations": """SELECT date_trunc('month', lpep_pickup_datetime) AS month, median(fare_amount) AS fare,
        avg(epoch(lpep_dropoff_datetime - lpep_pickup_datetime)) AS seconds FROM {trips}
        WHERE total_amount IS NOT NULL AND RatecodeID IS NOT NULL GROUP BY 1 ORDER BY 1""",
    "zones": """SELECT DOLocationID, payment_type, avg(total_amount), stddev(tip_amount),
        count(DISTINCT PULocationID) FROM {trips} GROUP BY 1, 2 ORDER BY 1, 2""",
    "join": """SELECT t.PULocationID, count(*) AS dearer FROM {trips} t
        JOIN (SELECT PULocationID, median(fare_amount) AS usual FROM {trips} GROUP BY 1) z
        USING (PULocationID) WHERE fare_amount > 2 * usual GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20""",
    "every_column": "SELECT * FROM {trips} WHERE trip_distance > 15 ORDER BY ALL",
}


@pytest.mark.parametrize("name", QUERIES)
def test_glob_matches_duckdb(name, engine):
    expected = oracle.connect({"trips": GLOB}).sql(QUERIES[name].format(trips="trips")).to_arrow_table()
    assert expected.num_rows > 1
    result = run_cli("sql", QUERIES[name].format(trips=f"'{GLOB}'"), "--format", "csv", engine=engine)
    assert oracle.difference(result.stdout.encode(), expected, ordered=True) is None
