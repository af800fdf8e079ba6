"""Measures how fast and how cheaply a pool on this machine runs tasks, with its state on a disk and
its sandbox on. Each ratio is to a peer that takes turns with it. Prints a Markdown table."""

from __future__ import annotations

import argparse
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterator

from lab import Failure, call
from loopback import Bench, Row, cpu_seconds, memory_mb, run_bench, seconds, wait_until

IDLE_SECONDS = 15


def idle_percent(pid: int) -> float:
    before = cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(pid) - before) / IDLE_SECONDS * 100


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    samples = [[take() for take in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples)]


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


def childrens_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def owner(bench: Bench) -> Iterator[Row]:
    """The slave is told that the owner is away, so only its priority protects them. Cores that share
    hardware slow the owner's program even while it has one, so its share of the time is shown too."""
    def owners_program() -> float:
        return seconds(lambda: call("awk", "BEGIN { for (i = 0; i < 2e7; i++) s += i }"))

    def beside_tasks() -> float:
        job = pool.deskgrid("submit", "--array", f"1-{cores}", "sh", "-c", "echo x; while :; do :; done")
        wait_until("every slot is busy", lambda: pool.deskgrid("logs", job).count("x") == cores)
        before = childrens_cpu_seconds()
        taken = owners_program()
        shares.append((childrens_cpu_seconds() - before) / taken)
        pool.deskgrid("cancel", job)
        wait_until("the slave is idle", lambda: pool.listing("slaves")[0]["state"] == "idle")
        return taken

    shares: list[float] = []
    cores = len(os.sched_getaffinity(0))
    with bench.pool() as pool:
        pool.add_slave("--idle-command", "true", "--slots", cores)
        alone, beside = medians(7, owners_program, beside_tasks)
    yield Row("the speed of an owner's program, with all slots busy",
              f"{beside:.2f} s, {statistics.median(shares):.0%} of it on a core; alone: {alone:.2f} s",
              alone / beside, "x", 0.97, is_floor=True)


SUITES = {"rates": rates, "one-task": one_task, "million": million, "crowd": crowd,
          "idle-slave": idle_slave, "owner": owner}


def measure(bench: Bench, options: argparse.Namespace) -> None:
    if call("stat", "--file-system", "--format=%T", bench.state).strip() in ("tmpfs", "ramfs"):
        raise Failure(f"{bench.state} is in memory: give --state a folder on a disk")
    print("| Test | Figures | Result | Target | Met |\n|---|---|---|---|---|", flush=True)
    for name in options.wanted:
        for row in SUITES[name](bench):
            print(row, flush=True)


if __name__ == "__main__":
    run_bench(argparse.ArgumentParser(prog="bench/dispatch", description=__doc__), "suite", SUITES, measure)
