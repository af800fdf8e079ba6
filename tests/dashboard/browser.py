"""Headless Chromium, driven through chromedriver by the W3C WebDriver protocol."""

import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
from typing import Any

from harness import PATIENCE_S, wait_until

TAB, ENTER, ARROW_RIGHT = "\ue004", "\ue007", "\ue014"
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Browser:
    def __init__(self) -> None:
        self.profile = tempfile.mkdtemp(prefix="deskgrid-browser-")
        self.driver = subprocess.Popen(
            ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
        )
        self.session = "/session"
        try:
            assert self.driver.stdout
            ports = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
            self.port = next(int(match[1]) for match in ports if match)
            self.session += "/" + self.command("", capabilities=self.capabilities())["sessionId"]
        except BaseException:
            self.stop_driver()
            raise

    def capabilities(self) -> Any:
        flags = [*FLAGS, f"--user-data-dir={self.profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root otherwise
        options = {"binary": shutil.which("chromium"), "args": flags}
        logs = {"browser": "ALL", "performance": "ALL"}
        return {"alwaysMatch": {"goog:chromeOptions": options, "goog:loggingPrefs": logs}}

    def command(self, path: str, method: str = "POST", **body: Any) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE_S)
        try:
            connection.request(
                method, self.session + path, json.dumps(body) if method == "POST" else None
            )
            response = connection.getresponse()
            value = json.load(response)["value"]
            assert response.status == 200, value
            return value
        finally:
            connection.close()

    def open(self, url: str) -> None:
        self.command("/url", url=url)

    def run(self, script: str, *arguments: object) -> Any:
        return self.command("/execute/sync", script=script, args=arguments)

    def go(self, place: str) -> None:
        self.run("location.hash = arguments[0]", f"#/{place}")

    def text(self, selector: str = "body") -> str:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return "\n".join(self.run(script, selector))

    def wait_for(self, text: str, selector: str = "body") -> None:
        wait_until(lambda: text in self.text(selector), f"{selector} shows {text!r}")

    def count(self, selector: str) -> int:
        return int(self.run("return document.querySelectorAll(arguments[0]).length", selector))

    def click(self, link_or_button: str) -> None:
        path = f"//*[self::a or self::button][normalize-space() = '{link_or_button}']"
        wait_until(lambda: self.command("/elements", using="xpath", value=path), f"there is {path}")
        element = self.command("/element", using="xpath", value=path)[ELEMENT]
        self.command(f"/element/{element}/click")

    def press(self, keys: str) -> None:
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.command("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def emulate(self, width: int, scheme: str) -> None:
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.command("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=size)
        self.command("/goog/cdp/execute", cmd="Emulation.setEmulatedMedia", params=media)

    def take_requests(self) -> list[str]:
        """The addresses that pages have asked for since the last call."""
        log = self.command("/se/log", type="performance")
        events = (json.loads(entry["message"])["message"] for entry in log)
        sent = (
            event["params"] for event in events if event["method"] == "Network.requestWillBeSent"
        )
        return [
            params["request"]["url"] for params in sent if params["documentURL"].startswith("http")
        ]

    def take_complaints(self) -> list[str]:
        """Exceptions and breaches of the page's policy since the last call."""
        log = self.command("/se/log", type="browser")
        return [entry["message"] for entry in log if entry["source"] != "network"]

    def stop_driver(self) -> None:
        with self.driver:
            self.driver.terminate()
        shutil.rmtree(self.profile, ignore_errors=True)

    def close(self) -> None:
        try:
            self.command("", "DELETE")
        finally:
            self.stop_driver()
