"""Nested queries whose row order is observed, against a model of that order on Python lists.

Every table and subquery has the columns a, b and c.
"""

import random

import pyarrow as pa
import pytest

from support.library import Session

SETTINGS = [
    {},
    {"block_rows": 3},
    {"block_rows": 16, "threads": 3},
    {"block_rows": 7, "optimizer": "off"},
    {"block_rows": 11, "workers": 2},
]
MAX_JOINED_ROWS = 2000


def make_tables(rng):
    def table(rows, keys):
        return [
            (rng.choice([None, *range(keys)]), rng.randrange(keys), rng.randrange(1000)) for _ in range(rows)
        ]

    return {"p": table(200, 30), "q": table(25, 8), "r": table(90, 60)}


def filtered(_rng, sql, rows):
    return f"SELECT * FROM ({sql}) WHERE c % 3 <> 0", [row for row in rows if row[2] and row[2] % 3]


def swapped(_rng, sql, rows):
    return f"SELECT b AS a, a AS b, c FROM (SELECT * FROM ({sql}))", [(b, a, c) for a, b, c in rows]


def distinct(_rng, sql, rows):
    return f"SELECT DISTINCT * FROM ({sql})", list(dict.fromkeys(rows))


def limited(rng, sql, rows):
    limit, offset = rng.choice([0, 1, 5, 40, 500]), rng.choice([0, 0, 3, 30])
    return f"SELECT * FROM ({sql}) LIMIT {limit} OFFSET {offset}", rows[offset : offset + limit]


def ordered(rng, sql, rows):
    key = rng.randrange(2)
    in_order = sorted(rows, key=lambda row: (row[key] is None, row[key] or 0))
    return f"SELECT * FROM ({sql}) ORDER BY {'ab'[key]}", in_order


def grouped(rng, sql, rows):
    key = rng.randrange(2)
    groups = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    inner = f"SELECT {'ab'[key]} AS k, first({'ba'[key]}) AS f, last(c) AS l FROM ({sql}) GROUP BY 1"
    results = [(value, members[0][1 - key], members[-1][2]) for value, members in groups.items()]
    return f"SELECT k AS a, f AS b, l AS c FROM ({inner})", results


def joined(rng, left, right):
    keeps_all, left_key, right_key = rng.random() < 0.4, rng.randrange(2), rng.randrange(2)
    matches = {}
    for row in right[1]:
        matches.setdefault(row[right_key], []).append(row)
    matches.pop(None, None)
    unmatched = [(None, None, None)] * keeps_all
    rows = [(x[0], y[1], y[2]) for x in left[1] for y in matches.get(x[left_key], unmatched)]
    sql = f"""SELECT x.a, y.b, y.c FROM ({left[0]}) x {"LEFT" * keeps_all} JOIN ({right[0]}) y
              ON x.{"ab"[left_key]} = y.{"ab"[right_key]}"""
    return (sql, rows) if len(rows) <= MAX_JOINED_ROWS else left


def make_query(rng, tables, depth):
    if depth == 0:
        name = rng.choice(list(tables))
        return f"SELECT * FROM {name}", tables[name]
    inner = make_query(rng, tables, depth - 1)
    if rng.random() < 0.3:
        return joined(rng, inner, make_query(rng, tables, rng.randrange(depth)))
    return rng.choice([filtered, swapped, distinct, limited, ordered, grouped, grouped])(rng, *inner)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_observed_order_follows_the_model(settings):
    rng = random.Random(1)
    tables = make_tables(rng)
    session = Session(**settings)
    for name, rows in tables.items():
        columns = [pa.array(column, pa.int64()) for column in zip(*rows, strict=True)]
        session.register(name, session.from_arrow(pa.table(columns, names=list("abc"))))
    for _ in range(200):
        sql, expected = make_query(rng, tables, rng.randint(1, 5))
        result = session.sql(f"SELECT * FROM ({sql}) LIMIT 100000").to_arrow()
        assert [tuple(row.values()) for row in result.to_pylist()] == expected, sql
    session.close()
