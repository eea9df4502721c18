"""Dr.Jit with its LLVM back end, which finds the library through DRJIT_LIBLLVM_PATH."""

import contextlib
import io
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from serve import Array, Work, serve
from terms import NEVER_ESCAPES, prices

# With no folder for its kernels it neither reads nor writes them, and nor does onepass here.
for variable in ("HOME", "DRJIT_CACHE_DIR"):
    os.environ.pop(variable, None)

# It would warn of that on each start.
with (
    contextlib.redirect_stdout(io.StringIO()),
    contextlib.redirect_stderr(io.StringIO()),
):
    import drjit as dr
    from drjit.llvm import Float, Float64, Int, UInt, UInt8


def finish(result: Any) -> Any:
    dr.eval(result)
    dr.sync_thread()
    return result


def traced(function: Callable[..., Any], *inputs: Array) -> Work:
    arrays = finish([Float(values) for values in inputs])
    return lambda: finish(function(*arrays))


def mandelbrot(picture: Array) -> Work:
    height, width, steps = map(int, picture)

    def work() -> Any:
        pixel = dr.arange(UInt, height * width)
        y = pixel // width
        c_re = -2 + Float64(pixel - y * width) * (3 / width)
        c_im = -1 + Float64(y) * (2 / height)
        step, _, _ = dr.while_loop(
            state=(UInt(0), Float64(c_re), Float64(c_im)),
            cond=lambda step, re, im: (step < steps) & (re * re + im * im < 4),
            body=lambda step, re, im: (
                step + 1,
                re * re - im * im + c_re,
                2 * re * im + c_im,
            ),
        )
        return finish(UInt8(dr.select(step < steps, step, NEVER_ESCAPES)))

    return work


def start_compiler() -> None:
    reals, integers = Float64(1, 2, 3), Int(1, 2, 3)
    finish(reals * reals - reals)
    finish(integers + integers * 3)


TASKS: dict[str, Callable[..., Work]] = {
    "multiply": partial(traced, lambda a, b: a * b),
    "mandelbrot": mandelbrot,
    "mandelbrot_deep": mandelbrot,
    "black_scholes": partial(traced, partial(prices, dr, dr.erf)),
    "first_call": partial(traced, lambda a, b, c: a * b + c),
    "warm_call": partial(traced, lambda a, b, c: a * b + c),
}

if __name__ == "__main__":
    serve(dr.__version__, TASKS, start_compiler, dr.flush_malloc_cache)
