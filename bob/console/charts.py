"""The geometry of a stacked bar chart, in percent, so that its SVG fits any width and its text keeps its size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

LINES = 4


@dataclass(frozen=True)
class Bar:
    day: date
    left: float
    width: float
    parts: list[tuple[float, float]]
    """The top and the height of each series."""
    values: Sequence[int]


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    lines: list[tuple[float, float]]
    """Each grid line's distance from the top, and its value."""


def stacked(days: Mapping[date, Sequence[int]]) -> Chart:
    ceiling = LINES * _round_step(max(map(sum, days.values())) / LINES)
    slot = 100 / len(days)
    bars = []
    for number, (day, values) in enumerate(days.items()):
        parts = [(100 - 100 * sum(values[: n + 1]) / ceiling, 100 * value / ceiling) for n, value in enumerate(values)]
        bars.append(Bar(day, slot * (number + 0.15), slot * 0.7, parts, values))
    return Chart(bars, [(100 - 100 * line / LINES, ceiling * line / LINES) for line in range(LINES + 1)])


def _round_step(least: float) -> int:
    power: int = 10 ** math.floor(math.log10(max(least, 1)))
    return next(step * power for step in (1, 2, 3, 5, 10) if step * power >= least)
