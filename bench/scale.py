"""gridframe against itself: the cost of worker processes, how evenly they share work, and streaming."""

import csv
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from bench.build import BINARY
from bench.comparison import Comparison
from bench.job import Setup
from bench.report import MIB, print_table, print_times, verdict
from bench.workload import Query, sql_literal

EMBEDDED = Setup("embedded", "gridframe", {"engine": "embedded", "threads": "2"})
SETUPS = (
    EMBEDDED,
    Setup("processes", "gridframe", {"workers": "2", "threads": "1"}),
    Setup("mpi", "gridframe", {"threads": "1"}, mpi_ranks=2),
)
FOUR_WORKERS = Setup("four workers", "gridframe", {"workers": "4", "threads": "1"})

MAX_SHARE = 0.4
LARGE_STAGE = 0.1  # of the table's rows
STREAMING_FILES = (1, 12, 120)
STREAMING_LIMIT_BYTES = 256 * MIB


def slowdown_cell(query: Query, slowdown: float) -> str:
    allowed = 2 if query.shuffles_every_row else 1.25
    return f"{slowdown:.2f} of {allowed:.2f} {verdict(slowdown <= allowed):>6}"


def print_comparison(comparison: Comparison) -> None:
    queries = comparison.workload.queries
    others = [name for name in comparison.outcomes if name != EMBEDDED.name]
    slowdowns = {
        name: [comparison.best(name, query) / comparison.best(EMBEDDED.name, query) for query in queries]
        for name in others
        if EMBEDDED.name in comparison.outcomes
    }
    columns = {
        f"{name} / embedded": [
            slowdown_cell(query, slowdown) for query, slowdown in zip(queries, by_query, strict=True)
        ]
        for name, by_query in slowdowns.items()
    }
    print_times(comparison, columns)
    for name, by_query in slowdowns.items():
        print(f"{name} / embedded: geometric mean {geometric_mean(by_query):.2f}, worst {max(by_query):.2f}")


def print_spread(comparison: Comparison, table_rows: int) -> None:
    rows = []
    for name, timing in comparison.outcomes[FOUR_WORKERS.name].timings.items():
        share, stage = max(
            (max(stage.worker_rows) / sum(stage.worker_rows), stage.description)
            for stage in timing.stages
            if sum(stage.worker_rows) >= LARGE_STAGE * table_rows
        )
        met = share <= MAX_SHARE and not timing.gathered
        rows.append([name, stage, f"{share:.1%}", "yes" if timing.gathered else "no", verdict(met)])
    header = ["query", "least even large stage", "largest share", "gathered", f"{MAX_SHARE:.0%}, no gather"]
    print_table(comparison.workload.title, header, rows)


def stream_files(files: Sequence[Path], count: int) -> tuple[int, int]:
    """Aggregates `count` links to the files with the CLI. Gives its row count and its peak bytes."""
    with tempfile.TemporaryDirectory() as folder:
        for index, file in zip(range(count), itertools.cycle(files)):
            Path(folder, f"{index:04}.parquet").symlink_to(file)
        sql = f"""SELECT payment_type, count(*) AS trips, avg(total_amount), max(tpep_pickup_datetime)
                  FROM {sql_literal(Path(folder, "*.parquet"))} GROUP BY payment_type"""
        # A direct child of this process would report Python's peak as its own, so GNU time stands between.
        peak = Path(folder, "peak")
        command = ["time", "-f", "%M", "-o", str(peak), str(BINARY), "sql", "--format", "csv", sql]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        return sum(int(row["trips"]) for row in csv.DictReader(output.splitlines())), int(
            peak.read_text()
        ) * 1024


def print_streaming(files: Sequence[Path], file_rows: int) -> None:
    rows = []
    for count in STREAMING_FILES:
        counted, peak = stream_files(files, count)
        if counted != count * file_rows:
            sys.exit(f"streaming: gridframe counted {counted} rows of {count * file_rows}")
        rows.append([str(count), str(counted), f"{peak / MIB:.0f}", verdict(peak < STREAMING_LIMIT_BYTES)])
    print_table(
        "streaming aggregate", ["files", "rows", "peak MiB", f"under {STREAMING_LIMIT_BYTES // MIB}"], rows
    )
