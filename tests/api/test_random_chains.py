"""Random chains of frame operations against Polars. They reach what SQL cannot: persisted, spread, sliced and
extended grids as the input of every operator."""

import os
import random
from ctypes import Structure, byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p, cast

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from support.library import Frame, Session, call, expression, expressions

CHAINS = int(os.environ.get("TEST_CHAINS", "150"))
WORDS = ["", "a", "b", "twelve bytes", "thirteen bytes", "thirteen bytes and more", "語"]
JOINS = ["inner", "left"]
KEYS = ["k", "s", "f"]


class JoinOptions(Structure):
    _fields_ = (
        ("type", c_int),
        ("left_on", c_void_p),
        ("right_on", c_void_p),
        ("key_count", c_size_t),
        ("suffix", c_char_p),
    )


def join(left, right, keys, how):
    names = (c_char_p * len(keys))(*(key.encode() for key in keys))
    return left.join(
        right.handle, byref(JoinOptions(JOINS.index(how), cast(names, c_void_p), None, len(keys)))
    )


class Chain:
    """A frame with the columns id (unique), k, s, f and v, beside what Polars makes of the same steps."""

    def __init__(self, session, rng, folder):
        self.session, self.rng, self.folder, self.log = session, rng, folder, []
        rows, spread = rng.choice([0, 1, 30, 300, 5000]), rng.choice([1, 5, 1000, 10**12])
        null_share = rng.choice([0, 0.1, 0.9])

        def column(make):
            return [None if rng.random() < null_share else make() for _ in range(rows)]

        self.model = pl.DataFrame(
            {
                "id": range(rows),
                "k": column(lambda: rng.randrange(-spread, spread)),
                "s": column(lambda: rng.choice(WORDS) + str(rng.randrange(spread)) * (spread > 5)),
                "f": column(lambda: rng.randrange(20) / 4),
                "v": column(lambda: rng.randrange(100)),
            },
            schema={"id": pl.Int64, "k": pl.Int64, "s": pl.String, "f": pl.Float64, "v": pl.Int64},
        )
        self.frame = session.from_arrow(self.model.to_arrow())

    def step(self):
        operation = self.rng.choice([name for name in dir(self) if name.startswith("do_")])
        self.log.append((operation, getattr(self, operation)()))

    def some_keys(self):
        return self.rng.sample(KEYS, self.rng.randint(1, 2))

    def restore_order(self):
        """Groups and joins have an order only once it is sorted, or observed, as by head."""
        if self.rng.random() < 0.5:
            self.frame = self.frame.head(c_uint64(self.model.height + 1))
        else:
            self.frame = self.frame.sort(*expressions(id="id"), None)
            self.model = self.model.sort("id")

    def do_persist(self):
        self.frame = self.frame.persist()

    def do_spread(self):
        self.frame = self.frame.spread(c_size_t(self.rng.randint(1, 3)))

    def do_save_and_scan(self):
        path = str(self.folder / f"{self.rng.random()}.parquet").encode()
        call("gf_frame_write_parquet", self.frame.handle, path)
        self.frame = Frame("gf_session_read_parquet", self.session.handle, (c_char_p * 1)(path), c_size_t(1))

    def do_filter(self):
        sql = self.rng.choice(
            ["id % 3 > 0", "id > 17", "k >= 0", "s < 'th'", "f IS NULL OR v > 20", "v IS NOT NULL"]
        )
        self.frame = self.frame.filter(expression(sql))
        self.model = self.model.filter(pl.sql_expr(sql))
        return sql

    def do_slice(self):
        height = self.model.height
        offset, rows = self.rng.randint(-height, height // 2), self.rng.randint(height // 3, height + 1)
        self.frame = self.frame.slice(c_int64(offset), c_uint64(rows))
        self.model = self.model.slice(offset, rows)
        return offset, rows

    def do_compute(self):
        name, sql = self.rng.choice(
            [("v", "coalesce(v, id) % 7"), ("k", "v"), ("k", "-k"), ("s", "upper(s)")]
        )
        self.frame = self.frame.with_columns(*expressions(**{name: sql}))
        self.model = self.model.with_columns(pl.sql_expr(sql).alias(name))
        return name, sql

    def do_gather(self):
        self.frame = self.frame.with_columns(*expressions(v="cum_sum(v % 10)", s="reverse_rows(s)"))
        self.model = self.model.with_columns((pl.col("v") % 10).cum_sum(), pl.col("s").reverse())

    def do_sort(self):
        keys = self.some_keys()
        orders = [self.rng.randrange(4) for _ in keys]
        self.frame = self.frame.sort(
            *expressions(**{key: key for key in keys}), (c_uint * len(keys))(*orders)
        )
        self.model = self.model.sort(
            keys,
            descending=[order % 2 == 1 for order in orders],
            nulls_last=[order < 2 for order in orders],
            maintain_order=True,
        )
        return keys, orders

    def do_group(self):
        keys = self.some_keys()
        picks = {name: self.rng.choice(["first", "last", "min", "max"]) for name in KEYS if name not in keys}
        picks |= {"id": "min", "v": self.rng.choice(["count", "first", "max"])}
        aggregates = {name: f"{function}({name})" for name, function in picks.items()}
        exact = {}
        if "f" in picks and self.rng.random() < 0.5:
            aggregates |= {"f": "median(f)", "v": "count(DISTINCT v)"}
            exact = {"f": pl.col("f").median(), "v": pl.col("v").drop_nulls().n_unique()}
        self.frame = self.frame.group_by(
            *expressions(**{key: key for key in keys}), *expressions(**aggregates)
        )
        expected = {name: getattr(pl.col(name), function)() for name, function in picks.items()} | exact
        self.model = self.model.group_by(keys, maintain_order=True).agg(**expected).cast({"v": pl.Int64})
        self.restore_order()
        return keys, aggregates

    def do_multiply(self):
        """Joins each row with its neighbours by id, and numbers the pairs."""
        left = self.frame.with_columns(*expressions(near="id // 3"))
        right = left.filter(expression("id % 4 > 0")).select(*expressions(near="near", other="id", t="s"))
        joined = join(left, right, ["near"], "inner")
        self.frame = joined.select(*expressions(id="id * 3 + other % 3", k="k", s="t", f="f", v="v"))
        left = self.model.with_columns(near=pl.col("id") // 3)
        right = left.filter(pl.col("id") % 4 > 0).select("near", other="id", t="s")
        joined = left.join(right, "near", maintain_order="left_right")
        self.model = joined.select("k", "f", "v", id=pl.col("id") * 3 + pl.col("other") % 3, s="t")
        self.restore_order()

    def do_join(self):
        """Replaces v by a summary of the frame's own groups, some of which are left out."""
        keys, how = self.some_keys(), self.rng.choice(JOINS)
        right = self.frame.filter(expression("id % 5 > 0"))
        right = right.group_by(*expressions(**{key: key for key in keys}), *expressions(w="max(id)"))
        right = right.persist() if self.rng.random() < 0.5 else right
        joined = join(self.frame, right, keys, how)
        self.frame = joined.select(*expressions(id="id", k="k", s="s", f="f", v="w"))
        summary = self.model.filter(pl.col("id") % 5 > 0).group_by(keys).agg(w=pl.col("id").max())
        joined = self.model.join(summary, keys, how, maintain_order="left")
        self.model = joined.select("id", *KEYS, v="w")
        self.restore_order()
        return keys, how


SETTINGS = [
    {"engine": "embedded"},
    {"engine": "embedded", "block_rows": 7, "threads": 3},
    {"workers": 3, "block_rows": 40},
    {"workers": 2, "block_rows": 300, "optimizer": "off"},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_chains_agree_with_polars(settings, tmp_path):
    session = Session(**settings)
    for seed in range(CHAINS):
        chain = Chain(session, random.Random(seed), tmp_path)
        try:
            for _ in range(chain.rng.randint(1, 7)):
                chain.step()
            assert_frame_equal(pl.from_arrow(chain.frame.to_arrow()), chain.model, check_column_order=False)
        except Exception as error:
            error.add_note(f"seed {seed}: {chain.log}")
            raise
    session.close()
