"""When the library's results count as the expected ones.

Shapes and types must be the same, and so must values, down to the sign of 0, unless the
function is listed here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from draws import Arguments, Array

# Which of 0 and -0 stands for both is left open.
PICKS_AMONG_EQUALS = ("partition", "argpartition", "unique", "cummin", "cummax", "ptp")

# A rounded result may be off by so many epsilons of its size plus that of its terms.
EPSILONS = 8


def largest(*values: Any) -> float:
    sizes = [
        np.abs(np.asarray(value, complex)) for value in values if value is not None
    ]
    return max(
        float(np.max(size, initial=0, where=np.isfinite(size))) for size in sizes
    )


def total(x: Array) -> float:
    return float(np.sum(np.abs(x.astype(complex)), where=np.isfinite(x)))


TERMS: dict[str, Callable[[Arguments], float]] = {}
for functions, size_of_terms in {
    "sign square reciprocal log2 vector_norm histogram histogram2d": lambda c: 0,
    "nanprod nancumprod cumulative_prod": lambda c: 0,
    "logaddexp expm1 log1p corrcoef": lambda c: 1,
    "median nanmedian quantile nanquantile percentile nanpercentile": lambda c: largest(
        c["x"]
    ),
    "average nanstd": lambda c: largest(c["x"]),
    "nanvar": lambda c: largest(c["x"]) ** 2,
    "cov": lambda c: largest(c["m"], c.get("y")) ** 2,
    "trace nancumsum cumulative_sum accumulate": lambda c: total(c["x"]),
    "bincount": lambda c: largest(c.get("weights", 0)),
    "cross": lambda c: largest(c["a"]) * largest(c["b"]),
    "convolve correlate": lambda c: total(c["a"]) * largest(c["v"]),
    "polyval": lambda c: total(c["p"]) * largest(c["x"], 1) ** max(len(c["p"]) - 1, 0),
    "interp": lambda c: largest(c["fp"]),
    "gradient": lambda c: 4 * largest(c["f"]),
    "trapezoid": lambda c: total(c["y"]) * largest(c.get("x"), 1),
    "linspace": lambda c: 0,
}.items():
    TERMS.update(dict.fromkeys(functions.split(), size_of_terms))


def parts(x: Array) -> Array:
    return np.stack([x.real, x.imag])


def agreement(function: str, call: Arguments, got: Array, want: Array) -> Any:
    """By element."""
    if want.dtype.kind not in "fc":
        return got == want
    ours, theirs = parts(got), parts(want)
    same = ours == theirs
    if function not in TERMS and not function.startswith(PICKS_AMONG_EQUALS):
        same &= np.signbit(ours) == np.signbit(theirs)
    same = (same | np.isnan(ours) & np.isnan(theirs)).all(0)
    if function == "unique":
        # So is which complex NaN stands for all.
        return same | np.isnan(got) & np.isnan(want)
    if function not in TERMS or same.all():
        return same
    if want.dtype.kind == "c" or function == "gradient":
        # Whether an infinity turns into NaN, and in which part, depends on the arrangement.
        same |= ~np.isfinite(got) & ~np.isfinite(want)
    about = np.finfo(want.dtype)
    size = (
        np.abs(want.astype(complex))
        + TERMS[function](call)
        + float(about.smallest_normal)
    )
    error = np.abs(got.astype(complex) - want)
    return same | np.isfinite(want) & (error <= EPSILONS * float(about.eps) * size)


def sorted_between_pivots(function: str, call: Arguments, result: Array) -> Array:
    """This gives the sorted array exactly if the result is a partition of `x`."""
    x, axis = call["x"], call.get("axis", -1)
    if axis is None or x.ndim == 0:
        x, axis = x.ravel(), 0
    if function == "argpartition":
        # An index that repeats would leave another out.
        if (np.diff(np.sort(result, axis), axis=axis) != 1).any():
            return np.zeros(0)
        result = np.take_along_axis(x, result, axis)
    pivots = {kth % max(x.shape[axis], 1) for kth in call["kth"]}
    pieces = np.split(result, sorted(pivots | {pivot + 1 for pivot in pivots}), axis)
    return np.concatenate([np.sort(piece, axis) for piece in pieces], axis)


def mismatch(
    function: str, call: Arguments, results: list[Array], wanted: list[Array]
) -> str:
    """Empty if there is none."""
    if len(results) != len(wanted):
        return f"{len(results)} results for {len(wanted)}"
    for number, (got, want) in enumerate(zip(results, wanted)):
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return f"result {number} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        if function.endswith("partition"):
            got, want = (sorted_between_pivots(function, call, x) for x in (got, want))
            if got.shape != want.shape:
                return "an index repeats"
        wrong = ~agreement(function, call, got, want)
        if wrong.any():
            place = np.argwhere(wrong)[0].tolist()
            return f"result {number} at {place} is {got[wrong][0]!r}, not {want[wrong][0]!r}"
    return ""
