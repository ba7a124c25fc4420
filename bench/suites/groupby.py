"""db-benchmark's group-by questions, on a table in memory. Question 8 needs a window function."""

from pathlib import Path

from bench.workload import Query, Workload


def grouped(name: str, keys: str, aggregates: str, shuffles_every_row: bool = False) -> Query:
    sql = f"SELECT {keys}, {aggregates} FROM {{x}} GROUP BY {keys}"
    return Query(name, sql, keys=len(keys.split(",")), shuffles_every_row=shuffles_every_row)


SIX_KEYS = grouped(
    "q10_six_keys", "id1, id2, id3, id4, id5, id6", "sum(v3) AS v3, count(*) AS n", shuffles_every_row=True
)

QUERIES = (
    grouped("q1_sum", "id1", "sum(v1) AS v1"),
    grouped("q2_sum_two_keys", "id1, id2", "sum(v1) AS v1"),
    grouped("q3_many_strings", "id3", "sum(v1) AS v1, avg(v3) AS v3"),
    grouped("q4_means", "id4", "avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3"),
    grouped("q5_many_integers", "id6", "sum(v1) AS v1, sum(v2) AS v2, sum(v3) AS v3"),
    grouped("q6_median", "id4, id5", "median(v3) AS median_v3, stddev(v3) AS sd_v3", shuffles_every_row=True),
    grouped("q7_range", "id3", "max(v1) - min(v2) AS range_v1_v2"),
    grouped("q9_correlation", "id2, id4", "pow(corr(v1, v2), 2) AS r2"),
    SIX_KEYS,
)

# Each moves the whole table between workers.
SPREAD_QUERIES = (
    SIX_KEYS,
    Query(
        "large_join",
        """SELECT count(*) AS pairs, sum(a.v3 * b.v1) AS total
           FROM {x} a JOIN {x} b ON a.id3 = b.id3 AND a.id6 = b.id6""",
        keys=0,
    ),
    Query("sort", "SELECT v3, id6 FROM {x} ORDER BY v3, id6", keys=2, ordered=True),
)


def workload(file: Path, form: str) -> Workload:
    return Workload(
        f"groupby, {form}", {"x": file}, QUERIES, in_memory=True, categorical=("id1", "id2", "id3")
    )


def spread_workload(file: Path) -> Workload:
    return Workload("spread over four workers", {"x": file}, SPREAD_QUERIES, in_memory=True)
