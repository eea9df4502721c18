"""The side of a peer that is written in Python. See peer.hpp for the requests."""

import ctypes
import gc
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

import numpy as np

# The peers' own packages are not installed where the types are checked.
Array = Any
# Gives an array or a number, or a list or tuple of them.
Work = Callable[[], Any]
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

CACHE_LINE = 64
PR_SET_PDEATHSIG = 1


def aligned(shape: tuple[int, ...], dtype: Any, lines_skipped: int = 0) -> Array:
    """Like np.empty, which asks for huge pages, but starting on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + (lines_skipped + 1) * CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE + lines_skipped * CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def read_input(requests: Any, place: int) -> Array:
    dtype, *extents = requests.readline().decode().split()
    # Staggered, or the inputs would compete for the same cache sets.
    values = aligned(tuple(map(int, extents)), dtype, 17 * place)
    if requests.readinto(values.data.cast("B")) != values.nbytes:
        raise EOFError("an input ends early")
    return values


def check(work: Work, answers: BinaryIO) -> None:
    start = time.perf_counter()
    results = work()
    seconds = time.perf_counter() - start
    if not isinstance(results, list | tuple):
        results = [results]
    arrays = [np.ascontiguousarray(result) for result in results]
    answers.write(f"{seconds} {sum(array.nbytes for array in arrays)}\n".encode())
    answers.writelines(array.reshape(-1).view(np.uint8).data for array in arrays)


def time_calls(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return time.perf_counter() - start


def serve(
    version: str,
    tasks: Mapping[str, Callable[..., Work]],
    start_compiler: Callable[[], None] = lambda: None,
    release_memory: Callable[[], None] = lambda: None,
) -> None:
    """Answers requests until there are no more. A task is given its inputs as NumPy arrays."""
    # A paused process would never notice that its parent has gone.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # What a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests = sys.stdin.buffer

    def answer(*words: object) -> None:
        answers.write(f"{' '.join(map(str, words))}\n".encode())

    answer(version, *tasks)
    answers.flush()
    work: Work | None = None
    while request := requests.readline().decode():
        match request.split():
            case ["start"]:
                start_compiler()
                answer("ok")
            case ["prepare", task, count]:
                work = tasks[task](
                    *[read_input(requests, i) for i in range(int(count))]
                )
                gc.collect()
                answer("ok")
            case ["check"] if work:
                check(work, answers)
            case ["time", calls] if work:
                answer(time_calls(work, int(calls)))
            case ["release"]:
                work = None
                gc.collect()
                release_memory()
                ctypes.CDLL(None).malloc_trim(0)
                answer("ok")
            case _:
                raise ValueError(f"cannot answer {request!r}")
        answers.flush()
