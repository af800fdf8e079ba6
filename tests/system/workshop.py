"""A pool whose tasks share a folder with the test, so that each can wait for the other."""

import re
from pathlib import Path
from typing import Any

from harness import BIN, BUILD, Pool, Word, wait_until

UNIT = BUILD / "tests/system/libunit.so"
# Shell functions for tasks: `mark NAME` leaves the task's process id, and `await NAME` waits.
PRELUDE = """mark() { echo $$ > "$BOARD/$1.new"; mv "$BOARD/$1.new" "$BOARD/$1"; }
             await() { until test -e "$BOARD/$1"; do sleep 0.02; done; }
          """


class Workshop(Pool):
    def __init__(self) -> None:
        super().__init__()
        self.board = self.root / "board"
        self.board.mkdir()

    def add_slave(self, name: str, *options: str, slots: int = 2) -> None:
        self.start_slave(name, "--join", self.invite("slave"), "--slots", str(slots),
                         "--allow-write", str(self.board), *options)
        self.wait_for({name: "idle"})

    def submit(self, *words: Word, home: Path | None = None) -> str:
        return super().submit("--env", f"BOARD={self.board}", *words, home=home)

    def submit_script(self, options: str, script: str) -> str:
        return self.submit(*options.split(), "sh", "-c", PRELUDE + script)

    def finish(self, job: str, status: int = 0) -> str:
        """Waits for the job, and returns its output."""
        result = self.deskgrid("wait", job)
        assert result.returncode == status, (result, self.deskgrid("logs", job, "--stderr"))
        return self.output("logs", job)

    def tasks(self, job: str) -> list[Any]:
        return list(self.listing("tasks", job))

    def mark(self, name: str) -> None:
        (self.board / name).touch()

    def await_mark(self, name: str) -> int:
        wait_until((self.board / name).exists, f"a task has marked {name}")
        return int((self.board / name).read_text())

    def owner(self, verb: str, name: str) -> None:
        """A pause is a sign of the owner that a dedicated slave heeds too."""
        result = self.call(BIN / "deskgrid-slave", verb, "--state", self.root / name)
        assert result.returncode == 0, result

    def wait_until_noticed(self, name: str, losses: int = 1) -> None:
        wait_until(lambda: len(re.findall("trying to reach it again", self.log(name))) >= losses,
                   f"slave {name} misses its master")
