"""The files that a run leaves. Each line is written at once, so a run that is killed loses none."""

import json
import threading
import time
from dataclasses import asdict
from pathlib import Path

from .outcomes import Result


class Log:
    """Adds to the files of earlier runs, so that parts which run alone can share a folder."""

    def __init__(self, folder: Path, is_rehearsal: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.results: list[Result] = []
        self._is_rehearsal = is_rehearsal
        self._start = time.monotonic()
        self._lock = threading.Lock()

    def note(self, source: str, line: str) -> None:
        self._append(
            "log.txt", f"{time.monotonic() - self._start:5.1f} [{source}] {line}"
        )

    def say(self, line: str) -> None:
        self.note("run", line)
        with self._lock:
            print(line, flush=True)

    def add(self, result: Result) -> None:
        self.results.append(result)
        record = asdict(result) | {"rehearsal": self._is_rehearsal}
        self._append("results.jsonl", json.dumps(record))
        words = [result.part, result.name, result.library, result.outcome.value]
        self.say(f"{' '.join(words)} {result.detail}".rstrip())

    def summarise(self, text: str) -> None:
        self._append("summary.txt", text + "\n")
        print("\n" + text, flush=True)

    def _append(self, name: str, line: str) -> None:
        with self._lock, (self.folder / name).open("a", encoding="utf-8") as file:
            print(line, file=file)
