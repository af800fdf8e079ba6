"""`cmake --install`: its programs run jobs, and other projects find its libraries."""

import os
import shlex
import shutil
import unittest

from common import HERE, PROBLEM, SOURCES, InMovedPrefix, checksum_in, output
from harness import BUILD

SECOND_TRY = """cd "$DESKGRID_CHECKPOINT"; cat step || { echo kept >step; deskgrid-checkpoint; exit 1; }"""
STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic-errors", "-fsyntax-only")


class Prefix(InMovedPrefix):
    def test_a_pool_runs_programs_from_before_and_after_the_move(self) -> None:
        pool = self.new_pool("a", "b")
        self.check_jacobi(pool, 4)
        self.check_jacobi(pool, 4, self.folder / "built-before")

    def test_so_does_minimpiexec(self) -> None:
        for program in self.jacobi, self.folder / "built-before":
            printed = output(self.bin / "minimpiexec", "-n", "3", program, *PROBLEM)
            self.assertEqual(checksum_in(printed), self.checksum)

    def test_either_slave_runs_all_kinds_of_work_when_copied_alone(self) -> None:
        for program in "deskgrid-slave", "deskgrid-slave-static":
            with self.subTest(program):
                pool = self.new_pool()
                self.add_slave(pool, "alone", self.copy_alone(program))
                self.check_jacobi(pool, 2)
                self.check_library_task(pool)
                job = pool.complete("--retries", "1", "sh", "-c", SECOND_TRY)
                self.assertEqual(pool.output("logs", job), "kept\n")

    def test_the_static_slave_needs_no_loader_and_no_library(self) -> None:
        headers = output("readelf", "--segments", "--dynamic", self.copy_alone("deskgrid-slave-static"))
        self.assertIn("LOAD", headers)
        self.assertNotRegex(headers, "INTERP|NEEDED")

    def test_nothing_points_back_to_the_build(self) -> None:
        for folder, _, names in os.walk(self.prefix):
            for path in (self.prefix / folder / name for name in names):
                self.assertTrue(path.resolve(strict=True).is_relative_to(self.prefix), path)
                if path.suffix in (".cmake", ".pc", ".service") or path.name.startswith("minimpic"):
                    self.assertNotRegex(path.read_text(), f"{BUILD}|{SOURCES}/", path)
        self.assertNotRegex(output("readelf", "--dynamic", self.bin / "deskgrid-master"), "R(UN)?PATH")

    def test_no_name_of_another_mpi_is_on_a_search_path(self) -> None:
        for pattern in "bin/mpi*", "include/mpi*", "lib/libmpi*", "lib/pkgconfig/mpi*":
            self.assertEqual(list(self.prefix.glob(pattern)), [])

    def test_the_archives_hold_machine_code_only(self) -> None:
        for archive in "lib/libdeskgrid.a", "lib/deskgrid/lib/libdeskgrid-agent.a":
            sections = output("readelf", "--sections", "--wide", self.prefix / archive)
            self.assertIn(".text.dg_", sections)
            self.assertNotIn(".gnu.lto", sections)

    def test_each_header_stands_alone(self) -> None:
        headers = sorted((self.prefix / "include/deskgrid").iterdir())
        self.assertEqual([it.name for it in headers], sorted(os.listdir(SOURCES / "include/deskgrid")))
        output(self.bin / "minimpicc", "-std=c99", *STRICT, "-xc", *headers)
        output(self.bin / "minimpicxx", "-std=c++11", *STRICT, "-xc++", *headers)

    @unittest.skipUnless(shutil.which("pkg-config"), "needs pkg-config")
    def test_pkg_config_finds_them(self) -> None:
        for module, switches in (("deskgrid-client", ["-DUSE_CLIENT"]),
                                 ("deskgrid-mpi", ["-DUSE_MPI"]),
                                 ("deskgrid", ["-DUSE_AGENT", "-DUSE_POSTOFFICE"])):
            flags = output("pkg-config", "--cflags", "--libs", module,
                           PKG_CONFIG_PATH=self.prefix / "lib/pkgconfig")
            output("cc", *switches, HERE / "consumer/use.c", *shlex.split(flags), "-o", self.folder / module)
            output(self.folder / module)


if __name__ == "__main__":
    unittest.main()
