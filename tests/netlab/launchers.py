"""minimpiexec over ssh, and Slurm's srun."""

import time
from collections.abc import Sequence
from functools import partial

from lab import BENCH, Failure, Process, Word, call
from trial import JOB_SECONDS, Case, Trial, checksum_in, expect, expect_lines, finish

NOTICE_SECONDS = 15


def minimpiexec(trial: Trial, *words: Word) -> list[Word]:
    """On host 1."""
    return trial.lab.on(1, trial.build / "bin/minimpiexec", "--ssh", BENCH / "netlab/netlab-ssh",
                        *words)


def name(trial: Trial, host: int) -> str:
    return f"{trial.lab.name}-{host}"


def run_on_all_hosts(trial: Trial) -> None:
    hosts = f"{name(trial, 2)}:2,10.77.0.3,{name(trial, 1)}"
    lines = call(*minimpiexec(trial, "--hosts", hosts, "sh", "-c",
                              "echo {task} $(hostname) $DESKGRID_SLAVE")).splitlines()
    expected = [f"{rank} {name(trial, host)} {name(trial, host)}"
                for rank, host in enumerate((2, 2, 3, 1))]
    expect(sorted(lines) == expected, f"the ranks ran as {lines}")
    job = trial.lab.start("run", minimpiexec(trial, "--hosts", hosts, trial.mpibench, "-t", 0.05,
                                             "allreduce_8", "bcast_1m"))
    finish(job, "bcast_1m")


def behind_nat(kind: Sequence[str], trial: Trial) -> None:
    for host in 2, 3:
        trial.lab.netlab("nat", host, *kind)
    run_on_all_hosts(trial)


def with_useless_addresses(trial: Trial) -> None:
    """One that nobody else can reach, and one that every host has for itself."""
    for host in trial.lab.hosts:
        trial.shell(host, """ip link add a0 up type veth peer b0; ip link set b0 up
                             ip address add 172.17.0.1/16 dev a0""")
    trial.shell(1, "ip address add 192.168.9.1/24 dev b0")
    run_on_all_hosts(trial)


def start_chatty_job(trial: Trial) -> Process:
    job = trial.lab.start("run", minimpiexec(
        trial, "--hosts", f"{name(trial, 2)},{name(trial, 3)}", trial.mpibench, "-t", 0.01,
        *["allreduce_8"] * 10000))
    expect_lines(job, 20, time.monotonic() + JOB_SECONDS, "the job did not get going")
    return job


def host_vanishes(trial: Trial) -> None:
    job = start_chatty_job(trial)
    trial.lab.netlab("partition", 3, "1,2")
    deadline = time.monotonic() + NOTICE_SECONDS
    while name(trial, 3) not in trial.lab.logs():
        expect(time.monotonic() < deadline, f"host 3 was not named in {NOTICE_SECONDS} s")
        time.sleep(0.1)
    expect(job.child.wait(JOB_SECONDS) == 1, "the job did not fail")
    for host in trial.lab.hosts:
        left = call("ip", "netns", "pids", name(trial, host))
        expect(not left, f"processes are left on host {host}: {left}")


SLURM_SETTINGS = """\
ClusterName=lab
SlurmctldHost={name}-1
NodeName={name}-[2-3] CPUs=2 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES State=UP
AuthType=auth/none
CredType=cred/none
SlurmUser=root
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
StateSaveLocation={folder}/slurm
SlurmctldPidFile={folder}/slurm/pid
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n/pid
"""


def start_slurm(trial: Trial) -> list[Word]:
    """Returns what goes before Slurm's commands. It runs without authentication, which is safe only
    because the lab has no way in."""
    lab = trial.lab
    settings = lab.folder / "slurm.conf"
    settings.write_text(SLURM_SETTINGS.format(name=lab.name, folder=lab.folder))
    # Otherwise it looks for mounted control groups, although none are used.
    (lab.folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    slurm: list[Word] = ["env", f"SLURM_CONF={settings}"]
    lab.start("slurmctld", lab.on(1, *slurm, "slurmctld", "-D"))
    for host in 2, 3:
        (lab.folder / name(trial, host)).mkdir()
        lab.start(f"slurmd{host}", lab.on(host, *slurm, "slurmd", "-D", "-N", name(trial, host)))
    return slurm


def under_slurm(trial: Trial) -> None:
    srun = trial.lab.on(1, *start_slurm(trial), "srun")
    jacobi = (trial.build / "examples/jacobi", "--size", 64)
    checksum = checksum_in(call(*srun, "--mpi=pmi2", "-N2", "-n4", *jacobi))
    expect(checksum == checksum_in(call(*jacobi)), "the checksum differs from that of one rank")
    try:
        call(*srun, "--mpi=none", "-N2", "-n2", *jacobi)
    except Failure as failure:
        expect("pmi2" in str(failure).partition("exit status")[2], f"no remedy in: {failure}")
    else:
        raise Failure("without PMI, it ran as two jobs of one rank")


CASES = {
    "ssh": Case(run_on_all_hosts, profile="wan"),
    "ssh-nat": Case(partial(behind_nat, [])),
    "ssh-nat-random": Case(partial(behind_nat, ["random"])),
    "ssh-useless-addresses": Case(with_useless_addresses),
    "ssh-host-vanishes": Case(host_vanishes),
    "slurm": Case(under_slurm),
}
