"""Strategies that only large inputs reach: their answers against DuckDB, and their memory against a limit."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import run_cli
from support.library import Session

ROWS = 1_500_000


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    rng = np.random.default_rng(1)
    row = np.arange(ROWS)
    # Each part of the file has names of its own, so workers' dictionaries only overlap.
    names = pa.array([f"a name that is long, {n}" if n % 2 else str(n) for n in range(3000)] + [None])
    table = pa.table(
        {
            "row": row,
            "sparse": rng.integers(0, 600_000, ROWS) * 1_000_003,
            "runs": (row // 700 - (rng.random(ROWS) < 0.02)) * 3_600_000_000,
            "name": names.take((rng.integers(0, 2001, ROWS) + row // 1500) % 3001),
            "few": pa.array(rng.integers(0, 7, ROWS), mask=rng.random(ROWS) < 0.01),
            "price": pa.array(rng.lognormal(3, 1, ROWS).round(), mask=row > ROWS * 0.9),
        }
    )
    path = tmp_path_factory.mktemp("large") / "wide.parquet"
    pq.write_table(table, path, row_group_size=400_000)
    return path


QUERIES = [
    "SELECT sparse, name, count(*), max(row), sum(price) FROM t GROUP BY ALL ORDER BY 4",
    "SELECT runs, count(*), sum(price), min(name), sum(few) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT runs, sum(price), max(row) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT few, median(sparse), count(DISTINCT name), count(price) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT sum(sparse), min(price), max(sparse), median(sparse), count(DISTINCT sparse) FROM t",
    "SELECT a.name, b.name AS other, count(*) FROM t a JOIN t b ON a.row = b.row + 1 AND a.few = b.few"
    " GROUP BY ALL ORDER BY ALL",
    "SELECT name, row FROM t ORDER BY name DESC NULLS FIRST, row",
    "SELECT * FROM t ORDER BY sparse, row LIMIT 40000",
    # Quantiles by rounds: at both ends, with nulls, with a value that fills half the column, beside others.
    "SELECT quantile_disc(sparse, 0), quantile_disc(sparse, 1), quantile_disc(-sparse, 0.013),"
    " quantile_cont(sparse, 0.25), median(sparse + few), median(greatest(row, 900000)),"
    " quantile_disc(greatest(row, 750000), 0.5000005), last(name), count(DISTINCT name), count(*) FROM t",
    "SELECT median(row), median(CASE WHEN row < 0 THEN row END) FROM t WHERE few <> 3",
    # Neighbouring sums share a vector addition, around other states and with nulls.
    "SELECT name, sum(few::int), avg(price), sum(price), max(row), sum(few > 3), sum(-price), min(few),"
    " sum(row::int), sum(sparse), sum(-few::int) FROM t GROUP BY 1 ORDER BY 1",
    # A frequent key among many rare ones.
    "SELECT CASE WHEN few > 1 THEN few ELSE sparse END AS k, sum(price), max(name), last(row), count(few)"
    " FROM t GROUP BY 1 ORDER BY 1",
    # What statistics settle once the frame is persisted.
    "SELECT row, name FROM t ORDER BY row",
    "SELECT row FROM t ORDER BY row DESC LIMIT 9 OFFSET 2",
    "SELECT runs, row FROM t ORDER BY runs, row DESC LIMIT 3000",
    "SELECT name, row FROM t ORDER BY name DESC, row LIMIT 700",
    # Top-k with no ties, with some, and with too many for a first pass to settle.
    "SELECT * FROM t WHERE few > 2 ORDER BY -row LIMIT 7",
    "SELECT * FROM t ORDER BY sparse DESC, row DESC LIMIT 10 OFFSET 3",
    "SELECT * FROM t ORDER BY price NULLS FIRST, sparse, row LIMIT 5",
    "SELECT * FROM t WHERE row < 0 ORDER BY price, row LIMIT 5",
]


@pytest.fixture(scope="module")
def answers(wide):
    connection = duckdb.connect(config={"threads": 1})  # so that last() follows the rows
    connection.execute(f"CREATE VIEW t AS FROM '{wide}'")
    return [connection.sql(sql).to_arrow_table() for sql in QUERIES]


@pytest.mark.parametrize("persisted", [False, True])
@pytest.mark.parametrize("settings", [{}, {"workers": 3}], ids=str)
def test_answers_match_duckdb(wide, answers, settings, persisted):
    session = Session(**settings)
    frame = session.sql(f"SELECT * FROM '{wide}'")
    session.register("t", frame.persist() if persisted else frame)
    for sql, expected in zip(QUERIES, answers, strict=True):
        result = session.sql(sql).to_arrow()
        assert result.num_rows == expected.num_rows, sql
        for ours, theirs in zip(result.columns, expected.columns, strict=True):
            assert ours.equals(theirs.cast(ours.type)), sql
    session.close()


def last_line(path, limit, sql, *options):
    result = run_cli("sql", sql.format(f"'{path}'"), "--memory-limit", limit, "--threads", "2", *options)
    return result.stdout.splitlines()[-1]


def test_keys_that_come_round_in_turn_are_grouped_as_they_stream(tmp_path):
    path = tmp_path / "sensors.parquet"
    row = np.arange(100_000) * 1_000_003
    pq.write_table(pa.table({"sensor": row, "reading": row / 7}), path)
    for copy in range(150):
        (tmp_path / f"day{copy}.parquet").symlink_to(path)
    sql = "SELECT sensor, sum(reading) FROM {} GROUP BY 1"
    assert last_line(tmp_path / "day*.parquet", "128MiB", sql) == "(100000 rows, 40 shown)"


def test_the_last_string_of_a_group_reuses_its_room(tmp_path):
    path = tmp_path / "notes.parquet"
    rng = np.random.default_rng(2)
    notes = pa.array(["x" * length for length in range(400)]).take(rng.integers(0, 400, 600_000))
    pq.write_table(pa.table({"k": rng.integers(0, 3000, 600_000), "note": notes}), path)
    assert last_line(path, "32MiB", "SELECT k, last(note) FROM {} GROUP BY k") == "(3000 rows, 40 shown)"


def test_a_result_larger_than_memory_is_printed(wide, tmp_path):
    for copy in range(8):
        (tmp_path / f"part{copy}.parquet").symlink_to(wide)
    files, sql = tmp_path / "part*.parquet", "SELECT row, sparse, runs, price, row + 1, -row FROM {}"
    assert last_line(files, "256MiB", sql) == f"({8 * ROWS} rows, 40 shown)"
    output = tmp_path / "all.csv"
    run_cli("sql", sql.format(f"'{files}'"), "--memory-limit", "256MiB", "--threads", "2", "-o", output)
    summary = duckdb.sql(f"SELECT count(*), sum(row) FROM '{output}'").fetchall()[0]
    output.unlink()
    assert summary == (8 * ROWS, 8 * ROWS * (ROWS - 1) // 2)
