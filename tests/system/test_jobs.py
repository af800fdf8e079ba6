"""Submitted jobs, from the user's side: submit, wait, logs, fetch and the listings."""

import fcntl
import os
import pty
import unittest
from pathlib import Path

from harness import BIN, RANK, SharedPoolCase, finish, read_lines


def files_in(folder: Path) -> dict[str, str]:
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def unblock_streams() -> None:
    """As a parent may that shares them. With so small a pipe, each write fills it."""
    for fd in 0, 1:
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 4096)
        os.set_blocking(fd, False)


class Jobs(SharedPoolCase):
    def test_an_array_gives_its_logs_in_order_and_its_files_by_task(self) -> None:
        for task in (2, 10):
            self.pool.write(f"in/{task}", f"part {task}\n")
        script = "cat in/*; echo err{task} >&2; mkdir out; echo {task} >out/f; : >out/empty"
        options = ("--array", "10,2", "--input", "in/{task}", "--output", "out")
        job = self.pool.complete(*options, "sh", "-c", script)
        self.assertEqual(self.pool.output("logs", job), "part 2\npart 10\n")
        self.assertEqual(self.pool.output("logs", job, "--task", "2", "--stderr"), "err2\n")
        self.pool.output("fetch", job, "--to", "a/b")
        self.pool.output("fetch", job, "--to", "one", "--task", "2")
        second = {"2/out/f": "2\n", "2/out/empty": ""}
        self.assertEqual(files_in(self.pool.work / "one"), second)
        both = second | {"10/out/f": "10\n", "10/out/empty": ""}
        self.assertEqual(files_in(self.pool.work / "a/b"), both)
        self.assertEqual(sorted(os.listdir(self.pool.work / "a/b")), ["10", "2"])
        self.assertEqual([task["task"] for task in self.pool.listing("tasks", job)], [2, 10])
        self.assertEqual(self.pool.listing("status", job)["tasks"]["done"], 2)

    def test_logs_of_any_bytes_come_whole_across_pages(self) -> None:
        job = self.pool.complete("--array", "1-2", "sh", "-c", r"seq 400000; printf '\0\377'")
        expected = "".join(f"{number}\n" for number in range(1, 400001)) + "\0\udcff"
        self.assertTrue(self.pool.output("logs", job) == 2 * expected)

    def test_streams_that_do_not_block_lose_nothing(self) -> None:
        job = self.pool.complete("seq", "100000")
        request = f'<logs job="{job}"/>'.ljust(100_000)
        for words, stdin in (("logs", job), ""), (("xml",), request):
            process = self.pool.start(BIN / "deskgrid", *words, preexec_fn=unblock_streams)
            result = finish(process, stdin)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertIn("99999\n100000\n", result.stdout)

    def test_a_task_for_each_line(self) -> None:
        self.pool.write("lines", "\ufeffecho 'a  b'\r\n\r\necho $DESKGRID_TASK {task}")
        job = self.pool.complete("--lines", "lines", "--array", "1")
        self.assertEqual(self.pool.output("logs", job), "a  b\n")
        for words, form in [(["echo", "<{line}>"], "<{}>\n"), (["echo"], "{}\n")]:
            job = self.pool.complete("--lines", "lines", "--array", "%1", *words)
            lines = ["echo 'a  b'", "echo $DESKGRID_TASK {task}"]
            self.assertEqual(self.pool.output("logs", job), "".join(map(form.format, lines)))

    def test_lines_can_name_each_tasks_input(self) -> None:
        for name, text in [("a b", "one\n"), ("c", "two\n"), ("names", "c\na b\n")]:
            self.pool.write(name, text)
        job = self.pool.complete("--lines", "names", "--input", "{line}", "sh", "-c", "cat *")
        self.assertEqual(self.pool.output("logs", job), "two\none\n")

    def test_doubled_braces_are_no_place_for_the_line(self) -> None:
        self.pool.write("{line}", "one\n")
        self.pool.write("names", "two\n")
        script = 'cat "$0"; echo "$1"'
        job = self.pool.complete("--lines", "names", "--input", "{{line}}", "sh", "-c", script, "{{line}}")
        self.assertEqual(self.pool.output("logs", job), "one\ntwo\n")

    def test_failures_are_told_by_cause_and_can_be_retried(self) -> None:
        script = "echo $DESKGRID_ATTEMPT; test $DESKGRID_ATTEMPT = 3 || exit $(({task} % 2 * 3))"
        job = self.pool.submit("--array", "1-5", "--retries", "1", "sh", "-c", script)
        result = self.pool.deskgrid("wait", job)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, r"task 1 and 2 more.* status 3\n.*tasks are 1, 3, 5\n")
        self.assertRegex(self.pool.output("status", job), r"\n +3 +1  exited with status 3\n")
        failed = self.pool.listing("tasks", job, "--failed")
        self.assertEqual([task["task"] for task in failed], [1, 3, 5])
        self.assert_one_line(self.pool.deskgrid("retry", job), 0, "3 tasks")
        self.pool.output("wait", job)
        self.assertEqual(self.pool.output("logs", job).split(), list("31313"))

    def test_a_running_job_can_be_followed_waited_for_and_cancelled(self) -> None:
        job = self.pool.submit("sh", "-c", "echo up; exec sleep 600")
        after = self.pool.submit("--after", job, "true")
        follower = self.pool.start(BIN / "deskgrid", "logs", job, "--follow")
        self.assertEqual(read_lines(follower, 1), "up\n")
        self.assertIn(f"job {job}", self.pool.output("why", after))
        self.assert_one_line(self.pool.deskgrid("wait", job, "--timeout=10ms"), 1, "still running")

        screen, terminal = pty.openpty()
        words = ("env", "TERM=xterm", BIN / "deskgrid", "wait", job)
        waiter = self.pool.start(*words, stderr=terminal)
        os.close(terminal)
        self.addCleanup(os.close, screen)
        self.assertIn(b"] 0/1, 1 running", os.read(screen, 4096))
        self.pool.output("cancel", after, job)
        self.assertEqual((finish(waiter).returncode, finish(follower).returncode), (1, 0))
        self.assert_one_line(self.pool.deskgrid("wait", job), 1, "was cancelled")
        self.pool.output("remove", job)
        self.assert_one_line(self.pool.deskgrid("status", job), 1, f"no job {job}")

    def test_fetch_follows_no_link_and_loses_nothing(self) -> None:
        script = "mkdir d; echo new >d/f; echo new >f"
        job = self.pool.complete("--array", "1-3", "--output", ".", "sh", "-c", script)
        outside = self.pool.write("outside/f", "mine").parent
        to = self.pool.work / "to"
        self.pool.write("to/3/d", "a file")
        self.pool.write("to/3/f/inner", "in a folder")
        (to / "2").mkdir()
        for link in ("1", "2/d", f".deskgrid-fetch-{job}"):
            (to / link).symlink_to(outside)
        (to / "2/f").symlink_to(outside / "f")
        result = self.pool.deskgrid("fetch", job, "--to", to)
        self.assertEqual((result.returncode, result.stderr.count("in the way")), (0, 6), result)
        self.assertEqual(files_in(outside), {"f": "mine"})
        kept = {"2/f.~1~": "mine", "3/d.~1~": "a file", "3/f.~1~/inner": "in a folder"}
        new = {f"{task}/{name}": "new\n" for task in "123" for name in ("f", "d/f")}
        self.assertEqual(files_in(to), new | kept)

    def test_fetch_heeds_the_umask(self) -> None:
        job = self.pool.complete("--output", "*", "sh", "-c", "touch plain tool; chmod +x tool")
        finish(self.pool.start(BIN / "deskgrid", "fetch", job, umask=0o027))
        modes = [(self.pool.work / "0" / name).stat().st_mode & 0o777 for name in ("plain", "tool")]
        self.assertEqual(modes, [0o640, 0o750])

    def test_an_mpi_job_can_be_submitted(self) -> None:
        options = ("-n", "3", "--input", RANK, "--output", "f")
        job = self.pool.complete(*options, "sh", "-c", "./rank && echo {task} >f")
        self.pool.output("fetch", job)
        self.assertEqual(files_in(self.pool.work), {f"{n}/f": f"{n}\n" for n in range(3)})
        self.assertRegex(self.pool.output("logs", job), r"(?s)rank 0 .*rank 1 .*rank 2 ")

    def test_a_job_that_fits_no_slave_gets_a_warning_at_once(self) -> None:
        result = self.pool.deskgrid("submit", "--array", "1-1000000", "--label", "rare", "true")
        self.assert_one_line(result, 0, "warning: .*rare")
        job = str(int(result.stdout))
        self.assertIn("rare", "".join(self.pool.listing("why", job)))
        self.pool.output("cancel", job)

    def test_run_fails_if_its_input_cannot_be_read(self) -> None:
        for path, flags, status in ("/", os.O_RDONLY, 1), (os.devnull, os.O_WRONLY, 0):
            stdin = os.open(path, flags)
            self.addCleanup(os.close, stdin)
            result = finish(self.pool.start(BIN / "deskgrid", "run", "cat", stdin=stdin))
            self.assertEqual(result.returncode, status, result)
            self.assertEqual("standard input: Is a directory" in result.stderr, status == 1, result)

    def test_a_refusal_has_one_status_wherever_its_job_stands(self) -> None:
        self.pool.output("run", "true")
        refused, job = str(self.pool.last_job()["id"]), self.pool.complete("true")
        orders = [[refused], [refused, job], [job, refused]]
        statuses = {self.pool.deskgrid("retry", *jobs).returncode for jobs in orders}
        self.assertEqual(statuses, {2})

    def test_submit_names_a_job_whose_number_it_cannot_print(self) -> None:
        with open("/dev/full", "w") as full:
            result = finish(self.pool.start(BIN / "deskgrid", "submit", "true", stdout=full))
        self.assert_one_line(result, 1, rf"queued as number {self.pool.last_job()['id']}: .*No space")

    def test_usage_is_counted(self) -> None:
        home = self.pool.add_user("counted")
        self.pool.complete("--array", "1-7", "true", home=home)
        self.assertEqual(sum(row["tasks"] for row in self.pool.listing("usage", home=home)), 7)
        self.assertIn("CPU HOURS", self.pool.output("usage"))

    def test_slips_are_answered_with_the_remedy(self) -> None:
        for words, pattern in [
            ("sumbit true", "did you mean 'submit'"),
            ("submit --mem 1G true", "did you mean --memory"),
            ("submit --memory 512 true", "add a unit"),
            ("submit -n 2 --array 1-2 true", "cannot also be an array"),
            ("submit --lines /dev/null", "no line"),
            ("submit", "give a PROGRAM"),
            ("run --array 1-2 true", "deskgrid submit"),
            ("logs seven", "not a job's number"),
            ("remove", "--ended"),
        ]:
            self.assert_one_line(self.pool.deskgrid(*words.split()), 2, pattern)

    def test_run_can_start_again_with_all_of_its_input(self) -> None:
        words = ("run", "--retries", "1", "sh", "-c", "cat; test $DESKGRID_ATTEMPT = 2")
        with self.pool.write("text", "all\n").open() as text:
            result = finish(self.pool.start(BIN / "deskgrid", *words, stdin=text))
        self.assert_one_line(result, 0, "starts again: .*status 1")
        self.assertEqual(result.stdout, "all\nall\n")

        pool = self.new_pool("x", "y", slots=1)
        script = "echo $DESKGRID_SLAVE; test $DESKGRID_ATTEMPT = 2 || exec sleep 600"
        run = pool.start_run("--restart", "sh", "-c", script)
        pool.stop(read_lines(run, 1).strip())
        self.assert_one_line(finish(run), 0, "starts again")

    def test_wait_and_run_outlive_the_master(self) -> None:
        pool = self.new_pool("x", slots=2)
        job = pool.submit("sleep", "600")
        waiter = pool.start(BIN / "deskgrid", "wait", job)
        run = pool.start_run("cat")
        assert run.stdin
        print("before", file=run.stdin, flush=True)
        self.assertEqual(read_lines(run, 1), "before\n")
        pool.kill("master")
        print("during", file=run.stdin, flush=True)
        pool.start_master()
        pool.output("cancel", job)
        result = finish(run, "after\n")
        self.assertEqual((result.returncode, result.stdout), (0, "during\nafter\n"), result)
        self.assertIn("was cancelled", finish(waiter).stderr)


if __name__ == "__main__":
    unittest.main()
