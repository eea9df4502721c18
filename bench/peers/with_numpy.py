"""NumPy runs on one thread, so these hand blocks that fit the cache to a thread for each core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import functions_numpy
import numpy as np
import programs_numpy
from serve import Array, Work, serve
from terms import LEAST_COUNT

CORES = len(os.sched_getaffinity(0))
THREADS = ThreadPoolExecutor(CORES)


def in_blocks(size: int, block: int, work: Callable[[slice], Any]) -> list[Any]:
    def take_share(core: int) -> list[Any]:
        first, end = size * core // CORES, size * (core + 1) // CORES
        return [work(slice(i, min(i + block, end))) for i in range(first, end, block)]

    return [
        result for share in THREADS.map(take_share, range(CORES)) for result in share
    ]


def multiply(a: Array, b: Array) -> Work:
    def work() -> Array:
        c = np.empty_like(a)
        in_blocks(
            a.size, a.size, lambda part: np.multiply(a[part], b[part], out=c[part])
        )
        return c

    return work


def fill(a: Array) -> Work:
    def work() -> Array:
        in_blocks(a.size, a.size, lambda part: np.add(a[part], 1, out=a[part]))
        return a

    return work


def rolling(values: Array, window: int, pick: Any) -> Array:
    """The extreme of each window, from running extremes within blocks of a window's length."""
    blocks = np.pad(values, (0, -values.size % window), "edge").reshape(-1, window)
    prefix = pick.accumulate(blocks, axis=1).ravel()
    suffix = pick.accumulate(blocks[:, ::-1], axis=1)[:, ::-1].ravel()
    return pick(suffix[: values.size - window + 1], prefix[window - 1 : values.size])


def window_match(
    a: Array, b: Array, c: Array, d: Array, lower: Array, upper: Array
) -> Work:
    def work() -> tuple[Array, Array]:
        sums = a + b + c + d
        low = rolling(c, lower.size, np.minimum)
        base = 4 * low
        scale = 0.25 / (rolling(b, lower.size, np.maximum) - low)

        def count(part: slice) -> Array:
            v = np.empty_like(base[part])
            matches = np.zeros(v.size, np.int16)
            for k in range(lower.size):
                np.subtract(sums[k:][part], base[part], out=v)
                v *= scale[part]
                matches += (lower[k] <= v) & (v <= upper[k])
            return matches

        counts = np.concatenate(in_blocks(low.size, 1 << 17, count), dtype=np.int64)
        return counts, np.flatnonzero(counts >= LEAST_COUNT)

    return work


def distance(a: Array, b: Array) -> Work:
    def of_block(part: slice) -> float:
        difference = a[part] - b[part]
        return float(np.einsum("i,i", difference, difference))

    return lambda: np.float32(sum(in_blocks(a.size, 1 << 17, of_block)))


def softmax(scores: Array) -> Work:
    def work() -> Array:
        shares = np.empty_like(scores)

        def of_rows(rows: slice) -> None:
            out = shares[rows]
            np.subtract(scores[rows], scores[rows].max(axis=1, keepdims=True), out=out)
            np.exp(out, out=out)
            out *= 1 / out.sum(axis=1, keepdims=True)

        in_blocks(len(scores), 32, of_rows)
        return shares

    return work


def stencil(a: Array) -> Work:
    def work() -> Array:
        means = np.empty_like(a[1:-1, 1:-1])

        def of_rows(rows: slice) -> None:
            out = means[rows]
            np.add(a[:-2, 1:-1][rows], a[2:, 1:-1][rows], out=out)
            out += a[1:-1, :-2][rows]
            out += a[1:-1, 2:][rows]
            out *= 0.25

        in_blocks(len(means), 32, of_rows)
        return means

    return work


def warm_call(a: Array, b: Array, c: Array) -> Work:
    return lambda: a * b + c


if __name__ == "__main__":
    tasks: list[Callable[..., Work]] = [
        multiply,
        fill,
        window_match,
        distance,
        softmax,
        stencil,
        warm_call,
    ]
    serve(
        np.__version__,
        {task.__name__: task for task in tasks}
        | programs_numpy.TASKS
        | functions_numpy.TASKS,
    )
