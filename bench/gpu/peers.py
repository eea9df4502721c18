"""Times `multiply` and `counters` in CuPy, Numba and torch.compile, where they are installed.

The times are taken with events around a call, like the "call ms" of onepass_gpu_bench. Every call
makes fresh results, and each library fuses as much as it offers to.
"""

import argparse
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

CHANNELS = 8
COLUMNS = 640


@dataclass
class Peer:
    """One library's way to do each step."""

    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    multiply: Callable[[Any, Any], Any]
    counters: Callable[[list[Any]], list[Any]]
    new_event: Callable[[], Any]
    milliseconds: Callable[[Any, Any], float]

    def time(self, work: Callable[[], Any], runs: int) -> float:
        start, end = self.new_event(), self.new_event()
        times = []
        for _ in range(runs):
            start.record()
            work()
            end.record()
            end.synchronize()
            times.append(self.milliseconds(start, end))
        return statistics.median(times)


def product(a: Any, b: Any) -> Any:
    return a * b


def tile_sums(*channels: Any) -> tuple[Any, Any, Any]:
    requests = channels[0] + channels[1] + channels[2] + channels[3]
    responses = channels[4] + channels[5] + channels[6] + channels[7]
    return requests, responses, requests + responses


def all_sums(columns: list[Any], of_tile: Callable[..., Any] = tile_sums) -> list[Any]:
    sums: list[Any] = []
    for first in range(0, len(columns), CHANNELS):
        sums.extend(of_tile(*columns[first : first + CHANNELS]))
    return sums


def cupy_peer() -> Peer:
    import cupy

    fused = cupy.fuse(tile_sums)
    return Peer(
        upload=cupy.asarray,
        download=cupy.asnumpy,
        multiply=product,
        counters=lambda columns: all_sums(columns, fused),
        new_event=cupy.cuda.Event,
        milliseconds=cupy.cuda.get_elapsed_time,
    )


def numba_peer() -> Peer:
    from numba import cuda

    def multiply_kernel(a: Any, b: Any, out: Any) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] * b[i]

    def tile_kernel(channels: Any, sums: Any) -> None:
        i = cuda.grid(1)
        if i < sums[0].size:
            requests = channels[0][i] + channels[1][i] + channels[2][i] + channels[3][i]
            responses = (
                channels[4][i] + channels[5][i] + channels[6][i] + channels[7][i]
            )
            sums[0][i] = requests
            sums[1][i] = responses
            sums[2][i] = requests + responses

    threads = 256
    launch_multiply = cuda.jit(multiply_kernel)
    launch_tile = cuda.jit(tile_kernel)

    def multiply(a: Any, b: Any) -> Any:
        out = cuda.device_array_like(a)
        launch_multiply[-(-a.size // threads), threads](a, b, out)
        return out

    def of_tile(*channels: Any) -> tuple[Any, ...]:
        sums = tuple(cuda.device_array_like(channels[0]) for _ in range(3))
        launch_tile[-(-sums[0].size // threads), threads](channels, sums)
        return sums

    return Peer(
        upload=cuda.to_device,
        download=lambda array: array.copy_to_host(),
        multiply=multiply,
        counters=lambda columns: all_sums(columns, of_tile),
        new_event=cuda.event,
        milliseconds=lambda start, end: start.elapsed_time(end),
    )


def torch_peer() -> Peer:
    import torch

    return Peer(
        upload=lambda array: torch.from_numpy(array).cuda(),
        download=lambda tensor: tensor.cpu().numpy(),
        multiply=torch.compile(product),
        counters=torch.compile(all_sums),
        new_event=lambda: torch.cuda.Event(enable_timing=True),
        milliseconds=lambda start, end: start.elapsed_time(end),
    )


def measure(peer: Peer, elements: int, rows: int, runs: int) -> str:
    """Checks each workload against NumPy, which also warms it up, and then times it."""
    import numpy

    random = numpy.random.default_rng(0)
    factors = [random.random(elements, dtype=numpy.float32) for _ in range(2)]
    a, b = map(peer.upload, factors)
    numpy.testing.assert_array_equal(
        peer.download(peer.multiply(a, b)), product(*factors)
    )
    multiply = peer.time(lambda: peer.multiply(a, b), runs)

    table = [random.integers(1_000_000, size=rows) for _ in range(COLUMNS)]
    columns = [peer.upload(column) for column in table]
    for found, expected in zip(peer.counters(columns), all_sums(table)):
        numpy.testing.assert_array_equal(peer.download(found), expected)
    counters = peer.time(lambda: peer.counters(columns), runs)
    return f"call ms: multiply {multiply:.3f}, counters {counters:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("elements", type=int, nargs="?", default=64_000_000)
    parser.add_argument("rows", type=int, nargs="?", default=400_000)
    parser.add_argument("runs", type=int, nargs="?", default=21)
    sizes = parser.parse_args()
    peers = {"CuPy": cupy_peer, "Numba": numba_peer, "torch.compile": torch_peer}
    for name, make_peer in peers.items():
        try:
            outcome = measure(make_peer(), sizes.elements, sizes.rows, sizes.runs)
        except ModuleNotFoundError as error:
            outcome = f"skipped, as {error.name} is not installed"
        except Exception as error:  # noqa: BLE001 - one broken library must not stop the others
            outcome = f"failed with {type(error).__name__}: {error}"
        print(f"{name:<16} {outcome}", flush=True)


if __name__ == "__main__":
    main()
