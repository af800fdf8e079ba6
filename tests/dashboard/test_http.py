"""The dashboard's routes and /metrics, over plain HTTP."""

import json
import shutil
import socket
import struct
import subprocess
import unittest

from harness import BIN, Case, wait_until
from visitor import Visitor, WebPool

ODD_SLAVE = 'b"\\<i>é'
CONNECTION_LIMIT = 128
PRIVATE_ROUTES = ["session", "slaves", "jobs", "heat-map"]
JOB_ROUTES = ["status", "why", "tasks", "logs", "tune", "heat-map"]


class Routes(Case):
    pool: WebPool

    @classmethod
    def setUpClass(cls) -> None:
        cls.pool = WebPool("a", ODD_SLAVE)
        cls.addClassCleanup(cls.pool.close)

    def setUp(self) -> None:
        self.stranger = Visitor(self.pool)
        self.admin = Visitor(self.pool).log_in()

    def test_without_a_login_there_is_only_the_page(self) -> None:
        page = self.stranger.send("/")
        self.assertEqual((page.status, page.headers.get_content_type()), (200, "text/html"))
        policy = page.headers["Content-Security-Policy"]
        self.assertIn("default-src 'none'; script-src 'self';", policy)
        self.assertNotIn("unsafe", policy)
        for route in PRIVATE_ROUTES + JOB_ROUTES:
            answer = self.stranger.send(f"/api/v1/{route}")
            self.assertEqual(answer.status, 401)
            self.assertIn(b"deskgrid dashboard", answer.body)

    def test_a_link_works_once(self) -> None:
        secret = self.stranger.get_link_secret()
        first = self.stranger.redeem(secret)
        self.assertEqual(json.loads(first.body)["user"], "admin")
        self.assertRegex(first.headers["Set-Cookie"], "; HttpOnly; SameSite=Strict")
        self.assertEqual(self.stranger.redeem(secret).status, 401)

    def test_half_a_session_is_none(self) -> None:
        for name, value in self.admin.headers.items():
            self.assertEqual(self.stranger.send("/api/v1/jobs", "GET", **{name: value}).status, 401)

    def test_logging_out_ends_the_session(self) -> None:
        self.assertEqual(self.admin.send("/api/v1/session", "DELETE").status, 204)
        self.assertEqual(self.admin.send("/api/v1/session").status, 401)

    def test_host_and_origin_are_checked_but_a_tunnel_works(self) -> None:
        secret = self.stranger.get_link_secret()
        for path in "/", "/metrics", "/api/v1/jobs":
            self.assertEqual(self.admin.send(path, Host="elsewhere.example").status, 403)
            self.assertEqual(self.admin.send(path, Origin="http://127.0.0.1:1").status, 403)
        self.assertEqual(self.stranger.redeem(secret, Origin="null").status, 403)
        tunnelled = self.stranger.redeem(secret, Host="localhost:99", Origin="http://localhost:99")
        self.assertEqual(tunnelled.status, 200)
        self.assertRegex(tunnelled.headers["Set-Cookie"], "^deskgrid-99=")

    def test_a_user_sees_only_their_own_jobs(self) -> None:
        homes = {name: self.pool.add_user(name) for name in ("ann", "bob")}
        job = self.pool.complete("--name", "secret", "-n", "2", "echo", "hush", home=homes["ann"])
        ann, bob = (Visitor(self.pool).log_in(home) for home in homes.values())
        self.assertEqual([job["name"] for job in ann.ask("jobs")["jobs"]], ["secret"])
        self.assertIn("secret", [job["name"] for job in self.admin.ask("jobs")["jobs"]])
        self.assertEqual(bob.ask("jobs")["jobs"], [])
        for route in JOB_ROUTES:
            self.assertEqual(ann.send(f"/api/v1/{route}?job={job}").status, 200)
            hidden, absent = (bob.send(f"/api/v1/{route}?job={id}") for id in (job, 999))
            self.assertEqual(hidden.status, 404)
            self.assertEqual(hidden.body.replace(job.encode(), b"999"), absent.body)
        self.assertNotRegex(self.stranger.send("/metrics").body, rb"secret|\bann\b")

        secret = bob.get_link_secret(homes["bob"])
        self.pool.output("revoke", "user", "bob")
        self.assertEqual(bob.send("/api/v1/slaves").status, 401)
        self.assertEqual(self.stranger.redeem(secret).status, 401)

    def test_the_answers_are_those_of_the_commands(self) -> None:
        job = self.pool.complete("--array", "1-3", "true")
        self.assertEqual(
            self.admin.ask(f"status?job={job}")["jobs"], [self.pool.listing("status", job)]
        )
        self.assertEqual(
            self.admin.ask(f"tasks?job={job}")["tasks"], self.pool.listing("tasks", job)
        )

    def test_a_short_list_of_jobs_keeps_those_that_have_not_ended(self) -> None:
        waiting = self.pool.submit("--cores", "99", "true")
        self.addCleanup(self.pool.output, "cancel", waiting)
        _, newest = self.pool.complete("true"), self.pool.complete("true")
        listed = [str(job["id"]) for job in self.admin.ask("jobs?limit=1")["jobs"]]
        self.assertEqual(listed, [waiting, newest])

    def test_failed_tasks_are_found_a_span_at_a_time(self) -> None:
        job = self.pool.submit("--array", "1-9", "--retries", "0", "test", "{task}", "!=", "8")
        self.pool.deskgrid("wait", job)
        pages = [self.admin.ask(f"tasks?job={job}&failed=true&span=5&from={at}") for at in (0, 6)]
        self.assertEqual([[task["task"] for task in page["tasks"]] for page in pages], [[], [8]])
        self.assertEqual(
            [(page["more"], page["next"]["task"]) for page in pages], [(True, 6), (False, 0)]
        )

    def test_a_large_binary_log_comes_in_pages_or_as_a_tail(self) -> None:
        content = bytes(range(256)) * 8192
        (self.pool.work / "bytes").write_bytes(content)
        job = self.pool.complete("--input", "bytes", "--array", "5", "cat", "bytes")
        query = f"job={job}&task=5"
        self.assertEqual(
            self.admin.read_log(f"{query}&tail=300"), (len(content) - 300, content[-300:])
        )
        offset, page = self.admin.read_log(f"{query}&task_attempt=1&offset=7")
        self.assertEqual((offset, page), (7, content[7 : 7 + len(page)]))
        self.assertLess(len(page), len(content) // 2)

    def test_the_heat_map_has_each_pair(self) -> None:
        wait_until(lambda: self.pool.listing("latency"), "a pair is measured")
        heading, _, cells = self.admin.send("/api/v1/heat-map").body.partition(b"\n")
        self.assertEqual(sorted(json.loads(heading)["slaves"]), ["a", ODD_SLAVE])
        measured = [0 < cell < 2**31 for cell in struct.unpack("<4I", cells)]
        self.assertEqual(measured, [False, True, True, False])

    def test_bad_requests_are_refused(self) -> None:
        many = "&".join(f"p{i}=1" for i in range(17))
        for status, method, path in [
            (400, "GET", "/api/v1/status?job=x"),
            (400, "GET", "/api/v1/status?job=1&job=2"),
            (400, "GET", "/api/v1/tune?job=1'><pin/"),
            (404, "GET", "/api/v1/cancel?job=1"),
            (404, "GET", "/../master.db"),
            (405, "POST", "/api/v1/jobs"),
            (405, "PUT", "/"),
            (414, "GET", f"/api/v1/jobs?{many}"),
        ]:
            self.assertEqual(self.admin.send(path, method).status, status, path)
        self.assertEqual(self.admin.send("/", "POST", **{"Content-Length": "99"}).status, 413)
        self.assertEqual(self.admin.send("/", Padding="x" * 33000).status, 431)

    def test_idle_connections_stop_neither_the_master_nor_later_visitors(self) -> None:
        address = "127.0.0.1", self.pool.port
        idlers = [socket.create_connection(address) for _ in range(CONNECTION_LIMIT + 8)]
        try:
            self.pool.complete("true")
        finally:
            for idler in idlers:
                idler.close()
        self.assertEqual(self.stranger.send("/").status, 200)

    def test_metrics_count_the_work(self) -> None:
        before = self.stranger.scrape()
        job = self.pool.submit("--array", "1-5", "--retries", "1", "test", "{task}", "-gt", "2")
        self.pool.deskgrid("wait", job)
        self.pool.complete("-n", "2", "true")
        after = self.stranger.scrape()
        for name, growth in [
            ('ended_jobs_total{state="done"}', 1),
            ('ended_jobs_total{state="failed"}', 1),
            ('ended_tasks_total{state="done"}', 5),
            ('ended_tasks_total{state="failed"}', 2),
        ]:
            self.assertEqual(after[name] - before[name], growth, name)
        self.assertEqual(after['slots{state="idle"}'] + after['slots{state="busy"}'], 4)
        self.assertEqual(after[r'slave_slots{slave="b\"\\<i>é"}'], 2)

    @unittest.skipUnless(shutil.which("promtool"), "promtool is missing")
    def test_promtool_accepts_the_metrics(self) -> None:
        metrics = self.stranger.send("/metrics").body
        subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)


class Ports(Case):
    def setUp(self) -> None:
        self.pool = WebPool()
        self.addCleanup(self.pool.close)

    def test_a_picked_port_and_the_sessions_outlast_a_restart(self) -> None:
        pool = self.pool
        port, admin = pool.port, Visitor(pool).log_in()
        for options in ("--http", "127.0.0.1:0"), ():
            pool.restart_master(*options)
            self.assertEqual(pool.port, port)
            self.assertEqual(admin.ask("session")["user"], "admin")

    def test_only_a_port_that_was_asked_for_must_be_free(self) -> None:
        pool = self.pool
        port = pool.port
        pool.restart_master("--http", "none")
        self.assert_one_line(pool.deskgrid("dashboard"), 1, "serves no dashboard")
        with socket.create_server(("127.0.0.1", port)):
            pool.restart_master()
            self.assertIn(f"port {port} is taken", pool.log("master"))
            self.assertEqual(Visitor(pool).send("/").status, 200)
            pool.stop("master")
            master = BIN / "deskgrid-master", "--state", pool.root / "master", "--http"
            self.assert_one_line(pool.call(*master, f"127.0.0.1:{port}"), 1, "in use.*--http")
            self.assert_one_line(pool.call(*master, "7412"), 2, "--http")


if __name__ == "__main__":
    unittest.main()
