"""The benchmark's answer check must notice every kind of wrong answer."""

from decimal import Decimal

import pyarrow as pa
import pytest

from bench.answers import difference, digest
from bench.workload import Query

ROWS = [("a", 1, 2.5), ("a", 2, 4.0), ("b", None, 1e9), (None, 1, -3.0)]


def compare(rows, ordered=False):
    query = Query("query", "", keys=2, ordered=ordered)
    expected, actual = (pa.table(list(zip(*each, strict=True)), names=list("xyz")) for each in (ROWS, rows))
    return difference(digest(expected, query), digest(actual, query))


def test_order_matters_only_where_the_query_has_one():
    assert compare(ROWS[::-1]) is None
    assert compare(ROWS, ordered=True) is None
    assert compare(ROWS[::-1], ordered=True)


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(ROWS[1:], id="missing row"),
        pytest.param([*ROWS, ROWS[0]], id="repeated row"),
        pytest.param([("c", 1, 2.5), *ROWS[1:]], id="wrong key"),
        pytest.param([*ROWS[:2], ("b", 0, 1e9), ROWS[3]], id="zero for a null key"),
        pytest.param([("a", 1, 2.500001), *ROWS[1:]], id="wrong value"),
        pytest.param([("a", 1, None), *ROWS[1:]], id="null value"),
        pytest.param([("a", 1, 4.0), ("a", 2, 2.5), *ROWS[2:]], id="values in each other's groups"),
    ],
)
def test_wrong_answer_is_noticed(rows):
    assert compare(rows)


def test_last_bits_of_a_float_may_differ():
    assert compare([*ROWS[:2], ("b", None, 1e9 + 1e-5), ROWS[3]]) is None


def test_types_and_names_may_differ():
    query = Query("query", "", keys=2)
    plain = pa.table({"a": ["x", "y"], "b": [1, 2], "c": [3, 4]})
    other = pa.table(
        {"d": pa.array(["x", "y"]).dictionary_encode(), "e": [1.0, 2.0], "f": [Decimal(3), Decimal(4)]}
    )
    assert difference(digest(plain, query), digest(other, query)) is None
