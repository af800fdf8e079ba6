"""The pool under test: its daemons, each on a small disk of its own."""

import ctypes
import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from desktops import wait_until
from lab import PORT, Failure, Lab, Process, Word, call
from schedule import MASTER, NATTED, OWNED_SLAVES, SLAVES, USERS, name_of
from trial import expect

DAEMONS = (MASTER, *SLAVES)
SLOTS = 2
DISK_MIB = 96
CACHE_MIB = 4
GRACE_S = 5
CLONE_NEWNS = 0x20000


def keep_mounts_private() -> None:
    """So that the disks go with this process, however it ends. Call it before any thread starts."""
    expect(ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0, "cannot make a mount namespace")
    call("mount", "--make-rprivate", "/")


class Grid:
    def __init__(self, lab: Lab, build: Path) -> None:
        self.lab, self.build = lab, build
        self.daemons: dict[int, Process] = {}  # those that should be running

    def open(self) -> None:
        for host, manner in NATTED.items():
            self.lab.netlab("nat", host, *manner)
        for host in DAEMONS:
            self.disk(host).mkdir(parents=True)
            call("mount", "-t", "tmpfs", "-o", f"size={DISK_MIB}m,mode=700", "none", self.disk(host))
        self.start(MASTER)
        wait_until("the master listens", lambda: "listening" in self.lab.logs())
        token = self.admin("invite", "slave", "--uses", len(SLAVES))
        for host in SLAVES:
            self.start(host, "--join", token)
        for user, host in USERS.items():
            call(*self.client(host), "login", self.admin("invite", "user", user))
        wait_until("all slaves are idle", self.is_idle)

    def close(self) -> None:
        for host in DAEMONS:
            subprocess.run(["umount", "--lazy", self.disk(host)], stderr=subprocess.DEVNULL)

    def disk(self, host: int) -> Path:
        return self.lab.folder / "disks" / name_of(host)

    def state(self, host: int) -> Path:
        return self.disk(host) / "state"

    def owner_sign(self, host: int) -> Path:
        return self.lab.folder / f"owner{host}"

    def start(self, host: int, *options: Word) -> None:
        words: list[Word] = ["--state", self.state(host), "--cache", CACHE_MIB, *options]
        if host == MASTER:
            words += ["--listen", f"10.77.0.{MASTER}:{PORT}"]
        elif host in OWNED_SLAVES:
            words += ["--name", name_of(host), "--slots", SLOTS, "--grace", GRACE_S,
                      "--idle-command", f"test ! -e {self.owner_sign(host)}"]
        else:
            words += ["--name", name_of(host), "--slots", SLOTS, "--dedicated"]
        program = self.build / "bin" / ("deskgrid-master" if host == MASTER else "deskgrid-slave")
        self.daemons[host] = self.lab.start(name_of(host), self.lab.on(host, program, *words))

    def kill(self, host: int) -> None:
        self.expect_alive()
        child = self.daemons.pop(host).child
        child.kill()
        child.wait()

    def expect_alive(self) -> None:
        for host, daemon in self.daemons.items():
            status = daemon.child.poll()
            expect(status is None, f"{name_of(host)} has ended by itself, with status {status}")

    def processes(self, host: int) -> dict[int, str]:
        """The command lines of all on that host."""
        commands = {}
        for pid in call("ip", "netns", "pids", f"{self.lab.name}-{host}").split():
            with suppress(OSError):
                commands[int(pid)] = Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
        return commands

    def client(self, host: int) -> list[Word]:
        home = self.state(host) / "admin" if host == MASTER else self.lab.folder / name_of(host)
        # A client needs no name for its host, and this costs a fraction of `netlab exec`.
        return ["ip", "netns", "exec", f"{self.lab.name}-{host}", *self.lab.environment,
                f"DESKGRID_HOME={home}", self.build / "bin/deskgrid"]

    def admin(self, *words: Word) -> str:
        return call(*self.client(MASTER), *words).strip()

    def listing(self, *words: Word) -> Any:
        return json.loads(self.admin(*words, "--json"))

    def is_idle(self) -> bool:
        try:
            return [slave["state"] for slave in self.listing("slaves")] == ["idle"] * len(SLAVES)
        except Failure:
            return False
