"""`known` accepts the differences that it names, and nothing else."""

import pytest

SDK = """
import os
import httpx

def send(client, input):
    for path in input.get("paths", ()):
        http.get("http://api.test/v1" + path)
    if input.get("end") == "crash":
        os._exit(3)
    if input.get("end") == "raise":
        raise ValueError("no")
    return input.get("result")

http = httpx.Client(verify=False)
client = lambda config: None
handlers = {"send": send}
"""
GET = {"method": "GET", "path": "/a"}
ELEVEN = {"wire": [GET] * 11}


def case(at, expect, **given):
    replies = [{"repeat": True}] if "paths" in given else []
    known = {"python": {"at": at, "reason": "reported"}}
    return {"call": "send", "input": given, "replies": replies, "expect": expect, "known": known}


def paths(*odd):
    return ["/b" if index in odd else "/a" for index in range(11)]


CASES = {
    "at the place": (case(["/wire/1/path"], ELEVEN, paths=paths(1)), "known", ["/wire/1/path"]),
    "under the place": (case(["/wire/1"], ELEVEN, paths=paths(1)), "known", ["/wire/1/path"]),
    "a longer index": (case(["/wire/1"], ELEVEN, paths=paths(1, 10)), "fail", ["/wire/10/path"]),
    "a longer key": (case(["/result/a"], {"result": {}}, result={"a": 1, "ab": 1}), "fail", ["/result/ab"]),
    "a slash in a key": (
        case(["/result/a"], {"result": {}}, result={"a": 1, "a/b": 1}),
        "fail",
        ["/result/a~1b"],
    ),
    "above the place": (case(["/result/a"], {"result": {"a": 1}}, result=1), "fail", ["/result"]),
    "stale": (case(["/result"], {"result": 1}, result=1), "fail", []),
    "one of two stale": (case(["/wire/1", "/wire/2"], ELEVEN, paths=paths(1)), "fail", []),
    "an error": (case(["/error"], {"result": 1}, end="raise"), "known", ["/error"]),
    "an error beside it": (case(["/wire/1"], ELEVEN, paths=paths(1), end="raise"), "fail", ["/error"]),
    "a lost request beside it": (case(["/error"], {"wire": GET}, end="raise"), "fail", ["/wire/0"]),
    "a crash": (case(["/wire", "/error"], {"result": 1}, end="crash"), "error", []),
    "a missing method": (case(["/result", "/error"], {"result": 1}) | {"call": "absent"}, "fail", []),
    "a runaway": (case(["/wire"], {"wire": GET}, paths=["/a"] * 200), "fail", ["/wire/1"]),
}


@pytest.fixture(scope="module")
def run(new_project, transport):
    project = new_project()
    project.sdks(python=SDK, settings=transport)
    project.contract(*({"name": name, **each} for name, (each, _, _) in CASES.items()))
    return project.check()


@pytest.mark.parametrize("name", CASES)
def test_known(run, name):
    assert (run.statuses[name]["python"], run.places(name, "python")) == CASES[name][1:]


def test_a_stale_entry_is_named(run):
    assert (
        run.verdict("one of two stale", "python")["message"]
        == '"known" matches nothing at /wire/2: remove it'
    )


def test_an_entry_serves_only_its_own_sdk(project):
    project.toy()
    known = {"python": {"at": ["/result"], "reason": "reported"}}
    project.contract({"name": "echo", "args": [1], "expect": {"result": 2}, "known": known})
    run = project.check()
    assert (run.code, run.statuses) == (1, {"echo": {"python": "known", "node": "fail"}})
