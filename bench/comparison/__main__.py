"""Runs deskgrid, MPICH and Open MPI in turn on emulated networks, and prints a Markdown table.
Exits 1 if a run failed; a missed target only shows in the table. bench/README.md has the method."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from fnmatch import fnmatch
from multiprocessing.pool import ThreadPool
from pathlib import Path

from lab import Failure, clean_up_on_signals

from .loss_plots import plot_losses
from .measure import Bench
from .results import Results
from .rows import RAW_SEAL, ROWS, Row, Runner, Test
from .table import MIN_SAMPLES, table

IMPLEMENTATIONS = ("deskgrid", "mpich", "openmpi")
Run = tuple[Test, Runner]


def matches(row: Row, pattern: str) -> bool:
    return row.suite == pattern or fnmatch(row.name, pattern)


def parse_arguments() -> argparse.Namespace:
    suites = ", ".join(dict.fromkeys(row.suite for row in ROWS))
    parser = argparse.ArgumentParser(prog="bench/compare", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROWS", default=["*"],
        help=f"a suite ({suites}), a row, or a pattern such as 'bulk/wan*'; by default all")
    add("--list", action="store_true", help="list the rows")
    add("--only", action="append", choices=IMPLEMENTATIONS, help="run just this; may be repeated")
    add("--rounds", type=int, help="by default 5, and 1 on shaped links")
    add("--seconds", type=float, help="for each run; by default from 1 to 8")
    add("--samples", type=int, default=MIN_SAMPLES,
        help="for times on lossy links; by default %(default)s")
    add("--results", type=Path, metavar="FOLDER",
        help="where raw results go; those in it that are not run again stay in the table")
    add("--print", action="store_true", help="run nothing, and print the table of --results")
    add("--plots", type=Path, metavar="FOLDER", help="write SVG files of the suite 'loss' there")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)

    arguments = parser.parse_intermixed_args()
    for pattern in arguments.rows:
        if not any(matches(row, pattern) for row in ROWS):
            parser.error(f"no suite or row matches '{pattern}': see --list")
    for option in "rounds", "seconds", "samples":
        if (value := getattr(arguments, option)) is not None and not value > 0:
            parser.error(f"--{option} must be more than 0")
    if arguments.print and not (arguments.results and arguments.results.is_dir()):
        parser.error("--print needs --results, with the folder of an earlier run")
    return arguments


def batches(runs: Sequence[Run]) -> list[tuple[list[Run], int]]:
    """Groups runs by how many may go side by side. A peer's two ranks spin on two cores."""
    cores = len(os.sched_getaffinity(0))
    waiting = [run for run in runs if run[0].latency_bound]
    return [
        ([run for run in runs if run not in waiting], 1),
        ([run for run in waiting if run[1].implementation == "deskgrid"], 4 * cores),
        ([run for run in waiting if run[1].implementation != "deskgrid"], max(1, cores // 2)),
    ]


def run_all(bench: Bench, results: Results, runs: Sequence[Run], rounds: int | None) -> bool:
    def run_one(test: Test, runner: Runner) -> bool:
        result = bench.measure(test, runner)
        results.add(test, runner, result)
        summary = "; ".join(line for line in result.output if line.startswith(test.case))
        print(f"{test.name} {runner.name}: "
              + (f"FAILED: {result.problem}\n{result.logs}" if result.problem else f"{summary}\n"),
              end="", file=sys.stderr)
        return not result.problem

    for needed in {(runner.implementation, test.program)
                   for test, runner in runs if runner != RAW_SEAL}:
        bench.compile(*needed)
    for run in runs:
        results.forget(*run)

    outcomes = []
    wanted = {run: rounds or run[0].rounds for run in runs}
    for done in range(max(wanted.values(), default=0)):
        for batch, width in batches([run for run in runs if done < wanted[run]]):
            with ThreadPool(width) as threads:
                outcomes += threads.starmap(run_one, batch, chunksize=1)
    return all(outcomes)


def plan_runs(rows: Sequence[Row], implementations: Sequence[str]) -> list[Run]:
    """Each run once, and those of one test next to each other."""
    tests = [row.test for row in rows]
    runs = dict.fromkeys((row.test, runner) for row in rows for runner in (row.subject, *row.rivals)
                         if runner.implementation in implementations)
    return sorted(runs, key=lambda run: tests.index(run[0]))


def main() -> int:
    arguments = parse_arguments()
    rows = [row for row in ROWS if any(matches(row, pattern) for pattern in arguments.rows)]
    if arguments.list:
        print(*(row.name for row in rows), sep="\n")
        return 0

    build = arguments.build.resolve()
    results = Results(arguments.results or build / "bench/results" / time.strftime("%F-%H%M%S"))
    succeeded = True
    if not arguments.print:
        clean_up_on_signals()
        print(f"Raw results go to {results.folder}", file=sys.stderr)
        succeeded = run_all(Bench(build, arguments.seconds, arguments.samples), results,
                            plan_runs(rows, arguments.only or IMPLEMENTATIONS), arguments.rounds)
    print(table(results, rows))
    if arguments.plots:
        plot_losses(results, arguments.plots)
    return 0 if succeeded else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"bench/compare: {failure}")
