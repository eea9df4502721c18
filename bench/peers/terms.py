"""The numbers in the workloads' definitions, and the formulas that array libraries share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from serve import Array

NEVER_ESCAPES = 255
LEAST_COUNT = 400
RATE = 0.02
VOLATILITY = 0.3
# The counters come in tiles. Each gives the sums of its first half, its second half, and all.
CHANNELS = 8
SUMS_PER_TILE = 3


def tile_sums(columns: Sequence[Array]) -> list[Array]:
    sums = []
    for first in range(0, len(columns), CHANNELS):
        v = columns[first : first + CHANNELS]
        requests = v[0] + v[1] + v[2] + v[3]
        responses = v[4] + v[5] + v[6] + v[7]
        sums += [requests, responses, requests + responses]
    return sums


def prices(
    library: Any,
    erf: Callable[[Array], Array],
    spot: Array,
    strike: Array,
    years: Array,
) -> tuple[Array, Array]:
    """Of calls and puts."""

    def cdf(x: Array) -> Array:
        return 0.5 + 0.5 * erf(x * math.sqrt(0.5))

    spread = VOLATILITY * library.sqrt(years)
    d1 = (library.log(spot / strike) + (RATE + VOLATILITY**2 / 2) * years) / spread
    discounted = strike * library.exp(-RATE * years)
    call = spot * cdf(d1) - discounted * cdf(d1 - spread)
    return call, call - spot + discounted


def mean_of_neighbours(a: Array) -> Array:
    return (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) * 0.25
