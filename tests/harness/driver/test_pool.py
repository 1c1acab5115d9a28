"""Which process a case runs in, and in what order."""

from contextlib import contextmanager

import pytest

from sdk_parity.contract.config import load_config
from sdk_parity.contract.fixtures import load_contract
from sdk_parity.driver.pool import Options, Pool

PYTHON = """
import atexit, itertools, os, threading, time, urllib.request

counter, queued, tokens = itertools.count(1), [], []
send = lambda: urllib.request.urlopen("http://api.test/v1/a").status
atexit.register(lambda: queued and send())

def beat():
    while True:
        time.sleep(1)

class Client:
    def __init__(self, config):
        if config.get("login") and not tokens:
            tokens.append(send())

    count = countURLs = lambda self: next(counter)
    pid = lambda self: os.getpid()
    track = lambda self: queued.append(1)
    beat = lambda self: threading.Thread(target=beat, daemon=True).start()

client = Client
"""
NODE = """
let [counter, queued, token] = [0, 0, undefined];
const send = () => fetch("http://api.test/v1/a");
process.once("beforeExit", () => queued && send());
export async function client(config) {
  if (config.login) token ??= await send();
  return {
    count: () => ++counter,
    countURLs: () => ++counter,
    pid: () => process.pid,
    track: () => void queued++,
    beat: () => void setInterval(() => {}, 1000),
  };
}
"""
CASES = [
    *({"name": name} for name in ("count", "count_urls", "pid", "beat")),
    {"name": "track", "replies": [{}]},
    {"name": "eu", "call": "count", "env": {"REGION": "eu"}},
    {"name": "us", "call": "count", "env": {"REGION": "us"}},
    {"name": "track_eu", "call": "track", "env": {"REGION": "eu"}},
    {"name": "login", "call": "count_urls", "config": {"login": True}, "replies": [{}]},
]


@contextmanager
def started(project, settings="", jobs=1):
    project.sdks(python=PYTHON, node=NODE, settings=settings)
    project.contract(*CASES)
    config = load_config(project.folder / "parity.toml")
    with Pool(config.sdks, Options(jobs=jobs)) as pool:
        yield pool, {case.name: case for case in load_contract(config).cases}


def result(observed):
    """That of both SDKs."""
    python, node = (seen.outcomes[-1].result for seen in observed.values())
    assert python == node
    return python


def results(pool, cases, names):
    return [result(observed) for _, observed in pool.run([cases[name] for name in names.split()])]


def test_cases_share_a_process_until_it_is_spent_or_restarted(project):
    with started(project) as (pool, cases):
        assert results(pool, cases, "count count beat count count beat count") == [1, 2, None, 1, 2, None, 1]
        pool.restart()
        assert results(pool, cases, "count count") == [1, 2]
        assert pool.finish() == set()
        assert results(pool, cases, "count") == [1]


def test_each_env_has_its_own_process(project):
    with started(project) as (pool, cases):
        assert results(pool, cases, "count eu eu count us count") == [1, 1, 2, 2, 1, 3]
        results(pool, cases, "track_eu us")
        assert pool.finish() == {"python", "node"}


def test_tickets_are_taken_in_any_order_beside_a_run(project):
    with started(project) as (pool, cases):
        first, second = pool.submit(cases["count"]), pool.submit(cases["count"]._replace(rounds=3))
        assert results(pool, cases, "count") == [5]
        assert [result(pool.result(second)), result(pool.result(first))] == [4, 1]


def test_isolate_gives_fresh_state(project):
    with started(project, "isolate = true") as (pool, cases):
        assert results(pool, cases, "count count_urls count") == [1, 1, 1]


def test_a_request_at_exit_names_its_sdk_and_then_counts_in_its_case(project):
    with started(project) as (pool, cases):
        results(pool, cases, "track count")
        assert pool.finish() == {"python", "node"}
        pool.isolate({"python", "node"})
        for case, observed in pool.run([cases["track"], cases["count"]]):
            sent = [[request.sent for request in seen.requests] for seen in observed.values()]
            assert sent == [["at exit"] if case.name == "track" else []] * 2
        assert pool.finish() == set()


def test_a_spent_runner_runs_its_exit_handlers_before_it_is_retired(project):
    with started(project) as (pool, cases):
        results(pool, cases, "track")
        observed = pool.result(pool.submit(cases["beat"]._replace(replies=cases["track"].replies)))
        assert [[each.sent for each in seen.requests] for seen in observed.values()] == [["at exit"]] * 2


def test_a_second_try_at_a_spelling_sees_what_the_first_would_have(project):
    with started(project) as (pool, cases):
        observed = pool.result(pool.submit(cases["login"]))
        assert [len(seen.requests) for seen in observed.values()] == [1, 1]


def test_lanes_share_the_queue(project):
    with started(project, jobs=2) as (pool, cases):
        # The second lane starts late, so this goes on until it has had a case.
        pids = {"python": set(), "node": set()}
        for _ in range(200):
            for _, observed in pool.run([cases["pid"]] * 200):
                for sdk, seen in observed.items():
                    pids[sdk].add(seen.outcomes[0].result)
            if all(len(each) == 2 for each in pids.values()):
                return
        pytest.fail(f"not two processes for each SDK: {pids}")


@pytest.mark.parametrize(
    "source",
    [
        {"python": f"{PYTHON}\ntry: send()\nexcept OSError: pass"},
        {"node": f"{NODE}\nawait send();"},
    ],
    ids=["python", "node"],
)
def test_a_request_while_loading_ends_the_run(project, source):
    project.sdks(**source)
    project.contract({"name": "count", "expect": {"result": 1}})
    run = project.check()
    assert run.code == 2
    assert "sent a request while it was loading, outside any case: GET http://api.test/v1/a" in run.err
