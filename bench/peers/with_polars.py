"""Polars, through its lazy interface."""

import glob
from collections.abc import Callable

import polars as pl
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


TASKS: dict[str, Callable[..., Work]] = {
    "counters": counters,
    "counters_small": counters,
    "tracks_max": tracks_max,
    "tracks_read": tracks_read,
}

if __name__ == "__main__":
    serve(pl.__version__, TASKS)
