"""Seeded random queries must give DuckDB's answers, on a small table and on a large one."""

import functools
import random
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import oracle
from support.runner import configurations, run_queries

SMALL_ROWS, LARGE_ROWS = 2000, 300_000
SMALL_CONFIGURATIONS = configurations(tiny_block_rows=97)
LARGE_CONFIGURATIONS = configurations(tiny_block_rows=20_011)

KEYS = ["tiny", "skewed", "dense", "sparse", "label", "word", "flag", "grade", "day", "moment"]
UNIQUE_ENOUGH_KEYS = ["dense", "sparse", "word", "moment"]
COLUMNS = [*KEYS, "amount"]


def make_table(rows, seed):
    """`dense`, `sparse`, `word` and `moment` have about as many values as there are rows."""
    source = np.random.default_rng(seed)

    def column(values, arrow_type=None, nulls=0.05):
        return pa.array(values, arrow_type, mask=source.random(rows) < nulls)

    def many():
        return source.integers(0, rows, rows)

    labels = np.array(["", "a", "ab", "Ab", "éa", "a label of more than twelve bytes", "a label, another"])
    return pa.table(
        {
            "id": np.arange(rows),
            "tiny": column(source.integers(-3, 4, rows), pa.int8()),
            "skewed": column(np.minimum(source.zipf(1.3, rows), 30_000), pa.uint16()),
            "dense": column(many(), pa.int32(), nulls=0),
            "sparse": column((many() - rows // 2) * 1_000_003),
            "label": column(source.choice(labels, rows)),
            "word": column([f"{'a long shared prefix ' * (n % 2)}{n:x}" for n in many().tolist()]),
            "flag": column(source.random(rows) < 0.3),
            "grade": column(source.integers(-8, 9, rows) / 4),
            "amount": column(np.round(source.normal(20, 30, rows), 2), nulls=0.2),
            "day": column(source.integers(19_700, 19_800, rows).astype("datetime64[D]")),
            "moment": column((1_700_000_000 + many() * 61).astype("datetime64[s]"), pa.timestamp("us")),
        }
    )


def write_tables(folder, rows):
    table = make_table(rows, seed=1)
    pq.write_table(table[: rows // 3], folder / "t_1.parquet", row_group_size=rows // 10)
    pq.write_table(table[rows // 3 :], folder / "t_2.parquet")
    pq.write_table(make_table(rows // 2, seed=2), folder / "u.parquet", use_dictionary=False)
    return {"t": folder / "t_*.parquet", "u": folder / "u.parquet"}


@dataclass(frozen=True)
class Query:
    text: str
    ordered: bool
    duckdb_text: str | None = None  # spells out an order that only gridframe promises


class Generator:
    """No query can overflow. `id` is each table's row order."""

    def __init__(self, seed, rows):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.rows = rows

    def some(self, choices, most):
        return self.random.sample(choices, self.random.randint(1, most))

    def integer(self, table="", depth=2):
        if depth == 0 or self.random.random() < 0.5:
            return table + self.pick(["tiny", "skewed", "dense", "sparse", "id"])
        a, b, n = self.integer(table, depth - 1), self.integer(table, depth - 1), self.random.randint(1, 9)
        return self.pick(
            [
                f"({a}::BIGINT + {b})",
                f"({a}::BIGINT * {n} - {b})",
                f"({a} % {n})",
                f"({a} // {n})",
                f"coalesce({a}, {b})",
                f"greatest({a}, {b})",
                f"length({table}word)",
                f"hour({table}moment)",
                f"CASE WHEN {self.condition(table, 0)} THEN {a} ELSE {b} END",
            ]
        )

    def number(self, table=""):
        return self.pick([f"{table}amount", f"({table}amount * {table}grade)", self.integer(table)])

    def comparison(self, table):
        operator = self.pick(["=", "<>", "<", "<=", ">", ">="])
        row, small = self.random.randrange(self.rows), self.random.randint(-2, 3)
        return table + self.pick(
            [
                f"id {operator} {row}",
                f"dense BETWEEN {row // 2} AND {row}",
                f"tiny {operator} {small}",
                f"skewed {operator} {table}tiny",
                f"skewed IN (1, {small + 4}, {row})",
                f"grade {operator} {small / 2}",
                f"amount {operator} {small * 10}",
                f"label {operator} '{self.pick(['', 'ab', 'a label, another', 'z'])}'",
                "label NOT IN ('a', 'éa')",
                f"word LIKE '{self.pick(['a long%', '%1', '%a_f%'])}'",
                f"day {operator} DATE '2024-01-{self.random.randint(10, 31)}'",
                f"moment {operator} TIMESTAMP '2023-11-15 12:00:00'",
                f"{self.pick(COLUMNS)} IS {self.pick(['NULL', 'NOT NULL'])}",
                "flag",
            ]
        )

    def condition(self, table="", depth=2):
        if depth == 0 or self.random.random() < 0.3:
            return self.comparison(table)
        a, b = self.condition(table, depth - 1), self.condition(table, depth - 1)
        return self.pick([f"({a} AND {b})", f"({a} OR {b})", f"(NOT ({a}) OR {b})"])

    def where(self, table=""):
        return self.pick(["", f"WHERE {self.condition(table)}"])

    def reductions(self, table=""):
        number, column = self.number(table), table + self.pick(COLUMNS)
        choices = [
            "count(*)",
            f"count({column})",
            f"count(DISTINCT {table}{self.pick(COLUMNS)})",
            f"sum({self.number(table)})",
            f"sum({number}) FILTER (WHERE {self.condition(table, 1)})",
            f"avg({table}amount)",
            f"min({column})",
            f"max({table}{self.pick(COLUMNS)})",
            f"stddev({table}amount)",
            f"var_pop({table}tiny)",
            f"median({number})",
            f"quantile_cont({table}amount, 0.3)",
            f"quantile_disc({number}, 0.75)",
        ]
        return ", ".join(f"{call} AS r{i}" for i, call in enumerate(self.some(choices, 4)))

    def filter(self):
        columns = ", ".join(self.some(COLUMNS, 3))
        text = f"SELECT id, {columns}, {self.number()} AS n FROM t WHERE {self.condition()}"
        return Query(text, ordered=False)

    def reduce(self):
        return Query(f"SELECT {self.reductions()} FROM t {self.where()}", ordered=True)

    def group(self):
        keys = ", ".join(self.some([*KEYS, f"{self.integer()} AS k"], 3))
        having = self.pick(["", "", "HAVING count(*) > 1"])
        return Query(
            f"SELECT {keys}, {self.reductions()} FROM t {self.where()} GROUP BY ALL {having}", ordered=False
        )

    def distinct(self):
        return Query(
            f"SELECT DISTINCT {', '.join(self.some(COLUMNS, 3))} FROM t {self.where()}", ordered=False
        )

    def joined(self, kinds=("INNER", "LEFT", "RIGHT")):
        keys = [self.pick(UNIQUE_ENOUGH_KEYS), *self.pick([[], [], [self.pick(KEYS)]])]
        conditions = [f"t.{key} = u.{key}" for key in keys]
        conditions += self.pick([[], [self.condition("t.", 1)], [self.condition("u.", 1)]])
        kind = self.pick(kinds)
        return f"t {kind} JOIN u ON {' AND '.join(conditions)} {self.where(self.pick(['t.', 'u.']))}"

    def join(self):
        columns = f"t.id AS a, u.id AS b, t.{self.pick(COLUMNS)} AS c, u.{self.pick(COLUMNS)} AS d"
        return Query(f"SELECT {columns} FROM {self.joined()}", ordered=False)

    def join_and_group(self):
        return Query(
            f"SELECT t.{self.pick(KEYS)}, {self.reductions('u.')} FROM {self.joined()} GROUP BY 1",
            ordered=False,
        )

    def sort(self):
        directions = ["", "DESC", "NULLS FIRST", "DESC NULLS FIRST"]
        keys = ", ".join(f"{key} {self.pick(directions)}" for key in self.some([*COLUMNS, self.number()], 3))
        limit = self.pick(["", "LIMIT 10", f"LIMIT {self.rows // 7} OFFSET {self.rows // 20}"])
        return Query(
            f"SELECT id, {self.pick(COLUMNS)} FROM t {self.where()} ORDER BY {keys}, id {limit}", ordered=True
        )

    def implied_order(self):
        key, column, where = self.pick(KEYS), self.pick(COLUMNS), self.where()
        ends = f"SELECT {key}, first({column} [ORDER BY id]) AS a, last(id [ORDER BY id]) AS b"
        text = self.pick(
            [
                f"SELECT id, {column} FROM t {where} [ORDER BY id]",
                f"SELECT id, {column} FROM t {where} ORDER BY {key} DESC[, id]",
                f"{ends} FROM t {where} GROUP BY 1 [ORDER BY min(id)]",
                f"SELECT {key}, {self.reductions()} FROM t {where} GROUP BY 1 [ORDER BY min(id)]",
                f"SELECT t.id AS a, u.id AS b FROM {self.joined(['INNER', 'LEFT'])} [ORDER BY a, b]",
            ]
        )
        text += f" LIMIT {self.pick([5, self.rows // 3])} OFFSET {self.pick([0, 2, self.rows // 9])}"
        return Query(re.sub(r"\[.*?\]", "", text), ordered=True, duckdb_text=re.sub(r"[][]", "", text))

    def derived(self, table):
        """Some of a table's rows, still in the order of `id`, by way of other operators."""
        limit = f"LIMIT {self.random.randrange(self.rows)} OFFSET {self.pick([0, 0, self.rows // 11])}"
        return self.pick(
            [
                f"SELECT * FROM {table} {self.where()} {limit}",
                f"SELECT * FROM {table} ORDER BY id {limit}",
                f"SELECT DISTINCT * FROM {table} {self.where()}",
                f"SELECT a.* FROM {table} a JOIN {table} b USING (id) {self.where('b.')}",
            ]
        )

    def nested(self, query):
        tables = ", ".join(f"{table} AS ({self.derived(table)})" for table in self.some(["t", "u"], 2))
        prefix = f"WITH {tables} "
        return Query(prefix + query.text, query.ordered, prefix + (query.duckdb_text or query.text))

    def queries(self, rounds):
        shapes = [self.filter, self.reduce, self.group, self.group, self.distinct]
        shapes += [self.join, self.join_and_group, self.sort, self.implied_order]
        queries = [shape() for _ in range(rounds) for shape in shapes]
        return [self.nested(query) if self.random.random() < 0.4 else query for query in queries]


@pytest.fixture(scope="module")
def tables_of(tmp_path_factory):
    return functools.cache(lambda rows: write_tables(tmp_path_factory.mktemp("random"), rows))


def check(tables, queries, configuration):
    connection = oracle.connect(tables)
    outcomes = run_queries([query.text for query in queries], tables, configuration)
    failures = []
    for query, outcome in zip(queries, outcomes, strict=True):
        expected = connection.sql(query.duckdb_text or query.text).to_arrow_table()
        if problem := outcome.error or oracle.difference(outcome.csv, expected, query.ordered):
            failures.append(f"{query.text}\n{problem}")
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)


@pytest.mark.parametrize("name", SMALL_CONFIGURATIONS)
def test_small_tables(name, tables_of):
    check(tables_of(SMALL_ROWS), Generator(name, SMALL_ROWS).queries(8), SMALL_CONFIGURATIONS[name])


@pytest.mark.parametrize("name", ["embedded", "processes-3", "mpi", "tiny-blocks-processes-3", "persisted"])
def test_large_tables(name, tables_of):
    check(tables_of(LARGE_ROWS), Generator(name, LARGE_ROWS).queries(2), LARGE_CONFIGURATIONS[name])
