"""gridframe, through its public C API. The structures mirror gridframe.h."""

import ctypes
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING

from bench.build import LIBRARY
from bench.engines import BaseEngine, Stage
from bench.workload import Query, Workload, sql_literal

if TYPE_CHECKING:
    import pyarrow as pa


class Option(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p))


class StageInfo(ctypes.Structure):
    _fields_ = (
        ("description", c_char_p),
        ("tasks", c_size_t),
        ("worker_rows", POINTER(c_uint64)),
        ("fetched_bytes", c_uint64),
        ("gathered", c_bool),
        ("seconds", c_double),
    )


class JobInfo(ctypes.Structure):
    _fields_ = (("worker_count", c_size_t), ("stage_count", c_size_t), ("stages", POINTER(StageInfo)))


ArrowArrayStream = c_void_p * 5

library = ctypes.CDLL(str(LIBRARY))
library.gf_version.restype = c_char_p
library.gf_error_message.restype = c_char_p
library.gf_frame_job.restype = POINTER(JobInfo)


def call(name: str, *arguments: object) -> None:
    function = getattr(library, name)
    function.restype = c_void_p
    if error := c_void_p(function(*arguments)):
        message = library.gf_error_message(error).decode()
        library.gf_error_free(error)
        raise RuntimeError(f"{name}: {message}")


class Engine(BaseEngine):
    version = library.gf_version().decode()

    def __init__(self, settings: dict[str, str]) -> None:
        options = (Option * len(settings))(
            *(Option(name.encode(), value.encode()) for name, value in settings.items())
        )
        self.session = c_void_p()
        call("gf_session_open", options, c_size_t(len(options)), byref(self.session))
        self.sources: dict[str, str] = {}
        self.result = c_void_p()

    def load(self, workload: Workload) -> None:
        for name, path in workload.tables.items():
            if workload.in_memory:
                self.persist(f"SELECT * FROM {sql_literal(path)}")
                call("gf_session_register", self.session, name.encode(), self.result)
                self.discard()
            self.sources[name] = name if workload.in_memory else sql_literal(path)

    def persist(self, sql: str) -> None:
        lazy = c_void_p()
        try:
            call("gf_session_sql", self.session, sql.encode(), byref(lazy))
            call("gf_frame_persist", lazy, byref(self.result))
        finally:
            library.gf_frame_free(lazy)

    def run(self, query: Query) -> None:
        self.persist(query.sql.format_map(self.sources))

    def answer(self) -> "pa.Table":
        import pyarrow as pa  # not before now, or it would count as gridframe's memory

        stream = ArrowArrayStream()
        call("gf_frame_export_arrow", self.result, stream)
        with pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)) as reader:
            return reader.read_all()

    def stages(self) -> tuple[Stage, ...]:
        job = library.gf_frame_job(self.result).contents
        return tuple(
            Stage(
                stage.description.decode(),
                tuple(stage.worker_rows[: job.worker_count]),
                stage.fetched_bytes,
                stage.gathered,
                stage.seconds,
            )
            for stage in job.stages[: job.stage_count]
        )

    def discard(self) -> None:
        library.gf_frame_free(self.result)
        self.result = c_void_p()

    def close(self) -> None:
        self.discard()
        library.gf_session_free(self.session)
