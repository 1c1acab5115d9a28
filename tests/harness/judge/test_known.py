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


ANY, ABSENT = {"$any": True}, {"$absent": True}
OTHER = GET | {"path": "/b", "headers": {}}
NO = {"type": "ValueError"}
# fmt: off
CASES = {
    "at the place": (case({"/wire/1/path": "/b"}, ELEVEN, paths=paths(1)), "known", ["/wire/1/path"]),
    "another value": (case({"/wire/1/path": "/c"}, ELEVEN, paths=paths(1)), "fail", ["/wire/1/path"]),
    "a matcher": (case({"/wire/1/path": {"$regex": "/[bc]"}}, ELEVEN, paths=paths(1)), "known", ["/wire/1/path"]),
    "no value": (case({"/result/a": ABSENT}, {"result": {"a": 1}}, result={}), "known", ["/result/a"]),
    "null is a value": (case({"/result/a": ABSENT}, {"result": {"a": 1}}, result={"a": None}), "fail", ["/result/a"]),
    "only listed": (case(["/wire/1/path"], ELEVEN, paths=paths(1)), "fail", ["/wire/1/path"]),
    "under the place": (case({"/wire/1": OTHER}, ELEVEN, paths=paths(1)), "known", ["/wire/1/path"]),
    "another value under it": (case({"/result": {"a": 2}}, {"result": {"a": 1}}, result={"a": 3}), "fail", ["/result/a"]),
    "a longer index": (case({"/wire/1": ANY}, ELEVEN, paths=paths(1, 10)), "fail", ["/wire/10/path"]),
    "a longer key": (case({"/result/a": 1}, {"result": {}}, result={"a": 1, "ab": 1}), "fail", ["/result/ab"]),
    "a slash in a key": (case({"/result/a": 1}, {"result": {}}, result={"a": 1, "a/b": 1}), "fail", ["/result/a~1b"]),
    "above the place": (case({"/result/a": 1}, {"result": {"a": 1}}, result=1), "fail", ["/result"]),
    "stale": (case({"/result": 2}, {"result": 1}, result=1), "fail", []),
    "one of two stale": (case({"/wire/1": ANY, "/wire/2": ANY}, ELEVEN, paths=paths(1)), "fail", []),
    "an error": (case({"/error": NO}, {"result": 1}, end="raise"), "known", ["/error"]),
    "another error": (case({"/error": {"type": "KeyError"}}, {"result": 1}, end="raise"), "fail", ["/error"]),
    "an error beside it": (case({"/wire/1": ANY}, ELEVEN, paths=paths(1), end="raise"), "fail", ["/error"]),
    "a lost request beside it": (case({"/error": NO}, {"wire": GET}, end="raise"), "fail", ["/wire/0"]),
    "a crash": (case({"/wire": ANY, "/error": ANY}, {"result": 1}, end="crash"), "error", []),
    "a missing method": (case({"/result": ANY, "/error": ANY}, {"result": 1}) | {"call": "absent"}, "fail", []),
    "a runaway": (case({"/wire": ANY}, {"wire": GET}, paths=["/a"] * 200), "fail", ["/wire/1"]),
}
# fmt: on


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


def test_an_entry_serves_only_the_sdks_that_it_names(project):
    project.toy()
    known = {"py*": {"at": {"/result": 1}, "reason": "reported"}}
    project.contract({"name": "echo", "args": [1], "expect": {"result": 2}, "known": known})
    run = project.check()
    assert (run.code, run.statuses) == (1, {"echo": {"python": "known", "node": "fail"}})


def test_a_list_of_places_says_how_to_pin_them(run):
    assert "with no values" in run.verdict("only listed", "python")["message"]
