"""Finds the card and an NVRTC, and says how to start onepass's programs with them."""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .log import Log
from .outcomes import Failure, Outcome
from .process import Budget, Command, Process

STAND_IN = "onepass stand-in"


@dataclass(frozen=True)
class Machine:
    description: str
    variables: dict[str, str]


def nvrtc_choices(
    scratch: Path, may_fetch: bool, log: Log, budget: Budget
) -> Iterator[str]:
    """Values for ONEPASS_NVRTC, best first. With an empty one, onepass finds the toolkit's."""

    def installed_in(folder: str | Path) -> list[str]:
        files = Path(folder).absolute().glob("nvidia/*/lib/libnvrtc.so.1[23]")
        return [
            str(file)
            for file in sorted(files, key=lambda file: file.name, reverse=True)
        ]

    yield os.environ.get("ONEPASS_NVRTC", "")
    for folder in sys.path:
        yield from installed_in(folder)
    if may_fetch:
        # Every driver that onepass supports can run the code of NVRTC 12.
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--target=nvrtc",
            "nvidia-cuda-nvrtc-cu12",
        ]
        Process("pip", Command(pip, {}, scratch), log).finish(budget)
        yield from installed_in(scratch / "nvrtc")


def find_machine(
    programs: Path,
    scratch: Path,
    is_rehearsal: bool,
    may_fetch: bool,
    log: Log,
    end: float,
) -> Machine:
    """Raises Failure if no kernel can run."""
    budget = Budget(end, max(10, (end - time.monotonic()) / 8))
    search_path = [str(programs), os.environ.get("LD_LIBRARY_PATH")]
    variables = {
        "LD_LIBRARY_PATH": ":".join(filter(None, search_path)),
        "ONEPASS_TARGET": "cuda",
        # An empty cache makes first calls compile, and spares the sanitizer's runs from compiling.
        "ONEPASS_CACHE_DIR": str(scratch / "kernels"),
    }
    if is_rehearsal:
        variables["ONEPASS_CUDA_DRIVER"] = str(programs / "libonepass_cuda_sim.so")

    for nvrtc in nvrtc_choices(scratch, may_fetch, log, budget):
        variables["ONEPASS_NVRTC"] = nvrtc
        command = Command([programs / "onepass_gpu_bench", "1"], variables, scratch)
        try:
            process = Process("onepass", command, log)
            found = process.reply(budget)
        except Failure as failure:
            if "NVRTC" in failure.detail:
                continue
            raise
        process.kill()
        if found["card"].startswith(STAND_IN) and not is_rehearsal:
            raise Failure(
                Outcome.FAILED, "the driver is the stand-in, which needs --rehearse"
            )
        # The suites would fall back to the stand-in if they did not find this driver themselves.
        variables["ONEPASS_CUDA_DRIVER"] = found["driver"]
        # The name of the file behind NVIDIA's links ends in the driver's release.
        driver = Path(found["driver"]).resolve().name
        return Machine(
            f"{found['card']}; driver {driver}, for CUDA {found['cuda']}; NVRTC {found['nvrtc']}",
            variables,
        )
    raise Failure(
        Outcome.FAILED, "there is no usable NVRTC; --fetch-nvrtc gets one with pip"
    )
