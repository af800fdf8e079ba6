"""Trials of a pool's members, its queue and its listings."""

import os
import re
import xml.etree.ElementTree as tree

from trials import (BIN, BUILD, CappedPool, Result, Word, bound, expect, expect_equal, file_bound,
                    trial)

MISFITS = ('<job><command program="true"/><needs><label>absent</label></needs></job>\n'
           '<job><command program="true"/><mpi ranks="3"/></job>\n')


def slave_starts(pool: CappedPool, *words: Word) -> Result:
    slave = BIN / "deskgrid-slave"
    state = pool.work / "state"
    result = pool.call(slave, "--state", state, "--join", pool.invite("slave"), "--background",
                       "--dedicated", *words)
    if result.returncode == 0:
        expect(pool.call(slave, "stop", "--state", state), 0)
    return result


def master_starts(pool: CappedPool, advertised: str) -> Result:
    """It is refused before --version is reached, or not at all. So no address is ever dialled."""
    return pool.call(BIN / "deskgrid-master", "--advertise", advertised, "--version")


def names_of(size: int) -> str:
    return ",".join("a" * len(range(part, size - 1, 2)) for part in range(2))


def submit_many(pool: CappedPool, count: int) -> Result:
    return pool.call(BUILD / "tests/limits/submit-many", stdin=MISFITS * (count // 2))


bound("Slots of a slave", lambda pool, n: slave_starts(pool, "--slots", str(n)), "1 to {n}")
bound("Name of a slave", lambda pool, n: slave_starts(pool, "--name", "x" * n), "1 to {n} bytes")
bound("Name of a user", lambda pool, n: pool.deskgrid("invite", "user", "x" * n), "1 to {n} bytes")
bound("A label of a slave", lambda pool, n: slave_starts(pool, "--label", "x" * n),
      "at most {n} bytes")
bound("Labels of a slave, and paths that it allows",
      lambda pool, n: slave_starts(pool, *(f"--label=l{i}" for i in range(n))), "at most {n} of")
bound("--processes of a slave", lambda pool, n: slave_starts(pool, "--processes", str(n)),
      "1 to {n}")
bound("--idle-after of a slave", lambda pool, n: slave_starts(pool, "--idle-after", f"{n}d"),
      "at most {n} days")
bound("--leave-when-idle of a slave",
      lambda pool, n: slave_starts(pool, "--leave-when-idle", f"{n}d"), "at most {n} days")
bound("Uses of a token", lambda pool, n: pool.deskgrid("invite", "slave", "--uses", str(n)),
      "1 to {n}")
bound("Addresses in --advertise",
      lambda pool, n: master_starts(pool, ",".join(f"127.0.0.{i + 1}" for i in range(n))),
      "at most {n} addresses", far=5)
bound("Text of --advertise", lambda pool, n: master_starts(pool, names_of(n)), "at most {n} bytes")
bound("--interval of top", lambda pool, n: pool.deskgrid("top", "--once", "--interval", f"{n}s"),
      "100ms to 1h")
bound("--time of doctor", lambda pool, n: pool.deskgrid("doctor", "--time", f"{n}m"),
      "at most {n}m", heavy=True)
file_bound("A config file", lambda pool, path: slave_starts(pool, "--config", path), "slave.conf",
           "slots = 1\n")


@trial("A daemon's log")
def long_log(pool: CappedPool, limit: int) -> None:
    state = pool.work / "state"
    for size in 0, limit - 1, 1000 * limit:
        if size > 0:
            os.truncate(state / "log", size)
        expect(slave_starts(pool), 0)
        expect_equal((state / "log.old").exists(), size > limit)


@trial("A slave's cache", heavy=True)
def cache(pool: CappedPool, limit: int) -> None:
    """The default is only read. A cache of 16 MiB is filled, which also gets the MPI library."""
    def cached_after(*sizes: int) -> list[int]:
        pool.start_slave("small", "--join", pool.invite("slave"), "--cache", "16", "--label", "small")
        for size in sizes:
            (pool.work / "in").write_bytes(os.urandom(size))
            pool.complete("--label", "small", "--input", "in", "true")
        pool.stop("small")
        return [path.stat().st_size for path in pool.root.glob("small/cache-1/*")]

    usage = pool.call(BIN / "deskgrid-slave", "--help").stdout
    assert re.search(rf"--cache .*\b{limit // 2**20}\b", usage), usage
    size = 4 * 2**20
    expect_equal(cached_after(size, size).count(size), 2)
    assert 2 * size < sum(cached_after(10 * size, *[size] * 6)) <= 4 * size


@trial("Jobs of one user, queued or running", heavy=True)
def full_queue(pool: CappedPool, limit: int) -> None:
    expect(submit_many(pool, limit), 0)
    expect(submit_many(pool, limit), 1, f"limit of {limit},.*use an array")
    pool.output("cancel", "1")
    pool.complete("true")
    pool.complete("-n", "2", "true")


@trial("Connections of a rank in status", heavy=True)
def many_connections(pool: CappedPool, limit: int) -> None:
    pool.start_slave("wide", "--join", pool.invite("slave"), "--slots", str(3 * limit))
    for ranks in limit + 1, 3 * limit:
        job = pool.complete("-n", str(ranks), "--transport", "udp", BUILD / "tests/limits/amounts",
                            "greetings", "0")
        counts = {len(rank["connections"]) for rank in pool.listing("status", job)["ranks"]}
        expect_equal(counts, {limit})


@trial("Jobs in jobs", heavy=True)
def long_listing(pool: CappedPool, limit: int) -> None:
    for more in limit, 2000:
        expect(submit_many(pool, more), 0)
        listed = [int(job.attrib["id"]) for job in tree.fromstring(pool.output("jobs", "--xml"))]
        expect_equal(listed, list(range(listed[-1] - limit + 1, listed[-1] + 1)))
    expect_equal(listed[-1], limit + 2000)
