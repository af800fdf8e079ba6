"""minimpiexec: a private pool on one machine, or on hosts that a stand-in for ssh feigns."""

import os
import signal
import unittest
from typing import Any

from harness import BIN, RANK, Case, Place, Process, Result, Word
from harness import finish, pids_in, read_lines, wait_until, wait_until_dead

MINIMPIEXEC = BIN / "minimpiexec"


class Minimpiexec(Case):
    def setUp(self) -> None:
        self.place = Place()
        self.addCleanup(self.place.close)

    def launch(self, *words: str, stdin: str = "") -> Result:
        return self.place.call(MINIMPIEXEC, *words, stdin=stdin)

    def start_two(self, script: str, **options: Any) -> Process:
        return self.place.start(MINIMPIEXEC, "-n2", "sh", "-c", script, **options)

    def test_ranks_run_in_the_users_folder_and_environment(self) -> None:
        self.place.write("go", '#!/bin/sh\necho "$PWD $DESKGRID_HOME $1 $(cat)"', 0o755)
        result = self.launch("-np", "9", "go", "{task}", stdin="typed")
        start = f"{self.place.work} {self.place.home}"
        expected = [f"{start} {rank} {'' if rank else 'typed'}" for rank in range(9)]
        self.assertEqual((sorted(result.stdout.splitlines()), result.stderr), (expected, ""))
        self.assertEqual([path.name for path in self.place.root.rglob("*")], ["work", "go"])

    def test_a_prompt_reaches_the_terminal_before_its_line_ends(self) -> None:
        keyboard, terminal = os.openpty()
        script = "test {task} = 1 || { printf 'name? '; read name; exit ${#name}; }"
        run = self.start_two(script, stdin=terminal, stdout=terminal)
        os.close(terminal)
        self.assertEqual(os.read(keyboard, 100), b"name? ")
        os.write(keyboard, b"ann\n")
        self.assertEqual(finish(run).returncode, 3)
        os.close(keyboard)

    def test_the_first_failure_gives_the_status(self) -> None:
        self.assertEqual(self.launch("-n", "3", str(RANK)).returncode, 0)
        self.assert_one_line(self.launch("-n", "3", str(RANK), "abort"), 42, "rank 2 .*MPI_Abort")

    def test_nothing_outlives_it(self) -> None:
        script = "(setsid sleep 600 & echo pid $!); echo pid $$ pid $PPID; exec sleep 600"
        for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
            run = self.start_two(script, start_new_session=True)
            pids = pids_in(read_lines(run, 4))
            os.killpg(run.pid, number)
            self.assertEqual(finish(run).returncode, status)
            wait_until_dead(pids)

    def test_it_can_be_ended_while_nobody_reads_its_output(self) -> None:
        run = self.place.start(MINIMPIEXEC, "sh", "-c", "echo pid $$; exec yes")
        pids = pids_in(read_lines(run, 1))
        run.terminate()
        self.assertEqual(run.wait(), 143)
        wait_until_dead(pids)

    def test_what_it_cannot_do_gets_one_line(self) -> None:
        self.assert_one_line(self.launch("-n", "2", "absent"), 2, "cannot run absent")
        self.assert_one_line(self.launch("-n", "513", "true"), 2, "from 1 to 512")
        self.assert_one_line(self.launch("--nolocal", "true"), 2, "no option --nolocal")
        self.assert_one_line(self.launch("-genvnone", "true"), 2, "not available")
        self.assert_one_line(self.launch("-f", "absent", "true"), 2, "absent")
        self.assert_one_line(self.launch("-wdir", "absent", "true"), 2, "cannot enter absent")
        self.assert_one_line(self.launch("true", ":", "-n", "2", "false"), 2, "one program")

    def test_variables_and_folder_can_be_chosen(self) -> None:
        self.place.write("sub/go", '#!/bin/sh\necho "$A $B $C $(pwd -P)" "$@"', 0o755)
        options = ("-x", "A=1", "-genv", "B", "2=", "-env", "C", "", "-wdir", "sub")
        for program in "go", "./go", "sub/go":
            result = self.launch(*options, "-H", "localhost", program, "-genv", "D", "4")
            self.assertEqual(result.stdout, f"1 2=  {self.place.work}/sub -genv D 4\n", result)


if __name__ == "__main__":
    unittest.main()
