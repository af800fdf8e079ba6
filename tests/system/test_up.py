"""`deskgrid up` and `down`, slaves in the background, and slaves that leave."""

import base64
import json
import os
import shutil
import signal
import unittest

from harness import BIN, Case, Place, Result, Word, finish, is_alive, wait_until, wait_until_dead
from workshop import Workshop

SLAVE = BIN / "deskgrid-slave"
LOCAL = ("--listen", "127.0.0.1:0", "--http", "none")


class Up(Case):
    def setUp(self) -> None:
        self.place = Place()
        self.folder = self.place.root / ".local/state/deskgrid/pool"
        self.addCleanup(self.place.close)
        self.addCleanup(self.call, "deskgrid", "down")
        self.addCleanup(self.call, "deskgrid-slave", "stop")

    def call(self, *words: Word) -> Result:
        """As a newcomer, who has set nothing."""
        return self.place.call("env", "-u", "DESKGRID_HOME", "-u", "XDG_CONFIG_HOME", "-u",
                               "XDG_STATE_HOME", f"HOME={self.place.root}",
                               f"PATH={BIN}:/usr/bin:/bin", *words)

    def succeed(self, *words: Word) -> Result:
        result = self.call(*words)
        self.assertEqual(result.returncode, 0, result)
        return result

    def up(self, *options: Word) -> Result:
        return self.succeed("deskgrid", "up", *LOCAL, *options)

    def pids(self) -> list[int]:
        return [int((self.folder / part / "pid").read_text().split()[1])
                for part in ("master", "slave")]

    def slaves(self) -> dict[str, tuple[int, bool]]:
        return {slave["name"]: (slave["slots"], slave["dedicated"])
                for slave in json.loads(self.succeed("deskgrid", "slaves", "--json").stdout)}

    def test_a_newcomer_gets_a_pool_and_gets_it_back(self) -> None:
        line = self.up("--slots", "3", "--name", "here").stdout
        self.assertEqual(self.succeed("deskgrid", "run", "echo", "hi").stdout, "hi\n")
        pids = self.pids()
        self.assertEqual([os.getsid(pid) for pid in pids], pids)

        self.succeed("sh", "-c", line.strip() + " --name there --slots 1")
        self.assertIn("already", self.succeed("sh", "-c", line.strip() + " --slots 1 --name there").stderr)
        self.assertIn("already", self.succeed("deskgrid", "up").stderr)
        self.assertEqual(self.pids(), pids)
        self.assertEqual(self.slaves(), {"here": (3, True), "there": (1, False)})

        self.succeed("deskgrid", "down")
        wait_until_dead(pids)
        self.assertIn("nothing", self.succeed("deskgrid", "down").stderr)
        self.assertIn("already", self.succeed("sh", "-c", line.strip() + " --name there --slots 1").stderr)
        self.succeed("deskgrid", "up", "--when-idle")
        self.assertEqual(self.slaves()["here"], (3, False))
        self.assertIn('"done"', self.succeed("deskgrid", "status", "1", "--json").stdout)

    def test_down_spares_a_process_that_has_the_pid_now(self) -> None:
        self.up()
        pids = self.pids()
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        wait_until_dead(pids)
        bystander = self.place.start("sleep", "600")
        record = self.folder / "master/pid"
        record.write_text(record.read_text().replace(str(pids[0]), str(bystander.pid), 1))
        self.assertIn("nothing", self.succeed("deskgrid", "down").stderr)
        self.assertTrue(is_alive(bystander.pid))
        self.up()

    def test_another_pools_login_and_port_are_left_alone(self) -> None:
        other, home = self.new_pool(), self.place.root / ".config/deskgrid"
        other.output("login", other.invite("user", "ann"), home=home)
        login = {path: path.read_bytes() for path in home.iterdir()}
        self.assertIn(f"DESKGRID_HOME='{self.folder}/master/admin'", self.up().stderr)
        self.assertEqual({path: path.read_bytes() for path in home.iterdir()}, login)

        taken = (home / "master").read_text().partition("@")[2].strip()
        result = self.call("deskgrid", "up", "--listen", taken)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, "(?s)choose another with --listen.*earlier settings")
        self.assertIn("already", self.succeed("deskgrid", "up").stderr)

    def test_the_login_follows_up_once_its_pool_is_down(self) -> None:
        second = self.place.root / "second pool"
        self.addCleanup(self.call, "deskgrid", "down", "--state", second)
        self.up("--name", "first")
        self.assertIn("stays as it is", self.up("--state", second, "--name", "second").stderr)
        self.assertEqual(list(self.slaves()), ["first"])
        self.succeed("deskgrid", "down")
        self.assertIn("down until the next 'deskgrid up'", self.call("deskgrid", "run", "true").stderr)
        shutil.rmtree(self.folder)
        self.up("--state", second)
        self.assertEqual(list(self.slaves()), ["second"])

    def test_a_pool_needs_no_home(self) -> None:
        no_folder = self.place.write("file", "")
        self.assertIn("--state DIR", self.call("env", f"HOME={no_folder}", "deskgrid", "up").stderr)
        for home in (["-u", "HOME"], [f"HOME={no_folder}"]):
            result = self.succeed("env", *home, "deskgrid", "up", "--state", self.folder, *LOCAL)
            self.assertRegex(result.stderr, "(?s)not logged in.*export DESKGRID_HOME=")
            self.assertIn("is down", self.succeed("env", *home, "deskgrid", "down", "--state",
                                                  self.folder).stderr)

    def test_each_deskgrid_home_has_its_own_pool_and_backup(self) -> None:
        one, other = (("env", f"DESKGRID_HOME={self.place.root / name}", "deskgrid") for name in "ab")
        for deskgrid in (one, other):
            self.addCleanup(self.call, *deskgrid, "down")
        self.succeed(*one, "up", *LOCAL)
        self.succeed(*one, "run", "true")
        self.succeed(*one, "backup", "copy")
        self.assertEqual(self.call(*one, "backup", "-").returncode, 2)
        self.assertIn("is stopped", self.call(*one, "restore", "copy").stderr)
        admin = self.place.root / "a/pool/master/admin"
        self.assertIn("is down", self.succeed("env", f"DESKGRID_HOME={admin}", "deskgrid", "down").stderr)
        self.succeed(*other, "restore", "copy")
        self.succeed(*other, "up", *LOCAL)
        self.assertIn('"done"', self.succeed(*other, "status", "1", "--json").stdout)
        self.assertFalse(self.folder.exists())

    def test_a_mistyped_address_does_not_disturb_the_master(self) -> None:
        self.up()
        pids = self.pids()
        for option in ("--listen", "--http"):
            self.assertEqual(self.call("deskgrid", "up", option, "8000").returncode, 2)
        self.assertEqual(self.pids(), pids)

    def test_tasks_cannot_read_the_secrets_of_a_pool_in_a_folder_that_is_open_to_them(self) -> None:
        self.folder.mkdir(parents=True)
        (self.folder / "slave.conf").write_text(f'allow-read = "{self.folder}"\n')
        (self.folder / "open").write_text("open\n")
        self.up()
        if json.loads(self.succeed("deskgrid", "slaves", "--json").stdout)[0]["sandbox"] == "none":
            self.skipTest("this system has no sandbox")
        files = (self.folder / name for name in ("open", "master/key", "master/admin/key", "slave.conf"))
        self.assertEqual(self.call("deskgrid", "run", "cat", *files).stdout, "open\n")

    def test_tokens_have_what_is_advertised(self) -> None:
        token = self.up("--advertise", "localhost, 127.0.0.9:99").stdout.split("dg1-")[1].strip()
        self.assertRegex(base64.urlsafe_b64decode(token + "=="),
                         rb"@localhost:(\d+),127.0.0.9:99,127.0.0.1:\1")
        self.assertEqual(self.call("deskgrid", "up", "--advertise", "http://a").returncode, 2)


class Membership(Case):
    def test_a_token_in_the_config_file_outlives_its_use(self) -> None:
        pool = self.new_pool()
        config = pool.write("slave.conf", f"join = {pool.invite('slave', '--uses', '2')}\nslots = 1\n")
        for name in "ab":
            pool.start_slave(name, "--config", str(config))
        pool.wait_for({"a": "idle", "b": "idle"})
        pool.stop("a")
        pool.stop("b")
        pool.output("revoke", "slave", "b")  # which voids the token
        pool.start_slave("a", "--config", str(config))
        pool.wait_for({"a": "idle"})
        result = pool.call(SLAVE, "--config", config, "--state", pool.root / "b")
        self.assertRegex(result.stderr, "does not know that token")

    def test_a_slave_that_leaves_is_forgotten_but_not_its_work(self) -> None:
        pool = self.new_pool()
        token = pool.invite("slave")
        for _ in range(2):
            job = pool.submit("sleep", "1.2")
            pool.start_slave("a", "--join", token, "--leave-when-idle", "1")
            self.assertEqual(finish(pool.daemons.pop("a")).returncode, 0)
            wait_until(lambda: not pool.listing("slaves"), "the slave is forgotten")
            self.assertEqual([(task["state"], task["slave"]) for task in pool.listing("tasks", job)],
                             [("done", "a")])
        pool.stop("master")
        pool.start_master()
        self.assertEqual((pool.listing("slaves"), len(pool.listing("members"))), ([], 1))

    def test_a_task_is_not_blamed_for_a_sigterm_that_reaches_it_before_its_slave(self) -> None:
        pool = Workshop()
        self.addCleanup(pool.close)
        pool.add_slave("a")
        job = pool.submit_script("--retries 0", "mark task; await go")
        task = pool.await_mark("task")
        os.kill(task, signal.SIGTERM)
        wait_until_dead([task])
        pool.stop("a")
        pool.mark("go")
        pool.add_slave("b")
        self.assertEqual(pool.deskgrid("wait", job).returncode, 0)

    def test_nor_is_a_rank_of_a_batch_slave(self) -> None:
        pool = Workshop()
        self.addCleanup(pool.close)
        pool.add_slave("a", "--leave-when-idle", "1h")
        job = pool.submit_script("-n 2 --retries 0", "mark rank{task}; await go")
        rank = pool.await_mark("rank1")
        os.kill(rank, signal.SIGTERM)
        wait_until_dead([rank])
        pool.stop("a")
        pool.mark("go")
        pool.add_slave("b")
        self.assertEqual(pool.deskgrid("wait", job).returncode, 0)


if __name__ == "__main__":
    unittest.main()
