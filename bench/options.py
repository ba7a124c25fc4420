"""The command line."""

import argparse
import tempfile
from pathlib import Path

from bench import scale, versus

PARTS = {
    "taxi": ("year", "month"),
    "groupby": ("random", "sorted", "nulls"),
    "scale": ("year", "month", "random", "spread", "streaming"),
}
SETUPS = {"taxi": versus.SETUPS, "groupby": versus.SETUPS, "scale": scale.SETUPS}
TAXI_ROWS = 3_000_000
GROUPBY_ROWS = 10_000_000


def positive(text: str) -> int:
    """Also takes the form 1e8."""
    number = int(float(text))
    if number < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def names(text: str) -> list[str]:
    return text.split(",")


def parse_options() -> argparse.Namespace:
    parts = {suite: list(known) for suite, known in PARTS.items()}
    engines = {suite: [setup.name for setup in setups] for suite, setups in SETUPS.items()}

    def listing(by_suite: dict[str, list[str]]) -> str:
        return "; ".join(f"{suite}: {','.join(known)}" for suite, known in by_suite.items())

    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Time gridframe beside Polars and DuckDB."
    )
    add = parser.add_argument
    add("suite", nargs="?", default="taxi", choices=PARTS, help="default: taxi")
    add("-q", "--queries", default="", metavar="REGEX", help="only the queries with a matching name")
    add("-p", "--parts", type=names, metavar="LIST", help=f"only these parts ({listing(parts)})")
    add("-e", "--engines", type=names, metavar="LIST", help=f"only these engines ({listing(engines)})")
    add(
        "-r",
        "--repeats",
        type=positive,
        default=5,
        metavar="N",
        help="warm runs after the first (default: 5)",
    )
    add(
        "--rows", type=positive, metavar="N", help=f"of a taxi file ({TAXI_ROWS}) or groupby ({GROUPBY_ROWS})"
    )
    add("--seed", type=positive, default=1, metavar="N", help="of the data (default: 1)")
    add("--small-pages", action="store_true", help="write taxi pages of 20,000 rows, as recent pyarrow does")
    add("--stages", action="store_true", help="also print the stages of gridframe's jobs")
    data = Path(tempfile.gettempdir(), "gridframe-bench")
    add("--data", type=Path, default=data, metavar="FOLDER", help=f"keeps generated data (default: {data})")

    options = parser.parse_args()
    options.data = options.data.resolve()
    for option, known in (("parts", parts[options.suite]), ("engines", engines[options.suite])):
        chosen = getattr(options, option) or known
        if unknown := set(chosen) - set(known):
            parser.error(
                f"--{option}: {options.suite} has {', '.join(known)}, not {', '.join(sorted(unknown))}"
            )
        setattr(options, option, chosen)
    return options
