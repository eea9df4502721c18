"""How a benchmark, a check or a suite ended."""

from dataclasses import dataclass, field
from enum import Enum


class Outcome(str, Enum):
    OK = "ok"
    WRONG = "WRONG"
    FAILED = "FAILED"
    # It ran past its own time limit.
    HUNG = "HUNG"
    # Its part's time ran out, or a signal stopped the run.
    CUT_OFF = "cut off"
    # The machine lacks what it needs.
    SKIPPED = "skipped"


class Failure(Exception):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail


@dataclass(frozen=True)
class Result:
    part: str
    name: str
    outcome: Outcome
    detail: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    library: str = "onepass"
