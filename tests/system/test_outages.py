"""Parts of the pool that vanish. These wait for real time-outs, so they all run at once."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import (BIN, RANK, Case, Pool, finish, pids_in, read_lines, suspend, wait_until,
                     wait_until_dead)

PRIVATE_NETWORK = """ip link set lo up; ip link add one type veth peer name two
                     ip address add 192.0.2.1/24 dev one
                     ip link set one up; ip link set two up; """


class Outages(Case):
    def test_a_silent_slave_fails_its_job_and_may_come_back(self) -> None:
        pool = self.new_pool("a", "b", slots=1)
        run = pool.start_run("-n", "2", RANK, "hang")
        pids = pids_in(read_lines(run, 3))
        suspend(pool.daemons["b"].pid)
        try:
            result = finish(run)
            pool.wait_for({"a": "idle", "b": "lost"})
        finally:
            pool.daemons["b"].send_signal(signal.SIGCONT)
        self.assert_one_line(result, 1, r"rank \d on slave b was lost: the slave has stopped answ")
        wait_until_dead(pids)
        pool.wait_for({"b": "idle"})
        pool.output("run", "-n", "2", RANK)

    def test_slaves_users_and_a_running_job_outlive_a_killed_master(self) -> None:
        pool = self.new_pool("a", "b", slots=1)
        user, token = pool.add_user("ann"), pool.invite("slave")
        run = pool.start_run("-n", "2", "sh", "-c", "echo $DESKGRID_ATTEMPT; cat")
        assert run.stdin
        run.stdin.write("before\n")
        run.stdin.flush()
        self.assertEqual(sorted(read_lines(run, 3).split()), ["1", "1", "before"])
        pool.kill("master")
        run.stdin.write("meanwhile\n")
        run.stdin.flush()
        pool.start_master()
        result = finish(run, "after\n")
        self.assertEqual((result.returncode, result.stdout), (0, "meanwhile\nafter\n"), result)
        pool.output("run", "-n", "2", RANK, home=user)
        jobs = [(job["id"], job["state"]) for job in pool.listing("jobs")]
        self.assertEqual(jobs, [(1, "done"), (2, "done")])
        pool.start_slave("c", "--join", token)
        pool.wait_for({"c": "idle"})

    def test_a_run_loses_no_output_to_a_master_that_wakes_before_it_is_back(self) -> None:
        self.end_a_job_behind_the_back_of_its_run(then_kill_master=False)

    def test_a_run_loses_no_output_to_a_master_that_dies_before_it_is_back(self) -> None:
        self.end_a_job_behind_the_back_of_its_run(then_kill_master=True)

    def end_a_job_behind_the_back_of_its_run(self, then_kill_master: bool) -> None:
        pool = self.new_pool("a")
        script = "trap 'seq 3; exit 0' USR1; echo pid $$; sleep 600 & wait"
        run = pool.start_run("--restart", "sh", "-c", script)
        pid, = pids_in(read_lines(run, 1))
        suspend(pool.daemons["master"].pid)
        try:
            os.kill(pid, signal.SIGUSR1)
            assert run.stderr
            next(line for line in run.stderr if "trying again" in line)
            suspend(run.pid)
        finally:
            pool.daemons["master"].send_signal(signal.SIGCONT)
        wait_until(lambda: pool.listing("status", "1")["ranks"][0]["state"] == "done", "the rank has ended")
        if then_kill_master:
            pool.kill("master")
            pool.start_master()
        run.send_signal(signal.SIGCONT)
        result = finish(run)
        self.assertEqual((result.returncode, result.stdout), (0, "1\n2\n3\n"), result)

    def test_a_stopped_keeper_does_not_keep_its_job_or_its_slots(self) -> None:
        pool = self.new_pool("a", "b", slots=1)
        script = "test {task} = 0 && { cat; exit 7; }; echo pid $PPID pid $$; exec sleep 600"
        run = pool.start_run("-n", "2", "sh", "-c", script)
        pids = pids_in(read_lines(run, 1))
        suspend(pids[0])
        self.assert_one_line(finish(run), 7, "rank 0 on slave . exited with status 7")
        wait_until_dead(pids)
        pool.wait_for({"a": "idle", "b": "idle"})

    def test_wrapped_ranks_end_when_slave_and_keeper_are_killed(self) -> None:
        pool = self.new_pool("a")
        run = pool.start_run("-n", "2", "--input", RANK, "sh", "-c",
                             "echo keeper $PPID; ./rank hang; :")
        lines = read_lines(run, 5)
        keeper = int(lines.split()[1])
        suspend(keeper)
        pool.kill("a")
        os.kill(keeper, signal.SIGKILL)
        wait_until_dead(pids_in(lines))

    def test_a_queued_job_waits_for_a_slave_that_restarts(self) -> None:
        pool = self.new_pool("a", slots=1)
        read_lines(pool.start_run("sh", "-c", "echo; exec sleep 600"), 1)
        queued = pool.start_run("true")
        wait_until(lambda: len(pool.listing("jobs")) == 2, "it is queued")
        pool.stop("a")
        pool.wait_for({"a": "lost"})
        pool.start_slave("a")
        self.assertEqual(finish(queued).returncode, 0)

    def test_a_handled_ctrl_c_loses_no_output_to_a_slow_reader(self) -> None:
        script = "trap 'exec seq 100000' INT; echo; while :; do sleep 0.02; done"
        run = self.new_pool("a").start_run("sh", "-c", script)
        read_lines(run, 1)
        run.send_signal(signal.SIGINT)
        time.sleep(1.5)  # the reader's pause
        result = finish(run)
        self.assertEqual((result.returncode, result.stdout.count("\n")), (0, 100000))

    def test_dropped_output_is_owned_up_to(self) -> None:
        run = self.new_pool("a").start_run("sh", "-c", "trap 'seq 100000' TERM; echo; sleep 600")
        read_lines(run, 1)
        run.terminate()
        run.wait()
        self.assertEqual((run.returncode, "was dropped" in finish(run).stderr), (143, True))

    def test_an_unreachable_master(self) -> None:
        pool = self.new_pool("a")
        slave_token, user_token = pool.invite("slave"), pool.invite("user", "ann")
        pool.stop("master")
        attempts = [
            pool.start(BIN / "deskgrid", "slaves"),
            pool.start(BIN / "deskgrid", "login", user_token, home=pool.work),
            pool.start_run("true"),
        ]
        slave = finish(pool.start(BIN / "deskgrid-slave", "--state", "new", "--join", slave_token))
        self.assertEqual(slave.returncode, 1)
        self.assertIn("cannot reach the master at 127.0.0.1", slave.stderr.splitlines()[-1])
        for attempt in attempts:
            self.assert_one_line(finish(attempt), 1, "cannot reach the master at 127.0.0.1")
        pool.start_master()
        pool.wait_for({"a": "idle"})

    def test_a_slave_reports_a_new_address(self) -> None:
        unshare = ["unshare", "--user", "--map-root-user", "--net", "sh", "-ec"]
        if subprocess.run([*unshare, PRIVATE_NETWORK], capture_output=True).returncode != 0:
            self.skipTest("this system gives users no network namespaces")
        subprocess.run([*unshare, PRIVATE_NETWORK + '"$0" -B "$1" move', sys.executable, __file__],
                       check=True)


def move_slave() -> None:
    """Runs in a network of its own."""
    with contextlib.closing(Pool("a", address="192.0.2.1")) as pool:
        subprocess.run("ip address add 192.0.2.77/24 dev two".split(), check=True)
        wait_until(lambda: "192.0.2.77" in pool.listing("slaves")[0]["addresses"], "it has moved")


def passes(name: str) -> bool:
    return unittest.TextTestRunner().run(Outages(name)).wasSuccessful()


if sys.argv[1:] == ["move"]:
    move_slave()
elif __name__ == "__main__":
    with ThreadPoolExecutor() as threads:
        sys.exit(not all(threads.map(passes, unittest.TestLoader().getTestCaseNames(Outages))))
