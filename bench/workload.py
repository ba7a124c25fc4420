"""What is timed. The timed processes import this, so it imports no engine."""

import re
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Query:
    name: str
    sql: str  # names its tables in braces, as in {trips}
    keys: int  # this many leading columns identify a row of the answer; the others are numbers
    ordered: bool = False
    shuffles_every_row: bool = False


@dataclass(frozen=True)
class Workload:
    title: str
    tables: dict[str, Path]  # a Parquet file or a glob for each name
    queries: tuple[Query, ...]
    in_memory: bool = False
    categorical: tuple[str, ...] = ()  # columns that the peers load as categories

    def matching(self, pattern: str) -> "Workload":
        return replace(self, queries=tuple(query for query in self.queries if re.search(pattern, query.name)))


def sql_literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"
