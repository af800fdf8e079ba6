"""Reads the Markdown pages: their prose, their headings and their fenced blocks.

A comment on the line before a block says how it is tested, if not in the way of its language:

    <!-- not run: WHY -->           names the test that covers it, or says why none can
    <!-- save as: NAME -->          it is a file, which the page's commands use
    <!-- in another terminal -->    it runs on while the next blocks do
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)? *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    section: str
    language: str
    text: str
    mark: str
    detail: str

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def prose(text: str) -> str:
    return BLOCK.sub("", text)


def anchors(text: str) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose(text), flags=re.M)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def blocks(page: Path) -> list[Block]:
    text = page.read_text()
    found = []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(2)) + 1
        section = anchors(text[:match.start()])[-1]
        mark, _, detail = (match[1] or "").partition(": ")
        found.append(Block(page, line, section, match[2], match[3], mark, detail))
    return found
