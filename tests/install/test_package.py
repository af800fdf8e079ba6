"""The Debian package, on netlab hosts that have nothing else of deskgrid. Needs root."""

import json
import re
import subprocess
import unittest

from common import SOURCES, checksum_in
from lab import Lab
from machine import Machine, find_package

SECTION = "\n## Five minutes to three machines\n"
NO_ADDRESS = "malformed-contact,bogus-mail-host-in-debian-changelog"
PLACES = {"# On each machine": (0, 1, 2), "# On the first": (0,), "# On the other two": (1, 2)}


def steps_in_readme() -> list[tuple[int, str]]:
    """Each command of the section's shell blocks, and the machine that the comment above names."""
    section = (SOURCES / "README.md").read_text().split(SECTION)[1].split("\n## ")[0]
    steps: list[tuple[int, str]] = []
    machines: tuple[int, ...] = ()
    for line in filter(None, "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines()):
        if line.startswith("#"):
            (machines,) = (hosts for place, hosts in PLACES.items() if line.startswith(place))
        else:
            steps += [(machine, line.split("  #")[0].strip()) for machine in machines]
    return steps


class Package(unittest.TestCase):
    def test_a_newcomer_who_follows_the_readme_runs_a_job_on_three_machines(self) -> None:
        with Lab(3) as lab:
            machines = [Machine(lab, host) for host in lab.hosts]
            printed: dict[str, str] = {}
            for index, command in steps_in_readme():
                if "TOKEN" in command:
                    before, after = command.split("TOKEN")
                    self.assertRegex(printed["deskgrid up"], rf"\A{before}\S+\n\Z")
                    command = printed["deskgrid up"].strip() + after
                if command == "deskgrid down":
                    job = json.loads(machines[0].output("deskgrid status 1 --json"))
                printed[command] = machines[index].output(command.removeprefix("sudo "),
                                                          as_root=command.startswith("sudo "))

            (run,) = (command for command in printed if command.startswith("deskgrid run"))
            serial = machines[0].output(run[run.index("./"):])
            self.assertEqual(checksum_in(printed[run]), checksum_in(serial))
            self.assertEqual({rank["slave"] for rank in job["ranks"]}, {it.name for it in machines})
            for machine in machines:
                self.assertNotIn("deskgrid", machine.output("cat /proc/[0-9]*/comm"))

    def test_upgrading_removing_and_purging_lose_nothing_and_start_nothing(self) -> None:
        with Lab(1) as lab:
            machine = Machine(lab, 1)

            def as_root(script: str) -> str:
                return machine.output(script, as_root=True)

            other_mpis = "realpath -m /usr/bin/mpi{cc,exec,run}; ldconfig -p | grep libmpi || true"
            before = as_root(other_mpis)
            as_root("dpkg --install deskgrid_*.deb")
            self.assertEqual(as_root(other_mpis), before)
            self.assertEqual(as_root("find /etc/systemd -name 'deskgrid*'"), "")
            self.assertNotIn("deskgrid", as_root("cat /proc/[0-9]*/comm"))
            as_root("""if command -v systemd-sysusers; then id deskgrid-master; id deskgrid-slave; fi
                install -D /etc/hosts /var/lib/deskgrid-master/key
                echo 'slots = 1' >>/etc/deskgrid/slave.conf""")

            for step in "--install deskgrid_*.deb", "--remove deskgrid":
                as_root(f"dpkg --no-triggers {step}; grep -x 'slots = 1' /etc/deskgrid/slave.conf")
            self.assertIn("keeping /var/lib/deskgrid-master", as_root("dpkg --no-triggers --purge deskgrid"))
            left = as_root("ls -d /{etc,usr/*,var/lib}/deskgrid* /var/lib/deskgrid*/* || true")
            self.assertEqual(left.split(), ["/var/lib/deskgrid-master", "/var/lib/deskgrid-master/key"])

    def test_lintian_misses_only_an_address_for_the_maintainer(self) -> None:
        result = subprocess.run(["lintian", "--suppress-tags", NO_ADDRESS, "--fail-on",
                                 "error,warning", find_package()], capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stdout), (0, ""))


if __name__ == "__main__":
    unittest.main()
