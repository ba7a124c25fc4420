"""Twelve Parquet files laid out as the TLC's yellow-taxi files of 2023 are, and a table of zones."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.data.folder import generate_once
from bench.data.trips import METER_COLUMNS, ZONE_COUNT, draw, month_of_trips, unmetered_rows

# Name, type in January, type from February on.
COLUMNS = [
    ("VendorID", pa.int64(), pa.int32()),
    ("tpep_pickup_datetime", pa.timestamp("us"), pa.timestamp("us")),
    ("tpep_dropoff_datetime", pa.timestamp("us"), pa.timestamp("us")),
    ("passenger_count", pa.float64(), pa.int64()),
    ("trip_distance", pa.float64(), pa.float64()),
    ("RatecodeID", pa.float64(), pa.int64()),
    ("store_and_fwd_flag", pa.string(), pa.large_string()),
    ("PULocationID", pa.int64(), pa.int32()),
    ("DOLocationID", pa.int64(), pa.int32()),
    ("payment_type", pa.int64(), pa.int64()),
    ("fare_amount", pa.float64(), pa.float64()),
    ("extra", pa.float64(), pa.float64()),
    ("mta_tax", pa.float64(), pa.float64()),
    ("tip_amount", pa.float64(), pa.float64()),
    ("tolls_amount", pa.float64(), pa.float64()),
    ("improvement_surcharge", pa.float64(), pa.float64()),
    ("total_amount", pa.float64(), pa.float64()),
    ("congestion_surcharge", pa.float64(), pa.float64()),
    ("Airport_fee", pa.float64(), pa.float64()),
]
GZIP_MONTHS = (1, 4, 7, 10)
SMALL_PAGE_ROWS = 20_000


def month_table(seed: int, rows: int, month: int) -> pa.Table:
    rng = np.random.default_rng([seed, month])
    trips = month_of_trips(rng, rows, np.datetime64(f"2023-{month:02}"))
    trips["store_and_fwd_flag"] = np.where(trips["store_and_fwd_flag"], "Y", "N")
    unmetered = np.arange(rows) >= rows - unmetered_rows(rows)
    columns = {}
    for name, january_type, later_type in COLUMNS:
        values = pa.array(trips[name], mask=unmetered if name in METER_COLUMNS else None)
        columns[name] = values.cast(january_type if month == 1 else later_type)
    table = pa.table(columns)
    return table.rename_columns({"Airport_fee": "airport_fee"}) if month == 1 else table


def zone_table(seed: int) -> pa.Table:
    ids = np.arange(1, ZONE_COUNT + 1)
    sizes = {"Manhattan": 69.0, "Queens": 69, "Brooklyn": 61, "Bronx": 43, "Staten Island": 20, "Unknown": 3}
    boroughs = draw(np.random.default_rng(seed), ZONE_COUNT, sizes)
    names = [f"{borough} district {zone}" for borough, zone in zip(boroughs, ids, strict=True)]
    return pa.table({"LocationID": ids, "Borough": boroughs, "Zone": names})


def taxi_folder(root: Path, seed: int, rows: int, small_pages: bool) -> Path:
    """Holds yellow_tripdata_2023-MM.parquet, of `rows` rows each, and zones.parquet."""

    def write(folder: Path) -> None:
        pq.write_table(zone_table(seed), folder / "zones.parquet")
        for month in range(1, 13):
            pq.write_table(
                month_table(seed, rows, month),
                folder / f"yellow_tripdata_2023-{month:02}.parquet",
                compression="gzip" if month in GZIP_MONTHS else "zstd",
                # Level 9, the default for gzip, takes several times as long to save about 1%.
                compression_level=6 if month in GZIP_MONTHS else 1,
                row_group_size=rows,
                # The TLC's writer closed a page at 1 MiB, however many rows it held.
                max_rows_per_page=SMALL_PAGE_ROWS if small_pages else rows,
                version="1.0",
            )

    return generate_once(root / f"taxi-{rows}-seed{seed}{'-small-pages' if small_pages else ''}", write)
