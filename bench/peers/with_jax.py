"""JAX on the CPU, with each workload under one jax.jit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import programs
import programs_jax
from serve import Array, Work, serve
from terms import LEAST_COUNT, mean_of_neighbours, prices, tile_sums

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_enable_compilation_cache", False)


def compiled(function: Callable[..., Any], *inputs: Array) -> Work:
    """For a function with one result."""
    call = partial(jax.jit(function), *jax.block_until_ready(jax.device_put(inputs)))
    return lambda: call().block_until_ready()


def compiled_for_many(function: Callable[..., Any], *inputs: Array) -> Work:
    call = partial(jax.jit(function), *jax.block_until_ready(jax.device_put(inputs)))
    return lambda: jax.block_until_ready(call())


def counters(columns: Array) -> Work:
    return compiled_for_many(lambda *each: tile_sums(each), *columns)


def rolling_max(values: Array, window: int) -> Array:
    """From running maxima within blocks of a window's length."""
    blocks = jnp.pad(values, (0, -values.size % window), "edge").reshape(-1, window)
    prefix = jax.lax.cummax(blocks, axis=1).ravel()
    suffix = jax.lax.cummax(blocks, axis=1, reverse=True).ravel()
    return jnp.maximum(
        suffix[: values.size - window + 1], prefix[window - 1 : values.size]
    )


def count_matches(
    a: Array, b: Array, c: Array, d: Array, lower: Array, upper: Array
) -> Array:
    sums = a + b + c + d
    low = -rolling_max(-c, lower.size)
    base = 4 * low
    scale = 0.25 / (rolling_max(b, lower.size) - low)

    def add_place(k: Array, counts: Array) -> Array:
        v = (jax.lax.dynamic_slice(sums, [k], [low.size]) - base) * scale
        return counts + ((lower[k] <= v) & (v <= upper[k]))

    # Unrolled, one pass over the samples serves several places in the window.
    counts = jnp.zeros(low.size, jnp.int32)
    return jax.lax.fori_loop(0, lower.size, add_place, counts, unroll=8).astype(
        jnp.int64
    )


def window_match(*inputs: Array) -> Work:
    count = compiled(count_matches, *inputs)

    def work() -> tuple[Array, Array]:
        counts = np.asarray(count())
        return counts, np.flatnonzero(counts >= LEAST_COUNT)

    return work


def start_compiler() -> None:
    compiled(lambda x: x * x - x, np.arange(3.0))()
    compiled(lambda x: x + x * 3, np.arange(3, dtype=np.int32))()


TASKS: dict[str, Callable[..., Work]] = {
    "multiply": partial(compiled, lambda a, b: a * b),
    "counters": counters,
    "counters_small": counters,
    "counters_first_call": counters,
    "window_match": window_match,
    "black_scholes": partial(compiled_for_many, partial(prices, jnp, jax.lax.erf)),
    "distance": partial(compiled, lambda a, b: jnp.sum((a - b) * (a - b))),
    "softmax": partial(compiled, jax.nn.softmax),
    "stencil": partial(compiled, mean_of_neighbours),
    "first_call": partial(compiled, lambda a, b, c: a * b + c),
    "warm_call": partial(compiled, lambda a, b, c: a * b + c),
    **{
        name: programs.task(function, compiled_for_many)
        for name, function in programs_jax.FUNCTIONS.items()
    },
}

if __name__ == "__main__":
    serve(jax.__version__, TASKS, start_compiler)
