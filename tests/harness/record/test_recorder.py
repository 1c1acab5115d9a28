"""`parity record` through the command, with `parity check` as the proof of what it wrote."""

import json
import random
import signal
import subprocess
import time

import pytest

PYTHON = """
import datetime, random, time, uuid
import httpx

class ApiError(Exception):
    def __init__(self, status):
        super().__init__("it failed")
        self.status_code = status

class Sdk:
    def __init__(self, config):
        self.url = config["base_url"]
        self.headers = {"Authorization": "Bearer " + config["api_key"], **config.get("python", {})}
    def send(self, body, **headers):
        reply = httpx.post(self.url + "/things?a=1", json=body, headers=self.headers | headers)
        if reply.is_error:
            raise ApiError(reply.status_code)
        return reply.json()
    def retry(self):
        key = str(uuid.uuid4())
        try:
            return self.send({}, key=key)
        except ApiError:
            time.sleep(random.uniform(0.75, 1))
            return self.send({}, key=key)
    def stamp(self):
        return self.send({"id": "req_" + uuid.uuid4().hex, "at": int(time.time()), "day": str(datetime.datetime.now(datetime.UTC).date())})
    def one_sided(self): return self.send({"id": uuid.uuid4().hex})
    def leak(self): return self.send({"note": "REAL" + "KEY123"}, **{"x-api-key": "REAL" + "KEY123"})
    def differ(self): return {"user_id": 1}
    def echo(self, value): return value
    def status(self): raise ApiError(None)
    def broken(self): return {}["key"]

client = Sdk
"""
NODE = """
import { randomUUID } from "node:crypto";

class ApiError extends Error {
  constructor(status) { super("It failed."); this.status = status; }
}
class Sdk {
  constructor(config) {
    this.url = config.base_url;
    this.headers = { authorization: `Bearer ${config.api_key}`, "content-type": "application/json", ...config.node };
  }
  async send(body, headers) {
    const init = { method: "POST", body: JSON.stringify(body), headers: { ...this.headers, ...headers } };
    const reply = await fetch(`${this.url}/things?a=1`, init);
    if (!reply.ok) throw new ApiError(reply.status);
    return reply.json();
  }
  retry() {
    const key = randomUUID();
    return this.send({}, { key }).catch(async () => {
      await new Promise((resolve) => setTimeout(resolve, 750 + 250 * Math.random()));
      return this.send({}, { key });
    });
  }
  stamp() {
    const day = new Date().toISOString().slice(0, 10);
    return this.send({ id: `req_${randomUUID().replaceAll("-", "")}`, at: Math.floor(Date.now() / 1000), day });
  }
  oneSided() { return this.send({ id: "0".repeat(32) }); }
  leak() { return this.send({ note: "REAL" + "KEY123" }, { "x-api-key": "REAL" + "KEY123" }); }
  differ() { return { userId: 2 }; }
  echo(value) { return value; }
  status() { throw new ApiError(400); }
  broken() { return undefined.key; }
}
export const client = (config) => new Sdk(config);
"""
STANDARD = {"authorization": "Bearer fake-key", "content-type": "application/json"}
WIRE = {"method": "POST", "path": "/things", "query": {"a": "1"}, "headers": "standard"}
NATIVES = [{"$bytes": "AP8="}, {"$literal": {"$regex": "a"}}, {"$literal": {"$bytes": "x"}}, "\ud800"]


def send(name, **more):
    return {"name": name, "call": "send", "args": [{"n": 0}], "response": {"ok": True}, **more}


def read(project, file="fixtures.json"):
    return json.loads((project.folder / file).read_bytes())


@pytest.fixture
def pair(project):
    project.sdks(python=PYTHON, node=NODE)
    return project


@pytest.fixture(scope="module")
def recorded(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    operations = [
        send("plain"),
        send("own headers", config={"python": {"x-a": "1"}, "node": {"x-a": "1"}}),
        {"name": "refused", "call": "send", "args": [{}], "replies": [{"status": 404}]},
        {"name": "retry", "replies": [{"status": 503}, {"body": 1}]},
        {"name": "stamp", "response": None},
        {"name": "leak", "response": None},
        {"name": "echo", "args": [NATIVES]},
    ]
    contract = {"config": {"base_url": "http://api.test/v1", "api_key": "fake-key"}, "standard": STANDARD}
    project.write("fixtures.json", json.dumps(contract | {"operations": operations}, indent=2))
    run = project.parity("record")
    assert run.code == 0, run.out + run.err
    return project, {each["name"]: each["expect"] for each in read(project)["operations"]}


def test_what_it_wrote_is_green_and_a_second_record_changes_nothing(recorded):
    project, _ = recorded
    before = (project.folder / "fixtures.json").read_bytes()
    assert [
        project.check().code,
        project.parity("record").code,
        project.parity("record", "--update").code,
    ] == [0] * 3
    assert (project.folder / "fixtures.json").read_bytes() == before


def test_a_header_set_is_reused_where_it_fits(recorded):
    assert recorded[1]["plain"] == {"wire": WIRE | {"body": {"n": 0}}, "result": {"ok": True}}
    assert recorded[1]["own headers"]["wire"]["headers"] == STANDARD | {"x-a": "1"}


def test_an_error_is_recorded_without_its_wording(recorded):
    assert recorded[1]["refused"]["error"] == {"type": "ApiError", "status": 404}


def test_a_key_that_is_kept_across_attempts_and_jitter(recorded):
    expect = recorded[1]["retry"]
    key = {"$same": ["key", {"$regex": "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"}]}
    assert [request["headers"]["key"] for request in expect["wire"]] == [key] * 2
    ((low, high),) = [wait["$between"] for wait in expect["waits_ms"]]
    assert (low, high, expect["jitter"]) == (750, 1000, True)


def test_an_id_becomes_a_matcher_and_a_time_stays_a_value(recorded):
    expect = recorded[1]["stamp"]
    assert expect["wire"]["body"] == {
        "id": {"$regex": "req_[0-9a-f]{32}"},
        "at": 1798749296,
        "day": "2026-12-31",
    }
    assert expect["fresh"] == ["/wire/0/body/id"]


def test_look_alikes_are_wrapped(recorded):
    assert recorded[1]["echo"] == {"result": NATIVES}


def test_no_credential_is_written(recorded):
    assert "REALKEY123" not in (recorded[0].folder / "fixtures.json").read_text()
    assert recorded[1]["leak"]["wire"]["headers"]["x-api-key"] == {"$agree": True}


def test_what_it_will_not_record(pair):
    path = pair.contract(
        {"name": "differ"},
        {"name": "one_sided", "response": 1},
        {"name": "broken"},
        {"name": "status"},
        {"name": "absent"},
        send("unused reply", call="echo"),
    )
    before = path.read_bytes()
    run = pair.parity("record", "--json", "out.json", report="out.json")
    assert (run.code, path.read_bytes()) == (1, before)
    assert {case["status"] for case in run.report["cases"]} == {"refused"}
    assert "      result.user_id   python  1\n                       node    2\n" in run.out
    assert "Is the call right?" in run.out
    assert "its replies do not fit the requests" in run.out


def test_headers_that_differ_get_the_line_to_add(pair):
    operation = send(
        "a",
        config={
            "python": {"user-agent": "py", "x-lang": "py", "x-acme-os": "A"},
            "node": {"user-agent": "js", "x-acme-os": "A"},
        },
    )
    pair.contract(operation, ignore_headers=["x-os"])
    line = '"ignore_headers": ["x-os", "user-agent", "x-acme-os", "x-lang"],'
    assert line in pair.parity("record").out
    pair.contract(operation, **json.loads("{" + line[:-1] + "}"))
    assert pair.parity("record").code == 0


def test_known_drift_is_recorded_from_the_other_sdks(pair):
    pair.contract(
        {"name": "differ", "known": {"python": {"at": ["/result/user_id"], "reason": "an old bug"}}}
    )
    assert pair.parity("record").code == 0
    assert read(pair)["operations"][0]["expect"] == {"result": {"user_id": 2}}


def test_one_sdk_is_not_enough(pair):
    pair.contract(send("a"))
    assert pair.parity("record", "--sdk", "node").code == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_other_byte_stays(pair, encoding):
    text = (
        '{"config" : {"base_url":"http://api.test", "api_key":"\\u006b"},\r\n\t"operations":[\r\n'
        '\t\t{"name":"é", "call":"echo", "args":[1.50]%s},\r\n'
        '\t\t{\r\n\t\t\t"name": "echo",\r\n\t\t\t"args": [1e3]%s\r\n\t\t}\r\n]}'
    )
    path = pair.folder / "fixtures.json"
    path.write_bytes((text % ("", "")).encode(encoding))
    path.chmod(0o640)
    assert pair.parity("record").code == 0
    added = (', "expect": {"result": 1.5}', ',\r\n\t\t\t"expect": {"result": 1000.0}')
    assert path.read_bytes() == (text % added).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640


def test_update_changes_only_what_fails_and_keeps_matchers_and_includes(pair):
    wire = WIRE | {"path": {"$regex": "/th.*"}, "body": {"n": {"$type": "integer"}, "gone": 1}}
    pair.write("result.json", '{"ok": true}')
    path = pair.contract(
        send("a", expect={"wire": wire, "result": {"$include": "result.json"}}), standard=STANDARD
    )
    before = path.read_text()
    assert pair.parity("record").code == 0
    assert path.read_text() == before
    run = pair.parity("record", "--update")
    assert "  request 1, body.gone  /wire/0/body/gone\n    was  1\n    now  (absent)\n" in run.out
    assert path.read_text() == before.replace(',\n            "gone": 1', "")


def test_an_included_operation_is_recorded_in_its_own_file(pair):
    pair.write("one.json", '{"name": "echo", "args": [1]}\n')
    pair.contract({"$include": "one.json"})
    assert pair.parity("record").code == 0
    assert (
        pair.folder / "one.json"
    ).read_text() == '{"name": "echo", "args": [1], "expect": {"result": 1}}\n'


def test_killed_at_any_moment_it_leaves_the_old_file_or_the_new(pair):
    path = pair.contract(*({"name": str(n), "call": "echo", "args": ["x" * 2000]} for n in range(200)))
    old, started = path.read_bytes(), time.monotonic()
    assert pair.parity("record").code == 0
    new, seconds = path.read_bytes(), time.monotonic() - started
    moments = random.Random(0)
    for _ in range(5):
        path.write_bytes(old)
        command = pair.command("record")
        with subprocess.Popen(command, cwd=pair.folder, stdout=subprocess.DEVNULL) as process:
            time.sleep(seconds * moments.uniform(0.7, 1))
            process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        assert path.read_bytes() in (old, new)
