"""The Ruby SDK and its Python twin pass one contract, and a change to the Ruby one alone is caught."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parent / "ruby"
PLANTED = {
    "path": (
        "ERB::Util.url_encode",
        "URI.encode_www_form_component",
        {"get_escapes_the_id": ["/wire/0/path"]},
    ),
    "body": ("due&.getutc&", "due&", {"create_with_a_date": ["/wire/0/body/due"]}),
    "wait": ("30 * 2**attempt", "30", {"retries_then_gives_up": ["/waits_ms/1"]}),
    "error": ("404 ? NotFound", "410 ? NotFound", {"not_found": ["/error/type"]}),
    "result": ('"application/octet-stream")', '"application/octet-stream").reverse', {"attach": ["/result"]}),
}


@pytest.fixture
def copy(tmp_path):
    if shutil.which("ruby") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`ruby` is not on PATH")
    return shutil.copytree(EXAMPLE, tmp_path / "ruby")


def plant(folder, old, new):
    source = (folder / "notes.rb").read_text("utf-8")
    assert source.count(old) == 1
    (folder / "notes.rb").write_text(source.replace(old, new), "utf-8")


def parity(folder, *args):
    command = [sys.executable, "-m", "sdk_parity", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)


def test_both_are_green(copy):
    done = parity(copy, "check")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "12 operations in python, ruby: 12 passed" in done.stdout


@pytest.mark.parametrize(("old", "new", "places"), PLANTED.values(), ids=PLANTED)
def test_a_planted_change_is_red_at_its_place_alone(copy, old, new, places):
    plant(copy, old, new)
    done = parity(copy, "check", "--json", "report.json")
    assert done.returncode == 1, done.stdout + done.stderr
    red = {
        (case["name"], sdk): [each["at"] for each in verdict["differences"]]
        for case in json.loads((copy / "report.json").read_text("utf-8"))["cases"]
        for sdk, verdict in case["verdicts"].items()
        if verdict["status"] != "pass"
    }
    assert red == {(case, "ruby"): at for case, at in places.items()}


def test_surface_finds_a_method_that_only_ruby_has(copy):
    before = parity(copy, "surface")
    assert before.returncode == 0, before.stdout + before.stderr
    plant(copy, "    private\n", "    def archive = nil\n    private\n")
    after = parity(copy, "surface")
    assert after.returncode == 1
    assert "archive" in after.stdout


def test_the_runner_is_short():
    assert len((EXAMPLE / "parity/runner.rb").read_text("utf-8").splitlines()) <= 120
