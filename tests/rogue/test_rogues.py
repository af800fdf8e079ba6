"""Peers that break the protocol, with a key and without, against a master of the test's own."""

import base64
import contextlib
import hashlib
import os
import re
import resource
import socket
import sys
import time
import unittest
from pathlib import Path

from harness import BUILD, Case, Process, read_lines, wait_until

ROGUE = BUILD / "tests/rogue/rogue"
MIB = 1 << 20
HUGE = (1 << 63) - 1
COMMAND = '<command program="true"/>'


def file_element(content: bytes, size: int | None = None) -> str:
    digest = hashlib.blake2b(content, digest_size=32).hexdigest()
    return f'<file path="f" hash="{digest}" size="{size or len(content)}"/>'


class Talker:
    def __init__(self, process: Process) -> None:
        self.process = process

    def say(self, message: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(message + "\n")
        self.process.stdin.flush()

    def hear(self, *names: str) -> str:
        """The next message of one of those kinds, or an error, or the end of the connection."""
        while True:
            message = read_lines(self.process, 1)
            if re.match(f"<({'|'.join(names)}|error|gone)[ /]", message):
                return message

    def ask(self, message: str, answer: str = "reply") -> str:
        self.say(message)
        return self.hear(answer)


class RogueCase(Case):
    def setUp(self) -> None:
        self.pool = self.new_pool("ash")
        self.ann = self.pool.add_user("ann")
        self.card = (self.ann / "master").read_text().split()[1]
        self.status = Path(f"/proc/{self.pool.daemons['master'].pid}")

    def rogue(self, name: str, mode: str, count: int = 1) -> Process:
        """Its key is a user's if there is one of that name."""
        home = self.pool.root / "homes" / name
        home.mkdir(exist_ok=True)
        process = self.pool.start(ROGUE, self.card, home / "key", mode, str(count))
        self.addCleanup(process.kill)
        return process

    def user(self) -> Talker:
        self.pool.add_user("eve")
        return Talker(self.rogue("eve", "talk"))

    def hello(self, name: str, secret: str = "", slots: int = 1) -> str:
        key = self.key_of(name)
        return (
            f'<hello {secret} host="{name}" card="{key}@127.0.0.1:0" slots="{slots}" level="2">'
            f"<machine><label>{name}</label></machine></hello>"
        )

    def key_of(self, name: str) -> str:
        return read_lines(self.rogue(name, "key"), 1).strip()

    def slave(self, name: str) -> Talker:
        secret = base64.urlsafe_b64decode(self.pool.invite("slave")[4:] + "==")[1:17].hex()
        hello = self.hello(name, f'secret="{secret}"')
        slave = Talker(self.rogue(name, "talk"))
        self.assertIn("<welcome", slave.ask(hello, "welcome"))
        return slave

    def assert_serves(self) -> None:
        """A newcomer logs in, and runs a job with an input that the master has never seen."""
        home = self.pool.add_user(f"user-{len(self.pool.processes)}")
        content = os.urandom(2 * MIB)
        (self.pool.work / "input").write_bytes(content)
        words = ["--software", "md5sum", "--input", "input", "md5sum", "input"]
        job = self.pool.complete(*words, home=home)
        self.assertIn(hashlib.md5(content).hexdigest(), self.pool.output("logs", job, home=home))


class Lies(RogueCase):
    def test_a_stranger_learns_nothing_and_is_dropped(self) -> None:
        for message in ["<jobs/>", '<login secret="0"/>', '<results job="1"/>', "<", "|x"]:
            stranger = Talker(self.rogue("nobody", "talk"))
            self.assertIn("<error", stranger.ask(message))
        self.assertIn("<gone", stranger.ask("<jobs/>"))
        stranger = Talker(self.rogue("nobody", "talk"))
        self.assertIn("<gone", stranger.ask(f'<login secret="{"0" * MIB}"/>'))
        self.assert_serves()

    def test_a_user_keeps_to_their_role_and_their_jobs(self) -> None:
        (self.pool.work / "f").write_bytes(b"secret")
        job = self.pool.submit("--label", "none", "--input", "f", "true", home=self.ann)
        eve = self.user()
        for name in "status why wait cancel retry remove tasks logs tune attach".split():
            self.assertIn("no job", eve.ask(f'<{name} job="{job}"/>'))
        for message in ["<members/>", "<invite/>", "<results/>", "<grant/>", self.hello("eve")]:
            self.assertRegex(eve.ask(message), "may not|only the pool's admin")
        fetch = file_element(b"secret").replace('file path="f"', f'fetch job="{job}"')
        self.assertIn("no part of", eve.ask(fetch, "chunk"))
        for part in [
            '<mpi ranks="2147483647"/>',
            '<array tasks="0-2147483647"/>',
            file_element(b"x", HUGE),
            file_element(b"x", HUGE) + file_element(b"y", HUGE) + file_element(b"z", 3),
            '<file path="../../key"/>',
            f'<after job="{job}"/>',
            "<a>" * 100 + "</a>" * 100,
            "<arg/>" * 300_000,
        ]:
            request = f"<submit><job>{COMMAND}{part}</job></submit>"
            self.assertIn("<error", eve.ask(request, "reply|fetch"), part[:200])
        self.assertEqual(self.pool.listing("status", job)["state"], "queued")
        self.assert_serves()

    def test_a_slave_that_calls_a_sound_file_damaged_fails_no_job(self) -> None:
        elm = self.slave("elm")
        (self.pool.work / "f").write_bytes(b"sound")
        job = self.pool.submit("--label", "elm", "--input", "f", "true", home=self.ann)
        elm.hear("grant")
        for content in [b"sound", b"unknown"] * 3:
            for name in "mismatch", "fetch":
                elm.say(file_element(content).replace('file path="f"', f'{name} job="{job}"'))
            elm.hear("chunk")
        wait_until(lambda: "is sound here" in self.pool.log("master"), "the master has looked")
        self.assertEqual(self.pool.listing("status", job)["state"], "running")

    def test_a_slave_speaks_only_for_its_own_work(self) -> None:
        job = self.pool.submit("--software", "sleep", "sleep", "600", home=self.ann)
        self.pool.wait_for({"ash": "busy"})
        elm = self.slave("elm")
        about = f'job="{job}" attempt="1"'
        for name in ["exited", "finished", "evicted", "finalizing", "digest", "output"]:
            elm.say(f"<{name} {about}/>")
        results = f'<results {about}><result attempt="1"/></results>'
        self.assertIn("<stored", elm.ask(results, "stored"))
        self.assertEqual(self.pool.listing("status", job)["state"], "running")

        # Absurd figures about its own work spoil nobody's listings.
        own = self.pool.submit("--label", "elm", "--array", "1-3", "true", home=self.ann)
        for _ in range(3):
            while not (tasks := re.findall(r'unit task="(\d+)"', elm.hear("grant"))):
                pass
            result = f'attempt="1" outcome="failed" cpu_us="{HUGE}" run_us="{HUGE}"'
            for task in tasks:
                problem = "x" * 9 * MIB
                elm.say(
                    f'<results job="{own}"><result task="{task}" {result} problem="{problem}"/>'
                    "</results>"
                )
                elm.hear("stored")
            if self.pool.listing("status", own)["state"] == "failed":
                break
        for listing in ["jobs", "usage", "slaves", "latency"]:
            self.pool.listing(listing)
        self.assertIn("may not", elm.ask("<jobs/>"))
        self.assertIn("1 to 512", Talker(self.rogue("elm", "talk")).ask(self.hello("elm", "", 999)))
        self.assert_serves()


class Floods(RogueCase):
    def figure(self, name: str) -> int:
        found = re.search(rf"{name}:\s*(\d+)", (self.status / "status").read_text())
        assert found
        return int(found[1])

    def descriptors(self) -> int:
        return len(list((self.status / "fd").iterdir()))

    def assert_withstands(self, memory_mib: int, descriptors: int = 100, seconds: int = 2) -> None:
        """For so long, and at least once, it serves; and it has never been over the bounds."""
        start, rounds, most = time.monotonic(), 0, 0
        while time.monotonic() < start + seconds:
            self.assert_serves()
            rounds, most = rounds + 1, max(most, self.descriptors())
        peak_mib = self.figure("VmHWM") // 1024
        each = (time.monotonic() - start) / rounds
        print(f"{each:.1f} s a job, {peak_mib} MiB, {most} descriptors", file=sys.stderr)
        self.assertLess(peak_mib, memory_mib)
        self.assertLess(most, descriptors)

    def begin(self, name: str, mode: str, count: int, message: str = "") -> None:
        rogue = Talker(self.rogue(name, mode, count))
        rogue.say(message)
        read_lines(rogue.process, 1)

    def test_replayed_handshakes_and_junk_from_many_addresses(self) -> None:
        self.begin("nobody", "knock", 50_000)
        self.assert_withstands(memory_mib=50, seconds=4)

    def test_strangers_who_shake_hands_and_ask_for_the_relay(self) -> None:
        self.begin("nobody", "crowd", 100)
        self.assert_withstands(memory_mib=50)

    def test_strangers_who_never_finish_a_letter(self) -> None:
        self.begin("nobody", "stall", 8)
        self.assert_withstands(memory_mib=50)

    def test_idle_tcp_connections(self) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        port = int(self.card.rpartition(":")[2])
        with contextlib.ExitStack() as stack:
            for _ in range(min(3000, limit - 100)):
                stack.enter_context(socket.create_connection(("127.0.0.1", port))).send(b"\x80\x3e.")
            self.assert_withstands(memory_mib=50, descriptors=1200)

    def test_a_user_who_never_finishes_a_letter(self) -> None:
        self.pool.add_user("eve")
        self.begin("eve", "stall", 12)
        self.assert_withstands(memory_mib=350, seconds=4)

    def test_a_user_who_floods(self) -> None:
        self.pool.add_user("eve")
        self.begin("eve", "flood", 16, "<jobs/>")
        self.assert_withstands(memory_mib=350, seconds=4)

    def test_a_user_who_never_reads(self) -> None:
        content = os.urandom(MIB // 4)
        (self.pool.work / "f").write_bytes(content)
        job = self.pool.submit("--input", "f", "true", home=self.pool.add_user("eve"))
        fetch = file_element(content).replace('file path="f"', f'fetch job="{job}"')
        self.begin("eve", "flood", 48, fetch)
        self.assert_withstands(memory_mib=600, seconds=4)

    def test_a_user_who_never_sends_the_files(self) -> None:
        eve = self.user()
        for number in range(600):
            file = file_element(b"%d" % number, MIB)
            eve.say(f"<submit><job>{COMMAND}{file}</job></submit>")
        self.assertIn("files of 512 jobs", eve.hear("reply"))
        self.assert_withstands(memory_mib=50, descriptors=700)

    def test_a_user_with_huge_jobs(self) -> None:
        eve = self.user()
        job = f'<job><command program="{"x" * 15 * MIB}"/>{file_element(b"x")}</job>'
        answers = [eve.ask(f"<submit>{job}</submit>", "fetch") for _ in range(40)]
        self.assertIn("512 MiB", answers[-1])
        self.assert_withstands(memory_mib=700)

    def test_a_slave_whose_reports_pile_up(self) -> None:
        elm = self.slave("elm")
        job = self.pool.submit("--label", "elm", "true", home=self.ann)
        elm.hear("grant")
        result = f'<result attempt="1" problem="{"x" * 15 * MIB}">{file_element(b"x")}</result>'
        for _ in range(20):
            elm.say(f'<results job="{job}">{result}</results>')
        wait_until(lambda: "more reports waiting" in self.pool.log("master"), "it is dropped")
        self.assert_withstands(memory_mib=400)


if __name__ == "__main__":
    unittest.main()
