"""A request from a thread or a timer stays with the case that started it."""

import pytest

PYTHON = """
import contextlib, queue, select, threading, time, urllib.request

def send():
    with contextlib.suppress(OSError):
        urllib.request.urlopen("http://api.test/v1/late").read()

def batch():
    with contextlib.suppress(queue.Empty):
        queue.Queue().get(timeout=5)
    send()

def late():
    for _ in range(21):
        time.sleep(0.3)
    send()

def start(work):
    return lambda *_: threading.Thread(target=work, daemon=True).start()

handlers = {
    "timer": lambda *_: threading.Timer(5, send).start(),
    "batch": start(batch),
    "late": start(late),
    "slow": lambda *_: select.select([], [], [], 0.8) and None,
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
  late: () => later(21),
  slow: () => new Promise((resolve) => execFile("sleep", ["0.8"], () => resolve())),
};
export const client = () => ({});
"""
SDKS = ("python", "node")


def case(name, requests=0):
    wire = [{"method": "GET", "path": "/late"}] * requests
    return {"name": name, "expect": {"wire": wire, "result": None}} | ({"replies": [{}]} if requests else {})


def test_a_request_within_the_grace_period_is_its_own_cases(project, transport):
    project.sdks(python=PYTHON, node=NODE, settings=transport)
    project.contract(case("timer", 1), case("batch", 1), case("slow"))
    run = project.check()
    assert run.code == 0, run.out + run.err


@pytest.mark.parametrize("names", [["late"], ["slow", "late"], ["late", "slow"]], ids="-".join)
def test_a_request_after_it_fails_the_case_that_started_it(project, names):
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*map(case, names))
    run = project.check()
    assert run.code == 1, run.err
    assert run.statuses == {name: dict.fromkeys(SDKS, "fail" if name == "late" else "pass") for name in names}
    for sdk in SDKS:
        assert "after the call and its grace period" in run.verdict("late", sdk)["message"]


SHARED_PYTHON = """
import contextlib, functools, queue, threading, time, urllib.request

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
