#!/usr/bin/env python3
"""usage: corpus.py pack|unpack FILE FOLDER

Turns libFuzzer's folder of inputs into one file, and back. Each input is a line, in which %XX
stands for a byte, as in a URL. Every run of the tests replays the file, so packing only adds to it,
shortest first, up to a limit. Remove lines to make room.
"""

import hashlib
import string
import sys
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

SIZE_LIMIT = 40_000
PLAIN = string.punctuation.replace("%", " ")


def read(file: Path) -> list[bytes]:
    return [unquote_to_bytes(line) for line in file.read_text().splitlines()]


def pack(file: Path, folder: Path) -> None:
    text = file.read_text()
    found = {path.read_bytes() for path in folder.iterdir()} - set(read(file))
    for line in sorted((quote_from_bytes(content, PLAIN) + "\n" for content in found), key=len):
        if len(text) + len(line) <= SIZE_LIMIT:
            text += line
    file.write_text(text)


def unpack(file: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for content in read(file):
        (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("pack", "unpack"):
        sys.exit(__doc__)
    (pack if sys.argv[1] == "pack" else unpack)(Path(sys.argv[2]), Path(sys.argv[3]))
