"""Where the build and the public test files are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GRIDFRAME_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "bin" / "gridframe"


def shared_path(relative):
    """A file or folder below ../shared, as in "data/taxi". Skips the test where ../shared is absent."""
    shared = ROOT.parent / "shared"
    if not shared.is_dir():
        pytest.skip(f"needs ../shared/{relative}, and ../shared is absent", allow_module_level=True)
    return shared / relative
