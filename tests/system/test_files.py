"""Programs, libraries, inputs and outputs on their way to and from slaves."""

import os
import shutil
import signal
import unittest

from harness import BIN, BUILD, RANK, SharedPoolCase, finish, read_lines, suspend, wait_until


class Files(SharedPoolCase):
    def test_each_rank_gets_its_own_copy_of_files_and_folders(self) -> None:
        self.pool.write("a/b", "deep\n")
        self.pool.write("data/sub dir/\udcff<x>", "odd\n")
        self.pool.write("data/nothing", "")
        self.pool.write("../outside", "outside\n")
        (self.pool.work / "data/hollow").mkdir()
        self.pool.write("bin/go", """#!/bin/sh -e
            test -d data/hollow; test -f data/nothing; test ! -x a/b
            echo $(cat a/b data/sub*/* outside); echo changed >a/b""", 0o755)
        inputs = ("--input", "./a//b", "--input", "data/", "--input", "../outside", "--input", "a")
        for _ in range(2):
            out = self.pool.output("run", "-n", "4", *inputs, "bin/go")
            self.assertEqual(out, "deep odd outside\n" * 4)

    def test_outputs_come_back(self) -> None:
        script = """mkdir -p d/e; echo {task} >d/e/{task}; echo same >same; echo {task} >clash
                    echo >ignored; ln -s "$0" d/link; ln -s "${0%/*}" d/up; chmod +x same
                    printf unfinished >&2"""
        globs = ("--output", "./d/", "--output", "s?me", "--output", "clash", "--output", "none*")
        secret = self.pool.write("../private/secret", "secret")
        result = self.pool.deskgrid("run", "-n", "3", *globs, "sh", "-c", script, secret)
        found = self.files()
        self.assertEqual(found, {"d/e/0": "0", "d/e/1": "1", "d/e/2": "2", "same": "same",
                                 "clash": "0", "clash.rank1": "1", "clash.rank2": "2"})
        self.assertTrue(os.access(self.pool.work / "same", os.X_OK))
        self.assertIn("unfinished\ndeskgrid: no file matches --output none*\n", result.stderr)

    def files(self) -> dict[str, str]:
        paths = [path for path in self.pool.work.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.pool.work)): path.read_text().strip() for path in paths}

    def test_outputs_that_clash_get_names_that_are_free(self) -> None:
        (self.pool.work / "b").mkdir()
        self.pool.write("d", "mine")
        script = """echo {task} >c; test {task} = 1 && mkdir x && echo y >x/y && exit
                    mkdir d; for f in .a b c.rank1 d/e x; do echo $f >$f; done"""
        self.pool.output("run", "-n", "2", "--output", ".", "sh", "-c", script)
        self.assertEqual(self.files(), {
            ".a": ".a", "b.rank0": "b", "c": "0", "c.rank1": "c.rank1", "c.rank1.rank1": "1",
            "d": "mine", "d.rank0/e": "d/e", "x.rank0": "x", "x/y": "y"})

    def test_an_output_that_cannot_be_stored_costs_no_other(self) -> None:
        name = "n" * 255  # with no room for a suffix
        (self.pool.work / name).mkdir()
        script = f"head -c 600000 /dev/zero >{name}; echo z >z"
        result = self.pool.deskgrid("run", "--output", "*", "sh", "-c", script)
        self.assertIn("cannot write nnn", result.stderr)
        self.assertEqual((result.returncode, self.files()), (1, {"z": "z"}))

    def test_an_output_that_cannot_be_collected_costs_no_other(self) -> None:
        deep = "/".join(["d" * 200] * 6)
        script = f"mkdir -p {deep} shut; touch {deep}/f secret; chmod 0 shut secret; echo z >z"
        result = self.pool.deskgrid("run", "--output", "*", "sh", "-c", script)
        self.assertRegex(result.stderr, "left out: the path d+... is longer")
        self.assertEqual((result.returncode, self.files()["z"]), (1, "z"))
        if os.geteuid() != 0:
            self.assertIn("cannot read shut: Permission denied", result.stderr)
            self.assertIn("cannot read secret: Permission denied", result.stderr)

    def test_damaged_copies_in_the_caches_are_replaced(self) -> None:
        pool = self.new_pool("x")
        pool.write("in", "sound")
        pool.output("run", "--input", "in", "true")
        pool.stop("x")
        copies = [path for path in pool.root.glob("*/cache-1/*") if path.stat().st_size == 5]
        for path in copies:
            path.chmod(0o600)
            path.write_text("wrong")
        pool.start_slave("x")
        self.assertEqual((len(copies), pool.output("run", "--input", "in", "cat", "in")),
                         (2, "sound"))

    def test_a_job_fails_if_the_masters_own_copy_is_damaged(self) -> None:
        pool = self.new_pool()
        pool.write("in", "sound")
        job = pool.submit("--input", "in", "cat", "in")
        copy, = (path for path in pool.root.glob("master/jobs-1/*/*") if path.stat().st_size == 5)
        copy.chmod(0o600)
        copy.write_text("wrong")
        pool.start_slave("x", "--join", pool.invite("slave"))
        self.assertIn("damaged at the master", pool.deskgrid("wait", job).stderr)
        pool.output("run", "--input", "in", "grep", "sound", "in")

    def test_a_run_gets_its_outputs_although_its_job_is_removed(self) -> None:
        # It prints nothing, or its end would wait for the stopped client's receipt.
        nap = f"sleep 600.{os.getpid()}"
        run = self.pool.start_run("--output", "o", "sh", "-c", f"exec 2>&-; {nap}; echo kept >o")
        wait_until(lambda: self.pool.call("pgrep", "-xf", nap).stdout, "the job runs")
        suspend(run.pid)
        os.kill(int(self.pool.call("pgrep", "-xf", nap).stdout), signal.SIGKILL)
        job = str(self.pool.last_job()["id"])
        self.pool.output("wait", job)
        self.pool.output("remove", "--ended")
        self.pool.complete("true")  # by now the master has cleared up
        run.send_signal(signal.SIGCONT)
        self.assertEqual((finish(run).returncode, self.files()), (0, {"o": "kept"}))
        wait_until(lambda: not (self.pool.root / "master/jobs-1" / job).exists(), "its files go")

    def test_outputs_are_not_collected_for_a_client_that_has_gone(self) -> None:
        script = "head -c 1234 /dev/zero >o; echo; exec sleep 600"
        run = self.pool.start_run("--output", "o", "sh", "-c", script)
        read_lines(run, 1)
        run.kill()
        self.pool.wait_for(dict.fromkeys("abc", "idle"))
        sizes = [path.stat().st_size for path in self.pool.root.glob("master/cache-1/*")]
        self.assertNotIn(1234, sizes)

    def test_a_job_has_no_link_into_the_cache(self) -> None:
        script = 'stat -c %h "${LD_LIBRARY_PATH%%:*}"/libmpi_abi.so.1'
        self.assertEqual(self.pool.output("run", "sh", "-c", script), "1\n")

    def test_a_failed_job_also_returns_its_outputs(self) -> None:
        result = self.pool.deskgrid("run", "--output", "log-{task}", "sh", "-c", ">log-0; exit 3")
        self.assertEqual((result.returncode, os.listdir(self.pool.work)), (3, ["log-0"]))

    def test_a_large_file_survives_the_round_trip_and_is_sent_once(self) -> None:
        data = os.urandom(7_000_001)
        (self.pool.work / "big").write_bytes(data)

        def copy_everywhere() -> list[int]:
            self.pool.output("run", "-n6", "--input", "big", "--output", "c", "mv", "big", "c")
            cached = [path.stat() for path in self.pool.root.glob("[abc]/cache-1/*")]
            return sorted(status.st_mtime_ns for status in cached if status.st_size == len(data))

        first = copy_everywhere()
        self.assertEqual((len(first), first), (3, copy_everywhere()))
        self.assertTrue((self.pool.work / "c").read_bytes() == data)

    def test_job_folders_are_removed_even_if_write_protected(self) -> None:
        self.pool.output("run", "-n", "6", "sh", "-c", "mkdir -p a/b; touch a/b/c; chmod 0 a/b a")
        wait_until(lambda: not any(self.pool.root.glob("*/running-jobs/*")), "they are removed")

    def test_bad_paths_are_refused(self) -> None:
        self.pool.write("x", "one")
        self.pool.write("../x", "other")
        self.pool.write("../d", "a file")
        self.pool.write("d/e/f", "in a folder")
        os.mkfifo(self.pool.work / "fifo")
        (self.pool.work / "loop").mkdir()
        (self.pool.work / "loop/back").symlink_to(".")
        for options, pattern in [
            (["--input", "absent"], "absent: No such file"),
            (["--input", "fifo"], "neither a file nor a folder"),
            (["--input", "loop"], "link to a folder that it is in"),
            (["--input", "x", "--input", "../x"], "both be x"),
            (["--input", "d/e/f", "--input", "../d"], "both be d "),
            (["--input", "../d", "--input", "d/e/f"], "both be d "),
            (["--output", "../x"], "not inside"),
            (["--output", "/tmp/*"], "not inside"),
        ]:
            self.assert_one_line(self.pool.deskgrid("run", *options, "true"), 2, pattern)

    def test_ranks_load_the_shipped_library_even_from_a_lone_client(self) -> None:
        client = shutil.copy(BIN / "deskgrid", self.pool.work)
        out = self.pool.call(client, "run", RANK, "library").stdout
        self.assertRegex(out, f"library {self.pool.root}/[abc]/running-jobs/.*/lib/libmpi_abi")

    def test_slaves_need_no_sight_of_the_build_folder(self) -> None:
        pool = self.new_pool()
        unshare = ("unshare", "--user", "--map-root-user", "--mount")
        cover = 'mount -t tmpfs none "$0" && test ! -e "$0/lib" && exec "$@"'
        if pool.call(*unshare, "sh", "-c", cover, BUILD, "true").returncode != 0:
            self.skipTest("this system gives users no mount namespaces")
        slave = shutil.copy(BIN / "deskgrid-slave", pool.root)
        for name in "xy":
            options = ("--dedicated", "--name", name, "--slots", "2", "--join", pool.invite("slave"))
            pool.start_daemon(name, *unshare, "sh", "-c", cover, BUILD, slave, *options)
        pool.wait_for({"x": "idle", "y": "idle"})
        self.assertEqual(pool.output("run", "-n", "4", RANK, "library").count("running-jobs"), 4)

    def test_the_cache_stays_within_its_limit(self) -> None:
        pool = self.new_pool()
        pool.start_slave("x", "--cache", "1", "--slots", "3", "--join", pool.invite("slave"))
        pool.wait_for({"x": "idle"})
        for name in "012":
            (pool.work / name).write_bytes(os.urandom(700_000))
        runs = [pool.start_run("--input", name, "wc", "-c", name) for name in "012"]
        self.assertEqual([finish(run).stdout for run in runs], [f"700000 {n}\n" for n in "012"])
        pool.stop("x")
        self.assertLess(sum(path.stat().st_size for path in pool.root.glob("x/cache-1/*")), 1 << 20)


if __name__ == "__main__":
    unittest.main()
