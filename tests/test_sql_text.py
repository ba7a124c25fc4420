"""SQL as people paste it, and SQL at and beyond the stated limits."""

import pytest

from support.runner import run_queries


def answer(query):
    (outcome,) = run_queries([query])
    assert outcome.error is None
    return outcome.csv.decode().splitlines()


def error(query):
    (outcome,) = run_queries([query])
    assert outcome.error is not None
    return outcome.error


def doubling_aliases(count):
    return "SELECT 1.0 AS a0, " + ", ".join(f"a{i} + a{i} AS a{i + 1}" for i in range(count))


def doubling_queries(count):
    steps = (f"t{i + 1} AS (SELECT x FROM t{i} a JOIN t{i} b USING (x))" for i in range(count))
    return f"WITH t0 AS (SELECT 1 AS x), {', '.join(steps)} SELECT x FROM t{count}"


def doubling_subqueries(count):
    return "SELECT x + x AS x FROM (" * count + "SELECT count(*) AS x" + ")" * count


@pytest.mark.parametrize(
    "query",
    [
        "\ufeffSELECT 1 AS x",
        "SELECT\u00a01\u202fAS\u3000x\u200b",
        "-- note\r\nSELECT 1\r\n\tAS x;\r\n",
        "-- note\rSELECT 1 AS x",
        "select 1 as x ; ; -- done",
    ],
)
def test_pasted_text_reads_as_clean_text(query):
    assert answer(query) == ["x", "1"]


def test_typographic_characters_in_a_string_are_kept():
    assert answer("SELECT '\u2019\u00a0' AS x") == ["x", "\u2019\u00a0"]


def test_another_encoding_is_named():
    assert "not valid UTF-8 (byte 0xE9)" in error("SELECT 'café'".encode("latin-1"))


@pytest.mark.parametrize("query", ["", " \n", "-- nothing"])
def test_empty_query(query):
    assert "expected SELECT, but the query ends" in error(query)


def test_long_line_is_cut_around_the_caret():
    cause, line, caret = error("SELECT " + "'é', " * 100 + "oops" + ", 'é'" * 100).split("\n")
    assert cause.endswith("(line 1, column 508)")
    assert line.startswith("  ...") and line.endswith("...") and len(line) < 120
    assert line[caret.index("^") :].startswith("oops")


def test_long_name_leaves_room_for_the_position():
    assert "(line 1, column 8)" in error("SELECT " + "é" * 5000)


@pytest.mark.parametrize(
    ("query", "last_cell"),
    [
        ("SELECT " + "(" * 190 + "1" + ")" * 190, "1"),
        ("SELECT " + " + ".join(["1"] * 450), "450"),
        ("SELECT " + " OR ".join(f"n = {i}" for i in range(5000)) + " FROM (SELECT count(*) AS n)", "true"),
        ("SELECT n IN (" + ", ".join(map(str, range(50_000))) + ") FROM (SELECT count(*) AS n)", "true"),
        ("SELECT " + ", ".join(["7"] * 5000), "7"),
        ("SELECT " + ", ".join(f"sum(n + {i})" for i in range(3000)) + " FROM (SELECT 1 AS n)", "3000"),
        (doubling_aliases(12), "4096.0"),
        (doubling_queries(4), "1"),
        (doubling_subqueries(60), str(2**60)),
    ],
    ids=["parentheses", "sum", "or", "in", "columns", "aggregates", "aliases", "with", "subqueries"],
)
def test_large_query_within_the_limits(query, last_cell):
    assert answer(query)[-1].split(",")[-1] == last_cell


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT " + "(" * 100_000, "nested more than 200 levels"),
        ("SELECT " + "NOT " * 100_000, "nested more than 200 levels"),
        ("SELECT * FROM (" * 100_000, "nested more than 200 levels"),
        ("SELECT * FROM " + "(" * 100_000, "more than 256 tables"),
        ("SELECT * FROM t" + " JOIN t USING (x)" * 10_000, "more than 256 tables"),
        ("SELECT 1" + " + 1" * 100_000, "chains more than 450"),
        ("SELECT " + "(" * 100 + "TRUE" + " BETWEEN TRUE AND TRUE)" * 100, "more than 1000000 terms"),
        (doubling_aliases(100), "more than 1000000 terms"),
        (doubling_queries(80), "more than 4000 steps"),
        ("SELECT 1 ORDER BY 1" + ", 1" * 1000, "more than 1000 items"),
    ],
    ids=["parentheses", "not", "subqueries", "from", "joins", "sum", "between", "aliases", "with", "keys"],
)
def test_query_past_a_limit_is_refused(query, cause):
    assert cause in error(query)
