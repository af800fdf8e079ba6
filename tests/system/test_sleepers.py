"""A master, slave or client that stands still for longer than anyone's patience, and then goes on."""

import signal
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import Case, finish, suspend, wait_until
from test_chaos import Gate, counts, numbers, submit

BEYOND_PATIENCE_S = 14


class Sleepers(Case):
    def master_blames_nobody(self) -> None:
        pool, gate = self.new_pool("a", "b", slots=1), Gate(self)
        job = submit(pool, 6, *gate.command)
        gate.admit(2)
        suspend(pool.daemons["master"].pid)
        gate.waiting.pop().close()
        time.sleep(BEYOND_PATIENCE_S)
        pool.daemons["master"].send_signal(signal.SIGCONT)
        wait_until(lambda: counts(pool, job)["done"] == 1, "the result of meanwhile is in")
        gate.let_through(6)
        pool.output("wait", job)
        self.assertEqual(sorted(gate.starts), numbers(6))
        self.assertEqual(pool.output("logs", job), "".join(f"{n} 1\n" for n in numbers(6)))

    def late_result_of_a_slave_does_not_count(self) -> None:
        pool, gate = self.new_pool("sleeper", slots=1), Gate(self)
        job = submit(pool, 1, *gate.command)
        gate.admit(1)
        suspend(pool.daemons["sleeper"].pid)
        gate.release()
        pool.start_slave("other", "--slots", "1", "--join", pool.invite("slave"))
        gate.admit(1)
        pool.wait_for({"sleeper": "lost"})
        pool.daemons["sleeper"].send_signal(signal.SIGCONT)
        pool.wait_for({"sleeper": "idle"})
        gate.release()
        pool.output("wait", job)
        self.assertEqual((pool.output("logs", job), counts(pool, job)["done"]), ("1 2\n", 1))

    def run_that_may_restart_is_waited_for(self) -> None:
        pool, gate = self.new_pool("a"), Gate(self)
        run = pool.start_run("--restart", *gate.command)
        gate.admit(1)
        suspend(run.pid)
        time.sleep(BEYOND_PATIENCE_S)
        gate.release()
        run.send_signal(signal.SIGCONT)
        result = finish(run)
        self.assertEqual((result.returncode, result.stdout), (0, "0 1\n"), result)

    def test_side_by_side_since_they_mostly_wait(self) -> None:
        cases = (self.master_blames_nobody, self.late_result_of_a_slave_does_not_count,
                 self.run_that_may_restart_is_waited_for)
        with ThreadPoolExecutor() as threads:
            for future in [threads.submit(case) for case in cases]:
                future.result()


if __name__ == "__main__":
    unittest.main()
