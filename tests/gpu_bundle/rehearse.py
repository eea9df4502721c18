"""rehearse.py BUILD_FOLDER

Runs the GPU bundle's runner on the stand-in driver: as it is, and with faults planted.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RUN = Path(__file__).resolve().parents[2] / "bench/gpu/run"
BUILD = Path(sys.argv[1]).resolve()


class Rehearsal:
    """One run, in which shell scripts take the place of some programs."""

    def __init__(self, arguments: str, **scripts: str) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for file in (
                "onepass_gpu_bench",
                "onepass_gpu_check",
                "libonepass_cuda_sim.so",
            ):
                if file not in scripts:
                    (folder / file).symlink_to(BUILD / file)
            for file, script in scripts.items():
                (folder / file).write_text(f"#!/usr/bin/env bash\n{script}\n")
                (folder / file).chmod(0o755)
            run = subprocess.run(
                [RUN, "--rehearse", "--programs=.", *arguments.split()],
                cwd=folder,
                env=os.environ | {"OUT": name},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            print(run.stdout, flush=True)
            if run.returncode == 2 and (
                "needs NumPy" in run.stdout or "no usable NVRTC" in run.stdout
            ):
                sys.exit(1 if os.environ.get("CI") == "true" else 77)
            results = map(
                json.loads, (folder / "results.jsonl").read_text().splitlines()
            )
            self.status = run.returncode
            self.results = {(each["library"], each["name"]): each for each in results}
            self.summary = (folder / "summary.txt").read_text()

    def outcomes(self) -> dict[str, str]:
        return {name: result["outcome"] for (_, name), result in self.results.items()}


def all_is_right() -> None:
    run = Rehearsal("bench peers check --peer=cupy")
    assert run.status == 0
    assert {result["outcome"] for result in run.results.values()} == {"ok"}
    assert {("cupy", "counters"), ("onepass", "atomics")} < run.results.keys()
    for words in "onepass stand-in 0", "NVRTC 1", "the times mean nothing":
        assert words in run.summary

    # Every timed call does its work again, and only the copies cross the bus.
    def figures(case: str) -> tuple[float, ...]:
        found = run.results["onepass", case]["figures"]
        return found["launches"], found["bytes_to_device"], found["bytes_to_host"]

    assert figures("counters") == (1, 0, 0)
    assert figures("upload") == (1, 4 * 64 * 64, 0)
    assert figures("download") == (1, 0, 4 * 64 * 64)


def a_bad_case_stops_nothing() -> None:
    swaps = "s/load sum_rows/load sum_columns/; s/load sort/load nothing/"
    run = Rehearsal(
        "bench --only=sum_rows|/sort$|argsort",
        onepass_gpu_bench=f"exec '{BUILD}/onepass_gpu_bench' \"$@\" < <(sed -u '{swaps}')",
    )
    assert run.status == 1
    assert run.outcomes() == {"sum_rows": "WRONG", "sort": "FAILED", "argsort": "ok"}
    assert ["sum_rows", "WRONG"] in map(str.split, run.summary.splitlines())


def a_bad_suite_stops_nothing() -> None:
    run = Rehearsal(
        "suites --deadline=8",
        crashing_test="kill -KILL $$",
        fine_test="",
        hanging_test="sleep 600",
    )
    assert run.status == 1
    outcomes = run.outcomes()
    assert outcomes.pop("hanging") in ("HUNG", "cut off")
    assert outcomes == {"crashing": "FAILED", "fine": "ok"}


def a_finding_of_the_sanitizer_fails_the_run() -> None:
    run = Rehearsal(
        "sanitize --only=scans --sanitizer=sanitizer",
        sanitizer="[[ $* != '--tool racecheck '*'/onepass_gpu_check scans' ]]",
    )
    assert run.status == 1
    assert run.outcomes() == {
        "memcheck/scans": "ok",
        "racecheck/scans": "FAILED",
        "synccheck/scans": "ok",
    }


if __name__ == "__main__":
    tests = [
        all_is_right,
        a_bad_case_stops_nothing,
        a_bad_suite_stops_nothing,
        a_finding_of_the_sanitizer_fails_the_run,
    ]
    with ThreadPoolExecutor(len(tests)) as pool:
        list(pool.map(lambda test: test(), tests))
