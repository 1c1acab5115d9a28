"""Each example is green, is red without its `known`, and gives the same verdicts over either transport."""

import fnmatch
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent


def check(folder, report):
    """The exit code of `parity check`, what it printed, and {(case, sdk): verdict}."""
    command = [sys.executable, "-m", "sdk_parity", "check", "--json", report]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert report.is_file(), done.stdout + done.stderr
    cases = json.loads(report.read_text("utf-8"))["cases"]
    verdicts = {(case["name"], sdk): verdict for case in cases for sdk, verdict in case["verdicts"].items()}
    return done.returncode, done.stdout, verdicts


def statuses(verdicts):
    return {key: verdict["status"] for key, verdict in verdicts.items()}


@pytest.fixture(params=sorted(path.parent.name for path in EXAMPLES.glob("*/parity.toml")))
def example(request):
    return EXAMPLES / request.param


@pytest.fixture
def contract(example):
    return json.loads((example / "fixtures.json").read_text("utf-8"))


@pytest.fixture
def known(contract):
    """{(case, sdk): places}"""
    return {
        (case["name"], sdk): list(entry["at"])
        for case in contract["operations"]
        for pattern, entry in case.get("known", {}).items()
        for sdk in fnmatch.filter(("python", "python-async", "node"), pattern)
    }


@pytest.fixture(params=["mock", "socket"])
def copy(request, example, tmp_path):
    """The example in a folder of its own, with every SDK on one transport."""
    folder = shutil.copytree(example, tmp_path / example.name)
    (tmp_path / "node_modules").symlink_to(EXAMPLES / "node_modules")
    config = folder / "parity.toml"
    text, sdks = re.subn(r"(?m)^\[sdk\..*", rf'\g<0>\ntransport = "{request.param}"', config.read_text())
    assert sdks >= 2
    config.write_text(text)
    return folder


def test_it_is_green_with_only_the_known_drift(copy, known, tmp_path):
    code, printed, verdicts = check(copy, tmp_path / "report.json")
    assert code == 0, printed
    assert statuses(verdicts) == {key: "known" if key in known else "pass" for key in verdicts}


def test_without_known_it_is_red_at_exactly_those_places(copy, contract, known, tmp_path):
    for case in contract["operations"]:
        case.pop("known", None)
    (copy / "fixtures.json").write_text(json.dumps(contract))
    code, printed, verdicts = check(copy, tmp_path / "report.json")
    assert code == 1, printed
    assert statuses(verdicts) == {key: "fail" if key in known else "pass" for key in verdicts}
    # Equal, and not only covered: no entry could be narrower.
    assert {key: [each["at"] for each in verdicts[key]["differences"]] for key in known} == known


def test_its_adapters_are_short(example):
    for name in ("adapter.py", "adapter.mjs"):
        assert len((example / name).read_text("utf-8").splitlines()) <= 25


def test_accept_pins_the_first_releases_lists_and_loses_nothing(example, contract, tmp_path):
    folder = shutil.copytree(example, tmp_path / example.name)
    (tmp_path / "node_modules").symlink_to(EXAMPLES / "node_modules")
    listed = json.loads(json.dumps(contract))
    for case in listed["operations"]:
        for entry in case.get("known", {}).values():
            entry["at"] = list(entry["at"])
    (folder / "fixtures.json").write_text(json.dumps(listed, indent=2))
    assert check(folder, tmp_path / "report.json")[0] == 1
    subprocess.run(
        [sys.executable, "-m", "sdk_parity", "accept", "check"], cwd=folder, check=True, timeout=300
    )
    assert json.loads((folder / "fixtures.json").read_bytes()) == contract
