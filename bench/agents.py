"""Measures what the performance agents gain and cost for examples/jacobi, on pools on this machine.
The baseline is the fastest fixed choice of variants with an even split. Prints Markdown tables."""

from __future__ import annotations

import argparse
import itertools
import math
import os
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab import Failure, Word
from loopback import Bench, Pool, Row, run_bench, wait_until
from plots import bar_chart, step_chart

SIZE = 2048
MOVE_AT = 300
HOGS = 2  # which leave a rank a third of its core
FIXED = [("--agents", "none", "--tune", f"kernel={kernel}", "--tune", f"memory={memory}")
         for kernel, memory in itertools.product(("vector", "plain"), ("dynamic", "static"))]
PAPER = {"all": "28 %", "pa,ma": "19 %", "lpa,ma": "11.2 %", "lpa,pa": "slight"}

Options = Sequence[Word]


@dataclass
class Saving:
    """Of one way to run, against the baseline's run in the same round."""
    seconds: float  # the median, as is the next
    percent: float
    doubt: float  # half the width of its 90 % confidence interval

    def __str__(self) -> str:
        return f"{self.percent:.1f} ± {self.doubt:.1f} %"


def compare(times: Sequence[float], baselines: Sequence[float]) -> Saving:
    savings = sorted(100 * (1 - time / baseline) for time, baseline in zip(times, baselines))
    # The number of samples below the true median is binomial.
    edge = max(0, round(len(savings) / 2 - 0.82 * math.sqrt(len(savings)) - 0.5))
    return Saving(statistics.median(times), statistics.median(savings), (savings[-1 - edge] - savings[edge]) / 2)


class Rig:
    """Slaves that take the first two cores in turn, and competing work."""

    def __init__(self, pool: Pool, slaves: int, slots: int) -> None:
        self.pool, self.ranks = pool, slaves * slots
        self.cores = sorted(os.sched_getaffinity(0))[:2]
        self.checksums: dict[tuple[int, int], str] = {}
        if len(self.cores) < 2:
            raise Failure("this needs two cores")
        for number in range(slaves):
            pool.start("taskset", "-c", self.cores[number % 2], pool.build / "bin/deskgrid-slave",
                       "--state", pool.folder / f"slave{number}", "--name", f"slave{number}",
                       "--join", pool.deskgrid("invite", "slave"), "--dedicated", "--slots", slots)
        wait_until("the slaves have joined", lambda: len(pool.listing("slaves")) == slaves)

    @contextmanager
    def hogs(self) -> Iterator[list[subprocess.Popen[str]]]:
        """On the second core. Each has a session, since Linux shares a core out among those."""
        hogs = [self.pool.start("taskset", "-c", self.cores[1], "sh", "-c", "while :; do :; done")
                for _ in range(HOGS)]
        try:
            yield hogs
        finally:
            for hog in hogs:
                hog.kill()

    def command(self, size: int, iterations: int, options: Options) -> list[Word]:
        return ["-n", self.ranks, self.pool.build / "examples/jacobi", "--size", size,
                "--iterations", iterations, *options]

    def seconds(self, size: int, iterations: int, options: Options) -> float:
        words = self.pool.deskgrid("run", *self.command(size, iterations, options)).split()
        if self.checksums.setdefault((size, iterations), words[3]) != words[3]:
            raise Failure(f"the checksum differs with {options}")
        return float(words[1])

    def savings(self, rounds: int, size: int, iterations: int, *runs: Options) -> list[Saving]:
        """Against the first. The runs take turns, since this machine's speed may drift."""
        times: list[list[float]] = [[] for _ in runs]
        for turn in range(rounds):
            for index in range(len(runs))[::-1 if turn % 2 else 1]:
                times[index].append(self.seconds(size, iterations, runs[index]))
        return [compare(column, times[0]) for column in times]

    def best_fixed(self, rounds: int, size: int, iterations: int, *common: Word) -> Options:
        runs = [(*common, *fixed) for fixed in FIXED]
        percents = [saving.percent for saving in self.savings(rounds, size, iterations, *runs)]
        return runs[percents.index(max(percents))]


def slowed(rig: Rig, plots: Path | None) -> Iterator[Row]:
    gains: dict[str, list[float]] = {"measured rates": [], "the paper's rule": []}
    lengths = {200: 9, 1000: 3}  # and their rounds
    with rig.hogs():
        fixed = rig.best_fixed(3, SIZE, 100)
        for iterations, rounds in lengths.items():
            baseline, tuned, by_rule = rig.savings(rounds, SIZE, iterations, fixed, (), ("--tune", "rows=paper"))
            gains["measured rates"].append(tuned.percent)
            gains["the paper's rule"].append(by_rule.percent)
            yield Row(f"One slave slowed, {iterations} iterations",
                      f"{baseline.seconds:.3f} s fixed, {tuned.seconds:.3f} s tuned, "
                      f"{by_rule.seconds:.3f} s by the paper's rule",
                      tuned.percent, " % less", 40, is_floor=True, doubt=tuned.doubt)
    if plots:
        bar_chart(plots / "agents-slowed.svg", "Time saved with one of two slaves slowed, in %",
                  [f"{iterations} iterations" for iterations in lengths], gains)


def follow_once(rig: Rig) -> list[tuple[int, int]]:
    """The rows of the slave that the load moves to, from each iteration on."""
    pool = rig.pool
    with rig.hogs() as hogs:
        run = pool.start(pool.build / "bin/deskgrid", "run",
                         *rig.command(SIZE, 2 * MOVE_AT, ("--progress", MOVE_AT)))
        assert run.stdout
        run.stdout.readline()
        for hog in hogs:
            os.sched_setaffinity(hog.pid, {rig.cores[0]})
        if run.wait() != 0:
            raise Failure("jacobi has failed")
    profile: Any = pool.listing("tune", pool.listing("jobs")[-1]["id"])
    rank = [each["slave"] for each in profile["ranks"]].index("slave0")
    return [(0, SIZE // 2)] + [(each["iteration"], int(each["to"].split(",")[rank]))
                               for each in profile["decisions"] if each["name"] == "rows"]


def moved(rig: Rig, plots: Path | None) -> Iterator[Row]:
    def delay(steps: list[tuple[int, int]]) -> int:
        return min((iteration - MOVE_AT for iteration, rows in steps
                    if iteration > MOVE_AT and rows < 0.4 * SIZE), default=MOVE_AT)

    runs = sorted((follow_once(rig) for _ in range(5)), key=delay)
    yield Row("The load moves, and the split follows", f"after {', '.join(str(delay(run)) for run in runs)}",
              delay(runs[2]), " iterations", 30)
    if plots:
        step_chart(plots / "agents-moved.svg", "Rows of the slave that the load moves to, by iteration",
                   runs[2], (2 * MOVE_AT, SIZE), MOVE_AT)


def even(rig: Rig, _plots: Path | None) -> Iterator[Row]:
    fixed = rig.best_fixed(7, SIZE, 200)
    for iterations, rounds in ((200, 61), (1000, 11)):
        baseline, tuned = rig.savings(rounds, SIZE, iterations, fixed, ())
        yield Row(f"Even load, {iterations} iterations", f"{baseline.seconds:.3f} s fixed, {tuned.seconds:.3f} s tuned",
                  -tuned.percent, " % more", 2, doubt=tuned.doubt)


def paper(rig: Rig, plots: Path | None) -> None:
    rounds_by_size = {256: 7, 512: 5, 1024: 3, 2048: 2}
    gains: dict[str, list[float]] = {levels: [] for levels in PAPER}
    print(f"\n| Size | No agents | {' | '.join(PAPER)} |\n|---|---|{'---|' * len(PAPER)}")
    for size, rounds in rounds_by_size.items():
        baseline, *tuned = rig.savings(rounds, size, 200, rig.best_fixed(1, size, 20, "--collect"),
                                       *(("--collect", "--agents", levels) for levels in PAPER))
        for levels, saving in zip(PAPER, tuned):
            gains[levels].append(saving.percent)
        print(f"| {size} | {baseline.seconds:.3f} s | {' | '.join(map(str, tuned))} |", flush=True)
    print(f"| The paper | | {' | '.join(PAPER.values())} |")
    if plots:
        bar_chart(plots / "agents-paper.svg", "Time saved in the paper's experiment, in %, by size",
                  [str(size) for size in rounds_by_size], gains)


ON_TWO_SLAVES = {"slowed": slowed, "moved": moved, "even": even}


def measure(bench: Bench, options: argparse.Namespace) -> None:
    if experiments := [run for name, run in ON_TWO_SLAVES.items() if name in options.wanted]:
        print("| Experiment | Medians | Result | Target | Met |\n|---|---|---|---|---|")
        with bench.pool() as pool:
            rig = Rig(pool, slaves=2, slots=1)
            for row in itertools.chain(*(run(rig, options.plots) for run in experiments)):
                print(row, flush=True)
    if "paper" in options.wanted:
        with bench.pool() as pool:
            paper(Rig(pool, slaves=8, slots=2), options.plots)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/agents", description=__doc__)
    parser.add_argument("--plots", type=Path, metavar="DIR", help="write SVG files there, as in docs/plots")
    run_bench(parser, "experiment", [*ON_TWO_SLAVES, "paper"], measure)
