"""The whole programs, for any library. ../../programs/simulations.cpp has onepass's side.

A Dialect says how the library writes to part of an array, and how it loops.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

Array = Any
State = tuple[Array, ...]
# Takes the number of the step, and then the arrays of the state and the constants.
Step = Callable[..., State]

SPACING = 0.01
TIME_STEP = 0.01
EARTH_RADIUS = 6371
EVERY, HEAD, TAIL = slice(None), slice(None, -1), slice(1, None)
INSIDE = (slice(1, -1), slice(1, -1))


def put_in_place(a: Array, index: Any, values: Any) -> Array:
    a[index] = values
    return a


def plain_loop(count: int, step: Step, state: State, *constants: Array) -> State:
    state = tuple(array.copy() for array in state)
    for i in range(count):
        state = step(i, *state, *constants)
    return state


@dataclass(frozen=True)
class Dialect:
    """The defaults suit NumPy and CuPy."""

    xp: Any
    put: Callable[[Array, Any, Any], Array] = put_in_place
    loop: Callable[..., State] = plain_loop

    def run(self, count: int, step: Step, state: State, *constants: Array) -> State:
        return self.loop(count, partial(step, self), state, *constants)


def neighbours(a: Array) -> Array:
    return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]


def jacobi_step(d: Dialect, _: Array, a: Array) -> State:
    return (d.put(a, INSIDE, 0.2 * (a[INSIDE] + neighbours(a))),)


def maxwell_step(d: Dialect, time: Array, ex: Array, ey: Array, hz: Array) -> State:
    ey = d.put(ey, 0, time)
    ey = d.put(ey, TAIL, ey[1:] - 0.5 * (hz[1:] - hz[:-1]))
    ex = d.put(ex, (EVERY, TAIL), ex[:, 1:] - 0.5 * (hz[:, 1:] - hz[:, :-1]))
    curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
    return ex, ey, d.put(hz, (HEAD, HEAD), hz[:-1, :-1] - 0.7 * curl)


def poisson_step(d: Dialect, _: Array, p: Array, source: Array) -> State:
    p = d.put(p, INSIDE, 0.25 * (neighbours(p) - SPACING**2 * source[INSIDE]))
    p = d.put(p, (EVERY, 0), p[:, 1])
    p = d.put(p, (EVERY, -1), p[:, -2])
    return (d.put(d.put(p, 0, p[1]), -1, 0),)


def life_step(d: Dialect, _: Array, cells: Array) -> State:
    columns = cells + d.xp.roll(cells, 1, 0) + d.xp.roll(cells, -1, 0)
    count = columns + d.xp.roll(columns, 1, 1) + d.xp.roll(columns, -1, 1) - cells
    return (d.put(cells, EVERY, (count | cells) == 3),)


def orbit_step(d: Dialect, _: Array, x: Array, v: Array, mu: Array) -> State:
    def force(x: Array, v: Array) -> Array:
        return mu * (1 - x * x) * v - x

    h = TIME_STEP
    a = force(x, v)
    a2 = force(x + h / 2 * v, v2 := v + h / 2 * a)
    a3 = force(x + h / 2 * v2, v3 := v + h / 2 * a2)
    a4 = force(x + h * v3, v4 := v + h * a3)
    return x + h / 6 * (v + 2 * (v2 + v3) + v4), v + h / 6 * (a + 2 * (a2 + a3) + a4)


def eliminate(d: Dialect, i: Array, c: Array, x: Array, *matrices: Array) -> State:
    """Above the first row lies the last, which is still zero."""
    lower, diagonal, upper, right = (matrix[i] for matrix in matrices)
    scale = 1 / (diagonal - lower * c[i - 1])
    return d.put(c, i, upper * scale), d.put(x, i, (right - lower * x[i - 1]) * scale)


def substitute(d: Dialect, step: Array, x: Array, c: Array) -> State:
    i = len(x) - 2 - step
    return (d.put(x, i, x[i] - c[i] * x[i + 1]),)


def thomas(d: Dialect, *matrices: Array) -> State:
    zeros = d.xp.zeros_like(matrices[0])
    c, x = d.run(len(zeros), eliminate, (zeros, zeros), *matrices)
    return d.run(len(zeros) - 1, substitute, (x,), c)


def gradient_step(d: Dialect, _: Array, *state: Array) -> State:
    x, r, p, ap, last_norm = state
    ap = d.put(ap, INSIDE, 4 * p[INSIDE] - neighbours(p))
    alpha = last_norm / (p * ap).sum()
    r = r - alpha * ap
    norm = (r * r).sum()
    return x + alpha * p, r, r + norm / last_norm * p, ap, norm


def gradient(d: Dialect, b: Array) -> State:
    """The input's border is taken as zero."""
    zeros = d.xp.zeros_like(b)
    b = d.put(d.xp.zeros_like(b), INSIDE, b[INSIDE])
    return d.run(100, gradient_step, (zeros, b, b, zeros, (b * b).sum()))[:1]


def haversine(xp: Any, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    across = xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    a = xp.sin((lat2 - lat1) / 2) ** 2 + across
    return 2 * EARTH_RADIUS * xp.arctan2(xp.sqrt(a), xp.sqrt(1 - a))


def repeated(
    trips: int, step: Callable[..., State], carried: int
) -> Callable[..., State]:
    """The first `carried` inputs are the state, and the others are constant."""

    def loop(d: Dialect, *inputs: Array) -> State:
        return d.run(trips, step, inputs[:carried], *inputs[carried:])

    return loop


LOOPS: dict[str, Callable[..., State]] = {
    "jacobi": repeated(40, jacobi_step, 1),
    "maxwell": repeated(20, maxwell_step, 3),
    "poisson": repeated(2500, poisson_step, 1),
    "life": repeated(20, life_step, 1),
    "orbits": repeated(2000, orbit_step, 2),
}
LOOPS["thomas"] = thomas
LOOPS["gradient"] = gradient
# These differ only on onepass's side.
LOOPS.update(
    {f"{name}_iterate": LOOPS[name] for name in ("poisson", "orbits", "thomas")}
)


def in_dialect(dialect: Dialect) -> dict[str, Callable[..., State]]:
    return {name: partial(program, dialect) for name, program in LOOPS.items()}
