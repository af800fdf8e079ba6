"""The master's CPU time for each of the dashboard's requests, in a large pool with a large job."""

import argparse
import statistics
import sys
from pathlib import Path

from harness import BUILD, read_lines
from visitor import Visitor, WebPool

REPEATS = 9


def loop_cpu_ms(pool: WebPool) -> float:
    """Of the thread that runs the master's event loop."""
    return int(Path(f"/proc/{pool.daemons['master'].pid}/schedstat").read_text().split()[0]) / 1e6


def measure(visitor: Visitor, path: str) -> None:
    times = []
    for _ in range(REPEATS):
        before = loop_cpu_ms(visitor.pool)
        answer = visitor.send(path)
        assert answer.status == 200, answer
        visitor.send("/icon.svg")  # by its answer, the kernel has counted the time of the last
        times.append(loop_cpu_ms(visitor.pool) - before)
    print(f"| `{path}` | {len(answer.body) / 1024:.0f} KiB | {statistics.median(times):.1f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/dashboard", description=__doc__)
    parser.add_argument("--slaves", default="1000", help="how many stand-ins (default 1000)")
    parser.add_argument("--tasks", default="1000000", help="of the job (default 1000000)")
    options = parser.parse_args()

    pool = WebPool()
    try:
        crowd = pool.start(BUILD / "bench/stand-ins", options.slaves)
        token = pool.invite("slave", "--uses", options.slaves)
        print(token, file=crowd.stdin, flush=True)
        read_lines(crowd, 1)
        print(f"{options.slaves} slaves are in; running the job", file=sys.stderr)
        job = pool.submit("--array", f"1-{options.tasks}", "sleep", "0")
        pool.start(BUILD / "bin/deskgrid", "wait", job).wait()
        visitor = Visitor(pool).log_in()
        print("| Request | Answer | CPU |\n|---|---|---|")
        about_job = [
            f"status?job={job}",
            f"tasks?job={job}&limit=50",
            f"tasks?job={job}&failed=true",
        ]
        for question in "slaves", "heat-map", "jobs?limit=100", *about_job:
            measure(visitor, f"/api/v1/{question}")
        measure(visitor, "/metrics")
    finally:
        pool.close()


if __name__ == "__main__":
    main()
