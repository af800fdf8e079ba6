"""Pools whose master, slaves and clients are of two releases."""

import os
import unittest
from pathlib import Path

from harness import BIN, JACOBI, Case, finish, wait_until
from workshop import Workshop

OLD = Path(os.environ["DESKGRID_OLD_BUILD_DIR"]) / "bin"


class MixedPool(Workshop):
    """With a slave of each release."""

    def __init__(self, master: Path) -> None:
        self.master = master
        super().__init__()

    def start_master(self) -> None:
        self.start_daemon("master", self.master / "deskgrid-master", "--listen", "127.0.0.1:0")
        wait_until(lambda: "listening" in self.log("master"), "the master listens")

    def fill(self) -> None:
        for name, release in ("old", OLD), ("new", BIN):
            self.start_daemon(name, release / "deskgrid-slave", "--dedicated", "--name", name,
                              "--slots", "1", "--allow-write", self.board, "--join",
                              self.invite("slave"))
        self.wait_for({"old": "idle", "new": "idle"})

    def start_waiting_job(self) -> str:
        job = self.submit_script("--array 1-2", "mark {task}; await go; echo $DESKGRID_ATTEMPT")
        self.await_mark("1")
        self.await_mark("2")
        return job


class Releases(Case):
    def mixed_pool(self, master: Path) -> MixedPool:
        pool = MixedPool(master)
        self.addCleanup(pool.close)
        pool.fill()
        return pool

    def test_every_client_works_with_every_master(self) -> None:
        for master in OLD, BIN:
            pool = self.mixed_pool(master)
            for number, client in enumerate((OLD / "deskgrid", BIN / "deskgrid")):
                job, home = str(2 * number + 2), pool.root / f"home{number}"
                for words in (["login", pool.invite("user", "ann")],
                              ["run", "-n", "2", str(JACOBI), "--size", "32"],
                              ["submit", "--array", "1-4", "--output", "out", "touch", "out"],
                              *([verb, job] for verb in "wait status tasks logs why fetch".split()),
                              ["jobs"], ["slaves"], ["latency"], ["usage"]):
                    result = pool.call(client, *words, home=home)
                    self.assertEqual(result.returncode, 0, result)

    def test_an_old_master_is_named_as_the_one_to_upgrade(self) -> None:
        pool = self.mixed_pool(OLD)
        self.assert_one_line(pool.deskgrid("dashboard"), 1, "too old.*upgrade deskgrid-master")
        self.assertRegex(pool.deskgrid("doctor").stdout, "The master .* has an old version")
        pool.start_slave("guest", "--join", pool.invite("slave"), "--leave-when-idle", "1")
        self.assertEqual(finish(pool.daemons.pop("guest")).returncode, 0)
        self.assertRegex(pool.log("guest"), "master is too old.*upgrade")

    def test_the_doctor_names_an_old_slave_and_leaves_it_working(self) -> None:
        pool = self.mixed_pool(BIN)
        job = pool.start_waiting_job()
        self.assertIn("An old version of deskgrid runs on old (", pool.deskgrid("doctor").stdout)
        pool.mark("go")
        self.assertEqual(pool.finish(job), "1\n1\n")

    def test_work_outlives_an_upgrade_and_the_old_master_refuses_the_new_state(self) -> None:
        pool = self.mixed_pool(OLD)
        job = pool.start_waiting_job()
        pool.stop("master")
        pool.master = BIN
        pool.start_master()
        pool.mark("go")
        self.assertEqual(pool.finish(job), "1\n1\n")
        pool.stop("master")
        result = pool.call(OLD / "deskgrid-master", "--state", pool.root / "master")
        self.assert_one_line(result, 1, "newer deskgrid.*upgrade this one")

    def test_an_old_masters_backup_is_restored_for_both_slaves(self) -> None:
        pool = self.mixed_pool(OLD)
        job = pool.start_waiting_job()
        state = pool.root / "master"
        self.assertEqual(pool.call(BIN / "deskgrid-master", "backup", "b", "--state", state).returncode, 0)
        pool.stop("master")
        state.rename(pool.root / "lost")
        self.assertEqual(pool.call(BIN / "deskgrid-master", "restore", "b", "--state", state).returncode, 0)
        pool.master = BIN
        pool.start_master()
        wait_until(lambda: pool.log("master").count("has come") == 2, "both slaves are back")
        pool.mark("go")
        self.assertEqual(pool.finish(job), "2\n2\n")


if __name__ == "__main__":
    unittest.main()
