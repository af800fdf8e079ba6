"""Runs MPI jobs through a real pool or a launcher, on networks with the faults that desktops meet."""

import argparse
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import desktops
import doctor
import launchers
import pools
import sites
from lab import Failure, Lab, call, clean_up_on_signals, compile_mpi
from trial import JOB_SECONDS, MASTER, SLAVES, Case, Trial, expect_lines, finish

PARTITION_SECONDS = 5
RESUME_SECONDS = 0.5


def four_hosts(trial: Trial) -> None:
    trial.run_every_test(master=1, slaves=trial.lab.hosts)


def behind_nat(kinds: Sequence[Sequence[str]], route: str, trial: Trial) -> None:
    for host, kind in zip(SLAVES, kinds):
        trial.lab.netlab("nat", host, *kind)
    trial.run_every_test(route)


def behind_nat_without_udp(trial: Trial) -> None:
    for host in SLAVES:
        trial.lab.netlab("nat", host)
    trial.lab.netlab("block-udp", "all")
    trial.run_every_test("relay")


def udp_blocked(hosts: str, trial: Trial) -> None:
    trial.lab.netlab("block-udp", hosts)
    trial.run_every_test("tcp")


def partition(trial: Trial) -> None:
    """Cuts a slave off from the master too, so that no relay can hide the partition."""
    job = trial.start_chatty_job()
    trial.lab.netlab("partition", 2, "1,3")
    end = time.monotonic() + PARTITION_SECONDS
    while job.read_line(end):
        pass
    if job.child.poll() is not None:
        raise Failure("the job ended during the partition")

    trial.lab.netlab("heal")
    healed = time.monotonic()
    # Several lines, since the first may have been written before the partition.
    expect_lines(job, 6, healed + JOB_SECONDS, "the job did not resume")
    delay = time.monotonic() - healed
    finish(job, "stream_1m")
    if delay > RESUME_SECONDS:
        raise Failure(f"the job took {delay:.2f} s to resume, and may take {RESUME_SECONDS} s")


def large_packets_vanish(trial: Trial) -> None:
    trial.filter_arrivals("ip length > 1300 drop")
    trial.run_every_test()


def large_packets_start_to_vanish(trial: Trial) -> None:
    job = trial.start_chatty_job()
    trial.filter_arrivals("ip length > 1300 drop")
    finish(job, "stream_1m")


def jumbo_frames(trial: Trial) -> None:
    for host in trial.lab.hosts:
        call("ip", "-n", f"{trial.lab.name}-switch", "link", "set", f"port{host}", "mtu", 9000)
        trial.shell(host, "ip link set eth0 mtu 9000")
    trial.filter_arrivals(f"ip saddr != 10.77.0.{MASTER} udp length > 8000 counter")
    trial.run_every_test()
    count = sum(map(trial.packets_counted, SLAVES))
    if count < 100:  # more than probes would account for
        raise Failure(f"the ranks sent each other only {count} jumbo frames")


def equal_addresses(trial: Trial) -> None:
    for host in trial.lab.hosts:
        trial.shell(host, """
            ip link add docker0 up type bridge
            ip link add container up master docker0 type veth peer inside
            ip link set inside up
            ip address add 172.17.0.1/16 dev docker0""")
    trial.run_every_test()


def own_name_is_loopback(trial: Trial) -> None:
    """As in Debian's /etc/hosts. It must do no harm, and be refused as the place to listen."""
    hosts = Path(f"/run/netlab/{trial.lab.name}/hosts")
    hosts.write_text("127.0.0.1 localhost\n" + "".join(
        f"127.0.1.1 {trial.lab.name}-{host}\n" for host in trial.lab.hosts))
    trial.run_every_test()
    said = trial.shell(MASTER, f"""timeout 20 {trial.build}/bin/deskgrid-master \\
        --state {trial.lab.folder}/other --listen "$(hostname):7500" 2>&1 || true""")
    if "no other machine can reach" not in said:
        raise Failure(f"a master on its own name said: {said}")


def address_change(trial: Trial) -> None:
    job = trial.start_chatty_job()
    trial.shell(2, "ip address flush dev eth0; ip address add 10.77.0.102/24 dev eth0")
    finish(job, "stream_1m")


CASES = {
    "bad-network": Case(four_hosts, 4, "bad"),
    "nat": Case(partial(behind_nat, [[], []], "punched")),
    "nat-on-bad-network": Case(partial(behind_nat, [[], []], "punched"), profile="bad"),
    "nat-random": Case(partial(behind_nat, [["random"], ["random"]], "relay")),
    "nat-random-on-wifi": Case(partial(behind_nat, [["random"], ["random"]], "relay"), profile="wifi"),
    "nat-mixed": Case(partial(behind_nat, [[], ["random"]], "relay")),
    "nat-without-udp": Case(behind_nat_without_udp),
    "udp-blocked": Case(partial(udp_blocked, "all")),
    "udp-blocked-on-one": Case(partial(udp_blocked, "2")),
    "partition": Case(partition),
    "black-hole": Case(large_packets_vanish),
    "black-hole-in-mid-job": Case(large_packets_start_to_vanish),
    "jumbo-frames": Case(jumbo_frames),
    "equal-addresses": Case(equal_addresses),
    "own-name-is-loopback": Case(own_name_is_loopback),
    "address-change": Case(address_change),
    **desktops.CASES,
    **doctor.CASES,
    **launchers.CASES,
    **pools.CASES,
    **sites.CASES,
}


def passes(name: str, build: Path, mpibench: Path) -> bool:
    case, start = CASES[name], time.monotonic()
    with Lab(case.hosts, case.profile) as lab:
        try:
            case.run(Trial(lab, build, mpibench))
        except Failure as failure:
            print(f"FAILED {name}: {failure}\n{lab.logs()}", end="", flush=True)
            return False
    print(f"ok     {name} ({time.monotonic() - start:.1f} s)", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/netlab/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=list(CASES),
                        help=f"by default all: {', '.join(CASES)}")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in set(arguments.cases) - set(CASES):
        parser.error(f"there is no case '{name}': see --help")

    clean_up_on_signals()
    build = arguments.build.resolve()
    mpibench = compile_mpi(build / "bin/minimpicc", "mpibench", build / "bench/deskgrid")
    outcomes = [passes(name, build, mpibench) for name in arguments.cases]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"tests/netlab/run: {failure}")
