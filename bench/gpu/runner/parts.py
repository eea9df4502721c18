"""The parts of a run."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .answers import Answer, solve
from .cases import families
from .contender import Contender
from .log import Log
from .machine import Machine
from .outcomes import Failure, Outcome, Result
from .process import Budget, Command, Process
from .race import Race

PEERS = ("cupy", "torch", "jax")
SANITIZER_TOOLS = ("memcheck", "racecheck", "synccheck")


@dataclass
class Parts:
    programs: Path
    scratch: Path
    machine: Machine
    log: Log
    is_rehearsal: bool
    # The side of the benchmarks' squares.
    side: int
    # Picks cases, families, features and suites by name.
    only: re.Pattern[str]
    peer_names: Sequence[str]
    sanitizer: str | None
    # The libraries that have been timed, with their versions.
    versions: dict[str, str] = field(default_factory=dict)

    def bench(self, budget: Budget) -> None:
        words = [str(self.programs / "onepass_gpu_bench"), str(4 * self.side**2)]
        command = Command(words, self.machine.variables, self.scratch)
        self._race(
            [Contender("onepass", command, self.log, sys.maxsize)],
            self._answers,
            budget,
        )

    def peers(self, budget: Budget) -> None:
        # Empty caches make first calls compile. JAX would take most of the card's memory.
        caches = (
            "CUDA_CACHE_PATH CUPY_CACHE_DIR TORCHINDUCTOR_CACHE_DIR TRITON_CACHE_DIR"
        )
        variables = {name: str(self.scratch / name) for name in caches.split()}
        variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        device = "cpu" if self.is_rehearsal else "cuda"

        def contender(name: str) -> Contender:
            words = [sys.executable, "-m", "runner.peer", f"with_{name}", device]
            # The others wait for a peer that hangs, so its second hang is its last.
            return Contender(
                name, Command(words, variables, self.scratch), self.log, most_hangs=2
            )

        # The families take turns, so that a peer that is cut off has been timed on some of each.
        place = {
            case.name: i
            for members in families(self.side).values()
            for i, case in enumerate(members)
        }
        answers = sorted(self._answers, key=lambda answer: place[answer.case.name])
        # Each case waits for the slowest compiler in its race, so torch.compile races alone, last.
        quick = [name for name in self.peer_names if name != "torch"]
        slow = [name for name in self.peer_names if name == "torch"]
        for names in filter(None, [quick, slow]):
            self._race([contender(name) for name in names], answers, budget)

    def check(self, budget: Budget) -> None:
        self._run_all("check", self._checks(), budget)

    def suites(self, budget: Budget) -> None:
        programs = {
            p.name.removesuffix("_test"): p
            for p in sorted(self.programs.glob("*_test"))
        }
        jobs = {
            name: [str(p), "--no-intro", "--duration"]
            for name, p in programs.items()
            if self.only.search(name)
        }
        self._run_all("suites", jobs, budget)

    def sanitize(self, budget: Budget) -> None:
        # NVIDIA's sanitizer needs a card, so a rehearsal takes only one that is named.
        toolkit = (
            f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin/compute-sanitizer"
        )
        names = [] if self.is_rehearsal else ["compute-sanitizer", toolkit]
        sanitizer = self.sanitizer or next(filter(None, map(shutil.which, names)), None)
        if not sanitizer:
            detail = "it needs a card and compute-sanitizer"
            self.log.add(Result("sanitize", "all", Outcome.SKIPPED, detail))
            return
        options = ["--error-exitcode", "1", "--print-limit", "10"]
        jobs = {
            f"{tool}/{name}": [sanitizer, "--tool", tool, *options, *words]
            for tool in SANITIZER_TOOLS
            for name, words in self._checks().items()
        }
        self._run_all("sanitize", jobs, budget)

    @cached_property
    def _answers(self) -> list[Answer]:
        cases = [
            case
            for family, members in families(self.side).items()
            for case in members
            if self.only.search(f"{family}/{case.name}")
        ]
        start = time.monotonic()
        answers = solve(cases, self.scratch)
        self.log.say(f"NumPy's answers took {time.monotonic() - start:.0f} s")
        return answers

    def _race(
        self, contenders: list[Contender], answers: list[Answer], budget: Budget
    ) -> None:
        timing = "time 1 0" if self.is_rehearsal else "time 3 150"
        try:
            for answer in answers:
                Race(answer, timing, self.scratch, budget).run(contenders, self.log)
        finally:
            for contender in contenders:
                contender.close()
                self.versions[contender.name] = contender.version

    def _checks(self) -> dict[str, list[str]]:
        program = str(self.programs / "onepass_gpu_check")
        environment = {**os.environ, **self.machine.variables}
        names = subprocess.check_output(
            [program], env=environment, text=True, timeout=10
        ).split()
        return {name: [program, name] for name in names if self.only.search(name)}

    def _run_all(
        self, part: str, jobs: Mapping[str, list[str]], budget: Budget
    ) -> None:
        """Runs the jobs on all cores, each in an empty folder."""

        def run(name: str) -> None:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            command = Command(jobs[name], self.machine.variables, folder)
            start = time.monotonic()
            outcome, detail = Outcome.OK, ""
            try:
                budget.check()
                Process(f"{part} {name}", command, self.log).finish(budget)
            except Failure as failure:
                outcome, detail = failure.outcome, failure.detail
            self.log.add(
                Result(
                    part, name, outcome, detail, {"seconds": time.monotonic() - start}
                )
            )

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(run, jobs))
