"""Small SVG charts."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

LEFT, RIGHT, TOP, BOTTOM = 50, 540, 50, 220
COLOURS = ("#1f6fb2", "#e08a1e", "#3a9a5c", "#8a8a8a")


def text(x: float, y: float, words: object, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(str(words))}</text>'


def save(path: Path, title: str, parts: Sequence[str]) -> None:
    path.write_text("\n".join([
        '<svg xmlns="http://www.w3.org/2000/svg" width="560" height="256" font-family="sans-serif" font-size="12">',
        '<rect width="560" height="256" fill="white"/>', text(LEFT, 18, title, "start"), *parts, "</svg>\n"]))


def bar_chart(path: Path, title: str, groups: Sequence[str], series: Mapping[str, Sequence[float]]) -> None:
    values = [0.0, 10.0, *(value for row in series.values() for value in row)]
    scale = (BOTTOM - TOP - 14) / (max(values) - min(values))
    zero = BOTTOM + min(values) * scale
    pitch = (RIGHT - LEFT) / len(groups)
    width = pitch / (len(series) + 1)
    parts = [text(LEFT + (at + 0.5) * pitch, BOTTOM + 24, group) for at, group in enumerate(groups)]
    for number, (name, row) in enumerate(series.items()):
        parts.append(text(LEFT + 120 * number, 38, f"■ {name}", "start", COLOURS[number]))
        for at, value in enumerate(row):
            x, y = LEFT + at * pitch + (number + 0.5) * width, zero - max(value, 0) * scale
            parts += [f'<rect x="{x:.0f}" y="{y:.0f}" width="{width - 2:.0f}" height="{abs(value) * scale:.0f}" '
                      f'fill="{COLOURS[number]}"/>', text(x + width / 2, y - 3, round(value))]
    save(path, title, [*parts, f'<path d="M{LEFT} {zero:.0f}H{RIGHT}" stroke="#222"/>'])


def step_chart(path: Path, title: str, steps: Sequence[tuple[int, int]], ends: tuple[int, int],
               event: int) -> None:
    def x(value: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * value / ends[0])

    def y(value: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * value / ends[1])

    line = "".join(f"H{x(at)}V{y(value)}" for at, value in steps)
    save(path, title, [
        *(text(x(ends[0] * i / 4), BOTTOM + 18, ends[0] * i // 4) for i in range(5)),
        *(text(LEFT - 6, y(ends[1] * i / 4) + 4, ends[1] * i // 4, "end") for i in range(5)),
        f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="#222"/>',
        f'<path d="M{x(event)} {TOP}V{BOTTOM}" stroke="{COLOURS[1]}" stroke-dasharray="4"/>',
        text(x(event), TOP - 6, "the load moves", colour=COLOURS[1]),
        f'<path d="M{LEFT} {y(steps[0][1])}{line}H{RIGHT}" fill="none" stroke="{COLOURS[0]}" stroke-width="2"/>'])


def line_chart(path: Path, title: str, places: Sequence[float], series: Mapping[str, Sequence[float]],
               is_logarithmic: bool = False) -> None:
    """Each series has a value for each of the places, which start at 0."""
    def scale(value: float) -> float:
        return math.log10(value) if is_logarithmic else value

    highest = max(value for row in series.values() for value in row)
    marks = ([10.0**power for power in range(math.ceil(scale(highest)) + 1)] if is_logarithmic
             else [5.0 * step for step in range(math.ceil(highest / 5) + 1)])

    def x(value: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * value / places[-1])

    def y(value: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * scale(value) / scale(marks[-1]))

    parts = [text(x(place), BOTTOM + 18, f"{place:g} %") for place in places]
    for mark in marks:
        parts += [f'<path d="M{LEFT} {y(mark)}H{RIGHT}" stroke="#ddd"/>', text(LEFT - 6, y(mark) + 4, f"{mark:g}", "end")]
    for number, (name, row) in enumerate(series.items()):
        points = " ".join(f"{x(place)},{y(value)}" for place, value in zip(places, row))
        parts += [text(LEFT + 120 * number, 38, f"■ {name}", "start", COLOURS[number]),
                  f'<polyline points="{points}" fill="none" stroke="{COLOURS[number]}" stroke-width="2"/>']
    save(path, title, parts)
