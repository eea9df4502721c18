"""The other side of the tests of Parquet.

Usage: with_pyarrow.py FUNCTION
"""

import json
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

NAN = float("nan")
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def save(name: str, columns: Any, **options: Any) -> None:
    pq.write_table(pa.table(columns), f"{name}.parquet", **options)


def own_kinds() -> Any:
    """Columns that come back from a table just as they are."""
    columns = {}
    for name in INTEGERS:
        limits = np.iinfo(name)
        columns[name] = pa.array([limits.min, 1, limits.max], name)
        columns[f"{name} with a null"] = pa.array([7, None, 100], name)
    for name in ("float16", "float32", "float64"):
        values = np.array([-0.0, 0, NAN], name)
        columns[name] = pa.array(values, mask=np.array([False, True, False]))
    columns["bool"] = pa.array([True, False, True])
    columns["bool with a null"] = pa.array([True, None, False])
    columns["text"] = pa.array(["größe\0", None, ""])
    for zone in (None, "UTC", "Europe/Oslo", "+05:30"):
        columns[f"time in {zone}"] = pa.array(
            [-1, None, 2**62], pa.timestamp("ns", zone)
        )
    columns["duration"] = pa.array([-1, None, 2**62], pa.duration("ns"))
    return pa.table(columns)


def write_other_kinds() -> None:
    words = ["b", None, "a"]
    prices = [Decimal("19.99"), None, Decimal("-0.07")]
    columns = {
        "dictionary": pa.array(words).dictionary_encode(),
        "large": pa.array(words, pa.large_string()),
        "view": pa.array(words, pa.string_view()),
        "json": pa.array(words, pa.json_()),
        "date32": pa.array([date(1970, 1, 3), None, date(1969, 12, 31)]),
        "date64": pa.array([date(1970, 1, 3), None, date(1969, 12, 31)], pa.date64()),
        "seconds": pa.array([172_800, None, -86_400], pa.timestamp("s")),
        "short decimal": pa.array(prices, pa.decimal128(9, 2)),
        "long decimal": pa.array(prices, pa.decimal128(38, 30)),
        "wide decimal": pa.array(prices, pa.decimal256(60, 40)),
        "whole decimal": pa.array([2**63 - 1, 0, -(2**63)], pa.decimal128(38, 0)),
        "time32": pa.array([time(0, 0, 2), None, time(0)], pa.time32("ms")),
        "time64": pa.array([time(0, 0, 2), None, time(0)], pa.time64("us")),
        "span": pa.array([timedelta(seconds=2), None, timedelta(0)]),
        "nothing": pa.nulls(3),
    }
    save("other", columns, row_group_size=2)
    del columns["span"]
    save("bare", columns, store_schema=False, store_decimal_as_integer=True)
    save("repeated", pa.table([[1], [2], [3]], names=["x", "x", "x.1"]))
    save(
        "int96",
        {
            "t": pa.array([1, None, -(10**18)], pa.timestamp("ns")),
            "far": pa.array([datetime(9999, 12, 31, tzinfo=UTC)] * 3),
        },
        use_deprecated_int96_timestamps=True,
    )
    save(
        "unreadable",
        {
            "list": [[1], [2, 3]],
            "struct": [{"a": 1, "b": 2}, {"a": 3, "b": 4}],
            "x": [5, 6],
            "bytes": [b"\xff", b""],
            "id": [2**60 + 1, None],
            "huge": pa.array([10**30, 1], pa.decimal128(38, 0)),
        },
    )


def write_frames() -> None:
    """With the note that pandas makes of its index."""

    def frame(name: str, index: list[Any], columns: dict[str, Any]) -> None:
        note = json.dumps({"index_columns": index, "columns": [{"name": "x"}]})
        table = pa.table({"x": [1, 2, 3], **columns})
        save(name, table.replace_schema_metadata({"pandas": note}), row_group_size=2)

    def counting(name: str | None, start: int, stop: int, step: int) -> list[Any]:
        return [
            {"kind": "range", "name": name, "start": start, "stop": stop, "step": step}
        ]

    frame("range", counting(None, 0, 3, 1), {})
    frame("named range", counting("år", 2020, 2015, -2), {})
    frame("stale range", counting("id", 0, 10, 1), {})
    frame("unnamed", ["__index_level_0__"], {"__index_level_0__": [9, 4, 7]})
    frame(
        "levels",
        ["city", "__index_level_1__"],
        {"city": ["a", "b", "c"], "__index_level_1__": [9, 4, 7]},
    )


def write_groups() -> None:
    """Four row groups of three rows, with the values that statistics leave out or round."""
    numbers = [1, 2, 3, 4, 4, 4, 4, None, 4, None, None, None]
    columns = {
        "row": range(12),
        "n": pa.array(numbers, pa.int16()),
        "x": [1, NAN, 1, 2, 3, None, NAN, NAN, NAN, -0.0, 0.0, -0.0],
        "f": pa.array([0.1] * 3 + [0.2] * 9, pa.float32()),
        "half": pa.array(np.array([-2, -1, 0.1] + [3] * 9, "float16")),
        "u": pa.array([1, 2, 3] + [2**63 + 1] * 3 + [5, 2**64 - 1, 6] * 2, pa.uint64()),
        "big": [2**53 + 1] * 3 + [0] * 9,
        "city": ["b", "c", "d", "m", None, "n", "z", "é", "y", None, None, None],
        "kind": pa.array(list("aaabbbcccddd")).dictionary_encode(),
        "day": [n and date(2024, n, 1) for n in numbers],
        "wait": [n and timedelta(seconds=n) for n in numbers],
        "price": pa.array(
            [n and Decimal(n - 3) / 10 for n in numbers], pa.decimal128(9, 2)
        ),
        "ok": [True] * 3 + [False] * 3 + [True, None, True] * 2,
    }
    save("groups", columns, row_group_size=3)
    save("no statistics", columns, row_group_size=3, write_statistics=False)


def write_parts() -> None:
    """Files of one dataset, whose types differ as those of pandas do."""
    first = {"n": [1, 2], "ok": [True, False], "note": pa.nulls(2), "x": [1, 2]}
    save("part1", {**first, "f": pa.array([0.1, 0.5], pa.float32())})
    second = {"n": [3, None], "ok": [None, True], "note": ["a", None], "x": [0.5, 4]}
    save("part2", {**second, "f": [0.1, 0.5]}, row_group_size=1, write_statistics=False)


def write_long_groups() -> None:
    rows = range(6000)
    columns = {
        "row": rows,
        "n": [None if row == 5000 else row for row in rows],
        "few": [f"t{row % 7}" for row in rows],
        "many": [None if row % 11 == 0 else f"text {row}" for row in rows],
    }
    small = {"data_page_size": 500, "write_batch_size": 70, "row_group_size": 4000}
    save("pages1", columns, dictionary_pagesize_limit=2000, **small)
    encodings = {"row": "DELTA_BINARY_PACKED", "many": "DELTA_BYTE_ARRAY"}
    delta = {"use_dictionary": False, "column_encoding": encodings}
    save("pages2", columns, data_page_version="2.0", **delta, **small)


def varint(number: int) -> bytes:
    """A count as Thrift's compact protocol has it."""
    number *= 2
    digits = []
    while number >= 128:
        digits.append(number % 128 + 128)
        number //= 128
    return bytes([*digits, number])


def write_false_footers() -> None:
    rows = 12_345
    save("true", {"x": np.zeros(rows)})
    whole = Path("true.parquet").read_bytes()
    start = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    for name, claim in (("vast", 2**50), ("longer", rows + 1)):
        footer = whole[start:-8].replace(varint(rows), varint(claim))
        ending = len(footer).to_bytes(4, "little") + b"PAR1"
        Path(f"{name}.parquet").write_bytes(whole[:start] + footer + ending)


def write_samples() -> None:
    save("kinds", own_kinds(), row_group_size=1)
    write_other_kinds()
    write_frames()
    write_groups()
    write_parts()
    write_long_groups()
    write_false_footers()


def check_copies() -> None:
    expected = own_kinds()
    for name in ("table", "stream", "ranks"):
        actual = pq.read_table(f"{name}.parquet")
        assert actual.schema.equals(expected.schema), actual.schema
        for column in expected.column_names:
            a, b = actual[column], expected[column]
            # Only as text is NaN equal to itself, and -0 not to 0.
            is_float = pa.types.is_floating(b.type)
            assert (
                str(a.to_pylist()) == str(b.to_pylist()) if is_float else a.equals(b)
            ), column

    parts = pq.read_table("parts.parquet")
    assert parts.schema.types == [
        pa.int64(),
        pa.bool_(),
        pa.string(),
        pa.float64(),
        pa.float64(),
    ]
    assert parts["n"].to_pylist() == [1, 2, 3, None]
    assert parts["ok"].to_pylist() == [True, False, None, True]
    assert parts["note"].to_pylist() == [None, None, "a", None]

    for codec in ("snappy", "zstd", "gzip", "brotli", "lz4", "none"):
        file = pq.ParquetFile(f"{codec}.parquet")
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        assert [group.num_rows for group in groups] == [400, 400, 200]
        stated = groups[0].column(0).compression.lower()
        assert stated == codec.replace("none", "uncompressed"), stated
        assert file.read()["x"].to_pylist() == list(range(1000))


if __name__ == "__main__":
    {"write_samples": write_samples, "check_copies": check_copies}[sys.argv[1]]()
