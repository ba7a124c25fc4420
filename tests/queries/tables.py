"""The small tables that the query files read. Each `id` counts its table's rows from 1."""

import datetime as dt
import math
import random

import pyarrow as pa
import pyarrow.parquet as pq

LONG = "a string too long to be stored inline"
INT64_MAX = 2**63 - 1


def numbered(**columns):
    rows = len(next(iter(columns.values())))
    return pa.table({"id": pa.array(range(1, rows + 1), pa.int64()), **columns})


def people():
    return numbered(
        name=["Ada", "Bo", "Cy", "Di", "Ed", None, "Gus", "Ada"],
        team=pa.array([10, 20, 10, None, 30, 20, 10, 50], pa.int32()),
        age=pa.array([36, 25, None, 41, 25, 58, 19, 36], pa.int16()),
        pay=[120.5, 80.0, 95.25, None, 80.0, 150.0, 42.75, 60.0],
        active=[True, False, True, None, True, False, True, None],
    )


def teams():
    """Team 20 is there twice, 40 has nobody, and 50 is missing."""
    return numbered(
        team=pa.array([20, 10, 40, 20, None, 30], pa.int64()),
        name=["blue", "red", "green", "navy", "none", "gold"],
        floor=pa.array([2, 1, 4, 3, 0, None], pa.int8()),
    )


def integers():
    """The lowest and highest values of every width."""
    columns = {}
    for bits in (8, 16, 32, 64):
        half = 2 ** (bits - 1)
        columns[f"i{bits}"] = pa.array([-half, -7, 0, None, 7, half - 1], f"int{bits}")
        columns[f"u{bits}"] = pa.array([0, 1, 2, None, 7, 2 * half - 1], f"uint{bits}")
    return numbered(**columns)


def floats():
    values = [1.5, -0.0, math.nan, None, 0.0, math.inf, -2.5, -math.inf, math.nan, 1.5]
    return numbered(x=values, single=pa.array(values, pa.float32()))


def words():
    return numbered(
        word=["apple", "", None, "Zebra", "żółć", LONG, LONG + "!", "日本語", "apple", "50%", "it's", LONG],
        digits=["1", "-20", None, "x", "300", "4.5", "7", "", "1", "99999999999", "0", "12"],
    )


def moments():
    texts = [
        "2024-02-29 13:45:30.250",
        "1969-12-31 23:59:59",
        None,
        "2021-01-03 00:00:00",
        "2023-01-31 08:00:00",
        "2024-12-30 23:30:00",
    ]
    stamps = [text and dt.datetime.fromisoformat(text) for text in texts]
    return numbered(
        ts=pa.array(stamps, pa.timestamp("us")),
        ms=pa.array(stamps, pa.timestamp("ms")),
        ns=pa.array(stamps, pa.timestamp("ns")),
        utc=pa.array(stamps, pa.timestamp("us", "UTC")),
        d=pa.array([stamp and stamp.date() for stamp in stamps], pa.date32()),
        t=pa.array([stamp and stamp.time() for stamp in stamps], pa.time64("us")),
    )


def huge():
    """Running totals that leave int64: those of `back` return, and those of `over` do not."""
    return numbered(
        kind=["back", "over", "back", "over", "back", "back", "back"],
        n=[INT64_MAX, INT64_MAX, INT64_MAX, 1, -INT64_MAX, -INT64_MAX, 5],
    )


def sales():
    """Skewed, with nulls. Only random() is used, as its sequence is the same in every Python version."""
    source = random.Random(7)

    def column(make, nulls=0.0):
        return [None if source.random() < nulls else make(source.random()) for _ in range(600)]

    start = dt.datetime(2024, 1, 1)
    return numbered(
        shop=column(lambda u: ["north", "south", "east", LONG, "øst"][int(u**3 * 5)], 0.05),
        item=pa.array(column(lambda u: int(u**2 * 40), 0.03), pa.int32()),
        customer=column(lambda u: int(u * 250) * 1_000_003_000),
        units=pa.array(column(lambda u: 1 + int(u * 6), 0.1), pa.int8()),
        price=column(lambda u: int(u * 10000) / 100, 0.1),
        sold=pa.array(column(lambda u: start + dt.timedelta(minutes=int(u * 130_000))), pa.timestamp("us")),
    )


def write_sales(folder):
    """Three files, each encoded in its own way."""
    table = sales()
    pq.write_table(table[:250], folder / "sales_1.parquet", row_group_size=100)
    pq.write_table(table[250:400], folder / "sales_2.parquet", use_dictionary=False, compression="zstd")
    pq.write_table(table[400:], folder / "sales_3.parquet", row_group_size=64, data_page_version="2.0")


def write_drift(folder):
    """Two files whose columns differ in order, case, type and presence."""
    old = pa.table({"id": pa.array([1, 2], pa.int32()), "Fare": [5, 7], "note": ["a", None]})
    new = pa.table({"fare": [2.25, None], "id": [3, 4], "fee": [0.5, 0.75]})
    pq.write_table(old, folder / "drift_1.parquet")
    pq.write_table(new, folder / "drift_2.parquet")


def write_tables(folder):
    """Writes every file, and gives the pattern of each table by name."""
    tables = {make.__name__: make() for make in (people, teams, integers, floats, words, moments, huge)}
    tables["nobody"] = people()[:0]
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=5)
    write_sales(folder)
    write_drift(folder)
    pq.write_table(numbered(tags=[[1], [2, 3]], team=[10, 20]), folder / "nested.parquet")
    patterns = {name: folder / f"{name}.parquet" for name in tables}
    return patterns | {name: folder / f"{name}_*.parquet" for name in ("sales", "drift")}
