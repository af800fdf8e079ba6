"""The jobs: each is drawn by chance, given to the pool, checked to the last byte, and removed."""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from zlib import adler32

from lab import Failure, Word
from oracle import expect_text, gang_values, last_line, log_like, split_before, task_values
from schedule import MASTER, Fault, name_of
from trial import expect
from user import HANG_S, Result, User

OWN_FAULT = 3
TRIES_WITHOUT_RESTART = 3
# What ends a `run` without --restart, and the faults that can bring it about.
MISFORTUNES = {
    "was lost": {"kill", "freeze", "suspend", "partition", "block-udp", "move-behind-nat", "loss"},
    "was evicted": {"owner"},
    "cannot reach rank": {"cut-link", "partition", "move-behind-nat"},
    "process that kept": {"kill-keepers", "suspend"},
    "disk|No space": {"full-disk"},
}


class Job:
    def __init__(self, user: User, chance: random.Random) -> None:
        self.user, self.chance, self.folder = user, chance, user.folder
        self.programs = user.faults.grid.build / "tests/soak"
        self.tally: Counter[str] = Counter()
        self.common = chance.randbytes(chance.choice((1000, 20_000, 300_000)))
        (self.folder / "common").write_bytes(self.common)

    def names(self) -> Iterator[str]:
        """One for each try, so that a try that has made two jobs shows."""
        deadline = time.monotonic() + HANG_S
        for number in count(1):
            yield f"{self.folder.name}.{number}"
            expect(time.monotonic() < deadline, "the master has not taken the job in all this time")
            time.sleep(1)

    def submit(self, *words: Word) -> str:
        names = self.names()
        while True:
            name, since = next(names), time.monotonic()
            result = self.user.attempt("submit", "--name", name, "--input", "common", *words)
            if not self.user.is_excused(result, since):
                expect(result.returncode == 0, f"it was refused: {result.stderr.strip()}")
                return result.stdout.strip()

    def clear_away(self) -> None:
        """Also the tries that the master took although their answer was lost."""
        jobs = [job for job in self.user.listing("jobs")
                if job["name"].startswith(f"{self.folder.name}.")]
        expect(len({job["name"] for job in jobs}) == len(jobs), "one command has made two jobs")
        for job in jobs:
            if job["state"] in ("queued", "running"):
                self.user.output("cancel", job["id"])
                self.user.insist("wait", job["id"])
            result = self.user.insist("remove", job["id"])
            expect(result.returncode == 0 or "there is no job" in result.stderr, result.stderr)

    def wait(self, job: str, tasks: int, failing: int = -1) -> dict[int, int]:
        """Returns the attempt that counts for each task."""
        result = self.user.insist("wait", "--quiet", job)
        records = self.user.listing("tasks", job)
        for record in records:
            right = ("failed", OWN_FAULT) if record["task"] == failing else ("done", 0)
            expect((record["state"], record["exit_status"]) == right,
                   f"a task has ended as {record}; {result.stderr.strip()}")
        expect([record["task"] for record in records] == [*range(tasks)], "tasks are lost or doubled")
        expect((result.returncode == 0) == (failing not in range(tasks)), f"wait says: {result}")
        counts = self.user.listing("status", job)["tasks"]
        expect(counts["done"] + counts["failed"] == counts["total"] == tasks, f"it counts {counts}")
        return {record["task"]: record["attempt"] for record in records}

    def expect_files(self, folder: str, right: dict[str, bytes]) -> None:
        top = self.folder / folder
        found = {str(path.relative_to(top)): path.read_bytes()
                 for path in top.rglob("*" if folder else "out*") if path.is_file()}
        wrong = sorted(name for name in {*found, *right} if found.get(name) != right.get(name))
        expect(not wrong, f"these outputs are missing, wrong or too many: {wrong}")
        self.tally["outputs"] += len(found)

    def expect_results(self, job: str, lines: Sequence[str], name: str, body: bytes) -> None:
        """Standard error and the outputs, given each task's last line."""
        expect_text("standard error", self.user.output("logs", job, "--stderr"), "".join(lines))
        self.user.output("fetch", job, "--to", "fetched")
        self.expect_files("fetched", {f"{task}/{name.format(task)}": line.encode() + body
                                      for task, line in enumerate(lines)})

    def some_of(self, *options: Sequence[Word]) -> list[Word]:
        return [word for option in options if self.chance.random() < 0.25 for word in option]


class Array(Job):
    def __init__(self, user: User, chance: random.Random, is_library: bool = False) -> None:
        super().__init__(user, chance)
        self.is_library = is_library
        tasks = chance.randint(20, 80) if is_library else chance.randint(4, 14)
        self.steps = chance.randint(1, 3) if is_library else chance.randint(4, 16)
        self.size = chance.randrange(min(len(self.common), 2000 if is_library else 300_000))
        self.failing = chance.randrange(3 * tasks)
        self.parts = [chance.randbytes(64) for _ in range(tasks)]
        (self.folder / "parts").mkdir()
        for task, part in enumerate(self.parts):
            (self.folder / f"parts/{task}").write_bytes(part)

    def start(self) -> str:
        program: list[Word] = (["--library", self.programs / "libunit.so"] if self.is_library
                               else [self.programs / "task"])
        return self.submit(
            "--array", f"0-{len(self.parts) - 1}", "--input", "parts/{task}", "--output", "out",
            *self.some_of(["--speculate"], ["--warning", 2]), *program, self.steps,
            50_000 if self.is_library else 150_000, 5, self.size, self.failing)

    def go(self) -> None:
        job = self.start()
        attempts = self.wait(job, len(self.parts), self.failing)
        values = [task_values(self.common, part, self.steps) for part in self.parts]
        logs = split_before("task", self.user.output("logs", job))
        expect(len(logs) == len(values), f"there are {len(logs)} logs of {len(values)} tasks")
        for task, log in enumerate(logs):
            heading = f"task {task} attempt {attempts[task]} from {{}}"
            expect_text(f"task {task}'s log", log, log_like(log, heading, values[task]))
            self.tally.update({"tasks": 1, "run again": int(attempts[task] > 1),
                               "from a checkpoint": int(" from 0\n" not in log)})
        lines = [last_line(task, attempt, values[task]) for task, attempt in attempts.items()]
        self.expect_results(job, lines, "out", self.common[:self.size])


class Library(Array):
    def __init__(self, user: User, chance: random.Random) -> None:
        super().__init__(user, chance, is_library=True)


class Cancelled(Array):
    """Is cancelled in mid-run and retried, which must come to the same."""

    def start(self) -> str:
        self.failing = len(self.parts)
        job = super().start()
        time.sleep(self.chance.uniform(0, 4))
        self.user.output("cancel", job)
        self.user.insist("wait", "--quiet", job)
        self.user.output("retry", job)
        return job


class Gang(Job):
    def __init__(self, user: User, chance: random.Random) -> None:
        super().__init__(user, chance)
        self.ranks, steps = chance.randint(2, 4), chance.randint(20, 60)
        self.values = gang_values(self.common, self.ranks, steps)
        options = self.some_of(["--warning", 2], ["--speed", 1], ["--transport", "udp"])
        self.words: list[Word] = ["-n", self.ranks, "--output", "out-*", *options,
                                  self.programs / "ranks", steps, 120_000, 8]

    def log_like(self, log: str, attempt: int, stdin: bytes = b"") -> str:
        return log_like(log, f"attempt {attempt} from {{}}, input {adler32(stdin)}", self.values)

    def expect_log(self, log: str, attempt: int, stdin: bytes = b"") -> list[str]:
        """Returns each rank's last line."""
        expect_text("the log", log, self.log_like(log, attempt, stdin))
        self.tally.update({"ranks": self.ranks, "run again": int(attempt > 1),
                           "from a checkpoint": int(" from 0," not in log)})
        return [last_line(rank, attempt, self.values) for rank in range(self.ranks)]

    def go(self) -> None:
        job = self.submit(*self.words)
        attempt = self.wait(job, self.ranks)[0]
        lines = self.expect_log(self.user.output("logs", job), attempt)
        self.expect_results(job, lines, "out-{}", self.common)


class Run(Gang):
    """A user who has not asked for --restart types the command again after a misfortune. Faults
    are so frequent that this may never succeed, so after a few they do ask."""

    def is_misfortune(self, result: Result, since: float) -> bool:
        verdict = "".join(re.findall(r"job \d+ failed: .*", result.stderr))

        def explains(fault: Fault) -> bool:
            # Of two ranks that are cut apart, either may be the one to complain.
            is_near = (fault.host == MASTER or name_of(fault.host) in verdict
                       or "cannot reach rank" in verdict)
            return is_near and any(fault.name in causes and re.search(pattern, verdict)
                                   for pattern, causes in MISFORTUNES.items())

        return self.user.faults.has_struck(since, explains)

    def expect_beginnings(self, output: str) -> list[tuple[str, int]]:
        """Each attempt has printed the start of its log. Returns the logs and the attempts."""
        logs = [(log, int(log.split()[1])) for log in split_before("attempt", output)]
        for log, attempt in logs:
            expect_text(f"attempt {attempt}", log, self.log_like(log, attempt, self.common)[:len(log)])
        attempts = [attempt for _, attempt in logs]
        expect(attempts == sorted(set(attempts)), f"the attempts come as {attempts}")
        return logs

    def go(self) -> None:
        plain_tries = 0 if self.chance.random() < 0.6 else TRIES_WITHOUT_RESTART
        for tries, name in enumerate(self.names()):
            restart = ["--restart"] if tries >= plain_tries else []
            since = time.monotonic()
            result = self.user.attempt("run", "--name", name, "--input", "common", *restart,
                                       *self.words, stdin=self.folder / "common")
            logs = self.expect_beginnings(result.stdout)
            if result.returncode == 0:
                break
            if not (self.user.is_excused(result, since)
                    or not restart and self.is_misfortune(result, since)):
                raise Failure(f"it has failed for no fault of its own: {result.stderr.strip()}")
            self.tally["typed again"] += 1
        expect(logs, "it has printed nothing")
        log, attempt = logs[-1]
        lines = self.expect_log(log, attempt, self.common)
        said = sorted(line for line in result.stderr.splitlines(True) if f" attempt {attempt}: " in line)
        expect_text("standard error", "".join(said), "".join(lines))
        self.expect_files("", {f"out-{rank}": line.encode() + self.common
                               for rank, line in enumerate(lines)})


KINDS: dict[str, Callable[[User, random.Random], Array | Gang]] = {
    "array": Array, "library": Library, "cancelled": Cancelled, "mpi": Gang, "run": Run}
