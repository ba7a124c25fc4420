"""Where the built product is."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("GRIDFRAME_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "bin" / "gridframe"
LIBRARY = BUILD / "lib" / "libgridframe.so"
