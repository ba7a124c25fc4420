"""Runs the gridframe binary under an engine."""

import os
import subprocess

from support.paths import BINARY

ENGINES = ("embedded", "processes", "mpi")

MPI_VARIABLES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",  # halves the launch time, by not probing for network hardware
}


def cli_command(*arguments, engine="embedded", workers=2):
    """The command line for `gridframe ARGUMENTS`, to be run in cli_environment()."""
    command = [str(BINARY), *map(str, arguments)]
    return {
        "embedded": command,
        "processes": [*command, "--workers", str(workers)],
        "mpi": ["mpirun", "--bind-to", "none", "-n", str(workers), *command],
    }[engine]


def cli_environment(variables=None):
    """This environment without the developer's own gridframe settings, plus `variables`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GRIDFRAME_")}
    return inherited | MPI_VARIABLES | (variables or {})


def run_cli(*arguments, engine="embedded", workers=2, env=None, cwd=None, check=True, timeout=120):
    """Runs the CLI to its end and gives the CompletedProcess, as text. With `check` it must succeed."""
    result = subprocess.run(
        cli_command(*arguments, engine=engine, workers=workers),
        env=cli_environment(env),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    if check and result.returncode != 0:
        raise AssertionError(f"{result.args} ended with status {result.returncode}:\n{result.stderr}")
    return result
