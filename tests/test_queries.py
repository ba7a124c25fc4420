"""Runs queries/*.test under every configuration, and holds the files themselves to DuckDB's answers."""

import csv

import duckdb
import pyarrow as pa
import pytest

from queries.cases import FILES, format_rows, read_cases, rows_match
from queries.tables import write_tables
from support import oracle
from support.runner import configurations, run_queries

CONFIGURATIONS = configurations(tiny_block_rows=3)

each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def tables(folder):
    return write_tables(folder)


def gridframe_lines(data):
    names = next(csv.reader([data.decode().partition("\n")[0]]))
    table = oracle.read_csv(data, dict.fromkeys(names, pa.string()))
    return format_rows(names, zip(*table.to_pydict().values(), strict=True))


def duckdb_lines(connection, query):
    relation = connection.sql(query).select("COLUMNS(*)::VARCHAR")
    return format_rows(relation.columns, relation.fetchall())


def report(case, found):
    return "\n".join(
        [case.place, case.query, f"---- expected {case.expectation}", *case.lines, "---- found", found]
    )


def is_expected(case, outcome):
    if case.expectation == "error":
        return outcome.error is not None and "\n".join(case.lines) in outcome.error
    return outcome.error is None and rows_match(case, gridframe_lines(outcome.csv))


@each_file
@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_gridframe_gives_what_is_expected(path, configuration, tables, folder):
    cases = [
        case for case in read_cases(path) if configuration != "optimizer-off" or not case.needs_optimizer
    ]
    outcomes = run_queries([case.query for case in cases], tables, CONFIGURATIONS[configuration], cwd=folder)
    failures = [
        report(case, outcome.error or "\n".join(gridframe_lines(outcome.csv)))
        for case, outcome in zip(cases, outcomes, strict=True)
        if not is_expected(case, outcome)
    ]
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)


def duckdb_disagreement(connection, case):
    try:
        lines = duckdb_lines(connection, case.duckdb_query)
    except duckdb.Error as error:
        return None if case.expectation == "error" else str(error)
    return None if case.expectation != "error" and rows_match(case, lines) else "\n".join(lines)


@each_file
def test_duckdb_agrees_unless_marked(path, tables, folder, monkeypatch):
    monkeypatch.chdir(folder)
    connection = oracle.connect(tables)
    failures = []
    for case in read_cases(path):
        if case.expectation == "error" and "not supported" in case.lines[0]:
            continue
        disagreement = duckdb_disagreement(connection, case)
        if bool(disagreement) != bool(case.differs):
            failures.append(report(case, disagreement or "the same, though marked as differing"))
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
