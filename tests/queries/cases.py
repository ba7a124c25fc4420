"""Reads the query files, whose format README.md describes, and compares rows with them."""

import math
from dataclasses import dataclass
from pathlib import Path

from support.oracle import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE

FILES = sorted(Path(__file__).parent.glob("*.test"))
EXPECTATIONS = ("rows", "rows in any order", "error")


@dataclass(frozen=True)
class Case:
    place: str
    query: str
    expectation: str
    lines: list
    differs: str | None
    duckdb_query: str
    needs_optimizer: bool


def parse_case(place, lines):
    notes = {}
    while lines[0].startswith("#"):
        key, _, value = lines.pop(0).removeprefix("# ").partition(": ")
        notes[key] = value
    divider = next(i for i, line in enumerate(lines) if line.startswith("---- "))
    query, expected = "\n".join(lines[:divider]), lines[divider + 1 :]
    expectation = lines[divider].removeprefix("---- ")
    assert expectation in EXPECTATIONS and expected, f"{place}: malformed case"
    duckdb_query = notes.get("duckdb", query)
    return Case(place, query, expectation, expected, notes.get("differs"), duckdb_query, "optimized" in notes)


def read_cases(path):
    cases, line_number = [], 1
    for block in path.read_text(encoding="utf-8").rstrip("\n").split("\n\n"):
        lines = block.split("\n")
        if not all(line.startswith("#") for line in lines):
            cases.append(parse_case(f"{path.name}:{line_number}", list(lines)))
        line_number += len(lines) + 1
    return cases


def format_rows(names, rows):
    """The lines that a query file has for these rows of text."""
    spelled = {None: "NULL", "": "''", "-nan": "nan"}  # the sign of a NaN depends on the CPU
    return [" | ".join(spelled.get(cell, cell) for cell in row) for row in [names, *rows]]


def as_float(cell):
    """None for anything but a float, so that 1 and 1.0 stay different."""
    try:
        return None if cell.lstrip("-").isdigit() else float(cell)
    except ValueError:
        return None


def cells_match(actual, expected):
    a, b = as_float(actual), as_float(expected)
    if actual == expected or a is None or b is None:
        return actual == expected
    return math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def lines_match(actual, expected):
    a, b = actual.split(" | "), expected.split(" | ")
    return len(a) == len(b) and all(map(cells_match, a, b))


def rows_match(case, lines):
    if len(lines) != len(case.lines) or lines[0] != case.lines[0]:
        return False
    if case.expectation == "rows":
        return all(map(lines_match, lines[1:], case.lines[1:]))
    unmatched = case.lines[1:]
    for line in lines[1:]:
        twin = next((other for other in unmatched if lines_match(line, other)), None)
        if twin is None:
            return False
        unmatched.remove(twin)
    return True
