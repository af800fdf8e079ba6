"""minimpiexec: a private pool on one machine, or on hosts that a stand-in for ssh feigns."""

import os
import shlex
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


SSH = """#!/bin/sh
echo "$@" >>"${0%/*}/calls"
case $1 in
down) echo "ssh: no route" >&2; exit 255 ;;
hung) echo $$ >"${0%/*}/hung"; exec sleep 600 ;;
esac
printf 'Welcome to %s' "$1"
cd /
exec 3<&0
env -i ASAN_OPTIONS="$ASAN_OPTIONS" TSAN_OPTIONS="$TSAN_OPTIONS" ON="$1" /bin/sh -c "$2" <&3 &
wait $!
"""


class Hosts(Case):
    def setUp(self) -> None:
        self.place = Place()
        self.addCleanup(self.place.close)
        self.ssh = self.place.write("../ssh", SSH, 0o755)

    def start(self, *words: Word, **options: Any) -> Process:
        return self.place.start(MINIMPIEXEC, "--listen", "127.0.0.1", "--ssh", self.ssh, *words,
                                **options)

    def test_ranks_run_on_their_hosts_in_the_users_folder_and_environment(self) -> None:
        script = 'echo {task} ${ON:-here} $DESKGRID_SLAVE "$(pwd -P)" "$DESKGRID_HOME" $X $(cat)'
        hosts = ("-hosts", "b:2,localhost,a,b,unused", "-n", "5")
        result = finish(self.start(*hosts, "-x", "X=1", "sh", "-c", script), "typed")
        rest = f"{self.place.work} {self.place.home} 1"
        self.assertEqual((sorted(result.stdout.splitlines()), result.stderr), ([
            f"0 b b {rest} typed", f"1 b b {rest}", f"2 here localhost {rest}", f"3 a a {rest}",
            f"4 b b {rest}"], ""))
        calls = sorted((self.place.root / "calls").read_text().splitlines())
        self.assertEqual([shlex.split(call) for call in calls],
                         [[host, "exec", str(MINIMPIEXEC), "--envoy"] for host in "ab"])

    def test_mpi_programs_run_and_fail_as_on_one_machine(self) -> None:
        self.assertEqual(finish(self.start("-hosts", "a,b,c", "-n", "5", RANK)).returncode, 0)
        result = finish(self.start("-hosts", "a:2,b", RANK, "abort"))
        self.assert_one_line(result, 42, "rank 2 on slave b .*MPI_Abort")

    def test_a_host_that_fails_or_hangs_is_named(self) -> None:
        result = finish(self.start("-hosts", "a,down,hung", "true"))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "^ssh: no route\n.*host down: .* status 255.*\n$")
        result = finish(self.start("-hosts", "hung", "--ssh-timeout", "1", "true"))
        self.assert_one_line(result, 1, "host hung: it has not started")
        result = finish(self.start("-hosts", "a", "-wdir", "/absent", "true"))
        self.assert_one_line(result, 1, "host a: cannot enter /absent")

    def test_a_host_that_dies_is_named(self) -> None:
        script = "echo pid $$ $DESKGRID_SLAVE $(ps -o ppid= $PPID); exec sleep 600"
        run = self.start("-hosts", "a,b", "sh", "-c", script)
        lines = read_lines(run, 2)
        os.kill(next(int(line.split()[3]) for line in lines.splitlines() if " b " in line), 9)
        result = finish(run)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "host b: the connection ended")
        wait_until_dead(pids_in(lines))

    def test_ctrl_c_is_for_the_ranks(self) -> None:
        script = "trap 'echo caught; exit 0' INT; echo; while :; do sleep 0.01; done"
        run = self.start("-hosts", "a,localhost", "sh", "-c", script, start_new_session=True)
        read_lines(run, 2)
        os.killpg(run.pid, signal.SIGINT)
        result = finish(run)
        self.assertEqual((result.returncode, result.stdout), (0, "caught\n" * 2), result)

    def test_nothing_outlives_a_kill(self) -> None:
        script = """(setsid sleep 600 & echo pid $!)
                    echo pid $$ pid $PPID pid $(ps -o ppid= $PPID); exec sleep 600"""
        run = self.start("-hosts", "a,localhost", "sh", "-c", script)
        pids = pids_in(read_lines(run, 4))
        run.kill()
        wait_until_dead(pids)

        run = self.start("-hosts", "hung", "true")
        mark = self.place.root / "hung"
        wait_until(lambda: mark.exists() and mark.read_text(), "ssh has started")
        run.kill()
        wait_until_dead([int(mark.read_text())])


if __name__ == "__main__":
    unittest.main()
