#!/usr/bin/env python3
"""usage: corpus.py pack|unpack FILE FOLDER

Turns libFuzzer's folder of inputs into one file, and back. Each input is a line, in which %XX
stands for a byte, as in a URL. The file is replayed by every run of the tests, so it has a limit,
beyond which the longest inputs are left out.
"""

import hashlib
import string
import sys
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

SIZE_LIMIT = 48_000
PLAIN = string.punctuation.replace("%", " ")


def pack(file: Path, folder: Path) -> None:
    lines = [quote_from_bytes(path.read_bytes(), PLAIN) + "\n" for path in folder.iterdir()]
    lines.sort(key=len)
    while sum(map(len, lines)) > SIZE_LIMIT:
        lines.pop()
    file.write_text("".join(sorted(lines)))


def unpack(file: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for content in map(unquote_to_bytes, file.read_text().splitlines()):
        (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("pack", "unpack"):
        sys.exit(__doc__)
    (pack if sys.argv[1] == "pack" else unpack)(Path(sys.argv[2]), Path(sys.argv[3]))
