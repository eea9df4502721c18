"""The benchmarks: their inputs, and their work as NumPy, CuPy, PyTorch and JAX all spell it.

NumPy's results are the ones that every library must give. ../cases.cpp has onepass's side.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import programs
from .inputs import Input, Integers, Spaced, Uniform

Array = Any

CHANNELS = 8
WINDOW = 128
MANDELBROT_STEPS = 20
NEVER_ESCAPES = 255


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Sequence[Input]
    # Takes the library's module and then the inputs. Gives an array, or a tuple of them.
    work: Callable[..., Any]
    # With a tolerance, the expected results are computed in float64.
    rtol: float = 0
    atol: float = 0
    # If set, the first call is what is timed, once the case named here has started the compiler.
    first_call_after: str = ""


def tile_sums(*v: Array) -> tuple[Array, ...]:
    requests = v[0] + v[1] + v[2] + v[3]
    responses = v[4] + v[5] + v[6] + v[7]
    return requests, responses, requests + responses


def counters(sums_of: Callable[..., Any], *columns: Array) -> tuple[Array, ...]:
    firsts = range(0, len(columns), CHANNELS)
    return tuple(s for i in firsts for s in sums_of(*columns[i : i + CHANNELS]))


def numpy_erf(x: Array) -> Array:
    """NumPy has no erf. This interpolates in a table, which is right to 1e-8."""
    points = np.linspace(-6, 6, 100_001)
    return np.interp(x, points, [math.erf(point) for point in points])


def black_scholes(
    xp: Any, spot: Array, strike: Array, years: Array, erf: Any = numpy_erf
) -> tuple[Array, Array]:
    rate, volatility = 0.02, 0.3

    def cdf(x: Array) -> Array:
        return 0.5 + 0.5 * erf(x * math.sqrt(0.5))

    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * xp.exp(-rate * years)
    call = spot * cdf(d1) - discounted * cdf(d1 - spread)
    return call, call - spot + discounted


def neighbours(a: Array) -> tuple[Array, ...]:
    return a[:-2, 1:-1], a[2:, 1:-1], a[1:-1, :-2], a[1:-1, 2:]


def mean_of_four(a: Array, b: Array, c: Array, d: Array) -> Array:
    return (a + b + c + d) * 0.25


def softmax(xp: Any, a: Array) -> Array:
    powers = xp.exp(a - xp.amax(a, axis=1, keepdims=True))
    return powers / xp.sum(powers, axis=1, keepdims=True)


def rolling_max(xp: Any, a: Array) -> Array:
    """Doubles the window at each step."""
    for step in range(WINDOW.bit_length() - 1):
        a = xp.maximum(a[: -(2**step)], a[2**step :])
    return a


def rolling_mean(xp: Any, a: Array) -> Array:
    totals = xp.cumsum(a, 0)
    return (totals[WINDOW - 1 :] - totals[: 1 - WINDOW] + a[: 1 - WINDOW]) / WINDOW


def mandelbrot(xp: Any, x: Array, y: Array) -> Array:
    real, imag = x[None, :], y[:, None]
    inside = real * real + imag * imag < 4
    count = xp.zeros_like(inside, dtype=xp.uint8)
    for _ in range(MANDELBROT_STEPS - 1):
        count = count + inside
        real, imag = real * real - imag * imag + x, 2 * real * imag + y[:, None]
        inside = inside & (real * real + imag * imag < 4)
    return xp.where(inside, NEVER_ESCAPES, count)


def add_at(xp: Any, a: Array, at: Array, values: Array) -> Array:
    sums = a.copy()
    xp.add.at(sums, at, values)
    return sums


def program(name: str, inputs: Sequence[Input]) -> Case:
    loop = programs.LOOPS[name]
    return Case(
        name, inputs, lambda xp, *each: loop(programs.Dialect(xp), *each), 1e-6, 1e-6
    )


def whole_programs(side: int) -> list[Case]:
    """At the usual side, the sizes are about those of the same programs on the CPU."""

    def doubles(count: int, *shape: int) -> list[Input]:
        return [Uniform(shape, seed=seed, dtype="float64") for seed in range(count)]

    large, rows, small = side // 4, side // 8, max(side // 80, 8)
    systems = doubles(4, rows, rows)
    systems[1] = Uniform((rows, rows), 4, 5, dtype="float64")
    cells = Integers((large, large), 0, 2, "uint8")
    return [
        program("jacobi", doubles(1, large, large)),
        program("poisson_iterate", doubles(2, small, small)),
        program("gradient", doubles(1, *[max(side // 16, 32)] * 2)),
        program("maxwell", doubles(3, large, large)),
        Case(
            "life",
            [cells],
            lambda xp, a: programs.LOOPS["life"](programs.Dialect(xp), a),
        ),
        program("orbits_iterate", doubles(3, rows)),
        program("thomas_iterate", systems),
        Case("haversine", doubles(4, large * large), programs.haversine, 1e-6, 1e-6),
        program("poisson", doubles(2, small, small)),
        program("orbits", doubles(3, rows)),
        program("thomas", systems),
    ]


def families(side: int) -> dict[str, list[Case]]:
    """Most cases take side * side elements. The side is a power of two, and 64 or more."""
    n = side * side
    a, b = Uniform((n,), seed=1), Uniform((n,), seed=2)
    few = Uniform((n // 4,), seed=1)
    small = [Uniform((1000,), seed=seed) for seed in range(3)]
    columns = [
        Integers((n // 160,), 0, 1_000_000, "int64", seed) for seed in range(640)
    ]
    options = [
        Uniform((n // 4,), low, high, seed)
        for seed, (low, high) in enumerate([(5, 30), (1, 100), (0.25, 10)])
    ]

    def whole(*shape: int, seed: int = 0) -> Input:
        """Floats that add up exactly in any order, so that a sum needs no tolerance."""
        return Integers(shape, -8, 9, "float32", seed)

    square = whole(side, side)
    return {
        "elementwise": [
            Case("multiply", [a, b], lambda xp, a, b: a * b),
            Case("counters", columns, lambda xp, *each: counters(tile_sums, *each)),
            Case("black_scholes", options, black_scholes, atol=1e-4),
            Case("stencil", [square], lambda xp, a: mean_of_four(*neighbours(a))),
            Case(
                "add_transposed",
                [square, whole(side, side, seed=1)],
                lambda xp, a, b: a.T + b,
            ),
        ],
        "reductions": [
            Case(
                "distance",
                [a, b],
                lambda xp, a, b: xp.sum((a - b) * (a - b)),
                rtol=1e-5,
            ),
            Case("sum_rows", [square], lambda xp, a: xp.sum(a, axis=1)),
            Case("sum_columns", [square], lambda xp, a: xp.sum(a, axis=0)),
            Case("softmax", [Uniform((side, side), -4, 4)], softmax, rtol=1e-5),
            Case("softmax_wide", [Uniform((32, n // 32), -4, 4)], softmax, rtol=1e-4),
        ],
        "scans": [
            Case("cumsum", [whole(n)], lambda xp, a: xp.cumsum(a, 0)),
            Case("rolling_max", [a], rolling_max),
            Case("rolling_mean", [whole(n)], rolling_mean),
        ],
        "sorts": [
            Case("sort", [few], lambda xp, a: xp.sort(a)),
            Case("argsort", [few], lambda xp, a: xp.argsort(a, stable=True)),
            Case("sort_rows", [Uniform((n // 4096, 1024))], lambda xp, a: xp.sort(a)),
        ],
        "selection": [
            Case("compress", [a], lambda xp, a: a[a < 0.5]),
            Case("flatnonzero", [a], lambda xp, a: xp.flatnonzero(a < 0.5)),
            Case(
                "bincount",
                [Integers((n,), 0, side, "int32")],
                lambda xp, a: xp.bincount(a),
            ),
            Case(
                "add_at",
                [
                    whole(side // 8),
                    Integers((n // 4,), 0, side // 8, "int32"),
                    whole(n // 4),
                ],
                add_at,
            ),
            Case(
                "take", [a, Integers((n // 4,), 0, n, "int64")], lambda xp, a, at: a[at]
            ),
        ],
        "kernels": [
            Case(
                "mandelbrot",
                [Spaced(side // 2, -2, 1), Spaced(side // 4, -1, 1)],
                mandelbrot,
            ),
            Case(
                "histogram",
                [Integers((n,), 0, 256, "int32")],
                lambda xp, a: xp.bincount(a),
            ),
            Case(
                "tiled_product",
                [whole(side // 2, side // 2, seed=seed) for seed in range(2)],
                lambda xp, a, b: a @ b,
            ),
        ],
        "products": [
            Case(
                "matmul",
                [whole(side // 2, side // 2, seed=seed) for seed in range(2)],
                lambda xp, a, b: a @ b,
            ),
            Case(
                "nearest",
                [whole(side // 4, 64, seed=seed) for seed in range(2)],
                lambda xp, a, b: xp.amin(((a[:, None] - b) ** 2).sum(2), 1),
            ),
        ],
        "programs": whole_programs(side),
        "launch": [
            Case("warm_call", small, lambda xp, a, b, c: a * b + c, rtol=1e-6),
            Case(
                "first_call",
                small,
                lambda xp, a, b, c: (a - b) * c,
                first_call_after="warm_call",
            ),
        ],
        # Each negates its array on the card, since a library may skip a repeated copy.
        "copies": [
            Case("upload", [a], lambda xp, a: -a),
            Case("download", [a], lambda xp, a: -a),
        ],
    }
