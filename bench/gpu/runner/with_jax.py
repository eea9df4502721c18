"""JAX, with each case under jax.jit."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .cases import Array, black_scholes
from .peer import Peer
from .programs import Dialect, State, Step, in_dialect

# Under jit a result's size must be known, so these first wait for the size and then use it.
count_low = jax.jit(lambda a: jnp.count_nonzero(a < 0.5))
find_low = jax.jit(
    lambda a, size: jnp.flatnonzero(a < 0.5, size=size), static_argnums=1
)
take_low = jax.jit(lambda a, size: a[find_low(a, size)], static_argnums=1)
count_bins = jax.jit(lambda a, bins: jnp.bincount(a, length=bins), static_argnums=1)


def bincount(a: Array) -> Array:
    return count_bins(a, int(a.max()) + 1)


def put(a: Array, index: Any, values: Any) -> Array:
    return a.at[index].set(jnp.asarray(values, a.dtype))


def loop(count: int, step: Step, state: State, *constants: Array) -> State:
    result: State = jax.lax.fori_loop(
        0, count, lambda i, each: step(i, *each, *constants), state
    )
    return result


def peer(device: str) -> Peer:
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_enable_x64", True)
    # The default would multiply matrices in TF32.
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.devices()  # Without the device, this fails once and for all cases.
    return Peer(
        version=jax.__version__,
        module=jnp,
        upload=jax.device_put,
        download=np.asarray,
        wait=jax.block_until_ready,
        compile=jax.jit,
        own={
            **{
                name: jax.jit(program)
                for name, program in in_dialect(Dialect(jnp, put, loop)).items()
            },
            "add_at": jax.jit(lambda a, at, values: a.at[at].add(values)),
            "black_scholes": jax.jit(partial(black_scholes, jnp, erf=jax.lax.erf)),
            "compress": lambda a: take_low(a, int(count_low(a))),
            "flatnonzero": lambda a: find_low(a, int(count_low(a))),
            "bincount": bincount,
            "histogram": lambda a: count_bins(a, 256),
        },
    )
