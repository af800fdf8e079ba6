"""Doing to the pool what the schedule says. Each fault is a context, which undoes it on leaving."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from grid import Grid
from lab import Word, call
from schedule import HOSTS, Fault

# How long after its end a fault can still be noticed: by a time-out, or in a report that was held up.
AFTERMATH_S = 30


def send(pids: Iterable[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Faults:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.lab = grid, grid.lab
        self._active: dict[Fault, AbstractContextManager[None]] = {}
        self._ended_at: dict[Fault, float] = {}
        self._blockades: list[tuple[Word, ...]] = []

    def begin(self, fault: Fault) -> None:
        self._ended_at[fault] = float("inf")
        self._active[fault] = contextmanager(getattr(self, fault.name.replace("-", "_")))(fault)
        self._active[fault].__enter__()

    def end(self, fault: Fault) -> None:
        self._active.pop(fault).__exit__(None, None, None)
        self._ended_at[fault] = time.monotonic()

    def has_struck(self, since: float, matches: Callable[[Fault], bool]) -> bool:
        """For any thread."""
        return any(matches(fault) and ended_at + AFTERMATH_S > since
                   for fault, ended_at in self._ended_at.copy().items())

    def loss(self, fault: Fault) -> Iterator[None]:
        self.lab.netlab("link", fault.host, "all", "loss", fault.percent, "delay", 2, "jitter", 1,
                        "reorder", 2)
        yield
        self.lab.netlab("link", fault.host, "all")

    def _blockade(self, *command: Word) -> Iterator[None]:
        self._blockades.append(command)
        self.lab.netlab(*command)
        yield
        self._blockades.remove(command)
        self._renew_blockades()

    def _renew_blockades(self) -> None:
        self.lab.netlab("heal")
        for command in self._blockades:
            self.lab.netlab(*command)

    def partition(self, fault: Fault) -> Iterator[None]:
        others = ",".join(str(host) for host in HOSTS if host != fault.host)
        return self._blockade("partition", fault.host, others)

    def cut_link(self, fault: Fault) -> Iterator[None]:
        return self._blockade("partition", fault.host, fault.other_slave)

    def block_udp(self, fault: Fault) -> Iterator[None]:
        return self._blockade("block-udp", fault.host)

    def move_behind_nat(self, fault: Fault) -> Iterator[None]:
        self.lab.netlab("nat", fault.host)
        self._renew_blockades()
        yield

    def nat_forgets(self, fault: Fault) -> Iterator[None]:
        """As when a router restarts. Linux forgets its mappings when the address goes."""
        router = ("ip", "-n", f"{self.lab.name}-{fault.host}-nat")
        address = (f"10.77.0.{fault.host}/24", "dev", "eth0")
        call(*router, "address", "delete", *address)
        call(*router, "address", "add", *address)
        yield

    def kill(self, fault: Fault) -> Iterator[None]:
        self.grid.kill(fault.host)
        yield
        self.grid.start(fault.host)

    def kill_keepers(self, fault: Fault) -> Iterator[None]:
        send((pid for pid, command in self.grid.processes(fault.host).items()
              if command.partition(" ")[0].endswith("deskgrid-keeper")), signal.SIGKILL)
        yield

    def freeze(self, fault: Fault) -> Iterator[None]:
        pids = [self.grid.daemons[fault.host].child.pid]
        send(pids, signal.SIGSTOP)
        yield
        send(pids, signal.SIGCONT)

    def suspend(self, fault: Fault) -> Iterator[None]:
        """The whole host, as when its lid is closed."""
        pids = self.grid.processes(fault.host)
        send(pids, signal.SIGSTOP)
        yield
        send(pids, signal.SIGCONT)

    def owner(self, fault: Fault) -> Iterator[None]:
        self.grid.owner_sign(fault.host).touch()
        yield
        self.grid.owner_sign(fault.host).unlink()

    def full_disk(self, fault: Fault) -> Iterator[None]:
        """What the daemon frees meanwhile is its own to use."""
        ballast = self.grid.disk(fault.host) / "ballast"
        with ballast.open("ab", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        yield
        ballast.unlink()
