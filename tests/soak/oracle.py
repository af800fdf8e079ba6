"""What task.c and ranks.c must print and write."""

import re
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from zlib import adler32

from trial import expect

CELLS = 120
BROADCAST_EVERY = 16
MASK = 0xffffffff


def mix(value: int, other: int) -> int:
    value &= MASK
    return ((value ^ value >> 15) * 1664525 + other) & MASK


def task_values(common: bytes, part: bytes, steps: int) -> list[int]:
    """The value after each step."""
    return [*accumulate(range(steps), mix, initial=mix(adler32(common), adler32(part)))][1:]


def gang_values(common: bytes, ranks: int, steps: int) -> list[int]:
    def from_all(receiver: int) -> int:
        value = 0
        for sender in range(ranks):
            value = mix(value, mix(total + sender, receiver))
        return value

    cells, total, totals = [0] * CELLS, 0, []
    for step in range(steps):
        cells = [mix(cell, total + number) for number, cell in enumerate(cells)]
        passed = sum(from_all((rank - 1) % ranks) * (rank + 1) for rank in range(ranks))
        broadcast = ranks * adler32(common) if step % BROADCAST_EVERY == 0 else 0
        total = (sum(cells) + passed + broadcast) & MASK
        totals.append(total)
    return totals


def last_line(task: int, attempt: int, values: Sequence[int]) -> str:
    """On standard error, and at the start of the output."""
    return f"task {task} attempt {attempt}: {values[-1]}\n"


def log_like(log: str, heading: str, values: Sequence[int]) -> str:
    """The whole log of an attempt that starts at the checkpoint which `log` names. That step goes
    in the place of the heading's {}."""
    named = re.match(r".* from (\d+)", log)
    first = int(named[1]) if named else 0
    lines = [heading.format(first)]
    lines += [f"step {step}: {values[step]}" for step in range(first, len(values))]
    return "".join(f"{line}\n" for line in lines)


def split_before(word: str, text: str) -> list[str]:
    """Into pieces whose first lines start with that word."""
    return [piece for piece in re.split(f"(?m)^(?={word} )", text) if piece]


def expect_text(what: str, text: str, right: str) -> None:
    lines = zip_longest(text.splitlines(True), right.splitlines(True))
    for number, (line, right_line) in enumerate(lines, 1):
        expect(line == right_line, f"line {number} of {what} is {line!r}, not {right_line!r}")
