"""Running a pool: masters that move, and slaves that are Slurm jobs."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lab import BENCH, Failure, Word, call
from launchers import start_slurm
from trial import JOB_SECONDS, Case, Trial, expect

COUNT_HAILS = "udp dport 7413 counter"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + JOB_SECONDS
    while not condition():
        expect(time.monotonic() < deadline, f"gave up waiting until {what}")
        time.sleep(0.1)


def home(trial: Trial, host: int) -> Path:
    return trial.lab.folder / f"home{host}"


def type_on(trial: Trial, host: int, *words: Word) -> str:
    """As someone who has a home there, and has set nothing."""
    return call(*trial.lab.on(host, "env", "-u", "XDG_CONFIG_HOME", "-u", "XDG_STATE_HOME", "-u",
                              "DESKGRID_HOME", f"HOME={home(trial, host)}",
                              f"PATH={trial.build}/bin:/usr/bin:/bin", *words), timeout=JOB_SECONDS)


def listing(trial: Trial, *words: str) -> Any:
    return json.loads(type_on(trial, 1, "deskgrid", *words, "--json"))


def start_pool(trial: Trial, *options: str) -> None:
    """The master is on host 1. Host 2 has a slave, and host 3 a user."""
    line = type_on(trial, 1, "deskgrid", "up", "--slots", 1, *options)
    type_on(trial, 2, *line.split(), "--dedicated", "--slots", 1)
    type_on(trial, 3, "deskgrid", "login", type_on(trial, 1, "deskgrid", "invite", "user", "ann"))


def expect_pool_to_work(trial: Trial, master: str) -> None:
    hosts = type_on(trial, 3, "deskgrid", "run", "-n", 2, "hostname").split()
    expect(f"{trial.lab.name}-2" in hosts, f"the ranks ran on {hosts}")
    for card in (home(trial, 2) / f".local/state/deskgrid/slave-{trial.lab.name}-2/master",
                 home(trial, 3) / ".config/deskgrid/master"):
        expect(master in card.read_text(), f"{card} has {card.read_text()}")


def master_moves(trial: Trial) -> None:
    trial.filter_arrivals(COUNT_HAILS)
    start_pool(trial)
    expect_pool_to_work(trial, "10.77.0.1:7411")
    expect(trial.packets_counted(1) == 0, "someone hailed although the master answered")

    trial.shell(1, "ip address flush dev eth0; ip address add 10.77.0.101/24 dev eth0")
    token = type_on(trial, 1, "deskgrid", "invite", "user", "bo")
    type_on(trial, 3, "env", f"DESKGRID_HOME={trial.lab.folder}/bo", "DESKGRID_DISCOVERY=off",
            "deskgrid", "login", token)
    wait_until(lambda: type_on(trial, 3, "deskgrid", "slaves").count("idle") == 2, "host 2 is there")
    type_on(trial, 3, "deskgrid", "run", "-n", 2, "true")
    type_on(trial, 1, "deskgrid", "up", "--listen", "10.77.0.101:7500")
    expect_pool_to_work(trial, "10.77.0.101:7500")
    hails = trial.packets_counted(1)
    expect_pool_to_work(trial, "10.77.0.101:7500")
    expect(0 < hails == trial.packets_counted(1) < 12, f"there were {hails} hails, or more later")


def master_moves_in_ipv6(prefixes: Sequence[str], listen: str, remembered: str, trial: Trial) -> None:
    for host in trial.lab.hosts:
        trial.shell(host, """ip -4 address flush dev eth0
            sysctl -qw net.ipv6.conf.eth0.accept_dad=0 net.ipv6.conf.eth0.disable_ipv6=0""")
        for prefix in prefixes:
            trial.shell(host, f"ip address add {prefix}::{host}/64 dev eth0")
    start_pool(trial)
    type_on(trial, 1, "deskgrid", "down")
    trial.shell(1, "ip address del fd77::1/64 dev eth0; ip address add fd77::101/64 dev eth0")
    type_on(trial, 1, "deskgrid", "up", "--listen", listen)
    expect_pool_to_work(trial, remembered)


def two_pools_on_a_host(trial: Trial) -> None:
    """The second takes a free port, and keeps it for the slave that knows it."""
    second = ("env", f"DESKGRID_HOME={trial.lab.folder / 'second'}", "deskgrid")
    type_on(trial, 1, "deskgrid", "up")
    type_on(trial, 2, *type_on(trial, 1, *second, "up").split(), "--dedicated")
    type_on(trial, 1, *second, "down")
    type_on(trial, 1, "deskgrid", "down")
    type_on(trial, 1, *second, "up")
    wait_until(lambda: type_on(trial, 1, *second, "slaves").count("idle") == 2, "host 2 is back")
    type_on(trial, 1, "deskgrid", "up")
    expect(len(listing(trial, "slaves")) == 1, "the pools are mixed up")


def restored_elsewhere(trial: Trial) -> None:
    """Another pool has taken the old address, and must not be mistaken for this one."""
    backup = trial.lab.folder / "backup"
    start_pool(trial)
    job = type_on(trial, 3, "deskgrid", "submit", "echo", "kept").strip()
    type_on(trial, 3, "deskgrid", "wait", job)
    type_on(trial, 1, "deskgrid-master", "backup", backup)
    type_on(trial, 1, "deskgrid", "down")
    type_on(trial, 1, "deskgrid", "up", "--state", trial.lab.folder / "other")
    type_on(trial, 4, "deskgrid-master", "restore", backup)
    type_on(trial, 4, "deskgrid", "up", "--slots", 1)
    wait_until(lambda: type_on(trial, 4, "deskgrid", "slaves").count("idle") == 2, "host 2 is back")
    expect_pool_to_work(trial, "10.77.0.4:7411")
    expect(type_on(trial, 3, "deskgrid", "logs", job) == "kept\n", "the job's log is gone")


def loopback_stays_silent(trial: Trial) -> None:
    before = trial.lab.bytes_sent()
    line = type_on(trial, 1, "deskgrid", "up", "--listen", "127.0.0.1:0")
    type_on(trial, 1, *line.split())
    sockets = trial.shell(1, "ss --no-header --listening --numeric --tcp --udp").splitlines()
    expect(sockets and all(" 127.0.0.1:" in each for each in sockets), f"there are {sockets}")
    type_on(trial, 1, "deskgrid", "down")
    try:
        type_on(trial, 1, "deskgrid", "slaves")
    except Failure:
        expect(trial.lab.bytes_sent() == before, "something has left the machine")
    else:
        raise Failure("the master still answers")


def slaves_as_slurm_jobs(trial: Trial) -> None:
    lab = trial.lab
    slurm = start_slurm(trial)
    type_on(trial, 1, "deskgrid-master", "--background", "--state", home(trial, 1) / "master")
    (home(trial, 1) / ".config").mkdir()
    (home(trial, 1) / ".config/deskgrid").symlink_to("../master/admin")
    token = type_on(trial, 1, "deskgrid", "invite", "slave", "--uses", 9).strip()
    (lab.folder / "slave.conf").write_text(f"join = {token}\n")

    def lend(*options: Word) -> str:
        return type_on(trial, 1, *slurm, "sbatch", "--parsable", "--chdir", lab.folder, "--output",
                       "job%j.log", "--cpus-per-task", 2, "--mem", "300M",
                       BENCH.parent / "packaging/batch/slurm.sh", "slave.conf", *options).strip()

    job = type_on(trial, 1, "deskgrid", "submit", "--array", "1-2", "--retries", 0, "sh", "-c",
                  "echo $DESKGRID_SLAVE; test $DESKGRID_ATTEMPT -gt 1 || sleep 600").strip()
    first = lend()
    wait_until(lambda: len(type_on(trial, 1, "deskgrid", "logs", job).split()) == 2, "tasks run")
    slaves = [(slave["name"], slave["slots"], slave["memory"]) for slave in listing(trial, "slaves")]
    expect(slaves == [(f"lab-{first}", 2, 300 << 20)], f"the slaves are {slaves}")
    expect(token[:30] not in call("ps", "axww"), "the token is in a process listing")

    type_on(trial, 1, *slurm, "scancel", first)
    wait_until(lambda: not listing(trial, "slaves"), "the cancelled slave is forgotten")
    expect("has shut down" in (home(trial, 1) / "master/log").read_text(), "it said no goodbye")
    second = lend("--leave-when-idle", 1)
    type_on(trial, 1, "deskgrid", "wait", job)
    expect(type_on(trial, 1, "deskgrid", "logs", job).split() == [f"lab-{second}"] * 2,
           "the work was not handed back")
    wait_until(lambda: "COMPLETED" in type_on(trial, 1, *slurm, "scontrol", "show", "job", second),
               "the idle slave has left")
    expect(not listing(trial, "slaves"), "the slave that has left is still listed")
    expect(not list(lab.folder.glob("deskgrid-slave.*")), "a state folder is left")


CASES = {
    "master-moves": Case(master_moves),
    "master-moves-in-ipv6": Case(
        partial(master_moves_in_ipv6, ["fd77", "fe80"], ":7411", "[fe80::1%")),
    "master-moves-to-one-ipv6": Case(
        partial(master_moves_in_ipv6, ["fd77"], "[fd77::101]:0", "[fd77::101]")),
    "two-pools-on-a-host": Case(two_pools_on_a_host, 2),
    "restored-elsewhere": Case(restored_elsewhere, 4),
    "loopback-stays-silent": Case(loopback_stays_silent, 1),
    "slaves-in-slurm": Case(slaves_as_slurm_jobs),
}
