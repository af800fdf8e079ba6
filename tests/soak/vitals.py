"""What the daemons take of memory and descriptors, and what they leave behind."""

import os
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grid import CACHE_MIB, DAEMONS, Grid
from lab import Failure
from schedule import HOSTS, name_of
from trial import expect

# The master clears up after its last life a minute after its start.
TIDY_S = 100
# Until then memory grows by rights: SQLite's cache fills, and the heap finds its size.
LONG_LIFE_S = 480
GROWTH_LIMIT_KIB = 512
MEMORY_LIMIT_KIB = 48 * 1024
DATABASE_LIMIT_MIB = 16
# A TCP connection that was tried or used stays for a while, and the busiest peer has a UDP socket.
ROUTES = Counter(tcp=len(HOSTS), socket=1)


@dataclass(frozen=True)
class Sample:
    at: float
    memory_kib: int
    descriptors: int


def descriptors_of(pid: int) -> Counter[str]:
    """By the file's path, or by its kind."""
    targets = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    streams = {f"socket:[{row.split()[9]}]" for table in Path(f"/proc/{pid}/net").glob("tcp*")
               for row in table.read_text().splitlines()}
    return Counter("tcp" if target in streams else re.sub(r":\[\d+]", "", target)
                   for target in targets)


def memory_kib_of(pid: int) -> int:
    """Without the pages of files, which come and go with the machine's needs."""
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", status)))


def floor_of(samples: list[Sample]) -> tuple[int, int]:
    """Work comes and goes, but a leak raises the least that is ever taken."""
    return min(each.memory_kib for each in samples), min(each.descriptors for each in samples)


class Vitals:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._lives: dict[tuple[int, int], list[Sample]] = defaultdict(list)  # by host and pid
        self._first_descriptors = {host: self._descriptors(host) for host in DAEMONS}
        self._first_files = {host: self._files(host) for host in DAEMONS}

    def sample(self) -> None:
        for host, daemon in self.grid.daemons.items():
            pid = daemon.child.pid
            with suppress(OSError):
                sample = Sample(time.monotonic(), memory_kib_of(pid), len(os.listdir(f"/proc/{pid}/fd")))
                self._lives[host, pid].append(sample)
                expect(sample.memory_kib < MEMORY_LIMIT_KIB,
                       f"{name_of(host)} takes {sample.memory_kib} KiB")

    def _descriptors(self, host: int) -> Counter[str]:
        while True:
            with suppress(FileNotFoundError):  # one was closed meanwhile
                return descriptors_of(self.grid.daemons[host].child.pid)

    def _files(self, host: int) -> set[str]:
        state = self.grid.state(host)
        return {os.path.relpath(os.path.join(folder, name), state)
                for folder, folders, files in os.walk(state) for name in folders + files}

    def _leftovers(self, host: int) -> list[str]:
        daemon = self.grid.daemons[host].child.pid if host in DAEMONS else None
        found = [f"process {pid}, {command}" for pid, command in self.grid.processes(host).items()
                 if pid != daemon]
        if daemon is None:
            return found
        state = self.grid.state(host)
        found += [f"child {pid}" for children in Path(f"/proc/{daemon}/task").glob("*/children")
                  for pid in children.read_text().split()]
        found += [f"file {name}" for name in sorted(self._files(host) - self._first_files[host])
                  if not name.startswith(("cache-1/", "runtime/"))]
        for pattern, limit_mib in ("cache-1/*", CACHE_MIB), ("master.db*", DATABASE_LIMIT_MIB):
            if (size := sum(path.stat().st_size for path in state.glob(pattern))) > limit_mib << 20:
                found.append(f"{size} bytes in {pattern}")
        surplus = self._descriptors(host) - self._first_descriptors[host] - ROUTES
        found += [f"{number} descriptors too many of {name}" for name, number in surplus.items()]
        return found

    def expect_tidy(self) -> None:
        """Once all jobs are removed, each host comes back to how it began."""
        deadline = time.monotonic() + TIDY_S
        for host in HOSTS:
            leftovers = ["what changes all the time"]
            while leftovers:
                if time.monotonic() > deadline:
                    raise Failure(f"{name_of(host)} is left with: {'; '.join(leftovers[:20])}")
                with suppress(FileNotFoundError, ProcessLookupError):
                    leftovers = self._leftovers(host)
                time.sleep(0.3 if leftovers else 0)

    def expect_flat(self) -> list[str]:
        """Compares the second quarter of each long life with its last. Returns a line for each."""
        lines = []
        for (host, _), samples in sorted(self._lives.items()):
            length_s, quarter = samples[-1].at - samples[0].at, len(samples) // 4
            if length_s < LONG_LIFE_S:
                continue
            early, late = floor_of(samples[quarter:2 * quarter]), floor_of(samples[-quarter:])
            lines.append(f"{name_of(host)}, over a life of {length_s / 60:.0f} min: "
                         f"{early[0]} -> {late[0]} KiB, {early[1]} -> {late[1]} descriptors")
            expect(late[0] <= early[0] + GROWTH_LIMIT_KIB, f"memory grows: {lines[-1]}")
            expect(late[1] <= early[1] + len(HOSTS), f"descriptors pile up: {lines[-1]}")
        return lines
