"""Measures how fast and how cheaply a pool on this machine runs tasks, with its state on a disk and
its sandbox on. Each ratio is to a peer that takes turns with it. Prints a Markdown table."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab import START_SECONDS, Failure, Word, call, clean_up_on_signals

JOB_SECONDS = 600
IDLE_SECONDS = 15
MB = 1e6


@dataclass(frozen=True)
class Row:
    test: str
    figures: str
    value: float
    unit: str
    target: float
    is_floor: bool = False
    doubt: float | None = None

    def __str__(self) -> str:
        is_met = self.value >= self.target if self.is_floor else self.value <= self.target
        bound = f"at {'least' if self.is_floor else 'most'} {self.target:g}{self.unit}"
        doubt = "" if self.doubt is None else f" ± {self.doubt:.1f}"
        return (f"| {self.test} | {self.figures} | {self.value:.3g}{doubt}{self.unit} | {bound} "
                f"| {'yes' if is_met else '**no**'} |")


def cpu_seconds(pid: int) -> float:
    """Of all its threads, past and present."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise Failure(f"process {pid} has ended")
    return time.clock_gettime(clock.value)


def idle_percent(pid: int) -> float:
    before = cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(pid) - before) / IDLE_SECONDS * 100


def memory_mb(pid: int, file: str, *keys: str) -> float:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(keys)) * 1024 / MB


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples)]


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting until {what}")
        time.sleep(0.02)


class Pool:
    """A master on loopback, and whatever is started beside it."""

    def __init__(self, build: Path, folder: Path) -> None:
        self.build, self.folder = build, folder
        self.processes: list[subprocess.Popen[str]] = []
        self.log = folder / "log"
        os.environ["DESKGRID_CONFIG_DIR"] = "/nonexistent"
        os.environ["DESKGRID_HOME"] = str(folder / "master/admin")
        self.master = self.start(build / "bin/deskgrid-master", "--state", folder / "master",
                                 "--listen", "127.0.0.1:0")

    def start(self, *words: Word) -> subprocess.Popen[str]:
        with self.log.open("a") as log:
            self.processes.append(subprocess.Popen(
                list(map(str, words)), text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                stderr=log, start_new_session=True))
        return self.processes[-1]

    def deskgrid(self, *words: Word) -> str:
        return call(self.build / "bin/deskgrid", *words, timeout=JOB_SECONDS).strip()

    def listing(self, *words: Word) -> Any:
        return json.loads(self.deskgrid(*words, "--json"))

    def add_slave(self, *options: Word) -> int:
        slave = self.start(self.build / "bin/deskgrid-slave", "--state", self.folder / "slave",
                           "--join", self.deskgrid("invite", "slave"), *options)
        wait_until("the slave has joined", lambda: self.listing("slaves"))
        print(f"the sandbox is: {self.listing('slaves')[0]['sandbox']}", file=sys.stderr)
        return slave.pid

    def add_stand_ins(self, count: int) -> None:
        crowd = self.start(self.build / "bench/stand-ins", count)
        assert crowd.stdin and crowd.stdout
        print(self.deskgrid("invite", "slave", "--uses", count), file=crowd.stdin, flush=True)
        if not crowd.stdout.readline():
            raise Failure("the stand-ins have failed")

    def run_array(self, tasks: int, *command: Word) -> None:
        self.deskgrid("wait", self.deskgrid("submit", "--array", f"1-{tasks}", *command))

    def rate(self, tasks: int, *command: Word) -> float:
        return tasks / seconds(lambda: self.run_array(tasks, *command))

    def master_us_per_task(self, tasks: int, *command: Word) -> float:
        before = cpu_seconds(self.master.pid)
        self.run_array(tasks, *command)
        return (cpu_seconds(self.master.pid) - before) / tasks * 1e6


@dataclass(frozen=True)
class Bench:
    build: Path
    state: Path

    @contextmanager
    def pool(self) -> Iterator[Pool]:
        pool = Pool(self.build, Path(tempfile.mkdtemp(prefix="dispatch-", dir=self.state)))
        try:
            wait_until("the master listens", lambda: "listening" in pool.log.read_text())
            yield pool
        except Failure as failure:
            raise Failure(f"{failure}\n{pool.log.read_text()[-2000:]}") from None
        finally:
            for process in reversed(pool.processes):
                process.terminate()
                process.communicate()
            shutil.rmtree(pool.folder, ignore_errors=True)

    @property
    def empty_task(self) -> tuple[Word, ...]:
        return "--library", self.build / "bench/libempty-task.so"


def rates(bench: Bench) -> Iterator[Row]:
    with bench.pool() as pool:
        pool.add_slave("--dedicated", "--slots", 2)
        xargs, programs, units = medians(
            5, lambda: 2000 / seconds(lambda: call("sh", "-c", "seq 2000 | xargs -P2 -n1 true")),
            lambda: pool.rate(2000, "true"), lambda: pool.rate(100_000, *bench.empty_task))
    peer = f"xargs -P2 -n1: {xargs:,.0f}/s"
    yield Row("2,000 `true` tasks, two slots", f"{programs:,.0f}/s; {peer}", programs / xargs, "x",
              0.6, is_floor=True)
    yield Row("100,000 empty library tasks", f"{units:,.0f}/s; {peer}", units / xargs, "x", 15,
              is_floor=True)


def one_task(bench: Bench) -> Iterator[Row]:
    with bench.pool() as pool:
        pool.add_slave("--dedicated", "--slots", 2)
        peer, own = medians(21, lambda: seconds(lambda: call("parallel", "true", ":::", 1)),
                            lambda: seconds(lambda: pool.deskgrid("run", "true")))
    yield Row("one task, `run` to exit", f"{own * 1e3:.1f} ms; GNU parallel: {peer * 1e3:.1f} ms",
              own / peer, "x", 0.25)


def million(bench: Bench) -> Iterator[Row]:
    def acceptance(tasks: int) -> float:
        start = time.perf_counter()
        job = pool.deskgrid("submit", "--array", f"1-{tasks}", "true")
        taken = time.perf_counter() - start
        pool.deskgrid("cancel", job)
        return taken

    with bench.pool() as pool:
        few, many = medians(21, lambda: acceptance(10), lambda: acceptance(1_000_000))
        yield Row("an array of a million: accepted",
                  f"{many * 1e3:.1f} ms; one of ten: {few * 1e3:.1f} ms", many / few, "x", 1.2)
        pool.add_slave("--dedicated", "--slots", 2)
        rate = pool.rate(1_000_000, *bench.empty_task)
        yield Row("the same, run to its end: the master's peak memory", f"at {rate:,.0f} tasks/s",
                  memory_mb(pool.master.pid, "status", "VmHWM"), " MB", 100)


def crowd(bench: Bench) -> Iterator[Row]:
    """With the same tasks for each slave, and with the same tasks in all."""
    costs = []
    for count in 10, 1000:
        with bench.pool() as pool:
            pool.add_stand_ins(count)
            if count == 1000:
                yield Row("1,000 slaves: the idle master",
                          f"{memory_mb(pool.master.pid, 'status', 'VmRSS'):.0f} MB",
                          idle_percent(pool.master.pid), " % of a core", 10)
            costs.append((pool.master_us_per_task(30 * count, "sleep", 200),
                          pool.master_us_per_task(300_000, "true")))
    for kind, few, many in zip(("30 tasks of 0.2 s for each", "300,000 tasks of no length"), *costs):
        yield Row(f"1,000 slaves: the master's CPU time a task, {kind}",
                  f"{many:.1f} us; with 10 slaves: {few:.1f} us", many / few, "x", 2)


def idle_slave(bench: Bench) -> Iterator[Row]:
    with bench.pool() as pool:
        slave = pool.add_slave()
        yield Row("an idle slave: CPU time", f"over {IDLE_SECONDS} s", idle_percent(slave),
                  " % of a core", 0.1)
        yield Row("an idle slave: private memory", "clean pages too",
                  memory_mb(slave, "smaps_rollup", "Private_"), " MB", 5)


def owner(bench: Bench) -> Iterator[Row]:
    """The slave is told that the owner is away, so only its priority protects them."""
    def owners_program() -> float:
        return seconds(lambda: call("awk", "BEGIN { for (i = 0; i < 2e7; i++) s += i }"))

    def beside_tasks() -> float:
        job = pool.deskgrid("submit", "--array", f"1-{cores}", "sh", "-c", "echo x; while :; do :; done")
        wait_until("every slot is busy", lambda: pool.deskgrid("logs", job).count("x") == cores)
        taken = owners_program()
        pool.deskgrid("cancel", job)
        wait_until("the slave is idle", lambda: pool.listing("slaves")[0]["state"] == "idle")
        return taken

    cores = len(os.sched_getaffinity(0))
    with bench.pool() as pool:
        pool.add_slave("--idle-command", "true", "--slots", cores)
        alone, beside = medians(7, owners_program, beside_tasks)
    yield Row("the speed of an owner's program, with all slots busy",
              f"{beside:.2f} s; alone: {alone:.2f} s", alone / beside, "x", 0.97, is_floor=True)


SUITES = {"rates": rates, "one-task": one_task, "million": million, "crowd": crowd,
          "idle-slave": idle_slave, "owner": owner}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/dispatch", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=list(SUITES),
                        help=f"by default all: {', '.join(SUITES)}")
    parser.add_argument("--state", type=Path, default=Path("/var/tmp"), metavar="FOLDER",
                        help="where the pools keep their state (default: %(default)s)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite '{name}': see --help")
    if call("stat", "--file-system", "--format=%T", arguments.state).strip() in ("tmpfs", "ramfs"):
        parser.error(f"{arguments.state} is in memory: give --state a folder on a disk")

    clean_up_on_signals()
    bench = Bench(arguments.build.resolve(), arguments.state)
    print("| Test | Figures | Result | Target | Met |\n|---|---|---|---|---|", flush=True)
    for name in arguments.suites:
        for row in SUITES[name](bench):
            print(row, flush=True)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"bench/dispatch: {failure}")
