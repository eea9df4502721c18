"""The programs in Numba. Inner loops count from 0, or they would test for negative indices."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import programs
from numba import prange
from programs import CHANNELS_IN, CHANNELS_OUT, COORDINATES, FILTER_SIDE
from serve import Array, Decorator, Work

parallel: Decorator = numba.njit(
    parallel=True, fastmath=True, error_model="numpy", cache=True
)
serial: Decorator = numba.njit(fastmath=True, error_model="numpy", cache=True)
inlined: Decorator = numba.njit(fastmath=True, error_model="numpy", inline="always")

runge_kutta = numba.njit(fastmath=True, forceinline=True)(programs.runge_kutta)


@inlined
def neighbours(a: Array, y: int, x: int) -> Any:
    """Of the cell at (y + 1, x + 1)."""
    return a[y, x + 1] + a[y + 2, x + 1] + a[y + 1, x] + a[y + 1, x + 2]


@parallel
def jacobi_step(a: Array, out: Array) -> None:
    for y in prange(len(a) - 2):
        rows = a[y:]
        for x in range(len(a) - 2):
            out[y + 1, x + 1] = 0.2 * (rows[1, x + 1] + neighbours(rows, 0, x))


def jacobi(start: Array) -> Array:
    a, out = start.copy(), start.copy()
    for _ in range(programs.JACOBI_STEPS):
        jacobi_step(a, out)
        a, out = out, a
    return a


@parallel
def maxwell_step(ex: Array, ey: Array, hz: Array) -> None:
    n = len(hz)
    for y in prange(n):
        if y > 0:
            for x in range(n):
                ey[y, x] -= 0.5 * (hz[y, x] - hz[y - 1, x])
        for x in range(n - 1):
            ex[y, x + 1] -= 0.5 * (hz[y, x + 1] - hz[y, x])
    for y in prange(n - 1):
        for x in range(n - 1):
            hz[y, x] -= 0.7 * (ex[y, x + 1] - ex[y, x] + ey[y + 1, x] - ey[y, x])


def maxwell(*fields: Array) -> tuple[Array, Array, Array]:
    ex, ey, hz = (field.copy() for field in fields)
    for step in range(programs.MAXWELL_STEPS):
        ey[0] = step
        maxwell_step(ex, ey, hz)
    return ex, ey, hz


@serial
def poisson(start: Array, source: Array) -> Array:
    """On one thread, since a step takes less time than waking another."""
    p, out, n = start.copy(), np.empty_like(start), len(start)
    for _ in range(programs.POISSON_STEPS):
        for y in range(n - 2):
            for x in range(n - 2):
                scaled = programs.SPACING**2 * source[y + 1, x + 1]
                out[y + 1, x + 1] = 0.25 * (neighbours(p, y, x) - scaled)
            out[y + 1, 0], out[y + 1, -1] = out[y + 1, 1], out[y + 1, -2]
        for x in range(n):
            out[0, x], out[-1, x] = out[1, x], 0
        p, out = out, p
    return p


@parallel
def next_generation(cells: Array, out: Array) -> None:
    n = len(cells)
    for y in prange(n):
        up, row, down = cells[y - 1], cells[y], cells[y + 1 - n]
        columns = np.empty(n + 2, np.uint8)
        for x in range(n):
            columns[x + 1] = up[x] + row[x] + down[x]
        columns[0], columns[-1] = columns[-2], columns[1]
        for x in range(n):
            count = columns[x] + columns[x + 1] + columns[x + 2] - row[x]
            out[y, x] = np.uint8(count | row[x]) == 3


def life(start: Array) -> Array:
    cells, out = start.copy(), np.empty_like(start)
    for _ in range(programs.LIFE_STEPS):
        next_generation(cells, out)
        cells, out = out, cells
    return cells


@parallel
def orbits(xs: Array, vs: Array, mus: Array) -> tuple[Array, Array]:
    x_out, v_out, size = xs.copy(), vs.copy(), 128
    for block in prange((xs.size + size - 1) // size):
        part = slice(block * size, (block + 1) * size)
        x, v, mu = x_out[part], v_out[part], mus[part]
        for _ in range(programs.ORBIT_STEPS):
            for i in range(x.size):
                x[i], v[i] = runge_kutta(x[i], v[i], mu[i])
    return x_out, v_out


@serial
def sweep(
    lower: Array,
    diagonal: Array,
    upper: Array,
    right: Array,
    c: Array,
    x: Array,
    first: int,
    end: int,
) -> None:
    columns = range(np.uint64(first), np.uint64(end))
    for i in columns:
        c[0, i], x[0, i] = upper[0, i] / diagonal[0, i], right[0, i] / diagonal[0, i]
    for y in range(1, len(x)):
        for i in columns:
            scale = 1 / (diagonal[y, i] - lower[y, i] * c[y - 1, i])
            c[y, i] = upper[y, i] * scale
            x[y, i] = (right[y, i] - lower[y, i] * x[y - 1, i]) * scale
    for y in range(len(x) - 2, -1, -1):
        for i in columns:
            x[y, i] -= c[y, i] * x[y + 1, i]


@parallel
def sweep_in_parts(matrices: Array, parts: int) -> Array:
    lower, diagonal, upper, right, c, x = matrices
    n = x.shape[1]
    for i in prange(parts):
        sweep(lower, diagonal, upper, right, c, x, n * i // parts, n * (i + 1) // parts)
    return x


def thomas(*matrices: Array) -> Array:
    c, x = np.empty_like(matrices[0]), np.empty_like(matrices[0])
    return sweep_in_parts((*matrices, c, x), numba.get_num_threads())


@parallel
def gradient(b: Array) -> Array:
    r, p, solution, ap = b.copy(), b.copy(), np.zeros_like(b), np.zeros_like(b)
    n, norm = len(b), np.sum(b * b)
    for _ in range(programs.GRADIENT_STEPS):
        curvature = next_norm = 0.0
        for y in prange(n - 2):
            rows = p[y:]
            for x in range(n - 2):
                ap[y + 1, x + 1] = value = 4 * rows[1, x + 1] - neighbours(rows, 0, x)
                curvature += rows[1, x + 1] * value
        alpha = norm / curvature
        for y in prange(n):
            for x in range(n):
                r[y, x] -= alpha * ap[y, x]
                next_norm += r[y, x] * r[y, x]
        beta, norm = next_norm / norm, next_norm
        for y in prange(n):
            for x in range(n):
                solution[y, x] += alpha * p[y, x]
                p[y, x] = r[y, x] + beta * p[y, x]
    return solution


@parallel
def haversine(lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    across = np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    a = np.sin((lat2 - lat1) / 2) ** 2 + across
    return 2 * programs.EARTH_RADIUS * np.arctan2(np.sqrt(a), np.sqrt(1 - a))


@parallel
def gravity(p: Array, masses: Array) -> Array:
    x, y, z, out = p[:, 0].copy(), p[:, 1].copy(), p[:, 2].copy(), np.empty_like(p)
    for i in prange(len(p)):
        ax = ay = az = 0.0
        for j in range(len(p)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r2 = dx * dx + dy * dy + dz * dz + programs.SOFTENING
            weight = masses[j] / (r2 * math.sqrt(r2))
            ax, ay, az = ax + dx * weight, ay + dy * weight, az + dz * weight
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az
    return out


@serial
def product(a: Array, b: Array) -> Array:
    """Calls SciPy's OpenBLAS."""
    return a @ b


@parallel
def nearest(a: Array, b: Array) -> Array:
    out = np.empty(len(a), np.float32)
    for i in prange(len(a)):
        least = np.finfo(np.float32).max
        for j in range(len(b)):
            total = np.float32(0)
            for k in range(COORDINATES):
                total += (a[i, k] - b[j, k]) * (a[i, k] - b[j, k])
            least = min(least, total)
        out[i] = least
    return out


@parallel
def convolve(images: Array, filters: Array) -> Array:
    n = images.shape[1] - FILTER_SIDE + 1
    out = np.zeros((len(images), n, n, CHANNELS_OUT), np.float32)
    for i in prange(len(images)):
        for y, x in np.ndindex(n, n):
            for dy, dx in np.ndindex(FILTER_SIDE, FILTER_SIDE):
                pixel, weights, totals = (
                    images[i, y + dy, x + dx],
                    filters[dy, dx],
                    out[i, y, x],
                )
                for c in range(totals.size):
                    total = totals[c]
                    for k in range(CHANNELS_IN):
                        total += pixel[k] * weights[k, c]
                    totals[c] = total
    return out


FUNCTIONS: list[Callable[..., Any]] = [
    jacobi,
    maxwell,
    poisson,
    life,
    orbits,
    thomas,
    gradient,
    haversine,
    gravity,
    product,
    nearest,
    convolve,
]
TASKS: dict[str, Callable[..., Work]] = {
    function.__name__: programs.task(function) for function in FUNCTIONS
}
