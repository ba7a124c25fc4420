"""The table of db-benchmark's group-by task (H2O.ai, now kept by DuckDB Labs), as one Parquet file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench.data.folder import generate_once

FEW_GROUPS = 100
NULL_SHARE = 0.05
KEYS = ("id1", "id2", "id3", "id4", "id5", "id6")


def random_table(rng: np.random.Generator, rows: int, with_nulls: bool) -> pa.Table:
    """Keys are still integers. A null replaces 5% of each key's distinct values and of each value's rows."""

    def key(groups: int) -> pa.Array:
        values = rng.integers(1, groups + 1, rows, dtype=np.int32)
        dropped = rng.choice(groups, int(groups * NULL_SHARE), replace=False) + 1
        return pa.array(values, mask=np.isin(values, dropped) if with_nulls else None)

    def measure(values: np.ndarray) -> pa.Array:
        return pa.array(values, mask=rng.random(rows) < NULL_SHARE if with_nulls else None)

    many_groups = max(rows // FEW_GROUPS, 1)
    keys = {name: key(many_groups if name in ("id3", "id6") else FEW_GROUPS) for name in KEYS}
    measures = {
        "v1": measure(rng.integers(1, 6, rows, dtype=np.int32)),
        "v2": measure(rng.integers(1, 16, rows, dtype=np.int32)),
        "v3": measure(rng.uniform(0, 100, rows).round(6)),
    }
    return pa.table(keys | measures)


def with_text_keys(table: pa.Table) -> pa.Table:
    for index, digits in enumerate((3, 3, 10)):
        # Large strings, because 100M keys outgrow 32-bit offsets.
        padded = pc.utf8_lpad(table[index].cast(pa.large_string()), digits, "0")
        table = table.set_column(index, KEYS[index], pc.binary_replace_slice(padded, 0, 0, "id"))
    return table


def groupby_file(root: Path, seed: int, rows: int, form: str) -> Path:
    """`form` is "random", "sorted" (by every key) or "nulls"."""

    def write(folder: Path) -> None:
        table = random_table(np.random.default_rng(seed), rows, with_nulls=form == "nulls")
        if form == "sorted":
            table = table.sort_by([(name, "ascending") for name in KEYS])
        # The text keys stay dictionary-encoded throughout, as categorical columns are saved.
        pq.write_table(
            with_text_keys(table),
            folder / "x.parquet",
            use_dictionary=list(KEYS[:3]),
            dictionary_pagesize_limit=1 << 30,
        )

    return generate_once(root / f"groupby-{rows}-seed{seed}-{form}", write) / "x.parquet"
