"""Pools on loopback, and what the benchmarks that use them share. Needs no root."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab import START_SECONDS, Failure, Word, call, clean_up_on_signals

JOB_SECONDS = 600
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


def memory_mb(pid: int, file: str, *keys: str) -> float:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(keys)) * 1024 / MB


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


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
        pool = Pool(self.build, Path(tempfile.mkdtemp(prefix="deskgrid-bench-", dir=self.state)))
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


def run_bench(parser: argparse.ArgumentParser, kind: str, names: Collection[str],
              measure: Callable[[Bench, argparse.Namespace], None]) -> None:
    """The main program of a benchmark. `measure` finds the names that were asked for in `wanted`."""
    parser.add_argument("wanted", nargs="*", metavar=kind.upper(), default=list(names),
                        help=f"by default all: {', '.join(names)}")
    parser.add_argument("--state", type=Path, default=Path("/var/tmp"), metavar="FOLDER",
                        help="where the pools keep their state (default: %(default)s)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    for name in set(options.wanted) - set(names):
        parser.error(f"there is no {kind} '{name}': see --help")
    if not options.state.is_dir():
        parser.error(f"{options.state} is no folder")

    clean_up_on_signals()
    try:
        measure(Bench(options.build.resolve(), options.state), options)
    except Failure as failure:
        sys.exit(f"{parser.prog}: {failure}")
