"""Tokens, keys and state folders: who gets in, and what each may do."""

import itertools
import re
import shutil
import socket
import unittest
from pathlib import Path

from harness import BIN, RANK, Result, SharedPoolCase, finish, read_lines, wait_until


class Members(SharedPoolCase):
    def join(self, token: str, *options: str) -> Result:
        result = self.pool.call(BIN / "deskgrid-slave", "--state", "new", "--join", token, *options)
        # What it says of its sandbox depends on the machine and the account.
        result.stderr = "".join(result.stderr.splitlines(keepends=True)[-1:])
        return result

    def test_a_home_stays_with_its_pool(self) -> None:
        result = self.pool.deskgrid("login", self.new_pool().invite("user", "ann"))
        self.assert_one_line(result, 2, "another pool.*DESKGRID_HOME")
        self.pool.invite("slave")

    def test_a_token_lets_in_one_key_which_may_try_again(self) -> None:
        token = self.pool.invite("user", "ann")
        home = self.pool.work / "home"
        self.pool.output("login", f" {token[:40]}\r\n  {token[40:]}\n", home=home)
        self.pool.output("login", token, home=home)
        result = self.pool.deskgrid("login", token, home=self.pool.work / "other")
        self.assert_one_line(result, 1, "already been used")
        self.assertEqual((home / "key").stat().st_mode & 0o777, 0o600)

    def test_wrong_tokens(self) -> None:
        token = self.pool.invite("slave")
        self.assert_one_line(self.join(token[:-3]), 2, "mistyped or cut short")
        self.assert_one_line(self.join("hello"), 2, "no token")
        self.assert_one_line(self.join(self.pool.invite("user", "bo")), 2, "deskgrid login")
        self.assert_one_line(self.pool.deskgrid("login", token), 2, "deskgrid-slave --join")
        self.assert_one_line(self.join(token, "--name", "a"), 1, "another slave is named a")
        self.pool.start_slave("d", "--join", token)
        self.pool.wait_for({"d": "idle"})
        self.assert_one_line(self.join(token), 1, "already been used")
        self.pool.stop("d")
        self.pool.wait_for({"d": "lost"})

    def test_users_see_and_cancel_only_their_own_jobs(self) -> None:
        cy, di = self.pool.add_user("cy"), self.pool.add_user("di'; --")
        script = "echo $DESKGRID_JOB; cat"
        run = self.pool.start(BIN / "deskgrid", "run", "sh", "-c", script, home=cy)
        job = read_lines(run, 1).strip()
        self.assertEqual([each["user"] for each in self.pool.listing("jobs", home=cy)], ["cy"])
        self.assertEqual(self.pool.listing("jobs", home=di), [])
        for command in ("status", "cancel"):
            self.assert_one_line(self.pool.deskgrid(command, job, home=di), 1, f"no job {job}")
        self.assertEqual(self.pool.listing("status", job)["state"], "running")
        self.pool.output("cancel", job, home=cy)
        run.wait()
        self.assert_one_line(finish(run), 1, "was cancelled: cy has asked")

    def test_a_submitted_job_is_only_its_users_and_the_admins(self) -> None:
        fay, gus = self.pool.add_user("fay"), self.pool.add_user("gus")
        job = self.pool.complete("--output", "f", "sh", "-c", "echo mine | tee f", home=fay)
        for command in ("wait", "logs", "fetch", "tasks", "why", "retry", "remove"):
            self.assert_one_line(self.pool.deskgrid(command, job, home=gus), 1, f"no job {job}")
        result = self.pool.deskgrid("submit", "--after", job, "true", home=gus)
        self.assertIn(f"no job {job}", result.stderr)
        self.assert_one_line(self.pool.deskgrid("remove", "--ended", home=gus), 0, "0 jobs")
        self.assertEqual(self.pool.listing("usage", home=gus), [])
        self.assertEqual(self.pool.output("logs", job), "mine\n")
        self.assert_one_line(self.pool.deskgrid("remove", "--ended", home=fay), 0, "1 job$")

    def test_a_token_can_have_several_uses_and_an_end(self) -> None:
        token = self.pool.invite("user", "hal", "--uses", "2", "--expires", "1h")
        results = [self.pool.deskgrid("login", token, home=self.pool.work / n) for n in "123"]
        self.assertEqual([result.returncode for result in results], [0, 0, 1])
        token = self.pool.invite("user", "ida", "--uses", "100000", "--expires", "1s")
        homes = (self.pool.work / f"home{number}" for number in itertools.count())
        wait_until(
            lambda: "expired" in self.pool.deskgrid("login", token, home=next(homes)).stderr,
            "the token has expired",
        )

    def test_revoked_keys_are_shut_out(self) -> None:
        first, second = self.pool.add_user("jo"), self.pool.work / "second"
        self.pool.output("login", self.pool.invite("user", "jo"), home=second)
        unused = self.pool.invite("user", "jo")
        keys = [each["key"] for each in self.pool.listing("members") if each["name"] == "jo"]
        self.assert_one_line(self.pool.deskgrid("revoke", "key", keys[0]), 0, "1 key$")
        statuses = [self.pool.deskgrid("jobs", home=home).returncode for home in (first, second)]
        self.assertEqual(sorted(statuses), [0, 1])
        self.pool.output("revoke", "user", "jo")
        for home in (first, second):
            self.assert_one_line(self.pool.deskgrid("jobs", home=home), 1, "not know this key")
        self.assertEqual(self.pool.deskgrid("login", unused, home=first).returncode, 1)

        self.pool.start_slave("gone", "--join", self.pool.invite("slave"))
        self.pool.wait_for({"gone": "idle"})
        self.pool.output("revoke", "slave", "gone")
        self.assertEqual(finish(self.pool.daemons.pop("gone")).returncode, 1)

    def test_only_the_admin_manages_members(self) -> None:
        home = self.pool.add_user("ed")
        for words in (["invite", "slave"], ["members"], ["revoke", "slave", "a"]):
            self.assert_one_line(self.pool.deskgrid(*words, home=home), 1, "only the pool's admin")
        self.assert_one_line(self.pool.deskgrid("invite", "user", "admin"), 2, "only one admin")
        self.assert_one_line(self.pool.deskgrid("invite", "user", "a\nb"), 2, "control characters")

    def test_a_slave_cannot_run_jobs_and_a_stranger_gets_nothing(self) -> None:
        shutil.copy(self.pool.home / "master", self.pool.work)
        for home, pattern in [(self.pool.root / "a", "slave's key"), (self.pool.work, "not know")]:
            for words in (["run", "true"], ["submit", "true"], ["slaves"], ["invite", "slave"]):
                result = self.pool.deskgrid(*words, home=home)
                self.assert_one_line(result, 1, pattern)
                self.assertEqual(result.stdout, "")
        self.pool.wait_for({"a": "idle"})

    def test_those_who_have_not_joined_are_told_how_to(self) -> None:
        self.assert_one_line(self.pool.deskgrid("slaves", home=self.pool.work), 1, "deskgrid login")
        self.assert_one_line(self.pool.call(BIN / "deskgrid-slave", "--state", "s"), 2, "--join")

    def test_a_state_folder_is_locked(self) -> None:
        for program, state in [("deskgrid-master", "master"), ("deskgrid-slave", "a")]:
            result = self.pool.call(BIN / program, "--state", self.pool.root / state)
            self.assert_one_line(result, 1, "in use by another process")

    def test_unnamed_slaves_of_one_host_get_names_of_their_own(self) -> None:
        pool, host = self.new_pool(), socket.gethostname()[:50]
        for name in "xy":
            pool.start_daemon(name, BIN / "deskgrid-slave", "--dedicated", "--join", pool.invite("slave"))
        pool.wait_for({f"{host}-2": "idle"})

    def test_a_slave_and_its_ranks_keep_to_their_ports(self) -> None:
        pool = self.new_pool()
        options = ("--listen", "127.0.0.2", "--ports", "23100-23199", "--slots", "2")
        pool.start_slave("x", "--join", pool.invite("slave"), *options)
        pool.wait_for({"x": "idle"})
        self.assertRegex(pool.listing("slaves")[0]["addresses"], r"^127.0.0.2:231\d\d$")
        read_lines(pool.start_run("-n", "2", "--transport", "udp", RANK, "hang"), 3)
        ports = re.findall(r": 0200007F:(\w{4})", Path("/proc/net/udp").read_text())
        self.assertGreaterEqual(len({p for p in ports if 23100 <= int(p, 16) <= 23199}), 3)

    def test_stray_datagrams_are_dropped_and_counted(self) -> None:
        pool = self.new_pool("x")
        port = int((pool.home / "master").read_text().rpartition(":")[2])
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for kind in range(64):
                sender.sendto(bytes([4 * kind]) + b"junk" * kind, ("127.0.0.1", port))
        self.assertEqual(pool.output("run", "echo", "fine"), "fine\n")
        pool.stop("master")
        self.assertRegex(pool.log("master"), r"dropped so far: [1-9]\d+ stray")


if __name__ == "__main__":
    unittest.main()
