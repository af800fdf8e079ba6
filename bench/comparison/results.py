"""The raw outcome of each run, as one JSON file in a folder."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .rows import Runner, Test

FORMAT_VERSION = 1


@dataclass
class Result:
    output: list[str] = field(default_factory=list)
    bytes_sent: int = 0
    emulator: dict[str, int] = field(default_factory=dict)
    problem: str = ""  # a run that has one does not count
    logs: str = ""
    version: int = FORMAT_VERSION

    def figure(self, name: str) -> tuple[float, str] | None:
        """The value and the unit in the line "name value unit"."""
        for line in self.output:
            if match := re.fullmatch(rf"{name} ([\d.]+) (\S+)", line):
                return float(match[1]), match[2]
        return None

    def operations(self, test: Test) -> int:
        figure = self.figure(f"{test.case}_operations")
        return int(figure[0]) if figure else 0


@dataclass(frozen=True)
class Results:
    folder: Path

    def _files(self, test: Test, runner: Runner) -> list[Path]:
        return sorted(self.folder.glob(f"{test.name}.{runner.name}.*.json"))

    def forget(self, test: Test, runner: Runner) -> None:
        for file in self._files(test, runner):
            file.unlink()

    def add(self, test: Test, runner: Runner, result: Result) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        name = f"{test.name}.{runner.name}.{len(self._files(test, runner)) + 1}.json"
        (self.folder / name).write_text(json.dumps(asdict(result), indent=1) + "\n")

    def of(self, test: Test, runner: Runner) -> list[Result]:
        return [Result(**json.loads(file.read_text())) for file in self._files(test, runner)]
