"""The prefix with the sources and the build gone, and the static slave on other systems. Needs root."""

import ctypes
import os
import unittest
from pathlib import Path

from common import PROBLEM, SOURCES, InMovedPrefix, checksum_in, output
from harness import BUILD, Pool

CLONE_NEWNS = 0x20000
# Unlike chroot, pivot_root leaves the sandbox its namespaces.
ENTER = """cd "$0"; mount --bind . .; cd "$0"; mount --rbind /proc proc; mount --rbind /dev dev
pivot_root . old; cd /; exec "$@" """


class Strangers(InMovedPrefix):
    @classmethod
    def leave_the_build_behind(cls) -> None:
        libc = ctypes.CDLL(None)
        assert libc.unshare(CLONE_NEWNS) == 0, "these tests need root"
        output("mount", "--make-rprivate", "/")
        os.chdir(cls.folder)
        cls.addClassCleanup(os.chdir, "/")
        for folder in BUILD, SOURCES:
            output("mount", "-t", "tmpfs", "nothing", folder)
            cls.addClassCleanup(output, "umount", folder)

    def new_system(self) -> Path:
        """A root folder with the static slave, and no other file."""
        root = self.copy_alone("deskgrid-slave-static").parent
        for name in "proc", "dev", "old", "etc", "bin":
            (root / name).mkdir()
        return root

    def start_in(self, root: Path, pool: Pool, *options: str) -> None:
        name = root.name.replace("_", "-")
        with open(pool.root / f"{name}.log", "w") as log:
            pool.daemons[name] = pool.start(
                "env", "-i", "PATH=/bin:/sbin:/usr/sbin", "unshare", "--mount", "sh", "-ec", ENTER, root,
                "/deskgrid-slave-static", "--state", "/state", "--name", name, "--slots", "2",
                "--dedicated", "--join", pool.invite("slave"), *options, stderr=log)
        pool.wait_for({name: "idle"})

    def test_the_prefix_runs_the_main_job(self) -> None:
        self.assertEqual(os.listdir(BUILD), [])
        self.check_jacobi(self.new_pool("a", "b"), 4)
        printed = output(self.bin / "minimpiexec", "-n", "3", self.jacobi, *PROBLEM)
        self.assertEqual(checksum_in(printed), self.checksum)

    def test_the_static_slave_runs_what_is_sent_to_a_system_with_no_library(self) -> None:
        pool = self.new_pool("ordinary")
        self.start_in(self.new_system(), pool)
        self.check_jacobi(pool, 4)
        self.assertEqual(len({slave["sandbox"] for slave in pool.listing("slaves")}), 1)

        pool.stop("ordinary")
        self.check_library_task(pool)
        pool.write("hello.cpp", '#include <iostream>\nint main() { std::cout << "hello"; }')
        output("c++", "hello.cpp", "-o", "hello", cwd=pool.work)
        self.assertEqual(pool.output("run", "./hello"), "hello")

        pool.write("script", "#!/bin/sh\n", 0o755)
        self.assertIn("its interpreter /bin/sh is missing", pool.deskgrid("run", "./script").stderr)


if __name__ == "__main__":
    unittest.main()
