"""Turning raw results into a Markdown table."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from .results import Results
from .rows import Row, Runner

MIN_SAMPLES = 1000
HEADINGS = ("Test", "deskgrid", "Best rival", "Which", "Ratio", "Target", "Verdict")


@dataclass(frozen=True)
class Figure:
    """The median of one runner's good rounds."""

    runner: Runner
    value: float
    unit: str
    samples: int

    @property
    def is_rate(self) -> bool:
        return self.unit.endswith("/s")

    def __str__(self) -> str:
        if self.unit == "us" and self.value >= 1000:
            return f"{three_digits(self.value / 1000)} ms"
        return f"{three_digits(self.value)} {self.unit}"


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def median_figure(results: Results, row: Row, runner: Runner) -> Figure | None:
    good = [result for result in results.of(row.test, runner) if not result.problem]
    figures = [figure for result in good if (figure := result.figure(row.figure))]
    if not figures:
        return None
    return Figure(runner, statistics.median(value for value, _ in figures), figures[0][1],
                  min(result.operations(row.test) for result in good))


def verdict(row: Row, ours: Figure, rivals: Sequence[Figure], ratio: float) -> str:
    words = []
    if row.target is not None:
        met = ratio >= row.target if ours.is_rate else ratio <= row.target
        words.append("met" if met else "**missed**")
    samples = min(figure.samples for figure in (ours, *rivals))
    if row.test.latency_bound and samples < MIN_SAMPLES:
        words.append(f"only {samples} samples")
    if len(rivals) < len(row.rivals):
        words.append(f"only {len(rivals)} of {len(row.rivals)} rivals")
    return ", ".join(words)


def cells(results: Results, row: Row) -> list[str]:
    ours = median_figure(results, row, row.subject)
    rivals = [figure for rival in row.rivals if (figure := median_figure(results, row, rival))]
    best = min(rivals, key=lambda rival: -rival.value if rival.is_rate else rival.value,
               default=None)
    known = ours or best
    if not known:
        return [row.name, *[""] * (len(HEADINGS) - 2), "no result"]

    target = "" if row.target is None else f"{'≥' if known.is_rate else '≤'} {row.target:g}"
    ratio = judgement = ""
    if ours and best and best.value > 0:
        ratio = three_digits(ours.value / best.value)
        judgement = verdict(row, ours, rivals, ours.value / best.value)
    return [row.name, str(ours or ""), str(best or ""), best.runner.name if best else "", ratio,
            target, judgement]


def table(results: Results, rows: Sequence[Row]) -> str:
    """Leaves out the rows that were never run."""
    body = [cells(results, row) for row in rows
            if any(results.of(row.test, runner) for runner in (row.subject, *row.rivals))]
    widths = [max(map(len, column)) for column in zip(HEADINGS, *body)]
    lines = [list(HEADINGS), ["-" * width for width in widths], *body]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
