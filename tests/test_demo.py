"""The program behind ./dev demo."""

import re
import subprocess

import duckdb
import pytest

from support import BUILD, cli_environment, shared_path


def run_demo(*files, env=None):
    command = [BUILD / "bin" / "taxi-analysis", *files]
    return subprocess.run(command, env=cli_environment(env), capture_output=True, text=True, timeout=120)


def table_after(title, output):
    lines = output.split(f"{title}\n\n")[1].split("\n(")[0].splitlines()
    return [[float(cell) for cell in line.split()] for line in lines[2:]]


def test_synthetic_trips_are_labelled_and_removed(tmp_path):
    result = run_demo(env={"TMPDIR": str(tmp_path)})
    assert (result.returncode, result.stderr) == (0, "")
    assert "synthetic" in result.stdout.splitlines()[0]
    assert not list(tmp_path.iterdir())
    trips = int(re.search(r"(\d+) trips have", result.stdout)[1])
    assert 0.9 * 750_000 < trips < 750_000
    assert sum(row[1] for row in table_after("Totals by payment type", result.stdout)) == trips
    assert set(re.findall(r"worker \d+", result.stdout)) == {"worker 0", "worker 1"}


@pytest.mark.parametrize("pattern", ["green_*.parquet", "yellow_*.parquet", "*.parquet"])
def test_real_trips_agree_with_duckdb(pattern):
    files = sorted(map(str, shared_path("data/taxi").glob(pattern)))
    result = run_demo(*files)
    assert (result.returncode, result.stderr) == (0, "")
    assert "synthetic" not in result.stdout

    trips = duckdb.read_parquet(files, union_by_name=True).filter(
        "total_amount NOTNULL AND RatecodeID NOTNULL"
    )
    kinds = [name[:4] for name in trips.columns if name.endswith("_pickup_datetime")]
    seconds = ", ".join(f"epoch({kind}_dropoff_datetime - {kind}_pickup_datetime)" for kind in kinds)
    expected = {
        "Mean trip duration": trips.aggregate(f"round(avg(coalesce({seconds})) / 60, 2)"),
        "Exact median fare": trips.aggregate("median(fare_amount)"),
        "Totals by payment type": trips.aggregate(
            "payment_type, count(*), round(sum(total_amount), 2) AS total"
        ).order("total DESC"),
    }
    for title, answer in expected.items():
        assert table_after(title, result.stdout) == [pytest.approx(row) for row in answer.fetchall()]


def test_a_missing_file_is_named(tmp_path):
    result = run_demo(tmp_path / "absent.parquet")
    assert (result.returncode, result.stdout) == (1, "")
    assert "absent.parquet" in result.stderr
