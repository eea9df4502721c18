"""A library that is being timed, in a process of its own.

The process replies once when it starts, with its `version`, and then once to each line:

    load CASE FILE...   puts the inputs on the card
    call                makes the first call, and gives `first_ms`
    time RUNS MS        makes at least that many calls, for at least that long, and gives the
                        medians `queue_ms`, until a call returns, and `ms`, until the card is done
    save FOLDER         writes the last call's results, as 0.npy, 1.npy and so on

At any error the process ends, since its context may be lost, and the next case starts another.
"""

from .log import Log
from .outcomes import Failure, Outcome
from .process import Budget, Command, Process


class Contender:
    def __init__(self, name: str, command: Command, log: Log, most_hangs: int) -> None:
        self.name = name
        self.version = ""
        self._command = command
        self._log = log
        self._hangs_left = most_hangs
        self._process: Process | None = None
        # Why the library takes no further part.
        self._retired: Failure | None = None

    def ask(self, line: str, budget: Budget) -> dict[str, float]:
        if self._retired:
            raise self._retired
        budget.check()
        process = self._process or self._start(budget)
        try:
            process.send(line)
            return {key: float(value) for key, value in process.reply(budget).items()}
        except Failure as failure:
            self._process = None
            self._hangs_left -= failure.outcome is Outcome.HUNG
            if self._hangs_left == 0:
                self._retired = Failure(Outcome.SKIPPED, "it has hung too often")
            raise

    def close(self) -> None:
        if self._process:
            self._process.kill()

    def _start(self, budget: Budget) -> Process:
        try:
            process = Process(self.name, self._command, self._log)
            self.version = process.reply(budget)["version"]
        except Failure as failure:
            self._retired = failure
            raise
        self._process = process
        return process
