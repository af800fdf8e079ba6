"""Pools of real processes on loopback, in temporary folders, for the end-to-end tests."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["DESKGRID_BUILD_DIR"]).resolve()
BIN = BUILD / "bin"
RANK = BUILD / "tests/system/rank"
JACOBI = BUILD / "examples/jacobi"
PATIENCE_S = 60

# No test reads this machine's config files, or calls out on its network.
os.environ.update(DESKGRID_CONFIG_DIR="/nonexistent", DESKGRID_DISCOVERY="off")

Word = str | Path
Result = subprocess.CompletedProcess[str]
Process = subprocess.Popen[str]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.01)


def state_of(pid: int) -> str:
    """The letter that ps shows, or none if the process has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return ""


def is_alive(pid: int) -> bool:
    return state_of(pid) not in ("Z", "")


def heeds_stop_signal(pid: int) -> bool:
    """A daemon blocks SIGTERM to read it. Until its main has got so far, the signal kills it."""
    blocked = re.findall(r"^SigBlk:\s*(\w+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0]
    return bool(int(blocked, 16) >> (signal.SIGTERM - 1) & 1)


def suspend(pid: int) -> None:
    """Returns once no thread of it can act any more, which is later than the signal."""
    os.kill(pid, signal.SIGSTOP)
    threads = Path(f"/proc/{pid}/task")
    wait_until(lambda: all(state_of(int(thread.name)) in ("T", "") for thread in threads.iterdir()),
               f"process {pid} has stopped")


def wait_until_dead(pids: Sequence[int]) -> None:
    assert pids
    wait_until(lambda: not any(map(is_alive, pids)), f"processes {pids} have ended")


def pids_in(text: str) -> list[int]:
    return [int(pid) for pid in re.findall(r"pid (\d+)", text)]


def read_lines(process: Process, count: int) -> str:
    assert process.stdout
    lines = [process.stdout.readline() for _ in range(count)]
    assert all(lines), finish(process)
    return "".join(lines)


def finish(process: Process, stdin: str | None = None) -> Result:
    out, err = process.communicate(stdin, timeout=PATIENCE_S)
    return Result(process.args, process.returncode, out, err)


class Place:
    """A temporary folder, and the processes started in it."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="deskgrid test ")).resolve()
        self.work = self.root / "work"
        self.work.mkdir()
        self.home = self.root / "master/admin"
        self.processes: list[Process] = []

    def start(self, *words: Word, home: Path | None = None, **options: Any) -> Process:
        pipe = subprocess.PIPE
        environment = os.environ | {"DESKGRID_HOME": str(home or self.home)}
        defaults: dict[str, Any] = {"stdin": pipe, "stdout": pipe, "stderr": pipe, "cwd": self.work}
        process = subprocess.Popen(
            words, env=environment, text=True, errors="surrogateescape", **(defaults | options)
        )
        self.processes.append(process)
        return process

    def call(self, *words: Word, home: Path | None = None, stdin: str = "") -> Result:
        return finish(self.start(*words, home=home), stdin)

    def write(self, name: str, text: str, mode: int = 0o644) -> Path:
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def close(self) -> None:
        for process in reversed(self.processes):
            with process:
                process.kill()
        shutil.rmtree(self.root, ignore_errors=True)


class Pool(Place):
    def __init__(self, *names: str, slots: int = 2, address: str = "127.0.0.1") -> None:
        super().__init__()
        self.address = address
        self.daemons: dict[str, Process] = {}
        try:
            self.start_master()
            for name in names:
                self.start_slave(name, "--join", self.invite("slave"), "--slots", str(slots))
            self.wait_for(dict.fromkeys(names, "idle"))
        except BaseException:
            super().close()
            raise

    def log(self, name: str) -> str:
        return (self.root / f"{name}.log").read_text()

    def start_daemon(self, name: str, *words: Word) -> None:
        with open(self.root / f"{name}.log", "w") as log:
            self.daemons[name] = self.start(*words, "--state", self.root / name, stderr=log)

    def start_master(self) -> None:
        self.start_daemon("master", BIN / "deskgrid-master", "--listen", f"{self.address}:0")
        wait_until(lambda: "listening" in self.log("master"), "the master listens")

    def start_slave(self, name: str, *options: str) -> None:
        self.start_daemon(name, BIN / "deskgrid-slave", "--dedicated", "--name", name, *options)

    def stop(self, name: str) -> None:
        """Stops a daemon as its owner would. Under a sanitizer, that also checks for leaks."""
        daemon = self.daemons.pop(name)
        wait_until(lambda: daemon.poll() is not None or heeds_stop_signal(daemon.pid),
                   f"{name} has started")
        daemon.terminate()
        assert finish(daemon).returncode == 0, f"status {daemon.returncode}\n{self.log(name)}"
        assert "Sanitizer" not in self.log(name), self.log(name)

    def kill(self, name: str) -> None:
        daemon = self.daemons.pop(name)
        daemon.kill()
        daemon.wait()

    def deskgrid(self, *words: Word, home: Path | None = None, stdin: str = "") -> Result:
        return self.call(BIN / "deskgrid", *words, home=home, stdin=stdin)

    def output(self, *words: Word, home: Path | None = None) -> str:
        result = self.deskgrid(*words, home=home)
        assert result.returncode == 0, result
        return result.stdout

    def listing(self, *words: str, home: Path | None = None) -> Any:
        return json.loads(self.output(*words, "--json", home=home))

    def submit(self, *words: Word, home: Path | None = None) -> str:
        return str(int(self.output("submit", *words, home=home)))

    def complete(self, *words: Word, home: Path | None = None) -> str:
        """Submits a job, and waits until it has succeeded."""
        job = self.submit(*words, home=home)
        self.output("wait", job, home=home)
        return job

    def last_job(self) -> Any:
        return self.listing("jobs")[-1]

    def start_run(self, *words: Word) -> Process:
        return self.start(BIN / "deskgrid", "run", *words)

    def invite(self, *words: str) -> str:
        return self.output("invite", *words).strip()

    def add_user(self, name: str) -> Path:
        home = self.root / "homes" / name
        self.output("login", self.invite("user", name), home=home)
        return home

    def wait_for(self, states: dict[str, str]) -> None:
        def now() -> dict[str, str]:
            return {slave["name"]: slave["state"] for slave in self.listing("slaves")}

        wait_until(lambda: states.items() <= now().items(), f"the slaves are {states}")

    def close(self) -> None:
        try:
            for name in reversed(list(self.daemons)):
                self.stop(name)
        finally:
            super().close()


class Case(unittest.TestCase):
    def new_pool(self, *names: str, slots: int = 2) -> Pool:
        pool = Pool(*names, slots=slots)
        self.addCleanup(pool.close)
        return pool

    def assert_one_line(self, result: Result, status: int, pattern: str) -> None:
        self.assertEqual(result.returncode, status, result)
        self.assertEqual(len(result.stderr.splitlines()), 1, result)
        self.assertRegex(result.stderr, pattern)


class SharedPoolCase(Case):
    """Its tests share one pool of three slaves with two slots each."""

    pool: Pool

    @classmethod
    def setUpClass(cls) -> None:
        cls.pool = Pool("a", "b", "c")
        cls.addClassCleanup(cls.pool.close)

    def tearDown(self) -> None:
        """A test that has failed must not leave a job in the way of the next."""
        for process in set(self.pool.processes) - set(self.pool.daemons.values()):
            process.kill()

    def setUp(self) -> None:
        self.pool.work = Path(tempfile.mkdtemp(dir=self.pool.root))
