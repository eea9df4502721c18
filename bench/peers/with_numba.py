"""Numba, with prange. Large results come from NumPy, which asks for huge pages where Numba does not."""

import math
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
import programs_numba
from numba import float32, prange
from serve import Array, Decorator, Work, aligned, serve
from terms import CHANNELS, LEAST_COUNT, NEVER_ESCAPES, RATE, SUMS_PER_TILE, VOLATILITY

parallel: Decorator = numba.njit(
    parallel=True, fastmath=True, error_model="numpy", cache=True
)
serial: Decorator = numba.njit(error_model="numpy")

LANES = 64


@parallel
def multiply(a: Array, b: Array, c: Array) -> None:
    for i in prange(a.size):
        c[i] = a[i] * b[i]


@parallel
def increment(a: Array) -> None:
    for i in prange(a.size):
        a[i] += 1


@parallel
def render(steps: int, image: Array) -> None:
    """The natural loop leaves each pixel early, and so is not vectorized. This one is."""
    height, width = image.shape
    for y in prange(height):
        c_im = -1 + y * (2 / height)
        c_re, re, im = np.empty(LANES), np.empty(LANES), np.empty(LANES)
        counts = np.empty(LANES, np.int64)
        for first in range(0, width, LANES):
            for i in range(LANES):
                c_re[i] = re[i] = -2 + (first + i) * (3 / width)
                im[i] = c_im
                counts[i] = 0
            for _ in range(steps):
                inside = 0
                for i in range(LANES):
                    x, z = re[i], im[i]
                    is_inside = x * x + z * z < 4
                    counts[i] += is_inside
                    inside |= is_inside
                    re[i] = x * x - z * z + c_re[i] if is_inside else x
                    im[i] = 2 * x * z + c_im if is_inside else z
                if not inside:
                    break
            row = image[y, first : first + LANES]
            for i in range(row.size):
                row[i] = NEVER_ESCAPES if counts[i] == steps else counts[i]


@serial
def sum_tile(v: Array, sums: Array) -> None:
    for i in range(v.shape[1]):
        requests = v[0, i] + v[1, i] + v[2, i] + v[3, i]
        responses = v[4, i] + v[5, i] + v[6, i] + v[7, i]
        sums[0, i] = requests
        sums[1, i] = responses
        sums[2, i] = requests + responses


@parallel
def sum_tiles(tiles: Array, sums: Array) -> None:
    for tile in prange(len(tiles)):
        sum_tile(tiles[tile], sums[tile])


def sum_tile_by_tile(tiles: Array, sums: Array) -> None:
    """For a first call, since a parallel loop takes several times as long to compile."""
    for tile, its_sums in zip(tiles, sums, strict=True):
        sum_tile(tile, its_sums)


@serial
def rolling_max(values: Array, sign: float, window: int) -> Array:
    """Of `sign * values`, for at most `window` offsets. Each is a suffix and a prefix."""
    largest = np.empty(window)
    running = sign * values[window - 1]
    for i in range(window - 1, -1, -1):
        largest[i] = running = max(running, sign * values[i])
    running = sign * values[window - 1]
    for i in range(1, values.size - window + 1):
        running = max(running, sign * values[i + window - 1])
        largest[i] = max(largest[i], running)
    return largest


@parallel
def count_matches(
    a: Array, b: Array, c: Array, d: Array, lower: Array, upper: Array, counts: Array
) -> None:
    window = lower.size
    sums = a + b + c + d
    for block in prange((counts.size + window - 1) // window):
        first = block * window
        high = rolling_max(b[first : first + 2 * window - 1], 1.0, window)
        low = rolling_max(c[first : first + 2 * window - 1], -1.0, window)
        for i in range(min(window, counts.size - first)):
            samples = sums[first + i :]
            base, scale = -4 * low[i], 0.25 / (high[i] + low[i])
            count = 0
            for k in range(window):
                v = (samples[k] - base) * scale
                count += (lower[k] <= v) & (v <= upper[k])
            counts[first + i] = count


@parallel
def price(spot: Array, strike: Array, years: Array, prices: Array) -> None:
    half, root = float32(0.5), float32(math.sqrt(0.5))
    for i in prange(spot.size):
        spread = float32(VOLATILITY) * math.sqrt(years[i])
        d1 = (
            math.log(spot[i] / strike[i]) + float32(RATE + VOLATILITY**2 / 2) * years[i]
        ) / spread
        discounted = strike[i] * math.exp(float32(-RATE) * years[i])
        call = spot[i] * (half + half * math.erf(d1 * root))
        call -= discounted * (half + half * math.erf((d1 - spread) * root))
        prices[0, i] = call
        prices[1, i] = call - spot[i] + discounted


@parallel
def squared_distance(a: Array, b: Array) -> Array:
    """Floats are accurate enough within a block."""
    block = 16384
    total = 0.0
    for number in prange((a.size + block - 1) // block):
        x, y = a[number * block :][:block], b[number * block :][:block]
        subtotal = float32(0)
        for i in range(x.size):
            subtotal += (x[i] - y[i]) * (x[i] - y[i])
        total += subtotal
    return total


@parallel
def average_neighbours(a: Array, means: Array) -> None:
    for y in prange(means.shape[0]):
        above, row, below, out = a[y], a[y + 1], a[y + 2], means[y]
        for x in range(out.size):
            out[x] = (above[x + 1] + below[x + 1] + row[x] + row[x + 2]) * float32(0.25)


@serial
def multiply_add_into(a: Array, b: Array, c: Array, result: Array) -> None:
    for i in range(a.size):
        result[i] = a[i] * b[i] + c[i]


def into_fresh(
    kernel: Callable[..., None], shape: tuple[int, ...], dtype: type, *inputs: Array
) -> Work:
    def work() -> Array:
        result = aligned(shape, dtype)
        kernel(*inputs, result)
        return result

    return work


def into_last(kernel: Callable[..., None], *arguments: Array) -> Work:
    def work() -> Array:
        kernel(*arguments)
        return arguments[-1]

    return work


def mandelbrot(picture: Array) -> Work:
    height, width, steps = map(int, picture)
    render_all = into_last(render, steps, np.empty((height, width), np.uint8))

    def work() -> Array:
        with numba.parallel_chunksize(16):
            return render_all()

    return work


def counters(kernel: Callable[..., None], columns: Array) -> Work:
    rows = columns.shape[1]
    tiles = columns.reshape(-1, CHANNELS, rows)
    return into_fresh(kernel, (len(tiles), SUMS_PER_TILE, rows), np.int64, tiles)


def window_match(*inputs: Array) -> Work:
    count = into_fresh(
        count_matches, (inputs[0].size - inputs[-1].size + 1,), np.int64, *inputs
    )

    def work() -> tuple[Array, Array]:
        counts = count()
        return counts, np.flatnonzero(counts >= LEAST_COUNT)

    return work


def multiply_add(*inputs: Array) -> Work:
    return partial(serial(lambda a, b, c: a * b + c), *inputs)


def start_compiler() -> None:
    serial(lambda x: x * x - x)(np.arange(3.0))
    serial(lambda x: x + x * 3)(np.arange(3, dtype=np.int32))


TASKS: dict[str, Callable[..., Work]] = {
    "multiply": lambda a, b: into_fresh(multiply, a.shape, np.float32, a, b),
    "fill": partial(into_last, increment),
    "mandelbrot": mandelbrot,
    "mandelbrot_deep": mandelbrot,
    "counters": partial(counters, sum_tiles),
    "counters_small": partial(counters, sum_tiles),
    "counters_first_call": partial(counters, sum_tile_by_tile),
    "window_match": window_match,
    "black_scholes": lambda *inputs: into_fresh(
        price, (2, inputs[0].size), np.float32, *inputs
    ),
    "distance": lambda a, b: lambda: np.float32(squared_distance(a, b)),
    "stencil": lambda a: into_fresh(
        average_neighbours, a[1:-1, 1:-1].shape, np.float32, a
    ),
    "first_call": multiply_add,
    "warm_call": multiply_add,
    "warm_call_into": lambda a, b, c: into_last(
        multiply_add_into, a, b, c, np.empty_like(a)
    ),
}

if __name__ == "__main__":
    serve(numba.__version__, TASKS | programs_numba.TASKS, start_compiler)
