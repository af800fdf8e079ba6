"""Backups of a master at work, and pools that go on from them."""

import fcntl
import os
import unittest
from pathlib import Path

from harness import BIN, Case, Pool, Result, wait_until
from workshop import Workshop

# Tasks, and backups taken while they run.
TASKS, BACKUPS = map(int, os.environ.get("DESKGRID_BACKUPS", "60 2").split())


def master(pool: Pool, verb: str, file: str, state: str = "master") -> Result:
    return pool.call(BIN / "deskgrid-master", verb, file, "--state", pool.root / state)


class Backups(Case):
    def workshop(self, *names: str) -> Workshop:
        pool = Workshop()
        self.addCleanup(pool.close)
        for name in names:
            pool.add_slave(name)
        return pool

    def back_up(self, pool: Pool, file: str = "backup") -> Path:
        result = master(pool, "backup", file)
        self.assertEqual(result.returncode, 0, result)
        return pool.work / file

    def go_back(self, pool: Pool, file: str = "backup") -> None:
        pool.kill("master")
        (pool.root / "master").rename(pool.root / f"lost {file}")
        result = master(pool, "restore", file)
        self.assertEqual(result.returncode, 0, result)
        pool.start_master()

    def test_each_backup_under_load_leads_to_the_whole_result(self) -> None:
        pool = self.workshop("a", "b")
        pool.write("in", "given\n")
        job = pool.submit_script(f"--array 1-{TASKS} --input in --output out", f"""
            echo {{task}} > "$DESKGRID_CHECKPOINT/n"; deskgrid-checkpoint; echo begin {{task}}
            test {{task}} = {TASKS} && await go; echo $(cat in) {{task}} > out; echo end {{task}}""")
        for number in range(BACKUPS):
            done = TASKS * (number + 1) // (BACKUPS + 2)
            wait_until(lambda: pool.listing("status", job)["tasks"]["done"] >= done, "tasks end")
            self.back_up(pool, str(number))
        pool.mark("go")
        numbers = range(1, TASKS + 1)
        for number in range(BACKUPS):
            self.go_back(pool, str(number))
            self.assertEqual(pool.finish(job), "".join(f"begin {n}\nend {n}\n" for n in numbers))
            pool.output("fetch", job, "--to", f"from{number}")
            self.assertEqual([(pool.work / f"from{number}/{n}/out").read_text() for n in numbers],
                             [f"given {n}\n" for n in numbers])

    def test_what_came_after_the_backup_misleads_nobody(self) -> None:
        pool = self.workshop("a")
        ann, room = pool.add_user("ann"), pool.invite("slave", "--uses", "9")
        early = pool.submit_script("", "mark early; await speak; echo one; await go; echo two")
        pool.await_mark("early")
        self.back_up(pool)
        pool.mark("speak")
        wait_until(lambda: pool.output("logs", early), "the old master has the first line")
        late = pool.submit_script("", "mark late; await never")
        orphan = pool.await_mark("late")
        pool.start_slave("b", "--join", room, "--allow-write", str(pool.board))
        pool.wait_for({"b": "idle"})
        late_token = pool.invite("user", "bo")

        self.go_back(pool)
        wait_until(lambda: not Path(f"/proc/{orphan}").exists(), "the unknown job has ended")
        pool.mark("go")
        self.assertEqual(pool.finish(early), "one\ntwo\n")
        pool.wait_for({"a": "idle", "b": "idle"})
        self.assertGreater(int(pool.complete("true", home=ann)), int(late) + 100000 - 2)
        self.assert_one_line(pool.deskgrid("status", late), 1, f"no job {late}")
        self.assert_one_line(pool.deskgrid("login", late_token, home=pool.work / "bo"), 1, "token")

    def test_files_stay_while_a_backup_may_need_them(self) -> None:
        pool = self.new_pool("a")
        job = pool.complete("--output", "out", "sh", "-c", "echo > out")
        hold = os.open(pool.root / "master/jobs-1", os.O_RDONLY)
        fcntl.flock(hold, fcntl.LOCK_SH)
        pool.output("remove", job)
        pool.complete("true")
        self.assertTrue((pool.root / "master/jobs-1" / job).exists())
        os.close(hold)
        wait_until(lambda: not (pool.root / "master/jobs-1" / job).exists(), "the files go")

    def test_nothing_is_overwritten_and_no_damage_goes_unseen(self) -> None:
        pool = self.new_pool()
        self.back_up(pool)
        good = self.back_up(pool).read_bytes()
        self.assertEqual([(path.name, path.stat().st_mode & 0o777) for path in pool.work.iterdir()],
                         [("backup", 0o600)])
        pool.write("thesis", "mine")
        self.assert_one_line(master(pool, "backup", "thesis"), 2, "is no backup")
        self.assert_one_line(master(pool, "backup", "x", "absent"), 2, "holds no master")
        self.assert_one_line(master(pool, "restore", "backup"), 1, "overwrites nothing")

        middle = len(good) // 2
        for bad, complaint in [
            (b"", "no backup"), (good[:middle], "cut short"), (good[:-1], "cut short"),
            (good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1:], "damaged"),
            (good + b"\n", "damaged"), (good.replace(b" key\n", b" ../key\n", 1), "damaged"),
            (good.replace(b"backup-1", b"backup-2", 1), "newer deskgrid: upgrade"),
        ]:
            (pool.work / "bad").write_bytes(bad)
            self.assert_one_line(master(pool, "restore", "bad", "new"), 2, complaint)
            self.assertLessEqual({path.name for path in pool.root.glob("new/*")}, {"lock"})

        for leftover in "restoring", "key":
            (pool.root / "new" / leftover).touch()
        result = pool.call(BIN / "deskgrid-master", "--state", pool.root / "new", "--listen", "127.0.0.1:0")
        self.assert_one_line(result, 1, "interrupted")
        self.assertEqual(master(pool, "restore", "backup", "new").returncode, 0)
        self.assertFalse([path for path in pool.root.glob("new/**/*") if path.stat().st_mode & 0o77])


if __name__ == "__main__":
    unittest.main()
