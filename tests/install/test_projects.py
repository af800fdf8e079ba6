"""Other CMake projects, which find deskgrid installed or fetch it."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from common import HERE, PROBLEM, SOURCES, InMovedPrefix, InScratchFolder, checksum_in, output

FIND_MPI = """cmake_minimum_required(VERSION 3.21)
project(user C CXX)
find_package(MPI REQUIRED)
add_executable(jacobi ${EXAMPLES}/jacobi.c)
target_link_libraries(jacobi MPI::MPI_C)
add_custom_target(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:jacobi> %s)
"""


def build_and_test(build: Path) -> None:
    output("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))))
    output("ctest", "--test-dir", build, "--no-tests=error", "--output-on-failure")


class Installed(InMovedPrefix):
    def test_find_package_gives_every_library(self) -> None:
        build = self.folder / "consumer"
        output("cmake", "-S", HERE / "consumer", "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        build_and_test(build)

    def test_find_mpi_gives_minimpi(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(FIND_MPI % " ".join(PROBLEM))
        by_name = [f"-DMPI_C_COMPILER={self.bin}/minimpicc", f"-DMPI_CXX_COMPILER={self.bin}/minimpicxx",
                   f"-DMPIEXEC_EXECUTABLE={self.bin}/minimpiexec"]
        for name, hints in ("by-home", [f"-DMPI_HOME={self.prefix}/lib/deskgrid"]), ("by-name", by_name):
            output("cmake", "-S", self.folder, "-B", self.folder / name, *hints,
                   f"-DEXAMPLES={self.prefix}/share/deskgrid/examples")
            printed = output("cmake", "--build", self.folder / name, "--target", "launch")
            self.assertEqual(checksum_in(printed), self.checksum)


class Fetched(InScratchFolder):
    @classmethod
    def setUpClass(cls) -> None:
        """The repository is made anew, so that it has the changes that are not committed yet."""
        super().setUpClass()
        copy = cls.folder / "repository"
        shutil.copytree(SOURCES, copy, ignore=shutil.ignore_patterns(".git", "build*", "results"))
        output("sh", "-ec", """git init --initial-branch main; git add .
            git -c user.name=test -c user.email= commit --message test""", cwd=copy)

    def configure(self, name: str, *options: str) -> Path:
        """An empty setting stands for a package that is not installed."""
        output("cmake", "-S", HERE / "consumer", "-B", self.folder / name, "-G", "Ninja",
               f"-DREPOSITORY=file://{self.folder}/repository", *options,
               *(f"-DDESKGRID_{it}_LIBRARY=" for it in ("sqlite3", "seccomp", "microhttpd")))
        return self.folder / name

    def test_it_gives_every_library_and_leaves_the_parent_as_it_is(self) -> None:
        build = self.configure("all")
        build_and_test(build)
        own_command = output("ninja", "-C", build, "-t", "commands", "CMakeFiles/client.dir/use.c.o")
        self.assertEqual(re.findall(r" -[DOWf]\S+", own_command.splitlines()[-1]), [" -DUSE_CLIENT"])
        self.assertIn("\nCMAKE_BUILD_TYPE:STRING=\n", (build / "CMakeCache.txt").read_text())

        built = build / "_deps/deskgrid-build"
        self.assertEqual(sorted(os.listdir(built / "bin")), ["minimpicc", "minimpicxx"])
        self.assertFalse({"tests", "bench", "examples"} & set(os.listdir(built)))
        output("cmake", "--install", build, "--prefix", self.folder / "installed")
        self.assertFalse((self.folder / "installed").exists())

    def test_a_missing_package_fails_only_what_needs_it(self) -> None:
        build = self.configure("some", "-DDESKGRID_sodium_LIBRARY=")
        output("ninja", "-C", build, "udpsocket")
        result = subprocess.run(["ninja", "-C", build, "postoffice"], capture_output=True, text=True)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("is missing: install libsodium-dev", result.stdout)


if __name__ == "__main__":
    unittest.main()
