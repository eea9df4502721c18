"""python -m runner.peer MODULE DEVICE

Runs the cases in another library, on "cuda" or "cpu", as told by the commands in contender.py.
The module has a function `peer`, which takes the device and gives a Peer.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .cases import Array, families
from .process import SKIPPED_STATUS

Function = Callable[..., Any]


@dataclass(frozen=True)
class Peer:
    version: str
    # What the cases' work takes as `xp`.
    module: Any
    upload: Callable[[Array], Array]
    download: Callable[[Array], Array]
    # Takes results, and returns once they have been computed.
    wait: Callable[[Any], object]
    compile: Callable[[Function], Function]
    # For the cases that this library spells or fuses in its own way: functions of the inputs alone.
    own: Mapping[str, Function]


def milliseconds_since(start: float) -> float:
    return 1000 * (time.perf_counter() - start)


class Bench:
    """Each method carries out one command, and gives the fields of its reply."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._work = {
            case.name: case.work for cases in families(64).values() for case in cases
        }
        self._call: Callable[[], Any] = tuple
        self._results: Any = ()

    def load(self, name: str, *files: str) -> dict[str, float]:
        peer = self._peer
        work = peer.own.get(name) or peer.compile(
            partial(self._work[name], peer.module)
        )
        inputs = [np.load(file) for file in files]
        if name == "upload":
            self._call = lambda: work(*map(peer.upload, inputs))
            return {}
        inputs = [peer.upload(array) for array in inputs]
        peer.wait(inputs)
        if name == "download":
            self._call = lambda: peer.download(work(*inputs))
        else:
            self._call = partial(work, *inputs)
        return {}

    def call(self) -> dict[str, float]:
        return {"first_ms": self._run()[1]}

    def time(self, least_runs: str, least_ms: str) -> dict[str, float]:
        runs: list[tuple[float, float]] = []
        start = time.perf_counter()
        while len(runs) < int(least_runs) or milliseconds_since(start) < float(
            least_ms
        ):
            runs.append(self._run())
        queued, done = map(statistics.median, zip(*runs))
        return {"ms": done, "queue_ms": queued, "runs": len(runs)}

    def save(self, folder: str) -> dict[str, float]:
        results = (
            self._results if isinstance(self._results, tuple) else (self._results,)
        )
        for i, result in enumerate(results):
            is_on_host = isinstance(result, np.ndarray)
            np.save(
                f"{folder}/{i}.npy",
                result if is_on_host else self._peer.download(result),
            )
        return {}

    def _run(self) -> tuple[float, float]:
        self._results = ()
        start = time.perf_counter()
        self._results = self._call()
        queued = milliseconds_since(start)
        self._peer.wait(self._results)
        return queued, milliseconds_since(start)


def reply(fields: Mapping[str, object]) -> None:
    # It starts a line of its own, in case the library has left one unfinished.
    print(
        "\nreply",
        *(f"{key}={value}" for key, value in fields.items()),
        sep="\t",
        flush=True,
    )


def serve(module: str, device: str) -> None:
    try:
        peer = importlib.import_module(f"runner.{module}").peer(device)
    except ModuleNotFoundError as error:
        print(f"{error.name} is not installed")
        sys.exit(SKIPPED_STATUS)
    bench = Bench(peer)
    reply({"version": peer.version})
    for line in sys.stdin:
        command, *arguments = line.split()
        reply(getattr(bench, command)(*arguments))


if __name__ == "__main__":
    serve(*sys.argv[1:])
