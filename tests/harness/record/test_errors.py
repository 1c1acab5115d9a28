"""Errors of different classes are one outcome only if every SDK meant its own."""

import json

import pytest

PYTHON = """
import httpx

class ApiError(Exception):
    def __init__(self, **fields): vars(self).update(fields)
class NotFound(ApiError): pass
class Conflict(Exception): pass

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
class Unauthorized extends Error {}
class NotFound extends ApiError {}
class AcmeNotFoundError extends ApiError {}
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
    "library and own with a status": (
        "httpx.Response(404, request=caught.request).raise_for_status()",
        "having(new ApiError(), { status: 404 })",
    ),
    "subclass": ("NotFound(status=404)", "having(new NotFound(), { statusCode: 404 })"),
    "subclass with a prefix": ("NotFound()", "new AcmeNotFoundError()"),
    "base classes of two names": ("ApiError()", "new Offline()"),
    "fields": (
        "ApiError(retry_after=2, own=1, type='a')",
        "having(new ApiError(), { retryAfter: 2, type: 'a' })",
    ),
}
REFUSED = {
    "property of undefined": ("ApiError()", "undefined.id", "node", "/error"),
    "not a function": ("ValueError('no')", "caught.json()", "node", "/error"),
    "attribute": ("None.id", "new ApiError()", "python", "/error"),
    "key": ("{}['id']", "new Error('no')", "python", "/error"),
    "one class, two causes": ("None['id']", "new TypeError('id must be a string')", "python", "/error"),
    "both trip": ("{}['id']", "undefined.id", "node", "/error"),
    "httpx and own": ("caught", "new Offline()", "node", "/error/type"),
    "own and fetch": ("ApiError()", "caught", "node", "/error/type"),
    "own and the parser": ("ApiError()", "JSON.parse('<')", "node", "/error/type"),
    "a subclass in one": ("NotFound()", "new ApiError()", "node", "/error/type"),
    "a subclass in the other": ("ApiError()", "new NotFound()", "node", "/error/type"),
    "a field": (
        "ApiError(retry_after=2)",
        "having(new ApiError(), { retryAfter: 2000 })",
        "node",
        "/error/retry_after",
    ),
    "two faults with no base class": (
        "Conflict()",
        "new Unauthorized()",
        "node",
        "/error/type",
    ),
    "no status": ("ApiError(status=404)", "new ApiError()", "node", "/error/status"),
}


def operation(name, python, node, *_):
    return {"name": name, "call": "run", "args": [python, node], "transport": "error"}


@pytest.fixture(scope="module")
def cases(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*(operation(name, *row) for name, row in (RECORDED | REFUSED).items()))
    unrelated = {"OTHER_API_KEY": "aB3dE5fG7hJ9kL1mN3"}
    run = project.parity("record", "--json", "out.json", report="out.json", env=unrelated)
    written = json.loads((project.folder / "fixtures.json").read_bytes())["operations"]
    return {case["name"]: case | each for case, each in zip(run.report["cases"], written, strict=True)}


@pytest.mark.parametrize("name", RECORDED)
def test_errors_that_are_one_outcome(cases, name):
    assert cases[name]["status"] == "recorded", cases[name]


@pytest.mark.parametrize("name", REFUSED)
def test_errors_that_are_not(cases, name):
    assert cases[name]["status"] == "refused"
    sdk, at = REFUSED[name][2:]
    assert at in [each["at"] for each in cases[name]["verdicts"][sdk]["differences"]]


def test_the_most_specific_class_and_the_shared_fields_are_written(cases):
    assert cases["subclass"]["expect"]["error"] == {"type": "NotFound", "status": 404}
    assert cases["subclass with a prefix"]["expect"]["error"] == {
        "type": {"$regex": "NotFound|AcmeNotFoundError"}
    }
    assert cases["fields"]["expect"]["error"] == {"type": "ApiError", "retry_after": 2, "type_": "a"}


def test_update_does_not_put_a_breakdown_in_place_of_a_result(project):
    project.sdks(python=PYTHON, node=NODE)
    expect = {"wire": {"method": "GET", "path": "/a"}, "result": 1}
    path = project.contract(operation("a", *REFUSED["both trip"]) | {"expect": expect})
    assert project.parity("record", "--update").code == 1
    assert json.loads(path.read_bytes())["operations"][0]["expect"] == expect


def test_known_excuses_a_breakdown(project):
    project.sdks(python=PYTHON, node=NODE)
    known = {"node": {"at": {"/error": {"type": "TypeError"}}, "reason": "an old bug"}}
    project.contract(operation("a", *REFUSED["property of undefined"]) | {"known": known})
    assert [project.parity("record").code, project.check().code] == [0, 0]


@pytest.mark.parametrize(
    ("node", "code"),
    [
        ("new ApiError('422: bad email')", 0),
        ("having(new ApiError('422'), { body: { message: 'bad email' } })", 0),
        ("new ApiError('[object Object]')", 1),
    ],
)
def test_no_sdk_may_lose_the_servers_message(project, node, code):
    project.sdks(python=PYTHON, node=NODE)
    args = ["(lambda error: setattr(error, 'args', ('bad email',)) or error)(ApiError())", node]
    project.contract(
        {"name": "run", "args": args, "replies": [{"status": 422, "body": {"message": "bad email"}}]}
    )
    assert project.parity("record").code == code
