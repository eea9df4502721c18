"""The seeded random choices that cases are made of."""

import functools
import random
import zlib
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Shape = tuple[int, ...]
# Under the library's names for the parameters.
Arguments = dict[str, Any]

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["bool", *INTEGERS, "float32", "float64"]
TYPES = [*REALS, "complex64", "complex128"]
# Floating point has the most ways to go wrong.
TURNS = [*TYPES, "float32", "float64", "float32", "float64"]
# Around the lengths at which sorting and selecting change their methods.
LONG_SHAPES = [
    (4096,),
    (4097,),
    (2, 5000),
    (4500, 2),
    (32768,),
    (32769,),
    (2, 40000),
    (300, 70),
]


@functools.cache
def edge_values(dtype: str, is_vast: bool) -> Array:
    if dtype in INTEGERS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([low, low + 1, high // 2, high // 2 + 1, high - 1, high], dtype)
    about = np.finfo(dtype)
    vast = [about.min, about.max, about.smallest_subnormal, -about.smallest_normal]
    return np.array([np.nan, -np.nan, np.inf, -np.inf, -0.0, *vast * is_vast], dtype)


class Draw(random.Random):
    """Case `number` of a function. Its main element type goes by turns."""

    def __init__(self, function: str, number: int) -> None:
        start = zlib.crc32(function.encode())
        super().__init__(start + number)
        self.bulk = np.random.default_rng(start + number)
        self.turn = start + number
        self.dtype = TURNS[self.turn % len(TURNS)]
        # Whether floating-point numbers reach the ends of their range. A sum or a product
        # would then overflow or not by its order.
        self.is_vast = False

    def one_in(self, count: int) -> bool:
        return self.randrange(count) == 0

    def pick(self, *choices: Any) -> Any:
        return self.choice(choices)

    def rarely(self, odd: Any, usual: Any) -> Any:
        return odd if self.one_in(16) else usual

    def some(self, **options: Any) -> Arguments:
        """Leaves some out, so that they take their defaults."""
        return {name: value for name, value in options.items() if not self.one_in(3)}

    def flag(self) -> bool:
        return self.one_in(2)

    def other_type(self) -> str:
        return self.choice([self.dtype, self.choice(TURNS)])

    def extent(self) -> int:
        return self.choice([0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 9, 18])

    def shape(self, *ranks: int) -> Shape:
        """Nearly always has one of these numbers of axes."""
        rank = self.rarely(
            self.randrange(5), self.choice(ranks or (0, 1, 1, 1, 2, 2, 2, 3, 3))
        )
        return tuple(min(self.extent(), 18 if rank < 3 else 5) for _ in range(rank))

    def long_shape(self, *ranks: int) -> Shape:
        """Sometimes has thousands of elements."""
        if not self.one_in(20):
            return self.shape(*ranks)
        return self.choice([s for s in LONG_SHAPES if not ranks or len(s) in ranks])

    def like(self, shape: Shape) -> Shape:
        """Nearly always the same."""
        return self.shape() if self.one_in(16) else shape

    def beside(self, shape: Shape) -> Shape:
        """Nearly always broadcasts with it."""
        kept = shape[self.pick(0, 0, 0, 1, 2) :]
        return self.like(tuple(1 if self.one_in(5) else extent for extent in kept))

    def ties(self, shape: Shape, dtype: str) -> Array:
        low = 0 if dtype[0] in "ub" else -3
        return np.asarray(
            self.bulk.integers(low, 2 if dtype == "bool" else 4, shape), dtype
        )

    def plain(self, shape: Shape, dtype: str) -> Array:
        if dtype == "bool":
            return self.ties(shape, dtype)
        if dtype in INTEGERS:
            return np.asarray(
                self.bulk.integers(0 if dtype[0] == "u" else -99, 99, shape), dtype
            )
        return np.asarray(self.bulk.normal(0, 3, shape), dtype)

    def array(self, shape: Shape | None = None, dtype: str | None = None) -> Array:
        """Has many ties or few, and perhaps NaN, infinities or the extremes of its type."""
        shape = self.shape() if shape is None else shape
        dtype = dtype or self.dtype
        if dtype.startswith("complex"):
            values = np.empty(shape, dtype)
            values.real = self.array(shape, values.real.dtype.name)
            values.imag = self.array(shape, values.real.dtype.name)
            return values
        values = self.choice([self.ties, self.plain])(shape, dtype)
        if dtype == "bool" or self.flag():
            return values
        edges = edge_values(dtype, self.is_vast)
        if dtype not in INTEGERS and self.flag():
            edges = edges[:2]
        is_edge = self.bulk.random(shape) < self.pick(0.05, 0.3, 0.7)
        return np.where(is_edge, self.bulk.choice(edges, shape), values)

    def other(self, shape: Shape | None = None) -> Array:
        return self.array(shape, self.other_type())

    def rising(self, length: int, dtype: str | None = None) -> Array:
        """Finite coordinates, no two of them equal."""
        steps = self.bulk.integers(1, self.pick(2, 5, 5), length) * self.pick(
            1, 1, 0.75
        )
        dtype = dtype or self.pick(
            "uint8", "int32", "uint64", "float32", "float64", "float64"
        )
        if dtype in INTEGERS:
            steps = np.ceil(steps)
        return np.asarray(np.cumsum(steps) - (0 if dtype[0] == "u" else 6), dtype)

    def indices(self, shape: Shape, low: int, high: int) -> Array:
        """Nearly always integers, from `low` to below `high`."""
        dtype = self.rarely("float64", self.choice(INTEGERS))
        low, high = self.rarely((low - 1, high + 1), (low, high))
        low = max(low, 0) if dtype[0] == "u" else low
        return np.asarray(self.bulk.integers(low, max(high, low + 1), shape), dtype)

    def number(self) -> Any:
        return self.rarely(
            self.pick(300, np.nan, -np.inf, 1j), self.pick(0, 1, 2, -1, 2.5, True)
        )

    def axis(self, rank: int) -> int:
        """Nearly always one that exists."""
        if self.one_in(16):
            return self.choice([rank, -rank - 1])
        return self.randrange(-rank, rank) if rank else self.choice([0, -1])

    def axis_or_none(self, rank: int) -> int | None:
        return None if self.one_in(4) else self.axis(rank)

    def several_axes(self, rank: int, count: int) -> Shape:
        axes = [axis - rank * self.flag() for axis in self.sample(range(rank), count)]
        return (*axes, *self.rarely([self.axis(rank)], []))

    def axes(self, rank: int) -> int | Shape | None:
        if self.flag():
            return self.axis_or_none(rank)
        return self.several_axes(rank, self.rarely(0, self.randint(min(rank, 1), rank)))
