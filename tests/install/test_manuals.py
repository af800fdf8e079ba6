"""The man pages, the completion and the systemd units, as they are installed."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

from common import InScratchFolder, install, output
from harness import Pool

SHARED_FOLDERS = (".", "include", "lib/pkgconfig", "lib/systemd/user", "share", "share/man/man1")
COMPLETE = """source "$1"; COMP_LINE=$2 COMP_POINT=${#2}; shift 2
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _deskgrid "$1" "${COMP_WORDS[-1]#=}"
printf '%s\\n' "${COMPREPLY[@]}" """


class Manuals(InScratchFolder):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.prefix = cls.folder / "100% a grid"
        for name in SHARED_FOLDERS:
            (cls.prefix / name).mkdir(parents=True, exist_ok=True)
            (cls.prefix / name).chmod(0o770)
        install(cls.prefix)

    def test_folders_that_were_there_keep_their_modes(self) -> None:
        modes = {(self.prefix / name).stat().st_mode & 0o777 for name in SHARED_FOLDERS}
        self.assertEqual(modes, {0o770})

    def commands(self) -> list[str]:
        return re.findall(r"^  (\w\S*)", output(self.prefix / "bin/deskgrid", "--help"), re.M)

    def test_each_program_and_command_has_a_page_with_all_its_options(self) -> None:
        programs = [[program.name] for program in (self.prefix / "bin").iterdir()]
        for words in programs + [["deskgrid", command] for command in self.commands()]:
            page = (self.prefix / f"share/man/man1/{'-'.join(words)}.1").read_text()
            text = re.sub(r"\\f.|\\(?=-)", "", page)
            usage = output(self.prefix / "bin" / words[0], *words[1:], "--help")
            self.assertRegex(text, f"\n.SH NAME\n{'-'.join(words)} - [a-z]")
            for option in re.findall(r"^  (-\S+)", usage, re.M):
                self.assertRegex(text, f"\n.TP\n{option}\\s")

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_the_pages_draw_no_warning(self) -> None:
        pages = sorted((self.prefix / "share/man/man1").iterdir())
        result = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", *pages], capture_output=True)
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    @unittest.skipUnless(shutil.which("systemd-analyze"), "needs systemd")
    def test_systemd_has_nothing_to_say_about_the_units(self) -> None:
        for manager in "system", "user":
            units = sorted((self.prefix / "lib/systemd" / manager).iterdir())
            said = output("sh", "-c", 'systemd-analyze verify "$@" 2>&1', "sh", f"--{manager}", *units,
                          XDG_RUNTIME_DIR=self.folder, MANPATH=self.prefix / "share/man")
            self.assertEqual(len(units), 2)
            self.assertNotIn("deskgrid", said)

    def complete(self, pool: Pool, line: str) -> list[str]:
        words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
        words[0] = str(self.prefix / "bin" / words[0])
        script = self.prefix / "share/bash-completion/completions" / line.split()[0]
        result = pool.call("bash", "-c", COMPLETE, "bash", script, f"{self.prefix}/bin/{line}", *words)
        self.assertEqual(result.stderr, "")
        return sorted(filter(None, result.stdout.splitlines()))

    def test_completion(self) -> None:
        pool = Pool("elm")
        self.addCleanup(pool.close)
        pool.write("my data/in.txt", "")
        pool.write("main.c", "")
        jobs = [pool.complete("true") for _ in range(2)]
        for line, offers in {
            "deskgrid ": sorted(self.commands()),
            "deskgrid su": ["submit"],
            "deskgrid help ca": ["cancel"],
            "deskgrid run --re": ["--restart", "--retries"],
            "deskgrid run --placement ": ["best", "cid", "mutate", "random"],
            "deskgrid run --transport=u": ["udp"],
            "deskgrid run --retries ": [],
            "deskgrid run -n 4 --input m": ["main.c", "my data"],
            "deskgrid run --env A=b ./m": ["./main.c", "./my data"],
            "deskgrid run ./program --re": [],
            "deskgrid submit --after ": jobs,
            "deskgrid status ": jobs,
            "deskgrid status 1 ": [],
            "deskgrid remove 1 ": jobs,
            "deskgrid logs -f --task 3 ": jobs,
            "deskgrid fetch 1 --to m": ["my data"],
            "deskgrid invite ": ["slave", "user"],
            "deskgrid revoke slave ": ["elm"],
            "deskgrid xml ma": ["main.c"],
            "deskgrid nonsense ": [],
            "deskgrid-master --state ": ["my data"],
            "deskgrid-slave p": ["pause"],
            "deskgrid-slave --ignore b": ["battery"],
            "minimpiexec -np 4 -genv A b --hostf": ["--hostfile"],
        }.items():
            with self.subTest(line):
                self.assertEqual(self.complete(pool, line), offers)


if __name__ == "__main__":
    unittest.main()
