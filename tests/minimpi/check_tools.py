#!/usr/bin/env python3
"""Tests what users meet around the library: wrappers, symbols, launchers and the example.

Usage: check_tools.py BUILD_FOLDER [UNITTEST_ARGUMENT]...
"""

import fnmatch
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

Result = subprocess.CompletedProcess[str]

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv.pop(1)).resolve()
LIBRARY = BUILD / "lib/libmpi_abi.so.1"
CC, CXX, EXEC = (BUILD / "bin" / name for name in ("minimpicc", "minimpicxx", "minimpiexec"))
HYDRA = shutil.which("mpiexec.mpich")
STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic-errors")
FACTS = """minimpi 5.0 abi 1.0 profiled 1
multiple 1 named 1 ticks 1
initialized 1 finalized 0
initialized 1 finalized 1
"""
LACKING_PROGRAM = """#include <mpi.h>
int main(void) {
    MPI_File file;
    MPI_Win window;
    MPI_Init(0, 0);
    if (MPI_File_open(MPI_COMM_WORLD, "a", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS)
        MPI_Win_create(0, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    return 0;
}
"""
CMAKE_PROJECT = f"""cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(MPI REQUIRED)
add_executable(lifecycle "{HERE}/lifecycle.c")
target_link_libraries(lifecycle MPI::MPI_C)
"""
SANITIZE = [f"-DCMAKE_C_FLAGS={flag}" for flag in re.findall(r"-fsanitize=\S+", CC.read_text())]


def run(*command: object, **variables: str) -> Result:
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )


def output(*command: object) -> str:
    result = run(*command)
    assert result.returncode == 0, f"{command} gave {result.returncode}: {result.stderr}"
    return result.stdout


def functions(macro: str) -> set[str]:
    header = (BUILD / "include/mpi.h").read_text()
    return set(re.findall(rf"^MINIMPI_{macro}\(\s*(?:\w+,\s+(?=[A-Z]))?(\w+),", header, re.M))


def names_in_manual(title: str) -> set[str]:
    """Those in a section's table, where a + stands for the large-count twin as well."""
    section = (HERE.parents[1] / "docs/mpi-reference.md").read_text().split(f"\n## {title}\n")[1]
    rows = "".join(line for line in section.split("\n## ")[0].splitlines() if line.startswith("|"))
    names = re.findall(r"`([\w*]+)`(\+?)", rows)
    return {name for name, _ in names} | {name + "_c" for name, twin in names if twin}


WORKING, LACKING = functions("DECLARE"), functions("LACKS")


class Library(unittest.TestCase):
    def test_it_exports_just_what_the_header_declares(self) -> None:
        symbols = output("nm", "-D", "--defined-only", LIBRARY).splitlines()
        expected = {kind + name for name in WORKING | LACKING for kind in ("W MPI_", "T PMPI_")}
        self.assertEqual({line.split(" ", 1)[1] for line in symbols}, expected)
        self.assertEqual(len(WORKING) + len(LACKING), 664)

    def test_it_needs_only_the_c_library(self) -> None:
        dynamic = output("readelf", "-d", LIBRARY)
        self.assertIn("[libmpi_abi.so.1]", dynamic)
        for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
            self.assertRegex(needed, r"^(lib(c|m|dl|pthread|[a-z]+san)\.so|ld-)")

    def test_the_manual_lists_just_the_functions_that_work(self) -> None:
        self.assertEqual(names_in_manual("Functions"), WORKING)

    def test_the_manual_names_all_that_do_not(self) -> None:
        patterns = names_in_manual("Unsupported functions")
        self.assertEqual({name for it in patterns for name in fnmatch.filter(LACKING, it)}, LACKING)
        self.assertEqual([it for it in patterns if not fnmatch.filter(LACKING, it)], [])


class InScratchFolder(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="minimpi test,"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)


class Wrappers(InScratchFolder):
    def test_link_flags_are_only_for_linking(self) -> None:
        self.assertIn("-lmpi_abi", shlex.split(output(CC, "-show")))
        for flag in ("-c", "-E", "-S", "-MM"):
            self.assertNotIn("-lmpi_abi", output(CC, flag, "-show", "a.c"))

    def test_show_keeps_each_argument_whole(self) -> None:
        words = ['-DA="b c"', "", "-I/d e", "f\\'.c"]
        self.assertEqual(shlex.split(output(CXX, "-c", *words, "-show"))[-4:], words)

    def test_a_moved_copy_works_through_a_symlink(self) -> None:
        for part in ("bin/minimpicc", "include/mpi.h", "lib/libmpi_abi.so", "lib/libmpi_abi.so.1",
                     "lib/libdeskgrid-agent.a"):
            (self.folder / part).parent.mkdir(exist_ok=True)
            shutil.copy(BUILD / part, self.folder / part)
        link, program = self.folder / "mpicc", self.folder / "a program"
        link.symlink_to("bin/minimpicc")
        output(link, HERE / "lifecycle.c", "-o", program)
        self.assertIn(f"runpath: [{self.folder.resolve()}/lib]", output("readelf", "-d", program))
        self.assertEqual(output(program), "ranks 1\n" + FACTS)

    @unittest.skipUnless(shutil.which("c++"), "needs a C++ compiler")
    def test_the_header_works_in_cxx_with_the_abis_tags(self) -> None:
        program, source = self.folder / "cxx", self.folder / "tags.cc"
        source.write_text("#include <mpi.h>\nvoid f(MPI_Comm, MPI_Status *) {}\n")
        output(CXX, "-std=c++98", *STRICT, source, "-x", "c++", HERE / "lifecycle.c", "-o", program)
        self.assertIn("_Z1fP12MPI_ABI_CommP10MPI_Status", output("nm", program))
        self.assertEqual(output(program), "ranks 1\n" + FACTS)

    def test_an_unsupported_call_compiles_with_a_warning_and_fails_by_name(self) -> None:
        program, source = self.folder / "lacking", self.folder / "lacking.c"
        source.write_text(LACKING_PROGRAM)
        compiled = run(CC, source, "-o", program)
        self.assertEqual(compiled.returncode, 0)
        self.assertRegex(compiled.stderr, "MPI_Win_create.* minimpi lacks")
        result = run(program)
        self.assertRegex(result.stderr, "MPI_File_open: .*\\n.*MPI_Win_create: .*UNSUPPORTED")
        self.assertEqual(result.returncode, 55)

    def test_cmake_finds_the_library_through_them(self) -> None:
        project, build = self.folder / "project", self.folder / "project/build"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(CMAKE_PROJECT)
        found = output("cmake", "-S", project, "-B", build, f"-DMPI_HOME={BUILD}/mpi", *SANITIZE)
        self.assertIn('found version "5.0"', found)
        output("cmake", "--build", build)
        self.assertEqual(output(build / "lifecycle"), "ranks 1\n" + FACTS)

    def test_they_explain_themselves(self) -> None:
        self.assertIn("-show", output(CC, "--help"))
        self.assertRegex(output(CC, "--version"), r"^minimpicc \(deskgrid\) \d")
        self.assertEqual(run(CC).returncode, 2)
        self.assertIn("MINIMPI_CC", run(CC, "a.c", MINIMPI_CC="no-such-compiler").stderr)


class StartAndEnd(InScratchFolder):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.program = cls.folder / "lifecycle"
        output(CC, "-std=c89", *STRICT, HERE / "lifecycle.c", "-o", cls.program)

    def check_failure(self, result: Result, status: int, words: str) -> None:
        self.assertIn(words, result.stderr)
        self.assertEqual(result.returncode, status)

    def test_finalize_waits_for_parting_messages(self) -> None:
        self.assertEqual(output(EXEC, "-n", 1, self.program), "ranks 1\n" + FACTS)
        over_udp = output(EXEC, "-n", 3, "--transport", "udp", self.program)
        self.assertEqual(over_udp, "ranks 3\n" + FACTS)

    def test_abort_ends_all_ranks_and_flushes(self) -> None:
        for launcher in ((), (EXEC, "-n", 3)):
            result = run(*launcher, self.program, "abort")
            self.check_failure(result, 42, "MPI_Abort")
            self.assertIn("last words\nunfinished line", result.stdout)

    def test_a_crashing_ranks_lines_are_delivered(self) -> None:
        result = run(EXEC, "-n", 3, self.program, "crash")
        self.check_failure(result, 128 + 9, "rank 2")
        self.assertEqual(result.stdout, "last words\n")

    def test_errors_are_fatal_and_name_call_and_argument(self) -> None:
        self.check_failure(run(EXEC, "-n", 2, self.program, "wrong-rank"), 6, "MPI_Send: dest is 2")
        self.check_failure(run(self.program, "early"), 16, "MPI_Barrier: it was called before")

    def test_a_single_rank_does_not_wait_for_ever(self) -> None:
        self.check_failure(run(self.program, "wait"), 1, "MPI_Recv would wait for ever")

    def test_a_foreign_launcher_is_named(self) -> None:
        self.check_failure(run(self.program, OMPI_COMM_WORLD_SIZE="2"), 1, "Open MPI")
        self.check_failure(run(self.program, SLURM_STEP_NUM_TASKS="2"), 1, "--mpi=pmi2")
        self.check_failure(run(self.program, SLURM_NTASKS="2", SLURM_PROCID="1"), 1, "--mpi=pmi2")
        self.check_failure(run(self.program, PMIX_RANK="0"), 1, "PMIx")
        self.check_failure(run(self.program, PMI_FD="99", PMI_RANK="0", PMI_SIZE="2"), 1, "PMI_FD")

    def test_a_batch_script_may_run_it_as_one_rank(self) -> None:
        self.assertEqual(run(self.program, SLURM_NTASKS="2", SLURM_PROCID="0").returncode, 0)

    @unittest.skipUnless(HYDRA, "needs MPICH's mpiexec")
    def test_mpichs_mpiexec_starts_and_aborts_it(self) -> None:
        self.assertEqual(output(HYDRA, "-n", 3, self.program), "ranks 3\n" + FACTS)
        self.assertEqual(run(HYDRA, "-n", 3, self.program, "abort").returncode, 42)


class Jacobi(unittest.TestCase):
    program = BUILD / "examples/jacobi"

    def checksum(self, ranks: int, size: int, iterations: int) -> float:
        arguments = ("--size", size, "--iterations", iterations)
        words = output(EXEC, "-n", ranks, self.program, *arguments).split()
        self.assertEqual(words[::2], ["seconds", "checksum"])
        return float(words[3])

    def test_the_checksum_has_the_same_bits_for_any_number_of_ranks(self) -> None:
        self.assertEqual(len({self.checksum(ranks, 37, 60) for ranks in (1, 2, 5)}), 1)

    def test_cells_become_the_mean_even_with_more_ranks_than_rows(self) -> None:
        # The cells start as 1, 9 over 4, 19. Their weights are 1, 2 over 2, 4.
        self.assertEqual(self.checksum(3, 2, 1), (13 * 1 + 20 * 2 + 20 * 2 + 13 * 4) / 4)

    def test_wrong_usage_is_refused(self) -> None:
        for arguments in (["--size"], ["--size", "0"], ["--iterations", "x"], ["--fast"]):
            self.assertEqual(run(self.program, *arguments).returncode, 2)


if __name__ == "__main__":
    unittest.main()
