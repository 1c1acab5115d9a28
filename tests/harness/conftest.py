"""Runs the real `parity` command on small projects made for each test."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

CONFIG = {"base_url": "http://api.test/v1", "api_key": "fake-key"}
ADAPTERS = {"python": "adapter.py", "node": "adapter.mjs"}


@dataclass
class Run:
    code: int
    out: str
    err: str
    report: dict | None

    def verdict(self, case, sdk):
        return next(each for each in self.report["cases"] if each["name"] == case)["verdicts"][sdk]

    def places(self, case, sdk):
        return [each["at"] for each in self.verdict(case, sdk)["differences"]]

    @property
    def statuses(self):
        """{case: {sdk: status}}"""
        return {
            case["name"]: {sdk: verdict["status"] for sdk, verdict in case["verdicts"].items()}
            for case in self.report["cases"]
        }


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def sdks(self, *, top="", settings="", **sources):
        """Writes an adapter for each of `python` and `node` that is given, and a parity.toml that names them."""
        tables = [f'[sdk.{name}]\nadapter = "{ADAPTERS[name]}"\n{settings}\n' for name in sources]
        self.write("parity.toml", "\n".join([top, *tables]))
        for name, source in sources.items():
            self.write(ADAPTERS[name], source)

    def sdks_from(self, folder, **options):
        self.sdks(**{name: (folder / file).read_text("utf-8") for name, file in ADAPTERS.items()}, **options)

    def toy(self, **options):
        """The pair in toy/. A case's `config` can make either of them drift."""
        self.sdks_from(Path(__file__).parent / "toy", **options)

    def contract(self, *operations, file="fixtures.json", **top):
        contract = {"version": 1, "config": CONFIG, **top, "operations": operations}
        return self.write(file, json.dumps(contract, indent=2, ensure_ascii=False) + "\n")

    def command(self, *args):
        return [sys.executable, "-m", "sdk_parity", *args]

    def parity(self, *args, env=None, report=None):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        done = subprocess.run(
            self.command(*args),
            cwd=self.folder,
            env=inherited | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        text = (self.folder / report).read_text("utf-8") if report and (self.folder / report).exists() else ""
        return Run(done.returncode, done.stdout, done.stderr, json.loads(text) if text else None)

    def check(self, *args, env=None):
        return self.parity("check", "--json", "report.json", *args, env=env, report="report.json")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def new_project(tmp_path_factory):
    """For a run that a whole module's tests share."""
    return lambda: Project(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="module", params=["mock", "socket"])
def transport(request):
    """The line of parity.toml that chooses each transport in turn."""
    return f'transport = "{request.param}"'
