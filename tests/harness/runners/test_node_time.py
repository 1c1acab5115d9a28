"""In Node every wait is virtual, and work that a call leaves behind stays with its case."""

import pytest

from sdk_parity.model.case import NOW_MS
from sdk_parity.model.observation import Sent

from .node_cases import handlers, observe

ADAPTER = """
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";

const URL = "https://api.test/a";
const get = (init) => fetch(URL, init).then((reply) => reply.text());
const [first, second] = [1, 2].map((version) => globalThis[Symbol.for(`undici.globalDispatcher.${version}`)]);
const Agent = (second ?? first).constructor;
const queue = [];
setInterval(() => queue.splice(0).forEach(() => get()), 10_000).unref();
export const client = () => ({});
"""
OK, HANG = {"text": "ok"}, {"fault": "hang"}
BROKEN_OFF = {"chunks": ["a"], "fault": "hang"}
# name: (handler, replies, when each request went, when the caller was done)
WAITS = {
    "polling": (
        """() => new Promise((done, fail) => {
          const limit = setTimeout(fail, 60000);
          let left = 3;
          const poll = setInterval(async () => {
            await get();
            if (--left === 0) done(clearInterval(+poll) ?? clearTimeout(limit));
          }, 2000);
        })""",
        [OK] * 3,
        [2000, 4000, 6000],
        6000,
    ),
    "beforeExit waits for the end": (
        """async () => {
          const stop = new AbortController();
          process.once("beforeExit", () => stop.abort());
          await sleep(1000);
          await get({ signal: stop.signal });
        }""",
        [OK],
        [1000],
        1000,
    ),
    "a short time-out": ("() => get({ signal: AbortSignal.timeout(1) })", [OK], [0], 0),
    "a slow reply": (
        "async () => [await get(), await get()]",
        [OK | {"delay_ms": 7000}, OK],
        [0, 7000],
        7000,
    ),
    "a slow upload": (
        """() => get({ method: "POST", duplex: "half", body: (async function* () {
          yield Buffer.from("a"); await sleep(500); yield Buffer.from("b");
        })() })""",
        [OK],
        [0],
        500,
    ),
    "a busy loop": (
        """async () => {
          let waits = true;
          setTimeout(() => { waits = false; }, 50);
          while (waits) await new Promise(setImmediate);
        }""",
        [],
        [],
        50,
    ),
    "slow work under a time-out": (
        """() => new Promise((done, fail) => {
          const limit = setTimeout(fail, 60000);
          new Worker("setTimeout(() => {}, 1200)", { eval: true }).on("exit", () => done(clearTimeout(limit)));
        })""",
        [],
        [],
        0,
    ),
    "spinning": ("() => { for (const end = Date.now() + 250; Date.now() < end; ); }", [], [], 250),
}
# name: (handler, reply, after how long it gives up)
TIME_OUTS = {
    "AbortSignal.timeout": ("() => get({ signal: AbortSignal.timeout(4000) })", HANG, 4000),
    "in the body": ("() => get({ signal: AbortSignal.timeout(4000) })", BROKEN_OFF, 4000),
    "before a slow reply": ("() => get({ signal: AbortSignal.timeout(4000) })", {"delay_ms": 5000}, 4000),
    "headersTimeout": ("() => get({ dispatcher: new Agent({ headersTimeout: 5000 }) })", HANG, 5000),
    "bodyTimeout": ("() => get({ dispatcher: new Agent({ bodyTimeout: 6000 }) })", BROKEN_OFF, 6000),
    "undici's default": ("() => get()", HANG, 300_000),
    "a socket's": (
        """() => {
          const request = http.get("http://api.test/a");
          return once(request.setTimeout(80000, () => request.destroy(new Error("late"))), "response");
        }""",
        HANG,
        80_000,
    ),
}
# name: (handler, how each request went)
BACKGROUND = {
    "not awaited": ("() => void get()", [Sent.LATE]),
    "beside one that is": ("async () => { get(); await get(); }", [Sent.IN_THE_CALL] * 2),
    "unreferenced": ("() => void setTimeout(get, 30000).unref()", [Sent.LATE]),
    "beyond the horizon": ("() => void setTimeout(get, 400000).unref()", []),
    "keeps a program alive": ("() => void setTimeout(get, 400000)", [Sent.LATE]),
    "beside a heartbeat": ("() => { setInterval(() => {}, 10); setTimeout(get, 90000); }", [Sent.LATE]),
    "after many waits": (
        "() => void (async () => { for (let n = 0; n < 500; n++) await sleep(100); get(); })()",
        [Sent.LATE],
    ),
    "a queue from import time": ("() => void queue.push(1)", [Sent.LATE]),
    "beforeExit": ('() => void process.on("beforeExit", () => get())', [Sent.AT_EXIT]),
    "too late to send": ('() => void process.on("exit", () => get())', []),
}
OTHERS = {
    "for ever": ('() => once(http.get("http://api.test/a"), "response")', [HANG]),
    "clocks": (
        """async () => {
          const read = () => [Date.now(), +new Date(), performance.timeOrigin + performance.now()];
          const [first, start] = [read(), process.hrtime()];
          await sleep(1500.4);
          return [first, read(), process.hrtime(start), new Date().getTimezoneOffset()];
        }""",
        [],
    ),
    "jitter": ("async () => { await get(); await sleep(Math.random() * 1000); await get(); }", [OK, OK]),
    "whole jitter": ("async () => { await get(); await sleep(randomInt(100, 201)); await get(); }", [OK, OK]),
    "an id": ("() => randomUUID()", []),
}


@pytest.fixture(scope="module")
def seen(new_project, transport):
    cases = {
        **{name: (code, replies) for name, (code, replies, *_) in WAITS.items()},
        **{name: (code, [reply]) for name, (code, reply, _) in TIME_OUTS.items()},
        **{name: (code, [OK, OK]) for name, (code, _) in BACKGROUND.items()},
        **OTHERS,
    }
    adapter = ADAPTER + handlers({name: code for name, (code, _) in cases.items()})
    operations = {name: {"replies": replies} if replies else {} for name, (_, replies) in cases.items()}
    return observe(new_project(), adapter, operations, transport)


@pytest.mark.parametrize("name", WAITS)
def test_waits_are_exact(seen, name):
    case = seen[name]
    assert (case.problem, case.error) == (None, None)
    assert ([request.at_ms for request in case.requests], case.done_ms) == WAITS[name][2:]


@pytest.mark.parametrize("name", TIME_OUTS)
def test_a_time_out_is_exact(seen, name):
    case, ms = seen[name], TIME_OUTS[name][2]
    assert case.error is not None
    assert [(request.held_ms, request.sent) for request in case.requests] == [(ms, Sent.IN_THE_CALL)]
    assert case.done_ms == ms


@pytest.mark.parametrize("name", BACKGROUND)
def test_work_in_the_background(seen, name):
    assert seen[name].problem is None
    assert [request.sent for request in seen[name].requests] == BACKGROUND[name][1]


def test_a_wait_with_no_time_out_is_a_hang(seen):
    assert seen["for ever"].problem == ("hang", "waits for ever on a reply that never comes")


def test_the_clocks_move_together(seen):
    assert seen["clocks"].outcomes[0].result == [[NOW_MS] * 3, [NOW_MS + 1500] * 3, [1, 500_000_000], -345]


@pytest.mark.parametrize(("name", "waits"), [("jitter", [0, 500, 1000]), ("whole jitter", [100, 150, 200])])
def test_the_harness_chooses_the_draws(seen, name, waits):
    low, high = seen[name].bounds
    assert [each.requests[1].at_ms for each in (low, seen[name], high)] == waits


def test_an_id_is_no_draw(seen):
    assert not seen["an id"].drew


def test_exit_handlers_from_import_time_run_before_a_runner_is_retired(project):
    adapter = """
    process.once("beforeExit", () => fetch("http://api.test/a"));
    export const client = () => ({ beat: () => void setInterval(() => {}, 1000).unref() });
    """
    seen = observe(project, adapter, {"beat": {"replies": [OK]}})
    assert [request.sent for request in seen["beat"].requests] == [Sent.AT_EXIT]
