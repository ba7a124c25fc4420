"""How the engines start, idle, fail and stop."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import BINARY, BUILD, cli_command, cli_environment, run_cli

PATIENCE_SECONDS = 30
ONE = ["sql", "SELECT 1 AS one", "--format", "csv"]
ROWS = 300_000


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def arguments_of(pid):
    return Path(f"/proc/{pid}/cmdline").read_text().split("\0")


class Job:
    """The CLI in a terminal session of its own, with an empty TMPDIR."""

    def __init__(self, arguments, engine, folder, **options):
        self.engine = engine
        self.folder = folder
        self.process = subprocess.Popen(
            cli_command(*arguments, engine=engine),
            env=cli_environment({"TMPDIR": str(folder)}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )

    def cpu_seconds(self):
        """Of each live process in the session."""
        found = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                fields = stat.read_text().rpartition(")")[2].split()
                if int(fields[3]) == self.process.pid and fields[0] != "Z":
                    ticks = int(fields[11]) + int(fields[12])
                    found[int(stat.parent.name)] = ticks / os.sysconf("SC_CLK_TCK")
        return found

    def worker(self, number):
        def number_of(pid):
            if self.engine == "processes":
                return arguments_of(pid)[2]
            variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
            return dict(entry.partition("=")[::2] for entry in variables)["OMPI_COMM_WORLD_RANK"]

        children = self.cpu_seconds().keys() - {self.process.pid}
        return next(pid for pid in children if number_of(pid) == str(number))

    def finish(self):
        """Waits for the end, checks that nothing is left, and gives the status, output and errors."""
        output, errors = self.process.communicate(timeout=PATIENCE_SECONDS)
        wait_until(lambda: not self.cpu_seconds())
        assert not list(self.folder.glob("gridframe-*"))
        return self.process.returncode, output, errors


@pytest.fixture
def start(tmp_path_factory):
    jobs = []

    def launch(*arguments, engine="processes", **options):
        jobs.append(Job(arguments, engine, tmp_path_factory.mktemp("tmp"), **options))
        return jobs[-1]

    yield launch
    for job in jobs:
        for pid in job.cpu_seconds():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        job.process.communicate()


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "numbers.parquet"
    texts = [f"a string too long to inline, {n}" for n in range(ROWS)]
    pq.write_table(pa.table({"n": range(ROWS), "text": texts}), path, row_group_size=10_000)
    return f"'{path}'"


@pytest.fixture
def start_busy(start, numbers, tmp_path):
    """Starts a query that would take minutes. The output's folder must end up empty."""
    query = f"SELECT sum(sqrt(a.n + b.n)) FROM {numbers} a JOIN {numbers} b ON a.n % 2 = b.n % 2"

    def launch(engine="processes"):
        job = start("sql", query, "-o", tmp_path / "out.parquet", engine=engine)
        wait_until(lambda: sum(job.cpu_seconds().values()) > 0.6)
        return job

    yield launch
    assert not list(tmp_path.iterdir())


@contextlib.contextmanager
def idle(start, folder, **options):
    """A job whose engine is up, and which gets its query only when the block ends."""
    script = folder / "job.sql"
    os.mkfifo(script)
    job = start("run", script, "--format", "csv", **options)
    with script.open("w") as query:  # returns once the CLI opens it, which follows the engine's start
        yield job
        query.write("SELECT 1 AS one")


@pytest.mark.parametrize("number", [0, 1])
def test_a_killed_worker_is_named(start_busy, number):
    job = start_busy()
    pid = job.worker(number)
    os.kill(pid, signal.SIGKILL)
    status, output, errors = job.finish()
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert f"worker {number} (pid {pid}) was killed by signal 9" in errors


@pytest.mark.parametrize("number", [0, 1])
def test_a_killed_rank_ends_the_job(start_busy, number):
    job = start_busy("mpi")
    os.kill(job.worker(number), signal.SIGKILL)
    status, output, errors = job.finish()
    assert status != 0
    assert output == ""
    assert f"rank {number}" in errors


def test_a_worker_that_dies_between_queries_fails_the_next(start, tmp_path):
    with idle(start, tmp_path) as job:
        os.kill(job.worker(0), signal.SIGTERM)
    status, _, errors = job.finish()
    assert status == 1
    assert "worker 0" in errors
    assert "signal 15" in errors


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_workers_end_with_their_parent(start_busy, kill):
    job = start_busy()
    assert len(list(job.folder.glob("gridframe-*"))) == 1
    kill(job.process.pid, signal.SIGKILL)
    assert job.finish() == (-signal.SIGKILL, "", "")


@pytest.mark.parametrize("engine", ["processes", "mpi"])
def test_ctrl_c_stops_everything(start_busy, engine):
    job = start_busy(engine)
    os.killpg(job.process.pid, signal.SIGINT)
    status, output, _ = job.finish()
    assert status != 0
    assert output == ""


def test_a_frozen_worker_does_not_block_the_exit(start, tmp_path):
    with idle(start, tmp_path) as job:
        os.kill(job.worker(1), signal.SIGSTOP)  # a query of one task needs only worker 0
    assert job.finish() == (0, "one\n1\n", "")


def test_ctrl_c_ends_a_query_whose_worker_is_frozen(start_busy):
    job = start_busy()
    os.kill(job.worker(1), signal.SIGSTOP)
    job.process.send_signal(signal.SIGINT)
    assert job.finish() == (130, "", "")


def test_workers_ignore_ctrl_c_and_inherit_no_descriptors(start, tmp_path):
    private = tmp_path / "private"
    with private.open("w") as file, idle(start, tmp_path, pass_fds=[file.fileno()]) as job:

        def holds_it(pid):
            return any(entry.readlink() == private for entry in Path(f"/proc/{pid}/fd").iterdir())

        assert holds_it(job.process.pid)
        assert not holds_it(job.worker(0))
        os.kill(job.worker(0), signal.SIGINT)
    assert job.finish() == (0, "one\n1\n", "")


def test_an_idle_engine_sleeps(start, tmp_path, engine):
    with idle(start, tmp_path, engine=engine) as job:
        before = sum(job.cpu_seconds().values())
        time.sleep(1)
        assert sum(job.cpu_seconds().values()) - before < 0.1  # one spinning thread would use ten times that
    assert job.finish() == (0, "one\n1\n", "")


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OMPI_MCA_btl_vader_single_copy_mechanism": "none"},
        {"OMPI_MCA_osc": "^sm,ucx,pt2pt"},
    ],
    ids=["default", "no cross-process reads", "no doorbells"],
)
def test_mpi_shuffles_however_it_is_configured(numbers, variables):
    query = (
        f"SELECT count(*) AS groups, sum(n) AS total FROM (SELECT max(n) AS n FROM {numbers} GROUP BY text) t"
    )
    result = run_cli("sql", query, "--format", "csv", engine="mpi", workers=3, env=variables)
    assert (result.stdout, result.stderr) == (f"groups,total\n{ROWS},{sum(range(ROWS))}\n", "")


def test_mpi_without_a_launcher_is_one_rank():
    assert run_cli(*ONE, "--engine", "mpi").stdout == "one\n1\n"


def test_another_engine_under_a_launcher_runs_once_per_rank():
    result = run_cli(*ONE, "--engine", "embedded", engine="mpi")
    assert sorted(result.stdout.split()) == ["1", "1", "one", "one"]


@pytest.mark.parametrize(
    ("engine", "arguments", "message"),
    [
        ("mpi", ["--workers", "3"], "each rank is a worker and there are 2"),
        ("embedded", ["--engine", "embedded", "--workers", "2"], "the embedded engine has one worker"),
    ],
)
def test_contradictory_settings_are_refused_once(engine, arguments, message):
    result = run_cli(*ONE, *arguments, engine=engine, check=False)
    assert (result.returncode, result.stdout, result.stderr.count(message)) == (1, "", 1)


def test_binding_that_wastes_cores_is_pointed_out():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    command = ["mpirun", "--bind-to", "hwthread", "-n", "1", BINARY, *ONE]
    result = subprocess.run(command, env=cli_environment(), capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr.count("--bind-to none")) == ("one\n1\n", 1)


def test_tmpdir_may_be_long_but_must_exist(tmp_path):
    folder = tmp_path / ("long" * 50)
    result = run_cli(*ONE, engine="processes", env={"TMPDIR": str(folder)}, check=False)
    assert result.returncode == 1
    assert str(folder) in result.stderr
    folder.mkdir()
    assert run_cli(*ONE, engine="processes", env={"TMPDIR": str(folder)}).stdout == "one\n1\n"
    assert not list(folder.iterdir())


@pytest.mark.parametrize(("engine", "companion"), [("processes", "worker"), ("mpi", "mpi.so")])
def test_a_missing_companion_is_named(tmp_path, engine, companion):
    (tmp_path / "lib").mkdir()
    library = shutil.copy(BUILD / "lib" / "libgridframe.so", tmp_path / "lib")
    result = run_cli(
        *ONE, "--engine", engine, env={"LD_LIBRARY_PATH": str(Path(library).parent)}, check=False
    )
    assert result.returncode == 1
    assert f"{tmp_path}/lib/gridframe/{companion}" in result.stderr
