"""DuckDB, writing each result into a temporary table."""

from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from bench.engines import BaseEngine
from bench.workload import Query, Workload, sql_literal

if TYPE_CHECKING:
    import pyarrow as pa


def read_parquet(path: Path) -> str:
    return f"read_parquet({sql_literal(path)}, union_by_name = {'*' in path.name})"


class Engine(BaseEngine):
    version = duckdb.__version__

    def __init__(self, settings: dict[str, str]) -> None:
        self.connection = duckdb.connect(config={**settings})
        self.connection.execute("SET enable_progress_bar = false")
        self.sources: dict[str, str] = {}

    def load(self, workload: Workload) -> None:
        for name, path in workload.tables.items():
            if workload.in_memory:
                self.create_table(name, read_parquet(path), workload.categorical)
            self.sources[name] = name if workload.in_memory else read_parquet(path)

    def create_table(self, name: str, source: str, categorical: tuple[str, ...]) -> None:
        for column in categorical:
            values = f"SELECT DISTINCT {column} FROM {source} WHERE {column} IS NOT NULL ORDER BY 1"
            self.connection.execute(f"CREATE TYPE {name}_{column} AS ENUM ({values})")
        casts = ", ".join(f"{column}::{name}_{column} AS {column}" for column in categorical)
        columns = f"* REPLACE ({casts})" if categorical else "*"
        self.connection.execute(f"CREATE TABLE {name} AS SELECT {columns} FROM {source}")

    def run(self, query: Query) -> None:
        self.connection.execute(f"CREATE TEMPORARY TABLE answer AS {query.sql.format_map(self.sources)}")

    def answer(self) -> "pa.Table":
        return self.connection.sql("FROM answer ORDER BY rowid").to_arrow_table()

    def discard(self) -> None:
        self.connection.execute("DROP TABLE answer")

    def close(self) -> None:
        self.connection.close()
