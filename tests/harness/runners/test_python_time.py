"""The Python runner's world: clocks, turns, silences, work left behind, and random numbers."""

import pytest

from sdk_parity.judge.timeline import as_felt
from sdk_parity.model.observation import Sent

SDK = """
import asyncio, atexit, contextlib, datetime, os, queue, random, secrets, subprocess, sys, threading, time
import urllib.request, uuid, weakref
from concurrent.futures import ThreadPoolExecutor
import aiohttp, anyio, httpx, requests, trio

URL = "http://api.test/v1/a"
tasks, shared, jobs = [], [], queue.Queue()

def get(**options):
    return httpx.get(URL, **options).status_code

async def fetch(**options):
    async with httpx.AsyncClient() as http:
        await http.get(URL, **options)

def start(job, daemon=True):
    (thread := threading.Thread(target=job, daemon=daemon)).start()
    return thread

start(lambda: [job() for job in iter(jobs.get, None)])

async def retry(sleep):
    await fetch(); await sleep(90); await fetch()

async def with_aiohttp():
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_read=7)) as http:
        await http.get(URL)

def twice():
    get(); time.sleep(90); get()

class Client:
    def trio_sleep(self): trio.run(retry, trio.sleep)
    def anyio_on_trio(self): anyio.run(retry, anyio.sleep, backend="trio")

    def behind_a_lock(self):
        lock = threading.RLock()
        def hold():
            with lock: get(); time.sleep(90)
        start(hold)
        with lock: get()

    def rounded(self):
        get(); time.sleep(89.9996); time.sleep(0.0001); get()

    def rest_of_the_time(self):
        get()
        end = time.monotonic() + 90.0004
        while time.monotonic() < end: time.sleep(end - time.monotonic())
        get()

    def heartbeat(self):
        def beat():
            while True: time.sleep(7)
        start(beat); twice()

    def spin(self):
        end = time.time() + 2
        while time.time() < end: pass

    def clocks(self):
        time.sleep(0.001)
        return [int(time.time() * 1000), datetime.datetime.now().isoformat(), time.strftime("%H:%M")]

    def child(self):
        return subprocess.run([sys.executable, "-c", "print(1)"], capture_output=True, timeout=9).stdout

    def httpx_time_out(self): get(timeout=7)
    def requests_time_out(self): requests.get(URL, timeout=7)
    def urllib_time_out(self): urllib.request.urlopen(URL, timeout=7)
    def tls_time_out(self): httpx.get("https://api.test/v1/a", timeout=7)
    def trio_time_out(self): trio.run(lambda: fetch(timeout=7))
    def future_time_out(self): ThreadPoolExecutor().submit(get, timeout=None).result(7)
    async def async_time_out(self): await fetch(timeout=7)
    async def aiohttp_time_out(self): await with_aiohttp()
    def slow_reply(self): return get(timeout=60)
    def no_time_out(self): get(timeout=None)

    def threads(self): start(get); start(get)
    def pool(self): ThreadPoolExecutor().submit(get)
    def worker_from_import(self): jobs.put(get)
    def keeps_alive(self): threading.Timer(3600, get).start()
    async def task(self):
        tasks.append(asyncio.create_task(fetch())); await asyncio.sleep(0)
    def waited_for(self): start(get); time.sleep(1)
    def beyond_the_horizon(self): start(lambda: (time.sleep(400), get()))
    def long_sleep(self): time.sleep(1000)
    def at_exit(self): atexit.register(lambda: get()); time.sleep(1)
    def finalized(self): weakref.finalize(self, get)

    def process(self): requests.get(URL); get(); return os.getpid()
    def closes_what_is_shared(self):
        if not shared:
            shared.append(httpx.Client()); atexit.register(shared[0].close)
        shared[0].get(URL)

    def draws(self):
        get()
        return [random.uniform(0, 10), random.Random().random(), secrets.randbelow(100)]
    def ids(self): return [str(uuid.uuid4()), secrets.token_hex(), random.SystemRandom().randbytes(9)]

def client(config):
    return Client()
"""
SLEEPS = ["trio_sleep", "anyio_on_trio", "behind_a_lock", "rounded", "rest_of_the_time", "heartbeat"]
TIME_OUTS = [
    f"{each}_time_out"
    for each in ("httpx", "requests", "urllib", "tls", "trio", "async", "aiohttp", "future")
]
SENT = {
    "threads": [Sent.LATE] * 2,
    **dict.fromkeys(["pool", "worker_from_import", "keeps_alive", "task"], (Sent.LATE,)),
    "waited_for": [Sent.IN_THE_CALL],
    "beyond_the_horizon": [],
    "long_sleep": [],
    **dict.fromkeys(["at_exit", "finalized"], (Sent.AT_EXIT,)),
}
CASES = {
    **{name: {"replies": [{"repeat": 2}]} for name in [*SLEEPS, *SENT, "spin", "child", "draws", "ids"]},
    **{name: {"replies": [{"fault": "hang"}]} for name in [*TIME_OUTS, "no_time_out"]},
    **{f"process {n}": {"call": "process", "replies": [{"repeat": 2}]} for n in (1, 2)},
    **{f"shared {n}": {"call": "closes_what_is_shared", "replies": [{}]} for n in (1, 2)},
    "slow_reply": {"replies": [{"delay_ms": 40_000}]},
    "clocks": {"now": "2030-01-02T03:04:05.678Z"},
}


@pytest.fixture(scope="module")
def seen(observe_python, transport):
    return observe_python(SDK, CASES, transport)


@pytest.mark.parametrize("name", SLEEPS)
def test_a_wait_is_skipped_and_exact(seen, name):
    assert seen[name].error is None
    assert [each.at_ms for each in seen[name].requests] == [0, 90_000]
    assert not seen[name].drew


@pytest.mark.parametrize("name", TIME_OUTS)
def test_a_time_out_on_a_silent_server_is_virtual(seen, name):
    (request,) = as_felt(seen[name]).requests
    assert "Timeout" in seen[name].error.types[0]
    assert (seen[name].done_ms, request.held_ms) == (7000, 7000)
    assert request.sent == Sent.IN_THE_CALL


def test_a_slow_reply_comes_when_its_time_has_passed(seen):
    assert (seen["slow_reply"].outcomes[0].result, seen["slow_reply"].done_ms) == (200, 40_000)


def test_a_reply_that_never_comes_is_a_hang(seen):
    assert seen["no_time_out"].problem == ("hang", "waits for ever on a reply that never comes")


@pytest.mark.parametrize("name", SENT)
def test_a_request_says_when_it_went(seen, name):
    assert (seen[name].problem, seen[name].error) == (None, None)
    assert [each.sent for each in seen[name].requests] == list(SENT[name])


def test_a_runner_is_retired_only_if_the_next_case_would_notice(seen):
    assert seen["process 1"].outcomes[0].result == seen["process 2"].outcomes[0].result
    assert (seen["shared 2"].error, len(seen["shared 2"].requests)) == (None, 1)


def test_the_clocks_tell_the_time_of_the_case(seen):
    assert seen["clocks"].outcomes[0].result == [1893553445679, "2030-01-02T08:49:05.679000", "08:49"]


def test_a_loop_that_spins_on_the_clock_ends(seen):
    assert seen["spin"].done_ms == 2000


def test_a_child_process_has_real_time(seen):
    assert seen["child"].outcomes[0].result == b"1\n"


def test_the_first_draw_after_a_request_is_the_middle(seen):
    assert seen["draws"].drew
    assert float(seen["draws"].outcomes[0].result[0]) == pytest.approx(5)
    assert not seen["ids"].drew
