"""Every kind of reply and request gives one verdict in sync Python, async Python and Node, mocked or not."""

import base64
import gzip

import pytest

GET = {"method": "GET", "path": "/a"}
KEYED = GET | {"headers": {"idempotency-key": {"$same": "key"}}}
OK = {"text": "ok"}
BUSY = {"status": 429, "headers": {"Retry-After": "90"}}
BROKEN = {"type": "NetworkError"}
LATE = {"type": "TimedOutError"}
IMPATIENT = {"config": {"timeout": 0.5}}
PAGES = [{"body": {"data": data, "next": after}} for data, after in (([1], "b"), ([], "c"), ([2], None))]
PATHS = [f"/{number}" for number in range(12)]


def case(call, replies, *args, wire=GET, **expect):
    return {"call": call, "args": args, "replies": replies, "expect": {"wire": wire, **expect}}


def encoded(content):
    return base64.b64encode(content).decode()


def inspected(reply, status, header, content):
    return case("inspect", [reply], result=[status, header, {"$bytes": encoded(content)}])


def upload(kind, headers, **body):
    return case(
        "upload", [OK], kind, wire={"method": "POST", "path": "/a", "headers": headers, **body}, result="ok"
    )


def retried(first, waits, drift=None):
    count = len(waits) + 1
    return case("retry", [*first, OK], count, drift, wire=[KEYED] * count, result="ok", waits_ms=waits)


def redirect(status):
    keys = {"authorization": "Bearer fake-key", "x-key": "1"}
    moved = {"status": status, "headers": {"location": "https://other.test/b?c=1"}}
    second = {"method": "GET", "base": "https://other.test", "path": "/b?c=1", "headers": {"x-key": "1"}}
    return case("get", [moved, OK], "/a", keys, wire=[GET | {"headers": keys}, second], result="ok")


def file_part(**changes):
    file = {"filename": "dir/é.bin", "content_type": "image/png", "base64": "/wA="} | changes
    return upload("parts", {"content-type": "multipart/form-data"}, parts={"purpose": "é", "file": file})


FORM = {"content-type": "application/x-www-form-urlencoded"}
GZIP = {"content-encoding": "gzip"}
GREEN = {
    "status and headers": inspected({"status": 201, "headers": {"X-A": ["1", "2"]}}, 201, "1, 2", b""),
    "no content": inspected({"status": 204}, 204, None, b""),
    "not modified": inspected({"status": 304}, 304, None, b""),
    "text": inspected({"status": 502, "text": "<p>é"}, 502, None, "<p>é".encode()),
    "bytes": inspected({"base64": "/wA="}, 200, None, b"\xff\0"),
    "gzip reply": inspected({"headers": GZIP, "base64": encoded(gzip.compress(b"ok"))}, 200, None, b"ok"),
    "error": case(
        "get", [{"status": 400, "text": "bad"}], error={"type": "ApiError", "status": 400, "code": "bad"}
    ),
    "401": case("get", [{"status": 401}], error={"status": 401}),
    "delay": case("get", [OK | {"delay_ms": 50}], result="ok"),
    "delay past the time-out": case("get", [OK | {"delay_ms": 5000}], error=LATE) | IMPATIENT,
    "reset": case("get", [{"fault": "reset"}], error=BROKEN),
    "transport error": {"call": "get", "transport": "error", "expect": {"wire": GET, "error": BROKEN}},
    "hang": case("get", [{"fault": "hang"}], error=LATE) | IMPATIENT,
    "hang in a stream": case("reads", [{"chunks": ["a"], "fault": "hang"}], result=["61"], error=LATE)
    | IMPATIENT,
    "abort after whole JSON": case("get", [{"chunks": ["{}"], "fault": "abort"}], error=BROKEN),
    "abort after a body": case("get", [{"body": {}, "fault": "abort"}], error=BROKEN),
    "abort before a body": case("get", [{"fault": "abort"}], error=BROKEN),
    "abort in a stream": case(
        "reads", [{"chunks": ["a", "b"], "fault": "abort"}], result=["61", "62"], error=BROKEN
    ),
    "a cut character": case(
        "reads", [{"chunks": [{"$bytes": "ww=="}, {"$bytes": "qQ=="}]}], result=["c3", "a9"]
    ),
    "100 chunks": case("reads", [{"chunks": ["a"] * 100}], result=["61"] * 100),
    "100 chunks over TLS": case("reads", [{"chunks": ["a"] * 100}], result=["61"] * 100)
    | {"config": {"base_url": "https://api.test"}},
    "no chunks": case("reads", [{"chunks": []}], result=[]),
    "302": redirect(302),
    "307": redirect(307),
    "form": upload("form", FORM, form={"s": ["1", "2"], "q": "a b&é"}),
    "parts": file_part(),
    "gzip request": upload("gzip", GZIP, body={"a": 1}),
    "one page": case("pages", PAGES[:1], result={"data": [1], "next": "b"}),
    "drain": case("pages", PAGES, wire=[GET, *(GET | {"query": {"after": c}} for c in "bc")], result=[1, 2])
    | {"drain": True},
    "concurrent": case("together", [OK | {"repeat": 12}], ["/a"] * 12, wire=[GET] * 12, result=["ok"] * 12),
    "mock and socket": case(
        "mixed",
        [{"text": n} for n in "123"],
        wire=[GET | {"path": f"/{n}"} for n in "123"],
        result=list("123"),
    ),
    "Retry-After": retried([BUSY | {"repeat": 3}], [90_000] * 3),
    "replies by request": case(
        "together",
        [{"when": {"path": p}, "text": p} for p in reversed(PATHS)],
        PATHS,
        wire=[GET | {"path": p} for p in PATHS],
        result=PATHS,
    ),
    "past the end of the mock": retried([BUSY | {"repeat": 11}], [90_000] * 11),
    "Retry-After as a date": retried(
        [{"status": 503, "headers": {"retry-after": {"$date_in_ms": 90_000}}, "repeat": 3}],
        [89_250, 90_000, 90_000],
    ),
    "retry after a reset": retried([{"fault": "reset"}], [500]),
    "retry after a time-out": retried([{"fault": "hang"}], [500]) | IMPATIENT,
    "a delay is no wait": retried([BUSY | {"delay_ms": 30}], [90_000]),
    "repeat true": case("retry", [BUSY | {"repeat": True}], 3, wire=[KEYED] * 3, error={"status": 429}),
}
RED = {
    "unused reply": (case("get", [OK, OK], result="ok"), ["/wire/1"]),
    "unused repeat": (case("get", [OK | {"repeat": 2}], result="ok"), ["/wire/1"]),
    "unused repeat true": (case("get", [OK, OK | {"repeat": True}], result="ok"), ["/wire/1"]),
    "unused behind $any": (case("get", [OK, OK], wire={"$any": True}, result="ok"), ["/wire/1"]),
    "no reply left": (case("retry", [BUSY], 2, wire=[KEYED] * 2, error={"type": "ApiError"}), ["/wire/1"]),
    "no reply at all": (case("get", [], error={"type": "ApiError"}), ["/wire/0"]),
    "unexpected error": (case("get", [{"status": 500}], result=""), ["/error"]),
    "missing error": (case("get", [OK], error={"status": 500}), ["/error"]),
    "another status": (case("get", [{"status": 500}], error={"status": 400}), ["/error/status"]),
    "another form": (upload("form", FORM, form={"s": "1,2", "q": "a b&é"}), ["/wire/0/form/s"]),
    "another filename": (file_part(filename="é.bin"), ["/wire/0/parts/file/filename"]),
    "another gzip body": (upload("gzip", GZIP, body={"a": True}), ["/wire/0/body/a"]),
    "seconds as ms": (retried([BUSY], [90_000], "milliseconds"), ["/waits_ms/0"]),
    "a new key": (retried([BUSY], [90_000], "new_key"), ["/wire/1/headers/idempotency-key"]),
}
RUNAWAY = case("retry", [BUSY | {"repeat": True}], 10**9, wire=[KEYED] * 2, error={"status": 429})
IN_ORDER = case(
    "together", [{"text": p} for p in PATHS], PATHS, wire=[GET | {"path": p} for p in PATHS], result=PATHS
)


@pytest.fixture(scope="module")
def run(couriers):
    cases = {"runaway": RUNAWAY, "in order": IN_ORDER} | GREEN | {name: red for name, (red, _) in RED.items()}
    run = couriers(cases).check("--timeout", "30")
    assert run.code == 1, run.err
    return run


def outcomes(run, name):
    return {sdk: (status, run.places(name, sdk)) for sdk, status in run.statuses[name].items()}


@pytest.mark.parametrize("name", GREEN)
def test_green(run, name):
    assert outcomes(run, name) == dict.fromkeys(run.statuses[name], ("pass", []))


@pytest.mark.parametrize("name", RED)
def test_red(run, name):
    assert outcomes(run, name) == dict.fromkeys(run.statuses[name], ("fail", RED[name][1]))


def test_runaway_retries_are_stopped(run):
    for sdk, outcome in outcomes(run, "runaway").items():
        assert outcome == ("fail", ["/wire/2"])
        assert run.verdict("runaway", sdk)["message"] == "stopped after 102 requests: does it retry forever?"


def test_the_requests_of_one_event_loop_count_in_the_order_of_their_start(run):
    looped = {status for sdk, status in run.statuses["in order"].items() if not sdk.startswith("sync")}
    assert looped == {"pass"}


def test_the_report_is_the_same_on_every_run(couriers):
    names = ["Retry-After", "abort in a stream", "concurrent", "mock and socket"]
    steady = {name: RED[name][0] for name in ("seconds as ms", "unused reply", "another filename")}
    project = couriers({name: GREEN[name] for name in names} | steady)
    first, *others = [project.check().report for _ in range(3)]
    assert len(first["cases"]) == 7
    assert others == [first, first]
