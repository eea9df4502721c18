"""PyTorch, with each case under torch.compile."""

from functools import cache, partial

import torch

from .cases import Array, black_scholes
from .peer import Function, Peer
from .programs import Dialect, State, in_dialect


def compiled(function: Function) -> Function:
    result: Function = torch.compile(function, dynamic=False)
    return result


def compiled_afresh(function: Function) -> Function:
    """After 8 compilations of one wrapper's code, torch would silently stop compiling."""
    torch.compiler.reset()
    return compiled(function)


compiled_once = cache(compiled)


def loop(count: int, step: "partial[State]", state: State, *constants: Array) -> State:
    """Compiles one step. Its number is a tensor, or each would be compiled again."""
    step_once = compiled_once(step.func)
    state = tuple(array.clone() for array in state)
    for i in torch.arange(count, device=state[0].device).split(1):
        state = step_once(*step.args, i, *state, *constants)
    return state


def peer(device: str) -> Peer:
    torch.set_grad_enabled(False)
    torch.zeros(
        1, device=device
    )  # Without the device, this fails once and for all cases.
    softmax = compiled(lambda a: torch.softmax(a, 1))
    return Peer(
        version=torch.__version__,
        module=torch,
        upload=lambda array: torch.from_numpy(array).to(device),
        download=lambda tensor: tensor.cpu().numpy(),
        wait=lambda results: getattr(torch, device).synchronize(),
        compile=compiled_afresh,
        own={
            "black_scholes": compiled(partial(black_scholes, torch, erf=torch.erf)),
            "softmax": softmax,
            "softmax_wide": softmax,
            "sort": compiled(lambda a: torch.sort(a).values),
            "sort_rows": compiled(lambda a: torch.sort(a).values),
            "add_at": compiled(lambda a, at, values: a.index_add(0, at, values)),
            **in_dialect(Dialect(torch, loop=loop)),
            "flatnonzero": compiled(lambda a: torch.nonzero(a < 0.5).flatten()),
        },
    )
