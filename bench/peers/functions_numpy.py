"""The calls of bench/functions/functions.cpp, as a user of NumPy writes them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from serve import Array, Work

RANDOM = np.random.default_rng(1)


class Inputs(NamedTuple):
    x: Array
    u: Array
    gaps: Array
    f: Array
    n: Array
    table: Array

    @property
    def m(self) -> Array:
        return self.x.reshape(10_000, 1000)


def top_k(x: Array, k: int) -> tuple[Array, Array]:
    chosen = np.argpartition(x, -k)[-k:]
    chosen = chosen[np.argsort(-x[chosen])]
    return x[chosen], chosen


CALLS: dict[str, Callable[[Inputs], Array]] = {
    "sign": lambda a: np.sign(a.x),
    "square": lambda a: np.square(a.x),
    "logaddexp": lambda a: np.logaddexp(a.x, a.u),
    "nan_to_num": lambda a: np.nan_to_num(a.gaps),
    "isclose": lambda a: np.isclose(a.x, a.u),
    "allclose": lambda a: np.allclose(a.x, a.u),
    "array_equal": lambda a: np.array_equal(a.x, a.u),
    "select": lambda a: np.select([a.x > 1, a.x > 0], [a.x, a.u]),
    "full_like": lambda a: np.full_like(a.x, 3),
    "tile": lambda a: np.tile(a.table, 10_000),
    "repeat": lambda a: np.repeat(a.x[: a.x.size // 2], 2),
    "repeat_unevenly": lambda a: np.repeat(a.x, a.n % 3),
    "tril": lambda a: np.tril(a.m),
    "take_along_axis": lambda a: np.take_along_axis(
        a.m, a.n.reshape(a.m.shape) % 1000, -1
    ),
    "cross": lambda a: np.cross(a.x[1:].reshape(-1, 3), a.u[1:].reshape(-1, 3)),
    "vector_norm": lambda a: np.linalg.vector_norm(a.m, axis=1),
    "ptp": lambda a: np.ptp(a.x),
    "average": lambda a: np.average(a.x, weights=a.u),
    "nanvar": lambda a: np.nanvar(a.gaps),
    "nanargmax": lambda a: np.nanargmax(a.gaps),
    "nancumsum": lambda a: np.nancumsum(a.gaps),
    "cummax": lambda a: np.maximum.accumulate(a.x),
    "cov": lambda a: np.cov(a.x.reshape(10, -1)),
    "corrcoef": lambda a: np.corrcoef(a.x, a.u),
    "diff": lambda a: np.diff(a.x),
    "gradient": lambda a: np.gradient(a.x),
    "trapezoid": lambda a: np.trapezoid(a.x, a.u),
    "convolve_5": lambda a: np.convolve(a.x, a.table[:5]),
    "convolve_100": lambda a: np.convolve(a.x, a.table[:100], "same"),
    "polyval": lambda a: np.polyval(a.table[:8], a.u),
    "sort": lambda a: np.sort(a.x),
    "sort_floats": lambda a: np.sort(a.f),
    "sort_integers": lambda a: np.sort(a.n),
    "sort_rows": lambda a: np.sort(a.m),
    "argsort": lambda a: np.argsort(a.x),
    "partition": lambda a: np.partition(a.x, a.x.size // 2),
    "argpartition": lambda a: np.argpartition(a.x, a.x.size // 2),
    "top_k": lambda a: top_k(a.x, 100),
    "median": lambda a: np.median(a.x),
    "median_rows": lambda a: np.median(a.m, 1),
    "median_columns": lambda a: np.median(a.m, 0),
    "median_of_5": lambda a: np.median(a.x.reshape(-1, 5), 1),
    "nanmedian": lambda a: np.nanmedian(a.gaps),
    "quantile": lambda a: np.quantile(a.x, [0.05, 0.25, 0.5, 0.75, 0.95]),
    "searchsorted": lambda a: np.searchsorted(a.table, a.x),
    "digitize": lambda a: np.digitize(a.x, a.table),
    "interp": lambda a: np.interp(a.x, a.table, a.u[:1000]),
    "isin": lambda a: np.isin(a.n, a.n[:1000]),
    "nonzero": lambda a: np.nonzero(a.m > 1)[0],
    "unique": lambda a: np.unique(a.x),
    "unique_counts": lambda a: np.unique_counts(a.n).counts,
    "unique_inverse": lambda a: np.unique_inverse(a.n).inverse_indices,
    "histogram": lambda a: np.histogram(a.x, 100),
    "histogram_edges": lambda a: np.histogram(a.x, a.table),
    "histogram2d": lambda a: np.histogram2d(a.x, a.u, 100)[0],
    "bincount": lambda a: np.bincount(a.n, a.n),
    "integers": lambda a: RANDOM.integers(0, 1000, a.x.size),
    "permutation": lambda a: RANDOM.permutation(a.x),
    "choice": lambda a: RANDOM.choice(a.table, a.x.size),
}


def task(call: Callable[[Inputs], Array]) -> Callable[..., Work]:
    return lambda *inputs: lambda: call(Inputs(*inputs))


TASKS = {f"function_{name}": task(call) for name, call in CALLS.items()}
