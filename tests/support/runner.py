"""Runs a list of queries in one launch of query_runner, under any configuration."""

import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.cli import cli_environment
from support.paths import BUILD

# Open MPI leaks on its own, from modules that are unloaded before a suppression could name them.
MPIRUN = ("mpirun", "--bind-to", "none", "-n", "2", "-x", "ASAN_OPTIONS=detect_leaks=0")


@dataclass(frozen=True)
class Configuration:
    """A way to run queries. None of them may change an answer."""

    settings: dict = field(default_factory=dict)
    launcher: tuple = ()
    storage: str = "lazy"


@dataclass(frozen=True)
class Outcome:
    csv: bytes
    error: str | None


def configurations(tiny_block_rows):
    tiny = {"BLOCK_ROWS": tiny_block_rows}
    return {
        "embedded": Configuration(),
        "processes-2": Configuration({"WORKERS": 2}),
        "processes-3": Configuration({"WORKERS": 3}),
        "mpi": Configuration(launcher=MPIRUN),
        "tiny-blocks": Configuration(tiny),
        "tiny-blocks-processes-3": Configuration(tiny | {"WORKERS": 3}),
        "optimizer-off": Configuration({"OPTIMIZER": "off"}),
        "cpu-base": Configuration({"CPU": "base"}),
        "cpu-avx2": Configuration({"CPU": "avx2"}),
        "persisted": Configuration(tiny, storage="persisted"),
        "spread-processes-2": Configuration(tiny | {"WORKERS": 2}, storage="spread"),
    }


def run_queries(queries, tables=None, configuration=None, cwd=None):
    """An Outcome for each query. `tables` maps names to Parquet paths or globs."""
    configuration = configuration or Configuration()
    if configuration.settings.get("CPU") == "avx2" and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor does not have AVX2")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, query in enumerate(queries):
            (folder / f"{number}.sql").write_bytes(query if isinstance(query, bytes) else query.encode())
        runner = [BUILD / "bin" / "query_runner", folder, configuration.storage]
        definitions = [f"{table}={pattern}" for table, pattern in (tables or {}).items()]
        result = subprocess.run(
            [*configuration.launcher, *runner, *definitions],
            env=cli_environment({f"GRIDFRAME_{key}": str(v) for key, v in configuration.settings.items()}),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=240,
        )
        if result.returncode != 0:
            started = len(list(folder.glob("*.csv")))
            place = f"in or after\n{queries[started - 1][:1000]}" if started else "before the first query"
            raise AssertionError(
                f"status {result.returncode} {place}\n{result.stderr.decode(errors='replace')}"
            )
        return [read_outcome(folder, number) for number in range(len(queries))]


def read_outcome(folder, number):
    error = folder / f"{number}.error"
    message = error.read_text(encoding="utf-8") if error.exists() else None
    return Outcome((folder / f"{number}.csv").read_bytes(), message)
