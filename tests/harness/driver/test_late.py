"""A request from a thread or a timer stays with the case that started it."""

import pytest

PYTHON = """
import contextlib, queue, subprocess, threading, time, urllib.request

def send():
    with contextlib.suppress(OSError):
        urllib.request.urlopen("http://api.test/v1/late").read()

def batch():
    with contextlib.suppress(queue.Empty):
        queue.Queue().get(timeout=5)
    send()

def late():
    for _ in range(22):
        time.sleep(0.3)
    send()

def start(work):
    return lambda *_: threading.Thread(target=work, daemon=True).start()

handlers = {
    "timer": lambda *_: threading.Timer(5, send).start(),
    "batch": start(batch),
    "late": start(late),
    "slow": lambda *_: subprocess.run(["sleep", "0.8"]) and None,
}
client = lambda config: None
"""
NODE = """
import { execFile } from "node:child_process";
const send = () => fetch("http://api.test/v1/late").catch(() => {});
const later = (waits) => void setTimeout(() => (waits > 1 ? later(waits - 1) : send()), 300);
export const handlers = {
  timer: () => void setTimeout(send, 5000),
  batch: () => void setTimeout(send, 5000).unref(),
  late: () => later(22),
  slow: () => new Promise((resolve) => execFile("sleep", ["0.8"], () => resolve())),
};
export const client = () => ({});
"""
SDKS = ("python", "node")


def case(name, requests=0):
    wire = [{"method": "GET", "path": "/late"}] * requests
    return {"name": name, "expect": {"wire": wire, "result": None}} | ({"replies": [{}]} if requests else {})


def test_a_request_after_the_call_is_its_own_cases(project, transport):
    project.sdks(python=PYTHON, node=NODE, settings=transport)
    project.contract(case("timer", 1), case("batch", 1), case("slow"))
    run = project.check()
    assert run.code == 0, run.out + run.err


@pytest.mark.parametrize("names", [["late"], ["slow", "late"], ["late", "slow"]], ids="-".join)
def test_a_request_after_many_waits_fails_the_case_that_started_it(project, names):
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*map(case, names))
    run = project.check()
    assert run.statuses == {name: dict.fromkeys(SDKS, "fail" if name == "late" else "pass") for name in names}
    assert [run.places("late", sdk) for sdk in SDKS] == [["/wire/0"]] * 2


SHARED_PYTHON = """
import asyncio, contextlib, functools, queue, threading, time, urllib.request

events, never = [], threading.Event()

def idle():
    with contextlib.suppress(queue.Empty):
        queue.Queue().get(timeout=10)

def flush():
    while True:
        REST
        while events:
            with contextlib.suppress(OSError):
                urllib.request.urlopen(events.pop()).read()

start = functools.cache(lambda: threading.Thread(target=flush, daemon=True).start())
WHEN
client = lambda config: start()
handlers = {"track": lambda *_: events.append("http://api.test/v1/late"), "quiet": lambda *_: None}
"""
SHARED_NODE = """
const events = [];
const flush = () => { while (events.length > 0) fetch(events.pop()).catch(() => {}); };
const again = () => setTimeout(() => { flush(); again(); }, 10000).unref();
let timer;
const start = () => { timer ??= REST; };
WHEN
export const client = () => start() ?? {};
export const handlers = { track: () => void events.push("http://api.test/v1/late"), quiet() {} };
"""


@pytest.mark.parametrize("when", ["start()", ""], ids=["on import", "by the first client"])
@pytest.mark.parametrize(
    ("python", "node"),
    [
        ("time.sleep(10)", "setInterval(flush, 10000).unref()"),
        ("never.wait(10)", "again()"),
        ("idle()", "setInterval(flush, 10000)"),
        ("asyncio.run(asyncio.sleep(10))", "setInterval(flush, 10000)"),
    ],
)
def test_a_flusher_that_all_clients_share_works_for_the_case_that_fed_it(project, when, python, node):
    project.sdks(
        python=SHARED_PYTHON.replace("REST", python).replace("WHEN", when),
        node=SHARED_NODE.replace("REST", node).replace("WHEN", when),
    )
    cases = {"first": ("quiet", 0), "expected": ("track", 1), "extra": ("track", 0), "last": ("quiet", 0)}
    project.contract(*(case(name, count) | {"call": call} for name, (call, count) in cases.items()))
    run = project.check()
    assert run.statuses == {
        name: dict.fromkeys(SDKS, "fail" if name == "extra" else "pass") for name in cases
    }
    assert [run.places("extra", sdk) for sdk in SDKS] == [["/wire/0"]] * 2


KINDS_PYTHON = """
import asyncio, concurrent.futures, multiprocessing.pool, queue, threading, time, urllib.request

def send():
    urllib.request.urlopen("http://api.test/v1/late").read()

def spawn(work):
    threading.Thread(target=work, daemon=True).start()

def beat(seconds, work=lambda: None):
    while True:
        time.sleep(seconds)
        work()

def aged():
    start = time.monotonic()
    while time.monotonic() - start < 5:
        time.sleep(0.1)
    send()

async def later(waits):
    for _ in range(waits):
        await asyncio.sleep(0.1)
    send()

def in_a_loop():
    loop = asyncio.new_event_loop()
    spawn(loop.run_forever)
    asyncio.run_coroutine_threadsafe(later(3), loop)

async def task():
    tasks.append(asyncio.create_task(later(50)))

def idle_workers():
    tasks.append(multiprocessing.pool.ThreadPool(1))
    spawn(queue.SimpleQueue().get)
    time.sleep(90)
    send()

def next_tick():
    waiting.append(future := concurrent.futures.Future())
    future.result()
    send()

def crowd():
    for _ in range(250):
        spawn(threading.Event().wait)
    send()

tasks, waiting = [], []
spawn(lambda: beat(30, lambda: waiting and waiting.pop().set_result(None)))
calls = {
    "beside a heartbeat": lambda: spawn(lambda: beat(0.1)) or threading.Timer(10, send).start(),
    "once it is old": lambda: spawn(aged),
    "on the next tick": next_tick,
    "in a loop of its own": in_a_loop,
    "in a long task": task,
    "beside idle workers": idle_workers,
    "in a crowd": crowd,
    "quiet": lambda: None,
}
client = dict
handlers = {name: lambda *_, call=call: call() for name, call in calls.items()}
"""
KINDS_NODE = """
const send = () => void fetch("http://api.test/v1/late");
const beat = () => void setTimeout(beat, 100).unref();
const waiting = [];
setInterval(() => waiting.pop()?.(), 30000).unref();
export const client = () => ({});
export const handlers = {
  "beside a heartbeat": () => beat() ?? void setTimeout(send, 10000),
  "once it is old"() {
    const start = Date.now();
    const timer = setInterval(() => Date.now() - start < 5000 || (clearInterval(timer), send()), 100).unref();
  },
  "on the next tick": () => new Promise((resolve) => waiting.push(resolve)).then(send),
  quiet() {},
};
"""
KINDS = ["on the next tick", "once it is old", "beside a heartbeat"]
ONLY_PYTHON = ["in a loop of its own", "in a long task", "beside idle workers", "in a crowd"]


@pytest.mark.parametrize(
    ("sdk", "names"),
    [({"python": KINDS_PYTHON}, KINDS + ONLY_PYTHON), ({"node": KINDS_NODE}, KINDS)],
    ids=SDKS,
)
def test_background_work_of_any_kind_sends_within_its_case(project, sdk, names):
    project.sdks(**sdk)
    project.contract(
        *(each for name in names for each in (case(name, 1), case(f"after {name}") | {"call": "quiet"}))
    )
    run = project.check()
    assert run.code == 0, run.out + run.err
