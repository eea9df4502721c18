"""What the peers' versions of the programs share. ../programs/loops.hpp has the same constants."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

from serve import Array, Work

JACOBI_STEPS = 40
MAXWELL_STEPS = 20
POISSON_STEPS = 2500
LIFE_STEPS = 20
ORBIT_STEPS = 2000
GRADIENT_STEPS = 100
SPACING = 0.01
TIME_STEP = 0.01
EARTH_RADIUS = 6371
SOFTENING = 0.01

COORDINATES = 64
FILTER_SIDE = 3
CHANNELS_IN = 16
CHANNELS_OUT = 32

M_TRIM_THRESHOLD = -1
M_TOP_PAD = -2
M_MMAP_THRESHOLD = -3


def task(
    function: Callable[..., Any], bind: Callable[..., Work] = partial
) -> Callable[..., Work]:
    """From then on malloc keeps freed memory, or temporaries would fault in anew in each step."""

    def prepare(*inputs: Array) -> Work:
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
        ctypes.CDLL(None).mallopt(M_TOP_PAD, 64 << 20)
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
        return bind(function, *inputs)

    return prepare


def neighbours(a: Array) -> Array:
    return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]


def next_generation(xp: Any, cells: Array) -> Array:
    columns = cells + xp.roll(cells, 1, 0) + xp.roll(cells, -1, 0)
    count = columns + xp.roll(columns, 1, 1) + xp.roll(columns, -1, 1) - cells
    return ((count | cells) == 3).astype(xp.uint8)


def runge_kutta(x: Array, v: Array, mu: Array) -> tuple[Array, Array]:
    def force(x: Array, v: Array) -> Array:
        return mu * (1 - x * x) * v - x

    h = TIME_STEP
    a = force(x, v)
    v2 = v + h / 2 * a
    a2 = force(x + h / 2 * v, v2)
    v3 = v + h / 2 * a2
    a3 = force(x + h / 2 * v2, v3)
    v4 = v + h * a3
    a4 = force(x + h * v3, v4)
    return x + h / 6 * (v + 2 * (v2 + v3) + v4), v + h / 6 * (a + 2 * (a2 + a3) + a4)


def haversine(xp: Any, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    across = xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    a = xp.sin((lat2 - lat1) / 2) ** 2 + across
    return 2 * EARTH_RADIUS * xp.arctan2(xp.sqrt(a), xp.sqrt(1 - a))


def gravity(xp: Any, p: Array, masses: Array) -> Array:
    """With a matrix for each coordinate, and the weighted sum as a product."""
    dx, dy, dz = (x - x[:, None] for x in p.T)
    r2 = dx * dx + dy * dy + dz * dz + SOFTENING
    weights = masses / (r2 * xp.sqrt(r2))
    return weights @ p - weights.sum(1, keepdims=True) * p


def nearest(a: Array, b: Array) -> Array:
    return ((-2 * a) @ b.T + (b * b).sum(1)).min(1) + (a * a).sum(1)
