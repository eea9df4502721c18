"""Polars' side of tracks.cpp.

Usage: tracks_polars.py max|all PATTERN
Prints the seconds for one warm call, and then its results.
"""

import glob
import sys
import time

import polars as pl


def longest(pattern: str) -> list[int]:
    return [pl.scan_csv(pattern).select(pl.col("duration_ms").max()).collect().item()]


def read_all(pattern: str) -> list[int]:
    # The dates are left as text, which is Polars' default and less work.
    rows = total = 0
    for path in glob.glob(pattern):
        table = pl.read_csv(path)
        rows += table.height
        total += int(table["duration_ms"].sum())
    return [rows, total]


def main() -> None:
    _, name, pattern = sys.argv
    work = {"max": longest, "all": read_all}[name]
    work(pattern)
    start = time.perf_counter()
    results = work(pattern)
    print(time.perf_counter() - start, *results)


if __name__ == "__main__":
    main()
