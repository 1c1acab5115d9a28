"""Under a 2 GiB memory cap, what has no end is stopped with its cause, and is never green."""

import json
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limits")

DEEP = "[" * 200_000 + "]" * 200_000
PYTHON = """
import contextlib, itertools, os, time, urllib.request

def post(body=b"{}"):
    request = urllib.request.Request("http://api.test/v1/x", body, {"content-type": "application/json"})
    with contextlib.suppress(OSError):
        urllib.request.urlopen(request).read()

def retries(*_):
    while True:
        post()
        time.sleep(1)

async def stream(item):
    while True:
        yield item

def prints(*_):
    while True:
        print("x" * 2**20)

handlers = {
    "deep_body": lambda *_: post(b"[" * 200_000 + b"]" * 200_000),
    "retries": retries,
    "small": lambda *_: itertools.repeat(1),
    "large": lambda *_: itertools.repeat("x" * 2**20),
    "small_async": lambda *_: stream(1),
    "large_async": lambda *_: stream("x" * 2**20),
    "prints": prints,
    "killed": lambda *_: os.kill(os.getpid(), 9),
    "fine": lambda *_: post(),
}
client = lambda config: None
"""
NODE = """
const headers = { "content-type": "application/json" };
const post = (body = "{}") => fetch("http://api.test/v1/x", { method: "POST", headers, body }).then(() => {});
function* repeat(item) { for (;;) yield item; }
async function* stream(item) { for (;;) yield item; }
export const handlers = {
  deep_body: () => post("[".repeat(200_000) + "]".repeat(200_000)),
  async retries() { for (;;) await post().catch(() => {}).then(() => new Promise((go) => setTimeout(go, 1000))); },
  small: () => repeat(1),
  large: () => repeat("x".repeat(2 ** 20)),
  small_async: () => stream(1),
  large_async: () => stream("x".repeat(2 ** 20)),
  prints() { for (;;) console.log("x".repeat(2 ** 20)); },
  killed: () => process.kill(process.pid, "SIGKILL"),
  fine: () => post(),
};
export const client = () => ({});
"""
DEEP_RUNNER = """
import json, os, socket
channel = socket.create_connection(("127.0.0.1", int(os.environ["PARITY_CHANNEL_PORT"]))).makefile("rw")
hello = {"type": "hello", "protocol": 2, "token": os.environ["PARITY_TOKEN"]}
print(json.dumps(hello), '{"type": "ready"}', sep="\\n", file=channel, flush=True)
channel.readline()
print('{"type": "observed", "id": 1, "outcomes": [{"result": %s}]}' % ("[" * 200_000 + "]" * 200_000), file=channel, flush=True)
channel.readline()
"""
CAUSES = {
    "deep_body": "nested deeper than the limit of 128",
    "retries": "does it retry forever?",
    "small": "limit of 100000 items",
    "large": "limit of 32 MiB",
    "small_async": "limit of 100000 items",
    "large_async": "limit of 32 MiB",
    "prints": "printed more than the limit of 16 MiB",
    "killed": "was killed by SIGKILL",
}


def capped(project, flag="-d"):
    command = project.command
    project.command = lambda *args: ["sh", "-c", f'ulimit {flag} {2**21} && exec "$@"', "sh", *command(*args)]
    return project


@pytest.fixture(scope="module", params=["-d", "-v"], ids=["RLIMIT_DATA", "RLIMIT_AS"])
def run(request, new_project):
    project = capped(new_project(), request.param)
    project.sdks(python=PYTHON, node=NODE, settings='transport = "socket"')
    request = {"method": "POST", "path": "/x", "headers": {"content-type": "application/json"}, "body": {}}
    expect = {"wire": [request], "result": None}
    project.contract(*({"name": name, "replies": [{}], "expect": expect} for name in [*CAUSES, "fine"]))
    run = project.check()
    assert (run.code, run.err) == (1, "")
    return run


@pytest.mark.parametrize("sdk", ["python", "node"])
@pytest.mark.parametrize("name", CAUSES)
def test_an_sdk_past_a_limit_costs_one_case(run, name, sdk):
    verdict = run.verdict(name, sdk)
    assert verdict["status"] in ("fail", "error")
    assert CAUSES[name] in str([verdict["message"], *(each.get("note") for each in verdict["differences"])])
    assert run.statuses["fine"][sdk] == "pass"


def test_a_deep_contract_is_refused(project):
    project.toy()
    path = project.contract({"name": "echo", "args": ["DEEP"], "expect": {"result": 1}})
    path.write_text(path.read_text().replace('"DEEP"', DEEP))
    run = capped(project).check()
    assert run.code == 2
    assert "fixtures.json" in run.err
    assert "nested" in run.err


def test_an_include_loop_is_refused(project):
    project.toy()
    project.contract({"name": "echo", "args": [{"$include": "a.json"}], "expect": {"result": 1}})
    project.write("a.json", '[{"$include": "b.json"}]')
    project.write("b.json", '[{"$include": "a.json"}]')
    run = capped(project).check()
    assert run.code == 2
    assert "a.json" in run.err
    assert "loop" in run.err


def test_a_deep_message_from_a_runner_fails_its_case(project):
    project.write("runner.py", DEEP_RUNNER)
    project.write("parity.toml", f"[sdk.deep]\ncommand = {json.dumps([sys.executable, 'runner.py'])}")
    project.contract({"name": "one", "expect": {"result": 1}})
    run = capped(project).check()
    assert run.code == 1
    assert "nested too deeply" in run.verdict("one", "deep")["message"]
