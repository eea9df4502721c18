"""Draws onepass's speed-up over the fastest peer of each workload, as SVG.

The CSV file is one that `./dev bench --csv=FILE` has written.
"""

import argparse
import csv
import math
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

WIDTH = 760
ROW = 24
PEER_COLUMN = 178
PLOT_LEFT = 340
PLOT_RIGHT = WIDTH - 56
# A page cannot tell an image its background, so these stand out from both white and black.
TEXT = "#737c87"
AHEAD = "#2f81d6"
BEHIND = "#d2691e"
HEADINGS = {"throughput": "Large inputs", "latency": "Small inputs and first calls"}


@dataclass
class Bar:
    workload: str
    measures: str
    peer: str
    speed_up: float


def read_bars(path: Path) -> list[Bar]:
    with path.open(newline="") as file:
        return [
            Bar(
                row["workload"],
                row["measures"],
                row["contender"],
                float(row["over_onepass"]),
            )
            for row in csv.DictReader(file)
            if row.get("role") == "fastest peer" and row["measures"] in HEADINGS
        ]


def text(
    x: float, y: float, words: str, anchor: str = "start", weight: str = "normal"
) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2f}×"


def ticks_around(bars: list[Bar]) -> list[float]:
    """Of the series 1, 2, 5, 10, with at least 1 and 2 among them."""
    series = [digit * 10.0**power for power in range(-6, 7) for digit in (1, 2, 5)]
    least = max(
        tick for tick in series if tick <= min(1, *(bar.speed_up for bar in bars))
    )
    most = min(
        tick for tick in series if tick >= max(2, *(bar.speed_up for bar in bars))
    )
    return [tick for tick in series if least <= tick <= most]


def draw(bars: list[Bar]) -> str:
    ticks = ticks_around(bars)

    def x_of(ratio: float) -> float:
        share = math.log(ratio / ticks[0]) / math.log(ticks[-1] / ticks[0])
        return PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT)

    rows = []
    top = y = 2 * ROW
    for measures, heading in HEADINGS.items():
        group = sorted(
            (bar for bar in bars if bar.measures == measures),
            key=lambda bar: -bar.speed_up,
        )
        if not group:
            continue
        rows.append(text(8, y + 17, heading, weight="bold"))
        y += ROW
        for bar in group:
            left, right = sorted((x_of(1), x_of(bar.speed_up)))
            colour = AHEAD if bar.speed_up >= 1 else BEHIND
            rows += [
                text(8, y + 17, bar.workload),
                text(PEER_COLUMN, y + 17, f"against {bar.peer}"),
                f'<rect x="{left:.1f}" y="{y + 4}" width="{max(right - left, 1):.1f}" height="16" fill="{colour}"/>',
                text(right + 6, y + 17, times(bar.speed_up), weight="bold"),
            ]
            y += ROW

    grid = []
    for tick in ticks:
        opacity = 1 if tick == 1 else 0.25
        grid += [
            f'<path d="M{x_of(tick):.1f} {top}V{y + 4}" stroke="{TEXT}" opacity="{opacity}"/>',
            text(x_of(tick), y + 20, f"{tick:g}×", "middle"),
        ]
    title = "Speed-up of onepass over the fastest peer (log scale; higher is better)"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y + 30}" role="img">',
            f"<title>{title}</title>",
            f'<g font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{TEXT}">',
            text(8, ROW, title, weight="bold"),
            *grid,
            *rows,
            "</g>",
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    try:
        bars = read_bars(arguments.csv)
        if not bars:
            parser.error(f"{arguments.csv} holds no peer's time")
        arguments.svg.write_text(draw(bars), encoding="utf-8")
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
