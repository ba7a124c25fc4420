"""One interface over the engines. Each module has an `Engine`, imported only where it is timed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bench.workload import Query, Workload

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Stage:
    """From gridframe's report of a job."""

    description: str
    worker_rows: tuple[int, ...]
    fetched_bytes: int
    gathered: bool
    seconds: float


class BaseEngine(ABC):
    """Made from a dictionary of settings, and holds one result at a time."""

    version: str

    @abstractmethod
    def load(self, workload: Workload) -> None:
        """Reads the tables of an in-memory workload; of any other it only notes the paths."""

    @abstractmethod
    def run(self, query: Query) -> None:
        """Builds the query and computes all of its result. This is what is timed."""

    @abstractmethod
    def answer(self) -> "pa.Table": ...

    @abstractmethod
    def discard(self) -> None:
        """Frees the result."""

    @abstractmethod
    def close(self) -> None: ...

    def stages(self) -> tuple[Stage, ...]:
        return ()
