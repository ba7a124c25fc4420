"""Prints measurements as Markdown tables."""

from collections.abc import Mapping, Sequence

from bench.comparison import Comparison
from bench.job import Timing

MIB = 1 << 20


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Short rows are filled with blanks."""
    lines = [[*row, *[""] * (len(header) - len(row))] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"\n## {title}\n")
    for label, *cells in lines:
        padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        print("|", " | ".join([label.ljust(widths[0]), *padded]), "|")
    print(flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def timing_cell(timing: Timing) -> str:
    return f"{'GATHERED ' if timing.gathered else ''}{timing.best * 1e3:.1f} ({timing.first * 1e3:.0f})"


def print_times(comparison: Comparison, extra_columns: Mapping[str, Sequence[str]]) -> None:
    """Each extra column has a cell for each query."""
    workload, outcomes = comparison.workload, comparison.outcomes.values()
    rows = [
        [
            query.name,
            *(timing_cell(outcome.timings[query.name]) for outcome in outcomes),
            *(cells[index] for cells in extra_columns.values()),
        ]
        for index, query in enumerate(workload.queries)
    ]
    if workload.in_memory:
        rows.append(["loading", *(f"{outcome.load_seconds * 1e3:.0f}" for outcome in outcomes)])
    rows.append(["peak MiB", *(f"{outcome.peak_bytes / MIB:.0f}" for outcome in outcomes)])
    rows.append(["version", *(outcome.version for outcome in outcomes)])
    header = ["query", *comparison.outcomes, *extra_columns]
    print_table(f"{workload.title}: best warm (first) ms", header, rows)


def print_stages(comparison: Comparison) -> None:
    for setup, outcome in comparison.outcomes.items():
        rows = [
            [
                f"{name}: {stage.description}",
                f"{stage.seconds * 1e3:.1f}",
                " ".join(map(str, stage.worker_rows)),
                f"{stage.fetched_bytes / MIB:.1f}",
            ]
            for name, timing in outcome.timings.items()
            for stage in timing.stages
        ]
        if rows:
            print_table(
                f"stages of the last run: {setup}", ["stage", "ms", "rows by worker", "MiB moved"], rows
            )
