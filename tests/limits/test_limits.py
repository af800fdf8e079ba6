"""Tries each row of docs/limits.md. `Page` and `Quick` are in ctest, and `Heavy` in .ci/run."""

import importlib
import re
import shutil
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from elsewhere import ELSEWHERE
from page import ROOT, read_rows
from trials import CPU_CAP_S, MEMORY_CAP, TRIALS, CappedPool

for registers_trials in "of_jobs", "of_pools", "of_tools":
    importlib.import_module(registers_trials)

ROWS = read_rows()
MEMORY_DISK = Path("/dev/shm")


class Page(unittest.TestCase):
    def test_each_row_has_a_test_or_says_that_it_has_none(self) -> None:
        tried = {row.what for row in ROWS.values() if row.is_tried}
        self.assertEqual(tried, set(TRIALS) | set(ELSEWHERE))

    def test_the_tests_in_other_folders_exist(self) -> None:
        for file, name in ELSEWHERE.values():
            self.assertTrue(f" {name}(" in (ROOT / "tests" / file).read_text(), name)


class OnPool(unittest.TestCase):
    def try_row(self, pool: CappedPool, what: str) -> None:
        """Afterwards the master must be the same process, and serve on."""
        pool.work = Path(tempfile.mkdtemp(dir=pool.root))
        pool.memory_cap, pool.cpu_cap_s = MEMORY_CAP, CPU_CAP_S
        TRIALS[what].check(pool, ROWS[what].limit)
        self.assertIsNone(pool.daemons["master"].poll())
        self.assertEqual(pool.output("run", "echo", "alive"), "alive\n")


class Quick(OnPool):
    pool: CappedPool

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


def make_test(what: str) -> Callable[[Quick | Heavy], None]:
    return lambda case: case.try_row(case.pool, what)


for label, each in TRIALS.items():
    setattr(Heavy if each.is_heavy else Quick, "test_" + re.sub(r"\W+", "_", label.lower()),
            make_test(label))

if __name__ == "__main__":
    unittest.main()
