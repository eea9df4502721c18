"""The programs and products in NumPy, whose only threads here are those of OpenBLAS."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import programs
from programs import neighbours
from serve import Array, Work, aligned


def jacobi(a: Array) -> Array:
    a = a.copy()
    for _ in range(programs.JACOBI_STEPS):
        a[1:-1, 1:-1] = 0.2 * (neighbours(a) + a[1:-1, 1:-1])
    return a


def maxwell(*fields: Array) -> tuple[Array, Array, Array]:
    ex, ey, hz = (field.copy() for field in fields)
    for step in range(programs.MAXWELL_STEPS):
        ey[0] = step
        ey[1:] -= 0.5 * (hz[1:] - hz[:-1])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return ex, ey, hz


def poisson(p: Array, source: Array) -> Array:
    p, scaled = p.copy(), programs.SPACING**2 * source[1:-1, 1:-1]
    for _ in range(programs.POISSON_STEPS):
        p[1:-1, 1:-1] = 0.25 * (neighbours(p) - scaled)
        p[:, 0], p[:, -1] = p[:, 1], p[:, -2]
        p[0], p[-1] = p[1], 0
    return p


def life(cells: Array) -> Array:
    for _ in range(programs.LIFE_STEPS):
        cells = programs.next_generation(np, cells)
    return cells


def orbits(x: Array, v: Array, mu: Array) -> tuple[Array, Array]:
    for _ in range(programs.ORBIT_STEPS):
        x, v = programs.runge_kutta(x, v, mu)
    return x, v


def thomas(lower: Array, diagonal: Array, upper: Array, right: Array) -> Array:
    c, x = np.empty_like(right), np.empty_like(right)
    c[0], x[0] = upper[0] / diagonal[0], right[0] / diagonal[0]
    for i in range(1, len(x)):
        scale = 1 / (diagonal[i] - lower[i] * c[i - 1])
        c[i], x[i] = upper[i] * scale, (right[i] - lower[i] * x[i - 1]) * scale
    for i in reversed(range(len(x) - 1)):
        x[i] -= c[i] * x[i + 1]
    return x


def gradient(b: Array) -> Array:
    r, p, x, ap = b.copy(), b.copy(), np.zeros_like(b), np.zeros_like(b)
    norm = np.vdot(r, r)
    for _ in range(programs.GRADIENT_STEPS):
        ap[1:-1, 1:-1] = 4 * p[1:-1, 1:-1] - neighbours(p)
        alpha = norm / np.vdot(p, ap)
        x += alpha * p
        r -= alpha * ap
        last_norm, norm = norm, np.vdot(r, r)
        p *= norm / last_norm
        p += r
    return x


def convolve(images: Array, filters: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(
        images, filters.shape[:2], (1, 2)
    )
    return np.tensordot(windows, filters, ((4, 5, 3), (0, 1, 2)))


def matmul(a: Array, b: Array) -> Work:
    return partial(np.matmul, a, b, out=aligned((a @ b).shape, a.dtype))


def layer(x: Array, weights: Array, bias: Array) -> Work:
    multiply = matmul(x, weights)

    def work() -> Array:
        out = multiply()
        out += bias
        return np.maximum(out, 0, out=out)

    return work


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "jacobi": jacobi,
    "maxwell": maxwell,
    "poisson": poisson,
    "life": life,
    "orbits": orbits,
    "thomas": thomas,
    "gradient": gradient,
    "haversine": partial(programs.haversine, np),
    "gravity": partial(programs.gravity, np),
    "nearest": programs.nearest,
    "convolve": convolve,
}

TASKS: dict[str, Callable[..., Work]] = {
    **{name: programs.task(function) for name, function in FUNCTIONS.items()},
    "product": matmul,
    "matmul": matmul,
    "matmul_left_transposed": lambda a, b: matmul(a.T, b),
    "matmul_right_transposed": lambda a, b: matmul(a, b.T),
    "layer": layer,
}
