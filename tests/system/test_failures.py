"""Jobs that fail or are stopped: one clear line, the right status, and no process left behind."""

import os
import resource
import signal
import unittest
from pathlib import Path

from harness import (BIN, RANK, SharedPoolCase, finish, is_alive, pids_in, read_lines,
                     wait_until_dead)

# A rank with a daemon that has left its session, lost its parent, and ignores polite signals.
DAEMON = """(setsid sh -c 'trap "" TERM INT HUP; echo pid $$; exec sleep 600' &) | head -n 1
            echo pid $$; """


def frame_of(message: bytes) -> bytes:
    return len(message).to_bytes(4, "little") + message


class Failures(SharedPoolCase):
    def check_last_rank(self, how: str, status: int, cause: str) -> None:
        result = self.pool.deskgrid("run", "-n", "4", RANK, how)
        job = self.pool.last_job()
        self.assert_one_line(result, status, f"rank 3 on slave {job['ranks'][3]['slave']} {cause}")
        self.assertIn("last words\n", result.stdout)
        self.assertEqual([is_alive(pid) for pid in pids_in(result.stdout)], [False] * 4)
        self.assertEqual((job["state"], job["tasks"]["failed"]), ("failed", 1))

    def test_a_crash(self) -> None:
        self.check_last_rank("crash", 139, r"was killed by signal 11 \(Segmentation fault\)")

    def test_an_early_exit(self) -> None:
        self.check_last_rank("leave", 1, "exited with status 0 without calling MPI_Finalize")

    def test_an_abort(self) -> None:
        self.check_last_rank("abort", 42, "called MPI_Abort with code 42")

    def test_a_bad_status_after_finalize(self) -> None:
        self.check_last_rank("late", 5, "exited with status 5")

    def test_a_rank_that_never_joins_the_others(self) -> None:
        result = self.pool.deskgrid("run", "-n2", "--input", RANK, "sh", "-c",
                                    "test {task} = 1 || exec ./rank")
        self.assert_one_line(result, 1, "rank 1 on slave . exited without calling MPI_Init")

    def test_ranks_that_ignore_sigterm_are_killed(self) -> None:
        run = self.pool.start_run("-n3", "sh", "-c", """trap "" TERM; echo pid $$
                                  test {task} = 0 && { cat; exit 7; }; exec sleep 600""")
        pids = pids_in(read_lines(run, 3))
        self.assert_one_line(finish(run), 7, "rank 0 on slave . exited with status 7")
        self.assertFalse(any(map(is_alive, pids)))

    def test_daemons_end_with_a_job_that_succeeds(self) -> None:
        pids = pids_in(self.pool.output("run", "-n", "2", "sh", "-c", DAEMON))
        self.assertEqual([is_alive(pid) for pid in pids], [False] * 4)

    def test_ctrl_c_is_passed_on_and_a_second_one_kills(self) -> None:
        script = "trap 'echo caught' INT; echo pid $$; while :; do sleep 1 & wait; done"
        run = self.pool.start_run("-n", "3", "sh", "-c", script)
        pids = pids_in(read_lines(run, 3))
        run.send_signal(signal.SIGINT)
        self.assertEqual(read_lines(run, 3), "caught\n" * 3)
        run.send_signal(signal.SIGINT)
        self.assert_one_line(finish(run), 130, "was cancelled")
        wait_until_dead(pids)

    def test_a_crash_after_a_handled_ctrl_c_is_a_failure(self) -> None:
        script = "trap 'kill -USR1 $$' INT; echo ready; while :; do sleep 0.02; done"
        run = self.pool.start_run("sh", "-c", script)
        read_lines(run, 1)
        run.send_signal(signal.SIGINT)
        self.assert_one_line(finish(run), 128 + signal.SIGUSR1, "failed: rank 0")

    def test_a_job_at_the_limit_of_a_message_is_refused_and_keeps_no_slot(self) -> None:
        def widen_command_line() -> None:
            resource.setrlimit(resource.RLIMIT_STACK, (64 << 20, 64 << 20))

        for count in (262_138, 262_144):
            run = self.pool.start(BIN / "deskgrid", "run", "-n6", "true", *[""] * count,
                                  preexec_fn=widen_command_line)
            self.assert_one_line(finish(run), 2, "over the limit.*arguments")
        self.pool.wait_for(dict.fromkeys("abc", "idle"))

    def test_the_job_ends_with_its_client(self) -> None:
        for number, status in [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]:
            run = self.pool.start_run("-n", "3", "sh", "-c", DAEMON + "exec sleep 600")
            pids = pids_in(read_lines(run, 6))
            run.send_signal(number)
            self.assertEqual(finish(run).returncode, status)
            wait_until_dead(pids)
            self.pool.wait_for(dict.fromkeys("abc", "idle"))
            self.assertEqual(self.pool.last_job()["state"], "cancelled")

    def test_the_job_ends_with_its_reader(self) -> None:
        run = self.pool.start_run("sh", "-c", "echo pid $$; exec yes")
        pids = pids_in(read_lines(run, 1))
        assert run.stdout
        run.stdout.close()
        self.assertEqual(run.wait(), 141)
        wait_until_dead(pids)

    def test_a_rank_may_write_only_so_much_to_its_link(self) -> None:
        for name in "init", "connections":
            message = f'<{name} version="1"/>'.encode()
            (self.pool.work / name).write_bytes(frame_of(message) * 10_000)
        self.pool.output("run", "--input", "connections", "bash", "-c",
                         "cat connections >&$DESKGRID_LINK_FD")
        for name in "init", "connections":
            result = self.pool.deskgrid("run", "--input", name, "bash", "-c",
                                        f"while cat {name}; do :; done >&$DESKGRID_LINK_FD")
            self.assert_one_line(result, 1, "rank 0 on slave . sent its slave more than 10000 mess")

    def test_a_killed_keeper_leaves_nothing_behind(self) -> None:
        run = self.pool.start_run("sh", "-c", DAEMON + "echo pid $PPID; exec sleep 600")
        pids = pids_in(read_lines(run, 3))
        self.assertEqual(Path(f"/proc/{pids[2]}/comm").read_text(), "deskgrid-keeper\n")
        os.kill(pids[2], signal.SIGKILL)
        self.assert_one_line(finish(run), 1, "rank 0 on slave . failed: the process that kept")
        wait_until_dead(pids)

    def test_a_stopped_or_killed_slave_leaves_nothing_behind(self) -> None:
        pool = self.new_pool("x")
        for end in (pool.stop, pool.kill):
            run = pool.start_run("-n", "2", "sh", "-c", DAEMON + "exec sleep 600")
            pids = pids_in(read_lines(run, 4))
            end("x")
            wait_until_dead(pids)
            pool.start_slave("x", "--slots", "2")
            self.assert_one_line(finish(run), 1, "rank 0 on slave x was lost")
            pool.wait_for({"x": "idle"})

    def test_a_missing_program(self) -> None:
        self.pool.write("plain", "")
        self.pool.write("lost", "#!/no/shell\necho\n", 0o755)
        for program, status, pattern in [
            ("./absent", 2, "absent: No such file"),
            ("./plain", 2, "not executable"),
            ("/tmp", 2, "not a file"),
            ("absent", 127, "cannot run absent: it is not on the slave's PATH"),
            ("./lost", 127, "interpreter /no/shell is missing"),
        ]:
            self.assert_one_line(self.pool.deskgrid("run", "-n", "4", program), status, pattern)

    def test_more_ranks_than_slots(self) -> None:
        self.assert_one_line(self.pool.deskgrid("run", "-n7", "true"), 1, "7 slots.*pool has 6")

    def test_wrong_usage(self) -> None:
        self.pool.write("bad.plan", "0 -> 1\n1 => 2\n")
        self.pool.write("big.plan", "0 -> 3\n")
        for words, pattern in [
            ("run -n 0 true", "from 1 to 4096"),
            ("run -n", "needs its N"),
            ("run --env A true", "NAME=VALUE"),
            ("run --transport mail true", "auto, udp or tcp"),
            ("run --placement nearest true", "cid"),
            ("run --plan bad.plan true", "bad.plan.*line 2"),
            ("run -n 2 --plan big.plan true", "big.plan"),
            ("status seven", "not a job's number"),
            ("invite user", "invite user NAME"),
        ]:
            self.assert_one_line(self.pool.deskgrid(*words.split()), 2, pattern)


if __name__ == "__main__":
    unittest.main()
