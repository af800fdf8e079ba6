"""A parallel job on desktops that vanish or are wanted back, under a master that restarts."""

import json
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from lab import PORT, Failure, Process, Word, call
from trial import JOB_SECONDS, Case, Trial, checksum_in, expect

RANKS = 4
NOTICE_SECONDS = 15
# On `wifi`, an iteration takes a few milliseconds however fast the machine is.
JACOBI = ("--size", 128, "--iterations", 4000)
CHECKPOINTS = ("--checkpoint", 1)


def wait_until(what: str, condition: Callable[[], object], seconds: float = JOB_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        expect(time.monotonic() < deadline, f"gave up after {seconds} s of waiting until {what}")
        time.sleep(0.05)


class Desktops:
    """The master and the client on host 1, and a slave on each other."""

    def __init__(self, trial: Trial, have_owners: bool = False) -> None:
        self.lab, self.bin = trial.lab, trial.build / "bin"
        self.jacobi = trial.build / "examples/jacobi"
        self.client = self.lab.on(1, "env", f"DESKGRID_HOME={self.lab.folder}/master/admin",
                                  self.bin / "deskgrid")
        self.master = self.start_master()
        wait_until("the master listens", lambda: "listening" in self.lab.logs())
        hosts = self.lab.hosts[1:]
        for host in hosts:
            lending = ["--grace", "1", "--idle-command", f"test ! -e {self.lab.folder}/owner{host}"]
            self.lab.start(f"slave{host}", self.lab.on(
                host, self.bin / "deskgrid-slave", "--state", self.lab.folder / f"slave{host}",
                "--join", self.deskgrid("invite", "slave"), "--name", host, "--slots", 1,
                *(lending if have_owners else ["--dedicated"])))
        wait_until("all slaves are idle", lambda: [*self.states().values()] == ["idle"] * len(hosts))

    def start_master(self) -> Process:
        return self.lab.start("master", self.lab.on(
            1, self.bin / "deskgrid-master", "--state", self.lab.folder / "master", "--listen",
            f"10.77.0.1:{PORT}"))

    def deskgrid(self, *words: Word) -> str:
        return call(*self.client, *words, timeout=JOB_SECONDS).strip()

    def states(self) -> dict[str, str]:
        slaves = json.loads(self.deskgrid("slaves", "--json"))
        return {slave["name"]: slave["state"] for slave in slaves}

    def status(self, job: str) -> Any:
        return json.loads(self.deskgrid("status", job, "--json"))

    def last_checkpoint(self) -> int:
        """The number of the latest that every rank has committed. No command shows it."""
        with closing(sqlite3.connect(self.lab.folder / "master/master.db")) as database:
            rows = database.execute(
                "SELECT number FROM checkpoints GROUP BY number HAVING count(*) = ?", (RANKS,))
            return max((number for number, in rows), default=0)

    def wait_for_checkpoint(self, job: str, attempt: int) -> list[str]:
        """Waits for a new one in that attempt, and returns the attempt's slaves."""
        def runs() -> bool:
            status = self.status(job)
            return bool(status["state"] == "running" and status["attempt"] == attempt)

        wait_until(f"attempt {attempt} runs", runs)
        before = self.last_checkpoint()
        wait_until("there is a new checkpoint", lambda: self.last_checkpoint() > before)
        return [rank["slave"] for rank in self.status(job)["ranks"]]

    def wait_for_end(self, job: str) -> None:
        try:
            self.deskgrid("wait", job)
        except Failure as failure:
            raise Failure(f"{failure}\n{self.deskgrid('status', job)}") from None

    def restart_master(self) -> None:
        self.master.child.kill()
        self.master.child.wait()
        self.master = self.start_master()

    def expect_undisturbed_result(self, output: str) -> None:
        expect(checksum_in(output) == checksum_in(call(self.jacobi, *JACOBI)),
               "the checksum differs from that of an undisturbed run")


def slaves_vanish_and_owners_return(trial: Trial) -> None:
    pool = Desktops(trial, have_owners=True)
    job = pool.deskgrid("submit", "-n", RANKS, pool.jacobi, *JACOBI, *CHECKPOINTS)

    lost = pool.wait_for_checkpoint(job, 1)[1]
    others = ",".join(str(host) for host in trial.lab.hosts if host != int(lost))
    trial.lab.netlab("partition", lost, others)
    wait_until("the loss is reported", lambda: pool.states()[lost] == "lost", NOTICE_SECONDS)

    owned = pool.wait_for_checkpoint(job, 2)[0]
    (trial.lab.folder / f"owner{owned}").touch()
    pool.wait_for_end(job)

    status = pool.status(job)
    expect(status["attempt"] == 3, f"the job took {status['attempt']} attempts, not 3")
    expect("going on from iteration" in pool.deskgrid("logs", job, "--stderr"), "it began anew")
    pool.expect_undisturbed_result(pool.deskgrid("logs", job))


def submitted_job_outlives_master(trial: Trial) -> None:
    pool = Desktops(trial)
    job = pool.deskgrid("submit", "-n", RANKS, pool.jacobi, *JACOBI, *CHECKPOINTS)
    pool.wait_for_checkpoint(job, 1)
    pool.restart_master()
    pool.wait_for_end(job)
    expect(pool.status(job)["attempt"] == 1, "the job was started again")
    pool.expect_undisturbed_result(pool.deskgrid("logs", job))


def run_outlives_master(trial: Trial) -> None:
    pool = Desktops(trial)
    run = trial.lab.start("run", [*pool.client, "run", "-n", RANKS, pool.jacobi, *JACOBI, *CHECKPOINTS])
    wait_until("the job is accepted", lambda: json.loads(pool.deskgrid("jobs", "--json")))
    pool.wait_for_checkpoint("1", 1)
    pool.restart_master()
    run.finish(time.monotonic() + JOB_SECONDS)
    pool.expect_undisturbed_result("\n".join(run.lines))


CASES = {
    "slaves-vanish-and-owners-return": Case(slaves_vanish_and_owners_return, 1 + RANKS + 2, "wifi"),
    "master-restarts": Case(submitted_job_outlives_master, 1 + RANKS, "wifi"),
    "master-restarts-under-run": Case(run_outlives_master, 1 + RANKS, "wifi"),
}
