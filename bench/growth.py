"""Runs each case at a usual size and at ten times that, each time in a new pool on this machine.
Prints a Markdown table of CPU time and peak memory, and fails if either grows faster than the work.
"""

from __future__ import annotations

import argparse
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from lab import Failure, Word
from loopback import MB, Bench, Pool, cpu_seconds, memory_mb, run_bench

FACTOR = 10
# Beyond FACTOR, for caches that the larger case outgrows. A square law would give 100.
TOLERATED = 15
SHORTEST_S = 0.02  # less than this is noise


@dataclass
class Cost:
    seconds: float = 0
    mb: float = 0


class Trial:
    """A pool, and what its programs have used since the case began in earnest."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.work = pool.folder / "work"
        self.work.mkdir()
        self.daemons = {"master": pool.master.pid}
        self.begin()

    def begin(self) -> None:
        self.client = Cost()
        self.before = {name: cpu_seconds(pid) for name, pid in self.daemons.items()}

    def add_slave(self, slots: int = 2) -> None:
        self.daemons["slave"] = self.pool.add_slave("--dedicated", "--slots", slots)
        self.begin()

    def deskgrid(self, *words: Word) -> None:
        """`time` starts it, since a child of this process would inherit its peak memory."""
        figures = self.work / ".figures"
        command = ["time", "-f", "%M", "-o", figures, self.pool.build / "bin/deskgrid", *words]
        child = subprocess.Popen(list(map(str, command)), cwd=self.work, stdin=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert child.stderr
        with child.stderr:
            complaints = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise Failure(f"deskgrid {words[0]} has failed: {complaints}")
        self.client.seconds += usage.ru_utime + usage.ru_stime
        self.client.mb = max(self.client.mb, int(figures.read_text()) * 1024 / MB)

    def submit_many(self, jobs: list[str]) -> None:
        program = self.pool.build / "tests/limits/submit-many"
        subprocess.run(program, input="\n".join(jobs), text=True, check=True, cwd=self.work)

    def costs(self) -> dict[str, Cost]:
        costs = {name: Cost(cpu_seconds(pid) - self.before[name], memory_mb(pid, "status", "VmHWM"))
                 for name, pid in self.daemons.items()}
        return costs | ({"client": self.client} if self.client.mb else {})


def job(inside: str = "", attributes: str = "") -> str:
    return f'<job {attributes}><command program="true"/>{inside}</job>'


def slaves(trial: Trial, count: int) -> None:
    trial.pool.add_stand_ins(count)
    trial.begin()
    trial.pool.run_array(10 * count, "sleep", 100)
    trial.deskgrid("slaves")


def queued(trial: Trial, count: int) -> None:
    trial.submit_many([job()] * (count // 2))
    trial.submit_many([job(attributes='priority="1"')] * (count // 2))
    trial.daemons["slave"] = trial.pool.add_slave("--dedicated", "--slots", 2)
    trial.before["slave"] = 0
    trial.deskgrid("wait", count // 2, count)


def chained(trial: Trial, count: int) -> None:
    trial.submit_many([job()] + [job(f'<after job="{number}"/>') for number in range(1, count)])
    trial.pool.add_stand_ins(1)
    trial.pool.deskgrid("wait", count)


def unfit(trial: Trial, count: int) -> None:
    trial.pool.add_stand_ins(100)
    trial.begin()
    trial.submit_many([job("<needs><label>gpu</label></needs>"), job('<mpi ranks="200"/>')]
                      * (count // 2))
    trial.pool.run_array(100, "true")


def history(trial: Trial, count: int) -> None:
    trial.submit_many([job()] * count)
    trial.pool.deskgrid("cancel", *range(1, count + 1))
    trial.begin()
    for _ in range(3):
        trial.deskgrid("jobs")
        trial.deskgrid("status", 1)
    trial.deskgrid("remove", "--ended")


def tasks(trial: Trial, count: int) -> None:
    trial.add_slave()
    trial.deskgrid("submit", "--array", f"1-{count}", "--library",
                   trial.pool.build / "bench/libempty-task.so")
    for command in "wait", "status", "tasks", "logs", "fetch":
        trial.deskgrid(command, 1)


def ranks(trial: Trial, count: int) -> None:
    trial.add_slave(slots=count)
    trial.deskgrid("run", "-n", count, trial.pool.build / "tests/system/rank", "hello")


def there_and_back(trial: Trial) -> None:
    trial.add_slave()
    trial.deskgrid("submit", "--input", "in", "--output", "out", "mv", "in", "out")
    trial.deskgrid("wait", 1)
    trial.deskgrid("fetch", 1)


def large_file(trial: Trial, mb: int) -> None:
    with (trial.work / "in").open("wb") as file:
        for _ in range(mb):
            file.write(os.urandom(int(MB)))
    there_and_back(trial)


def many_files(trial: Trial, count: int) -> None:
    (trial.work / "in").mkdir()
    for number in range(count):
        (trial.work / f"in/{number}").write_text(str(number))
    there_and_back(trial)


def log(trial: Trial, mb: int) -> None:
    trial.add_slave()
    trial.deskgrid("submit", "head", "-c", int(mb * MB), "/dev/urandom")
    trial.deskgrid("wait", 1)
    trial.deskgrid("logs", 1)


def arguments(trial: Trial, count: int) -> None:
    trial.add_slave()
    trial.deskgrid("run", "true", *range(count))


CASES: dict[str, tuple[Callable[[Trial, int], None], int, str]] = {
    "slaves": (slaves, 100, "stand-in slaves, with ten tasks each"),
    "queued": (queued, 500, "jobs of two priorities, queued and then run"),
    "chained": (chained, 1000, "jobs, each after the one before"),
    "unfit": (unfit, 1000, "jobs that fit none of 100 idle slaves"),
    "history": (history, 1000, "ended jobs, listed and removed"),
    "tasks": (tasks, 50_000, "empty tasks, run and listed"),
    "ranks": (ranks, 25, "ranks on one slave"),
    "file": (large_file, 20, "MB in one file, there and back"),
    "files": (many_files, 500, "files, there and back"),
    "log": (log, 20, "MB of binary log, stored and read"),
    "arguments": (arguments, 10_000, "arguments"),
}


def measure(bench: Bench, case: Callable[[Trial, int], None], size: int) -> dict[str, Cost]:
    with bench.pool() as pool:
        trial = Trial(pool)
        case(trial, size)
        return trial.costs()


def growth(small: Cost, large: Cost) -> float:
    return max(large.seconds / max(small.seconds, SHORTEST_S), large.mb / small.mb)


def report(bench: Bench, name: str) -> bool:
    """Prints the case's row, and returns whether it is linear."""
    case, size, what = CASES[name]
    small, large = measure(bench, case, size), measure(bench, case, FACTOR * size)
    cells = [f"{small[who].seconds:.2f}, {large[who].seconds:.2f} s; "
             f"{small[who].mb:.0f}, {large[who].mb:.0f} MB" if who in small else ""
             for who in ("master", "slave", "client")]
    worst = max(growth(small[who], large[who]) for who in small)
    print(f"| {size:,} and {FACTOR * size:,} {what} | {' | '.join(cells)} | {worst:.1f}x |",
          flush=True)
    return worst <= TOLERATED


def report_all(bench: Bench, options: argparse.Namespace) -> None:
    print("| Case | Master | Slave | Client | Largest growth |\n|---|---|---|---|---|", flush=True)
    if steep := [name for name in options.wanted if not report(bench, name)]:
        raise Failure(f"these grow more than {TOLERATED} times: {', '.join(steep)}")


if __name__ == "__main__":
    run_bench(argparse.ArgumentParser(prog="bench/growth", description=__doc__), "case", CASES, report_all)
