"""What a task of a bag sees, and what becomes of it."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, JACOBI, Case, is_alive, pids_in, wait_until, wait_until_dead
from workshop import UNIT, Workshop


class Tasks(Case):
    pool: Workshop

    @classmethod
    def setUpClass(cls) -> None:
        cls.pool = Workshop()
        cls.addClassCleanup(cls.pool.close)
        cls.pool.add_slave("a")

    def setUp(self) -> None:
        self.pool.work = Path(tempfile.mkdtemp(dir=self.pool.root))
        for mark in self.pool.board.iterdir():
            mark.unlink()

    def reason(self, job: str) -> str:
        self.pool.finish(job, 1)
        return str(self.pool.tasks(job)[0]["reason"])

    def test_each_task_has_its_own_number_and_output(self) -> None:
        job = self.pool.submit_script("--array 1-40", """echo {task} $DESKGRID_TASK \\
            $DESKGRID_ATTEMPT $DESKGRID_SLAVE $DESKGRID_CORES $OMP_NUM_THREADS; echo {task} >&2""")
        self.assertEqual(self.pool.finish(job), "".join(f"{n} {n} 1 a 1 1\n" for n in range(1, 41)))
        self.assertEqual(self.pool.output("logs", job, "--stderr").split(),
                         [str(n) for n in range(1, 41)])

    def test_a_task_of_two_cores_has_the_slave_to_itself(self) -> None:
        job = self.pool.submit_script("--array 1-3 --cores 2", """mkdir "$BOARD/alone" &&
            echo $DESKGRID_CORES $OMP_NUM_THREADS && sleep 0.02 && rmdir "$BOARD/alone" """)
        self.assertEqual(self.pool.finish(job), "2 2\n" * 3)

    def test_no_task_finds_what_an_earlier_one_did(self) -> None:
        self.pool.write("in/deep/data", "clean\n")
        job = self.pool.submit_script("--array 0-11%1 --input in", """
            cat in/deep/data; find . "$TMPDIR/" "$DESKGRID_CHECKPOINT/" -mindepth 1 | sort
            case {task} in
            0) echo dirty > in/deep/data ;;
            1) rm -r in ;;
            2) mkdir -p x/y; touch x/y/z "$TMPDIR/t" "$DESKGRID_CHECKPOINT/c"; chmod 0 x/y x ;;
            3) mv in/deep elsewhere; ln -s "$BOARD" in/deep ;;
            4) cp -p in/deep/data old; echo dirty > in/deep/data; touch -r old in/deep/data ;;
            5) chmod 0 in/deep/data in/deep in . ;;
            6) cd ..; rm -r work tmp checkpoint*; ln -s "$BOARD" work ;;
            esac""")
        self.assertEqual(self.pool.finish(job), "clean\n./in\n./in/deep\n./in/deep/data\n" * 12)
        self.assertEqual(list(self.pool.board.iterdir()), [])

    def test_no_task_finds_an_earlier_ones_system_v_objects(self) -> None:
        if self.pool.listing("slaves")[0]["sandbox"] not in ("full", "namespaces"):
            self.skipTest("this system allows no namespaces")
        job = self.pool.submit_script("--array 1-4 --cores 2", """ipcs | grep -c ^0x
            case {task} in 1) ipcmk -M 1 ;; 2) ipcmk -S 1 ;; 3) ipcmk -Q ;; esac >&2""")
        self.assertEqual(self.pool.finish(job), "0\n" * 4)

    def test_an_untouched_input_is_not_copied_again(self) -> None:
        self.pool.write("data", "x")
        job = self.pool.submit_script("--array 1-8 --cores 2 --input data",
                                      "touch other; stat -c %i.%z data")
        self.assertEqual(len(set(self.pool.finish(job).splitlines())), 1)

    def test_outputs_come_back_but_links_and_inputs_do_not(self) -> None:
        self.pool.write("data", "x")
        job = self.pool.submit_script("--array 1-3 --input data --output .", """mkdir d
            echo {task} > d/own; echo same > same; ln -s /etc/passwd link; ln -s /etc folder""")
        self.pool.finish(job)
        self.pool.output("fetch", job, "--to", "got")
        got = self.pool.work / "got"
        self.assertEqual({str(p.relative_to(got)): p.read_text() for p in got.rglob("*")
                          if not p.is_dir()},
                         {f"{n}/d/own": f"{n}\n" for n in "123"}
                         | {f"{n}/same": "same\n" for n in "123"})

    def test_a_gangs_program_is_none_of_its_outputs(self) -> None:
        self.pool.write("program", "#!/bin/sh\ntouch out\n", 0o755)
        job = self.pool.submit("-n", "2", "--output", "*", "./program")
        self.pool.finish(job)
        self.pool.output("fetch", job)
        self.assertEqual([path.name for path in self.pool.work.glob("?/*")], ["out", "out"])

    def test_lines_and_files_of_single_tasks(self) -> None:
        for name in ("a b", "{task}", "c*"):
            self.pool.write(name, f"in {name}\n")
        self.pool.write("list", "a b\n{task}\nc*\n")
        job = self.pool.submit("--lines", "list", "--input", "{line}", "sh", "-c",
                               'cat "$0"; ls; echo "$1"', "{line}", "{{line}}")
        self.assertEqual(self.pool.finish(job),
                         "".join(f"in {n}\n{n}\n{{line}}\n" for n in ("a b", "{task}", "c*")))

    def test_long_output_arrives_whole_and_while_the_task_runs(self) -> None:
        job = self.pool.submit_script("", "echo early; await go; seq 200000")
        wait_until(lambda: self.pool.output("logs", job) == "early\n", "its first line is there")
        self.pool.mark("go")
        self.assertEqual(self.pool.finish(job),
                         "early\n" + "".join(f"{n}\n" for n in range(1, 200001)))

    def test_what_a_task_leaves_running_dies_with_it_and_no_sooner(self) -> None:
        job = self.pool.submit_script("--array 1-2", """
            (setsid sleep 600 > /dev/null 2>&1 & echo pid $! > daemon); cat daemon
            test {task} = 1 && exit; await go; kill -0 $(cut -c5- daemon)""")
        wait_until(lambda: self.pool.listing("status", job)["tasks"]["done"], "one has ended")
        self.assertFalse(is_alive(pids_in(self.pool.output("logs", job, "--task", "1"))[0]))
        self.pool.mark("go")
        self.assertEqual([is_alive(pid) for pid in pids_in(self.pool.finish(job))], [False] * 2)

    def test_a_long_task_holds_up_no_short_one(self) -> None:
        job = self.pool.submit_script("--array 1-60", """
            case {task} in 30) await last ;; 31) mark last ;; esac""")
        self.pool.finish(job)

    def test_a_time_limit(self) -> None:
        job = self.pool.submit_script("--time-limit 200ms", "echo begun; exec sleep 600")
        self.assertIn("time limit of 0.2 s", self.reason(job))
        self.assertEqual(self.pool.output("logs", job), "begun\n")
        result = self.pool.deskgrid("run", "--time-limit", "200ms", "sleep", "600")
        self.assert_one_line(result, 124, "time limit of 0.2 s")

    def test_scripts_as_people_save_them(self) -> None:
        for text in ("#!/bin/sh\necho $1\n", "echo $1\n", "#!/bin/sh\r\n\r\necho $1\r\n",
                     "\ufeff#!/usr/bin/env sh\necho $1", "\ufeffecho $1\r\n"):
            self.pool.write("script", text, 0o755)
            self.assertEqual(self.pool.finish(self.pool.submit("./script", "ok")), "ok\n", text)

    def test_a_program_that_cannot_be_loaded_says_why(self) -> None:
        self.pool.write("direct", "#!/no/such/shell\n", 0o755)
        self.pool.write("by-env", "#!/usr/bin/env no-such-shell\n", 0o755)
        self.pool.write("junk", "\0\1\2", 0o755)
        for program, cause in [("absent", "not on the slave's PATH"),
                               ("./direct", "interpreter /no/such/shell is missing"),
                               ("./by-env", "interpreter is missing.*no-such-shell"),
                               ("./junk", "no program for this system")]:
            self.assertRegex(self.reason(self.pool.submit(program)), cause)

    def test_a_missing_shared_library(self) -> None:
        code = Path(shutil.which("true") or "").read_bytes()
        (self.pool.work / "needy").write_bytes(code.replace(b"libc.so.6", b"libq.so.6"))
        self.assertRegex(self.reason(self.pool.submit("./needy")), "cannot run ./needy.*libq.so.6")

    def test_a_task_that_exits_with_127_has_itself_to_blame(self) -> None:
        job = self.pool.submit_script("--retries 1", "no-such-command")
        self.assertIn("status 127", self.reason(job))
        self.assertEqual(self.pool.tasks(job)[0]["attempt"], 2)

    def test_nothing_survives_a_cancel(self) -> None:
        job = self.pool.submit_script("--array 1-5", """export BOARD
            setsid sh -c 'echo $$ > "$BOARD/daemon{task}"; exec sleep 600' &
            await daemon{task}; mark task{task}; wait""")
        pids = [self.pool.await_mark(name) for name in ("task1", "task2", "daemon1", "daemon2")]
        self.pool.output("cancel", job)
        wait_until_dead(pids)
        wait_until(lambda: not list((self.pool.root / "a/running-jobs").iterdir()), "it is tidy")

    def test_an_mpi_program_runs_as_one_rank(self) -> None:
        alone = subprocess.run([JACOBI, "--size", "20"], capture_output=True, text=True, check=True)
        logs = self.pool.finish(self.pool.submit("--array", "1-2", JACOBI, "--size", "20"))
        self.assertEqual(logs.splitlines()[1::2], [alone.stdout.splitlines()[1]] * 2)

    def submit_library(self, options: str, plan: str) -> str:
        return self.pool.submit("--library", "--array", f"0-{len(plan) - 1}", *options.split(),
                                UNIT, plan, "<{task}>")

    def test_a_library_is_loaded_once_and_each_output_is_its_own(self) -> None:
        job = self.submit_library("--cores 2", "p" * 50)
        lines = [line.rsplit(" in ") for line in self.pool.finish(job).splitlines()]
        self.assertEqual([line[0] for line in lines], [f"task {n} <{n}>" for n in range(50)])
        self.assertEqual(len({line[1] for line in lines}), 1)
        self.assertEqual(self.pool.output("logs", job, "--task", "7", "--stderr"), "error 7\n")

    def test_a_library_tasks_mishap_costs_only_that_task(self) -> None:
        job = self.submit_library("--cores 2 --time-limit 2s --output out", "pcpepsphpdffpkpwp")
        self.assertFalse(is_alive(pids_in(self.pool.finish(job, 1))[0]))
        failed = {task["task"]: task["reason"] for task in self.pool.tasks(job)
                  if task["state"] != "done"}
        self.assertEqual(list(failed), [1, 3, 5, 7, 15])
        for task, cause in zip(failed, ("signal 9", "status 5", "status 7", "time limit",
                                        "belongs to deskgrid-worker")):
            self.assertIn(cause, failed[task])
        self.pool.output("fetch", job)
        self.assertEqual([path.read_text() for path in sorted(self.pool.work.glob("*/out"))],
                         ["10", "11"])

    def test_a_library_task_resumes_from_its_checkpoint(self) -> None:
        job = self.submit_library("--retries 1", "rrr")
        self.pool.finish(job)
        self.assertEqual([task["attempt"] for task in self.pool.tasks(job)], [2] * 3)

    def test_a_library_without_the_entry_point(self) -> None:
        job = self.pool.submit("--library", BUILD / "lib/libmpi_abi.so.1")
        self.assertIn("does not export dg_task_run", self.reason(job))

    def test_the_example(self) -> None:
        job = self.pool.submit("--library", "--array", "0-99",
                               BUILD / "examples/libprimes.so", "100")
        self.assertEqual(sum(map(int, self.pool.finish(job).split())), 1229)


if __name__ == "__main__":
    unittest.main()
