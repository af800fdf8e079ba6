"""The master's use of measurements and of recorded traffic."""

import unittest
import xml.etree.ElementTree as ElementTree

from harness import BUILD, Case, wait_until

GROUPS = BUILD / "bench/groups"


class Placement(Case):
    def assert_groups_are_together(self, slaves: list[str]) -> None:
        self.assertEqual((len(set(slaves[::2])), len(set(slaves[1::2]))), (1, 1), slaves)

    def test_a_second_run_is_placed_by_the_first_also_after_a_restart(self) -> None:
        pool = self.new_pool("a", "b", slots=3)
        self.assertIn("plan:   default", pool.output("run", "--dry-run", "-n", "6", GROUPS))
        pool.output("run", "-n", "6", GROUPS, "50", "collective")
        pool.stop("master")
        pool.start_master()
        pool.wait_for({"a": "idle", "b": "idle"})
        self.assertIn("traffic of job 1", pool.output("run", "--dry-run", "-n", "6", GROUPS))
        self.assertIn("plan:   default", pool.output("run", "--dry-run", "-n", "4", GROUPS))
        self.assert_groups_are_together(pool.output("run", "-n", "6", GROUPS, "1").split()[1:])

    def test_plans_topologies_and_tables(self) -> None:
        pool = self.new_pool("a", "b", slots=3)
        pool.write("halves.plan", "0 -> 1\n1 -> 2\n3 -> 4\n4 -> 5\n")
        slaves = pool.output("run", "--plan", "halves.plan", GROUPS, "1", "graph").split()[1:]
        self.assert_groups_are_together(slaves)
        pool.output("run", "-n", "6", "--placement", "mutate", GROUPS, "1", "cart")

        request = '<dry-run><job><command program="true"/><mpi plan="halves.plan"/></job></dry-run>'
        placement = ElementTree.fromstring(pool.deskgrid("xml", stdin=request).stdout)[0]
        self.assertEqual((placement.get("plan"), placement.get("cost_us"), len(placement)), ("given", "0", 6))
        self.assert_one_line(pool.deskgrid("run", "--dry-run", "-n", "7", "true"), 1, "room for 6")
        self.assertEqual(len(pool.listing("jobs")), 2)

        wait_until(lambda: len(pool.listing("latency")) == 2, "both ends have measured")
        pool.write("pool.csv", pool.output("latency", "--csv"))
        mapping = pool.output("place", "--latency", "pool.csv", "--plan", "halves.plan", "--slots", "3", "--method", "cid")
        self.assertEqual(sorted(mapping.split()[1::2]), list("aaabbb"))

    def test_a_reservation_is_held_until_its_job_ends(self) -> None:
        def narrowest() -> int:
            return int(min([leg["kb_per_s"] for leg in pool.listing("latency")], default=0))

        pool = self.new_pool("a", "b")
        self.assertTrue(all(slave["speed"] > 0 for slave in pool.listing("slaves")))
        self.assert_one_line(pool.deskgrid("run", "--speed", "1000000", "true"), 1, "too low a speed")
        wait_until(narrowest, "the bandwidth is measured both ways")
        rate = f"{narrowest() * 8 * 2 // 3}k"
        pool.write("job.xml", f"""<job><command program="sleep"><arg>600</arg></command><mpi ranks="2"/>
            <needs bandwidth="{rate}"><link from="0" to="1" bandwidth="{rate}"/></needs></job>""")
        first = pool.submit("job.xml")
        second = pool.submit("-n", "2", "--bandwidth", rate, "true")
        wait_until(lambda: "none of" in pool.output("why", second), "the second job finds no room")
        self.assertEqual({rank["slave"] for rank in pool.listing("status", first)["ranks"]}, {"a", "b"})
        pool.output("run", "-n", "2", "true")
        pool.output("cancel", first)
        pool.output("wait", second)


if __name__ == "__main__":
    unittest.main()
