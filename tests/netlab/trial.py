"""What the cases share."""

import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab import Failure, Lab, Pool, Process, call

JOB_SECONDS = 90
SLAVES = (1, 2)
MASTER = 3


@dataclass(frozen=True)
class Trial:
    lab: Lab
    build: Path
    mpibench: Path

    def shell(self, host: int, script: str) -> str:
        return call(*self.lab.on(host, "sh", "-ec", script))

    def run_every_test(self, route: str = "udp", master: int = MASTER,
                       slaves: Sequence[int] = SLAVES) -> None:
        """`route` is the one that the ranks must have ended up on."""
        pool = Pool(self.lab, self.build, master, slaves)
        finish(pool.run(self.mpibench, "-t", 0.1), "idle_cpu")
        if pool.routes() != {route}:
            raise Failure(f"the ranks used {', '.join(pool.routes())}, and not just {route}")

    def start_chatty_job(self) -> Process:
        """Returns in mid-job. Lines come every 10 ms while the ranks reach each other."""
        pool = Pool(self.lab, self.build, MASTER, SLAVES)
        job = pool.run(self.mpibench, "-t", 0.01, *["allreduce_8"] * 300, "stream_1m")
        expect_lines(job, 20, time.monotonic() + JOB_SECONDS, "the job did not get going")
        return job

    def filter_arrivals(self, rule: str) -> None:
        """Without segmentation offload, so that the rule sees packets as a wire carries them."""
        for host in self.lab.hosts:
            self.shell(host, f"""
                ethtool -K eth0 tso off tx-udp-segmentation off
                nft add table ip trial
                nft 'add chain ip trial in {{ type filter hook prerouting priority raw; }}'
                nft 'add rule ip trial in iifname eth0 {rule}'""")

    def packets_counted(self, host: int) -> int:
        """By the `counter` in the rule of filter_arrivals."""
        rule = json.loads(self.shell(host, "nft --json list table ip trial"))["nftables"][-1]["rule"]
        return sum(step["counter"]["packets"] for step in rule["expr"] if "counter" in step)


def expect_lines(job: Process, count: int, deadline: float, complaint: str) -> None:
    if not all(job.read_line(deadline) for _ in range(count)):
        raise Failure(complaint)


def finish(job: Process, last_test: str) -> None:
    job.finish(time.monotonic() + JOB_SECONDS)
    if not job.lines or job.lines[-1].split()[0] != last_test:
        raise Failure(f"the output does not end with {last_test}")


@dataclass(frozen=True)
class Case:
    run: Callable[[Trial], None]
    hosts: int = 3
    profile: str = "clean"


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def checksum_in(output: str) -> str:
    """Of the Jacobi example, which must have printed just one."""
    checksums = re.findall(r"checksum\W+(\S+)", output)
    expect(len(checksums) == 1, f"there is not one checksum in: {output}")
    return str(checksums[0])
