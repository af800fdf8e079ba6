"""Tries each row of docs/limits.md. `Page` and the quick classes are in ctest, and the rest in
.ci/run.
"""

import importlib
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from elsewhere import ELSEWHERE
from page import ROOT, read_rows
from trials import BUILD, CPU_CAP_S, MEMORY_CAP, TRIALS, CappedPlace, CappedPool

for registers_trials in "of_jobs", "of_pools", "of_tools":
    importlib.import_module(registers_trials)

ROWS = read_rows()
PARTS = BUILD / "tests/limits/limits-of-parts"
KIND_OF_PART = {what: kind for kind, _, what in (
    line.partition(" ") for line in subprocess.check_output(PARTS, text=True).splitlines())}
MEMORY_DISK = Path("/dev/shm")


class Page(unittest.TestCase):
    def test_each_row_has_a_test(self) -> None:
        self.assertCountEqual(ROWS, [*TRIALS, *KIND_OF_PART, *ELSEWHERE])

    def test_the_tests_in_other_folders_exist(self) -> None:
        for file, name in ELSEWHERE.values():
            self.assertTrue(f" {name}(" in (ROOT / "tests" / file).read_text(), name)


class OnPool(unittest.TestCase):
    pool: CappedPool

    def try_row(self, what: str) -> None:
        """Afterwards the master must be the same process, and serve on."""
        pool = self.pool
        pool.work = Path(tempfile.mkdtemp(dir=pool.root))
        pool.memory_cap, pool.cpu_cap_s = MEMORY_CAP, CPU_CAP_S
        TRIALS[what].check(pool, ROWS[what][0])
        self.assertIsNone(pool.daemons["master"].poll())
        self.assertEqual(pool.output("run", "echo", "alive"), "alive\n")


class Quick(OnPool):
    @classmethod
    def setUpClass(cls) -> None:
        cls.pool = CappedPool("a")
        cls.addClassCleanup(cls.pool.close)


class Heavy(OnPool):
    @classmethod
    def setUpClass(cls) -> None:
        """50,000 jobs are as many commits, which take minutes on a disk."""
        if MEMORY_DISK.is_dir() and shutil.disk_usage(MEMORY_DISK).free > 4 * 2**30:
            cls.addClassCleanup(setattr, tempfile, "tempdir", tempfile.tempdir)
            tempfile.tempdir = str(MEMORY_DISK)

    def setUp(self) -> None:
        self.pool = CappedPool("a")
        self.addCleanup(self.pool.close)


class OnPart(unittest.TestCase):
    def try_row(self, what: str) -> None:
        place = CappedPlace()
        self.addCleanup(place.close)
        result = place.call(PARTS, what, *map(str, ROWS[what]))
        self.assertEqual(result.returncode, 0, result.stderr)


class QuickParts(OnPart):
    pass


class HeavyParts(OnPart):
    pass


class WaitingParts(OnPart):
    pass


def add_test(case: type[OnPool | OnPart], what: str) -> None:
    setattr(case, "test_" + re.sub(r"\W+", "_", what.lower()), lambda self: self.try_row(what))


for label, each in TRIALS.items():
    add_test(Heavy if each.is_heavy else Quick, label)
for label, kind in KIND_OF_PART.items():
    add_test({"quick": QuickParts, "heavy": HeavyParts, "waiting": WaitingParts}[kind], label)

if __name__ == "__main__":
    unittest.main()
