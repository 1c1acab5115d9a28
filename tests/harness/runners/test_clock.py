"""Sleeps cost no real time and are counted. Time-outs still work and are not. Late work stays with its case."""

import pytest

PYTHON = """
import asyncio, concurrent.futures, contextlib, datetime, threading, time
from concurrent.futures import ThreadPoolExecutor
import httpx

URL = "http://api.test/v1/a"
http = httpx.Client(verify=False)

def get():
    http.get(URL)

async def fetch():
    async with httpx.AsyncClient(verify=False) as client:
        await client.get(URL)

def between(pause):
    def call():
        get(); pause(); get()
    return call

def between_async(pause):
    async def call():
        await fetch(); await pause(); await fetch()
    return call

def started(job):
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    return thread

def heartbeat():
    stop = threading.Event()
    def beat():
        while not stop.is_set():
            time.sleep(7)
    started(beat)
    between(lambda: time.sleep(90))()
    stop.set()

def timer():
    get()
    retry = threading.Timer(90, get)
    retry.start(); retry.join()

def event_time_out():
    done = threading.Event()
    started(lambda: (get(), done.set()))
    while not http._transport._pool.connections or "CONNECTING" in http._transport._pool.connections[0].info():
        pass
    assert not done.wait(0.3)
    get()

async def wait_for():
    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(fetch(), 0.5)
    await fetch()

async def cancellable():
    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(asyncio.Event().wait(), 90)

async def scoped():
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(90):
            await asyncio.Event().wait()

def called_later():
    loop = asyncio.get_running_loop()
    loop.call_later(90, (future := loop.create_future()).set_result, None)
    return future

def condition():
    with (closed := threading.Condition()):
        closed.wait(90)

async def raced_sleep():
    async with httpx.AsyncClient(verify=False) as client, client.stream("GET", URL) as response:
        tasks = [asyncio.ensure_future(each) for each in (response.aread(), asyncio.sleep(0.2))]
        await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
        tasks[0].cancel()
    await fetch()

def deadline(sleep):
    async def call():
        try:
            await asyncio.wait_for(sleep(), 30)
        except asyncio.TimeoutError:
            return "timed out"
    return call

def future_deadline():
    try:
        ThreadPoolExecutor().submit(time.sleep, 90).result(30)
    except concurrent.futures.TimeoutError:
        return "timed out"

def clocks():
    readers = (time.time, time.monotonic, time.perf_counter, lambda: datetime.datetime.now().timestamp())
    readers += (lambda: time.mktime(time.gmtime()), lambda: time.mktime(time.strptime(time.strftime("%c"))))
    before = [read() for read in readers]
    time.sleep(90)
    return all(89.9 < read() - start < 120 for read, start in zip(readers, before))

async def late_task():
    async def later():
        await asyncio.sleep(5); await fetch()
    tasks.append(asyncio.create_task(later()))

tasks = []
calls = {
    "time.sleep": between(lambda: time.sleep(90)),
    "two sleeps": between(lambda: (time.sleep(30), time.sleep(60))),
    "Event.wait": between(lambda: threading.Event().wait(90)),
    "asyncio.sleep": between_async(lambda: asyncio.sleep(90)),
    "overlapping sleeps": between_async(lambda: asyncio.gather(asyncio.sleep(90), asyncio.sleep(30))),
    "cancellable": between_async(cancellable),
    "asyncio.timeout": between_async(scoped),
    "call_later": between_async(called_later),
    "Condition.wait": between(condition),
    "asyncio.run": lambda: asyncio.run(between_async(lambda: asyncio.sleep(90))()),
    "retry in a thread": lambda: started(between(lambda: time.sleep(90))).join(),
    "retry in a pool": lambda: ThreadPoolExecutor().submit(between(lambda: time.sleep(90))).result(),
    "retry with a far deadline": lambda: ThreadPoolExecutor().submit(between(lambda: time.sleep(90))).result(600),
    "sleep in a thread": between(lambda: started(lambda: time.sleep(90)).join()),
    "to_thread": between_async(lambda: asyncio.to_thread(time.sleep, 90)),
    "threading.Timer": timer,
    "heartbeat": heartbeat,
    "Event time-out": event_time_out,
    "wait_for": wait_for,
    "raced sleep": raced_sleep,
    "deadline": deadline(lambda: asyncio.sleep(90)),
    "deadline on a thread": deadline(lambda: asyncio.to_thread(time.sleep, 90)),
    "deadline on a future": future_deadline,
    "clocks": clocks,
    "late thread": lambda: started(lambda: (time.sleep(5), get())) and None,
    "late pool": lambda: ThreadPoolExecutor().submit(get) and None,
    "late Timer": lambda: threading.Timer(5, get).start(),
    "late task": late_task,
    "nothing": lambda: None,
}
client = lambda config: None
handlers = {name: lambda client, input, call=call: call() for name, call in calls.items()}
"""
NODE = """
import { scheduler, setInterval as ticks, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const get = (signal) => fetch("http://api.test/v1/a", { signal });
const between = (pause) => async () => { await get(); await pause(); await get(); };
const timer = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const aborter = (ms) => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
};

export const client = () => null;
export const handlers = {
  setTimeout: between(() => timer(90000)),
  "two sleeps": between(async () => { await timer(30000); await timer(60000); }),
  "overlapping sleeps": between(() => Promise.all([timer(90000), timer(30000)])),
  "timers/promises": between(() => sleep(90000)),
  "promised interval": between(async () => { for await (const _ of ticks(90000)) break; }),
  scheduler: between(() => scheduler.wait(90000)),
  "signal as a sleep": between(() => new Promise((resolve) => { AbortSignal.timeout(90000).onabort = resolve; })),
  promisify: between(() => promisify(setTimeout)(90000)),
  "uncleared time-out": async () => { await get(aborter(5000)); await timer(90000); await get(); },
  heartbeat: async () => {
    const beat = setInterval(() => {}, 7000);
    await between(() => timer(90000))();
    clearInterval(beat);
  },
  "AbortSignal.timeout": async () => { await get(AbortSignal.timeout(500)).catch(() => {}); await get(); },
  AbortController: async () => { await get(aborter(500)).catch(() => {}); await get(); },
  race: async () => { await Promise.race([get(), timer(500)]); await get(); },
  "raced sleep": async () => {
    const reader = (await get()).body.getReader();
    await Promise.race([reader.read(), timer(200)]);
    await reader.cancel();
    await get();
  },
  "idle time-out": async () => {
    const controller = new AbortController();
    const reply = await get(controller.signal);
    setTimeout(() => controller.abort(), 200);
    await reply.text().catch(() => {});
    await get();
  },
  deadline: () => sleep(90000, null, { signal: AbortSignal.timeout(30000) }).catch(() => "timed out"),
  clocks: async () => {
    const readers = [Date.now, () => +new Date(), () => performance.now(), () => process.hrtime()[0] * 1000];
    const before = readers.map((read) => read());
    await timer(90000);
    return readers.every((read, index) => Math.abs(read() - before[index] - 100000) < 12000);
  },
  "late promise": () => void get(),
  "late timer": () => void setTimeout(get, 5000),
  "late unref": () => void setTimeout(get, 5000).unref(),
  nothing: () => null,
};
"""
GET = {"method": "GET", "path": "/a"}
SLEEPS = {"replies": [{"repeat": 2}], "expect": {"wire": [GET, GET], "waits_ms": [90_000]}}
GIVES_UP = {"replies": [{"fault": "hang"}, {}], "expect": {"wire": [GET, GET], "waits_ms": [0]}}
GIVES_UP_READING = GIVES_UP | {"replies": [{"chunks": [], "fault": "hang"}, {}]}
TIMES_OUT = {"expect": {"result": "timed out"}}
LATE = {"replies": [{}], "expect": {"wire": GET}}
BOTH = {
    **dict.fromkeys(["two sleeps", "overlapping sleeps", "heartbeat"], SLEEPS),
    "raced sleep": GIVES_UP_READING,
    "deadline": TIMES_OUT,
    "clocks": {"expect": {"result": True}},
}
CASES = {
    "python": {
        **dict.fromkeys(["time.sleep", "Event.wait", "asyncio.sleep", "asyncio.run", "to_thread"], SLEEPS),
        **dict.fromkeys(["retry in a thread", "retry in a pool", "retry with a far deadline"], SLEEPS),
        **dict.fromkeys(["sleep in a thread", "threading.Timer"], SLEEPS),
        **dict.fromkeys(["cancellable", "asyncio.timeout", "call_later", "Condition.wait"], SLEEPS),
        **dict.fromkeys(["deadline on a thread", "deadline on a future"], TIMES_OUT),
        **dict.fromkeys(["late thread", "late pool", "late Timer", "late task"], LATE),
        **BOTH,
        **dict.fromkeys(["wait_for", "Event time-out"], GIVES_UP),
    },
    "node": {
        **dict.fromkeys(["setTimeout", "timers/promises", "promised interval", "scheduler"], SLEEPS),
        **dict.fromkeys(["promisify", "uncleared time-out", "signal as a sleep"], SLEEPS),
        **dict.fromkeys(["late promise", "late timer", "late unref"], LATE),
        **BOTH,
        **dict.fromkeys(["AbortSignal.timeout", "AbortController", "race"], GIVES_UP),
        "idle time-out": GIVES_UP_READING,
    },
}


@pytest.fixture(scope="module")
def runs(new_project, transport):
    """Each case is followed by one that expects no request."""
    runs = {}
    for sdk, source in {"python": PYTHON, "node": NODE}.items():
        project = new_project()
        project.sdks(**{sdk: source}, settings=transport)
        project.contract(
            *(
                operation
                for name, case in CASES[sdk].items()
                for operation in (
                    {"name": name, **case},
                    {"name": f"after {name}", "call": "nothing", "expect": {}},
                )
            )
        )
        runs[sdk] = project.check("--timeout", "5")
    return runs


@pytest.mark.parametrize(("sdk", "name"), [(sdk, name) for sdk in CASES for name in CASES[sdk]])
def test_time(runs, sdk, name):
    for case in (name, f"after {name}"):
        assert runs[sdk].verdict(case, sdk) == {"status": "pass", "message": "", "differences": []}


def test_nothing_came_outside_its_case(runs):
    assert [(run.code, run.err) for run in runs.values()] == [(0, "")] * 2
