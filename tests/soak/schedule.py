"""Which faults strike which hosts, and when. It depends only on the seed and the run's length."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

MASTER = 1
SLAVES = (2, 3, 4, 5, 6)
USERS = {"ann": 7, "bob": 8}
HOSTS = (MASTER, *SLAVES, *USERS.values())
# A leak takes time to show, so some slaves are never killed, and the master only early on.
MORTAL_SLAVES = (4, 5, 6)
MASTER_MORTAL_SHARE = 0.4
OWNED_SLAVES = (3, 6)
NATTED = {5: (), 6: ("random",), 8: ()}
MOVER = 4  # goes behind NAT in the middle of the run

MEAN_GAP_S = 8
# Lengths on both sides of the 10 to 15 s after which the pool's members give each other up.
LENGTH_S = (2, 22)
# Ranks give each other up after 60 s.
RARE_LENGTH_S = 75


@dataclass(frozen=True)
class Kind:
    name: str
    hosts: Sequence[int]
    holds: str  # two faults that hold the same thing of one host do not overlap
    length_s: tuple[float, float] = LENGTH_S


KINDS = (
    Kind("loss", HOSTS, "link"),
    Kind("partition", (MASTER, *SLAVES), "routes"),
    Kind("cut-link", SLAVES, "routes"),
    Kind("block-udp", HOSTS, "udp"),
    Kind("nat-forgets", tuple(NATTED), "nat", (0, 0)),
    Kind("kill", MORTAL_SLAVES, "daemon"),
    Kind("kill", (MASTER,), "daemon", (0, 15)),
    Kind("kill-keepers", SLAVES, "keepers", (0, 0)),
    Kind("freeze", SLAVES, "daemon"),
    Kind("freeze", (MASTER,), "daemon"),
    Kind("suspend", SLAVES, "daemon"),
    Kind("owner", OWNED_SLAVES, "owner", (1, 12)),
    Kind("full-disk", SLAVES, "disk"),
    Kind("full-disk", (MASTER,), "disk"),
)


@dataclass(frozen=True)
class Fault:
    name: str
    host: int
    start_s: float
    end_s: float
    holds: str
    other_slave: int = 0  # for cut-link
    percent: int = 0  # for loss

    def __str__(self) -> str:
        detail = {"loss": f" of {self.percent} %", "cut-link": f" to slave {self.other_slave}"}
        length = f", for {self.end_s - self.start_s:.0f} s" if self.end_s > self.start_s else ""
        return f"{self.name}{detail.get(self.name, '')} at {name_of(self.host)}{length}"


def name_of(host: int) -> str:
    names = {MASTER: "master"} | {number: user for user, number in USERS.items()}
    return names.get(host, f"slave{host}")


def kinds_in_turn(chance: random.Random) -> Iterator[Kind]:
    """Like cards from a deck, so that a short run has them all."""
    while True:
        yield from chance.sample(KINDS, len(KINDS))


def draw(chance: random.Random, kind: Kind, start_s: float, seconds: float) -> Fault:
    host = chance.choice(kind.hosts)
    is_long = kind.name == "cut-link" and chance.random() < 0.2
    length_s = RARE_LENGTH_S if is_long else chance.uniform(*kind.length_s)
    return Fault(kind.name, host, start_s, min(start_s + length_s, seconds), kind.holds,
                 chance.choice([slave for slave in SLAVES if slave != host]),
                 chance.choice((1, 3, 5, 10, 20)))


def make_schedule(seed: int, seconds: float) -> list[Fault]:
    chance = random.Random(seed)
    count = max(len(KINDS), round(seconds / MEAN_GAP_S))
    starts = sorted(chance.uniform(0.05, 0.95) * seconds for _ in range(count))
    faults = [Fault("move-behind-nat", MOVER, seconds / 2, seconds / 2, "nat")]
    for kind, start_s in zip(kinds_in_turn(chance), starts):
        if (kind.name, kind.hosts) == ("kill", (MASTER,)):
            start_s *= MASTER_MORTAL_SHARE
        fault = draw(chance, kind, start_s, seconds)
        if not any((fault.host, fault.holds) == (other.host, other.holds)
                   and fault.start_s <= other.end_s and other.start_s <= fault.end_s
                   for other in faults):
            faults.append(fault)
    return sorted(faults, key=lambda fault: fault.start_s)
