"""Runs a suite. It fails if an engine fails or answers differ; a missed target is only reported."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from bench import scale, versus
from bench.comparison import Comparison, compare
from bench.data.groupby import groupby_file
from bench.data.taxi import taxi_folder
from bench.options import GROUPBY_ROWS, PARTS, SETUPS, TAXI_ROWS, parse_options
from bench.report import print_stages
from bench.suites import groupby, taxi
from bench.workload import Workload


def taxi_data(options: Namespace) -> Path:
    return taxi_folder(options.data, options.seed, options.rows or TAXI_ROWS, options.small_pages)


def workload_of(part: str, options: Namespace) -> Workload:
    if part in PARTS["taxi"]:
        return taxi.workload(taxi_data(options), part)
    rows = options.rows or GROUPBY_ROWS
    if part == "spread":
        return groupby.spread_workload(groupby_file(options.data, options.seed, rows, "random"))
    return groupby.workload(groupby_file(options.data, options.seed, rows, part), part)


def run_part(part: str, workload: Workload, options: Namespace) -> Comparison:
    if part == "spread":
        comparison = compare(workload, (scale.EMBEDDED, scale.FOUR_WORKERS), repeats=1)
        scale.print_spread(comparison, options.rows or GROUPBY_ROWS)
    else:
        setups = [setup for setup in SETUPS[options.suite] if setup.name in options.engines]
        comparison = compare(workload, setups, options.repeats)
        (scale if options.suite == "scale" else versus).print_comparison(comparison)
    if options.stages:
        print_stages(comparison)
    return comparison


def check_answers(comparisons: list[Comparison]) -> None:
    if disagreements := [line for comparison in comparisons for line in comparison.disagreements()]:
        sys.exit("\n".join(["\nWRONG ANSWERS", *disagreements]))
    if any(len(comparison.outcomes) > 1 for comparison in comparisons):
        print("\nThe answers agree.")
    elif comparisons:
        print("One engine ran, so the answers are unchecked.")


def main() -> None:
    options = parse_options()
    print(f"# {options.suite}, seed {options.seed}, {len(os.sched_getaffinity(0))} cores", flush=True)
    comparisons = []
    for part in options.parts:
        if part == "streaming":
            scale.print_streaming(sorted(taxi_data(options).glob(taxi.YEAR)), options.rows or TAXI_ROWS)
        elif (workload := workload_of(part, options).matching(options.queries)).queries:
            comparisons.append(run_part(part, workload, options))
    if not comparisons and "streaming" not in options.parts:
        sys.exit(f"No query's name matches {options.queries!r}")
    if options.suite != "scale":
        versus.print_suite(options.suite, comparisons)
    check_answers(comparisons)


if __name__ == "__main__":
    main()
