"""Profiles, pins, and programs with performance agents."""

import unittest
import xml.etree.ElementTree as tree
from typing import Any

from harness import BIN, BUILD, JACOBI, Case, SharedPoolCase, Word, wait_until

TUNED = BUILD / "tests/agent/tuned"
IRREGULAR = BUILD / "tests/agent/irregular"
NBODY = BUILD / "examples/nbody"


class Tuning(SharedPoolCase):
    def checksum(self, *words: Word) -> str:
        result = self.pool.call(*words)
        self.assertEqual(result.returncode, 0, result)
        return result.stdout.split()[3]

    def values(self, job: str, name: str, key: str) -> list[Any]:
        return [tunable[key] for rank in self.pool.listing("tune", job)["ranks"]
                for tunable in rank["tunables"] if tunable["name"] == name]

    def test_a_programs_consultant_moves_arrays_and_its_decisions_outlast_the_job(self) -> None:
        job = self.pool.complete("-n", "5", TUNED)
        profile = self.pool.listing("tune", job)
        moves = [each for each in profile["decisions"] if each["name"] == "items"]
        self.assertEqual([move["reason"] for move in moves], ["at <random>"] * 12)
        self.assertEqual([move["to"] for move in moves[:-1]], [move["from"] for move in moves[1:]])
        self.assertTrue(all(move["after_ns"] > 0 for move in moves[:-1]), moves)
        self.assertEqual(self.values(job, "number", "value"), [-100, -99, -98, -97, -96])
        self.assertIn(profile["slowest_slave"], {rank["slave"] for rank in profile["ranks"]})
        self.assertRegex(self.pool.output("tune", job), r"(?s)rank=4.*TRAFFIC.*effect: an iteration")
        self.assert_one_line(self.pool.deskgrid("tune", job, "number=1"), 1, "has ended")

    def test_a_program_without_agents_has_a_profile(self) -> None:
        source = self.pool.write("late.c", """#include <mpi.h>
            #include <unistd.h>
            int main(void) {
                int rank, word = 0;
                MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Barrier(MPI_COMM_WORLD);
                if (rank) { usleep(600000); MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD); }
                else MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                return MPI_Finalize();
            }""")
        self.assertEqual(self.pool.call(BIN / "minimpicc", source, "-o", "late").returncode, 0)
        early, late = self.pool.listing("tune", self.pool.complete("-n", "2", "./late"))["ranks"]
        self.assertGreater(early["wait_us"], early["compute_us"])
        self.assertGreaterEqual(late["compute_us"], 600000)
        self.assertEqual(late["flows"], [{"peer": 0, "messages": 1, "bytes": 4}])
        self.assertEqual(late["history"][-1]["compute_us"], late["compute_us"])

    def test_pins_reach_every_level_and_are_given_back(self) -> None:
        pool = self.pool
        job = pool.submit("-n", "3", JACOBI, "--size", "90", "--iterations", "1000000000")
        self.addCleanup(pool.deskgrid, "cancel", job)
        wait_until(lambda: self.values(job, "rows", "count"), "the tunables are declared")
        self.assert_one_line(pool.deskgrid("tune", job, "kernel=fast"), 2, "give vector, plain or auto")
        self.assert_one_line(pool.deskgrid("tune", job, "speed=1"), 2, "has kernel, memory, rows")
        pool.output("tune", job, "kernel=plain", "memory=static")
        reply = pool.deskgrid("xml", stdin=f'<tune job="{job}"><pin name="rows" value="1,80,9"/></tune>')
        self.assertEqual(len(tree.fromstring(reply.stdout).findall("profile/pin")), 3, reply)
        wait_until(lambda: self.values(job, "rows", "count") == [1, 80, 9], "the rows have moved")
        self.assertEqual(self.values(job, "kernel", "value") + self.values(job, "memory", "value"), [1] * 6)
        pool.output("tune", job, "rows=auto")
        wait_until(lambda: self.values(job, "rows", "automatic") == [True] * 3, "the rows are free")

    def test_checksums_do_not_depend_on_what_is_chosen(self) -> None:
        four = (BIN / "minimpiexec", "-n", "4")
        jacobi = (JACOBI, "--size=23", "--iterations", "40")
        self.assertEqual({
            self.checksum(*four, *jacobi, "--tune", "rows=1,2,3,17", "--tune", "memory=dynamic"),
            self.checksum(*four, *jacobi, "--tune=rows=4,1,16,2", "--tune", "memory=static"),
            self.checksum(*four, *jacobi, "--collect", "--agents", "lpa,ma", "--tune", "kernel=plain"),
        }, {self.checksum(*jacobi, "--agents", "none")})
        self.assertEqual(self.checksum(*four, NBODY, "200", "40"), self.checksum(NBODY, "200", "40", "none"))

    def test_a_wrong_declaration_ends_the_job_with_its_cause(self) -> None:
        result = self.pool.call(TUNED, "two words")
        self.assert_one_line(result, 1, "dg_agent_partition: 'two words' will not do as a name")
        result = self.pool.call(BIN / "minimpiexec", "-n", "2", TUNED, "items", "differently")
        self.assert_one_line(result, 1, "ranks 0 and 1 began with different tunables")

    def test_ranks_that_miss_the_meetings_end_the_job_and_do_not_hang_it(self) -> None:
        two = (BIN / "minimpiexec", "-n", "2", IRREGULAR)
        self.assert_one_line(self.pool.call(*two, "first-lacks"), 1, "but rank 0 has none")
        self.assert_one_line(self.pool.call(*two, "second-lacks"), 1, "but rank 1 has none")
        self.assert_one_line(self.pool.call(*two, "early"), 1, "rank 1 closed its agent after 10 iterations")
        self.assertEqual(self.pool.call(*two, "apart").returncode, 0)

    def test_agents_soon_notice_when_iterations_grow_far_longer(self) -> None:
        result = self.pool.call(BIN / "minimpiexec", "-n", "3", IRREGULAR, "slowing")
        self.assertEqual(result.returncode, 0, result)


class OwnPool(Case):
    def test_a_pin_that_came_too_early_to_be_checked_can_be_given_back(self) -> None:
        pool = self.new_pool()
        job = pool.submit("-n", "1", JACOBI, "--size", "64", "--iterations", "1000000000")
        self.assert_one_line(pool.deskgrid("tune", job, "typo=1"), 0, "declared no tunables so far")
        pool.start_slave("ash", "--join", pool.invite("slave"))
        wait_until(lambda: any(rank["tunables"] for rank in pool.listing("tune", job)["ranks"]),
                   "the tunables are declared")
        self.assert_one_line(pool.deskgrid("tune", job, "typo=2"), 2, "there is no tunable")
        pool.output("tune", job, "typo=auto")

    def test_a_tuned_job_goes_on_and_is_tuned_again_when_the_master_is_back(self) -> None:
        pool = self.new_pool("ash", "elm", slots=1)
        job = pool.submit("-n", "2", JACOBI, "--size", "64", "--iterations", "1000000000")

        def rows() -> list[int]:
            return [tunable["count"] for rank in pool.listing("tune", job)["ranks"]
                    for tunable in rank["tunables"] if tunable["name"] == "rows"]

        pool.output("tune", job, "rows=10,54")
        wait_until(lambda: rows() == [10, 54], "the rows have moved")
        pool.kill("master")
        pool.start_master()
        self.assertEqual(pool.listing("tune", job)["pins"], [{"name": "rows", "value": "10,54"}])
        wait_until(lambda: rows() == [10, 54], "the new master has heard from the agents")
        pool.output("tune", job, "rows=50,14")
        wait_until(lambda: rows() == [50, 14], "the rows have moved back")
        self.assertEqual(pool.listing("tune", job)["attempt"], 1)


if __name__ == "__main__":
    unittest.main()
