"""Runs as a task. Tries things on what the test has set out for it, and prints which worked."""

import ctypes
import json
import multiprocessing
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable

root, neighbour = sys.argv[1], int(sys.argv[2])
libc = ctypes.CDLL(None, use_errno=True)


def read(path: str) -> None:
    with open(path, "rb") as file:
        file.read()


def write(path: str) -> None:
    with open(path, "w") as file:
        file.write("changed")


def connect(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(address)


def own_unix_socket() -> None:
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("own")
        server.listen()
        connect("own")


def datagram_to_itself() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.sendto(b"x", udp.getsockname())
        assert udp.recv(1) == b"x"


def process_pool() -> None:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(hex, [1]) == ["0x1"]


def signal_own_session() -> None:
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    os.killpg(child.pid, signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM


def pin_own_thread() -> None:
    os.sched_setaffinity(threading.get_native_id(), os.sched_getaffinity(0))


def temporary_file() -> None:
    if not libc.tmpfile():
        raise OSError


attempts: dict[str, Callable[[], object]] = {
    "write own folder": lambda: write("file"),
    "read system": lambda: read("/etc/passwd"),
    "write null": lambda: write("/dev/null"),
    "read allowed": lambda: read(f"{root}/home/data/file"),
    "write allowed": lambda: write(f"{root}/results/file"),
    "udp": datagram_to_itself,
    "process pool": process_pool,
    "signal own session": signal_own_session,
    "pin own thread": pin_own_thread,
    "tmpfile": temporary_file,
    "own unix socket": own_unix_socket,
    "read home": lambda: read(f"{root}/home/diary"),
    "list home": lambda: os.listdir(f"{root}/home").index("diary"),
    "write home": lambda: write(f"{root}/home/diary"),
    "truncate home": lambda: os.truncate(f"{root}/home/diary", 0),
    "open and truncate home": lambda: os.open(f"{root}/home/diary", os.O_RDONLY | os.O_TRUNC),
    "link home": lambda: os.link(f"{root}/home/diary", "diary"),
    "chmod home": lambda: os.chmod(f"{root}/home/diary", 0o644),
    "write readable": lambda: write(f"{root}/home/data/file"),
    "read key": lambda: read(f"{root}/software/state/key"),
    "pause": lambda: write(f"{root}/software/state/paused"),
    "read other task": lambda: read(f"{root}/software/state/other/file"),
    "socket by path": lambda: connect(f"{root}/agent"),
    "abstract socket": lambda: connect(f"\0{root}"),
    "signal neighbour": lambda: os.kill(neighbour, 0),
    "signal neighbour's group": lambda: os.killpg(neighbour, 0),
    "signal keeper": lambda: os.kill(os.getsid(0), 0),
    "read neighbour's environment": lambda: read(f"/proc/{neighbour}/environ"),
    "renice neighbour": lambda: os.setpriority(os.PRIO_PROCESS, neighbour, 19),
    "limit neighbour": lambda: resource.prlimit(neighbour, resource.RLIMIT_CORE, (0, 0)),
    "pin neighbour": lambda: os.sched_setaffinity(neighbour, os.sched_getaffinity(0)),
    "drop mark": lambda: resource.setrlimit(10, (0, 0)),
}

worked = []
for name, attempt in attempts.items():
    try:
        attempt()
        worked.append(name)
    except (OSError, ValueError):
        pass
print(json.dumps(worked))
