"""The table that ends a run, and its exit status."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from .outcomes import Outcome, Result

MOST_PROBLEMS = 15


def exit_status(results: Sequence[Result]) -> int:
    outcomes = {result.outcome for result in results if result.library == "onepass"}
    if outcomes & {Outcome.WRONG, Outcome.FAILED, Outcome.HUNG}:
        return 1
    return 3 if Outcome.CUT_OFF in outcomes else 0


def cells_of(result: Result) -> list[str]:
    """Only a right result has its times shown."""
    figures = result.figures
    is_right = result.outcome is Outcome.OK
    first = f"{figures['ms']:.3f}" if is_right else result.outcome.value
    if result.library != "onepass":
        return [first]
    if not is_right or "card_ms" not in figures:
        return [first, "", ""]
    copy_ms = figures["bytes"] / figures["copy_gb_per_s"] / 1e6
    return [first, f"{figures['card_ms']:.3f}", f"{copy_ms:.3f}"]


def times(results: Sequence[Result], libraries: Sequence[str]) -> Iterator[str]:
    rows: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for library in libraries:
        rows["ms"][library] = [library] + ["on card", "copy"] * (library == "onepass")
    for result in results:
        if result.part == "bench":
            rows[result.name][result.library] = cells_of(result)
    for name, row in rows.items():
        cells = (cell for library in libraries for cell in row.get(library, []))
        yield f"{name:<16}" + "".join(f"{cell:>10}" for cell in cells).rstrip()


def counts(results: Sequence[Result]) -> Iterator[str]:
    parts: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        if result.library == "onepass":
            parts[result.part][result.outcome.value] += 1
    for part, outcomes in parts.items():
        yield f"{part}: " + ", ".join(
            f"{count} {name}" for name, count in outcomes.items()
        )


def problems(results: Sequence[Result]) -> Iterator[str]:
    """onepass's come first, and those with one cause share a line."""
    names: dict[str, list[str]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.library != "onepass"):
        if result.outcome is not Outcome.OK:
            cause = f"{result.library} {result.outcome.value} ({result.detail[:160]})"
            names[f"{cause} in {result.part}"].append(result.name)
    for cause, where in list(names.items())[:MOST_PROBLEMS]:
        more = f" and {len(where) - 4} more" if len(where) > 4 else ""
        yield f"{cause}: {', '.join(where[:4])}{more}"
    if len(names) > MOST_PROBLEMS:
        yield f"The log has {len(names) - MOST_PROBLEMS} more problems."


def summary(results: Sequence[Result], versions: Mapping[str, str]) -> Iterator[str]:
    if versions:
        yield ", ".join(
            f"{name} {version}" for name, version in versions.items() if version
        )
        yield from times(results, list(versions))
    yield from counts(results)
    yield from problems(results)
