"""The rows of docs/limits.md. The trials take their numbers from there."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
UNTRIED = " †"


@dataclass(frozen=True)
class Row:
    what: str
    limit: int  # the first number in its cell
    is_tried: bool


def first_number(cell: str) -> int:
    found = re.search(r"(\d[\d,]*)(?:\^(\d+))?(?: (\wiB))?", cell)
    assert found, f"no number in '{cell}'"
    number: int = int(found[1].replace(",", "")) ** int(found[2] or 1)
    return number * UNITS.get(found[3], 1)


def read_rows() -> dict[str, Row]:
    rows: dict[str, Row] = {}
    page = (ROOT / "docs/limits.md").read_text()
    for table in re.findall(r"^\| What \| Limit \|.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE):
        for line in table.splitlines():
            label, limit = line[2:].split(" | ")[:2]
            what = label.removesuffix(UNTRIED).replace("`", "")
            assert what not in rows, f"two rows are called '{what}'"
            rows[what] = Row(what, first_number(limit), not label.endswith(UNTRIED))
    return rows
