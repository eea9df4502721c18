"""The tables of workloads/table_queries.cpp as Polars frames, and the check of a result."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from serve import Array

Frame = Any

GROUP_KEYS = {
    "sum_by_text": ["id1"],
    "sum_by_two_texts": ["id1", "id2"],
    "means": ["id4"],
    "median": ["id4", "id5"],
    "many_texts": ["id3"],
    "many_integers": ["id6"],
    "range": ["id3"],
    "six_keys": ["id1", "id2", "id3", "id4", "id5", "id6"],
    "correlation": ["id2", "id4"],
}
# The kind of each join, and whether its key is text.
JOINS = {
    "join_small": ("inner", False),
    "join_medium": ("inner", False),
    "join_large": ("inner", False),
    "join_left": ("left", False),
    "join_text": ("inner", True),
}


def as_text(numbers: Array, most: int) -> Array:
    """Coded by a dictionary, as onepass has it."""
    texts = [f"id{i:06}" for i in range(most + 1)]
    return pl.Series(texts, dtype=pl.Enum(texts)).gather(numbers)


def group_table(*columns: Array) -> Frame:
    names = ["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"]
    return pl.DataFrame(
        {
            name: as_text(values, values.max()) if name <= "id3" else values
            for name, values in zip(names, columns, strict=True)
        }
    )


def join_tables(has_text_keys: bool, *columns: Array) -> tuple[Frame, Frame]:
    left, v1, right, v2 = columns
    if has_text_keys:
        most = max(left.max(), right.max())
        left, right = as_text(left, most), as_text(right, most)
    return pl.DataFrame({"id": left, "v1": v1}), pl.DataFrame({"id": right, "v2": v2})


class Summary:
    """Becomes what summary_of gives, but only when it is checked, and so is not timed."""

    def __init__(self, result: Callable[[], Frame]) -> None:
        self.result = result

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        frame = self.result()
        columns = [
            (c if c.dtype.is_numeric() else c.cast(pl.String).str.slice(2))
            .cast(pl.Float64)
            .to_numpy()
            for c in frame.get_columns()
        ]
        weights = 1 + columns[0] % 7
        return np.array([frame.height] + [np.nansum(c * weights) for c in columns])
