"""Trials of minimpiexec, deskgrid place, and the libraries that programs link to."""

from trials import BIN, BUILD, CappedPool, Result, Word, bound, expect, file_bound, padded, trial

AMOUNTS = BUILD / "tests/limits/amounts"


def launch(pool: CappedPool, *words: str) -> Result:
    """No host is dialled: `false` stands in for ssh, and its failure counts as being accepted."""
    result = pool.call(BIN / "minimpiexec", "--listen", "127.0.0.1", "--ssh", "false", *words, "true")
    if result.returncode == 1 and "ssh" in result.stderr:
        result.returncode = 0
    return result


def host_file(pool: CappedPool, text: str) -> Result:
    return launch(pool, "-n", "1", "-f", str(pool.write("hosts", text)))


def place(pool: CappedPool, *words: str, table: str = "0\n", plan: str = "ranks 1\n") -> Result:
    return pool.deskgrid("place", "--latency", pool.write("table", table), "--plan",
                         pool.write("plan", plan), "--method", "random", *words)


def amount(what: str, kind: str, refusal: str, status: int, far: int = 10) -> None:
    bound(what, lambda pool, n: pool.call(AMOUNTS, kind, str(n)), refusal, status=status, far=far)


bound("Ranks of minimpiexec on one host", lambda pool, n: launch(pool, "-n", str(n)), "1 to {n}",
      far=8, heavy=True)
bound("Entries in a host file or list", lambda pool, n: host_file(pool, "localhost\n" * n),
      "more than {n} hosts: name each once")
bound("A host's name", lambda pool, n: host_file(pool, "x" * n), "up to {n} letters")
bound("--ssh-timeout", lambda pool, n: launch(pool, "--ssh-timeout", str(n)), "1 to {n}")
file_bound("A host file", lambda pool, path: launch(pool, "-f", str(path)), "hosts", "localhost\n")

bound("Search time of place", lambda pool, n: place(pool, "--time", str(n)), "at most {n}")
bound("Ranks in a plan",
      lambda pool, n: place(pool, "--slots", str(n), plan=f"ranks {n}\n"), "{n}", heavy=True)


@trial("Hosts in a table", heavy=True)
def large_table(pool: CappedPool, limit: int) -> None:
    pool.memory_cap *= 3
    expect(place(pool, table=("," * (limit - 1) + "1\n") * limit), 0)
    for hosts in limit + 1, 100 * limit:
        expect(place(pool, table="1," * hosts), 2, f"{limit}")


@trial("A table or plan for place", heavy=True)
def large_files(pool: CappedPool, limit: int) -> None:
    def place_with(table: Word, plan: Word) -> Result:
        return pool.deskgrid("place", "--latency", table, "--plan", plan, "--method", "random")

    table, plan = pool.write("table", "0\n"), pool.write("plan", "ranks 1\n")
    for size in limit + 1, 100 * limit:
        large = padded(pool, "large", "", size, limit)
        for result in place_with(large, plan), place_with(table, large):
            expect(result, 2, "larger than the limit of 2.0 GiB: shorten it")
    pool.memory_cap = 3 * limit
    comment = "#" * 4095 + "\n"
    expect(place_with(table, padded(pool, "large", "ranks 1\n", limit, limit, comment)), 0)


@trial("Edges of a distributed graph", heavy=True)
def edges(pool: CappedPool, limit: int) -> None:
    """So many take 16 GiB. Under the cap, they get as far as asking for that."""
    for count, pattern in ((limit, "MPI_ERR_NO_MEM"), (limit + 1, f"{limit} edges: have other"),
                           (10 * limit, f"{limit} edges: have other")):
        result = pool.call(AMOUNTS, "edges", str(count))
        assert result.returncode != 0 and pattern in result.stderr, result


@trial("Offers, and requests, in a round of matchmaking", heavy=True)
def large_round(pool: CappedPool, limit: int) -> None:
    pool.memory_cap *= 4
    expect(pool.call(AMOUNTS, "offers", str(limit)), 0)
    for offers in limit + 1, 4 * limit:
        expect(pool.call(AMOUNTS, "offers", str(offers)), 2, f"at most {limit} offers")


amount("Vertices of a sub-network to find", "vertices", "at most {n} vertices", 2, far=2)
amount("Tunables of an agent", "tunables", "at most {n} tunables", 1)
amount("Partitions of an agent", "partitions", "at most one partition", 1)
amount("Variants of a tunable", "variants", "more than {n} variants", 1)
amount("Metrics of an agent", "metrics", "at most {n} metrics", 1)
amount("Name of a tunable, variant or metric", "name", "use 1 to {n} letters", 1)
amount("A tunable number, either way", "number", "high <= {n}", 1, far=2)
amount("Items of a partition", "items", r"from 0 to 2\^48", 1)
