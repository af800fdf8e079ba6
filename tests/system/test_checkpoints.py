"""Work that is frozen, evicted or interrupted, and goes on from where it was."""

import os
import signal
import subprocess
import time
import unittest

from harness import BIN, JACOBI, Case, is_alive, state_of, suspend, wait_until, wait_until_dead
from workshop import Workshop

STATE = '"$DESKGRID_CHECKPOINT/state"'
DAEMON = """setsid sh -c 'echo $$ > "$BOARD/daemon{task}"; exec sleep 600' > /dev/null 2>&1 &
            await daemon{task}; """


class Checkpoints(Case):
    def workshop(self, *names: str, grace: str = "0", slots: int = 1) -> Workshop:
        pool = Workshop()
        self.addCleanup(pool.close)
        for name in names:
            pool.add_slave(name, "--grace", grace, slots=slots)
        return pool

    def test_the_next_attempt_finds_what_was_committed_and_no_more(self) -> None:
        pool = self.workshop("a")
        job = pool.submit_script("--array 1-2 --retries 2", """cd "$DESKGRID_CHECKPOINT"
            test $DESKGRID_ATTEMPT = 3 && exec grep -r .
            mkdir -p deep; echo {task}.$DESKGRID_ATTEMPT >> deep/state; ln -s /etc/passwd link
            deskgrid-checkpoint; echo late >> deep/state; touch extra; exit 1""")
        self.assertEqual(pool.finish(job).split(),
                         [f"deep/state:{n}" for n in ("1.1", "1.2", "2.1", "2.2")])

    def test_outside_the_grid_a_commit_does_nothing(self) -> None:
        tool = BIN / "deskgrid-checkpoint"
        self.assertEqual([subprocess.call([tool]), subprocess.call([tool, "--warned"])], [0, 1])

    def test_work_is_frozen_for_the_owner_and_that_time_is_not_counted(self) -> None:
        pool = self.workshop("a", grace="600")
        job = pool.submit_script("--array 1-3 --time-limit 2s",
                                 DAEMON + "mark task{task}; await go; echo $DESKGRID_ATTEMPT")
        pool.await_mark("task1")
        daemon = pool.await_mark("daemon1")
        pool.owner("pause", "a")
        wait_until(lambda: state_of(daemon) == "T", "its daemon is frozen")
        pool.wait_for({"a": "owned"})
        pool.mark("go")
        time.sleep(2)  # the owner's stay
        self.assertEqual(pool.listing("status", job)["tasks"]["done"], 0)
        pool.owner("resume", "a")
        self.assertEqual(pool.finish(job), "1\n" * 3)

    def test_an_evicted_task_moves_with_its_checkpoint(self) -> None:
        pool = self.workshop("a")
        job = pool.submit_script("", f"""test -e {STATE} && exec cat {STATE}
            {DAEMON} echo saved on $DESKGRID_SLAVE > {STATE}; deskgrid-checkpoint
            mark task; exec sleep 600""")
        pids = [pool.await_mark("task"), pool.await_mark("daemon0")]
        pool.owner("pause", "a")
        wait_until_dead(pids)
        pool.start_slave("b", "--join", pool.invite("slave"))
        self.assertEqual(pool.finish(job), "saved on a\n")

    def test_a_warned_task_may_commit_and_is_run_again_however_it_ends(self) -> None:
        pool = self.workshop("a", slots=3)
        job = pool.submit_script("--array 1-3 --warning 60", f"""
            test $DESKGRID_ATTEMPT = 2 && {{ cat {STATE} 2> /dev/null || echo nothing; exit; }}
            case {{task}} in
            1) trap 'echo signal > {STATE}; deskgrid-checkpoint; exit 0' USR1 ;;
            2) trap 'exit 0' USR1 ;;
            esac
            mark task{{task}}
            until test {{task}} = 3 && deskgrid-checkpoint --warned; do sleep 0.05; done
            echo flag > {STATE}; deskgrid-checkpoint; exec sleep 600""")
        pids = [pool.await_mark(f"task{n}") for n in "123"]
        pool.owner("pause", "a")
        wait_until_dead(pids)
        pool.owner("resume", "a")
        self.assertEqual(pool.finish(job), "signal\nnothing\nflag\n")

    def test_a_gang_sleeps_while_one_of_its_slaves_is_owned(self) -> None:
        pool = self.workshop("a", "b", grace="600")
        job = pool.submit_script("-n 2",
                                 DAEMON + "mark rank{task}; await go; echo $DESKGRID_ATTEMPT")
        for rank in "01":
            pool.await_mark(f"rank{rank}")
        daemons = [pool.await_mark(f"daemon{rank}") for rank in "01"]
        pool.owner("pause", "a")
        wait_until(lambda: [state_of(pid) for pid in daemons] == ["T", "T"], "both are frozen")
        status = pool.call(BIN / "deskgrid-slave", "status", "--state", pool.root / "b")
        self.assertIn("1 rank frozen for the owner of another slave", status.stdout)
        pool.mark("go")
        pool.owner("resume", "a")
        self.assertEqual(pool.finish(job), "1\n1\n")
        self.assertFalse(any(map(is_alive, daemons)))

    def test_a_gang_restarts_from_the_last_checkpoint_that_all_ranks_have(self) -> None:
        pool = self.workshop("a", "b")
        job = pool.submit_script("-n 2", f"""test $DESKGRID_ATTEMPT = 2 && exec cat {STATE}
            echo {{task}} first > {STATE}; deskgrid-checkpoint
            test {{task}} = 0 && {{ echo second > {STATE}; deskgrid-checkpoint; }}
            mark rank{{task}}; exec sleep 600""")
        pids = [pool.await_mark(f"rank{rank}") for rank in "01"]
        pool.kill("b")
        pool.start_slave("b", "--slots", "1")
        self.assertEqual(pool.finish(job), "0 first\n1 first\n")
        self.assertFalse(any(map(is_alive, pids)))

    def test_jacobi_goes_on_after_an_eviction_to_the_same_bits(self) -> None:
        pool = self.workshop("a", "b")
        words = ["--size", "24", "--iterations", "3000", "--checkpoint", "600"]
        alone = subprocess.run([JACOBI, *words], capture_output=True, text=True, check=True)
        # The first attempt starts to compute only once it has been warned, and never ends.
        job = pool.submit("-n", "2", "--warning", "60", "--input", JACOBI, "sh", "-c", """
            test $DESKGRID_ATTEMPT = 1 || exec ./jacobi "$@"
            echo $$ > "$BOARD/rank{task}"
            until deskgrid-checkpoint --warned; do sleep 0.05; done
            ./jacobi "$@" --iterations 11; exec sleep 600""", "sh", *words)
        wait_until(lambda: len(list(pool.board.iterdir())) == 2, "both ranks have started")
        pool.owner("pause", "a")
        pool.start_slave("c", "--join", pool.invite("slave"), "--slots", "1")
        self.assertEqual(pool.finish(job).splitlines()[1], alone.stdout.splitlines()[1])
        self.assertEqual(pool.output("logs", job, "--stderr"),
                         "jacobi: going on from iteration 10\n")

    def test_tasks_run_and_commit_without_a_master_and_none_runs_twice(self) -> None:
        pool = self.workshop("a", slots=2)
        job = pool.submit_script("--array 1-2 --retries 1 --output out", f"""
            test $DESKGRID_ATTEMPT = 2 && exec cat {STATE}
            echo {{task}} >> "$BOARD/runs"; echo before; mark task{{task}}; await go
            for n in 1 2 3 4; do echo $n > {STATE}; deskgrid-checkpoint; done
            seq 10000; echo kept > out; test {{task}} = 1""")
        pids = [pool.await_mark(f"task{n}") for n in "12"]
        pool.stop("master")
        pool.wait_until_noticed("a")
        pool.mark("go")
        wait_until_dead(pids)
        pool.start_master()
        self.assertEqual(pool.finish(job).split(), ["before", *map(str, range(1, 10001)), "4"])
        self.assertEqual(sorted((pool.board / "runs").read_text().split()), ["1", "2"])
        pool.output("fetch", job)
        self.assertEqual((pool.work / "1/out").read_text(), "kept\n")

    def test_a_gang_outlives_the_master_but_commits_only_twice_meanwhile(self) -> None:
        pool = self.workshop("a", slots=2)
        job = pool.submit_script("-n 2", f"""echo before; mark rank{{task}}; await go
            for n in 1 2 3; do echo $n > {STATE}; deskgrid-checkpoint; mark commit{{task}}.$n; done
            echo $DESKGRID_ATTEMPT""")
        for rank in "01":
            pool.await_mark(f"rank{rank}")
        pool.stop("master")
        pool.wait_until_noticed("a")
        pool.mark("go")
        for rank in "01":
            pool.await_mark(f"commit{rank}.2")
        self.assertEqual(list(pool.board.glob("commit?.3")), [])
        pool.start_master()
        self.assertEqual(pool.finish(job), "before\n1\n" * 2)

    def test_a_killed_keeper_costs_no_retry(self) -> None:
        pool = self.workshop("a", "b")
        job = pool.submit_script("", """test $DESKGRID_ATTEMPT = 2 && exit
            echo $PPID > "$BOARD/keeper"; mark task; exec sleep 600""")
        task = pool.await_mark("task")
        os.kill(pool.await_mark("keeper"), signal.SIGKILL)
        pool.finish(job)
        self.assertFalse(is_alive(task))

    def test_a_slave_kills_what_a_killed_slave_and_keeper_have_left(self) -> None:
        pool = self.workshop("a")
        pool.submit_script("", f"""test $DESKGRID_ATTEMPT = 2 && exit
            {DAEMON} echo $PPID > "$BOARD/keeper"; mark task; exec sleep 600""")
        task, daemon = pool.await_mark("task"), pool.await_mark("daemon0")
        suspend(pool.daemons["a"].pid)
        os.kill(pool.await_mark("keeper"), signal.SIGKILL)
        wait_until_dead([task])
        pool.kill("a")
        pool.start_slave("a")
        wait_until_dead([daemon])

    def test_nothing_survives_a_kill_of_the_slave_even_if_it_is_frozen(self) -> None:
        pool = self.workshop("a", grace="600")
        pool.submit_script("", DAEMON + "mark task; exec sleep 600")
        pids = [pool.await_mark("task"), pool.await_mark("daemon0")]
        pool.owner("pause", "a")
        wait_until(lambda: state_of(pids[1]) == "T", "it is frozen")
        pool.kill("a")
        wait_until_dead(pids)
        wait_until(lambda: not list((pool.root / "a/running-jobs").iterdir()), "it is tidy")


if __name__ == "__main__":
    unittest.main()
