"""CuPy, with cupy.fuse for elementwise work and CUDA C++ for the grid kernels.

On the CPU, NumPy takes CuPy's place: it fuses nothing, and the kernels are left out.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import cases
from .cases import Array
from .peer import Function, Peer


def fused_cases(
    xp: Any, erf: Function, fuse: Callable[[Function], Function]
) -> dict[str, Function]:
    tile_sums = fuse(cases.tile_sums)
    mean_of_four = fuse(cases.mean_of_four)
    squared_difference = fuse(lambda a, b: (a - b) * (a - b))
    return {
        "counters": partial(cases.counters, tile_sums),
        "black_scholes": fuse(partial(cases.black_scholes, xp, erf=erf)),
        "stencil": lambda a: mean_of_four(*cases.neighbours(a)),
        "distance": lambda a, b: squared_difference(a, b).sum(),
        "warm_call": fuse(lambda a, b, c: a * b + c),
        "first_call": fuse(lambda a, b, c: (a - b) * c),
    }


def kernel_cases(cupy: Any) -> dict[str, Function]:
    source = Path(__file__).with_name("kernels.cu").read_text()
    render, count, multiply = (
        cupy.RawKernel(source, name)
        for name in ("mandelbrot", "histogram", "tiled_product")
    )

    def mandelbrot(x: Array, y: Array) -> Array:
        image = cupy.zeros((y.size, x.size), np.uint8)
        render(
            (x.size // 32, y.size // 8),
            (32, 8),
            (image, np.int32(cases.MANDELBROT_STEPS)),
        )
        return image

    def histogram(values: Array) -> Array:
        totals = cupy.zeros(256, np.int32)
        count(
            (values.size // (256 * 64) + 1,),
            (256,),
            (values, np.int32(values.size), totals),
        )
        return totals

    def tiled_product(a: Array, b: Array) -> Array:
        product = cupy.zeros_like(a)
        multiply(
            (len(a) // 16, len(a) // 16), (16, 16), (a, b, product, np.int32(len(a)))
        )
        return product

    return {
        "mandelbrot": mandelbrot,
        "histogram": histogram,
        "tiled_product": tiled_product,
    }


def peer(device: str) -> Peer:
    if device == "cpu":
        return Peer(
            version=f"(NumPy {np.__version__} in its place)",
            module=np,
            upload=np.asarray,
            download=np.asarray,
            wait=lambda results: None,
            compile=lambda function: function,
            own=fused_cases(np, cases.numpy_erf, lambda function: function),
        )

    import cupy
    from cupyx.scipy.special import erf

    cupy.cuda.runtime.deviceSynchronize()  # Without a card, this fails once and for all cases.
    return Peer(
        version=cupy.__version__,
        module=cupy,
        upload=cupy.asarray,
        download=cupy.asnumpy,
        wait=lambda results: cupy.cuda.runtime.deviceSynchronize(),
        compile=lambda function: function,
        own={
            **fused_cases(cupy, erf, cupy.fuse(kernel_name="fused")),
            **kernel_cases(cupy),
            "argsort": cupy.argsort,  # It is always stable.
        },
    )
