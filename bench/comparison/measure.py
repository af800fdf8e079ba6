"""Running one test with one implementation, and checking that the figure can be trusted."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab import BENCH, Failure, Lab, Pool, Process, Word, call, compile_mpi

from .results import Result
from .rows import RAW_SEAL, Runner, Test

SLACK_SECONDS = 60
SLOWEST_SAMPLE_SECONDS = 0.3
PEER_EXIT_SECONDS = 1
WIFI_DELAY_MS = 2
NO_OFFLOAD = "tso off gso off tx-udp-segmentation off gro off".split()

# Inside the host, so that entering it is not counted.
STOPWATCH = ("bash", "-c", 'start=${EPOCHREALTIME/[.,]}; "$@" && '
             'echo "start_exit $((${EPOCHREALTIME/[.,]} - start)) us"', "stopwatch")


@dataclass(frozen=True)
class Bench:
    build: Path
    seconds: float | None  # None: each test's own
    samples: int

    def compile(self, implementation: str, program: str) -> None:
        ours = implementation == "deskgrid"
        compile_mpi(self.build / "bin/minimpicc" if ours else f"mpicc.{implementation}", program,
                    self.build / "bench" / implementation)

    def measure(self, test: Test, runner: Runner) -> Result:
        if runner == RAW_SEAL:
            return self._measure_sealing(test)
        result = Result()
        with Lab(1) if test.link == "local" else Lab(test.ranks, test.link) as lab:
            try:
                self._run(lab, test, runner, result)
                check(test, result)
            except Failure as failure:
                result.problem, result.logs = str(failure), lab.logs()
        return result

    def _measure_sealing(self, test: Test) -> Result:
        result = Result(call(self.build / "bench/raw-seal").splitlines())
        rate = result.figure("pair_rate") or result.figure("aes_rate") or result.figure("chacha_rate")
        assert rate
        result.output.append(f"{test.case} {rate[0]} {rate[1]}")
        return result

    def _run(self, lab: Lab, test: Test, runner: Runner, result: Result) -> None:
        program = self.build / "bench" / runner.implementation / test.program
        seconds = self.seconds or test.seconds
        samples = self.samples if test.latency_bound else 0
        job: list[Word] = [program, "-t", seconds, *(("-n", str(samples)) if samples else ()),
                           test.case]

        lab.netlab("tcp", runner.tcp)
        if test.loss is not None:  # replaces the profile's rule for the path, and keeps its rates
            lab.netlab("link", "1-2", "1-2", "delay", WIFI_DELAY_MS, "loss", test.loss)
        for host in () if test.has_offload else lab.hosts:
            call(*lab.on(host, "ethtool", "-K", "eth0", *NO_OFFLOAD))
        pool = None
        if runner.implementation == "deskgrid" and test.link != "local":
            pool = Pool(lab, self.build, 1, lab.hosts, runner.environment)
            # Leaves the program in the slaves' caches, so that its bytes are not counted below.
            warm_up = "barrier" if test.program == "mpibench" else test.case
            pool.run(program, "-t", 1e-6, warm_up).finish(time.monotonic() + SLACK_SECONDS)

        sent_before = lab.bytes_sent()
        if pool:
            process = pool.run(*runner.options, *(word for setting in runner.environment
                                                  for word in ("--env", setting)), *job)
        else:
            process = lab.start("run", [*self._launcher(lab, test, runner), *job])
        result.output = process.lines
        deadline = time.monotonic() + SLACK_SECONDS + 3 * seconds + samples * SLOWEST_SAMPLE_SECONDS
        if runner.implementation == "deskgrid":
            process.finish(deadline)
        else:
            finish_peer(process, test, deadline)
        result.bytes_sent = lab.bytes_sent() - sent_before
        result.emulator = lab.emulator_counters()

    def _launcher(self, lab: Lab, test: Test, runner: Runner) -> list[Word]:
        if test.link != "local":
            return [*lab.environment, BENCH / "peer-run", runner.implementation, test.ranks]
        launchers: dict[str, list[Word]] = {
            "deskgrid": [self.build / "bin/minimpiexec"],
            "mpich": ["mpiexec.mpich"],
            "openmpi": ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"],
        }
        return lab.on(1, *(STOPWATCH if test.case == "start_exit" else ()),
                      *launchers[runner.implementation], "-n", test.ranks)


def last_figure(test: Test) -> str:
    return f"{test.case}_samples" if test.case.startswith("pingpong") else test.case


def finish_peer(process: Process, test: Test, deadline: float) -> None:
    """MPICH often prints every result and then never exits, which is not held against it."""
    while not Result(process.lines).figure(last_figure(test)):
        if not process.read_line(deadline):
            process.finish(deadline)
            return
    with suppress(Failure):
        process.finish(time.monotonic() + PEER_EXIT_SECONDS)


def check(test: Test, result: Result) -> None:
    if not result.figure(last_figure(test)):
        raise Failure("it printed no result")
    expected = 0 if test.link == "local" else result.operations(test) * test.wire_bytes
    if result.bytes_sent < expected:
        raise Failure(f"only {result.bytes_sent} of at least {expected} bytes crossed the lab")
    for counter in "oversized", "overrun", "unsent":
        if result.emulator.get(counter):
            raise Failure(f"the emulator itself lost {result.emulator[counter]} packets ({counter})")
