"""Values that vary: one meaning is recorded and stays green, and two meanings are refused."""

import json

import pytest

PYTHON = """
import base64, datetime as dt, hashlib, itertools, os, random, secrets, time, uuid
import httpx

SESSION, SHORT, STARTED, COUNT = str(uuid.uuid4()), secrets.token_urlsafe(6), int(time.time()), itertools.count(1)
uid = lambda: str(uuid.uuid4())
utc = lambda: dt.datetime.now(dt.timezone.utc)
sign = lambda kind: hashlib.new(kind, str(int(time.time())).encode())
http = httpx.Client(base_url="http://api.test/v1")
def body(value, name="n"): http.post("/a", json={name: value})
def header(value, name="x-n"): http.get("/a", headers={name: str(value)})
def retry(make, ms=0, name="idempotency-key"):
    header(make(), name)
    time.sleep(ms / 1000)
    header(make(), name)
def keep(value): return lambda: value
def wait(ms): retry(keep("k"), ms)

client = lambda config: {"id": uid()}
handlers = {"run": lambda _, input, python, node: eval(os.environ.get("INSTEAD") or python)}
"""
NODE = """
import { createHash, randomBytes as bytes, randomUUID as uid } from "node:crypto";

const [SESSION, SHORT, STARTED] = [uid(), bytes(6).toString("base64url"), Math.floor(Date.now() / 1000)];
let count = 0;
const hex = (size) => bytes(size).toString("hex");
const seconds = () => Math.floor(Date.now() / 1000);
const sign = (kind) => createHash(kind).update(String(seconds()));
const send = async (init) => void (await fetch("http://api.test/v1/a", init));
const body = (value, name = "n") =>
  send({ method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ [name]: value }) });
const header = (value, name = "x-n") => send({ headers: { [name]: value } });
async function retry(make, ms = 0, name = "idempotency-key") {
  await header(make(), name);
  if (ms) await new Promise((resolve) => setTimeout(resolve, ms));
  await header(make(), name);
}
const keep = (value) => () => value;
const wait = (ms) => retry(keep("k"), ms);

export const client = () => ({ id: uid() });
export const handlers = { run: (_, input, python, node) => eval(node) };
"""

# fmt: off
HEALTHY = {
    "kept key": ("retry(keep(uid()))", "retry(keep(uid()))"),
    "kept key, spelled two ways": ("retry(keep(uid()))", "retry(keep('acme-node-retry-' + hex(12)))"),
    "new keys": ("retry(uid)", "retry(uid)"),
    "id with and without dashes": ("header(uuid.uuid4().hex)", "header(uid())"),
    "prefixed base64": ("body('req_' + secrets.token_urlsafe(9))", "body('req_' + bytes(9).toString('base64url'))"),
    "short base64": ("body(base64.b64encode(os.urandom(4)).decode())", "body(bytes(4).toString('base64'))"),
    "unpadded hex": ("body('%x' % random.getrandbits(32))", "body(bytes(4).readUInt32BE().toString(16))"),
    "hex padded by one": ("body(secrets.token_hex(4))", "body(bytes(4).readUInt32BE().toString(16))"),
    "numeric nonce": ("body(random.getrandbits(31), 'nonce')", "body(bytes(4).readUInt32BE(), 'nonce')"),
    "counter": ("body(next(COUNT))", "body(count++)"),
    "traceparent": ("header(f'00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01', 'traceparent')", "header(`00-${hex(16)}-${hex(8)}-01`, 'traceparent')"),
    "id of the process": ("header(SESSION)", "header(SESSION)"),
    "short id of the process": ("body(SHORT)", "body(SHORT)"),
    "id of the process with a count": ("header(f'{SESSION}:{next(COUNT)}')", "header(`${SESSION}:${count++}`)"),
    "process id": ("body(os.getpid())", "body(process.pid)"),
    "start of the process": ("body(STARTED)", "body(STARTED)"),
    "seconds": ("header(int(time.time()))", "header(seconds())"),
    "expiry": ("body(int(time.time()) + 10**8)", "body(seconds() + 1e8)"),
    "expiry with jitter": ("body(time.time() + random.uniform(0, 3600))", "body(Date.now() / 1000 + Math.random() * 3600)"),
    "time left": ("body(2 * 10**9 - int(time.time()))", "body(2e9 - seconds())"),
    "time from the C library": ("header(time.strftime('%Y%m%dT%H%M%SZ', time.gmtime()))", "header(new Date().toISOString().replace(/[-:]|\\.\\d+/g, ''))"),
    "time of each attempt": ("retry(lambda: int(time.time()), 400, 'x-at')", "retry(seconds, 400, 'x-at')"),
    "signature of each attempt": ("retry(lambda: sign('sha256').hexdigest(), 400, 'x-signature')", "retry(() => sign('sha256').digest('hex'), 400, 'x-signature')"),
    "signed token": ("header('Bearer ' + secrets.token_urlsafe(30), 'authorization')", "header('Bearer ' + hex(20), 'authorization')"),
    "jitter in a body": ("body(random.randint(500, 599))", "body(500 + Math.floor(Math.random() * 100))"),
    "id from random numbers": ("body(''.join(random.choices('0123456789abcdef', k=16)))", "body(Array.from({ length: 16 }, () => Math.floor(Math.random() * 16).toString(16)).join(''))"),
    "full jitter": ("wait(random.uniform(0, 8000))", "wait(Math.floor(Math.random() * 8000))"),
    "capped jitter": ("wait(min(1000, random.uniform(800, 1400)))", "wait(Math.min(1000, 800 + Math.random() * 600))"),
}
DRIFTING = {
    "key kept by one": ("retry(keep(uid()))", "retry(uid)", "do not agree"),
    "key kept by the other": ("retry(uid)", "retry(keep(uid()))", "repeats a value"),
    "number kept by one": ("(n := random.getrandbits(32), body(n), body(n)) and None", "body(bytes(4).readUInt32BE()).then(() => body(bytes(4).readUInt32BE()))", "do not agree"),
    "time kept by one": ("retry(keep(int(time.time())), 2000, 'x-at')", "retry(seconds, 2000, 'x-at')", "do not agree"),
    "key of the process": ("header(uid())", "header(SESSION)", "from run to run"),
    "constant key": ("header(uid())", "header('undefined')", "never"),
    "unit in a body": ("body(int(time.time()))", "body(Date.now())", "do not agree"),
    "unit in a header": ("header(int(time.time()))", "header(Date.now())", "do not agree"),
    "unit inside a header": ("header(f't={int(time.time())},n={uid()}')", "header(`t=${Date.now()},n=${uid()}`)", "more than the part"),
    "time or id": ("header(int(time.time()))", "header(uid())", "never"),
    "kind of date": ("header(utc().isoformat())", "header(new Date().toUTCString())", "do not agree"),
    "local time": ("header(dt.datetime.now().isoformat())", "header(new Date().toISOString())", "do not agree"),
    "offset": ("body(int(time.time()) + 3600)", "body(seconds() + 7200)", "do not agree"),
    "offset of a day": ("body(str(utc().date() - dt.timedelta(7)))", "body(new Date(Date.now() - 8 * 864e5).toISOString().slice(0, 10))", "do not agree"),
    "offset of a native date": ("header('') or utc()", "header('').then(() => new Date(Date.now() + 36e5))", "do not agree"),
    "flags": ("header(f'00-{secrets.token_hex(16)}-01')", "header(`00-${hex(16)}-00`)", "more than the part"),
    "version": ("header('v1=' + uid())", "header('v2=' + uid())", "more than the part"),
    "word between ids": ("body(f'{secrets.token_urlsafe()} a {secrets.token_urlsafe()}')", "body(`${bytes(32).toString('base64url')} b ${bytes(32).toString('base64url')}`)", "more than the part"),
    "width of a trace": ("header(f'00-{secrets.token_hex(16)}-01', 'traceparent')", "header(`00-${hex(8)}-01`, 'traceparent')", "lengths or encodings"),
    "algorithm": ("header(sign('sha256').hexdigest(), 'x-signature')", "header(sign('sha1').digest('hex'), 'x-signature')", "do not agree"),
    "scheme": ("header('Bearer ' + uid(), 'authorization')", "header('Basic ' + uid(), 'authorization')", "different schemes"),
    "no scheme": ("header('Bearer ' + uid(), 'authorization')", "header(uid(), 'authorization')", "different schemes"),
    "unit of jitter": ("wait(random.uniform(0, 8000))", "wait(Math.random() * 8)", "do not agree"),
    "no jitter": ("wait(random.uniform(500, 1500))", "wait(1000)", "do not agree"),
    "width of jitter": ("wait(random.uniform(0, 1000))", "wait(800 + Math.random() * 200)", "do not agree"),
    "range in a body": ("body(random.randint(50, 60), 'duration')", "body(500 + Math.floor(Math.random() * 100), 'duration')", "do not agree"),
    "range in a header": ("header(random.randint(50, 60))", "header(500 + Math.floor(Math.random() * 100))", "do not agree"),
    "key of the client": ("header(uid())", "header(_.id)", "for each client"),
    "fraction": ("body(random.randint(1, 1000))", "body(Math.random() * 1000)", "do not agree"),
}
# fmt: on


def operation(name, python, node, *_):
    return {"name": name, "call": "run", "args": [python, node], "replies": [{"repeat": True}]}


def record(project, table, *options, **top):
    project.sdks(python=PYTHON, node=NODE)
    if table:
        project.contract(*(operation(name, *row) for name, row in table.items()), **top)
    return project.parity("record", *options, "--json", "out.json", report="out.json")


def expectations(project):
    operations = json.loads((project.folder / "fixtures.json").read_bytes())["operations"]
    return {each["name"]: each.get("expect") for each in operations}


def check_with(project, name, python):
    project.sdks(python=PYTHON, node=NODE, settings=f"env = {{ INSTEAD = {json.dumps(python)} }}")
    return project.check("-k", name)


@pytest.fixture(scope="module")
def healthy(new_project):
    project = new_project()
    run = record(project, HEALTHY)
    assert run.code == 0, run.out + run.err
    return project


@pytest.fixture(scope="module")
def drifting(new_project):
    return record(new_project(), DRIFTING)


def test_one_meaning_is_recorded_and_stays_green(healthy):
    operations = json.loads((healthy.folder / "fixtures.json").read_bytes())["operations"]
    copies = [each | {"name": f"{each['name']} {turn}"} for turn in range(20) for each in operations]
    healthy.contract(*copies, file="copies.json")
    healthy.sdks(python=PYTHON, node=NODE)
    run = healthy.check("--fixtures", "copies.json")
    assert run.code == 0, run.out


@pytest.mark.parametrize("name", DRIFTING)
def test_two_meanings_are_refused(drifting, name):
    (case,) = [each for each in drifting.report["cases"] if each["name"] == name]
    assert case["status"] == "refused"
    assert DRIFTING[name][2] in case["message"]


def test_drift_is_not_offered_to_ignore_headers(drifting):
    assert "ignore_headers" not in drifting.out


@pytest.mark.parametrize(
    ("name", "python", "places"),
    [
        ("kept key", "retry(keep('undefined'))", [0, 1]),
        ("kept key", "retry(uid)", [1]),
        ("signed token", "header('Bearer undefined', 'authorization')", [0]),
        ("signed token", "header('Basic ' + uid(), 'authorization')", [0]),
        ("new keys", "retry(keep(SESSION))", [0, 1]),
        ("id with and without dashes", "header(_['id'])", [0]),
        ("id of the process", "header(None)", [0]),
        ("id with and without dashes", "header('undefined')", [0]),
    ],
)
def test_what_was_recorded_catches_a_regression(healthy, name, python, places):
    run = check_with(healthy, name, python)
    assert [at.split("/")[2:4] for at in run.places(name, "python")] == [[str(n), "headers"] for n in places]


def test_update_keeps_a_tie_and_renews_its_shape(project):
    record(project, {"a": HEALTHY["kept key"]})
    changed = operation("a", "retry(keep('k_' + uid()))", "retry(keep('k_' + uid()))")
    project.contract(changed | {"expect": expectations(project)["a"]})
    assert record(project, None, "--update").code == 0
    first, second = (
        each["headers"]["idempotency-key"]["$same"] for each in expectations(project)["a"]["wire"]
    )
    assert first == second
    assert first[1]["$regex"].startswith("k_")


def test_an_sdk_with_known_drift_still_spells_its_own_ids(project):
    drifting = operation("a", "header(uid()) or 1", "header('node-' + hex(12)).then(() => 2)")
    project.contract(drifting | {"known": {"python": {"at": {"/result": 1}, "reason": "an old bug"}}})
    assert [record(project, None).code, project.check().code] == [0, 0]
    assert expectations(project)["a"]["result"] == 2


def test_a_header_set_is_used_only_where_its_label_ties_the_same_places(project):
    two_keys = (
        "retry(keep(uid())) or retry(keep(uid()))",
        "retry(keep(uid())).then(() => retry(keep(uid())))",
    )
    run = record(
        project, {"one": HEALTHY["kept key"], "two": two_keys}, kept={"idempotency-key": {"$same": "k"}}
    )
    assert run.code == 0, run.out
    used = {
        name: [each["headers"] == "kept" for each in e["wire"]] for name, e in expectations(project).items()
    }
    assert used == {"one": [True] * 2, "two": [False] * 4}


def test_a_header_that_one_sdk_lacks_is_not_offered_to_ignore_headers(project):
    names = ("x-tenant", "idempotency-key", "x-acme-lang")
    run = record(project, {name: (f"header('1', '{name}')", "send({})") for name in names})
    assert '"ignore_headers": ["x-acme-lang"],' in run.out


@pytest.mark.parametrize("python", ["wait(0)", "wait(4000)", "wait(random.uniform(0, 1600))"])
def test_recorded_jitter_must_keep_its_range(healthy, python):
    assert check_with(healthy, "full jitter", python).places("full jitter", "python") == ["/waits_ms/0"]
