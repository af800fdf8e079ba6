"""The prefix with the sources and the build gone, and the static slave on other systems. Needs root."""

import ctypes
import os
import re
import unittest
from pathlib import Path

from common import PROBLEM, SOURCES, InMovedPrefix, checksum_in, output
from harness import BUILD, Word, wait_until

CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
GETENT = '#include <stdio.h>\nint main(void) { puts("127.0.0.1 STREAM boss.test"); }'
# Unlike chroot, pivot_root leaves the sandbox its namespaces.
ENTER = """cd "$0"; mount --bind . .; cd "$0"; mount --rbind /proc proc; mount --rbind /dev dev
pivot_root . old; cd /; exec "$@" """


def slave_in(root: Path) -> list[Word]:
    return ["env", "-i", "PATH=/bin:/sbin:/usr/sbin", "DESKGRID_DISCOVERY=off",
            "unshare", "--mount", "sh", "-ec", ENTER, root, "/deskgrid-slave-static"]


class Strangers(InMovedPrefix):
    @classmethod
    def leave_the_build_behind(cls) -> None:
        libc = ctypes.CDLL(None)
        assert libc.unshare(CLONE_NEWNS | CLONE_NEWNET) == 0, "these tests need root"
        output("ip", "link", "set", "lo", "up")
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

    def test_the_prefix_runs_the_main_job(self) -> None:
        self.assertFalse((BUILD / "bin").exists())
        self.check_jacobi(self.new_pool("a", "b"), 4)
        printed = output(self.bin / "minimpiexec", "-n", "3", self.jacobi, *PROBLEM)
        self.assertEqual(checksum_in(printed), self.checksum)

    def test_the_static_slave_runs_what_is_sent_to_a_system_with_no_library(self) -> None:
        pool = self.new_pool("ordinary")
        self.add_slave(pool, "bare", *slave_in(self.new_system()))
        self.check_jacobi(pool, 4)
        self.assertEqual(len({slave["sandbox"] for slave in pool.listing("slaves")}), 1)

        pool.stop("ordinary")
        self.check_library_task(pool)
        pool.write("hello.cpp", '#include <iostream>\nint main() { std::cout << "hello"; }')
        output("c++", "hello.cpp", "-o", "hello", cwd=pool.work)
        self.assertEqual(pool.output("run", "./hello"), "hello")

        pool.write("script", "#!/bin/sh\n", 0o755)
        self.assertIn("its interpreter /bin/sh is missing", pool.deskgrid("run", "./script").stderr)

    def test_the_static_slave_says_what_a_bare_chroot_lacks(self) -> None:
        pool = self.new_pool()
        result = pool.call("chroot", self.new_system(), "/deskgrid-slave-static", "--state", "/state",
                           "--join", pool.invite("slave"))
        self.assertEqual(result.returncode, 1)
        self.assertIn("needs /proc and /dev", result.stderr)

    def test_the_static_slave_finds_its_master_by_name(self) -> None:
        pool, root = self.new_pool(), self.new_system()

        def restart() -> None:
            pool.kill("far")
            (card,) = root.glob("**/far/master")
            card.write_text(re.sub("@.*:", "@boss.test:", card.read_text()))
            pool.start_daemon("far", *slave_in(root), "--dedicated")

        def says(words: str) -> None:
            wait_until(lambda: words in pool.log("far"), f"the slave says '{words}'")

        self.add_slave(pool, "far", *slave_in(root))
        says("joined")
        restart()
        says("cannot find the host 'boss.test'")

        (root / "etc/nsswitch.conf").write_text("hosts: mdns4_minimal [NOTFOUND=return]\n")
        (root / "etc/hosts").write_text("127.0.0.1 boss.test\n")
        restart()
        says("joined")

        (root / "etc/hosts").unlink()
        output("cc", "-static", pool.write("getent.c", GETENT), "-o", root / "bin/getent")
        restart()
        says("joined")


if __name__ == "__main__":
    unittest.main()
