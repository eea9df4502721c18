"""Checks the library's NumPy functions against NumPy, on the target in ONEPASS_TARGET.

To repeat a failure such as "sort 17", add `--only sort --first 17 --cases 1`.
"""

import argparse
import copy
import re
import sys
import warnings
from collections import Counter

import numpy as np
from cases import MAKERS
from client import Library, Refused
from differences import expected
from draws import Arguments, Array, Draw
from matching import mismatch

MOST_SHOWN = 3


def answer_to(function: str, call: Arguments) -> list[Array] | Exception:
    try:
        # `np.cov` writes to its weights.
        answer = expected(function, copy.deepcopy(call))
    except (
        ValueError,
        TypeError,
        IndexError,
        ArithmeticError,
        RuntimeError,
        Refused,
    ) as error:
        return error
    return [
        np.asarray(x)
        for x in (answer if isinstance(answer, list | tuple) else [answer])
    ]


def problem_with(
    library: Library,
    function: str,
    call: Arguments,
    want: list[Array] | Exception,
    draw: Draw,
) -> str:
    """Empty if there is none."""
    try:
        got = library.call(function, call, draw)
    except ChildProcessError as error:
        return str(error)
    except Refused as error:
        if not isinstance(want, Exception):
            return f"NumPy answers, but: {error}"
        name = "vectorized function" if function == "outer" else function
        is_named = re.match(rf"[^:]*\b{name}:", str(error))
        return "" if is_named else f"the function is not named: {error}"
    if isinstance(want, Exception):
        return f"no error, but NumPy has {want!r}"
    return mismatch(function, call, got, want)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of numpy_calls")
    parser.add_argument("--only", nargs="+", default=MAKERS, help="these functions")
    parser.add_argument(
        "--first", type=int, default=0, help="the number of the first case"
    )
    parser.add_argument(
        "--cases", type=int, default=170, help="so many for each function"
    )
    parser.add_argument(
        "--sample", type=int, help="of those, so many that give elements"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    np.set_printoptions(threshold=40, linewidth=200)

    library = Library(options.program)
    assert set(library.functions) == set(MAKERS), set(library.functions) ^ set(MAKERS)
    answered: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    count = 0
    for function in options.only:
        for number in range(options.first, options.first + options.cases):
            if answered[function] == options.sample:
                break
            draw = Draw(function, number)
            call = MAKERS[function](draw)
            want = answer_to(function, call)
            has_elements = isinstance(want, list) and any(x.size for x in want)
            if options.sample and not has_elements:
                continue
            count += 1
            answered[function] += has_elements
            if problem := problem_with(library, function, call, want, draw):
                failed[function] += 1
                if failed[function] <= MOST_SHOWN:
                    print(f"{function} {number}: {problem}\n  {call}", flush=True)
        is_reached = answered[function] > 0 or options.cases < 20
        assert is_reached, f"no case of {function} gives elements"
    print(
        f"{count} cases of {len(answered)} functions; {answered.total()} give elements"
    )
    print(f"{failed.total()} failed", *failed.items())
    return library.stop() or bool(failed)


if __name__ == "__main__":
    sys.exit(main())
