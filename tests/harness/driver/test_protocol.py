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
def hello(**changes): send(**{"type": "hello", "protocol": 2, "token": os.environ["PARITY_TOKEN"], **changes})
"""
STARTS = {
    "rubbish": ('raw(b"good day")', "(a line must be one JSON object): good day"),
    "rubbish_after_hello": ('hello(); raw(b"[1]")', 'one JSON object): [1]\nIts "ready" message was due.'),
    "old_version": (
        "hello(protocol=1)",
        'speaks runner protocol 1, not 2. To upgrade it, follow the steps in "calls"',
    ),
    "version_with_new_keys": (
        "hello(protocol=3, new=1)",
        "speaks runner protocol 3, not 2. Upgrade sdk-parity.",
    ),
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
    "null_error": ('send(type="observed", id=id, outcomes=[{"error": None}])', '"error"'),
    "bad_bytes": ('send(type="observed", id=id, outcomes=[{"result": {"$bytes": "!"}}])', "base64"),
    "bad_instance": (
        'send(type="observed", id=id, outcomes=[{"result": [{"$instance": {"clas": ""}}]}])',
        '"clas"',
    ),
    "no_outcome": ('send(type="observed", id=id)', "one item for each call: 1, not 0"),
    "two_outcomes": ('send(type="observed", id=id, outcomes=[{}, {}])', "one item for each call: 1, not 2"),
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
    if run["type"] == "exit":
        break
    id, name = run["id"], run["calls"][0]["steps"][0]["get"][0]
    exec({sources!r}.get(name, 'send(type="observed", id=id, outcomes=[dict(result=None)])'))
"""
    return check(new_project(), source, [each for name in ANSWERS for each in (name, f"after_{name}")])


@pytest.mark.parametrize("name", ANSWERS)
def test_a_bad_answer_costs_its_case_and_no_other(answered, name):
    assert answered.code == 1
    assert answered.statuses[name] == {"fake": "error"}
    assert ANSWERS[name][1] in answered.verdict(name, "fake")["message"]
    assert answered.statuses[f"after_{name}"] == {"fake": "pass"}


def blocks(language):
    guide = (ROOT / "docs/runner-protocol.md").read_text("utf-8")
    return "\n\n".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", guide))


@pytest.fixture
def guided(project):
    """The project of the guide."""
    example = ROOT / "examples/ruby"
    shutil.copy(example / "notes.py", project.folder)
    shutil.copy(example / "parity/adapter.py", project.folder)
    contract = json.loads((example / "parity/fixtures.json").read_text("utf-8"))
    project.write("fixtures.json", json.dumps(contract | json.loads(blocks("json"))))
    project.write("parity.toml", blocks("toml").replace('"python3"', json.dumps(sys.executable)))
    project.write("runner.py", blocks("python"))
    return project


def test_the_guide_builds_a_runner_that_goes_green_and_red(guided):
    green = guided.check()
    assert (green.code, f"$ parity check\n{green.out}") == (0, blocks("console"))

    sdk = guided.folder / "notes.py"
    sdk.write_text(sdk.read_text("utf-8").replace("30 * 2**attempt", "30"), "utf-8")
    red = guided.check()
    assert red.code == 1
    assert red.places("retries_then_gives_up", "mine") == ["/waits_ms/1"]


def test_a_runner_with_no_optional_part_is_not_blind(guided):
    guided.write(
        "adapter.py",
        """
        import atexit, urllib.request

        get = lambda: urllib.request.urlopen("http://api.test/v1/a", timeout=0.2).status
        queued = []
        atexit.register(lambda: queued and get())

        class Client:
            def getURL(self):
                return get()

            def track(self):
                queued.append(1)

        client = lambda config: Client()
        """,
    )
    wire = {"method": "GET", "path": "/a"}
    guided.contract(
        {"name": "get_url", "replies": [{"delay_ms": 1}], "expect": {"wire": wire, "result": 200}},
        {
            "name": "hang",
            "call": "get_url",
            "replies": [{"fault": "hang"}],
            "expect": {"wire": wire, "error": {"type": "TimeoutError"}},
        },
        {"name": "track", "expect": {"result": None}},
        ignore_headers=["user-agent", "accept-encoding"],
    )
    run = guided.check()
    assert {name: each["mine"] for name, each in run.statuses.items()} == {
        "get_url": "pass",
        "hang": "pass",
        "track": "fail",
    }
    assert run.places("track", "mine") == ["/wire/0"]


def test_what_the_harness_sends_fits_the_schema(project):
    source = f"""{CONNECT}
from sdk_parity.model.schema import validate
hello(); send(type="ready", handlers=["handled"])
for message in map(json.loads, channel.makefile()):
    validate(message, "runner")
    send(type="observed", id=message["id"], outcomes=[dict(result=2**70)])
"""
    check(project, source, ["first"])
    replies = [{"chunks": ["a"], "fault": "hang"}]
    case = {"args": [{"$bytes": ""}], "input": {"a": 1}, "env": {"A": "1"}, "drain": True, "replies": replies}
    project.contract(*({"name": name, "expect": {"result": 2**70}, **case} for name in ("handled", "a.b")))
    run = project.check()
    assert [run.places(name, "fake") for name in ("handled", "a.b")] == [["/wire/0"]] * 2
