"""`deskgrid doctor`, as far as loopback goes. tests/netlab/doctor.py has the network's faults."""

import json
import os
import unittest
import xml.etree.ElementTree as ET
from typing import Any
from unittest import mock

from harness import BIN, Case, Result, finish


def hosts_with(kind: str, result: Result) -> list[Any]:
    return [name for finding in json.loads(result.stdout)["findings"] if finding["kind"] == kind
            for name in ["master"] * finding["master"] + finding["slaves"]]


class Doctor(Case):
    def test_several_ask_at_once_and_one_leaves(self) -> None:
        pool = self.new_pool("a", "b", "c")
        user = pool.add_user("ann")
        job = pool.submit("--array", "1-3", "sleep", "1")
        leaver = pool.start(BIN / "deskgrid", "doctor")
        assert leaver.stderr
        self.assertRegex(leaver.stderr.readline(), r"trying links: \d of 6")
        askers = [pool.start(BIN / "deskgrid", "doctor", *form, home=user)
                  for form in (["--json"], ["--xml"], ["--quiet"])]
        leaver.kill()
        request = pool.deskgrid("xml", stdin="<doctor/>")
        as_json, as_xml, as_text = map(finish, askers)

        diagnosis = json.loads(as_json.stdout)
        self.assertEqual([diagnosis[key] for key in ("examined_slaves", "tried_pairs")], [3, 3])
        self.assertLessEqual({finding["kind"] for finding in diagnosis["findings"]},
                             {"small-buffers", "weak-sandbox", "low-disk"})
        self.assertEqual(as_json.returncode, diagnosis["problems"] > 0)
        for reply in as_xml, request:
            self.assertEqual(ET.fromstring(reply.stdout)[0].get("tried_pairs"), "3")
        self.assertIn("3 of 3 slaves and 3 of 3 pairs", as_text.stdout)
        self.assertEqual(as_text.stderr, "")
        pool.output("wait", job)
        self.assertEqual({task["attempt"] for task in pool.listing("tasks", job)}, {1})

    def test_faults_of_machines(self) -> None:
        pool = self.new_pool("gone")
        pool.stop("gone")
        with mock.patch.dict(os.environ, DESKGRID_SOCKET_BUFFER="100000"):
            pool.start_slave("bare", "--join", pool.invite("slave"), "--no-sandbox")
        pool.wait_for({"bare": "idle", "gone": "lost"})
        result = pool.deskgrid("doctor", "--json")
        self.assertEqual(result.returncode, 1)
        self.assertEqual(hosts_with("lost-slave", result), ["gone"])
        self.assertEqual(hosts_with("weak-sandbox", result), ["bare"])
        self.assertIn("bare", hosts_with("small-buffers", result))

    def test_without_a_login_or_a_master(self) -> None:
        pool = self.new_pool()
        revoked = pool.add_user("ann")
        pool.output("revoke", "user", "ann")
        for home in pool.root / "nowhere", revoked:
            result = pool.deskgrid("doctor", home=home)
            self.assertEqual(result.returncode, 1)
            self.assertIn("\n        deskgrid login TOKEN\n", result.stdout)
        self.assertIn("No slave has joined", pool.deskgrid("doctor").stdout)
        self.assert_one_line(pool.deskgrid("doctor", "--time", "1h"), 2, "at most 10m")
        pool.stop("master")
        result = pool.deskgrid("doctor", "--json")
        self.assertEqual(hosts_with("no-master", result), ["master"])
        self.assertIn("nothing listens on that port", result.stdout)


if __name__ == "__main__":
    unittest.main()
