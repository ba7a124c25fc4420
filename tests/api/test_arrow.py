"""Exchanges data with pyarrow through libgridframe's C stream interface."""

import datetime
import gc
import random
import re
import subprocess

import pyarrow as pa
import pytest

from support import ROOT
from support.library import LIBRARY, GridframeError, Session


@pytest.fixture(scope="module", params=["embedded", "processes"])
def session(request):
    opened = Session(engine=request.param, block_rows=50)
    yield opened
    opened.close()


def integers(bits, signed):
    low = -(2 ** (bits - 1)) if signed else 0
    return lambda rng: rng.choice([low, low + 2**bits - 1, rng.randrange(low, low + 2**bits)])


def text(rng):
    return "".join(rng.choices("ab\0é語😀", k=rng.choice([0, 1, 4, 12, 13, 40])))


def same(arrow_type, make):
    return arrow_type, arrow_type, make


# The type sent, the type that comes back, and a maker of values.
TYPES = [
    same(pa.null(), lambda rng: None),
    same(pa.bool_(), lambda rng: rng.random() < 0.5),
    *(same(getattr(pa, f"int{bits}")(), integers(bits, True)) for bits in (8, 16, 32, 64)),
    *(same(getattr(pa, f"uint{bits}")(), integers(bits, False)) for bits in (8, 16, 32, 64)),
    same(pa.float32(), lambda rng: rng.gauss(0, 1e6)),
    same(pa.float64(), lambda rng: rng.choice([float("inf"), rng.gauss(0, 1e6)])),
    *((sent, pa.large_string(), text) for sent in (pa.string(), pa.large_string(), pa.string_view())),
    *(
        (sent, pa.large_binary(), lambda rng: rng.randbytes(rng.randrange(20)))
        for sent in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    (pa.binary(16), pa.large_binary(), lambda rng: rng.randbytes(16)),
    same(pa.date32(), integers(16, True)),
    (pa.date64(), pa.date32(), lambda rng: rng.randrange(-9999, 9999) * 86_400_000),
    (pa.time32("s"), pa.time32("ms"), integers(16, False)),
    *(same(t, integers(26, False)) for t in (pa.time32("ms"), pa.time64("us"), pa.time64("ns"))),
    (pa.timestamp("s", "UTC"), pa.timestamp("ms", "UTC"), integers(32, True)),
    *(same(pa.timestamp(unit), integers(40, True)) for unit in ("ms", "us", "ns")),
    same(pa.timestamp("us", "America/New_York"), integers(50, True)),
    (pa.duration("s"), pa.duration("ms"), integers(32, True)),
    *(same(pa.duration(unit), integers(64, True)) for unit in ("ms", "us", "ns")),
]


@pytest.mark.parametrize(("sent", "received", "make"), TYPES, ids=[str(entry[0]) for entry in TYPES])
@pytest.mark.parametrize("null_share", [0, 0.3])
def test_every_type_survives_at_any_offset(session, sent, received, make, null_share):
    rng = random.Random(1)
    values = pa.array([None if rng.random() < null_share else make(rng) for _ in range(300)], sent)
    pieces = [values[:0], values[3:140], values[141:142], values[149:]]
    table = pa.Table.from_batches([pa.record_batch({"c": piece}) for piece in pieces])
    expected = pa.chunked_array([piece.cast(received) for piece in pieces])
    assert session.query(table)["c"].equals(expected)


@pytest.mark.parametrize("index_type", [pa.int8(), pa.uint8(), pa.int16(), pa.int32(), pa.uint64()])
@pytest.mark.parametrize("shared", [True, False])
def test_dictionaries(session, index_type, shared):
    words = ["a", None, "a word that is not inlined", "unused", "a", ""]
    entries = pa.array(["skipped", *words])[1:]
    indices = pa.array([0, 1, 2, None, 4, 5] * 30, index_type)
    chunks = [
        pa.DictionaryArray.from_arrays(indices[7:], entries),
        pa.DictionaryArray.from_arrays(indices, entries if shared else pa.array(words[::-1])),
    ]
    table = pa.table({"c": pa.chunked_array(chunks)})
    expected = table["c"].to_pylist()
    assert session.query(table)["c"].to_pylist() == expected
    counts = session.query(table, "SELECT c, count(*) AS rows FROM t GROUP BY c").to_pydict()
    assert dict(zip(counts["c"], counts["rows"], strict=True)) == {
        word: expected.count(word) for word in expected
    }


def test_a_new_dictionary_is_not_mistaken_for_a_freed_one(session):
    def batch(number):
        return pa.record_batch({"c": pa.DictionaryArray.from_arrays([0], [float(number)])})

    reader = pa.RecordBatchReader.from_batches(batch(0).schema, map(batch, range(100)))
    assert session.query(reader)["c"].to_pylist() == list(range(100))


def test_a_stream_without_batches_keeps_its_schema(session):
    schema = pa.schema({"n": pa.int32(), "größe": pa.large_string()})
    assert session.query(pa.RecordBatchReader.from_batches(schema, [])).equals(schema.empty_table())


@pytest.mark.parametrize(
    ("arrow_type", "name"),
    [
        (pa.decimal128(10, 2), "decimal"),
        (pa.float16(), "float16"),
        (pa.list_(pa.int8()), "list"),
        (pa.struct({"a": pa.int8()}), "struct"),
        (pa.map_(pa.string(), pa.int8()), "map"),
        (pa.month_day_nano_interval(), "interval"),
    ],
)
def test_other_types_are_refused_by_name(session, arrow_type, name):
    with pytest.raises(GridframeError, match=f'column "odd": the Arrow type {name} is not supported'):
        session.query(pa.table({"odd": pa.nulls(1, arrow_type)}))


def test_seconds_that_do_not_fit_milliseconds(session):
    with pytest.raises(GridframeError, match=f"{2**62} is out of range"):
        session.query(pa.table({"c": pa.array([2**62], pa.timestamp("s"))}))


def test_the_producers_error_is_passed_on(session):
    def batches():
        yield pa.record_batch({"n": [1]})
        raise ValueError("the sensor is unplugged")

    with pytest.raises(GridframeError, match="the sensor is unplugged"):
        session.query(pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches()))


def test_results_outlive_the_session_and_nothing_leaks():
    gc.collect()
    before = pa.total_allocated_bytes()
    session = Session(engine="embedded")
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(n) for n in range(200)]
    result = session.query(pa.table({"day": days, "label": [f"the day is {day}" for day in days]}))
    session.close()
    assert result["day"].to_pylist() == days
    assert result["label"][199].as_py() == "the day is 2024-07-18"
    del result
    assert pa.total_allocated_bytes() == before


def test_the_library_exports_only_what_its_header_declares():
    listing = subprocess.run(
        ["nm", "-D", "--defined-only", LIBRARY], capture_output=True, text=True, check=True
    )
    exported = {line.split()[-1] for line in listing.stdout.splitlines()}
    header = (ROOT / "client" / "include" / "gridframe.h").read_text()
    assert exported == set(re.findall(r"^GF_(?:API|FALLIBLE) [^(]*?(gf_\w+)\(", header, re.MULTILINE))
