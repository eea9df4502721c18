"""Child processes, which may crash or hang, and the time that they are given."""

import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .log import Log
from .outcomes import Failure, Outcome

SKIPPED_STATUS = 77
# What compute-sanitizer prints in some sandboxes, before it makes every call fail.
SANITIZER_REFUSAL = "Device not supported"
# These keep the log small if a child prints without end.
MOST_LINES = 1000
MOST_COLUMNS = 400

# Once this is set, every budget is spent.
interrupted = threading.Event()


@dataclass(frozen=True)
class Budget:
    # When the part ends, by time.monotonic.
    end: float
    # The seconds that a child has for one reply, or for a whole job.
    limit: float

    def check(self) -> None:
        if interrupted.is_set():
            raise Failure(Outcome.CUT_OFF, "the run was stopped")
        if time.monotonic() >= self.end:
            raise Failure(Outcome.CUT_OFF, "the part's time ran out")


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    # What to add to the environment.
    variables: Mapping[str, str]
    folder: Path


class Process:
    """Logs a child's output as it comes. A method that raises Failure has killed the child."""

    def __init__(self, name: str, command: Command, log: Log) -> None:
        self.lines: list[str] = []
        self._replies: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        try:
            self._child = subprocess.Popen(
                command.words,
                env={**os.environ, **command.variables},
                cwd=command.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(Outcome.FAILED, str(error)) from error
        self._reader = threading.Thread(
            target=self._read, args=(name, log), daemon=True
        )
        self._reader.start()

    def send(self, line: str) -> None:
        # If the child has died, waiting for its reply says how.
        with suppress(BrokenPipeError):
            print(line, file=self._child.stdin, flush=True)

    def reply(self, budget: Budget) -> dict[str, str]:
        """Waits for the next line of the form reply<tab>key=value<tab>key=value."""
        start = time.monotonic()
        while self._is_running(start, budget):
            with suppress(queue.Empty):
                return self._replies.get(timeout=0.05)
        raise self._failure()

    def finish(self, budget: Budget) -> None:
        start = time.monotonic()
        while self._is_running(start, budget):
            time.sleep(0.02)
        if self._child.returncode != 0:
            raise self._failure()

    def kill(self) -> None:
        """Ends the child's children too. A process that is stuck in the driver is left behind."""
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(2)
        self._reader.join(1)

    def _is_running(self, start: float, budget: Budget) -> bool:
        is_running = False
        try:
            if self._child.poll() is None:
                budget.check()
                if time.monotonic() - start > budget.limit:
                    raise Failure(Outcome.HUNG, f"killed after {budget.limit:.0f} s")
                is_running = True
        finally:
            if not is_running:
                self.kill()
        return is_running

    def _failure(self) -> Failure:
        status = self._child.returncode
        last_line = self.lines[-1] if self.lines else ""
        if status == SKIPPED_STATUS:
            return Failure(Outcome.SKIPPED, last_line)
        if any(SANITIZER_REFUSAL in line for line in self.lines):
            return Failure(
                Outcome.SKIPPED, "compute-sanitizer does not support this device"
            )
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Failure(Outcome.FAILED, ": ".join(filter(None, [ending, last_line])))

    def _read(self, name: str, log: Log) -> None:
        assert self._child.stdout
        for line in map(str.rstrip, self._child.stdout):
            word, *fields = line.split("\t")
            if word == "reply":
                self._replies.put(dict(field.split("=", 1) for field in fields))
            elif line:
                self.lines.append(line[:MOST_COLUMNS])
                if len(self.lines) <= MOST_LINES:
                    log.note(name, self.lines[-1])
                else:
                    del self.lines[-2]
