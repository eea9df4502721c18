"""Descriptions of the benchmarks' inputs. Equal descriptions give equal arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Uniform:
    """In [low, high), with the digits of float32."""

    shape: tuple[int, ...]
    low: float = 0
    high: float = 1
    seed: int = 0
    dtype: str = "float32"

    def make(self) -> Any:
        fractions = np.random.default_rng(self.seed).random(self.shape, np.float32)
        return (self.low + fractions * (self.high - self.low)).astype(self.dtype)


@dataclass(frozen=True)
class Integers:
    """Uniform in [low, high)."""

    shape: tuple[int, ...]
    low: int
    high: int
    dtype: str
    seed: int = 0

    def make(self) -> Any:
        random = np.random.default_rng(self.seed)
        values = random.integers(self.low, self.high, self.shape, np.int32)
        return values.astype(self.dtype, copy=False)


@dataclass(frozen=True)
class Spaced:
    """Of float64, evenly spaced in [low, high)."""

    size: int
    low: float
    high: float

    def make(self) -> Any:
        return np.linspace(self.low, self.high, self.size, endpoint=False)


Input = Uniform | Integers | Spaced
