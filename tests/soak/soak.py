"""Two users keep a pool busy with MPI jobs and task arrays, while faults strike it in a seeded
order. No result may be lost, doubled or wrong, no job may fail or hang, nothing may be left
behind, and the daemons' memory and descriptors must stay flat. Needs root."""

import argparse
import itertools
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "netlab"))

from desktops import wait_until
from faults import Faults
from grid import Grid, keep_mounts_private
from jobs import KINDS
from lab import Failure, Lab, clean_up_on_signals
from schedule import HOSTS, Fault, make_schedule, name_of
from trial import expect
from user import User
from vitals import Vitals

# Each lane has one job at a time, of these kinds in turn.
LANES = (
    ("ann", ("array", "library", "cancelled")),
    ("ann", ("run", "mpi")),
    ("bob", ("library", "array", "run")),
    ("bob", ("mpi", "run")),
)


class Soak:
    def __init__(self, grid: Grid, seed: int, seconds: float) -> None:
        self.grid, self.seed, self.seconds = grid, seed, seconds
        self.schedule = make_schedule(seed, seconds)
        self.faults, self.vitals = Faults(grid), Vitals(grid)
        self.started_at = time.monotonic()
        self.is_over = threading.Event()
        self.lanes: list[Future[list[tuple[str, float, Counter[str]]]]] = []

    def say(self, text: str) -> None:
        minutes, seconds = divmod(time.monotonic() - self.started_at, 60)
        line = f"{time.strftime('%T')} {minutes:3.0f}:{seconds:04.1f} {text}\n"
        print(line.partition(" ")[2], end="", flush=True)
        with (self.grid.lab.folder / "schedule").open("a") as record:
            record.write(line)

    def work(self, lane: int) -> list[tuple[str, float, Counter[str]]]:
        """Returns the kind, the seconds and the tally of each job."""
        user, kinds = LANES[lane]
        done = []
        for number, kind in enumerate(itertools.cycle(kinds)):
            if self.is_over.is_set():
                break
            name, started_at = f"{user}-{kind}-{lane}-{number}", time.monotonic()
            folder = self.grid.lab.folder / "jobs" / name
            folder.mkdir(parents=True)
            job = KINDS[kind](User(user, self.faults, folder), random.Random(f"{self.seed} {name}"))
            try:
                job.go()
                job.clear_away()
            except Failure as failure:
                raise Failure(f"job {name}: {failure}") from None
            shutil.rmtree(folder)
            done.append((kind, time.monotonic() - started_at, job.tally))
        return done

    def watch(self, pause_s: float) -> None:
        self.grid.expect_alive()
        self.vitals.sample()
        for lane in self.lanes:
            if lane.done():
                lane.result()
        time.sleep(pause_s)

    def watch_until(self, at_s: float) -> None:
        while (left_s := self.started_at + at_s - time.monotonic()) > 0:
            self.watch(min(left_s, 1))

    def follow_schedule(self) -> None:
        events: list[tuple[float, bool, Fault]] = [
            (fault.end_s if is_end else fault.start_s, is_end, fault)
            for fault in self.schedule for is_end in (False, True)]
        for at_s, is_end, fault in sorted(events, key=lambda event: event[:2]):
            self.watch_until(at_s)
            if is_end:
                self.faults.end(fault)
            else:
                self.say(str(fault))
                self.faults.begin(fault)
        self.watch_until(self.seconds)

    def go(self) -> Iterator[str]:
        """Gives the lines of the summary as they prove true."""
        threads = ThreadPoolExecutor(len(LANES))
        self.lanes = [threads.submit(self.work, lane) for lane in range(len(LANES))]
        try:
            self.follow_schedule()
        finally:
            self.is_over.set()
        self.say("no more faults; the last jobs finish")
        while not all(lane.done() for lane in self.lanes):
            self.watch(0.5)
        summary = self.summary()
        self.say("all jobs have ended; the pool clears up")
        wait_until("all slaves are idle", self.grid.is_idle)
        self.expect_no_jobs()
        yield from summary
        self.vitals.expect_tidy()
        yield "left behind: no process, file or descriptor"
        yield from self.vitals.expect_flat()

    def expect_no_jobs(self) -> None:
        """A try whose answer was lost may have reached the master after its user looked."""
        wait_until("all jobs have ended", lambda: all(
            job["state"] not in ("queued", "running") for job in self.grid.listing("jobs")))
        self.grid.admin("remove", "--ended")
        expect(not self.grid.listing("jobs"), "some jobs cannot be removed")

    def summary(self) -> list[str]:
        def listed(counts: Counter[str]) -> str:
            return ", ".join(f"{number} {name}" for name, number in counts.items() if number)

        kinds, seconds, tallies = zip(*(job for lane in self.lanes for job in lane.result()))
        return [f"{len(self.schedule)} faults: {listed(Counter(each.name for each in self.schedule))}",
                f"{len(kinds)} jobs, the longest of {max(seconds):.0f} s: {listed(Counter(kinds))}",
                f"all right: {listed(sum(tallies, Counter()))}"]


def keep_evidence(grid: Grid) -> Path:
    """The logs, the folders of the jobs under way, the daemons' disks, and the master's view."""
    folder = Path(tempfile.mkdtemp(prefix="deskgrid-soak-"))
    with suppress(shutil.Error):  # for sockets, and files that go meanwhile
        shutil.copytree(grid.lab.folder, folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("ballast", "cache-1"))
    with (folder / "pool").open("w") as view, suppress(Failure):
        for host in HOSTS:
            print(name_of(host), *grid.processes(host).items(), sep="\n  ", file=view)
        print(grid.admin("slaves"), grid.admin("jobs"), sep="\n", file=view)
        for job in grid.listing("jobs"):
            print(grid.admin("status", job["id"]), grid.admin("why", job["id"]), sep="\n", file=view)
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10 ** 6), metavar="N",
                        help="decides the faults and the jobs (default: a new one)")
    parser.add_argument("--minutes", type=float, default=30, metavar="M",
                        help="how long faults strike (default: 30)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not 0 < arguments.minutes <= 10 ** 5:
        parser.error("--minutes must be above 0, and at most 100000")

    clean_up_on_signals()
    keep_mounts_private()
    print(f"seed {arguments.seed}, {arguments.minutes:g} min", flush=True)
    with Lab(len(HOSTS), "lan") as lab:
        grid = Grid(lab, arguments.build.resolve())
        try:
            grid.open()
            for line in Soak(grid, arguments.seed, arguments.minutes * 60).go():
                print(f"  {line}", flush=True)
        except Failure as failure:
            print(f"FAILED: {failure}\nThe logs are in {keep_evidence(grid)}. For the same faults and "
                  f"jobs again:\n  tests/soak/run --seed {arguments.seed} --minutes "
                  f"{arguments.minutes:g}", flush=True)
            return 1
        finally:
            grid.close()
    print(f"PASSED: seed {arguments.seed}, {arguments.minutes:g} min")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"tests/soak/run: {failure}")
