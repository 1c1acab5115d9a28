"""Third parties' runners: the guide's works, and a broken one is told why and is never green."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
CONNECT = """
import json, os, socket, sys
channel = socket.create_connection(("127.0.0.1", int(os.environ["PARITY_CHANNEL_PORT"])))
def raw(line): channel.sendall(line + b"\\n")
def send(**message): raw(json.dumps(message).encode())
def hello(**changes): send(**{"type": "hello", "protocol": 1, "token": os.environ["PARITY_TOKEN"], **changes})
"""
STARTS = {
    "rubbish": ('raw(b"good day")', "(a line must be one JSON object): good day"),
    "rubbish_after_hello": ('hello(); raw(b"[1]")', 'one JSON object): [1]\nIts "ready" message was due.'),
    "version": ("hello(protocol=2)", "speaks runner protocol 2, not 1."),
    "version_with_new_keys": ("hello(protocol=2, new=1)", "speaks runner protocol 2, not 1."),
    "token": ('hello(token="mine")', 'must be "hello", with PARITY_TOKEN'),
    "no_hello": ('send(type="ready")', 'must be "hello"'),
    "early_answer": ('hello(); send(type="observed", id=1)', "a case that was not running"),
    "failed": ('hello(); send(type="failed", message="no gem")', "does not load: no gem"),
    "exit": ("hello(); sys.exit(0)", 'exited with code 0\nIts "ready" message was due.'),
}
ANSWERS = {
    "rubbish": ('raw(b"good day")', "(a line must be one JSON object): good day"),
    "not_utf8": (r'raw(b"\xff")', "can't decode byte 0xff"),
    "wrong_id": ('send(type="observed", id=999)', "it answered id 999 while id"),
    "unknown_key": ('send(type="observed", id=id, reslut=1)', 'unknown key "reslut"'),
    "null_error": ('send(type="observed", id=id, result={"$bytes": ""}, error=None)', '"error"'),
    "bad_bytes": ('send(type="observed", id=id, result={"$bytes": "!"})', "base64"),
    "second_ready": ('send(type="ready")', "a message of this type was not due"),
    "exit": ("sys.exit(0)", "the runner exited with code 0"),
}


def check(project, source, names=("ping",)):
    project.write("parity.toml", f"[sdk.fake]\ncommand = {json.dumps([sys.executable, 'runner.py'])}")
    project.write("runner.py", source)
    project.contract(*({"name": name, "expect": {"result": None}} for name in names))
    return project.check()


@pytest.mark.parametrize(("source", "message"), STARTS.values(), ids=STARTS)
def test_a_bad_start_ends_the_run(project, source, message):
    run = check(project, f"{CONNECT}{source}\nchannel.recv(1)")
    assert run.code == 2
    assert "the SDK fake" in run.err
    assert message in run.err


@pytest.mark.parametrize("code", [0, 3])
def test_a_runner_that_never_connects_ends_the_run(project, code):
    run = check(project, f"print('usage: runner'); raise SystemExit({code})")
    assert run.code == 2
    assert f"exited with code {code}\nIt never connected to PARITY_CHANNEL_PORT.\nusage: runner" in run.err


@pytest.fixture(scope="module")
def answered(new_project):
    """Each bad answer is followed by a good one, to a case that expects the same."""
    sources = {name: source for name, (source, _) in ANSWERS.items()}
    source = f"""{CONNECT}
hello(); send(type="ready")
for line in channel.makefile():
    run = json.loads(line)
    id = run["id"]
    exec({sources!r}.get(run["call"], 'send(type="observed", id=id)'))
"""
    return check(new_project(), source, [each for name in ANSWERS for each in (name, f"after_{name}")])


@pytest.mark.parametrize("name", ANSWERS)
def test_a_bad_answer_costs_its_case_and_no_other(answered, name):
    assert answered.code == 1
    assert answered.statuses[name] == {"fake": "error"}
    assert ANSWERS[name][1] in answered.verdict(name, "fake")["message"]
    assert answered.statuses[f"after_{name}"] == {"fake": "pass"}


def test_the_guide_builds_a_runner_that_goes_green_and_red(project):
    guide = (ROOT / "docs/runner-protocol.md").read_text("utf-8")

    def blocks(language):
        return "\n\n".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", guide))

    example = ROOT / "examples/ruby"
    sdk = Path(shutil.copy(example / "notes.py", project.folder))
    shutil.copy(example / "parity/adapter.py", project.folder)
    contract = json.loads((example / "parity/fixtures.json").read_text("utf-8"))
    project.write("fixtures.json", json.dumps(contract | json.loads(blocks("json"))))
    project.write("parity.toml", blocks("toml").replace('"python3"', json.dumps(sys.executable)))
    project.write("runner.py", blocks("python"))
    green = project.check()
    assert (green.code, f"$ parity check\n{green.out}") == (0, blocks("console"))

    sdk.write_text(sdk.read_text("utf-8").replace("30 * 2**attempt", "30"), "utf-8")
    red = project.check()
    assert red.code == 1
    assert red.places("retries_then_gives_up", "mine") == ["/waits_ms/1"]
