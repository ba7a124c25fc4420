"""What the Python tests share: where things are, and how to run the CLI under each engine."""

from support.cli import ENGINES, cli_command, cli_environment, run_cli
from support.paths import BINARY, BUILD, ROOT, shared_path

__all__ = ["BINARY", "BUILD", "ENGINES", "ROOT", "cli_command", "cli_environment", "run_cli", "shared_path"]
