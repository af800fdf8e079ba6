"""How a limit is tried: on a pool whose programs have capped memory and CPU time."""

import re
import resource
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from harness import BIN, BUILD, Place, Pool, Process, Result, Word  # noqa: E402

__all__ = ["BIN", "BUILD", "TRIALS", "Pool", "Result", "Word"]

MEMORY_CAP = 2**30
CPU_CAP_S = 60
REFUSAL_CPU_CAP_S = 3
FAR = 10


class CappedPlace(Place):
    memory_cap = MEMORY_CAP
    cpu_cap_s = CPU_CAP_S

    def start(self, *words: Word, home: Path | None = None, **options: Any) -> Process:
        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_DATA, (self.memory_cap, self.memory_cap))
            resource.setrlimit(resource.RLIMIT_CPU, (self.cpu_cap_s, self.cpu_cap_s))

        return super().start(*words, home=home, preexec_fn=cap, **options)


class CappedPool(CappedPlace, Pool):
    """Slaves are capped too, and their tasks inherit that."""


Check = Callable[[CappedPool, int], None]
Attempt = Callable[[CappedPool, int], Result]


@dataclass(frozen=True)
class Trial:
    check: Check
    is_heavy: bool


TRIALS: dict[str, Trial] = {}


def trial(what: str, heavy: bool = False) -> Callable[[Check], Check]:
    """For a row of docs/limits.md. The check is given the row's number."""
    def register(check: Check) -> Check:
        assert what not in TRIALS, what
        TRIALS[what] = Trial(check, heavy)
        return check

    return register


def expect(result: Result, status: int, pattern: str = "") -> None:
    assert result.returncode == status and re.search(pattern, result.stderr), (
        f"wanted status {status} and /{pattern}/, got {result.returncode}: {result.stderr[:500]}")


def expect_equal(found: object, wanted: object) -> None:
    assert found == wanted, f"wanted {wanted!r:.200}, got {found!r:.200}"


def bound(what: str, attempt: Attempt, refusal: str, *, far: int = FAR, status: int = 2,
          spare: int = 0, heavy: bool = False) -> None:
    """The attempt succeeds at the limit less `spare`, and is refused just over it and at `far`
    times it. {n} in the refusal stands for the limit."""
    @trial(what, heavy)
    def check(pool: CappedPool, limit: int) -> None:
        expect(attempt(pool, limit - spare), 0)
        pool.cpu_cap_s = REFUSAL_CPU_CAP_S
        for amount in limit + 1, limit * far:
            expect(attempt(pool, amount), status, refusal.replace("{n}", str(limit)))


def padded(pool: Pool, name: str, text: str, size: int, limit: int, filler: str = " ") -> Path:
    """A file of that size. One over the limit is sparse, since nothing should read it."""
    path = pool.write(name, text)
    with path.open("a") as file:
        if size > limit:
            file.truncate(size)
            return path
        for rest in range(size - len(text), 0, -2**20):
            file.write((filler * (2**20 // len(filler)))[:rest])
    return path


def file_bound(what: str, attempt: Callable[[CappedPool, Path], Result], name: str, text: str,
               filler: str = " ", heavy: bool = False) -> None:
    @trial(what, heavy)
    def check(pool: CappedPool, limit: int) -> None:
        expect(attempt(pool, padded(pool, name, text, limit, limit, filler)), 0)
        pool.cpu_cap_s = REFUSAL_CPU_CAP_S
        for size in limit + 1, limit * 1000:
            path = padded(pool, name, text, size, limit)
            expect(attempt(pool, path), 2, r"larger than the limit of [\d.]+ .iB: shorten it")
            path.unlink()
