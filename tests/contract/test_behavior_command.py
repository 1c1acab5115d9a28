"""The `cave-behavior` command of each package, as a process, against a service on loopback."""

import base64
import json
import os
import signal
import subprocess
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMANDS = {
    "python": [Path(sysconfig.get_path("scripts")) / "cave-behavior"],
    "node": ["node", ROOT / "sdk_ts/dist/behavior/cli.js"],
}
JSON = {"content": {"application/json": {"schema": {"type": "object"}}}}
READ = {"id": "read", "operationId": "GET /it"}
RESET = ["--reset-command", "true", "--allow-reset"]
SCHEMES = {
    "bearer": {"type": "http", "scheme": "Bearer"},
    "oauth": {"type": "oauth2", "flows": {}},
    "basic": {"type": "http", "scheme": "basic"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Door"},
    "query": {"type": "apiKey", "in": "query", "name": "door"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "door"},
}
TOKEN = "ann:open/sesame"
BASIC = "Basic " + base64.b64encode(TOKEN.encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        doors = {
            name: self.headers[name] for name in ("authorization", "x-door", "cookie") if name in self.headers
        }
        self.server.seen.append((self.path, doors))
        status, value = self.server.answer(body)
        content = json.dumps(value).encode()
        self.send_response_only(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET


@pytest.fixture(scope="module", autouse=True)
def built():
    subprocess.run(["node", ROOT / "sdk_ts/scripts/build.js"], check=True)


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answer = [], lambda body: (200, {})
        server.base = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Command:
    def __init__(self, program, folder, base):
        self.program, self.folder, self.base = program, folder, base
        self.describe({})
        self.model(READ)

    def describe(self, operation, method="get", **top):
        paths = {"/it": {method: {"responses": {"200": JSON}} | operation}}
        (self.folder / "spec.json").write_text(json.dumps({"openapi": "3.0.3", "paths": paths} | top))

    def secure(self, names, **operation):
        security = {} if names is None else {"security": [{name: []} for name in names]}
        self.describe(security | operation, components={"securitySchemes": SCHEMES})

    def model(self, *steps):
        model = {"format": 1, "name": "m", "initial": {}, "steps": steps}
        (self.folder / "model.json").write_text(json.dumps(model))

    def start(self, *arguments, token=""):
        env = os.environ | {"CAVE_BEHAVIOR_TOKEN": token}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen([*self.program, *arguments], cwd=self.folder, env=env, **pipes)

    def __call__(self, *arguments, token=""):
        with self.start(*arguments, token=token) as process:
            output = process.communicate()[0]
        return process.returncode, output

    def run(self, *options, model="model.json", token=""):
        return self("run", "spec.json", "--model", model, "--base", self.base, *options, token=token)

    def probe(self, *options):
        return self("probe", "spec.json", "--base", self.base, "--allow-write", "--shrink-write", *options)


@pytest.fixture(params=COMMANDS)
def cave(request, tmp_path, service):
    return Command(COMMANDS[request.param], tmp_path, service.base)


def test_plan_and_bad_input(cave):
    plan = "Plan: 1 step, seed 7 (end_of_steps)\n   1. read  GET /it\n"
    assert cave("plan", "spec.json", "--model", "model.json", "--seed", "7") == (0, plan)
    assert cave.run() == (2, "Error: A run needs --reset-operation or --reset-command.\n")
    assert cave.run(*RESET, model="none") == (
        2,
        "Error: The model cannot be read: No such file or directory.\n",
    )
    assert cave.run(*RESET, "--report", "model.json")[0] == 2
    assert cave.run(*RESET, "--time", "soon")[0] == cave.run(*RESET, "--unknown")[0] == 2


@pytest.mark.parametrize(
    ("names", "target", "doors"),
    [
        (["oauth"], "/it", {"authorization": f"Bearer {TOKEN}"}),
        (["bearer", "basic"], "/it", {"authorization": BASIC}),
        (["header"], "/it", {"x-door": TOKEN}),
        (["query"], "/it?door=ann%3Aopen%2Fsesame", {}),
        (["cookie"], "/it", {"cookie": f"door={TOKEN}"}),
        ([], "/it", {}),
        (None, "/it", {"authorization": f"Bearer {TOKEN}"}),
    ],
)
def test_the_token_goes_where_the_scheme_says_and_is_never_shown(cave, service, names, target, doors):
    cave.secure(names)
    service.answer = lambda body: (500, {"echo": f"{service.seen[-1]} open/sesame"})
    code, output = cave.run(
        *RESET, "--explain", "--report", "report.json", "--save-repro", "w.json", token=TOKEN
    )
    assert (code, service.seen[0]) == (1, (target, doors))
    shown = output + (cave.folder / "report.json").read_text() + (cave.folder / "w.json").read_text()
    assert "echo" in output
    assert "sesame" not in shown
    assert BASIC.removeprefix("Basic ") not in shown


def test_a_step_that_signs_in_by_itself_gets_no_token(cave, service):
    cave.secure(["header"], parameters=[{"name": "X-Door", "in": "header", "required": True}])
    others = [{"X-Door": "bob"}, {"X-Door": None}]
    cave.model(READ, *(READ | {"id": f"s{n}", "headers": headers} for n, headers in enumerate(others)))
    assert cave.run(*RESET, token=TOKEN)[0] == 0
    assert [doors for _, doors in service.seen] == [{"x-door": TOKEN}, {"x-door": "bob"}, {}]


def test_basic_auth_needs_a_password_and_can_be_asked_for(cave, service):
    assert cave.run(*RESET, "--auth", "basic", token=TOKEN)[0] == 0
    cave.secure(["basic"])
    refusal = 'Error: "GET /it" uses Basic auth, so CAVE_BEHAVIOR_TOKEN must be user:password.\n'
    assert cave.run(*RESET, token="ann") == (2, refusal)
    assert service.seen == [("/it", {"authorization": BASIC})]


def test_a_reset_command_needs_its_grant_and_must_succeed(cave, service):
    assert cave.run("--reset-command", "touch ran")[0] == 2
    assert not (cave.folder / "ran").exists()
    assert cave.run("--allow-reset", "--reset-command", "echo SECRET; touch ran && exit 4") == (
        3,
        "Incomplete.\nStopped by reset_failed: the reset did not succeed.\nThe reset command exited with 4.\n"
        "1 path, 1 reset, seed 42.\nNot covered: read.\n",
    )
    assert ((cave.folder / "ran").exists(), service.seen) == (True, [])


@pytest.mark.parametrize("ending", ["timeout", "signal"])
def test_a_reset_command_that_is_cut_short_leaves_nothing_running(cave, ending):
    os.mkfifo(cave.folder / "alive")
    reset = ["--allow-reset", "--reset-command", "sleep 600 > alive; true"]
    timeout = ["--timeout", "1000" if ending == "timeout" else "50000"]
    arguments = ["run", "spec.json", "--model", "model.json", "--base", cave.base, *reset, *timeout]
    with cave.start(*arguments) as process, open(cave.folder / "alive") as alive:
        if ending == "signal":
            process.send_signal(signal.SIGTERM)
        assert alive.read() == ""
        assert ("reset_timeout" if ending == "timeout" else "interrupted") in process.communicate()[0]
    assert process.returncode == 3


def test_only_explain_shows_data(cave, service):
    service.answer = lambda body: (200, {"name": "desk\x9b", "apiKey": "k-1234"})
    cave.model(READ | {"assert": [{"id": "kept", "pointer": "/name", "op": "eq", "expected": "lamp"}]})
    assert (
        "desk"
        not in cave.run(*RESET, "--report", "report.json")[1] + (cave.folder / "report.json").read_text()
    )
    assert cave.run(*RESET, "--explain") == (
        1,
        "Defect (confirmed): read:behavior_assertion:kept\n"
        "Witness: 1 step, from 1\n"
        "   1. read  GET /it -> 200  FAILED\n"
        "Assertion kept does not hold: eq at /name.\n"
        "Shrinking reached a local minimum. A shorter witness may still exist.\n"
        'Expected: eq "lamp"\n'
        'Actual:   "desk\\u009b"\n'
        "   1. read\n"
        "      > GET /it\n"
        "      < 200\n"
        "      < content-type: application/json\n"
        '      < {"apiKey":"***","name":"desk\\u009b"}\n'
        "1 path, 3 resets, seed 42.\n",
    )


def test_a_waived_check_is_noted_once_and_time_ends_in_a_pass(cave, service):
    service.answer = lambda body: (201, {})
    code, output = cave.run(*RESET, "--waive", "contract_status", "--time", "0.3", "--report", "report.json")
    note = "Note (contract_status, waived): read: The reply has a status that is not declared at #/paths/~1it/get/responses."
    assert (code, output.splitlines()[:-1]) == (0, ["Passed.", note])
    assert json.loads((cave.folder / "report.json").read_text())["stop_reason"] == "time"


def test_polling_makes_every_attempt_in_real_time(cave, service):
    service.answer = lambda body: (200, {"done": len(service.seen) == 200})
    done = {"id": "done", "pointer": "/done", "op": "eq", "expected": True}
    cave.model(READ | {"assert": [done], "poll": {"attempts": 200, "interval_ms": 1}})
    assert (cave.run(*RESET)[0], len(service.seen)) == (0, 200)


def takes(cave, properties, required=("name",)):
    schema = {"type": "object", "required": list(required), "properties": properties}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    cave.describe({"requestBody": body, "responses": {"200": JSON, "422": JSON}}, "post")


def saved_body(cave):
    (step,) = json.loads((cave.folder / "witness.json").read_text())["steps"]
    return step["body"]


FIVE = {
    "colour": {"type": "string"},
    "due": {"type": "string", "format": "date"},
    "size": {"type": "integer"},
}
FIVE |= {"tags": {"type": "array", "items": {"type": "string"}}, "urgent": {"type": "boolean"}}


@pytest.mark.parametrize("culprit", FIVE)
def test_probe_shrinks_a_500_to_the_required_fields_and_its_cause(cave, service, culprit):
    takes(cave, {"name": {"type": "string"}, "owner": {"type": "integer"}} | FIVE, ["name", "owner"])
    service.answer = lambda body: (500 if culprit in body else 200, {})
    code, output = cave.probe("--save-repro", "witness.json")
    assert (code, saved_body(cave).keys()) == (1, {"name", "owner", culprit})
    assert output.startswith(
        "Defect (confirmed): POST_it:behavior_status:2XX,3XX,4XX\nWitness: 1 request, with /body/"
    )
    assert cave.run(*RESET, "--allow-write", model="witness.json")[0] == 1
    service.answer = lambda body: (422, {})
    assert cave.run(*RESET, "--allow-write", model="witness.json")[0] == 0


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        (lambda body: (422 if "colour" in body else 500 if "size" in body else 200, {}), {"size"}),
        (lambda body: (500 if body.keys() >= {"due", "urgent"} else 200, {}), {"due", "urgent"}),
        (lambda body: (200, [] if "tags" in body else {}), {"tags"}),
        (lambda body: (500 if body.get("urgent") is False else 200, {}), {"urgent"}),
        (lambda body: (500 if body.get("size", 1) <= 0 else 200, {}), {"size"}),
    ],
    ids=["behind a refusal", "a pair", "a broken contract", "one value", "an edge"],
)
def test_probe_finds_the_fields_that_matter(cave, service, answer, kept):
    takes(cave, {"name": {"type": "string"}} | FIVE)
    service.answer = answer
    assert cave.probe("--save-repro", "witness.json")[0] == 1
    assert saved_body(cave).keys() == {"name", *kept}


def test_probe_shrinks_inside_a_field_and_sends_nothing_read_only(cave, service):
    takes(
        cave,
        {"name": {"enum": ["a"]}, "id": {"readOnly": True}, "box": {"type": "object", "properties": FIVE}},
    )
    service.answer = lambda body: (418 if "id" in body else 500 if "size" in body.get("box", {}) else 200, {})
    assert cave.probe("--save-repro", "witness.json")[0] == 1
    assert saved_body(cave)["box"].keys() == {"size"}
    service.answer = lambda body: (418 if "id" in body else 200, {})
    assert cave.probe()[0] == 0
