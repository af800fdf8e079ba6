"""`deskgrid doctor` on pools with real faults. It must find each, blame the right hosts, and find
nothing else."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from desktops import wait_until
from lab import PORT, Failure, Word, call
from trial import Case, Trial, expect

MASTER = 1
# These depend on the machine that the test runs on.
NATIVE = {"small-buffers", "weak-sandbox"}


class Ward:
    """A master on host 1, and a slave on each other host. A prefix runs a host's daemon."""

    def __init__(self, trial: Trial, prefixes: Mapping[int, Sequence[Word]] | None = None,
                 options: Mapping[int, Sequence[Word]] | None = None) -> None:
        lab, programs = trial.lab, trial.build / "bin"
        self.client = lab.on(MASTER, "env", f"DESKGRID_HOME={lab.folder}/1/admin",
                             programs / "deskgrid")

        def start(host: int, program: str, *words: Word) -> subprocess.Popen[str]:
            return lab.start(f"host{host}", lab.on(
                host, *(prefixes or {}).get(host, ()), programs / program, "--state",
                lab.folder / str(host), *words, *(options or {}).get(host, ()))).child

        self.master = start(MASTER, "deskgrid-master", "--listen", f"10.77.0.{MASTER}:{PORT}")
        wait_until("the master is up", (lab.folder / "1/admin/master").exists)
        token = call(*self.client, "invite", "slave", "--uses", len(lab.hosts)).strip()
        self.slaves = {host: start(host, "deskgrid-slave", "--join", token, "--name", f"h{host}",
                                   "--dedicated", "--slots", 1) for host in lab.hosts[1:]}
        wait_until("all have joined", lambda: len(self.listing("slaves")) == len(self.slaves))

    def listing(self, *words: Word) -> Any:
        return json.loads(call(*self.client, *words, "--json"))

    def expect(self, *wanted: str) -> dict[str, str]:
        """Each is "SEVERITY KIND HOST...". Returns the findings' texts by kind."""
        result = subprocess.run([*map(str, self.client), "doctor", "--json"], text=True,
                                capture_output=True, timeout=60)
        diagnosis = json.loads(result.stdout)
        findings = [finding for finding in diagnosis["findings"] if finding["kind"] not in NATIVE or
                    any(finding["kind"] in line for line in wanted)]
        found = sorted(" ".join([finding["severity"], finding["kind"],
                                 *["master"] * finding["master"], *finding["slaves"]])
                       for finding in findings)
        if found != sorted(wanted) or os.environ.get("DESKGRID_VERBOSE"):
            print(f"       {diagnosis['took_ms']} ms", *(item["text"] for item in findings), sep="\n")
        if found != sorted(wanted):
            raise Failure(f"the doctor found {found}, and not {sorted(wanted)}")
        expect(result.returncode == (diagnosis["problems"] > 0), f"status {result.returncode}")
        expect(diagnosis["tried_pairs"] == diagnosis["pairs"], f"pairs were left: {diagnosis}")
        return {finding["kind"]: finding["text"] for finding in findings}


def drop_arrivals(trial: Trial, host: int, match: str) -> None:
    trial.shell(host, f"""
        nft add table ip faults
        nft 'add chain ip faults in {{ type filter hook prerouting priority raw; }}'
        nft 'add rule ip faults in iifname eth0 {match} drop'""")


def healthy(trial: Trial) -> None:
    """Far apart, with packets that overtake each other, and then with a job at full speed."""
    trial.lab.netlab("link", "1-2", "3-4", "delay", 100, "reorder", 5)
    ward = Ward(trial)
    ward.expect()
    trial.lab.netlab("profile", "clean")
    job = trial.lab.start("run", [*ward.client, "run", "-n", 3, trial.mpibench, "-t", 1,
                                  *["stream_1m"] * 60])
    wait_until("the job runs", lambda: [job["state"] for job in ward.listing("jobs")] == ["running"])
    ward.expect()
    expect(job.child.poll() is None, "the job did not outlast the examination")


def firewalls(trial: Trial) -> None:
    """Each fault comes and goes in a running pool."""
    ward = Ward(trial)
    trial.lab.netlab("block-udp", 3)
    expect("over TCP" in ward.expect("problem blocked-udp h3")["blocked-udp"], "TCP is not named")
    trial.lab.netlab("heal")
    trial.lab.netlab("partition", "2-3", "4-5")
    text = ward.expect("problem blocked-udp h2 h3 h4 h5")["blocked-udp"]
    expect("on one side" in text and "relay" in text, text)
    trial.lab.netlab("heal")
    ward.expect()


def no_route(trial: Trial) -> None:
    """The two also drop the relay's packets that carry the reply of a handshake."""
    ward = Ward(trial)
    trial.lab.netlab("partition", 2, 3)
    for host in 2, 3:
        drop_arrivals(trial, host, "ip length 146")
    ward.expect("problem no-route h2 h3")


def nat(trial: Trial) -> None:
    for arguments in "3", "4", "5 random":
        trial.lab.netlab("nat", *arguments.split())
    Ward(trial).expect("warning nat h3 h4", "problem nat-relayed h5")


def mtu(trial: Trial) -> None:
    trial.shell(2, "ip link set eth0 mtu 1400")
    for host in trial.lab.hosts:
        trial.shell(host, "ethtool -K eth0 tso off tx-udp-segmentation off")
    ward = Ward(trial)
    ward.expect("warning small-mtu h2")
    trial.shell(2, "ip link set eth0 mtu 1500")
    drop_arrivals(trial, 4, "ip length > 1300")
    text = ward.expect("problem small-mtu h4")["small-mtu"]
    expect("about 129" in text or "about 1300" in text, text)


def loss(trial: Trial) -> None:
    ward = Ward(trial)
    trial.lab.netlab("link", 3, "1-2,4-5", "loss", 2)
    ward.expect("problem loss h3")
    trial.lab.netlab("profile", "wifi")
    text = ward.expect("problem loss master h2 h3 h4 h5")["loss"]
    expect("throughout the pool" in text, text)


def machines(trial: Trial) -> None:
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    small_disk = 'mkdir "$0"; mount -t tmpfs -o size=64m,mode=700 none "$0"; exec "$@"'
    ward = Ward(trial, {
        2: ["env", f"LD_PRELOAD={library}", "FAKETIME=-5m", "FAKETIME_DONT_FAKE_MONOTONIC=1"],
        3: ["sh", "-ec", small_disk, trial.lab.folder / "3"]})
    ward.slaves[4].terminate()
    ward.slaves[4].wait()
    texts = ward.expect("problem clock-skew h2", "problem low-disk h3", "problem lost-slave h4")
    expect("5 min behind" in texts["clock-skew"], texts["clock-skew"])
    drop_arrivals(trial, MASTER, "")
    trial.shell(MASTER, "nft 'add rule ip faults in iifname lo drop'")
    said = subprocess.run([*map(str, ward.client), "doctor"], text=True, capture_output=True).stdout
    expect("Nothing comes back" in said and f"ufw allow {PORT}" in said, said)


CASES = {
    "doctor-healthy": Case(healthy, 4),
    "doctor-firewalls": Case(firewalls, 5),
    "doctor-no-route": Case(no_route, 4),
    "doctor-nat": Case(nat, 5),
    "doctor-mtu": Case(mtu, 4),
    "doctor-loss": Case(loss, 5),
    "doctor-machines": Case(machines, 5),
}
