"""Fails for a relative link to a file or heading that is not there, and for a page that the README
does not link to."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def prose_of(page: Path) -> str:
    """The page with its blocks of code blanked, so that lines keep their numbers."""
    return re.sub(
        r"^```.*?^```",
        lambda block: "\n" * block[0].count("\n"),
        page.read_text(encoding="utf-8"),
        flags=re.MULTILINE | re.DOTALL,
    )


def anchors_of(page: Path) -> Iterator[str]:
    """As GitHub makes them from the headings."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links_of(page: Path) -> Iterator[tuple[int, Path, str]]:
    """The line, file and anchor of each relative link."""
    for number, line in enumerate(prose_of(page).splitlines(), 1):
        for link in re.findall(r"\]\((.*?)\)", re.sub("`.*?`", "", line)):
            if "://" not in link:
                file, _, anchor = link.partition("#")
                yield number, (page.parent / file).resolve() if file else page, anchor


def faults() -> Iterator[str]:
    readme = ROOT / "README.md"
    manual = sorted(ROOT.glob("docs/*.md"))
    for page in [readme, *manual, *ROOT.glob("tests/*/README.md")]:
        for line, file, anchor in links_of(page):
            if not file.exists():
                yield f"{page}:{line}: there is no {file}"
            elif anchor and anchor not in anchors_of(file):
                yield f"{page}:{line}: {file.name} has no heading for #{anchor}"

    linked = {file for _, file, _ in links_of(readme)}
    yield from (
        f"README.md does not link to {page.name}"
        for page in manual
        if page not in linked
    )


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
