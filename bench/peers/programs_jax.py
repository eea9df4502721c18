"""The programs in JAX. Each runs under one jax.jit, loops included."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import programs
from jax.lax import fori_loop, scan
from programs import neighbours
from serve import Array

State = tuple[Array, ...]


def with_interior(a: Array, interior: Array) -> Array:
    """Several times as fast in a loop as a.at[1:-1, 1:-1].set(interior)."""
    is_inside = jnp.pad(jnp.ones(interior.shape, bool), 1)
    return jnp.where(is_inside, jnp.pad(interior, 1), a)


def jacobi(a: Array) -> Array:
    def step(_: Array, a: Array) -> Array:
        return with_interior(a, 0.2 * (a[1:-1, 1:-1] + neighbours(a)))

    return fori_loop(0, programs.JACOBI_STEPS, step, a)


def maxwell(*fields: Array) -> Array:
    def step(time: Array, fields: State) -> State:
        ex, ey, hz = fields
        ey = (ey - 0.5 * jnp.pad(hz[1:] - hz[:-1], ((1, 0), (0, 0)))).at[0].set(time)
        ex -= 0.5 * jnp.pad(hz[:, 1:] - hz[:, :-1], ((0, 0), (1, 0)))
        curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
        return ex, ey, hz - 0.7 * jnp.pad(curl, (0, 1))

    return fori_loop(0, programs.MAXWELL_STEPS, step, fields)


def poisson(p: Array, source: Array) -> Array:
    def step(_: Array, p: Array) -> Array:
        scaled = programs.SPACING**2 * source[1:-1, 1:-1]
        p = p.at[1:-1, 1:-1].set(0.25 * (neighbours(p) - scaled))
        p = p.at[:, 0].set(p[:, 1])
        p = p.at[:, -1].set(p[:, -2])
        return p.at[0].set(p[1]).at[-1].set(0)

    return fori_loop(0, programs.POISSON_STEPS, step, p)


def life(cells: Array) -> Array:
    return fori_loop(
        0, programs.LIFE_STEPS, lambda _, c: programs.next_generation(jnp, c), cells
    )


def orbits(x: Array, v: Array, mu: Array) -> Array:
    def step(_: Array, state: State) -> State:
        return programs.runge_kutta(state[0], state[1], mu)

    return fori_loop(0, programs.ORBIT_STEPS, step, (x, v))


def thomas(*matrices: Array) -> Array:
    """With scan, which is how JAX sweeps over rows."""

    def down(above: State, rows: State) -> tuple[State, State]:
        (c, x), (lower, diagonal, upper, right) = above, rows
        scale = 1 / (diagonal - lower * c)
        row = upper * scale, (right - lower * x) * scale
        return row, row

    def up(below: Array, rows: State) -> State:
        x = rows[1] - rows[0] * below
        return x, x

    zeros = jnp.zeros_like(matrices[0][0])
    return scan(up, zeros, scan(down, (zeros, zeros), matrices)[1], reverse=True)[1]


def gradient(b: Array) -> Array:
    def step(_: Array, state: State) -> State:
        x, r, p, last_norm = state
        ap = jnp.pad(4 * p[1:-1, 1:-1] - neighbours(p), 1)
        alpha = last_norm / jnp.vdot(p, ap)
        r -= alpha * ap
        norm = jnp.vdot(r, r)
        return x + alpha * p, r, r + norm / last_norm * p, norm

    start = jnp.zeros_like(b), b, b, jnp.vdot(b, b)
    return fori_loop(0, programs.GRADIENT_STEPS, step, start)[0]


def convolve(images: Array, filters: Array) -> Array:
    return jax.lax.conv_general_dilated(
        images, filters, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "jacobi": jacobi,
    "maxwell": maxwell,
    "poisson": poisson,
    "life": life,
    "orbits": orbits,
    "thomas": thomas,
    "gradient": gradient,
    "haversine": partial(programs.haversine, jnp),
    "gravity": partial(programs.gravity, jnp),
    "product": jnp.matmul,
    "nearest": programs.nearest,
    "convolve": convolve,
    "layer": lambda x, weights, bias: jax.nn.relu(x @ weights + bias),
}
