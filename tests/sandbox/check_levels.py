"""What a task can and cannot do at each level of the sandbox, and its limits."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

Account = dict[str, Any]

HERE = Path(__file__).parent
NOBODY = 65534
# As root, the tests still run as an ordinary user, who needs a user namespace.
ACCOUNT: Account = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}

ORDINARY = {
    "write own folder",
    "read system",
    "write null",
    "read allowed",
    "write allowed",
    "udp",
    "process pool",
    "signal own session",
    "pin own thread",
}


class SandboxCase(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="deskgrid-sandbox-")).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        self.state = self.root / "software/state"
        self.folder = self.state / "cell"
        for name in ["home/diary", "home/data/file", "results/file", "software/bin/tool"]:
            self.write(self.root / name)
        for name in ["key", "other/file", "cell/file"]:
            self.write(self.state / name)
        shutil.copy(HERE / "probe.py", self.folder)
        self.keeper = shutil.copy(os.environ["SANDBOX_KEEPER"], self.root)

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("private")

    def keep(self, *words: str | Path, account: Account = ACCOUNT) -> list[str]:
        """Returns the keeper's lines after the first, which goes to self.level."""
        if account:
            for path in [self.root, *self.root.rglob("*")]:
                os.chown(path, NOBODY, NOBODY)
        result = subprocess.run(
            [self.keeper, "--state", self.state, "--folder", self.folder, *words],
            env={"HOME": f"{self.root}/home", "PATH": f"{self.root}/home/data:/usr/bin:/bin"},
            cwd=self.root,
            start_new_session=True,
            capture_output=True,
            text=True,
            timeout=200,  # at idle priority, on a machine that may be busy
            **account,
        )
        self.assertEqual(result.returncode, 0, result)
        first, *lines = result.stdout.splitlines()
        self.level, self.landlock = first.split()[1], int(first.split()[2])
        return lines


class Levels(SandboxCase):
    def listen(self, address: str) -> None:
        server = socket.socket(socket.AF_UNIX)
        self.addCleanup(server.close)
        server.bind(address)
        server.listen()

    def probe(
        self, level: str, landlock: int, *options: str, account: Account = ACCOUNT
    ) -> set[str]:
        self.listen(f"{self.root}/agent")
        self.listen(f"\0{self.root}")
        with subprocess.Popen(["sleep", "60"], start_new_session=True, **account) as neighbour:
            try:
                lines = self.keep(
                    *options,
                    *["--read", f"{self.root}/home/data", "--write", f"{self.root}/results"],
                    f"exec python3 -I probe.py {self.root} {neighbour.pid}",
                    account=account,
                )
            finally:
                neighbour.kill()
        if self.level != level or self.landlock < landlock:
            self.skipTest(f"this kernel gives {self.level}, with Landlock {self.landlock}")
        self.assertEqual(lines[1:], ["status 0"])
        self.assertEqual((self.root / "home/diary").read_text(), "private")
        return set(json.loads(lines[0]))

    def test_full(self) -> None:
        self.assertEqual(self.probe("full", 6), ORDINARY | {"tmpfile", "own unix socket"})

    @unittest.skipUnless(ACCOUNT, "needs root")
    def test_full_as_root(self) -> None:
        worked = self.probe("full", 6, account={})
        self.assertEqual(worked, ORDINARY | {"tmpfile", "own unix socket"})

    def test_full_before_scopes(self) -> None:
        self.assertEqual(self.probe("full", 2, "--landlock", "2"), ORDINARY | {"tmpfile"})

    def test_namespaces(self) -> None:
        self.assertEqual(self.probe("namespaces", 0, "--no-landlock"), ORDINARY | {"tmpfile"})

    def test_landlock(self) -> None:
        worked = self.probe("landlock", 9, "--no-views")
        self.assertEqual(worked, ORDINARY | {"own unix socket", "chmod home"})

    def test_landlock_before_socket_paths(self) -> None:
        worked = self.probe("landlock", 6, "--no-views", "--landlock", "6")
        self.assertEqual(worked, ORDINARY | {"chmod home"})

    def test_first_landlock(self) -> None:
        worked = self.probe("landlock", 1, "--no-views", "--landlock", "1")
        self.assertEqual(worked, ORDINARY | {"chmod home"})


class Cells(SandboxCase):
    def need(self, *levels: str) -> None:
        if self.level not in levels:
            self.skipTest(f"this kernel gives {self.level}")

    def test_state_stays_hidden_in_an_allowed_folder(self) -> None:
        for option in "--landlock=99", "--no-views", "--no-landlock":
            lines = self.keep(
                *[option, "--write", f"{self.root}/software"],
                "cat ../../bin/tool; cat ../key ../other/file; echo",
            )
            if self.level != "none":
                self.assertEqual(lines, ["private", "status 0"])

    def test_path_loses_folders_in_the_home(self) -> None:
        lines = self.keep("echo $PATH")
        self.need("full", "landlock", "namespaces")
        self.assertEqual(lines[0], "/usr/bin:/bin")

    def test_each_task_has_a_fresh_tmp_and_shm(self) -> None:
        files = " ".join(f"{folder}/{self.root.name}.x" for folder in ["/tmp", "/dev/shm"])
        self.keep("true")
        self.need("full", "namespaces")
        lines = self.keep(f"touch {files}", f"ls {files} | wc -l; cat file; echo")
        self.assertEqual(lines, ["status 0", "0", "private", "status 0"])
        self.assertFalse(any(map(os.path.exists, files.split())))

    def test_work_has_the_lowest_priorities_and_cannot_raise_them(self) -> None:
        lines = self.keep(
            "--desktop",
            "{ renice 0 $$; chrt -op 0 $$; ionice -c2 true && echo raised >&3; "
            "echo 0 > /proc/$$/oom_score_adj; } 3>&1 >/dev/null; "
            "nice; chrt -p $$ | head -1; ionice; cat /proc/$$/oom_score_adj",
        )
        self.need("full", "landlock", "namespaces")
        self.assertRegex(" ".join(lines), "^19 .*SCHED_IDLE idle 1000 status 0$")

    def test_dedicated_work_keeps_its_priority(self) -> None:
        self.assertEqual(self.keep("nice"), [str(os.nice(0)), "status 0"])

    @unittest.skipUnless(os.path.exists("/proc/self/autogroup"), "needs autogroups")
    def test_a_new_session_is_lowered_too(self) -> None:
        wait = "until grep -q 'nice 19' /proc/self/autogroup; do sleep 0.05; done"
        self.assertEqual(self.keep("--desktop", wait, f'setsid -w sh -c "{wait}"'), ["status 0"] * 2)

    def test_memory_is_summed_over_processes_that_have_left_the_group(self) -> None:
        hog = "setsid python3 -Ic 'import time; x = b\"x\" * (24 << 20); time.sleep(60)'"
        lines = self.keep("--memory", "40", f"({hog} &); ({hog} &); sleep 60", "true")
        self.assertEqual(lines, ["went over its memory limit of 40 MiB", "status 0"])

    def test_address_space_and_shared_pages_are_no_memory(self) -> None:
        script = (
            "import mmap, os, time; area = mmap.mmap(-1, 1 << 29, mmap.MAP_PRIVATE); "
            "x = b'x' * (20 << 20); os.fork(); os.fork(); time.sleep(0.3)"
        )
        self.assertEqual(self.keep("--memory", "48", f'python3 -Ic "{script}"'), ["status 0"])

    def test_files_in_tmp_are_memory(self) -> None:
        self.keep("true")
        self.need("full", "namespaces")
        lines = self.keep("--memory", "8", "head -c 20M /dev/zero > /tmp/big")
        self.assertEqual(lines, ["went over its memory limit of 8.0 MiB"])

    def test_a_task_without_needs_is_held_to_what_is_lent(self) -> None:
        hog = "python3 -Ic 'import time; x = b\"x\" * (48 << 20); time.sleep(60)'"
        self.assertRegex(self.keep("--lend", "32", hog)[0], "slave's memory limit of 32 MiB")

    def test_disk_is_limited(self) -> None:
        small_files = "for i in 1 2 3; do head -c 1M /dev/zero > f$i; done"
        deleted = "exec 3>a 4>b; rm a b; for i in 3 4; do head -c 1500K /dev/zero >&$i; done"
        for command in f"{deleted}; sleep 60", small_files, "rm f?; cat /dev/zero > big":
            lines = self.keep("--disk", "2", command)
            self.assertEqual(lines, ["went over its disk limit of 2.0 MiB"])

    def test_processes_are_limited(self) -> None:
        lines = self.keep("--processes", "5", "for i in 1 2 3 4 5 6; do sleep 60 & done; sleep 60")
        self.assertEqual(lines, ["went over its limit of 5 processes and threads (the slave's --processes)"])


if __name__ == "__main__":
    unittest.main()
