"""`deskgrid run`, when all goes well."""

import os
import re
import unittest
import xml.etree.ElementTree as xml

from harness import BIN, JACOBI, RANK, SharedPoolCase, finish, read_lines, wait_until


class Run(SharedPoolCase):
    def test_output_through_a_helper_process(self) -> None:
        script = "exec > >(sleep 0.05; cat); echo late"
        self.assertEqual(self.pool.output("run", "bash", "-c", script), "late\n")

    def test_jacobi_across_slaves_equals_the_serial_run(self) -> None:
        problem = ("--size", "48", "--iterations", "20")
        serial = self.pool.call(JACOBI, *problem).stdout
        parallel = self.pool.output("run", "-n", "5", JACOBI, *problem)
        self.assertIn("checksum", serial)
        self.assertEqual(re.findall("checksum.*", parallel), re.findall("checksum.*", serial))

    def test_status_shows_where_ranks_ran_and_their_routes(self) -> None:
        name = '<"é\x1b&>'
        result = self.pool.deskgrid("run", "-v", "-n", "4", "--name", name, RANK)
        job = self.pool.last_job()
        status = ("status", str(job["id"]))
        self.assertEqual(job, self.pool.listing(*status))
        self.assertEqual((job["state"], job["name"], job["tasks"]["done"]), ("done", name, 4))
        for rank in job["ranks"]:
            self.assertIn(f"rank {rank['rank']} slave {rank['slave']} ", result.stdout)
            self.assertIn(f"rank {rank['rank']} runs on slave {rank['slave']}", result.stderr)
            self.assertTrue(rank["connections"])
            for connection in rank["connections"]:
                is_local = job["ranks"][connection["peer"]]["slave"] == rank["slave"]
                self.assertEqual(connection["route"] == "shared-memory", is_local)
        self.assertEqual(len({rank["slave"] for rank in job["ranks"]}), 2)
        self.assertNotIn("\x1b", self.pool.output(*status) + self.pool.output("jobs"))
        self.assertEqual(len(xml.fromstring(self.pool.output(*status, "--xml"))), 1)

    def test_a_transport_can_be_forced(self) -> None:
        for transport in ("udp", "tcp"):
            self.pool.output("run", "-n", "3", "--transport", transport, "--compression=lz4", RANK)
            ranks = self.pool.last_job()["ranks"]
            routes = {each["route"] for rank in ranks for each in rank["connections"]}
            self.assertEqual(routes, {transport})

    def test_both_ends_of_every_pair_measure_their_latency(self) -> None:
        def complete() -> set[str]:
            legs = self.pool.listing("latency")
            return {leg["from"] + leg["to"] for leg in legs if leg["samples"] == 5}

        wait_until(lambda: complete() == {"ab", "ac", "ba", "bc", "ca", "cb"}, "all is measured")
        self.assertEqual(len(self.pool.output("latency").splitlines()), 4)

    def test_a_plan_keeps_partners_together(self) -> None:
        self.pool.write("pairs.plan", "\ufeff# partners\r\n0 -> 3\r\n\r\n1 -> 4\r\n2 -> 5\r\n")
        self.pool.output("run", "--plan", "pairs.plan", "true")
        slaves = [rank["slave"] for rank in self.pool.last_job()["ranks"]]
        self.assertEqual(slaves[:3], slaves[3:])
        self.pool.output("run", "-n", "6", "--placement", "random", "true")
        self.assertEqual(sorted(r["slave"] for r in self.pool.last_job()["ranks"]), list("aabbcc"))

    def test_arguments_arrive_byte_for_byte(self) -> None:
        words = ["", " a\tb\r\n", "<&\"'>]]>", "\x01\udcff", "--help", "$HOME;*", "{x}"]
        script = 'printf "%s|" "$@" | od -An -v -tx1'
        out = self.pool.output("run", "sh", "-c", script, "sh", *words, "{task}-{{task}}")
        self.assertEqual(bytes.fromhex(out), os.fsencode("|".join([*words, "0-{task}|"])))

    def test_ranks_get_a_fresh_folder_and_environment(self) -> None:
        script = """test -d "$DESKGRID_CHECKPOINT" && test -z "$(ls -A)$DESKGRID_HOME" && touch x &&
                    echo $DESKGRID_JOB $DESKGRID_TASK $DESKGRID_ATTEMPT $DESKGRID_SLAVE "$A" """
        out = self.pool.output("run", "-n", "3", "--env", "A=b=c d", "sh", "-c", script)
        job = self.pool.last_job()
        expected = [f"{job['id']} {rank['rank']} 1 {rank['slave']} b=c d" for rank in job["ranks"]]
        self.assertEqual(sorted(out.splitlines()), expected)

    def test_lines_of_different_ranks_never_mix(self) -> None:
        script = "head -c 900000 /dev/zero | tr '\\0' {task} | fold -w 100000; echo err{task} >&2"
        result = self.pool.deskgrid("run", "-n", "4", "sh", "-c", script)
        expected = [str(rank) * 100000 for rank in range(4) for _ in range(9)]
        self.assertTrue(sorted(result.stdout.splitlines()) == expected)
        self.assertEqual(sorted(result.stderr.split()), ["err0", "err1", "err2", "err3"])

    def test_input_goes_to_rank_zero_only(self) -> None:
        text = "".join(f"line {number}\n" for number in range(150000)) + "no newline"
        self.assertTrue(self.pool.deskgrid("run", "-n", "3", "cat", stdin=text).stdout == text)

    def test_a_slow_reader_holds_the_rank_back(self) -> None:
        size = 12_000_000
        run = self.pool.start_run("head", "-c", str(size), "/dev/zero")
        assert run.stdout
        received = 0
        while received < size - 2_000_000 and (block := os.read(run.stdout.fileno(), 4096)):
            received += len(block)
        self.assertEqual(self.pool.last_job()["ranks"][0]["state"], "running")
        result = finish(run)
        self.assertEqual((received + len(result.stdout), result.returncode), (size, 0))

    def test_a_job_waits_for_busy_slots(self) -> None:
        first = self.pool.start_run("-n", "6", "sh", "-c", "echo up; exec sleep 600")
        read_lines(first, 6)
        self.pool.wait_for(dict.fromkeys("abc", "busy"))
        second = self.pool.start_run("echo", "my turn")
        assert second.stderr
        self.assertIn("waiting for 1 free slot", second.stderr.readline())
        self.assertEqual(self.pool.last_job()["tasks"]["queued"], 1)
        first.terminate()
        self.assertEqual(finish(second).stdout, "my turn\n")

    def test_many_commands_of_one_home_run_at_once(self) -> None:
        runs = [self.pool.start_run("-n", "2", "echo", str(number)) for number in range(8)]
        self.assertEqual([finish(run).stdout for run in runs], [f"{n}\n{n}\n" for n in range(8)])

    def test_every_program_has_help_and_a_version(self) -> None:
        for program in ("deskgrid", "deskgrid-master", "deskgrid-slave", "minimpiexec"):
            self.assertIn(f"Usage: {program} ", self.pool.call(BIN / program, "--help").stdout)
            self.assertRegex(self.pool.call(BIN / program, "--version").stdout, rf"^{program} \d")
            self.assert_one_line(self.pool.call(BIN / program, "--nonsense"), 2, "--nonsense")
            self.assert_one_line(self.pool.call(BIN / program), 2, "--help")


if __name__ == "__main__":
    unittest.main()
