"""Trials of what a job may ask for, and of what its tasks may make."""

from pathlib import Path

from trials import BUILD, CappedPool, Result, Word, bound, expect, expect_equal, file_bound, trial

TRUE = '<command program="true"/>'


def accepts(pool: CappedPool, *words: Word) -> Result:
    """For a job that the pool is too small for."""
    result = pool.deskgrid("submit", *words)
    if result.returncode == 0:
        pool.output("cancel", result.stdout.strip())
    return result


def completes(pool: CappedPool, *words: Word) -> Result:
    result = pool.deskgrid("submit", *words)
    return result if result.returncode != 0 else pool.deskgrid("wait", result.stdout.strip())


def job_file(pool: CappedPool, inside: str) -> Path:
    return pool.write("job.xml", f"<job>{inside}</job>")


def option(what: str, name: str, refusal: str) -> None:
    bound(what, lambda pool, n: accepts(pool, name, str(n), "true"), refusal)


def repeated(what: str, element: str, around: str = TRUE + "{}", refusal: str = "at most {n}") -> None:
    def attempt(pool: CappedPool, count: int) -> Result:
        return accepts(pool, job_file(pool, around.format("".join(map(element.format, range(count))))))

    bound(what, attempt, refusal)


def array(pool: CappedPool, tasks: str) -> Result:
    return accepts(pool, job_file(pool, f'{TRUE}<array tasks="{tasks}"/>'))


def after(pool: CappedPool, count: int) -> Result:
    return completes(pool, "--after", ",".join([pool.complete("true")] * count), "true")


def command(pool: CappedPool, arguments: str, rest: str = "") -> Result:
    return completes(pool, job_file(pool, f'<command program="true">{arguments}</command>{rest}'))


def folder_of(pool: CappedPool, count: int) -> str:
    """The folder itself counts as one."""
    folder = pool.work / "in"
    folder.mkdir(exist_ok=True)
    for number in range(len(list(folder.iterdir())), count - 1):
        (folder / str(number)).touch()
    return "in"


def path_of(length: int) -> str:
    return ("d" * 99 + "/") * ((length - 1) // 100) + "f" * ((length - 1) % 100 + 1)


def input_at(pool: CappedPool, length: int) -> Result:
    pool.write(path_of(length), "")
    return completes(pool, "--input", path_of(length), "test", "-f", path_of(length))


def output_at(pool: CappedPool, length: int) -> Result:
    return completes(pool, "--output", "d*", "install", "-D", "/dev/null", path_of(length))


def task_inputs(pool: CappedPool, count: int) -> Result:
    pool.write("in", "")
    return accepts(pool, "--lines", pool.write("lines", "in\n" * count), "--input", "{line}", "true")


def outputs(pool: CappedPool, count: int) -> Result:
    return completes(pool, "--output", "*", "sh", "-c", f"seq {count} | xargs touch")


def long_outputs(pool: CappedPool, weight: int) -> Result:
    """Each path has 768 bytes, and so weighs 160 + 1,024."""
    folder = path_of(762)
    return completes(pool, "--output", "*", "sh", "-c",
                     f"mkdir -p {folder}; cd {folder}; seq -f %05g {-(-weight // 1184)} | xargs touch")


option("Ranks", "-n", "1 to {n}")
option("Cores of a task", "--cores", "1 to {n}")
option("Retries", "--retries", "0 to {n}")
option("Priority, either way", "--priority", "from -{n} to {n}")
option("Warning before an eviction", "--warning", "at most {n} s")
option("Speed that a task needs", "--speed", "to {n}")
repeated("Labels of a job", "<label>l{}</label>", TRUE + "<needs>{}</needs>")
repeated("Software that a job needs", "<software>s{}</software>", TRUE + "<needs>{}</needs>")
repeated("Commands for different platforms", '<command program="true" arch="a{}"/>', "{}")
bound("Jobs to run after", after, "at most {n} jobs")
bound("Name of a job", lambda pool, n: completes(pool, "--name", "x" * n, "true"), "{n} bytes")
bound("Ranks that need a speed or a bandwidth",
      lambda pool, n: accepts(pool, "-n", str(n), "--speed", "1", "true"), "at most {n} ranks")
bound("Tasks in an array", lambda pool, n: array(pool, f"1-{n}"), "tasks: split it")
bound("Index of a task", lambda pool, n: array(pool, str(n)), "from 0 to {n}")
bound("Ranges in an array", lambda pool, n: array(pool, ",".join(map(str, range(0, 2 * n, 2)))),
      "ranges: split it")
bound("Tasks in stepped ranges that overlap", lambda pool, n: array(pool, f"1-{2 * n}:2,2"),
      "name each task once", spare=1)
bound("An argument", lambda pool, n: command(pool, f"<arg>{'x' * n}</arg>"),
      "{n} bytes.*send it as a file")
bound("A variable, with its name", lambda pool, n: command(pool, "", f"<env>A={'x' * (n - 2)}</env>"),
      "{n} bytes.*send it as a file")
bound("Arguments, variables, globs, inputs and ranks together",
      lambda pool, n: accepts(pool, job_file(pool, f'<command program="true">{"<arg/>" * n}</command>')),
      "more than {n} elements", spare=20, heavy=True)
bound("A line of --lines",
      lambda pool, n: completes(pool, "--lines", pool.write("lines", "x" * n), "true"),
      "line 1 has more than {n} bytes: put")
bound("Path of an input", input_at, "longer than {n} bytes: pack", far=3)
bound("Path of an output", output_at, "longer than {n} bytes: pack", far=3, status=1)
bound("Inputs for all tasks", lambda pool, n: accepts(pool, "--input", folder_of(pool, n), "true"),
      "more than {n} files: pack", far=2, heavy=True)
bound("Inputs of single tasks, together", task_inputs, "more than {n} files.*split", heavy=True)
bound("Outputs of a task, an MPI job or a checkpoint", outputs, "more than {n} outputs: pack",
      far=2, status=1, heavy=True)
bound("The list of those outputs", long_outputs, "too long: pack", far=2, status=1, spare=1184,
      heavy=True)
file_bound("A job file", completes, "job.xml", f"<job>{TRUE}</job>", heavy=True)
file_bound("A plan in a job", lambda pool, path: completes(pool, "--plan", path, "true"), "plan",
           "0 -> 1\n", heavy=True)
file_bound("A file of --lines", lambda pool, path: accepts(pool, "--lines", path, "true"), "lines",
           "", "x" * 1023 + "\n", heavy=True)


@trial("Each stream of one attempt at a submitted task", heavy=True)
def long_logs(pool: CappedPool, limit: int) -> None:
    """One task does both: the endless stream starts only once the full one has been taken."""
    result = completes(pool, "sh", "-c", f"head -c {limit - 1} /dev/zero >&2 && echo >&2 && cat /dev/zero")
    expect(result, 1, "GiB")
    reply = pool.deskgrid("xml", stdin='<logs job="1" is_stderr="true" tail="1"/>').stdout
    assert f'<text offset="{limit - 1}">\n<' in reply, reply


@trial("A line that run keeps whole", heavy=True)
def long_lines(pool: CappedPool, limit: int) -> None:
    def lines(size: int) -> list[str]:
        script = f"head -c {size} /dev/zero | tr '\\0' $DESKGRID_TASK; echo"
        return pool.output("run", "-n", "2", "sh", "-c", script).split()

    expect_equal(sorted(lines(limit - 1)), ["0" * (limit - 1), "1" * (limit - 1)])
    pieces = lines(10 * limit)
    expect_equal(sum(map(len, pieces)), 20 * limit)
    assert not any("0" in piece and "1" in piece for piece in pieces)


@trial("Causes of failure that a job counts apart")
def causes(pool: CappedPool, limit: int) -> None:
    for tasks in limit - 1, 4 * limit:
        job = pool.submit("--array", f"1-{tasks}", "sh", "-c", "exit {task}")
        expect(pool.deskgrid("wait", job), 1)
        counts = [failure["count"] for failure in pool.listing("status", job)["failures"]]
        expect_equal((len(counts), sum(counts)), (min(tasks, limit), tasks))


@trial("A pin's value")
def pins(pool: CappedPool, limit: int) -> None:
    job = pool.submit("-n", "999", "true")
    for size, status in (limit, 0), (limit + 1, 2), (100 * limit, 2):
        request = f'<tune job="{job}"><pin name="a" value="{"1" * size}"/></tune>'
        expect(pool.deskgrid("xml", stdin=request), status, str(limit) * (status > 0))
    pool.output("cancel", job)


@trial("Outputs that a slave names as left out")
def skipped_outputs(pool: CappedPool, limit: int) -> None:
    for count in limit, 5 * limit:
        script = f"mkdir -p {path_of(1000)}; cd {path_of(1000)}; seq -f %099g {count} | xargs touch"
        result = pool.deskgrid("run", "--output", "*", "sh", "-c", script)
        expect_equal(result.stderr.count("is longer than"), limit)


@trial("Processes and threads of a task", heavy=True)
def threads(pool: CappedPool, limit: int) -> None:
    amounts = BUILD / "tests/limits/amounts"
    expect(completes(pool, amounts, "threads", str(limit)), 0)
    for count in limit + 1, 4 * limit:
        expect(completes(pool, amounts, "lasting-threads", str(count)), 1,
               f"limit of {limit} processes")
