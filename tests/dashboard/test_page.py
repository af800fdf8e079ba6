"""The dashboard's page, in a browser. tests/dashboard/run installs what this needs."""

import unittest
from pathlib import Path

from browser import ARROW_RIGHT, ENTER, TAB, Browser
from harness import BUILD, JACOBI, Case, read_lines, wait_until
from visitor import WebPool

HTML = "</script><img src=//127.0.0.1:1/x onerror=window.hit=1>'\"&lt;"
ODD_SLAVE = "<b id=x>b"
LOG = "document.querySelector('.log')"
# Counts until it is cancelled.
COUNTING = "seq 100; i=100; while sleep 0.1; do i=$((i + 1)); echo $i; done"


class Page(Case):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.pool = WebPool("a", ODD_SLAVE)
        self.addCleanup(self.pool.close)
        self.origin = f"http://127.0.0.1:{self.pool.port}/"
        self.browser.emulate(1280, "light")

    def tearDown(self) -> None:
        self.browser.open("about:blank")
        requests = self.browser.take_requests()
        self.assertIn(f"{self.origin}app.js", requests)
        self.assertEqual([url for url in requests if not url.startswith(self.origin)], [])
        self.assertEqual(self.browser.take_complaints(), [])

    def log_in(self, name: str = "admin", home: Path | None = None) -> str:
        link = self.pool.output("dashboard", home=home).strip()
        self.browser.open(link)
        self.browser.wait_for(name, ".who")
        return link

    def wait_for_line_beyond(self, last: int) -> None:
        self.browser.wait_for(f"\n{last + 1}\n", ".log")

    def last_line(self) -> int:
        return int(self.browser.text(".log").split()[-1])

    def test_a_link_logs_in_once_and_leads_to_the_bookmark(self) -> None:
        browser = self.browser
        browser.open(f"{self.origin}#/jobs")
        browser.wait_for("deskgrid dashboard", ".login")
        link = self.log_in()
        browser.wait_for("No jobs yet")
        self.assertEqual(browser.run("return [location.hash, document.cookie]"), ["#/jobs", ""])
        browser.click("Log out")
        browser.wait_for("Log in with a link")
        browser.open(link)
        browser.wait_for("has been used", ".login")

    def test_html_in_names_and_logs_stays_text(self) -> None:
        browser = self.browser
        home = self.pool.add_user("<u>ann")
        script = 'echo "$0"; echo "$0" >&2; exit $(($1 % 2 + 1))'
        job = self.pool.submit(
            "--name", HTML, "--array", "1-3", "sh", "-c", script, HTML, "{task}", home=home
        )
        gang = self.pool.complete("--name", HTML, "-n", "4", "true", home=home)
        self.pool.deskgrid("wait", job, home=home)
        self.log_in("<u>ann", home)
        for place, selector, text in [
            ("", ".plaque", ODD_SLAVE),
            ("", ".list", HTML),
            (f"slaves?name={ODD_SLAVE}", ".facts", ODD_SLAVE),
            (f"jobs?find={HTML[:20]}", ".list", HTML),
            (f"network?job={gang}", ".legend", HTML),
            (f"jobs/{job}", "h1", HTML),
            (f"jobs/{job}", ".quote", HTML),
            (f"jobs/{job}?task=2", ".log", HTML),
        ]:
            browser.go(place)
            browser.wait_for(text, selector)
            self.assertEqual(browser.count("main img, main b, body u, body script"), 0)
        self.assertIsNone(browser.run("return window.hit"))
        failures = browser.text("[aria-label='Failures by cause'] tr")
        self.assertRegex(
            failures, r"\n2Exited with status 2.*task 1\n1Exited with status 1.*task 2"
        )

    def test_each_user_sees_only_their_own(self) -> None:
        browser = self.browser
        ann, bob = self.pool.add_user("ann"), self.pool.add_user("bob")
        job = self.pool.submit("--name", "hush", "-n", "4", "sleep", "600", home=ann)
        self.pool.wait_for({"a": "busy"})
        self.log_in("ann", ann)
        browser.go("slaves?name=a")
        browser.wait_for("hush", ".facts")
        self.log_in("bob", bob)
        for place, text in [
            ("", "No jobs yet"),
            ("slaves?name=a", "Slots in use"),
            (f"network?job={job}", "no MPI job so far"),
            (f"jobs/{job}", f"There is no job {job} of yours"),
        ]:
            browser.go(place)
            browser.wait_for(text)
            self.assertNotRegex(browser.text(), "hush|ann")
        self.pool.output("revoke", "user", "bob")
        browser.wait_for("Log in with a link")

    def test_updates_keep_focus_selection_and_scroll(self) -> None:
        browser = self.browser
        self.log_in()
        browser.go("jobs")
        browser.wait_for("No jobs yet")
        browser.run("document.querySelector('input').focus()")
        browser.press("cou")
        self.pool.submit("--name", "counting", "sh", "-c", COUNTING)
        browser.wait_for("running", ".list")
        browser.press("nt")
        self.assertEqual(browser.run("return document.activeElement.value"), "count")
        browser.press(TAB + ENTER)

        self.wait_for_line_beyond(100)
        self.wait_for_line_beyond(self.last_line())
        self.assertLess(
            browser.run(f"return {LOG}.scrollHeight - {LOG}.scrollTop - {LOG}.clientHeight"), 2
        )
        browser.run(
            f"{LOG}.scrollTop = 50; const text = {LOG}.firstChild; getSelection().setBaseAndExtent(text, 2, text, 5)"
        )
        self.wait_for_line_beyond(self.last_line())
        self.assertEqual(
            browser.run(f"return [{LOG}.scrollTop, String(getSelection())]"), [50, "2\n3"]
        )
        browser.click("Follow")
        browser.wait_for("Following")

    def test_it_says_when_the_master_is_away_and_goes_on_after(self) -> None:
        self.log_in()
        self.browser.wait_for(ODD_SLAVE, ".plaque")
        self.pool.stop("master")
        self.browser.wait_for("The master does not answer", ".alert")
        self.assertIn(ODD_SLAVE, self.browser.text(".plaque"))
        self.pool.start_master()
        self.browser.wait_for("Live", ".who")
        self.assertEqual(self.browser.text(".alert"), "")

    def test_large_binary_and_coloured_logs_are_readable(self) -> None:
        browser = self.browser
        script = r"seq 300000; printf '1%%\r\033[31m99%%\033[0m\a\n'; head -c 99 /dev/zero >&2"
        job = self.pool.complete("sh", "-c", script)
        self.log_in()
        browser.go(f"jobs/{job}")
        browser.wait_for("\n300000\n99%\N{SYMBOL FOR BELL}\n", ".log")
        self.assertLessEqual(len(browser.text(".log")), 65536)
        browser.click("Start")
        browser.wait_for("1\n2\n3\n", ".log")
        first_page = browser.text(".log")
        browser.click("Later")
        browser.wait_for("\n20000\n", ".log")
        self.assertIn("\n".join(map(str, range(1, 20000))), first_page + browser.text(".log"))
        browser.click("errors")
        browser.wait_for("00000060  00 00 00 ", ".log")

    def test_a_tuned_job_shows_its_time_decisions_and_placement(self) -> None:
        browser = self.browser
        job = self.pool.submit("-n", "3", JACOBI, "--size", "64", "--iterations", "100000000")
        wait_until(lambda: len(self.pool.listing("tune", job)["ranks"]) == 3, "all ranks report")
        self.pool.output("tune", job, "rows=40,12,12")
        wait_until(
            lambda: "40,12,12" in str(self.pool.listing("tune", job)["decisions"]), "it is pinned"
        )
        self.pool.output("cancel", job)
        self.pool.deskgrid("wait", job)
        decisions = self.pool.listing("tune", job)["decisions"]
        self.log_in()
        browser.go(f"jobs/{job}")
        browser.wait_for("40,12,12", ".decision")
        browser.wait_for("rank", ".heat .ranks")
        self.assertEqual(browser.count(".track path"), 3)
        self.assertEqual(browser.count(".decision"), len(decisions))
        self.assertEqual(browser.count(".pin.ma"), sum(d["level"] == "ma" for d in decisions))
        self.assertEqual(browser.count(".heat .ranks"), 2)

    def test_many_slaves_fit_a_phone_in_the_dark(self) -> None:
        browser = self.browser
        crowd = self.pool.start(BUILD / "bench/stand-ins", "130")
        assert crowd.stdin
        print(self.pool.invite("slave", "--uses", "130"), file=crowd.stdin, flush=True)
        read_lines(crowd, 1)
        self.log_in()
        browser.wait_for("132 of 132", ".tile")
        light = browser.run("return getComputedStyle(document.body).backgroundColor")
        browser.emulate(360, "dark")
        self.assertNotEqual(
            browser.run("return getComputedStyle(document.body).backgroundColor"), light
        )
        for place, text in ("", "All jobs"), ("slaves", "1–100 of 132"), ("network", "arrow keys"):
            browser.go(place)
            browser.wait_for(text)
            self.assertLessEqual(browser.run("return document.documentElement.scrollWidth"), 360)
        browser.run("document.querySelector('.heat-picture').focus()")
        browser.press(ARROW_RIGHT)
        browser.wait_for(" → ", ".reading")


if __name__ == "__main__":
    unittest.main()
