"""Every command and option that a page names is in its program's --help."""

import functools
import re
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

from harness import BIN
from pages import PAGES, ROOT, blocks, prose

PROGRAMS = ("deskgrid", "deskgrid-master", "deskgrid-slave", "deskgrid-checkpoint", "minimpiexec")
CALL = re.compile(rf"(?:^|[ (/])({'|'.join(PROGRAMS)})(?= )([^|&;)#>]*)")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# Options of other programs, and other launchers' that minimpiexec accepts but has no use for.
FOREIGN = ("--user", "--mpi", "--oversubscribe", "--use-hwthread-cpus")

@functools.cache
def help_of(*command: str) -> str:
    return subprocess.run([str(BIN / command[0]), *command[1:], "--help"], check=True,
                          capture_output=True, text=True).stdout

def commands_of(program: str) -> list[str]:
    if program == "deskgrid":
        return re.findall(r"^  ([a-z]+) ", help_of(program), re.M)
    usage = help_of(program).split("\n\n")[0]
    return re.findall(rf"(?:{program}|\|) ([a-z]+)", usage)

def has_option(text: str, option: str) -> bool:
    """Any flag of a config file can be undone by --no-FLAG."""
    return not {option, option.replace("--no-", "--")}.isdisjoint(OPTION.findall(text))

def code_in(page: Path) -> Iterator[str]:
    yield from re.findall(r"`([^`]+)`", prose(page.read_text()).replace("\n", " "))
    for block in blocks(page):
        if block.language == "sh":
            yield from (line.split("  #")[0] for line in block.text.splitlines())
        elif block.language == "console":
            yield from re.findall(r"^\$ (.*)", block.text, re.M)

def faults_in_call(program: str, arguments: str) -> Iterator[str]:
    # What follows a job's program, or is quoted, is not ours.
    ours = re.split(r""" \./|['"]""", arguments)[0]
    command = [program]
    if program != "minimpiexec" and (word := re.match(r" ([a-z]+)\b(?![./])", ours)):
        if word[1] not in commands_of(program):
            yield f"{program} {word[1]}"
            return
        if program == "deskgrid":
            command.append(word[1])
    for option in OPTION.findall(ours):
        if not has_option(help_of(*command), option):
            yield f"{' '.join(command)} {option}"

@functools.cache
def all_help() -> str:
    """Also that of the examples and scripts, which is in their sources."""
    tools = [*ROOT.glob("examples/*.c"), *ROOT.glob("bench/*"), *ROOT.glob("scripts/*")]
    return "\n".join([*map(help_of, PROGRAMS), *FOREIGN,
                      *(help_of("deskgrid", command) for command in commands_of("deskgrid")),
                      *(path.read_text() for path in tools if path.is_file() and path.suffix != ".md")])

def faults_in(code: str) -> Iterator[str]:
    if code.startswith("--"):
        yield from (it for it in OPTION.findall(code) if not has_option(all_help(), it))
        return
    if code.split(" ")[0] in commands_of("deskgrid") and " --" in code.replace("[", ""):
        code = f"deskgrid {code}"
    if not code.startswith(("sudo systemctl", "systemctl")):
        for program, arguments in CALL.findall(re.sub(r"sudo -u \S+", "", code)):
            yield from faults_in_call(program, arguments)

class Options(unittest.TestCase):
    maxDiff = None

    def test_the_pages_name_only_what_the_help_has(self) -> None:
        faults = {f"{page.name}: {fault}"
                  for page in PAGES for code in code_in(page) for fault in faults_in(code)}
        self.assertEqual(sorted(faults), [])

    def test_the_pages_name_every_command(self) -> None:
        code = "\n".join(code for page in PAGES for code in code_in(page))
        missing = [command for command in commands_of("deskgrid")
                   if not re.search(rf"(^|deskgrid ){command}\b", code, re.M)]
        self.assertEqual(missing, [])

    def test_a_wrong_name_is_noticed(self) -> None:
        for code in ("deskgrid sbumit ./a", "x=$(deskgrid wait 1 --array 1)", "--colour", "logs 1 --to",
                     "build/bin/deskgrid-slave halt", "deskgrid-master --slots 2", "minimpiexec --join"):
            self.assertEqual(len(list(faults_in(code))), 1, code)

if __name__ == "__main__":
    unittest.main()
