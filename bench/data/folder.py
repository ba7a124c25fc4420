"""A data set's folder appears whole or not at all, so an interrupted run leaves no partial data."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


def generate_once(folder: Path, write: Callable[[Path], None]) -> Path:
    if not folder.exists():
        print(f"Generating {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            partial = Path(scratch) / folder.name
            partial.mkdir()
            write(partial)
            partial.rename(folder)
    return folder
