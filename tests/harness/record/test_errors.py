"""Errors of different classes are one outcome only if every SDK meant its own."""

import json

import pytest

PYTHON = """
import httpx

class ApiError(Exception):
    def __init__(self, **fields): vars(self).update(fields)
class NotFound(ApiError): pass

def run(_, input, python, node):
    try:
        httpx.get("http://api.test/v1/a")
    except httpx.TransportError as error:
        caught = error
    raise eval(python)

client, handlers = dict, {"run": run}
"""
NODE = """
class ApiError extends Error {}
class Offline extends Error {}
class KeyError extends Error {}
const having = Object.assign;

export const client = () => ({});
export const handlers = {
  async run(_, input, python, node) {
    const caught = await fetch("http://api.test/v1/a").catch((error) => error);
    throw eval(node);
  },
};
"""
RECORDED = {
    "own and plain": ("ApiError()", "new Error('no')"),
    "own and plain with a status": ("ApiError(status=500)", "having(new Error('no'), { status: 500 })"),
    "own and a deliberate TypeError": ("ApiError()", "new TypeError('id must be a string')"),
    "builtin and own": ("ConnectionError('down')", "new Offline()"),
    "both let through": ("caught", "caught"),
    "let through with a code": ("caught", "having(new Error('socket hang up'), { code: 'ECONNRESET' })"),
    "library and own with a status": (
        "httpx.Response(404, request=caught.request).raise_for_status()",
        "having(new ApiError(), { status: 404 })",
    ),
    "a KeyError in both": ("KeyError('id')", "new KeyError('id')"),
    "both trip": ("{}['id']", "undefined.id"),
    "subclass": ("NotFound()", "new ApiError()"),
    "field": ("ApiError(retry_after=2, tries=1)", "having(new ApiError(), { retryAfter: 2000, tries: 1 })"),
}
REFUSED = {
    "property of undefined": ("ApiError()", "undefined.id", "node broke down"),
    "not a function": ("ValueError('no')", "caught.json()", "node broke down"),
    "attribute": ("None.id", "new ApiError()", "python broke down"),
    "key": ("{}['id']", "new Error('no')", "python broke down"),
    "one class, two causes": ("None['id']", "new TypeError('id must be a string')", "python broke down"),
    "undefined names": ("missing", "missing", "every SDK broke down"),
    "httpx and own": ("caught", "new Offline()", "python let a library's error through"),
    "own and fetch": ("ApiError()", "caught", "node let a library's error through"),
    "own and the parser": ("ApiError()", "JSON.parse('<')", "node let a library's error through"),
}


def operation(name, python, node, *_):
    return {"name": name, "call": "run", "args": [python, node], "transport": "error"}


@pytest.fixture(scope="module")
def cases(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*(operation(name, *row) for name, row in (RECORDED | REFUSED).items()))
    run = project.parity("record", "--json", "out.json", report="out.json")
    assert "    note: the error's retry_after differs" in run.out
    return {case["name"]: case for case in run.report["cases"]}


@pytest.mark.parametrize("name", RECORDED)
def test_errors_that_are_one_outcome(cases, name):
    assert cases[name]["status"] == "recorded", cases[name]


@pytest.mark.parametrize("name", REFUSED)
def test_errors_that_are_not(cases, name):
    assert cases[name]["status"] == "refused"
    assert cases[name]["message"].startswith(REFUSED[name][2])


def test_what_goes_unchecked_is_said(cases):
    assert {name: cases[name]["message"] for name in RECORDED if cases[name]["message"]} == {
        "both trip": "every SDK broke down here, and none raised on purpose",
        "subclass": 'the error\'s class differs, and is not checked: python "NotFound", node "ApiError"',
        "field": "the error's retry_after differs, and is not checked: python 2, node 2000",
    }


def test_update_does_not_put_a_breakdown_in_place_of_a_result(project):
    project.sdks(python=PYTHON, node=NODE)
    expect = {"wire": {"method": "GET", "path": "/a"}, "result": 1}
    path = project.contract(operation("a", *RECORDED["both trip"]) | {"expect": expect})
    assert project.parity("record", "--update").code == 1
    assert json.loads(path.read_bytes())["operations"][0]["expect"] == expect


def test_known_excuses_a_breakdown(project):
    project.sdks(python=PYTHON, node=NODE)
    known = {"node": {"at": ["/error/type"], "reason": "an old bug"}}
    project.contract(operation("a", *REFUSED["property of undefined"]) | {"known": known})
    assert [project.parity("record").code, project.check().code] == [0, 0]
