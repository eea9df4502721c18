"""Times libraries on a case, and checks their results."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .answers import Answer
from .contender import Contender
from .log import Log
from .outcomes import Failure, Outcome, Result
from .process import Budget

Figures = dict[str, float]


@dataclass(frozen=True)
class Race:
    """Compiling and checking take longest, so all do those at once. Each is timed alone."""

    answer: Answer
    # The command that times warm calls.
    timing: str
    folder: Path
    budget: Budget

    def run(self, contenders: Sequence[Contender], log: Log) -> None:
        size = self.answer.bytes()
        running: dict[Contender, Figures] = {
            each: {"bytes": size} for each in contenders
        }

        def leave(contender: Contender, outcome: Outcome, detail: str = "") -> None:
            figures = running.pop(contender)
            log.add(
                Result(
                    "bench",
                    self.answer.case.name,
                    outcome,
                    detail,
                    figures,
                    contender.name,
                )
            )

        def attempt(step: Callable[[Contender], Figures], contender: Contender) -> None:
            try:
                running[contender] |= step(contender)
            except Failure as failure:
                leave(contender, failure.outcome, failure.detail)

        everyone = len(contenders)
        for step, at_once in (
            (self._prepare, everyone),
            (self._time, 1),
            (self._check, everyone),
        ):
            with ThreadPoolExecutor(at_once) as pool:
                list(pool.map(partial(attempt, step), list(running)))
        for contender in list(running):
            leave(contender, Outcome.OK)

    def _prepare(self, contender: Contender) -> Figures:
        case = self.answer.case
        files = " ".join(file.name for file in self.answer.input_files)
        contender.ask(f"load {case.first_call_after or case.name} {files}", self.budget)
        figures = contender.ask("call", self.budget)
        if case.first_call_after:
            return contender.ask(f"load {case.name} {files}", self.budget)
        return figures

    def _time(self, contender: Contender) -> Figures:
        if self.answer.case.first_call_after:
            return {"ms": contender.ask("call", self.budget)["first_ms"]}
        return contender.ask(self.timing, self.budget)

    def _check(self, contender: Contender) -> Figures:
        with tempfile.TemporaryDirectory(dir=self.folder) as results:
            contender.ask(f"save {Path(results).name}", self.budget)
            self.answer.check(Path(results))
        return {}
