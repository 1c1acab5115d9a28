"""What the contract leaves unsaid, the SDKs must still agree on."""

import pytest

PYTHON = """
import asyncio, atexit, os, random, threading, time
from concurrent.futures import ThreadPoolExecutor
import httpx

class ApiError(Exception):
    def __init__(self, **fields): vars(self).update(fields)
class NotFound(ApiError): pass

class Events:
    def __init__(self, **fields): vars(self).update(fields)
    def __iter__(self): yield 1

def get(path="/a", **options):
    with httpx.Client(**options) as http:
        return http.get("https://api.test/v1" + path).text or None
def fail(error): raise error
def items(*values):
    yield from values
    raise ApiError()
async def later(value): return value
def fan(*paths): return list(ThreadPoolExecutor(4).map(get, paths))

class Sdk:
    def run(self, python, node, given): return eval(python)

client = lambda config: Sdk()
"""
NODE = """
class ApiError extends Error { constructor(fields) { super("no"); Object.assign(this, fields); } }
class NotFound extends ApiError {}
class Forbidden extends ApiError {}
class Events {
  constructor(fields) { Object.assign(this, fields); }
  *[Symbol.iterator]() { yield 1; }
}
const get = async (path = "/a", init = {}) => (await (await fetch(`https://api.test/v1${path}`, init)).text()) || null;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const fail = (error) => { throw error; };
function* items(...values) { yield* values; throw new ApiError(); }

export const client = () => ({ run: (python, node, given) => eval(node) });
"""
CONFIG = {"base_url": "https://api.test/v1"}
GET = {"method": "GET", "path": "/a"}
ONCE, TWICE = {"wire": GET}, {"wire": [GET, GET]}
ANY = {"$any": True}
RAISES = {"error": {"status": 404}}
HANGS = {"replies": [{"fault": "hang"}]}
FAN = {"replies": [{"text": name, "when": {"path": f"/{name}"}} for name in "abc"]}
FANNED = {"wire": [GET | {"path": f"/{name}"} for name in "cab"], "result": list("abc")}
SLOW = "get() or time.sleep(60) or get()", "get().then(() => get())"
JITTER = "get() or time.sleep(random.random()) or get()"
SPANS = {"waits_ms": [{"$between": [0, 1000]}]}

# fmt: off
CASES = {
    "a wait": (*SLOW, TWICE, ["/waits_ms/0"], ["/waits_ms/0"]),
    "a waived wait": (*SLOW, TWICE | {"waits_ms": ANY}, [], []),
    "the last wait": ("get() or time.sleep(2)", "get()", ONCE, ["/waits_ms/last"], ["/waits_ms/last"]),
    "a stated last wait": ("get() or time.sleep(2)", "get()", ONCE | {"also": {"/waits_ms/last": 0}}, ["/waits_ms/last"], []),
    "equal jitter": (JITTER, "get().then(() => sleep(1000 - Math.random() * 1000)).then(() => get())", TWICE, [], []),
    "jitter within a range": (JITTER, "get().then(() => sleep(500)).then(() => get())", TWICE | SPANS, [], []),
    "jitter over a range": (JITTER, "get().then(() => sleep(500)).then(() => get())", TWICE | SPANS | {"jitter": True}, [], ["/waits_ms/0"]),
    "jitter that can leave its range": ("get() or time.sleep(random.uniform(0, 1.01)) or get()", "get().then(() => get())", TWICE | SPANS, ["/waits_ms/0"], []),
    "certificates": ("get(verify=False)", "get()", ONCE, ["/wire/0/verified"], []),
    "waived certificates": ("get(verify=False)", "get()", ONCE | {"also": {"/wire/0/verified": ANY}}, [], []),
    "a proxy": ("get(proxy='http://proxy.test:8888')", "get()", ONCE, ["/wire/0/proxy"], []),
    "fire and forget": ("get()", "void get()", ONCE, [], ["/wire/0/sent"]),
    "both forget": ("threading.Thread(target=get).start()", "void get()", ONCE, [], []),
    "at exit": ("atexit.register(get) and None", "get()", ONCE, ["/wire/0/sent"], []),
    "a time-out": ("get(timeout=15)", "get('/a', { signal: AbortSignal.timeout(30000) })", ONCE | {"error": {"type": ANY}}, ["/wire/0/timeout_ms"], ["/wire/0/timeout_ms"], HANGS),
    "one time-out": ("get(timeout=30)", "get('/a', { signal: AbortSignal.timeout(30000) })", ONCE | {"error": {"type": ANY}}, [], [], HANGS),
    "a time-out that leaves its request open": ("get(timeout=30)", "Promise.race([get(), sleep(30000).then(() => fail(new Error('late')))])", ONCE | {"error": {"type": ANY}}, [], [], HANGS),
    "a changed argument": ("None", "void delete given.id", {}, [], ["/arguments"]),
    "a user's key": ("{'user_id': 1}", "({ userId: 1 })", {"result": {"user_id": 1}}, ["/result/user_id/$key"], ["/result/user_id/$key"]),
    "a lost await": ("later(1) and None", "null", {}, ["/result/$dropped"], []),
    "a stream or a list": ("iter([1])", "[1]", {"result": [1]}, ["/result/$kind"], ["/result/$kind"]),
    "a field still to be awaited": ("{'id': 1}", "({ id: Promise.resolve(1) })", {"result": {"id": 1}}, [], ["/result/id/$kind"]),
    "a stream's own field": ("Events(usage=1)", "new Events({ usage: 2 })", {"result": [1]}, ["/result/usage"], ["/result/usage"]),
    "a field of one stream": ("Events(usage=1)", "new Events()", {"result": [1]}, [], []),
    "a stated field of a stream": ("Events(usage=1)", "new Events()", {"result": [1], "also": {"/result/usage": 1}}, [], ["/result/usage"]),
    "items before an error": ("items(1)", "items(1, 2)", {"error": {"type": "ApiError"}}, ["/result/1"], ["/result/1"]),
    "an error's field": ("fail(ApiError(status=404, request_id='r'))", "fail(new ApiError({ status: 404, requestId: undefined }))", RAISES, ["/error/request_id"], ["/error/request_id"]),
    "an error's class": ("fail(NotFound(status=404))", "fail(new Forbidden({ status: 404 }))", RAISES, ["/error/type"], ["/error/type"]),
    "a stated base class": ("fail(NotFound())", "fail(new Forbidden())", {"error": {"type": "ApiError"}}, [], []),
    "a breakdown": ("{}['id']", "fail(new ApiError())", {"error": ANY}, ["/error"], []),
    "an agreed breakdown": ("{}['id']", "given.a.b", {"error": {"$agree": True}}, ["/error"], ["/error"]),
    "a refused signature": ("get(1, 2)", "fail(new TypeError('no'))", {"error": {"type": "TypeError"}}, ["/error"], []),
    "replies by request": ("fan('/a', '/b', '/c')", "Promise.all(['/c', '/b', '/a'].map((path) => get(path))).then((all) => all.reverse())", FANNED, [], [], FAN),
    "the clock": ("int(time.time())", "Date.now() / 1000", {"result": 1111111111}, [], [], {"now": "2005-03-18T01:58:31Z"}),
    "a variable": ("os.environ.get('PROFILE')", "process.env.PROFILE", {"result": "a"}, [], [], {"env": {"PROFILE": "a"}}),
    "no variable": ("os.environ.get('PROFILE')", "process.env.PROFILE", {}, [], []),
}
# fmt: on


def operation(name, python, node, expect, _python, _node, more=None):
    replies = {"replies": [{"repeat": True}]} if "wire" in expect else {}
    case = {"name": name, "call": "run", "args": [python, node, {"id": 1, "userId": 1}], "expect": expect}
    return case | replies | (more or {})


@pytest.fixture(scope="module")
def run(new_project, transport):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE, settings=transport)
    project.contract(*(operation(name, *row) for name, row in CASES.items()), config=CONFIG)
    return project.check()


@pytest.mark.parametrize("name", CASES)
def test_who_differs_where(run, name):
    for sdk, places in zip(("python", "node"), CASES[name][3:5], strict=True):
        verdict = run.verdict(name, sdk)
        assert (verdict["status"], run.places(name, sdk)) == ("fail" if places else "pass", places), verdict


def test_a_report_names_the_error_that_came(run):
    assert "broke down with KeyError" in run.verdict("a breakdown", "python")["differences"][0]["note"]


AWAITING = """
import httpx

URL = "https://api.test/v1/a"

class Sdk:
    async def _send(self): await httpx.AsyncClient().get(URL)
    async def first(self): await self._send()
    async def second(self): await self._send()
    async def forgetful(self): return self._send()
    def blocking(self): httpx.get(URL)
    def helper(self): pass

client = lambda config: Sdk()
"""


def test_an_async_sdk_is_awaited_once_and_throughout(project):
    names = ("first", "second", "forgetful", "blocking")
    sending = ({"name": name, "replies": [{}], "expect": ONCE} for name in names)
    project.contract(*sending, {"name": "helper", "expect": {}}, config=CONFIG)
    project.sdks(python=AWAITING)
    run = project.check()
    failing = {
        name: run.places(name, "python") for name, each in run.statuses.items() if each["python"] != "pass"
    }
    assert failing == {"forgetful": ["/result/$kind"], "blocking": ["/result/$mode"]}
    project.sdks(python=AWAITING, settings='mode = "mixed"')
    assert project.check().statuses["blocking"] == {"python": "pass"}


def test_a_request_at_the_end_of_the_process_counts_in_its_case(project):
    project.sdks(
        python=PYTHON + "QUEUE = []\natexit.register(lambda: QUEUE and get())\n",
        node=NODE,
    )
    project.contract(
        operation("queues", "QUEUE.append(1)", "null", {}, [], []),
        operation("quiet", "None", "null", {}, [], []),
        config=CONFIG,
    )
    run = project.check()
    assert (run.places("queues", "python"), run.places("quiet", "python")) == (["/wire/0"], [])
