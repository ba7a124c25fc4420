"""Compares gridframe's CSV output with DuckDB's answer."""

import io

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

# Sums of floats depend on the order of their terms.
RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-9


def connect(tables):
    """DuckDB, with a view for each name in `tables`, which maps them to Parquet paths or globs."""
    connection = duckdb.connect()
    connection.execute("SET threads = 1; SET TimeZone = 'UTC'")
    for name, pattern in tables.items():
        connection.execute(f"CREATE VIEW {name} AS FROM read_parquet('{pattern}', union_by_name = true)")
    return connection


def read_csv(data, types):
    """`types` maps column names to Arrow types. An empty cell is null unless it is quoted."""
    return pyarrow.csv.read_csv(
        io.BytesIO(data),
        parse_options=pyarrow.csv.ParseOptions(ignore_empty_lines=False, newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )


def columns_match(actual, expected):
    if not pa.types.is_floating(expected.type):
        return actual.equals(expected)
    return actual.is_null().equals(expected.is_null()) and np.allclose(
        actual.to_numpy(), expected.to_numpy(), RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True
    )


def difference(data, expected, ordered):
    """How CSV `data` differs from an Arrow table, or None.

    Unless `ordered`, both are sorted by every column, so inexact ones must come after a unique key.
    """
    actual = read_csv(data, expected.schema)
    if actual.column_names != expected.column_names:
        return f"columns {actual.column_names}, not {expected.column_names}"
    if actual.num_rows != expected.num_rows:
        return f"{actual.num_rows} rows, not {expected.num_rows}"
    if not ordered:
        keys = [(name, "ascending") for name in expected.column_names]
        actual, expected = actual.sort_by(keys), expected.sort_by(keys)
    for name in expected.column_names:
        if not columns_match(actual[name], expected[name]):
            found, wanted = actual[name][:20].to_pylist(), expected[name][:20].to_pylist()
            return f"column {name} differs; it starts\n{found}, and should start\n{wanted}"
    return None
