"""torch.compile on the CPU."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

# Huge pages for large results, as the other peers have. It is read on import.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

import torch
from serve import Array, Work, serve
from terms import mean_of_neighbours, prices


def compiled(function: Callable[..., Any], *inputs: Array) -> Work:
    return partial(
        torch.compile(function, dynamic=False, fullgraph=True),
        *map(torch.from_numpy, inputs),
    )


TASKS: dict[str, Callable[..., Work]] = {
    "black_scholes": partial(
        compiled, lambda *inputs: prices(torch, torch.erf, *inputs)
    ),
    "softmax": partial(compiled, lambda scores: torch.softmax(scores, dim=1)),
    "stencil": partial(compiled, mean_of_neighbours),
}

if __name__ == "__main__":
    torch.set_grad_enabled(False)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    serve(torch.__version__.partition("+")[0], TASKS)
