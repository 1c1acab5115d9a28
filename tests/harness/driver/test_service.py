"""A WSGI app answers in place of written replies."""

import pytest

SERVICE = """
import itertools, json
from wsgiref.validate import validator

def counter():
    count = itertools.count(1)
    def app(environ, start_response):
        start_response("201 Created", [("content-type", "application/json")])
        body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])).decode()
        return [json.dumps({"n": next(count), "myPath": environ["PATH_INFO"], "body": body}).encode()]
    return validator(app)

def broken():
    return lambda environ, start_response: 1 / 0
"""
PYTHON = """
import httpx
client = lambda config: config["base_url"]
handlers = {"post": lambda url, input: [httpx.post(url + "/a%20b", content="x").json() for _ in "12"][-1]}
"""
NODE = """
export const client = (config) => config.base_url;
const post = async (url) => (await fetch(`${url}/a%20b`, { method: "POST", body: Buffer.from("x") })).json();
export const handlers = { post: async (url) => (await post(url)) && post(url) };
"""
WIRE = [{"method": "POST", "path": "/a%20b", "text": "x"}] * 2


def case(name, service="service.py:counter", **expect):
    return {"name": name, "call": "post", "service": service, "expect": {"wire": WIRE, **expect}}


@pytest.fixture
def pair(project):
    project.sdks(python=PYTHON, node=NODE)
    project.write("service.py", SERVICE)
    return project


def test_each_sdk_gets_a_fresh_app_in_each_case(pair):
    result = {"n": 2, "myPath": "/v1/a b", "body": "x"}
    pair.contract(
        case("first", result=result),
        case("second", result_from="response"),
        case("another count", result=result | {"n": 4}),
        case("a request more", wire=WIRE[:1], result=result),
        case("broken", "service.py:broken", error={"message": {"$any": True}}),
    )
    run = pair.check()
    for sdk in ("python", "node"):
        assert [each[sdk] for each in run.statuses.values()] == ["pass", "pass", "fail", "fail", "error"]
        assert (
            run.verdict("broken", sdk)["message"] == "the service failed: ZeroDivisionError: division by zero"
        )


@pytest.mark.parametrize(
    ("service", "cause"),
    [
        ("gone.py:counter", "the service's file gone.py does not exist."),
        ("service.py:nothing", 'service.py has no function "nothing"'),
        ("service.py", '"service" must be "file.py:function"'),
    ],
)
def test_a_service_that_cannot_be_had_ends_the_run(pair, service, cause):
    pair.contract(case("a", service))
    run = pair.check()
    assert run.code == 2
    assert cause in run.err
