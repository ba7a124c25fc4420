"""Hands a workload to an engine in a process of its own, and takes back what was measured."""

import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from bench.build import BUILD, ROOT
from bench.engines import Stage
from bench.workload import Workload

if TYPE_CHECKING:
    import polars as pl

JOB_FILE = "job.pickle"
OUTCOME_FILE = "outcome.pickle"

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


@dataclass(frozen=True)
class Setup:
    name: str
    module: str  # in bench.engines
    settings: dict[str, str]
    mpi_ranks: int = 0


@dataclass(frozen=True)
class Job:
    setup: Setup
    workload: Workload
    repeats: int  # warm runs, after the first
    wants_answers: bool


@dataclass(frozen=True)
class Timing:
    first: float
    best: float
    stages: tuple[Stage, ...]

    @property
    def gathered(self) -> bool:
        return any(stage.gathered for stage in self.stages)


@dataclass(frozen=True)
class Outcome:
    version: str
    load_seconds: float
    peak_bytes: int
    timings: dict[str, Timing]
    digests: dict[str, "pl.DataFrame"] = field(default_factory=dict)


def launch(job: Job) -> Outcome:
    launcher = [*MPIRUN, "-n", str(job.setup.mpi_ranks)] if job.setup.mpi_ranks else []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, JOB_FILE).write_bytes(pickle.dumps(job))
        process = subprocess.run(
            [*launcher, sys.executable, "-m", "bench.driver", folder],
            cwd=folder,  # where DuckDB spills
            env=os.environ | {"PYTHONPATH": str(ROOT), "GRIDFRAME_BUILD": str(BUILD)},
            stdin=subprocess.DEVNULL,
        )
        if process.returncode != 0:
            sys.exit(f"{job.setup.name} ended with status {process.returncode} on {job.workload.title}")
        outcome: Outcome = pickle.loads(Path(folder, OUTCOME_FILE).read_bytes())
        return outcome
