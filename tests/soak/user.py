"""A user at a terminal, who tries a command again only where the manual says that it may fail."""

import json
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faults import Faults
from lab import Failure, Word
from schedule import MASTER, USERS, Fault
from trial import expect

# A job takes some seconds by itself, and a minute or two among faults on a busy machine.
HANG_S = 600
UNREACHABLE = re.compile(r"cannot reach the master|the master at .* has gone")
DISK_FULL = re.compile(r"the master's disk (is full|has no room)")

Result = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class User:
    name: str
    faults: Faults
    folder: Path  # of one job, with a transcript of the commands

    def attempt(self, *words: Word, stdin: Path = Path("/dev/null")) -> Result:
        command = [str(word) for word in (*self.faults.grid.client(USERS[self.name]), *words)]
        typed = " ".join(["deskgrid", *map(str, words)])
        with stdin.open() as source, (self.folder / "transcript").open("a", 1) as transcript:
            transcript.write(f"{time.strftime('%T')} $ {typed}\n")
            try:
                result = subprocess.run(command, stdin=source, capture_output=True, text=True,
                                        errors="replace", cwd=self.folder, timeout=HANG_S)
            except subprocess.TimeoutExpired as hang:
                transcript.write(b"".join(filter(None, (hang.stdout, hang.stderr))).decode())
                raise Failure(f"'{typed}' hangs") from None
            transcript.write(f"{result.stdout}{result.stderr}status {result.returncode}\n")
        return result

    def is_excused(self, result: Result, since: float) -> bool:
        """Whether it failed because the master was away or full, and that was really so."""
        def keeps_master_away(fault: Fault) -> bool:
            return fault.host in (MASTER, USERS[self.name]) and fault.name != "full-disk"

        def fills_master(fault: Fault) -> bool:
            return (fault.host, fault.name) == (MASTER, "full-disk")

        verdict = result.stderr.rstrip().rpartition("\n")[2]
        return result.returncode == 1 and any(
            pattern.search(verdict) and self.faults.has_struck(since, cause)
            for pattern, cause in ((UNREACHABLE, keeps_master_away), (DISK_FULL, fills_master)))

    def insist(self, *words: Word) -> Result:
        """For a command that is safe to repeat."""
        deadline = time.monotonic() + HANG_S
        while (since := time.monotonic()) < deadline:
            result = self.attempt(*words)
            if not self.is_excused(result, since):
                break
            time.sleep(1)
        return result

    def output(self, *words: Word) -> str:
        result = self.insist(*words)
        expect(result.returncode == 0, f"'deskgrid {words[0]}' failed: {result.stderr.strip()}")
        return result.stdout

    def listing(self, *words: Word) -> Any:
        return json.loads(self.output(*words, "--json"))
