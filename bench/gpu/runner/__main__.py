"""Times and checks onepass on this machine's first GPU.

The parts, which run in this order:
  bench      time onepass beside a device copy, and check its results against NumPy's
  peers      do the same for CuPy, torch.compile and JAX
  check      compare a small use of each feature with the interpreter
  suites     run the test suites, in parallel
  sanitize   run the check under compute-sanitizer's memcheck, racecheck and synccheck

The exit status is 1 if onepass failed anything, 2 if nothing could run, 3 if some of onepass's
work was cut off, and else 0.
"""

import argparse
import os
import re
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from .log import Log
from .machine import find_machine
from .outcomes import Failure, Outcome, Result
from .parts import PEERS, Parts
from .process import Budget, interrupted
from .summary import exit_status, summary

BUNDLE = Path(__file__).resolve().parent.parent
REHEARSAL = "This is a rehearsal on the stand-in driver: the times mean nothing."

# Each part's share of the time, and the fraction of that after which a child counts as hung.
# What a part leaves unused is shared among the later ones.
SHARES = {
    "bench": (14, 0.2),
    "peers": (18, 0.3),
    "check": (4, 0.5),
    "suites": (12, 0.9),
    "sanitize": (6, 0.5),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="by default, all")
    add(
        "--only",
        type=re.compile,
        default="",
        metavar="RE",
        help="picks families, cases, features and suites",
    )
    add(
        "--peer",
        choices=PEERS,
        action="append",
        help="by default, all; may be repeated",
    )
    add(
        "--deadline",
        type=float,
        default=540,
        metavar="SECONDS",
        help="for the whole run (540)",
    )
    add(
        "--side",
        type=int,
        choices=[2**i for i in range(6, 15)],
        metavar="N",
        help="most cases take N * N elements; a power of two (8192)",
    )
    add(
        "--rehearse",
        action="store_true",
        help="use the stand-in driver and a side of 64",
    )
    add(
        "--fetch-nvrtc",
        action="store_true",
        help="if there is no NVRTC, get one with pip",
    )
    add(
        "--sanitizer",
        type=os.path.abspath,
        metavar="FILE",
        help="where compute-sanitizer is",
    )
    add(
        "--programs",
        type=Path,
        default=BUNDLE / "bin",
        metavar="FOLDER",
        help="a build folder, in place of the bundle's",
    )
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(SHARES):
        parser.error(
            f"there is no part {unknown.pop()}; choose from {', '.join(SHARES)}"
        )
    return options


def run(options: argparse.Namespace, scratch: Path, log: Log) -> int:
    start = time.monotonic()
    end = start + options.deadline
    programs = options.programs.resolve()
    try:
        machine = find_machine(
            programs, scratch, options.rehearse, options.fetch_nvrtc, log, end
        )
    except Failure as failure:
        log.say(f"Nothing can run: {failure.detail}")
        return 2
    heading = [machine.description] + [REHEARSAL] * options.rehearse
    log.say("\n".join(heading))

    parts = Parts(
        programs=programs,
        scratch=scratch,
        machine=machine,
        log=log,
        is_rehearsal=options.rehearse,
        side=options.side or (64 if options.rehearse else 8192),
        only=options.only,
        peer_names=options.peer or PEERS,
        sanitizer=options.sanitizer,
    )
    names = [name for name in SHARES if name in (options.parts or SHARES)]
    for i, name in enumerate(names):
        share, fraction = SHARES[name]
        now = time.monotonic()
        seconds = (end - now) * share / sum(SHARES[later][0] for later in names[i:])
        try:
            getattr(parts, name)(Budget(now + seconds, fraction * seconds))
        except Exception as error:  # noqa: BLE001 - a full disk, say, must not stop the later parts
            log.note("run", traceback.format_exc())
            log.add(Result(name, "the rest", Outcome.CUT_OFF, repr(error)))

    if not log.results:
        log.say("Nothing ran: no name matches --only")
        return 2
    seconds = time.monotonic() - start
    ending = f"That took {seconds:.0f} s, with a side of {parts.side}. See {log.folder}"
    log.summarise("\n".join([*heading, *summary(log.results, parts.versions), ending]))
    return exit_status(log.results)


def main() -> int:
    options = parse()
    # A run that is told to stop still kills its children and prints its table.
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, lambda *_: interrupted.set())
    log = Log(Path(os.environ.get("OUT") or BUNDLE / "results"), options.rehearse)
    with tempfile.TemporaryDirectory(prefix="onepass-") as scratch:
        return run(options, Path(scratch), log)


if __name__ == "__main__":
    sys.exit(main())
