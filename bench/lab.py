"""A netlab network, the processes on it, and a deskgrid pool across it. Needs root."""

from __future__ import annotations

import atexit
import itertools
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

BENCH = Path(__file__).resolve().parent
Word = str | int | float | Path

PORT = 7411
START_SECONDS = 60


class Failure(Exception):
    """Something in the lab did not do what it should."""


def call(*command: Word, timeout: float = START_SECONDS) -> str:
    """Returns the output of a command that has to succeed."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, capture_output=True, text=True, timeout=timeout,
                                stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if result.returncode != 0:
        raise Failure(f"{' '.join(words)}: exit status {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def compile_mpi(compiler: Word, name: str, folder: Path) -> Path:
    """Compiles bench/NAME.c into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    call(compiler, "-O2", BENCH / f"{name}.c", "-o", folder / name)
    return folder / name


def clean_up_on_signals() -> None:
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda received, _: sys.exit(128 + received))


class Process:
    """A command whose output can be read line by line, with deadlines on time.monotonic()."""

    def __init__(self, command: Sequence[Word], log: Path) -> None:
        self.lines: list[str] = []
        self._arrivals: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        with log.open("a") as errors:
            self.child = subprocess.Popen([str(word) for word in command], text=True,
                                          errors="replace", stdin=subprocess.DEVNULL,
                                          stdout=subprocess.PIPE, stderr=errors, cwd=log.parent)
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self) -> None:
        assert self.child.stdout
        with self.child.stdout as output:
            for line in output:
                self._arrivals.put(line.rstrip("\n"))
        self._arrivals.put(None)

    def read_line(self, deadline: float) -> bool:
        """Adds one to `lines`. False at the deadline or the end of the output."""
        try:
            line = self._arrivals.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            return False
        if line is None:
            self._arrivals.put(None)
            return False
        self.lines.append(line)
        return True

    def finish(self, deadline: float) -> None:
        """Reads the rest of the output, and fails unless the command succeeds in time."""
        while self.read_line(deadline):
            pass
        try:
            status = self.child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise Failure("it did not finish in time") from None
        if status != 0:
            raise Failure(f"it ended with status {status}")


class Lab:
    """Hosts 1..N under a name of their own. Leaving the `with` block ends all that runs on them."""

    _serials = itertools.count()

    def __init__(self, hosts: int, profile: str = "clean") -> None:
        # In letters, because launchers take the digits in a host's name for its number.
        unique = f"{os.getpid()}x{next(self._serials)}".translate(
            str.maketrans("0123456789", "abcdefghij"))
        self.name = os.environ.get("NETLAB", "lab") + unique
        self.hosts = range(1, hosts + 1)
        self.profile = profile
        self.folder = Path(tempfile.mkdtemp(prefix="deskgrid-lab-"))
        self.environment = ("env", f"NETLAB={self.name}", f"TMPDIR={self.folder}",
                            "DESKGRID_CONFIG_DIR=/nonexistent")
        self._processes: list[Process] = []

    def __enter__(self) -> Lab:
        atexit.register(self._take_down)  # for a lab in a thread that a signal cuts short
        self.netlab("up", len(self.hosts), self.profile)
        return self

    def __exit__(self, *_: object) -> None:
        self._take_down()

    def _take_down(self) -> None:
        self.netlab("down")
        for process in self._processes:
            process.child.kill()
            process.child.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        atexit.unregister(self._take_down)

    def netlab(self, *arguments: Word) -> str:
        return call(*self.environment, BENCH / "netlab/netlab", *arguments)

    def on(self, host: int, *command: Word) -> list[Word]:
        """The command that runs `command` on a host."""
        return [*self.environment, BENCH / "netlab/netlab", "exec", host, *command]

    def start(self, name: str, command: Sequence[Word]) -> Process:
        self._processes.append(Process(command, self.folder / f"{name}.log"))
        return self._processes[-1]

    def logs(self) -> str:
        """The last lines that each process wrote to standard error."""
        return "".join(f"{log.stem}: {line}\n" for log in sorted(self.folder.glob("*.log"))
                       for line in log.read_text(errors="replace").splitlines()[-15:])

    def bytes_sent(self) -> int:
        """By all hosts together, according to their interfaces."""
        reports = (call("ip", "-n", f"{self.name}-{host}", "-json", "-stats", "link", "show", "eth0")
                   for host in self.hosts)
        return sum(json.loads(report)[0]["stats64"]["tx"]["bytes"] for report in reports)

    def emulator_counters(self) -> dict[str, int]:
        if self.profile == "clean":
            return {}
        words = self.netlab("stats").splitlines()[-1].split()[1:]
        return dict(zip(words[::2], map(int, words[1::2])))


class Pool:
    """A master with the client beside it, and a dedicated slave of one slot on each named host."""

    def __init__(self, lab: Lab, build: Path, master: int, slaves: Sequence[int],
                 slave_environment: Sequence[str] = ()) -> None:
        self._lab = lab
        self._size = len(slaves)
        state = lab.folder / "master"
        self._client = lab.on(master, "env", f"DESKGRID_HOME={state}/admin", build / "bin/deskgrid")
        address = lab.netlab("addr", master).strip()

        self._daemons = [lab.start("master", lab.on(
            master, build / "bin/deskgrid-master", "--state", state, "--listen", f"{address}:{PORT}"))]
        self._wait_until("the master answers", lambda: self._idle_slaves() == 0)
        for host in slaves:
            token = call(*self._client, "invite", "slave").strip()
            self._daemons.append(lab.start(f"slave{host}", lab.on(
                host, "env", *slave_environment, build / "bin/deskgrid-slave", "--join", token,
                "--state", lab.folder / f"slave{host}", "--name", f"host{host}",
                "--dedicated", "--slots", 1)))
        self._wait_until("every slave has joined", lambda: self._idle_slaves() == self._size)

    def _idle_slaves(self) -> int | None:
        try:
            slaves = json.loads(call(*self._client, "slaves", "--json"))
        except Failure:
            return None
        return [slave["state"] for slave in slaves].count("idle")

    def _wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not condition():
            if time.monotonic() > deadline or any(
                    daemon.child.poll() is not None for daemon in self._daemons):
                raise Failure(f"gave up waiting until {what}")
            time.sleep(0.05)

    def deskgrid(self, *arguments: Word) -> str:
        """The output of a command that has to succeed."""
        return call(*self._client, *arguments)

    def routes(self) -> set[str]:
        """Those that the ranks of the first job have reported."""
        ranks = json.loads(call(*self._client, "status", 1, "--json"))["ranks"]
        return {connection["route"] for rank in ranks for connection in rank["connections"]}

    def run(self, *arguments: Word) -> Process:
        """Starts `deskgrid run` with a rank on each slave."""
        return self._lab.start("run", [*self._client, "run", "-n", self._size, *arguments])
