"""Parquet through the CLI, with pyarrow, DuckDB and Polars as the oracles."""

import datetime
import decimal
import random
import re

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import run_cli, shared_path

INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
INSTANTS = [
    pa.timestamp("us"),
    pa.timestamp("ns", "UTC"),
    pa.timestamp("ms", "Europe/Paris"),
    pa.duration("us"),
]


def random_arrays(generator, rows):
    for kind in INTEGERS:
        dtype = np.dtype(str(kind))
        yield pa.array(
            generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, rows, dtype, endpoint=True)
        )
    for kind in INSTANTS:
        yield pa.array(generator.integers(-(10**12), 10**12, rows)).cast(kind)
    yield pa.array(generator.normal(size=rows))
    yield pa.array(generator.normal(size=rows).astype(np.float32))
    yield pa.array(generator.random(rows) < 0.3)
    yield pa.array(generator.integers(-20_000, 20_000, rows, np.int32)).cast(pa.date32())
    yield pa.array(generator.integers(0, 86_400_000, rows, np.int32)).cast(pa.time32("ms"))
    yield pa.array(generator.integers(0, 86_400 * 10**6, rows)).cast(pa.time64("us"))
    numbers = generator.integers(0, 10**6, rows).tolist()
    yield pa.array([(str(n) + "é€"[: n % 3]) * (n % 5) for n in numbers], pa.string())
    yield pa.array([n.to_bytes(4, "big") * (n % 7) for n in numbers], pa.binary())


def every_type(rows, seed=1):
    """Each type three times: required, with scattered nulls, and with few values and clustered nulls."""
    generator = np.random.default_rng(seed)
    position = np.arange(rows)
    fields, arrays = [pa.field("nothing", pa.null())], [pa.nulls(rows)]
    for number, array in enumerate(random_arrays(generator, rows)):
        few = generator.geometric(0.8, rows) % max(rows, 1)
        arrays += [
            array,
            array.take(pa.array(position, mask=generator.random(rows) < 0.05)),
            array.take(pa.array(few, mask=position // 2500 % 3 == 1)),
        ]
        fields += [pa.field(f"{form}{number}", array.type, nullable=form != "a") for form in "abc"]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def query(sql, folder, *options):
    output = folder / "result.out.parquet"
    run_cli("sql", sql, "-o", output, *options)
    return pq.read_table(output, page_checksum_verification=True)


def copy(path, folder, *options):
    return query(f"SELECT * FROM '{path}'", folder, *options)


def error_of(sql):
    result = run_cli("sql", sql, check=False)
    assert result.returncode > 0
    return result.stderr


def assert_same(found, expected):
    assert found.column_names == expected.column_names
    for name in expected.column_names:
        ours, theirs = found[name], expected[name]
        assert ours.type == theirs.type, name
        if pa.types.is_floating(theirs.type):  # by their text, in which NaN equals itself
            ours, theirs = ours.cast(pa.string()), theirs.cast(pa.string())
        assert ours.equals(theirs), name


def write_files(folder, *tables):
    for number, columns in enumerate(tables):
        pq.write_table(pa.table(columns), folder / f"part{number}.parquet")
    return folder / "part*.parquet"


VERSION_1, VERSION_2 = {"data_page_version": "1.0"}, {"data_page_version": "2.0"}
LAYOUTS = {
    "version 1": VERSION_1 | {"compression": "snappy"},
    "plain": VERSION_1 | {"use_dictionary": False, "compression": "none"},
    "version 2": VERSION_2 | {"compression": "zstd", "write_page_checksum": True},
    "version 2, plain": VERSION_2 | {"use_dictionary": False, "compression": "gzip"},
    "tiny pages": VERSION_1 | {"data_page_size": 1, "write_batch_size": 37, "compression": "gzip"},
    "tiny plain pages": VERSION_2 | {"data_page_size": 1, "write_batch_size": 11, "use_dictionary": False},
    "dictionary, then plain": VERSION_1 | {"dictionary_pagesize_limit": 3000, "write_batch_size": 333},
    "small groups": VERSION_2 | {"row_group_size": 700, "write_statistics": False},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_every_type_in_every_layout(tmp_path, layout):
    table = every_type(9000)
    pq.write_table(table, tmp_path / "in.parquet", **LAYOUTS[layout])
    assert_same(copy(tmp_path / "in.parquet", tmp_path), table)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_selective_filter_skips_to_the_right_rows(tmp_path, layout):
    rows, kept = 20_000, [3, 6200, 6201, 15_001, 19_999]
    table = every_type(rows).append_column("keep", pa.array(np.isin(np.arange(rows), kept)))
    pq.write_table(table, tmp_path / "in.parquet", **LAYOUTS[layout])
    assert_same(query(f"SELECT * FROM '{tmp_path}/in.parquet' WHERE keep", tmp_path), table.take(kept))


@pytest.mark.parametrize("rows", [0, 1, 70_000])
def test_output_opens_everywhere(tmp_path, rows):
    table = every_type(rows)
    source, output = tmp_path / "in.parquet", tmp_path / "result.out.parquet"
    pq.write_table(table, source)
    assert_same(copy(source, tmp_path), table)
    assert pl.read_parquet(output).schema == pl.read_parquet(source).schema
    assert pl.read_parquet(output).equals(pl.read_parquet(source))
    assert_same(*(pa.table(duckdb.sql(f"FROM '{path}'").arrow()) for path in (output, source)))


def test_output_statistics_are_exact(tmp_path):
    table = every_type(3000)
    pq.write_table(table, tmp_path / "in.parquet")
    copy(tmp_path / "in.parquet", tmp_path)
    ours, theirs = (
        pq.read_metadata(tmp_path / name).row_group(0) for name in ("result.out.parquet", "in.parquet")
    )
    for column in range(1, table.num_columns):
        found, expected = ours.column(column).statistics, theirs.column(column).statistics
        assert (found.min_raw, found.max_raw) == (expected.min_raw, expected.max_raw)
        assert found.null_count == expected.null_count


@pytest.mark.parametrize("writer", ["polars", "duckdb"])
def test_reads_other_writers(tmp_path, writer):
    source, path = tmp_path / "source.parquet", tmp_path / "in.parquet"
    pq.write_table(every_type(30_000), source)
    if writer == "polars":
        pl.read_parquet(source).write_parquet(path)
    else:
        duckdb.sql(f"COPY (FROM '{source}') TO '{path}'")
    assert_same(copy(path, tmp_path), as_gridframe_types(pq.read_table(path)))


def as_gridframe_types(table):
    def convert(kind):
        if pa.types.is_fixed_size_binary(kind) or pa.types.is_large_binary(kind):
            return pa.binary()
        return {
            pa.large_string(): pa.string(),
            pa.float16(): pa.float32(),
            pa.duration("s"): pa.duration("ms"),
        }.get(kind, kind)

    return table.cast(pa.schema([(field.name, convert(field.type)) for field in table.schema]))


def test_types_that_are_converted(tmp_path):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    rows = len(halves)
    table = pa.table(
        {
            "half": halves,
            "fixed": pa.array(
                [None if n % 9 == 0 else n.to_bytes(14, "big") for n in range(rows)], pa.binary(14)
            ),
            "seconds": pa.array(range(-5, rows - 5), pa.duration("s")),
            "int96": pa.array(range(-(10**16), 10**18, 10**12 + 1)[:rows], pa.timestamp("us")),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet", use_deprecated_int96_timestamps=True)
    assert_same(copy(tmp_path / "in.parquet", tmp_path), as_gridframe_types(table))


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize(
    "condition",
    [
        "f > 900",
        "f < 10",
        "f = 'NaN'::DOUBLE",
        "u > 9223372036854776000",
        "s >= 'é'",
        "i IS NULL",
        "i < -400",
    ],
)
def test_pruning_never_loses_rows(tmp_path, condition, use_dictionary):
    table = pa.table(
        {
            "n": range(1000),
            "f": [float("nan") if n == 250 else float(n) for n in range(1000)],
            "u": pa.array([2**63 - 550 + n for n in range(1000)], pa.uint64()),
            "s": ["é" if n == 420 else f"{n:04}" for n in range(1000)],
            "i": pa.array([None if n == 777 else n - 500 for n in range(1000)], pa.int16()),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=100, use_dictionary=use_dictionary)
    connection = duckdb.connect()
    connection.from_arrow(table).create("t")
    expected = [n for (n,) in connection.sql(f"SELECT n FROM t WHERE {condition} ORDER BY n").fetchall()]
    assert expected
    assert (
        query(f"SELECT n FROM '{tmp_path}/in.parquet' WHERE {condition}", tmp_path)["n"].to_pylist()
        == expected
    )


@pytest.mark.parametrize(
    ("condition", "damaged_column"),
    [("n >= 100", 0), ("f >= 100", 1), ("n % 1000 >= 100", 1)],
    ids=["pruned by the footer", "pruned by the dictionary", "decoded late"],
)
def test_pages_that_are_not_needed_are_not_read(tmp_path, condition, damaged_column):
    path = tmp_path / "in.parquet"
    pq.write_table(pa.table({"n": range(200), "f": np.arange(200.0)}), path, row_group_size=100)
    data = bytearray(path.read_bytes())
    offset = pq.read_metadata(path).row_group(0).column(damaged_column).data_page_offset
    data[offset : offset + 8] = b"\xff" * 8
    path.write_bytes(data)
    assert "damaged" in error_of(f"SELECT * FROM '{path}'")
    assert query(f"SELECT * FROM '{path}' WHERE {condition}", tmp_path)["f"].to_pylist() == list(
        range(100, 200)
    )


def test_a_query_may_replace_its_input_through_a_link(tmp_path):
    path, link = tmp_path / "in.parquet", tmp_path / "link.parquet"
    pq.write_table(pa.table({"x": [1, 2]}), path)
    path.chmod(0o640)
    link.symlink_to(path)
    run_cli("sql", f"SELECT x * 10 AS x FROM '{link}'", "-o", link)
    assert pq.read_table(path).to_pydict() == {"x": [10, 20]}
    assert path.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [path, link]


def test_files_are_unified_by_name(tmp_path):
    pattern = write_files(
        tmp_path,
        {"Fee": pa.array([1, None], pa.int32()), "at": [datetime.date(2020, 1, 2), None], "gone": ["a", "b"]},
        {"at": [datetime.datetime(2021, 3, 4, 5)], "fee": [2.5], "gone": pa.nulls(1), "new": [True]},
    )
    expected = pa.table(
        {
            "Fee": [1.0, None, 2.5],
            "at": [datetime.datetime(2020, 1, 2), None, datetime.datetime(2021, 3, 4, 5)],
            "gone": ["a", "b", None],
            "new": [None, None, True],
        }
    )
    assert_same(copy(pattern, tmp_path), expected)


def test_irreconcilable_types_name_both_files(tmp_path):
    message = error_of(f"SELECT * FROM '{write_files(tmp_path, {'y': [1]}, {'x': [1]}, {'X': ['a']})}'")
    assert all(part in message for part in ('"X"', "part1.parquet", "part2.parquet", "int64", "string"))


def test_names_that_differ_only_in_case(tmp_path):
    pattern = write_files(tmp_path, {"id": [1], "ID": [2]}, {"ID": [4], "id": [3]})
    assert copy(pattern, tmp_path).to_pydict() == {"id": [1, 3], "ID": [2, 4]}
    pq.write_table(pa.table({"ID": [6]}), tmp_path / "part9.parquet")
    assert "part9.parquet' is ambiguous" in error_of(f"SELECT * FROM '{pattern}'")


def test_repeated_names_get_a_suffix(tmp_path):
    pq.write_table(pa.table([[1], [2], [3]], names=["a", "a", "a"]), tmp_path / "in.parquet")
    assert copy(tmp_path / "in.parquet", tmp_path).to_pydict() == {"a": [1], "a_1": [2], "a_2": [3]}


def test_a_path_with_wildcards_that_exists_is_taken_as_it_is(tmp_path):
    pq.write_table(pa.table({"x": [1]}), tmp_path / "a[1].parquet")
    pq.write_table(pa.table({"x": [2]}), tmp_path / "a1.parquet")
    assert copy(tmp_path / "a[1].parquet", tmp_path).to_pydict() == {"x": [1]}


def test_columns_beside_unsupported_ones_can_be_read(tmp_path):
    path = write_files(tmp_path, {"s": [{"a": 1, "b": [2]}], "d": [decimal.Decimal("1.5")], "x": [7]})
    assert query(f"SELECT x FROM '{path}'", tmp_path).to_pydict() == {"x": [7]}
    assert "struct" in error_of(f"SELECT s FROM '{path}'")
    assert "decimal" in error_of(f"SELECT d FROM '{path}'")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"", "is empty"),
        (lambda data: data[:-20], "truncated"),
        (lambda _: b"a,b\n1,2\n3,4\n5,6\n", "not a Parquet file"),
        (lambda data: data.replace(b"PAR1", b"PARE"), "encrypted"),
        (lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1", "footer is damaged"),
        (lambda data: data.replace(b"hello", b"hel\xffo"), "UTF-8"),
        # This start of a character must not be completed by the next string's length, 0xA9.
        (lambda data: data.replace(b"hello", b"hell\xc3"), "UTF-8"),
    ],
)
def test_bad_files_name_themselves_and_the_cause(tmp_path, spoil, cause):
    path = tmp_path / "bad.parquet"
    pq.write_table(pa.table({"x": ["hello", "z" * 0xA9]}), path, compression="none")
    path.write_bytes(spoil(path.read_bytes()))
    message = error_of(f"SELECT * FROM '{path}'")
    assert str(path) in message
    assert cause in message


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no.parquet", "no such file"),
        ("*.parquet", "no file matches"),
        ("", "folder"),
        ("**/*.parquet", "uses **"),
    ],
)
def test_bad_paths(tmp_path, name, cause):
    assert cause in error_of(f"SELECT * FROM '{tmp_path / name}'")


@pytest.mark.parametrize("layout", ["plain", "version 2", "tiny pages", "dictionary, then plain"])
def test_damage_never_crashes(tmp_path, layout):
    path = tmp_path / "in.parquet"
    pq.write_table(
        every_type(1000), path, **(LAYOUTS[layout] | {"compression": "none", "store_schema": False})
    )
    intact, generator, failures = path.read_bytes(), random.Random(layout), 0
    for _ in range(25):
        damaged = bytearray(intact)
        for _ in range(generator.choice([1, 20, 200])):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        path.write_bytes(damaged)
        result = run_cli("sql", f"SELECT * FROM '{path}'", "-o", tmp_path / "out.parquet", check=False)
        assert result.returncode == 0 or (result.returncode > 0 and str(path) in result.stderr), result.stderr
        failures += result.returncode != 0
    assert failures > 0


# What the error must name, for the public files that use something that the reader lacks.
UNSUPPORTED = {
    "brotli_page_v1": "BROTLI|list|struct",
    "byte_array_decimal": "decimal",
    "byte_stream_split_extended.gzip": "BYTE_STREAM_SPLIT|decimal",
    "datapage_v2.snappy": "DELTA_BINARY_PACKED|list",
    "delta_binary_packed": "DELTA_BINARY_PACKED",
    "delta_byte_array": "DELTA_BYTE_ARRAY",
    "delta_encoding_optional_column": "DELTA_B",
    "delta_length_byte_array": "DELTA_LENGTH_BYTE_ARRAY",
    "fixed_length_decimal": "decimal",
    "hadoop_lz4_compressed": "LZ4",
    "int32_decimal": "decimal",
    "int64_decimal": "decimal",
    "list_columns": "list",
    "lz4_raw_compressed": "LZ4_RAW",
    "map_no_value": "map",
    "nested_maps.snappy": "map",
    "non_hadoop_lz4_compressed": "LZ4",
    "null_list": "list",
    "nullable.impala": "list",
    "nulls.snappy": "struct",
    "old_list_structure": "list",
    "repeated_no_annotation": "struct",
}


@pytest.mark.parametrize("folder", ["parquet", "taxi"])
def test_public_files(tmp_path, folder):
    paths = sorted(shared_path(f"data/{folder}").glob("*.parquet"))
    assert paths
    for path in paths:
        if path.stem in UNSUPPORTED:
            message = error_of(f"SELECT * FROM '{path}'")
            assert re.search(UNSUPPORTED[path.stem], message), path
            assert "not supported" in message, path
        elif path.stem == "int96_from_spark":  # pyarrow misreads the last; these are what Spark was given
            times = [
                "2024-01-01T20:34:56.123456",
                "2024-01-01T01",
                "9999-12-31T03",
                "2024-12-30T23",
                "NaT",
                "290000-12-30T23",
            ]
            assert_same(copy(path, tmp_path), pa.table({"a": np.array(times, "datetime64[us]")}))
        else:
            expected = pq.read_table(path, coerce_int96_timestamp_unit="us")
            assert_same(copy(path, tmp_path), as_gridframe_types(expected))


def test_taxi_months_with_changing_types_match_duckdb(tmp_path):
    pattern = shared_path("data/taxi") / "green_tripdata_*.parquet"
    expected = pa.table(duckdb.sql(f"FROM read_parquet('{pattern}', union_by_name = true)").arrow())
    assert_same(copy(pattern, tmp_path), expected)
