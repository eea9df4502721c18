"""NumPy's own answers. This only translates names and the ways to pass arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np
from draws import Arguments, Array

# NumPy takes these by position, and the others by name.
POSITIONAL = {*"mfyxpabv", "element", "test_elements", "shape", "spacing", "cuts"}


def order(x: Array, axis: int | None = -1, descending: bool = False) -> Any:
    """A stable `argsort`. NumPy has no descending one, so that goes by falling ranks."""
    if not descending:
        return np.argsort(x, axis, stable=True)
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(np.where(np.isnan(x), 1, -ranks), axis, stable=True)


def sort(x: Array, axis: int | None = -1, descending: bool = False) -> Any:
    return np.take_along_axis(
        x if axis is not None else x.ravel(),
        order(x, axis, descending),
        -1 if axis is None else axis,
    )


def top_k(x: Array, k: int, axis: int = -1, largest: bool = True) -> Any:
    if not 0 <= k <= x.shape[axis]:
        raise ValueError("k is out of range")
    positions = np.take(order(x, axis, largest), range(k), axis)
    return np.take_along_axis(x, positions, axis), positions


def running(ufunc: np.ufunc, x: Array, axis: int | None = None) -> Any:
    return ufunc.accumulate(x.ravel()) if axis is None else ufunc.accumulate(x, axis)


def histogram2d(x: Array, y: Array, x_bins: Any, y_bins: Any, **options: Any) -> Any:
    ranges = [options.pop(name, None) for name in ("x_range", "y_range")]
    return np.histogram2d(x, y, [x_bins, y_bins], ranges, **options)


def finfo(dtype: str) -> Any:
    about = np.finfo(dtype)
    limits = np.array([about.min, about.max, about.eps, about.smallest_normal], float)
    return about.bits, np.zeros((), about.dtype), limits


def iinfo(dtype: str) -> Any:
    about = np.iinfo(dtype)
    return about.bits, np.zeros((), about.dtype), about.min, np.uint64(about.max)


SPELLED_OUT: dict[str, Callable[..., Any]] = {
    "sort": sort,
    "argsort": order,
    "top_k": top_k,
    # Only `unique_all` sorts stably, which decides the order of the NaNs.
    "unique_inverse": lambda x: np.unique_all(x)[::2],
    "cummin": lambda **call: running(np.minimum, **call),
    "cummax": lambda **call: running(np.maximum, **call),
    "vector_norm": lambda x, **options: np.linalg.vector_norm(x, **options),
    "meshgrid": lambda arrays, **options: np.meshgrid(*arrays, **options),
    "broadcast_arrays": lambda arrays: np.broadcast_arrays(*arrays),
    "broadcast_shapes": lambda **shapes: np.array(
        np.broadcast_shapes(*shapes.values()), int
    ),
    # A C++ range is a pair of numbers, which take the type of the elements as Python's do.
    "histogram": lambda x, range=None, **options: np.histogram(
        x, range=None if range is None else tuple(range.tolist()), **options
    ),
    "histogram2d": histogram2d,
    "result_type": lambda **types: np.zeros((), np.result_type(*types.values())),
    "isdtype": lambda dtype, kind: np.isdtype(np.dtype(dtype), kind),
    "finfo": finfo,
    "iinfo": iinfo,
    "accumulate": lambda ufunc, x, **options: getattr(np, ufunc).accumulate(
        x, **options
    ),
    "outer": lambda ufunc, a, b, dtype: getattr(np, ufunc).outer(a, b, dtype=dtype),
}


def ask_numpy(function: str, call: Arguments) -> Any:
    if function in SPELLED_OUT:
        return SPELLED_OUT[function](**call)
    given = [value for name, value in call.items() if name in POSITIONAL]
    return getattr(np, function)(
        *given, **{k: v for k, v in call.items() if k not in POSITIONAL}
    )
