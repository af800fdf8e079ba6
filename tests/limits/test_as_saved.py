"""Every file that people write reads the same however it was saved."""

import sys
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from harness import BIN, Result, SharedPoolCase  # noqa: E402

TABLE = "host,ash,elm,oak\nash,0,120.5,900\nelm,130,0,1500\noak,880,950.25,0\n"
PLAN = "from,to,weight\n0,1,1\n1,2,0.5\n2,0,120\n"


def as_saved(text: str) -> Iterator[tuple[str, bytes]]:
    windows = text.replace("\n", "\r\n")
    yield "CRLF", windows.encode()
    yield "CR", text.replace("\n", "\r").encode()
    yield "a byte order mark", windows.encode("utf-8-sig")
    yield "UTF-16", ("\ufeff" + windows).encode("utf-16-le")
    yield "big-endian UTF-16", ("\ufeff" + text).encode("utf-16-be")
    yield "blank lines", ("\n" + text.replace("\n", "\n \t\n")).encode()
    yield "no final newline", text.rstrip().encode()


def spaced(text: str) -> str:
    return text.replace("\n", "  \n")


def as_exported(text: str) -> list[str]:
    quoted = "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())
    header, rows = text.split("\n", 1)
    return [spaced(text), quoted, text.replace(",", "\t"), f"{header.upper()}\n{rows}",
            "sep=;\n" + text.replace(",", ";").replace(".", ",")]


class AsSaved(SharedPoolCase):
    def assert_alike(self, read: Callable[[Path], str], text: str, wanted: str, *others: str,
                     name: str = "file") -> None:
        path = self.pool.work / name
        for how, content in [*as_saved(text), *((each, each.encode()) for each in (text, *others))]:
            with self.subTest(how):
                path.write_bytes(content)
                self.assertEqual(read(path), wanted)

    def succeeded(self, result: Result) -> str:
        self.assertEqual(result.returncode, 0, result)
        return result.stdout

    def cost(self, table: Path, plan: Path) -> str:
        return self.pool.deskgrid("place", "--iterations", "99", "--latency", table, "--plan",
                                  plan).stderr

    def test_tables(self) -> None:
        plan = self.pool.write("plan", PLAN)
        self.assert_alike(lambda table: self.cost(table, plan), TABLE, "deskgrid: cost 16400\n",
                          *as_exported(TABLE))

    def test_plans(self) -> None:
        table = self.pool.write("table", TABLE)
        self.assert_alike(lambda plan: self.cost(table, plan), PLAN, "deskgrid: cost 16400\n",
                          *as_exported(PLAN), "RANKS 3\n0->1\n1 -> 2\t0.5 # half\n2 -> 0 120\n",
                          "0.0,1.0,1.0\n1.0,2.0,0.5\n2.0,0.0,120.0\n")

    def test_a_faulty_name_is_shown_as_it_was_written(self) -> None:
        table = self.pool.write("table", TABLE.replace("\nelm", "\nérable\x1b"))
        self.assertIn("but found 'érable?'", self.cost(table, self.pool.write("plan", PLAN)))

    def test_host_files(self) -> None:
        def ranks(hosts: Path) -> str:
            return self.succeeded(self.pool.call(BIN / "minimpiexec", "-f", hosts, "echo", "x"))

        text = "# ours\nlocalhost:2\nlocalhost slots=1\n"
        self.assert_alike(ranks, text, "x\n" * 3, spaced(text), '"localhost";2\nlocalhost SLOTS = 1')

    def test_job_files(self) -> None:
        text = ('<job>\n<command program="printenv">\n<arg>A</arg>\n</command>\n'
                '<array tasks="1-2"/>\n<needs memory="0.5G"/>\n<env>A=é</env>\n</job>\n')
        self.assert_alike(lambda job: self.pool.output("logs", self.pool.complete(job)),
                          text, "é\né\n", name="job.xml")

    def test_lines(self) -> None:
        self.assert_alike(
            lambda lines: self.pool.output("logs", self.pool.complete("--lines", lines, "echo")),
            "one two\né\n", "one two\né\n")

    def test_config_files(self) -> None:
        def refusal(config: Path) -> str:
            """The last line is at fault, so all before it were read and no slave starts."""
            result = self.pool.call(BIN / "deskgrid-slave", "--config", config)
            return result.stderr.partition("slots")[2]

        text = "# ours\ndedicated = yes\nmemory = 1.5G\nslots = 999\n"
        wanted = refusal(self.pool.write("plain", text))
        self.assertRegex(wanted, "999.*from 1 to 512")
        self.assert_alike(refusal, text, wanted, spaced(text),
                          'DEDICATED=Yes\nmemory: "1.5G"\nslots = 999')

    def test_tokens(self) -> None:
        token = self.pool.invite("user", "ann")
        for pasted in (f'"{token}"', f"\u201c{token}\u201d", f"`{token}`.", f"<{token}>\r\n",
                       f"\ufeff\u00a0{token[:30]}\u200b\n> {token[30:]}", "D" + token[1:]):
            with self.subTest(pasted):
                self.pool.output("login", pasted, home=self.pool.work / "home")


if __name__ == "__main__":
    unittest.main()
