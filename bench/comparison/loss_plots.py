"""Goodput and the slowest round trips against loss, from the rows of the suite `loss`."""

from pathlib import Path

from lab import Failure
from plots import line_chart

from .results import Results
from .rows import LOSSES, ROWS, Row, Runner
from .table import median_figure


def value(results: Results, row: Row, runner: Runner) -> float:
    figure = median_figure(results, row, runner)
    if not figure:
        raise Failure(f"the plots need the whole suite 'loss', but {row.name} lacks {runner.name}")
    return figure.value if figure.is_rate else figure.value / 1000


def plot_losses(results: Results, folder: Path) -> None:
    for case, file, title in (("stream_1m", "loss-goodput.svg", "Goodput in MB/s"),
                              ("pingpong_8", "loss-p99.svg", "99th percentile of half a round trip, in ms")):
        rows = [row for row in ROWS if row.suite == "loss" and row.test.case == case]
        series = {runner.name: [value(results, row, runner) for row in rows]
                  for runner in (rows[0].subject, *rows[0].rivals)}
        line_chart(folder / file, f"{title}, by loss in each direction",
                   LOSSES, series, is_logarithmic=case == "pingpong_8")
