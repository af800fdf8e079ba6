"""`deskgrid xml`, job files, the client library, and the schema against real traffic."""

import os
import re
import subprocess
import unittest
import xml.etree.ElementTree as xml
from pathlib import Path
from unittest import mock

from harness import BUILD, RANK, SharedPoolCase

DOCS = Path(__file__).parents[2] / "docs"

JOB = """<?xml version="1.0"?>
<job name="a &amp; b" retries="1" time-limit="auto" priority="-1" speculate="true" warning="1s">
  <command program="./absent-here" arch="vax"/>
  <command program="./tool"><arg> {task}&#9;</arg><arg encoding="base64">Af8=</arg></command>
  <array tasks="1-2"/>
  <needs cores="1" memory="1G" disk="1M" os="linux"><software>sh</software></needs>
  <env>A=b</env>
  <input>data</input>
  <output>out</output>
</job>
"""


class Xml(SharedPoolCase):
    def ask(self, request: str, status: int = 0) -> xml.Element:
        result = self.pool.deskgrid("xml", stdin=request)
        self.assertEqual(result.returncode, status, result)
        root = xml.fromstring(result.stdout)
        self.assertEqual(root.tag, "error" if status else "reply")
        self.documents += [result.stdout] + ([] if status else [request])
        return root

    def validate(self, documents: list[str]) -> subprocess.CompletedProcess[str]:
        paths = [self.pool.write(f"checked/{n}.xml", text) for n, text in enumerate(documents)]
        return self.pool.call("xmllint", "--noout", "--schema", DOCS / "deskgrid.xsd", *paths)

    def setUp(self) -> None:
        """All that a test sends and receives is held to the schema afterwards."""
        super().setUp()
        self.documents: list[str] = []
        self.trace = self.pool.write("trace", "")
        self.enterContext(mock.patch.dict(os.environ, DESKGRID_TRACE=str(self.trace)))

    def tearDown(self) -> None:
        traffic = xml.fromstring(f"<trace>{self.trace.read_text()}</trace>")
        result = self.validate(self.documents + [xml.tostring(each, "unicode") for each in traffic])
        self.assertEqual(result.returncode, 0, re.sub(".* validates\n", "", result.stderr))
        super().tearDown()

    def test_a_job_from_start_to_end(self) -> None:
        self.pool.write("d/tool", '#!/bin/sh\nprintf "%s|" "$@" $A; cp data out\n', 0o755)
        self.pool.write("d/absent-here", "#!/no/such/shell\n", 0o755)
        self.pool.write("d/data", "payload")
        self.pool.write("d/job.xml", JOB)
        self.documents.append(JOB)
        job = xml.fromstring(self.pool.output("xml", "d/job.xml"))[0].attrib["id"]
        ended = self.ask(f'<wait job="{job}"/>')[0]
        self.assertEqual((ended.get("state"), ended.get("name")), ("done", "a & b"))
        self.assertEqual(self.pool.output("logs", job), " 1\t|\x01\udcff|b| 2\t|\x01\udcff|b|")
        logs = self.ask(f'<logs job="{job}" task="1"/>')
        self.assertEqual([log.get("task") for log in logs], ["1"])
        self.assertEqual(len(self.ask(f'<tasks job="{job}"/>').findall("task/file")), 2)
        self.ask(f'<fetch job="{job}" to="got"/>')
        self.assertEqual((self.pool.work / "got/2/out").read_text(), "payload")
        for name in ("status", "why", "retry", "remove"):
            self.ask(f'<{name} job="{job}"/>')
        self.assertIn(f"no job {job}", self.ask(f'<cancel job="{job}"/>', 1).attrib["text"])

    def test_options_override_a_job_file(self) -> None:
        text = '<job name="x"><command program="printenv"><arg>A</arg></command></job>'
        self.pool.write("job.xml", text)
        job = self.pool.complete("--name", "y", "job.xml", "--env", "A=1")
        self.assertEqual(self.pool.output("logs", job), "1\n")
        self.assertEqual(self.pool.listing("status", job)["name"], "y")

    def test_the_pool_and_its_members(self) -> None:
        self.assertEqual([slave.get("name") for slave in self.ask("<slaves/>")], list("abc"))
        token = self.ask('<invite role="user" name="kim" uses="2"/>').attrib["token"]
        home = self.pool.work / "home"
        self.pool.deskgrid("xml", home=home, stdin=f'<login token="{token}"/>')
        self.assertEqual(self.pool.listing("jobs", home=home), [])
        self.assertEqual(self.ask('<revoke role="user" name="kim"/>').get("count"), "1")
        for name in ("jobs", "latency", "usage", "members"):
            self.ask(f"<{name}/>")
            self.documents.append(self.pool.output(name, "--xml"))

    def test_the_messages_of_run(self) -> None:
        script = "./rank; cat >f; exit 3"
        words = ("run", "-n", "3", "--input", RANK, "--output", "f", "sh", "-c", script)
        self.assertEqual(self.pool.deskgrid(*words, stdin="text").returncode, 3)
        self.assertTrue(self.ask("<jobs/>").findall("job/rank"))

    def test_faulty_requests(self) -> None:
        for request, pattern in [
            ("<stauts job='1'/>", "line 1: .*did you mean <status>"),
            ("\n<status jbo='1'/>", 'line 2: .*did you mean "job"'),
            ("<status/>", "needs a job"),
            ("<status job='x'/>", "not a whole number"),
            ("<slaves><slave/></slaves>", "cannot hold <slave>"),
            ("<job/>", "needs a <command>"),
            ("<jobs>", "line 1: "),
            ("", "line 1: "),
        ]:
            self.assertRegex(self.ask(request, 2).attrib["text"], pattern)
        self.assertNotEqual(self.validate(["<status jbo='1'/>"]).returncode, 0)

    def test_the_librarys_example(self) -> None:
        result = self.pool.call(BUILD / "examples/squares")
        self.assertEqual(result.stdout.split(), [str(n * n) for n in range(1, 11)], result)


if __name__ == "__main__":
    unittest.main()
