"""A plain HTTP client of a pool's dashboard."""

import base64
import http.client
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness import BIN, PATIENCE_S, Pool, wait_until


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class WebPool(Pool):
    """Its dashboard has a port of its own, and not the default that all masters try."""

    port: int

    def start_master(self, options: Sequence[str] = ("--http", "127.0.0.1:0")) -> None:
        self.start_daemon("master", BIN / "deskgrid-master", "--listen", "127.0.0.1:0", *options)
        wait_until(lambda: "listening" in self.log("master"), "the master listens")
        served = re.search(r"dashboard is at http://127.0.0.1:(\d+)", self.log("master"))
        self.port = int(served[1]) if served else 0

    def restart_master(self, *options: str) -> None:
        self.stop("master")
        self.start_master(options)


class Visitor:
    """What a browser would keep and send."""

    def __init__(self, pool: WebPool) -> None:
        self.pool = pool
        self.headers: dict[str, str] = {}

    def send(self, path: str, method: str = "GET", **headers: str) -> Answer:
        connection = http.client.HTTPConnection("127.0.0.1", self.pool.port, PATIENCE_S)
        try:
            connection.request(method, path, headers=self.headers | headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get_link_secret(self, home: Path | None = None) -> str:
        link = urlsplit(self.pool.output("dashboard", home=home).strip())
        assert link.netloc == f"127.0.0.1:{self.pool.port}", link
        return link.fragment.removeprefix("login=")

    def redeem(self, secret: str, **headers: str) -> Answer:
        return self.send("/api/v1/session", "POST", Authorization=f"Bearer {secret}", **headers)

    def log_in(self, home: Path | None = None) -> "Visitor":
        answer = self.redeem(self.get_link_secret(home))
        self.headers = {
            "Cookie": answer.headers["Set-Cookie"].partition(";")[0],
            "Authorization": f"Bearer {json.loads(answer.body)['key']}",
        }
        return self

    def ask(self, question: str) -> Any:
        answer = self.send(f"/api/v1/{question}")
        assert answer.status == 200, answer
        return json.loads(answer.body)

    def read_log(self, query: str) -> tuple[int, bytes]:
        texts = [log["text"] for log in self.ask(f"logs?{query}")["logs"]]
        return texts[0]["offset"], b"".join(base64.b64decode(text["base64"]) for text in texts)

    def scrape(self) -> dict[str, float]:
        lines = self.send("/metrics").body.decode().splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name.removeprefix("deskgrid_"): float(value) for name, _, value in samples}
