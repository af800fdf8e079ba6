"""A netlab host with a file system of its own, on which a package can be installed."""

import os
import subprocess
import time
from pathlib import Path

from common import SOURCES
from harness import BUILD
from lab import START_SECONDS, Lab, Word

# A Debian system to copy. Only what is on the same file system as this folder shows.
BASE = os.environ.get("DESKGRID_TEST_SYSTEM", "/")
USER_ID = 61234

# Changes go to memory. Two cores at most, so that a job of six ranks needs three machines.
BOOT = f"""
    base=$1 top=$2 build=$3 sources=$4 package=$5
    mount -t tmpfs machine "$top"; cd "$top"; mkdir changes work root
    mount -t overlay machine -o "lowerdir=$base,upperdir=changes,workdir=work" root; cd root
    for folder in "$build" "$sources" /tmp /run /home; do
        if [ -d ".$folder" ]; then mount -t tmpfs nothing ".$folder"; fi
    done
    mount -t proc proc proc; mount --rbind /sys sys; mount --rbind /dev dev
    cat /etc/hosts >etc/hosts
    echo "newcomer:x:{USER_ID}:{USER_ID}::/home/newcomer:/bin/bash" >>etc/passwd
    install -d -o {USER_ID} home/newcomer; cp "$package" home/newcomer
    mkdir old; pivot_root . old; cd /; umount --lazy old
    echo ready; while :; do sleep 1000; done"""


def find_package() -> Path:
    (package,) = BUILD.glob("deskgrid_*.deb")
    return package


class Machine:
    """Has neither the sources nor the build, but the package in the home of a user `newcomer`."""

    def __init__(self, lab: Lab, host: int) -> None:
        top = lab.folder / f"machine{host}"
        top.mkdir()
        self.name = f"{lab.name}-{host}"
        boot = lab.start(f"machine{host}", lab.on(
            host, "unshare", "--mount", "--pid", "--fork", "--kill-child", "bash", "-ec", BOOT, "boot",
            BASE, top, BUILD, SOURCES, find_package()))
        assert boot.read_line(time.monotonic() + START_SECONDS), lab.logs()
        pid = boot.child.pid
        self._first_process = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()

    def call(self, script: str, as_root: bool = False) -> subprocess.CompletedProcess[str]:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        user: list[Word] = [] if as_root else ["--setuid", USER_ID, "--setgid", USER_ID]
        words: list[Word] = [
            "taskset", "--cpu-list", cores, "nsenter", "--target", self._first_process, "--mount",
            "--pid", "--net", "--uts", *user, "/usr/bin/env", "-i", "--chdir=/home/newcomer",
            "HOME=/root" if as_root else "HOME=/home/newcomer", "PATH=/usr/bin:/usr/sbin:/bin:/sbin",
            "bash", "-ec", script]
        return subprocess.run([str(word) for word in words], stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, timeout=2 * START_SECONDS)

    def output(self, script: str, as_root: bool = False) -> str:
        result = self.call(script, as_root)
        assert result.returncode == 0, f"{script}: {result.returncode}\n{result.stdout}{result.stderr}"
        return result.stdout
