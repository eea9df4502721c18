"""Polars, through its lazy interface."""

import glob
from collections.abc import Callable
from functools import partial

import polars as pl
from queries import GROUP_KEYS, JOINS, Frame, Summary, group_table, join_tables
from serve import Array, Work, serve
from terms import CHANNELS


def counters(columns: Array) -> Work:
    table = pl.DataFrame(
        {f"{i // CHANNELS}_vc{i % CHANNELS}": v for i, v in enumerate(columns)}
    )
    tiles = range(len(columns) // CHANNELS)

    def sum_of_four(tile: int, first: int) -> pl.Expr:
        a, b, c, d = (pl.col(f"{tile}_vc{first + i}") for i in range(4))
        return a + b + c + d

    query = (
        table.lazy()
        .select(
            sum_of_four(tile, first).alias(f"{tile}_{name}")
            for tile in tiles
            for name, first in (("req", 0), ("resp", 4))
        )
        .with_columns(
            (pl.col(f"{tile}_req") + pl.col(f"{tile}_resp")).alias(f"{tile}_all")
            for tile in tiles
        )
        .select(f"{tile}_{name}" for tile in tiles for name in ("req", "resp", "all"))
    )
    return lambda: query.collect().get_columns()


def tracks_max(pattern: Array) -> Work:
    files = bytes(pattern).decode()
    return lambda: (
        pl.scan_csv(files).select(pl.col("duration_ms").max()).collect().item()
    )


def tracks_read(pattern: Array) -> Work:
    # The dates are left as text, which is Polars' default and less work.
    def work() -> list[int]:
        rows = total = 0
        for path in glob.glob(bytes(pattern).decode()):
            table = pl.read_csv(path)
            rows += table.height
            total += int(table["duration_ms"].sum())
        return [rows, total]

    return work


def group_query(name: str, *columns: Array) -> Work:
    v1, v2, v3 = pl.col("v1"), pl.col("v2"), pl.col("v3")
    aggregates = {
        "sum_by_text": [v1.sum()],
        "sum_by_two_texts": [v1.sum()],
        "means": [v1.mean(), v2.mean(), v3.mean()],
        "median": [v3.median(), v3.std().alias("std")],
        "many_texts": [v1.sum(), v3.mean()],
        "many_integers": [v1.sum(), v2.sum(), v3.sum()],
        "range": [v1.max() - v2.min()],
        "six_keys": [v3.sum(), pl.len()],
        "correlation": [pl.corr(v1, v2) ** 2],
    }
    table = group_table(*columns).lazy()
    return work_for(table.group_by(GROUP_KEYS[name]).agg(aggregates[name]))


def join_query(how: str, has_text_keys: bool, *columns: Array) -> Work:
    left, right = join_tables(has_text_keys, *columns)
    return work_for(left.lazy().join(right.lazy(), on="id", how=how))


def work_for(query: Frame) -> Work:
    def work() -> Summary:
        result = query.collect()
        return Summary(lambda: result)

    return work


TASKS: dict[str, Callable[..., Work]] = {
    "counters": counters,
    "counters_small": counters,
    "tracks_max": tracks_max,
    "tracks_read": tracks_read,
    **{f"query/{name}": partial(group_query, name) for name in GROUP_KEYS},
    **{f"query/{name}": partial(join_query, *join) for name, join in JOINS.items()},
}

if __name__ == "__main__":
    serve(pl.__version__, TASKS)
