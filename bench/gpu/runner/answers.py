"""Writes the cases' inputs to files, and checks results against NumPy's."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from .cases import Array, Case
from .inputs import Input
from .outcomes import Failure, Outcome


@dataclass(frozen=True)
class Answer:
    case: Case
    input_files: list[Path]
    expected: tuple[Array, ...]

    def bytes(self) -> int:
        """The size of the inputs and results, which is the least traffic with memory."""
        inputs = (np.load(file, mmap_mode="r") for file in self.input_files)
        return sum(array.nbytes for array in chain(inputs, self.expected))

    def check(self, folder: Path) -> None:
        """Raises a Failure unless the folder holds the results, as 0.npy, 1.npy and so on."""
        if (count := len(list(folder.iterdir()))) != len(self.expected):
            raise Failure(Outcome.WRONG, f"{count} results, not {len(self.expected)}")
        for i, expected in enumerate(self.expected):
            if wrong := self._difference(np.load(folder / f"{i}.npy"), expected):
                raise Failure(Outcome.WRONG, f"result {i} {wrong}")

    def _difference(self, found: Array, expected: Array) -> str:
        if found.shape != expected.shape:
            return f"has the shape {found.shape}, not {expected.shape}"
        if self.case.rtol or self.case.atol:
            right = abs(found - expected) <= self.case.atol + self.case.rtol * abs(
                expected
            )
        else:
            right = found == expected
        wrong = np.flatnonzero(~right)
        if wrong.size == 0:
            return ""
        return (
            f"differs in {wrong.size} of {found.size} elements; element {wrong[0]} "
            f"is {found.flat[wrong[0]]}, not {expected.flat[wrong[0]]}"
        )


def solve(cases: Sequence[Case], folder: Path) -> list[Answer]:
    """Works on all cores, and so must not run while anything is being timed."""
    distinct = dict.fromkeys(each for case in cases for each in case.inputs)
    files = {each: folder / f"input{i}.npy" for i, each in enumerate(distinct)}

    def write(each: Input) -> None:
        np.save(files[each], each.make())

    def answer(case: Case) -> Answer:
        input_files = [files[each] for each in case.inputs]
        inputs = [np.load(file, mmap_mode="r") for file in input_files]
        is_widened = bool(case.rtol or case.atol)
        if is_widened:
            inputs = [array.astype(np.float64) for array in inputs]
        with np.errstate(
            over="ignore", invalid="ignore"
        ):  # Escaped points of mandelbrot.
            results = case.work(np, *inputs)
        results = results if isinstance(results, tuple) else (results,)
        dtype = np.float32 if is_widened else None
        return Answer(case, input_files, tuple(np.asarray(r, dtype) for r in results))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write, files))
        return list(pool.map(answer, cases))
