"""Stacked columns as SVG. Widths are percentages, so a chart fits any page and its text stays put.

Colours come from the stylesheet, by class, and so follow the theme.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

HEIGHT = 160
MAX_INTERVALS = 4
COLUMN_SHARE = 0.72


@dataclass(frozen=True)
class Column:
    label: str
    parts: dict[str, float]
    """Heights by series, from the bottom up."""
    tooltip: str
    is_marked: bool = False


def ticks(highest: float, smallest_step: float) -> list[float]:
    """Round values from zero to at least ``highest``."""
    rough = max(highest / MAX_INTERVALS, smallest_step)
    power = 10.0 ** floor(log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    return [step * number for number in range(max(ceil(highest / step), 1) + 1)]


def column_chart(
    title: str, columns: Sequence[Column], spell: Callable[[float], str], smallest_step: float = 1
) -> SafeString:
    levels = ticks(max(sum(column.parts.values()) for column in columns), smallest_step)
    scale, slot = HEIGHT / levels[-1], 100 / len(columns)
    grid = format_html_join(
        "",
        '<line x2="100%" y1="{0}" y2="{0}"/>'
        '<text y="{0}" dx="-8" dy="4" text-anchor="end">{1}</text>',
        ((round(HEIGHT - level * scale) + 0.5, spell(level)) for level in levels),
    )
    bars = format_html_join(
        "",
        '<svg class="column" x="{}%" width="{}%"><title>{}</title>'
        '<rect class="slot" width="100%" height="{}"/>{}</svg>',
        (
            (f"{number * slot:.3f}", f"{slot:.3f}", column.tooltip, HEIGHT, _stack(column, scale))
            for number, column in enumerate(columns)
        ),
    )
    labels = format_html_join(
        "", '<text x="{}%" y="{}" text-anchor="{}">{}</text>', _labels(columns, slot)
    )
    return format_html(
        '<svg class="chart" height="{}" role="img" aria-label="{}">{}{}{}</svg>',
        *(HEIGHT + 24, title, grid, bars, labels),
    )


def _stack(column: Column, scale: float) -> SafeString:
    top, rectangles = float(HEIGHT), []
    for series, value in column.parts.items():
        if value:
            height = max(value * scale, 1)  # A little must not look like nothing.
            top -= height
            rectangles.append((series, f"{top:.1f}", f"{height:.1f}"))
    across = f'x="{(1 - COLUMN_SHARE) / 2:.0%}" width="{COLUMN_SHARE:.0%}"'
    stack = format_html_join(
        "", f'<rect class="series-{{}}" {across} y="{{}}" height="{{}}"/>', rectangles
    )
    if column.is_marked:
        stack += format_html('<circle class="mark" cx="50%" cy="{}" r="2.5"/>', f"{top - 6:.1f}")
    return stack


def _labels(columns: Sequence[Column], slot: float) -> Iterator[tuple[str, int, str, str]]:
    """The first, the middle and the last, which fit on a phone."""
    middle = len(columns) // 2
    yield "0", HEIGHT + 18, "start", columns[0].label
    yield f"{(middle + 0.5) * slot:.3f}", HEIGHT + 18, "middle", columns[middle].label
    yield "100", HEIGHT + 18, "end", columns[-1].label
