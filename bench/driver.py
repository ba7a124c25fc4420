"""The process in which one engine is timed: `python -m bench.driver FOLDER` runs the job saved there."""

import importlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from bench.engines import BaseEngine
from bench.job import JOB_FILE, OUTCOME_FILE, Job, Outcome, Timing
from bench.workload import Query


def seconds_for(action: Callable[[], None]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def time_query(engine: BaseEngine, query: Query, repeats: int) -> Timing:
    runs = []
    for _ in range(1 + repeats):
        runs.append(seconds_for(lambda: engine.run(query)))
        stages = engine.stages()
        engine.discard()
    return Timing(first=runs[0], best=min(runs[1:]), stages=stages)


def peak_bytes(under_mpi: bool) -> int:
    """The peak resident sizes of this process and of its workers, added up."""
    # Workers are the children of this process, or under MPI those of the launcher.
    parent = os.getppid() if under_mpi else os.getpid()
    kibibytes = 0
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(FileNotFoundError, ProcessLookupError):  # an unrelated process has just ended
            status = dict(line.split(":", 1) for line in path.read_text(errors="replace").splitlines())
            if int(status["Pid"]) == os.getpid() or int(status["PPid"]) == parent:
                kibibytes += int(status["VmHWM"].split()[0])
    return kibibytes * 1024


def add_digests(engine: BaseEngine, job: Job, outcome: Outcome) -> None:
    """Runs each query once more, now that neither time nor memory is being measured."""
    from bench.answers import digest

    for query in job.workload.queries:
        engine.run(query)
        outcome.digests[query.name] = digest(engine.answer(), query)
        engine.discard()


def run(job: Job) -> Outcome:
    module = importlib.import_module(f"bench.engines.{job.setup.module}")
    with closing(module.Engine(job.setup.settings)) as engine:
        load_seconds = seconds_for(lambda: engine.load(job.workload))
        timings = {query.name: time_query(engine, query, job.repeats) for query in job.workload.queries}
        outcome = Outcome(engine.version, load_seconds, peak_bytes(job.setup.mpi_ranks > 0), timings)
        if job.wants_answers:
            add_digests(engine, job, outcome)
    return outcome


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / OUTCOME_FILE).write_bytes(pickle.dumps(run(pickle.loads((folder / JOB_FILE).read_bytes()))))
