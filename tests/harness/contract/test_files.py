"""Contracts over several files: what is included, what is inherited, and where a fault is said to be."""

import json

import pytest

NODE = """
export const client = (config) => config;
export const handlers = {
  send: async (config, headers) => (await fetch(`${config.base_url}/a`, { headers })).json(),
  camel: () => ({ userData: { someKey: 1 }, otherData: { someKey: 1 } }),
};
"""
GET = {"method": "GET", "path": "/a"}
RENAMED = {"user_data": {"some_key": 1}, "other_data": {"some_key": 1}}


def send(name, sent, **wire):
    expect = {"wire": GET | wire, "result": 1}
    return {"name": name, "call": "send", "input": sent, "response": 1, "expect": expect}


def write(project, name, value):
    project.write(name, json.dumps(value, indent=1))


def test_what_a_later_file_inherits(project):
    project.sdks(node=NODE, top='fixtures = ["fixtures.json", "more/*.json"]')
    project.contract(
        send("ignored", {"x-trace-id": "1"}),
        send("taken back", {"x-trace-keep": "1"}),
        send("named", {"x-trace-id": "1"}, headers={"X-Trace-Id": "2"}),
        send("a later set", {"x-b": "1"}, headers="later"),
        ignore_headers=["!x-trace-keep", "X-Trace-*"],
        opaque=["user_data"],
        std={"x-a": {"$regex": "[0-9]"}},
    )
    inheriting = [
        send("inherits", {"x-a": "1", "x-trace-id": "1"}, headers="std"),
        {"name": "inherits opaque", "call": "camel", "expect": {"result": RENAMED}},
    ]
    write(project, "more/a.json", {"later": {"x-b": "1"}, "operations": inheriting})
    own = [
        send("own set and config", {"x-a": "own"}, headers="std", base="http://own.test"),
        send("own ignore_headers", {"x-trace-id": "1"}),
        {"name": "own opaque", "call": "camel", "expect": {"result": RENAMED}},
    ]
    top = {
        "config": {"base_url": "http://own.test"},
        "std": {"x-a": "own"},
        "ignore_headers": [],
        "opaque": [],
    }
    write(project, "more/b.json", top | {"operations": own})
    run = project.check()
    assert {name: run.places(name, "node") for name in run.statuses} == {
        "ignored": [],
        "taken back": ["/wire/0/headers/x-trace-keep"],
        "named": ["/wire/0/headers/x-trace-id"],
        "a later set": [],
        "inherits": [],
        "inherits opaque": ["/result/user_data/some_key", "/result/user_data/someKey"],
        "own set and config": [],
        "own ignore_headers": ["/wire/0/headers/x-trace-id"],
        "own opaque": [],
    }
    alone = project.check("--fixtures", "more/a.json")
    assert alone.report["cases"] == [case for case in run.report["cases"] if case["file"] == "more/a.json"]


def test_a_name_is_unique_across_files(project):
    project.sdks(node=NODE, top='fixtures = ["a.json", "b.json"]')
    for name in ("a.json", "b.json"):
        write(project, name, {"operations": [{"name": "a"}]})
    assert project.check().err == 'error: b.json:4: the name "a" is repeated. It is first used at a.json:3.\n'


def test_an_include_stands_anywhere(project):
    project.sdks(node=NODE)
    write(project, "data/reply.json", {"body": {"$include": "one.json"}})
    write(project, "data/one.json", 1)
    write(project, "data/agree.json", {"$between": [2, 3]})
    write(project, "data/case.json", send("whole", {}))
    literal = {"$literal": {"$include": "absent.json"}}
    project.contract(
        {"$include": "data/case.json"},
        {"name": "send", "replies": [{"$include": "data/reply.json"}], "expect": {"wire": GET, "result": 1}},
        send("matcher", {}) | {"expect": {"wire": GET, "result": {"$include": "data/agree.json"}}},
        send("literal", {}) | {"response": literal, "expect": {"wire": GET, "result": literal}},
    )
    statuses = {name: each["node"] for name, each in project.check().statuses.items()}
    assert statuses == {"whole": "pass", "send": "pass", "matcher": "fail", "literal": "pass"}


def wire(**parts):
    return {"expect": {"wire": GET | parts}}


FAULTS = [
    ({"response": {"$include": "absent.json"}}, "the included file absent.json does not exist."),
    ({"response": {"$include": "fixtures.json"}}, "goes round in a loop: fixtures.json -> fixtures.json."),
    ({"expect": {"result": {"$same": "a"}}}, 'the "$same" label "a" is used only once'),
    ({"expect": {"result": {"$regex": "("}}}, '"$regex" cannot be read'),
    ({"expect": {"result": {"$between": [2, 1]}}}, "the lower bound comes first"),
    ({"expect": {"waits_ms": [1]}}, "one entry for each gap"),
    ({"replies": [{"repeat": True}, {}]}, "this reply is never reached"),
    ({"known": {"nod": {"at": ["/result"], "reason": "a"}}}, 'no SDK "nod". Did you mean "node"?'),
    ({"known": {"node": {"at": [""], "reason": "a"}}}, "a JSON Pointer under /wire"),
    (wire(headers={"$literal": 5}), '"headers" must be'),
    (wire(headers={"$bytes": ""}), '"headers" must be'),
    (wire(query={"$literal": 5}), '"query" must be'),
    (wire(path={"$literal": 5}), '"path" must be'),
    (wire(base={"$literal": []}), '"base" must be'),
    (wire(body_keys={"$literal": [1, "a"]}), '"body_keys" must be'),
    ({"expect": {"error": {"$literal": 5}}}, '"error" must'),
]


@pytest.mark.parametrize(("operation", "cause"), FAULTS)
def test_a_fault_is_named(project, operation, cause):
    project.sdks(node=NODE)
    project.contract({"name": "send", **operation})
    run = project.check()
    assert run.code == 2
    assert run.err.startswith("error: fixtures.json:")
    assert cause in run.err
