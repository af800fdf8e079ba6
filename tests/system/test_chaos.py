"""Each task gets exactly one result, whatever happens to the master and the slaves.

DESKGRID_CHAOS="TASKS KILLS SEED" makes the run with random kills longer, or another."""

import os
import random
import signal
import socket
import time
import unittest
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness import BIN, PATIENCE_S, Case, Pool, Word, finish, pids_in, suspend, wait_until

TASKS, KILLS, SEED = map(int, os.environ.get("DESKGRID_CHAOS", "200 8 1").split())
SLAVES = ("a", "b", "c")


def submit(pool: Pool, tasks: int, *words: Word) -> str:
    return pool.output("submit", "--array", f"1-{tasks}", *words).strip()


def counts(pool: Pool, job: str) -> Any:
    return pool.listing("status", job)["tasks"]


def numbers(tasks: int) -> list[str]:
    return [str(task) for task in range(1, tasks + 1)]


class Gate:
    """A server that sees every start of a task, and lets each end when it is told to."""

    def __init__(self, case: unittest.TestCase) -> None:
        self.server = socket.create_server(("127.0.0.1", 0))
        self.server.settimeout(PATIENCE_S)
        self.starts: list[str] = []
        self.waiting: list[socket.socket] = []
        self.command = ("bash", "-c", f"""exec 3<>/dev/tcp/127.0.0.1/{self.server.getsockname()[1]}
            echo {{task}} >&3; read -r <&3; echo {{task}} $DESKGRID_ATTEMPT""")
        case.addCleanup(self.server.close)
        case.addCleanup(self.release)

    def admit(self, count: int) -> None:
        for _ in range(count):
            self.waiting.append(self.server.accept()[0])
            self.starts.append(self.waiting[-1].recv(20).decode().strip())

    def release(self) -> None:
        while self.waiting:
            self.waiting.pop().close()

    def let_through(self, total: int) -> None:
        self.release()
        while len(self.starts) < total:
            self.admit(1)
            self.release()


class Kills(Case):
    def restart(self, pool: Pool, name: str, chance: random.Random) -> None:
        """Sometimes it is killed once more while it starts."""
        options: list[Word] = [BIN / "deskgrid-master"]
        if name != "master":
            options = [BIN / "deskgrid-slave", "--dedicated", "--name", name, "--slots", "2"]
        pool.kill(name)
        if chance.random() < 0.25:
            pool.start_daemon(name, *options)
            time.sleep(chance.uniform(0, 0.02))
            pool.kill(name)
        pool.start_daemon(name, *options)

    def assert_each_result_once(self, pool: Pool, job: str) -> None:
        pool.output("wait", job)
        self.assertEqual(counts(pool, job), {"total": TASKS, "done": TASKS, "queued": 0,
                                             "running": 0, "failed": 0, "cancelled": 0})
        results = [line.split() for line in pool.output("logs", job).splitlines()]
        self.assertEqual([result[0] for result in results], numbers(TASKS))
        pool.output("fetch", job, "--to", job)
        files = {path.parent.name: path.read_text().split() for path in pool.work.glob(f"{job}/*/*")}
        self.assertEqual(files, {result[0]: result for result in results[49::50]})

    def test_random_kills_lose_nothing_and_count_nothing_twice(self) -> None:
        """A result names its process, so that a log and a file of different runs would show."""
        script = """result="{task} $DESKGRID_ATTEMPT $$"; echo $result; sleep 0.01
                    [ $(({task} % 50)) != 0 ] || echo $result >out"""
        chance = random.Random(SEED)
        pool = self.new_pool(*SLAVES)
        jobs = [submit(pool, TASKS, "--output", "out", "sh", "-c", script)]
        done = 0
        for moment in sorted(chance.randrange(TASKS * 9 // 10) for _ in range(KILLS)):
            def has_come() -> bool:
                nonlocal done
                before, done = done, counts(pool, jobs[0])["done"]
                self.assertGreaterEqual(done, before, "results that were shown have been lost")
                return done >= moment

            wait_until(has_come, f"{moment} tasks are done")
            if counts(pool, jobs[-1])["done"] == TASKS:  # a kill must meet work
                jobs.append(submit(pool, TASKS, "--output", "out", "sh", "-c", script))
            self.restart(pool, "master" if chance.random() < 0.4 else chance.choice(SLAVES), chance)
        for job in jobs:
            self.assert_each_result_once(pool, job)

    def test_a_kill_of_the_master_reruns_nothing_and_reuses_no_id(self) -> None:
        pool, gate = self.new_pool("a", "b", slots=1), Gate(self)
        ids = [submit(pool, 8, *gate.command)]
        for ends_meanwhile in True, False, True:
            gate.admit(2 - len(gate.waiting))
            ids.append(pool.output("submit", "--after", ids[0], "true").strip())
            pool.kill("master")
            if ends_meanwhile:
                gate.release()
            pool.start_master()
        gate.let_through(8)
        for job in ids:
            pool.output("wait", job)
        self.assertEqual(sorted(gate.starts), numbers(8))
        self.assertEqual(pool.output("logs", ids[0]), "".join(f"{n} 1\n" for n in numbers(8)))

        pool.output("remove", ids[-1])
        pool.kill("master")
        pool.start_master()
        ids.append(submit(pool, 1, "true"))
        self.assertEqual(list(map(int, ids)), sorted(set(map(int, ids))))


class FullDisk(Case):
    def start_on_small_disk(self, pool: Pool, name: str, *words: Word) -> Path:
        """Returns the path of a file with which to fill that disk."""
        state = pool.root / name
        size = (26 << 20) + 3 * (BIN / "deskgrid-slave").stat().st_size  # which copies itself
        unshare = ("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec",
                   f'cd "$0"; mount -t tmpfs -o size={size},mode=700 none "$0"; cp -a . "$0"; exec "$@"')
        state.mkdir(exist_ok=True)
        if pool.call(*unshare, state, "true").returncode != 0:
            self.skipTest("this system gives users no mount namespaces")
        pool.start_daemon(name, *unshare, state, *words)
        return Path(f"/proc/{pool.daemons[name].pid}/root{state}/ballast")

    def move_master_to_small_disk(self, pool: Pool) -> Path:
        pool.stop("master")
        ballast = self.start_on_small_disk(pool, "master", BIN / "deskgrid-master")
        wait_until(lambda: "listening" in pool.log("master"), "the master listens")
        return ballast

    @staticmethod
    def fill(ballast: Path) -> None:
        with suppress(OSError), ballast.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))

    def test_a_master_refuses_new_work_and_damages_nothing(self) -> None:
        pool, gate = self.new_pool("a"), Gate(self)
        ballast = self.move_master_to_small_disk(pool)
        old = submit(pool, 3, "echo", "{task}")
        pool.output("wait", old)
        running = submit(pool, 4, *gate.command)
        gate.admit(2)

        accepted = []
        for _ in range(1000):  # the database may have room to spare
            self.fill(ballast)
            result = pool.deskgrid("submit", "true", "x" * 50_000)
            if result.returncode != 0:
                break
            accepted.append(result.stdout.strip())
        self.assert_one_line(result, 1, "disk.*(full|no room)|No space")
        gate.release()
        self.assertEqual(pool.output("logs", old).split(), numbers(3))

        ballast.unlink()
        gate.let_through(4)
        accepted.append(submit(pool, 1, "true"))
        for job in running, *accepted:
            pool.output("wait", job)
        self.assertEqual(pool.output("logs", running), "".join(f"{n} 1\n" for n in numbers(4)))
        self.assertEqual({str(job["id"]) for job in pool.listing("jobs")}, {old, running, *accepted})

    def test_a_job_that_has_filled_the_disk_can_be_cancelled_and_removed(self) -> None:
        pool = self.new_pool("a")
        self.move_master_to_small_disk(pool)
        flood = submit(pool, 4, "yes")
        wait_until(lambda: "disk is full" in pool.output("why", flood), "the disk is full")
        pool.output("cancel", flood)
        self.assert_one_line(pool.deskgrid("wait", flood), 1, "was cancelled")
        pool.output("remove", flood)
        # The space comes free bit by bit, so only the submission that succeeds can be relied on.
        command = ("submit", "head", "-c", "9000000", "/dev/zero")
        wait_until(lambda: pool.deskgrid(*command).returncode == 0, "there is room")
        job = str(pool.listing("jobs")[-1]["id"])
        pool.output("wait", job)
        self.assertEqual(len(pool.output("logs", job)), 9_000_000)

    def test_a_master_that_starts_on_a_full_disk_waits_for_room(self) -> None:
        pool = self.new_pool()
        pool.stop("master")
        script = 'rm "$2/reserve"; cat /dev/zero >"$2/ballast"; exec "$0" "$@"'
        ballast = self.start_on_small_disk(pool, "master", "sh", "-c", script,
                                           BIN / "deskgrid-master")
        wait_until(lambda: "waiting for that" in pool.log("master"), "the master waits")
        ballast.unlink()
        wait_until(lambda: "listening" in pool.log("master"), "the master listens")
        submit(pool, 1, "true")

    def test_a_task_whose_log_was_dropped_is_not_done(self) -> None:
        """Its slave is stopped, so that the result comes after the job is cancelled."""
        pool, gate = self.new_pool("a"), Gate(self)
        ballast = self.move_master_to_small_disk(pool)
        job = submit(pool, 1, "bash", "-c", f"echo pid $$; {gate.command[2]}")
        gate.admit(1)
        wait_until(lambda: pool.output("logs", job), "the task has named its process")
        pids = pids_in(pool.output("logs", job))
        self.fill(ballast)
        suspend(pool.daemons["a"].pid)
        gate.release()
        wait_until(lambda: not Path(f"/proc/{pids[0]}").exists(), "the keeper has seen it end")
        pool.output("cancel", job)
        pool.daemons["a"].send_signal(signal.SIGCONT)
        pool.deskgrid("wait", job)
        ballast.unlink()
        self.assertEqual(counts(pool, job)["cancelled"], 1)
        pool.output("retry", job)
        gate.let_through(2)
        pool.output("wait", job)
        self.assertRegex(pool.output("logs", job), r"^pid \d+\n1 2\n$")

    def test_the_outputs_of_a_run_wait_for_room_at_the_master(self) -> None:
        pool, gate = self.new_pool("a"), Gate(self)
        ballast = self.move_master_to_small_disk(pool)
        run = pool.start_run("--output", "out", "bash", "-c",
                             f"{gate.command[2]}; head -c 9000000 /dev/zero >out")
        gate.admit(1)
        self.fill(ballast)
        gate.release()
        assert run.stderr
        self.assertIn("waiting for room", next(line for line in run.stderr if "slot" not in line))
        ballast.unlink()
        self.assertEqual(finish(run).returncode, 0)
        self.assertEqual((pool.work / "out").stat().st_size, 9_000_000)

    def start_small_slave(self, pool: Pool) -> Path:
        options = ("--dedicated", "--name", "small", "--slots", "1", "--join", pool.invite("slave"))
        ballast = self.start_on_small_disk(pool, "small", BIN / "deskgrid-slave", *options)
        pool.wait_for({"small": "idle"})
        return ballast

    def test_a_cache_gives_way_to_new_files(self) -> None:
        pool = self.new_pool()
        self.start_small_slave(pool)
        for filling in range(12):
            (pool.work / "in").write_bytes(bytes([filling]) * 4_000_000)
            self.assertEqual(pool.output("run", "--input", "in", "wc", "-c", "in"), "4000000 in\n")

    def test_a_slave_costs_the_tasks_no_retry(self) -> None:
        pool, gate = self.new_pool(), Gate(self)
        ballast = self.start_small_slave(pool)
        script = f"""[ $DESKGRID_SLAVE = roomy ] || {{ {gate.command[2]}; }} >/dev/null
                     head -c 300000 /dev/zero >out && echo {{task}}"""
        job = submit(pool, 4, "bash", "-c", script)
        gate.admit(1)
        self.fill(ballast)
        gate.release()
        gate.server.close()
        pool.start_slave("roomy", "--join", pool.invite("slave"))
        pool.output("wait", job)
        self.assertEqual(pool.output("logs", job).split(), numbers(4))


if __name__ == "__main__":
    unittest.main()
