"""Parts of the pool that vanish. These wait for real time-outs, so they all run at once."""

import contextlib
import signal
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import BIN, RANK, Case, Pool, finish, pids_in, read_lines, wait_until, wait_until_dead

PRIVATE_NETWORK = """ip link set lo up; ip link add one type veth peer name two
                     ip address add 192.0.2.1/24 dev one
                     ip link set one up; ip link set two up; """


class Outages(Case):
    def test_a_silent_slave_fails_its_job_and_may_come_back(self) -> None:
        pool = self.new_pool("a", "b", slots=1)
        run = pool.start_run("-n", "2", RANK, "hang")
        pids = pids_in(read_lines(run, 3))
        pool.daemons["b"].send_signal(signal.SIGSTOP)
        try:
            result = finish(run)
            pool.wait_for({"a": "idle", "b": "lost"})
        finally:
            pool.daemons["b"].send_signal(signal.SIGCONT)
        self.assert_one_line(result, 1, r"rank \d on slave b was lost: the slave has stopped answ")
        wait_until_dead(pids)
        pool.wait_for({"b": "idle"})
        pool.output("run", "-n", "2", RANK)

    def test_slaves_and_users_outlive_a_killed_master(self) -> None:
        pool = self.new_pool("a", "b", slots=1)
        user, token = pool.add_user("ann"), pool.invite("slave")
        run = pool.start_run("-n", "2", RANK, "hang")
        pids = pids_in(read_lines(run, 3))
        pool.kill("master")
        pool.start_master()
        pool.output("run", "-n", "2", RANK, home=user)
        self.assert_one_line(finish(run), 1, "the master at 127.0.0.1:.* has")
        wait_until_dead(pids)
        jobs = [(job["id"], job["state"]) for job in pool.listing("jobs")]
        self.assertEqual(jobs, [(1, "failed"), (2, "done")])
        pool.start_slave("c", "--join", token)
        pool.wait_for({"c": "idle"})

    def test_an_unreachable_master(self) -> None:
        pool = self.new_pool("a")
        slave_token, user_token = pool.invite("slave"), pool.invite("user", "ann")
        pool.stop("master")
        attempts = [
            pool.start(BIN / "deskgrid", "slaves"),
            pool.start(BIN / "deskgrid", "login", user_token, home=pool.work),
            pool.start(BIN / "deskgrid-slave", "--state", "new", "--join", slave_token),
            pool.start_run("true"),
        ]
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
