"""The rows of docs/limits.md. The trials take their numbers from there."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
NUMBER = re.compile(r"(\d+(?:,\d{3})*)(?:\^(\d+))?(?: (\wiB))?")


def numbers_in(cell: str) -> list[int]:
    return [int(digits.replace(",", "")) ** int(power or 1) * UNITS.get(unit, 1)
            for digits, power, unit in NUMBER.findall(cell)]


def read_rows() -> dict[str, list[int]]:
    """The numbers in each row's limit, by the row's first cell."""
    rows: dict[str, list[int]] = {}
    page = (ROOT / "docs/limits.md").read_text()
    for table in re.findall(r"^\| What \| Limit \|.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE):
        for line in table.splitlines():
            label, limit = line[2:].split(" | ")[:2]
            what = re.sub(r"[`[]|]\(.*?\)", "", label)
            assert what not in rows, f"two rows are called '{what}'"
            rows[what] = numbers_in(limit)
    return rows
