"""Placement on two sites that are 20 ms apart, with slaves that have joined in mixed order."""

import json
import statistics
from collections.abc import Sequence
from functools import partial

from desktops import wait_until
from lab import Pool, Word
from trial import Case, Trial, expect

JOINING_ORDER = (1, 5, 6, 2, 7, 3, 4, 8)
WAN_MBIT = 100
STEPS = 200
SPEED_UP = 3


def site_of(slave: str) -> int:
    return (int(slave.removeprefix("host")) - 1) // 4


def open_sites(trial: Trial) -> Pool:
    trial.lab.netlab("link", "1-4", "5-8", "delay", 10, "rate", WAN_MBIT)
    return Pool(trial.lab, trial.build, 1, JOINING_ORDER)


def run_groups(trial: Trial, pool: Pool, options: Sequence[Word], how: str = "ring",
               steps: int = STEPS) -> tuple[float, list[int]]:
    """Returns the seconds, and each rank's site."""
    seconds, *slaves = pool.deskgrid("run", *options, trial.build / "bench/groups", steps, how).split()
    return float(seconds), [site_of(slave) for slave in slaves]


def keeps_groups_together(sites: Sequence[int]) -> bool:
    return len(set(sites[::2])) == len(set(sites[1::2])) == 1


def one_site(trial: Trial) -> None:
    pool = open_sites(trial)
    for ranks in 4, 2, 4:
        _, sites = run_groups(trial, pool, ("-n", ranks), steps=1)
        expect(len(set(sites)) == 1, f"{ranks} ranks ran in the sites {sites}")


def second_run(how: str, trial: Trial) -> None:
    pool = open_sites(trial)
    first, _ = run_groups(trial, pool, ("-n", 8), how)
    second, sites = run_groups(trial, pool, ("-n", 8), how)
    expect(keeps_groups_together(sites), f"the second run had its ranks in the sites {sites}")
    # One random placement in 35 is a best one, so the median counts.
    chance = statistics.median(
        run_groups(trial, pool, ("-n", 8, "--placement", "random"), how)[0] for _ in range(5))
    print(f"       first run {first} s, second {second} s, at random {chance} s")
    expect(chance >= SPEED_UP * second, f"the second run was not {SPEED_UP} times as fast")


def reorder(trial: Trial) -> None:
    pool = open_sites(trial)
    for _ in range(2):
        _, sites = run_groups(trial, pool, ("-n", 8, "--placement", "random"), "graph", 1)
        expect(keeps_groups_together(sites), f"the graph's ranks were in the sites {sites}")


def bandwidths(trial: Trial) -> None:
    def across() -> list[float]:
        return [leg["kb_per_s"] / 125 for leg in json.loads(pool.deskgrid("latency", "--json"))
                if site_of(leg["from"]) != site_of(leg["to"]) and leg["kb_per_s"]]

    pool = open_sites(trial)
    wait_until("links between the sites are measured", lambda: len(across()) >= 5)
    mbit = across()
    print(f"       {statistics.median(mbit):.0f} of {WAN_MBIT} Mbit/s")
    # A busy machine can only make the link seem narrower.
    expect(WAN_MBIT / 4 < max(mbit) < WAN_MBIT * 1.1, f"{WAN_MBIT} Mbit/s were measured as {mbit}")


CASES = {
    "sites-small-job": Case(one_site, 8),
    "sites-second-run": Case(partial(second_run, "ring"), 8),
    "sites-second-run-collective": Case(partial(second_run, "collective"), 8),
    "sites-reorder": Case(reorder, 8),
    "sites-bandwidths": Case(bandwidths, 8),
}
