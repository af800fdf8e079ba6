"""What commands show on a terminal: `top`, colour, columns, hints, and text that must stay text."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import unicodedata
import unittest
from unittest import mock

from harness import BIN, PATIENCE_S, Case, Pool, SharedPoolCase, Word, wait_until

# Escape codes, a bell, a C1 control, two turns of direction and a line separator; and without those
# that XML cannot carry.
SUBTLE = "\x9b2J\u202e\u2066\u2028x"
HOSTILE = "\x1b]0;x\x07\x1b[2J\r\udcff" + SUBTLE
COLOUR = re.compile(r"\x1b\[\d+m")
ENTER, LEAVE = "\x1b[?1049h", "\x1b[?1049l"


def width_of(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
               for c in text)


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, pool: Pool, *words: Word, **environment: str) -> None:
        self.outside, self.inside = pty.openpty()
        self.modes = termios.tcgetattr(self.inside)
        self.unread = ""
        self.resize(24, 80)
        with mock.patch.dict(os.environ, {"TERM": "xterm", "NO_COLOR": ""} | environment):
            # In a group of its own, it can be stopped however the test was started.
            self.process = pool.start(BIN / "deskgrid", *words, stdin=self.inside,
                                      stdout=self.inside, stderr=self.inside, process_group=0)

    def resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self.inside, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read(self, timeout: float) -> bool:
        if not select.select([self.outside], [], [], timeout)[0]:
            return False
        self.unread += os.read(self.outside, 65536).decode(errors="replace")
        return True

    def expect(self, pattern: str) -> str:
        """Returns all up to the end of the match."""
        def search() -> re.Match[str] | None:
            self.read(0)
            return re.search(pattern, self.unread, re.DOTALL)

        wait_until(search, f"the terminal shows {pattern}")
        match = search()
        assert match
        shown, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return shown

    def is_restored(self) -> bool:
        return termios.tcgetattr(self.inside) == self.modes

    def finish(self) -> str:
        wait_until(lambda: not self.read(0) and self.process.poll() is not None, "it has ended")
        while self.read(0.01):
            pass
        assert self.is_restored()
        os.close(self.outside)
        os.close(self.inside)
        return self.unread.replace("\r\n", "\n")


class Top(Case):
    def test_it_follows_a_job_a_window_and_a_restart(self) -> None:
        pool = self.new_pool("ash")
        top = Terminal(pool, "top", "--interval", "100ms")
        top.expect("0 of 2 in use.*ash")
        self.assertFalse(top.is_restored())
        job = pool.submit("--name", "日本語" * 9 + HOSTILE, "--array", "1-9999", "sleep", "0.1")
        top.expect(r"2 of 2 in use.*日本語.*\d/s")

        top.resize(9, 31)
        top.process.send_signal(signal.SIGWINCH)
        top.expect(r"\x1b\[1H((?!PROGRESS).)*?NAME((?!PROGRESS).)*?\x1b\[1H")
        frame = top.expect(r"\x1b\[1H")
        rows = re.split(r"\x1b\[\d+H", re.sub(r"\x1b\[\d*[mKJ]", "", frame))[:-1]
        self.assertLessEqual(len(rows), 9)
        self.assertEqual(max(map(width_of, rows)), 31)

        top.resize(24, 80)
        pool.output("cancel", job)
        pool.stop("master")
        top.expect("NO ANSWER")
        pool.start_master()
        top.expect("q quits.*cancelled")
        os.write(top.outside, b"q")
        self.assertTrue(top.finish().endswith(LEAVE))
        self.assertEqual(top.process.returncode, 0)

    def test_it_gives_the_terminal_back(self) -> None:
        pool = self.new_pool()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGUSR1:
            top = Terminal(pool, "top")
            top.expect(re.escape(ENTER))
            top.process.send_signal(signal.SIGTSTP)
            self.assertTrue(os.WIFSTOPPED(os.waitpid(top.process.pid, os.WUNTRACED)[1]))
            top.expect(re.escape(LEAVE))
            self.assertTrue(top.is_restored())
            top.process.send_signal(signal.SIGCONT)
            top.expect(re.escape(ENTER))
            top.process.send_signal(number)
            self.assertTrue(top.finish().endswith(LEAVE))
        top = Terminal(pool, "top", DESKGRID_TRACE="/nonexistent/trace")
        self.assertRegex(top.finish(), "^deskgrid: cannot write")


class States(Case):
    def test_a_job_that_is_held_up_is_not_shown_as_running(self) -> None:
        pool = self.new_pool("a", slots=1)
        away = pool.write("away", "")
        pool.start_daemon("b", BIN / "deskgrid-slave", "--name", "b", "--slots", "1", "--join",
                          pool.invite("slave"), "--idle-command", f"test -e '{away}'")
        job = pool.submit("-n", "2", "sleep", "600")
        pool.wait_for({"a": "busy", "b": "busy"})
        away.unlink()
        pool.wait_for({"b": "owned"})
        self.assertRegex(pool.output("status", job), r"(?s)2 ranks: 2 frozen.* a +frozen")
        pool.kill("b")
        pool.output("cancel", job)
        self.assertIn("cancelling", pool.output("jobs"))
        self.assertEqual(pool.listing("status", job)["state"], "running")


class EveryCommand(SharedPoolCase):
    def commands(self) -> list[str]:
        listing = self.pool.output("--help").partition("Options:")[0]
        commands = re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE)
        self.assertLessEqual({"run", "doctor", "top", "place"}, set(commands))
        return commands

    def assert_harmless(self, text: str, origin: object) -> None:
        steering = {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
        self.assertLessEqual(steering, {"\n"}, (origin, text))

    def try_out(self, *words: Word, stdin: str = "") -> str:
        # Python would take a carriage return for the end of a line, so this reads bytes.
        result = subprocess.run([BIN / "deskgrid", *words], input=os.fsencode(stdin),
                                capture_output=True, cwd=self.pool.work, timeout=PATIENCE_S,
                                env=os.environ | {"DESKGRID_HOME": str(self.pool.home)})
        self.assertIn(result.returncode, (0, 1, 2), result)
        self.assert_harmless(os.fsdecode(result.stdout + result.stderr), words)
        return os.fsdecode(result.stdout + result.stderr)

    def test_no_text_of_a_job_steers_the_terminal(self) -> None:
        for text in SUBTLE, HOSTILE:
            script = self.pool.write(f"s{text}", '#!/bin/sh\necho "$1" | tee "f$1" >&2\nexit 3\n', 0o755)
            orders: list[list[Word]] = [["--array", "1-2", script, text], ["-n", "2", script, text],
                                        [text], ["--output", text, "true"]]
            jobs = [self.pool.submit("--name", text, "--output", "f*", "--retries", "0", *order)
                    for order in orders]
            for job in jobs:
                self.assertIn("?", self.try_out("wait", job) + self.try_out("status", job))
                self.try_out("fetch", job, "--to", f"/dev/null/{text}")
                for command in "status", "tasks", "why", "tune":
                    for form in "", "--json", "--xml":
                        self.try_out(command, job, *form.split())
                self.try_out("xml", stdin=f'<logs job="{job}" is_stderr="true"/>')
            waiter = self.pool.submit("--software", text.replace("/", ""), "true")
            self.assertIn("?", self.try_out("why", waiter))
            for words in ["jobs"], ["jobs", "--json"], ["jobs", "--xml"], ["top"], ["cancel", waiter]:
                self.try_out(*words)
            self.try_out("xml", stdin=f'<status job="{text}"/>')
            self.try_out("invite", "user", text)
            self.try_out("revoke", "user", text)
            (self.pool.work / "table.csv").write_bytes(
                os.fsencode(f"host,a{text},b\na{text},0,1\nb,1,0\n"))
            self.pool.write("plan", "0 -> 1 2\n")
            self.try_out("place", "--latency", "table.csv", "--plan", "plan", "--iterations", "9")
        for name in self.pool.daemons:
            self.assert_harmless(os.fsdecode((self.pool.root / f"{name}.log").read_bytes()), name)

    def test_no_text_of_a_slave_steers_the_terminal(self) -> None:
        pool = self.pool
        for option in "--name", "--schedule", "--allow-read":
            result = pool.call(BIN / "deskgrid-slave", "--state", pool.work / "refused", "--join",
                               pool.invite("slave"), option, HOSTILE)
            self.assertEqual(result.returncode, 2, result)
            self.assert_harmless(result.stderr, option)
        pool.start_daemon("owned", BIN / "deskgrid-slave", "--name", "owned", "--join",
                          pool.invite("slave"), "--label", HOSTILE,
                          "--idle-command", f"echo '{HOSTILE}'; false")
        pool.wait_for({"owned": "owned"})
        for words in ["slaves"], ["slaves", "--json"], ["slaves", "--xml"], ["top"]:
            self.try_out(*words)
        self.assertIn("?2J", self.try_out("slaves"))
        pool.stop("owned")
        for name in "owned", "master":
            self.assert_harmless(pool.log(name), name)
        pool.output("revoke", "slave", "owned")

    def test_slips_get_a_hint_and_are_quoted_safely(self) -> None:
        self.try_out(HOSTILE)
        for command in self.commands():
            self.assertIn(f"did you mean '{command}'?", self.try_out(command + command[-1]))
            self.assertIn("did you mean --help?", self.try_out(command, "--hepl"))
            self.assertIn("?2J", self.try_out(command, f"--{HOSTILE}"))

    def test_columns_line_up(self) -> None:
        home = self.pool.add_user("ann")
        for name in "plain", "日本語", "e\u0301e\u0301", "😀":
            self.pool.complete("--name", name, "true", home=home)
        for command in "jobs", "top":
            rows = re.findall(r"^.*(?:DONE| 1/1)", self.pool.output(command, home=home), re.MULTILINE)
            self.assertEqual((len(rows), len(set(map(width_of, rows)))), (5, 1), rows)

    def test_colour_is_only_for_terminals_that_want_it(self) -> None:
        job = self.pool.complete("true")
        for words in ["slaves"], ["jobs"], ["tasks", job], ["usage"], ["top", "--once"]:
            self.assertRegex(Terminal(self.pool, *words).finish(), COLOUR)
            self.assert_harmless(Terminal(self.pool, *words, NO_COLOR="1").finish(), words)
            self.try_out(*words)
        for words in ["slaves"], ["top"], ["doctor"], ["wait", self.pool.submit("sleep", "0.3")]:
            self.assert_harmless(Terminal(self.pool, *words, TERM="dumb").finish(), words)


if __name__ == "__main__":
    unittest.main()
