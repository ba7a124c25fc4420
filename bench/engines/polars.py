"""Polars' lazy API, on the engine that the `engine` setting names."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

import polars as pl

from bench.engines import BaseEngine
from bench.suites.polars_queries import QUERIES
from bench.workload import Query, Workload

if TYPE_CHECKING:
    import pyarrow as pa


def scan_parquet(path: Path) -> pl.LazyFrame:
    if "*" not in path.name:
        return pl.scan_parquet(path)
    casts = pl.ScanCastOptions(integer_cast=["upcast", "allow-float"])
    return pl.scan_parquet(path, cast_options=casts, missing_columns="insert", extra_columns="ignore")


def read_frame(path: Path, categorical: tuple[str, ...]) -> pl.DataFrame:
    """Polars groups by Enum keys as fast as by Categorical ones, or faster: their codes are narrower."""
    casts = [pl.col(key).cast(pl.Categorical(pl.Categories(key))) for key in categorical]
    frame = scan_parquet(path).with_columns(casts).collect(engine="streaming")
    for key in categorical:
        values = frame[key].unique().drop_nulls().cast(pl.String).sort()
        frame = frame.with_columns(pl.col(key).cast(pl.Enum(values)))
    return frame.rechunk()


class Engine(BaseEngine):
    version = pl.__version__

    def __init__(self, settings: dict[str, str]) -> None:
        self.engine = cast(Literal["in-memory", "streaming"], settings["engine"])
        self.paths: dict[str, Path] = {}
        self.frames: dict[str, pl.DataFrame] = {}
        self.result = pl.DataFrame()

    def load(self, workload: Workload) -> None:
        self.paths = workload.tables
        if workload.in_memory:
            self.frames = {name: read_frame(path, workload.categorical) for name, path in self.paths.items()}

    def scan(self, name: str) -> pl.LazyFrame:
        return self.frames[name].lazy() if name in self.frames else scan_parquet(self.paths[name])

    def run(self, query: Query) -> None:
        self.result = QUERIES[query.name](self.scan).collect(engine=self.engine)

    def answer(self) -> "pa.Table":
        return self.result.to_arrow()

    def discard(self) -> None:
        self.result = pl.DataFrame()

    def close(self) -> None:
        self.frames.clear()
