"""What is compared with what, and the targets."""

from dataclasses import dataclass, replace

MIB = 1 << 20
PROFILES = ("clean", "lan", "wifi", "wan", "bad")
LOSSY = ("wifi", "wan", "bad")
LOSSES = (0, 1, 2, 5, 10)


@dataclass(frozen=True)
class Test:
    """One job, on a fresh lab."""

    case: str
    link: str  # a netlab profile, or "local" for all ranks on one host
    program: str = "mpibench"
    ranks: int = 2
    seconds: float = 1
    wire_bytes: int = 0  # the least that one operation sends across the lab
    has_offload: bool = True  # whether the hosts' interfaces take and give many packets as one
    loss: int | None = None  # in percent, in place of the profile's

    @property
    def name(self) -> str:
        loss = "" if self.loss is None else f"-loss{self.loss}"
        ranks = "" if self.ranks == 2 else f"-{self.ranks}ranks"
        return f"{self.link}{loss}-{self.case}{ranks}{'' if self.has_offload else '-no_offload'}"

    @property
    def latency_bound(self) -> bool:
        """Such a test runs for a number of samples, and needs next to no processor time."""
        return self.link in LOSSY and self.case in ("pingpong_8", "jacobi")

    @property
    def rounds(self) -> int:
        """Figures that the processor bounds drift; those that the link bounds do so much less."""
        return 5 if self.link in ("clean", "local") else 1


@dataclass(frozen=True)
class Runner:
    """An implementation with its settings."""

    name: str
    implementation: str
    tcp: str = "cubic"
    options: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()


DESKGRID = Runner("deskgrid", "deskgrid")
UDP = Runner("deskgrid-udp", "deskgrid", options=("--transport", "udp"))
TCP = tuple(Runner(f"deskgrid-tcp-{tcp}", "deskgrid", tcp, ("--transport", "tcp"))
            for tcp in ("cubic", "bbr"))
UNCOMPRESSED = Runner("deskgrid-uncompressed", "deskgrid", options=("--compression", "none"))
SMALL_BUFFERS = Runner("deskgrid-208k", "deskgrid", environment=("DESKGRID_SOCKET_BUFFER=212992",))
RAW_SEAL = Runner("raw-seal", "deskgrid")

LOCAL_PEERS = (Runner("mpich", "mpich"), Runner("openmpi", "openmpi"))
CUBIC_PEERS = tuple(replace(peer, name=f"{peer.name}-cubic") for peer in LOCAL_PEERS)
BBR_PEERS = tuple(replace(peer, name=f"{peer.name}-bbr", tcp="bbr") for peer in LOCAL_PEERS)
PEERS = CUBIC_PEERS + BBR_PEERS


@dataclass(frozen=True)
class Row:
    """The subject's figure, over that of the best rival."""

    suite: str
    test: Test
    target: float | None  # an upper bound for times, a lower one for rates
    rivals: tuple[Runner, ...] = PEERS
    subject: Runner = DESKGRID
    statistic: str = ""
    note: str = ""

    @property
    def figure(self) -> str:
        return self.test.case + (f"_{self.statistic}" if self.statistic else "")

    @property
    def name(self) -> str:
        return "-".join(filter(None, (f"{self.suite}/{self.test.name}", self.statistic, self.note)))


def pingpong(link: str) -> Test:
    return Test("pingpong_8", link, wire_bytes=2 * 50)  # two frames, each with UDP's headers or more


def stream(link: str) -> Test:
    return Test("stream_1m", link, seconds=2 if link in ("clean", "local") else 8, wire_bytes=MIB)


def jacobi(link: str, ranks: int = 2) -> Test:
    return Test("jacobi", link, ranks=ranks, wire_bytes=4096)


def collective(case: str, link: str) -> Test:
    least_bytes = {"allreduce_8": 6 * 50, "bcast_1m": 3 * MIB, "alltoall_64k": 12 * 64 * 1024}
    return Test(case, link, ranks=4, seconds=8 if case == "bcast_1m" else 4,
                wire_bytes=least_bytes[case])


def datastream(case: str, link: str) -> Test:
    return Test(case, link, "datastream", seconds=2 if link == "clean" else 5,
                wire_bytes=MIB // 10 if case == "text" else MIB)


def start_and_exit(ranks: int) -> Test:
    return Test("start_exit", "local", "hello", ranks)


SHAPED = [
    Row("latency", pingpong("wifi"), 0.05, statistic="p99"),
    Row("latency", pingpong("wan"), 0.2, statistic="p99"),
    Row("latency", pingpong("bad"), 0.35, statistic="p99"),
    Row("latency", jacobi("wifi"), 0.8),
    Row("latency", jacobi("bad"), 0.5),
    Row("bulk", stream("lan"), 0.97),
    Row("bulk", stream("wifi"), 0.97),
    Row("bulk", stream("wan"), 1.15),
    Row("bulk", stream("bad"), 1.05),
    Row("bulk", stream("wifi"), 6, CUBIC_PEERS, note="cubic"),
    Row("bulk", stream("wan"), 30, CUBIC_PEERS, note="cubic"),
]

ROWS = [
    Row("clean", pingpong("clean"), 0.85, statistic="median"),
    Row("clean", Test("pingpong_4k", "clean", wire_bytes=2 * 4096), 1.0, statistic="median"),
    Row("clean", Test("pingpong_64k", "clean", wire_bytes=2 * 65536), 1.5, statistic="median"),
    Row("clean", jacobi("clean"), 1.0),
    Row("clean", stream("clean"), 0.5),
    # Stands in for the row above where the cipher cannot use VAES.
    Row("clean", stream("clean"), 0.8, (RAW_SEAL,), note="sealed"),
    Row("clean", replace(stream("clean"), has_offload=False), 0.7),
    Row("clean", Test("rate_8", "clean", wire_bytes=8), 10),
    Row("clean", Test("idle_cpu", "clean"), 0.01),
    Row("start", start_and_exit(4), 0.3, LOCAL_PEERS),
    Row("start", start_and_exit(32), 0.3, LOCAL_PEERS),
    Row("slave", pingpong("local"), 1.0, LOCAL_PEERS, statistic="median"),
    Row("slave", stream("local"), 1.0, LOCAL_PEERS),
    Row("slave", jacobi("local", ranks=8), 1.0, LOCAL_PEERS),
    *SHAPED,
    *(replace(row, suite="buffers", subject=SMALL_BUFFERS) for row in SHAPED),
    Row("collectives", collective("allreduce_8", "wifi"), 0.6),
    Row("collectives", collective("allreduce_8", "wan"), 0.6),
    # Under cubic, one such broadcast takes seconds; the bulk rows show why.
    Row("collectives", collective("bcast_1m", "wifi"), 0.5, BBR_PEERS),
    Row("collectives", collective("bcast_1m", "wan"), 0.3, BBR_PEERS),
    Row("collectives", collective("alltoall_64k", "wifi"), 0.5),
    Row("collectives", collective("alltoall_64k", "wan"), 0.35),
    *(Row("transport", pingpong(link), None, TCP, UDP, "p99" if link in LOSSY else "median")
      for link in PROFILES),
    *(Row("transport", stream(link), None, TCP, UDP) for link in PROFILES),
    *(Row("loss", replace(stream("wifi"), loss=loss, seconds=4), None, BBR_PEERS) for loss in LOSSES),
    *(Row("loss", replace(pingpong("wifi"), loss=loss), None, BBR_PEERS, statistic="p99") for loss in LOSSES),
    Row("compression", datastream("text", "wan"), 2.5, (UNCOMPRESSED,)),
    *(Row("compression", datastream("random", link), 0.97, (UNCOMPRESSED,)) for link in PROFILES),
]
