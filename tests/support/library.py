"""Just enough of libgridframe, through ctypes, to drive it with pyarrow tables."""

import ctypes
from ctypes import byref, c_char_p, c_size_t, c_void_p

import pyarrow as pa

from support.paths import BUILD

LIBRARY = BUILD / "lib" / "libgridframe.so"
gf = ctypes.CDLL(str(LIBRARY))
gf.gf_error_message.restype = c_char_p
gf.gf_parse.restype = gf.gf_alias.restype = c_void_p

ArrowArrayStream = c_void_p * 5


class GridframeError(Exception):
    pass


def call(name, *arguments):
    function = getattr(gf, name)
    function.restype = c_void_p
    if error := c_void_p(function(*arguments)):
        message = gf.gf_error_message(error).decode()
        gf.gf_error_free(error)
        raise GridframeError(message)


def expression(sql, name=None):
    parsed = c_void_p(gf.gf_parse(sql.encode()))
    return c_void_p(gf.gf_alias(parsed, name.encode())) if name else parsed


def expressions(**named):
    """The two arguments that pass a list of named SQL expressions."""
    return (c_void_p * len(named))(*(expression(sql, name) for name, sql in named.items())), c_size_t(
        len(named)
    )


class Frame:
    """What the named function makes. Frame.filter(...) calls gf_frame_filter, and so on."""

    def __init__(self, function, *arguments):
        self.handle = c_void_p()
        call(function, *arguments, byref(self.handle))

    def __del__(self):
        gf.gf_frame_free(self.handle)

    def __getattr__(self, operation):
        return lambda *arguments: Frame(f"gf_frame_{operation}", self.handle, *arguments)

    def to_arrow(self):
        stream = ArrowArrayStream()
        call("gf_frame_export_arrow", self.handle, stream)
        table = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
        table.validate(full=True)
        return table


class Session:
    def __init__(self, **settings):
        words = [word for name, value in settings.items() for word in (name.replace("_", "-"), str(value))]
        self.handle = c_void_p()
        options = (c_char_p * len(words))(*(word.encode() for word in words))
        call("gf_session_open", options, c_size_t(len(settings)), byref(self.handle))

    def from_arrow(self, source):
        stream = ArrowArrayStream()
        reader = source.to_reader() if isinstance(source, pa.Table) else source
        reader._export_to_c(ctypes.addressof(stream))
        return Frame("gf_session_import_arrow", self.handle, stream)

    def register(self, name, frame):
        call("gf_session_register", self.handle, name.encode(), frame.handle)

    def sql(self, text):
        return Frame("gf_session_sql", self.handle, text.encode())

    def query(self, source, sql="SELECT * FROM t"):
        """Runs SQL in which the Arrow source is the table t."""
        self.register("t", self.from_arrow(source))
        return self.sql(sql).to_arrow()

    def close(self):
        gf.gf_session_free(self.handle)
