"""The sandbox as users meet it. tests/sandbox has the details of each level."""

import json
import os
import shutil
import unittest
from pathlib import Path

from harness import BIN, BUILD, JACOBI, Case, Place, Process, Result, Word, finish, wait_until

OPENMP = """
#include <stdio.h>
int main(void) {
    int sum = 0;
    #pragma omp parallel num_threads(3) reduction(+:sum)
    sum++;
    printf("%d\\n", sum);
}
"""


class Sandbox(Case):
    def test_ordinary_programs_work_and_limits_hold(self) -> None:
        pool = self.new_pool("a")
        pool.write("sum.c", OPENMP)
        build = "cc -fopenmp sum.c -o sum && OMP_PROC_BIND=true ./sum > /dev/stdout"
        self.assertEqual(pool.output("run", "--input", "sum.c", "sh", "-c", build), "3\n")

        hog = "import time; x = b'x' * (64 << 20); time.sleep(600)"
        result = pool.deskgrid("run", "--memory", "32M", "python3", "-c", hog)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("went over its memory limit of 32 MiB", result.stderr)

        job = pool.output("submit", "--disk", "2M", "sh", "-c", "cat /dev/zero > big").strip()
        self.assertEqual(pool.deskgrid("wait", job).returncode, 1)
        self.assertIn("went over its disk limit", pool.output("status", job))

    def test_a_task_sees_only_what_the_owner_allows(self) -> None:
        pool = self.new_pool()
        shared, private = pool.write("data/file", "shared\n"), pool.write("diary", "private\n")
        token = pool.invite("slave")
        pool.start_slave("a", "--join", token, "--allow-read", "data")
        pool.wait_for({"a": "idle"})
        if pool.listing("slaves")[0]["sandbox"] == "none":
            self.skipTest("this kernel has no sandbox")

        script = 'cat "$1" "$2" "$3/key"; touch "$3/paused" "$1.new" || echo refused'
        result = pool.deskgrid("run", "sh", "-c", script, "sh", shared, private, pool.root / "a")
        self.assertEqual(result.stdout, "shared\nrefused\n")
        self.assertFalse((pool.root / "a/paused").exists())
        self.assertNotIn(token, Path(f"/proc/{pool.daemons['a'].pid}/cmdline").read_text())


@unittest.skipUnless(os.geteuid() == 0, "needs root, to become three other users")
class ThreeUsers(Case):
    ACCOUNTS = {"master": 61001, "slave": 61002, "user": 61003}

    def setUp(self) -> None:
        self.place = Place()
        self.addCleanup(self.place.close)
        self.root = self.place.root
        self.root.chmod(0o755)
        for folder in "bin", "lib":
            (self.root / folder).mkdir()
        for path in BIN / "deskgrid", BIN / "deskgrid-master", BIN / "deskgrid-slave", JACOBI:
            shutil.copy(path, self.root / "bin")
        shutil.copy(BUILD / "lib/libmpi_abi.so.1", self.root / "lib")
        for name, number in self.ACCOUNTS.items():
            (self.root / name).mkdir(0o700)
            os.chown(self.root / name, number, number)

    def start(self, account: str, program: str, *words: Word) -> Process:
        number, home = self.ACCOUNTS[account], self.root / account
        return self.place.start(
            *["env", f"HOME={home}", "PATH=/usr/bin:/bin", f"{self.root}/bin/{program}"],
            *words,
            home=home / "state/admin",
            cwd=home,
            user=number,
            group=number,
            extra_groups=[],
        )

    def deskgrid(self, account: str, *words: Word) -> Result:
        return finish(self.start(account, "deskgrid", *words))

    def output(self, account: str, *words: Word) -> str:
        result = self.deskgrid(account, *words)
        self.assertEqual(result.returncode, 0, result)
        return result.stdout.strip()

    def test_tasks_and_ranks_run(self) -> None:
        self.start("master", "deskgrid-master", "--state", "state", "--listen", "127.0.0.1:0")
        wait_until(lambda: self.deskgrid("master", "slaves").returncode == 0, "the master listens")
        token = self.output("master", "invite", "slave")
        options = ["--join", token, "--slots", "2", "--idle-command", "true"]
        self.start("slave", "deskgrid-slave", "--state", "state", *options)
        self.output("user", "login", self.output("master", "invite", "user", "ann"))
        wait_until(lambda: json.loads(self.output("user", "slaves", "--json")), "the slave joins")

        script = "id -u > out; nice >> out"
        job = self.output("user", "submit", "--array", "1-2", "--output", "out", "sh", "-c", script)
        self.output("user", "wait", job)
        self.output("user", "fetch", job, "--to", "results")
        self.assertEqual((self.root / "user/results/2/out").read_text(), "61002\n19\n")
        self.output("user", "run", "-n", "2", self.root / "bin/jacobi", "--size", "16")
        self.assertIn("paused", finish(self.start("slave", "deskgrid-slave", "pause")).stdout)


if __name__ == "__main__":
    unittest.main()
