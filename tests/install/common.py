"""What the tests of installing share. They use tests/system/harness.py for their pools."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BUILD, Pool, Word

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parents[1]
PROBLEM = ("--size", "64", "--iterations", "40")


def output(*words: Word, cwd: Path | None = None, **variables: Word) -> str:
    """Of a command that has to succeed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(words, env=environment, cwd=cwd, stdin=subprocess.DEVNULL, text=True,
                            capture_output=True, timeout=200)
    assert result.returncode == 0, f"{words}: {result.returncode}\n{result.stdout}{result.stderr}"
    return result.stdout


def checksum_in(text: str) -> str:
    (checksum,) = re.findall(r"^checksum (\S+)", text, re.M)
    return str(checksum)


def install(prefix: Word, destdir: Word = "") -> None:
    """Only the folder with the rules is installed, which leaves no manifest in the build folder."""
    output("cmake", "--install", BUILD / "packaging", "--prefix", prefix, DESTDIR=destdir)


class InScratchFolder(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="deskgrid-install-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)


class InMovedPrefix(InScratchFolder):
    """Its prefix has been moved to a path with a space, and is used through links."""

    prefix: Path
    bin: Path
    jacobi: Path
    checksum: str

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        install("/opt/grid", destdir=cls.folder)
        cls.leave_the_build_behind()
        first, cls.prefix = cls.folder / "opt/grid", cls.folder / "my grid"
        output(first / "bin/minimpicc", first / "share/deskgrid/examples/jacobi.c", "-o",
               cls.folder / "built-before")
        first.rename(cls.prefix)

        cls.addClassCleanup(setattr, harness, "BIN", harness.BIN)
        harness.BIN = cls.bin = cls.folder / "links"
        cls.bin.mkdir()
        for program in (cls.prefix / "bin").iterdir():
            (cls.bin / program.name).symlink_to(program)
        cls.jacobi = cls.compile("jacobi.c", "jacobi")
        cls.checksum = checksum_in(output(cls.jacobi, *PROBLEM))

    @classmethod
    def leave_the_build_behind(cls) -> None:
        """Needs a mount namespace, so it is up to the tests that have one."""

    @classmethod
    def compile(cls, example: str, result: str, *options: str) -> Path:
        source = cls.prefix / "share/deskgrid/examples" / example
        output(cls.bin / "minimpicc", *options, source, "-o", cls.folder / result)
        return cls.folder / result

    def new_pool(self, *names: str) -> Pool:
        pool = Pool(*names)
        self.addCleanup(pool.close)
        return pool

    def add_slave(self, pool: Pool, name: str, *command: Word) -> None:
        pool.start_daemon(name, *command, "--dedicated", "--name", name, "--slots", "2", "--join",
                          pool.invite("slave"))
        pool.wait_for({name: "idle"})

    def copy_alone(self, program: str) -> Path:
        if not (self.bin / program).exists():
            self.skipTest(f"{program} has not been built")
        return Path(shutil.copy(self.bin / program, tempfile.mkdtemp(dir=self.folder)))

    def check_jacobi(self, pool: Pool, ranks: int, program: Path | None = None) -> None:
        printed = pool.output("run", "-n", str(ranks), program or self.jacobi, *PROBLEM)
        self.assertEqual(checksum_in(printed), self.checksum)

    def check_library_task(self, pool: Pool) -> None:
        library = self.compile("primes.c", "libprimes.so", "-shared", "-fPIC")
        job = pool.complete("--library", "--array", "0-9", library, "100")
        self.assertEqual(sum(map(int, pool.output("logs", job).split())), 168)  # primes below 1000
