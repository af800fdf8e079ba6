"""A slave and its owner: the signs, the three commands, and the options."""

import os
import unittest
from pathlib import Path

from harness import BIN, Case, Result, is_alive, pids_in, read_lines, wait_until

SLAVE = BIN / "deskgrid-slave"
SLEEPER = "echo pid $$; exec sleep 600"


def is_stopped(pid: int) -> bool:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


class Owners(Case):
    def setUp(self) -> None:
        self.pool = self.new_pool()
        self.state = self.pool.root / "desk"

    def start_desktop(self, *options: str) -> None:
        token = self.pool.invite("slave")
        self.pool.start_daemon("desk", SLAVE, "--name", "desk", "--join", token, *options)

    def tell(self, *words: str) -> Result:
        return self.pool.call(SLAVE, *words, "--state", self.state)

    def sign(self) -> str:
        return "".join(slave["owner_sign"] or "" for slave in self.pool.listing("slaves"))

    def test_the_idle_command_freezes_and_thaws_work(self) -> None:
        present = self.pool.work / "present"
        self.start_desktop("--idle-command", "test ! -e present")
        self.pool.wait_for({"desk": "idle"})
        [pid] = pids_in(read_lines(self.pool.start_run("sh", "-c", SLEEPER), 1))

        present.touch()
        wait_until(lambda: is_stopped(pid), "the task is frozen")
        self.pool.wait_for({"desk": "owned"})
        self.assertIn("owned, since --idle-command exited with 1", self.tell("status").stdout)
        present.unlink()
        wait_until(lambda: not is_stopped(pid), "the task goes on")
        self.pool.wait_for({"desk": "busy"})

    def test_a_hanging_idle_command_is_killed_and_counts_as_the_owner(self) -> None:
        self.start_desktop("--idle-command", "sleep 600 & echo pid $! >> pids; wait")
        wait_until(lambda: "no answer" in self.sign(), "the command is given up")
        pids = pids_in((self.pool.work / "pids").read_text())
        wait_until(lambda: not is_alive(pids[0]), "its child is gone")
        self.pool.kill("desk")
        pids = pids_in((self.pool.work / "pids").read_text())
        wait_until(lambda: not any(map(is_alive, pids)), "none outlives the slave")

    def test_a_daemon_of_the_idle_command_does_not_stay_a_zombie(self) -> None:
        pids = self.pool.write("pids", "")
        self.start_desktop("--idle-command", "setsid sh -c 'sleep 0.1 & echo pid $! >> pids'")
        wait_until(lambda: "\n" in pids.read_text(), "it has started one")
        process = Path(f"/proc/{pids_in(pids.read_text())[0]}")
        wait_until(lambda: not process.exists(), "that is reaped")

    def test_a_pause_outlasts_a_restart(self) -> None:
        self.start_desktop("--dedicated")
        self.pool.wait_for({"desk": "idle"})
        self.assertIn("paused until", self.tell("pause", "2h").stdout)
        self.pool.wait_for({"desk": "owned"})
        self.pool.stop("desk")
        self.assert_one_line(self.tell("status"), 1, "no slave is running .* would start paused")

        self.start_desktop("--dedicated")
        self.pool.wait_for({"desk": "owned"})
        self.assertIn("lent", self.tell("resume").stdout)
        self.pool.wait_for({"desk": "idle"})
        self.assertIn("paused", self.tell("pause", "1s").stdout)
        wait_until(lambda: "lent" in self.tell("status").stdout, "the pause has run out")

    def test_a_newcomer_at_a_terminal_is_told_why_and_what_to_do(self) -> None:
        for fd in os.openpty():
            self.addCleanup(os.close, fd)
        self.start_desktop("--ignore", "battery,input")
        self.pool.wait_for({"desk": "owned"})
        self.assertIn("terminal", self.sign())
        for text in self.pool.log("desk"), self.tell("status").stdout:
            self.assertRegex(text, r"(?s)typed in terminal.*left alone for \d.*--dedicated")

    def test_caps_and_labels_reach_the_master(self) -> None:
        self.start_desktop("--cores", "3", "--memory", "64M", "--disk", "9M", "--label", "big")
        wait_until(lambda: self.pool.listing("slaves"), "it has joined")
        [slave] = self.pool.listing("slaves")
        facts = [slave[key] for key in ("slots", "memory", "disk", "labels", "os")]
        self.assertEqual(facts, [3, 64 << 20, 9 << 20, ["big"], "linux"])

    def test_wrong_usage_names_the_cause(self) -> None:
        for words, pattern in [
            (["halt"], "choose status, pause, resume or stop"),
            (["status"], "not the --state folder"),
            (["pause", "soon"], "soon"),
            (["resume", "2h"], "one word too many"),
            (["--schedule", "Mon 9-25"], "9-25"),
            (["--ignore", "mouse"], "choose from"),
            (["--grace", "-1"], "--grace"),
            (["--dedicated", "--idle-command", "true"], "only one"),
            (["--join", self.pool.invite("slave"), "--allow-read", "nowhere"], "nowhere"),
        ]:
            self.assert_one_line(self.tell(*words), 2, pattern)


if __name__ == "__main__":
    unittest.main()
