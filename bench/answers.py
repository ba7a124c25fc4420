"""Compares answers through digests, so that a result of 100M rows need not be sorted or leave its process.

Rows go into buckets by the hash of their keys. A bucket records its row count and the sum of those hashes,
which must be equal, and the sum of each other column, which must be close.
"""

import polars as pl
import pyarrow as pa
from polars import col
from polars.testing import assert_frame_equal

from bench.workload import Query

BUCKETS = 1 << 20
TOLERANCE = 1e-9


def comparable(name: str, dtype: pl.DataType) -> pl.Expr:
    """Engines choose different types for the same values."""
    if dtype.is_numeric():
        return col(name).cast(pl.Float64)
    return col(name).cast(pl.Datetime("us") if dtype.is_temporal() else pl.String)


def digest(answer: pa.Table, query: Query) -> pl.DataFrame:
    names = [f"column_{index}" for index in range(answer.num_columns)]
    frame = pl.DataFrame(answer.rename_columns(names))
    # Without an order, every row has position zero.
    position = pl.int_range(pl.len()) * int(query.ordered)
    row_hash = pl.struct(position.alias("position"), *names[: query.keys]).hash()
    # Null and NaN count as zero: Polars gives 0 for a sum of nothing and NaN for some results that SQL nulls.
    sums = [col(name).fill_nan(None).sum() for name in names[query.keys :]]
    return (
        frame.lazy()
        .select(comparable(name, dtype) for name, dtype in frame.schema.items())
        .with_columns(hash=row_hash)
        .group_by(bucket=col("hash") % BUCKETS)
        .agg(pl.len(), (col("hash") // (1 << 32)).sum(), *sums)
        .sort("bucket")
        .collect()
    )


def difference(expected: pl.DataFrame, actual: pl.DataFrame) -> str | None:
    """How two digests differ, or None if the answers agree."""
    if expected["len"].sum() != actual["len"].sum():
        return f"{expected['len'].sum()} rows against {actual['len'].sum()}"
    if not expected.select("bucket", "len", "hash").equals(actual.select("bucket", "len", "hash")):
        return "different keys, or a different order"
    try:
        assert_frame_equal(expected, actual, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    except AssertionError as error:
        return str(error).splitlines()[0]
    return None
