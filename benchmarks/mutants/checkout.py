"""A private copy of one commit, and the gate's commands run in it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mutations import Mutant

ROOT = Path(__file__).parents[2]
SDKS = {".py": ("python", "python-async"), ".js": ("typescript",)}
_CASE_SECONDS = 3
_COMMAND_SECONDS = 600

# The topic that is swept for a module. For any other module it is fixtures.json, the main paths.
_TOPICS = {
    "assemble": ("assembly", "slot_ledger"),
    "breaker": ("breaker",),
    "compress": ("compression",),
    "context-pack": ("context_pack",),
    "jobs": ("jobs",),
    "models": ("models", "bedrock"),
    "otlp": ("exporter", "otlp", "spans"),
    "tools": ("tool_search", "tool_set"),
    "traces": ("artifacts", "checkpoints", "events", "ids", "trace"),
}


class Checkout:
    def __init__(self, folder: Path, revision: str) -> None:
        self.folder = folder
        self.commit = _output("git", "rev-parse", "--short", revision).decode().strip()
        archive = _output("git", "archive", self.commit)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        if (ROOT / "sdk_ts/node_modules").is_dir():
            shutil.copytree(ROOT / "sdk_ts/node_modules", folder / "sdk_ts/node_modules", symlinks=True)
        subprocess.run(["node", folder / "sdk_ts/scripts/build.js"], check=True)
        # A rebuild would undo each mutant of the built JavaScript.
        (folder / "sdk_ts/scripts/build.js").write_text("")
        path = os.pathsep.join(str(folder / each) for each in ("harness", "sdk_python"))
        self._env = os.environ | {"PYTHONPATH": path}
        self._unmutated: dict[tuple[str, ...], set[str]] = {}

    def sources(self, language: str) -> list[Path]:
        """The gateway client's modules. The behavior engine is a folder below them."""
        pattern = {"python": "sdk_python/cave_sdk/*.py", "typescript": "sdk_ts/dist/*.js"}[language]
        return sorted(self.folder.glob(pattern))

    def loads(self, mutant: Mutant) -> bool:
        python = [sys.executable, "-c", "import cave_sdk"]
        command = python if mutant.file.suffix == ".py" else ["node", "sdk_ts/dist/index.js"]
        with _applied(mutant):
            return (
                subprocess.run(command, cwd=self.folder, env=self._env, capture_output=True).returncode == 0
            )

    def catch(self, stage: str, mutant: Mutant) -> str | None:
        """A complaint that this stage makes of the mutant, and not of the unmutated copy."""
        complaints = (self._new_complaint(command, mutant) for command in self._commands(stage, mutant))
        return next(filter(None, complaints), None)

    def _new_complaint(self, command: tuple[str, ...], mutant: Mutant) -> str | None:
        stage = command[0]
        if command not in self._unmutated:
            self._unmutated[command] = self._complaints(command)
            if found := self._unmutated[command]:
                print(f"unmutated, `parity {stage}` already has {len(found)} complaints", file=sys.stderr)
        with _applied(mutant):
            new = self._complaints(command) - self._unmutated[command]
            # On a busy machine a case can pass the short time limit by chance.
            if stage == "check" and 0 < len(new) < 3:
                new &= self._complaints((*command, *_repeated("-k", sorted(new))))
        return min(new, default=None)

    def _commands(self, stage: str, mutant: Mutant) -> list[tuple[str, ...]]:
        if stage == "surface":
            return [(stage,)]
        main_paths = [self.folder / "parity/fixtures.json"]
        if stage == "check":
            sdks = SDKS[mutant.file.suffix]
            # The main paths go first, because they catch most mutants in a fraction of the time.
            groups = [main_paths, sorted(self.folder.glob("parity/topics/*.json"))]
        else:
            sdks = (*SDKS[".py"], *SDKS[".js"])
            module = mutant.file.stem.lstrip("_").replace("-", "_")
            topics = [topic for topic, modules in _TOPICS.items() if module in modules]
            groups = [[self.folder / f"parity/topics/{topic}.json" for topic in topics] or main_paths]
        options = (*_repeated("--sdk", sdks), "--timeout", str(_CASE_SECONDS))
        return [(stage, *options, *_repeated("--fixtures", files)) for files in groups]

    def _complaints(self, command: Sequence[str]) -> set[str]:
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        words = [sys.executable, "-m", "sdk_parity", *command, "--json", str(report)]
        with subprocess.Popen(
            words,
            cwd=self.folder,
            env=self._env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                errors = process.communicate(timeout=_COMMAND_SECONDS)[1]
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGINT)
                errors = process.communicate()[1]
        if process.returncode not in (0, 1) or not report.is_file():
            raise GateError(f"`parity {command[0]}` gave no verdict (exit {process.returncode}): {errors}")
        return _read(command[0], json.loads(report.read_text()))


class GateError(Exception):
    """The gate could not run, which is never counted as a catch."""


def _read(stage: str, report: dict[str, Any]) -> set[str]:
    if stage == "check":
        return {
            case["name"]
            for case in report["cases"]
            if any(verdict["status"] in ("fail", "error") for verdict in case["verdicts"].values())
        }
    if stage == "surface":
        alone = {f"{path} only in {sdk}" for sdk, paths in report["only_in"].items() for path in paths}
        return alone | {f"{path} unreached" for path in report["unreached"]}
    return {f"{finding['call']} at {finding['at']}" for finding in report["findings"]}


@contextmanager
def _applied(mutant: Mutant) -> Iterator[None]:
    original = mutant.file.read_bytes()
    _write(mutant.file, mutant.source)
    try:
        yield
    finally:
        _write(mutant.file, original)


def _write(file: Path, source: bytes) -> None:
    """Python trusts its bytecode while the source keeps its size and its second, as a mutant may."""
    file.write_bytes(source)
    for cached in file.parent.glob(f"__pycache__/{file.stem}.*.pyc"):
        cached.unlink()


def _repeated(option: str, values: Sequence[object]) -> list[str]:
    return [word for value in values for word in (option, str(value))]


def _output(*command: str) -> bytes:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
