"""Runs what the pages show, as it is written.

Each page has a home, a network and processes of its own, which stage.sh furnishes. Its blocks run in
order in one shell. Every command must succeed, and so must every job that it has submitted.
"""

import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, PATIENCE_S
from pages import PAGES, ROOT, Block, blocks

HERE = Path(__file__).resolve().parent
# The network has only loopback, and all processes end with the page's shell.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
SHELLS = ("sh", "console")
CHECKERS = {
    "c": ["cc", "-fsyntax-only", "-Werror", "-Wall", "-Wno-unused", f"-I{ROOT}/include",
          "-include", f"{HERE}/surroundings.h", "-xc", "-"],
    "xml": ["xmllint", "--noout", "--schema", f"{ROOT}/docs/deskgrid.xsd", "-"],
}
BLOCKS = [block for page in PAGES for block in blocks(page)]


def is_run(block: Block) -> bool:
    return block.language in SHELLS and block.mark in ("", "in another terminal")


def steps_of(block: Block) -> list[tuple[str, str | None]]:
    """Commands, each with the output that the page shows for it."""
    if block.language == "sh":
        return [(block.text, None)]
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.M)


def looks_like(shown: str, output: str) -> bool:
    """Numbers and spacing may differ, and '...' stands for anything."""
    def plain(text: str) -> str:
        return re.sub(r"\d+([.,]\d+)*", "0", " ".join(text.split()))

    parts = (re.escape(plain(part)) for part in shown.split("..."))
    return bool(re.fullmatch(".*".join(parts), plain(output)))


def as_translation_unit(text: str) -> str:
    """Puts an example that consists of statements into a function."""
    if not re.search(r"^(for|while|if) ", text, re.M):
        return text
    includes = "".join(re.findall(r"^#include.*\n", text, re.M))
    return f"{includes}void example(void) {{\n{text}}}\n"


def rehearse(page: Path) -> str:
    """Runs the page, and says what went wrong."""
    with tempfile.TemporaryDirectory(prefix="deskgrid-docs-") as name:
        home, steps = Path(name, "home"), Path(name, "steps")
        home.mkdir()
        steps.mkdir()
        script = [f"source {shlex.quote(str(HERE / 'stage.sh'))}", f"prepare {page.stem}"]
        shown: dict[Path, tuple[Block, str]] = {}
        for block in blocks(page):
            if block.mark == "save as":
                (home / block.detail).write_text(block.text)
            elif is_run(block):
                script.append(f"prepare {page.stem}:{block.section}")
                for index, (command, output) in enumerate(steps_of(block)):
                    step = steps / f"{block.line}.{index}"
                    step.write_text(command)
                    how = "start" if block.mark else "perform" if output is None else "record"
                    script.append(f"{how} {shlex.quote(str(step))}")
                    if output is not None:
                        shown[Path(f"{step}.out")] = block, output
        script.append("check_jobs")

        environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8",
                       "SOURCES": str(ROOT), "BUILD": str(BUILD),
                       "DESKGRID_CONFIG_DIR": "/nonexistent", "DESKGRID_DISCOVERY": "off"}
        result = subprocess.run(
            ["timeout", "--signal=KILL", str(PATIENCE_S), *ISOLATED, "bash", "-c", "\n".join(script)],
            cwd=home, env=environment, text=True, errors="replace",
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode != 0:
            outputs = "".join(path.read_text() for path in shown if path.exists())
            return f"exit status {result.returncode} after\n{result.stdout[-2000:]}\n{outputs}"
        return "".join(f"{block} shows\n{output}but the output is\n{path.read_text()}"
                       for path, (block, output) in shown.items()
                       if not looks_like(output, path.read_text()))


class Blocks(unittest.TestCase):
    def test_each_block_is_tested_or_says_why_not(self) -> None:
        for block in BLOCKS:
            with self.subTest(str(block)):
                self.assertIn(block.mark, ("", "not run", "save as", "in another terminal"))
                if block.mark == "not run":
                    self.assertTrue(block.detail, "say which test covers it, or why none can")
                    for path in re.findall(r"tests/[\w/.]*\w", block.detail):
                        self.assertTrue((ROOT / path).exists(), path)
                elif block.mark == "save as":
                    commands = "".join(it.text for it in blocks(block.page) if is_run(it))
                    self.assertIn(block.detail, commands, "no command uses the file")
                elif block.language == "text":
                    self.assertNotRegex(block.text, r"(?m)^(\$|deskgrid\S*|minimpi\S*)(?<!:) [-a-z]")
                else:
                    self.assertIn(block.language, (*SHELLS, *CHECKERS, "json"))

    def test_examples_in_other_languages_are_valid(self) -> None:
        for block in BLOCKS:
            with self.subTest(str(block)):
                if block.language == "json":
                    json.loads(block.text)
                elif block.language in CHECKERS and block.mark != "not run":
                    text = as_translation_unit(block.text) if block.language == "c" else block.text
                    result = subprocess.run(CHECKERS[block.language], input=text, text=True,
                                            capture_output=True)
                    self.assertEqual(result.returncode, 0, result.stderr)

    def test_shown_output_may_differ_only_in_numbers_spacing_and_gaps(self) -> None:
        self.assertTrue(looks_like("job 7  took 1.5 s\n...\nend\n", "job 12 took 3 s\na\nb\nend\n"))
        self.assertFalse(looks_like("job 7 is done\n", "job 7 is queued\n"))
        self.assertFalse(looks_like("job 7\n", "job 7\nand more\n"))

    def test_the_commands_work(self) -> None:
        if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode != 0:
            self.skipTest("user namespaces are not allowed here, and the examples open ports")
        pages = sorted({block.page for block in BLOCKS if is_run(block)})
        with ThreadPoolExecutor(4) as threads:
            for page, fault in zip(pages, threads.map(rehearse, pages)):
                with self.subTest(page.name):
                    if fault:
                        self.fail(fault)


if __name__ == "__main__":
    unittest.main()
