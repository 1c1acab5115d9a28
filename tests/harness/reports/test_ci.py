"""JUnit, GitHub's annotations and summary, shards, and what a terminal or a pipe gets."""

import os
import re
import subprocess
import sys

import junitparser
import pytest

PYTHON = """
import os

def shout(client, input):
    print(input["text"])
    return input["text"]

client = lambda config: None
handlers = {"shout": shout, "crash": lambda client, input: os._exit(1), "one": lambda client, input: 1}
"""
HOSTILE = "<script>alert(1)</script></pre>\x00\x1b[2J\ufffe\n::error::forged\r::add-mask::x ##[error]y 100%0A"
KNOWN = {"python": {"at": {"/result": 1}, "reason": HOSTILE}}


@pytest.fixture(scope="module")
def red(new_project):
    project = new_project()
    project.sdks(python=PYTHON)
    project.contract(
        {"name": "one", "expect": {"result": 1}},
        {"name": HOSTILE, "call": "shout", "input": {"text": HOSTILE}, "expect": {"result": {HOSTILE: 1}}},
        {"name": "crash", "expect": {}},
        {"name": "known", "call": "one", "expect": {"result": 2}, "known": KNOWN},
    )
    summary = project.write("summary.md", "earlier step\n")
    github = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_WORKSPACE": str(project.folder.parent),
    }
    return project, project.check("--junit", "junit.xml", env=github)


def test_junit_counts_equal_the_terminals(red):
    project, run = red
    assert "4 operations in python: 1 passed, 1 with known drift, 1 failed, 1 crashed or hung" in run.out
    (suite,) = junitparser.JUnitXml.fromfile(str(project.folder / "junit.xml"))
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (4, 1, 1, 0)
    assert [[type(each).__name__ for each in case.result] for case in suite] == [
        [],
        ["Failure"],
        ["Error"],
        [],
    ]
    assert "<script>alert(1)</script></pre>\\u0000\\u001b[2J\\ufffe" in list(suite)[1].result[0].text


def test_annotations_stand_on_the_cases_own_lines_and_none_is_forged(red):
    project, run = red
    commands = [line for line in re.split(r"[\r\n]", run.out) if line.lstrip().startswith("::")]
    lines = [case["line"] for case in run.report["cases"][1:3]]
    assert [each.partition(",title=")[0] for each in commands] == [
        f"::error file={project.folder.name}/fixtures.json,line={line}" for line in lines
    ]
    assert "100%250A" in commands[0]
    assert not re.search(r"[\x00\x1b]|##\[", run.out)


def test_the_job_summary_is_added_and_inert(red):
    summary = (red[0].folder / "summary.md").read_text("utf-8")
    assert summary.startswith("earlier step\n### parity check\n\n<pre>✗ &lt;script&gt;")
    assert re.findall(r"<[^>]*>", summary) == ["<pre>", "</pre>"]


def test_shards_cover_each_case_once(project):
    project.sdks(python=PYTHON, top="min_operations = 7")
    project.contract(*({"name": str(n), "call": "one", "expect": {"result": 1}} for n in range(7)))
    shards = [list(project.check("--shard", f"{index}/3").statuses) for index in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == list("0123456")
    assert [project.check("--shard", text).code for text in ("0/3", "4/3", "1", "8/8")] == [2] * 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_bar_and_colour_unless_no_color(project, no_color):
    project.sdks(python=PYTHON)
    project.contract({"name": "one", "expect": {"result": 1}})
    ours, theirs = os.openpty()
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(
        project.command("check"), cwd=project.folder, env=env, stdout=theirs, stderr=theirs, check=True
    )
    screen = os.read(ours, 65536).decode()
    while "passed" not in screen:
        screen += os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "1/1" in screen
    assert ("\x1b[32m" in screen) == (not no_color)
    assert (project.check().out, project.check().err) == ("✓ 1 operation in python: 1 passed\n", "")


@pytest.mark.parametrize("name", ["adapter.py", "parity.toml", "fixtures.json"])
def test_a_report_never_overwrites_the_project(project, name):
    project.sdks(python=PYTHON)
    project.contract({"name": "one", "expect": {"result": 1}})
    before = (project.folder / name).read_bytes()
    run = project.parity("check", "--html", name)
    assert (run.code, "overwrite" in run.err, (project.folder / name).read_bytes()) == (2, True, before)


def test_record_is_not_advised_for_a_reply_that_no_sdk_asks_for(project):
    project.sdks(python=PYTHON, node="export const client = () => ({ one: () => 1 });")
    project.contract({"name": "one", "response": {}, "expect": {"result": 1}})
    out = project.check().out
    assert "one reply for each request" in out
    assert "--update" not in out
